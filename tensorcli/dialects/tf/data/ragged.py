"""Ragged tensors with one ragged axis. They have shapes and no values, and ops take only what is made dense."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import remember, routine
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.tf.graph.api import ranked
from tensorcli.dialects.tf.graph.recording import is_building
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import partial_shape, shape_of
from tensorcli.lang.frames import seen
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import DType, Object, Tensor, Unknown, absent, dtypes, fail, unsupported


class RaggedTensor(Object):
    """Rows of `lengths` values each, if those are known. Each value has the shape `inner`."""

    def __init__(self, rows: Size, lengths: list[int] | None, inner: Shape, dtype: DType) -> None:
        if is_building():
            unsupported("a ragged tensor is not supported in a graph")
        self._rows, self._lengths, self._inner, self._dtype = rows, lengths, inner, dtype
        self._total: Size = symbol(low=0) if lengths is None else sum(lengths)
        self._longest: Size = symbol(low=0) if lengths is None else max(lengths, default=0)

    def _dense(self, shape: Shape, dtype: DType | None = None) -> Tensor:
        tensor = absent(shape, dtype or self._dtype)
        tensor.dialect = POLICY
        remember("ragged", (), tensor)
        return tensor

    def _of(self, dtype: DType, inner: Shape = ()) -> RaggedTensor:
        """What a layer that works on each value gives."""
        return RaggedTensor(self._rows, self._lengths, (*self._inner, *inner), dtype)

    shape = property(lambda self: shape_of([self._rows, None, *self._inner]))
    values = flat_values = property(lambda self: self._dense((self._total, *self._inner)))
    row_splits = property(lambda self: self._dense((self._rows + 1,), "int64"))

    def row_lengths(self) -> Tensor:
        return self._dense((self._rows,), "int64")

    def bounding_shape(self) -> Tensor:
        return self._dense((2 + len(self._inner),), "int64")

    def to_list(self) -> Unknown:
        return Unknown("the values of a ragged tensor are not computed")

    numpy = to_list

    @routine(POLICY, name="RaggedTensor.to_tensor")
    def to_tensor(self, default_value: object = None, name: object = None, shape: object = None) -> Tensor:
        bounds = (self._rows, self._longest, *self._inner)
        wanted = partial_shape(shape) or [None] * len(bounds)
        if len(wanted) != len(bounds):
            fail("rank", f"this ragged tensor has {len(bounds)} axes, and the shape has {len(wanted)}")
        return self._dense(tuple(bound if size is None else size for size, bound in zip(wanted, bounds)))

    def __getitem__(self, row: object) -> Tensor:
        if not isinstance(row, int):
            unsupported("a ragged tensor is supported only with one row as its index")
        if self._lengths is not None and not -len(self._lengths) <= row < len(self._lengths):
            fail("index-range", f"there is no row {row} among {len(self._lengths)}", raises="IndexError")
        return self._dense((symbol(low=0) if self._lengths is None else self._lengths[row], *self._inner))

    def _scaled(self, number: object) -> RaggedTensor:
        fits = isinstance(number, int | float) if dtypes.is_float(self._dtype) else isinstance(number, int)
        return self if fits else unsupported("this ragged arithmetic is not supported")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _scaled

    @staticmethod
    @routine(POLICY, "values, row_lengths, name: _ = None, validate: _ = True", "RaggedTensor.from_row_lengths")
    def from_row_lengths(values: Tensor, row_lengths: Tensor) -> RaggedTensor:
        if row_lengths.rank != 1 or not values.rank:
            fail("rank", "row_lengths must be a vector, and the values need at least one axis", raises="ValueError")
        lengths = None if row_lengths.data is None else row_lengths.data.tolist()
        if lengths is not None and isinstance(values.shape[0], int) and sum(lengths) != values.shape[0]:
            fail("split-size", f"the rows hold {sum(lengths)} values, and there are {values.shape[0]}")
        return RaggedTensor(row_lengths.shape[0], lengths, values.shape[1:], values.dtype)


def constant(pylist: Any, dtype: DType | None = None) -> RaggedTensor:
    """Rows of numbers or texts, of any lengths."""
    rows: list[Any] = [seen(row) for row in pylist] if isinstance(pylist, list | tuple) else [None]
    if not all(isinstance(row, list | tuple) and all(isinstance(x, int | float | str) for x in row) for row in rows):
        unsupported("only a ragged constant of rows of numbers or texts is supported")
    flat = ranked([value for row in rows for value in row])
    return RaggedTensor(len(rows), [len(row) for row in rows], (), dtype or flat.dtype)


ROWS: list[Entry] = [Member("RaggedTensor", RaggedTensor), Routine("ragged.constant", constant, "pylist, dtype=None")]
