"""Products that contract axes: matmul, dot and tensordot."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Matmul
from tensorcli.ops.accepts import in_dialect, need_kind, need_rank, same_dtype, working
from tensorcli.ops.axes import axes_of, counted
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.shapes import Shape, Size, equal, product, size_text
from tensorcli.values import Array, DType, SparseTensor, Tensor, build, fail, np, operand, require_equal, show

Factor = Tensor | SparseTensor


def sides(a: Factor, b: Factor) -> tuple[Operand, Operand]:
    return operand(a, "the left side"), operand(b, "the right side")


def _transposing_hints(a: Factor, b: Factor, left_axis: int, right_axis: int) -> list[str]:
    left, right = sides(a, b)
    hints = []
    if b.rank >= 2 and right_axis >= b.rank - 2 and equal(a.shape[left_axis], b.shape[2 * b.rank - 3 - right_axis]):
        hints.append(f"the sizes would fit with the last two axes of {right.name} swapped")
    if a.rank >= 2 and left_axis >= a.rank - 2 and equal(a.shape[2 * a.rank - 3 - left_axis], b.shape[right_axis]):
        hints.append(f"the sizes would fit with the last two axes of {left.name} swapped")
    return hints


def inner_size(a: Factor, b: Factor, left_axis: int, right_axis: int) -> Size:
    """The size of the two axes that are summed over together."""
    size = require_equal(a.shape[left_axis], b.shape[right_axis])
    if size is None:
        left, right = sides(a, b)
        fail(
            "matmul-size",
            f"the inner sizes differ: {left.name} has {size_text(a.shape[left_axis])} on axis {left_axis}"
            f" and {right.name} has {size_text(b.shape[right_axis])} on axis {right_axis}",
            left,
            right,
            figure=Matmul(left, right, left_axis, right_axis, None),
            clash=Clash(a.shape[left_axis], b.shape[right_axis]),
            hints=_transposing_hints(a, b, left_axis, right_axis),
            raises="RuntimeError" if in_dialect("torch") else None if in_dialect("tf") else "ValueError",
        )
    return size


def product_dtype(op: str, a: Tensor, b: Tensor) -> DType:
    for factor in (a, b):
        need_kind(factor, "biufc" if in_dialect("numpy", "bare") else "iufc", op)
    return same_dtype(op, a, b)


def matmul_shape(a: Factor, b: Factor, swap_a: bool = False, swap_b: bool = False) -> tuple[Shape, Size]:
    """The result's shape and the inner size. A swapped operand has its last two axes exchanged first."""
    for factor in (a, b):
        need_rank(factor, "matmul", 1, None, "multiply by a scalar with *")
    left_axis, right_axis = a.rank - 1 - swap_a, max(b.rank - 2 + swap_b, 0)
    inner = inner_size(a, b, left_axis, right_axis)

    def batches() -> list[Operand]:
        return [side._replace(name=f"the batch of {side.name}", shape=side.shape[:-2]) for side in sides(a, b)]

    batch = broadcast_shapes([a.shape[:-2], b.shape[:-2]], batches)
    rows = (a.shape[-2 + swap_a],) if a.rank > 1 else ()
    columns = (b.shape[-1 - swap_b],) if b.rank > 1 else ()
    shape = batch + rows + columns
    show(lambda: Matmul(*sides(a, b), left_axis, right_axis, shape))
    return shape, inner


def matmul(a: Tensor, b: Tensor, swap_a: bool = False, swap_b: bool = False, dtype: DType | None = None) -> Tensor:
    """[..., n, k] times [..., k, m] is [..., n, m]. Leading axes broadcast, and a vector has no n or no m.

    >>> matmul([[1, 2], [3, 4], [5, 6]], [[1, 0, 1], [0, 1, 1]])
    """
    shape, inner = matmul_shape(a, b, swap_a, swap_b)
    result = dtype or product_dtype("matmul", a, b)

    def kernel(left: Array, right: Array) -> Array:
        left, right = working(left, result), working(right, result)
        return np.asarray((left.swapaxes(-1, -2) if swap_a else left) @ (right.swapaxes(-1, -2) if swap_b else right))

    return build(shape, result, kernel, a, b, work=product(shape) * inner)


def contract(a: Tensor, b: Tensor, left: Sequence[int], right: Sequence[int], dtype: DType) -> Tensor:
    """Sums products over pairs of axes. The other axes of `a` come first, then those of `b`."""
    if len(left) != len(right):
        message = f"axes are summed in pairs, but {len(left)} are named on the left and {len(right)} on the right"
        fail("arguments", message, *sides(a, b), raises="ValueError")
    left, right = axes_of(a, left), axes_of(b, right)
    inner = product([inner_size(a, b, *pair) for pair in zip(left, right)])
    shape = tuple(size for x, gone in ((a, left), (b, right)) for axis, size in enumerate(x.shape) if axis not in gone)
    if len(left) == 1:
        show(lambda: Matmul(*sides(a, b), left[0], right[0], shape))

    def kernel(x: Array, y: Array) -> Array:
        return np.tensordot(working(x, dtype), working(y, dtype), (left, right))

    return build(shape, dtype, kernel, a, b, work=product(shape) * inner)


def last_and_first(a: Tensor, b: Tensor, count: int) -> tuple[Sequence[int], Sequence[int]]:
    """The pairs of axes that a number stands for in tensordot."""
    for factor in (a, b):
        need_rank(factor, f"summing over {counted(count, 'axis', 'axes')}", count)
    return range(a.rank - count, a.rank), range(count)


def dot(a: Tensor, b: Tensor) -> Tensor:
    """The last axis of a is summed with the last but one of b, or with its only one. A scalar just multiplies.

    >>> dot([[1, 2], [3, 4]], [1, 1])
    """
    pairs = ([-1], [max(b.rank - 2, 0)]) if a.rank and b.rank else ([], [])
    return contract(a, b, *pairs, product_dtype("dot", a, b))


def inner(a: Tensor, b: Tensor) -> Tensor:
    """The last axes are summed together, and the others are listed in turn."""
    axes = [-1] if a.rank and b.rank else []
    return contract(a, b, axes, axes, product_dtype("inner", a, b))
