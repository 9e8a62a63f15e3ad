"""Norms and distances."""

from __future__ import annotations

from math import inf
from typing import Any

from tensorcli.ops.accepts import need_kind, need_rank, same_dtype, same_size, working
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.matmul import sides
from tensorcli.ops.reductions import need_elements, over_axes, summable
from tensorcli.shapes import product
from tensorcli.values import Array, DType, Tensor, build, fail, np, operand, unsupported

MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, inf, -inf)


def p_norm(a: Array, axes: Any, p: float) -> Any:
    sizes = np.abs(summable(a) if a.dtype.kind in "fc" else a.astype(np.float64))
    if abs(p) == inf:
        return np.max(sizes, axes, initial=0) if p > 0 else np.min(sizes, axes, initial=inf)
    return np.sum(sizes != 0, axes) if p == 0 else np.sum(sizes**p, axes) ** (1 / p)


def known_order(order: object) -> object:
    """The order of a norm as None, a name or a Python number."""
    if isinstance(order, Tensor) and order.data is not None and order.count == 1:
        return order.data.item()
    return order if isinstance(order, int | float | str | None) else unsupported("the order of this norm is not known")


def vector_norm(x: Tensor, p: object, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Tensor:
    """The elements on `axes` count as one vector."""
    if not isinstance(p, int | float):
        fail("value", f"the order of a vector's norm is a number, not {p!r}", raises="ValueError")
    if p == -inf:
        need_elements(x, axes, "this norm")
    return over_axes(x, axes, keepdims, dtype, lambda a, axes: p_norm(a, axes, float(p)))


def matrix_norm(x: Tensor, order: Any, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Tensor:
    """`axes` are the rows and the columns."""
    if len(axes) != 2:
        named = operand(x)
        message = f"a norm of order {order!r} is of a matrix here, so it takes 2 axes of {named.name}, not {len(axes)}"
        fail("rank", message, named, hints=["name the axes, or flatten it to one vector"], raises="ValueError")
    if order not in MATRIX_ORDERS:
        fail(
            "value",
            f"a matrix has no norm of order {order!r}",
            hints=["the norm of a vector is over one axis"],
            raises="ValueError",
        )
    need_elements(x, {-1: axes[1:], -2: axes, -inf: axes[:1]}.get(order, ()), "this norm")

    def kernel(a: Array, axes: Any) -> Any:
        return np.linalg.norm(np.nan_to_num(working(a)) if order in ("nuc", 2, -2) else summable(a), order, axes)

    return over_axes(x, axes, keepdims, dtype, kernel)


def cdist(a: Tensor, b: Tensor, p: float = 2.0) -> Tensor:
    """[..., n, d] and [..., m, d] give the distance between each pair of rows, [..., n, m]."""
    for x in (a, b):
        need_rank(x, "cdist", 2)
        need_kind(x, "f", "cdist")
        if x.dtype in ("float16", "bfloat16"):
            unsupported(f"cdist of {x.dtype} depends on the device")
    if p < 0:
        fail("value", f"p must be at least 0, not {p}")
    width = same_size("cdist", a, -1, b, -1)
    shape = (*broadcast_shapes([a.shape[:-2], b.shape[:-2]], lambda: sides(a, b)), a.shape[-2], b.shape[-2])

    def kernel(left: Array, right: Array) -> Any:
        # A block of rows at a time, so that the differences never take much more room than the result.
        blocks = np.array_split(left, max(min(left.shape[-2], left.shape[-1]), 1), -2)
        return np.concatenate([p_norm(rows[..., None, :] - right[..., None, :, :], -1, p) for rows in blocks], -2)

    # A difference and its power cost far more than a multiply-add in a matrix product.
    return build(shape, same_dtype("cdist", a, b), kernel, a, b, work=64 * product(shape) * width)
