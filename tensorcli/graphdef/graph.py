"""A GraphDef's nodes and functions, in the form that the checks read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from tensorcli.graphdef.attrs import plain_attrs
from tensorcli.graphdef.protos import Proto


class Port(NamedTuple):
    """One output of a node. Inside a function, `position` counts within the output that is called `group`."""

    node: str
    position: int = 0
    group: str = ""


def port(text: str) -> Port:
    """Reads "node", "node:1" or "node:output:1"."""
    if ":" not in text:
        return Port(text)
    name, *rest = text.split(":")
    position = int(rest.pop()) if rest[-1].isdecimal() and len(rest[-1]) < 10 else 0
    return Port(name, position, ":".join(rest))


class Node:
    __slots__ = ("attrs", "controls", "inputs", "name", "op", "proto", "title")

    def __init__(self, proto: Proto, function: str = "") -> None:
        self.proto = proto
        self.name: str = proto.name
        self.op: str = proto.op
        self.title = f"{function}::{self.name}" if function else self.name
        self.attrs: dict[str, Any] = plain_attrs(proto.attr)
        sources = proto.input[:]
        self.inputs = [port(text) for text in sources if text[:1] != "^"]
        self.controls: list[str] = [text[1:] for text in sources if text[:1] == "^"]


class Body:
    """The nodes of the graph itself, or with `definition` those of one function."""

    def __init__(self, protos: Proto, definition: Proto = None) -> None:
        self.definition = definition
        self.name: str = "" if definition is None else definition.signature.name
        self.nodes = [Node(proto, self.name) for proto in protos]
        self.by_name = {node.name: node for node in self.nodes}
        self.parameters: list[str] = []
        self.results: list[Port] = []
        if definition is not None:
            self.parameters = [arg.name for arg in definition.signature.input_arg]
            self.results = [port(definition.ret.get(arg.name, "")) for arg in definition.signature.output_arg]


class Graph:
    def __init__(self, proto: Proto) -> None:
        self.proto = proto
        self.main = Body(proto.node)
        self.functions = {each.signature.name: Body(each.node_def, each) for each in proto.library.function}
        self.producer: int = proto.versions.producer

    def nodes(self) -> Iterator[tuple[Body, Node]]:
        for body in (self.main, *self.functions.values()):
            for node in body.nodes:
                yield body, node
