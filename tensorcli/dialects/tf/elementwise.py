"""TensorFlow's elementwise functions and operators."""

from __future__ import annotations

from functools import reduce

from tensorcli.binding.operators import ARITHMETIC, COMPARISONS, UNARY_ROWS, operator_rows
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.creation import convert, on_entries
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.shapes import same_dtype
from tensorcli.ops import arithmetic, selection
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.complex_numbers import from_parts
from tensorcli.ops.elementwise import INEXACT, Kernel, binary, require_fits, unary
from tensorcli.ops.masks import argwhere
from tensorcli.ops.promotion import promoted
from tensorcli.ops.types import Axes, Copies, Joined
from tensorcli.values import Array, Failure, Tensor, absent, build, dtypes, fail, np, operand, view, warn


def add(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast. Unlike +, it settles the dtype of its first argument before it looks at the second."""
    return arithmetic.add(x if in_graph_mode() or x.literal is None or y.node is not None else convert(x), y)


def add_n(inputs: Joined) -> Tensor:
    """The sum of tensors that all have one shape. Nothing broadcasts."""
    if not inputs:
        fail("join-empty", "add_n needs at least one tensor", raises="ValueError")
    if isinstance(inputs, Copies):
        return absent(inputs[0].shape, inputs[0].dtype)
    for other in inputs[1:]:
        same_shape(inputs[0], other, "add_n does not broadcast")
    return reduce(arithmetic.add, inputs)


def _equality(x: Tensor, y: Tensor, wanted: bool) -> object:
    """The shapes broadcast; where they cannot, the answer is one scalar. Graph tensors compare by identity."""
    if in_graph_mode():
        return (x is y) == wanted
    promoted(x, y)
    try:
        return (arithmetic.equal if wanted else arithmetic.not_equal)(x, y)
    except Failure:
        return build((), "bool", lambda: not wanted)


def _times(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast. Unlike tf.multiply, * takes a mask, and then gives a mask."""
    if x.dtype == y.dtype == "bool":
        return arithmetic.logical_and(x, y)
    mask = next((side for side in (x, y) if side.dtype == "bool" and side.literal is None), None)
    if mask is None or x.literal is not None or in_graph_mode() or "string" in (x.dtype, y.dtype):
        return arithmetic.multiply(x, y)
    broadcast(x, y)  # while the operands still have their names
    named = operand(mask, "the mask")
    hints = [f"to mask numbers, convert it first: tf.cast({named.name}, tf.{(y if mask is x else x).dtype})"]
    warn("dtype", f"{named.name} is bool, so TensorFlow makes this product bool too", named, hints=hints)
    return cast(arithmetic.multiply(cast(x, "int32"), cast(y, "int32")), "bool")


def truediv(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast, and integers give floats."""
    if dtypes.kind(promoted(x, y)) == "u":  # a negative number wraps around before it becomes a float
        x, y = same_dtype([x, y])
    return arithmetic.divide(x, y)


def div(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast. As in Python 2, integers give their floored quotient."""
    return (arithmetic.floor_divide if dtypes.is_integer(promoted(x, y)) else arithmetic.divide)(x, y)


def clip_by_value(t: Tensor, clip_value_min: Tensor, clip_value_max: Tensor) -> Tensor:
    """Both bounds broadcast to the tensor, which keeps its shape."""
    dtype = promoted(t, clip_value_min, clip_value_max)
    require_fits(t, broadcast(t, clip_value_min, clip_value_max))
    return arithmetic.maximum(arithmetic.minimum(cast(t, dtype), clip_value_max), clip_value_min)


def where(condition: Tensor, x: Tensor | None = None, y: Tensor | None = None) -> object:
    """The condition and both choices broadcast. Without choices: the indices of the true elements, [count, rank]."""
    choices = selection.given_both(x, y)
    if choices is not None:
        return selection.select(condition, *choices)
    if not condition.rank:
        fail("rank", "a scalar has no positions to list", operand(condition), at_run=True)
    return argwhere(condition)


def where_v1(condition: Tensor, x: Tensor | None = None, y: Tensor | None = None) -> object:
    """Both choices have one shape. The condition has it too, or is a scalar, or a vector that picks whole rows."""
    if x is None or y is None:
        return where(condition, x, y)
    same_shape(x, y, "the 1.x where does not broadcast")
    if condition.rank == 1 < x.rank:
        same_shape(condition, view(x, x.shape[:1], lambda a: np.empty(len(a), a.dtype)), "a vector picks whole rows")
        shape = (*condition.shape, *[1] * (x.rank - 1))
        condition = view(condition, shape, lambda a: a.reshape(shape))
    elif condition.rank:
        same_shape(condition, x, "the 1.x where does not broadcast")
    return selection.select(condition, x, y)


def make_complex(real: Tensor, imag: Tensor) -> Tensor:
    """The two parts broadcast."""
    return from_parts(convert(real), convert(imag))


def clip_by_norm(t: Tensor, clip_norm: Tensor, axes: Axes | None = None) -> Tensor:
    """The shape is kept, and the tensor is scaled down to a norm over `axes`."""
    dtype = promoted(t, clip_norm)
    if not dtypes.is_float(dtype):
        fail("dtype", f"only floats can be scaled to a norm, not {dtype}", operand(t))
    require_fits(t, broadcast(t, clip_norm), clip_norm)
    over = None if axes is None else axes_of(t, axes)

    def kernel(a: Array, limit: Array) -> object:
        return a * limit / np.maximum(np.sqrt((a * a).sum(over, keepdims=True)), limit)

    return build(t.shape, dtype, kernel, t, cast(clip_norm, dtype))


def _shift(name: str) -> Kernel:
    return lambda a, b: getattr(np, name)(a, np.clip(b, 0, 8 * a.itemsize - 1))


def _everywhere(names: str) -> str:
    return " ".join(f"{name} math.{name}" for name in names.split())


def _moved(names: str) -> str:
    """Names that 2.x has only under `math`."""
    return " ".join(f"math.{name} compat.v1.{name}" for name in names.split())


_FLOATING = arithmetic.FLOATING
_UNARY = {
    **{_everywhere(name): _FLOATING[name] for name in ["exp", "sqrt", "sin", "cos", "tan", "sinh", "cosh"]},
    **{_everywhere(f"a{name}"): _FLOATING[f"arc{name}"] for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{_everywhere(name): getattr(arithmetic, name) for name in ["negative", "sign", "square", "floor", "logical_not"]},
    **{_moved(name): _FLOATING[name] for name in ("log", "log1p", "expm1")},
    **{
        _moved(name): getattr(arithmetic, name)
        for name in ["ceil", "rint", "reciprocal", "rsqrt", "erf", "erfc", "lgamma"]
    },
    **{_moved(f"is_{name}"): getattr(arithmetic, f"is{name}") for name in ("nan", "inf", "finite")},
    _everywhere("abs"): arithmetic.absolute,
    _everywhere("round"): arithmetic.rounded,
    _everywhere("tanh") + " nn.tanh": _FLOATING["tanh"],
    _moved("conj"): arithmetic.conjugate,
    "math.reciprocal_no_nan": unary("reciprocal_no_nan", lambda a: np.where(a == 0, 0, 1 / a), takes=INEXACT),
    _moved("digamma"): arithmetic.digamma,
    "math.erfinv": arithmetic.erfinv,
    "bitwise.invert": unary("invert", takes="i u"),
}
_SAME_NAME = (
    "subtract multiply maximum minimum equal not_equal less less_equal greater greater_equal logical_and logical_or"
)
_BINARY = {
    **{_everywhere(name): getattr(arithmetic, name) for name in _SAME_NAME.split()},
    **{f"bitwise.{name}": binary(name, takes="i u") for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    **{_moved(name): getattr(arithmetic, name) for name in ("logical_xor", "squared_difference")},
    **{f"math.{name}": getattr(arithmetic, name) for name in ("xlogy", "multiply_no_nan")},
    "math.divide_no_nan compat.v1.div_no_nan": arithmetic.divide_no_nan,
    _everywhere("add"): add,
    "math.xdivy": binary("xdivy", lambda a, b: np.where(a == 0, 0, a / b), takes=INEXACT),
    "math.xlog1py": arithmetic.xlog1py,
    **{f"bitwise.{name}": binary(name, _shift(name), takes="i u") for name in ("left_shift", "right_shift")},
    _everywhere("pow"): arithmetic.power,
    _everywhere("truediv divide"): truediv,
    "realdiv": binary("realdiv", "divide", takes=INEXACT),
    _moved("floordiv") + " compat.v1.floor_div": arithmetic.floor_divide,
    _moved("floormod mod"): arithmetic.remainder,
    "truncatediv": arithmetic.truncate_divide,
    "truncatemod": arithmetic.fmod,
    "compat.v1.div": div,
}
_OPERATORS = {
    name: rule for name, rule in (ARITHMETIC | COMPARISONS).items() if name not in ("eq", "ne", "lshift", "rshift")
}
_ALSO_SPARSE = ("abs", "negative", "sign", "square", "sqrt", "tanh", "math.erf")
_CHOICES = "condition, x=None, y=None, name: _ = None"

ROWS = [
    *operator_rows(_OPERATORS | {"mul": _times, "truediv": truediv}),
    *UNARY_ROWS,
    Row("Tensor.__eq__", _equality, "x, y", wanted=True),
    Row("Tensor.__ne__", _equality, "x, y", wanted=False),
    *(
        Row(names, on_entries(rule) if names.split()[0] in _ALSO_SPARSE else rule, "x, name: _ = None")
        for names, rule in _UNARY.items()
    ),
    *(Row(names, rule, "x, y, name: _ = None") for names, rule in _BINARY.items()),
    *(Row(_moved(name), getattr(arithmetic, name), "input: x, name: _ = None") for name in ("real", "imag", "angle")),
    Row(_everywhere("atan2"), arithmetic.arctan2, "y: x, x: y, name: _ = None"),
    Row(_everywhere("scalar_mul"), arithmetic.multiply, "scalar: x, x: y, name: _ = None"),
    Row(_everywhere("add_n"), add_n, "inputs, name: _ = None"),
    Row(_moved("accumulate_n"), add_n, "inputs, shape=None, tensor_dtype=None, name: _ = None"),
    Row("math.nextafter", arithmetic.nextafter, "x1: x, x2: y, name: _ = None"),
    Row("clip_by_value", clip_by_value, "t, clip_value_min, clip_value_max, name: _ = None"),
    Row("clip_by_norm", clip_by_norm, "t, clip_norm, axes=None, name: _ = None"),
    Row("complex dtypes.complex", make_complex, "real, imag, name: _ = None"),
    Row("where compat.v1.where_v2", where, _CHOICES),
    Row("compat.v1.where", where_v1, _CHOICES),
]
