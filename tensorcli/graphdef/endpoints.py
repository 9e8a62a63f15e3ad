"""A graph's inputs and outputs, and the shapes that --input gives the former."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.graphdef.graph import Graph, Port, port
from tensorcli.graphdef.protos import Proto
from tensorcli.graphdef.refusal import Refusal
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import limits
from tensorcli.values.calls import nearest

_PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
_FEEDABLE = (*_PLACEHOLDERS, "PlaceholderWithDefault")
_HOUSEKEEPING = r"Const|Placeholder.*|Assign.*|(Sparse)?Apply.*|Var.*|IsVariableInitialized|Switch|Exit|ReadVariableOp"


class Endpoints(NamedTuple):
    """Tensors by the names that their user knows them by."""

    inputs: dict[str, Port]
    outputs: dict[str, Port]


def _listed(tensors: Proto) -> dict[str, Port]:
    return {key: port(tensors[key].name) for key in sorted(tensors) if tensors[key].name}


def endpoints(graph: Graph, meta: Proto) -> Endpoints:
    """Those of the serving signature, or else the placeholders and the nodes that nothing reads."""
    signatures = [] if meta is None else sorted(name for name in meta.signature_def if not name.startswith("__"))
    if signatures:
        name = "serving_default" if "serving_default" in signatures else signatures[0]
        return Endpoints(_listed(meta.signature_def[name].inputs), _listed(meta.signature_def[name].outputs))
    nodes = graph.main.nodes
    taken = {source.node for node in nodes for source in node.inputs}
    read = taken | {name for node in nodes for name in node.controls}
    ends = [node for node in nodes if node.name not in read]
    results = [node for node in ends if not re.fullmatch(_HOUSEKEEPING, node.op)] or ends
    placeholders = [node for node in nodes if node.op in _PLACEHOLDERS]
    used = [node for node in placeholders if node.name in taken] or placeholders
    return Endpoints(
        {node.name: Port(node.name) for node in used},
        {node.name: Port(node.name) for node in results},
    )


def _size(word: str, text: str) -> Size:
    if word in ("None", "?", "-1"):
        return symbol()
    if re.fullmatch(r"[0-9]{1,18}", word):
        return int(word)
    if word.isidentifier():
        return symbol(word)
    hint = "write sizes with commas between them, as in x=5,1,4; a size may be None or a name"
    raise Refusal("usage", f"--input {text}: {word or 'nothing'} is not a size", hint)


def feeds(texts: Sequence[str], graph: Graph, ends: Endpoints) -> dict[str, Shape]:
    """The shape for each placeholder that `texts` name, as in "x=5,1,4"."""
    known = {node.name: node.name for node in graph.main.nodes if node.op in _FEEDABLE}
    known |= {name: source.node for name, source in ends.inputs.items()}
    shapes: dict[str, Shape] = {}
    for text in texts:
        name, equals, sizes = text.partition("=")
        name, sizes = name.strip().removesuffix(":0"), sizes.strip("[]() ").removesuffix(",")
        if not equals:
            raise Refusal("usage", f"--input takes NAME=SHAPE, as in x=5,1,4, not {text}")
        if name not in known:
            listing = f"its inputs are {', '.join(list(ends.inputs)[:8])}" if ends.inputs else "it has no inputs"
            raise Refusal("usage", f"the graph has no placeholder called {name}", *(nearest(name, known) or [listing]))
        if known[name] in shapes:
            raise Refusal("usage", f"--input gives {name} twice")
        words = sizes.split(",") if sizes else []
        if len(words) > limits.RANK:
            raise Refusal("limit", f"--input gives {name} {len(words)} axes, past the rank limit of {limits.RANK}")
        shapes[known[name]] = tuple(_size(word.strip(), text) for word in words)
    return shapes
