"""A call from the program into an installed package, which counts as one operation at the program's own line."""

from __future__ import annotations

import ast
from collections import Counter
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
MAX_VAIN_CALLS = 2  # of one function, after which it is no longer worth the time
MAX_EXPOSED = 200  # items of one container


class _Calls:
    def __init__(self) -> None:
        self.lacking: set[str] = set()  # packages in which something was not followed, so their objects may lack parts
        self.matter = False  # a package has been given a tensor or an object, or has given a tensor
        self.gaps: dict[object, Diagnostic] = {}  # held back until then, as if it were not installed
        # How often each function has run too long, or made an unknown of what was known.
        self.vain: Counter[ast.AST] = Counter()

    def report_gaps(self, now: bool) -> None:
        self.matter |= now
        for gap in self.gaps.values() if self.matter else ():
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
    calls, given = current().state(_Calls), args[function.class_frame is not None :]
    has_data = matters([*given, *kwargs.values()])
    calls.report_gaps(has_data)
    if calls.vain[function.definition] >= MAX_VAIN_CALLS:
        result, reason = None, f"{function.name} of {function.source.library} is not followed"
    else:
        result, reason = _attempt(function, args, kwargs, has_data)
    if not reason:
        lost = has_data and _has_unknown(result) and not _has_unknown([*given, *kwargs.values()])
        calls.vain[function.definition] += lost
        calls.report_gaps(holds_tensors(result))
        for step in (getattr(value, "step", None) for value in values_in(result)):
            if step is not None and step.hidden:
                step.hidden, step.label = False, f"{function.source.library}'s {step.label or step.op}"
        return result
    unknown = Unknown(reason)
    if len(given) < len(args):
        function.may_have_run(args[0], unknown)
    _expose([*args, *kwargs.values()])
    if calls.matter:
        unknown.report()
    return call(unknown, *given, **kwargs)


def _attempt(
    function: Function, args: tuple[object, ...], kwargs: dict[str, object], has_data: bool
) -> tuple[Any, str]:
    """The result, or else why there is none."""
    context, library = current(), function.source.library
    calls, outer = context.state(_Calls), context.held_gaps
    context.held_gaps, context.within = None if calls.matter else calls.gaps, Span(function.source, function.definition)
    findings = len(calls.gaps) + len(context.reported)
    try:
        return function(*args, **kwargs), ""
    except Failure as failure:
        found = failure.diagnostic
        doubted = len(calls.gaps) + len(context.reported) > findings or not _is_sure(failure, has_data)
        about_sizes = found.operands or (isinstance(failure, Raised) and found.clash is not None)
        doubted |= library in calls.lacking and not about_sizes
        if found.within is None or not (doubted or library in context.state(Installed).without_tensors):
            raise
        return None, f"{library} may fail at {found.within.source.name}:{found.within.line}: {found.message}"
    except LimitPassed as stopped:
        calls.vain[function.definition] += 1
        return None, f"{library} is not followed to the end: {stopped}"
    except Exited:
        return None, f"{library} may end the program"
    finally:
        context.held_gaps, context.within = outer, None
        if len(calls.gaps) + len(context.reported) > findings:
            calls.lacking.add(library)


def _has_unknown(value: object) -> bool:
    return any(isinstance(part, Unknown) and part.kind is None for part in values_in(value))


def _is_sure(failure: Failure, has_data: bool) -> bool:
    """A package may also raise for want of what its import would have set up, but not about sizes."""
    found = failure.diagnostic
    if isinstance(failure, Raised):
        return found.clash is not None or (has_data and failure.raises not in ("ImportError", "NotImplementedError"))
    return found.code not in _DOUBTED
