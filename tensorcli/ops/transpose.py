"""Reordering axes."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.diagnostics.figures import Permutation
from tensorcli.ops.axes import axes_of, axis_of, counted
from tensorcli.ops.layout import alias, strides_of
from tensorcli.ops.types import Axes
from tensorcli.values import Tensor, fail, operand, show


def require_rank(x: Tensor, what: str, low: int, high: int | None = None) -> None:
    if x.rank < low or (high is not None and x.rank > high):
        named = operand(x)
        bound = low if high is None or x.rank < low else high
        words = "" if low == high else "at least " if x.rank < low else "at most "
        message = f"{what} takes {words}{counted(bound, 'axis', 'axes')}, and {named.name} has {x.rank}"
        fail("rank", message, named)


def permuted(x: Tensor, order: Sequence[int]) -> Tensor:
    strides = strides_of(x)
    shape = [x.shape[axis] for axis in order]
    show(lambda: Permutation(operand(x), tuple(shape), order), x)
    return alias(x, shape, lambda a: a.transpose(order), tuple(strides[axis] for axis in order))


def transpose(x: Tensor, axes: Axes | None = None) -> Tensor:
    """Axis i of the result is axis `axes[i]` of the input; without `axes` their order is reversed.

    >>> transpose(ones([2, 3, 4]), [2, 0, 1])
    """
    if axes is None:
        return permuted(x, range(x.rank)[::-1])
    if len(axes) != x.rank:
        named = operand(x)
        fail(
            "permutation",
            f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and the order {list(axes)} names {len(axes)}",
            named,
            figure=AxesFigure(named, min(len(axes), x.rank), "the order must name every axis once"),
            clash=Clash(len(axes), x.rank),
            hints=["swapaxes exchanges two axes, as PyTorch's transpose does"] if len(axes) == 2 < x.rank else (),
        )
    return permuted(x, axes_of(x, axes))


def swapaxes(x: Tensor, first: int, second: int) -> Tensor:
    """Two axes change places.

    >>> swapaxes(ones([2, 3, 4]), 0, 2)
    """
    first, second = axis_of(x, first), axis_of(x, second)
    return permuted(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.rank)])


def matrix_transpose(x: Tensor) -> Tensor:
    """The last two axes change places.

    >>> matrix_transpose(ones([5, 2, 3]))
    """
    require_rank(x, "a matrix transpose", 2)
    return swapaxes(x, -2, -1)


def moveaxis(x: Tensor, source: Axes, destination: Axes) -> Tensor:
    """Each axis of `source` goes to its `destination`, and the others keep their order.

    >>> moveaxis(ones([32, 32, 3]), -1, 0)
    """
    if len(source) != len(destination):
        named, places = operand(x), counted(len(destination), "place")
        fail("permutation", f"{counted(len(source), 'axis', 'axes')} of {named.name} cannot move to {places}", named)
    moved = dict(zip(axes_of(x, destination), axes_of(x, source)))
    others = (axis for axis in range(x.rank) if axis not in moved.values())
    return permuted(x, [moved[place] if place in moved else next(others) for place in range(x.rank)])


def rollaxis(x: Tensor, axis: int, start: int = 0) -> Tensor:
    """One axis moves to just before the axis `start`."""
    axis = axis_of(x, axis)
    start = x.rank if start == x.rank else axis_of(x, start)
    return moveaxis(x, (axis,), (start - (axis < start),))
