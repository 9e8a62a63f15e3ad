"""NumPy: reading and writing at given positions, and finding positions."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import gather, indexing, layout, masks, ranges, reshape, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.slices import check_indices, stray_index
from tensorcli.shapes import Shape, all_known, product, shape_text
from tensorcli.values import Array, Tensor, absent, build, dtypes, fail, np, write


def _integers(indices: Tensor) -> Tensor:
    """NumPy casts booleans, and Python's floats, where it wants positions."""
    casts = not dtypes.is_integer(indices.dtype) and (indices.dtype == "bool" or indices.literal is not None)
    return build(indices.shape, "int64", lambda a: a, indices) if casts else indices


def _kept_inside(indices: Tensor, size: object, mode: str) -> Tensor:
    if mode not in ("raise", "wrap", "clip"):
        fail("value", f'mode must be "raise", "wrap" or "clip", not "{mode}"', raises="ValueError")
    masks.require_integers(indices)
    if mode == "raise" or size == 0:
        return indices
    if not isinstance(size, int):
        return absent(indices.shape, "int64")

    def kernel(a: Array) -> Array:
        return a.astype(np.int64) % size if mode == "wrap" else a.astype(np.int64).clip(0, size - 1)

    return build(indices.shape, "int64", kernel, indices)


def take(x: Tensor, indices: Tensor, axis: int | None = None, mode: str = "raise") -> Tensor:
    """The shape of the indices replaces one axis; without an axis, `x` is flattened first.

    >>> take([[1, 2, 3], [4, 5, 6]], [2, 0], axis=1)
    """
    x = reshape.flatten(x) if axis is None or not x.rank else x
    along = axis_of(x, axis or 0)
    return gather.take(x, _kept_inside(_integers(indices), x.shape[along], mode), along)


def take_along_axis(x: Tensor, indices: Tensor, axis: int | None = -1) -> Tensor:
    """Each index picks within its own row; the other axes broadcast.

    >>> take_along_axis([[1, 2], [3, 4]], [[1], [0]], axis=1)
    """
    return gather.take_along(reshape.flatten(x) if axis is None else x, indices, axis or 0)


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int) -> None:
    """Writes each value at its index within its own row."""
    masks.require_integers(indices)
    axis = axis_of(x, axis)
    shape = gather.along_shape(x, indices, axis)
    values = indexing.trimmed(values, len(shape))
    require_stretch(values, shape, "assign-shape", "the place")
    if 0 not in shape:
        check_indices(x, axis, indices)
        write(x, lambda a, at, new: a.__setitem__(gather.along_key(x.shape, at, axis), new), indices, values)


def put(x: Tensor, indices: Tensor, values: Tensor, mode: str = "raise") -> None:
    """Writes the values, over and over if they are too few, at positions of the flattened array."""
    indices = _kept_inside(_integers(indices), x.count, mode)
    if values.count != 0:
        check_indices(reshape.flatten(x), 0, indices)
        write(x, lambda a, at, new: a.put(at, dtypes.stored(new, x.dtype)), indices, values)


def compress(condition: Tensor, x: Tensor, axis: int | None = None) -> Tensor:
    """Keeps the entries of an axis where the condition, which may be shorter, is true."""
    transpose.require_rank(condition, "a condition", 1, 1)
    return take(x, masks.nonzero(condition)[0], axis)


def extract(condition: Tensor, x: Tensor) -> Tensor:
    """A vector of the elements where the condition is true."""
    return take(x, flatnonzero(condition))


def flatnonzero(x: Tensor) -> Tensor:
    """The positions, in the flattened array, of the elements that are not zero."""
    return build((indexing.true_count(x),), "int64", np.flatnonzero, x)


def ix(*args: Tensor) -> tuple[Tensor, ...]:
    """Puts each vector along an axis of its own, so that together they index a block.

    >>> arange(12).reshape(3, 4)[ix_([0, 2], [1, 3])]
    """
    for vector in args:
        transpose.require_rank(vector, "np.ix_", 1, 1)
    vectors = [flatnonzero(x) if x.dtype == "bool" or (x.count == 0 and x.literal is not None) else x for x in args]
    return tuple(ranges.open_grid(vectors))


def unravel_index(indices: Tensor, shape: Shape) -> tuple[Tensor, ...]:
    """One array for each axis of `shape`, with the coordinates of the flat positions."""
    indices = _integers(indices) if indices.dtype == "bool" else indices
    masks.require_integers(indices)
    stray = stray_index(indices, product(shape), negative=False)
    if stray is not None:
        fail("index-range", f"position {stray} is outside the shape {shape_text(shape)}", raises="ValueError")
    if not shape or not all_known(shape):
        return tuple(absent(indices.shape, "int64", "symbolic") for _ in shape)
    steps = layout.packed_strides(shape)
    return tuple(_coordinate(indices, step, size) for step, size in zip(steps, shape))


def _coordinate(indices: Tensor, step: object, size: int) -> Tensor:
    return build(indices.shape, "int64", lambda a: a.astype(np.int64) // step % size, indices)


ROWS = [
    Row("take Tensor.take", take, "a: x, indices, axis=None, out=None, mode='raise'"),
    Row("take_along_axis", take_along_axis, "arr: x, indices, axis=-1"),
    Row("put_along_axis", put_along_axis, "arr: x, indices, values, axis"),
    Row("put", put, "a: x, ind: indices, v: values, mode='raise'"),
    Row("Tensor.put", put, "a: x, indices, values, mode='raise'"),
    Row("compress", compress, "condition, a: x, axis=None, out=None"),
    Row("extract", extract, "condition, arr: x"),
    Row("nonzero Tensor.nonzero", masks.nonzero, "a: x"),
    Row("argwhere", masks.argwhere, "a: x"),
    Row("flatnonzero", flatnonzero, "a: x"),
    Row("ix_", ix),
    Row("unravel_index", unravel_index, "indices, shape, order='C'"),
]
