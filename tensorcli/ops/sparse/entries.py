"""Making a sparse tensor, checking its entries, and going to and from dense."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Table
from tensorcli.ops.accepts import need_kind, need_rank, same_dtype
from tensorcli.ops.axes import counted
from tensorcli.ops.counting import data_count
from tensorcli.ops.reshape import no_negative
from tensorcli.shapes import Shape, Size, all_known, shape_text, size_text
from tensorcli.values import (
    Array,
    DType,
    SparseTensor,
    Tensor,
    absent,
    build,
    current,
    dtypes,
    fail,
    from_array,
    np,
    operand,
    require_equal,
    view,
)
from tensorcli.values.building import from_sizes

Entries = tuple[Array, Array]  # indices and values


def assemble(indices: Tensor, values: Tensor, shape: Shape) -> SparseTensor:
    """Checks that the three parts agree, but not where the entries lie."""
    need_rank(
        indices, "the indices of a sparse tensor", 2, 2, "each entry has a row of indices: [[0], [2]], not [0, 2]"
    )
    need_rank(values, "the values of a sparse tensor", 1, 1)
    no_negative(shape, "a size")
    if indices.count != 0:
        need_kind(indices, "iu", "an index")
    rows, items = operand(indices, "the indices"), operand(values, "the values")
    count = require_equal(indices.shape[0], values.shape[0])
    if count is None:
        message = f"there are {counted(indices.shape[0], 'row')} of indices and {counted(values.shape[0], 'value')}"
        fail("sparse-shape", message, rows, items, clash=Clash(indices.shape[0], values.shape[0]), raises="ValueError")
    if require_equal(indices.shape[1], len(shape)) is None:
        message = f"each entry has {counted(indices.shape[1], 'index', 'indices')}, and {shape_text(shape)} has"
        fail("sparse-shape", f"{message} {counted(len(shape), 'axis', 'axes')}", rows, raises="ValueError")
    for size in shape:
        current().adopt(size)
    places = build((count, len(shape)), "int64", np.asarray, indices)
    return SparseTensor(places, build((count,), values.dtype, np.asarray, values), shape)


def entry_count(x: SparseTensor) -> Size:
    return x.values.shape[0]


def of_entries(indices: Array, values: Array, shape: Shape, dtype: DType) -> SparseTensor:
    return SparseTensor(from_array(indices, "int64"), from_array(values, dtype), shape)


def build_sparse(
    shape: Shape, dtype: DType, count: Size, kernel: Callable[..., Entries], *inputs: SparseTensor | Tensor
) -> SparseTensor:
    """`kernel` gets the entries of each sparse input and the array of each dense one. Without it, there are `count`."""
    parts = [part for x in inputs for part in ((x.indices, x.values) if isinstance(x, SparseTensor) else (x,))]
    why = next((part.storage.absence for part in parts if not part.has_data), None)
    if why is None and all_known([*shape, *(size for x in inputs for size in x.shape)]) and not current().guessing:
        with np.errstate(all="ignore"):
            arrays = ((x.indices.data, x.values.data) if isinstance(x, SparseTensor) else x.data for x in inputs)
            return of_entries(*kernel(*arrays), shape, dtype)
    why = why or "symbolic"
    return SparseTensor(absent((count, len(shape)), "int64", why), absent((count,), dtype, why), shape)


def row_major(indices: Array) -> Array:
    """The order that sorts the entries."""
    return np.asarray(np.lexsort(indices.T[::-1]) if indices.shape[1] else np.arange(len(indices)))


def in_order(indices: Array, values: Array) -> Entries:
    order = row_major(indices)
    return indices[order], values[order]


def steps(indices: Array) -> Array:
    """For each entry after the first: 1 if it comes after the one before, 0 if it repeats it, and otherwise -1."""
    gaps = np.sign(np.diff(indices, axis=0))
    if not gaps.size:
        return np.zeros(len(gaps), int)
    return np.asarray(gaps[np.arange(len(gaps)), np.argmax(gaps != 0, axis=1)])


def combined(indices: Array, values: Array, ufunc: Any) -> Entries:
    """Sorted entries, of which those in one place are joined by `ufunc`."""
    indices, values = in_order(indices, values)
    starts = np.flatnonzero(np.concatenate([[True], steps(indices) != 0])[: len(values)])
    return indices[starts], ufunc.reduceat(values, starts)


def _listing(indices: Array, at: int, columns: Sequence[int]) -> Table:
    near = range(max(at - 2, 0), min(at + 2, len(indices)))
    rows = [[str(n), *map(str, indices[n].tolist())] for n in near]
    headers = ["entry", *(f"axis {axis}" for axis in range(indices.shape[1]))]
    return Table(headers, rows, "", [(near.index(at), column + 1) for column in columns])


def need_inside(x: SparseTensor, axes: Sequence[int] | None = None) -> None:
    """Every entry lies within the shape, at least on `axes`."""
    indices = x.indices.data
    if indices is None or not indices.size:
        return
    for axis in range(x.rank) if axes is None else axes:
        size, column = x.shape[axis], indices[:, axis]
        if isinstance(size, int) and (column.min() < 0 or int(column.max()) >= size):
            at = int(np.argmin(column) if column.min() < 0 else np.argmax(column))
            fail(
                "sparse-index",
                f"entry {at} is at {indices[at].tolist()}, outside {shape_text(x.shape)}:"
                f" axis {axis} has {size_text(size)}",
                operand(x),
                figure=_listing(indices, at, [axis]),
                clash=Clash(int(column[at]) + 1, size, "at-most") if column[at] >= 0 else None,
                at_run=True,
            )


def need_ordered(x: SparseTensor, remedy: str) -> None:
    """The entries are in row-major order, and no two share a place."""
    indices = x.indices.data
    if indices is not None and (bad := np.flatnonzero(steps(indices) < 1)).size:
        at = int(bad[0]) + 1
        here, before = indices[at].tolist(), indices[at - 1].tolist()
        problem = "repeats the one before" if here == before else f"is out of order: it follows {before}"
        fail(
            "sparse-order",
            f"entry {at}, at {here}, {problem}",
            operand(x),
            figure=_listing(indices, at, range(x.rank)),
            hints=[f"sort the entries first with {remedy}"] * (here != before),
            at_run=True,
        )


def to_dense(x: SparseTensor, default: Tensor | None = None, adds: bool = False) -> Tensor:
    """A dense tensor of the same shape. Of entries in one place the last wins, unless they are to be added."""
    need_inside(x)
    if default is not None:
        need_rank(default, "the default value", 0, 0)
    dtype = x.dtype if default is None else same_dtype("to_dense", x.values, default)
    shape: Any = x.shape

    def kernel(indices: Array, values: Array, rest: Array | None) -> Array:
        blank = "" if dtype == "string" else 0
        dense = np.full((1, *shape), dtypes.stored(blank if rest is None else rest, dtype))
        places = (np.zeros(len(indices), int), *indices.T)
        if adds:
            np.add.at(dense, places, values)
        else:
            dense[places] = values
        return dense.reshape(shape)

    return build(shape, dtype, kernel, x.indices, x.values, default)


def from_dense(x: Tensor) -> SparseTensor:
    """The same shape, with an entry for each element that is not zero.

    >>> to_sparse([[0, 3, 0], [4, 0, 0]])
    """
    need_rank(x, "a sparse tensor", 1)

    def kernel(a: Array) -> Entries:
        present = a.astype(bool)
        return np.argwhere(present), a[present]

    return build_sparse(x.shape, x.dtype, data_count(x.count), kernel, x)


def with_values(x: SparseTensor, values: Tensor) -> SparseTensor:
    """The same places, with other values."""
    return assemble(x.indices, values, x.shape)


def part(x: SparseTensor, name: str) -> Tensor:
    """The indices are [entries, axes], the values are [entries], and dense_shape is [axes]."""
    if name == "dense_shape":
        return from_sizes(x.shape, (x.rank,), "int64")
    whole: Tensor = getattr(x, name)
    return view(whole, whole.shape, np.asarray)
