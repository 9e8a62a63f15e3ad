"""The arithmetic behind a size, in words."""

from __future__ import annotations

from itertools import groupby

from tensorcli.shapes import Size, origin_of, root_of, size_text

MAX_FACTORS = 6


def factors_of(size: Size) -> list[Size]:
    root = root_of(size)
    parts = getattr(root, "merged", None) or (root.parents if root and root.how == "*" else None)
    return [factor for part in parts for factor in factors_of(part)] if parts else [size]


def product_text(size: Size) -> str:
    """ "2400 = 24 × 10 × 10", or only the size if it is no product."""
    factors = [factor for factor in factors_of(size) if factor != 1]
    if not 1 < len(factors) <= MAX_FACTORS or not isinstance(size, int):
        return size_text(size)
    return f"{size_text(size)} = {' × '.join(map(size_text, factors))}"


def history_of(size: Size) -> list[Size]:
    """The values that one axis had on its way to `size`, the oldest first: one for each place that changed it."""
    values, span = [size], None
    origin = origin_of(size)
    while origin is not None and origin.parents and origin.how not in ("short-batch", "index", "inferred"):
        # In the arithmetic of windows and slices the axis is the operand with the longer past.
        size = max(
            origin.parents,
            key=lambda parent: (getattr(origin_of(parent), "depth", -1), isinstance(parent, int) and parent),
        )
        span, origin = origin.span, origin_of(size)
        if origin is None or origin.span is not span or origin.how == "literal":
            values.append(size)
    return [value for value, _ in groupby(reversed(values))]


def history_text(size: Size, shortest: int = 3) -> str | None:
    """ "105 → 52 → 104", if the size has such a history."""
    values = history_of(size)
    if len(values) < shortest or len(factors_of(size)) > 2:
        return None
    texts = list(map(size_text, values))
    return " → ".join(texts if len(texts) <= 7 else [*texts[:2], "…", *texts[-4:]])
