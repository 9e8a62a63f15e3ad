"""Python's own functions, types and exceptions, as a program sees them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.frames import Frame
from tensorcli.shapes import Expr
from tensorcli.values import Failure, NotFollowed, Unknown, fail
from tensorcli.values.callables import Bound, Builtin, Interruption
from tensorcli.values.numbers import specimen
from tensorcli.values.objects import View
from tensorcli.values.unknown import give_up

Function = Callable[..., Any]

HOST_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)
_CODES = {"IndexError": "index-range", "KeyError": "key", "TypeError": "type", "ZeroDivisionError": "zero-division"}


def python_error(error: Exception) -> NoReturn:
    """Python itself refuses this operation on plain values."""
    name = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
    message = f"there is no key {error}" if isinstance(error, KeyError) else str(error).replace("Traced", "int")
    fail(_CODES.get(name, "value"), message[:300], raises=name)


def type_error(message: str) -> NoReturn:
    fail("type", message, raises="TypeError")


def unknown_of(value: object, kind: type | None) -> Unknown:
    """A value of type `kind` that is unknown because `value`, a symbol or an unknown, is."""
    return value.derived(kind) if isinstance(value, Unknown) else Unknown("it depends on a symbolic size", kind)


def is_open(value: object) -> bool:
    return isinstance(value, Unknown | Expr)


class Native(Builtin):
    """One of Python's functions."""

    def __init__(self, title: str, function: Callable[..., Any]) -> None:
        self.title = title
        self.function = function

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.function(*args, **kwargs)


class Method(Native):
    """One that takes its receiver first, and so may be put in a class, as in `__getattr__ = dict.get`."""

    def __get__(self, instance: object, owner: type | None = None) -> Builtin:
        return self if instance is None else Bound(self, instance)


class FrameBuiltin(Native):
    """One that gets the caller's scope first."""

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if not args or not isinstance(args[0], Frame):
            return give_up(NotFollowed(f"{self.title} is followed only where it is called by its name"))
        return self.function(*args, **kwargs)


class NativeType(Native):
    """`int`, `list` and their kin. The program never holds the host's own type."""

    def __init__(self, host_type: type, function: Callable[..., Any]) -> None:
        super().__init__(host_type.__name__, function)
        self.host_type = host_type

    def __repr__(self) -> str:
        return f"<class '{self.title}'>"


class Union(tuple[Any, ...]):
    """`int | None`, which `isinstance` reads as a tuple of types."""


class Exited(Interruption):
    """The program called `exit`. `status` is what it gave, and `notice` is reported if nothing catches it."""

    def __init__(self, status: object = None, notice: Diagnostic | None = None) -> None:
        self.status = status
        self.notice = notice


class Raised(Failure):
    """The program's own `raise` or `assert`."""

    def __init__(self, exception: object, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic, type(exception).__name__)
        self.exception = exception


def type_name(value: object) -> str:
    if isinstance(value := specimen(value), View):
        return value.title
    return "int" if isinstance(value, Expr) or type(value).__name__ == "Traced" else type(value).__name__


class Builtins(dict[str, object]):
    """The builtins that one module defines."""

    def function(self, name: str) -> Callable[[Function], Function]:
        def enter(function: Function) -> Function:
            self[name] = Native(name, function)
            return function

        return enter

    def constructor(self, host_type: type) -> Callable[[Function], Function]:
        def enter(function: Function) -> Function:
            self[host_type.__name__] = NativeType(host_type, function)
            return function

        return enter
