"""Exceptions as a program sees them, and the failures that they stand for."""

from __future__ import annotations

import builtins
from functools import cache
from typing import NoReturn

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.formatting import Sketch, string_of, text_of
from tensorcli.lang.natives import Exited, Raised
from tensorcli.values import Failure, Object, Unknown, current

_FIELDS = ("errno", "strerror", "filename", "name", "msg", "code", "value", "message", "add_note")
# What a framework's error may be, when we do not know which.
_FRAMEWORK_ERRORS = ("ValueError", "RuntimeError", "TypeError", "IndexError")


class ExceptionObject(Object):
    _complete = True
    _failure: Failure | None = None  # that it stands for, if the program did not make it
    args: tuple[object, ...] = ()

    def __init__(self, *args: object) -> None:
        self.args = args

    def __getattr__(self, name: str) -> object:
        if name == "code" and isinstance(self, built_in("SystemExit")):
            return self.args[0] if self.args else None
        if name not in _FIELDS:
            raise AttributeError(name)
        return Unknown(f"the {name} of an exception is not known", harmless=True)

    def with_traceback(self, _: object) -> ExceptionObject:
        return self

    def __str__(self) -> str | Sketch:  # type: ignore[override]
        if len(self.args) == 1:
            return string_of(self.args[0], quoted=isinstance(self, built_in("KeyError")))
        return string_of(self.args or "")

    def __repr__(self) -> str | Sketch:  # type: ignore[override]
        text = f"{type(self).__name__}({', '.join(text_of(part, True) for part in self.args)})"
        return text if isinstance(string_of(self.args), str) else Sketch(text)


def exception_class(name: str) -> type[ExceptionObject] | None:
    """The program's counterpart of a built-in exception, if there is one of this name."""
    host = getattr(builtins, name, None)
    return built_in(host.__name__) if isinstance(host, type) and issubclass(host, BaseException) else None


@cache
def built_in(name: str) -> type[ExceptionObject]:
    host = getattr(builtins, name)
    return type(name, (ExceptionObject if host is BaseException else built_in(host.__mro__[1].__name__),), {})


_NEVER_ABOUT_SHAPES = ("OutOfRangeError", "OutOfMemoryError", "ResourceExhaustedError")


def catches(kind: object, failure: Failure) -> bool | None:
    """Whether `except kind` takes `failure`, or None if the class of that is not known well enough."""
    if isinstance(kind, tuple):
        answers = {catches(inner, failure) for inner in kind}
        return True in answers or (None if None in answers else False)
    if not isinstance(kind, type) or not issubclass(kind, ExceptionObject):
        # A library's own exception class. It is named for what it catches, or else may catch any of its errors.
        name = getattr(kind, "name", None) or getattr(kind, "__name__", None)
        if name is not None and name == failure.raises:
            return True
        if isinstance(failure, Raised):
            return isinstance(failure.exception, Unknown)
        foreign = isinstance(kind, Unknown) and name is None  # of a library whose code did not run here
        return False if foreign or name in _NEVER_ABOUT_SHAPES else name in ("InvalidArgumentError", "OpError") or None
    if isinstance(failure, Raised):
        return isinstance(failure.exception, kind | Unknown)
    names = _FRAMEWORK_ERRORS if failure.raises is None else (failure.raises,)
    answers = {issubclass(exception_class(name) or built_in("Exception"), kind) for name in names}
    return None if len(answers) > 1 else answers.pop()


def exception_of(failure: Failure) -> object:
    """What `except ... as name` binds. Our message is not the library's, so the program cannot compute with it."""
    if isinstance(failure, Raised):
        return failure.exception
    exception = (exception_class(failure.raises or "") or built_in("RuntimeError"))(Sketch(failure.diagnostic.message))
    exception._failure = failure
    return exception


def failure_of(exception: object) -> Failure:
    """What raising `exception` is. One that was caught is the failure that it came from, at its own place."""
    if isinstance(exception, ExceptionObject) and exception._failure is not None:
        return exception._failure
    name = "an exception" if isinstance(exception, Unknown) else type(exception).__name__
    return Raised(exception, Diagnostic("error", "raised", f"the program raises {name}: {text_of(exception)}"[:300]))


def leave(status: object = None) -> NoReturn:
    """`sys.exit`."""
    if status is None or isinstance(status, Unknown) or (isinstance(status, int) and status == 0):
        raise Exited(status)
    how = f"status {int(status)}" if isinstance(status, int) else f"the message {text_of(status, True)[:200]}"
    message = f"the program exits here with {how}, so the rest was not checked"
    raise Exited(status, Diagnostic("unsupported", "exit", message, current().span))
