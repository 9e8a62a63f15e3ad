"""`for` and `while`."""

from __future__ import annotations

import ast
from typing import Any, cast

from tensorcli.lang.assignment import assign
from tensorcli.lang.branches import either
from tensorcli.lang.containers import Range
from tensorcli.lang.exits import BREAK, Signal
from tensorcli.lang.expressions import at, decide, evaluate
from tensorcli.lang.frames import Frame, Handlers
from tensorcli.lang.generators import Generator, contains_yield
from tensorcli.lang.iteration import iterate
from tensorcli.lang.joining import REASON
from tensorcli.lang.loops import Loop
from tensorcli.lang.statements import execute
from tensorcli.values import Tensor, Unknown, current

HANDLERS = Handlers()


def _watched(loop: Loop, control: object) -> Loop:
    """In a traced function, a loop that a tensor controls has each pass checked for what it does to the variables."""
    frame, body = loop.frame, loop.body

    def watched(item: object) -> Signal | None:
        before = dict(frame.names)
        signal = body(item)
        for name in sorted(before.keys() & frame.names.keys() - loop.temporaries()):
            frame.runtime.carried(control, name, before[name], frame.names[name])
        return signal

    if frame.runtime.carried and isinstance(control, Tensor):
        loop.body = watched
    return loop


def _after(loop: Loop, signal: Signal | None, node: ast.For | ast.While, frame: Frame) -> Signal | None:
    if signal is not None:
        return signal if signal.kind == "return" else None
    if node.orelse and loop.breaks.states and any(isinstance(inner, ast.Break) for inner in ast.walk(node)):
        # Data may have taken the `break`.
        ended = Unknown(REASON, bool)
        place = frame.place(node.orelse[0])
        return cast("Signal | None", either(ended, place, frame, lambda: execute(node.orelse, frame), lambda: None))
    return execute(node.orelse, frame)


@HANDLERS.of(ast.For)
def _for(node: ast.For, frame: Frame) -> Signal | None:
    def body(item: object) -> Signal | None:
        assign(node.target, item, frame)
        signal = execute(node.body, frame)
        at(node.iter, frame, source)
        return signal

    source = source_of(node.iter, frame)
    loop = Loop(node, [node.target, *node.body], frame, body)
    signal = _watched(loop, source).run(source)
    if signal is None and isinstance(source, Range) and loop.skipped_to_its_end:
        assign(node.target, source._at(source._count - 1), frame)
    if signal is not None and isinstance(source, Generator) and _calls_a_generator(node.iter, frame):
        source.close()  # nothing else holds it, so Python closes it now
    return _after(loop, signal, node, frame)


def _calls_a_generator(node: ast.expr, frame: Frame) -> bool:
    """Whether `node` makes a new generator, as `iter(held)` does not."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return False
    definition = getattr(evaluate(node.func, frame), "definition", None)
    return definition is not None and contains_yield(definition)


def source_of(node: ast.expr, frame: Frame) -> Any:
    source = evaluate(node, frame)
    at(node, frame, source)
    if source is None:
        iterate(source)
    if isinstance(source, Unknown) and not current().shapes_only:
        source.report()
    return source


@HANDLERS.of(ast.While)
def _while(node: ast.While, frame: Frame) -> Signal | None:
    ended, entering = Signal("break", "test"), iter([True])

    def body(_: object) -> Signal | None:
        stop: Signal | None = decide(node.test, frame, lambda: None, lambda: ended, next(entering, False))
        return stop or execute(node.body, frame)

    loop = Loop(node, [node.test, *node.body], frame, body)
    signal = _watched(loop, evaluate(node.test, frame) if frame.runtime.carried else None).run(None)
    return _after(loop, None if signal is not BREAK and signal == ended else signal, node, frame)
