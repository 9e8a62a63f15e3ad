"""Python's own functions, types and exceptions, as a program sees them."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from tensorcli.diagnostics import Diagnostic
from tensorcli.shapes import Expr
from tensorcli.values import Failure, LimitPassed, Object, Unknown, fail, limits
from tensorcli.values.callables import Builtin

HOST_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)
_CODES = {"IndexError": "index-range", "KeyError": "key", "TypeError": "type", "ZeroDivisionError": "zero-division"}


def python_error(error: Exception) -> NoReturn:
    """Python itself refuses this operation on plain values."""
    name = type(error).__name__
    message = f"there is no key {error}" if isinstance(error, KeyError) else str(error).replace("Traced", "int")
    fail(_CODES.get(name, "value"), message[:300], raises=name)


def type_error(message: str) -> NoReturn:
    fail("type", message, raises="TypeError")


def check_length(length: float, what: str = "list") -> None:
    limit = limits.STRING_LENGTH if what == "string" else limits.SEQUENCE_LENGTH
    if length > limit:
        raise LimitPassed(f"this {what} would be past the {what} length limit of {limit:,}")


def check_bits(bits: float) -> None:
    if bits > limits.INTEGER_BITS:
        raise LimitPassed(f"this integer would be past the integer size limit of {limits.INTEGER_BITS:,} bits")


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


class NativeType(Native):
    """`int`, `list` and their kin. The program never holds the host's own type."""

    def __init__(self, host_type: type, function: Callable[..., Any]) -> None:
        super().__init__(host_type.__name__, function)
        self.host_type = host_type

    def __repr__(self) -> str:
        return f"<class '{self.title}'>"


class ExceptionObject(Object):
    _complete = True

    def __init__(self, *args: object) -> None:
        self.args = args

    def __str__(self) -> str:
        return ", ".join(map(str, getattr(self, "args", ())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


@cache
def exception_class(name: str) -> type | None:
    """The program's counterpart of a built-in exception."""
    host = getattr(builtins, name, None)
    if not (isinstance(host, type) and issubclass(host, BaseException)):
        return None
    base = ExceptionObject if host is BaseException else exception_class(host.__mro__[1].__name__)
    return type(name, (base or ExceptionObject,), {})


class Raised(Failure):
    """The program's own `raise` or `assert`."""

    def __init__(self, exception: object, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic, type(exception).__name__)
        self.exception = exception


def type_name(value: object) -> str:
    return "int" if isinstance(value, Expr) or type(value).__name__ == "Traced" else type(value).__name__
