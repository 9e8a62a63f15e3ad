"""The program's function, called once on stand-ins while a graph is built, and replayed whenever that runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.binding.deferred import Node, ancestors, key_of, replay, serials, substituted
from tensorcli.binding.nests import mapped
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.graphs import Operation
from tensorcli.dialects.tf.graph.recording import add_node
from tensorcli.dialects.tf.graph.sessions import running
from tensorcli.dialects.tf.graph.unranked import sparse_like, unranked
from tensorcli.lang.protocols import call
from tensorcli.shapes import Expr, Size, symbol
from tensorcli.values import SparseTensor, Tensor, Unknown, Value, absent
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor


def like(value: Any, shape: Sequence[Size] | None = None, why: str = "placeholder") -> Any:
    """A tensor of the kind of `value`, outside any graph and without values."""
    if isinstance(value, OpenTensor) and value.per_run:
        return unranked(value.dtype, value.sparse)
    if isinstance(value, Unknown):
        return value.derived(value.kind)
    sizes = value.shape if shape is None else tuple(shape)
    twin = sparse_like(sizes, value.dtype, why) if isinstance(value, SparseTensor) else absent(sizes, value.dtype, why)
    twin.dialect, twin.step = value.dialect, value.step if sizes == value.shape else None
    return twin


def either_of(first: Any, second: Any, why: str = "placeholder") -> Any:
    """What is known of a tensor that is one of two."""
    if isinstance(first, Unknown) or isinstance(second, Unknown):
        return like(first if isinstance(first, Unknown) else second)
    if first.rank != second.rank:
        return unranked(first.dtype) if why == "placeholder" else Unknown("its rank depends on data")
    return like(first, [left if left == right else symbol() for left, right in zip(first.shape, second.shape)], why)


def tensors_in(nest: object) -> Any:
    """`nest`, with a tensor for each number and array."""

    def convert(leaf: object) -> object:
        if isinstance(leaf, Operation):
            return leaf._token
        return as_tensor(leaf) if isinstance(leaf, int | float | str | Expr | Tensor | Unknown) else leaf

    return mapped(convert, nest)


class Subgraph:
    def __init__(self, function: object, *arguments: object) -> None:
        first = next(serials)
        self.inputs = substituted(arguments, lambda value: add_node(Node(None, (), {}), like(value)))
        self.returned = call(function, *self.inputs)
        self.outputs = tensors_in(self.returned)
        own = {id(value): value for value in values_in(self.inputs, 6)}
        inner = [node for node in ancestors(self.outputs, own, first) if node.function is not None]
        made = {id(node) for node in inner}
        used = [*values_in(self.outputs, 6), *(value for node in inner for value in node.inputs())]
        outer = {key_of(value): value for value in used if value.node and id(value.node) not in made}
        taken = [value for key, value in outer.items() if key not in own]
        self.captures = [value for value in taken if not value.node.volatile]
        self.variables = [value for value in taken if value.node.volatile]

    def bound(self, captured: Sequence[object]) -> Callable[..., Any]:
        """The function, given the values that it takes from the enclosing graph in this run."""
        fixed = {key_of(value): actual for value, actual in zip(self.captures, captured)}

        def run(*arguments: object) -> Any:
            fed = dict(zip(map(id, values_in(self.inputs, 6)), values_in(arguments, 6)))
            return replay(self.outputs, fixed | fed, running().unfed, running().feeds.bindings)

        return run


def node_over(subgraphs: Sequence[Subgraph], function: Callable[..., object], static: object, *args: object) -> Any:
    """A node that calls `function` with each subgraph as a function, and then the values of `args`."""

    def run(captured: Sequence[Sequence[Value]], *values: object) -> object:
        return function(*(graph.bound(own) for graph, own in zip(subgraphs, captured)), *values)

    node = Node(run, ([graph.captures for graph in subgraphs], *args), {})
    node.controls = [variable for graph in subgraphs for variable in graph.variables]
    return add_node(node, static)
