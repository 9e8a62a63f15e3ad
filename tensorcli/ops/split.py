"""Cutting an axis into pieces."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes, Split
from tensorcli.ops.axes import axis_of
from tensorcli.ops.indexing import get_item
from tensorcli.ops.layout import alias, numbers, strides_of, times, unplaced
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.slices import out_of_range, show_picking
from tensorcli.shapes import Shape, Size, all_known, divides, less, size_text, total
from tensorcli.values import (
    Array,
    LimitPassed,
    Tensor,
    concrete,
    fail,
    limits,
    np,
    operand,
    require_equal,
    requires,
    show,
    unsupported,
)

MAX_PIECES = limits.SEQUENCE_LENGTH // 100


def piece(x: Tensor, axis: int, start: Size, length: Size) -> Tensor:
    """`length` entries of an axis from `start` on, which are known to be there."""
    shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
    if not isinstance(start, int) or not isinstance(length, int):
        return unplaced(x, shape, strides_of(x))
    return alias(x, shape, lambda a: a[(*[slice(None)] * axis, slice(start, start + length))], strides_of(x))


def check_stretch(x: Tensor, axis: int, start: Size, length: Size) -> None:
    size = x.shape[axis]
    no_negative([length], "the length of a slice", x)
    if not requires(start + length, "<=", size):
        named = operand(x)
        fail(
            "index-range",
            f"{size_text(length)} entries from {size_text(start)} on do not fit:"
            f" axis {axis} of {named.name} has size {size_text(size)}",
            named,
            figure=Axes(named, axis, f"the slice ends at {size_text(start + length)}"),
            clash=Clash(start + length, size, "at-most"),
        )


def narrow(x: Tensor, axis: int, start: Size, length: Size) -> Tensor:
    """`length` entries of one axis, from `start` on.

    >>> torch.arange(10).narrow(0, 2, 3)
    """
    axis = axis_of(x, axis)
    if less(start, -x.shape[axis]):
        out_of_range(x, axis, start)
    start = start + x.shape[axis] if less(start, 0) else start
    check_stretch(x, axis, start, length)
    key = (*[slice(None)] * axis, slice(start, start + length))
    known = all_known((start, length))
    show_picking(x, (*x.shape[:axis], length, *x.shape[axis + 1 :]), key, 0, itemgetter(key) if known else None)
    return piece(x, axis, start, length)


def select(x: Tensor, axis: int, index: Size) -> Tensor:
    """One entry of an axis, which is dropped.

    >>> torch.ones(2, 3, 4).select(1, 0)
    """
    return get_item(x, [*[slice(None)] * axis_of(x, axis), index])


def piece_count(count: Size) -> int:
    number = concrete(count, "the number of pieces")
    if number > MAX_PIECES:
        raise LimitPassed(f"{number:,} pieces are past the limit of {MAX_PIECES:,}")
    return number


def _pieces(x: Tensor, axis: int, sizes: Sequence[Size]) -> list[Tensor]:
    show(lambda: Split(operand(x), axis, sizes))
    results = []
    start: Size = 0
    for size in sizes:
        results.append(piece(x, axis, start, size))
        start = times(1, start + size)
    return results


def _positive(count: Size, what: str, x: Tensor) -> None:
    if less(0, count) is False:
        fail(
            "split-size",
            f"{what} must be at least 1, not {size_text(count)}",
            operand(x),
            clash=Clash(1, count, "at-most"),
        )


def split_sizes(x: Tensor, sizes: Shape, axis: int = 0, hints: Sequence[str] = ()) -> list[Tensor]:
    """Pieces of the given sizes, which must add up to the axis."""
    axis = axis_of(x, axis)
    no_negative(sizes, "the size of a piece", x)
    asked, size = total(sizes), x.shape[axis]
    if require_equal(asked, size) is None:
        named = operand(x)
        fail(
            "split-size",
            f"the pieces add up to {size_text(asked)}, and axis {axis} of {named.name} has size {size_text(size)}",
            named,
            figure=Split(named, axis, sizes, size - asked),
            clash=Clash(asked, size),
            hints=hints,
        )
    return _pieces(x, axis, sizes)


def split_equally(x: Tensor, count: Size, axis: int = 0, hints: Sequence[str] = ()) -> list[Tensor]:
    """`count` pieces of one size, so it must divide the axis."""
    axis = axis_of(x, axis)
    _positive(count, "the number of pieces", x)
    size = x.shape[axis]
    sizes = [size // count] * piece_count(count)
    if not requires(count, "divides", size):
        named = operand(x)
        fail(
            "split-size",
            f"axis {axis} of {named.name} has size {size_text(size)}, which does not split into {count} equal pieces",
            named,
            figure=Split(named, axis, sizes, size % count),
            clash=Clash(count, size, "divides"),
            hints=hints,
        )
    return _pieces(x, axis, sizes)


def split_evenly(x: Tensor, count: Size, axis: int = 0) -> list[Tensor]:
    """`count` pieces, of which the first few take one more each if it does not divide the axis."""
    axis = axis_of(x, axis)
    _positive(count, "the number of pieces", x)
    size = x.shape[axis]
    if divides(count, size):
        return _pieces(x, axis, [size // count] * piece_count(count))
    return _pieces(x, axis, [(size + (count - 1 - n)) // count for n in range(piece_count(count))])


def split_at(x: Tensor, cuts: Shape, axis: int = 0) -> list[Tensor]:
    """Cuts the axis before each of the given positions."""
    axis = axis_of(x, axis)
    ends = list(pairwise([None, *cuts, None]))
    pieces = [get_item(x, [*[slice(None)] * axis, slice(*pair)]) for pair in ends]
    show(lambda: Split(operand(x), axis, [each.shape[axis] for each in pieces]))
    return pieces


def split_every(x: Tensor, length: Size, axis: int = 0) -> list[Tensor]:
    """Pieces of `length`, and a shorter last one if something is left."""
    axis = axis_of(x, axis)
    size = x.shape[axis]
    if size == 0 and not less(length, 0):
        return _pieces(x, axis, [size])
    _positive(length, "the size of a piece", x)
    if divides(length, size):
        return _pieces(x, axis, [length] * piece_count(size // length))
    count = piece_count((size + length - 1) // length)
    return _pieces(x, axis, [*[length] * (count - 1), size - (count - 1) * length if count > 1 else size])


def chunk(x: Tensor, count: Size, axis: int = 0) -> list[Tensor]:
    """Pieces of ceil(size / count), so there may be fewer than `count`, and the last may be shorter.

    >>> torch.arange(5).chunk(4)
    """
    _positive(count, "the number of pieces", x)
    size = x.shape[axis_of(x, axis)]
    number = piece_count(count)
    if divides(count, size):
        return split_equally(x, count, axis)
    length = (size + count - 1) // count
    if isinstance(size, int):
        return split_every(x, length, axis)
    last = size - (number - 1) * length
    if not requires(0, "<", last):
        unsupported(f"how many chunks an axis of size {size_text(size)} gives is not known")
    return _pieces(x, axis_of(x, axis), [*[length] * (number - 1), last])


def unbind(x: Tensor, axis: int = 0) -> list[Tensor]:
    """One tensor for each entry of an axis, which they lack.

    >>> unbind([[1, 2, 3], [4, 5, 6]], 1)
    """
    axis = axis_of(x, axis)
    return [select(x, axis, index) for index in range(piece_count(x.shape[axis]))]


def windows(x: Tensor, axis: int, length: Size, step: Size = 1) -> Tensor:
    """The axis counts (size - length) // step + 1 windows, and a new last axis runs along each.

    >>> torch.arange(7).unfold(0, 3, 2)
    """
    axis = axis_of(x, axis)
    size = x.shape[axis]
    no_negative([length], "the size of a window", x)
    if less(0, step) is False:
        fail("value", f"the step must be at least 1, not {size_text(step)}", operand(x))
    if not requires(length, "<=", size):
        named = operand(x)
        message = (
            f"a window of {size_text(length)} does not fit: axis {axis} of {named.name} has size {size_text(size)}"
        )
        figure = Axes(named, axis, f"needs at least {size_text(length)}")
        fail("window-size", message, named, figure=figure, clash=Clash(length, size, "at-most"))
    shape = (*x.shape[:axis], (size - length) // step + 1, *x.shape[axis + 1 :], length)
    old = strides_of(x)

    def kernel(a: Array) -> Array:
        every = np.lib.stride_tricks.sliding_window_view(a, numbers([length]), axis, writeable=a.flags.writeable)
        found: Array = every[(*[slice(None)] * axis, slice(None, None, step))]
        return found

    return alias(x, shape, kernel, (*old[:axis], times(old[axis], step), *old[axis + 1 :], old[axis]))
