"""Checking candidates: each edited program is run again, and only those that come out clean are fixes."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensorcli.diagnose.conduct import compare, unused
from tensorcli.diagnose.merging import edit_within, edits_between
from tensorcli.diagnose.moves import candidates
from tensorcli.diagnose.plausibility import has_loose_ends, with_wording
from tensorcli.diagnose.scene import ABOUT_DTYPES, Candidate, Scene
from tensorcli.diagnose.syntax import (
    RESHAPES,
    around,
    call_around,
    is_in_function,
    name_of,
    reads_in,
    statement_of,
)
from tensorcli.diagnose.weights import Extra, Limit
from tensorcli.diagnostics import Diagnostic
from tensorcli.ops.suspicions.identities import role_named
from tensorcli.session import Report, Session
from tensorcli.shapes import root_of
from tensorcli.source import Edit, Source, Span
from tensorcli.values.history import History

# Budgets are in the units of `Report.effort`, so that the same program always gets the same fixes.
EFFORT_FOR_MORE_FIXES = 3000
EFFORT_FOR_ONE_FIX = 25_000
EFFORT_IN_A_LONG_RUN = 150_000  # where each trial takes much of that just to reach the failure
EFFORT_FOR_A_LINE = 1.5  # of parsing it again
EFFORT_FOR_A_FOLLOW_UP = 200
MAX_TRIALS = 40
MAX_FIXES = 3
MAX_FOLLOW_UPS = 4  # further edits that one fix may be made of
SECONDS_FOR_A_TRIAL = 5.0


class Checked(NamedTuple):
    candidate: Candidate
    report: Report
    cost: float  # of the edit, and of what it does up to the failure
    rank: float  # and of the rest of the program too, which is only of use beside another fix's


class Trials:
    def __init__(self, session: Session, report: Report, finding: Diagnostic) -> None:
        assert finding.span is not None
        self.session, self.report, self.finding, self.span = session, report, finding, finding.span
        self.fixes: list[Checked] = []  # those worth showing, best first
        self.progress: list[Candidate] = []  # those that get past the failure, and then meet another
        self.untried: list[Candidate] = []
        self.spent = 0.0
        self._ran: list[Checked] = []
        self._working: list[Checked] = []  # those of them that are likely enough to offer
        self._detours: list[float] = []  # the costs of edits that run by another branch, and so cannot be judged
        self._count = 0
        self._budget = min(max(EFFORT_FOR_ONE_FIX, 6 * report.effort), EFFORT_IN_A_LONG_RUN)
        others = [found for found in report.diagnostics if found is not finding]
        self._allowed = Counter(found.code for found in _problems(others) if found.severity != "error")
        self._skips = [_without_statement(found) for found in others if found.severity == "error" and found.span]

    def search(self, proposed: Iterable[Candidate]) -> None:
        waiting: dict[tuple[Edit, ...], Candidate] = {}
        likely = (found for found in proposed if found.edits and found.cost <= _limit(found) + Limit.SEARCHED_SPREAD)
        for candidate in sorted(map(with_wording, likely), key=lambda candidate: candidate.cost):
            if candidate.cost <= _limit(candidate):
                # Two moves may come to the same text, and what speaks for either speaks for it.
                key = tuple(edit_within(s, at, s.text[at:end], text) for s, at, end, text in candidate.edits)
                first = waiting.setdefault(key, candidate)
                waiting[key] = first._replace(repair=first.repair or candidate.repair * (first.kind == "size"))
        if not waiting or not (self.session.shapes_only or self._recurs()):
            return
        for candidate in sorted(waiting.values(), key=lambda one: one.cost - Limit.HEAD_START * (one.kind == "size")):
            if candidate.cost > Limit.OFFERED or self._is_over(candidate):
                self.untried.append(candidate)
            elif checked := self._try(candidate):
                self._ran.append(checked)
                if checked.cost <= Limit.OFFERED:
                    self._working = sorted([*self._working, checked], key=lambda fix: fix.rank)
        for checked in self._working:
            close = checked.rank <= self._working[0].rank + Limit.SHOWN_SPREAD
            if close and len(self.fixes) < MAX_FIXES and not any(_repeats(fix, checked) for fix in self.fixes):
                self.fixes.append(checked)

    @property
    def _is_spent(self) -> bool:
        return self.spent > self._budget or self._count >= MAX_TRIALS

    def _is_over(self, candidate: Candidate) -> bool:
        if self._is_spent or not self._working:
            return self._is_spent
        gap = candidate.cost - self._working[0].cost
        return gap > Limit.SEARCHED_SPREAD or (self.spent > EFFORT_FOR_MORE_FIXES and gap > Limit.QUESTION)

    def is_safe(self) -> bool:
        """Whether the best fix keeps the author's choices, was followed to the end, and is the one sensible repair.

        A rare mistake is no reason for doubt, since one was made. What counts is whether anything else mends it.
        """
        best = self.fixes[0]
        edit, steps = best.candidate, best.report.history.steps
        # A program with a warning runs, and may do just what its author wants.
        if not edit.repair or best.report.status != "ok" or self.finding.severity != "error":
            return False
        # A result that a function computes and drops may be the real mistake, which a guess would cover up.
        earlier = set(steps[: len(self.report.history.steps)])
        results = (step.span for step in unused(steps) if step in earlier and step.name not in (None, "", "_"))
        # The operands of an update in place leave no trace of their use.
        read = {operand.step.span.line for operand in self.finding.operands if operand.step and operand.step.span}
        dropped = any(span and span.line not in read and is_in_function(span) for span in results)
        if dropped and (edit.guessed or edit.tensor):
            return False
        # A tensor that is reshaped for one use may go on to the others as it was.
        if edit.tensor and (best.rank - best.cost > Limit.SAFE_REST or self._leaves_loose_ends(edit)):
            return False
        is_doubtful = best.cost - edit.cost > Limit.SAFE_CONDUCT or (edit.guessed and self._is_weak_guess(best))
        return not is_doubtful and not self._has_rival(best)

    def _is_weak_guess(self, best: Checked) -> bool:
        edit, old = best.candidate, best.candidate.span.last_size
        # Some size makes up for almost any missing or misplaced line, so a far-fetched one proves nothing by working.
        is_size = edit.kind == "size" or (len(edit.edits) == 1 and edit.edits[0].text.lstrip("-").isdigit())
        if is_size and best.cost > Limit.SAFE_SIZE:
            return True
        # A line may be missing that was to make a width which no tensor has any more.
        is_width = old and role_named(edit.span.text) == "channels"
        if is_width and all(old not in step.shape for step in best.report.history.steps):
            return True
        # Or that was to merge two axes into the width that a layer expects.
        shapes = [operand.shape for operand in self.finding.operands if self.finding.code == "features"]
        if old and any(size != 1 and size * shape[-1] == old for shape in shapes for size in shape[1:-1]):
            return True
        # Two numbers that change places are two guesses, unless the program fails with either alone.
        halves = (edit._replace(edits=[half], shared=()) for half in edit.edits if len(edit.edits) == 2)
        return self._leaves_loose_ends(edit) or any(map(self._try, halves))

    def _leaves_loose_ends(self, edit: Candidate) -> bool:
        places = ((span.source.edited(edit.edits), span.line) for span in (edit.span, self.span))
        of_a_size = edit.span.last_size is not None or not (edit.tensor or isinstance(edit.span.node, ast.Attribute))
        return any(has_loose_ends(Span(source, _statement_at(source.tree, line)), of_a_size) for source, line in places)

    def _has_rival(self, best: Checked) -> bool:
        """Whether another edit is a sensible repair too, or may be and could not be tried."""
        spread = Limit.RIVAL_OF_A_GUESS if best.candidate.guessed else Limit.RIVAL_SPREAD

        def is_rival(other: Checked | None) -> bool:
            if other is None or _is_same_repair(best, other):
                return False
            # An edit of several places that agree is a weak rival of the odd one out.
            is_weak = set(other.candidate.edits) & set(other.candidate.shared)
            # So is another size for a choice of the author's, or any new design beside a repair that is no guess.
            are_guesses = best.candidate.guessed or other.candidate.guessed
            is_design = not other.candidate.repair and (other.candidate.kind == "size" or not are_guesses)
            lead = Limit.WEAK_RIVAL if is_weak or is_design else spread
            close = other.rank <= best.rank + lead or other.cost <= best.cost + Limit.QUESTION
            # An edit that leaves a layer uncalled is no match for one that puts it to use.
            return close and not (best.candidate.guessed and self._leaves_loose_ends(other.candidate))

        if any(map(is_rival, self._ran)) or any(cost <= best.cost + spread for cost in self._detours):
            return True
        likely = (other for other in self.untried if other.cost <= best.cost + spread)
        return any(self.spent > self._budget or is_rival(self._try(other)) for other in likely)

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
        self.spent += self._budget if report is None else report.effort
        return report, edited

    def _try(self, candidate: Candidate) -> Checked | None:
        edits, further = list(candidate.edits), False
        met = [_identity(self.finding)]
        if any(_overlap(edit, skip) for edit in edits for skip in self._skips):
            return None
        while True:
            if candidate.cost > _limit(candidate):
                return None
            report, twins = self._run(edits)
            if report is None or report.status == "invalid":
                return None
            objections = self._objections(report, twins, edits)
            objections = [found for found in objections if found.code != "assumption" or not candidate.assumes]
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
                if reads_in(candidate.span.node):
                    candidate = candidate._replace(cost=candidate.cost + Extra.AGREEING_NAME)
                if candidate.guessed:
                    candidate = candidate._replace(repair="")
            elif (
                is_new and len(met) <= MAX_FOLLOW_UPS and (then := self._follow_up(candidate, objection, report, twins))
            ):
                edits = [edit for old, new in twins.items() for edit in edits_between(old, new.edited(then.edits).text)]
                title = candidate.title + f", and {then.title}" * (then.title not in candidate.title)
                repair = candidate.repair * (then.repair == candidate.repair)
                cost = candidate.cost + (Extra.AGAIN if then.kind == candidate.kind else Extra.SLIGHT)
                candidate = candidate._replace(title=title, repair=repair, cost=cost)
                met.append(failure)
            else:
                self.progress += [candidate] * further
                return None
        source = twins.get(self.span.source, self.span.source)
        start = self._moved(self.span.source, statement_of(self.span).offsets[0], edits)
        reached = report.facts.was_reached(_statement_at(source.tree, source.position(start).line))
        if not reached:
            self._detours.append(candidate.cost)
            return None
        near, far = compare(self.report.history, report.history, edits, self.finding.code == "unpack")
        candidate = candidate._replace(edits=sorted(edits, key=lambda edit: edit.start))
        return Checked(candidate, report, candidate.cost + near, candidate.cost + near + far)

    def _objections(self, report: Report, twins: dict[Source, Source], edits: Sequence[Edit]) -> list[Diagnostic]:
        """What the edited program has gained. What is not followed further on is not the edit's doing."""
        changed = {(twins[edit.source], edit.source.position(edit.start).line) for edit in edits}
        changed.add((twins.get(self.span.source, self.span.source), self.span.line))
        gained, allowed = [], self._allowed.copy()
        is_passed = any(found.severity == "unsupported" for found in report.diagnostics)
        is_passed = is_passed and self._operations_at_the_failure(report) > self._operations_at_the_failure(self.report)
        for found in _problems(report.diagnostics):
            allowed[found.code] -= 1
            elsewhere = found.span is not None and (found.span.source, found.span.line) not in changed
            beyond = found.severity == "unsupported" and elsewhere and self.finding.severity == "error"
            beyond = beyond and (is_passed or (found.code == "unsupported" and not self._was_reached(found.span)))
            if found.severity == "error" or (allowed[found.code] < 0 and not beyond):
                gained.append(found)
        return sorted(gained, key=lambda found: found.severity != "error")

    def _operations_at_the_failure(self, report: Report) -> int:
        places = (step.span for step in report.history.steps if step.span)
        return sum(place.line == self.span.line and place.source.name == self.span.source.name for place in places)

    def _was_reached(self, span: Span | None) -> bool:
        """Whether the unedited program got as far as this line."""
        places = self.report.facts.places.values()
        return span is not None and any(
            place.source.name == span.source.name and getattr(place.node, "lineno", None) == span.line
            for place in places
        )

    def _needed(self, objection: Diagnostic, spare: Sequence[Edit], made: Sequence[Edit]) -> dict[Edit, Span]:
        """Those of the `spare` edits whose place has a part in what now goes wrong."""
        if not spare or objection.span is None:
            return {}
        scene = Scene(objection, {}, History())
        places = {(site.span.source.name, site.span.offsets[0]): site.span for site in scene.sites}
        moved = {edit: (edit.source.name, self._moved(edit.source, edit.start, made)) for edit in spare}
        return {edit: places[place] for edit, place in moved.items() if place in places}

    def _follow_up(
        self, candidate: Candidate, objection: Diagnostic, report: Report, twins: dict[Source, Source]
    ) -> Candidate | None:
        """The next edit, where the same mistake was made twice, or a statement has both its shape and dtype wrong."""
        if objection.severity != "error" or objection.span is None or self._skips or self._working:
            return None
        if candidate.cost > Limit.COMBINED:
            return None
        here = objection.span.source is twins.get(self.span.source) and objection.span.line == self.span.line
        other_kind = here and (objection.code in ABOUT_DTYPES) != (self.finding.code in ABOUT_DTYPES)
        if not other_kind and candidate.kind in ("", "transpose", "size"):
            return None
        self.spent += EFFORT_FOR_A_FOLLOW_UP
        moves = candidates(Scene(objection, {**self.session.variables, **report.variables}, report.history))
        fitting = [
            move
            for move in moves
            if move.edits and move.cost <= Limit.COMBINED and all(edit.source in twins.values() for edit in move.edits)
            if (other_kind and (objection.code not in ABOUT_DTYPES or move.kind == "dtype"))
            or (move.kind == candidate.kind not in ("", "size"))
        ]
        return min(fitting, key=lambda move: move.cost, default=None)

    def _moved(self, source: Source, offset: int, edits: Sequence[Edit]) -> int:
        """Where `offset` lies once the edits are made."""
        before = (edit for edit in (*edits, *self._skips) if edit.source is source and edit.end <= offset)
        return offset + sum(len(edit.text) - (edit.end - edit.start) for edit in before)


def _limit(candidate: Candidate) -> float:
    """A solved size is known to end the clash, so it is a rival even where it is too unlikely to offer."""
    return Limit.OFFERED + Limit.RIVAL_OF_A_GUESS if candidate.kind == "size" else Limit.OFFERED


def _is_independent(size: Span) -> bool:
    """A name only repeats its definition, and a reshape what the lines above it made."""
    call = call_around(size)
    return isinstance(size.node, ast.Constant) and (call is None or name_of(call.node) not in RESHAPES)


def _repeats(fix: Checked, other: Checked) -> bool:
    first, second = fix.candidate, other.candidate
    if (first.title, first.span) == (second.title, second.span):
        return True
    return _is_same_repair(fix, other) or (first.tensor is not None and first.tensor is second.tensor)


def _is_same_repair(fix: Checked, other: Checked) -> bool:
    """The variables must agree too: whoever imports the program, or writes its next cell, sees them."""
    ours, theirs = fix.candidate, other.candidate
    shapes = [
        {name: str(getattr(held, "shape", "")) for name, held in each.report.variables.items()} for each in (fix, other)
    ]
    works = [[(step.op, str(step.shape)) for step in each.report.history.steps] for each in (fix, other)]
    respelled = ours.span.line == theirs.span.line and works[0] == works[1]
    respelled = respelled and (ours.kind == theirs.kind == "size" or _sources(fix) == _sources(other))
    # Shapes do not show every difference: which axis of a square is measured, or what else a swap has changed.
    places = [[edit[1:3] for edit in each.edits] for each in (ours, theirs)]
    other_axis = places[0] == places[1] and ours.edits != theirs.edits and "size" not in (ours.kind, theirs.kind)
    respelled = respelled and not (set(ours.edits) < set(theirs.edits) or (other_axis and not ours.tensor))
    alike = ours.repair == theirs.repair != "" or respelled
    return alike and shapes[0] == shapes[1] and works[0][-1:] == works[1][-1:]


def _sources(fix: Checked) -> list[int]:
    """Each axis of each step, numbered by the origin of its size, which tells two axes of one size apart."""
    seen: dict[int, int] = {}
    return [seen.setdefault(id(root_of(size)), len(seen)) for step in fix.report.history.steps for size in step.shape]


def _identity(found: Diagnostic) -> tuple[object, ...]:
    """What tells one failure from the next, across edits."""
    operands = [(operand.name, str(operand.shape), operand.dtype) for operand in found.operands]
    return found.span.line if found.span else 0, found.code, found.culprit, str(found.clash), operands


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
