"""One attempt to build and call a model. It has a budget, and leaves no trace in the run."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.assigned import settle_assigned
from tensorcli.lang.branches import relation_of
from tensorcli.lang.frames import runtime
from tensorcli.lang.natives import Exited
from tensorcli.lang.operators import Undecided
from tensorcli.session.models.usage import guards
from tensorcli.shapes import Expr, Size, substitute, symbols_in
from tensorcli.shapes.algebra import terms_of
from tensorcli.shapes.constraints import Constraints
from tensorcli.shapes.relations import Constraint, Relation
from tensorcli.source import SourceError, Span
from tensorcli.values import Failure, LimitPassed, NotFollowed, assuming, current
from tensorcli.values.assuming import Preferences
from tensorcli.values.callables import Interruption
from tensorcli.values.history import History
from tensorcli.values.journal import Journal
from tensorcli.values.unknown import Reporting, give_up

EFFORT_PAST_A_GAP = 300
DECIDING = "if"  # among the flipped: conditions on the sizes of inputs, and on the machine, are decided too
TYPICAL_SIZE = 64
SMALL_SIZES = (2, 4, 3, 8, 16, 32, 64)


class OverBudget(Interruption):
    pass


class _Blinded(Interruption):
    """It carries the gap, which a loop that it interrupts takes back."""


class Outcome(NamedTuple):
    value: object
    failure: Diagnostic | None
    gap: Diagnostic | None  # the first thing that was not followed
    operations: int
    steps: int
    called: set[ast.AST]
    store: Constraints
    history: History
    supposed: tuple[Constraint, ...]  # the conditions that are not in the store


@contextmanager
def without_trace() -> Iterator[None]:
    """Only the effort stays."""
    settle_assigned()
    context, state = current(), runtime()
    preferences, reporting = context.state(Preferences), context.state(Reporting)
    own = {
        context: ("journal", "events", "reported", "trace", "history", "span", "operands", "mult_adds", "muted"),
        state: ("called", "failed_in", "exposed", "lent"),
        preferences: ("choose", "settle", "stretching", "supposed"),
        reporting: ("again",),
    }
    saved = [(holder, name, getattr(holder, name)) for holder, names in own.items() for name in names]
    journal = context.journal = Journal(context.journal)
    context.events, context.reported, context.trace, context.history = [], set(), None, _continued(context.history)
    preferences.supposed = preferences.supposed or ()
    context.muted = reporting.again = True
    state.called, state.exposed, state.lent = set(state.called), dict(state.exposed), dict(state.lent)
    try:
        yield
    finally:
        for holder, name, value in saved:
            setattr(holder, name, value)
        journal.undo()


def _continued(history: History) -> History:
    twin = History()
    twin.assigned = history.assigned
    twin.steps, twin.agreements = list(history.steps), list(history.agreements)
    twin.scopes = {function: list(scopes) for function, scopes in history.scopes.items()}
    return twin


@contextmanager
def _polling(check: Callable[[], None]) -> Iterator[None]:
    context = current()
    outer = context.poll

    def poll() -> None:
        check()
        outer()

    context.poll = poll
    try:
        yield
    finally:
        context.poll = outer


def budget(effort: int) -> AbstractContextManager[None]:
    end = current().effort + effort

    def check() -> None:
        if current().effort > end:
            raise OverBudget

    return _polling(check)


def _first_gap() -> Diagnostic | None:
    return next((e for e in current().events if isinstance(e, Diagnostic) and e.severity == "unsupported"), None)


class _Patience:
    """Ends an attempt soon after a gap. Not at once, since a loop may still take the gap back."""

    def __init__(self) -> None:
        self.clear_until = current().effort

    def check(self) -> None:
        if (gap := _first_gap()) is None:
            self.clear_until = current().effort
        elif current().effort > self.clear_until + EFFORT_PAST_A_GAP:
            raise _Blinded(gap)


def attempt(action: Callable[[], object]) -> Outcome:
    """Call this within `without_trace`."""
    context = current()
    operations, steps, value, failure = context.operations, context.steps, None, None
    try:
        with _polling(_Patience().check):
            value = action()
    except _Blinded as blinded:
        context.events.append(blinded.args[0])
    except Failure as failed:
        failure = failed.diagnostic
    except NotFollowed as stopped:
        give_up(stopped)
    except (LimitPassed, RecursionError, SourceError, Exited) as stopped:
        give_up(NotFollowed(str(stopped) if isinstance(stopped, LimitPassed) else "its code does not run to an end"))
    operations, steps = context.operations - operations, context.steps - steps
    settle_assigned()
    store, supposed = context.constraints or Constraints(), context.state(Preferences).supposed or ()
    return Outcome(value, failure, _first_gap(), operations, steps, runtime().called, store, context.history, supposed)


def show_conflict(found: Diagnostic, store: Constraints) -> None:
    """Adds the lines that a failure contradicts. That is too slow to do for each attempt."""
    with without_trace():
        assuming.restore(store)
        assuming.show_conflict(found)


class Choices:
    """Decides the conditions on a constructor's symbols, since two layers cannot be joined as two tensors can.

    Each takes the way that typical sizes would, unless it is among the `flipped`.
    """

    def __init__(self, flipped: Mapping[str, int], is_argument: Callable[[str], bool]) -> None:
        self.flipped, self.is_argument = flipped, is_argument
        self.made: dict[str, None] = {}
        self.assumed: dict[str, None] = {}  # in words, since the store does not have them
        self.building = True
        self.settled = self.left_open = False

    def choose(self, condition: object) -> bool | None:
        context = current()
        if context.span is None or context.span.node in guards(context.span.source.tree) or context.interceptor:
            return None
        if not isinstance(condition, Undecided):
            return self._of_machine(context.span)
        yes = relation_of(condition)
        no = _opposite(yes)
        if not all(found.name and self.is_argument(found.name) for found in yes.symbols):
            self.left_open = True
            return None
        store = context.constraints or Constraints()
        ways = {way: store.adding(Constraint((way,), context.span, chosen=True)) for way in (yes, no)}
        if ways[yes] is None or ways[no] is None:
            return ways[no] is None
        usual = yes if _is_usual(yes) else no
        self.made[str(usual)] = None
        answer = (usual is yes) != bool(self.flipped.get(str(usual)))
        assuming.restore(ways[yes if answer else no])
        return answer

    def _of_machine(self, place: Span) -> bool | None:
        """A constructor gets no data, so what it does not know is such as whether a package is installed."""
        self.left_open |= self.building
        if not (self.building and self.flipped.get(DECIDING)):
            return None
        self.assumed[f"`{' '.join(place.text.split())}` is false"] = None
        return False

    def settle(self, size: Size) -> Size:
        """Gives the symbols in `size` small values. No failure is certain after that."""
        for found in sorted(symbols_in(size)):
            unknown = Expr({(found,): 1})
            for number in SMALL_SIZES if found.fixed and current().interceptor is None else ():
                if assuming.keep(Constraint((Relation(unknown, "==", number),), current().span, chosen=True)):
                    self.settled = True
                    break
        return assuming.simplify(size)


def _opposite(relation: Relation) -> Relation:
    left, kind, right = relation
    if kind == "divides":
        return Relation(right % left, "!=", 0)
    if kind in ("==", "!="):
        return Relation(left, "==" if kind == "!=" else "!=", right)
    return Relation(right, "<" if kind == "<=" else "<=", left)


def _is_usual(yes: Relation) -> bool:
    if yes.kind not in ("<", "<="):
        is_remainder = any(getattr(atom, "how", "") == "%" for atoms in terms_of(yes.left) for atom in atoms)
        return yes.kind == "divides" or (yes.kind == "!=") != is_remainder
    gap = substitute(yes.right - yes.left, dict.fromkeys(yes.symbols, TYPICAL_SIZE))
    return isinstance(gap, int) and gap >= (yes.kind == "<")
