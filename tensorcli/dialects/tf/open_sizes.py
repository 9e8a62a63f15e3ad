"""A None that comes from a static shape, where the program needs a number."""

from __future__ import annotations

import ast
from types import NoneType
from typing import NoReturn

from tensorcli.diagnostics import Cause, Diagnostic
from tensorcli.source import Span
from tensorcli.values import Failure, Object, current


class LastOpenSize(Object):
    """Where the program last read a static shape that holds None."""

    span: Span | None = None


def note_open_size() -> None:
    context = current()
    context.state(LastOpenSize).span = context.span
    if _explained not in context.explainers:
        context.explainers.append(_explained)


def _needs_number(name: str) -> Diagnostic:
    hints = [
        "x.shape and x.get_shape() are static: an open size stays None there, even after a feed",
        "tf.shape(x)[i] is the dynamic size, known when the graph runs; in a reshape, -1 also does",
    ]
    diagnostic = Diagnostic("error", "static-size", f"{name} needs a number, and got None", hints=hints)
    if (read_at := current().state(LastOpenSize).span) is not None:
        diagnostic.causes.append(Cause(read_at, "this static shape has None for a size that only a feed decides"))
    return diagnostic


def none_as_size(name: str) -> NoReturn:
    raise Failure(_needs_number(name), "TypeError")


def refuses_open_size(found: Diagnostic) -> bool:
    """Whether Python itself refused a None, in the statement that read the shape or through a name that it set."""
    place, read_at = found.span, current().state(LastOpenSize).span
    if found.code != "type" or place is None or read_at is None or read_at.source is not place.source:
        return False
    used = list(ast.walk(place.node))
    if NoneType not in found.given:
        return False
    if read_at.node in used:
        return True
    assignments = (node for node in ast.walk(place.source.tree) if isinstance(node, ast.Assign))
    targets = (target for node in assignments if read_at.node in ast.walk(node) for target in node.targets)
    return any(_name(node) in map(_name, used) for target in targets for node in ast.walk(target) if _name(node))


def _name(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _explained(found: Diagnostic) -> Diagnostic:
    """`found`, or what TensorFlow's own functions say of the same None."""
    if found.span is None or not refuses_open_size(found):
        return found
    better = _needs_number(found.span.text if len(found.span.text) < 40 else "this line")
    better.span, better.stack = found.span, found.stack
    if isinstance(found.span.node, ast.Call) and _name(found.span.node.func) == "range":
        better.hints.append("to walk an open axis, use tf.map_fn or tf.while_loop")
    return better
