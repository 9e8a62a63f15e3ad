"""Comparisons of sizes. Each has three answers: True and False are proven, None is undecided."""

from __future__ import annotations

from math import gcd

from tensorcli.shapes.algebra import Size, bounds, difference
from tensorcli.shapes.conditions import leave_open


def equal(left: Size, right: Size) -> bool | None:
    if isinstance(left, int) and isinstance(right, int):
        return left == right
    gap = difference(left, right)
    if isinstance(gap, int):
        return gap == 0
    low, high = bounds(gap)
    stride = gcd(*(factor for atoms, factor in gap.terms.items() if atoms))
    if low > 0 or high < 0 or gap.terms.get((), 0) % stride:
        return False
    leave_open("equal", left, right)
    return None


def less(left: Size, right: Size) -> bool | None:
    if isinstance(left, int) and isinstance(right, int):
        return left < right
    low, high = bounds(difference(left, right))
    if high < 0 or low >= 0:
        return high < 0
    leave_open("less", left, right)
    return None


def at_most(left: Size, right: Size) -> bool | None:
    above = less(right, left)
    return None if above is None else not above


def divides(part: Size, whole: Size) -> bool | None:
    """Whether `whole` is a multiple of `part`."""
    if part == 0:
        return equal(whole, 0)
    answer = equal(whole % part, 0)
    return answer if whole == 0 or equal(part, 0) is False or (answer is False and equal(whole, 0) is False) else None
