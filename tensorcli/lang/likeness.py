"""Whether a program that asks for no identity could tell two values apart. What is not understood here, it could.

A class may name in `_unseen` the attributes that serve only for messages.
"""

from __future__ import annotations

from functools import partial
from types import FunctionType
from typing import Any

from tensorcli.lang.frames import ABSENT, Frame, runtime
from tensorcli.lang.functions import Function
from tensorcli.shapes import Expr, Traced
from tensorcli.values import Object, Tensor, current
from tensorcli.values.callables import Bound
from tensorcli.values.calls import PLAIN_TYPES
from tensorcli.values.constants import kernel_of
from tensorcli.values.recipes import Given, Recipe, recipe_of
from tensorcli.values.tensor import Storage
from tensorcli.values.unknown import Gap, Value

MAX_PAIRS = 20_000  # of objects in one comparison
MAX_DEPTH = 100
_BY_VALUE = PLAIN_TYPES | {Expr}
_APART = ("step", "assigned", "array", "make_view", "recipe")  # a tensor's history, and the forms of its values


def alike(first: object, second: object) -> bool:
    marked = current().spoiled, runtime().exposed, runtime().aliases
    met: dict[tuple[int, int], object] = {}  # it holds them too, so that no id is used again

    def compare(a: Any, b: Any, depth: int) -> bool:
        if a is b or (id(a), id(b)) in met:
            return True
        kind = type(a)
        if kind in _BY_VALUE:
            return (kind is type(b) or {kind, type(b)} == {int, Traced}) and bool(a == b)
        if kind is not type(b) or depth > MAX_DEPTH or len(met) > MAX_PAIRS:
            return False
        if any(id(a) in ids or id(b) in ids for ids in marked if ids):
            return False
        met[id(a), id(b)] = a, b
        own, other = _parts(a), _parts(b)
        if own is None or other is None or len(own) != len(other):
            return False
        return all(x is y or compare(x, y, depth + 1) for x, y in zip(own, other))

    return compare(first, second, 0)


def _parts(value: Any) -> list[Any] | tuple[Any, ...] | None:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return [*value, *value.values()]
    if isinstance(value, Value):
        return _facts(value)
    if isinstance(value, Storage):
        return value.absence, value.base
    if isinstance(value, (Object, Function, Bound, Gap)) or hasattr(type(value), "_unseen"):
        unseen = getattr(type(value), "_unseen", ())
        parts = [part for pair in vars(value).items() if pair[0] not in unseen for part in pair]
        parts += dict.items(value) if isinstance(value, dict) else ()
        return parts + [list(kind.__iter__(value)) for kind in (list, tuple, set) if isinstance(value, kind)]
    if isinstance(value, Recipe):
        return value.kernel, value.inputs, value.shape, value.dtype
    if isinstance(value, Given):
        return value.tensor, value.stamp == value.tensor.storage.stamp
    if isinstance(value, Frame):
        return value.names, value.parent, value.declared
    if isinstance(value, FunctionType):
        cells = [ABSENT if cell == type(cell)() else cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, cells
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    return (value.start, value.stop, value.step) if isinstance(value, slice) else None


def _facts(value: Value) -> list[Any]:
    facts = {name: fact for name, fact in vars(value).items() if name not in _APART and fact is not None}
    if isinstance(value, Tensor):
        # A parameter is marked as one by its own id.
        extras = (value.extras or {}).items()
        facts["extras"] = {name: ABSENT if type(fact) is int and fact == id(value) else fact for name, fact in extras}
        if value.has_data:
            facts["values"] = kernel_of(value) or value.data.tobytes()  # type: ignore[union-attr]
        elif (recipe := recipe_of(value)) is not None and recipe.cost is not None:
            facts["values"] = recipe
    return [part for name in sorted(facts) for part in (name, facts[name])]
