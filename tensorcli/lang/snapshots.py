"""What the variables of a function held when it ended. A fix may put one of them in the place of another."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from tensorcli.values import Object, Tensor, current
from tensorcli.values.history import Scope

MAX_CALLS = 12  # of one function


def snapshot(names: Mapping[str, object]) -> Scope:
    """The sizes among these variables, and the steps of the tensors, which hold no arrays."""
    scope: Scope = {}
    for name, value in names.items():
        if isinstance(value, int):
            scope[name] = value
        elif isinstance(value, Tensor) and value.step is not None:
            scope[name] = value.step
        elif name == "self" and isinstance(value, Object):
            scope |= {f"self.{attribute}": size for attribute, size in vars(value).items() if isinstance(size, int)}
    return scope


def note_call(function: ast.AST, names: Mapping[str, object]) -> None:
    calls = current().history.scopes.setdefault(function, [])
    if len(calls) < MAX_CALLS:
        calls.append(snapshot(names))
