"""Checking candidates: each edited program is run again, and only those that come out clean are fixes."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensorcli.diagnose.merging import edits_between
from tensorcli.diagnose.moves import candidates
from tensorcli.diagnose.scene import ABOUT_DTYPES, Candidate, Scene
from tensorcli.diagnose.syntax import RESHAPES, around, call_around, name_of, statement_of, walk
from tensorcli.diagnose.weights import Extra, Limit
from tensorcli.diagnostics import Diagnostic
from tensorcli.session import Report, Session
from tensorcli.source import Edit, Source, Span
from tensorcli.values import Tensor

# Budgets are in the units of `Report.effort`, so that the same program always gets the same fixes.
EFFORT_FOR_MORE_FIXES = 2000
EFFORT_FOR_ONE_FIX = 25_000
EFFORT_FOR_A_LINE = 1.5  # of parsing it again
EFFORT_FOR_A_FOLLOW_UP = 200
MAX_TRIALS = 40
MAX_FIXES = 3
MAX_FOLLOW_UPS = 4  # further edits that one fix may be made of
SECONDS_FOR_A_TRIAL = 5.0


class Checked(NamedTuple):
    candidate: Candidate
    report: Report


class Trials:
    def __init__(self, session: Session, report: Report, finding: Diagnostic) -> None:
        assert finding.span is not None
        self.session, self.report, self.finding, self.span = session, report, finding, finding.span
        self.fixes: list[Checked] = []
        self.progress: list[Candidate] = []  # those that get past the failure, and then meet another
        self.untried: list[Candidate] = []
        self.spent = 0.0
        self._passed_over: list[Candidate] = []  # those at the place of a fix, which are not worth showing beside it
        self._count = 0
        others = [found for found in report.diagnostics if found is not finding]
        self._allowed = Counter(found.code for found in _problems(others) if found.severity != "error")
        self._skips = [_without_statement(found) for found in others if found.severity == "error" and found.span]

    def search(self, proposed: Iterable[Candidate]) -> None:
        waiting: dict[tuple[Edit, ...], Candidate] = {}
        for candidate in sorted(proposed, key=lambda candidate: candidate.cost):
            if candidate.edits and candidate.cost <= Limit.OFFERED:
                waiting.setdefault(tuple(candidate.edits), candidate)
        if not waiting or not (self.session.shapes_only or self._recurs()):
            return
        for candidate in waiting.values():
            if self._is_over(candidate):
                self.untried.append(candidate)
            elif any(self._repeats(checked.candidate, candidate) for checked in self.fixes):
                self._passed_over.append(candidate)
            elif checked := self._try(candidate):
                self.fixes = sorted([*self.fixes, checked], key=lambda fix: fix.candidate.cost)

    def is_safe(self) -> bool:
        """Whether the best fix is neutral, was followed to the end, and is the only likely edit that works."""
        best = self.fixes[0]
        if not best.candidate.repair or best.candidate.cost > Limit.SAFE or best.report.status != "ok":
            return False
        # A program with a warning runs, and may do just what its author wants.
        if self.finding.severity != "error" or not all(_is_same_repair(best, other) for other in self.fixes):
            return False
        for rival in sorted([*self._passed_over, *self.untried], key=lambda candidate: candidate.cost):
            if rival.cost > best.candidate.cost + Limit.RIVAL_SPREAD:
                break
            if self.spent > EFFORT_FOR_ONE_FIX or self._count >= MAX_TRIALS:
                return False
            if (checked := self._try(rival)) and not _is_same_repair(best, checked):
                return False
        return True

    def _repeats(self, fix: Candidate, candidate: Candidate) -> bool:
        """A line or a tensor gets one fix, but either side of a matrix product may be the one to transpose."""
        same_line = fix.span.source is candidate.span.source and fix.span.line == candidate.span.line
        if same_line and self.finding.code == "matmul-size" and fix.kind == candidate.kind == "transpose":
            return fix.span == candidate.span
        return same_line or (fix.tensor is not None and fix.tensor is candidate.tensor)

    def _is_over(self, candidate: Candidate) -> bool:
        if not self.fixes:
            return self.spent > EFFORT_FOR_ONE_FIX or self._count >= MAX_TRIALS
        too_costly = candidate.cost > min(self.fixes[0].candidate.cost + Limit.SHOWN_SPREAD, Limit.RUNNER_UP)
        return too_costly or len(self.fixes) == MAX_FIXES or self.spent > EFFORT_FOR_MORE_FIXES

    def _recurs(self) -> bool:
        """Trials follow shapes alone, so they can only judge a finding that does not need large values."""
        report, _ = self._run([])
        return report is not None and any(found.code == self.finding.code for found in report.diagnostics)

    def _run(self, edits: Sequence[Edit]) -> tuple[Report | None, dict[Source, Source]]:
        """The report of the edited program, and the edited twin of each source."""
        own = self.span.source
        originals = dict.fromkeys([*self.report.sources, *(edit.source for edit in edits), *[own] * bool(own.path)])
        if any(source.path is None and source not in self.report.sources for source in originals):
            return None, {}  # an earlier input of the REPL cannot be edited
        edited = {source: source.edited([*edits, *self._skips]) for source in originals}
        report = self.session.again(*edited.values(), seconds=SECONDS_FOR_A_TRIAL)
        self._count += 1
        self.spent += EFFORT_FOR_A_LINE * sum(len(source.lines) for source in edited.values())
        self.spent += EFFORT_FOR_ONE_FIX if report is None else report.effort
        return report, edited

    def _try(self, candidate: Candidate) -> Checked | None:
        edits, further = list(candidate.edits), False
        met = [_identity(self.finding)]
        if any(_overlap(edit, skip) for edit in edits for skip in self._skips):
            return None
        while True:
            report, twins = self._run(edits)
            if report is None or report.status == "invalid":
                return None
            objections = self._objections(report, twins, edits)
            if not objections:
                break
            objection = objections[0]
            failure = _identity(objection)
            is_new, elsewhere = failure not in met, failure[0] != self.span.line
            further |= report.effort > self.report.effort and (elsewhere or objection.code in ABOUT_DTYPES)
            spare = [edit for edit in candidate.shared if not any(_overlap(edit, made) for made in edits)]
            if needed := self._needed(objection, spare, edits):
                edits += needed
                # Numbers that agree are less suspect than the odd one out.
                if all(map(_is_independent, (candidate.span, *needed.values()))):
                    candidate = candidate._replace(cost=candidate.cost + Extra.AGREEING_PLACE)
            elif (
                is_new
                and len(met) <= MAX_FOLLOW_UPS
                and (follow_up := self._follow_up(candidate, objection, report, twins))
            ):
                edits = [
                    edit for old, new in twins.items() for edit in edits_between(old, new.edited(follow_up.edits).text)
                ]
                title = (
                    candidate.title
                    if follow_up.title in candidate.title
                    else f"{candidate.title}, and {follow_up.title}"
                )
                candidate = candidate._replace(
                    title=title, repair=candidate.repair * (follow_up.repair == candidate.repair)
                )
                met.append(failure)
            else:
                self.progress += [candidate] * further
                return None
        source = twins.get(self.span.source, self.span.source)
        start = self._moved(self.span.source, statement_of(self.span).offsets[0], edits)
        reached = report.facts.was_reached(_statement_at(source.tree, source.position(start).line))
        if reached and not self._dodges(candidate, report):
            return Checked(candidate._replace(edits=sorted(edits, key=lambda edit: edit.start)), report)
        return None

    def _objections(self, report: Report, twins: dict[Source, Source], edits: Sequence[Edit]) -> list[Diagnostic]:
        """What the edited program has gained. A call that is never supported, further on, is not the edit's doing."""
        changed = {(twins[edit.source], edit.source.position(edit.start).line) for edit in edits}
        changed.add((twins.get(self.span.source, self.span.source), self.span.line))
        gained, allowed = [], self._allowed.copy()
        for found in _problems(report.diagnostics):
            allowed[found.code] -= 1
            elsewhere = found.span is not None and (found.span.source, found.span.line) not in changed
            beyond = found.code == "unsupported" and elsewhere and self.finding.severity == "error"
            if found.severity == "error" or (allowed[found.code] < 0 and not beyond):
                gained.append(found)
        return sorted(gained, key=lambda found: found.severity != "error")

    def _needed(self, objection: Diagnostic, spare: Sequence[Edit], made: Sequence[Edit]) -> dict[Edit, Span]:
        """Those of the `spare` edits whose place has a part in what now goes wrong."""
        if not spare or objection.span is None:
            return {}
        scene = Scene(objection, {})
        places = {(site.span.source.name, site.span.offsets[0]): site.span for site in scene.sites}
        moved = {edit: (edit.source.name, self._moved(edit.source, edit.start, made)) for edit in spare}
        return {edit: places[place] for edit, place in moved.items() if place in places}

    def _follow_up(
        self, candidate: Candidate, objection: Diagnostic, report: Report, twins: dict[Source, Source]
    ) -> Candidate | None:
        """The next edit, where the same mistake was made twice, or a statement has both its shape and dtype wrong."""
        if objection.severity != "error" or objection.span is None or self._skips or self.fixes:
            return None
        if candidate.cost > Limit.COMBINED:
            return None
        here = objection.span.source is twins.get(self.span.source) and objection.span.line == self.span.line
        other_kind = here and (objection.code in ABOUT_DTYPES) != (self.finding.code in ABOUT_DTYPES)
        if not other_kind and candidate.kind in ("", "transpose"):
            return None
        self.spent += EFFORT_FOR_A_FOLLOW_UP
        moves = candidates(Scene(objection, {**self.session.variables, **report.variables}))
        fitting = [
            move
            for move in moves
            if move.edits and move.cost <= Limit.COMBINED and all(edit.source in twins.values() for edit in move.edits)
            if (other_kind and (objection.code not in ABOUT_DTYPES or move.kind == "dtype"))
            or (move.kind == candidate.kind != "")
        ]
        return min(fitting, key=lambda move: move.cost, default=None)

    def _moved(self, source: Source, offset: int, edits: Sequence[Edit]) -> int:
        """Where `offset` lies once the edits are made."""
        before = (edit for edit in (*edits, *self._skips) if edit.source is source and edit.end <= offset)
        return offset + sum(len(edit.text) - (edit.end - edit.start) for edit in before)

    def _dodges(self, candidate: Candidate, report: Report) -> bool:
        """An empty tensor fits almost anywhere, and a loop that ends before the failing pass mends nothing."""
        shortened = _is_in_loop_head(candidate.span) and report.effort < self.report.effort
        past_the_end = self.finding.code == "index-range"
        return (shortened and not past_the_end) or bool(_empty_names(report) - _empty_names(self.report))


def _is_independent(size: Span) -> bool:
    """A name only repeats its definition, and a reshape what the lines above it made."""
    call = call_around(size)
    return isinstance(size.node, ast.Constant) and (call is None or name_of(call.node) not in RESHAPES)


def _is_in_loop_head(span: Span) -> bool:
    statement = statement_of(span).node
    return isinstance(statement, ast.For) and span.node in walk(statement.iter)


def _is_same_repair(fix: Checked, other: Checked) -> bool:
    """The variables must agree too: whoever imports the program, or writes its next cell, sees them."""
    shapes = [
        {name: str(getattr(held, "shape", "")) for name, held in each.report.variables.items()} for each in (fix, other)
    ]
    return fix.candidate.repair == other.candidate.repair and shapes[0] == shapes[1]


def _identity(found: Diagnostic) -> tuple[object, ...]:
    """What tells one failure from the next, across edits."""
    operands = [(operand.name, str(operand.shape), operand.dtype) for operand in found.operands]
    return found.span.line if found.span else 0, found.code, found.culprit, str(found.clash), operands


def _empty_names(report: Report) -> set[str]:
    return {name for name, held in report.variables.items() if isinstance(held, Tensor) and 0 in held.shape[:-1]}


def _problems(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    problems = (found for found in diagnostics if found.severity != "note" or found.code == "assumption")
    return [found for found in problems if found.code != "nothing-checked"]


def _overlap(edit: Edit, other: Edit) -> bool:
    return edit.source is other.source and other.start <= edit.start <= other.end


def _without_statement(error: Diagnostic) -> Edit:
    """Takes out the top-level statement of another error, as a run that keeps going does."""
    assert error.span is not None
    span = error.stack[0] if error.stack else error.span
    top = span.of([span.node, *(node for node in around(span) if isinstance(node, ast.stmt))][-1])
    return Edit.replace(top, "pass" + "\n" * top.text.count("\n"))


def _statement_at(node: ast.AST, line: int) -> ast.AST:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler) and child.lineno <= line <= (child.end_lineno or line):
            return _statement_at(child, line)
    return node
