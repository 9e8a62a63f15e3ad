"""Asking for a tensor's sizes. The answers are its own size objects, so their origins carry on."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Broadcast, Comparison
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.types import DenseOrSparse
from tensorcli.shapes import Shape, Size, shape_text, size_text, symbol
from tensorcli.values import SparseTensor, Tensor, fail, operand, require_equal, show


def shape(x: DenseOrSparse) -> Shape:
    """The size of each axis.

    >>> shape(ones([2, 3]))
    """
    return x.shape


def rank(x: DenseOrSparse) -> int:
    """The number of axes."""
    return x.rank


def size(x: Tensor, axis: int | None = None) -> Size:
    """The number of elements, or the size of one axis."""
    return x.count if axis is None else x.shape[axis_of(x, axis)]


def length(x: Tensor) -> Size:
    """The size of the first axis."""
    if not x.rank:
        named = operand(x)
        fail("rank", f"{named.name} is a scalar, which has no length and no items", named, raises="TypeError")
    return x.shape[0]


def common_shape(shapes: Sequence[Shape]) -> Shape:
    def named() -> list[Operand]:
        return [Operand(f"shape {n + 1}", sizes) for n, sizes in enumerate(shapes)]

    for sizes in shapes:
        no_negative(sizes, "a size")
    result = broadcast_shapes(shapes, named)
    show(lambda: Broadcast(named(), result))
    return result


def merged(
    x: Tensor | SparseTensor,
    wanted: Sequence[Size | None],
    code: str,
    hints: Sequence[str] = (),
    written: Sequence[Size | None] = (),
) -> Shape:
    """The shape of `x` with what `wanted` adds to it. None stands for any size.

    `written` is how the user put it, if that had names for some sizes.
    """
    sizes = [own if size is None else require_equal(own, size) for own, size in zip(x.shape, wanted)]
    bad = [axis for axis, size in enumerate(sizes) if size is None]
    if bad or len(wanted) != x.rank:
        _refuse(x, [size if n in bad or not written else written[n] for n, size in enumerate(wanted)], bad, code, hints)
    return tuple(size for size in sizes if size is not None)


def _refuse(
    x: Tensor | SparseTensor, wanted: Sequence[Size | None], bad: list[int], code: str, hints: Sequence[str]
) -> None:
    named = operand(x)
    expected = Operand("expected", tuple(symbol() if size is None else size for size in wanted))
    if len(wanted) != x.rank:
        message = f"{named.name} has {counted(x.rank, 'axis', 'axes')}, where {shape_text(wanted)} is expected"
        fail(code, message, named, expected, figure=Comparison(expected, named), hints=hints)
    own, size = x.shape[bad[0]], expected.shape[bad[0]]
    message = f"on axis {bad[0]}, {named.name} has {size_text(own)} where {size_text(size)} is expected"
    fail(code, message, named, expected, figure=Comparison(expected, named, bad), clash=Clash(own, size), hints=hints)
