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
SILENT_CODES = ("all-pairs", "along-batch", "batch-changed", "mixed-axes", "singleton-axis", "squeezed-batch")


def inquire(session: Session, report: Report) -> None:
    placed = [found for found in report.diagnostics if found.span is not None and found.code not in INVALID_CODES]
    errors = [found for found in placed if found.severity == "error"]
    warnings = [found for found in placed if found.severity == "warning"]
    for position, finding in enumerate((errors + warnings)[:MAX_FINDINGS]):
        # A fix must leave the whole program clean, which one of several errors cannot.
        mendable = errors in ([], [finding]) and position < MAX_SEARCHES
        if not any(event is finding for event in report.events):
            continue
        try:
            _inquire_into(finding, session, report, mendable)
        except Exception:
            # The finding itself stands without its causes.
            if os.environ.get("TENSORCLI_DEBUG"):
                raise


def _omens(scene: Scene, report: Report) -> list[Diagnostic]:
    """The warnings on the way to an error: each is better evidence of its cause than any search."""
    places = {scene.place, *(step.span for step in scene.steps)}
    warnings = (found for found in report.diagnostics if found.severity == "warning" and found.span in places)
    return [found for found in warnings if scene.finding.severity == "error" and found.code in SILENT_CODES]


def _inquire_into(finding: Diagnostic, session: Session, report: Report, mendable: bool) -> None:
    scene = Scene(finding, session.variables)
    omens = _omens(scene, report)
    report.events = [event for event in report.events if not any(event is omen for omen in omens)]
    trials = Trials(session, report, finding)
    if mendable:
        early = [move for omen in omens for move in candidates(Scene(omen, session.variables))]
        trials.search([*(move._replace(cost=move.cost - 0.6) for move in early), *candidates(scene)])
    finding.fixes = [Fix(fix.candidate.title, fix.candidate.edits, _outcome(fix, finding)) for fix in trials.fixes]
    finding.hints += [omen.message for omen in omens if omen.span and omen.span.line == scene.place.line]
    warned = [(omen.span, omen.message) for omen in omens if omen.span]
    finding.causes = causes_of(scene, warned, [fix.candidate for fix in trials.fixes], trials.progress)


def _outcome(fix: Checked, finding: Diagnostic) -> str:
    assert finding.span is not None
    for result in fix.report.results:
        if result.span.line == finding.span.line and isinstance(result.value, Tensor | SparseTensor):
            return f"gives {result.value!r}"
    return ""
