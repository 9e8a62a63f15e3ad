"""A call from the program into an installed package, which counts as one operation at the program's own line."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.calling import call, matters
from tensorcli.lang.frames import runtime
from tensorcli.lang.libraries.modules import Installed, holds_tensors
from tensorcli.lang.natives import Exited, Raised
from tensorcli.source import Span
from tensorcli.values import Failure, LimitPassed, Object, Unknown, current
from tensorcli.values.calls import values_in

if TYPE_CHECKING:
    from tensorcli.diagnostics import Diagnostic
    from tensorcli.lang.functions import Function

# In published code, these are more likely a part of Python that we follow badly than the caller's mistake.
_DOUBTED = ("attribute", "undefined-name", "key", "type")
MAX_EXPOSED = 200  # items of one container


class _Held(dict[object, "Diagnostic"]):
    """What was not followed inside packages, while a check without them would still have been complete."""

    over = False  # one has been given a tensor or an object, or has given a tensor

    def report(self, now: bool) -> None:
        self.over |= now
        for gap in self.values() if self.over else ():
            current().emit(gap)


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
    given = args[function.class_frame is not None :]
    has_data = matters([*given, *kwargs.values()])
    held.report(has_data)
    context.held_gaps, context.within = None if held.over else held, Span(function.source, function.definition)
    reason, findings = None, len(held) + len(context.reported)
    try:
        result = function(*args, **kwargs)
        for step in filter(None, (getattr(value, "step", None) for value in values_in(result))):
            step.hidden = False
    except Failure as failure:
        found = failure.diagnostic
        followed = (
            len(held) + len(context.reported) == findings and library not in context.state(Installed).without_tensors
        )
        if found.within is None or (followed and _is_sure(failure, has_data)):
            raise
        reason = f"{library} may fail at {found.within.source.name}:{found.within.line}: {found.message}"
    except (LimitPassed, Exited) as stopped:
        reason = f"{library} is not followed to the end: {stopped if isinstance(stopped, LimitPassed) else 'it exits'}"
    finally:
        context.held_gaps, context.within = outer, None
    if reason is None:
        held.report(holds_tensors(result))
        return result
    unknown = Unknown(reason)
    if len(given) < len(args):
        function.may_have_run(args[0], unknown)
    _expose([*args, *kwargs.values()])
    if held.over:
        unknown.report()
    return call(unknown, *given, **kwargs)


def _is_sure(failure: Failure, has_data: bool) -> bool:
    """A package may also raise for want of what its import would have set up, but not about sizes."""
    found = failure.diagnostic
    if isinstance(failure, Raised):
        return found.clash is not None or (has_data and failure.raises not in ("ImportError", "NotImplementedError"))
    return found.code not in _DOUBTED
