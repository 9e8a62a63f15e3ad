"""Moves on a stack of layers: one that is missing, one too many, and the shape that is declared for its input."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of, product_text
from tensorcli.diagnose.moves.calls import calls_in
from tensorcli.diagnose.moves.targets import operand_targets
from tensorcli.diagnose.scene import FEEDS, INPUTS, Candidate, Scene
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.ops.suspicions.history import is_recurrent
from tensorcli.shapes import Step, product, shape_text
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor

_PER_SAMPLE = ("map", "filter", "cache", "shuffle", "repeat")
_ONE_SAMPLE = "Keras takes the shape of one sample, and adds the batch axis itself"
_DENSE = ("Dense", "Linear", "LazyLinear")
_ABOUT_RANKS = (
    *("loss-shape", "features", "matmul-size", "rank", "broadcast", "input-shape", "shape-mismatch"),
    *("label-range", "join-shape", "reshape-size"),
)


def _before(layer: Span, name: str, arguments: str = "") -> list[Edit]:
    """Puts a new layer in front of one that is written, spelled as that one is."""
    assert isinstance(layer.node, ast.Call)
    owner = layer.of(layer.node.func).text.rpartition(".")[0]
    new, holder = f"{owner}{'.' * bool(owner)}{name}({arguments})", next(syntax.around(layer))
    if isinstance(holder, ast.Call) and holder.func is layer.node and holder.args:
        edits = syntax.wrap(layer.of(holder.args[0]), f"{new}({{}})")
    elif isinstance(holder, ast.Call) and syntax.name_of(holder) == "add":
        edits = syntax.line_before(layer.of(holder), f"{layer.of(holder.func).text}({new})")
    elif isinstance(holder, ast.List) or syntax.name_of(holder) == "Sequential":
        edits = syntax.line_before(layer, f"{new},") or syntax.wrap(layer, f"{new}, {{}}")
    else:
        return []
    return edits and [*syntax.import_beside(layer.of(layer.node.func), name), *edits]


def _layers(scene: Scene) -> Iterator[tuple[Span, Step]]:
    """Each layer on the way to the finding, the failing one first, with the step that made its input."""
    failing = [scene.place, *(label.span for label in scene.finding.labels)]
    failing += [span.of(span.node.func) for span in failing if isinstance(span.node, ast.Call)]
    failing += [span.of(node) for span in failing[:1] for node in getattr(span.node, "args", ())]
    for lineage in scene.lineages:
        layers = [(span, lineage[0]) for span in failing] + [(a.layer, b) for a, b in pairwise(lineage)]
        for span, step in layers:
            if span is not None and isinstance(span.node, ast.Call) and syntax.name_of(span.node)[:1].isupper():
                yield span, step


def add_layer(scene: Scene) -> Iterator[Candidate]:
    for layer, given in dict.fromkeys(_layers(scene)) if scene.code in _ABOUT_RANKS else ():
        name, shape = syntax.name_of(layer.node), given.shape
        if name in _DENSE and len(shape) > 2 and given.op not in _DENSE:
            reason = f"{name} works on the last axis only, and nothing flattens its input, {shape_text(shape)}"
            if isinstance(row := product(shape[1:]), int):
                reason += f", into rows of {product_text(row)}"
            wanted = scene.clash is not None and row in scene.clash[:2]
            cost = Cost.EVIDENT if wanted else Cost.UNLIKELY if is_recurrent(given) else Cost.POSSIBLE
            yield Candidate(cost, "add a Flatten layer", _before(layer, "Flatten"), layer, reason)
            if name == "Dense" and len(shape) < 6:
                pool = f"GlobalAveragePooling{len(shape) - 2}D"
                yield Candidate(cost + Extra.SECOND_CHOICE, f"add a {pool} layer", _before(layer, pool), layer, reason)
        elif name in ("LSTM", "GRU", "SimpleRNN") and len(shape) == 2 and is_recurrent(given):
            steps = [held.shape[1] for held in scene.variables.values() if isinstance(held, Tensor) and held.rank == 3]
            reason = f"{name} is given one row for each sample, and nothing repeats it for each step"
            for count in dict.fromkeys(count for count in steps[::-1] if isinstance(count, int)):
                edits = _before(layer, "RepeatVector", str(count))
                yield Candidate(Cost.UNLIKELY, "add a RepeatVector layer", edits, layer, reason)
        elif re.match(r"Conv|UpSampling", name) and len(shape) == 2 and len(sizes := factors_of(shape[1])) > 1:
            reason = f"{name} is given flat rows of {product_text(shape[1])}, and nothing unfolds them"
            edits = _before(layer, "Reshape", f"({', '.join(map(str, sizes))})") if isinstance(shape[1], int) else []
            yield Candidate(Cost.POSSIBLE, "add a Reshape layer", edits, layer, reason)


def pool_branch(scene: Scene) -> Iterator[Candidate]:
    """A branch of a functional model is pooled before it meets a flat one."""
    for target in operand_targets(scene) if scene.code == "join-shape" and scene.dialect == "tf" else ():
        layer, name = target.step.layer, f"GlobalAveragePooling{len(target.step.shape) - 2}D"
        if layer and isinstance(layer.node, ast.Call) and len(target.step.shape) > 2:
            func = layer.of(layer.node.func)
            new = func.text.removesuffix(syntax.name_of(func.node)) + name
            edits = [*syntax.import_beside(func, name), *syntax.wrap(target.span, f"{new}()({{}})")]
            reason = f"{target.name} is {shape_text(target.step.shape)} here, and nothing makes one row of each sample"
            yield Candidate(Cost.POSSIBLE + target.cost, f"add a {name} layer", edits, target.span, reason)


def _trains_after(call: Span) -> bool:
    return any(node.lineno >= call.line for node in syntax.calls_named(call.source, "backward"))


def switch_to_evaluation(scene: Scene) -> Iterator[Candidate]:
    """One sample that no loader made is being predicted, not trained on."""
    call = next(iter(scene.finding.stack), scene.place)
    alone = scene.code == "batch-of-one" and not any(site.origin.how == "short-batch" for site in scene.sites)
    for span in (call, *scene.finding.stack[1:2]) if alone and not _trains_after(call) else ():
        if isinstance(span.node, ast.Call):
            edits = syntax.line_before(syntax.statement_of(span), f"{span.of(span.node.func).text}.eval()")
            reason = "the model is still in training mode"
            yield Candidate(Cost.LIKELY, "switch the model to evaluation", edits, span, reason)


def drop_layer(scene: Scene) -> Iterator[Candidate]:
    for step, distance in scene.steps.items() if scene.code == "rank" else ():
        if step.layer is not None and step.op == "Flatten" and not distance:
            holder = next(syntax.around(step.layer))
            written = step.layer.of(holder) if syntax.name_of(holder) == "add" else step.layer
            edits = syntax.without_line(written)
            reason = f"Flatten turns {shape_text(step.parents[0].shape)} into {shape_text(step.shape)} too early"
            yield Candidate(Cost.POSSIBLE, "leave out Flatten", edits, step.layer, reason)


def declare_shape(scene: Scene) -> Iterator[Candidate]:
    """A declared shape gains or loses an axis, or has its channels on the other side."""
    for call in calls_in(scene):
        declares, in_keras = call.name in (*INPUTS, "InputLayer"), call.name != "placeholder"
        nodes = [word.value for word in call.node.keywords if word.arg in ("input_shape", "shape" * declares)]
        for written in map(call.span.of, nodes + call.node.args[not in_keras :][:1] * declares):
            span = syntax.entry_behind(written) or syntax.definition_of(written) or written
            if syntax.name_of(span.node) == "shape":
                yield Candidate(Cost.EVIDENT, "declare one sample", syntax.wrap(span, "{}[1:]"), span, _ONE_SAMPLE)
            sizes = [span.of(item).text for item in getattr(span.node, "elts", ())]
            for cost, new, reason in _other_shapes(scene, sizes, in_keras) if sizes else ():
                text = span.text[0] + ", ".join(new) + "," * (len(new) == 1 and span.text[0] == "(") + span.text[-1]
                yield Candidate(cost + call.cost, f"declare the shape {text}", [Edit.replace(span, text)], span, reason)


def _other_shapes(scene: Scene, sizes: list[str], in_keras: bool) -> Iterator[tuple[float, list[str], str]]:
    first, *rest = sizes
    yield Cost.UNLIKELY, [*sizes, "1"], "this shape lacks a last axis, of channels or features"
    if rest[-1:] == ["1"]:
        yield Cost.UNLIKELY, sizes[:-1], "this shape has a spare last axis"
    if in_keras and rest:
        yield Cost.LIKELY if first == "None" else Cost.DOUBTFUL, rest, _ONE_SAMPLE
    if in_keras and len(rest) > 1:
        cost = Cost.CERTAIN if first in ("1", "3") and scene.code not in FEEDS else Cost.REMOTE
        yield cost, [*rest, first], f"the channels, {first}, come first here, and are read last"


def batch_the_data(scene: Scene) -> Iterator[Candidate]:
    """A data set that was never batched hands a model one sample, whose first axis is then taken for the batch."""
    unbatched = scene.code in ("input-shape", "rank") and not syntax.calls_named(scene.place.source, "batch")
    for call in syntax.calls_named(scene.place.source, "from_tensor_slices") if unbatched else ():
        span, reason = scene.place.of(call), "this data set gives one sample at a time, and nothing batches it"
        chain = takewhile(lambda node: isinstance(node, ast.Attribute | ast.Call), syntax.around(span))
        methods = takewhile(lambda node: syntax.name_of(node) in _PER_SAMPLE, chain)
        end = span.of([call, *methods][-1])
        yield Candidate(Cost.EVIDENT, "batch the data set", syntax.wrap(end, "{}.batch(32)"), span, reason)


MOVES = (pool_branch, add_layer, switch_to_evaluation, drop_layer, declare_shape, batch_the_data)
