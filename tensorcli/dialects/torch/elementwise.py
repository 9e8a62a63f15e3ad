"""PyTorch's elementwise functions, methods, in-place forms and operators."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.operators import ARITHMETIC, COMPARISONS, UNARY_ROWS, operator_rows
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import ComputedProperty, Routine, Row
from tensorcli.dialects.torch.indexing import require_dtype
from tensorcli.ops import arithmetic, comparing, complex_numbers, selection, special
from tensorcli.ops.accepts import working
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.elementwise import REALS, Binary, Elementwise, overwrite, unary
from tensorcli.ops.promotion import promoted
from tensorcli.ops.types import TensorOrNumber
from tensorcli.values import Array, Tensor, build, current, dtypes, fail, np, operand, unsupported
from tensorcli.values.arguments import harmless


def in_place(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of `rule` that writes into its operand `x`."""

    @wraps(rule)
    def update(**arguments: Any) -> Tensor:
        return overwrite(arguments["x"], rule(**arguments), arguments.get("y"))

    update.__doc__ = "In place: the other operands broadcast to the tensor, which keeps its shape and dtype."
    return update


def forms(names: str, rule: Callable[..., Tensor], signature: str = "input: x", mutable: bool = True) -> list[Row]:
    """The function and the method of each name, and the method that works in place."""
    words = names.split()
    with_out = f"{signature}, out=None" if "*" in signature else f"{signature}, *, out=None"
    rows = [Row(" ".join(f"{name} Tensor.{name}" for name in words), rule, with_out)]
    return rows + [Row(" ".join(f"Tensor.{name}_" for name in words), in_place(rule), signature)] * mutable


def _tensors_only(rule: Binary) -> Binary:
    def strict(x: Tensor, y: Tensor) -> Tensor:
        return rule(x, y)

    strict.__doc__ = rule.__doc__
    return strict


def _tensor_first(rule: Binary) -> Binary:
    def strict(x: Tensor, y: TensorOrNumber) -> Tensor:
        return rule(x, y)

    strict.__doc__ = rule.__doc__
    return strict


def _some_tensor(rule: Binary) -> Binary:
    def strict(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
        if x.literal is not None and y.literal is not None:
            hints = ["wrap one in torch.tensor(...)"]
            fail("argument-type", "PyTorch needs a tensor here, and got two numbers", hints=hints, raises="TypeError")
        return rule(x, y)

    strict.__doc__ = rule.__doc__
    return strict


def _factor_last(y: Tensor, alpha: Tensor | None, last: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """PyTorch still accepts the old order, `add(input, alpha, other)`."""
    if last is None:
        return y, alpha
    if y.shape or last.literal is not None:
        fail("arguments", "give the factor by keyword, as alpha=", raises="TypeError")
    return last, y


def _three(first: Tensor, second: Tensor, last: Tensor | None, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Two tensors and a factor, which in the old order comes first."""
    return (first, second, value) if last is None else (second, last, first)


def _scaled(y: Tensor, factor: Tensor | None, dtype: str) -> Tensor:
    if factor is None:
        return y
    if factor.dtype == "bool" != dtype:
        fail("dtype", f"the factor is a boolean, and the result is {dtype}", operand(factor, "the factor"))
    if dtypes.is_inexact(factor.dtype) and not dtypes.is_inexact(dtype):
        fail("dtype", f"the factor is a float, and the result is {dtype}", operand(factor, "the factor"))
    return arithmetic.multiply(cast(y, dtype), cast(factor, dtype))


def add(
    x: TensorOrNumber, y: TensorOrNumber, alpha: TensorOrNumber | None = None, last: TensorOrNumber | None = None
) -> Tensor:
    """input + alpha * other. The shapes broadcast.

    >>> torch.add(torch.ones(2, 1), torch.ones(3))
    """
    y, alpha = _factor_last(y, alpha, last)
    result = arithmetic.add(x, y)
    return result if alpha is None else arithmetic.add(cast(x, result.dtype), _scaled(y, alpha, result.dtype))


def sub(
    x: TensorOrNumber, y: TensorOrNumber, alpha: TensorOrNumber | None = None, last: TensorOrNumber | None = None
) -> Tensor:
    """input - alpha * other. The shapes broadcast."""
    y, alpha = _factor_last(y, alpha, last)
    result = arithmetic.subtract(x, y)
    return result if alpha is None else arithmetic.subtract(cast(x, result.dtype), _scaled(y, alpha, result.dtype))


def rsub(x: Tensor, y: TensorOrNumber, alpha: TensorOrNumber | None = None) -> Tensor:
    """other - alpha * input. The shapes broadcast."""
    return sub(y, x, alpha)


def angle(x: Tensor) -> Tensor:
    """Acts on each element, so the shape is kept."""
    return _angle(x if dtypes.is_inexact(x.dtype) else cast(x, current().dialect.default_float))


_angle = Elementwise("angle", lambda a: np.angle(a + 0), "real")  # adding 0 makes -0.0 positive
_step = Elementwise("heaviside", lambda a, b: np.where(a == 0, b, a > 0), takes="b i u f")


def heaviside(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast, and the dtypes must be the same."""
    require_dtype(x, y, "the values")
    return _step(x, y)


def div(x: TensorOrNumber, y: TensorOrNumber, rounding_mode: str | None = None) -> Tensor:
    """The shapes broadcast. Integers give floats, unless there is a rounding mode."""
    rules = {None: arithmetic.divide, "floor": arithmetic.floor_divide, "trunc": arithmetic.truncate_divide}
    if rounding_mode not in rules:
        fail("value", f"rounding_mode is None, 'floor' or 'trunc', not {rounding_mode!r}")
    return rules[rounding_mode](x, y)


_addcmul = Elementwise("addcmul", lambda a, b, c, value: a + value * b * c, takes="i u f c")
_addcdiv = Elementwise("addcdiv", lambda a, b, c, value: a + value * b / c, takes="f c")
_lerp = Elementwise("lerp", lambda start, end, weight: start + weight * (end - start), takes="f c")


def addcmul(x: Tensor, tensor1: TensorOrNumber, tensor2: Tensor, last: Tensor | None, value: TensorOrNumber) -> Tensor:
    """input + value * tensor1 * tensor2. All three broadcast."""
    tensor1, tensor2, value = _three(tensor1, tensor2, last, value)
    return _addcmul(x, tensor1, tensor2, cast(value, promoted(x, tensor1, tensor2)))


def addcdiv(x: Tensor, tensor1: TensorOrNumber, tensor2: Tensor, last: Tensor | None, value: TensorOrNumber) -> Tensor:
    """input + value * tensor1 / tensor2. All three broadcast."""
    tensor1, tensor2, value = _three(tensor1, tensor2, last, value)
    if not dtypes.is_inexact(promoted(tensor1, tensor2)):
        fail("dtype", "addcdiv does not divide integers", operand(tensor1), operand(tensor2))
    return _addcdiv(x, tensor1, tensor2, value)


def lerp(x: Tensor, y: Tensor, weight: TensorOrNumber) -> Tensor:
    """input + weight * (end - input). All three broadcast."""
    for other in (y, weight) if weight.rank else (y,):
        if other.dtype != x.dtype:
            first, second = operand(x), operand(other)
            fail(
                "dtype",
                f"lerp needs one dtype: {first.name} is {x.dtype} and {second.name} is {other.dtype}",
                first,
                second,
            )
    return _lerp(x, y, cast(weight, x.dtype) if dtypes.is_inexact(x.dtype) else x)


def clamp(x: Tensor, min: TensorOrNumber | None = None, max: TensorOrNumber | None = None) -> Tensor:
    """The tensor and its two bounds broadcast."""
    if min is None and max is None:
        fail("arguments", "clamp needs min or max", raises="RuntimeError")
    if (
        min is not None
        and max is not None
        and any(a.rank and b.literal is not None for a, b in ((min, max), (max, min)))
    ):
        hints = ["clamp twice, or wrap the number in torch.tensor(...)"]
        fail("argument-type", "the bounds must be two tensors or two numbers", hints=hints, raises="TypeError")
    return selection.clip(x, min, max)


def where(condition: Tensor, x: TensorOrNumber | None = None, y: TensorOrNumber | None = None) -> object:
    """The condition and both choices broadcast. Without choices it is `nonzero(as_tuple=True)`."""
    choices = selection.given_both(x, y)
    return selection.select(condition, *choices) if choices else resolve("torch.nonzero")(condition, as_tuple=True)


def ldexp(x: Tensor, y: Tensor) -> Tensor:
    """input * 2**other. The shapes broadcast."""
    if not dtypes.is_float(x.dtype) or not dtypes.is_integer(y.dtype):
        unsupported("ldexp is supported for floats with integer exponents")
    return build(broadcast(x, y), x.dtype, lambda a, b: np.ldexp(a, b.astype(np.int64)), x, y)


def _entropy(a: Array) -> Array:
    return np.where(a == 0, 0, np.where(a < 0, -np.inf, -a * np.log(a)))


def square(x: Tensor) -> Tensor:
    """Acts on each element, so the shape is kept."""
    return arithmetic.square(cast(x, "int64") if x.dtype == "bool" else x)


def rounded(x: Tensor, decimals: int | None = None) -> Tensor:
    """The shape is kept. Halves go to the even neighbour."""
    if decimals is not None and not dtypes.is_float(x.dtype):
        fail("dtype", f"PyTorch rounds only floats to decimals, not {x.dtype}", operand(x))
    return arithmetic.rounded(x, decimals or 0)


@harmless("* msg check_device check_layout")
def assert_close(actual: object, expected: object, rtol: float | None = None, atol: float | None = None) -> None:
    """Both have one shape. Computed values are compared, with room for rounding that differs from PyTorch's."""
    if not isinstance(actual, Tensor) or not isinstance(expected, Tensor):
        unsupported("assert_close is supported only on two tensors")
    comparing.assert_close(actual, expected, max(rtol or 0, 1e-3), max(atol or 0, 1e-4), scalars=False)


_PAIR = "input: x, other: y"
_CLOSE = f"{_PAIR}, rtol=1e-05, atol=1e-08, equal_nan=False"
_SHORT = {f"arc{name}": f"a{name} arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_UNARY = {
    **{_SHORT.get(name, name): rule for name, rule in arithmetic.FLOATING.items() if name not in ("cbrt", "fabs")},
    **{
        name: getattr(arithmetic, name)
        for name in [
            "floor",
            "ceil",
            "frac",
            "reciprocal",
            "rsqrt",
            "erf",
            "erfc",
            "erfinv",
            "lgamma",
            "digamma",
            "logical_not",
        ]
    },
    "abs absolute": arithmetic.absolute,
    "neg negative": arithmetic.negative,
    "sign sgn": arithmetic.sign,
    "trunc fix": arithmetic.trunc,
    "bitwise_not": arithmetic.invert,
    "square": square,
    "sinc": unary("sinc", lambda a: np.sinc(working(a)), "float"),
}
_TESTS = "isnan isinf isfinite isposinf isneginf signbit positive isreal"
_BINARY = {
    "mul multiply": arithmetic.multiply,
    "true_divide": arithmetic.divide,
    "floor_divide": arithmetic.floor_divide,
    "bitwise_left_shift": _some_tensor(arithmetic.left_shift),
    "bitwise_right_shift": _some_tensor(arithmetic.right_shift),
    "heaviside": heaviside,
    "nextafter": _tensors_only(arithmetic.nextafter),
    "atan2 arctan2": _tensors_only(arithmetic.arctan2),
    **{
        name: _some_tensor(getattr(arithmetic, name))
        for name in ("remainder", "xlogy", "bitwise_and", "bitwise_or", "bitwise_xor")
    },
    **{
        name: _tensors_only(getattr(arithmetic, name))
        for name in ["logical_and", "logical_or", "logical_xor", "hypot", "gcd", "lcm"]
    },
    **{name: _tensor_first(getattr(arithmetic, name)) for name in ("fmod", "copysign")},
    **{
        names: _tensor_first(COMPARISONS[names[:2]])
        for names in ("eq", "ne not_equal", "lt less", "le less_equal", "gt greater", "ge greater_equal")
    },
}
_NEVER_IN_PLACE = "maximum minimum fmax fmin logaddexp logaddexp2"

ROWS = [
    *operator_rows(ARITHMETIC | COMPARISONS),
    *operator_rows(ARITHMETIC, in_place=True),
    *UNARY_ROWS,
    Row("Tensor.__pos__", arithmetic.positive),
    *(row for names, rule in _UNARY.items() for row in forms(names, rule)),
    *(row for name in _TESTS.split() for row in forms(name, getattr(arithmetic, name), mutable=False)),
    *(row for names, rule in _BINARY.items() for row in forms(names, rule, _PAIR)),
    *(
        Row(f"{name} Tensor.{name}", _tensors_only(getattr(arithmetic, name)), f"{_PAIR}, *, out=None")
        for name in _NEVER_IN_PLACE.split()
    ),
    *forms("add", add, f"{_PAIR}, last=None, *, alpha=None"),
    *forms("sub subtract", sub, f"{_PAIR}, last=None, *, alpha=None"),
    *forms("div divide", div, f"{_PAIR}, *, rounding_mode=None"),
    *forms("pow", _some_tensor(arithmetic.power), "input: x, exponent: y"),
    *forms("float_power", _some_tensor(arithmetic.float_power), "input: x, exponent: y", mutable=False),
    *forms("ldexp", ldexp, _PAIR, mutable=False),
    Row("frexp Tensor.frexp", arithmetic.frexp, "input: x"),
    Row("special.xlog1py", _some_tensor(arithmetic.xlog1py), _PAIR),
    Row("special.entr", unary("entr", _entropy, "float", REALS), "input: x"),
    Row("special.ndtr", unary("ndtr", lambda a: special.erfc(-a / 2**0.5) / 2, "float", REALS), "input: x"),
    *(Row(f"{name}_", in_place(_UNARY[name]), "input: x") for name in ("exp", "log", "sqrt", "floor", "ceil", "tanh")),
    Row("clamp_ clip_", in_place(clamp), "input: x, min=None, max=None"),
    Row("rsub", rsub, f"{_PAIR}, *, alpha=None"),
    *forms("angle", angle, mutable=False),
    *forms("addcmul", addcmul, "input: x, tensor1, tensor2, last=None, *, value=1"),
    *forms("addcdiv", addcdiv, "input: x, tensor1, tensor2, last=None, *, value=1"),
    *forms("lerp", lerp, "input: x, end: y, weight"),
    *forms("clamp clip", clamp, "input: x, min=None, max=None"),
    *forms("clamp_min", clamp, "input: x, min"),
    *forms("clamp_max", clamp, "input: x, max"),
    *forms("round", rounded, "input: x, *, decimals=None"),
    *forms("nan_to_num", selection.nan_to_num, "input: x, nan=0.0, posinf=None, neginf=None"),
    *forms("conj", arithmetic.conjugate, mutable=False),
    Row("complex", complex_numbers.from_parts),
    Row("polar", complex_numbers.polar, "abs: length, angle"),
    Row("view_as_complex", complex_numbers.from_pairs, "input: x", note="The result is a copy."),
    Row("view_as_real", complex_numbers.to_pairs, "input: x", note="The result is a copy."),
    Routine("testing.assert_close testing.assert_allclose", assert_close),
    *(Row(f"special.{name}", arithmetic.FLOATING[name], "input: x") for name in ("expm1", "log1p")),
    Row("special.erfinv", arithmetic.erfinv, "input: x"),
    Row("special.digamma special.psi", arithmetic.digamma, "input: x"),
    Row("special.gammaln", arithmetic.lgamma, "input: x"),
    Row("real", arithmetic.real, "input: x"),
    Row("imag", arithmetic.imag, "input: x"),
    ComputedProperty("Tensor.real", arithmetic.real),
    ComputedProperty("Tensor.imag", arithmetic.imag),
    Row("where", where, "condition, input: x = None, other: y = None"),
    Row("Tensor.where", selection.select, "input: x, condition, other: y"),
    Row("isclose Tensor.isclose", selection.isclose, _CLOSE),
    Row("allclose Tensor.allclose", selection.allclose, _CLOSE),
    Row("equal Tensor.equal", selection.array_equal, _PAIR, note="One bool for the whole; `eq` compares elements."),
]
