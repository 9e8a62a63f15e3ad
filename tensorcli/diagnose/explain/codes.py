"""Describes one of our own diagnostic codes, and shows its example failing."""

from __future__ import annotations

from difflib import get_close_matches

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.catalogue import Entry, catalogue
from tensorcli.diagnostics.figures import Table
from tensorcli.session import Report, Session
from tensorcli.source import Source


def _show_example(note: Diagnostic, entry: Entry) -> None:
    source = Source(entry.example, "<example>", python=entry.given_to == "check")
    # A note shows its source only beside a figure.
    note.span, note.figure = source.between(0, len(source.text)), Table((), ())
    if entry.given_to not in ("eval", "check"):
        note.hints.insert(0, f"this example is for `tensorcli {entry.given_to}`")
        return
    for found in Session(shapes_only=source.python).run(source).diagnostics:
        if found.code == note.code:
            note.figure = found.figure or note.figure
            note.hints.insert(0, f"this example gives {found.severity}[{found.code}]: {found.message}")
            return


def describe_code(code: str) -> Report:
    report, entry = Report("<code>"), catalogue()[code]
    note = Diagnostic("note", code, entry.summary, hints=entry.hints)
    if entry.example:
        _show_example(note, entry)
    report.events.append(note)
    report.extra = {"code": code, **entry._asdict()}
    return report


def similar_codes(word: str) -> list[str]:
    return get_close_matches(word, catalogue())
