"""Following a graph's nodes for their types and shapes."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tensorcli.diagnostics import Diagnostic
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.graphdef import control
from tensorcli.graphdef.attrs import Function, Inherited
from tensorcli.graphdef.edges import NEVER, Contents, Edge, Guards, blank, both, either, one_of, opened, rule_dtype
from tensorcli.graphdef.graph import Body, Graph, Node, Port
from tensorcli.graphdef.registry import Exporter, OpFacts, facts_of, newest_facts
from tensorcli.graphdef.rules import rule_for
from tensorcli.graphdef.rules.call import Call, Open, Output
from tensorcli.graphdef.wiring import arg_dtypes, in_order, is_back_edge
from tensorcli.ops.queries import merged
from tensorcli.shapes import Expr, Shape, Size, Step, shape_text, symbol
from tensorcli.values import Context, Failure, LimitPassed, NotFollowed, Tensor, fail, unsupported
from tensorcli.values.calls import nearest

MAX_CALL_DEPTH = 40
MAX_CALLED_NODES = 300_000
MAX_FORMULA = 160  # characters in the keys of a size, past which a plain symbol replaces it

_PASSING = frozenset({"Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration"})
# Complaints about a Python call, which say nothing against a node: the registry judges its types.
_PYTHON_ONLY = frozenset({"dtype", "arguments", "argument-type", "type", "cast-value"})
_PYTHON_ADVICE = r"NumPy|PyTorch|\b(tf|np|torch)\."


class Followed(NamedTuple):
    node: Node
    outputs: list[Edge]


class Frame:
    """One pass over a body."""

    def __init__(self, body: Body, arguments: Sequence[Edge], attrs: Mapping[str, Any], guards: Guards) -> None:
        self.body = body
        self.attrs = attrs
        self.guards = guards
        self.edges: dict[str, list[Edge]] = {name: [edge] for name, edge in zip(body.parameters, arguments)}
        self.starts: dict[str, dict[str, int]] = {}
        self.node_guards: dict[str, Guards] = {}
        self.lost: dict[str, Edge] = {}  # nodes of which not even the number of outputs is known

    def edge(self, source: Port) -> Edge:
        edges = self.edges.get(source.node)
        if edges is None:
            if source.node in self.body.by_name:
                fail("graph-wiring", f"it reads {source.node}, which depends on it in turn")
            fail("graph-wiring", f"it reads {source.node}, and there is no such node", hints=self._nearest(source.node))
        if source.node in self.lost:
            return self.lost[source.node]
        position = source.position + (self.starts.get(source.node, {}).get(source.group, 0) if source.group else 0)
        if position >= len(edges):
            fail("graph-wiring", f"it reads output {position} of {source.node}, which has {len(edges)}")
        return edges[position]

    def _nearest(self, name: str) -> list[str]:
        return nearest(name, self.body.by_name) if len(self.body.nodes) < 500 else []


class Inference:
    """`feeds` are shapes for nodes of the main graph. What depends on `inputs` is marked as fed."""

    def __init__(self, graph: Graph, exporter: Exporter, feeds: Mapping[str, Shape], inputs: Collection[str]) -> None:
        self.graph = graph
        self.followed: dict[str, Followed] = {}  # by title, in the order of evaluation
        self.findings: dict[str, Diagnostic] = {}
        self.unfollowed: dict[str, tuple[Node, str]] = {}  # with the reason, or "" for an op that has no rule
        self._exporter = exporter
        self._feeds = feeds
        self._inputs = inputs
        self._facts: dict[str, OpFacts | None] = {}
        self._orders: dict[str, list[Node]] = {}
        self._calls: list[str] = []
        self._called_nodes = 0
        self._plain_sizes: dict[Expr, Size] = {}
        context = Context(shapes_only=True)
        context.dialect, context.in_op = POLICY, True
        with context.active():
            self._run(graph.main, (), {}, frozenset())
        self.assumptions = [found for found in context.events if found.code == "assumption"]

    @property
    def unknown_ops(self) -> list[str]:
        return [op for op, facts in self._facts.items() if facts is None]

    def edge(self, source: Port) -> Edge | None:
        """An output in the main graph."""
        outputs = self.followed[source.node].outputs if source.node in self.followed else []
        return outputs[source.position] if source.position < len(outputs) else None

    def _run(self, body: Body, arguments: Sequence[Edge], attrs: Mapping[str, Any], guards: Guards) -> Frame:
        """Follows `body` again and again, until the shapes in its loops settle."""
        if body.name not in self._orders:
            self._orders[body.name] = in_order(body)
        loops = {
            node.name: (control.LoopVariable(), source)
            for node in body.nodes
            if node.op in ("Merge", "RefMerge")
            for source in node.inputs
            if is_back_edge(body, source.node)
        }
        while True:
            frame = Frame(body, arguments, attrs, guards)
            for node in self._orders[body.name]:
                self._follow(frame, node, loops[node.name][0] if node.name in loops else None)
            widened = [
                variable.widen(frame.edges[name][0], frame.edges[end.node][0])
                for name, (variable, end) in loops.items()
                if frame.edges[name] and frame.edges[end.node]
            ]
            if not any(widened):
                return frame

    def _call(self, function: Function, arguments: Sequence[Edge], guards: Guards) -> list[Edge]:
        body = self.graph.functions.get(function.name)
        if body is None:
            fail("graph-wiring", f"it calls {function.name}, which is not in the graph's library")
        if body.name in self._calls or len(self._calls) >= MAX_CALL_DEPTH:
            unsupported("its function calls itself, or calls are nested too deeply")
        self._called_nodes += len(body.nodes) + 1
        if self._called_nodes > MAX_CALLED_NODES:
            unsupported(f"calls have passed the limit of {MAX_CALLED_NODES:,} nodes")
        if len(arguments) != len(body.parameters):
            fail("graph-wiring", f"{body.name} takes {len(body.parameters)} inputs, and gets {len(arguments)}")
        self._calls.append(body.name)
        try:
            frame = self._run(body, arguments, dict(function.attrs), guards)
        finally:
            self._calls.pop()
        return [frame.edge(result) for result in body.results]

    def _facts_of(self, op: str) -> OpFacts | None:
        """With the defaults of the newest release too, since the rules read attrs that an old exporter lacked."""
        if op not in self._facts:
            function = self.graph.functions.get(op)
            facts = facts_of(function.definition.signature) if function else self._exporter.find(op)
            newest = None if function else newest_facts(op)
            self._facts[op] = facts._replace(defaults=newest.defaults | facts.defaults) if facts and newest else facts
        return self._facts[op]

    def _follow(self, frame: Frame, node: Node, loop: control.LoopVariable | None) -> None:
        if frame.body is self.graph.main:
            self.findings.pop(node.title, None)
        facts = self._facts_of(node.op)
        inputs: list[Edge] = []
        dtypes: list[str] | None = None
        outputs: list[Any] = []
        guards, failed = frame.guards, False
        try:
            sources = node.inputs if loop is None else [s for s in node.inputs if not is_back_edge(frame.body, s.node)]
            inputs = [frame.edge(source) for source in sources]
            guards = _guards(frame, node, inputs)
            if facts is not None:
                attrs = _attrs(node, facts, frame)
                dtypes, frame.starts[node.name] = arg_dtypes(facts.outputs, attrs)
                _check_inputs(node, sources, inputs, arg_dtypes(facts.inputs, attrs)[0])
                call = Call(node.op, attrs, inputs, dtypes, self.graph.producer)
                outputs = self._outputs(frame, node, call, loop, guards)
        except Open:
            pass
        except Failure as failure:
            failed = self._report(node, failure, guards)
        except (NotFollowed, LimitPassed) as stopped:
            self.unfollowed[node.title] = node, str(stopped)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):  # an attr of the wrong kind, say
            if os.environ.get("TENSORCLI_DEBUG"):
                raise
            self.unfollowed[node.title] = node, "its attrs or inputs are not of the usual form"
        fed = node.title in self._inputs or any(edge.fed for edge in inputs)
        failed = failed or any(edge.failed for edge in inputs)
        frame.node_guards[node.name] = guards
        if dtypes is None:
            frame.lost[node.name] = Edge("", None, None, guards, fed, failed)
        outputs += [None] * (len(dtypes or ()) - len(outputs))
        edges = [self._edge(node, at, dtype, outputs[at], guards, fed, failed) for at, dtype in enumerate(dtypes or ())]
        frame.edges[node.name] = edges
        self._record(frame, node, edges)

    def _outputs(
        self, frame: Frame, node: Node, c: Call, loop: control.LoopVariable | None, guards: Guards
    ) -> list[Any]:
        def call(function: Function, arguments: Sequence[Edge], branch: Guards) -> list[Edge]:
            return self._call(function, arguments, guards | branch)

        if node.op in self.graph.functions:
            return call(Function(node.op, tuple(c.attrs.items())), c.inputs, frozenset())
        rule = rule_for(node.op)
        if rule is not None:
            found = rule(c)
            return found if isinstance(found, list) else [found]
        if node.op in control.FUNCTIONAL:
            return control.FUNCTIONAL[node.op](c, call)
        if node.op in _PASSING:
            return list(c.inputs)
        if node.op in ("Merge", "RefMerge") and c.inputs:
            return [one_of(c.inputs) if loop is None else loop.at_start(one_of(c.inputs)), ()]
        if node.op in ("Switch", "RefSwitch"):
            predicate = frame.body.by_name.get(node.inputs[1].node)
            return control.switch(c, predicate is not None and predicate.op == "LoopCond")
        if c.dtypes:
            self.unfollowed[node.title] = node, ""
        return []

    def _edge(self, node: Node, at: int, dtype: str, output: Output, guards: Guards, fed: bool, failed: bool) -> Edge:
        contents, tensor = None, None
        if isinstance(output, Edge):
            contents, guards, output = output.contents, guards | output.guards, output.tensor
        elif isinstance(output, Contents):
            contents, output = output, ()
        if isinstance(output, Tensor):
            tensor = output.copy() if output.dtype == rule_dtype(dtype) else None
            output = output.shape
        try:
            shape = self._as_stated(node, at, output, guards)
            if at == 0 and node.title in self._feeds:
                shape, tensor = self._fed(node, shape), None
            if shape is not None and any(type(size) is Expr for size in shape):
                shape = tuple(map(self._bounded, shape))
            if tensor is None or tensor.shape != shape:
                tensor = blank(shape, dtype)
        except LimitPassed as stopped:
            self.unfollowed[node.title], tensor = (node, str(stopped)), None
        if tensor is not None:
            tensor.step = Step(node.op, None, tensor.shape, dtype)
            tensor.step.name = f"{node.name}:{at}" if at else node.name
        return Edge(dtype, tensor, contents, guards, fed, failed)

    def _as_stated(self, node: Node, at: int, shape: Shape | None, guards: Guards) -> Shape | None:
        """With what the exporter noted in `_output_shapes`."""
        notes = node.attrs.get("_output_shapes")
        if type(notes) is not tuple or at >= len(notes) or type(notes[at]) is not tuple:
            return shape
        noted = notes[at]
        if shape is not None and NEVER not in guards and node.title not in self.findings:
            differ = any(isinstance(own, int) and size not in (own, -1) for own, size in zip(shape, noted))
            if differ or len(shape) != len(noted):
                stated = shape_text(None if size < 0 else size for size in noted)
                message = f"it gives {shape_text(shape)}, and the file's _output_shapes says {stated}"
                hint = "the graph was edited after it was exported, or an input has another shape than it had then"
                self._keep(node, Diagnostic("warning", "shape-mismatch", message, hints=[hint]))
        return both(shape, opened(noted))

    def _fed(self, node: Node, declared: Shape | None) -> Shape | None:
        shape = self._feeds[node.title]
        given = blank(shape, "")
        if declared is None or given is None:
            return shape
        given.step = Step("", None, shape, "")
        given.step.name = "--input"
        try:
            return merged(given, [size if isinstance(size, int) else None for size in declared], "feed-shape")
        except Failure as failure:
            self._keep(node, failure.diagnostic)
            return declared

    def _bounded(self, size: Size) -> Size:
        """A deep network would otherwise nest one formula in the next without end."""
        if isinstance(size, int) or sum(len(atom) for atoms in size.terms for atom in atoms) <= MAX_FORMULA:
            return size
        return self._plain_sizes.setdefault(size, symbol(low=0))

    def _record(self, frame: Frame, node: Node, edges: list[Edge]) -> None:
        earlier = self.followed.get(node.title) if frame.body is not self.graph.main else None
        if earlier is not None and any(edge.fed for edge in edges):
            del self.followed[node.title]  # so that it is listed after the input that reaches it
        if earlier is not None and len(earlier.outputs) == len(edges):  # a function's node shows what all calls share
            edges = [
                new._replace(tensor=blank(either(old.shape, new.shape), new.dtype), fed=old.fed or new.fed)
                for old, new in zip(earlier.outputs, edges)
            ]
        self.followed[node.title] = Followed(node, edges)

    def _report(self, node: Node, failure: Failure, guards: Guards) -> bool:
        """Whether the node does fail."""
        found = failure.diagnostic
        if found.code in _PYTHON_ONLY:
            self.unfollowed[node.title] = node, found.message
            return False
        if found.code != "graph-wiring":
            if NEVER in guards:
                return True
            if guards or failure.at_run:
                found.severity = "warning"
                found.hints.append(
                    "this fails only if its branch is taken" if guards else "this fails when the node runs"
                )
        found.hints = [hint for hint in found.hints if not re.search(_PYTHON_ADVICE, hint)]
        self._keep(node, found)
        return True

    def _keep(self, node: Node, found: Diagnostic) -> None:
        found.message = f"{node.title} ({node.op}): {found.message}"
        found.extra |= {"node": node.title, "op": node.op}
        self.findings[node.title] = found


def _attrs(node: Node, facts: OpFacts, frame: Frame) -> dict[str, Any]:
    attrs = facts.defaults | node.attrs
    if frame.body.definition is not None:
        attrs |= {name: frame.attrs.get(value.name) for name, value in attrs.items() if isinstance(value, Inherited)}
    for name in facts.attrs:
        if name not in attrs:
            raise Open  # every release refuses the node, and the check of attrs says so
    return attrs


def _guards(frame: Frame, node: Node, inputs: Sequence[Edge]) -> Guards:
    guards = frame.guards
    for name in node.controls:
        if name not in frame.edges:
            frame.edge(Port(name))
        guards |= frame.node_guards.get(name, guards)
    if node.op in ("Merge", "RefMerge") and inputs:
        return frame.guards | one_of(inputs).guards
    for edge in inputs:
        if edge.guards:
            guards |= edge.guards
    return guards


def _check_inputs(node: Node, sources: Sequence[Port], inputs: Sequence[Edge], dtypes: Sequence[str]) -> None:
    if len(node.inputs) != len(dtypes):
        fail("graph-wiring", f"it takes {len(dtypes)} inputs, and has {len(node.inputs)}")
    for source, edge, dtype in zip(sources, inputs, dtypes):
        if edge.dtype and edge.dtype != dtype:
            fail("graph-wiring", f"it takes {dtype}, and {source.node} is {edge.text()}")
