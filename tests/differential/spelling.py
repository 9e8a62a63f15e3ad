"""Spelling values, tensors and calls as the source text of each framework."""

import itertools
import math

DEFAULT_FLOAT = {"np": "float64", "torch": "float32", "tf": "float32"}
DEFAULT_INT = {"np": "int64", "torch": "int64", "tf": "int32"}
BINARY = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@",
    "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
UNARY = {"neg": "-", "pos": "+", "invert": "~"}


class Code(str):
    """Source text that is pasted as it stands, where a plain string would be quoted."""


class Tensor(Code):
    """The source of a tensor, safe to follow with `.method()`, with the shape and dtype that it has."""

    def __new__(cls, text, shape, dtype):
        self = super().__new__(cls, text)
        self.shape, self.dtype = tuple(shape), dtype
        self.rank, self.size = len(shape), math.prod(shape)
        return self


def spell(value):
    if isinstance(value, Code):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return "..." if value is Ellipsis else repr(value)


def spell_index(index):
    """What stands between the square brackets."""
    if isinstance(index, tuple) and index:
        return ", ".join(map(spell_index, index)) + "," * (len(index) == 1)
    if isinstance(index, slice):
        bounds = (index.start, index.stop) if index.step is None else (index.start, index.stop, index.step)
        return ":".join("" if bound is None else spell(bound) for bound in bounds)
    return spell(index)


def spell_dtype(dialect, dtype):
    return Code(f"{dialect}.{dtype}")


def spell_operator(name, first, *rest):
    """The syntax that calls the method `__name__` on `first`; a form that writes ends by showing what it wrote to."""
    left = spell(first)
    if name == "getitem":
        return f"{left}[{spell_index(rest[0])}]"
    if name == "setitem":
        return f"x = {left}; x[{spell_index(rest[0])}] = {spell(rest[1])}; x"
    if name == "contains":
        return f"{spell(rest[0])} in {left}"
    if name in UNARY:
        return UNARY[name] + left
    if name in BINARY:
        return f"{left} {BINARY[name]} {spell(rest[0])}"
    if name[0] == "r" and name[1:] in BINARY:
        right = spell(rest[0])
        return f"{f'({right})' if right[0] == '-' else right} {BINARY[name[1:]]} {left}"
    if name[0] == "i" and name[1:] in BINARY:
        return f"x = {left}; x {BINARY[name[1:]]}= {spell(rest[0])}; x"
    return f"{'list' if name == 'iter' else name}({', '.join(map(spell, (first, *rest)))})"


def _prime_above(count):
    return next(n for n in itertools.count(max(count + 1, 7)) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def _elements(dialect, count, dtype, values):
    """A flat tensor of the default float or integer type, or of booleans."""
    point = "." if "float" in dtype or "complex" in dtype else ""
    counter = f"{dialect}.{'range' if dialect == 'tf' else 'arange'}"
    ramp, prime = f"{counter}({count}{point})", _prime_above(count)
    if dtype == "bool":
        return f"{ramp} % 3 != 1"
    if isinstance(values, range):
        shift = f" + {values.start}" if values.start > 0 else f" - {-values.start}" if values.start else ""
        stride = next(step for step in (5, 3, 7, 11) if len(values) % step) if values else 1
        return f"{ramp} * {stride} % {max(len(values), 1)}{shift}"
    # Multiplying by 5 modulo a prime shuffles without repeating, so sorts and argmaxes have no ties.
    shuffled = f"{ramp} * 5 % {prime}"
    signed = shuffled if dtype.startswith("uint") else f"{shuffled} - {prime // 2}"
    return {
        "ramp": ramp,
        "positive": f"{counter}(1{point}, {count + 1}{point})",
        "signed": signed,
        "fractions": f"({signed}) / 4" if point else signed,
        "unit": f"({shuffled} + 1) / {prime + 1}" if point else f"{ramp} % 2",
        "ties": f"{ramp} * 5 % 3",
    }[values]


def spell_ones(dialect, shape, dtype):
    typed = "" if dtype == DEFAULT_FLOAT[dialect] else f", dtype={dialect}.{dtype}"
    return f"{dialect}.ones({spell(list(shape) if dialect == 'tf' else shape)}{typed})"


def build_tensor(dialect, shape, dtype, values):
    shape = tuple(shape)
    if 0 in shape or values == "ones":
        return Tensor(spell_ones(dialect, shape, dtype), shape, dtype)
    flat = _elements(dialect, math.prod(shape), dtype, values)
    text = f"({flat})" if " % " in flat else flat
    if len(shape) != 1:
        sizes = ", ".join(map(str, shape))
        text = f"tf.reshape({flat}, [{sizes}])" if dialect == "tf" else f"{text}.reshape({sizes or '()'})"
    if dtype not in ("bool", DEFAULT_FLOAT[dialect], DEFAULT_INT[dialect]):
        casts = {"np": "{}.astype(np.{})", "torch": "{}.to(torch.{})", "tf": "tf.cast({}, tf.{})"}
        text = casts[dialect].format(text, dtype)
    return Tensor(text, shape, dtype)


def build_constant(dialect, data, dtype=None):
    shape, element = [], data
    while isinstance(element, list | tuple):
        shape.append(len(element))
        element = element[0] if element else 0.0
    inferred = {bool: "bool", int: DEFAULT_INT[dialect], str: "string"}.get(type(element), DEFAULT_FLOAT[dialect])
    maker = {"np": "np.array", "torch": "torch.tensor", "tf": "tf.constant"}[dialect]
    typed = "" if dtype in (None, inferred) else f", dtype={dialect}.{dtype}"
    return Tensor(f"{maker}({spell(data)}{typed})", shape, dtype or inferred)
