"""Running a program's top level."""

from __future__ import annotations

import ast
from collections.abc import Callable
from importlib import import_module
from typing import Any

from tensorcli.diagnostics.figures import Picking
from tensorcli.lang import expressions, statements
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import ABSENT, Frame, Language
from tensorcli.lang.guards import check_nested
from tensorcli.lang.lookup import taken_name, undefined
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Exited
from tensorcli.lang.statements import execute
from tensorcli.source import SourceError
from tensorcli.values import Failure, current

# Short input has none of these, so each module is loaded when its syntax is first met.
_LATER_PARTS = {
    "classes": (ast.ClassDef,),
    "comprehensions": (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    "functions": (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda),
    "generators": (ast.Yield, ast.YieldFrom),
    "imports": (ast.Import, ast.ImportFrom),
    "loop_statements": (ast.For, ast.While),
    "matching": (ast.Match,),
    "raising": (ast.Assert, ast.Raise, ast.Try, ast.With),
}


def _handler_in(part: str) -> Callable[[Any, Frame], Any]:
    def load(node: ast.AST, frame: Frame) -> Any:
        _HANDLERS.update(import_module(f"tensorcli.lang.{part}").HANDLERS)
        return _HANDLERS[type(node)](node, frame)

    return load


_HANDLERS: dict[type, Callable[[Any, Frame], Any]] = {
    **{kind: _handler_in(part) for part, kinds in _LATER_PARTS.items() for kind in kinds},
    **expressions.HANDLERS,
    **statements.HANDLERS,
}
PYTHON = Language(_HANDLERS, BUILTINS)


def _is_remark(node: ast.stmt, frame: Frame) -> bool:
    """A docstring, or the `...` that stands for code left out."""
    if frame.source.python or not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Constant):
        return False
    return node.value.value is ... or frame.place(node).text.lstrip("rR").startswith(('"""', "'''"))


def _draws_writes(node: ast.stmt, frame: Frame) -> bool:
    """At the prompt, an item assignment shows the cells that it writes, unless ";" silences it."""
    typed = frame.source.number is not None and not frame.source.text.endswith(";")
    return typed and isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)


def run_statement(node: ast.stmt, frame: Frame) -> Any:
    """Runs one top-level statement. Returns its value if it is an expression, or else ABSENT."""
    context = current()
    mark = len(context.events)
    context.figure, context.displayed = None, context.pictured
    result = ABSENT
    try:
        if _is_remark(node, frame):
            return result
        if isinstance(node, ast.Expr):
            context.spend()
            context.displayed = context.pictured or frame.place(node.value)
            result = evaluate(node.value, frame)
            at(node, frame)
            check_nested(result)  # it will be shown
        else:
            if _draws_writes(node, frame):
                context.displayed = frame.place(node)
            if execute([node], frame) is not None:
                message = "return, break or continue is outside a function or a loop"
                raise SourceError("syntax", message, frame.place(node))
            if isinstance(context.figure, Picking):
                context.events.append(context.figure)
    except Exited as leaving:
        if leaving.notice is not None:
            context.emit(leaving.notice)
        raise
    except Failure as failure:
        if (taken := taken_name(failure, frame)) is not None:
            raise taken from None
        if not context.undefined:
            raise
    if context.undefined:
        # An undefined name that was not used as a size explains whatever else went wrong.
        found, place = next(iter(context.undefined.items()))
        context.undefined.clear()
        context.events[mark:] = [event for event in context.events[mark:] if isinstance(event, str)]
        at(node, frame)
        raise undefined(found.name or "", place, frame)
    return result
