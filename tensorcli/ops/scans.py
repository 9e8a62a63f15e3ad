"""Ops that run along an axis and keep it: softmax, running totals and differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.diagnostics.figures import Reduction
from tensorcli.ops.accepts import (
    DTypeRule,
    need_at_least,
    need_kind,
    need_rank,
    resized,
    same_size,
    working,
)
from tensorcli.ops.axes import axis_of
from tensorcli.ops.reductions import lone_axis
from tensorcli.ops.suspicions.singletons import examine_axis
from tensorcli.shapes import larger
from tensorcli.values import Array, DType, Tensor, absent, build, fail, np, operand, show, unsupported
from tensorcli.values.operands import called_name
from tensorcli.values.traits import traits


def softmax_values(a: Array, axis: Any, log: bool = False) -> Array:
    a = working(a)
    shifted = a - np.max(a, axis, keepdims=True, initial=-np.inf)
    powers = np.exp(shifted)
    whole = np.sum(powers, axis, keepdims=True)
    return np.asarray(shifted - np.log(whole) if log else powers / whole)


def softmax(x: Tensor, axis: int = -1, dtype: DType | None = None, log: bool = False, sign: int = 1) -> Tensor:
    """The shape stays, and the values along the axis become shares that add up to 1.

    >>> softmax([[1., 2., 3.], [0., 0., 0.]], axis=1)
    """
    along = lone_axis(x, axis)
    examine_axis(x, along, *(("log_softmax", "0") if log else ("softmax", "1")))
    kinds = "biuf" if x.count == 0 and traits().empty_tensors_skip_checks else "f"
    result = need_kind(absent((), dtype) if dtype else x, kinds, "log_softmax" if log else "softmax")

    def kernel(a: Array) -> Array:
        return softmax_values(a if sign > 0 else -a, along if x.rank else None, log)

    outcome = "are the logs of shares that add up to 1" if log else "add up to 1"
    show(lambda: Reduction(operand(x), x.shape, [along][: x.rank], "softmax", outcome), x)
    return build(x.shape, result, lambda a: kernel(working(a, result)) if a.size else a, x)


def accumulate(
    x: Tensor, axis: int, ufunc: str, dtype: DType, exclusive: bool = False, reverse: bool = False, flat: bool = False
) -> Tensor:
    """The running result of a NumPy ufunc. With `flat`, of all the elements in order."""
    shape = (x.count,) if flat else x.shape
    along = lone_axis(x, axis)

    def kernel(a: Array) -> Array:
        operation = getattr(np, ufunc)
        rows = working(a, dtype)
        rows = rows.reshape(-1) if flat or not x.rank else rows.swapaxes(along, -1)
        rows = rows[..., ::-1] if reverse else rows
        running = operation.accumulate(rows, -1, rows.dtype)
        if exclusive and running.size:
            running = np.roll(running, 1, -1)
            running[..., 0] = operation.identity
        running = running[..., ::-1] if reverse else running
        return np.asarray(running if flat else running.swapaxes(along, -1) if x.rank else running.reshape(()))

    axes = [] if flat else [along][: x.rank]
    show(lambda: Reduction(operand(x), shape, axes, called_name("running"), "are taken in turn"), x)
    return build(shape, dtype, kernel, x, on_symbols=ufunc in ("add", "multiply"))


def accumulator(name: str, ufunc: str, rule: DTypeRule, flattens: bool = False) -> Callable[..., Tensor]:
    def op(
        x: Tensor, axis: int | None = None, dtype: DType | None = None, exclusive: bool = False, reverse: bool = False
    ) -> Tensor:
        if name.startswith("nan"):
            x = build(x.shape, x.dtype, lambda a: np.where(a != a, getattr(np, ufunc).identity, a), x)
        if dtype == "bool" and not traits().boolean_arithmetic and x.rank and x.count != 0:
            fail("dtype", f"{name} cannot run in booleans in PyTorch")
        flat = flattens and (axis is None or not x.rank)
        return accumulate(x, axis or 0, ufunc, dtype or rule(x, name), exclusive, reverse, flat)

    op.__doc__ = f"""The shape stays, and each element takes in those before it on the axis.

    >>> {name}([[1., 2., 3.], [4., 5., 6.]], axis=1)
    """
    return op


def diff(x: Tensor, n: int = 1, axis: int = -1) -> Tensor:
    """The axis shrinks by n: each element is the next one less this one.

    >>> diff([1, 4, 9, 16])
    """
    need_at_least(n, 0, "n")
    need_rank(x, "diff", 1)
    along = axis_of(x, axis)
    shape = (*x.shape[:along], larger(x.shape[along] - n, 0), *x.shape[along + 1 :])
    return build(shape, need_kind(x, "biufc", "diff"), lambda a: np.diff(a, min(n, a.shape[along]), along), x)


def trapezoid(y: Tensor, x: Tensor | None, dx: float, axis: int, dtype: DType) -> Tensor:
    """The area under the samples `y`, which lie at `x` or else `dx` apart."""
    along = axis_of(y, axis)
    stretches = traits().trapezoid_broadcasts
    if x is not None and x.rank == 1 and (not stretches or not {x.shape[0], y.shape[along]} & {0, 1, 2}):
        same_size("trapezoid", y, along, x, 0)
    elif x is not None and x.shape not in (y.shape, (y.shape[along],)):
        unsupported("trapezoid is supported with one point of x for each sample, or for each place on the axis")

    def kernel(heights: Array, places: Array | None) -> Any:
        return np.trapezoid(working(heights, dtype), None if places is None else working(places, dtype), dx, along)

    return build(resized(y.shape, along), dtype, kernel, y, x)
