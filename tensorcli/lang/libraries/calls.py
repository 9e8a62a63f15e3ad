"""A call from the program into an installed package, which counts as one operation at the program's own line."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.calling import call, matters
from tensorcli.lang.frames import runtime
from tensorcli.lang.libraries.modules import Installed
from tensorcli.lang.natives import Exited, Raised
from tensorcli.source import Span
from tensorcli.values import Failure, LimitPassed, Object, Unknown, current

if TYPE_CHECKING:
    from tensorcli.diagnostics import Diagnostic
    from tensorcli.lang.functions import Function

# In published code, these are more likely a part of Python that we follow badly than the caller's mistake.
_DOUBTED = ("attribute", "undefined-name", "import", "key", "type")
MAX_EXPOSED = 200  # items of one container


class _Held(dict[object, "Diagnostic"]):
    """The gaps in calls that got no tensor, as when a model is made. They count once a package does get one."""


def _expose(value: object, depth: int = 5) -> None:
    """The rest of a call that was cut short may have given attributes to any object that it could reach."""
    if isinstance(value, Object) and hasattr(type(value), WRITTEN_BY_PROGRAM):
        runtime().exposed[id(value)] = value
        value = vars(value)
    if depth and isinstance(value, list | tuple | dict) and len(value) <= MAX_EXPOSED:
        for part in dict.values(value) if isinstance(value, dict) else value:
            _expose(part, depth - 1)


def call_library(function: Function, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
    context, library = current(), function.source.library
    held, outer = context.state(_Held), context.held_gaps
    counts = matters([*args[function.class_frame is not None :], *kwargs.values()])
    while counts and held:
        context.emit(held.pop(next(iter(held))))
    context.held_gaps, context.within = None if counts else held, Span(function.source, function.definition)
    gaps = len(held)
    try:
        return function(*args, **kwargs)
    except Failure as failure:
        found = failure.diagnostic
        doubted = found.code in _DOUBTED and not isinstance(failure, Raised)
        if not (found.within and (doubted or len(held) > gaps or library in context.state(Installed).without_tensors)):
            raise
        runtime().failed_in = None
        reason = f"{library} may fail at {found.within.source.name}:{found.within.line}: {found.message}"
    except (LimitPassed, Exited) as stopped:
        reason = f"{library} is not followed to the end: {stopped if isinstance(stopped, LimitPassed) else 'it exits'}"
    finally:
        context.held_gaps, context.within = outer, None
    unknown = Unknown(reason)
    if function.class_frame is not None and args:
        function.may_have_run(args[0], unknown)
    _expose([*args, *kwargs.values()])
    return call(unknown, *args[function.class_frame is not None :], **kwargs)
