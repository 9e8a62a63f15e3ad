"""Writing elements at the positions that another tensor holds. Each rule gives a changed copy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.ops.axes import axis_of
from tensorcli.ops.gather import along_key, coordinate_count, coordinates, require_within
from tensorcli.ops.queries import merged
from tensorcli.ops.slices import check_indices, show_picking
from tensorcli.shapes import Shape
from tensorcli.values import Array, Tensor, build, dtypes, np

_UFUNCS = {"add": "add", "sub": "subtract", "multiply": "multiply", "max": "maximum", "min": "minimum"}
_SIGNS = {"set": "", "add": "+", "sub": "+", "multiply": "×"}


def _written(
    x: Tensor,
    indices: Tensor,
    values: Tensor,
    how: str,
    place: Callable[[Array, Array], tuple[Any, Array]],
    shape: Shape,
    axis: int,
    width: int = 1,
) -> Tensor:
    """Cells of `shape` are written. The indices address `width` axes from `axis` on."""

    def kernel(a: Array, positions: Array, new: Array) -> Array:
        result = a.copy()
        if positions.size and result.size:
            key, new = place(positions, dtypes.stored(new, x.dtype))
            if how == "set":
                result[key] = new
            else:
                getattr(np, _UFUNCS[how]).at(result, key, new)
        return result

    parts, sign = [*[slice(None)] * axis, indices], _SIGNS.get(how, ",")
    show_picking(x, shape, parts, axis, lambda a, at: a[place(at, at)[0]], values, sign, width)
    return build(x.shape, x.dtype, kernel, x, indices, values)


def scatter_along(x: Tensor, indices: Tensor, values: Tensor, axis: int, how: str = "set") -> Tensor:
    """Each value goes to its index within its own row. A scalar goes to every index."""
    axis = axis_of(x, axis)
    if indices.count != 0:
        require_within(x, indices, axis)
        if values.rank:
            require_within(values, indices, None, "the source")
        check_indices(x, axis, indices, negative=False)

    def place(positions: Array, new: Array) -> tuple[Any, Array]:
        return along_key(positions.shape, positions, axis), new[tuple(map(slice, positions.shape[: new.ndim]))]

    return _written(x, indices, values, how, place, indices.shape, axis)


def scatter_slices(
    x: Tensor, indices: Tensor, values: Tensor, axis: int, how: str = "set", negative: bool = False
) -> Tensor:
    """Slice i of the values goes to position `indices[i]` of an axis. A scalar fills every such slice."""
    axis = axis_of(x, axis)
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if values.rank:
        hint = f"the source needs one slice for each index on axis {axis}, and the tensor's sizes on the other axes"
        merged(values, shape, "shape-mismatch", [hint])
    check_indices(x, axis, indices, negative)
    return _written(
        x, indices, values, how, lambda at, new: ((*[slice(None)] * axis, at.astype(np.intp)), new), shape, axis
    )


def scatter_nd(x: Tensor, indices: Tensor, values: Tensor, how: str = "set") -> Tensor:
    """The last axis of the indices holds a position; the values have their other axes, then the unused ones of `x`."""
    depth = coordinate_count(x, indices)
    hint = "the updates need the shape of the indices without its last axis, then the axes that they do not address"
    shape = (*indices.shape[:-1], *x.shape[depth:])
    merged(values, shape, "shape-mismatch", [hint])
    return _written(x, indices, values, how, lambda positions, new: (coordinates(positions), new), shape, 0, depth)
