"""NumPy's functions of sampled data: averages, differences, covariance, convolution and polynomials."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops import linalg, scans
from tensorcli.ops.accepts import (
    floating,
    need_at_least,
    need_choice,
    need_kind,
    need_rank,
    resized,
    same_shape,
    same_size,
)
from tensorcli.ops.axes import axis_of
from tensorcli.ops.expand import broadcast_to
from tensorcli.ops.join import concat
from tensorcli.ops.reductions import MEAN, need_elements, reduce, reduced_axes, reduced_shape
from tensorcli.ops.statistics import covariance
from tensorcli.ops.types import Axes
from tensorcli.shapes import Size, larger, smaller
from tensorcli.values import Array, DType, Tensor, absent, build, fail, np, operand, unsupported


def _common(*names: DType) -> DType:
    return POLICY.promote(*(absent((1,), name) for name in names))


def average(x: Tensor, axis: Axes | None, weights: Tensor | None, returned: bool, keepdims: bool) -> object:
    """Like mean. The weights have the shape of the array, or of the axes given."""
    result = _weighted_mean(x, axis, weights, keepdims)
    if not returned:
        return result

    shape: Any = result.shape

    def total_weight(a: Array, amounts: Array | None) -> Any:
        return np.reshape(np.average(a, axis, amounts, returned=True)[1], shape)

    return result, build(shape, result.dtype, total_weight, x, weights)


def _weighted_mean(x: Tensor, axis: Axes | None, weights: Tensor | None, keepdims: bool) -> Tensor:
    axes = reduced_axes(x, axis, False)
    if x.count == 0:
        unsupported("the average of nothing is not supported")
    if weights is None:
        return reduce(MEAN, x, axes, keepdims, floating(x, "average"))
    if axis is None or weights.rank != len(axes) or weights.shape == x.shape:
        same_shape("average", x, weights)
    else:
        for position, along in enumerate(axes):
            same_size("average", x, along, weights, position)
    shape: Any = reduced_shape(x.shape, axes, keepdims)

    def kernel(a: Array, amounts: Array) -> Any:
        try:
            return np.reshape(np.average(a, None if axis is None else axes, amounts), shape)
        except ZeroDivisionError:
            fail("value", "the weights add up to 0", operand(weights), raises="ZeroDivisionError")

    return build(shape, _common(floating(x, "average"), weights.dtype), kernel, x, weights)


def diff(x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    """The axis shrinks by n: each element is the next one less this one.

    >>> diff([1, 4, 9, 16])
    """
    if not n:
        return x
    need_rank(x, "diff", 1)
    edge = resized(x.shape, axis_of(x, axis), 1)
    parts = [part if part.rank else broadcast_to(part, edge) for part in (prepend, x, append) if part is not None]
    return scans.diff(concat(parts, axis) if parts[1:] else x, n, axis)


def gradient(f: Tensor, *spacing: Tensor, axis: Axes | None = None, edge_order: int = 1) -> Tensor | tuple[Tensor, ...]:
    """An array of the same shape for each axis; for one axis, that array alone."""
    axes = reduced_axes(f, axis, False)
    if len(spacing) not in (0, 1, len(axes)):
        fail("arguments", f"there are {len(spacing)} spacings for {len(axes)} axes", raises="TypeError")
    need_choice(edge_order, "edge_order", 1, 2)
    order: Any = edge_order
    need_kind(f, "iufc", "gradient")

    def slope(along: int, step: Tensor) -> Tensor:
        need_at_least(f.shape[along], edge_order + 1, f"the size of axis {along}")
        need_rank(step, "a spacing", 0, 1)
        if step.rank:
            same_size("gradient", f, along, step, 0)
        return build(
            f.shape, floating(f, "gradient"), lambda a, gap: np.gradient(a, gap, axis=along, edge_order=order), f, step
        )

    slopes = tuple(map(slope, axes, (spacing or (POLICY.to_tensor(1.0),)) * len(axes)))
    return slopes[0] if len(slopes) == 1 else slopes


def cov(
    x: Tensor,
    y: Tensor | None,
    rowvar: bool,
    bias: bool | None = None,
    ddof: int | None = None,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
    dtype: DType | None = None,
    scaled: bool = False,
) -> Tensor:
    """[variables, observations] gives [variables, variables]. With rowvar=False the columns are the variables."""
    samples = [x] if y is None else [x, y]
    if any(part.count == 0 for part in samples):
        unsupported("the covariance of nothing is not supported")
    correction = None if scaled else int(not bias) if ddof is None else ddof
    return covariance(
        samples, rowvar, correction, dtype or _common("float64", *(part.dtype for part in samples)), fweights, aweights
    )


def convolve(a: Tensor, v: Tensor, mode: str, name: str) -> Tensor:
    """Vectors of n and m give n + m - 1 when full, the longer when same, and their difference plus 1 when valid."""
    need_choice(mode, "mode", "full", "same", "valid")
    for x in (a, v):
        need_rank(x, name, int(name == "correlate"), 1)
        need_elements(x, range(x.rank), name)
    long, short = larger(a.count, v.count), smaller(a.count, v.count)
    size = {"full": a.count + v.count - 1, "same": long, "valid": long - short + 1}[mode]
    dtype = _common(a.dtype, v.dtype)
    return build((size,), dtype, lambda left, right: getattr(np, name)(left, right, mode), a, v, work=long * short)


def interp(
    x: Tensor,
    xp: Tensor,
    fp: Tensor,
    left: float | None = None,
    right: float | None = None,
    period: float | None = None,
) -> Tensor:
    """xp and fp are vectors of one length, and the result has the shape of x."""
    for points in (xp, fp):
        need_rank(points, "interp", 1, 1)
    same_size("interp", xp, 0, fp, 0)
    if period == 0:
        fail("value", "the period must not be 0", raises="ValueError")
    need_elements(xp, [0] * (x.count != 0), "interp")
    return build(
        x.shape, _common("float64", fp.dtype), lambda at, xs, ys: np.interp(at, xs, ys, left, right, period), x, xp, fp
    )


def trapezoid(y: Tensor, x: Tensor | None = None, dx: float = 1.0, axis: int = -1) -> Tensor:
    """The axis is removed."""
    if "bool" in (y.dtype, (x or y).dtype):
        unsupported("trapezoid of booleans is not supported")
    return scans.trapezoid(y, x, dx, axis, floating(absent((), _common(y.dtype, (x or y).dtype)), "trapezoid"))


def vander(x: Tensor, count: Size | None, increasing: bool) -> Tensor:
    """[n] gives [n, N]: a column for each power."""
    need_rank(x, "vander", 1, 1)
    columns: Any = x.shape[0] if count is None else count
    need_at_least(columns, 0, "N")
    return build((x.shape[0], columns), _common(x.dtype, "int64"), lambda a: np.vander(a, columns, increasing), x)


def polyfit(x: Tensor, y: Tensor, deg: int) -> Tensor:
    """x is [n] and y is [n] or [n, k]. The result has deg + 1 in place of n."""
    need_at_least(deg, 0, "deg")
    need_rank(x, "polyfit", 1, 1, "flatten a column with ravel()")
    need_rank(y, "polyfit", 1, 2)
    need_elements(x, [0], "polyfit")
    same_size("polyfit", x, 0, y, 0)
    if {x.dtype, y.dtype} & {"float16", "float32", "complex64"} or y.count == 0:
        unsupported("polyfit is supported in double precision")
    results = [((deg + 1, *y.shape[1:]), _common("float64", x.dtype, y.dtype))]
    return linalg.factored("polyfit", results, lambda a, b: np.polyfit(a, b, deg), x, y)[0]


def polyval(p: Tensor, x: Tensor) -> Tensor:
    """The result has the shape of x."""
    need_rank(p, "polyval", 1)
    if p.rank > 1 or p.count == 0:
        unsupported("polyval is supported with a vector of coefficients")
    return build(x.shape, _common(p.dtype, x.dtype), lambda *arrays: np.polyval(*arrays), p, x)


ROWS = [
    Row("average", average, "a: x, axis=None, weights=None, returned=False, *, keepdims=False"),
    Row("diff", diff, "a: x, n=1, axis=-1, prepend=None, append=None"),
    Row("gradient", gradient),
    Row("cov", cov, "m: x, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None"),
    Row("corrcoef", cov, "x, y=None, rowvar=True, *, dtype=None", scaled=True),
    Row("convolve", convolve, "a, v, mode='full'", name="convolve"),
    Row("correlate", convolve, "a, v, mode='valid'", name="correlate"),
    Row("interp", interp),
    Row("trapezoid trapz", trapezoid),
    Row("polyfit", polyfit),
    Row("polyval", polyval),
    Row("vander", vander, "x, N: count = None, increasing=False"),
]
