"""Reading the user's syntax around a place, and the small edits that moves are made of."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from tensorcli.source import Edit, Source, Span

_PARENTS: WeakKeyDictionary[Source, dict[ast.AST, ast.AST]] = WeakKeyDictionary()
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List)


def parents_in(source: Source) -> dict[ast.AST, ast.AST]:
    """Each node of `source`, with the node that holds it."""
    if source not in _PARENTS:
        _PARENTS[source] = {child: node for node in ast.walk(source.tree) for child in ast.iter_child_nodes(node)}
    return _PARENTS[source]


def around(span: Span) -> Iterator[ast.AST]:
    """The nodes that enclose `span`, innermost first."""
    parents, node = parents_in(span.source), span.node
    while node in parents:
        node = parents[node]
        yield node


def statement_of(span: Span) -> Span:
    return span.of(next((node for node in (span.node, *around(span)) if isinstance(node, ast.stmt)), span.node))


def call_around(span: Span) -> Span | None:
    """The call of which `span` is an argument, or a part of one."""
    found = next((node for node in around(span) if isinstance(node, ast.Call | ast.stmt)), None)
    return span.of(found) if isinstance(found, ast.Call) else None


def definition_of(span: Span) -> Span | None:
    """The value last assigned, above `span` and in its function, to the variable that it is or that it indexes."""
    node = span.node
    while isinstance(node, ast.Subscript):
        node = node.value
    if not isinstance(node, ast.Name):
        return None
    scope = next((outer for outer in around(span) if isinstance(outer, ast.FunctionDef | ast.Module)), node)
    found, pending = None, list(getattr(scope, "body", ()))
    for inner in pending:
        if isinstance(inner, ast.Assign) and (inner.end_lineno or 0) < node.lineno:
            named = any(getattr(target, "id", None) == node.id for target in spread(inner.targets))
            found = inner if named and (found is None or found.lineno < inner.lineno) else found
        elif not isinstance(inner, ast.FunctionDef | ast.ClassDef):
            pending += [child for child in ast.iter_child_nodes(inner) if isinstance(child, ast.stmt)]
    return found and span.of(found.value)


def name_of(node: ast.AST) -> str:
    """The last word of a name, an attribute or a call."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def integer_in(node: ast.AST) -> int | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = integer_in(node.operand)
        return None if inner is None else -inner
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def keyword_in(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


def spread(nodes: list[ast.expr]) -> list[ast.expr]:
    """`nodes`, with each written list or tuple replaced by its items."""
    return [
        item for node in nodes for item in (spread(node.elts) if isinstance(node, ast.List | ast.Tuple) else [node])
    ]


def modules_in(source: Source) -> dict[str, str]:
    """Each imported module or name, with what the program calls it."""
    found = (
        {}
        if source.python
        else {"numpy": "np", "tensorflow": "tf", "torch": "torch", "torch.nn": "nn", "keras": "keras"}
    )
    for node in parents_in(source):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {
                (start + alias.name).replace(".compat.v1", ""): alias.asname or alias.name for alias in node.names
            }
    return found


def is_method(call: Span) -> bool:
    """Whether the first operand of a call is written before its dot."""
    owner = getattr(call.node, "func", None)
    if not isinstance(owner, ast.Attribute):
        return False
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    return not (isinstance(owner, ast.Name) and owner.id in {"F", *modules_in(call.source).values()})


def subject_of(call: Span) -> Span | None:
    """The tensor that a call or an attribute such as `.T` works on."""
    node = call.node
    if isinstance(node, ast.Attribute):
        return call.of(node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and is_method(call):
        return call.of(node.func.value)
    return call.of(node.args[0]) if isinstance(node, ast.Call) and node.args else None


def wrap(span: Span, template: str) -> list[Edit]:
    """Puts the expression at `span` where `template` has {}."""
    before, after = template.split("{}", 1)
    if after.startswith((".", "[")) and not isinstance(span.node, _ATOMS):
        before, after = f"{before}(", f"){after}"
    start, end = span.offsets
    return [Edit(span.source, place, place, text) for place, text in ((start, before), (end, after)) if text]


def keep_only(outer: Span, inner: Span) -> list[Edit]:
    """Takes a call or an operator away, and leaves one of its operands."""
    bracketed = isinstance(outer.node, ast.Call | ast.Attribute) and not isinstance(inner.node, _ATOMS)
    if bracketed and not isinstance(next(around(outer), None), ast.stmt):
        return [Edit.replace(outer, f"({inner.text})")]
    return [Edit.replace(outer, inner.text)]


def swap(left: Span, right: Span) -> list[Edit]:
    return [Edit.replace(left, right.text), Edit.replace(right, left.text)]


def rename(call: Span, name: str) -> list[Edit]:
    assert isinstance(call.node, ast.Call)
    end = call.of(call.node.func).offsets[1]
    return [Edit(call.source, end - len(name_of(call.node)), end, name)]


def with_argument(call: Span, text: str) -> list[Edit]:
    """Adds a last argument, or changes the keyword that `text` sets."""
    assert isinstance(call.node, ast.Call)
    name, _, value = text.partition("=")
    if (present := keyword_in(call.node, name)) is not None:
        return [Edit.replace(call.of(present.value), value)]
    end = call.offsets[1] - 1
    head = call.source.text[:end].rstrip()
    if "#" in head.rpartition("\n")[2][-80:] and len(head) < end:
        return []
    lead = "" if head.endswith("(") else " " if head.endswith(",") else ", "
    return [Edit(call.source, len(head), len(head), lead + text)]


def line_before(statement: Span, text: str) -> list[Edit]:
    """Adds a line above the one on which `statement` starts, with the same indentation."""
    start = statement.offsets[0]
    margin = statement.source.text[start - statement.start.column + 1 : start]
    return [Edit(statement.source, start, start, f"{text}\n{margin}")] if not margin.strip() else []


def brief(span: Span, fallback: str = "this") -> str:
    return span.text if len(span.text) <= 32 and "\n" not in span.text else fallback
