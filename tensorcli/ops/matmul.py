"""Products that contract axes: matmul, dot and tensordot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Matmul
from tensorcli.ops.accepts import need_kind, need_rank, resized, same_dtype, working
from tensorcli.ops.axes import axes_of, axis_of, counted
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.creation import owned
from tensorcli.shapes import Shape, Size, equal, product, size_text
from tensorcli.values import (
    Array,
    DType,
    SparseTensor,
    Tensor,
    absent,
    build,
    current,
    fail,
    np,
    operand,
    require_equal,
    show,
    unsupported,
)
from tensorcli.values.costs import count_mult_adds
from tensorcli.values.traits import traits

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
            raises=traits().shape_error,
        )
    return size


def unyielding(x: Tensor) -> Tensor:
    """`x` as an operand that is converted on its own, and so keeps its dtype beside any other."""
    if x.literal is None:
        return x
    twin = owned(x.copy())
    current().converted.append((twin, next((given for made, given in current().converted if made is x), x)))
    return twin


def product_dtype(op: str, a: Tensor, b: Tensor) -> DType:
    if op != "matmul" and (not traits().weak_numbers_in_products or op == "tensordot"):
        a, b = unyielding(a), unyielding(b)
    for factor in (a, b):
        if traits().empty_tensors_skip_checks and factor.dtype == "bool" and 0 in (a.count, b.count):
            unsupported(f"{op} of empty booleans is not supported")
        need_kind(factor, "biufc" if traits().booleans_are_numbers else "iufc", op)
    if (
        traits().empty_tensors_skip_checks
        and op == "matmul"
        and a.dtype != b.dtype
        and min(a.rank, b.rank) > 2
        and 0 in a.shape + b.shape
    ):
        unsupported("a batched product of empty tensors of two dtypes is not supported")
    if op != "cross" and a.dtype == b.dtype and a.dtype in traits().device_dependent_products:
        unsupported(f"{op} of {a.dtype} depends on the device in {current().dialect.title}")
    return same_dtype(op, a, b)


def matmul_shape(a: Factor, b: Factor, swap_a: bool = False, swap_b: bool = False) -> tuple[Shape, Size]:
    """The result's shape and the inner size. A swapped operand has its last two axes exchanged first."""
    for factor in (a, b):
        need_rank(factor, "matmul", 1, None, "multiply by a scalar with *")
    left_axis, right_axis = a.rank - 1 - swap_a, max(b.rank - 2 + swap_b, 0)
    inner = inner_size(a, b, left_axis, right_axis)
    batch = broadcast_shapes([a.shape[:-2], b.shape[:-2]], lambda: sides(a, b))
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

    count_mult_adds(*shape, inner)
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

    count_mult_adds(*shape, inner)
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


def tensordot(a: Tensor, b: Tensor, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Tensor:
    """Pairs of axes are summed together; a number n pairs the last n of a with the first n of b."""
    left, right = last_and_first(a, b, axes) if isinstance(axes, int) else axes
    return contract(a, b, left, right, product_dtype("tensordot", a, b))


def outer(a: Tensor, b: Tensor) -> Tensor:
    """n elements and m elements give [n, m].

    >>> outer([1, 2, 3], [10, 20])
    """
    dtype = current().dialect.promote(unyielding(a), unyielding(b))
    return build((a.count, b.count), dtype, lambda x, y: np.outer(working(x, dtype), working(y, dtype)), a, b)


def vdot(a: Tensor, b: Tensor) -> Tensor:
    """A scalar, from two tensors with equally many elements."""
    inner_size(absent((a.count,), a.dtype), absent((b.count,), b.dtype), 0, 0)
    dtype = product_dtype("vdot", a, b)
    return build((), dtype, lambda x, y: np.vdot(working(x, dtype), working(y, dtype)), a, b)


def vecdot(a: Tensor, b: Tensor, axis: int = -1) -> Tensor:
    """Vectors lie along the axis and are summed together. The other axes broadcast."""
    left, right = axis_of(a, axis), axis_of(b, axis)
    inner_size(a, b, left, right)
    shape = broadcast_shapes([resized(a.shape, left), resized(b.shape, right)], lambda: sides(a, b))
    dtype = product_dtype("vecdot", a, b)

    def kernel(x: Array, y: Array) -> Any:
        return np.vecdot(np.moveaxis(working(x, dtype), left, -1), np.moveaxis(working(y, dtype), right, -1))

    return build(shape, dtype, kernel, a, b)


def kron(a: Tensor, b: Tensor) -> Tensor:
    """The shapes are lined up from the right, and their sizes multiply."""
    rank = max(a.rank, b.rank)
    left, right = ((1,) * (rank - x.rank) + x.shape for x in (a, b))
    dtype = current().dialect.promote(absent(left, a.dtype), absent(right, b.dtype))
    shape = tuple(n * m for n, m in zip(left, right))
    return build(shape, dtype, lambda x, y: np.kron(working(x, dtype), working(y, dtype)), a, b)


def cross(a: Tensor, b: Tensor, axis: int = -1) -> Tensor:
    """Vectors of 3 lie along the axis, and the other axes broadcast."""
    for x in (a, b):
        along = axis_of(x, axis)
        if require_equal(x.shape[along], 3) is None:
            named = operand(x)
            message = f"cross needs vectors of 3, and {named.name} has {size_text(x.shape[along])} on axis {along}"
            fail("shape-mismatch", message, named, clash=Clash(x.shape[along], 3))
    dtype = product_dtype("cross", a, b)
    need_kind(absent((), dtype), "iufc", "cross")
    others = broadcast_shapes([resized(x.shape, axis % x.rank) for x in (a, b)], lambda: sides(a, b))
    place = axis % (len(others) + 1)
    shape = (*others[:place], 3, *others[place:])
    return build(shape, dtype, lambda x, y: np.cross(working(x, dtype), working(y, dtype), axis=axis), a, b)
