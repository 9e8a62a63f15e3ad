"""Moves for a value of the wrong kind: an array for a tensor, a tensor for an array, many numbers for one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.targets import operand_targets
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.source import Edit, Span
from tensorcli.values import SparseTensor, Tensor, dtypes

_SPARSE_TWINS = {"matmul": "sparse_dense_matmul"} | {
    name: name for name in ("reshape", "transpose", "add", "reduce_sum")
}


def _arguments(scene: Scene) -> Iterator[Span]:
    """Of the failing call, and then of the calls that led to it."""
    for call in (scene.place, *reversed(scene.finding.stack)):
        yield from map(call.of, syntax.spread(getattr(call.node, "args", [])))


def array_to_tensor(scene: Scene) -> Iterator[Candidate]:
    torch = syntax.modules_in(scene.place.source).get("torch")
    if scene.code != "argument-type" or torch is None or all(step.dialect != "numpy" for step in scene.finding.steps):
        return
    for position, span in enumerate(_arguments(scene)):
        held = scene.variables.get(span.text)
        if isinstance(held, Tensor) and held.dialect.name != "numpy":
            continue
        name = syntax.brief(span)
        for extra, cast in enumerate(("", ".float()")):
            if not (cast and isinstance(held, Tensor) and dtypes.is_integer(held.dtype) and position):
                edits = syntax.wrap(span, f"{torch}.from_numpy({{}}){cast}")
                cost = Cost.EVIDENT + Extra.ORDER * extra + Extra.SLIGHT * position
                reason = f"{name} is still a NumPy array here"
                yield Candidate(cost, f"make a tensor of {name}", edits, span, reason, repair=f"tensor{cast}")


@neutral
def sparse_to_dense(scene: Scene) -> Iterator[Candidate]:
    """The sparse twin of the function if there is one, or else a dense copy."""
    module, node = syntax.modules_in(scene.place.source).get("tensorflow"), scene.place.node
    if scene.code != "argument-type" or not scene.was_given(SparseTensor) or module is None:
        return
    name = syntax.name_of(node)
    if isinstance(node, ast.Call) and name in _SPARSE_TWINS:
        text = f"{module}.sparse.{_SPARSE_TWINS[name]}"
        yield Candidate(Cost.EVIDENT, f"use {text}", [Edit.replace(scene.place.of(node.func), text)], scene.place)
    for span in _arguments(scene):
        yield Candidate(
            Cost.DOUBTFUL,
            f"make {syntax.brief(span)} dense",
            syntax.wrap(span, f"{module}.sparse.to_dense({{}})"),
            span,
        )


@neutral
def detach(scene: Scene) -> Iterator[Candidate]:
    name = syntax.name_of(scene.place.node)
    converts = name and name != "backward" and not name.endswith("_")
    for target in operand_targets(scene) if scene.code == "no-gradient" and converts else ():
        if target.span in (operand.span for operand in scene.finding.operands):
            yield Candidate(Cost.EVIDENT, f"detach {target.name}", syntax.wrap(target.span, "{}.detach()"), target.span)


def evaluate_first(scene: Scene) -> Iterator[Candidate]:
    """A feed takes the value of a graph's tensor."""
    run = scene.finding.span
    session = syntax.subject_of(run) if run and syntax.name_of(run.node) == "run" and syntax.is_method(run) else None
    if scene.code != "feed-type" or run is None or session is None:
        return
    for table in (node for node in syntax.walk(run.node) if isinstance(node, ast.Dict)):
        for value in map(run.of, table.values):
            maker = syntax.definition_of(value) or value
            reason = "this only adds a node to the graph, and gives no array"
            edits = syntax.wrap(value, f"{session.text}.run({{}})")
            yield Candidate(Cost.EVIDENT, f"run {syntax.brief(value)} first", edits, maker, reason)


def reduce_to_a_number(scene: Scene) -> Iterator[Candidate]:
    name = syntax.name_of(scene.place.node)
    for target in operand_targets(scene) if name == "backward" or scene.code == "not-scalar" else ():
        if name == "backward" or (name in ("item", "float") and "loss" in f"{target.name} {target.step.op}".lower()):
            yield from target.wrapping(Cost.PLAUSIBLE, "take the mean of {}", "with one loss for each element", "mean")
        elif name == "item" and target.span == syntax.subject_of(scene.place) and target.step.dtype == "bool":
            yield from target.wrapping(
                Cost.PLAUSIBLE, "count the true elements of {}", "with one answer for each element", "sum"
            )


@neutral
def combine_elementwise(scene: Scene) -> Iterator[Candidate]:
    """`and` and `or` ask for one truth value, and `&` and `|` work element by element."""
    for node in syntax.walk(syntax.statement_of(scene.place).node) if scene.code == "not-scalar" else ():
        if isinstance(node, ast.BoolOp):
            span, (old, new) = scene.place.of(node), ("and", "&") if isinstance(node.op, ast.And) else ("or", "|")
            text = f" {new} ".join(syntax.wrapped(span.of(value), "{}") for value in node.values)
            reason = f"{old} asks for one truth value, and {new} works element by element"
            yield Candidate(Cost.EVIDENT, f"use {new}, not {old}", [Edit.replace(span, text)], span, reason)


MOVES = (array_to_tensor, sparse_to_dense, detach, evaluate_first, reduce_to_a_number, combine_elementwise)
