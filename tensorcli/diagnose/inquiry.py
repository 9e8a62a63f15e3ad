"""From a finding to its causes and its checked fixes."""

from __future__ import annotations

import os

from tensorcli.diagnose.causes import causes_of
from tensorcli.diagnose.moves import candidates
from tensorcli.diagnose.reasons import warning_reason
from tensorcli.diagnose.scene import Scene
from tensorcli.diagnose.trials import EFFORT_FOR_ONE_FIX, Checked, Trials
from tensorcli.diagnose.weights import Extra, Limit
from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.ops.suspicions import SILENT_CODES
from tensorcli.session import Report, Session
from tensorcli.session.report import INVALID_CODES
from tensorcli.source import Span
from tensorcli.values import SparseTensor, Tensor

MAX_FINDINGS = 20


def inquire(session: Session, report: Report) -> None:
    placed = [found for found in report.diagnostics if found.span is not None and found.code not in INVALID_CODES]
    errors = [found for found in placed if found.severity == "error"]
    warnings = [found for found in placed if found.severity == "warning"]
    spent = 0.0
    for finding in (errors + warnings)[:MAX_FINDINGS]:
        if not any(event is finding for event in report.events):
            continue
        # The fix of a warning could not be checked in a program that fails.
        searched = spent < EFFORT_FOR_ONE_FIX and (finding.severity == "error" or not errors)
        try:
            spent += _inquire_into(finding, session, report, searched)
        except Exception:
            # The finding itself stands without its causes.
            if os.environ.get("TENSORCLI_DEBUG"):
                raise


def _warnings_behind(scene: Scene, report: Report) -> list[Diagnostic]:
    """The warnings on the way to an error: each is better evidence of its cause than any search."""
    places = {scene.place, *(step.span for step in scene.steps)}
    warnings = (found for found in report.diagnostics if found.severity == "warning" and found.span in places)
    return [found for found in warnings if scene.finding.severity == "error" and found.code in SILENT_CODES]


def _inquire_into(finding: Diagnostic, session: Session, report: Report, searched: bool) -> float:
    """Gives the effort that it took."""
    scene = Scene(finding, session.variables, report.history)
    warnings = [Scene(warning, session.variables, report.history) for warning in _warnings_behind(scene, report)]
    report.events = [event for event in report.events if not any(event is warning.finding for warning in warnings)]
    trials = Trials(session, report, finding)
    if searched:
        early = [move for warning in warnings for move in candidates(warning)]
        trials.search([*(move._replace(cost=move.cost - Extra.WARNED) for move in early), *candidates(scene)])
    finding.fixes = [Fix(fix.candidate.title, fix.candidate.edits, _outcome(fix, trials.span)) for fix in trials.fixes]
    finding.causes = causes_of(scene, warnings, trials)
    if finding.fixes and trials.is_safe():
        finding.fixes[0] = finding.fixes[0]._replace(safe=True)
    if len(trials.fixes) > 1 and trials.fixes[1].rank - trials.fixes[0].rank < Limit.QUESTION:
        finding.question = f"did you mean to {finding.fixes[0].title}, or to {finding.fixes[1].title}?"
    blamed = [cause.span for cause in finding.causes]
    finding.hints += [warning_reason(warning.finding) for warning in warnings if warning.finding.span not in blamed]
    return trials.spent


def _outcome(fix: Checked, failed: Span) -> str:
    if fix.candidate.outcome:
        return fix.candidate.outcome
    for result in reversed(fix.report.results):
        in_place = (result.span.source.name, result.span.line) == (failed.source.name, failed.line)
        if in_place and isinstance(result.value, Tensor | SparseTensor):
            return f"gives {result.value!r}"
    return ""
