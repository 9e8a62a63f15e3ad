"""A tensor as a Python number, a truth value or nested lists."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.shapes import Expr, Size, all_known, equal, shape_text, size_text
from tensorcli.shapes.algebra import bounds, up_to
from tensorcli.values import OpenList, Tensor, Unknown, current, dtypes, fail, limits, operand, requires
from tensorcli.values.data_sizes import data_size
from tensorcli.values.numbers import PlainNumber
from tensorcli.values.recipes import fingerprints, values_of
from tensorcli.values.traits import traits

PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float, "c": complex, "S": str}
MAX_LISTED = 256  # a longer list of absent values is kept as a count and a sample


def _require_one(x: Tensor, purpose: str, *hints: str, rank_zero: bool = False) -> None:
    single = requires(x.count, "==", 1)
    if not single or (rank_zero and x.rank):
        named = operand(x)
        need = "a scalar" if single else "one element"
        message = f"{purpose} needs {need}, and {named.name} is {shape_text(x.shape)}"
        if not single:
            message += f", which has {size_text(x.count)}"
        clash = None if single else Clash(x.count, 1)
        fail("not-scalar", message, named, clash=clash, hints=["take it out with .item()"] if single else hints)


def _absent_element(x: Tensor) -> Any:
    if x.draws is not None and dtypes.is_integer(x.dtype):
        low, high, _ = x.draws
        return up_to(high, data_size("a draw", bounds(low)[0], bounds(high)[1], fingerprints(x)))
    why = {"random": "is random", "placeholder": "depends on a placeholder"}.get(x.storage.absence or "")
    reason, kind = f"the value {why or 'was not computed'}", PYTHON_TYPES[dtypes.kind(x.dtype)]
    if kind in (str, complex):
        return Unknown(reason, kind)
    number = PlainNumber(reason, kind)
    number.size = x.as_size
    return number


def element(x: Tensor) -> Any:
    """The one element of `x`: a Python value, a size, or an unknown of the right type."""
    array = x.symbols if x.symbols is not None else values_of(x)
    return _absent_element(x) if array is None else array.item()


def item(x: Tensor) -> Any:
    """The tensor must have exactly one element, which is given as a Python number."""
    _require_one(x, "item()", "reduce it first, as with .sum() or .mean(), or use .tolist()")
    return element(x)


def tolist(x: Tensor) -> Any:
    """Nested Python lists, one level for each axis."""
    array = x.symbols if x.symbols is not None else x.data
    if array is not None and array.size <= limits.SEQUENCE_LENGTH:
        return array.tolist()
    few = all_known(x.shape) and isinstance(x.count, int) and x.count <= MAX_LISTED

    def nested(shape: tuple[Size, ...]) -> Any:
        if not shape:
            return _absent_element(x)
        if few and isinstance(shape[0], int) and shape[0] <= MAX_LISTED:
            return [nested(shape[1:]) for _ in range(shape[0])]
        return OpenList(shape[0], nested(shape[1:]))

    return nested(x.shape)


def to_bool(x: Tensor) -> bool | Unknown:
    """Only a tensor of one element is true or false."""
    if 0 in x.shape and traits().empty_is_false:
        return False
    _require_one(x, "a condition", "say which is meant: that any element is true, or that all are")
    value = element(x)
    if isinstance(value, Expr):
        answer = equal(value, 0)
        return Unknown("the value is not known", bool) if answer is None else not answer
    return value.derived(bool) if isinstance(value, Unknown) else bool(value)


def _to_number(x: Tensor, kind: type) -> Any:
    # A program that builds a graph was written for NumPy 1, which takes any one element.
    strict = not traits().one_element_is_scalar and current().interceptor is None
    _require_one(x, f"{kind.__name__}()", rank_zero=strict)
    value = element(x)
    if isinstance(value, Expr):
        return value if kind is int else Unknown("the value is not known", kind)
    if isinstance(value, Unknown):
        return value if value.kind is kind else value.derived(kind)
    try:
        return value if kind is int and x.symbols is not None else kind(value)
    except (ValueError, OverflowError, TypeError) as error:
        fail("cast-value", f"{value!r} cannot be made a Python {kind.__name__}", raises=type(error).__name__)


def to_int(x: Tensor) -> Any:
    """A scalar as a Python integer."""
    return _to_number(x, int)


def to_float(x: Tensor) -> object:
    """A scalar as a Python float."""
    return _to_number(x, float)


def to_index(x: Tensor) -> object:
    """An integer scalar, where Python needs an index or a count."""
    if not dtypes.is_integer(x.dtype) and not (x.dtype == "bool" and traits().bool_as_index):
        named = operand(x)
        fail("index-type", f"an integer is needed here, and {named.name} is {x.dtype}", named, raises="TypeError")
    _require_one(x, "an index", rank_zero=not traits().one_element_is_scalar)
    return _to_number(x, int)
