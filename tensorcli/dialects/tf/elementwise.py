"""TensorFlow's elementwise functions and operators."""

from __future__ import annotations

from functools import reduce

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.operators import ARITHMETIC, COMPARISONS, UNARY_ROWS, operator_rows
from tensorcli.dialects.rows import Row
from tensorcli.dialects.tf.creation import convert
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.ops import arithmetic, selection
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.elementwise import INEXACT, binary, require_fits, unary
from tensorcli.ops.masks import argwhere
from tensorcli.ops.promotion import promoted
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import Failure, Tensor, build, dtypes, fail, np, operand, require_equal, view


def _same_shape(x: Tensor, y: Tensor, rule: str) -> Shape:
    sizes = [require_equal(left, right) for left, right in zip(x.shape, y.shape)]
    bad = [axis for axis, size in enumerate(sizes) if size is None]
    if bad or x.rank != y.rank:
        first, second = operand(x, "the first"), operand(y, "the other")
        fail(
            "shape-mismatch",
            f"{rule}: {first.name} is {shape_text(x.shape)} and {second.name} is {shape_text(y.shape)}",
            first,
            second,
            figure=Comparison(first, second, bad, rule),
            clash=Clash(x.shape[bad[0]], y.shape[bad[0]]) if bad else None,
        )
    return tuple(size for size in sizes if size is not None)


def add(x: Tensor, y: Tensor) -> Tensor:
    """The shapes broadcast. Unlike +, it settles the dtype of its first argument before it looks at the second."""
    return arithmetic.add(x if in_graph_mode() or x.literal is None or y.node is not None else convert(x), y)


def add_n(inputs: list[Tensor]) -> Tensor:
    """The sum of tensors that all have one shape. Nothing broadcasts."""
    if not inputs:
        fail("join-empty", "add_n needs at least one tensor", raises="ValueError")
    for other in inputs[1:]:
        _same_shape(inputs[0], other, "add_n does not broadcast")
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
    return argwhere(condition)


def where_v1(condition: Tensor, x: Tensor | None = None, y: Tensor | None = None) -> object:
    """Both choices have one shape. The condition has it too, or is a scalar, or a vector that picks whole rows."""
    if x is None or y is None:
        return where(condition, x, y)
    _same_shape(x, y, "the 1.x where does not broadcast")
    if condition.rank == 1 < x.rank:
        _same_shape(condition, view(x, x.shape[:1], lambda a: np.empty(len(a), a.dtype)), "a vector picks whole rows")
        shape = (*condition.shape, *[1] * (x.rank - 1))
        condition = view(condition, shape, lambda a: a.reshape(shape))
    elif condition.rank:
        _same_shape(condition, x, "the 1.x where does not broadcast")
    return selection.select(condition, x, y)


def make_complex(real: Tensor, imag: Tensor) -> Tensor:
    """The two parts broadcast."""
    dtype = promoted(convert(real), convert(imag))
    if dtype not in ("float32", "float64"):
        fail("dtype", f"the parts of a complex number are float32 or float64, not {dtype}", operand(real))
    return build(broadcast(real, imag), f"complex{16 * dtypes.itemsize(dtype)}", lambda a, b: a + 1j * b, real, imag)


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
    "bitwise.invert": unary("invert", takes="i u"),
}
_SAME_NAME = (
    "subtract multiply divide maximum minimum equal not_equal less less_equal greater greater_equal logical_and"
    " logical_or"
)
_BINARY = {
    **{_everywhere(name): getattr(arithmetic, name) for name in _SAME_NAME.split()},
    **{f"bitwise.{name}": binary(name, takes="i u") for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    **{_moved(name): getattr(arithmetic, name) for name in ("logical_xor", "squared_difference")},
    **{f"math.{name}": getattr(arithmetic, name) for name in ("xlogy", "multiply_no_nan")},
    "math.divide_no_nan compat.v1.div_no_nan": arithmetic.divide_no_nan,
    _everywhere("add"): add,
    _everywhere("pow"): arithmetic.power,
    _everywhere("truediv"): arithmetic.divide,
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
_CHOICES = "condition, x=None, y=None, name: _ = None"

ROWS = [
    *operator_rows(_OPERATORS),
    *UNARY_ROWS,
    Row("Tensor.__eq__", _equality, "x, y", wanted=True),
    Row("Tensor.__ne__", _equality, "x, y", wanted=False),
    *(Row(names, rule, "x, name: _ = None") for names, rule in _UNARY.items()),
    *(Row(names, rule, "x, y, name: _ = None") for names, rule in _BINARY.items()),
    *(Row(_moved(name), getattr(arithmetic, name), "input: x, name: _ = None") for name in ("real", "imag", "angle")),
    Row(_everywhere("atan2"), arithmetic.arctan2, "y: x, x: y, name: _ = None"),
    Row(_everywhere("scalar_mul"), arithmetic.multiply, "scalar: x, x: y, name: _ = None"),
    Row(_everywhere("add_n"), add_n, "inputs, name: _ = None"),
    Row("clip_by_value", clip_by_value, "t, clip_value_min, clip_value_max, name: _ = None"),
    Row("complex dtypes.complex", make_complex, "real, imag, name: _ = None"),
    Row("where compat.v1.where_v2", where, _CHOICES),
    Row("compat.v1.where", where_v1, _CHOICES),
]
