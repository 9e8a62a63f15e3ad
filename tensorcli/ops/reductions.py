"""Reductions: one shape rule, and a table of what is computed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from tensorcli.diagnostics import figures
from tensorcli.ops.accepts import DTypeRule, need_kind, working
from tensorcli.ops.axes import axes_of, axis_of
from tensorcli.ops.counting import drawn_range
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.indexing import true_count
from tensorcli.ops.suspicions.singletons import examine_axis
from tensorcli.ops.types import Axes, ListedAxes, LoneAxis
from tensorcli.shapes import Shape, Size, equal, made, product, total
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Array, Draws, DType, SparseTensor, Tensor, build, dtypes, fail, np, operand, show
from tensorcli.values.assuming import note_assumption
from tensorcli.values.data_sizes import doubt_elements
from tensorcli.values.operands import called_name
from tensorcli.values.traits import traits

Kernel = Callable[[Array, tuple[int, ...]], Any]  # gets the axes, and may drop or keep them


class Reduction(NamedTuple):
    name: str
    kernel: Kernel
    converts: bool = True  # the operand is cast to the result's dtype first
    selects: bool = False  # it picks an element, so there must be one
    on_sizes: bool = False  # it also works on symbolic sizes
    scalar_axis: bool = True  # NumPy lets a scalar have axis 0 here


def lone_axis(x: Tensor, axis: int) -> int:
    """One axis from 0. Where the dialect lets a scalar pass as one element, that is its axis 0."""
    return axis_of(x, axis, extra=int(not x.rank and traits().scalar_axis != "never"))


def refuse_list(axis: Axes | None) -> None:
    if isinstance(axis, ListedAxes) and not traits().axes_as_list:
        hints = [f"write axis={tuple(axis)}; TensorFlow and PyTorch take a list"]
        fail("argument-type", "NumPy takes several axes as a tuple, not as a list", hints=hints, raises="TypeError")


def reduced_axes(x: Tensor | SparseTensor, axis: Axes | None, scalar_axis: bool = True) -> tuple[int, ...]:
    if axis is None or (not axis and traits().no_axes_means_all):
        return tuple(range(x.rank))
    when = traits().scalar_axis
    if not x.rank and (when == "always" or (when == "lone" and scalar_axis and isinstance(axis, LoneAxis))):
        axes_of(x, axis, extra=1)
        return ()
    return axes_of(x, axis)


def reduced_shape(shape: Shape, axes: Sequence[int], keepdims: bool) -> Shape:
    if keepdims:
        return tuple(made(1, "kept", size) if axis in axes else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def shown_shape(x: Tensor, axes: Sequence[int], keepdims: bool) -> Shape:
    """The reduced shape of `x`, with its picture."""
    shape = reduced_shape(x.shape, axes, keepdims)
    show(lambda: figures.Reduction(operand(x), shape, axes, called_name("reduce")), x)
    return shape


def need_elements(x: Tensor, axes: Sequence[int], op: str) -> None:
    for axis in axes:
        doubt_elements(x.shape[axis], op)
        if (empty := equal(x.shape[axis], 0)) is None:
            note_assumption()
        if empty:
            named = operand(x)
            message = f"{op} has nothing to choose from: axis {axis} of {named.name} is empty"
            fail("empty-reduction", message, named, figure=figures.Axes(named, axis, "empty"), raises="ValueError")


def require_mask(where: Tensor | None, x: Tensor) -> None:
    if where is not None:
        require_stretch(where, x.shape, "broadcast", operand(x).name)
        if where.literal is None:
            need_kind(where, "b", "where=")


def summable(a: Array) -> Array:
    """NumPy adds up squares of float16 as they are, and so overflows early. The others widen them."""
    return working(a) if traits().widens_half_sums else a


def over_axes(
    x: Tensor, axes: tuple[int, ...], keepdims: bool, dtype: DType, kernel: Kernel, on_symbols: bool = False
) -> Tensor:
    shape: Any = shown_shape(x, axes, keepdims)
    return build(shape, dtype, lambda a: np.reshape(np.asarray(kernel(a, axes)), shape), x, on_symbols=on_symbols)


def reduce(how: Reduction, x: Tensor, axis: Axes | None, keepdims: bool, dtype: DType) -> Tensor:
    if "median" not in how.name or (how is NANMEDIAN and x.count == 0):
        refuse_list(axis)
    axes = reduced_axes(x, axis, how.scalar_axis or (how is NANMEAN and dtypes.is_inexact(x.dtype)))
    if how is MEDIAN and axis is not None and len(axes) != 1:
        need_elements(x, [other for other in range(x.rank) if other not in axes], how.name)  # NumPy's reshape fails
    if how.selects and not (traits().empty_extremes and how.converts):
        need_elements(x, axes, how.name)
    if how.name == "argmax" and x.rank == 2 and len(axes) == 1:
        examine_axis(x, axes[0], "argmax", "0")

    def kernel(a: Array, axes: tuple[int, ...]) -> Any:
        return how.kernel(working(a, dtype if how.converts else None), axes)

    result = over_axes(x, axes, keepdims, dtype, kernel, how.on_sizes)
    if how.name == "sum" and x.dtype == "bool" and not result.shape and not result.has_data:
        result.as_size = true_count(x)
    elif how.name in ("min", "max") and not result.shape and not result.has_data and (ends := drawn_range(x)):
        result = build((), dtype, lambda: np.array(ends[how.name == "max"]))
    elif how.name == "argmax" and len(axes) == 1 and result.shape and not result.has_data:
        result.draws = Draws(0, x.shape[axes[0]] - 1, 1)  # bounded, but not uniform
    return result


def reducer(how: Reduction, rule: DTypeRule) -> Callable[..., Tensor]:
    """The op that computes `how` and gives the dtype that `rule` says."""

    def op(x: Tensor, axis: Axes | None = None, keepdims: bool = False, dtype: DType | None = None) -> Tensor:
        return reduce(how, x, axis, keepdims, dtype or rule(x, how.name))

    op.__doc__ = f"""The axes given, or all of them, are removed; with keepdims each becomes 1.

    >>> {how.name}([[1., 2., 3.], [4., 5., 6.]], axis=1)
    """
    return op


def gathered(a: Array, axes: Sequence[int]) -> Array:
    """`a` with `axes` merged into a new last axis."""
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    return a.transpose(*kept, *axes).reshape(*(a.shape[axis] for axis in kept), prod(a.shape[axis] for axis in axes))


def _folded(sizes: Callable[[Sequence[Size]], Size], ufunc: str) -> Kernel:
    def kernel(a: Array, axes: tuple[int, ...]) -> Any:
        if a.dtype != object:
            return getattr(np, ufunc).reduce(a, axes, a.dtype)
        rows = gathered(a, axes)
        return np.array([sizes(rows[place].tolist()) for place in np.ndindex(rows.shape[:-1])], object)

    return kernel


def _mean(a: Array, axes: tuple[int, ...]) -> object:
    count = prod(a.shape[axis] for axis in axes)
    if a.dtype.kind in "fc":
        return np.sum(a, axes) / a.dtype.type(count)
    whole = np.sum(a, axes, np.int64 if traits().widens_integer_means else a.dtype).astype(np.int64)
    return np.sign(whole) * (np.abs(whole) // max(count, 1))


def _extreme(ufunc: str) -> Kernel:
    def kernel(a: Array, axes: tuple[int, ...]) -> Any:
        if a.size or a.dtype.kind not in "iuf":
            return getattr(np, ufunc).reduce(a, axes)
        low, high = (-np.inf, np.inf) if a.dtype.kind == "f" else (np.iinfo(a.dtype).min, np.iinfo(a.dtype).max)
        return getattr(np, ufunc).reduce(a, axes, initial=low if "max" in ufunc else high)

    return kernel


def log_sum_exp(a: Array, axes: tuple[int, ...]) -> object:
    top = np.max(a.real, axes, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    return np.log(np.sum(np.exp(a - top), axes, keepdims=True)) + top


def _named(name: str) -> Kernel:
    return lambda a, axes: getattr(np, name)(a, axes)


def _merged(name: str) -> Kernel:
    return lambda a, axes: getattr(np, name)(gathered(a, axes), -1)


def _skipping_nan(name: str) -> Kernel:
    def kernel(a: Array, axes: tuple[int, ...]) -> Any:
        if np.isnan(a).all(axes).any():
            fail("value", f"{name} has nothing to choose from: a whole row is NaN", raises="ValueError", at_run=True)
        return _merged(name)(a, axes)

    return kernel


def _median(name: str) -> Kernel:
    def kernel(a: Array, axes: tuple[int, ...]) -> Any:
        rows = gathered(a, axes)
        return getattr(np, name)(rows, -1) if rows.size else np.full(rows.shape[:-1], np.nan)

    return kernel


SUM = Reduction("sum", _folded(total, "add"), on_sizes=True)
PROD = Reduction("prod", _folded(product, "multiply"), on_sizes=True)
MEAN = Reduction("mean", _mean, scalar_axis=False)
MAX = Reduction("max", _extreme("maximum"), selects=True)
MIN = Reduction("min", _extreme("minimum"), selects=True)
ALL = Reduction("all", _named("all"), converts=False)
ANY = Reduction("any", _named("any"), converts=False)
ARGMAX = Reduction("argmax", _merged("argmax"), converts=False, selects=True)
ARGMIN = Reduction("argmin", _merged("argmin"), converts=False, selects=True)
PTP = Reduction("ptp", _named("ptp"), selects=True)
MEDIAN = Reduction("median", _median("median"), scalar_axis=False)
LOGSUMEXP = Reduction("logsumexp", log_sum_exp)
COUNT_NONZERO = Reduction("count_nonzero", lambda a, axes: np.sum(a.astype(bool), axes), converts=False)
NANSUM = Reduction("nansum", _named("nansum"))
NANPROD = Reduction("nanprod", _named("nanprod"))
NANMEAN = Reduction("nanmean", _named("nanmean"), scalar_axis=False)
NANMAX = Reduction("nanmax", _extreme("fmax"), selects=True)
NANMIN = Reduction("nanmin", _extreme("fmin"), selects=True)
NANARGMAX = Reduction("nanargmax", _skipping_nan("nanargmax"), converts=False, selects=True)
NANARGMIN = Reduction("nanargmin", _skipping_nan("nanargmin"), converts=False, selects=True)
NANMEDIAN = Reduction("nanmedian", _median("nanmedian"), scalar_axis=False)


def locator(how: Reduction, rule: DTypeRule) -> Callable[..., Tensor]:
    """argmax and argmin, which take one axis."""

    def op(x: Tensor, axis: int | None = None, keepdims: bool = False, dtype: DType | None = None) -> Tensor:
        usual = rule(x, how.name)
        return reduce(how, x, None if axis is None else LoneAxis((axis,)), keepdims, dtype or usual)

    op.__doc__ = f"""The axis is removed, and each element is a position along it.

    >>> {how.name}([[1, 9, 3], [7, 5, 6]], axis=1)
    """
    return op


def spread(
    x: Tensor,
    axis: Axes | None,
    keepdims: bool,
    dtype: DType,
    correction: float,
    root: bool,
    skip_nan: bool = False,
    where: Tensor | None = None,
) -> Tensor:
    """The variance, or with `root` the standard deviation."""
    refuse_list(axis)
    axes = reduced_axes(x, axis, where is not None or (skip_nan and dtypes.is_inexact(x.dtype)))
    shape: Any = shown_shape(x, axes, keepdims)
    require_mask(where, x)

    def kernel(a: Array, mask: Array | None) -> Any:
        a = summable(a) if a.dtype.kind in "fc" and dtype == x.dtype else a.astype(np.result_type(a, np.float64))
        counts = (~np.isnan(a) if skip_nan else np.True_) & (np.True_ if mask is None else mask.astype(bool))
        count = np.sum(np.broadcast_to(counts, a.shape), axes, keepdims=True)
        centred = np.abs(a - (np.sum(a, axes, keepdims=True, where=counts) / count).astype(a.dtype))
        variance = np.sum(centred**2, axes, keepdims=True, where=counts) / np.maximum(count - correction, 0)
        variance = np.where(count > correction, variance, np.nan) if skip_nan else variance
        return np.reshape(np.sqrt(variance) if root else variance, shape)

    return build(shape, dtype, kernel, x, where)
