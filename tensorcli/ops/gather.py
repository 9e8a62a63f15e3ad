"""Reading elements at the positions that another tensor holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes, Comparison
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.indexing import picks_blindly
from tensorcli.ops.layout import numbers, packed_strides
from tensorcli.ops.masks import require_integers
from tensorcli.ops.slices import check_indices, show_picking, stray_index
from tensorcli.ops.split import select
from tensorcli.shapes import Shape, Size, all_known, product, shape_text, size_text
from tensorcli.values import Array, Tensor, absent, build, concrete, fail, np, operand, require_equal, requires


def _read(
    x: Tensor, shape: Shape, indices: Tensor, key: Callable[[Array], tuple[Any, ...]], axis: int, width: int = 1
) -> Tensor:
    """The indices address `width` axes from `axis` on."""

    def kernel(a: Array, positions: Array) -> Array:
        return np.empty(numbers(shape), a.dtype) if 0 in shape else a[key(positions.astype(np.intp))]

    show_picking(x, shape, [*[slice(None)] * axis, indices], axis, kernel, width=width)
    result = build(shape, x.dtype, kernel, x, indices, moves=True)
    result.draws = x.draws if picks_blindly(indices) else None
    return result


def grid(shape: Sequence[int], rank: int) -> list[Array]:
    """The positions along each axis of `shape`, ready to broadcast against a tensor of `rank` axes."""
    return [np.arange(size).reshape([-1 if n == axis else 1 for n in range(rank)]) for axis, size in enumerate(shape)]


def require_same_rank(x: Tensor, other: Tensor, role: str = "the index") -> None:
    if x.rank != other.rank:
        named, given = operand(x), operand(other, role)
        message = f"{named.name} has {counted(x.rank, 'axis', 'axes')} and {given.name} has {other.rank}"
        figure = Axes(given, min(x.rank, other.rank), f"needs {counted(x.rank, 'axis', 'axes')}, as {named.name} has")
        fail("rank", f"{message}, and they must have the same number", named, given, figure=figure)


def require_within(x: Tensor, indices: Tensor, free: int | None, role: str = "the tensor") -> None:
    """`indices` has the rank of `x`, and is no larger on any axis but `free`."""
    require_same_rank(x, indices)
    for axis, (size, asked) in enumerate(zip(x.shape, indices.shape)):
        if axis != free and not requires(asked, "<=", size):
            named, given = operand(x, role), operand(indices, "the index")
            rule = "the index may be no larger" + ("" if free is None else f", except on axis {free}")
            message = f"on axis {axis}, {given.name} has {size_text(asked)} and {named.name} only {size_text(size)}"
            figure = Comparison(named, given, [axis], rule)
            fail("shape-mismatch", message, named, given, figure=figure, clash=Clash(asked, size, "at-most"))


def shared_batch(x: Tensor, indices: Tensor, batch: int) -> Shape:
    """The first `batch` axes, which both must have."""
    if not 0 <= batch <= min(x.rank, indices.rank):
        named = operand(x), operand(indices, "the index")
        fail("rank", f"{named[0].name} and {named[1].name} cannot share {batch} batch axes", *named)
    sizes = []
    for axis in range(batch):
        size = require_equal(x.shape[axis], indices.shape[axis])
        if size is None:
            first, second = operand(x), operand(indices, "the index")
            left, right = x.shape[axis], indices.shape[axis]
            message = (
                f"on batch axis {axis}, {first.name} has {size_text(left)} and {second.name} has {size_text(right)}"
            )
            figure = Comparison(first, second, [axis], "batch axes must be equal")
            fail("shape-mismatch", message, first, second, figure=figure, clash=Clash(left, right))
        sizes.append(size)
    return tuple(sizes)


def take(x: Tensor, indices: Tensor, axis: int = 0, batch: int = 0, negative: bool = True) -> Tensor:
    """The shape of the indices replaces one axis. Both share their first `batch` axes."""
    require_integers(indices)
    axis = axis_of(x, axis)
    shape = (*shared_batch(x, indices, batch), *x.shape[batch:axis], *indices.shape[batch:], *x.shape[axis + 1 :])
    if 0 not in shape:
        check_indices(x, axis, indices, negative)

    def key(positions: Array) -> tuple[Any, ...]:
        if not batch:
            return (*[slice(None)] * axis, positions)
        positions = np.expand_dims(positions, tuple(range(batch, axis)))
        return (*grid(numbers(shape[:axis]), positions.ndim), positions)

    return _read(x, shape, indices, key, axis)


def along_key(shape: Sequence[Size], positions: Array, axis: int) -> tuple[Array, ...]:
    """An index that takes `positions` on `axis`, and runs over `shape` on the others."""
    key = grid(numbers(shape), len(shape))
    key[axis] = positions.astype(np.intp)
    return tuple(key)


def along_shape(x: Tensor, indices: Tensor, axis: int) -> Shape:
    """The shape of the indices, broadcast with `x` on every axis but one."""
    require_same_rank(x, indices)
    others = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    return broadcast_shapes([others, indices.shape], lambda: [operand(x), operand(indices, "the index")])


def take_along(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """Each index picks within its own row; the other axes broadcast."""
    require_integers(indices)
    axis = axis_of(x, axis)
    shape = along_shape(x, indices, axis)
    if 0 not in shape:
        check_indices(x, axis, indices)
    return _read(x, shape, indices, lambda positions: along_key(x.shape, positions, axis), axis)


def gather_along(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """The result has the shape of the indices, which may be no larger than `x` on the other axes."""
    axis = axis_of(x, axis)
    if indices.count != 0:
        require_within(x, indices, axis)
        check_indices(x, axis, indices, negative=False)
    return _read(x, indices.shape, indices, lambda positions: along_key(indices.shape, positions, axis), axis)


def coordinate_count(x: Tensor, indices: Tensor, batch: int = 0, checked: bool = True) -> int:
    """How many axes of `x` each row of `indices` addresses."""
    require_integers(indices)
    if indices.rank <= batch:
        fail("rank", "the indices need a last axis, which holds one position", operand(indices, "the index"))
    depth = concrete(indices.shape[-1], "the last size of the indices")
    if depth > x.rank - batch:
        named, given = operand(x), operand(indices, "the index")
        message = f"each position in {given.name} has {depth} coordinates, and {named.name} takes {x.rank - batch}"
        figure = Axes(given, indices.rank - 1, "the coordinates of one position")
        fail("index-count", message, named, given, figure=figure, clash=Clash(depth, x.rank - batch, "at-most"))
    for n in range(depth if checked else 0):
        check_indices(x, batch + n, select(indices, -1, n), negative=False)
    return depth


def gather_nd(x: Tensor, indices: Tensor, batch: int = 0) -> Tensor:
    """The last axis of the indices holds a position; the result has their other axes, then the unused ones of `x`.

    >>> tf.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]])
    """
    leading = shared_batch(x, indices, batch)
    depth = coordinate_count(x, indices, batch)
    shape = (*leading, *indices.shape[batch:-1], *x.shape[batch + depth :])
    if not batch + depth:
        return build(shape, x.dtype, lambda a, _: np.broadcast_to(a, numbers(shape)), x, indices)
    return _read(x, shape, indices, lambda at: coordinates(at, batch), batch, depth)


def coordinates(positions: Array, batch: int = 0) -> tuple[Array, ...]:
    columns = np.moveaxis(positions.astype(np.intp), -1, 0)
    leading = (np.broadcast_to(row, positions.shape[:-1]) for row in grid(positions.shape[:batch], positions.ndim - 1))
    return (*leading, *columns)


def unravel_index(indices: Tensor, shape: Shape) -> tuple[Tensor, ...]:
    """One array for each axis of `shape`, with the coordinates of the flat positions."""
    if indices.dtype != "bool":
        require_integers(indices)
    stray = stray_index(indices, product(shape), negative=False)
    if stray is not None:
        fail("index-range", f"position {stray} is outside the shape {shape_text(shape)}", raises="ValueError")
    return coordinates_of(indices, shape)


def coordinates_of(indices: Tensor, shape: Shape) -> tuple[Tensor, ...]:
    if not all_known(shape):
        return tuple(absent(indices.shape, "int64", "symbolic") for _ in shape)
    steps = packed_strides(shape)
    return tuple(_coordinate(indices, step, size) for step, size in zip(steps, shape))


def _coordinate(indices: Tensor, step: object, size: int) -> Tensor:
    return build(indices.shape, "int64", lambda a: a.astype(np.int64) // step % size, indices)
