"""NumPy's ufuncs and operators."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.dialects.operators import ARITHMETIC, COMPARISONS, UNARY_ROWS, operator_rows
from tensorcli.dialects.registry import library
from tensorcli.dialects.rows import ComputedProperty, Row
from tensorcli.ops import arithmetic, selection
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.creation import owned
from tensorcli.ops.elementwise import Binary, Unary, overwrite, unary
from tensorcli.ops.promotion import category
from tensorcli.values import DType, Tensor, absent, build, current, fail, np, operand


def _call(
    rule: Callable[..., Tensor], operands: list[Tensor], out: Tensor | None, where: Tensor | None, dtype: DType | None
) -> Tensor:
    if dtype is not None:
        for x in operands:
            if category(x.dtype) > category(dtype):
                fail("dtype", f"a ufunc does not narrow {x.dtype} to {dtype}", operand(x), raises="TypeError")
        operands = [cast(x, dtype) for x in operands]
    result = rule(*operands)
    if where is not None:
        # Without `out`, NumPy leaves the other elements open.
        others = absent((), result.dtype) if out is None else out
        shape = broadcast(where, result, others)
        result = build(shape, result.dtype, np.where, where, result, others)
    if out is None:
        return result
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


def float_power(x1: Tensor, x2: Tensor) -> Tensor:
    """The shapes broadcast, and the result is float64."""
    return arithmetic.power(*(cast(x, "complex128" if "complex" in x.dtype else "float64") for x in (x1, x2)))


def divmod_(x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
    """The quotient and the remainder, each of the broadcast shape."""
    return arithmetic.floor_divide(x1, x2), arithmetic.remainder(x1, x2)


def clip(a: Tensor, low: Tensor | None, high: Tensor | None, out: Tensor | None) -> Tensor:
    """The array and its two bounds broadcast.

    >>> clip([1, 5, 9], 2, 8)
    """
    result = selection.clip(a, low, high)
    return result if out is None else overwrite(out, result)


def where(condition: Tensor, x: Tensor | None = None, y: Tensor | None = None) -> object:
    """The condition and both choices broadcast. Without choices it is `nonzero`.

    >>> where([True, False, True], [1, 2, 3], 0)
    """
    choices = selection.given_both(x, y)
    if choices is None:
        return library(current().dialect.name).find("nonzero")(condition)
    return owned(selection.select(condition, *choices))


_OTHER_NAMES = {
    "absolute": "abs",
    "divide": "true_divide",
    "remainder": "mod",
    "power": "pow",
    "invert": "bitwise_not bitwise_invert",
    "trunc": "fix",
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
    " logaddexp2 copysign heaviside gcd lcm equal not_equal less less_equal greater greater_equal logical_and"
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
    Row("angle", arithmetic.angle, "z: x, deg=False"),
    Row("sinc", unary("sinc", None, "ratio")),
    Row("float_power", float_power),
    Row("divmod", divmod_),
    Row("round around Tensor.round", arithmetic.rounded, "a: x, decimals=0, out=None"),
    Row("clip", clip, "a, a_min: low = None, a_max: high = None, out=None, *, min: low = None, max: high = None"),
    Row("Tensor.clip", clip, "a, min: low = None, max: high = None, out=None"),
    Row("where", where),
    Row("isclose", selection.isclose, _CLOSE),
    Row("allclose", selection.allclose, _CLOSE),
    Row("array_equal", selection.array_equal, "a1: x, a2: y, equal_nan=False"),
    Row("nan_to_num", selection.nan_to_num, "x, copy=True, nan=0.0, posinf=None, neginf=None"),
]
