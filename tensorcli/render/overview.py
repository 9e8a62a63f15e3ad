"""A tensor too large to print, at a glance: a heat map, a histogram and a summary."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import inf, sqrt
from typing import NamedTuple

from tensorcli.render.ink import BLANK, Line, Picture, dim, ink, join
from tensorcli.render.layout import beside, breadth, flow
from tensorcli.render.palette import tone
from tensorcli.render.words import byte_text, counted, number
from tensorcli.values import Array, DType, dtypes, np

SHADES, BARS = "·░▒▓█", " ▁▂▃▄▅▆▇█"
MAP_ROWS, MAP_COLUMNS = 8, 40
BINS = 16
FEW = 64  # elements, which need no picture
CHUNK = 1 << 16  # elements at a time, so that a summary needs no copy of the tensor


class Spread(NamedTuple):
    """Of the finite elements, and how many are not."""

    low: float
    high: float
    mean: float
    deviation: float
    histogram: Array
    nans: int
    infinities: int


def _chunks(array: Array) -> Iterator[Array]:
    return iter(np.nditer(array, ["external_loop", "buffered"], buffersize=CHUNK))


def _spread(array: Array) -> Spread:
    low, high, count, nans = inf, -inf, 0, 0
    for chunk in _chunks(array):
        finite = chunk[np.isfinite(chunk)]
        if finite.size:
            low, high = min(low, finite.min().item()), max(high, finite.max().item())
        count, nans = count + finite.size, nans + int(np.isnan(chunk).sum())
    # The moments are taken from 0 to 1, where no square overflows. Halves keep the range itself finite.
    whole = array.dtype.kind in "iu"
    half = (high - low) / 2 if whole else high / 2 - low / 2
    total, squares, histogram = 0.0, 0.0, np.zeros(BINS, int)
    bins = min(int(high - low) + 1, BINS) if whole else BINS
    for chunk in _chunks(array) if half > 0 else ():
        if whole:  # floats could not tell large neighbours apart
            shares = (chunk.astype(np.uint64) - np.uint64(low % 2**64)) / 2 / half
        else:
            shares = (chunk[np.isfinite(chunk)].astype(float) / 2 - low / 2) / half
        total, squares = total + float(shares.sum()), squares + float(shares @ shares)
        histogram += np.bincount(np.minimum(shares * bins, bins - 1).astype(int), minlength=BINS)
    share = total / max(count, 1)
    deviation = sqrt(max(squares / max(count, 1) - share**2, 0)) * half * 2
    mean = (low / 2 + share * half) * 2
    mean = 0 if abs(mean) < half * 1e-12 else mean
    return Spread(low, high, mean, deviation, histogram[:bins], nans, array.size - count - nans)


def _text(value: float, digits: int = 4) -> str:
    return str(value) if isinstance(value, int) else f"{value:.{digits}g}"


def _histogram(spread: Spread) -> Line:
    heights = np.ceil(spread.histogram * (len(BARS) - 1) / spread.histogram.max()).astype(int)
    return (
        dim(f"{_text(spread.low)} ") + ink("".join(BARS[n] for n in heights), tone(0)) + dim(f" {_text(spread.high)}")
    )


def _facts(spread: Spread, is_float: bool, repeats: int) -> list[Line]:
    named = ("min", spread.low), ("max", spread.high), ("mean", spread.mean), ("std", spread.deviation)
    if spread.low == spread.high and not spread.nans + spread.infinities:
        return [dim("every element is ") + _text(spread.low, 6)]
    facts = [dim(f"{name} ") + _text(value, 6) for name, value in named] if spread.low <= spread.high else []
    for name, count in (("NaN", spread.nans), ("inf", spread.infinities)) if is_float else ():
        facts.append(ink(f"{number(count * repeats)} {name}", "error" if count else "dim"))
    return facts


def _means(plane: Array, rows: int, columns: int) -> Array:
    """`plane` as a smaller grid, each of whose cells is the mean of those that it covers."""
    tops, lefts = (np.arange(count + 1) * size // count for size, count in zip(plane.shape, (rows, columns)))
    bands = np.array([plane[top:end].mean(0, dtype=float) for top, end in pairwise(tops)])
    return np.asarray(np.add.reduceat(bands, lefts[:-1], 1) / np.maximum(np.diff(lefts), 1))


def _heat_map(array: Array, width: int) -> tuple[Picture, Picture]:
    """A map of the two longest axes, and its legend."""
    axes = sorted(sorted(range(array.ndim), key=lambda axis: array.shape[axis])[-2:])
    if array.ndim > 3 and min(array.shape[-2:]) > 4:  # a batch of images, or of attention weights
        axes = [array.ndim - 2, array.ndim - 1]
    plane = array[tuple(slice(None) if axis in axes else 0 for axis in range(array.ndim))]
    if plane.ndim < 2 or min(plane.shape) < 2:
        return [], []
    rows = min(len(plane), MAP_ROWS)
    columns = min(max(2 * rows * plane.shape[1] // len(plane), min(2 * plane.shape[1], 16)), MAP_COLUMNS, width)
    means = _means(plane, rows, columns)
    finite = means[np.isfinite(means)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    if low == high and finite.size in (0, means.size):
        return [], []
    levels = np.minimum((means / 2 - low / 2) / ((high / 2 - low / 2) or 1) * len(SHADES), len(SHADES) - 1)
    picture = [
        join(
            "",
            (ink(SHADES[int(level)], tone(0)) if np.isfinite(mean) else ink("✗", "error") for level, mean in zip(*row)),
        )
        for row in zip(levels, means)
    ]
    place = ", ".join(":" if axis in axes else "0" for axis in range(array.ndim))
    averaged = rows < len(plane) or columns < plane.shape[1]
    title = dim(("heat map" if array.ndim == 2 else f"[{place}]") + ", in means of blocks" * averaged)
    key = dim(f"{_text(low)} ") + ink(SHADES, tone(0)) + dim(f" {_text(high)}")
    return picture, [title, key + (ink("   ✗", "error") + dim(" not finite") if finite.size < means.size else "")]


def draw_overview(array: Array, dtype: DType, width: int) -> Picture:
    # A broadcast view repeats its elements, perhaps far more often than could be read.
    distinct = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    repeats, kind = array.size // distinct.size, dtypes.kind(dtype)
    facts, histogram = [], BLANK
    with np.errstate(all="ignore"):
        if kind == "b":
            facts.append(ink(f"{number(int(np.count_nonzero(distinct)) * repeats)} true"))
        elif kind in "iuf":
            spread = _spread(distinct)
            facts += _facts(spread, kind == "f", repeats)
            histogram = _histogram(spread) if spread.histogram.any() and array.size > FEW else BLANK
        mapped = array if array.size <= 1 << 22 else distinct
        drawn, legend = _heat_map(mapped, width) if kind in "biuf" and array.size > FEW else ([], [])
    facts.append(dim(counted(array.size, "string") if kind == "S" else byte_text(array.size * dtypes.itemsize(dtype))))
    summary = flow(([fact] for fact in facts), width, spaced=False)
    side = [*legend, *[BLANK, dim("histogram"), histogram] * bool(histogram)]
    if drawn and breadth(drawn) + 4 + breadth(side) <= width:
        return [*summary, BLANK, *beside([drawn, side], 4)]
    below = [*[dim("histogram  ") + histogram] * bool(histogram), *([BLANK, *drawn, *legend] if drawn else [])]
    return summary + [row.cut(width) for row in below]
