"""Running a program so that its report is ready to be shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.diagnostics import Fix
from tensorcli.session import Report, Session
from tensorcli.source import Source


def explain_findings(session: Session, report: Report) -> None:
    """Gives errors and warnings their causes and fixes. A run without any never loads the code for that."""
    if any(found.severity in ("error", "warning") for found in report.diagnostics):
        from tensorcli.diagnose import diagnose

        diagnose(session, report)


def explained_run(session: Session, sources: Sequence[Source], **options: Any) -> Report:
    report = session.run(*sources, **options)
    explain_findings(session, report)
    return report


def best_fix(report: Report) -> Fix | None:
    """The first fix of an error, or else of a warning."""
    ranked = sorted(report.diagnostics, key=lambda found: found.severity != "error")
    return next((found.fixes[0] for found in ranked if found.fixes), None)
