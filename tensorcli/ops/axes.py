"""Axis arguments."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes
from tensorcli.values import SparseTensor, Tensor, fail, operand


def counted(count: object, noun: str, plural: str | None = None) -> str:
    """ "1 axis", "3 axes"."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def axis_of(x: Tensor | SparseTensor, axis: int, *, extra: int = 0) -> int:
    """`axis` counted from 0. `extra` is how many axes the result has beyond those of `x`."""
    rank = x.rank + extra
    if not -rank <= axis < rank:
        named = operand(x)
        allowed = f"axes run from {-rank} to {rank - 1}" if rank else "a scalar has no axes"
        fail(
            "axis-range",
            f"axis {axis} is out of range: {named.name} has {counted(x.rank, 'axis', 'axes')}",
            named,
            figure=Axes(named, axis, allowed),
            clash=Clash(axis, rank - 1, "at-most"),
            raises="IndexError",
        )
    return axis if axis >= 0 else int(axis) + rank


def axes_of(x: Tensor | SparseTensor, axes: Sequence[int], *, extra: int = 0) -> tuple[int, ...]:
    """Distinct axes, counted from 0, in the order given."""
    found = tuple(axis_of(x, axis, extra=extra) for axis in axes)
    for axis in found:
        if found.count(axis) > 1:
            named = operand(x)
            message = f"axis {axis} of {'the result' if extra else named.name} is named twice"
            fail("axis-repeated", message, named, figure=Axes(named, axis, "named twice"))
    return found
