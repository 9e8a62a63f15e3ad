"""A sparse tensor outside its graph."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.values.objects import Record
from tensorcli.values.tensor import SparseTensor


class SparseRecord(Record):
    """The named tuple (indices, values, dense_shape). `_sparse` is the tensor that they make, if they make one."""

    _sparse: SparseTensor | None = None

    def _with_items(self, items: Sequence[object]) -> Record:
        return self if all(old is new for old, new in zip(self, items)) else super()._with_items(items)


def unwrapped(value: object) -> object:
    """The sparse tensor that `value` stands for, or else `value`."""
    return (value._sparse or value) if isinstance(value, SparseRecord) else value
