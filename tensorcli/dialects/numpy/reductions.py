"""NumPy's reductions and running totals."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import reductions as ops
from tensorcli.ops.accepts import always, floating, only, real_part, summed
from tensorcli.ops.reductions import locator, reducer
from tensorcli.ops.scans import accumulator
from tensorcli.ops.types import Axes
from tensorcli.values import DType, Tensor


def spread(
    x: Tensor,
    axis: Axes | None,
    dtype: DType | None,
    ddof: float,
    keepdims: bool,
    root: bool,
    skip_nan: bool = False,
) -> Tensor:
    """The axes given, or all of them, are removed. The squares are divided by their count less ddof.

    >>> std([[1., 2., 3.], [4., 6., 8.]], axis=1)
    """
    return ops.spread(x, axis, keepdims, dtype or real_part(floating(x, "the variance")), ddof, root, skip_nan)


TYPED = "a: x, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True"
PLAIN = "a: x, axis=None, out=None, keepdims=False, initial=None, where=True"
POSITION = "a: x, axis=None, out=None, *, keepdims=False"
SPREAD = "a: x, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, correction: ddof = 0"
MEDIAN = "a: x, axis=None, out=None, overwrite_input: _ = False, keepdims=False"
RUNNING = "a: x, axis=None, dtype=None, out=None"
FLATTENS = "Without an axis, the array is flattened first."
NUMBERS = only("biufc")

ROWS = [
    Row("sum Tensor.sum", reducer(ops.SUM, summed), TYPED),
    Row("prod Tensor.prod", reducer(ops.PROD, summed), TYPED),
    Row("mean Tensor.mean", reducer(ops.MEAN, floating), TYPED, "The mean of integers is float64."),
    Row("max amax Tensor.max", reducer(ops.MAX, NUMBERS), PLAIN),
    Row("min amin Tensor.min", reducer(ops.MIN, NUMBERS), PLAIN),
    Row("ptp", reducer(ops.PTP, only("iufc")), PLAIN),
    Row("all Tensor.all", reducer(ops.ALL, always("bool")), PLAIN),
    Row("any Tensor.any", reducer(ops.ANY, always("bool")), PLAIN),
    Row("argmax Tensor.argmax", locator(ops.ARGMAX, always("int64")), POSITION, FLATTENS),
    Row("argmin Tensor.argmin", locator(ops.ARGMIN, always("int64")), POSITION, FLATTENS),
    Row("count_nonzero", reducer(ops.COUNT_NONZERO, always("int64")), "a: x, axis=None, *, keepdims=False"),
    Row("median", reducer(ops.MEDIAN, floating), MEDIAN),
    Row("var Tensor.var", spread, SPREAD, root=False),
    Row("std Tensor.std", spread, SPREAD, root=True),
    Row("nansum", reducer(ops.NANSUM, summed), TYPED),
    Row("nanprod", reducer(ops.NANPROD, summed), TYPED),
    Row("nanmean", reducer(ops.NANMEAN, floating), TYPED),
    Row("nanmax", reducer(ops.NANMAX, NUMBERS), PLAIN),
    Row("nanmin", reducer(ops.NANMIN, NUMBERS), PLAIN),
    Row("nanmedian", reducer(ops.NANMEDIAN, floating), MEDIAN),
    Row("nanvar", spread, SPREAD, root=False, skip_nan=True),
    Row("nanstd", spread, SPREAD, root=True, skip_nan=True),
    Row("cumsum Tensor.cumsum", accumulator("cumsum", "add", summed, True), RUNNING, FLATTENS),
    Row("cumprod Tensor.cumprod", accumulator("cumprod", "multiply", summed, True), RUNNING, FLATTENS),
]
