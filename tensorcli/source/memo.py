"""Facts that follow from syntax alone, kept beside the tree, which never changes."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

NodeT = TypeVar("NodeT", bound=ast.AST)
FactT = TypeVar("FactT")


def per_node(compute: Callable[[NodeT], FactT]) -> Callable[[NodeT], FactT]:
    """Remembers what `compute` gives, for as long as its node lives."""
    known: WeakKeyDictionary[NodeT, FactT] = WeakKeyDictionary()

    def recall(node: NodeT) -> FactT:
        try:
            return known[node]
        except KeyError:
            found = known[node] = compute(node)
            return found

    return recall
