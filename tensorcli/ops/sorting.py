"""Ordering: sort, the largest few, medians and quantiles, and searching."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.ops.accepts import (
    need_at_least,
    need_kind,
    need_rank,
    resized,
    same_shape,
    same_size,
    several,
    working,
)
from tensorcli.ops.counting import need_ids
from tensorcli.ops.reductions import gathered, lone_axis, need_elements, reduced_axes, shown_shape
from tensorcli.ops.types import Axes
from tensorcli.shapes import Size, size_text
from tensorcli.values import Array, Draws, DType, Tensor, build, fail, np, operand, requires
from tensorcli.values.traits import traits

_ROUNDING = {"lower": "floor", "higher": "ceil", "nearest": "rint"}


def order_of(a: Array, axis: int, descending: bool) -> Array:
    """Ties keep their order in both directions."""
    if not descending:
        return np.argsort(a, axis, "stable")
    return np.asarray(a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, "stable"), axis))


def _picked(x: Tensor, axis: int, descending: bool, places: Any, shape: Any, index_dtype: DType) -> list[Tensor]:
    """The values and positions at a slice of the sorted axis."""

    def kernel(a: Array) -> tuple[Array, Array]:
        a = np.atleast_1d(a)
        order = order_of(a, axis, descending)[(slice(None),) * axis + (places,)]
        return np.take_along_axis(a, order, axis).reshape(shape), order.reshape(shape)

    values, positions = several([(shape, x.dtype), (shape, index_dtype)], kernel, x)
    if x.rank and not positions.has_data:
        positions.draws = Draws(0, x.shape[axis] - 1, 1)  # bounded, but not uniform
    return [values, positions]


def sort(x: Tensor, axis: int = -1, descending: bool = False, index_dtype: DType = "int64") -> list[Tensor]:
    """The sorted values and where they were, both of the shape of x."""
    return _picked(x, lone_axis(x, axis), descending, slice(None), x.shape, index_dtype)


def need_enough(x: Tensor, axis: int, k: Size) -> None:
    size = x.shape[axis] if x.rank else 1
    if not requires(k, "<=", size):
        named = operand(x)
        message = f"{size_text(k)} elements are asked for, and {named.name} has only {size_text(size)} on axis {axis}"
        figure = AxesFigure(named, axis, f"fewer than {size_text(k)}")
        fail("index-range", message, named, figure=figure, clash=Clash(k, size, "at-most"))


def top_k(x: Tensor, k: Size, axis: int = -1, largest: bool = True, index_dtype: DType = "int64") -> list[Tensor]:
    """The values and positions of the k largest: the axis becomes k."""
    along = lone_axis(x, axis)
    need_at_least(k, 0, "k")
    need_enough(x, along, k)
    return _picked(
        x, along, largest, slice(k if x.rank else 1), resized(x.shape, along, k) if x.rank else (), index_dtype
    )


def kth(x: Tensor, k: Size, axis: int, keepdims: bool, op: str) -> list[Tensor]:
    """The value and position of the kth smallest, counted from 1."""
    along = lone_axis(x, axis)
    need_elements(x, [along] * bool(x.rank), op)
    need_at_least(k, 1, "k")
    need_enough(x, along, k)
    return _picked(x, along, False, slice(k - 1, k), shown_shape(x, [along][: x.rank], keepdims), "int64")


def quantile(
    x: Tensor, q: Tensor, axis: Axes | None, keepdims: bool, method: str, dtype: DType, whole: int, name: str
) -> Tensor:
    """`name` is NumPy's quantile or nanquantile, and q runs from 0 to `whole`. Its axes come first."""
    axes = reduced_axes(x, axis, False)
    if q.data is not None and not ((q.data >= 0) & (q.data <= whole)).all():
        fail("value", f"q must be from 0 to {whole}", operand(q, "q"), raises="ValueError", at_run=True)
    shape: Any = q.shape + shown_shape(x, axes, keepdims)

    def kernel(a: Array, at: Array) -> Any:
        rows = gathered(working(a, dtype), axes)
        if not rows.size or not at.size:
            return np.full(shape, np.nan)
        if traits().quantile_rounds_in_dtype and method in _ROUNDING and not np.isnan(rows).any():
            places = getattr(np, _ROUNDING[method])(
                at.astype(rows.dtype) * (rows.shape[-1] - 1)
            )  # rounded in the tensor's dtype
            return np.moveaxis(np.sort(rows)[..., np.atleast_1d(places).astype(np.intp)], -1, 0).reshape(shape)
        return getattr(np, name)(rows, at.astype(np.float64) / whole, -1, method=method).reshape(shape)

    return build(shape, dtype, kernel, x, q)


def search_rows(rows: Array, wanted: Array, right: bool) -> Array:
    """A binary search of every row at once, each for its own values."""
    length, places = rows.shape[-1], np.zeros(wanted.shape, np.int64)
    for bit in reversed(range(length.bit_length())):
        further = places + (1 << bit)
        edge = np.take_along_axis(rows, np.minimum(further, length) - 1, -1)
        places = np.where((further <= length) & ~(edge > wanted if right else edge >= wanted), further, places)
    return places


def search_sorted(edges: Tensor, values: Tensor, right: bool, dtype: DType, sorter: Tensor | None = None) -> Tensor:
    """Where each value would go. `edges` is one sorted row, or a row for each row of `values`."""
    need_rank(edges, "searchsorted", 1)
    if edges.rank > 1:
        need_rank(values, "searchsorted", edges.rank, edges.rank)
        for axis in range(edges.rank - 1):
            same_size("searchsorted", edges, axis, values, axis)
    if sorter is not None:
        same_shape("searchsorted", edges, sorter)
        need_kind(sorter, "iu", "the sorter")
        need_ids(sorter, edges.shape[-1], "the sorted row")
    side: Any = "right" if right else "left"

    def kernel(rows: Array, wanted: Array, order: Array | None) -> Any:
        rows = rows if order is None else np.take_along_axis(rows, order, -1)
        return np.searchsorted(rows, wanted, side) if rows.ndim == 1 else search_rows(rows, wanted, right)

    return build(values.shape, dtype, kernel, edges, values, sorter)


def isin(x: Tensor, among: Tensor, invert: bool = False) -> Tensor:
    """Booleans of the shape of the first operand.

    >>> isin([[1, 2], [3, 4]], [2, 3])
    """
    return build(x.shape, "bool", lambda a, b: np.isin(a, b, invert=invert), x, among)
