"""Deferred graphs: ops on a placeholder are remembered as nodes, and replayed on what is fed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tensorcli.dialects.operation import Op
from tensorcli.shapes import cursor
from tensorcli.values import Failure, Value, current
from tensorcli.values.calls import values_in, with_items


class Node:
    """One call. A node without a function is an input. Each value in `outputs` has this node as its `node`."""

    def __init__(
        self, function: Callable[..., object] | None, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> None:
        self.function = function
        self.args: Any = substituted(args, lambda value: value)  # the program may go on to change its lists
        self.kwargs: Any = substituted(kwargs, lambda value: value)
        self.span = cursor.span
        self.outputs: list[Value] = []

    def inputs(self) -> Iterator[Value]:
        return (value for value in values_in((self.args, self.kwargs), 6) if value.node is not None)


def substituted(item: object, replace: Callable[[Value], object]) -> object:
    """A copy of `item` with each tensor or unknown in it replaced."""
    if isinstance(item, Value):
        return replace(item)
    if isinstance(item, list | tuple):
        return with_items(item, [substituted(part, replace) for part in item])
    if isinstance(item, dict):
        return {key: substituted(part, replace) for key, part in item.items()}
    if isinstance(item, slice):
        return slice(*(substituted(part, replace) for part in (item.start, item.stop, item.step)))
    return item


def attach(node: Node, result: object) -> Any:
    """`result`, with its tensors and unknowns made the outputs of `node`."""

    def output(value: Value) -> Value:
        twin: Value = value.copy()
        twin.node = node
        node.outputs.append(twin)
        return twin

    current().interceptor = current().interceptor or record
    return substituted(result, output)


def is_deferred(arguments: object) -> bool:
    return any(value.node is not None for value in values_in(arguments, 6))


def record(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """Runs an op on static shapes, and remembers it if it depends on a graph's input."""
    result = op.apply(args, kwargs)
    return attach(Node(op, args, kwargs), result) if is_deferred((args, kwargs)) else result


def ancestors(fetches: object, known: Mapping[int, object]) -> list[Node]:
    """The nodes that `fetches` need, each after those that it needs itself. `known` has fed values by their id."""
    order: list[Node] = []
    seen: set[int] = set()
    pending = [(value.node, False) for value in values_in(fetches, 6) if value.node and id(value) not in known][::-1]
    while pending:
        node, ready = pending.pop()
        if ready:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            pending.append((node, True))
            pending += [(value.node, False) for value in node.inputs() if id(value) not in known][::-1]
    return order


def replay(fetches: object, feeds: Mapping[int, object], unfed: Callable[[Node], object]) -> Any:
    """The values of `fetches`. `feeds` is keyed by the id of what is fed; `unfed` answers for any other input.

    A failure is reported at the cursor, which is the `run` call, and also names the line that built its node.
    """
    context = current()
    known = dict(feeds)

    def actual(value: Value) -> object:
        return known.get(id(value), value)

    outer = cursor.span, context.operands
    context.operands = ()
    try:
        for node in ancestors(fetches, known):
            cursor.span = node.span
            if node.function is None:
                result = unfed(node)
            else:
                args, kwargs = (substituted(part, actual) for part in (node.args, node.kwargs))
                assert isinstance(args, tuple) and isinstance(kwargs, dict)
                result = node.function(*args, **kwargs)
            results = list(values_in(result, 6))
            for position, output in enumerate(node.outputs):
                known.setdefault(id(output), results[min(position, len(results) - 1)] if results else result)
    except Failure as failure:
        diagnostic = failure.diagnostic
        if diagnostic.span is cursor.span or diagnostic.built_at is None:
            diagnostic.built_at = diagnostic.built_at or diagnostic.span
            diagnostic.span, diagnostic.stack = outer[0], list(context.stack)
        raise
    finally:
        cursor.span, context.operands = outer
    return substituted(fetches, actual)
