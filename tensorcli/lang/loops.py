"""Loops. They run exactly while that is cheap; `check` skips the middle of a long one, and still runs its last pass."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.lang.assignment import assign
from tensorcli.lang.branches import TurningPoint
from tensorcli.lang.containers import indexed, iterate, set_item
from tensorcli.lang.exits import BREAK, Exits, Signal
from tensorcli.lang.expressions import at, decide, evaluate, evaluates, set_of
from tensorcli.lang.frames import ABSENT, Frame, fresh, seen
from tensorcli.lang.generators import Stream
from tensorcli.lang.joining import join
from tensorcli.lang.liveness import temporaries
from tensorcli.lang.methods import append
from tensorcli.lang.statements import execute, executes, tick
from tensorcli.lang.widening import Widening
from tensorcli.shapes import Expr, Size, bounds, symbol
from tensorcli.values import Failure, Indexed, LimitPassed, OpenList, Unknown, current, limits, unsupported
from tensorcli.values.journal import Journal

# Costs are in statements, and an op counts as several.
OP_COST = 6
CHEAP_WITH_OPS = 1500  # a loop that will cost less than this runs exactly
CHEAP_WITHOUT_OPS = 12_000  # these often compute sizes, so their values are worth more
EXACT_BUDGET = 120_000  # up to this, running exactly beats a skip that loses something
ROUNDS = 4  # of correcting a guess
FAR = 1 << 40  # more passes than any loop makes

Body = Callable[[Any], Signal | None]


def effort_so_far() -> int:
    context = current()
    return context.steps + OP_COST * context.operations


class Loop:
    """One run of a loop. `parts` are the syntax of a pass."""

    def __init__(self, node: ast.AST, parts: list[ast.AST], frame: Frame, body: Body) -> None:
        self.node, self.parts, self.frame, self.body = node, parts, frame, body
        self.breaks = Exits(journaled=False)
        self.signal: Signal | None = None
        self.last: Journal | None = None

    def run(self, source: Any) -> Signal | None:
        """`source` is None for a `while` loop."""
        items = Indexed(FAR, lambda _: None) if source is None else indexed(source)
        open_ended = items is not None and not isinstance(items._count, int)
        self.watched = current().shapes_only or open_ended
        self.breaks = Exits(journaled=self.watched or _may_break(self.node))
        with self.breaks:
            if items is None:
                self._over_stream(iterate(source))
            else:
                self._over_positions(items, source)
        return self.signal

    def _pass(self, item: Any) -> bool:
        """Whether the loop goes on."""
        tick(self.frame)
        with Exits(journaled=self.watched or self.breaks.journal is not None) as skips:
            self.frame.loops.append((self.breaks, skips))
            try:
                signal = self.body(item)
            finally:
                self.frame.loops.pop()
        self.last = skips.journal
        if signal is not None and signal.kind != "continue":
            self.signal = signal
        return self.signal is None

    def _over_positions(self, items: Indexed, source: Any) -> None:
        context = current()
        position, attempt_at = 0, 1
        started, operations = effort_so_far(), context.operations
        ran = 0
        while True:
            count = len(source) if type(source) is list else items._count
            if bounds(count)[1] <= position or not self._pass(items._at(position)):
                return
            position += 1
            ran += 1
            if not isinstance(count, int):
                self._skip(items, position, count - position, settle=True)
                return
            if count == FAR and self.breaks.states:
                self._skip(items, position, symbol(low=0), settle=True)
                return
            if not context.shapes_only or position < attempt_at or count - position < 3:
                continue
            each = (effort_so_far() - started) / ran
            cheap = CHEAP_WITH_OPS if context.operations > operations else CHEAP_WITHOUT_OPS
            cheap //= 1 + 4 * self.node.__dict__.get("skips", 0)
            ahead = each * (count - position)
            if (each * ran if count == FAR else ahead) < cheap:
                continue
            settle = effort_so_far() + (0 if count == FAR else ahead) > EXACT_BUDGET and (
                ran > 1 or each > EXACT_BUDGET / 8
            )
            skipped = self._skip(items, position, count - position - 1, settle and count - position > 24)
            if count == FAR and skipped == count - position - 1:
                raise LimitPassed(f"this loop never ends, which is past the limit of {limits.CHECK_STEPS:,} steps")
            position += skipped
            attempt_at = position + 1 if skipped else 2 * position

    def _over_stream(self, stream: Iterator[Any]) -> None:
        context, started = current(), effort_so_far()
        previous = ABSENT
        for position, item in enumerate(stream):
            if context.shapes_only and position > 24 and effort_so_far() - started > EXACT_BUDGET // 4:
                typical = join(previous, item)
                self._skip(Indexed(FAR, lambda _, typical=typical: typical), 0, symbol(), settle=True)  # type: ignore[misc]
                at(self.node, self.frame)
                if context.operations:
                    Unknown("this loop is too long to follow to its last pass").report()
                return
            if not self._pass(item):
                return
            previous = item

    def _skip(self, items: Indexed, start: int, passes: Size, settle: bool) -> int:
        """Skips up to `passes` passes from `start`, and says how many. Unless `settle`, only if nothing is lost."""
        assert self.last is not None
        if "temporaries" not in self.node.__dict__:
            self.node.__dict__["temporaries"] = temporaries(self.parts)
        last = self.last
        widening = Widening(last, self.frame.names, self.node.__dict__["temporaries"])
        for _ in range(ROUNDS + 4):
            if bounds(passes)[1] < 1:
                return 0
            counter = symbol(None, 0, bounds(passes)[1] - 1)
            try:
                outcome = self._symbolic_pass(widening, items, start, counter, passes, settle)
            except TurningPoint as turn:
                if turn.counter is not counter.symbol:
                    raise
                passes = _passes_before(turn, int(bounds(passes)[1]))
                continue
            if outcome is not None:
                self.node.__dict__["skips"] = self.node.__dict__.get("skips", 0) + outcome
                return passes if outcome and isinstance(passes, int) else 0
        if settle:
            at(self.node, self.frame)
            unsupported("this loop changes too much from pass to pass to be followed")
        return 0

    def _symbolic_pass(
        self, widening: Widening, items: Indexed, start: int, counter: Expr, passes: Size, settle: bool
    ) -> bool | None:
        """True if the skip was made, False if it would lose something, None if the guess has to be tried again."""
        context, skipping = current(), self.frame.runtime.skipping
        mark = len(context.events), set(context.reported), context.muted, context.trace, list(self.breaks.states)
        trial = context.journal = Journal(context.journal, merging=True)
        context.muted, context.trace = True, None
        exact = isinstance(passes, int)
        skipping += [counter.symbol] * exact
        outcome: bool | None = False
        try:
            widening.enter(counter)
            widening.open_lists()
            losses = context.blurred
            going_on = self._pass(items._at(start + counter))
            assert self.last is not None
            if going_on:
                outcome = widening.holds(self.last, counter, lambda held, key: _before(trial, held, key)) or None
            kept = {name: value for name, value in self.frame.names.items() if name in widening.ignored}
        except Failure:
            if not exact:
                outcome = True
                raise
            return False
        finally:
            del skipping[len(skipping) - exact :]
            context.journal, context.muted, context.trace = trial.outer, mark[2], mark[3]
            trial.undo()
            found = context.events[mark[0] :]
            del context.events[mark[0] :]
            context.reported = mark[1]
            if exact or outcome is None:
                self.signal, self.breaks.states = None, mark[4]
        if not outcome:
            return outcome
        final = context.journal = Journal(context.journal, merging=True)
        try:
            widening.finish(passes)
        finally:
            context.journal = final.outer
        if not settle and (widening.lost or context.blurred > losses or any(d.severity != "note" for d in found)):
            final.undo()
            return False
        final.keep()
        for diagnostic in found:
            context.emit(diagnostic)
        for name, value in () if exact else kept.items():
            self.frame.store(name, value)
        return True


def _before(journal: Journal, container: Any, key: Any) -> Any:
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


def _may_break(node: ast.AST) -> bool:
    if "breaks" not in node.__dict__:
        node.__dict__["breaks"] = any(isinstance(inner, ast.Break | ast.Continue) for inner in ast.walk(node))
    return bool(node.__dict__["breaks"])


def _after(signal: Signal | None, node: ast.For | ast.While, frame: Frame) -> Signal | None:
    if signal is None:
        return execute(node.orelse, frame)
    return signal if signal.kind == "return" else None


@executes(ast.For)
def _for(node: ast.For, frame: Frame) -> Signal | None:
    def body(item: Any) -> Signal | None:
        assign(node.target, item, frame)
        signal = execute(node.body, frame)
        at(node.iter, frame, source)
        return signal

    source = _source(node.iter, frame)
    return _after(Loop(node, [node.target, *node.body], frame, body).run(source), node, frame)


def _source(node: ast.expr, frame: Frame) -> Any:
    source = evaluate(node, frame)
    at(node, frame, source)
    if source is None:
        iterate(source)
    if isinstance(source, Unknown) and not current().shapes_only:
        source.report()
    return source


@executes(ast.While)
def _while(node: ast.While, frame: Frame) -> Signal | None:
    ended = Signal("break", "test")

    def body(_: object) -> Signal | None:
        stop: Signal | None = decide(node.test, frame, lambda: None, lambda: ended)
        return stop or execute(node.body, frame)

    signal = Loop(node, [node.test, *node.body], frame, body).run(None)
    return _after(None if signal is not BREAK and signal == ended else signal, node, frame)


def _comprehend(clauses: list[ast.comprehension], frame: Frame, emit: Callable[[], None], source: Any = ABSENT) -> None:
    if not clauses:
        emit()
        return
    clause = clauses[0]

    def guarded(tests: list[ast.expr]) -> None:
        if tests:
            decide(tests[0], frame, lambda: guarded(tests[1:]), lambda: None)
        else:
            _comprehend(clauses[1:], frame, emit)

    def body(item: Any) -> None:
        assign(clause.target, item, frame)
        guarded(clause.ifs)

    targets: list[ast.AST] = [inner.target for inner in clauses]
    Loop(clause.iter, targets, frame, body).run(_source(clause.iter, frame) if source is ABSENT else source)


def _collected(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, frame: Frame, source: Any) -> Any:
    inner, items = Frame("comprehension", frame.source, frame, frame.function), fresh([])
    _comprehend(node.generators, inner, lambda: append(items, evaluate(node.elt, inner)), source)
    return seen(items)


@evaluates(ast.ListComp, ast.SetComp)
def _list_comprehension(node: ast.ListComp | ast.SetComp, frame: Frame) -> Any:
    items = _collected(node, frame, _source(node.generators[0].iter, frame))
    if isinstance(node, ast.SetComp):
        return set_of(items) if isinstance(items, list) else Unknown("the items of the set are not known")
    return items


@evaluates(ast.DictComp)
def _dict_comprehension(node: ast.DictComp, frame: Frame) -> Any:
    source = _source(node.generators[0].iter, frame)
    inner, mapping = Frame("comprehension", frame.source, frame, frame.function), fresh({})

    def emit() -> None:
        set_item(mapping, evaluate(node.key, inner), evaluate(node.value, inner))

    _comprehend(node.generators, inner, emit, source)
    return seen(mapping)


@evaluates(ast.GeneratorExp)
def _generator_expression(node: ast.GeneratorExp, frame: Frame) -> Any:
    source = _source(node.generators[0].iter, frame)
    inner = Frame("comprehension", frame.source, frame, frame.function)

    def lazily(clauses: list[ast.comprehension], items: Any) -> Iterator[Any]:
        for item in iterate(items):
            tick(inner)
            assign(clauses[0].target, item, inner)
            if all(Stream.test(test, inner) for test in clauses[0].ifs):
                rest = clauses[1:]
                yield from lazily(rest, _source(rest[0].iter, inner)) if rest else [evaluate(node.elt, inner)]

    # Whatever takes all the items may as well have them as a list, which can be skipped through.
    whole = isinstance(source, Indexed | Unknown | OpenList | list | tuple) or hasattr(source, "shape")
    return Stream(
        lazily(node.generators, source), (lambda: indexed(_collected(node, frame, source))) if whole else None
    )
