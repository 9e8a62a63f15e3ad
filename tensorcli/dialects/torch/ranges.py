"""PyTorch: ranges and grids."""

from __future__ import annotations

from itertools import chain, combinations_with_replacement
from itertools import combinations as distinct_choices
from math import comb

from tensorcli.binding.positions import bound
from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.indexing import require_dtype
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.reshaping import tensor_list
from tensorcli.ops import ranges, reshape
from tensorcli.ops.casts import cast
from tensorcli.ops.creation import zeros
from tensorcli.ops.join import stack
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Size, less
from tensorcli.values import DType, Tensor, build, concrete, dtypes, fail, np, unsupported

OPTIONS = "out=None, dtype=None, layout: _ = None, device: _ = None, requires_grad=False, pin_memory: _ = False"


def _tracked(x: Tensor, requires_grad: bool) -> Tensor:
    if requires_grad:
        if not dtypes.is_inexact(x.dtype):
            fail("dtype", f"only a float tensor can require gradients, and this is {x.dtype}")
        x.extras = {"requires_grad": True}
    return x


def arange(
    start: object, end: object, step: object, dtype: DType | None, requires_grad: bool, closed: bool = False
) -> Tensor:
    """ceil((end - start) / step) values; with one argument they run from 0.

    >>> torch.arange(2, 10, 3)
    """
    if end is None and (start is None or step is not None):
        fail("arguments", "arange needs end", hints=["with a step, give both start and end"], raises="TypeError")
    start, end, step = (
        (0, start, 1) if end is None else (0 if start is None else start, end, 1 if step is None else step)
    )
    (first, last, stride), whole = zip(*map(bound, (start, end, step)))
    if dtype == "bool":
        fail("dtype", "a range cannot be bool")
    ranges.require_direction(first, last, stride)
    if dtype == "int64" and not closed:
        first, last, stride = (int(number) if isinstance(number, float) else number for number in (first, last, stride))
    if closed and last is not None and stride is not None:
        if all(whole) and stride == 1:
            last += 1
        elif isinstance(last, int | float) and isinstance(stride, int | float):
            last += stride * 1e-9
        else:
            last = None
    if dtype not in (None, "int64") and dtypes.is_integer(dtype) and not all(whole):
        unsupported(f"a range of {dtype} with fractions for its ends or step is not supported")
    natural = "int64" if all(whole) and not closed else POLICY.default_float
    return _tracked(ranges.arange(first, last, stride, dtype or natural), requires_grad)


def linspace(
    start: TensorOrNumber,
    end: TensorOrNumber,
    steps: Size,
    dtype: DType | None,
    requires_grad: bool,
    base: float | None = None,
) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`.

    >>> torch.linspace(0, 1, 5)
    """
    for edge in (start, end):
        require_rank(edge, "an end of the range", 0, 0)
    if dtype == "bool" and less(1, steps):
        fail("dtype", "a range cannot be bool")
    if dtype is not None and dtypes.is_integer(dtype) and base is None:
        start, end = cast(start, dtype), cast(end, dtype)
    return _tracked(ranges.spaced(start, end, steps, dtype or POLICY.default_float, base=base), requires_grad)


def meshgrid(*tensors: object, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Each result has one axis for each vector, in order; "xy" indexing exchanges the first two.

    >>> torch.meshgrid(torch.arange(2), torch.arange(3), indexing="ij")
    """
    vectors = tensor_list(tensors)
    if not vectors:
        fail("join-empty", "meshgrid needs at least one tensor")
    for x in vectors:
        require_rank(x, "meshgrid", 0, 1)
        require_dtype(vectors[0], x, "another")
    return ranges.meshgrid(vectors, indexing or "ij", copy=False)


def cartesian_prod(*tensors: Tensor) -> Tensor:
    """One row for each way to take an element from every vector."""
    for x in tensors:
        require_rank(x, "cartesian_prod", 1, 1)
    columns = [reshape.flatten(grid) for grid in meshgrid(*tensors)]
    return columns[0] if len(columns) == 1 else stack(columns, 1)


def combinations(x: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """One row for each way to choose `r` elements of a vector."""
    require_rank(x, "combinations", 1, 1)
    reshape.no_negative([r], "the number to choose")
    if not r:
        return zeros((0,), x.dtype)
    pool = concrete(x.shape[0], "the length of the vector") + (r - 1) * with_replacement
    if min(r, pool - r) > 64:
        unsupported("so many combinations are not supported")
    shape, choose = (comb(pool, r), r), combinations_with_replacement if with_replacement else distinct_choices
    return build(
        shape,
        x.dtype,
        lambda a: np.fromiter(chain(*choose(a, r)), a.dtype).reshape(shape),
        x,
        work=shape[0] * r * 10_000,
    )


ROWS = [
    Row("combinations", combinations, "input: x, r=2, with_replacement=False"),
    Row("arange", arange, f"start=None, end=None, step=None, *, {OPTIONS}"),
    Row("range", arange, f"start, end, step=1, *, {OPTIONS}", note="The end is included.", closed=True),
    Row("linspace", linspace, f"start, end, steps, *, {OPTIONS}"),
    Row("logspace", linspace, f"start, end, steps, base=10.0, *, {OPTIONS}"),
    Row("meshgrid", meshgrid, note='Indexing is "ij" unless it is given; elsewhere it is "xy".'),
    Row("cartesian_prod", cartesian_prod),
]
