"""Running a program so that its report is ready to be shown."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from tensorcli.diagnostics import Fix
from tensorcli.session import Report, Session
from tensorcli.source import Source


def explained_run(session: Session, sources: Sequence[Source], **options: Any) -> Report:
    """`session.run`, with causes and fixes for its errors and warnings."""
    report = session.run(*sources, **options)
    if any(found.severity in ("error", "warning") for found in report.diagnostics) and find_spec("tensorcli.diagnose"):
        import tensorcli.diagnose

        getattr(tensorcli.diagnose, "diagnose", lambda *_: None)(session, report)
    return report


def best_fix(report: Report) -> Fix | None:
    """The first fix of an error, or else of a warning."""
    ranked = sorted(report.diagnostics, key=lambda found: found.severity != "error")
    return next((found.fixes[0] for found in ranked if found.fixes), None)
