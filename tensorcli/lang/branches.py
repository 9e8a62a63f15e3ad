"""Branches on unknown data: each arm is followed, and what they leave behind is joined."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tensorcli.diagnostics import Label
from tensorcli.lang.exits import Changes, Signal
from tensorcli.lang.frames import Frame, seen
from tensorcli.lang.joining import OneOf, join, may_be_none, merge_into, present
from tensorcli.lang.narrowing import narrow_differences, narrowed
from tensorcli.lang.natives import Exited, Raised
from tensorcli.lang.operators import Undecided, negate
from tensorcli.shapes import root_of, symbols_in
from tensorcli.shapes.relations import Constraint, Kind, Relation
from tensorcli.source import Span
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Failure, Unknown, assuming, current
from tensorcli.values.callables import Interruption
from tensorcli.values.costs import leave_uncounted
from tensorcli.values.journal import Journal, restore, snapshot
from tensorcli.values.tensor import Storage

if TYPE_CHECKING:
    from tensorcli.shapes.constraints import Constraints

ARM_STEPS = 4  # what keeping and merging its changes costs


class TurningPoint(Interruption):
    """Within the stretch of a loop that is being skipped, `condition` changes its answer in a way that matters."""

    def __init__(self, condition: Undecided, counter: object) -> None:
        self.condition = condition
        self.counter = counter


class Arm(NamedTuple):
    outcome: Any
    changes: Changes
    written: list[Storage]
    assumed: Constraints | None  # at its end

    @property
    def ended(self) -> bool:
        return isinstance(self.outcome, Failure | Exited)


def _explore(arm: Callable[[], object]) -> Arm:
    context = current()
    context.spend(ARM_STEPS)
    journal = context.journal = Journal(context.journal, merging=True)
    muted, context.muted = context.muted, True
    try:
        try:
            outcome = arm()
        except (Failure, Exited) as ending:
            outcome = ending
        changes = {key: (held, snapshot(held)) for key, (held, _) in journal.containers.items()}
        return Arm(outcome, changes, [storage for storage, _, _ in journal.storages.values()], context.constraints)
    finally:
        context.journal, context.muted = journal.outer, muted
        journal.undo()
        journal.report_new()


def _adopt(arms: list[Arm], test: object = None) -> None:
    """`test` is the condition, if it is true in the first arm and false in the second."""
    journal = current().journal
    for key, (container, _) in {key: entry for arm in arms for key, entry in arm.changes.items()}.items():
        versions = [arm.changes[key][1] if key in arm.changes else snapshot(container) for arm in arms]
        if len(versions) == 2:
            yes, no = versions
            merge_into(
                container,
                narrow_differences(yes, no, narrowed(test, True)),
                narrow_differences(no, yes, narrowed(test, False)),
            )
        else:
            if journal is not None:
                journal.touch(container)
            restore(container, versions[0])
    for arm in arms:
        for storage in arm.written:
            if journal is not None:
                journal.touch_storage(storage)
            storage.absence = storage.absence or "unknown"


def either(condition: object, place: Span, frame: Frame, *arms: Callable[[], object], yes_first: bool = False) -> Any:
    """Follows both `arms`, and returns the join of their values, or the signal by which both leave.

    `yes_first` says that the first is taken when `condition` is true.
    """
    if isinstance(condition, Undecided) and condition.is_linear():
        _stop_skipping(condition, frame)  # its answer changes only once or twice, so each stretch can be exact
    ways = _ways(condition, place, arms) if yes_first else arms
    if len(ways) == 1:
        return ways[0]()
    frame.runtime.branching += 1
    frame.runtime.arms += 1
    current().steered |= not frame.runtime.skipping
    traced = len(current().trace or ())
    try:
        explored = [_explore(arm) for arm in ways]
    finally:
        frame.runtime.branching -= 1
    if len(current().trace or ()) > traced:
        leave_uncounted("both ways of a branch are shown")
    leaves = [arm.ended or (frame.loops and _distance(arm) > 0) for arm in explored]
    if isinstance(condition, Undecided) and any(leaves):
        _stop_skipping(condition, frame)
    alive = [arm for arm in explored if not arm.ended]
    if not alive:
        raise next((arm.outcome for arm in explored if not isinstance(arm.outcome, Raised)), explored[0].outcome)
    for arm in explored:
        if isinstance(arm.outcome, Raised):
            assuming.note_assumption(place)
        elif isinstance(arm.outcome, Failure):
            _report_failing_arm(arm.outcome, condition, place)
    kinds = [arm.outcome.kind if isinstance(arm.outcome, Signal) else "" for arm in alive]
    if len(set(kinds)) == 2:
        staying, leaving = sorted(alive, key=_distance)
        _may_leave(leaving, frame)
        alive = [staying]
    frame.runtime.by_machine = isinstance(condition, Unknown) and condition.harmless
    _adopt(alive, condition if yes_first else None)
    frame.runtime.by_machine = False
    assuming.restore(assuming.common_to(alive[0].assumed, alive[-1].assumed))
    first, last = alive[0].outcome, alive[-1].outcome
    return first._replace(value=join(first.value, last.value)) if isinstance(first, Signal) else join(first, last)


def for_each(value: OneOf, action: Callable[[Any], object]) -> Any:
    """The join of what `action` gives for each thing that `value` may be."""
    context = current()
    frame, place, operands = Frame("function", context.source, None), context.span, context.operands
    assert place is not None

    def among(options: Sequence[object]) -> object:
        context.span, context.operands = place, operands
        if len(options) == 1:
            return action(seen(options[0]))
        return either(value, place, frame, lambda: among(options[:1]), lambda: among(options[1:]))

    if may_be_none(value):  # a test for None may well guard this use, so only the other option is followed
        value.report()
        return action(seen(present(value)))
    return among(value.options)


def _ways(condition: object, place: Span, arms: Sequence[Callable[[], object]]) -> Sequence[Callable[[], object]]:
    """The arms that the sizes allow, each knowing why it is taken. The first is for a true condition."""
    if not isinstance(condition, Undecided):
        return arms
    sides = [Constraint((relation_of(side),), place) for side in (condition, negate(condition))]
    if not assuming.can_keep(sides[0]):
        return arms
    stores = [assuming.adding(current().constraints, side) for side in sides]
    return [partial(_knowing, store, arm) for store, arm in zip(stores, arms) if store is not None] or arms


def relation_of(condition: Undecided) -> Relation:
    kinds: dict[str, Kind] = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": "<", "ge": "<="}
    left, right = (condition.left, condition.right)[:: -1 if condition.how in ("gt", "ge") else 1]
    origin = root_of(left)
    if condition.how == "eq" and right == 0 and origin is not None and origin.how == "%" and origin.parents:
        return Relation(origin.parents[1], "divides", origin.parents[0])
    return Relation(left, kinds[condition.how], right)


def _knowing(store: Constraints, arm: Callable[[], object]) -> object:
    assuming.restore(store)
    return arm()


def _stop_skipping(condition: Undecided, frame: Frame) -> None:
    for counter in reversed(frame.runtime.skipping):
        if condition.depends_on(counter):
            raise TurningPoint(condition, counter)


def _distance(arm: Arm) -> int:
    return ("continue", "break", "return").index(arm.outcome.kind) if isinstance(arm.outcome, Signal) else -1


def _may_leave(arm: Arm, frame: Frame) -> None:
    if arm.outcome.kind == "return":
        frame.assumed = frame.assumed if frame.returns else current().constraints
        frame.returns[:] = [join(frame.returns[0], arm.outcome.value) if frame.returns else arm.outcome.value]
        for breaks, _ in frame.loops[:-1]:
            breaks.note(arm.changes)
    if frame.loops:
        frame.loops[-1][arm.outcome.kind == "continue"].note(arm.changes)


def _report_failing_arm(failure: Failure, condition: object, place: Span) -> None:
    diagnostic = failure.diagnostic
    diagnostic.labels.append(Label(place, "only one way of this condition leads to the failure"))
    sizes = symbols_in(condition.left) | symbols_in(condition.right) if isinstance(condition, Undecided) else ()
    if isinstance(condition, Unknown) and (condition.kind is None or any(n.fixed and not n.name for n in sizes)):
        # The condition is about something that was not followed or not read, so this arm may be dead code.
        diagnostic.severity = "unsupported"
        diagnostic.hints.append(f"which way it goes is not known, because {condition.gap.reason}")
    else:
        diagnostic.severity = "warning"
        diagnostic.hints.append("which way it goes depends on the data")
    current().emit(diagnostic)
