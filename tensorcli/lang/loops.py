"""The passes of a loop. They run exactly while that is cheap, and `check` skips the middle of a long one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang import twins
from tensorcli.lang.assumptions import Assumed
from tensorcli.lang.branches import TurningPoint
from tensorcli.lang.containers import Range
from tensorcli.lang.exits import Endless, Exits, Signal
from tensorcli.lang.expressions import at
from tensorcli.lang.frames import ABSENT, Frame
from tensorcli.lang.generators import Stream
from tensorcli.lang.iteration import Walk, indexed, iterate, require_unchanged, sizes_of
from tensorcli.lang.joining import blurred, join, vague
from tensorcli.lang.liveness import temporaries
from tensorcli.lang.natives import Exited, Raised
from tensorcli.lang.widening import Widening, nothing_known
from tensorcli.shapes import Expr, Size, Symbol, bounds, symbol, up_to
from tensorcli.shapes.conditions import Conditions, recorded
from tensorcli.source.memo import per_node
from tensorcli.values import Failure, Indexed, Object, Tensor, TraceRow, Unknown, current, limits, unsupported
from tensorcli.values.callables import Interruption
from tensorcli.values.costs import count_again
from tensorcli.values.journal import Journal
from tensorcli.values.rehearsal import rehearsal

# Costs are in statements, and an op counts as several.
CHEAP_WITH_OPS = 1500  # a loop that will cost less than this runs exactly
CHEAP_WITHOUT_OPS = 12_000  # these often compute sizes, so their values are worth more
EXACT_BUDGET = 60_000  # up to this, running exactly beats a skip that loses something
PROOF_BUDGET = 150_000  # and up to this, it beats a skip that leaves a condition unproved
SHARE = 20_000  # of one loop, in a check that is incomplete anyway
CHEAP_SKIP = 5000  # up to this, a skip is finished even past that share, since leaving the loop loses more
SHORTEST_SKIP = 8  # passes; fewer cost no more to run
ROUNDS = 4  # of correcting a guess
LAYERS = 600  # passes; a loop in an installed package that is no longer runs exactly
FAR = 1 << 40  # more passes than any loop makes

TOO_LONG = "this loop is too long to follow to its last pass"

Body = Callable[[Any], Signal | None]


class _MayEnd(Interruption):
    """Data may end the loop in the stretch that is being skipped, so how long that is cannot be known."""


class _MustRun(Interruption):
    """The pass that comes after so many `passes` fails, or differs in a way that matters, so the skip ends there."""

    def __init__(self, passes: int) -> None:
        self.passes = passes


class Loop:
    """One run of a loop. `parts` are the syntax of a pass."""

    def __init__(self, node: ast.AST, parts: list[ast.AST], frame: Frame, body: Body) -> None:
        self.node, self.parts, self.frame, self.body = node, parts, frame, body
        self.facts = frame.runtime.facts
        self.breaks = Exits(journaled=False)
        self.signal: Signal | None = None
        self.last: Journal | None = None
        self.unbounded = False  # only a `break` or a condition can end it
        self.open = Conditions()  # what its passes have left open
        self.over_objects = False
        self.ahead = 0.0  # what running the rest of them would cost
        self.strict = False  # it is cheap enough to run, so a skip must not even lose a value
        self.usual_blurs = 0  # that a pass makes even if it runs exactly, so they are no loss of a skip
        self.skipped_to_its_end = False
        self.started = current().effort
        self.left = False  # it has been followed to an end that data decides

    def run(self, source: Any) -> Signal | None:
        """`source` is None for a `while` loop."""
        self.walked = () if type(source) is list else sizes_of(source)  # a list itself may grow
        start = source._position if isinstance(source, Walk) else None
        items = (
            Indexed(FAR, lambda _: None)
            if source is None
            else None
            if self._goes_one_by_one(source)
            else indexed(source)
        )
        open_ended = items is not None and not isinstance(items._count, int)
        self.frame.open_ended |= open_ended
        self.breaks = Exits(journaled=current().shapes_only or open_ended or _may_break(self.node))
        outer = recorded()
        with self.breaks, self.open.recording():
            if items is None:
                self._over_stream(iterate(source))
            else:
                taken = self._over_positions(items, source)
                if start is not None and self.signal is not None and not open_ended:
                    source._position = start + taken
        if outer is not None:
            outer.add(self.open)
        return self.signal

    def _goes_one_by_one(self, source: object) -> bool:
        """Whether the program could tell if the items were all taken at the start."""
        if isinstance(source, Walk):
            return source._shared and isinstance(source._items._count, int) and _calls_next(self.node)
        return isinstance(source, Stream) and source._short

    def _pass(self, item: object) -> bool:
        """Whether the loop goes on."""
        current().spend()
        if self.breaks.journal is None:
            signal = self.body(item)  # nothing in it leaves early, and nothing will be skipped
        else:
            with Exits(journaled=True) as skips:
                self.frame.loops.append((self.breaks, skips))
                try:
                    signal = self.body(item)
                except Raised:
                    if not skips.states:
                        raise
                    signal = None  # data may have taken a `continue` before the `raise`
                finally:
                    self.frame.loops.pop()
            self.last = skips.journal
        if signal is not None and signal.kind != "continue":
            self.signal = signal
        else:
            require_unchanged(self.walked)
        return self.signal is None

    def _over_positions(self, items: Indexed, source: object) -> int:
        """Says how many items it took."""
        context, runtime = current(), self.frame.runtime
        position, attempt_at, cost = 0, 1, 0
        started, operations, unfollowed = context.effort, context.operations, runtime.unfollowed
        ran, arms, self.unbounded = 0, runtime.arms, items._count == FAR
        counts_windows = _counts_windows(items)
        while True:
            count = len(source) if type(source) is list else items._count
            if (count if isinstance(count, int) else bounds(count)[1]) <= position:
                return position
            before = context.effort
            item = items._at(up_to(count - 1, symbol(None, 0, 0)) if counts_windows else position)
            self.over_objects |= any(isinstance(part, Object) for part in _parts(item))
            particulars, blurs, events = context.particulars, context.blurred, len(context.events)
            if not self._pass(item):
                return position + 1
            cost += context.effort - before
            position += 1
            ran += 1
            if context.particulars == particulars and (alike := self._twins_after(item, items, position, count)):
                position += alike
                continue
            self.strict = False
            if not isinstance(count, int):
                self._skip(items, position, count - position, settle=True)
                return position
            # What is not followed may end the loop too, by raising.
            if count == FAR and (
                self.breaks.states
                or (context.shapes_only and runtime.unfollowed > unfollowed and self._relies_on_an_exception())
            ):
                self._skip(items, position, symbol(low=0), settle=True)
                return position
            if not context.shapes_only or position < attempt_at or count - position < 3:
                continue
            if self.frame.source.library and (self.over_objects or (count <= LAYERS and not _fills_a_table(self.node))):
                continue  # it makes or calls layers, each of which a skip would lose
            each = (context.effort - started) / ran
            cheap = CHEAP_WITH_OPS if context.operations > operations else CHEAP_WITHOUT_OPS
            cheap //= 1 + 4 * self.facts.skips.get(self.node, 0)
            ahead = each * min(count - position, FAR)
            self.ahead = cost / ran * min(count - position, 1 << 64)  # without what skips have cost
            self.strict = (each * ran if count == FAR else ahead) < cheap
            if self.strict and not (ran == 1 and context.particulars == particulars and self._is_often_run(count)):
                continue
            settle = context.effort + (0 if count == FAR else ahead) > EXACT_BUDGET and (
                ran > 1 or each > EXACT_BUDGET / 8
            )
            # Once data steers a loop of plain values, more exact passes would tell no more.
            settle |= (
                ran > 1
                and runtime.arms > arms
                and (count == FAR or (context.operations == operations and ahead > EXACT_BUDGET / 4))
            )
            self.usual_blurs = context.blurred - blurs if context.effort + ahead > EXACT_BUDGET and _has_gap() else 0
            before = context.effort
            skipped = self._skip(
                items,
                position,
                count - position - (len(context.events) > events or self._needs_its_last_pass(items)),
                settle and not self.strict and (count - position > 24 or _has_gap()),
            )
            started += 0 if skipped else context.effort - before  # a vain attempt is not what a pass costs
            if self.left:
                return position
            if count == FAR and skipped == count - position - 1:
                self._never_ends(context.operations > operations or runtime.unfollowed > unfollowed)
            position += skipped
            self.skipped_to_its_end = position == count and not self.breaks.states
            attempt_at = position + (1 if skipped else ran)

    def _needs_its_last_pass(self, items: Indexed) -> bool:
        """Not if it only counts, and leaves no values behind. Then a skip shows all that the last pass would."""
        if self.strict or not isinstance(items, Range) or current().trace is not None or not _only_counts(self.node):
            return True
        left = (self.frame.names.get(name) for name in self.temporaries() - {self.node.target.id})  # type: ignore[attr-defined]
        return not all(isinstance(each, Unknown) or (isinstance(each, Tensor) and not each.has_data) for each in left)

    def _twins_after(self, item: object, items: Indexed, position: int, count: Size) -> int:
        """How many passes need not be made, because they would only repeat the one over `item`."""
        is_stack = items._held and isinstance(item, Object) and current().shapes_only
        if not is_stack or not isinstance(count, int) or count - position < 2 or not self.last or self.breaks.states:
            return 0
        following = map(items._at, range(position, count))
        scope = self.frame.names
        before: Any = self.last.containers.get(id(scope), (None, scope))[1]
        changes = ((before.get(name, ABSENT), now) for name, now in scope.items() if name not in self.temporaries())
        return twins.needless(item, following, self.last, changes, scope)

    def _is_often_run(self, count: int) -> bool:
        """Whether this is a short comprehension that adds up, as one does that fills each batch."""
        if self.frame.kind != "comprehension" or count < SHORTEST_SKIP or self.ahead < CHEAP_WITH_OPS / 10:
            return False
        runs = self.facts.runs[self.node] = self.facts.runs.get(self.node, 0) + 1
        return runs > 2

    def temporaries(self) -> frozenset[str]:
        if self.node not in self.facts.temporaries:
            self.facts.temporaries[self.node] = temporaries(self.parts)
        return self.facts.temporaries[self.node]

    def _relies_on_an_exception(self) -> bool:
        endless = isinstance(self.node, ast.While) and isinstance(self.node.test, ast.Constant)
        return endless and (_has_try(self.node) or not _may_break(self.node))

    def _never_ends(self, working: bool) -> None:
        """A training loop that runs until it is stopped is checked in full. One that does nothing is a mistake."""
        at(self.node.test if isinstance(self.node, ast.While) else self.node, self.frame)
        if not working or self.frame.runtime.unwinding is not None:
            raise Endless
        message = "assuming that this loop is meant never to end: nothing after it is followed"
        current().emit(Diagnostic("note", "assumption", message, current().span))
        raise Exited

    def _over_stream(self, stream: Iterator[Any]) -> None:
        context = current()
        previous, state = ABSENT, self.frame.runtime
        unsure = state.unsure_items
        for position, item in enumerate(stream):
            if position and state.unsure_items > unsure and context.shapes_only:
                self._to_unknown_end(stream, vague(item))
                return
            costly = context.shapes_only and self._spent() > EXACT_BUDGET // 2
            if costly and position > (0 if _has_gap() else 24):
                typical = join(previous, item)
                self._skip(Indexed(FAR, lambda _, typical=typical: typical), 0, symbol(), settle=True)  # type: ignore[misc]
                at(self.node, self.frame)
                if context.operations:
                    Unknown(TOO_LONG).report()
                return
            if not self._pass(item):
                return
            previous, unsure = item, state.unsure_items

    def _to_unknown_end(self, stream: Iterator[Any], typical: object) -> None:
        """`stream` hands on the items of another iterator, of unknown length. It ends as it would with that."""
        self._skip(Indexed(FAR, lambda _: typical), 0, symbol(low=0), settle=True)
        at(self.node, self.frame)
        Unknown("how many items this iterator gives is not known").report()
        self.frame.runtime.draining = True
        try:
            next(stream, None)
        finally:
            self.frame.runtime.draining = False

    def _skip(self, items: Indexed, start: int, passes: Size, settle: bool) -> int:
        """Skips up to `passes` passes from `start`, and says how many. Unless `settle`, only if nothing is lost."""
        assert self.last is not None
        last, blurs = self.last, current().blurred
        current().steered |= not isinstance(passes, int)
        widening = Widening(last, self.frame.names, self.temporaries())
        began = current().effort
        for _ in range(ROUNDS + 4):
            if bounds(passes)[1] < 1:
                return 0
            costly = current().effort - began > CHEAP_SKIP
            if self._has_had_its_share() and (costly or current().effort + self._spent() > PROOF_BUDGET):
                widening.abandon()
                at(self.node, self.frame)
                unsupported(TOO_LONG)
            counter = up_to(passes - 1)
            try:
                outcome = self._symbolic_pass(widening, items, start, counter, passes, settle)
            except _MayEnd:
                if not settle:
                    return 0
                passes, self.left = symbol(low=0), True
                continue
            except TurningPoint as turn:
                if turn.counter is not counter.symbol:
                    raise
                passes = _passes_before(turn, int(bounds(passes)[1]))
                continue
            except _MustRun as stop:
                passes = stop.passes
                widening = Widening(last, widening.scope, widening.ignored)  # that pass may have weakened the guess
                continue
            if outcome is False:
                current().blurred = blurs  # what was undone is no loss to a loop around this one
            if outcome is not None:
                self.facts.skips[self.node] = self.facts.skips.get(self.node, 0) + (outcome and not self.strict)
                return passes if outcome and isinstance(passes, int) else 0
        if settle:
            self._give_up()
            at(self.node, self.frame)
            unsupported("this loop changes too much from pass to pass to be followed")
        return 0

    def _spent(self) -> int:
        return current().effort - self.started

    def _has_had_its_share(self) -> bool:
        """Nested loops multiply. Where no `ok` can be earned, the steps are better kept for the code that follows."""
        return current().shapes_only and current().effort > EXACT_BUDGET and self._spent() > SHARE and _has_gap()

    def _give_up(self) -> None:
        """Whatever the passes so far have changed, the rest may change again."""
        context = current()
        assert self.breaks.journal is not None
        for container, before in list(self.breaks.journal.containers.values()):
            if any(container is own for own in (context.spoiled, context.assumptions, context.symbols)):
                continue
            if isinstance(container, dict) and isinstance(before, dict) and "storage" not in container:
                changed = [key for key, value in dict.items(container) if before.get(key, value) is not value]
                dict.update(container, {key: nothing_known(key)(0) for key in changed})
            context.spoil(container, blurred())

    def _symbolic_pass(
        self, widening: Widening, items: Indexed, start: int, counter: Expr, passes: Size, settle: bool
    ) -> bool | None:
        """True if the skip was made, False if it would lose something, None if the guess has to be tried again."""
        context, skipping = current(), self.frame.runtime.skipping
        mark = len(context.events), set(context.reported), context.muted, context.trace, list(self.breaks.states)
        trial = context.journal = Journal(context.journal, merging=True)
        rows: list[TraceRow] = []
        context.muted, context.trace = True, None if context.trace is None else rows
        exact, arms = isinstance(passes, int), self.frame.runtime.arms
        skipping += [counter.symbol] * exact
        outcome: bool | None = False
        left_open = Conditions()
        outer_pass = self.frame.runtime.passed_over
        passed_over: list[Stream] = []
        self.frame.runtime.passed_over = passed_over
        try:
            widening.enter(counter)
            widening.open_lists()
            losses = context.blurred + self.usual_blurs
            with left_open.recording():
                item = items._at(start + counter)
                if exact and self._must_meet_objects(item):
                    return False
                going_on = self._pass(item)
            assert self.last is not None
            if exact and self.unbounded and self.breaks.states:
                raise _MayEnd
            may_end = exact and bool(self.breaks.states) and not mark[4]
            if going_on:
                outcome = widening.holds(self.last, counter, lambda held, key: _before(trial, held, key)) or None
            kept = {name: value for name, value in self.frame.names.items() if name in widening.ignored}
        except Failure:
            if not exact:
                outcome = True
                raise
            return False
        finally:
            self.frame.runtime.passed_over = outer_pass
            del skipping[len(skipping) - exact :]
            context.journal, context.muted, context.trace = trial.outer, mark[2], mark[3]
            trial.undo()
            trial.report_new()  # what it has made may live on in the guess
            found = [event for event in context.events[mark[0] :] if isinstance(event, Diagnostic)]
            del context.events[mark[0] :]
            context.reported = mark[1]
            if exact or outcome is None:
                self.signal, self.breaks.states = None, mark[4]
        if self.strict and not (outcome and arms == self.frame.runtime.arms and widening.only_appends()):
            self.facts.runs[self.node] = -FAR
            return False
        if not outcome:
            return outcome
        assert counter.symbol is not None
        assumed = Assumed(left_open, counter.symbol, self.open.assumed)
        if isinstance(passes, int):
            if not settle and (passed_over or widening.lost or context.blurred > losses or _has_findings(found)):
                return False
            tried = assumed.passes_to_try(passes)
            assumed.admit([self._try_pass(widening, items, start, passed) for passed in tried])
            if assumed.unproved and context.effort < PROOF_BUDGET:
                if tried[1:] and tried[1] >= SHORTEST_SKIP:
                    raise _MustRun(tried[1])
                if not settle or context.effort + self.ahead < PROOF_BUDGET:
                    return False
            found += assumed.findings()
        if may_end:  # in any of the skipped passes, so as early as this
            self.breaks.note({})
        final = context.journal = Journal(context.journal, merging=True)
        try:
            widening.finish(passes, self.strict)
        finally:
            context.journal = final.outer
        if not settle and (widening.lost or context.blurred > losses or _has_findings(found)):
            final.undo()
            return False
        final.keep()
        final.report_new()
        at(self.node, self.frame)
        made = symbol() if isinstance(passes, int) and passes > FAR // 2 else passes  # it never ends
        count_again(rows, made, f"{made!r} more passes".replace("None", "an unknown number of"))
        self.open.add(assumed.remaining())
        blurs = context.blurred
        for stream in passed_over:
            stream._behind = True
        for diagnostic in found:
            context.emit(diagnostic)
        for name, value in kept.items():
            # The last pass sets most of these again, but not one that only some passes set.
            self.frame.store(name, join(self.frame.names.get(name, value), value) if exact else value)
        context.blurred = blurs
        return True

    def _must_meet_objects(self, typical: object) -> bool:
        """Whether the items are objects, such as layers, that a skip would neither call nor change."""
        lost = any(isinstance(part, Unknown) and part.kind is None for part in _parts(typical))
        return lost and self.over_objects and current().effort + self.ahead < 0.75 * limits.CHECK_STEPS

    def _try_pass(self, widening: Widening, items: Indexed, start: int, passed: int) -> tuple[Conditions, set[Symbol]]:
        """Runs one pass from the middle of a skip, and undoes it. Gives what it left open, and the guess's symbols."""
        runtime = self.frame.runtime
        saved = self.last, runtime.passed_over, list(self.breaks.states)
        runtime.passed_over = []
        try:
            with rehearsal(merging=True) as events:
                widening.enter(passed)
                guessed = widening.open_symbols()
                widening.open_lists(trying=True)
                with Conditions().recording() as left_open:
                    self._pass(items._at(start + passed))
            # What was not followed there has been reported by the symbolic pass.
            fails = any(getattr(event, "severity", "") in ("error", "warning") for event in events)
        except Failure:
            fails = True
        finally:
            self.last, runtime.passed_over, self.breaks.states, self.signal = *saved, None
        if fails:
            raise _MustRun(passed)
        return left_open, guessed


def _parts(item: object) -> tuple[object, ...]:
    """An item, or what `enumerate` or `zip` has put in it."""
    return item if type(item) is tuple else (item,)


def _counts_windows(items: Indexed) -> bool:
    """As `range(len(data) - 8)` does, so that even its first item tells of a length that is not known."""
    count = items._count
    return isinstance(items, Range) and isinstance(count, Expr) and not count.symbol and bounds(count)[0] < 1


def _has_gap() -> bool:
    """Whether the check is incomplete already, so that costly passes cannot earn it an `ok`."""
    return any(code in ("unsupported", "unknown-value") for code, _ in current().reported)


def _has_findings(found: list[Diagnostic]) -> bool:
    return any(diagnostic.severity != "note" for diagnostic in found)


def _before(journal: Journal, container: Any, key: object) -> Any:
    contents: Any = journal.containers.get(id(container), (None, container))[1]
    return contents[key] if not isinstance(contents, dict) or key in contents else container[key]


def _passes_before(turn: TurningPoint, limit: int) -> int:
    """For how many passes a condition on the counter keeps one known answer."""
    counter: Any = turn.counter
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        span = symbol(None, 0, middle - 1) if middle > 1 else 0
        low, high = (middle, high) if turn.condition.answer({counter: span}) is not None else (low, middle - 1)
    return low if low > 1 else 0


def _has(test: Callable[[ast.AST], bool]) -> Callable[[ast.AST], bool]:
    return per_node(lambda node: any(map(test, ast.walk(node))))


_may_break = _has(lambda node: isinstance(node, ast.Break | ast.Continue | ast.Return))
_has_try = _has(lambda node: isinstance(node, ast.Try))
_calls_next = _has(lambda node: isinstance(node, ast.Name) and node.id == "next")


@per_node
def _only_counts(node: ast.AST) -> bool:
    """Whether it is a `for` whose variable is read at most as the place of a result, as in `losses[i] = ...`."""
    if not (isinstance(node, ast.For) and isinstance(node.target, ast.Name)):
        return False
    inside = list(ast.walk(node))
    places = [inner.slice for inner in inside if isinstance(inner, ast.Subscript) and isinstance(inner.ctx, ast.Store)]
    uses = (inner for inner in inside if isinstance(inner, ast.Name) and inner.id == node.target.id)
    return all(use is node.target or use in places for use in uses)


def _fills_a_table(node: ast.AST) -> bool:
    return isinstance(node, ast.For) and [type(inner) for inner in node.body] == [ast.For]
