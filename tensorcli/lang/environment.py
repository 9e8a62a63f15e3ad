"""Facts about the machine for which `check` takes a usual answer, but never to stop the program."""

from __future__ import annotations

import ast

from tensorcli.lang.joining import scalar_kind
from tensorcli.source.memo import per_node
from tensorcli.values import Unknown, current


def assumed(answer: object) -> object:
    """`answer`, or an unknown where the call at the cursor decides an `assert`, a `raise` or an exit."""
    span = current().span
    if current().shapes_only and span is not None and span.node in _deciding(span.source.tree):
        return Unknown("it depends on the machine", scalar_kind(answer), harmless=True)
    return answer


def _stops(statement: ast.stmt) -> bool:
    called = statement.value.func if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) else None
    return isinstance(statement, ast.Raise) or _word(called) in ("exit", "quit", "error")


def _needed_to_go_on(node: ast.AST) -> ast.AST | None:
    """The call in `if not available(): ...; return`."""
    match node:
        case ast.If(ast.UnaryOp(ast.Not(), ast.Call(args=[]) as asked), [*_, ast.Return(None)], []):
            return asked
    return None


def _word(node: ast.AST | None) -> str | None:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else None


@per_node
def _deciding(tree: ast.Module) -> set[ast.AST]:
    """The nodes in a test that may end the program, and in what gives a value to the names there."""
    waiting: list[ast.AST] = []
    values: dict[str | None, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) or (isinstance(node, ast.If) and any(map(_stops, node.body + node.orelse))):
            waiting.append(node.test)
        elif (asked := _needed_to_go_on(node)) is not None:
            waiting.append(asked)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                values.setdefault(_word(target), []).append(node.value)
        elif isinstance(node, ast.FunctionDef) and isinstance(node.body[-1], ast.Return):
            values.setdefault(node.name, []).append(node.body[-1])
    values.pop(None, None)
    found: set[ast.AST] = set()
    while waiting:
        node = waiting.pop()
        found.add(node)
        waiting += values.pop(_word(node), [])
        # A tensor's shape does not depend on the device that it was made on.
        if _word(node) not in ("shape", "size", "ndim", "dim", "dtype") and getattr(node, "arg", None) != "device":
            waiting += ast.iter_child_nodes(node)
    return found
