"""What stands between a graph and a runtime, and which of it can be changed without changing the model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tensorcli.graphdef.attrs import Inherited, attr_text
from tensorcli.graphdef.equivalents import EQUIVALENTS, Equivalent, Site
from tensorcli.graphdef.graph import Body, Graph, Node, Port
from tensorcli.graphdef.registry import Exporter, OpFacts, Registry
from tensorcli.shapes import Shape


class Remedy(NamedTuple):
    """What to change in a node."""

    removed: tuple[str, ...] = ()
    older: Equivalent | None = None


class Obstacle(NamedTuple):
    code: str  # unknown-attr, missing-attr, attr-value, unknown-op, removed-op or graph-version
    op: str = ""
    attr: str = ""
    value: str = ""
    detail: str = ""  # why there is no remedy
    remedy: Remedy | None = None


class Verdict(NamedTuple):
    runtime: Registry
    obstacles: dict[Obstacle, list[Node]]

    def is_fatal(self, obstacle: Obstacle) -> bool:
        return obstacle.code != "unknown-attr" or self.runtime.refuses_unknown_attrs

    @property
    def loads(self) -> bool:
        return not any(map(self.is_fatal, self.obstacles))

    @property
    def lasting(self) -> list[Obstacle]:
        """Those that no repair removes."""
        return [obstacle for obstacle in self.obstacles if obstacle.remedy is None]


def _attr_obstacles(op: str, attrs: dict[str, Any], facts: OpFacts, defaults: dict[str, Any]) -> Iterator[Obstacle]:
    """`facts` are the runtime's, and `defaults` the exporter's."""
    for name, value in attrs.items():
        text = attr_text(value)
        if name not in facts.attrs:
            if name in defaults and defaults[name] == value:
                yield Obstacle("unknown-attr", op, name, text, remedy=Remedy((name,)))
            else:
                detail = f"the default is {attr_text(defaults[name])}" if name in defaults else "it has no default"
                yield Obstacle("unknown-attr", op, name, text, detail)
        elif not isinstance(value, Inherited):
            allowed, least = facts.allowed.get(name), facts.minimum.get(name)
            items = value if isinstance(value, tuple) else (value,)
            amount = value if isinstance(value, int) else len(items)
            if allowed and not all(item in allowed for item in items):
                yield Obstacle("attr-value", op, name, text, f"it takes {', '.join(map(attr_text, allowed))}")
            elif least is not None and amount < least:
                yield Obstacle("attr-value", op, name, text, f"it takes at least {least}")
    for name in facts.attrs:
        if name not in attrs and name not in facts.defaults:
            yield Obstacle("missing-attr", op, name, detail="it has no default there")


def _version_obstacles(graph: Graph, runtime: Registry) -> Iterator[Obstacle]:
    versions = graph.proto.versions
    if runtime.version is not None:
        if versions.min_consumer > runtime.version:
            detail = f"the graph asks for GraphDef version {versions.min_consumer} or later, not {runtime.version}"
            yield Obstacle("graph-version", attr="min_consumer", detail=detail)
        if runtime.version in versions.bad_consumers:
            detail = f"the graph lists GraphDef version {runtime.version} among its bad consumers"
            yield Obstacle("graph-version", attr="bad_consumers", detail=detail)


class Judge:
    """Checks one graph against runtimes. Nodes with the same op and attrs are checked once."""

    def __init__(self, graph: Graph, exporter: Exporter, shape: Callable[[Port], Shape | None]) -> None:
        self._graph = graph
        self._exporter = exporter
        self._shape = shape
        self._kinds: dict[tuple[str, tuple[tuple[str, Any], ...]], list[tuple[Body, Node]]] = defaultdict(list)
        for body, node in graph.nodes():
            if node.op not in graph.functions:
                attrs = tuple([item for item in node.attrs.items() if item[0][:1] != "_"])
                self._kinds[node.op, attrs].append((body, node))

    def verdict(self, runtime: Registry) -> Verdict:
        found: dict[Obstacle, list[Node]] = defaultdict(list)
        for obstacle in _version_obstacles(self._graph, runtime):
            found[obstacle] = []
        for (op, items), places in self._kinds.items():
            attrs, facts, exported = dict(items), runtime.find(op), self._exporter.find(op)
            defaults = exported.defaults if exported else {}
            if facts is not None and not self._is_removed(facts):
                for obstacle in _attr_obstacles(op, attrs, facts, defaults):
                    found[obstacle] += [node for _, node in places]
                continue
            plain = Obstacle("unknown-op", op, detail="no older op is the same")
            if facts is not None:
                plain = Obstacle("removed-op", op, detail=f"removed at GraphDef version {facts.removed_at}")
            remedies = list(self._remedies(op, attrs, defaults, runtime))
            if remedies and remedies[-1].older is not None:
                older = remedies[-1].older
                plain = plain._replace(detail=f"{older.op} is the same only if {older.condition}")
            complete = defaults | attrs
            for body, node in places:
                site = Site(body, node, complete, self._shape)
                remedy = next((each for each in remedies if each.older and each.older.holds(site)), None)
                found[plain._replace(detail="", remedy=remedy) if remedy else plain].append(node)
        return Verdict(runtime, dict(found))

    def _is_removed(self, facts: OpFacts) -> bool:
        return facts.removed_at is not None and facts.removed_at <= self._graph.producer

    def _remedies(
        self, op: str, attrs: dict[str, Any], defaults: dict[str, Any], runtime: Registry
    ) -> Iterator[Remedy]:
        """The older ops that the runtime would take with these attrs."""
        for older in EQUIVALENTS.get(op, ()):
            facts = runtime.find(older.op)
            if facts is not None and not self._is_removed(facts):
                kept = {name: value for name, value in attrs.items() if name not in older.dropped}
                obstacles = list(_attr_obstacles(older.op, kept, facts, defaults))
                if all(obstacle.remedy for obstacle in obstacles):
                    dropped = [name for name in older.dropped if name in attrs]
                    yield Remedy((*dropped, *(obstacle.attr for obstacle in obstacles)), older)
