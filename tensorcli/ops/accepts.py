"""The dtypes and ranks that reductions and linear algebra accept, and the dtypes that they give."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tensorcli.diagnostics import Clash
from tensorcli.ops.axes import counted
from tensorcli.values import Array, DType, SparseTensor, Tensor, current, dtypes, fail, np, operand, unsupported

DTypeRule: TypeAlias = Callable[[Tensor, str], DType]  # from an operand and the op's name

_WANTED = {
    "b": "booleans",
    "f": "floats",
    "fc": "floats",
    "iu": "integers",
    "biu": "integers",
    "iuf": "real numbers",
    "biuf": "real numbers",
}


def in_dialect(*names: str) -> bool:
    return current().dialect.name in names


def need_kind(x: Tensor | SparseTensor, kinds: str, op: str, *hints: str) -> DType:
    """The dtype of `x`, which must be of one of NumPy's `kinds`."""
    if dtypes.kind(x.dtype) not in kinds:
        if x.dtype == "string" and in_dialect("numpy", "bare"):
            unsupported(f"{op} of text is not supported")
        named, wanted = operand(x), _WANTED.get(kinds, "numbers")
        message = f"{op} needs {wanted} in {current().dialect.title}, and {named.name} is {x.dtype}"
        fail("dtype", message, named, hints=hints)
    return x.dtype


def refuse_dtypes(x: Tensor | SparseTensor, op: str, *refused: DType) -> None:
    if x.dtype in refused:
        named = operand(x)
        fail("dtype", f"{op} does not take {x.dtype} in {current().dialect.title}, and {named.name} has it", named)


def need_rank(x: Tensor | SparseTensor, op: str, low: int, high: int | None = None, *hints: str) -> None:
    """`x` has from `low` to `high` axes."""
    if x.rank < low or (high is not None and x.rank > high):
        named, axes = operand(x), counted(high or low, "axis", "axes")
        wanted = f"at least {axes}" if high is None else axes if low == high else f"{low} to {axes}"
        fail("rank", f"{op} needs {wanted}, and {named.name} has {x.rank}", named, hints=hints, raises="ValueError")


def need_at_least(value: int, least: int, name: str) -> None:
    if value < least:
        message = f"{name} must be at least {least}, not {value}"
        fail("value", message, clash=Clash(least, value, "at-most"), raises="ValueError")


def same_dtype(op: str, first: Tensor, *others: Tensor) -> DType:
    """The dtype in which the operands of a product meet: PyTorch promotes none of them."""
    if all(other.dtype == first.dtype for other in others):
        return first.dtype
    if not in_dialect("torch"):
        return current().dialect.promote(first, *others)
    left = operand(first, "the left side")
    right = operand(next(other for other in others if other.dtype != first.dtype), "the right side")
    message = f"{op} needs one dtype, but {left.name} is {left.dtype} and {right.name} is {right.dtype}"
    hints = ["data from NumPy is float64: convert it with .float()"] * ("float64" in (left.dtype, right.dtype))
    fail("dtype", message, left, right, hints=hints, raises="RuntimeError")


def only(kinds: str, *hints: str) -> DTypeRule:
    return lambda x, op: need_kind(x, kinds, op, *hints)


def always(dtype: DType, kinds: str = "biufc") -> DTypeRule:
    return lambda x, op: need_kind(x, kinds, op) and dtype


def summed(x: Tensor, op: str) -> DType:
    """Integers and booleans add up in 64 bits."""
    kind = dtypes.kind(need_kind(x, "biufc", op))
    return x.dtype if kind in "fc" else "uint64" if kind == "u" and not in_dialect("torch") else "int64"


def floating(x: Tensor, op: str) -> DType:
    return x.dtype if dtypes.is_inexact(need_kind(x, "biufc", op)) else current().dialect.default_float


def real_part(dtype: DType) -> DType:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def real(rule: DTypeRule) -> DTypeRule:
    return lambda x, op: real_part(rule(x, op))


def working(array: Array, dtype: DType | None = None) -> Array:
    """`array` as `dtype`, in a form that is precise enough to accumulate in."""
    if array.dtype == object:
        return array
    array = array if dtype is None else dtypes.stored(array, dtype)
    return array.astype(np.float32) if array.dtype == np.float16 else array
