"""NumPy: reading and writing at given positions, and finding positions."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.dialects.numpy.indexing import index_parts
from tensorcli.dialects.numpy.reshaping import by_columns
from tensorcli.ops import gather, indexing, join, layout, masks, ranges, reshape, transpose
from tensorcli.ops.accepts import same_size
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.layout import numbers
from tensorcli.ops.slices import check_indices, stray_index
from tensorcli.shapes import Shape, Size, all_known, shape_text
from tensorcli.values import (
    Array,
    Tensor,
    absent,
    build,
    current,
    dtypes,
    fail,
    forget,
    np,
    operand,
    require_equal,
    unsupported,
    write,
)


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
    indices = _kept_inside(_integers(indices), x.shape[along], mode)
    if 0 in x.shape[along + 1 :] and 0 not in x.shape[:along]:  # NumPy checks these, though it reads nothing
        check_indices(x, along, indices)
    return gather.take(x, indices, along)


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


def put_under_mask(x: Tensor, mask: Tensor, values: Tensor, name: str) -> None:
    """Writes the values, over and over if they are too few, where a mask with as many elements is true."""
    if require_equal(x.count, mask.count) is None:
        named, masking = operand(x), operand(mask, "the mask")
        message = f"{named.name} has {x.count} elements and {masking.name} has {mask.count}: a mask needs as many"
        fail("mask-shape", message, named, masking, raises="ValueError")
    if values.count == 0 or (values.literal is None and values.dtype != x.dtype):
        unsupported(f"np.{name} is supported with one value or more, of the array's dtype")
    write(x, lambda a, m, new: getattr(np, name)(a, m.astype(bool), dtypes.stored(new, x.dtype)), mask, values)


def add_at(x: Tensor, key: object, values: Tensor) -> None:
    """As `x[key] += values`, except that a position that is named twice is added to twice."""
    if dtypes.is_inexact(values.dtype) and not dtypes.is_inexact(x.dtype):
        forget(x)
        unsupported("adding floats into an array of integers is not supported")
    indexing.set_item(x, index_parts(key), values, accumulate=True)


def choose(index: Tensor, choices: list[Tensor], mode: str = "raise") -> Tensor:
    """Each element comes from the choice that the index names there, after all are broadcast together."""
    index = _integers(index) if index.dtype == "bool" else index
    join.require_some(choices)
    index = _kept_inside(index, len(choices), mode)
    shape, stray = broadcast(index, *choices), stray_index(index, len(choices), negative=False)
    if stray is not None and 0 not in shape:
        fail(
            "index-range",
            f"choice {stray} is not one of the {len(choices)} that there are",
            operand(index, "the index"),
        )

    def kernel(at: Array, *arrays: Array) -> Array:
        return (
            np.select([at == n for n in range(len(arrays))], arrays, arrays[0])
            if 0 not in shape
            else np.empty(numbers(shape))
        )

    return build(shape, current().dialect.promote(*choices), kernel, index, *choices)


def select(conditions: list[Tensor], choices: list[Tensor], default: Tensor) -> Tensor:
    """Each element comes from the first choice whose condition holds there, after all are broadcast together.

    >>> select([arange(4) < 1, arange(4) > 2], [10, 30], default=20)
    """
    join.require_some(conditions)
    if len(conditions) != len(choices):
        fail(
            "shape-mismatch", f"there are {len(conditions)} conditions for {len(choices)} choices", raises="ValueError"
        )
    for condition in conditions:
        masks.require_mask(condition)
    tensors, count = (*conditions, *choices, default), len(choices)
    dtype = current().dialect.promote(*choices, default)
    if dtypes.kind(dtype) == "u" and any(type(choice.literal) is int for choice in choices):
        fail("dtype", f"select does not mix a Python integer with {dtype}", *map(operand, choices), raises="TypeError")

    def kernel(*arrays: Array) -> Array:
        *values, otherwise = (dtypes.stored(a, dtype) for a in arrays[count:])
        return np.select(arrays[:count], values, otherwise)

    return build(broadcast(*tensors), dtype, kernel, *tensors)


def diag_indices(n: Size, ndim: int = 2) -> tuple[Tensor, ...]:
    """The positions of the main diagonal: one vector of `n` for each axis."""
    return (ranges.arange(0, n, 1, "int64"),) * ndim


def diag_indices_from(x: Tensor) -> tuple[Tensor, ...]:
    """The positions of the main diagonal of an array whose axes all have one size."""
    transpose.require_rank(x, "np.diag_indices_from", 2)
    sizes = [same_size("np.diag_indices_from", x, 0, x, axis) for axis in range(x.rank)]
    return diag_indices(sizes[0], x.rank)


def unravel_index(indices: Tensor, shape: Shape, order: str = "C") -> tuple[Tensor, ...]:
    """One array for each axis of `shape`, with the coordinates of the flat positions."""
    step = -1 if by_columns(order) else 1
    return gather.unravel_index(indices, shape[::step])[::step]


def ravel_multi_index(coordinates: list[Tensor], shape: Shape, mode: str = "raise", order: str = "C") -> Tensor:
    """The flat position of each set of coordinates in `shape`."""
    if len(coordinates) != len(shape):
        fail("index-count", f"{shape_text(shape)} takes {len(shape)} coordinates, not {len(coordinates)}")
    coordinates = [_kept_inside(vector, size, mode) for vector, size in zip(coordinates, shape)]
    for axis, vector in enumerate(coordinates):
        check_indices(absent(shape, "int64"), axis, vector, negative=False)
    result = broadcast(*coordinates)
    if not all_known(shape):
        return absent(result, "int64", "symbolic")
    steps = numbers(layout.packed_strides(shape, range(len(shape))[:: -1 if by_columns(order) else 1]))
    return build(
        result, "int64", lambda *arrays: sum(a.astype(np.int64) * n for a, n in zip(arrays, steps)), *coordinates
    )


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


ROWS = [
    Row("take Tensor.take", take, "a: x, indices, axis=None, out=None, mode='raise'"),
    Row("take_along_axis", take_along_axis, "arr: x, indices, axis=-1"),
    Row("put_along_axis", put_along_axis, "arr: x, indices, values, axis"),
    Row("put", put, "a: x, ind: indices, v: values, mode='raise'"),
    Row("Tensor.put", put, "a: x, indices, values, mode='raise'"),
    Row("compress", compress, "condition, a: x, axis=None, out=None"),
    Row("Tensor.compress", compress, "a: x, condition, axis=None, out=None"),
    Row("putmask", put_under_mask, "a: x, mask, values", name="putmask"),
    Row("place", put_under_mask, "arr: x, mask, vals: values", name="place"),
    Row("extract", extract, "condition, arr: x"),
    Row("nonzero Tensor.nonzero", masks.nonzero, "a: x"),
    Row("argwhere", masks.argwhere, "a: x"),
    Row("flatnonzero", flatnonzero, "a: x"),
    Row("ix_", ix),
    Row("add.at", add_at, "a: x, indices: key, b: values"),
    Row("choose Tensor.choose", choose, "a: index, choices, out=None, mode='raise'"),
    Row("select", select, "condlist: conditions, choicelist: choices, default=0"),
    Row("diag_indices", diag_indices),
    Row("diag_indices_from", diag_indices_from, "arr: x"),
    Row("ravel_multi_index", ravel_multi_index, "multi_index: coordinates, dims: shape, mode='raise', order='C'"),
    Row("unravel_index", unravel_index),
]
