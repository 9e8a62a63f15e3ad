"""Wiring: run, check and preview, each returning a report."""

from tensorcli.session.report import EXIT_CODES, Printed, Report, Result
from tensorcli.session.session import Session

__all__ = ["EXIT_CODES", "Printed", "Report", "Result", "Session"]
