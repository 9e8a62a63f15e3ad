"""Which classes an array of labels holds."""

from __future__ import annotations

from tensorcli.shapes import Size
from tensorcli.values import Draws, Tensor, dtypes
from tensorcli.values.recipes import values_of

# Absent labels are taken to include their largest value once it is this unlikely to be missing.
_MISSING_CHANCE = 0.001


def extent(x: Tensor) -> Draws | None:
    """The least and the greatest value that `x` is sure to hold."""
    if dtypes.kind(x.dtype) in "iuf" and (data := values_of(x)) is not None:
        if not data.size or not abs(data).max() < 1 << 62:
            return None
        return Draws(int(data.min()), int(data.max()), 1 << 40)
    return x.draws


def class_count(x: Tensor) -> Size | None:
    """The largest value of `x` plus 1, if that is as good as certain."""
    low, high, drawn = extent(x) or (None, None, None)
    if isinstance(low, int) and isinstance(high, int) and isinstance(drawn, int):
        return high + 1 if (1 - 1 / (high - low + 1)) ** drawn < _MISSING_CHANCE else None
    return None
