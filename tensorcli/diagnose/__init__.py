"""Causes and checked fixes for what a run found, and explanations of pasted error messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensorcli.session import Report, Session


def diagnose(session: Session, report: Report) -> None:
    """Fills in the causes and fixes of the findings in `report`, which must be the session's latest."""
    from tensorcli.diagnose.inquiry import inquire

    inquire(session, report)
