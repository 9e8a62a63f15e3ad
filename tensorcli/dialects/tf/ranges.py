"""TensorFlow: ranges and grids."""

from __future__ import annotations

from tensorcli.binding.positions import bound
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.shapes import same_dtype
from tensorcli.ops import ranges, transpose
from tensorcli.shapes import Size
from tensorcli.values import DType, Tensor, dtypes, fail, np, operand, unsupported

_WIDENING = ("int32", "int64", "float16", "bfloat16", "float32", "float64")


def _whole_dtype(end: object) -> DType:
    return "int64" if isinstance(end, int) and not -(1 << 31) <= end < 1 << 31 else "int32"


def arange(start: object, limit: object = None, delta: object = 1, dtype: DType | None = None) -> Tensor:
    """ceil((limit - start) / delta) values; with one argument they run from 0.

    >>> tf.range(2, 10, 3)
    """
    given = (0, start, delta) if limit is None else (start, limit, delta)
    for end in given:
        if isinstance(end, Tensor):
            transpose.require_rank(end, "an end of the range", 0, 0)
    ends, whole = zip(*map(bound, given))
    own = [
        end.dtype if isinstance(end, Tensor) else _whole_dtype(end) if exact else "float32"
        for end, exact in zip(given, whole)
    ]
    for name in [dtype] if dtype else own:
        if name not in _WIDENING:
            fail("dtype", f"tf.range does not support {name}")
    dtype = dtype or max(own, key=_WIDENING.index)
    if dtypes.is_integer(dtype):
        if any(isinstance(end, float) for end in given):
            fail("dtype", f"a float cannot be an end of a range of {dtype}", raises="TypeError")
        ends = tuple(int(end) if isinstance(end, float) else end for end in ends)
    first, last, step = ends
    ranges.require_direction(first, last, step)
    if dtype == "float32" and not all(whole) and step and all(isinstance(end, int | float) for end in ends):
        steps = (np.float32(last) - np.float32(first)) / np.float32(step)  # the count is rounded as float32 too
        last = first + (float(np.ceil(steps)) - 0.5) * step
    return ranges.arange(first, last, step, dtype)


def linspace(start: Tensor, stop: Tensor, num: Size, axis: int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`.

    >>> tf.linspace(0.0, 1.0, 5)
    """
    if dtypes.is_integer(start.dtype) and not dtypes.is_integer(stop.dtype):
        fail("dtype", f"the start is {start.dtype}, so the end cannot be {stop.dtype}", operand(stop, "the end"))
    start, stop = same_dtype([start, stop])
    dtype = start.dtype if dtypes.is_inexact(start.dtype) else "float64"
    return transpose.moveaxis(ranges.spaced(start, stop, num, dtype), (0,), (axis,))


def meshgrid(*args: Tensor, indexing: str = "xy") -> list[Tensor]:
    """Each result has one axis for each vector; "xy" indexing exchanges the first two.

    >>> tf.meshgrid([1, 2, 3], [10, 20])
    """
    if len({x.dtype for x in args}) > 1:
        unsupported("tf.meshgrid of vectors that differ in dtype is not supported")
    return list(ranges.meshgrid(list(args), indexing))


ROWS = [
    Row("range", arange, "start, limit=None, delta=1, dtype=None, name: _ = None"),
    Row("linspace compat.v1.lin_space", linspace, "start, stop, num, name: _ = None, axis=0"),
    Row("meshgrid", meshgrid),
]
