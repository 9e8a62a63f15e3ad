"""NumPy's ufuncs and operators."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.operators import ARITHMETIC, COMPARISONS, UNARY_ROWS, operator_rows
from tensorcli.binding.positions import running_policy
from tensorcli.binding.registry import library
from tensorcli.binding.rows import ComputedProperty, Routine, Row
from tensorcli.ops import arithmetic, selection
from tensorcli.ops.accepts import need_kind
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.creation import owned
from tensorcli.ops.elementwise import REALS, Binary, Unary, overwrite, unary
from tensorcli.ops.promotion import category, float_holding
from tensorcli.ops.scalars import to_int
from tensorcli.values import DType, Tensor, absent, build, current, fail, np, operand, unsupported


def _call(
    rule: Callable[..., Tensor], operands: list[Tensor], out: Tensor | None, where: Tensor | None, dtype: DType | None
) -> Tensor:
    if dtype is not None:
        for x in operands:
            if category(x.dtype) > category(dtype):
                fail("dtype", f"a ufunc does not narrow {x.dtype} to {dtype}", operand(x), raises="TypeError")
        operands = [cast(x, dtype) for x in operands]
    result = rule(*operands)
    if dtype not in (None, result.dtype):
        unsupported(f"dtype={dtype} is not supported on a ufunc that gives {result.dtype} for it")
    if where is not None:
        # Without `out`, NumPy leaves the other elements open.
        others = absent((), result.dtype) if out is None else out
        shape = broadcast(where, result, others)
        result = build(shape, result.dtype, np.where, where, result, others)
    if out is None:
        return result
    if any(tensor is out and isinstance(given, list | tuple) for tensor, given in current().converted):
        unsupported("out is supported only as one array")
    if result.shape != out.shape:
        result = build(broadcast(out, result), result.dtype, lambda a, b: np.broadcast_arrays(a, b)[1], out, result)
    return overwrite(out, result)


def _unary(names: str, rule: Unary) -> Row:
    def ufunc(
        x: Tensor, out: Tensor | None = None, *, where: Tensor | None = None, dtype: DType | None = None
    ) -> Tensor:
        return _call(rule, [x], out, where, dtype)

    ufunc.__doc__ = rule.__doc__
    return Row(names, ufunc)


def _binary(names: str, rule: Binary) -> Row:
    def ufunc(
        x1: Tensor, x2: Tensor, out: Tensor | None = None, *, where: Tensor | None = None, dtype: DType | None = None
    ) -> Tensor:
        return _call(rule, [x1, x2], out, where, dtype)

    ufunc.__doc__ = rule.__doc__
    return Row(names, ufunc)


def ldexp(x1: Tensor, x2: Tensor) -> Tensor:
    """x1 * 2**x2. The shapes broadcast."""
    need_kind(x2, "biu", "the exponent of ldexp")
    return build(broadcast(x1, x2), float_holding(need_kind(x1, "biuf", "ldexp")), np.ldexp, x1, x2)


def modf(x: Tensor) -> tuple[Tensor, Tensor]:
    """The fraction and the whole part, each of the same shape."""
    return _fraction(x), _whole(x)


_fraction, _whole = (unary("modf", lambda a, n=n: np.modf(a)[n], "float", REALS) for n in (0, 1))


def angle(z: Tensor, deg: bool = False) -> Tensor:
    """Acts on each element, so the shape is kept."""
    radians = arithmetic.angle(cast(z, "float64" if z.dtype == "bool" else float_holding(z.dtype)))
    return arithmetic.FLOATING["rad2deg"](radians) if deg else radians


def nan_to_num(x: Tensor, copy: bool, nan: float, posinf: float | None, neginf: float | None) -> Tensor:
    """The shape is kept; NaN and the infinities are replaced."""
    result = selection.nan_to_num(x, nan, posinf, neginf)
    return result if copy or x.literal is not None else overwrite(x, result)


def round_scalar(x: Tensor, ndigits: int | None = None) -> object:
    """A NumPy scalar rounds to a Python integer, or to a scalar if the digits are given."""
    if not x.scalar and x.dialect.name == "numpy":
        named = operand(x)
        hints = [f"write np.round({named.name})"]
        fail("type", f"round() takes a scalar, and {named.name} is an array", named, hints=hints, raises="TypeError")
    result = running_policy().method(x, "round")(x, ndigits or 0)
    return to_int(result) if ndigits is None and not x.rank else result


def divmod_(x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
    """The quotient and the remainder, each of the broadcast shape."""
    return arithmetic.floor_divide(x1, x2), arithmetic.remainder(x1, x2)


def clip(a: Tensor, low: Tensor | None, high: Tensor | None, out: Tensor | None) -> Tensor:
    """The array and its two bounds broadcast."""
    result = selection.clip(a, low, high)
    return result if out is None else overwrite(out, result)


def clip_function(a: Tensor, a_min: object, a_max: object, out: Tensor | None, min: object, max: object) -> Tensor:
    """The array and its two bounds broadcast.

    >>> clip([1, 5, 9], 2, 8)
    """
    if (a_min is ...) != (a_max is ...):
        fail("arguments", "clip needs both bounds", hints=["None leaves a side open"], raises="TypeError")
    bounds = (min, max) if a_min is ... else (a_min, a_max)
    low, high = (None if bound is None else to_tensor(running_policy(), bound, "a bound") for bound in bounds)
    return clip(a, low, high, out)


def where(condition: Tensor, x: object, y: object) -> object:
    """The condition and both choices broadcast. Without choices it is `nonzero`.

    >>> where([True, False, True], [1, 2, 3], 0)
    """
    choices = selection.given_both(
        *(None if side is ... else to_tensor(running_policy(), side, "a choice") for side in (x, y))
    )
    if choices is None:
        return library(running_policy().library).find("nonzero")(condition)
    return owned(selection.select(condition, *choices))


_OTHER_NAMES = {
    "absolute": "abs",
    "divide": "true_divide",
    "remainder": "mod",
    "power": "pow",
    "invert": "bitwise_not bitwise_invert",
    "trunc": "fix",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "deg2rad": "radians",
    "rad2deg": "degrees",
    "arctan2": "atan2",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}
_UNARY = (
    "negative positive absolute sign square floor ceil trunc rint invert logical_not isnan isinf isfinite isposinf"
    " isneginf signbit"
)
_BINARY = (
    "add subtract multiply divide floor_divide remainder fmod power maximum minimum fmax fmin arctan2 hypot logaddexp"
    " logaddexp2 copysign heaviside nextafter gcd lcm equal not_equal less less_equal greater greater_equal logical_and"
    " logical_or logical_xor bitwise_and bitwise_or bitwise_xor left_shift right_shift"
)
_CLOSE = "a: x, b: y, rtol=1e-05, atol=1e-08, equal_nan=False"


def _names(name: str) -> str:
    return f"{name} {_OTHER_NAMES.get(name, '')}"


ROWS = [
    *operator_rows(ARITHMETIC | COMPARISONS),
    *operator_rows(ARITHMETIC, in_place=True),
    *UNARY_ROWS,
    Row("Tensor.__pos__", arithmetic.positive),
    *(_unary(_names(name), getattr(arithmetic, name)) for name in _UNARY.split()),
    *(_unary(_names(name), rule) for name, rule in arithmetic.FLOATING.items()),
    *(_binary(_names(name), getattr(arithmetic, name)) for name in _BINARY.split()),
    _unary("reciprocal", arithmetic.inverse),
    _unary("conj conjugate", unary("conjugate", None, "number")),
    Row("Tensor.conj Tensor.conjugate", arithmetic.conjugate),
    Row("real", arithmetic.real, "val: x"),
    Row("imag", arithmetic.imag, "val: x"),
    ComputedProperty("Tensor.real", arithmetic.real),
    ComputedProperty("Tensor.imag", arithmetic.imag),
    Row("angle", angle),
    Row("sinc", unary("sinc", None, "ratio")),
    _binary("float_power", arithmetic.float_power),
    Row("ldexp", ldexp),
    Row("modf", modf),
    Row("frexp", arithmetic.frexp),
    Row("isreal", arithmetic.isreal),
    Row("iscomplex", unary("iscomplex", None, "bool")),
    Row("divmod", divmod_),
    Row("round around Tensor.round", arithmetic.rounded, "a: x, decimals=0, out=None"),
    Routine("Tensor.__round__", round_scalar),
    Row("clip", clip_function, "a, a_min=..., a_max=..., out=None, *, min=None, max=None"),
    Row("Tensor.clip", clip, "a, min: low = None, max: high = None, out=None"),
    Row("where", where, "condition, x=..., y=..."),
    Row("isclose", selection.isclose, _CLOSE),
    Row("allclose", selection.allclose, _CLOSE),
    Row("array_equal", selection.array_equal, "a1: x, a2: y, equal_nan=False"),
    Row("nan_to_num", nan_to_num, "x, copy=True, nan=0.0, posinf=None, neginf=None"),
]
UFUNCS = frozenset(name for row in ROWS if row.function.__name__ == "ufunc" for name in row.names.split())
