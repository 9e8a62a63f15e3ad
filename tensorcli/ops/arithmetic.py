"""The elementwise functions of mathematics, each with the dtypes that the frameworks accept."""

from __future__ import annotations

import math
from functools import wraps
from typing import Any

from tensorcli.ops import special
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import alias, cast
from tensorcli.ops.elementwise import ANY, BITS, FLOATS, INEXACT, NUMBERS, REALS, Elementwise, Kernel, binary, unary
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import bounds, larger, smaller
from tensorcli.values import Array, Draws, Tensor, absent, build, current, dtypes, fail, np, operand
from tensorcli.values.traits import traits

NO_BOOL, SIGNED, ORDERED = "i u f c", "i f c", "i u f"


def _dividing(name: str) -> Kernel:
    def kernel(a: Array, b: Array) -> Any:
        dialect = current().dialect
        if dialect.traits.refuses_zero_division and b.dtype.kind in "iu" and a.size and not b.all():
            hints = ["NumPy gives 0 here"]
            fail("value", f"{dialect.title} refuses to divide integers by zero", hints=hints, at_run=True)
        if dialect.traits.floors_rounded_quotients and name == "floor_divide" and a.dtype.kind == "f":
            return np.floor(a / b)
        if name == "truncate":
            return np.trunc(a / b) if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b
        return getattr(np, name)(a, b)

    return kernel


def _power(a: Array, b: Array) -> object:
    if b.dtype.kind != "i" or not a.size or not (b < 0).any():
        return a**b if a.dtype.kind == "O" else np.power(a, b)
    if not traits().negative_integer_powers:
        _refuse_negative_power()
    return np.where(b < 0, (abs(a) == 1) * np.power(a, b & 1), np.power(a, np.maximum(b, 0)))


def _refuse_negative_power() -> None:
    hints = ["make the base a float"]
    fail("value", "an integer cannot be raised to a negative power", hints=hints, raises="ValueError", at_run=True)


def _extreme(name: str, on_sizes: Kernel) -> Kernel:
    return lambda a, b: np.frompyfunc(on_sizes, 2, 1)(a, b) if a.dtype.kind == "O" else getattr(np, name)(a, b)


def _sign(a: Array) -> object:
    if a.dtype == bool:
        return a
    return np.sign(np.nan_to_num(a) if traits().sign_of_nan_is_zero else a)


def _shifted(result: Tensor, x: Tensor, y: Tensor, sign: int) -> Tensor:
    """Labels that are moved by a constant are still uniform draws."""
    if x.draws is not None and isinstance(y.literal, int) and dtypes.kind(result.dtype) == "i":
        result.draws = Draws(x.draws.low + sign * y.literal, x.draws.high + sign * y.literal, x.draws.count_drawn)
    return result


_add = Elementwise("add", takes=ANY, tf="i u f c S", on_symbols=True)
_subtract = Elementwise("subtract", takes=NO_BOOL, on_symbols=True)
_multiply = Elementwise("multiply", tf=NO_BOOL, on_symbols=True)
_raise = Elementwise("power", _power, "number", tf=SIGNED)


def add(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast: lined up from the right, sizes must be equal or one of them 1.

    >>> add([1, 2, 3], [[10], [20]])
    """
    return _shifted(_add(x, y), x, y, 1)


def subtract(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast: lined up from the right, sizes must be equal or one of them 1.

    >>> subtract([[1, 2], [3, 4]], [1, 2])
    """
    if "bool" in (x.dtype, y.dtype) and not traits().boolean_arithmetic:
        named = operand(x if x.dtype == "bool" else y)
        hints = [f"~{named.name} is the opposite of a mask, and {named.name}.float() is its numbers"]
        fail("dtype", f"PyTorch does not subtract with booleans, and {named.name} is bool", named, hints=hints)
    return _shifted(_subtract(x, y), x, y, -1)


def power(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast. Integers cannot be raised to negative powers."""
    is_checked = 0 not in x.shape or traits().negative_integer_powers
    if isinstance(y.literal, int) and y.literal < 0 and not dtypes.is_inexact(x.dtype) and is_checked:
        _refuse_negative_power()
    if x.dtype == y.dtype == "bool" and y.literal is None and not traits().boolean_arithmetic:
        fail("dtype", "PyTorch does not raise booleans to booleans", operand(x), operand(y))
    return _raise(x, y)


def multiply(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast: lined up from the right, sizes must be equal or one of them 1.

    >>> multiply([[1, 2], [3, 4]], [1, 2])
    """
    result = _multiply(x, y)
    for drawn, factor in ((x, y.literal), (y, x.literal)):
        if drawn.draws is not None and isinstance(factor, int) and factor > 0 and result.dtype == "int64":
            result.draws = Draws(drawn.draws.low * factor, drawn.draws.high * factor, 1)  # bounded, but not uniform
        if drawn.drawn_below is not None and isinstance(factor, int | float) and 0 < factor < 1 << 24:
            result.drawn_below = drawn.drawn_below * factor
    return result


divide = binary("divide", None, "ratio", tf=NO_BOOL)
floor_divide = binary(
    "floor_divide", _dividing("floor_divide"), "number", REALS, torch=ORDERED, tf=ORDERED, on_symbols=True
)
truncate_divide = binary("truncating division", _dividing("truncate"), takes=ORDERED)
_remainder = binary("remainder", _dividing("remainder"), "number", REALS, torch=ORDERED, tf=ORDERED, on_symbols=True)
fmod = binary("fmod", _dividing("fmod"), "number", REALS, torch=ORDERED, tf="int32 int64 float32 float64")
maximum = binary("maximum", _extreme("maximum", larger), torch=REALS, tf=ORDERED, on_symbols=True)
minimum = binary("minimum", _extreme("minimum", smaller), torch=REALS, tf=ORDERED, on_symbols=True)
fmax, fmin = (binary(name, torch=REALS) for name in ("fmax", "fmin"))
arctan2 = binary("arctan2", None, "float", REALS, tf=FLOATS)
hypot, logaddexp, logaddexp2 = (
    binary(name, None, "float", REALS, torch=FLOATS) for name in ("hypot", "logaddexp", "logaddexp2")
)
copysign = binary("copysign", None, "float", REALS)
heaviside = binary("heaviside", None, "float", REALS)
_next = Elementwise("nextafter", None, "float", REALS, torch=FLOATS, tf="float32 float64")
gcd, lcm = (binary(name, takes="i u") for name in ("gcd", "lcm"))
xlogy = binary("xlogy", lambda a, b: np.where((a == 0) & (b == b), 0, a * np.log(b)), "float", REALS, tf=INEXACT)
xlog1py = binary("xlog1py", lambda a, b: np.where((a == 0) & (b == b), 0, a * np.log1p(b)), "float", REALS, tf=INEXACT)
squared_difference = binary("squared_difference", lambda a, b: (a - b) * np.conj(a - b), takes="int32 int64 f c")
divide_no_nan = binary("divide_no_nan", lambda a, b: np.where(b == 0, 0, a / b), "ratio", NO_BOOL)
multiply_no_nan = binary("multiply_no_nan", lambda a, b: np.where(b == 0, 0, a * b), takes=INEXACT)

equal, not_equal = (binary(name, None, "bool", ANY) for name in ("equal", "not_equal"))
less, less_equal, greater, greater_equal = (
    binary(name, None, "bool", ANY, torch=REALS, tf=ORDERED)
    for name in ("less", "less_equal", "greater", "greater_equal")
)
logical_and, logical_or, logical_xor = (
    binary(name, None, "bool", tf="b") for name in ("logical_and", "logical_or", "logical_xor")
)
logical_not = unary("logical_not", None, "bool", tf="b")
bitwise_and, bitwise_or, bitwise_xor = (
    binary(name, takes=BITS) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")
)
left_shift, right_shift = (binary(name, None, "number", BITS, torch="i u") for name in ("left_shift", "right_shift"))
_invert = unary("invert", takes=BITS)


@wraps(_remainder)
def remainder(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    result = _remainder(x, y)
    if x.draws is not None and isinstance(y.literal, int) and 0 < y.literal <= bounds(x.draws.high - x.draws.low)[0]:
        result.draws = Draws(0, y.literal - 1, 1)  # bounded, but not uniform
    return result


@wraps(_invert)
def invert(x: Tensor) -> Tensor:
    return logical_not(x) if x.dtype == "bool" else _invert(x)  # so both give a mask of one fingerprint


negative = unary("negative", takes=NO_BOOL, tf=SIGNED, on_symbols=True)
positive = unary("positive", takes=NO_BOOL)
absolute = unary("absolute", None, "real", torch=NO_BOOL, tf=SIGNED)
sign = unary("sign", _sign, takes=NO_BOOL, torch=REALS, tf=SIGNED)
square = unary("square", None, "number", tf=NO_BOOL, on_symbols=True)
floor, ceil, trunc = (unary(name, takes=REALS, torch=ORDERED, tf=FLOATS) for name in ("floor", "ceil", "trunc"))
rint = unary("rint", None, "float", tf="float32 float64")
frac = unary("frac", lambda a: a - np.trunc(a), takes=FLOATS)
inverse = unary("reciprocal", None, "number", tf=INEXACT)
reciprocal = unary("reciprocal", None, "float", tf=INEXACT)
rsqrt = unary("rsqrt", lambda a: 1 / np.sqrt(a), "float", tf=INEXACT)
erf, erfc, erfinv, lgamma = (
    unary(name, getattr(special, name), "float", REALS, tf=accepted)
    for name, accepted in {"erf": FLOATS, "erfc": FLOATS, "erfinv": "float32 float64", "lgamma": "f -bfloat16"}.items()
)
digamma = unary("digamma", lambda a: special.digamma(a, -math.inf), "float", REALS, tf="f -bfloat16")
isnan, isinf, isfinite = (unary(name, None, "bool", tf=FLOATS) for name in ("isnan", "isinf", "isfinite"))
isposinf, isneginf, signbit = (unary(name, None, "bool", REALS) for name in ("isposinf", "isneginf", "signbit"))
conjugate = unary("conjugate", None, "same", tf=NO_BOOL)
_real = Elementwise("real", None, "real", tf=NO_BOOL)
isreal = unary("isreal", None, "bool")
imag = unary("imag", None, "real", torch="c")
angle = unary("angle", None, "real", INEXACT)

CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
# Those that NumPy has under the same name, and that give floats.
_GROWTH = ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt")
FLOATING = {
    name: unary(name, None, "float", tf=INEXACT) for name in (*_GROWTH, *CIRCULAR, *(f"arc{name}" for name in CIRCULAR))
} | {name: unary(name, None, "float", REALS) for name in ("cbrt", "fabs", "deg2rad", "rad2deg")}


def real(x: Tensor) -> Tensor:
    """Acts on each element, so the shape is kept."""
    shared = dtypes.kind(x.dtype) in "iuf" and x.literal is None and traits().has_views
    return alias(x) if shared else _real(x)


_mantissa = Elementwise("frexp", lambda a: np.frexp(a)[0], "float", REALS, torch=FLOATS)


def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    """The mantissa and the exponent of 2, each of the same shape."""
    return _mantissa(x), build(x.shape, "int32", lambda a: np.frexp(a)[1], x)


def nextafter(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast: lined up from the right, sizes must be equal or one of them 1."""
    result = _next(x, y)
    # The kernel steps in float32, which is how bfloat16 is held.
    return absent(result.shape, result.dtype) if result.dtype == "bfloat16" else result


def float_power(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
    """The shapes broadcast, and the result is float64."""
    broadcast(x, y)  # while the operands still have their names
    dtype = "complex128" if "c" in (dtypes.kind(x.dtype), dtypes.kind(y.dtype)) else "float64"
    return power(cast(x, dtype), cast(y, dtype))


_round = Elementwise("round", takes=NUMBERS, torch=ORDERED, tf=ORDERED)


def rounded(x: Tensor, decimals: int = 0) -> Tensor:
    """The shape is kept. Halves go to the even neighbour.

    >>> np.round([0.5, 1.5, 2.5])
    """
    if x.dtype == "bool" and traits().booleans_are_numbers:
        if decimals:
            fail("dtype", "booleans cannot be rounded to decimals", operand(x))
        x = cast(x, "float16")
    result = _round(x, kernel=lambda a: np.round(a, max(-400, min(int(decimals), 400))))
    if x.drawn_below is not None and not decimals:
        result.draws = Draws(0, math.ceil(x.drawn_below - 0.5), 1)  # bounded, but not uniform
    return result
