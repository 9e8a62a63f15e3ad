"""Running a program so that its report is ready to be shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.session import Report, Session
from tensorcli.source import Source
from tensorcli.source.text import is_error_message


def explain_findings(session: Session, report: Report) -> None:
    """Gives errors and warnings their causes and fixes. A run without any never loads the code for that."""
    if report.status == "invalid" and _explain_pasted_error(report):
        return
    if any(found.severity in ("error", "warning") for found in report.diagnostics):
        from tensorcli.diagnose import diagnose

        diagnose(session, report)
    if any(model.status == "error" for model in report.models):
        # The inputs of a model that nothing calls are open, so an edit may pass by changing what it takes.
        for found in report.diagnostics:
            found.fixes = [fix._replace(safe=False) for fix in found.fixes]


def _explain_pasted_error(report: Report) -> bool:
    """Calculator input that is no code may be a framework's error message, or a traceback."""
    if (
        len(report.sources) != 1
        or report.sources[0].python
        or [found.code for found in report.diagnostics] != ["syntax"]
    ):
        return False
    from tensorcli.diagnose.explain.messages import explain_message

    text = report.sources[0].text
    found = explain_message(text)
    if found.severity != "error" and not is_error_message(text):
        return False
    report.events[:] = [Diagnostic("note", "repaired", "this is an error message, not code, so it is explained"), found]
    return True


def explained_run(session: Session, sources: Sequence[Source], **options: Any) -> Report:
    report = session.run(*sources, **options)
    explain_findings(session, report)
    return report


def best_fix(report: Report) -> Fix | None:
    """The first fix of an error, or else of a warning."""
    ranked = sorted(report.diagnostics, key=lambda found: found.severity != "error")
    return next((found.fixes[0] for found in ranked if found.fixes), None)
