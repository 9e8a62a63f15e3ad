"""NumPy: walking over positions, and calling a function along an axis."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.rows import Routine
from tensorcli.dialects.numpy.indexing import get_item
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.iteration import Walk
from tensorcli.lang.protocols import call
from tensorcli.ops import join, layout, ranges, reshape, split, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.casts import cast
from tensorcli.ops.types import Copies
from tensorcli.shapes import Shape, Size, less, product
from tensorcli.values import DType, Indexed, Object, Tensor, Unknown, fail, operand, touch, unsupported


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


class Cursor(Object):
    """`np.nditer` over one array that lies row by row, as gradient checks use it."""

    def __init__(self, x: Tensor) -> None:
        self._x = x
        self.iterindex: Size = 0

    @property
    def finished(self) -> object:
        more = less(self.iterindex, self._x.count)
        return Unknown("the number of elements is not known", bool) if more is None else not more

    @property
    def multi_index(self) -> Shape:
        return _position(self.iterindex, self._x.shape)

    def _move(self, flat: Size) -> None:
        touch(self.__dict__)
        self.iterindex = flat

    def iternext(self) -> object:
        self._move(self.iterindex + 1)
        finished = self.finished
        return finished if isinstance(finished, Unknown) else not finished

    def __getitem__(self, operand: object) -> object:
        return POLICY.operate("__getitem__", self._x, (*self.multi_index, ...))

    def __iter__(self) -> Any:
        def item(flat: Size) -> object:
            self._move(flat)
            return self[0]

        return Walk(Indexed(self._x.count, item))


def nditer(op: object, flags: object = None) -> Cursor:
    """Every element of one array, as a view without axes; `multi_index` is its position."""
    plain = flags is None or flags in (["multi_index"], ("multi_index",), [])
    if not (isinstance(op, Tensor) and plain and op.count != 0 and layout.is_packed(op)):
        unsupported("np.nditer is supported on one contiguous array with elements, and with no flag but multi_index")
    if op.data is not None and not op.data.flags.c_contiguous:
        unsupported("np.nditer is not supported on an array that lies column by column")
    return Cursor(op)


def fromfunction(function: object, shape: Shape, *, dtype: DType = "float64", **kwargs: object) -> object:
    """Calls the function once, with one array of `shape` for each axis, which holds the positions on it.

    >>> fromfunction(lambda i, j: 10 * i + j, (2, 3))
    """
    return call(function, *split.unbind(ranges.indices(shape, dtype)), **kwargs)


def apply_along_axis(func1d: object, axis: int, arr: Tensor, *args: object, **kwargs: object) -> Tensor:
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
        return to_tensor(POLICY, call(func1d, row, *args, **kwargs), "the function's result")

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
    Routine("nditer", nditer, "op, flags=None, op_flags: _ = None"),
    Routine("fromfunction", fromfunction),
    Routine("apply_along_axis", apply_along_axis),
]
