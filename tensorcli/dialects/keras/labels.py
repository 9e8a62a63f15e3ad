"""What is known of the values of labels and indices."""

from __future__ import annotations

from tensorcli.shapes import Size, less
from tensorcli.values import Draws, Tensor, dtypes

# Absent labels are taken to include their largest value once it is this unlikely to be missing.
_MISSING_CHANCE = 0.01


def extent(x: Tensor) -> Draws | None:
    """The least and the greatest value that `x` is sure to hold."""
    if x.has_data and dtypes.kind(x.dtype) in "iuf":
        data = x.data
        if data is None or not data.size or not abs(data).max() < 1 << 62:
            return None
        return Draws(int(data.min()), int(data.max()), 1 << 40)
    return x.draws


def outside(x: Tensor, count: Size) -> Size | None:
    """A value that `x` holds and that is `count` or more, if there surely is one."""
    known = extent(x)
    if known is None or less(known.high, count) is not False:
        return None
    low, high, drawn = known
    if isinstance(low, int) and isinstance(high, int) and isinstance(count, int) and isinstance(drawn, int):
        fitting = max(count - low, 0) / (high - low + 1)
        return high if fitting**drawn < _MISSING_CHANCE else None
    return None


def class_count(x: Tensor) -> Size | None:
    """The largest value of `x` plus 1, if that is known."""
    known = extent(x)
    return None if known is None or outside(x, known.high) is None else known.high + 1
