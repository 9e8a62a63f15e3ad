"""Building a graph: each op runs on static shapes and becomes a node. What only a run can show waits for one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.deferred import Node, as_the_builder_sees, attach, record, substituted
from tensorcli.binding.operation import Op
from tensorcli.diagnostics import Clash, Diagnostic, Label
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.dialects.tf.graph.graphs import Operation, default_graph, tokens
from tensorcli.dialects.tf.graph.unranked import probed, unranked
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.shapes import Expr, all_known, symbol
from tensorcli.values import (
    Failure,
    NotFollowed,
    Object,
    SparseTensor,
    Tensor,
    Unknown,
    Value,
    absent,
    current,
    fail,
    touch,
)
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor, is_unranked

_DRAWS = re.compile("random|dropout|truncated_normal|multinomial|shuffle|sample|nce_loss")
# TensorFlow's graph builder does not work out the shapes that these give.
_VAGUE = re.compile(r"sparse[._](split|concat|slice|add|reduce|retain)|py_func")
# These flatten what has more than two axes, and unless all its sizes are known, only the run compares them.
_FLATTENING = ("tensordot", "sparse_softmax_cross_entropy_with_logits")


class Unfinished(Object):
    """Nodes that only a run can settle, each with the failure that it is known to end in, if there is one."""

    def __init__(self) -> None:
        self.nodes: list[tuple[Node, Diagnostic | None]] = []
        self.any_run = False


def start_recording() -> None:
    context = current()
    context.interceptor = _record
    if _conclude not in context.at_end:
        context.at_end.append(_conclude)


def is_building() -> bool:
    """Whether ops are being added to a graph now: not in eager mode, and not while a graph runs."""
    return in_graph_mode() and current().interceptor is _record


@contextmanager
def at_once() -> Iterator[None]:
    """Inside this, ops run now even in graph mode."""
    context = current()
    outer, context.interceptor = context.interceptor, context.interceptor and record
    try:
        yield
    finally:
        context.interceptor = outer


def _conclude() -> None:
    context = current()
    unfinished = context.state(Unfinished)
    for node, failure in unfinished.nodes:
        if node.ran or any(getattr(event, "severity", "") == "error" for event in context.events):
            continue
        if failure is not None:
            failure.severity = "warning"
            failure.hints.append("nothing runs this op, but it fails as soon as something does")
            context.emit(failure)
        elif context.shapes_only and not context.calculator and not unfinished.any_run:
            message = "not checked, because the rank of a tensor here is not known until the graph runs"
            context.emit(Diagnostic("unsupported", "unknown-value", message, node.span))
            break
    unfinished.nodes = []


def add_node(node: Node, result: object, name: object = None) -> Any:
    """`result` as the outputs of `node`, which joins the graph of its inputs or else the default one."""
    owners = [value.node for value in node.arguments if value.node.graph is not None]
    graph = node.graph = owners[0].graph if owners else default_graph()
    for owner in owners:
        if owner.graph is not graph:
            labels = [Label(side.span, f"in {which} graph") for side, which in ((owners[0], "one"), (owner, "another"))]
            hints = ["build both inside the same `with graph.as_default():`"]
            message = "these tensors belong to two different graphs"
            fail(
                "graph-mixed", message, labels=[each for each in labels if each.span], hints=hints, raises="ValueError"
            )
    node.controls = (*graph._controls, *node.controls)
    node.vague = node.vague or any(owner.vague for owner in owners)
    outputs = attach(node, result)
    for output in node.outputs:
        output.__dict__.pop("extras", None)
    if isinstance(name, str) and node.outputs:
        give_name(node.outputs[0], graph.unique_name(name))
    return outputs


def give_name(value: Any, name: str) -> None:
    value.extras = {**(value.extras or {}), "name": f"{name}:0"}
    touch(value.node.graph._tensors)
    value.node.graph._tensors[name] = value


def deferred_call(function: Callable[..., object], static: object, *args: object, name: object = None) -> Any:
    """A node that calls `function` with the values of `args` when it runs. Until then it is known as `static`."""
    return add_node(Node(function, args, {}), static, name)


def operation_node(function: Callable[..., object], *args: object, after: object = (), name: str = "") -> Operation:
    """Likewise for one that has only an effect, and that first runs `after`."""

    def run(_: object, *values: object) -> Tensor:
        function(*values)
        return absent((), "bool")

    return Operation(deferred_call(run, absent((), "bool"), tokens(after), *args), name)


def group(*inputs: object, name: str = "group_deps") -> Operation:
    """One operation that runs all of `inputs`."""
    return operation_node(lambda: None, after=inputs, name=name)


def _record(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    values = list(values_in((args, kwargs), 6))
    inputs = [value for value in values if value.node is not None]
    if not inputs and not (op.policy.name == "tf" and in_graph_mode()):
        return op.apply(args, kwargs)
    if op.policy.name == "numpy" and not current().calculator and any(value.node.graph for value in inputs):
        refuse_numpy(op)
    node = Node(op, args, kwargs)
    node.vague = _VAGUE.search(op.title) is not None
    try:
        if any(is_unranked(value) for value in values):
            result = probed(op, args, kwargs)
            if isinstance(result, OpenTensor):
                _leave_for_the_run(node, None)
        else:
            result = as_the_builder_sees(op, args, kwargs, op.apply(args, kwargs))
            node.foldable = _DRAWS.search(op.title) is None
            if isinstance(result, Tensor) and _squeezes_open_axes(op, args, kwargs):
                result = unranked(result.dtype, dialect=op.policy)
    except Failure as failure:
        if not _waits_for_the_run(failure, node):
            raise
        _leave_for_the_run(node, failure.diagnostic)
        dtype = next((value.dtype for value in values if isinstance(value, Tensor | SparseTensor)), None)
        result = _built_anyway(op, args, kwargs, failure.diagnostic.clash)
        if result is None:
            sparse = bool(values) and isinstance(values[0], SparseTensor) and node.vague
            result = unranked(dtype, sparse, op.policy)
    if isinstance(result, Unknown) and result.kind is not None:
        return result
    if not inputs and op.title.startswith("keras.") and _is_plain(result):
        return result
    return add_node(node, result, kwargs.get("name"))


def _is_plain(result: object) -> bool:
    """Keras's loaders and utilities give arrays, which are no part of a graph."""
    return all(getattr(getattr(value, "dialect", None), "name", "") != "tf" for value in values_in(result, 6))


def _built_anyway(op: Op, args: tuple[object, ...], kwargs: dict[str, object], clash: Clash | None) -> Any:
    """What the graph builder makes of an op that will fail: it relates no open sizes, and misses the clash."""
    unseen = clash[:2] if clash and op.name in _FLATTENING else ()

    def unrelated(value: Value) -> object:
        if not isinstance(value, Tensor) or (all_known(value.shape) and not unseen):
            return value
        sizes = [size if isinstance(size, int) and size not in unseen else symbol() for size in value.shape]
        return absent(sizes, value.dtype, "placeholder")

    if any(is_unranked(value) for value in values_in((args, kwargs), 6)):
        return None
    with suppress(Failure, NotFollowed):
        if op.name.endswith("_transpose") and args and isinstance(args[0], Tensor):
            sizes = to_shape(op.policy, kwargs.get("output_shape", args[2:3] and args[2]), "output_shape")
            believed = [symbol() if size == -1 else size for size in sizes]  # it takes output_shape on trust
            return op.policy.to_tensor(absent(believed, args[0].dtype, "placeholder"))
        args, kwargs = substituted((args, kwargs), unrelated)
        return as_the_builder_sees(op, args, kwargs, op.apply(args, kwargs))
    return None


def _squeezes_open_axes(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
    """Any open size may turn out to be 1, so the graph builder cannot tell the rank of the result."""
    if op.name != "squeeze" or op.policy.name != "tf" or len(args) != 1 or set(kwargs) - {"name"}:
        return False
    return isinstance(args[0], Tensor) and None in static_sizes(args[0]) and followed_everything()


def _leave_for_the_run(node: Node, failure: Diagnostic | None) -> None:
    nodes = current().state(Unfinished).nodes
    touch(nodes)
    nodes.append((node, failure))


def _waits_for_the_run(failure: Failure, node: Node) -> bool:
    """Whether TensorFlow's graph builder would let this pass. A calculator shows a failure at once."""
    if current().calculator:
        return False
    clash = failure.diagnostic.clash
    if clash is None:
        return failure.at_run
    vague = node.vague or any(value.node.vague for value in node.arguments)
    if getattr(node.function, "name", None) in _FLATTENING:
        vague |= any(isinstance(x, Tensor) and x.rank > 2 and None in static_sizes(x) for x in node.arguments)
    return failure.at_run or vague or any(isinstance(size, Expr) and repr(size) == "None" for size in clash[:2])


def refuse_numpy(op: Op) -> None:
    if op.name not in ("shape", "ndim", "isscalar"):
        hints = [f"use TensorFlow's own op, or pass {op.title} what sess.run gives"]
        message = f"{op.title} needs values, and a graph's tensor has none until it is run"
        fail("graph-value", message, hints=hints, raises="NotImplementedError")
