"""Generators: the statements that hold a `yield` are walked by Python generators of our own."""

from __future__ import annotations

import ast
from collections import abc
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import methodcaller
from typing import Any

from tensorcli.lang.assignment import assign
from tensorcli.lang.exceptions import built_in, failure_of
from tensorcli.lang.exits import Endless, Exits, Signal
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import ABSENT, Frame, Handlers, fresh, runtime, seen
from tensorcli.lang.iteration import indexed, iterate, listed, one_by_one
from tensorcli.lang.joining import vague
from tensorcli.lang.liveness import temporaries
from tensorcli.lang.methods import append, extend
from tensorcli.lang.operators import truth
from tensorcli.lang.raising import entered, handler_for, handling
from tensorcli.lang.statements import execute
from tensorcli.shapes import Size
from tensorcli.source.memo import per_node
from tensorcli.values import (
    Failure,
    Indexed,
    LimitPassed,
    NotFollowed,
    Object,
    Unknown,
    current,
    fail,
    limits,
    touch,
    unsupported,
)
from tensorcli.values.callables import Interruption
from tensorcli.values.journal import Journal

HANDLERS = Handlers()

Walker = abc.Generator[Any, Any, Signal | None]

WALKED_IN_CHECK = 200  # a generator with no more items than this is followed item by item


class _Entangled(Interruption):
    """A generator that is being run on trial needs an iterator from outside, which could not be put back."""


def certainly(condition: object) -> bool:
    answer = truth(condition)
    return unsupported("what this iterator gives depends on data") if answer is None else answer


class Stream(Object):
    """An iterator that is computed on demand, and has at `least` so many items.

    `whole` gives `check` all of them by position, if none was taken yet.
    """

    _complete = True
    _behind = False  # a loop that takes items from it has been skipped, so they are right only in shape
    _short = False  # walking it one by one loses nothing and costs little

    def __init__(self, items: Iterator[Any], whole: Callable[[], Indexed | None] | None = None, least: int = 0) -> None:
        state = runtime()
        fresh(self.__dict__).update(_items=items, _whole=whole, _least=least)
        self.__dict__.update(_preview=current().previewing, _trial=state.unwinding, _pass=state.passed_over)

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Any:
        return self._resume(next)

    def _resume(self, how: Callable[[Any], Any]) -> Any:
        context, own = current(), self.__dict__
        if own["_preview"] is not context.previewing:
            unsupported("a preview does not advance an iterator")
        state = runtime()
        if state.unwinding not in (None, own["_trial"]):
            raise _Entangled
        if state.passed_over is not None and state.passed_over is not own["_pass"]:
            state.passed_over.append(self)  # it cannot be put back, so the last item stands for those that are skipped
            return vague(own.get("_last", ABSENT))
        if "_stopped" in own:
            raise own["_stopped"]
        if getattr(own["_items"], "gi_running", False):
            fail("value", "this generator is already running", raises="ValueError")
        if len(context.stack) >= limits.CALL_DEPTH:
            raise LimitPassed(f"iterators are nested past the call depth limit of {limits.CALL_DEPTH}")
        context.spend()
        own["_whole"], own["_least"] = None, max(own["_least"] - 1, 0)
        outer = context.span, context.operands, len(context.stack)
        context.stack += [context.span] if context.span else []
        try:
            own["_last"] = how(own["_items"])
            return vague(own["_last"]) if self._behind else own["_last"]
        except (NotFollowed, Interruption) as stopped:
            # The host's generator is finished now, though the program's is not.
            own["_stopped"] = (
                stopped if isinstance(stopped, NotFollowed) else NotFollowed("this iterator was cut short")
            )
            raise
        finally:
            context.span, context.operands = outer[:2]
            del context.stack[outer[2] :]

    def _indexed(self) -> Indexed | None:
        own = self.__dict__
        if own["_whole"] is None or not current().shapes_only or own["_preview"] is not current().previewing:
            return None
        items: Indexed | None = own["_whole"]()
        touch(own)
        own.update({"_whole": None} if items is None else {"_whole": None, "_items": iter(()), "_least": 0})
        return items

    def _may_have_run(self, unknown: Unknown) -> None:
        """Code that is not followed may take its items, and so run the functions that it names, on what it holds."""
        named = self.__dict__.get("_names", list)()
        held = [value for value in named if isinstance(value, Object | list | dict | set)]
        for function in (value for value in named if hasattr(value, "definition")):
            for value in (None, *held):
                function.may_have_run(None, unknown, argument=value)

    def __repr__(self) -> str:
        return "<generator>"


@per_node
def contains_yield(node: ast.AST) -> bool:
    return isinstance(node, ast.Yield | ast.YieldFrom) or any(
        contains_yield(child)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.stmt | ast.ExceptHandler | ast.Yield | ast.YieldFrom)
        and not isinstance(child, ast.FunctionDef | ast.ClassDef)
    )


class Generator(Stream):
    def __init__(self, body: list[ast.stmt], frame: Frame) -> None:
        super().__init__(_walk_body(body, frame), lambda: _by_position(body, frame) or _unwound(body, frame))
        self.__dict__["_names"] = lambda: [frame.function, *frame.names.values()]

    def send(self, value: object) -> Any:
        try:
            return self._resume(lambda walker: walker.send(value))
        except (StopIteration, AttributeError):
            fail("exhausted", "this generator has no more items", raises="StopIteration")
        except TypeError:  # no error, since code that was not followed may have started it
            unsupported("sending a value to a generator that was not seen to start is not supported")

    def close(self) -> None:
        """Runs the `finally` clauses around the yield at which it waits."""
        if getattr(self.__dict__["_items"], "gi_suspended", False) and not current().muted:
            closing = failure_of(built_in("GeneratorExit")())
            try:
                self._resume(lambda walker: walker.throw(closing))
            except (StopIteration, Failure) as ending:
                if isinstance(ending, Failure) and ending is not closing:
                    raise
        self.__dict__.update(_items=iter(()), _whole=None)


def _is_endless(node: ast.AST) -> bool:
    return isinstance(node, ast.While) and isinstance(node.test, ast.Constant)


def _unwound(body: list[ast.stmt], frame: Frame) -> Indexed | None:
    """Runs a generator to its end as if it filled a list, which may be long or of a length that data decides.

    That changes the order of things, so it is kept only where going item by item would not do.
    """
    if any(_is_endless(node) and contains_yield(node) for part in body for node in ast.walk(part)):
        return None
    context, state = current(), frame.runtime
    if len(context.stack) >= limits.CALL_DEPTH:
        return None
    outer = state.unwinding, context.muted, len(context.events), set(context.reported), context.trace
    journal = context.journal = Journal(context.journal, merging=True)
    twin = Frame("function", frame.source, frame.parent, frame.function)
    twin.names, twin.locals, twin.yielded = fresh(dict(frame.names)), frame.locals, fresh([])
    twin.loops.append((exits := Exits(journaled=True), exits))  # an early return leaves the list shorter
    state.unwinding, context.muted, context.trace = outer[0] or object(), True, None
    items, arms = None, state.arms
    depth = len(context.stack)
    context.stack.append(frame.place(body[0]))
    calls = frame.function._entered if frame.function else {}
    calls[twin] = state.branching  # so that a recursion which data steers is cut off, as a function's is
    try:
        with exits, suppress(Failure, _Entangled, Endless):
            execute(body, twin)
            items = twin.yielded
    finally:
        state.unwinding, context.muted, context.trace, context.journal = outer[0], outer[1], outer[4], journal.outer
        del context.stack[depth:], calls[twin]
        items = seen(items)
        if items is None or (
            isinstance(items, list) and len(items) <= WALKED_IN_CHECK and arms == state.arms and outer[0] is None
        ):
            items = None
            journal.undo()
            del context.events[outer[2] :]
            context.reported = outer[3]
        else:
            journal.keep()
    return None if items is None else indexed(items)


@HANDLERS.of(ast.Yield, ast.YieldFrom)
def _yield(node: ast.Yield | ast.YieldFrom, frame: Frame) -> None:
    value = node.value and evaluate(node.value, frame)
    at(node, frame, value)
    if frame.yielded is None:
        unsupported("a yield within an expression is not supported")
    if isinstance(node, ast.YieldFrom):
        extend(frame.yielded, value)
    else:
        append(frame.yielded, fresh(list(value)) if type(value) is list else value)  # it may be emptied and used again


def _by_position(body: list[ast.stmt], frame: Frame) -> Indexed | None:
    """The usual batch generator, one loop that yields once a pass and carries nothing over, needs no walking."""
    *setup, loop = body
    if not isinstance(loop, ast.For) or loop.orelse or any(map(contains_yield, (*setup, *loop.body[:-1]))):
        return None
    last, inner = loop.body[-1], [node for statement in loop.body for node in ast.walk(statement)]
    stored = {node.id for node in inner if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    leaves = (ast.Break, ast.Continue, ast.Return)
    if not isinstance(last, ast.Expr) or not isinstance(last.value, ast.Yield) or last.value.value is None:
        return None
    if any(isinstance(node, leaves) for part in body for node in ast.walk(part)):
        return None
    if stored - temporaries([loop.target, *loop.body]):
        return None
    yielded = last.value.value
    execute(setup, frame)
    source = evaluate(loop.iter, frame)
    items = indexed(source) or indexed(listed(source))
    assert items is not None

    def item(position: Size) -> object:
        assign(loop.target, items._at(position), frame)
        execute(loop.body[:-1], frame)
        return evaluate(yielded, frame)

    return Indexed(items._count, item)


def _walk_body(body: list[ast.stmt], frame: Frame) -> Walker:
    try:
        return (yield from _walk(body, frame))
    except Failure as failure:
        failure.raises = "RuntimeError" if failure.raises == "StopIteration" else failure.raises  # PEP 479
        raise


def _walk(block: list[ast.stmt], frame: Frame) -> Walker:
    for node in block:
        signal = (yield from _statement(node, frame)) if contains_yield(node) else execute([node], frame)
        if signal is not None:
            return signal
    return None


def _statement(node: ast.stmt, frame: Frame) -> Walker:
    current().spend()
    match node:
        case ast.Expr(value=ast.Yield() | ast.YieldFrom() as yielding):
            yield from _hand_over(yielding, frame)
        case ast.Assign(value=ast.Yield() | ast.YieldFrom() as yielding):
            received = yield from _hand_over(yielding, frame)
            for target in node.targets:
                assign(target, received, frame, node)
        case ast.If():
            return (yield from _walk(node.body if holds(node.test, frame) else node.orelse, frame))
        case ast.For() | ast.While():
            return (yield from _loop(node, frame))
        case ast.With():
            with entered(node.items, frame):
                return (yield from _walk(node.body, frame))
        case ast.Try():
            try:
                signal = yield from _attempt(node, frame)
            except Failure:
                if (final := (yield from _walk(node.finalbody, frame))) is None:
                    raise
                return final
            return (yield from _walk(node.finalbody, frame)) or signal
        case _:
            at(node, frame)
            unsupported("the value of a yield is not supported")
    return None


def holds(test: ast.expr, frame: Frame) -> bool:
    condition = evaluate(test, frame)
    at(test, frame)
    return certainly(condition)


def _hand_over(node: ast.Yield | ast.YieldFrom, frame: Frame) -> abc.Generator[Any, Any, Any]:
    value = node.value and evaluate(node.value, frame)
    at(node, frame, value)
    if isinstance(node, ast.Yield):
        return (yield value)
    if not isinstance(value, Generator):
        for item in iterate(value):
            yield item
        return None
    sent = None
    while True:
        try:
            item = value._resume(next if sent is None else methodcaller("send", sent))
        except StopIteration as ending:
            return ending.value and ending.value.value
        sent = yield item


def _attempt(node: ast.Try, frame: Frame) -> Walker:
    try:
        signal = yield from _walk(node.body, frame)
    except Failure as failure:
        handler = handler_for(node, failure, frame)
        if handler is None:
            raise
        with handling(handler, failure, frame):
            return (yield from _walk(handler.body, frame))
    return signal or (yield from _walk(node.orelse, frame))


def _loop(node: ast.For | ast.While, frame: Frame) -> Walker:
    def passes() -> Iterator[None]:
        if isinstance(node, ast.For):
            source = evaluate(node.iter, frame)
            at(node.iter, frame)
            for item in one_by_one(source):
                assign(node.target, item, frame)
                yield None
        else:
            while holds(node.test, frame):
                yield None

    for _ in passes():
        current().spend()
        signal = yield from _walk(node.body, frame)
        if signal is not None and signal.kind != "continue":
            return signal if signal.kind == "return" else None
    return (yield from _walk(node.orelse, frame))
