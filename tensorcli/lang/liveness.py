"""Which names a loop's body carries from one pass to the next."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tensorcli.source.memo import per_node

_FIRST = {
    ast.Assign: "value",
    ast.AnnAssign: "value",
    ast.For: "iter",
    ast.comprehension: "iter",
    ast.NamedExpr: "value",
}
_SCOPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def temporaries(parts: Iterable[ast.AST]) -> frozenset[str]:
    """The names that `parts` assign before they read them, so that their old values cannot matter."""
    carried: set[str] = set()
    stored: set[str] = set()

    def visit(node: ast.AST, assigned: set[str]) -> None:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                assigned.add(node.id)
                stored.add(node.id)
            elif node.id not in assigned:
                carried.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            visit(node.value, assigned)
            if node.target.id not in assigned:
                carried.add(node.target.id)
        elif isinstance(node, ast.If):
            visit(node.test, assigned)
            arms = [set(assigned), set(assigned)]
            for block, arm in zip((node.body, node.orelse), arms):
                for statement in block:
                    visit(statement, arm)
            assigned |= arms[0] & arms[1]
        elif isinstance(node, _SCOPES):
            inner = set(assigned)
            for child in sorted(ast.iter_child_nodes(node), key=lambda c: not isinstance(c, ast.comprehension)):
                visit(child, inner)
        else:
            first = getattr(node, _FIRST.get(type(node), ""), None)
            for child in sorted(ast.iter_child_nodes(node), key=lambda child: child is not first):
                visit(child, assigned)

    assigned: set[str] = set()
    for part in parts:
        visit(part, assigned)
    return frozenset(stored - carried)


@per_node
def scope_of(definition: ast.FunctionDef) -> tuple[frozenset[str], list[ast.Global | ast.Nonlocal]]:
    """A function's own names, and its declarations of outer ones, which count wherever they stand."""
    stored: set[str] = set()
    declarations = []
    waiting: list[ast.AST] = list(definition.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            stored.add(node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            declarations.append(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            stored.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            stored.add(node.name)
        elif isinstance(node, ast.stmt | ast.ExceptHandler | ast.withitem | ast.match_case) or isinstance(
            getattr(node, "ctx", None), ast.Store
        ):
            waiting += ast.iter_child_nodes(node)
    return frozenset(stored.difference(*(node.names for node in declarations))), declarations


def assigned_names(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store)}
