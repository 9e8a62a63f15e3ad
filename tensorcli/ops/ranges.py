"""Evenly spaced values, and grids of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from tensorcli.diagnostics import Clash
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.expand import stretched
from tensorcli.ops.layout import copied, numbers, regrouped
from tensorcli.ops.reshape import no_negative
from tensorcli.shapes import Expr, Shape, Size, larger, less, symbol
from tensorcli.values import Array, DType, Tensor, absent, build, fail, np
from tensorcli.values.constants import constant

# An end or a step of a range; None is a fraction whose value is not known.
Bound: TypeAlias = Size | float | None


def range_length(start: Bound, stop: Bound, step: Bound) -> Size:
    if step == 0:
        fail("value", "the step of a range cannot be 0")
    if isinstance(start, int | Expr) and isinstance(stop, int | Expr) and isinstance(step, int | Expr):
        backwards = less(step, 0)
        if backwards is None:
            return symbol(low=0)
        span = start - stop if backwards else stop if start == 0 else stop - start
        step = -step if backwards else step
        return larger(span if step == 1 else (span + step - 1) // step, 0)
    if isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(step, int | float):
        steps = (stop - start) / step
        if not math.isfinite(steps):
            fail("value", f"a range from {start} to {stop} by {step} has no length")
        return max(math.ceil(steps), 0)
    whole = [int(end) if isinstance(end, float) and end.is_integer() else end for end in (start, stop, step)]
    return range_length(*whole) if all(isinstance(end, int | Expr) for end in whole) else symbol(low=0)


def require_direction(start: Bound, stop: Bound, step: Bound) -> None:
    """PyTorch and TensorFlow refuse a range that steps away from its end."""
    if not (isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(step, int | float)):
        return
    if (stop - start) * step < 0:
        clash = Clash(start, stop, "at-most") if isinstance(start, int) and isinstance(stop, int) and step > 0 else None
        message = f"steps of {step} from {start} never reach {stop}"
        fail("value", message, clash=clash, hints=["NumPy gives an empty array here"])


def arange(start: Bound, stop: Bound, step: Bound, dtype: DType) -> Tensor:
    length = range_length(start, stop, step)
    if isinstance(start, int | float) and isinstance(step, int | float):

        def kernel() -> Array:
            return np.asarray(start + step * np.arange(*numbers([length])))

        if isinstance(start, int) and isinstance(length, int) and step == 1 and 0 <= start < 1 << 32:
            return constant((length,), dtype, kernel, (int(start), int(start) + int(length) - 1))
        return build((length,), dtype, kernel)
    return absent((length,), dtype, "symbolic")


def spaced(
    start: Tensor, stop: Tensor, count: Size, dtype: DType, endpoint: bool = True, base: float | None = None
) -> Tensor:
    """`count` even steps along a new first axis; with `base`, its powers."""
    no_negative([count], "the number of points")

    def kernel(first: Array, last: Array) -> Array:
        wide = np.result_type(first, last, np.float64)
        points = np.linspace(first.astype(wide), last.astype(wide), numbers([count])[0], endpoint=endpoint)
        return points if base is None else np.power(base, points)

    return build((count, *broadcast(start, stop, roles=("the start", "the end"))), dtype, kernel, start, stop)


def open_grid(vectors: Sequence[Tensor], swapped: bool = False) -> list[Tensor]:
    """Each vector along an axis of its own; `swapped` exchanges the first two, as "xy" indexing does."""
    places = list(range(len(vectors)))
    if swapped and len(places) > 1:
        places[:2] = 1, 0
    return [
        regrouped(x, tuple(x.count if axis == place else 1 for axis in range(len(places))))
        for x, place in zip(vectors, places)
    ]


def meshgrid(
    vectors: list[Tensor], indexing: str = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Tensor, ...]:
    """Each result has one axis for each vector; "xy" indexing exchanges the first two.

    >>> meshgrid([1, 2, 3], [10, 20])
    """
    if indexing not in ("xy", "ij"):
        fail("value", f'indexing must be "xy" or "ij", not "{indexing}"', raises="ValueError")
    grids = open_grid(vectors, indexing == "xy")
    if not sparse:
        sizes = [x.count for x in vectors]
        shape = (*sizes[1::-1], *sizes[2:]) if indexing == "xy" else tuple(sizes)
        grids = [stretched(x, shape) for x in grids]
    return tuple(map(copied, grids) if copy else grids)


def indices(shape: Shape, dtype: DType = "int64") -> Tensor:
    """The position of each element of `shape`, with a first axis that has one entry for each axis.

    >>> indices([2, 3])
    """
    no_negative(shape, "a size")
    return build((len(shape), *shape), dtype, lambda: np.indices(numbers(shape), np.int64))
