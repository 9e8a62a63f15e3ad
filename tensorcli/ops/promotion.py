"""The dtype in which operands meet, by each framework's rules. None of this needs NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce
from typing import NoReturn

from tensorcli.ops.broadcast import ROLES
from tensorcli.values import DType, Tensor, current, dtypes, fail, operand, unsupported

_CATEGORY = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3, "S": 4}


def category(dtype: DType) -> int:
    """Booleans, integers, floats, complex numbers and text, in that order."""
    return _CATEGORY[dtypes.kind(dtype)]


def is_number(x: Tensor) -> bool:
    """Whether `x` stands for a Python number."""
    return x.literal is not None and not x.shape and not isinstance(x.literal, Tensor)


def real_of(dtype: DType) -> DType:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def float_holding(dtype: DType) -> DType:
    """NumPy's smallest float for an integer dtype."""
    return dtype if dtypes.is_inexact(dtype) else f"float{16 * min(dtypes.itemsize(dtype), 4)}"


def integer_range(dtype: DType) -> tuple[int, int]:
    span = 1 << 8 * dtypes.itemsize(dtype)
    return (0, span - 1) if dtypes.kind(dtype) == "u" else (-span // 2, span // 2 - 1)


def _complex_holding(dtype: DType) -> DType:
    return "complex128" if real_of(dtype) == "float64" else "complex64"


@cache
def numpy_pair(first: DType, second: DType) -> DType:
    low, high = sorted((first, second), key=lambda name: (category(name), dtypes.itemsize(name), name))
    if low in (high, "bool"):
        return high
    if high == "string":
        unsupported("mixing text and numbers is not supported")
    if dtypes.kind(high) == "c":
        return _complex_holding(numpy_pair(real_of(low), real_of(high)))
    if dtypes.is_float(high):
        return (
            "float32" if low == "bfloat16" and high == "float16" else max(high, float_holding(low), key=dtypes.itemsize)
        )
    if dtypes.kind(high) == "i" or dtypes.kind(low) == "u":
        return high
    return "float64" if high == "uint64" else f"int{16 * dtypes.itemsize(high)}"


def numpy_promotion(operands: Sequence[Tensor]) -> DType:
    """A Python number takes the arrays' dtype, unless it is of a higher kind."""
    strong = sorted({x.dtype for x in operands if not is_number(x)}, key=category, reverse=True)
    weak = max((x.dtype for x in operands if is_number(x)), key=category, default="bool")
    dtype = reduce(numpy_pair, strong, "bool")
    if category(weak) <= category(dtype):
        return dtype
    return numpy_pair(dtype, "complex64" if dtypes.is_float(dtype) and weak != "string" else weak)


def torch_pair(first: DType, second: DType) -> DType:
    low, high = sorted((first, second), key=category)
    if category(low) < 2 <= category(high):
        return high
    if low != high and {low, high} & {"uint16", "uint32", "uint64"}:
        fail("dtype", f"PyTorch has no common dtype for {first} and {second}", raises="RuntimeError")
    return numpy_pair(low, high)


def torch_promotion(operands: Sequence[Tensor]) -> DType:
    """Tensors with axes decide; a 0-d tensor, and then a Python number, counts only if it is of a higher kind."""
    tiers: dict[int, DType] = {}
    for x in operands:
        tier = 0 if x.shape else 1 if x.literal is None else 2
        tiers[tier] = torch_pair(tiers[tier], x.dtype) if tier in tiers else x.dtype
    dtype, *higher = (tiers[tier] for tier in sorted(tiers, reverse=True))
    for stronger in higher:
        if category(stronger) >= category(dtype):
            dtype = stronger
        elif stronger == "float16":
            unsupported("complex numbers of half precision are not supported")
        elif dtypes.is_float(stronger):
            dtype = _complex_holding(stronger)
    return dtype


def tf_converts(x: Tensor, dtype: DType) -> bool:
    """Whether TensorFlow turns `x` into `dtype` unasked."""
    if x.dtype == dtype:
        return True
    if x.literal is None:
        return False
    if "string" in (x.dtype, dtype):
        return 0 in x.shape
    if x.dtype == "bool" and not isinstance(x.literal, Tensor):
        return dtype in ("int32", "int64", "uint64") or (dtypes.is_inexact(dtype) and dtype != "bfloat16")
    return isinstance(x.literal, Tensor) or 0 in x.shape or (dtype != "bool" and category(x.dtype) <= category(dtype))


def tf_promotion(operands: Sequence[Tensor]) -> DType:
    """Tensors never mix. Python values and NumPy arrays are converted to the tensors' dtype."""
    leader = next((x for x in operands if x.literal is None), operands[0])
    for x in operands:
        if not tf_converts(x, leader.dtype):
            _refuse_mixing(*((leader, x) if operands.index(leader) < operands.index(x) else (x, leader)))
    return leader.dtype


def _refuse_mixing(left: Tensor, right: Tensor) -> NoReturn:
    first, second = operand(left, ROLES[0]), operand(right, ROLES[1])
    narrow, wide = (first, second) if category(left.dtype) < category(right.dtype) else (second, first)
    hints = [f"convert one side: tf.cast({narrow.name}, tf.{wide.dtype})"]
    if "string" not in (left.dtype, right.dtype):
        hints.append(f"NumPy would give {numpy_promotion((left, right))}, but TensorFlow never promotes")
    message = f"{first.name} is {left.dtype} and {second.name} is {right.dtype}, and TensorFlow does not mix dtypes"
    fail("dtype", message, first, second, hints=hints)


def promoted(*operands: Tensor) -> DType:
    """By the rules of the running dialect."""
    return current().dialect.promote(*operands)
