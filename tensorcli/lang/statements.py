"""Running statements."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensorcli.diagnostics import Clash, Diagnostic
from tensorcli.lang import calculator
from tensorcli.lang.assignment import assign, named
from tensorcli.lang.attributes import delete_attribute, get_attribute, set_attribute
from tensorcli.lang.calling import STOPS, call
from tensorcli.lang.containers import get_item
from tensorcli.lang.exits import BREAK, CONTINUE, Signal
from tensorcli.lang.expressions import OPERATOR_NAMES, at, decide, evaluate
from tensorcli.lang.formatting import text_of
from tensorcli.lang.frames import Frame, Handlers
from tensorcli.lang.item_writes import delete_item, set_item
from tensorcli.lang.natives import ExceptionObject, Exited, Raised, exception_class, type_error
from tensorcli.lang.operators import in_place, truth
from tensorcli.shapes import Expr, Size
from tensorcli.values import Failure, NotFollowed, Object, Tensor, Unknown, current, forget, touch, unsupported
from tensorcli.values.calls import recover
from tensorcli.values.unknown import give_up

HANDLERS = Handlers({ast.Pass: lambda *_: None, ast.Break: lambda *_: BREAK, ast.Continue: lambda *_: CONTINUE})

# What a framework's error may be, when we do not know which.
_FRAMEWORK_ERRORS = ("ValueError", "RuntimeError", "TypeError", "IndexError")


def execute(block: list[ast.stmt], frame: Frame) -> Signal | None:
    context, handlers = current(), frame.runtime.language.handlers
    for node in block:
        context.spend()
        try:
            signal: Signal | None = handlers.get(type(node), _not_in_the_language)(node, frame)
        except STOPS:
            raise
        except Exception as error:
            skip(node, recover(error, "this statement", context.operands), frame)
        else:
            if signal is not None:
                return signal
    return None


def skip(node: ast.AST, unknown: Unknown, frame: Frame) -> None:
    """Whatever a statement that was not followed would have assigned is unknown."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
            frame.store(inner.id, unknown)
        elif isinstance(inner, ast.AsyncFunctionDef | ast.FunctionDef | ast.ClassDef):
            frame.store(inner.name, unknown)
        elif isinstance(inner, ast.alias):
            frame.store(inner.asname or inner.name.partition(".")[0], unknown)
        elif isinstance(inner, ast.Return) and frame.kind == "function":
            frame.returns[:] = [unknown]
        elif isinstance(inner, ast.Attribute | ast.Subscript):
            _spoil_owner(inner, unknown, frame)


def _spoil_owner(node: ast.Attribute | ast.Subscript, unknown: Unknown, frame: Frame) -> None:
    """What an assignment or a method call that was not followed may have changed."""
    stored, root = not isinstance(node.ctx, ast.Load), node.value
    while isinstance(root, ast.Subscript):
        root = root.value
    if not (stored or isinstance(node, ast.Attribute)):
        return
    held = frame.lookup(root.id) if isinstance(root, ast.Name) else None
    if isinstance(root, ast.Attribute) and isinstance(root.value, ast.Name):
        owner = frame.lookup(root.value.id)
        held = owner.__dict__.get(root.attr) if isinstance(owner, Object) else None
    if isinstance(held, list | dict | set):
        current().spoil(held, unknown)
    elif stored and isinstance(held, Tensor):
        forget(held)
    elif stored and isinstance(held, Object) and isinstance(node, ast.Attribute) and root is node.value:
        touch(held.__dict__)
        held.__dict__[node.attr] = unknown


def _not_in_the_language(node: ast.stmt, frame: Frame) -> None:
    at(node, frame)
    unsupported(f"this kind of statement ({type(node).__name__.lower()}) is not supported")


@HANDLERS.of(ast.AsyncFunctionDef)
def _coroutine(node: ast.AsyncFunctionDef, frame: Frame) -> None:
    frame.store(node.name, Unknown("an async function is not supported"))


@HANDLERS.of(ast.Expr)
def _expression(node: ast.Expr, frame: Frame) -> None:
    evaluate(node.value, frame)


@HANDLERS.of(ast.Assign)
def _assign(node: ast.Assign, frame: Frame) -> None:
    value = evaluate(node.value, frame)
    for target in node.targets:
        assign(target, value, frame, node)


@HANDLERS.of(ast.AnnAssign)
def _annotated(node: ast.AnnAssign, frame: Frame) -> None:
    if frame.kind == "class" and isinstance(node.target, ast.Name):
        frame.names.setdefault("__annotations__", {})[node.target.id] = ast.unparse(node.annotation)
    if node.value is not None:
        assign(node.target, evaluate(node.value, frame), frame)


@HANDLERS.of(ast.AugAssign)
def _augmented(node: ast.AugAssign, frame: Frame) -> None:
    target = node.target
    if isinstance(target, ast.Name):
        frame.store(target.id, named(_updated(evaluate(target, frame), node, frame), target.id, target, frame))
        return
    owner = evaluate(target.value, frame)
    if isinstance(target, ast.Attribute):
        at(target, frame, owner)
        set_attribute(owner, target.attr, _updated(get_attribute(owner, target.attr), node, frame))
    else:
        key = evaluate(target.slice, frame)
        at(target, frame, owner, key)
        set_item(owner, key, _updated(get_item(owner, key), node, frame))


def _updated(before: Any, node: ast.AugAssign, frame: Frame) -> Any:
    change, name = evaluate(node.value, frame), OPERATOR_NAMES[type(node.op)]
    at(node, frame, before, change)
    try:
        if type(before) is list and calculator.is_tensor_arithmetic(name, before, change, frame):
            return calculator.list_operation(name, before, change, frame)
        return in_place(name, before, change)
    except NotFollowed as stopped:
        return give_up(stopped)


@HANDLERS.of(ast.Delete)
def _delete(node: ast.Delete | ast.Tuple | ast.List, frame: Frame) -> None:
    for target in node.targets if isinstance(node, ast.Delete) else node.elts:
        if isinstance(target, ast.Name):
            names = (frame.declared or {}).get(target.id, frame).names
            touch(names)
            names.pop(target.id, None)
        elif isinstance(target, ast.Subscript):
            container, key = evaluate(target.value, frame), evaluate(target.slice, frame)
            at(target, frame)
            delete_item(container, key)
        elif isinstance(target, ast.Attribute):
            owner = evaluate(target.value, frame)
            at(target, frame, owner)
            delete_attribute(owner, target.attr)
        elif isinstance(target, ast.Tuple | ast.List):
            _delete(target, frame)


@HANDLERS.of(ast.If)
def _if(node: ast.If, frame: Frame) -> Signal | None:
    signal: Signal | None = decide(
        node.test, frame, lambda: execute(node.body, frame), lambda: execute(node.orelse, frame)
    )
    return signal


@HANDLERS.of(ast.Return)
def _return(node: ast.Return, frame: Frame) -> Signal:
    return Signal("return", node.value and evaluate(node.value, frame))


@HANDLERS.of(ast.Global, ast.Nonlocal)
def _declare(node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
    scopes = frame.outward()
    frame.declared = frame.declared or {}
    for name in node.names:
        holders = [] if isinstance(node, ast.Global) else [s for s in scopes[1:] if name in s.names or name in s.locals]
        frame.declared[name] = holders[0] if holders else scopes[-1]


@HANDLERS.of(ast.Assert)
def _assert(node: ast.Assert, frame: Frame) -> None:
    condition = evaluate(node.test, frame)
    compared = current().span, current().operands
    if truth(condition) is not False:
        return
    clash = _clash(*compared)
    said = f": {text_of(evaluate(node.msg, frame))}" if node.msg else ""
    diagnostic = Diagnostic("error", "assertion", f"this assertion fails{said}"[:300], clash=clash)
    if compared[0] is not None and isinstance(compared[0].node, ast.Compare) and len(compared[1]) == 2:
        diagnostic.hints.append("it compares {} with {}".format(*(text_of(side, True)[:60] for side in compared[1])))
    at(node, frame)
    raise Raised(call(exception_class("AssertionError"), said[2:]), diagnostic)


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
    if node.exc is None and frame.handling is not None:
        raise frame.handling
    exception = evaluate(node.exc, frame) if node.exc else call(exception_class("RuntimeError"), "nothing to raise")
    at(node, frame)
    if isinstance(exception, type):
        exception = call(exception)
    if isinstance(exception, Object) and not exception._complete:
        exception = Unknown("its class is not known")
    if not isinstance(exception, ExceptionObject | Unknown):
        type_error("only an exception can be raised")
    if isinstance(exception, exception_class("SystemExit") or ()):
        raise Exited
    raise failure_of(exception)


def _catches(kind: Any, failure: Failure) -> bool:
    if isinstance(kind, tuple):
        return any(_catches(inner, failure) for inner in kind)
    if not isinstance(kind, type) or not issubclass(kind, ExceptionObject):
        # A framework's own exception class. It is named for what it catches, or else may catch any of its errors.
        name = getattr(kind, "name", None) or getattr(kind, "__name__", None)
        if (name is not None and name == failure.raises) or isinstance(getattr(failure, "exception", None), Unknown):
            return True
        return not isinstance(failure, Raised) and name != "OutOfRangeError"
    if isinstance(failure, Raised):
        return isinstance(failure.exception, kind | Unknown)
    names = _FRAMEWORK_ERRORS if failure.raises is None else (failure.raises,)
    return any(issubclass(exception_class(name) or exception_class("Exception") or kind, kind) for name in names)


def _exception_of(failure: Failure) -> Any:
    if isinstance(failure, Raised):
        return failure.exception
    exception = call(
        exception_class(failure.raises or "") or exception_class("RuntimeError"), failure.diagnostic.message
    )
    exception._failure = failure
    return exception


def failure_of(exception: Any) -> Failure:
    """What raising `exception` is. One that was caught is the failure that it came from, at its own place."""
    if isinstance(exception, ExceptionObject) and exception._failure is not None:
        return exception._failure
    name = "an exception" if isinstance(exception, Unknown) else type(exception).__name__
    return Raised(exception, Diagnostic("error", "raised", f"the program raises {name}: {text_of(exception)}"[:300]))


def handler_for(node: ast.Try, failure: Failure, frame: Frame) -> ast.ExceptHandler:
    """The clause that catches `failure`, with its name bound. Raises the failure if there is none."""
    for handler in node.handlers:
        if handler.type is None or _catches(evaluate(handler.type, frame), failure):
            if handler.name:
                frame.store(handler.name, _exception_of(failure))
            frame.runtime.failed_in = None
            return handler
    raise failure


@HANDLERS.of(ast.Try)
def _try(node: ast.Try, frame: Frame) -> Signal | None:
    try:
        try:
            signal = execute(node.body, frame)
        except Failure as failure:
            handler = handler_for(node, failure, frame)
            outer, frame.handling = frame.handling, failure
            try:
                signal = execute(handler.body, frame)
            finally:
                frame.handling = outer
        except Exited:
            leaving = Raised(call(exception_class("SystemExit")), Diagnostic("error", "raised", "the program exits"))
            try:
                handler = handler_for(node, leaving, frame)
            except Raised:
                raise Exited from None
            signal = execute(handler.body, frame)
        else:
            signal = signal or execute(node.orelse, frame)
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
        exception = _exception_of(failure)
        caught = (exception if isinstance(exception, Unknown) else type(exception), exception, None)
        if unknown:
            # It may be there to expect the failure, as `pytest.raises` is.
            if not re.search("raises", frame.place(items[0].context_expr).text, re.IGNORECASE):
                raise
        elif not truth(call(get_attribute(manager, "__exit__"), *caught)):
            raise
    else:
        if not unknown:
            call(get_attribute(manager, "__exit__"), *caught)


@HANDLERS.of(ast.With)
def _with(node: ast.With, frame: Frame) -> Signal | None:
    with entered(node.items, frame):
        return execute(node.body, frame)
