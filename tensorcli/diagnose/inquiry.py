"""From a finding to its causes and its checked fixes."""

from __future__ import annotations

import os

from tensorcli.diagnose.causes import causes_of
from tensorcli.diagnose.moves import candidates
from tensorcli.diagnose.scene import Scene
from tensorcli.diagnose.trials import Checked, Trials
from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.session import Report, Session
from tensorcli.session.report import INVALID_CODES
from tensorcli.values import SparseTensor, Tensor

MAX_FINDINGS = 20
MAX_SEARCHES = 3


def inquire(session: Session, report: Report) -> None:
    placed = [found for found in report.diagnostics if found.span is not None and found.code not in INVALID_CODES]
    errors = [found for found in placed if found.severity == "error"]
    warnings = [found for found in placed if found.severity == "warning"]
    for position, finding in enumerate((errors + warnings)[:MAX_FINDINGS]):
        # A fix must leave the whole program clean, which one of several errors cannot.
        mendable = errors in ([], [finding]) and position < MAX_SEARCHES
        try:
            _inquire_into(finding, session, report, mendable)
        except Exception:
            # The finding itself stands without its causes.
            if os.environ.get("TENSORCLI_DEBUG"):
                raise


def _inquire_into(finding: Diagnostic, session: Session, report: Report, mendable: bool) -> None:
    scene, trials = Scene(finding, session.variables), Trials(session, report, finding)
    if mendable:
        trials.search(candidates(scene))
    finding.fixes = [Fix(fix.candidate.title, fix.candidate.edits, _outcome(fix, finding)) for fix in trials.fixes]
    found = causes_of(scene, (fix.candidate for fix in trials.fixes), trials.progress)
    finding.causes = [*finding.causes, *found][:3]


def _outcome(fix: Checked, finding: Diagnostic) -> str:
    assert finding.span is not None
    for result in fix.report.results:
        if result.span.line == finding.span.line and isinstance(result.value, Tensor | SparseTensor):
            return f"gives {result.value!r}"
    return ""
