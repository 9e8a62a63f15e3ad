"""What is known of the values of labels and indices."""

from __future__ import annotations

from tensorcli.diagnostics import Operand
from tensorcli.dialects.companions.labels import class_count, extent
from tensorcli.ops.nn.checks import require_ids_below
from tensorcli.shapes import Size, larger, less
from tensorcli.values import Tensor, absent, current

__all__ = ["class_count", "extent", "require_below"]


def require_below(x: Tensor, count: Size, code: str, noun: str, room: str, *others: Operand) -> None:
    """Each value of `x` is less than `count`, as far as is known. Keras lets negative ones pass."""
    known = extent(x)
    if known is not None and less(known.high, count) is False:
        probe = absent(x.shape, "int64")
        probe.step, probe.draws = x.step, known._replace(low=larger(known.low, 0))
        current().converted.append((probe, x))
        require_ids_below(probe, count, code, noun, room, *others)
