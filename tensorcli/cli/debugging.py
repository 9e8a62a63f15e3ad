"""`tensorcli debug`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from tensorcli.cli.output import Output
from tensorcli.debug.crashes import report_of
from tensorcli.debug.recording import Recording, in_json
from tensorcli.debug.running import end_as, record
from tensorcli.diagnostics import Diagnostic
from tensorcli.engine.environment import users_python
from tensorcli.engine.replay import Seen
from tensorcli.render.ink import Picture, dim, wrap
from tensorcli.render.words import brief
from tensorcli.session import Session


def _draw_recorded(recording: Recording, width: int) -> Picture:
    picture: Picture = []
    source = None
    for span, values in recording.shapes.items():
        if span.source is not source:
            picture += wrap(dim(span.source.name), width)
        source = span.source
        devices = {value.device for value in values if isinstance(value, Seen)} - {"", "cpu"}
        shapes = " or ".join(str(value) for value in values if value) + "".join(f" on {name}" for name in devices)
        row = dim(f"{span.line:5}  ") + brief(span.text, width // 2 - 9).padded(width // 2 - 7) + shapes
        picture += [row] if row.width <= width else wrap(row, width, " " * (width // 2))
    return picture


def _prompt(recording: Recording, output: Output, vi: bool) -> None:
    from tensorcli.repl.loop import loop
    from tensorcli.repl.workspace import Workspace

    session = Session(undoable=True)
    with session.context.active():
        for name, value in recording.variables.items():
            if isinstance(value, Seen):
                if (tensor := value.tensor("numpy")) is not None:
                    session.variables[name] = tensor
            elif value is not None and value.length == len(value.shown):
                items = [item and item.tensor("numpy") for item in value.shown]
                if all(item is not None for item in items):
                    session.variables[name] = items
    space = Workspace(session, output.screen, vi=vi)
    space.screen.record = None
    where = "the program" if recording.function == "<module>" else recording.function
    space.say(f"The tensors of {where} are here, as shapes without values. :vars lists them.")
    loop(space)


def debug(
    file: str, python: str | None, argv: Sequence[str], output: Output, *, trace: bool, interactive: bool, vi: bool
) -> int:
    if output.as_json and interactive:
        return output.refuse(file, "--json cannot be used with -i")
    if not os.path.isfile(file):
        return output.refuse(file, f"{file} is not a file", code="unreadable")
    if file.endswith((".ipynb", ".tensor")):
        return output.refuse(file, f"{file} is not a Python script", f"try tensorcli check {file}")
    output.protect([file])
    python = users_python(python, os.path.dirname(file))
    try:
        code, recording = record(python, file, argv, output.as_json)
    except OSError as error:
        return output.refuse(file, f"{python} cannot be started: {error.strerror}", "name a Python with --python")
    report = report_of(file, recording, argv)
    if recording is not None and (recording.error or "").startswith("ModuleNotFoundError"):
        report.diagnostics[0].hints.append(f"the program ran in {python}: name another Python with --python")
    report.extra["exit_code"] = code
    if code and output.as_json and not report.events:
        report.events.append(Diagnostic("error", "crash", f"the program ended with the exit code {code}"))
    if trace and recording is not None:
        output.errors.show(_draw_recorded(recording, output.errors.width))
        report.extra["recorded"] = [
            {"file": span.source.name, "line": span.line, "source": span.text, "shapes": list(map(in_json, values))}
            for span, values in recording.shapes.items()
        ]
    if report.events and not output.as_json:
        print(file=sys.stderr)
    output.report(report)
    output.close()
    if interactive and recording is not None and recording.calls:
        _prompt(recording, output, vi)
    return end_as(code)
