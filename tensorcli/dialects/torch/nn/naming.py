"""Naming the layer that is running as its user would."""

from __future__ import annotations

import ast
from itertools import pairwise
from typing import Any

from tensorcli.source import Span
from tensorcli.values import current
from tensorcli.values.operands import MAX_NAME_LENGTH


class Running:
    """The modules whose calls are in progress, each with its call's place."""

    def __init__(self) -> None:
        self.calls: list[tuple[Any, Span | None]] = []
        self.hooks: dict[str, dict[int, Any]] = {}  # by kind: those that every call runs


def label(layer: Any) -> str:
    """As in "fc", "features[3]" or "encoder.layers[0].linear1": the path from the module that the program called."""
    path = [module for module, place in current().state(Running).calls if place is current().span]
    if not path or path[-1] is not layer:
        path.append(layer)
    name = path[0]._layer_name
    if name is None or name.isdigit():
        name = _as_written() or type(path[0]).__name__
    for parent, child in pairwise(path):
        name += _step(parent, child) or f".{type(child).__name__}"
    return str(name)


def _as_written() -> str | None:
    place = current().span
    if place is None or not isinstance(place.node, ast.Call) or isinstance(place.node.func, ast.Call):
        return None
    text = place.of(place.node.func).text.removeprefix("self.").removesuffix(".forward")
    return text if len(text) <= MAX_NAME_LENGTH and "(" not in text else None


def _step(parent: Any, child: Any, depth: int = 2) -> str | None:
    for name, held in parent.__dict__.get("_modules", {}).items():
        rest = "" if held is child else _step(held, child, depth - 1) if depth > 1 and held is not None else None
        if rest is not None:
            return (f"[{name}]" if name.isdigit() else f".{name}") + rest
    return None
