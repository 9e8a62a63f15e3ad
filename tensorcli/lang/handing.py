"""What is still known of the things that a program hands to code which is not followed.

Settings, lists and dicts may have been changed. A tensor is taken to keep its shape, and a layer its parts.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tensorcli.lang.frames import runtime, seen
from tensorcli.lang.joining import Table, scalar_kind
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, touch
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import PLAIN_TYPES
from tensorcli.values.unknown import Gap

WRITTEN_BY_PROGRAM = "_written_by_program"
OTHER_SPECIALS = "_other_specials"  # methods such as `__read_data__`, which only a call by name may reach
_DEPTH = 4
_KEPT = 8


def hand_over(values: Iterable[object], unknown: Unknown) -> None:
    met: set[int] = set()
    for value in values:
        _hand_over(value, unknown, met, _DEPTH)


def kept_by(gap: Gap, arguments: Iterable[object]) -> list[object]:
    """The last few objects and functions that a library has been given. Any later call of it may use them."""
    lent = runtime().lent
    kept = lent.get(gap, {}) | {id(value): value for value in arguments if isinstance(value, Object | Builtin)}
    if kept:
        lent[gap] = kept = dict([*kept.items()][-_KEPT:])
    return list(kept.values())


def _hand_over(value: Any, unknown: Unknown, met: set[int], depth: int) -> None:
    if type(value) in PLAIN_TYPES or id(value) in met or not depth or seen(value) is not value:
        return
    met.add(id(value))
    parts: Iterable[object] = ()
    if isinstance(value, list | dict | set | OpenList | Table):
        current().spoil(value, unknown)
        parts = dict.values(value) if isinstance(value, dict) else list.copy(value) if isinstance(value, list) else ()
    elif hasattr(type(value), "_may_have_run"):  # a generator
        value._may_have_run(unknown)
        current().spoil(value, unknown)
    elif type(value) is tuple:
        parts = value
    elif hasattr(type(value), "_unfollowed"):  # it is that library's kind of object, to fill in as it likes
        current().spoil(value.__dict__, unknown)
        may_call_back(value, unknown)
    elif isinstance(value, Object) or (isinstance(value, Tensor) and runtime().tags & {*(value.extras or ())}):
        runtime().exposed[id(value)] = value
        if isinstance(value, Object) and (hasattr(value, "_open") or _is_plain(type(value))):
            may_call_back(value, unknown)
            parts = _unsettle(value, _class_members(type(value)) | vars(value), unknown)
        elif "func" in vars(value):  # a partial
            parts = vars(value).get("args"), *vars(value).get("keywords", {}).values()
    elif isinstance(value, type) and _is_plain(value):
        parts = _unsettle(value, _class_members(value), unknown)
    elif (frame := getattr(value, "frame", None)) and any(value is own for own in runtime().modules.values()):
        parts = () if frame.source.library else _unsettle(value, frame.names, unknown)
    for part in parts:
        _hand_over(part, unknown, met, depth - 1)


def _is_plain(kind: type) -> bool:
    """Whether it is the program's own class through and through, and so no layer or data set."""
    own = [base for base in kind.__mro__ if base not in (Object, object)]
    return bool(own) and all(WRITTEN_BY_PROGRAM in vars(base) for base in own)


def _class_members(kind: type) -> dict[str, Any]:
    return {
        name: member
        for base in reversed(kind.__mro__)
        for name, member in vars(base).items()
        if name in vars(base).get(WRITTEN_BY_PROGRAM, ())
    }


def _unsettle(owner: object, members: dict[str, Any], unknown: Unknown) -> list[object]:
    """Makes each setting among `members` unknown, and gives the rest."""
    from tensorcli.lang.attribute_writes import set_attribute

    rest = []
    for name, member in [(name, member) for name, member in members.items() if not name.startswith("__")]:
        if isinstance(member, Unknown) or not (member is None or scalar_kind(member)):
            rest.append(member)
        elif isinstance(owner, Object):  # past the program's own `__setattr__`
            touch(vars(owner))
            vars(owner)[name] = unknown
        else:
            set_attribute(owner, name, unknown)
    return rest


def may_call_back(instance: object, unknown: Unknown) -> None:
    """Code that is not followed may call any public method that the program has given `instance`."""
    for name, method in _class_members(type(instance)).items():
        if not name.startswith("_") and hasattr(method, "definition"):
            method.may_have_run(instance, unknown, depth=1, keeps_parts=True)


def may_be_finalized(instance: Any) -> None:
    """When `__del__` runs is not known, so neither is what it changes outside its own object."""
    kind = type(instance)
    for base in kind.__mro__:
        if (finalizer := vars(base).get(OTHER_SPECIALS, {}).get("__del__")) is not None:
            twin = next(host for host in (dict, list, object) if issubclass(kind, host)).__new__(kind)
            vars(twin).update(vars(instance))
            finalizer.may_have_run(twin, Unknown(f"when {base.__name__}.__del__ runs is not followed"))


def is_setter(value: object) -> bool:
    return isinstance(value, Builtin) and value.title in ("setattr", "delattr")


class Coroutine(Unknown):
    """An async function. Its body is not followed, but `func` tells what a call of it may change."""

    def __init__(self, func: Builtin) -> None:
        super().__init__("an async function is not supported")
        self.func = func
