"""NumPy: walking over positions, and calling a function along an axis."""

from __future__ import annotations

from tensorcli.dialects.convert import to_tensor
from tensorcli.dialects.numpy.indexing import get_item
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.dialects.rows import Routine
from tensorcli.lang.containers import Walk
from tensorcli.lang.protocols import call
from tensorcli.ops import join, layout, ranges, reshape, split, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.casts import cast
from tensorcli.ops.types import Copies
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import DType, Indexed, Tensor, fail, operand


def _position(flat: Size, shape: Shape) -> Shape:
    return tuple(flat // step % size for step, size in zip(layout.packed_strides(shape), shape))


def ndindex(shape: Shape) -> Walk:
    """Every position in `shape`, as a tuple, row by row."""
    reshape.no_negative(shape, "a size")
    return Walk(Indexed(product(shape), lambda flat: _position(flat, shape)))


def ndenumerate(x: Tensor) -> Walk:
    """Every position of `x`, with the element that is there."""

    def item(flat: Size) -> tuple[Shape, object]:
        position = _position(flat, x.shape)
        return position, POLICY.operate("__getitem__", x, position)

    return Walk(Indexed(x.count, item))


def fromfunction(function: object, shape: Shape, *, dtype: DType = "float64") -> object:
    """Calls the function once, with one array of `shape` for each axis, which holds the positions on it.

    >>> fromfunction(lambda i, j: 10 * i + j, (2, 3))
    """
    return call(function, split.unbind(ranges.indices(shape, dtype)), {})


def apply_along_axis(func1d: object, axis: int, arr: Tensor, *args: object) -> Tensor:
    """The shape of what the function gives for one vector replaces the axis.

    >>> apply_along_axis(sum, 0, ones([2, 3]))
    """
    axis = axis_of(arr, axis)
    moved = transpose.moveaxis(arr, (axis,), (-1,))
    outer = moved.shape[:-1]
    if 0 in outer:
        fail("empty-reduction", "there is no vector to call the function on", operand(arr), raises="ValueError")
    rows = layout.regrouped(moved, (product(outer), arr.shape[axis]))

    def result_for(row: Tensor) -> Tensor:
        return to_tensor(POLICY, call(func1d, [row, *args], {}), "the function's result")

    if rows.has_data:
        results = list(map(result_for, split.unbind(rows)))
        results = [cast(result, results[0].dtype) for result in results]
    else:
        results = Copies(result_for(get_item(rows, 0)), rows.shape[0])
    inner = results[0].rank
    whole = layout.regrouped(join.stack(results), (*outer, *results[0].shape))
    return transpose.moveaxis(whole, tuple(range(-inner, 0)), tuple(range(axis, axis + inner)))


ROWS = [
    Routine("ndindex", ndindex, "*shape"),
    Routine("ndenumerate", ndenumerate, "arr: x"),
    Routine("fromfunction", fromfunction),
    Routine("apply_along_axis", apply_along_axis),
]
