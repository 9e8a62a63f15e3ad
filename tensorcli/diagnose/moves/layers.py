"""Moves on a stack of layers: a missing Flatten."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.source import Edit, Span

_DENSE = ("Dense", "Linear", "LazyLinear")
_SPATIAL = re.compile(r"Conv|Pool|Embedding|LSTM|GRU|RNN|Input")
_ABOUT_RANKS = (
    "loss-shape",
    "features",
    "matmul-size",
    "rank",
    "broadcast",
    "input-shape",
    "shape-mismatch",
    "label-range",
)
MAX_PLACES = 3


def _first_dense_layers(place: Span) -> Iterator[Span]:
    """Each dense layer that is written right after a layer that keeps axes for positions."""
    calls = [node for node in syntax.parents_in(place.source) if isinstance(node, ast.Call)]
    previous = "Input"
    for node in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        name = syntax.name_of(node)
        if name in _DENSE and _SPATIAL.search(previous) and "Global" not in previous:
            yield place.of(node)
        if name in (*_DENSE, "Flatten") or _SPATIAL.search(name):
            previous = name


def _flatten_like(layer: Span) -> str:
    """Flatten, spelled as the program spells its other layers."""
    assert isinstance(layer.node, ast.Call)
    if isinstance(layer.node.func, ast.Attribute):
        return f"{layer.of(layer.node.func.value).text}.Flatten()"
    return "Flatten()"


def _import_of_flatten(layer: Span) -> list[Edit]:
    assert isinstance(layer.node, ast.Call)
    if not isinstance(layer.node.func, ast.Name) or any(
        name.endswith(".Flatten") for name in syntax.modules_in(layer.source)
    ):
        return []
    aliases = (node for node in syntax.parents_in(layer.source) if isinstance(node, ast.alias))
    ends = [layer.of(alias).offsets[1] for alias in aliases if alias.name == layer.node.func.id]
    return [Edit(layer.source, end, end, ", Flatten") for end in ends[:1]]


def add_flatten(scene: Scene) -> Iterator[Candidate]:
    if scene.code not in _ABOUT_RANKS or all(len(shape) < 3 for shape in scene.finding.shapes):
        return
    for layer in list(_first_dense_layers(scene.place))[-MAX_PLACES:]:
        flatten, holder = _flatten_like(layer), next(syntax.around(layer))
        if isinstance(holder, ast.Call) and holder.func is layer.node and holder.args:
            edits = syntax.wrap(layer.of(holder.args[0]), f"{flatten}({{}})")
        elif isinstance(holder, ast.Call) and syntax.name_of(holder) == "add":
            edits = syntax.line_before(layer.of(holder), f"{layer.of(holder.func).text}({flatten})")
        elif isinstance(holder, ast.List) or syntax.name_of(holder) == "Sequential":
            edits = syntax.line_before(layer, f"{flatten},") or syntax.wrap(layer, f"{flatten}, {{}}")
        else:
            continue
        reason = "this layer works on the last axis only, and nothing flattens its input"
        yield Candidate(1.2, "add a Flatten layer", [*_import_of_flatten(layer), *edits], layer, reason)


MOVES = (add_flatten,)
