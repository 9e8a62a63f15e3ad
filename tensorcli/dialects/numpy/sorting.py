"""NumPy's sorting, searching and counting."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_ratio, to_size, to_tensor
from tensorcli.binding.rows import Row
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops import counting, sorting
from tensorcli.ops.accepts import (
    floating,
    need_at_least,
    need_choice,
    need_kind,
    need_rank,
    same_shape,
    same_size,
    several,
)
from tensorcli.ops.axes import axis_of
from tensorcli.ops.casts import cast
from tensorcli.ops.literals import items_of
from tensorcli.ops.reductions import need_elements
from tensorcli.ops.types import Axes
from tensorcli.shapes import Size, symbol
from tensorcli.values import Array, Draws, Record, Tensor, absent, build, fail, from_array, np, unsupported, write
from tensorcli.values.building import why_absent

_UNIQUE_FIELDS = ("values", "indices", "inverse_indices", "counts")
PICKING = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")
METHODS = (
    *PICKING,
    *("linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "median_unbiased", "normal_unbiased"),
)


def sort(x: Tensor, axis: int | None, kind: str | None, stable: bool, name: str) -> Tensor:
    """The shape stays; with axis=None the array is flattened first.

    >>> sort([[3, 1, 2], [9, 8, 7]])
    """
    need_choice(kind, "kind", None, "quicksort", "mergesort", "heapsort", "stable")
    flat = axis is None or (name == "argsort" and not x.rank)
    along = None if axis is None else axis_of(x, axis, extra=int(flat))
    dtype, kind = x.dtype if name == "sort" else "int64", "stable" if stable else kind
    return build((x.count,) if flat else x.shape, dtype, lambda a: getattr(np, name)(a, along, kind), x)


def sort_in_place(x: Tensor, axis: int = -1) -> None:
    """Sorts the array itself, and gives None."""
    along = axis_of(x, axis)
    write(x, lambda a: a.sort(along))


def partition(x: Tensor, kth: Axes, axis: int | None, name: str) -> Tensor:
    """The shape stays, and the element at kth is where sorting would put it."""
    need_rank(x, name, int(name == "partition" and axis is not None))
    line = x if x.rank and axis is not None else build((x.count,), x.dtype, np.ravel, x)
    along = axis_of(line, axis or 0)
    for place in kth if line.count != 0 else ():
        sorting.need_enough(line, along, max(place + 1, -place))
    dtype = x.dtype if name == "partition" else "int64"
    return build(line.shape, dtype, lambda a: getattr(np, name)(a, np.array(kth, int), along), line)


def quantile(x: Tensor, q: Tensor, axis: Axes | None, method: str, keepdims: bool, whole: int, name: str) -> Tensor:
    """The axes given, or all of them, are removed, and those of q come first.

    >>> percentile([[1, 2, 3], [4, 6, 8]], [25, 75], axis=1)
    """
    need_choice(method, "method", *METHODS)
    at_ends = whole == 1 and q.dtype == "int64"
    if x.count == 0 or x.dtype == "bool" or (at_ends and method != "linear"):
        unsupported("a quantile of nothing, of booleans, or by this method at an integer q is not supported")
    need_rank(q, "q", 0, 2)
    need_kind(q, "biuf", "q")
    need_kind(x, "iuf", "a quantile")
    dtype = (
        floating(x, name) if isinstance(q.literal, int | float) else POLICY.promote(x, absent((1,), floating(q, name)))
    )
    picks = method in PICKING or at_ends
    return sorting.quantile(x, q, axis, keepdims, method, x.dtype if picks else dtype, whole, name)


def unique(
    x: Tensor, return_index: bool, return_inverse: bool, return_counts: bool, axis: int | None, equal_nan: bool
) -> Tensor | tuple[Tensor, ...]:
    """The distinct elements, sorted, as a vector whose length the data decides.

    >>> unique([[3, 1], [1, 2]], return_counts=True)
    """
    found = counting.distinct(x, None if axis is None else axis_of(x, axis), equal_nan=equal_nan)
    extras = [part for part, wanted in zip(found[1:], (return_index, return_inverse, return_counts)) if wanted]
    return (found.values, *extras) if extras else found.values


def unique_parts(x: Tensor, name: str, fields: tuple[str, ...]) -> Record:
    """The distinct elements, whose number the data decides, with their counts or places."""
    found = dict(zip(_UNIQUE_FIELDS, counting.distinct(x, None, equal_nan=False)))
    return Record(f"Unique{name.title()}Result", **{field: found[field] for field in ("values", *fields)})


def bincount(x: Tensor, weights: Tensor | None = None, minlength: Size = 0) -> Tensor:
    """A vector with a count for each of 0 to the largest value.

    >>> bincount([0, 1, 1, 3])
    """
    need_at_least(minlength, 0, "minlength")
    x = x if x.literal is None else cast(x, "int64")
    return counting.count_values(x, weights, minlength, "int64" if weights is None or x.count == 0 else "float64")


def _chosen_bins(x: Tensor, rule: Any, limits: object, weights: Tensor | None) -> Size:
    need_choice(rule, "bins", "auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt")
    if limits is not None or weights is not None or rule not in ("auto", "rice", "sturges", "sqrt"):
        unsupported("this way of choosing the bins is not supported")
    if x.data is None or x.dtype == "string" or not np.isfinite(x.data).all():
        return symbol(low=1)
    return len(np.histogram_bin_edges(x.data, rule)) - 1


def histogram(x: Tensor, bins: object, limits: object, density: bool, weights: Tensor | None) -> tuple[Tensor, ...]:
    """(counts, edges): n bins have n + 1 edges."""
    if isinstance(bins, str):
        bins = _chosen_bins(x, bins, limits, weights)
    if weights is not None:
        same_shape("histogram", x, weights)
    edges = (
        to_tensor(POLICY, bins, "bins")
        if items_of(bins) is not None or (isinstance(bins, Tensor) and bins.rank)
        else None
    )
    if edges is not None:
        need_rank(edges, "bins", 1, 1)
        if edges.data is not None and (edges.data[:-1] > edges.data[1:]).any():
            fail("value", "the edges of the bins must rise", raises="ValueError")
    count: Any = to_size(POLICY, bins, "bins") if edges is None else edges.shape[0] - 1
    need_at_least(count, int(edges is None), "the number of bins")
    ends: Any = None if limits is None else [to_ratio(POLICY, end, "range") for end in items_of(limits)]

    def kernel(a: Array, given: Array | None, amounts: Array | None) -> Any:
        try:
            return np.histogram(a, count if given is None else given, ends, density, amounts)
        except ValueError:
            fail("value", "the edges of the bins must be finite, and must rise", raises="ValueError")

    counts = "float64" if density else "int64" if weights is None else weights.dtype
    edge_dtype = floating(x, "histogram") if edges is None else edges.dtype
    return tuple(several([((count,), counts), ((count + 1,), edge_dtype)], kernel, x, edges, weights))


def histogram2d(x: Tensor, y: Tensor, bins: object, limits: object, density: bool) -> tuple[Tensor, ...]:
    """(counts, x edges, y edges): two vectors of one length, in n and m bins, give [n, m], [n + 1] and [m + 1]."""
    for side in (x, y):
        need_rank(side, "histogram2d", 1, 1)
    same_size("histogram2d", x, 0, y, 0)
    counts: Any = items_of(bins) or [bins, bins]
    if len(counts) != 2 or not all(isinstance(count, int) for count in counts) or not x.dtype == y.dtype == "float64":
        unsupported("histogram2d is supported for float64, with the bins given by their number")
    need_at_least(min(counts), 1, "the number of bins")
    ends = None if limits is None else POLICY.to_tensor(limits)

    def kernel(a: Array, b: Array, box: Array | None) -> Any:
        try:
            return np.histogram2d(a, b, counts, box, density)
        except (ValueError, TypeError):
            fail("value", "each range must be a finite number and a higher one", raises="ValueError")

    shapes = [tuple(counts), *((count + 1,) for count in counts)]
    return tuple(several([(shape, "float64") for shape in shapes], kernel, x, y, ends))


def lexsort(keys: Tensor, axis: int = -1) -> Tensor:
    """[keys, ...] gives [...]: the order that sorts by the last key, and ties by those before it."""
    need_elements(keys, [0] * bool(keys.rank), "lexsort")
    if keys.rank < 2:
        unsupported("lexsort is supported for keys that have an axis")
    along = axis_of(absent(keys.shape[1:], keys.dtype), axis)
    return build(keys.shape[1:], "int64", lambda a: np.lexsort(a, along), keys)


def searchsorted(a: Tensor, v: Tensor, side: str = "left", sorter: Tensor | None = None) -> Tensor:
    """For each value, its place in a sorted vector: the result has the shape of v."""
    need_choice(side, "side", "left", "right")
    need_rank(a, "searchsorted", 1, 1)
    return sorting.search_sorted(a, v, side == "right", "int64", sorter)


def digitize(x: Tensor, bins: Tensor, right: bool = False) -> Tensor:
    """For each value, the number of its bin: the result has the shape of x."""
    need_rank(bins, "bins", 1, 1)
    for side in (x, bins):
        need_kind(side, "biuf", "digitize")
    if bins.data is not None and not any((steps >= 0).all() for steps in np.outer([1, -1], np.diff(bins.data * 1.0))):
        fail("value", "the bins must rise or fall steadily", raises="ValueError")
    result = build(x.shape, "int64", lambda a, edges: np.digitize(a, edges, right), x, bins)
    if x.drawn_below is not None and bins.data is not None:
        ends = np.digitize(np.array([1e-9, 1 - 1e-9]) * x.drawn_below, bins.data, right)
        result.draws = Draws(int(ends.min()), int(ends.max()), 1)  # bounded, but not uniform
    return result


def histogram_bin_edges(x: Tensor, bins: object, limits: object) -> Tensor:
    """n bins have n + 1 edges."""
    return histogram(x, bins, limits, False, None)[1]


def intersect(a: Tensor, b: Tensor, assume_unique: bool, return_indices: bool) -> Tensor | tuple[Tensor, ...]:
    """A sorted vector of the elements that both have, and with `return_indices` where each first has them."""
    common = combine_sets(a, b, "intersect1d", assume_unique)
    if not return_indices:
        return common
    places = [(common.shape, "int64")] * 2
    return common, *several(places, lambda _, p, q: np.intersect1d(p, q, assume_unique, True)[1:], common, a, b)


def combine_sets(a: Tensor, b: Tensor, name: str, assume_unique: bool = False) -> Tensor:
    """A sorted vector of distinct elements, whose length the data decides."""
    dtype = a.dtype if name == "setdiff1d" else POLICY.promote(*(absent((1,), x.dtype) for x in (a, b)))
    why = why_absent((a.count + b.count,), dtype, [a, b])
    if why is not None:
        return absent((counting.data_count(a.count + b.count),), dtype, why)
    return from_array(getattr(np, name)(a.data, b.data, *[True] * assume_unique), dtype)


SORT = "a: x, axis=-1, kind=None, order=None, *, stable=None"
PARTITION = "a: x, kth, axis=-1, kind: _ = 'introselect', order=None"
QUANTILE = "a: x, q, axis=None, out=None, overwrite_input: _ = False, method='linear', keepdims=False"

ROWS = [
    Row("sort", sort, SORT, name="sort"),
    Row("argsort Tensor.argsort", sort, SORT, name="argsort"),
    Row("Tensor.sort", sort_in_place, "a: x, axis=-1, kind: _ = None, order=None, *, stable: _ = None"),
    Row("partition", partition, PARTITION, name="partition"),
    Row("argpartition Tensor.argpartition", partition, PARTITION, name="argpartition"),
    Row("quantile", quantile, QUANTILE, whole=1, name="quantile"),
    Row("percentile", quantile, QUANTILE, whole=100, name="quantile"),
    Row("nanquantile", quantile, QUANTILE, whole=1, name="nanquantile"),
    Row("nanpercentile", quantile, QUANTILE, whole=100, name="nanquantile"),
    Row(
        "unique",
        unique,
        "ar: x, return_index=False, return_inverse=False, return_counts=False, axis=None, *,"
        " equal_nan=True, sorted: _ = True",
    ),
    Row("bincount", bincount),
    Row("histogram", histogram, "a: x, bins=10, range: limits = None, density=None, weights=None"),
    Row("searchsorted Tensor.searchsorted", searchsorted, "a, v, side='left', sorter=None"),
    Row("digitize", digitize),
    Row(
        "isin",
        sorting.isin,
        "element: x, test_elements: among, assume_unique: _ = False, invert=False, *, kind: _ = None",
    ),
    *(
        Row(name, combine_sets, "ar1: a, ar2: b" + ", assume_unique=False" * (name != "union1d"), name=name)
        for name in ("union1d", "setdiff1d", "setxor1d")
    ),
    Row("intersect1d", intersect, "ar1: a, ar2: b, assume_unique=False, return_indices=False"),
    Row("unique_counts", unique_parts, "x", name="counts", fields=("counts",)),
    Row("unique_inverse", unique_parts, "x", name="inverse", fields=("inverse_indices",)),
    Row("unique_all", unique_parts, "x", name="all", fields=_UNIQUE_FIELDS[1:]),
    Row("histogram_bin_edges", histogram_bin_edges, "a: x, bins=10, range: limits = None, weights: _ = None"),
    Row("histogram2d", histogram2d, "x, y, bins=10, range: limits = None, density=None"),
    Row("lexsort", lexsort),
]
