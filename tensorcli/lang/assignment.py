"""Binding a value to a target."""

from __future__ import annotations

import ast
from itertools import islice
from typing import Any

from tensorcli.diagnostics import Clash, Operand
from tensorcli.lang.assigned import note_assigned
from tensorcli.lang.attribute_writes import set_attribute
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import Frame, fresh, held
from tensorcli.lang.item_writes import set_item
from tensorcli.lang.iteration import indexed, iterate, listed
from tensorcli.lang.joining import REASON
from tensorcli.shapes import Expr, made, shape_text, symbol
from tensorcli.source import Span
from tensorcli.values import Object, OpenList, SparseTensor, Tensor, Unknown, current, fail, operand, require_equal
from tensorcli.values.assuming import bind
from tensorcli.values.open_tensor import Cases, OpenTensor, ShapeOf
from tensorcli.values.trials import in_each_case


def named(value: Any, name: str, target: ast.AST, frame: Frame) -> Any:
    """`value`, remembering the variable that holds it."""
    if frame.source.library:
        return held(value)
    if frame.runtime.annotating:
        note_assigned(Span(frame.source, target), value)
    if isinstance(value, (int, Expr)) and not isinstance(value, (bool, Object)):
        return made(value, "name", value, name=name, span=frame.place(target))
    if isinstance(value, (Tensor, SparseTensor, OpenTensor)) and value.step is not None and value.step.name is None:
        value.step.name = name
    elif isinstance(value, Unknown):
        value.assigned = frame.place(target)
    return held(value)


def assign(target: ast.expr, value: Any, frame: Frame, statement: ast.AST | None = None) -> None:
    if isinstance(target, ast.Name):
        if isinstance(value, int) and target.id in current().symbols and frame.kind == "module" and statement:
            at(target, frame)
            bind(target.id, value)
        frame.store(target.id, named(value, target.id, target, frame))
    elif isinstance(target, ast.Attribute):
        owner = evaluate(target.value, frame)
        at(statement or target, frame)
        set_attribute(owner, target.attr, named(value, target.attr, target, frame))
    elif isinstance(target, ast.Subscript):
        container, key = evaluate(target.value, frame), evaluate(target.slice, frame)
        at(statement or target, frame, container, key, value)
        set_item(container, key, value)
    elif isinstance(target, ast.Tuple | ast.List):
        at(statement or target, frame, value)
        for inner, item in zip(target.elts, _unpacked(target.elts, value, frame)):
            assign(inner.value if isinstance(inner, ast.Starred) else inner, item, frame)


def _unpacked(targets: list[ast.expr], value: Any, frame: Frame) -> list[Any]:
    star = next((position for position, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    wanted = len(targets) - (star is not None)
    if isinstance(value, Cases):
        items = in_each_case(lambda case: _unpacked(targets, case, frame), value)
        return items if isinstance(items, list) else [items.derived() for _ in targets]
    if isinstance(value, Unknown) and value.kind in (int, float) and value.gap.reason != REASON:
        fail("unpack", f"{wanted} names cannot take one {value.kind.__name__}", raises="TypeError")
    if isinstance(value, ShapeOf) and value.owner.single and star is None:
        return value.unpacked(wanted)
    if isinstance(value, Unknown) and value.shape is None:
        return [value.derived() for _ in targets]
    source = None if isinstance(value, list | tuple) else indexed(value)
    if source is not None and not isinstance(source._count, int):
        if star is not None:
            sample = source._at(symbol(low=0))
            return [OpenList(source._count - wanted, sample) if n == star else sample for n in range(len(targets))]
        if require_equal(source._count, wanted) is not None:
            return [source._at(position) for position in range(wanted)]
    if source is not None and star is None and source._count != wanted:
        _wrong_count(value, source._count, wanted, frame)
    items = listed(source or value) if star is not None else list(islice(iterate(source or value), wanted + 1))
    if len(items) < wanted or (star is None and len(items) > wanted):
        _wrong_count(value, len(value) if isinstance(value, list | tuple) else len(items), wanted, frame)
    if star is None:
        return items
    end = len(items) - (wanted - star)
    return [*items[:star], fresh(items[star:end]), *items[end:]]


def _wrong_count(value: Any, count: Any, wanted: int, frame: Frame) -> None:
    message, operands = f"{wanted} names cannot take {count} values", []
    if isinstance(value, Tensor):
        operands = [operand(value)]
        message += f": unpacking walks the first axis of a tensor, and this one is {value!r}"
    elif (measured := _measured_tensor(frame)) is not None:
        operands = [measured]
        message += f": {measured.name} is {shape_text(measured.shape)}, with {count} axes"
    fail("unpack", message, *operands, clash=Clash(count, wanted), raises="ValueError")


def _measured_tensor(frame: Frame) -> Operand | None:
    """The `x` of `a, b = x.shape` or `a, b = x.size()` at the cursor."""
    site = current().within or current().span
    match site and site.node:
        case ast.Assign(
            value=ast.Attribute(value=ast.Name() as name, attr="shape")
            | ast.Call(func=ast.Attribute(value=ast.Name() as name, attr="size" | "get_shape"))
        ) if isinstance(tensor := frame.lookup(name.id), Tensor):
            return Operand(name.id, tensor.shape, tensor.dtype, frame.place(name), tensor.step)
    return None
