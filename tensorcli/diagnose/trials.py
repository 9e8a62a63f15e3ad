"""Checking candidates: each edited program is run again, and only those that come out clean are fixes."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensorcli.diagnose.scene import Candidate
from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.frames import was_reached
from tensorcli.session import Report, Session
from tensorcli.source import Edit, Source

# Budgets are in the units of `Report.effort`, so that the same program always gets the same fixes.
EFFORT_FOR_MORE_FIXES = 2500
EFFORT_FOR_ONE_FIX = 40_000
EFFORT_FOR_A_LINE = 1.5  # of parsing it again
MAX_TRIALS = 80
MAX_COST = 4.0  # past this an edit may well run, but is too unlikely to be what the author meant
COST_SPREAD = 1.5  # a candidate that costs this much more than a fix is not worth showing beside it
SECONDS_FOR_A_TRIAL = 2.0


class Checked(NamedTuple):
    candidate: Candidate
    report: Report


class Trials:
    def __init__(self, session: Session, report: Report, finding: Diagnostic) -> None:
        self.session, self.report, self.finding = session, report, finding
        self.fixes: list[Checked] = []
        self.progress: list[Candidate] = []  # those that get past the failure, and then meet another
        self._spent = 0.0
        self._count = 0
        self._allowed = _worries(found for found in report.diagnostics if found is not finding)

    def search(self, candidates: Iterable[Candidate]) -> None:
        if not self.session.shapes_only and not self._recurs():
            return
        seen: set[tuple[Edit, ...]] = set()
        for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
            if self._is_over(candidate):
                return
            mended = any(checked.candidate.span.line == candidate.span.line for checked in self.fixes)
            if candidate.edits and not mended and tuple(candidate.edits) not in seen:
                seen.add(tuple(candidate.edits))
                self._try(candidate)

    def _is_over(self, candidate: Candidate) -> bool:
        if not self.fixes:
            return candidate.cost > MAX_COST or self._spent > EFFORT_FOR_ONE_FIX or self._count >= MAX_TRIALS
        too_costly = candidate.cost > min(self.fixes[0].candidate.cost + COST_SPREAD, MAX_COST)
        return too_costly or len(self.fixes) == 3 or self._spent > EFFORT_FOR_MORE_FIXES

    def _recurs(self) -> bool:
        """Trials follow shapes alone, so they can only judge a finding that does not need large values."""
        report, _ = self._run([])
        return report is not None and any(found.code == self.finding.code for found in report.diagnostics)

    def _run(self, edits: Sequence[Edit]) -> tuple[Report | None, Source]:
        assert self.finding.span is not None
        own = self.finding.span.source
        originals = dict.fromkeys([*self.report.sources, *(edit.source for edit in edits)])
        if any(source.path is None and source not in self.report.sources for source in originals):
            return None, own  # an earlier input of the REPL cannot be edited
        edited = {source: source.edited(edits) for source in originals}
        if own.path is not None and own not in edited:
            edited[own] = own.edited([])
        report = self.session.again(*edited.values(), seconds=SECONDS_FOR_A_TRIAL)
        self._count += 1
        self._spent += EFFORT_FOR_A_LINE * sum(len(source.lines) for source in edited.values())
        self._spent += EFFORT_FOR_ONE_FIX / 2 if report is None else report.effort
        return report, edited.get(own, own)

    def _clean(self, edits: Sequence[Edit]) -> tuple[Report | None, bool]:
        """The report of the edited program if it is clean, and whether it got further than the original."""
        report, source = self._run(edits)
        if report is None or report.status == "invalid":
            return None, False
        further = report.effort > self.report.effort
        if report.status == "error" or _worries(report.diagnostics) - self._allowed:
            return None, further
        return (report if self._reaches(source, edits) else None), further

    def _reaches(self, source: Source, edits: Sequence[Edit]) -> bool:
        span = self.finding.span
        assert span is not None
        earlier = (edit for edit in edits if edit.source is span.source and edit.end <= span.offsets[0])
        line = span.line + sum(
            edit.text.count("\n") - span.source.text.count("\n", edit.start, edit.end) for edit in earlier
        )
        return was_reached(_statement_at(source.tree, line))

    def _try(self, candidate: Candidate) -> None:
        edits = list(candidate.edits)
        report, further = self._clean(edits)
        if report is None and candidate.shared and further:
            report, _ = self._clean([*edits, *candidate.shared])
            needed = list(candidate.shared)
            for extra in candidate.shared if report is not None else ():
                without = [edit for edit in needed if edit is not extra]
                smaller = self._clean([*edits, *without])[0] if without else None
                report, needed = (smaller, without) if smaller else (report, needed)
            edits += needed
        if report is not None:
            self.fixes.append(Checked(candidate._replace(edits=sorted(edits, key=lambda edit: edit.start)), report))
        elif further:
            self.progress.append(candidate)


def _worries(diagnostics: Iterable[Diagnostic]) -> Counter[str]:
    return Counter(found.code for found in diagnostics if found.severity != "note" or found.code == "assumption")


def _statement_at(node: ast.AST, line: int) -> ast.AST:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler) and child.lineno <= line <= (child.end_lineno or line):
            return _statement_at(child, line)
    return node
