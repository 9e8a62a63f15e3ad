"""PyTorch's sorting, searching and counting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.reductions import refuse_keepdim
from tensorcli.ops import counting, sorting
from tensorcli.ops.accepts import (
    need_at_least,
    need_choice,
    need_kind,
    need_rank,
    refuse_dtypes,
    resized,
    same_dtype,
    several,
    working,
)
from tensorcli.ops.axes import axis_of
from tensorcli.ops.layout import laid_out_like
from tensorcli.ops.reductions import gathered, lone_axis, need_elements, shown_shape
from tensorcli.ops.reshape import flatten
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Size
from tensorcli.values import Array, Record, Tensor, absent, build, fail, np, unsupported


def _found(name: str, parts: Sequence[Tensor]) -> Record:
    return Record(f"torch.return_types.{name}", values=parts[0], indices=parts[1])


def _ordered(x: Tensor) -> Tensor:
    need_kind(x, "biuf", "sorting")
    return x


def sort(x: Tensor, dim: int = -1, descending: bool = False) -> Record:
    """(values, indices), both of the shape of the input."""
    return _found("sort", [laid_out_like(part, x) for part in sorting.sort(_ordered(x), dim, descending)])


def argsort(x: Tensor, dim: int = -1, descending: bool = False) -> Tensor:
    """The shape stays, and each element is a position along the dim."""
    return sorting.sort(_ordered(x), dim, descending)[1]


def msort(x: Tensor) -> Tensor:
    """The shape stays, and dim 0 is sorted."""
    return sorting.sort(x, 0)[0]


def topk(x: Tensor, k: Size, dim: int = -1, largest: bool = True) -> Record:
    """(values, indices), in which the dim becomes k.

    >>> torch.topk(torch.tensor([[1, 9, 3], [7, 5, 6]]), 2)
    """
    need_kind(x, "iuf", "topk")
    return _found("topk", sorting.top_k(x, k, dim, largest))


def kthvalue(x: Tensor, k: Size, dim: int = -1, keepdim: bool = False) -> Record:
    """(values, indices) of the kth smallest, without the dim."""
    need_kind(x, "iuf" if x.rank else "biuf", "kthvalue")
    return _found("kthvalue", sorting.kth(x, k, dim, keepdim, "kthvalue"))


def _chosen(x: Tensor, dim: int, keepdim: bool, name: str, choose: Any) -> Record:
    """`choose` gets sorted rows, and gives a position in each."""
    axes = [lone_axis(x, dim)][: x.rank]
    need_elements(x, axes, name)
    shape: Any = shown_shape(x, axes, keepdim)

    def kernel(a: Array) -> tuple[Array, Array]:
        rows = gathered(a, axes)
        order = sorting.order_of(rows, -1, False)
        places = np.take_along_axis(order, choose(np.take_along_axis(rows, order, -1))[..., None], -1)
        return np.take_along_axis(rows, places, -1).reshape(shape), places.reshape(shape)

    return _found(name, several([(shape, x.dtype), (shape, "int64")], kernel, x))


def _lower_middle(rows: Array) -> Any:
    return np.where(np.isnan(rows[..., -1]), np.argmax(np.isnan(rows), -1), (rows.shape[-1] - 1) // 2)


def _lower_middle_of_numbers(rows: Array) -> Any:
    return np.maximum(np.sum(~np.isnan(rows), -1) - 1, 0) // 2


def median(x: Tensor, dim: int | None = None, keepdim: bool | None = None, name: str = "median") -> Tensor | Record:
    """Of everything: a scalar. Along a dim: (values, indices), without that dim."""
    need_kind(x, "iuf", name)
    middle = _lower_middle if name == "median" else _lower_middle_of_numbers
    if dim is not None:
        return _chosen(x, dim, bool(keepdim), name, middle)
    refuse_keepdim(keepdim)

    def kernel(a: Array) -> Any:
        return (line := np.sort(a, None))[middle(line)] if a.size else np.float32("nan")

    return build((), x.dtype, kernel, x)


def mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> Record:
    """(values, indices) of the commonest value, without the dim."""

    def end_of_longest_run(rows: Array) -> Any:
        steps = np.arange(rows.shape[-1])
        starts = np.maximum.accumulate(np.where(rows != np.roll(rows, 1, -1), steps, 0), -1)
        return np.argmax(steps - starts, -1)

    return _chosen(x, dim, keepdim, "mode", end_of_longest_run)


def running_extreme(x: Tensor, dim: int, name: str) -> Record:
    """(values, indices), both of the shape of the input."""
    along = 0 if x.count == 0 else lone_axis(x, dim)

    def kernel(a: Array) -> tuple[Array, Array]:
        rows = np.atleast_1d(a).swapaxes(along, -1)
        values = (np.maximum if name == "cummax" else np.minimum).accumulate(rows, -1)
        places = np.maximum.accumulate(np.where((rows == values) | np.isnan(rows), np.arange(rows.shape[-1]), 0), -1)
        return values.swapaxes(along, -1).reshape(a.shape), places.swapaxes(along, -1).reshape(a.shape)

    return _found(name, several([(x.shape, x.dtype), (x.shape, "int64")], kernel, x))


def quantile(x: Tensor, q: TensorOrNumber, dim: int | None, keepdim: bool, interpolation: str, name: str) -> Tensor:
    """The dim, or every dim, is removed, and that of q comes first."""
    need_kind(x, "f", name)
    refuse_dtypes(x, name, "float16", "bfloat16")
    need_choice(interpolation, "interpolation", "linear", "lower", "higher", "midpoint", "nearest")
    need_elements(x, range(x.rank), name)
    need_rank(q, "q", 0, 1)
    if q.literal is None:
        same_dtype(name, x, q)
    return sorting.quantile(x, q, None if dim is None else (dim,), keepdim, interpolation, x.dtype, 1, name)


def unique(x: Tensor, return_inverse: bool, return_counts: bool, dim: int | None) -> Tensor | tuple[Tensor, ...]:
    """The distinct elements, sorted, as a vector whose length the data decides."""
    if dim is not None and x.count == 0:
        unsupported("unique along a dim of an empty tensor is not supported")
    found = counting.distinct(x, None if dim is None else axis_of(x, dim))
    extras = [found.inverse] * return_inverse + [found.counts] * return_counts
    return (found.values, *extras) if extras else found.values


def unique_consecutive(
    x: Tensor, return_inverse: bool, return_counts: bool, dim: int | None, flags: object = ()
) -> Tensor | tuple[Tensor, ...]:
    """The first element, or slice along the dim, of each run of equal ones. The data decides how many there are."""
    if flags != ():
        unsupported("PyTorch misreads the flags of unique_consecutive by position", "give them by keyword")
    if dim is not None and (x.count == 0 or not x.rank):
        unsupported("unique along a dim of a scalar or an empty tensor is not supported")
    line = flatten(x) if dim is None else x
    along = axis_of(line, dim or 0)
    count = counting.data_count(line.shape[along], 1)
    if line.data is not None:
        rows = np.moveaxis(line.data, along, 0)
        starts = np.concatenate([[True], (rows[1:] != rows[:-1]).any(tuple(range(1, line.rank)))])[: len(rows)]
        count = int(starts.sum())
    places: Any = x.shape if dim is None else (x.shape[along],)

    def kernel(a: Array) -> tuple[Array, ...]:
        runs = np.cumsum(starts) - 1
        return np.compress(starts, a, along), runs.reshape(places), np.bincount(runs)

    results = [(resized(line.shape, along, count), x.dtype), (places, "int64"), ((count,), "int64")]
    values, inverse, counts = several(results, kernel, line)
    extras = [inverse] * return_inverse + [counts] * return_counts
    return (values, *extras) if extras else values


def bincount(x: Tensor, weights: Tensor | None = None, minlength: Size = 0) -> Tensor:
    """A vector with a count for each of 0 to the largest value."""
    need_at_least(minlength, 0, "minlength")
    need_kind(x, "iu", "bincount")
    plain = weights is None or x.count == 0
    dtype = "int64" if plain else "float32" if weights and weights.dtype == "float32" else "float64"
    return counting.count_values(x, None if plain else weights, minlength, dtype)


def histc(x: Tensor, bins: Size = 100, low: float = 0, high: float = 0) -> Tensor:
    """A vector with a count for each bin."""
    need_at_least(bins, 1, "bins")
    count: Any = bins

    def kernel(a: Array) -> Array:
        a = working(a[np.isfinite(a)])
        ends = (a.min(), a.max()) if low == high and a.size else (low, high)
        if ends[0] > ends[1]:
            fail("value", f"min is {low}, which is above max, {high}")
        first, last = np.array((ends[0] - 1, ends[1] + 1) if ends[0] == ends[1] else ends, a.dtype)
        places = (a[(a >= first) & (a <= last)] - first) * int(count) / (last - first)
        return np.bincount(np.minimum(places.astype(np.int64), count - 1), minlength=count)

    counts = build((bins,), need_kind(x, "f", "histc"), kernel, x)
    # In half precision, rounding inside PyTorch decides the bin of a value near an edge.
    return absent(counts.shape, x.dtype) if x.dtype in ("float16", "bfloat16") else counts


def searchsorted(
    edges: Tensor,
    x: TensorOrNumber,
    out_int32: bool,
    right: bool,
    side: str | None = None,
    most: int | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """For each value, its place in a sorted row: the result has the shape of the values."""
    need_choice(side, "side", None, "right", *["left"] * (not right))
    need_rank(edges, "the boundaries", 1, most)
    if x.dtype == "bool" and x.count != 0:
        need_kind(edges, "iuf", "a search")
    return sorting.search_sorted(edges, x, right or side == "right", "int32" if out_int32 else "int64", sorter)


def isin(x: TensorOrNumber, among: TensorOrNumber, invert: bool = False) -> Tensor:
    """Booleans of the shape of the first operand."""
    for side in (x, among):
        need_kind(side, "iuf", "isin")
    return sorting.isin(x, among, invert)


SORT = "input: x, dim=-1, descending=False, *, stable: _ = False"
QUANTILE = "input: x, q, dim=None, keepdim=False, *, interpolation='linear'"
TIES = "PyTorch leaves open which of several equal elements an index points to."
PLACES = "*, out_int32=False, right=False"

ROWS = [
    Row("sort Tensor.sort", sort, SORT),
    Row("argsort Tensor.argsort", argsort, SORT),
    Row("topk Tensor.topk", topk, "input: x, k, dim=-1, largest=True, sorted: _ = True", TIES),
    Row("kthvalue Tensor.kthvalue", kthvalue, "input: x, k, dim=-1, keepdim=False", TIES),
    Row("median Tensor.median", median, "input: x, dim=None, keepdim=None", "Of two middle values it is the lower."),
    Row("mode Tensor.mode", mode, "input: x, dim=-1, keepdim=False", TIES),
    Row("cummax Tensor.cummax", running_extreme, "input: x, dim", name="cummax"),
    Row("cummin Tensor.cummin", running_extreme, "input: x, dim", name="cummin"),
    Row("quantile Tensor.quantile", quantile, QUANTILE, name="quantile"),
    Row("nanquantile Tensor.nanquantile", quantile, QUANTILE, name="nanquantile"),
    Row(
        "unique Tensor.unique",
        unique,
        "input: x, sorted: _ = True, return_inverse=False, return_counts=False, dim=None",
    ),
    Row("bincount Tensor.bincount", bincount, "input: x, weights=None, minlength=0"),
    Row("histc Tensor.histc", histc, "input: x, bins=100, min: low = 0, max: high = 0"),
    Row("searchsorted", searchsorted, f"sorted_sequence: edges, input: x, {PLACES}, side=None, sorter=None"),
    Row("bucketize", searchsorted, f"input: x, boundaries: edges, {PLACES}", most=1),
    Row("isin", isin, "elements: x, test_elements: among, *, assume_unique: _ = False, invert=False"),
    Row("msort Tensor.msort", msort, "input: x"),
    Row("nanmedian Tensor.nanmedian", median, "input: x, dim=None, keepdim=None", name="nanmedian"),
    Row(
        "unique_consecutive Tensor.unique_consecutive",
        unique_consecutive,
        "input: x, *flags, return_inverse=False, return_counts=False, dim=None",
    ),
]
