"""An argument that a model does not read makes its result unknown, unless the model lists it as harmless."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

from tensorcli.source.tuples import NamedTuple
from tensorcli.values.errors import unsupported
from tensorcli.values.settings import doubt_settings

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])

HAS_VARARGS, HAS_KEYWORDS = 0x04, 0x08


class Harmless(NamedTuple):
    """Parameters that cannot affect a result. `positional` ones come after the function's own, in this order."""

    positional: list[str]
    names: frozenset[str]
    anything: bool


def written_function(function: Any) -> FunctionType:
    """`function` without its decorators."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return cast("FunctionType", function)


def harmless(names: str) -> Callable[[FunctionT], FunctionT]:
    """The function, method or constructor also accepts these parameters, and is called without them.

    In "momentum epsilon * name" the first two may follow its own by position. "..." accepts anything, and is for a
    function whose result no further argument can change, such as one that logs.
    """
    before, _, after = names.replace("...", "").partition("*")
    listed = Harmless(before.split(), frozenset(f"{before} {after}".split()), names == "...")

    def decorate(function: FunctionT) -> FunctionT:
        code = written_function(function).__code__
        own = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
        title = function.__qualname__.removesuffix(".__init__").lstrip("_")

        @wraps(function)
        def without(*args: object, **kwargs: object) -> object:
            doubt_settings(title, dict(zip(listed.positional, args[code.co_argcount :])) | kwargs, listed.names)
            if not code.co_flags & HAS_VARARGS:
                if not listed.anything and len(args) > code.co_argcount + len(listed.positional):
                    unsupported(f"{title} is not supported with so many arguments")
                args = args[: code.co_argcount]
            if listed.anything and not code.co_flags & HAS_KEYWORDS:
                return function(*args, **{name: value for name, value in kwargs.items() if name in own})
            read = {name: value for name, value in kwargs.items() if name not in listed.names}
            if not code.co_flags & HAS_KEYWORDS:
                require_read(title, read, " ".join(own))
            return function(*args, **read)

        vars(without)["harmless"] = listed
        return cast("FunctionT", without)

    return decorate


def require_read(title: str, options: Mapping[str, object], accepted: str = "") -> None:
    """Gives up if `**options` holds a keyword beyond those `accepted`, which are read or known to be harmless."""
    names = accepted.split()
    for keyword in options:
        if keyword not in names:
            unsupported(f"the keyword {keyword} of {title} is not supported")
