"""TensorFlow's reductions, running totals and softmax."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.rows import Row
from tensorcli.ops import reductions as ops
from tensorcli.ops import scans
from tensorcli.ops.accepts import always, need_kind, need_rank, only, real, real_part, working
from tensorcli.ops.reductions import Reduction, reduce, reducer
from tensorcli.ops.scans import accumulator
from tensorcli.ops.types import Axes
from tensorcli.values import DType, Tensor, absent, fail, np, unsupported


def position(x: Tensor, axis: int | None, dtype: DType, how: Reduction) -> Tensor:
    """The axis is removed, and each element is a position along it.

    >>> tf.argmax([[1, 9, 3], [7, 5, 6]], axis=1)
    """
    need_kind(x, "biuf", how.name)
    if dtype not in ("int32", "int64", "int16", "uint16"):
        fail("dtype", f"positions are int32 or int64, not {dtype}")
    result = reduce(how, x, (axis or 0,), False, dtype)
    # Which element is picked beside a NaN depends on the backend.
    return absent(result.shape, dtype) if x.data is not None and (x.data != x.data).any() else result


def spread(x: Tensor, axis: Axes | None, keepdims: bool, root: bool) -> Tensor:
    """The axes given, or all of them, are removed. The squares are divided by their count."""
    return ops.spread(x, axis, keepdims, real_part(need_kind(x, "fc", "the variance")), 0, root)


def moments(x: Tensor, axes: Axes | None, keepdims: bool) -> tuple[Tensor, Tensor]:
    """(mean, variance), each without the axes given."""
    if "int" in x.dtype:
        unsupported("the moments of integers are not supported")
    dtype = need_kind(x, "fc", "moments")
    if axes == () and not keepdims:
        unsupported("moments over no axis is not supported: TensorFlow then drops every axis of size 1")
    return reduce(ops.MEAN, x, axes, keepdims, dtype), ops.spread(x, axes, keepdims, dtype, 0, False)


def softmax(x: Tensor, axis: int | None, log: bool = False) -> Tensor:
    """The shape stays, and the values along the axis, by default the last, become shares that add up to 1.

    >>> tf.nn.softmax([[1., 2., 3.], [0., 0., 0.]])
    """
    need_rank(x, "softmax", 1)
    return scans.softmax(x, -1 if axis is None else axis, log=log)


def zero_fraction(value: Tensor) -> Tensor:
    """A scalar: the share of the elements that are zero."""
    return ops.over_axes(value, tuple(range(value.rank)), False, "float32", lambda a, _: np.mean(a == 0))


REDUCE = "input_tensor: x, axis=None, keepdims=False, name: _ = None"
OLD_REDUCE = f"{REDUCE}, reduction_indices: axis = None, keep_dims: keepdims = None"
RUNNING = "x, axis=0, exclusive=False, reverse=False, name: _ = None"
NUMBERS = only("iufc", "count booleans with tf.cast(x, tf.float32) or tf.math.count_nonzero")
EUCLIDEAN = Reduction("linalg.norm", lambda a, axes: np.sqrt(np.sum(np.abs(working(a)) ** 2, axes)))
COUNT_NONZERO = reducer(ops.COUNT_NONZERO, always("int64", "biufcS"))


def _both(name: str, function: Callable[..., object], new: str, old: str, note: str = "", **fixed: object) -> list[Row]:
    return [
        Row(f"{name} math.{name}", function, new, note, **fixed),
        Row(f"compat.v1.{name} compat.v1.math.{name}", function, old, note, **fixed),
    ]


def _reduce_rows(name: str, function: Callable[..., object], note: str = "") -> list[Row]:
    # Calculator input mixes the spellings of 1.x and 2.x, so both take the old keywords.
    return [Row(f"{name} math.{name}", function, OLD_REDUCE, note)]


def _position_rows(how: Reduction) -> list[Row]:
    new = "input: x, axis=None, output_type: dtype = 'int64', name: _ = None, *, dimension: axis = None"
    old = "input: x, axis=None, name: _ = None, dimension: axis = None, output_type: dtype = 'int64'"
    oldest = "input: x, dimension: axis, output_type: dtype = 'int64', name: _ = None"
    return [
        *_both(how.name, position, new, old, "The default axis is 0, where NumPy and PyTorch flatten.", how=how),
        Row(f"compat.v1.arg_{how.name[3:]}", position, oldest, how=how),
    ]


ROWS = [
    *_reduce_rows("reduce_sum", reducer(ops.SUM, NUMBERS)),
    *_reduce_rows("reduce_prod", reducer(ops.PROD, NUMBERS)),
    *_reduce_rows("reduce_mean", reducer(ops.MEAN, NUMBERS), "The mean of integers is an integer."),
    *_reduce_rows("reduce_max", reducer(ops.MAX, only("iuf")), "Of nothing, it is the dtype's lowest value."),
    *_reduce_rows("reduce_min", reducer(ops.MIN, only("iuf")), "Of nothing, it is the dtype's highest value."),
    *_reduce_rows("reduce_all", reducer(ops.ALL, only("b"))),
    *_reduce_rows("reduce_any", reducer(ops.ANY, only("b"))),
    *_reduce_rows("reduce_logsumexp", reducer(ops.LOGSUMEXP, only("f"))),
    Row("math.reduce_variance", spread, REDUCE, root=False),
    Row("math.reduce_std", spread, REDUCE, root=True),
    Row("math.reduce_euclidean_norm", reducer(EUCLIDEAN, real(NUMBERS)), REDUCE),
    *_position_rows(ops.ARGMAX),
    *_position_rows(ops.ARGMIN),
    Row("math.count_nonzero", COUNT_NONZERO, "input: x, axis=None, keepdims=None, dtype='int64', name: _ = None"),
    Row(
        "compat.v1.count_nonzero compat.v1.math.count_nonzero",
        COUNT_NONZERO,
        "input_tensor: x = None, axis=None, keepdims=None, dtype='int64', name: _ = None,"
        " reduction_indices: axis = None, keep_dims: keepdims = None, input: x = None",
    ),
    Row(
        "nn.moments", moments, "x, axes, shift: _ = None, keepdims=False, name: _ = None, *, keep_dims: keepdims = None"
    ),
    Row(
        "compat.v1.nn.moments",
        moments,
        "x, axes, shift: _ = None, name: _ = None, keep_dims: keepdims = None, keepdims=None",
    ),
    Row("math.zero_fraction nn.zero_fraction", zero_fraction, "value, name: _ = None"),
    Row("cumsum math.cumsum", accumulator("cumsum", "add", NUMBERS), RUNNING, "The default axis is 0."),
    Row("math.cumprod compat.v1.cumprod", accumulator("cumprod", "multiply", NUMBERS), RUNNING),
    Row("math.cumulative_logsumexp", accumulator("logcumsumexp", "logaddexp", only("f")), RUNNING),
    Row("nn.softmax math.softmax", softmax, "logits: x, axis=None, name: _ = None, dim: axis = None"),
    Row("nn.log_softmax math.log_softmax", softmax, "logits: x, axis=None, name: _ = None, dim: axis = None", log=True),
]
