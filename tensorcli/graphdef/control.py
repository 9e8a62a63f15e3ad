"""Calls, branches and loops, in both of TensorFlow's forms: Switch and Merge nodes, and functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tensorcli.graphdef.attrs import Function
from tensorcli.graphdef.edges import NEVER, Edge, Guards, blank, both, one_of, opened
from tensorcli.graphdef.rules.call import Call
from tensorcli.shapes import symbol

Caller: TypeAlias = Callable[[Function, Sequence[Edge], Guards], list[Edge]]


class LoopVariable:
    """What the rounds of a loop may change. It starts as nothing, and widens until a round changes no more."""

    def __init__(self) -> None:
        self.open_axes: set[int] = set()
        self.open_rank = False
        self.other_contents = False

    def at_start(self, first: Edge) -> Edge:
        """The variable at the start of any round."""
        shape = None
        if first.shape is not None and not self.open_rank:
            shape = [symbol(low=0) if axis in self.open_axes else size for axis, size in enumerate(first.shape)]
        return first._replace(
            tensor=blank(shape, first.dtype), contents=None if self.other_contents else first.contents
        )

    def widen(self, start: Edge, end: Edge) -> bool:
        """Allows for a round that went from `start` to `end`, and says whether that is news."""
        if end.failed:
            return False
        before = len(self.open_axes), self.open_rank, self.other_contents
        self.other_contents |= start.contents is not None and end.contents is not start.contents
        if start.shape is not None:
            if end.shape is None or len(end.shape) != len(start.shape):
                self.open_rank = True
            else:
                self.open_axes |= {axis for axis, size in enumerate(start.shape) if size != end.shape[axis]}
        return before != (len(self.open_axes), self.open_rank, self.other_contents)


def _choice(edge: Edge) -> int | None:
    data = None if edge.tensor is None or edge.shape != () else edge.tensor.data
    return int(data) if data is not None and edge.dtype in ("bool", "int32") else None


def _guard(predicate: Edge, side: int, chosen: int | None) -> Guards:
    if chosen is None:
        return frozenset({(id(predicate), side)})
    return frozenset() if side == chosen else frozenset({NEVER})


def switch(c: Call, in_loop: bool) -> list[Edge]:
    """A loop's body is taken to run, so what fails in it is an error."""
    data, predicate = c.inputs
    if in_loop:
        return [data, data]
    return [data._replace(guards=_guard(predicate, side, _choice(predicate))) for side in (0, 1)]


def _as_stated(c: Call, edges: list[Edge]) -> list[Edge]:
    """With the sizes that the attr `output_shapes` adds."""
    stated = c.attrs.get("output_shapes", ())
    if len(stated) != len(edges):
        return edges
    shapes = [both(edge.shape, opened(shape)) for edge, shape in zip(edges, stated)]
    return [
        edge if shape == edge.shape else edge._replace(tensor=blank(shape, edge.dtype))
        for edge, shape in zip(edges, shapes)
    ]


def _branched(c: Call, call: Caller, branches: Sequence[Function], chosen: int | None) -> list[Edge]:
    results = []
    for side, branch in enumerate(branches):
        guards = _guard(c.inputs[0], side, chosen)
        results.append([edge._replace(guards=guards) for edge in call(branch, c.inputs[1:], guards)])
    return _as_stated(c, [one_of(edges)._replace(guards=frozenset()) for edges in zip(*results)])


def _if(c: Call, call: Caller) -> list[Edge]:
    chosen = _choice(c.inputs[0])
    return _branched(c, call, [c["else_branch"], c["then_branch"]], None if chosen is None else int(chosen != 0))


def _case(c: Call, call: Caller) -> list[Edge]:
    chosen, count = _choice(c.inputs[0]), len(c["branches"])
    return _branched(c, call, c["branches"], chosen if chosen is None or 0 <= chosen < count else count - 1)


def _while(c: Call, call: Caller) -> list[Edge]:
    variables = [LoopVariable() for _ in c.inputs]
    while True:
        starts = _as_stated(c, [variable.at_start(edge) for variable, edge in zip(variables, c.inputs)])
        ends = call(c["body"], starts, frozenset())
        if not [1 for variable, start, end in zip(variables, starts, ends) if variable.widen(start, end)]:
            call(c["cond"], starts, frozenset())
            return starts


FUNCTIONAL: dict[str, Callable[[Call, Caller], list[Edge]]] = {
    **dict.fromkeys(
        ("PartitionedCall", "StatefulPartitionedCall"), lambda c, call: call(c["f"], c.inputs, frozenset())
    ),
    **dict.fromkeys(("If", "StatelessIf"), _if),
    **dict.fromkeys(("Case", "StatelessCase"), _case),
    **dict.fromkeys(("While", "StatelessWhile"), _while),
}
