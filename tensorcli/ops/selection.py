"""Elementwise choices and tests: where, clip, closeness."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics.figures import Broadcast
from tensorcli.ops import arithmetic
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast, copy
from tensorcli.ops.creation import require_number_fits
from tensorcli.ops.elementwise import Elementwise
from tensorcli.ops.layout import laid_out_like
from tensorcli.ops.promotion import integer_range, promoted
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import equal
from tensorcli.values import Array, Draws, DType, Tensor, Unknown, build, current, dtypes, fail, np, operand, show
from tensorcli.values.traits import traits


def select(condition: Tensor, x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The condition and both choices broadcast.

    >>> where([True, False, True], [1, 2, 3], 0)
    """
    dialect = current().dialect
    accepted = dialect.traits.condition_dtypes or dtypes.NAMES
    if condition.dtype not in accepted:
        named = operand(condition, "the condition")
        message = f"{dialect.title} needs a condition of booleans, and {named.name} is {condition.dtype}"
        fail("dtype", message, named, hints=[f"compare it first: {named.name} != 0"])
    dtype = promoted(x, y)
    roles = "the condition", "the first choice", "the second choice"
    shape = broadcast(condition, x, y, roles=roles)
    show(lambda: Broadcast(list(map(operand, (condition, x, y), roles)), shape, condition.data), condition)
    _require_held(dtype, x, y)
    result = build(shape, dtype, lambda c, a, b: np.where(c, a, b), condition, cast(x, dtype), cast(y, dtype))
    ends = sorted(side.literal for side in (x, y) if isinstance(side.literal, int))
    if condition.storage.absence == "random" and len(ends) == 2 and ends[1] - ends[0] <= 2:
        result.draws = Draws(ends[0], ends[1], 1)  # two labels, such as -1 and 1; a far one is a mark to be ignored
    return laid_out_like(result, condition, x, y)


def _require_held(dtype: DType, *operands: Tensor | None) -> None:
    """Here PyTorch refuses a Python number that the dtype cannot hold, though its arithmetic wraps one around."""
    if traits().selection_checks_numbers:
        for x in operands:
            if x is not None:
                require_number_fits(x.literal, dtype)


def given_both(x: Tensor | None, y: Tensor | None) -> tuple[Tensor, Tensor] | None:
    """The two choices of `where`, or None for the form that takes only a condition."""
    if (x is None) != (y is None):
        fail("arguments", "where takes both choices or neither", raises="ValueError")
    return None if x is None or y is None else (x, y)


_clip = Elementwise("clip", lambda a, low, high: np.minimum(np.maximum(a, low), high), torch="i u f", tf="i u f")


def clip(x: Tensor, low: TensorOrNumber | None = None, high: TensorOrNumber | None = None) -> Tensor:
    """The tensor and its two bounds broadcast."""
    if traits().selection_checks_numbers:
        _require_held(promoted(x, *filter(None, (low, high))), low, high)
    elif dtypes.is_integer(x.dtype):  # NumPy passes over a bound that no element could reach
        least, most = integer_range(x.dtype)
        low = None if low is not None and isinstance(low.literal, int) and low.literal < least else low
        high = None if high is not None and isinstance(high.literal, int) and high.literal > most else high
    if low is not None and high is not None:
        return _clip(x, low, high)
    if low is not None:
        return arithmetic.maximum(x, low)
    return copy(x) if high is None else arithmetic.minimum(x, high)


_close = Elementwise("isclose", gives="bool")


def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """The shapes broadcast; an element is true where |x - y| <= atol + rtol * |y|."""
    if x.dtype != y.dtype and not traits().promotes_products:
        left, right = operand(x), operand(y)
        message = f"PyTorch tests closeness in one dtype: {left.name} is {x.dtype} and {right.name} is {y.dtype}"
        fail("dtype", message, left, right)
    if min(rtol, atol) < 0 and not traits().negative_tolerances:
        fail("value", f"a tolerance cannot be negative, and rtol is {rtol} and atol {atol}", raises="RuntimeError")
    if not dtypes.is_inexact(y.dtype) and y.dtype != "string":
        y = cast(y, "float64")
    return _close(x, y, kernel=lambda a, b: np.isclose(a, b, rtol, atol, equal_nan))


def _all(mask: Tensor) -> bool | Unknown:
    return Unknown("the values were not computed", bool) if mask.data is None else bool(mask.data.all())


def allclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool | Unknown:
    """The shapes broadcast, and the answer is one Python bool."""
    return _all(isclose(x, y, rtol, atol, equal_nan))


def array_equal(x: Tensor, y: Tensor, equal_nan: bool = False) -> bool | Unknown:
    """One Python bool: whether the shapes and all the elements are the same. Nothing broadcasts."""
    answers = [equal(left, right) for left, right in zip(x.shape, y.shape)]
    if x.rank != y.rank or False in answers:
        return False
    if x.data is None or y.data is None:
        return Unknown("the values were not computed", bool)
    return bool(np.array_equal(x.data, y.data, equal_nan and dtypes.is_inexact(x.dtype)))


def nan_to_num(x: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None) -> Tensor:
    """The shape is kept; NaN and the infinities are replaced."""

    def kernel(a: Array) -> Any:
        top = 3.3895313892515355e38 if x.dtype == "bfloat16" else None
        high, low = top if posinf is None else posinf, (top and -top) if neginf is None else neginf
        return np.nan_to_num(a, nan=nan or 0.0, posinf=high, neginf=low)

    return laid_out_like(build(x.shape, x.dtype, kernel, x), x)
