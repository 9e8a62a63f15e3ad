"""inspect."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any

from tensorcli.lang.functions import Function
from tensorcli.lang.natives import Method, Native, NativeType
from tensorcli.values import Object, Unknown
from tensorcli.values.callables import Bound, Builtin


def _asking(test: Callable[[Any], bool]) -> Callable[[Any], Any]:
    """Whether a library's callable is a function or a class is not modelled."""

    def ask(value: object) -> object:
        value = unwrapped(value) if isinstance(value, Native) else value  # as `torch.no_grad()` wraps it
        own = isinstance(value, NativeType | Bound) or hasattr(value, "definition")
        if (isinstance(value, Unknown) and value.kind is None) or (isinstance(value, Builtin) and not own):
            return Unknown("what kind of object this is, is not known")
        return test(value)

    return ask


def _inspecting(subject: object) -> Unknown:
    return Unknown("inspect is not followed", harmless=True)


class _Parameters(Object):
    """Some names of a library's signature. Programs ask for one to tell releases apart."""

    def __init__(self, written: str) -> None:
        self._names = [part.partition("=")[0].strip() for part in written.split(",")]

    def __contains__(self, name: object) -> Any:
        return name in self._names or Unknown("inspect is not followed", bool)


class Parameter(Object):
    POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
    empty = Object()

    def __init__(self, name: str, kind: int, default: object) -> None:
        vars(self).update(name=name, kind=kind, default=default)


class Signature(Object):
    empty = Parameter.empty

    def __init__(self, parameters: object) -> None:
        vars(self)["parameters"] = parameters


def unwrapped(function: Any) -> Any:
    """What is under the decorators that use `functools.wraps`."""
    while "__wrapped__" in getattr(function, "attributes", ()):
        function = function.attributes["__wrapped__"]
    return function


def _signature(subject: Any) -> object:
    if isinstance(subject, type) and isinstance(written := vars(subject).get("_signature"), str):
        return Signature(_Parameters(written))
    function: Any = subject.function if isinstance(subject, Bound) else subject
    if isinstance(subject, type) and not any("__new__" in vars(base) for base in subject.__mro__[:-1]):
        function = subject.__init__  # type: ignore[misc]
    if not isinstance(function := unwrapped(function), Function):
        return _inspecting(subject)
    given = function.definition.args
    kinds: list[Any] = [given.posonlyargs, given.args, [given.vararg], given.kwonlyargs, [given.kwarg]]
    named = [(each.arg, kind) for kind, group in enumerate(kinds) for each in group if each is not None]
    if isinstance(subject, Bound | type) and function.positional:
        del named[0]
    return Signature(
        {name: Parameter(name, kind, function.defaults.get(name, Parameter.empty)) for name, kind in named}
    )


is_function = _asking(lambda value: hasattr(value, "definition"))
_is_class = _asking(lambda value: isinstance(value, type | NativeType))


MODULES: dict[str, dict[str, object]] = {
    "inspect": {
        "isfunction": is_function,
        "ismethod": _asking(lambda value: isinstance(value, Bound | MethodType)),
        "Parameter": Parameter,
        "Signature": Signature,
        "_empty": Parameter.empty,
        "signature": _signature,
        **dict.fromkeys(("getfullargspec", "getsource"), _inspecting),
        "isclass": lambda value: not isinstance(value, Method) and _is_class(value),
    },
}
