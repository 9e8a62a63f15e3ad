"""Ops whose result depends on which values occur: unique, counts, histograms and segments."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.ops.accepts import need_kind, need_rank, resized, same_size, working
from tensorcli.shapes import Size, bounds, larger, less, size_text, symbol
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Array, Draws, DType, Tensor, absent, build, dtypes, fail, from_array, np, operand
from tensorcli.values.building import why_absent
from tensorcli.values.data_sizes import data_size
from tensorcli.values.recipes import fingerprints, values_of

# Among this many draws for each possible value, and more, missing one is too unlikely to matter.
DRAWS_FOR_ALL = 20


class Distinct(NamedTuple):
    values: Tensor
    first: Tensor
    inverse: Tensor
    counts: Tensor


def data_count(most: Size, least: int = 0, source: int = 0) -> Size:
    """A size that only the data could tell. Two with one `source`, a fingerprint, are not doubted to be equal."""
    low, high = bounds(most)
    least = int(min(least, low))
    return least if high <= least else data_size("the data", least, high, [source], most)


def drawn_range(x: Tensor) -> tuple[int, int] | None:
    """The ends of the range that absent labels were drawn from, if they surely cover it."""
    if x.draws is not None and isinstance(x.draws.low, int) and isinstance(x.draws.high, int):
        low, high = x.draws.low, x.draws.high
        if all(less(DRAWS_FOR_ALL * (high - low + 1), count) for count in (x.count, x.draws.count_drawn)):
            return low, high
    return None


def distinct(
    x: Tensor, axis: int | None, index_dtype: DType = "int64", as_met: bool = False, equal_nan: bool = False
) -> Distinct:
    """The distinct elements, or slices along `axis`: sorted, or with `as_met` in the order in which they occur."""
    length = x.count if axis is None else x.shape[axis]
    inverse_shape = x.shape if axis is None else (length,)
    why = why_absent(x.shape, x.dtype, [x])
    data = x.data if why is None else values_of(x) if why == "shapes-only" else None
    if data is None:
        ends = drawn_range(x) if axis is None else None
        count = data_count(length, 1, fingerprints(x)[0]) if ends is None else ends[1] - ends[0] + 1
        shapes = [(count,) if axis is None else resized(x.shape, axis, count), (count,), inverse_shape, (count,)]
        kinds = [x.dtype, index_dtype, index_dtype, index_dtype]
        parts = [absent(shape, kind, why or "unknown") for shape, kind in zip(shapes, kinds)]
        parts[2].draws = None if ends is None else Draws(0, count - 1, length)
        return Distinct(*parts)
    values, first, inverse, counts = np.unique(data, True, True, True, axis, equal_nan=equal_nan)
    if as_met:
        order = np.argsort(first)
        values, first, counts = np.take(values, order, axis), first[order], counts[order]
        inverse = np.argsort(order)[inverse]
    places = (first, np.reshape(inverse, data.shape if axis is None else -1), counts)
    return Distinct(from_array(values, x.dtype), *(from_array(array, index_dtype) for array in places))


def need_ids(ids: Tensor, end: Size | None, what: str, negatives: bool = False) -> None:
    """Integers from 0, and below `end` if it is given."""
    if ids.count != 0:
        need_kind(ids, "biu", what)
    low: Size = 0
    high: Size = -1
    values = values_of(ids)
    if values is not None and values.size:
        low, high = int(values.min()), int(values.max())
    elif values is None:
        low, high = drawn_range(ids) or (low, high)
    if less(low, 0) and not negatives:
        named = operand(ids)
        fail("index-range", f"{what} counts from 0, and {named.name} holds {low}", named, at_run=True)
    if end is not None and less(high, end) is False:
        named = operand(ids)
        message = f"{what} has {size_text(end)} places, and {named.name} holds {high}"
        fail("index-range", message, named, clash=Clash(high + 1, end, "at-most"), at_run=True)


def places_for(ids: Tensor) -> Size:
    """One more than the largest of `ids`."""
    if (values := values_of(ids)) is not None:
        return int(values.max()) + 1 if values.size else 0
    ends = drawn_range(ids)
    if ends is None and ids.draws is not None:
        return data_size("the largest label", 1, bounds(ids.draws.high)[1] + 1, fingerprints(ids))
    return symbol(low=0) if ends is None else ends[1] + 1


def bincount(x: Tensor, weights: Tensor | None, length: Size, dtype: DType) -> Tensor:
    """How often each of 0 to `length` - 1 occurs. Larger values are left out."""
    end: Any = length

    def kernel(ids: Array, amounts: Array | None) -> Array:
        kept = ids.reshape(-1).astype(np.int64) < end
        amounts = None if amounts is None else amounts.reshape(-1)[kept]
        return np.bincount(ids.reshape(-1)[kept].astype(np.int64), amounts, end)

    return build((length,), dtype, kernel, x, weights)


def count_values(x: Tensor, weights: Tensor | None, minlength: Size, dtype: DType) -> Tensor:
    """bincount of a vector, as NumPy and PyTorch have it."""
    need_rank(x, "bincount", 1, 1)
    need_ids(x, None, "bincount")
    if weights is not None:
        need_rank(weights, "bincount", 1, 1)
        same_size("bincount", x, 0, weights, 0)
    return bincount(x, weights, larger(places_for(x), minlength), dtype)


def segments(data: Tensor, ids: Tensor, count: Size, how: str, empty_is_zero: bool) -> Tensor:
    """Combines the slices of `data` that have the same id. The axes of `ids` become one of `count`."""
    need_rank(data, "a segment reduction", ids.rank)
    for axis in range(ids.rank):
        same_size("a segment reduction", data, axis, ids, axis)
    need_ids(ids, count, "a segment reduction", negatives=True)
    shape: Any = (count, *data.shape[ids.rank :])

    def kernel(values: Array, places: Array) -> Array:
        kept = places >= 0
        values, places = working(values)[kept], places[kept].astype(np.int64)
        start: Any = int(how == "prod")
        if how in ("max", "min"):
            facts: Any = np.finfo if dtypes.is_float(data.dtype) else np.iinfo
            start = getattr(
                facts(values.dtype if data.dtype == "bfloat16" else data.dtype), "min" if how == "max" else "max"
            )
        result = np.full(shape, start, values.dtype)
        {"max": np.maximum, "min": np.minimum, "prod": np.multiply}.get(how, np.add).at(result, places, values)
        counts = np.bincount(places, minlength=shape[0]).reshape(-1, *[1] * (len(shape) - 1))
        if how in ("mean", "sqrt_n"):
            return np.asarray(result / np.maximum(counts, 1) ** (1 if how == "mean" else 0.5))
        return np.where(counts == 0, 0, result) if empty_is_zero and how != "prod" else result

    return build(shape, data.dtype, kernel, data, ids)
