"""Whether a program that asks for no identity could tell two values apart. What is not understood here, it could.

A class may name in `_unseen` the attributes that serve only for messages.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from operator import is_not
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
_PLAIN_HOLDERS = (dict, list, tuple)
_HOLDERS: tuple[Any, ...] = (*_PLAIN_HOLDERS, set)
_APART = ("step", "assigned", "array", "make_view", "recipe")  # a tensor's history, and the forms of its values


def alike(first: object, second: object) -> bool:
    marked = {*current().spoiled, *runtime().exposed, *runtime().aliases}
    met: dict[tuple[int, int], object] = {}  # it holds them too, so that no id is used again

    def compare(own: Sequence[Any] | None, other: Sequence[Any] | None, depth: int) -> bool:
        if own is None or other is None or len(own) != len(other) or depth > MAX_DEPTH or len(met) > MAX_PAIRS:
            return False
        for a, b in compress(zip(own, other), map(is_not, own, other)):
            kind, pair = type(a), (id(a), id(b))
            if kind in _BY_VALUE:
                if not (kind is type(b) or {kind, type(b)} == {int, Traced}) or a != b:
                    return False
            elif kind is not type(b) or (marked and not marked.isdisjoint(pair)):
                return False
            elif pair not in met and not (kind in _PLAIN_HOLDERS and not a and not b):
                met[pair] = a, b
                if not compare(_parts(a), _parts(b), depth + 1):
                    return False
        return True

    return compare([first], [second], 0)


def _parts(value: Any) -> Sequence[Any] | None:
    if type(value) in _PLAIN_HOLDERS:
        return [*value, *value.values()] if type(value) is dict else value
    if isinstance(value, Value):
        return _facts(value)
    if isinstance(value, Storage):
        return value.absence, value.base
    if isinstance(value, (Object, Function, Bound, Gap)) or hasattr(type(value), "_unseen"):
        own = vars(value) | dict.fromkeys(getattr(type(value), "_unseen", ()))
        parts = [*own, *own.values()]
        for kind in _HOLDERS:  # the program's own __iter__ must not run
            parts += kind.__iter__(value) if isinstance(value, kind) else ()
        return [*parts, *dict.values(value)] if isinstance(value, dict) else parts
    if isinstance(value, Recipe):
        return value.kernel, value.inputs, value.shape, value.dtype
    if isinstance(value, Given):
        return value.tensor, value.stamp == value.tensor.storage.stamp
    if isinstance(value, Frame):
        return value.names, value.parent, value.declared
    if isinstance(value, FunctionType):
        cells = [ABSENT if cell == type(cell)() else cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, cells
    return (value.start, value.stop, value.step) if isinstance(value, slice) else None


def _facts(value: Value) -> list[Any]:
    facts = {name: fact for name, fact in vars(value).items() if name not in _APART and fact is not None}
    if isinstance(value, Tensor):
        # A parameter is marked as one by its own id.
        for name, fact in facts.pop("extras", {}).items():
            facts[f".{name}"] = ABSENT if type(fact) is int and fact == id(value) else fact
        if value.has_data:
            facts["values"] = kernel_of(value) or value.data.tobytes()  # type: ignore[union-attr]
        elif (recipe := recipe_of(value)) is not None and recipe.cost is not None:
            facts["values"] = recipe
    names = sorted(facts)
    return [*names, *map(facts.get, names)]
