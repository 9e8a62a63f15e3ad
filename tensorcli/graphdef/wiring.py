"""How a body's nodes connect: the types that each takes and gives, and an order in which to follow them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tensorcli.graphdef.graph import Body, Node
from tensorcli.graphdef.registry import Arg
from tensorcli.values import fail

MAX_PORTS = 100_000


def arg_dtypes(args: Sequence[Arg], attrs: Mapping[str, Any]) -> tuple[list[str], dict[str, int]]:
    """The type of each tensor in `args`, and where each of `args` starts among them."""
    dtypes: list[str] = []
    starts = {}
    for name, dtype, typed_by, counted_by in args:
        starts[name] = len(dtypes)
        types = dtype or attrs.get(typed_by)
        count = attrs.get(counted_by) if counted_by else 1
        if isinstance(types, str) and isinstance(count, int) and 0 <= count <= MAX_PORTS:
            dtypes += [types] * count
        elif type(types) is tuple and all(isinstance(each, str) for each in types):
            dtypes += types
        else:
            attr = counted_by if isinstance(types, str) else typed_by
            fail("graph-wiring", f"the attr {attr}, which describes {name}, is missing or unusable")
    return dtypes, starts


def is_back_edge(body: Body, source: str) -> bool:
    node = body.by_name.get(source)
    return node is not None and node.op in ("NextIteration", "RefNextIteration")


def _needs(body: Body, node: Node) -> Iterator[str]:
    sources = [source.node for source in node.inputs]
    if node.op in ("Merge", "RefMerge"):
        sources = [source for source in sources if not is_back_edge(body, source)]
    yield from sources
    yield from node.controls
    if node.op in ("Exit", "RefExit"):  # after the loop's body, whose writes to a list tell the shape of its elements
        for switch in filter(None, map(body.by_name.get, sources)):
            for merge in filter(None, [body.by_name.get(source.node) for source in switch.inputs[:1]]):
                yield from (source.node for source in merge.inputs if is_back_edge(body, source.node))


def in_order(body: Body) -> list[Node]:
    """Each node after those that it reads, and otherwise as in the file. A cycle is cut where it closes."""
    order: list[Node] = []
    seen: set[str] = set()
    for root in body.nodes:
        if root.name in seen:
            continue
        seen.add(root.name)
        path = [(root, _needs(body, root))]
        while path:
            for name in path[-1][1]:
                if name not in seen and name in body.by_name:
                    seen.add(name)
                    path.append((body.by_name[name], _needs(body, body.by_name[name])))
                    break
            else:
                order.append(path.pop()[0])
    return order
