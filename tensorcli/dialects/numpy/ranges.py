"""NumPy: ranges and grids."""

from __future__ import annotations

from tensorcli.binding.positions import bound
from tensorcli.binding.rows import Row
from tensorcli.ops import ranges, transpose
from tensorcli.ops.broadcast import broadcast
from tensorcli.shapes import Shape, Size
from tensorcli.values import DType, Tensor, build, concrete, current, dtypes, fail, np, unsupported


def arange(start: object = None, stop: object = None, step: object = None, dtype: DType | None = None) -> Tensor:
    """ceil((stop - start) / step) values; with one argument they run from 0.

    >>> arange(2, 10, 3)
    """
    if stop is None:
        start, stop = 0, start
    if stop is None:
        fail("arguments", "arange needs stop", raises="TypeError")
    ends, whole = zip(*map(bound, (0 if start is None else start, stop, 1 if step is None else step)))
    first, last, stride = ends
    result = ranges.arange(first, last, stride, dtype or ("int64" if all(whole) else "float64"))
    if result.has_data and not all(whole) and None not in ends:  # NumPy rounds the step to the dtype first
        return build(result.shape, result.dtype, lambda: np.arange(first, last, stride, dtype=result.dtype))
    return result


def linspace(
    start: Tensor,
    stop: Tensor,
    num: Size = 50,
    endpoint: bool = True,
    dtype: DType | None = None,
    axis: int = 0,
    base: float | None = None,
) -> Tensor:
    """`num` powers of `base`, with evenly spaced exponents from `start` to `stop`."""
    natural = current().dialect.promote(start, stop)
    result = ranges.spaced(start, stop, num, natural if dtypes.is_inexact(natural) else "float64", endpoint, base)
    if dtype is not None:
        rounds = dtypes.is_integer(dtype) and base is None
        result = build(result.shape, dtype, lambda a: np.floor(a) if rounds else a, result)
    return transpose.moveaxis(result, (0,), (axis,))


def linspace_and_step(
    start: Tensor,
    stop: Tensor,
    num: Size = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType | None = None,
    axis: int = 0,
) -> Tensor | tuple[Tensor, Tensor]:
    """`num` evenly spaced values from `start` to `stop`.

    >>> linspace(0, 1, 5)
    """
    points = linspace(start, stop, num, endpoint, dtype, axis)
    if not retstep:
        return points
    gaps = concrete(num, "the number of points") - endpoint
    dtype = points.dtype if dtype is None else "float64"
    step = build(broadcast(start, stop), dtype, lambda a, b: (b - a) / (gaps if gaps > 0 else np.nan), start, stop)
    step.scalar = not step.rank
    return points, step


def geomspace(
    start: Tensor, stop: Tensor, num: Size = 50, endpoint: bool = True, dtype: DType | None = None, axis: int = 0
) -> Tensor:
    """`num` values from `start` to `stop`, each a constant multiple of the one before."""
    if any(
        end.data is not None and (dtypes.kind(end.dtype) == "c" or not (end.data > 0).all()) for end in (start, stop)
    ):
        unsupported("np.geomspace is supported between positive numbers only")
    first, last = (build(end.shape, "float64", lambda a: np.log10(a.astype(float)), end) for end in (start, stop))
    if dtype is not None and not dtypes.is_inexact(dtype):
        unsupported("np.geomspace is supported for floats only", "which side of an integer a power lands on is open")
    return linspace(first, last, num, endpoint, dtype, axis, 10.0)


def indices(shape: Shape, dtype: DType = "int64", sparse: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The position of each element of `shape`, with a first axis that has one entry for each axis.

    >>> indices([2, 3])
    """
    if sparse:
        return tuple(ranges.open_grid([ranges.arange(0, size, 1, dtype) for size in shape]))
    return ranges.indices(shape, dtype)


def meshgrid(*xi: Tensor, indexing: str = "xy", sparse: bool = False, copy: bool = True) -> tuple[Tensor, ...]:
    """Each result has one axis for each vector; "xy" indexing exchanges the first two.

    >>> meshgrid([1, 2, 3], [10, 20])
    """
    return ranges.meshgrid(list(xi), indexing, sparse, copy)


ROWS = [
    Row("arange", arange, "start=None, stop=None, step=None, dtype=None, *, device: _ = None"),
    Row("linspace", linspace_and_step),
    Row("logspace", linspace, "start, stop, num=50, endpoint=True, base=10.0, dtype=None, axis=0"),
    Row("geomspace", geomspace, "start, stop, num=50, endpoint=True, dtype=None, axis=0"),
    Row("meshgrid", meshgrid),
    Row("indices", indices, "dimensions: shape, dtype='int64', sparse=False"),
]
