"""CSR and CSC: a sparse matrix that keeps, for each row or column, only where its entries start."""

from __future__ import annotations

from typing import Any

from tensorcli.ops.accepts import need_rank
from tensorcli.ops.counting import data_count
from tensorcli.ops.sparse.entries import Entries, assemble, build_sparse, combined, entry_count, from_dense, steps
from tensorcli.ops.types import DenseOrSparse
from tensorcli.shapes import Shape
from tensorcli.values import Array, DType, SparseTensor, Tensor, build, fail, np, operand, unsupported

LAYOUTS = ("csr", "csc")  # by the axis that is compressed


class Compressed(SparseTensor):
    """Its entries are sorted by `axis` and then by the other one, and no two share a place."""

    def __init__(self, entries: SparseTensor, axis: int) -> None:
        super().__init__(entries.indices, entries.values, entries.shape)
        self.axis = axis


def layout_of(x: SparseTensor) -> str:
    return LAYOUTS[x.axis] if isinstance(x, Compressed) else "coo"


def like(x: SparseTensor, entries: SparseTensor) -> SparseTensor:
    """`entries`, which are in the order of those of `x`, in its layout."""
    return Compressed(entries, x.axis) if isinstance(x, Compressed) else entries


def compress(x: DenseOrSparse, axis: int) -> SparseTensor:
    """The same matrix, with its entries grouped by row (CSR) or by column (CSC). Those in one place add up.

    >>> to_csr([[0, 0, 1], [2, 3, 0]])
    """
    if x.rank != 2:
        unsupported("CSR and CSC are supported only for a matrix")
    entries, order = from_dense(x) if isinstance(x, Tensor) else x, [axis, 1 - axis]

    def kernel(given: Entries) -> Entries:
        indices, values = combined(given[0][:, order], given[1], np.add)
        return indices[:, order], values

    count = entry_count(entries) if isinstance(x, Tensor | Compressed) else data_count(entry_count(x), 1)
    return Compressed(build_sparse(x.shape, x.dtype, count, kernel, entries), axis)


def _require_layout(x: SparseTensor, axis: int | None) -> int:
    if not isinstance(x, Compressed) or axis not in (None, x.axis):
        named, wanted = operand(x), "CSR or CSC" if axis is None else LAYOUTS[axis].upper()
        fail("type", f"{named.name} is {layout_of(x).upper()}, and only {wanted} has this part", named)
    return x.axis


def pointers(x: SparseTensor, axis: int | None = None, dtype: DType = "int64") -> Tensor:
    """Where the entries of each row (CSR) or column (CSC) start, and where the last ones end."""
    axis = _require_layout(x, axis)
    length: Any = x.shape[axis] + 1
    return build((length,), dtype, lambda a: np.searchsorted(a[:, axis], np.arange(length)), x.indices)


def coordinate(x: SparseTensor, axis: int, dtype: DType = "int64") -> Tensor:
    """The row or the column of each entry."""
    return build((entry_count(x),), dtype, lambda a: a[:, axis], x.indices)


def minor_indices(x: SparseTensor, axis: int | None = None, dtype: DType = "int64") -> Tensor:
    """The column (CSR) or the row (CSC) of each entry."""
    return coordinate(x, 1 - _require_layout(x, axis), dtype)


def flipped(x: SparseTensor) -> SparseTensor:
    """The transpose, with the entries in their old order: CSR becomes CSC."""
    entries = SparseTensor(build(x.indices.shape, "int64", np.fliplr, x.indices), x.values, x.shape[::-1])
    return Compressed(entries, 1 - x.axis) if isinstance(x, Compressed) else entries


def from_parts(starts: Tensor, minor: Tensor, values: Tensor, shape: Shape, axis: int) -> SparseTensor | None:
    """None unless the parts are known, well formed and sorted. The libraries check little of that."""
    need_rank(values, "the values of a sparse matrix", 1, 1)
    if starts.data is None or minor.data is None or len(shape) != 2 or minor.shape != values.shape:
        return None
    if starts.shape != (shape[axis] + 1,) or {starts.data.dtype.kind, minor.data.dtype.kind} != {"i"}:
        return None
    counts, other = np.diff(starts.data), shape[1 - axis]
    if starts.data[0] or counts.min(initial=0) < 0 or counts.sum() != minor.count or not isinstance(other, int):
        return None
    places: Array = np.stack([np.repeat(np.arange(len(counts)), counts), minor.data], 1)
    if (steps(places) < 1).any() or ((minor.data < 0) | (minor.data >= other)).any():
        return None
    indices = build(places.shape, "int64", lambda: places[:, [axis, 1 - axis]])
    return Compressed(assemble(indices, values, shape), axis)
