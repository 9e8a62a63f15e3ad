"""NumPy's reductions and running totals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from warnings import catch_warnings

from tensorcli.binding.rows import Row
from tensorcli.ops import reductions as ops
from tensorcli.ops.accepts import DTypeRule, always, floating, need_rank, only, real_part, summed
from tensorcli.ops.reductions import locator
from tensorcli.ops.scans import accumulator
from tensorcli.ops.types import Axes
from tensorcli.values import Array, DType, Tensor, build, dtypes, fail, np


def spread(
    x: Tensor,
    axis: Axes | None,
    dtype: DType | None,
    ddof: float,
    keepdims: bool,
    root: bool,
    where: Tensor | None,
    skip_nan: bool = False,
) -> Tensor:
    """The axes given, or all of them, are removed. The squares are divided by their count less ddof.

    >>> std([[1., 2., 3.], [4., 6., 8.]], axis=1)
    """
    skip_nan = skip_nan and dtypes.is_inexact(x.dtype)  # integers get the plain variance, which may be infinite
    return ops.spread(x, axis, keepdims, dtype or real_part(floating(x, "the variance")), ddof, root, skip_nan, where)


def reducer(how: ops.Reduction, rule: DTypeRule) -> Callable[..., Tensor]:
    """NumPy's reductions may also start from a value, and leave out what a mask does not pick."""
    plain = ops.reducer(how, rule)

    def op(
        x: Tensor,
        axis: Axes | None = None,
        keepdims: bool = False,
        dtype: DType | None = None,
        initial: Tensor | None = None,
        where: Tensor | None = None,
    ) -> Tensor:
        if where is not None and where.literal is True:
            where = None
        if initial is None and where is None:
            return plain(x, axis, keepdims, dtype)
        ops.refuse_list(axis)
        axes, result = ops.reduced_axes(x, axis), dtype or rule(x, how.name)
        ops.require_mask(where, x)
        if initial is not None:
            need_rank(initial, "initial=", 0, 0)
        elif how.selects:
            fail("arguments", f"{how.name} with where= needs initial=, for when nothing is picked", raises="ValueError")

        def kernel(a: Array, start: Array | None, mask: Array | None) -> Any:
            options = {} if start is None else {"initial": start.astype(result)}
            options |= {} if mask is None else {"where": mask.astype(bool)}
            with catch_warnings(action="ignore"):  # of a mean of nothing
                return getattr(np, how.name)(a.astype(result), axes, keepdims=keepdims, **options)

        return build(ops.reduced_shape(x.shape, axes, keepdims), result, kernel, x, initial, where)

    op.__doc__ = plain.__doc__
    return op


TYPED = "a: x, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=None"
PLAIN = "a: x, axis=None, out=None, keepdims=False, initial=None, where=None"
AVERAGED = "a: x, axis=None, dtype=None, out=None, keepdims=False, *, where=None"
TRUTH = "a: x, axis=None, out=None, keepdims=False, *, where=None"
POSITION = "a: x, axis=None, out=None, *, keepdims=False"
SPREAD = "a: x, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=None, correction: ddof = 0"
MEDIAN = "a: x, axis=None, out=None, overwrite_input: _ = False, keepdims=False"
RUNNING = "a: x, axis=None, dtype=None, out=None"
FLATTENS = "Without an axis, the array is flattened first."
NUMBERS = only("biufc")

ROWS = [
    Row("sum Tensor.sum", reducer(ops.SUM, summed), TYPED),
    Row("prod Tensor.prod", reducer(ops.PROD, summed), TYPED),
    Row("mean Tensor.mean", reducer(ops.MEAN, floating), AVERAGED, "The mean of integers is float64."),
    Row("max amax Tensor.max", reducer(ops.MAX, NUMBERS), PLAIN),
    Row("min amin Tensor.min", reducer(ops.MIN, NUMBERS), PLAIN),
    Row("ptp", reducer(ops.PTP, only("iufc")), "a: x, axis=None, out=None, keepdims=False"),
    Row("all Tensor.all", reducer(ops.ALL, always("bool")), TRUTH),
    Row("any Tensor.any", reducer(ops.ANY, always("bool")), TRUTH),
    Row("argmax Tensor.argmax", locator(ops.ARGMAX, always("int64")), POSITION, FLATTENS),
    Row("argmin Tensor.argmin", locator(ops.ARGMIN, always("int64")), POSITION, FLATTENS),
    Row("count_nonzero", reducer(ops.COUNT_NONZERO, always("int64")), "a: x, axis=None, *, keepdims=False"),
    Row("median", reducer(ops.MEDIAN, floating), MEDIAN),
    Row("var Tensor.var", spread, SPREAD, root=False),
    Row("std Tensor.std", spread, SPREAD, root=True),
    Row("nansum", reducer(ops.NANSUM, summed), TYPED),
    Row("nanprod", reducer(ops.NANPROD, summed), TYPED),
    Row("nanmean", reducer(ops.NANMEAN, floating), AVERAGED),
    Row("nanmax", reducer(ops.NANMAX, NUMBERS), PLAIN),
    Row("nanmin", reducer(ops.NANMIN, NUMBERS), PLAIN),
    Row("nanmedian", reducer(ops.NANMEDIAN, floating), MEDIAN),
    Row("nanvar", spread, SPREAD, root=False, skip_nan=True),
    Row("nanstd", spread, SPREAD, root=True, skip_nan=True),
    Row("cumsum Tensor.cumsum", accumulator("cumsum", "add", summed, True), RUNNING, FLATTENS),
    Row("cumprod Tensor.cumprod", accumulator("cumprod", "multiply", summed, True), RUNNING, FLATTENS),
    Row("nanargmax", locator(ops.NANARGMAX, always("int64")), POSITION, FLATTENS),
    Row("nanargmin", locator(ops.NANARGMIN, always("int64")), POSITION, FLATTENS),
    Row("nancumsum", accumulator("nancumsum", "add", summed, True), RUNNING, FLATTENS),
    Row("nancumprod", accumulator("nancumprod", "multiply", summed, True), RUNNING, FLATTENS),
]
