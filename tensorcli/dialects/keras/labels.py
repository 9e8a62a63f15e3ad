"""What is known of the values of labels and indices."""

from __future__ import annotations

from tensorcli.diagnostics import Operand
from tensorcli.ops.nn.checks import require_ids_below
from tensorcli.shapes import Size, larger, less
from tensorcli.values import Draws, Tensor, absent, current, dtypes

# Absent labels are taken to include their largest value once it is this unlikely to be missing.
_MISSING_CHANCE = 0.001


def extent(x: Tensor) -> Draws | None:
    """The least and the greatest value that `x` is sure to hold."""
    if x.has_data and dtypes.kind(x.dtype) in "iuf":
        data = x.data
        if data is None or not data.size or not abs(data).max() < 1 << 62:
            return None
        return Draws(int(data.min()), int(data.max()), 1 << 40)
    return x.draws


def require_below(x: Tensor, count: Size, code: str, noun: str, room: str, *others: Operand) -> None:
    """Each value of `x` is less than `count`, as far as is known. Keras lets negative ones pass."""
    known = extent(x)
    if known is not None and less(known.high, count) is False:
        probe = absent(x.shape, "int64")
        probe.step, probe.draws = x.step, known._replace(low=larger(known.low, 0))
        current().converted.append((probe, x))
        require_ids_below(probe, count, code, noun, room, *others)


def class_count(x: Tensor) -> Size | None:
    """The largest value of `x` plus 1, if that is as good as certain."""
    low, high, drawn = extent(x) or (None, None, None)
    if isinstance(low, int) and isinstance(high, int) and isinstance(drawn, int):
        return high + 1 if (1 - 1 / (high - low + 1)) ** drawn < _MISSING_CHANCE else None
    return None
