"""Running statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from tensorcli.lang import calculator
from tensorcli.lang.assignment import assign, named
from tensorcli.lang.attribute_writes import set_attribute
from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM, delete_attribute, get_attribute
from tensorcli.lang.calling import STOPS
from tensorcli.lang.containers import get_item
from tensorcli.lang.exits import BREAK, CONTINUE, Signal
from tensorcli.lang.expressions import OPERATOR_NAMES, at, decide, evaluate, operate
from tensorcli.lang.frames import Frame, Handlers, seen
from tensorcli.lang.handing import may_be_finalized
from tensorcli.lang.item_writes import delete_item, set_item
from tensorcli.lang.joining import spoil_aliases
from tensorcli.lang.methods import extend, update
from tensorcli.lang.operators import binary, special_method
from tensorcli.values import NotFollowed, Object, OpenList, Tensor, Unknown, current, forget, touch, unsupported
from tensorcli.values.calls import recover
from tensorcli.values.journal import restore
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.trials import in_each_case
from tensorcli.values.unknown import give_up

if TYPE_CHECKING:
    from tensorcli.lang.declared.comments import Statement

HANDLERS = Handlers(
    {
        ast.Pass: lambda node, frame: None,
        ast.Break: lambda node, frame: BREAK,
        ast.Continue: lambda node, frame: CONTINUE,
    }
)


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
            spoil_owner(inner, unknown, frame)


def spoil_owner(node: ast.Attribute | ast.Subscript, unknown: Unknown, frame: Frame, keeps_parts: bool = False) -> None:
    """What an assignment or a method call that was not followed may have changed."""
    stored, root = not isinstance(node.ctx, ast.Load), node.value
    while isinstance(root, ast.Subscript):
        root = root.value
    if not (stored or isinstance(node, ast.Attribute)):
        return
    held = frame.lookup(root.id) if isinstance(root, ast.Name) else None
    if isinstance(root, ast.Attribute) and isinstance(root.value, ast.Name):
        owner = frame.lookup(root.value.id)
        held = _stored_at(owner, root.attr)
    if isinstance(held, list | dict | set):
        current().spoil(held, unknown)
    elif stored and isinstance(held, Tensor):
        forget(held)
    elif stored and isinstance(node, ast.Attribute) and root is node.value:
        if keeps_parts and isinstance(part := _stored_at(held, node.attr), Object | Tensor):
            if isinstance(part, Tensor):
                forget(part)
        elif isinstance(held, Object):
            touch(held.__dict__)
            held.__dict__[node.attr] = unknown
        elif isinstance(held, type) and WRITTEN_BY_PROGRAM in vars(held) and not node.attr.startswith("__"):
            set_attribute(held, node.attr, unknown)


def _stored_at(owner: object, name: str) -> object:
    """An attribute of an object or of the program's class, found without running any of the program's code."""
    if not (isinstance(owner, Object) or hasattr(owner, WRITTEN_BY_PROGRAM)):
        return None
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    tables = [vars(owner), *(vars(owner).get(table, {}) for table in ("_modules", "_parameters", "_buffers"))]
    tables += [vars(kind) for kind in classes if name in vars(kind).get(WRITTEN_BY_PROGRAM, ())]
    return next((table[name] for table in tables if isinstance(table, Mapping) and name in table), None)


def _not_in_the_language(node: ast.stmt, frame: Frame) -> None:
    at(node, frame)
    unsupported(f"this kind of statement ({type(node).__name__.lower()}) is not supported")


@HANDLERS.of(ast.Expr)
def _expression(node: ast.Expr, frame: Frame) -> None:
    match frame.source.library and node.value:
        case ast.Call(ast.Name("_assert") | ast.Attribute(attr="_assert"), [test, message]):  # PyTorch's, for tracing
            execute([ast.copy_location(ast.Assert(test, message), node)], frame)
        case _:
            evaluate(node.value, frame)


@HANDLERS.of(ast.Assign)
def _assign(node: ast.Assign, frame: Frame) -> None:
    plain = node.end_lineno not in frame.source.commented
    value = evaluate(node.value, frame) if plain else _commented(node, frame)
    for target in node.targets:
        assign(target, value, frame, node)


def _commented(node: Statement, frame: Frame, compute: Callable[[], object] | None = None) -> Any:
    from tensorcli.lang.declared.comments import commented

    return commented(node, frame, compute or (lambda: node.value and evaluate(node.value, frame)))


@HANDLERS.of(ast.AnnAssign)
def _annotated(node: ast.AnnAssign, frame: Frame) -> None:
    if frame.kind == "class" and isinstance(node.target, ast.Name):
        frame.names.setdefault("__annotations__", {})[node.target.id] = ast.unparse(node.annotation)
    plain = node.end_lineno not in frame.source.commented
    value = node.value and (evaluate(node.value, frame) if plain else _commented(node, frame))
    if frame.reads_annotations:
        from tensorcli.lang.declared.annotations import hold_variable

        value = hold_variable(value, node, frame)
    if node.value is not None:
        assign(node.target, value, frame)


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


def _updated(before: object, node: ast.AugAssign, frame: Frame) -> Any:
    if node.end_lineno in frame.source.commented:
        return _commented(node, frame, lambda: _operated(before, node, frame))
    return _operated(before, node, frame)


def _operated(before: object, node: ast.AugAssign, frame: Frame) -> Any:
    change, name = evaluate(node.value, frame), OPERATOR_NAMES[type(node.op)]
    at(node, frame, before, change)
    try:
        if type(before) is list and calculator.is_tensor_arithmetic(name, before, change, frame):
            return calculator.list_operation(name, before, change, frame)
        return _in_place(name, before, change)
    except NotFollowed as stopped:
        return give_up(stopped)


def _in_place(name: str, target: object, other: object) -> Any:
    """`target op= other`."""
    method = f"__i{name}__"
    if isinstance(target, OpenTensor) and target.node is None:
        return in_each_case(_in_place, name, target, other)
    if isinstance(target, list | dict | set | OpenList):
        spoil_aliases(target)
    if isinstance(target, Tensor):
        outranked = isinstance(other, Tensor) and other.dialect.priority > max(target.dialect.priority, 1)
        if not target.scalar and not outranked and target.dialect.defines(target, method):
            return target.dialect.operate(method, target, other)
    elif (special := special_method(target, method)) is not None:
        if (result := special(other)) is not NotImplemented:
            return result
    elif isinstance(target, list) and isinstance(other, Tensor) and other.dialect.traits.plain_arrays:
        pass  # NumPy's reflected operator comes before the list's own
    elif isinstance(target, list | OpenList) and name == "add":
        extend(target, other)
        return target
    elif isinstance(target, dict) and name == "or":
        update(target, other)
        return seen(target)
    elif isinstance(target, set) and isinstance(other, Unknown):
        current().spoil(target, Unknown(other.gap))
    elif isinstance(target, set | list) and isinstance(result := binary(name, target, other), type(target)):
        touch(target)
        restore(target, result)
        return target
    return operate(name, target, other)


@HANDLERS.of(ast.Delete)
def _delete(node: ast.Delete | ast.Tuple | ast.List, frame: Frame) -> None:
    for target in node.targets if isinstance(node, ast.Delete) else node.elts:
        if isinstance(target, ast.Name):
            names = (frame.declared or {}).get(target.id, frame).names
            if target.id not in names:
                evaluate(target, frame)
            touch(names)
            if isinstance(dropped := names.pop(target.id, None), Object):
                may_be_finalized(dropped)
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
    function = frame.function
    plain = node.end_lineno not in frame.source.commented
    value = node.value and (evaluate(node.value, frame) if plain else _commented(node, frame))
    if function is not None and "return" in function.declared:
        from tensorcli.lang.declared.annotations import hold_result

        value = hold_result(value, node, function, frame)
    return Signal("return", value)


@HANDLERS.of(ast.Global, ast.Nonlocal)
def declare(node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
    scopes = frame.outward()
    frame.declared = frame.declared or {}
    for name in node.names:
        holders = [] if isinstance(node, ast.Global) else [s for s in scopes[1:] if name in s.names or name in s.locals]
        frame.declared[name] = holders[0] if holders else scopes[-1]
