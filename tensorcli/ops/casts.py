"""Changing a tensor's dtype, and copying one."""

from __future__ import annotations

import re

from tensorcli.ops.literals import literal
from tensorcli.ops.promotion import integer_range
from tensorcli.values import Array, Draws, DType, Tensor, build, dtypes, fail, np, operand, unsupported
from tensorcli.values.traits import traits

_INTEGER = r"[+-]?[0-9]+"
_FLOAT = r"(?i)[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)"


def cast(x: Tensor, dtype: DType) -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction.

    >>> cast([1.8, -2.2], "int32")
    """
    if x.dtype == dtype:
        return x
    if x.dtype == "string":
        return to_number(x, dtype)
    if dtype == "string":
        return build(x.shape, dtype, lambda a: a.astype(str), x)
    if x.literal is not None and not isinstance(x.literal, Tensor) and x.symbols is None:
        if isinstance(x.literal, int) and not -(1 << 63) <= x.literal < 1 << 64 and not dtypes.is_inexact(dtype):
            unsupported("an integer past the range of 64 bits is not supported in a tensor")
        return literal(x.literal, dtype)  # the default dtype may have rounded it
    exact = dtypes.is_integer(dtype) and dtypes.is_integer(x.dtype)
    result = build(x.shape, dtype, lambda a: a, x, on_symbols=exact and dtypes.itemsize(dtype) >= 4)
    if x.drawn_below is not None and dtypes.is_integer(dtype) and 1 < x.drawn_below <= integer_range(dtype)[1]:
        result.draws = Draws(0, int(x.drawn_below) - 1, x.count) if x.drawn_below % 1 == 0 else None
    if x.dtype == "bool" and x.storage.absence == "random" and dtypes.is_integer(dtype) and x.shape:
        result.draws = Draws(0, 1, 1)  # bounded, but not uniform
    if x.draws is not None and dtypes.is_integer(dtype):
        low, high = integer_range(dtype)
        ends = [end for end in (x.draws.low, x.draws.high) if isinstance(end, int)]
        result.draws = x.draws if all(low <= end <= high for end in ends) else None
    return result


def copy(x: Tensor) -> Tensor:
    """The same shape and values, in memory of its own."""
    return build(x.shape, x.dtype, lambda a: a.copy(), x, moves=True)


def converted(x: Tensor, dtype: DType | None = None) -> Tensor:
    """The shape is kept, and the result is always a copy."""
    return copy(x) if dtype in (None, x.dtype) else cast(x, dtype or x.dtype)


def alias(x: Tensor) -> Tensor:
    """The same shape and values, in the same memory."""
    twin = Tensor(x.shape, x.dtype, x.storage, x.array if x.literal is None else x.data)
    twin.strides, twin.symbols, twin.draws = x.strides, x.symbols, x.draws
    twin.recipe = x.recipe
    return twin


def to_number(x: Tensor, dtype: DType = "float64") -> Tensor:
    """The shape is kept, and each string is read as a number.

    >>> to_number(["1", "2.5", "-3e2"])
    """
    named = operand(x)
    if x.dtype != "string" and not (x.literal is not None and 0 in x.shape):
        fail("dtype", f"only strings can be read as numbers, and {named.name} is {x.dtype}", named)
    whole = dtypes.is_integer(dtype)
    if not whole and not dtypes.is_float(dtype):
        unsupported(f"reading strings as {dtype} is not supported")

    def read(text: str) -> float | int:
        if not traits().parses_numbers_as_c:
            text = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text)
        elif not whole and re.fullmatch(r"(?i)[+-]?0x[0-9a-f]{1,16}", text.strip()):
            return float.fromhex(text)
        hints = []
        if len(text) < 4000 and re.fullmatch(_INTEGER if whole else _FLOAT, text.strip()):
            if not whole:
                return float(text)
            low, high = integer_range(dtype)
            if low <= int(text) <= high:
                return int(text)
            hints = [f"{dtype} runs from {low} to {high}"]
        elif re.fullmatch(_FLOAT, text.strip()):
            hints = ["it is not a whole number: read it as a float, then cast that"]
        message = f"{text[:40]!r} in {named.name} cannot be read as {dtype}"
        return fail("cast-value", message, named, hints=hints, raises="ValueError", at_run=True)

    def kernel(texts: Array) -> Array:
        return np.array([read(text) for text in texts.flat], object).reshape(texts.shape)

    return build(x.shape, dtype, kernel, x)
