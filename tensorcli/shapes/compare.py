"""Comparisons of sizes. Each has three answers: True and False are proven, None is undecided."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd
from typing import TYPE_CHECKING

from tensorcli.shapes.algebra import Size, bounds, bounds_of_gap, difference
from tensorcli.shapes.conditions import leave_open
from tensorcli.shapes.origins import ACTIVE

if TYPE_CHECKING:
    from tensorcli.shapes.relations import Kind


def equal(left: Size, right: Size) -> bool | None:
    if isinstance(left, int) and isinstance(right, int):
        return left == right
    if left == right:
        return True
    gap = difference(left, right)
    if isinstance(gap, int):
        return gap == 0
    low, high = bounds(gap)
    stride = gcd(*(factor for atoms, factor in gap.terms.items() if atoms))
    if low > 0 or high < 0 or gap.terms.get((), 0) % stride:
        return False
    if (answer := _assumed(left, "==", right)) is None:
        leave_open("equal", left, right)
    return answer


def less(left: Size, right: Size) -> bool | None:
    if isinstance(left, int) and isinstance(right, int):
        return left < right
    low, high = bounds_of_gap(left, right)
    if high < 0 or low >= 0:
        return high < 0
    if (answer := _assumed(left, "<", right)) is None:
        leave_open("less", left, right)
    return answer


def at_most(left: Size, right: Size) -> bool | None:
    above = less(right, left)
    return None if above is None else not above


def divides(part: Size, whole: Size) -> bool | None:
    """Whether `whole` is a multiple of `part`."""
    if part == 0:
        return equal(whole, 0)
    if isinstance(part, int) and isinstance(whole, int):
        return int(whole) % int(part) == 0
    if (known := _assumed(part, "divides", whole)) is not None:
        return known
    answer = equal(whole % part, 0)
    return answer if whole == 0 or equal(part, 0) is False or (answer is False and equal(whole, 0) is False) else None


def decide(left: Size, kind: Kind, right: Size) -> bool | None:
    if kind == "!=":
        return None if (same := equal(left, right)) is None else not same
    return _BY_KIND[kind](left, right)


_BY_KIND: dict[Kind, Callable[[Size, Size], bool | None]] = {"==": equal, "<": less, "<=": at_most, "divides": divides}


def _assumed(left: Size, kind: Kind, right: Size) -> bool | None:
    """What follows from the conditions that the run has assumed."""
    run = ACTIVE.get(None)
    return None if run is None or run.constraints is None else run.constraints.decide(left, kind, right)
