"""Explains a framework's error message, or one of our own diagnostic codes."""

from __future__ import annotations

from tensorcli.diagnostics import Diagnostic
from tensorcli.session import Report


def explain(text: str) -> Report:
    report = Report("<message>")
    report.events.append(Diagnostic("unsupported", "unknown-message", "this is not a message that tensorcli knows"))
    return report
