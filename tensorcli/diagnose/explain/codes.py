"""Describes one of our own diagnostic codes, and shows its example failing."""

from __future__ import annotations

from difflib import get_close_matches

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.catalogue import Entry, catalogue
from tensorcli.diagnostics.figures import Table
from tensorcli.session import Report, Session
from tensorcli.source import Source


def _shown_by_example(code: str, entry: Entry, note: Diagnostic) -> None:
    checked = entry.given_to == "check"
    source = Source(entry.example, "<example>", python=checked)
    note.span, note.figure = source.between(0, len(source.text)), Table((), ())
    for found in Session(shapes_only=checked).run(source).diagnostics:
        if found.code == code:
            note.figure = found.figure or note.figure
            note.hints.insert(0, f"this example gives {found.severity}[{code}]: {found.message}")
            return


def describe_code(code: str) -> Report:
    report, entry = Report("<code>"), catalogue()[code]
    note = Diagnostic("note", code, entry.meaning, hints=[entry.remedy])
    if entry.example and entry.given_to in ("eval", "check"):
        _shown_by_example(code, entry, note)
    report.events.append(note)
    report.extra = {"code": code, **entry._asdict()}
    return report


def similar_codes(word: str) -> list[str]:
    return get_close_matches(word, catalogue())
