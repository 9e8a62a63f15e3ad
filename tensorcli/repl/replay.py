"""Fixes that reach back: the inputs so far are treated as one program, so that an earlier one can be edited."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.engine import explained_run
from tensorcli.session import Report, Session
from tensorcli.source import Edit, Source

# In statements and ops. Past this, checking each candidate from the start would keep the user waiting.
MAX_EFFORT = 2000


def widen_fixes(report: Report, earlier: Sequence[Source]) -> None:
    """Gives the findings of `report` the fixes that they would have at the end of a script of the `earlier` inputs."""
    findings = [found for found in report.diagnostics if found.severity in ("error", "warning")]
    if not findings or not earlier:
        return
    whole = explained_run(Session(shapes_only=True), [*earlier, *report.sources])
    for found in findings:
        twins = (twin for twin in whole.diagnostics if (twin.code, twin.span) == (found.code, found.span))
        fixes = next((twin.fixes for twin in twins), [])
        # A wrong size is best mended where it was written, and anything else in the input at hand.
        if fixes and (not found.fixes or all(edit.text.isdecimal() for edit in fixes[0].edits)):
            found.fixes = fixes


def edited(sources: Sequence[Source], edits: Sequence[Edit]) -> list[Source]:
    return [source.edited(edits) for source in sources]
