"""From a recorded crash to a diagnostic."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tensorcli.debug.recording import Items, Recording, in_json
from tensorcli.diagnose.explain.messages import explain_message
from tensorcli.diagnostics import Diagnostic, Label, Operand
from tensorcli.engine.replay import Observed, Replay, Seen, is_at
from tensorcli.engine.tracebacks import agrees
from tensorcli.session import Report
from tensorcli.source import SourceError, Span
from tensorcli.values.operands import MAX_NAME_LENGTH

MAX_MESSAGE = 300


def _is_same(span: Span | None, other: Span) -> bool:
    return span is not None and span.offsets == other.offsets and span.source.text == other.source.text


def _is_the_crash(found: Diagnostic, told: Diagnostic, recording: Recording) -> bool:
    def fails_at(place: Span | None) -> bool:
        """On any of its lines: `Sequential([...])` raises for a layer that `check` blames where it is written."""
        if found.span is None or place is None:
            return False
        return any(is_at(found.span, place.source.path or "", line) for line in range(place.line, place.end.line + 1))

    if not fails_at(recording.calls[-1]):  # of a worker's failure there is only the message, with its own traceback
        return fails_at(told.span) and agrees(found, told, recording.error or "")
    pairs = (
        (ours, real) for ours in found.operands for at, real in recording.operands.items() if _is_same(ours.span, at)
    )
    return all(isinstance(real, Seen) and real.admits(ours.shape) for ours, real in pairs)


def _followed(told: Diagnostic, recording: Recording, argv: Sequence[str]) -> Diagnostic | None:
    """The same failure as `check` finds it, with its causes and fixes."""
    observed = Observed()
    for span, values in recording.shapes.items():
        observed.add(span, [value if isinstance(value, Seen) else None for value in values])
    script = next(iter(recording.sources.values()))
    edited = {os.path.realpath(path): source for path, source in recording.sources.items()}
    # The last shape of an expression is wrong for its earlier passes, which may then fail where the program did not.
    # With none of them it is `check`, whose fixes need not keep to what was recorded.
    first = None
    for shapes in (observed, observed.steady(), Observed()):
        if first and shapes.shapes:
            continue
        replay = Replay(shapes, argv)
        replay.host.edited = edited
        if (found := replay.follow([script])) and _is_the_crash(found, told, recording):
            if replay.explained().fixes:
                return found
            first = first or found
        if not replay.open:
            break
    return first


def _from_message(recording: Recording, error: str) -> Diagnostic:
    found = explain_message(error)
    if found.severity != "error":
        headline = error.strip().partition("\n")[0]
        found = Diagnostic("error", "crash", headline[:MAX_MESSAGE] + "…" * (len(headline) > MAX_MESSAGE))
    found.hints = [hint for hint in found.hints if not hint.startswith("the error was")]
    if found.span is None and recording.calls:  # a worker's message has a traceback of its own
        *found.stack, found.span = recording.calls
    return found


def _label(found: Diagnostic, recording: Recording) -> None:
    """Marks the real operands that the diagnostic does not show already."""
    home = recording.calls[-1].source
    if found.span is None or found.span.source.text != home.text:
        return
    for span, value in recording.operands.items():
        place = found.span.source.between(*span.offsets)
        if any(_is_same(operand.span, span) for operand in found.operands):
            continue
        if isinstance(value, Items):
            found.labels.append(Label(place, str(value)))
        else:
            name = span.text if len(span.text) <= MAX_NAME_LENGTH else "the tensor"
            found.operands.append(Operand(name, value.sizes(), value.dtype, place))
    found.shapes = found.shapes or [operand.shape for operand in found.operands]
    devices = {span.text: value.device for span, value in recording.operands.items() if isinstance(value, Seen)}
    if len(set(devices.values()) - {""}) > 1:
        found.hints.insert(0, ", ".join(f"{name} is on {device}" for name, device in devices.items() if device))


def report_of(script: str, recording: Recording | None, argv: Sequence[str]) -> Report:
    report = Report(script)
    if recording is None or recording.error is None:
        return report
    try:
        operands = recording.operands
    except SourceError:  # the user's Python has syntax that ours lacks
        operands = recording.operands = {}
    told = _from_message(recording, recording.error)
    found = (_followed(told, recording, argv) if recording.calls else None) or told
    shown = [{"source": span.text, **(in_json(value) or {})} for span, value in operands.items()]
    if operands:
        _label(found, recording)
    elif given := recording.arguments:  # as in `model.fit(dataset)`, where the library makes the tensors
        listed = "; ".join(f"{name} is {value}" for name, value in given.items())
        found.hints.insert(0, f"in the real run of {recording.callee}, {listed}")
        shown = [{"source": name, "in": recording.callee, **(in_json(value) or {})} for name, value in given.items()]
    report.events.append(found)
    report.extra["crash"] = {"error": recording.error.strip(), "operands": shown}
    return report
