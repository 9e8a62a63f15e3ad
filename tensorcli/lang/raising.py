"""The statements that raise and catch: `assert`, `raise`, `try` and `with`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tensorcli.diagnostics import Clash, Diagnostic
from tensorcli.lang.assignment import assign
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.branches import either, relation_of
from tensorcli.lang.calling import call
from tensorcli.lang.exceptions import ExceptionObject, built_in, catches, exception_of, failure_of, leave
from tensorcli.lang.exits import Signal
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.formatting import text_of
from tensorcli.lang.frames import Frame, Handlers
from tensorcli.lang.liveness import assigned_names
from tensorcli.lang.natives import Exited, Raised, type_error
from tensorcli.lang.operators import Undecided, binary, truth
from tensorcli.lang.statements import execute
from tensorcli.lang.unknown_data import OpenFile
from tensorcli.shapes import Expr, Size
from tensorcli.shapes.relations import Constraint
from tensorcli.source.memo import per_node
from tensorcli.values import Failure, Object, Unknown, assuming, current, touch, warn

HANDLERS = Handlers()

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_SYSTEM_ERRORS = {"OSError", "IOError", "EnvironmentError", "FileNotFoundError", "PermissionError"}
_INTERRUPTIONS = ({"KeyboardInterrupt"}, {"StopIteration"})  # a call that is not followed is no reason to expect these


@HANDLERS.of(ast.Assert)
def _assert(node: ast.Assert, frame: Frame) -> None:
    whole = node.test
    for test in whole.values if isinstance(whole, ast.BoolOp) and isinstance(whole.op, ast.And) else [whole]:
        _assert_one(test, node, frame)


def _may_hold(condition: object) -> bool:
    """What is asserted of sizes is known from here on."""
    if not isinstance(condition, Undecided):
        return True
    if condition.by_luck:
        warn("data-size", "the data decides a size here, so this assertion holds only by luck")
    if condition.lost and not current().muted and current().within is None:
        Unknown("a branch or a loop decides a size in this assertion").report()
    constraint = Constraint((relation_of(condition),), current().span)
    return not assuming.can_keep(constraint) or assuming.keep(constraint)


def _equalities(test: ast.expr, condition: object, operands: Sequence[object]) -> list[object]:
    """The conditions on each axis, where `test` is an undecided `==` of two shapes."""
    match test, condition, [side._listed() or side if isinstance(side, Object) else side for side in operands]:
        case ast.Compare(ops=[ast.Eq()]), Unknown(), [list() | tuple() as left, list() | tuple() as right]:
            return [binary("eq", *pair) for pair in zip(left, right) if all(isinstance(n, int | Expr) for n in pair)]
    return []


def _assert_one(test: ast.expr, node: ast.Assert, frame: Frame) -> None:
    condition = evaluate(test, frame)
    compared = current().within or current().span, current().operands
    if (answer := truth(condition)) is None:
        assuming.note_assumption()
    if answer is not False and all(map(_may_hold, [condition, *_equalities(test, condition, compared[1])])):
        return
    clash = _clash(*compared)
    given = [evaluate(node.msg, frame)] if node.msg else []
    said = f": {text_of(given[0])}" if given else ""
    diagnostic = Diagnostic("error", "assertion", f"this assertion fails{said}"[:300], clash=clash)
    if compared[0] is not None and isinstance(compared[0].node, ast.Compare) and len(compared[1]) == 2:
        diagnostic.hints.append("it compares {} with {}".format(*(text_of(side, True)[:60] for side in compared[1])))
    at(node, frame)
    raise Raised(built_in("AssertionError")(*given), diagnostic)


def _clash(place: Any, operands: Any) -> Clash | None:
    """The sizes behind a comparison that has just come out the wrong way."""
    if place is None or not isinstance(place.node, ast.Compare) or len(operands) != 2:
        return None
    left, right = (side._listed() or side if isinstance(side, Object) else side for side in operands)
    pairs: Any = (
        zip(left, right) if isinstance(left, list | tuple) and isinstance(right, list | tuple) else [(left, right)]
    )
    sizes: list[tuple[Size, Size]] = [pair for pair in pairs if all(isinstance(size, int | Expr) for size in pair)]
    differing = next((pair for pair in sizes if pair[0] != pair[1]), None)
    if differing is None or not isinstance(place.node.ops[0], ast.Eq | ast.NotEq | ast.LtE):
        return None
    origin = getattr(differing[0], "origin", None)
    if origin is not None and origin.how == "%" and differing[1] == 0 and origin.parents:
        return Clash(origin.parents[1], origin.parents[0], "divides")
    return Clash(*differing, "at-most" if isinstance(place.node.ops[0], ast.LtE) else "equal")


@HANDLERS.of(ast.Raise)
def _raise(node: ast.Raise, frame: Frame) -> None:
    if node.exc is None and frame.runtime.handling is not None:
        raise frame.runtime.handling
    exception = evaluate(node.exc, frame) if node.exc else built_in("RuntimeError")("nothing to raise")
    at(node, frame)
    if isinstance(exception, type):
        exception = call(exception)
    if isinstance(exception, Object) and not exception._complete:
        exception = Unknown("its class is not known")
    if not isinstance(exception, ExceptionObject | Unknown):
        type_error("only an exception can be raised")
    if isinstance(exception, built_in("SystemExit")):
        leave(*exception.args[:1])
    raise failure_of(exception)


def handler_for(node: ast.Try, failure: Failure, frame: Frame) -> ast.ExceptHandler | None:
    for handler in node.handlers:
        answer = handler.type is None or catches(evaluate(handler.type, frame), failure)
        if answer is None:
            at(handler.type or handler, frame)
            Unknown("the class of the library's exception is not known, so this may not catch it").report()
        if answer is not False:
            return handler
    return None


@contextmanager
def handling(handler: ast.ExceptHandler, failure: Failure, frame: Frame) -> Iterator[None]:
    """The body of an `except` clause runs inside this."""
    runtime, outer = frame.runtime, frame.runtime.handling
    runtime.failed_in, runtime.handling = None, failure
    if handler.name:
        frame.store(handler.name, exception_of(failure))
    try:
        yield
    finally:
        runtime.handling = outer
    if handler.name:
        touch(frame.names)
        frame.names.pop(handler.name, None)


def _handle(handler: ast.ExceptHandler, failure: Failure, frame: Frame) -> Signal | None:
    with handling(handler, failure, frame):
        return execute(handler.body, frame)


@per_node
def _assigned_in_body(node: ast.Try) -> set[str]:
    return {name for statement in node.body for name in assigned_names(statement)}


def _fallback(node: ast.Try, imported: bool) -> ast.ExceptHandler | None:
    """The clause that the program counts on if something unknown in the body raises, such as what it `imported`."""
    optional = imported and any(isinstance(statement, ast.Import | ast.ImportFrom) for statement in node.body)
    expected = isinstance((node.orelse or node.body)[-1], ast.Raise)
    for handler in node.handlers:
        names = {name.id for name in ast.walk(handler.type or ast.Name("Exception")) if isinstance(name, ast.Name)}
        gives_default = assigned_names(handler) & _assigned_in_body(node) and names not in _INTERRUPTIONS
        if expected or gives_default or names & _SYSTEM_ERRORS:
            return handler
        if (imported and names & _IMPORT_ERRORS) or (optional and "Exception" in names):
            return handler
    return None


def _attempt(node: ast.Try, frame: Frame) -> Signal | None:
    runtime = frame.runtime
    imports, doubts = runtime.unfound_imports, runtime.unfollowed + runtime.unknown_reads
    assumed = current().constraints
    before = {name: frame.names[name] for name in _assigned_in_body(node) if name in frame.names}
    ending: Failure | None = None
    try:
        signal = execute(node.body, frame)
    except (Failure, Exited) as raised:
        failure = raised if isinstance(raised, Failure) else failure_of(built_in("SystemExit")(raised.status))
        if (handler := handler_for(node, failure, frame)) is not None:
            assuming.restore(assumed)
            try:
                return _handle(handler, failure, frame)
            except Failure as again:
                raise (raised if again is failure else again) from None
        place = failure.diagnostic.within or failure.diagnostic.span
        if not isinstance(raised, Raised) or place is None or place.node is not node.body[-1]:
            raise
        ending = raised  # as a test does when nothing before it has raised
    if node.handlers:
        assuming.restore(assumed)  # the program has a way to go on without what the body needs

    def go_on() -> Signal | None:
        if ending is not None:
            raise ending
        return signal or execute(node.orelse, frame)

    imported = runtime.unfound_imports > imports
    fallback = _fallback(node, imported) if imported or runtime.unfollowed + runtime.unknown_reads > doubts else None
    if fallback is None:
        return go_on()

    def fall_back() -> Signal | None:
        for name, value in before.items():
            frame.store(name, value)
        return _handle(fallback, failure_of(cause), frame)

    at(node.body[0], frame)
    cause = Unknown("it depends on the machine or on data whether this raises", harmless=True)
    outcome: Signal | None = either(cause, frame.place(node.body[0]), frame, go_on, fall_back)
    return outcome


@HANDLERS.of(ast.Try)
def _try(node: ast.Try, frame: Frame) -> Signal | None:
    try:
        signal = _attempt(node, frame)
    except (Failure, Exited):
        final = execute(node.finalbody, frame)
        if final is None:
            raise
        return final
    return execute(node.finalbody, frame) or signal


@contextmanager
def entered(items: list[ast.withitem], frame: Frame) -> Iterator[None]:
    """The body of a `with` statement runs inside this."""
    if not items:
        yield
        return
    manager = evaluate(items[0].context_expr, frame)
    at(items[0].context_expr, frame)
    unknown = isinstance(manager, Unknown)
    value = manager if unknown else call(get_attribute(manager, "__enter__"))
    if items[0].optional_vars is not None:
        assign(items[0].optional_vars, value, frame)
    caught: tuple[object, ...] = (None, None, None)
    try:
        with entered(items[1:], frame):
            yield
    except Failure as failure:
        exception = exception_of(failure)
        caught = (exception if isinstance(exception, Unknown) else type(exception), exception, None)
        if unknown:
            # It may be there to expect the failure, as `pytest.raises` is.
            if not re.search("raises", ast.unparse(items[0].context_expr), re.IGNORECASE):
                raise
        elif not truth(call(get_attribute(manager, "__exit__"), *caught)):
            raise
    except Exited:
        if not unknown:
            call(get_attribute(manager, "__exit__"), *caught)
        raise
    else:
        if isinstance(manager, OpenFile):
            manager.close()
        elif not unknown:
            call(get_attribute(manager, "__exit__"), *caught)


@per_node
def _as_try(node: ast.With) -> ast.Try | None:
    """`with suppress(ImportError)` is a `try` by another name."""
    match node.items:
        case [
            ast.withitem(ast.Call(ast.Name("suppress") | ast.Attribute(attr="suppress"), [ast.Name() as kind]), None)
        ]:
            return (
                ast.Try(node.body, [ast.ExceptHandler(kind, None, [])], [], []) if kind.id in _IMPORT_ERRORS else None
            )
    return None


@HANDLERS.of(ast.With)
def _with(node: ast.With, frame: Frame) -> Signal | None:
    if (clause := _as_try(node)) is not None:
        return _attempt(clause, frame)
    with entered(node.items, frame):
        return execute(node.body, frame)
