"""Names that no scope defines: builtins, the calculator's own, and symbols."""

from __future__ import annotations

import ast
import builtins
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.frames import ABSENT, Frame
from tensorcli.lang.natives import exception_class
from tensorcli.shapes import cursor, made, symbol
from tensorcli.source import Span
from tensorcli.values import Failure, Unknown, current
from tensorcli.values.calls import nearest

BUILTINS: dict[str, object] = {}  # filled by `lang.builtins`


def global_name(node: ast.Name, frame: Frame) -> Any:
    name, context = node.id, current()
    place = cursor.span = frame.place(node)
    calculator = not frame.source.python
    if name in context.symbols:
        return made(context.symbols[name], "symbol", name=name)
    found = BUILTINS.get(name) or exception_class(name) or ABSENT
    if found is ABSENT and calculator:
        found = frame.runtime.host.calculator_name(name)
    if found is not ABSENT:
        return found
    wildcard = frame.outward()[-1].wildcard
    if wildcard is not None:
        return wildcard.derived()
    if hasattr(builtins, name) and not name.startswith("_"):
        return Unknown(f"the builtin {name} is not supported")
    if not calculator and not frame.runtime.symbols:
        raise undefined(name, place, frame)
    size = symbol(name)
    assert size.symbol is not None
    context.undefined.setdefault(size.symbol, place)
    return size


def undefined(name: str, place: Span, frame: Frame) -> Failure:
    known = [*(known for scope in frame.outward() for known in scope.names), *BUILTINS]
    if not frame.source.python:
        known += frame.runtime.host.calculator_names()
    hints = nearest(name, known)
    if not hints and frame.source.python and not frame.runtime.symbols:
        hints = ["for a fragment, --symbols makes an undefined name a symbolic size"]
    diagnostic = Diagnostic("error", "undefined-name", f"{name} is not defined", place, hints=hints)
    diagnostic.stack = list(current().stack)
    return Failure(diagnostic, "NameError")
