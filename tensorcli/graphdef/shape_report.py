"""What the report says about the graph itself: its inputs, outputs and nodes, and the faults in their shapes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.figures import Table
from tensorcli.graphdef.edges import Edge
from tensorcli.graphdef.endpoints import Endpoints
from tensorcli.graphdef.graph import Graph, Node, Port
from tensorcli.graphdef.inference import Followed, Inference
from tensorcli.graphdef.reading import Model
from tensorcli.graphdef.wording import count, short, some
from tensorcli.shapes import shape_text, size_json

ALL_NODES = 40  # a larger graph shows only what depends on its inputs
MAX_ROWS = 300
MAX_ENDPOINTS = 8
MAX_FINDINGS = 10
MAX_CHAIN = 4


def _edge_json(edge: Edge | None) -> dict[str, object]:
    shape = None if edge is None or edge.shape is None else [size_json(size) for size in edge.shape]
    return {"dtype": edge.dtype if edge else None, "shape": shape}


def _node_json(followed: Followed) -> dict[str, object]:
    node, outputs = followed
    facts = {"op": node.op, **_edge_json(outputs[0] if outputs else None)}
    return facts | {"outputs": list(map(_edge_json, outputs))} if len(outputs) > 1 else facts


def _edges(ports: dict[str, Port], inference: Inference) -> dict[str, Edge]:
    return {name: edge for name, source in ports.items() if (edge := inference.edge(source))}


def shapes_json(model: Model, graph: Graph, ends: Endpoints, inference: Inference) -> dict[str, object]:
    called = (each for each in inference.followed.values() if each.node.title != each.node.name)
    return {
        "format": model.kind,
        "producer": graph.producer,
        "inputs": {name: _edge_json(edge) for name, edge in _edges(ends.inputs, inference).items()},
        "outputs": {name: _edge_json(edge) for name, edge in _edges(ends.outputs, inference).items()},
        "nodes": {name: _node_json(inference.followed[name]) for name in graph.main.by_name},
        "function_nodes": {each.node.title: _node_json(each) for each in called},
    }


def overview(name: str, model: Model, graph: Graph, ends: Endpoints, inference: Inference) -> Table:
    title = f"{name}: a {'text ' * model.text}{model.kind} of {count(len(graph.main.nodes), 'node')}"
    if graph.functions:
        title += f" and {count(len(graph.functions), 'function')}"
    release = "" if model.meta is None else model.meta.meta_info_def.tensorflow_version
    title += f", from TensorFlow {release}" if release else f", GraphDef version {graph.producer}"
    rows: list[list[str]] = []
    for role, ports in (("input", ends.inputs), ("output", ends.outputs)):
        edges = list(_edges(ports, inference).items())
        rows += [[role, short(key), edge.text()] for key, edge in edges[:MAX_ENDPOINTS]]
        if len(edges) > MAX_ENDPOINTS:
            rows.append([role, f"and {len(edges) - MAX_ENDPOINTS:,} more", ""])
    return Table(("", "", ""), rows, title)


def _result(followed: Followed, inference: Inference) -> str:
    node, outputs = followed
    found = inference.findings.get(node.title)
    if found is not None and outputs and outputs[0].failed:
        return f"✗ {found.code}"
    if node.op in inference.unknown_ops:
        return "✗ unknown-op"
    if node.title in inference.unfollowed and (not outputs or outputs[0].shape is None):
        return "? not followed"
    return outputs[0].text() + (f" +{len(outputs) - 1}" if len(outputs) > 1 else "") if outputs else "·"


def _is_fed(followed: Followed) -> bool:
    return any(edge.fed for edge in followed.outputs)


def node_table(inference: Inference) -> Table:
    """In the order of evaluation, so that a function's nodes come just before the node that calls it."""
    every = shown = list(inference.followed.values())
    title = ""
    if len(every) > ALL_NODES:
        shown = [each for each in every if _is_fed(each) or each.node.title in inference.findings]
        if len(shown) in range(1, len(every)):
            title = f"The {len(shown):,} of {len(every):,} nodes that depend on an input (--json has all)"
    shown = shown or every
    cut = len(shown) - MAX_ROWS
    kept = shown if cut <= 0 else shown[: MAX_ROWS // 2] + shown[-MAX_ROWS // 2 :]
    cells = [(each.node, _result(each, inference)) for each in kept]
    others = max((len(node.op) for node, _ in cells), default=0) + max((len(text) for _, text in cells), default=0)
    width = max(24, 76 - others)
    rows = [[_name(node, width), node.op, text] for node, text in cells]
    if cut > 0:
        rows.insert(MAX_ROWS // 2, [f"… {cut:,} more", "", ""])
    return Table(("node", "op", "output"), rows, title)


def _name(node: Node, width: int) -> str:
    return short(node.name, width) if node.title == node.name else "::" + short(node.name, width - 2)


def _path_to(title: str, inference: Inference) -> list[str]:
    """The last changes of shape on the way from an input to a node."""
    steps: list[str] = []
    shapes: list[object] = []
    node, seen = inference.followed[title].node, {title}
    while True:
        scope = node.title.removesuffix(node.name)
        sources = (inference.followed.get(scope + source.node) for source in node.inputs)
        fed = next((each for each in sources if each and len(each.outputs) == 1 and each.outputs[0].fed), None)
        if fed is None or fed.node.title in seen or (shape := fed.outputs[0].shape) is None:
            return steps[::-1]
        if shapes and shapes[-1] == shape:
            steps.pop()
        elif len(steps) == MAX_CHAIN:
            return ["…", *steps[::-1]]
        node = fed.node
        seen.add(node.title)
        shapes.append(shape)
        steps.append(f"{short(node.name, 28)} {shape_text(shape)}")


def shape_findings(graph: Graph, inference: Inference) -> Iterator[Diagnostic]:
    for body in (graph.main, *graph.functions.values()):
        twice = [node.title for node in body.nodes if body.by_name[node.name] is not node]
        if twice:
            yield Diagnostic("error", "graph-wiring", f"more than one node is called {some(twice)}")
    ranked = sorted(inference.findings.items(), key=lambda item: item[1].severity != "error")
    for title, found in ranked[:MAX_FINDINGS]:
        steps = _path_to(title, inference)
        if len(steps) > 1:
            found.hints.insert(0, f"the data comes through {' → '.join(steps)}")
        yield found
    if rest := [found for _, found in ranked[MAX_FINDINGS:]]:
        more = Diagnostic(
            rest[0].severity, rest[0].code, f"{count(len(rest), 'more node')} with faults; --json has all"
        )
        more.extra["each"] = [
            {"severity": found.severity, "code": found.code, "message": found.message, **found.extra} for found in rest
        ]
        yield more
    yield from inference.assumptions[:MAX_FINDINGS]
    yield from _gaps(inference)


def _gaps(inference: Inference) -> Iterator[Diagnostic]:
    by_reason: dict[str, list[Node]] = defaultdict(list)
    for node, reason in inference.unfollowed.values():
        by_reason[reason].append(node)
    for reason, nodes in by_reason.items():
        ops, names = some((node.op for node in nodes), 6), some(short(node.title) for node in nodes)
        message = f"{ops} could not be followed: {reason}" if reason else f"there is no shape rule for {ops}"
        found = Diagnostic("unsupported", "unsupported", message, hints=[f"the shapes from {names} on are not checked"])
        found.extra["each"] = [{"node": node.title, "op": node.op} for node in nodes]
        yield found
