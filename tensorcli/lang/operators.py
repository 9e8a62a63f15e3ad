"""Arithmetic, comparison and truth, for every kind of value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

from tensorcli.lang.frames import seen
from tensorcli.lang.guards import check_bits, check_length, check_nested, checked
from tensorcli.lang.joining import join, join_all, scalar_kind
from tensorcli.lang.natives import HOST_ERRORS, NativeType, Union, python_error, type_error, unknown_of
from tensorcli.shapes import Expr, Size, Symbol, Traced, at_most, bounds, equal, less, made, product, symbol, symbols_in
from tensorcli.shapes import substitute as bind
from tensorcli.shapes.shares import share_of
from tensorcli.values import (
    Indexed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    limits,
    unsupported,
)
from tensorcli.values.assuming import Preferences, note_assumption
from tensorcli.values.data_sizes import is_lost_count, note_comparison
from tensorcli.values.modules import Module
from tensorcli.values.numbers import PlainNumber, specimen
from tensorcli.values.objects import View, single_out
from tensorcli.values.open_tensor import Cases, ShapeOf, is_unranked
from tensorcli.values.trials import in_each_case

SYMBOLIC_STEPS = 4  # what arithmetic on symbols costs
_NUMBERS = frozenset({int, Traced, float, bool})
_HOST = {
    name: getattr(operator, f"__{name}__")
    for name in "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift eq ne lt le gt ge".split()  # noqa: SIM905
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_DECIDE: dict[str, Callable[[Size, Size], bool | None]] = {
    "eq": equal,
    "ne": lambda left, right: None if (same := equal(left, right)) is None else not same,
    "lt": less,
    "le": at_most,
    "gt": lambda left, right: less(right, left),
    "ge": lambda left, right: at_most(right, left),
}


class Undecided(Unknown):
    """A comparison of sizes that their symbols leave open."""

    def __init__(self, how: str, left: Size, right: Size) -> None:
        super().__init__("it depends on a symbolic size", bool)
        self.how = how
        self.left = left
        self.right = right
        self.lost = any(map(is_lost_count, symbols_in(left) | symbols_in(right)))
        self.by_luck = note_comparison(left, right) and how == "eq"

    def depends_on(self, counter: Symbol) -> bool:
        return symbols_in(self.left) | symbols_in(self.right) == {counter}

    def is_linear(self) -> bool:
        sides = (side.terms for side in (self.left, self.right) if isinstance(side, Expr))
        return all(len(atoms) < 2 and isinstance(atom, Symbol) for terms in sides for atoms in terms for atom in atoms)

    def answer(self, bindings: Mapping[Symbol, Size]) -> bool | None:
        return _DECIDE[self.how](bind(self.left, bindings), bind(self.right, bindings))


class Quotient(Unknown):
    """The float that `size / 2` or `size * 0.5` gives, which `int` makes a size again."""

    def __init__(self, top: Size, bottom: Size) -> None:
        super().__init__("it depends on a symbolic size", float)
        self.top = top
        self.bottom = bottom


def _leading_tensor(*operands: object) -> Tensor | SparseTensor | None:
    tensors = [item for item in operands if isinstance(item, Tensor | SparseTensor)]
    return max(tensors, key=lambda tensor: tensor.dialect.priority) if tensors else None


def _in_graph(*operands: object) -> bool:
    return any(isinstance(item, Tensor | Unknown) and item.node is not None for item in operands)


def special_method(value: object, name: str) -> Any:
    """A special method that the program's class or one of ours defines."""
    if isinstance(value, Object):
        for owner in type(value).__mro__:
            if name in vars(owner):
                return getattr(value, name) if issubclass(owner, Object) else None
    return None


def binary(name: str, left: Any, right: Any) -> Any:
    """`name` is an operator's special name without its underscores: "add", "matmul", "lt"."""
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return _on_numbers(name, left, right)
    if type(left) is Tensor and (type(right) is Tensor or type(right) in _NUMBERS):
        leads = type(right) is Tensor and right.dialect.priority > left.dialect.priority
        return _on_tensor(name, right if leads else left, left, right)
    if name == "mod" and isinstance(left, str | bytes):
        unsupported("this way of formatting with % is not supported")
    reflected = _MIRRORED.get(name) or f"r{name}"
    order = [(left, name, right), (right, reflected, left)]
    if (
        isinstance(left, Object)
        and isinstance(right, type(left))
        and f"__{reflected}__" in vars(type(right))
        and type(left) is not type(right)
    ):
        order.reverse()  # a subclass goes first
    for owner, method, other in order:
        special = None if isinstance(left, Tensor | Unknown) else special_method(owner, f"__{method}__")
        if special is not None and not isinstance(other, Unknown) and (result := special(other)) is not NotImplemented:
            return result
    if (isinstance(left, Cases) or isinstance(right, Cases)) and not _in_graph(left, right):
        return in_each_case(binary, name, left, right)  # first, since an open tensor's library may be the leading one
    tensor = _leading_tensor(left, right)
    if tensor is not None:
        return _on_tensor(name, tensor, left, right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _on_unknown(name, left, right)
    if isinstance(left, OpenList) or isinstance(right, OpenList):
        return _on_open_list(name, left, right)
    base = getattr(type(left), "_unfollowed", None) or getattr(type(right), "_unfollowed", None)
    if base and name in ("eq", "ne") and left is not right and left is not None and right is not None:
        return base.derived(bool)  # it may define equality, as an enumeration does
    if name == "ne" and (special_method(left, "__eq__") or special_method(right, "__eq__")):
        return negate(binary("eq", left, right))
    if name == "or" and all(side is None or isinstance(side, type | NativeType | Union) for side in (left, right)):
        return Union(part for side in (left, right) for part in (side if isinstance(side, Union) else [side]))
    if isinstance(left, View) or isinstance(right, View):
        left, right = (_as_set(side) for side in (left, right))
    if name in _MIRRORED and isinstance(left, list | tuple) and isinstance(right, list | tuple):
        check_nested(left)
        return _on_sequences(name, left, right)
    if name in ("eq", "ne") and isinstance(left, dict) and isinstance(right, dict):
        if left.keys() != right.keys():
            return name == "ne"
        return binary(name, list(dict.values(left)), [dict.get(right, key) for key in dict.keys(left)])
    if isinstance(left, Expr) or isinstance(right, Expr):
        return _on_symbols(name, left, right)
    _check_growth(name, left, right)
    return checked(_on_host(name, left, right))


def _as_set(value: Any) -> Any:
    if not isinstance(value, View | list | tuple):
        return value
    try:
        check_nested(value)
        return set(value)
    except TypeError:
        unsupported("this operation on a dict's view is not supported")


def _on_host(name: str, left: Any, right: Any) -> Any:
    if isinstance(left, Object):
        single_out(left)
    try:
        return _HOST[name](left, right)
    except HOST_ERRORS as error:
        if any(isinstance(side, Object) and not side._complete for side in (left, right)):
            unsupported(f"this operator is not supported between {type(left).__name__} and {type(right).__name__}")
        python_error(error)


def _on_numbers(name: str, left: Any, right: Any) -> Any:
    if name in ("mul", "pow", "lshift") and isinstance(left, int) and isinstance(right, int):
        if name == "mul":
            check_bits(left.bit_length() + right.bit_length() - 1)
        elif name == "lshift":
            check_bits(int(right) if left else 0)
        elif right >= 0:
            check_bits((left.bit_length() - 1) * int(right))
            return checked(made(int(left) ** int(right), "**", left, right))
    result = _on_host(name, left, right)
    if isinstance(result, int) and result.bit_length() > limits.INTEGER_BITS:
        check_bits(result.bit_length())
    return result


def _check_growth(name: str, left: Any, right: Any) -> None:
    sequence, other = (left, right) if isinstance(left, str | bytes | list | tuple) else (right, left)
    if isinstance(sequence, str | bytes | list | tuple):
        what = "list" if isinstance(sequence, list | tuple) else "string"
        if name == "mul" and isinstance(other, int):
            check_length(len(sequence) * int(other), what)
        elif name == "add" and isinstance(other, str | bytes | list | tuple):
            check_length(len(sequence) + len(other), what)


def is_text_scalar(value: object) -> bool:
    """An element of a NumPy array of strings, which is a Python string too."""
    return isinstance(value, Tensor) and value.scalar and value.dtype == "string"


def as_text(value: Any) -> Any:
    if not is_text_scalar(value):
        return value
    return Unknown("it depends on data", str) if value.data is None else str(value.data.item())


def _on_tensor(name: str, tensor: Tensor | SparseTensor, left: Any, right: Any) -> Any:
    other = right if tensor is left else left
    if name in ("add", "mul", "mod") and is_text_scalar(tensor) and not getattr(other, "shape", None):
        return binary(name, as_text(left), as_text(right))
    if name in ("eq", "ne") and other is None and tensor.dialect.traits.equals_none:
        return name == "ne"
    if name == "mul" and isinstance(other, list | tuple | str) and isinstance(tensor, Tensor):
        # A sequence times an integer scalar repeats the sequence.
        repeats = tensor.count == 1 if tensor.dialect.traits.one_element_is_scalar else tensor.scalar
        if repeats and "int" in tensor.dtype and (other is left or tensor.dialect.traits.repeats_lists):
            return binary("mul", other, tensor.dialect.operate("__index__", tensor))
        if repeats and "float" in tensor.dtype and tensor.dialect.traits.plain_arrays:
            type_error(f"a {type(other).__name__} cannot be repeated by a {tensor.dtype}")
    return tensor.dialect.operate(f"__{name}__", left, right)


def _on_unknown(name: str, left: Any, right: Any) -> Any:
    unknowns = [side for side in (left, right) if isinstance(side, Unknown)]
    for side in unknowns:
        if is_unranked(side) and left is not None and right is not None:
            return side.dialect.operate(f"__{name}__", left, right)
    if name == "add" and isinstance(right, ShapeOf) and type(left) is tuple and all(isinstance(n, Size) for n in left):
        return right.after(left)
    cause = min(unknowns, key=lambda side: (side.kind is not None, isinstance(side, PlainNumber)))
    if isinstance(cause, PlainNumber) and any(
        side is None or type(side) in (str, list, tuple) for side in (left, right)
    ):
        _on_host(name, specimen(left), specimen(right))  # for its errors
    kinds = {scalar_kind(left), scalar_kind(right)}
    if cause.kind is None:
        other = right if cause is left else left
        return cause.derived(shape=cause.shape if scalar_kind(other) else None)
    if name in _MIRRORED:
        return name == "ne" if name in ("eq", "ne") and (left is None or right is None) else cause.derived(bool)
    if None in kinds:
        items = left if isinstance(left, list) else right
        if name == "mul" and isinstance(items, list) and len(items) == 1:
            return OpenList(symbol(low=0), items[0])
        return cause.derived()
    letters = [len(side) if isinstance(side, str) else getattr(side, "letters", None) for side in (left, right)]
    if name == "add" and None not in letters:
        return cause.lettered(sum(filter(None, letters)))
    if kinds == {bool} and name in ("and", "or", "xor"):
        return cause.derived(bool)
    return cause.derived(str if str in kinds else float if float in kinds or name == "truediv" else int)


def _on_open_list(name: str, left: Any, right: Any) -> OpenList | Unknown:
    if name == "add" and isinstance(left, list | OpenList) and isinstance(right, list | OpenList):
        counts = [len(side) if isinstance(side, list) else side._count for side in (left, right)]
        items = [item for side in (left, right) for item in (side if isinstance(side, list) else [side.sample])]
        return OpenList(counts[0] + counts[1], join_all(items))
    return Unknown("the length of the list is not known", bool if name in _MIRRORED else None)


def _on_sequences(name: str, left: Any, right: Any) -> Any:
    if name in ("eq", "ne") and (isinstance(left, list) != isinstance(right, list) or len(left) != len(right)):
        return name == "ne"
    if {*map(type, left), *map(type, right)} <= _NUMBERS:
        return _HOST[name](list(left), list(right))
    open_answer = None
    for first, second in zip(left, right):
        current().spend()
        same = True if first is second and not isinstance(first, Unknown) else binary("eq", seen(first), seen(second))
        answer = truth(same)
        if answer is False:
            return name == "ne" if name in ("eq", "ne") else open_answer or binary(name, first, second)
        if answer is None:
            open_answer = unknown_of(same, bool)
    return open_answer or _HOST[name](len(left), len(right))


def _is_modest(size: Size) -> bool:
    """The bounds of a symbolic size are floats, so its numbers must stay well within their range."""
    numbers = [size] if isinstance(size, int) else [*size.terms.values(), *bounds(size)]
    return all(not isinstance(number, int) or number.bit_length() <= limits.AXIS_BITS for number in numbers)


def _on_symbols(name: str, left: Any, right: Any) -> Any:
    current().spend(SYMBOLIC_STEPS)
    if all(isinstance(side, int | Expr) and _is_modest(side) for side in (left, right)):
        if name in _DECIDE:
            answer = _DECIDE[name](left, right)
            return Undecided(name, left, right) if answer is None else answer
        if name in ("floordiv", "mod", "truediv") and equal(right, 0) is None:
            note_assumption()
        if name in ("add", "sub", "mul", "floordiv", "mod"):
            return _on_host(name, left, right)
        if name == "pow" and isinstance(right, int) and 0 <= right <= 8:
            return product([left] * right)
        if name == "truediv" and bounds(left)[0] >= 0 and bounds(right)[0] > 0:
            return Quotient(left, right)
    size, other = (left, right) if isinstance(left, Expr) else (right, left)
    if name == "mul" and type(other) is float and 0 < other < 1024 and bounds(size)[0] >= 0:
        top, bottom = other.as_integer_ratio()  # no rounding comes in with a short fraction
        if bottom <= 64:
            return Quotient(size * top, bottom)
        if not any(found.name for found in symbols_in(size)):
            return Quotient(share_of(size, other), 1)
    if name == "mul" and isinstance(other, list) and len(other) == 1 and bounds(size)[0] >= 0:
        return OpenList(size, other[0])
    if name in ("eq", "ne") and scalar_kind(other) in (None, str):
        return name == "ne"
    return _on_unknown(name, *(unknown_of(side, int) if isinstance(side, Expr) else side for side in (left, right)))


def unary(name: str, value: Any) -> Any:
    """`name` is "neg", "pos", "invert" or "abs"."""
    if isinstance(value, Tensor | SparseTensor) or is_unranked(value):
        return value.dialect.operate(f"__{name}__", value)
    if isinstance(value, Cases):
        return in_each_case(unary, name, value)
    if isinstance(value, Unknown):
        return value.derived(value.kind, value.shape)
    if isinstance(value, Expr):
        if name == "abs":
            return value if bounds(value)[0] >= 0 else join(value, -value)
        return {"neg": -value, "pos": value, "invert": -value - 1}[name]
    if isinstance(value, Object) and not value._complete and not special_method(value, f"__{name}__"):
        unsupported(f"this operator is not supported on a {type(value).__name__}")
    try:
        return getattr(operator, name)(value)
    except HOST_ERRORS as error:
        python_error(error)


def truth(value: Any) -> bool | None:
    """None when it is not known."""
    if value is True or value is False:
        return value
    if isinstance(value, Unknown):
        choose = current().state(Preferences).choose
        return choose(value) if choose else None
    if isinstance(value, Expr):
        return _DECIDE["ne"](value, 0)
    if isinstance(value, Tensor):
        return truth(value.dialect.operate("__bool__", value))
    if isinstance(value, Indexed):
        return truth(value._count)
    special = special_method(value, "__bool__") or special_method(value, "__len__")
    if special is not None:
        return truth(special())
    return bool(value)


def condition_of(value: Any) -> Any:
    """`value` in the form that explains why its truth is not known."""
    return Undecided("ne", value, 0) if isinstance(value, Expr) else value


def negate(value: Any) -> Any:
    answer = truth(value)
    if answer is not None:
        return not answer
    value = condition_of(value)
    if isinstance(value, Undecided):
        opposite = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}[value.how]
        return Undecided(opposite, value.left, value.right)
    return value.derived(value.kind and bool) if isinstance(value, Unknown) else Unknown("it depends on data", bool)


def identical(left: Any, right: Any) -> Any:
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Unknown) and side is not other:
            typed = isinstance(side, Cases) or any(fact is not None for fact in (side.kind, side.shape, side.node))
            return False if other is None and typed else side.derived(side.kind and bool)
    if isinstance(left, Traced) or isinstance(right, Traced):
        return scalar_kind(left) is scalar_kind(right) and left == right
    if isinstance(left, str) and isinstance(right, str) and left.isidentifier():
        return left == right  # Python interns such texts
    if isinstance(left, Module) and isinstance(right, Module) and left.framework:
        return left.name == right.name  # each import makes another handle
    if type(left) is type(right):
        single_out(left)
    return left is right
