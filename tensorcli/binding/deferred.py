"""Deferred graphs: ops on a placeholder are remembered as nodes, and replayed on what is fed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Expr, Size, Symbol, substitute, symbol, symbols_in
from tensorcli.values import Failure, Tensor, Value, current
from tensorcli.values.calls import values_in, with_items

Bindings = Mapping[Symbol, Size]

serials = count()


class Node:
    """One call. A node without a function is an input. Each value in `outputs` has this node as its `node`."""

    graph: Any = None
    controls: Sequence[Value] = ()  # these run first, though they are not arguments
    volatile = False  # an input that is read anew by each node that uses it, as a variable is
    foldable = False  # it gives what it gave when it was built, unless an input has changed
    vague = False  # the framework's graph builder knows less about its shape than we do
    ran = False

    def __init__(
        self, function: Callable[..., object] | None, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> None:
        self.function = function
        self.args: Any = substituted(args, lambda value: value)  # the program may go on to change its lists
        self.kwargs: Any = substituted(kwargs, lambda value: value)
        self.span = current().span
        self.operands = current().operands
        self.serial = next(serials)
        self.outputs: list[Value] = []
        self.arguments = [value for value in values_in((args, kwargs), 6) if value.node is not None]

    def inputs(self) -> Iterator[Value]:
        yield from self.controls
        yield from self.arguments


def substituted(item: object, replace: Callable[[Value], object], bindings: Bindings | None = None) -> Any:
    """A copy of `item` with each tensor or unknown in it replaced, and each bound symbol too."""
    if isinstance(item, Value):
        return replace(item)
    if isinstance(item, list | tuple):
        return with_items(item, [substituted(part, replace, bindings) for part in item])
    if isinstance(item, dict):
        return {key: substituted(part, replace, bindings) for key, part in item.items()}
    if isinstance(item, slice):
        return slice(*(substituted(part, replace, bindings) for part in (item.start, item.stop, item.step)))
    if bindings and isinstance(item, Expr):
        return substitute(item, bindings)
    return item


def attach(node: Node, result: object) -> Any:
    """`result`, with its tensors and unknowns made the outputs of `node`."""

    def output(value: Value) -> Value:
        twin: Value = value.copy()
        twin.__dict__.update(node=node, slot=len(node.outputs))
        node.outputs.append(twin)
        return twin

    current().interceptor = current().interceptor or record
    return substituted(result, output)


def detached(value: Any, bindings: Bindings | None = None) -> Any:
    """What was known of a graph's value when it was built, as a value outside any graph."""
    unbound = bindings and isinstance(value, Tensor) and any(isinstance(size, Expr) for size in value.shape)
    if value.node is None and not unbound:
        return value
    twin = value.copy()
    twin.node = None
    if unbound:
        twin.shape = tuple(substitute(size, bindings or {}) for size in value.shape)
    return twin


def is_deferred(arguments: object) -> bool:
    return any(value.node is not None for value in values_in(arguments, 6))


def record(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """Runs an op on static shapes, and remembers it if it depends on a graph's input."""
    result = op.apply(args, kwargs)
    if not is_deferred((args, kwargs)):
        return result
    return attach(Node(op, args, kwargs), as_the_builder_sees(op, args, kwargs, result))


def as_the_builder_sees(op: Op, args: tuple[object, ...], kwargs: dict[str, object], result: Any) -> Any:
    """TensorFlow does not work out a reshape's -1 while another of its sizes is open, though we can."""
    infers = op.policy.traits.infers_beside_open_sizes or current().calculator
    if op.name != "reshape" or infers or not isinstance(result, Tensor):
        return result
    target = items_of([*args[1:], kwargs.get("shape")][0]) or ()
    inferred = next((axis for axis, size in enumerate(target) if isinstance(size, int) and size == -1), None)
    if inferred is not None and any(is_open(size) for axis, size in enumerate(result.shape) if axis != inferred):
        result = result.copy()
        result.shape = (*result.shape[:inferred], symbol(), *result.shape[inferred + 1 :])
    return result


def is_open(size: Size) -> bool:
    """Whether only a feed decides `size`. A symbol that may be 0 stands for a number that `check` cannot see."""
    return isinstance(size, Expr) and any(not found.fixed and found.low > 0 for found in symbols_in(size))


def key_of(value: Value) -> int:
    """The id of the output that `value` is, or is a copy of."""
    slot = value.__dict__.get("slot")
    return id(value) if value.node is None or slot is None else id(value.node.outputs[slot])


def ancestors(fetches: object, known: Mapping[int, object], since: int = 0) -> list[Node]:
    """The nodes that `fetches` need, each after those that it needs itself. `known` has fed values by their id."""
    order: list[Node] = []
    seen: set[int] = set()
    pending = [(value.node, False) for value in values_in(fetches, 6) if value.node and key_of(value) not in known]
    pending.reverse()
    while pending:
        node, ready = pending.pop()
        if ready:
            order.append(node)
        elif id(node) not in seen and node.serial >= since:
            seen.add(id(node))
            pending.append((node, True))
            pending += [(value.node, False) for value in node.inputs() if key_of(value) not in known][::-1]
    return order


class _Replay:
    def __init__(self, feeds: Mapping[int, object], unfed: Callable[[Node], object], bindings: Bindings | None) -> None:
        self.known = dict(feeds)
        self.unfed = unfed
        self.bindings = bindings
        self.as_built: set[int] = set()  # the outputs that are what they were when they were built

    def actual(self, value: Value) -> object:
        if value.node is None:
            return detached(value, self.bindings)
        key = key_of(value)
        if key not in self.known and value.node.volatile:
            return detached(self.unfed(value.node), self.bindings)
        if key not in self.known:
            self.known[key] = detached(value, self.bindings)
        return self.known[key]

    def run(self, node: Node) -> None:
        node.ran = True
        if node.volatile:
            return
        if node.foldable and not self.bindings and all(key_of(value) in self.as_built for value in node.arguments):
            self.as_built.update(id(output) for output in node.outputs if id(output) not in self.known)
            return
        result = self.unfed(node) if node.function is None else self._call(node, node.function)
        results = list(values_in(result, 6))
        for position, output in enumerate(node.outputs):
            value = results[min(position, len(results) - 1)] if results else result
            built, step = getattr(output, "step", None), getattr(value, "step", None)
            if built is not None and step is not None and step.name is None:
                step.name = built.name
            self.known.setdefault(id(output), value)

    def _call(self, node: Node, function: Callable[..., object]) -> object:
        used: dict[int, object] = {}

        def once(value: Value) -> object:
            if id(value) not in used:
                used[id(value)] = self.actual(value)
            return used[id(value)]

        args, kwargs = substituted((node.args, node.kwargs), once, self.bindings)
        # With its operands back in place, a failure names them as the line that built the node does.
        current().operands = [substituted(item, lambda value: used.get(id(value))) for item in node.operands]
        result = function(*args, **kwargs)
        # A size that was given by its name is still a symbol in the result.
        return substituted(result, lambda value: detached(value, self.bindings)) if self.bindings else result


def replay(
    fetches: object,
    feeds: Mapping[int, object],
    unfed: Callable[[Node], object],
    bindings: Bindings | None = None,
    innermost: bool = False,
) -> Any:
    """The values of `fetches`. `feeds` is keyed by the id of what is fed; `unfed` answers for any other input.

    A failure is reported at the cursor, which is the `run` call, and also names the line that built its node.
    With `innermost`, one inside a function of the program stays where it is.
    """
    context = current()
    state = _Replay(feeds, unfed, bindings)
    outer = context.span, context.operands, context.interceptor
    context.operands, context.interceptor = (), record
    try:
        for node in ancestors(fetches, state.known):
            context.span = node.span
            state.run(node)
        context.span = outer[0]
        return substituted(fetches, state.actual)
    except Failure as failure:
        diagnostic = failure.diagnostic
        if innermost and len(diagnostic.stack) > len(context.stack):
            raise
        if diagnostic.built_at is None and diagnostic.span is not outer[0]:
            diagnostic.built_at = diagnostic.span
        diagnostic.span, diagnostic.stack = outer[0], list(context.stack)
        failure.at_run = False
        raise
    finally:
        context.span, context.operands, context.interceptor = outer
