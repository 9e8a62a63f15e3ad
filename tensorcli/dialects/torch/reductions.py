"""PyTorch's reductions, running totals and softmax."""

from __future__ import annotations

from tensorcli.binding.convert import to_axes, to_bool, to_int
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops import reductions as ops
from tensorcli.ops import scans
from tensorcli.ops.accepts import always, floating, need_kind, only, real_part, summed
from tensorcli.ops.join import concat
from tensorcli.ops.reductions import Reduction, locator, reduce, reducer
from tensorcli.ops.scans import accumulator
from tensorcli.ops.statistics import covariance
from tensorcli.ops.types import Axes
from tensorcli.values import DType, Record, Tensor, build, dtypes, fail, np, unsupported

TO_FLOAT = "convert it with .float() first; NumPy would give floats, and TensorFlow would round down"


def refuse_keepdim(keepdim: bool | None) -> None:
    """For a call that has no dim."""
    if keepdim is not None:
        hints = ["NumPy and TensorFlow keep every axis then"]
        fail("arguments", "keepdim needs a dim beside it in PyTorch", hints=hints, raises="TypeError")


def _dims(dim: object, keepdim: bool | None) -> Axes | None:
    """`...` is a dim that was left out, which is not the same as None."""
    if dim is ...:
        refuse_keepdim(keepdim)
    return None if dim is ... or dim is None else to_axes(POLICY, dim, "dim")


def total(x: Tensor, dim: object, keepdim: bool | None, dtype: DType | None, how: Reduction = ops.SUM) -> Tensor:
    """The dims given, or all of them, are removed; with keepdim each becomes 1.

    >>> torch.sum(torch.tensor([[1, 2, 3], [4, 5, 6]]), dim=1)
    """
    return reduce(how, x, _dims(dim, keepdim), bool(keepdim), dtype or summed(x, "sum"))


def logsumexp(x: Tensor, dim: Axes, keepdim: bool = False) -> Tensor:
    """The dims given are removed; with keepdim each becomes 1."""
    if not dim:
        unsupported("logsumexp over an empty list of dims is not supported")
    return reduce(ops.LOGSUMEXP, x, dim, keepdim, floating(x, "logsumexp"))


def extreme(
    x: Tensor, dim: object, keepdim: bool | None, other: Tensor | None, how: Reduction, where: Reduction
) -> object:
    """Of everything: a scalar. Along a dim: (values, indices), without that dim. Against a tensor: elementwise.

    >>> torch.max(torch.tensor([[1, 9, 3], [7, 5, 6]]), dim=1)
    """
    # A NumPy integer is a dim, and so is a tensor when keepdim comes with it.
    if other is not None or (isinstance(dim, Tensor) and not dim.scalar and keepdim is None):
        return resolve(f"torch.{how.name}imum")(x, dim if other is None else other)
    need_kind(x, "biuf", how.name)
    if dim is None:
        refuse_keepdim(keepdim)
        return reduce(how, x, None, False, x.dtype)
    if isinstance(dim, list | tuple | float):
        message = f"{how.name} takes one dim or a tensor, not a {type(dim).__name__}"
        hint = "to bound by a number, use clamp" if isinstance(dim, float) else f"a{how.name} takes several dims"
        fail("argument-type", message, hints=[hint], raises="TypeError")
    axis, keepdim = (to_int(POLICY, dim, "dim"),), bool(keepdim)
    values = reduce(how, x, axis, keepdim, x.dtype)
    return Record(f"torch.return_types.{how.name}", values=values, indices=reduce(where, x, axis, keepdim, "int64"))


def aminmax(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Record:
    """(min, max), each without the dim."""
    axis, dtype = None if dim is None else (dim,), need_kind(x, "biuf", "aminmax")
    low, high = (reduce(how, x, axis, keepdim, dtype) for how in (ops.MIN, ops.MAX))
    return Record("torch.return_types.aminmax", min=low, max=high)


def mean(x: Tensor, dim: object, keepdim: bool | None, dtype: DType | None, how: Reduction = ops.MEAN) -> Tensor:
    """The dims given, or all of them, are removed; with keepdim each becomes 1.

    >>> torch.mean(torch.tensor([[1., 2., 3.], [4., 5., 6.]]), dim=1)
    """
    if dtype is not None and not dtypes.is_inexact(dtype):
        fail("dtype", f"the dtype of a mean must be a float in PyTorch, not {dtype}")
    if how is ops.NANMEAN:
        need_kind(x, "fc", "nanmean", TO_FLOAT)
    return reduce(how, x, _dims(dim, keepdim), bool(keepdim), dtype or need_kind(x, "fc", "mean", TO_FLOAT))


def prod(x: Tensor, dim: int | None, keepdim: bool | None, dtype: DType | None) -> Tensor:
    """One dim, or all of them, is removed; with keepdim it becomes 1."""
    return reduce(ops.PROD, x, _dims(... if dim is None else dim, keepdim), bool(keepdim), dtype or summed(x, "prod"))


def truth(x: Tensor, axis: Axes | None, keepdims: bool, how: Reduction) -> Tensor:
    """The dims given, or all of them, are removed; with keepdim each becomes 1."""
    axes = () if axis == () else ops.reduced_axes(x, axis)
    return ops.over_axes(x, axes, keepdims, "uint8" if x.dtype == "uint8" else "bool", how.kernel)


def spread(
    x: Tensor,
    dim: object,
    unbiased: object,
    keepdim: bool | None,
    correction: float | None,
    root: bool,
    with_mean: bool = False,
) -> object:
    """The dims given, or all of them, are removed. The squares are divided by their count less 1."""
    if isinstance(dim, bool):
        dim, unbiased = ..., dim
    if unbiased is not None and correction is not None:
        fail("arguments", "give unbiased or correction, not both", raises="TypeError")
    if correction is None:
        correction = unbiased is None or to_bool(POLICY, unbiased, "unbiased")
    axis, keepdim = _dims(dim, None if unbiased is None else keepdim), bool(keepdim)
    dtype = need_kind(x, "fc", "std" if root else "var", TO_FLOAT)
    result = ops.spread(x, axis, keepdim, real_part(dtype), correction, root)
    return (result, reduce(ops.MEAN, x, axis, keepdim, dtype)) if with_mean else result


def diff(x: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    """The dim shrinks by n: each element is the next one less this one."""
    parts = [part for part in (prepend, x, append) if part is not None]
    if not n and x.rank and not parts[1:]:
        return build(x.shape, x.dtype, np.asarray, x)
    return scans.diff(concat(parts, dim) if parts[1:] and n else x, n, dim)


def cov(
    x: Tensor, correction: int | None = None, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """[variables, observations] gives [variables, variables]."""
    need_kind(x, "iufc", "a covariance")
    if x.dtype in ("float16", "bfloat16") or (aweights is not None and aweights.dtype != floating(x, "a covariance")):
        unsupported("a covariance of half floats, or with aweights of another dtype, is not supported")
    return covariance([x], True, correction, floating(x, "a covariance"), fweights, aweights)


def trapezoid(y: Tensor, x: Tensor | None, dx: float, dim: int) -> Tensor:
    """The dim is removed."""
    if y.count == 0 or (x is not None and x.dtype == "bool"):
        unsupported("trapezoid of nothing, or at booleans, is not supported")
    need_kind(y, "iufc", "trapezoid")
    dtype = y.dtype if x is None else POLICY.promote(y, x)
    return scans.trapezoid(y, x, dx, dim, dtype if dtypes.is_inexact(dtype) else POLICY.default_float)


def implicit_softmax(x: Tensor, dim: int | None, dtype: DType | None, log: bool = False, sign: int = 1) -> Tensor:
    """The shape stays, and the values along the dim become shares that add up to 1."""
    if sign < 0:
        need_kind(x, "iuf", "softmin")
    return scans.softmax(x, int(x.rank not in (0, 1, 3)) if dim is None else dim, dtype, log, sign)


PLAIN = "input: x, dim: axis = None, keepdim: keepdims = False, *, out=None"
TYPED = "input: x, dim=..., keepdim=None, *, dtype=None, out=None"
NAN_TYPED = "input: x, dim=None, keepdim=False, *, dtype=None"
EXTREME = "input: x, dim=None, keepdim=None, *, other=None, out=None"
SPREAD = "input: x, dim=..., unbiased=None, keepdim=None, *, correction=None, out=None"
ALONG = "input: x, dim: axis, dtype=None"
RUNNING = "input: x, dim: axis, *, dtype=None, out=None"
IMPLICIT = "input: x, dim=None, _stacklevel: _ = 3, dtype=None"
GUESSES = "Without a dim it is 0 for 0, 1 or 3 axes, and otherwise 1."
SAMPLE = "Divides by n - 1 by default, where NumPy and TensorFlow divide by n."

ROWS = [
    Row("sum Tensor.sum", total, TYPED),
    Row("nansum Tensor.nansum", total, NAN_TYPED, how=ops.NANSUM),
    Row("prod Tensor.prod", prod, "input: x, dim=None, keepdim=None, *, dtype=None"),
    Row("mean Tensor.mean", mean, TYPED, "Integers are refused."),
    Row("nanmean Tensor.nanmean", mean, NAN_TYPED, how=ops.NANMEAN),
    Row("max Tensor.max", extreme, EXTREME, how=ops.MAX, where=ops.ARGMAX),
    Row("min Tensor.min", extreme, EXTREME, how=ops.MIN, where=ops.ARGMIN),
    Row("amax Tensor.amax", reducer(ops.MAX, only("biuf")), PLAIN),
    Row("amin Tensor.amin", reducer(ops.MIN, only("biuf")), PLAIN),
    Row("aminmax Tensor.aminmax", aminmax, "input: x, *, dim=None, keepdim=False"),
    Row("argmax Tensor.argmax", locator(ops.ARGMAX, always("int64", "iuf")), PLAIN),
    Row("argmin Tensor.argmin", locator(ops.ARGMIN, always("int64", "iuf")), PLAIN),
    Row("all Tensor.all", truth, PLAIN, how=ops.ALL),
    Row("any Tensor.any", truth, PLAIN, how=ops.ANY),
    Row(
        "count_nonzero Tensor.count_nonzero", reducer(ops.COUNT_NONZERO, always("int64")), "input: x, dim: axis = None"
    ),
    Row("logsumexp special.logsumexp Tensor.logsumexp", logsumexp, "input: x, dim, keepdim=False"),
    Row("var Tensor.var", spread, SPREAD, SAMPLE, root=False),
    Row("std Tensor.std", spread, SPREAD, SAMPLE, root=True),
    Row("var_mean", spread, SPREAD, SAMPLE, root=False, with_mean=True),
    Row("std_mean", spread, SPREAD, SAMPLE, root=True, with_mean=True),
    Row("cumsum Tensor.cumsum", accumulator("cumsum", "add", summed), RUNNING),
    Row("cumprod Tensor.cumprod", accumulator("cumprod", "multiply", summed), RUNNING),
    Row("logcumsumexp Tensor.logcumsumexp", accumulator("logcumsumexp", "logaddexp", only("f")), "input: x, dim: axis"),
    Row("diff Tensor.diff", diff, "input: x, n=1, dim=-1, prepend=None, append=None"),
    Row("cov Tensor.cov", cov, "input: x, *, correction=1, fweights=None, aweights=None"),
    Row("corrcoef Tensor.corrcoef", cov, "input: x"),
    Row("softmax special.softmax Tensor.softmax", scans.softmax, ALONG),
    Row("log_softmax Tensor.log_softmax", scans.softmax, ALONG, log=True),
    Row("special.log_softmax", scans.softmax, "input: x, dim: axis, *, dtype=None", log=True),
    Row("nn.functional.softmax", implicit_softmax, IMPLICIT, GUESSES),
    Row("nn.functional.log_softmax", implicit_softmax, IMPLICIT, GUESSES, log=True),
    Row("nn.functional.softmin", implicit_softmax, IMPLICIT, GUESSES, sign=-1),
    Row("trapezoid trapz", trapezoid, "y, x=None, *, dx=1.0, dim=-1"),
]
