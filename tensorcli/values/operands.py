"""Naming a tensor by the text that its user wrote for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tensorcli.diagnostics import Operand
from tensorcli.source import Span
from tensorcli.values.context import current
from tensorcli.values.tensor import SparseTensor, Tensor

MAX_NAME_LENGTH = 28


def operand_nodes(node: ast.AST) -> list[ast.expr]:
    """The nodes whose values the interpreter lists in `Context.operands`. A call's first is its receiver."""
    match node:
        case ast.Call():
            receiver = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            return [receiver, *node.args, *(keyword.value for keyword in node.keywords)]
        case ast.BinOp():
            return [node.left, node.right]
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.UnaryOp():
            return [node.operand]
        case ast.Subscript():
            return [node.value, node.slice]
        case ast.Attribute():
            return [node.value]
        case ast.AugAssign():
            return [node.target, node.value]
        case ast.Assign(targets=[ast.Subscript() as target, *_]):
            return [target.value, target.slice, node.value]
    return []


def _written(node: ast.expr, value: object) -> Iterator[tuple[ast.expr, object]]:
    yield node, value
    if isinstance(node, ast.List | ast.Tuple) and isinstance(value, list | tuple) and len(node.elts) == len(value):
        for inner, item in zip(node.elts, value):
            yield from _written(inner, item)
    elif isinstance(node, ast.Dict) and isinstance(value, dict) and len(node.keys) == len(value):
        for key_node, inner, (key, item) in zip(node.keys, node.values, value.items()):
            yield from _written(key_node or inner, key)
            yield from _written(inner, item)


def span_of(value: object) -> Span | None:
    """Where `value` is written among the operands at the cursor."""
    context, site = current(), current().span
    if site is None or context.within is not None:
        return None
    for tensor, original in reversed(context.converted):
        if tensor is value:
            value = original
    for node, given in zip(operand_nodes(site.node), context.operands):
        for inner, item in _written(node, given):
            if item is value:
                return site.of(inner)
    return None


def operand(tensor: Tensor | SparseTensor, role: str = "the tensor") -> Operand:
    """`role` is the name to use when the user's own text is long, or is not at this place."""
    span = span_of(tensor)
    name = tensor.step.name if tensor.step else None
    if span is not None:
        start, end = span.offsets
        if end - start <= MAX_NAME_LENGTH and "\n" not in span.text:
            name = span.text
    return Operand(name or role, tensor.shape, tensor.dtype, span, tensor.step)


def called_name(otherwise: str) -> str:
    """The name by which the user has called the running op."""
    site = current().within or current().span
    callee = site.node.func if site is not None and isinstance(site.node, ast.Call) else None
    return (
        callee.attr if isinstance(callee, ast.Attribute) else callee.id if isinstance(callee, ast.Name) else otherwise
    )
