"""Arrays whose shape is known and whose dtype a file decides. Each op on one is tried under the dtypes of a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.deferred import substituted
from tensorcli.binding.operation import Op
from tensorcli.dialects.companions.models import array
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import DType, Failure, OpenList, Tensor, Unknown, current
from tensorcli.values.calls import values_in
from tensorcli.values.unknown import Unranked, give_up

# What a column holds is a dtype, one of these two, or None for whatever an unread file gives.
TEXT = "text"  # single values, not all of which are numbers
OPAQUE = "opaque"  # anything, arrays included
FILE_DTYPES = ("float64", "int64")
MAY_BE_WORDS = "the table holds text, which may not be numbers"
_REASON = "the data is not read, so its dtype is not known"


def array_of(shape: Shape, dtype: DType | None) -> Any:
    """A NumPy array without values."""
    if dtype == OPAQUE or isinstance(dtype, Unknown):  # as after a branch that changed it
        return Unknown("what the cells of this table hold is not known", shape=shape or None)
    if dtype in (None, TEXT):
        return Untyped(shape, dtype) if shape else Unknown(_REASON)
    return array(shape, dtype)


def _arrays_in(nest: object) -> list[Any]:
    if isinstance(nest, list | tuple | dict):
        return [found for part in (nest.values() if isinstance(nest, dict) else nest) for found in _arrays_in(part)]
    return _arrays_in(nest.sample) if isinstance(nest, OpenList) else [values_of(nest)]


def values_of(value: Any) -> Any:
    """The array of a table. Anything else is left as it is."""
    return value._values() if hasattr(type(value), "_values") else value


def typed(nest: object, dtype: DType) -> Any:
    """`nest` with an array of `dtype` in place of each one whose dtype is open."""
    if isinstance(nest, OpenList):
        return OpenList(nest._count, typed(nest.sample, dtype))
    if type(nest) in (list, tuple, dict):
        parts: Any = nest
        if isinstance(nest, dict):
            return {key: typed(part, dtype) for key, part in parts.items()}
        return type(parts)(typed(part, dtype) for part in parts)
    values = values_of(nest)
    return array_of(values.shape, dtype) if isinstance(values, Untyped) else values


def under_each_dtype(function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
    """What the results share. Only a failure that is about shapes is certain, since a column may also hold texts."""
    context, given = current(), _arrays_in((args, kwargs))
    if opaque := next((value for value in given if type(value) is Unknown and value.kind is None), None):
        return give_up(opaque.blocks())
    cells = TEXT if any(isinstance(value, Untyped) and value.cells for value in given) else None
    results, failures, trace = [], [], context.trace
    try:
        for dtype in FILE_DTYPES:
            try:
                results.append(function(*typed(args, dtype), **typed(kwargs, dtype)))
                context.trace = None
            except Failure as failure:
                failures.append(failure)
    finally:
        context.trace = trace
    if not results:
        if failures[0].diagnostic.clash is None and failures[0].diagnostic.code not in ("rank", "axis-range"):
            return give_up(Unknown(_REASON).blocks())
        raise failures[0]
    if cells and any(isinstance(value, Tensor) and value.dialect is not POLICY for value in values_in(results[0])):
        return give_up(Unknown("the table holds text, so its array is one of objects").blocks())
    others = values_in(results[-1])

    def shared(value: Any) -> object:
        other = next(others, value)
        if not isinstance(value, Tensor) or value.dtype == getattr(other, "dtype", None):
            return value
        return array_of(value.shape, cells) if value.dialect is POLICY else Unknown(_REASON, shape=value.shape)

    return substituted(results[0], shared)


class _Operators:
    """Stands in for the dialect of an untyped array."""

    name = "numpy"

    def operate(self, method: str, *operands: object) -> object:
        def operator(*given: Any) -> object:
            leading = max(values_in(given, 1), key=lambda value: getattr(getattr(value, "dialect", 0), "priority", -1))
            return getattr(leading, "dialect", POLICY).operate(method, *given)

        return under_each_dtype(operator, operands, {})


class Untyped(Unranked):
    shape: Shape
    has_text = False  # it is a whole table, of which a column is text

    def __init__(self, shape: Shape, cells: str | None = None) -> None:
        super().__init__(None)
        self.cells = cells
        Unknown.__init__(self, _REASON, shape=shape)
        self.dialect = _Operators()

    def derived(self, kind: type | None = None, shape: Shape | None = None) -> Unknown:
        return Untyped(shape, self.cells) if shape and kind is None else super().derived(kind, shape)

    def attribute(self, name: str) -> object:
        def read(values: Tensor) -> Any:
            return POLICY.attribute(values, name)

        if name in ("dtype", "nbytes", "itemsize", "item"):
            return self.derived()
        if not is_callable(read(typed(self, FILE_DTYPES[0]))):
            return under_each_dtype(read, (self,), {})
        if name == "astype" and self.has_text:
            Unknown(MAY_BE_WORDS).report()
        if name == "tolist":
            return lambda: OpenList(self.shape[0], Unknown(_REASON))
        if name in ("resize", "fill", "put"):
            current().spoil(self, unknown := Unknown(_REASON))
            return unknown
        return lambda *args, **kwargs: under_each_dtype(
            lambda values, *given, **named: call(read(values), *given, **named), (self, *args), kwargs
        )

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        """Called for an op that could not go on with this array."""
        if not any(value is self for value in values_in((args, kwargs), 6)) and not holds_table((args, kwargs)):
            return give_up(Unknown(self.gap).blocks())
        return under_each_dtype(lambda *given, **named: op.apply(given, named), args, kwargs)

    def __repr__(self) -> str:
        return f"?{shape_text(self.shape)}"


def holds_table(nest: object) -> bool:
    if isinstance(nest, list | tuple | dict):
        return any(map(holds_table, nest.values() if isinstance(nest, dict) else nest))
    return hasattr(type(nest), "_values")
