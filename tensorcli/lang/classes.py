"""The program's own classes. Each is a real subclass of Object, so the host works out the order of its bases."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from tensorcli.lang.attribute_writes import slots_of
from tensorcli.lang.attributes import (
    ANNOTATIONS,
    FALLBACK,
    INTERCEPTOR,
    OTHER_SPECIALS,
    SPECIAL_METHODS,
    WRITTEN_BY_PROGRAM,
)
from tensorcli.lang.calling import call
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import Frame, Handlers
from tensorcli.lang.functions import decorated, docstring
from tensorcli.lang.meddling import unheard_hook
from tensorcli.lang.methods import find_unbound
from tensorcli.lang.natives import Native, NativeType, python_error
from tensorcli.lang.statements import execute
from tensorcli.values import Object, Unknown, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.callables import Builtin

HANDLERS = Handlers()

_KEPT = SPECIAL_METHODS | {"__annotations__", "__doc__", "__match_args__"}
_TAKE_THE_CLASS: dict[str, Any] = {
    "__new__": staticmethod,
    "__init_subclass__": classmethod,
    "__class_getitem__": classmethod,
}


def _unfollowed_base(base: Unknown) -> type:
    """Stands in for a class that is not known: it has every attribute, and none of them is known."""

    def anything(_: object, /, *args: object, **kwargs: object) -> object:
        return call(base.derived(), *args, **kwargs)

    def inherited(_: object, name: str) -> Unknown:
        if name == "start":  # of a thread or a process, which goes on to the program's `run`
            base.report()
        return base.derived()

    members = {"__init__": harmless("...")(lambda self: None), "__call__": anything, FALLBACK: inherited}
    return type("Unknown", (Object,), {**members, "_unfollowed": base})


def _host_bases(given: Sequence[Any]) -> tuple[type, ...]:
    bases: list[type] = []
    enumeration = any(hasattr(base, "_mixes") for base in given)
    for base in given:
        plain = base.host_type if isinstance(base, NativeType) else None
        if isinstance(base, type) and issubclass(base, Object):
            bases.append(base)
        elif plain in (list, dict) or (enumeration and plain in (str, int)):
            bases.append(plain)
        elif plain is not object:
            reason = f"a subclass of {getattr(base, 'title', 'this')} is not supported"
            bases.append(_unfollowed_base(base if isinstance(base, Unknown) else Unknown(reason)))
    return tuple(bases) if any(issubclass(base, Object) for base in bases) else (*bases, Object)


def _called(function: object) -> Any:
    return lambda *args, **kwargs: call(function, *args, **kwargs)


def _unbound(member: object) -> Native:
    """A special method that is no function, in a form that the host can call."""
    return Native("special method", _called(member))


def make_class(name: str, given: Sequence[Any], names: dict[str, Any], /, **keywords: object) -> Any:
    """The host's class, or an unknown."""
    bases = _host_bases(given)
    members = {key: value for key, value in names.items() if key in _KEPT or not key[:2] == key[-2:] == "__"}
    unfollowed = next((base._unfollowed for base in bases if hasattr(base, "_unfollowed")), None)
    for key, annotation in names.get("__annotations__", {}).items():
        # In `model: Net = "small"`, the base makes the value from its name.
        if unfollowed and isinstance(members.get(key), str) and not re.search("str|Literal|Any", str(annotation)):
            members[key] = Unknown(unfollowed.gap)
    for key, wrap in _TAKE_THE_CLASS.items():
        if key in members and not isinstance(members[key], staticmethod | classmethod):
            members[key] = wrap(_called(members[key]))
    for key in (SPECIAL_METHODS - _TAKE_THE_CLASS.keys()) & members.keys():
        if not isinstance(members[key], Builtin | staticmethod | classmethod | None):
            members[key] = _unbound(members[key])
    for base in (list, dict):
        if bases == (base, Object):
            members.setdefault("__init__", find_unbound(base, "__init__"))
    if "__getattr__" in members:
        members[FALLBACK] = members.pop("__getattr__")
    if "__getattribute__" in names:
        # A library's code would read attributes past it, and `__getattr__` would have to come after it.
        inherited = [owner for base in bases for owner in base.__mro__ if owner not in (Object, object)]
        if FALLBACK in members or any(
            WRITTEN_BY_PROGRAM not in vars(base) or hasattr(base, FALLBACK) for base in inherited
        ):
            return Unknown("__getattribute__ is not supported in this class")
        members[INTERCEPTOR] = names["__getattribute__"]
    metaclass = keywords.pop("metaclass", None)
    written = {*getattr(metaclass, WRITTEN_BY_PROGRAM, ()), *getattr(metaclass, OTHER_SPECIALS, ())}
    if written - {"__module__", "__doc__", "__qualname__", "__annotations__"}:
        return Unknown("a class that the program's own metaclass makes is not supported")
    if hasattr(metaclass, "_abstract"):
        members["_abstract"] = True
    members[WRITTEN_BY_PROGRAM] = set(members) - {FALLBACK, INTERCEPTOR, ANNOTATIONS}
    others = names.keys() - members.keys() - {"__getattr__"}
    members[OTHER_SPECIALS] = {key: names[key] for key in others if hasattr(names[key], "definition")}
    members["__module__"] = names.get("__module__", "__main__")
    if isinstance(slots := names.get("__slots__"), list | tuple):
        members["_slots"] = slots_of(bases, slots)
    members["_complete"] = all(base is Object or getattr(base, "_complete", True) for base in bases) and (
        metaclass is None or (isinstance(metaclass, type) and getattr(metaclass, "_complete", False))
    )
    hooked = any("__init_subclass__" in vars(owner) for base in bases for owner in base.__mro__[:-1])
    try:
        return type(name, bases, members, **(keywords if hooked else {}))
    except (TypeError, ValueError, RuntimeError) as error:
        if not members["_complete"] or isinstance(error, RuntimeError):
            unsupported(f"the bases of {name} cannot be combined here")
        python_error(error)


@HANDLERS.of(ast.ClassDef)
def _class(node: ast.ClassDef, frame: Frame) -> None:
    frame.store(node.name, decorated(lambda: _made(node, frame), node.decorator_list, frame))


def _annotations(node: ast.ClassDef, frame: Frame) -> dict[str, object]:
    written = [line for line in node.body if isinstance(line, ast.AnnAssign)]
    return {line.target.id: evaluate(line.annotation, frame) for line in written if isinstance(line.target, ast.Name)}


def _as_base(value: object) -> object:
    """An enumeration without members may be derived from. It stands for a class, and is none itself."""
    return vars(value)["_kind"] if isinstance(value, Object) and vars(value).get("__members__") == {} else value


def _made(node: ast.ClassDef, frame: Frame) -> object:
    given = [_as_base(evaluate(written, frame)) for written in node.bases]
    for written, base in zip(node.bases, given):
        if isinstance(base, Unknown) and re.search(r"(Enum|Flag|Choices)$", ast.unparse(written)):
            return base.derived()  # an enumeration's members are not the values that its body gives
    keywords = {keyword.arg: evaluate(keyword.value, frame) for keyword in node.keywords if keyword.arg}
    body = Frame("class", frame.source, frame.parent if frame.kind == "class" else frame, frame.function)
    module = frame.outward()[-1].names.get("__name__")
    body.names.update(__module__=module if isinstance(module, str) else "__main__")
    body.names.update(__qualname__=node.name, __doc__=docstring(node))
    execute(node.body, body)
    at(node, frame)
    if "annotations" not in frame.outward()[-1].names:
        body.names[ANNOTATIONS] = cache(lambda: _annotations(node, frame))
    kind = body.names["__class__"] = make_class(node.name, given, body.names, **keywords)
    methods = (
        name for name, member in body.names.items() if hasattr(getattr(member, "__func__", member), "definition")
    )
    if isinstance(kind, type) and (reason := unheard_hook(kind, methods)):
        kind._unheard = reason  # type: ignore[attr-defined]
    converting = next((base for base in getattr(kind, "__mro__", ())[1:] if "_subclassed" in vars(base)), None)
    return kind if converting is None else converting._subclassed(kind)
