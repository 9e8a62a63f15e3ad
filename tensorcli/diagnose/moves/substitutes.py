"""Moves that put a function, a loss or an operator in the place of one that it is easily taken for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.calls import calls_in
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.spelling import template, transposition
from tensorcli.diagnose.weights import Cost
from tensorcli.source import Edit, Span

# The old name, the new one, the cost of the change, and what the old one does.
_FUNCTIONS = [
    ("view", "reshape", Cost.CERTAIN, "view cannot copy, and reshape can"),
    ("split", "array_split", Cost.EVIDENT, "split needs equal pieces, and array_split does not"),
    ("split", "tensor_split", Cost.DOUBTFUL, "split takes the size of a piece, and tensor_split their number"),
    ("array", "concatenate", Cost.LIKELY, "array adds an axis, so it needs pieces of one shape"),
    ("mm", "bmm", Cost.PLAUSIBLE, "mm takes two matrices, with no batch"),
    ("mm", "matmul", Cost.PLAUSIBLE, "mm takes two matrices, with no batch"),
    ("bmm", "matmul", Cost.FAR_FETCHED, "bmm takes two batches of matrices"),
    ("dot", "matmul", Cost.DOUBTFUL, "dot does not work on batches"),
    ("multiply", "matmul", Cost.POSSIBLE, "multiply works element by element"),
    ("matmul", "multiply", Cost.FAR_FETCHED, "matmul sums over the inner axis"),
    ("fftfreq", "rfftfreq", Cost.EVIDENT, "fftfreq also gives the negative frequencies, which rfft leaves out"),
    ("batch", "padded_batch", Cost.EVIDENT, "batch needs elements of one shape, and padded_batch fills them up"),
    ("rearrange", "repeat", Cost.EVIDENT, "rearrange cannot add an axis"),
    ("vstack", "hstack", Cost.POSSIBLE, "vstack joins rows"),
    ("hstack", "vstack", Cost.POSSIBLE, "hstack joins columns"),
    ("hstack", "column_stack", Cost.DOUBTFUL, "hstack does not make columns of flat arrays"),
    *((name, "stack", Cost.POSSIBLE, f"{name} adds no axis") for name in ("cat", "concat", "concatenate")),
    *(("stack", name, Cost.POSSIBLE, "stack adds an axis") for name in ("cat", "concat", "concatenate")),
]
# The new function gives the same wherever the old one works.
_MORE_GENERAL = {("view", "reshape"), ("mm", "matmul"), ("split", "array_split")}
_ONLY_FOR = {
    "batch": ("collate",),
    "view": ("view-strides",),
    "array": ("ragged",),
    "rearrange": ("pattern",),
    "split": ("split-size",),
}
_WORDS = [
    ("same", "valid", Cost.UNLIKELY),
    ("valid", "same", Cost.POSSIBLE),
    ("channels_first", "channels_last", Cost.PLAUSIBLE),
]
_WORDS += [(old.upper(), new.upper(), cost) for old, new, cost in _WORDS[:2]]

_MASKS = [("attn_mask", "key_padding_mask"), ("mask", "src_key_padding_mask")]
_MASKS += [(f"{side}_mask", f"{side}_key_padding_mask") for side in ("src", "tgt", "memory")]
_SAMPLES = {"1": "rows and sequences", "2": "images", "3": "volumes"}
_ONE_HOT, _NUMBERS = "takes one-hot targets", "takes one class number for each sample"
_CLASSES, _CHANCES = "chooses among several classes", "takes one target for each output"
_SPARSE_TWINS = [
    ("categorical_crossentropy", "sparse_categorical_crossentropy"),
    ("CategoricalCrossentropy", "SparseCategoricalCrossentropy"),
    ("CategoricalAccuracy", "SparseCategoricalAccuracy"),
    ("categorical_accuracy", "sparse_categorical_accuracy"),
    ("softmax_cross_entropy_with_logits", "sparse_softmax_cross_entropy_with_logits"),
    ("softmax_cross_entropy_with_logits_v2", "sparse_softmax_cross_entropy_with_logits"),
    ("softmax_cross_entropy", "sparse_softmax_cross_entropy"),
]
_BINARY_TWINS = [
    ("categorical_crossentropy", "binary_crossentropy", Cost.UNLIKELY),
    ("softmax_cross_entropy_with_logits", "sigmoid_cross_entropy_with_logits", Cost.REMOTE),
    ("softmax_cross_entropy_with_logits_v2", "sigmoid_cross_entropy_with_logits", Cost.REMOTE),
    ("CrossEntropyLoss", "BCEWithLogitsLoss", Cost.REMOTE),
    ("cross_entropy", "binary_cross_entropy_with_logits", Cost.REMOTE),
    ("NLLLoss", "BCELoss", Cost.REMOTE),
    ("NLLLoss", "MSELoss", Cost.LAST_RESORT),
    ("nll_loss", "mse_loss", Cost.LAST_RESORT),
]
_LOSSES = [
    *((dense, sparse, Cost.EVIDENT, _ONE_HOT) for dense, sparse in _SPARSE_TWINS),
    *((sparse, dense, Cost.EVIDENT, _NUMBERS) for dense, sparse in _SPARSE_TWINS),
    *((several, binary, cost, _CLASSES) for several, binary, cost in _BINARY_TWINS),
    *((binary, several, cost, _CHANCES) for several, binary, cost in _BINARY_TWINS),
]
_SIGMOIDS = {"softmax": "sigmoid", "Softmax": "Sigmoid"}
_ABOUT_LOSSES = re.compile(r"loss-shape|label-range|dtype|keras-version|singleton-axis")


def _renamed(span: Span, old: str, new: str) -> Edit:
    end = span.offsets[0] + span.text.rindex(old) + len(old)
    return Edit(span.source, end - len(old), end, new)


def _with_import(span: Span, old: str, new: str) -> list[Edit]:
    """The new name, imported beside the old one if that was imported by itself."""
    aliases = [node for node in syntax.nodes_in(span.source) if isinstance(node, ast.alias)]
    missing = isinstance(span.node, ast.Name) and all(alias.name != new for alias in aliases)
    ends = [span.of(alias).offsets[1] for alias in aliases if missing and alias.name == old]
    return [*(Edit(span.source, end, end, f", {new}") for end in ends[:1]), _renamed(span, old, new)]


def use_other_function(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        for old, new, cost, remark in _FUNCTIONS:
            if (
                call.name == old
                and scene.code in _ONLY_FOR.get(old, (scene.code,))
                and scene.finding.severity == "error"
            ):
                edits = _with_import(call.span.of(call.node.func), old, new)
                yield call.candidate(
                    cost, f"use {new}, not {old}", edits, remark, neutral=(old, new) in _MORE_GENERAL
                )._replace(span=call.span)
        given = [*call.node.args, *(keyword.value for keyword in call.node.keywords)]
        for word in (call.span.of(node) for node in given if isinstance(node, ast.Constant)):
            for old, new, cost in _WORDS:
                if word.text[1:-1] == old:
                    yield call.candidate(
                        cost, f"use {new}, not {old}", [_renamed(word, old, new)], f"{call.name} is given {word.text}"
                    )


def fit_least_squares(scene: Scene) -> Iterator[Candidate]:
    if scene.code == "square-matrix" and syntax.name_of(scene.place.node) in ("solve", "inv"):
        solves = syntax.name_of(scene.place.node) == "solve"
        new = "lstsq" if solves else "pinv"
        edits = syntax.rename(scene.place, new) + syntax.wrap(scene.place, "{}[0]") * solves
        yield Candidate(Cost.UNLIKELY, f"use {new}, which gives the least-squares answer", edits, scene.place)


def use_other_mask(scene: Scene) -> Iterator[Candidate]:
    for call in (scene.place, *scene.finding.stack) if scene.code == "mask-shape" else ():
        for keyword in getattr(call.node, "keywords", ()):
            for old, new in (pair for masks in _MASKS for pair in (masks, masks[::-1]) if pair[0] == keyword.arg):
                span = call.of(keyword)
                edit = Edit(span.source, span.offsets[0], span.offsets[0] + len(old), new)
                reason = "a padding mask is [batch, steps], and the other kind is [steps, steps]"
                yield Candidate(Cost.LIKELY, f"pass it as {new}", [edit], span, reason)


@neutral
def swap_last_axes(scene: Scene) -> Iterator[Candidate]:
    """`.T` reverses every axis, those of the batch too."""
    for step, distance in scene.steps.items() if scene.code == "matmul-size" else ():
        span, rank = step.span, len(step.shape)
        subject = syntax.subject_of(span) if span and rank > 2 and not distance else None
        if span is None or subject is None:
            continue
        if syntax.name_of(span.node) == "T" or span.text.endswith((".transpose()", f".transpose({subject.text})")):
            action, arguments = transposition([*range(rank - 2), rank - 1, rank - 2], step.dialect)
            if text := template(action, step.dialect, span, **arguments):
                reason = f"this reverses all {rank} axes, where only the last two should change places"
                edits = [Edit.replace(span, syntax.wrapped(subject, text))]
                yield Candidate(Cost.EVIDENT, "swap only the last two axes", edits, span, reason)


def use_other_rank(scene: Scene) -> Iterator[Candidate]:
    """Conv1D for Conv2D, and the like."""
    for call in calls_in(scene) if scene.code == "rank" else ():
        named = re.fullmatch(r"(\w+)([123])([dD])", call.name)
        for rank in "123" if named and call.step is None else ():
            assert named is not None
            if rank != named[2]:
                new, remark = named[1] + rank + named[3], f"{call.name} is for {_SAMPLES[named[2]]}"
                edits = _with_import(call.span.of(call.node.func), call.name, new)
                # A convolution sets what the model works on, and the layers after it follow.
                cost = Cost.FAR_FETCHED if "conv" in new.lower() else Cost.PLAUSIBLE
                yield call.candidate(cost, f"use {new}, not {call.name}", edits, remark, f"{rank}d")._replace(
                    span=call.span
                )


def use_other_loss(scene: Scene) -> Iterator[Candidate]:
    """A loss is often chosen far from where it is used, and a metric beside it takes the same targets."""
    if not _ABOUT_LOSSES.fullmatch(scene.code):
        return
    known = {old for old, *_ in _LOSSES}
    words = [(span, word) for span, word in syntax.words_in(scene.place) if word in known]
    for span, word in words:
        for old, new, cost, remark in (row for row in _LOSSES if row[0] == word and "ccuracy" not in word):
            edits = _with_import(span, old, new)
            for metric, name in words:
                twins = [row[1] for row in _LOSSES if row[0] == name and row[3] == remark and "ccuracy" in name]
                if twins and syntax.statement_of(metric) == syntax.statement_of(span):
                    edits += _with_import(metric, name, twins[0])
            yield Candidate(cost, f"use {new}, not {old}", edits, span, f"{old} {remark}")


def use_sigmoid(scene: Scene) -> Iterator[Candidate]:
    """One output for each sample is a chance by its sigmoid."""
    shapes = scene.finding.shapes
    if scene.code != "singleton-axis" or not shapes or len(shapes[0]) != 2:
        return
    reason = "a softmax shares 1 among the outputs, and there is only one"
    for span, word in syntax.words_in(scene.place):
        if word in _SIGMOIDS:
            edits, call = _with_import(span, word, _SIGMOIDS[word]), next(syntax.around(span))
            if isinstance(call, ast.Call) and call.func is span.node:
                kept = [] if word == "Softmax" or syntax.is_method(span.of(call)) else call.args[:1]
                arguments = f"({', '.join(span.of(node).text for node in kept)})"
                edits.append(Edit(span.source, span.offsets[1], span.of(call).offsets[1], arguments))
            yield Candidate(Cost.EVIDENT, f"use sigmoid, not {word}", edits, span, reason)


def use_operator(scene: Scene) -> Iterator[Candidate]:
    """The elementwise product and the matrix product stand in for one another, and operands change sides."""
    node, place, shapes = scene.place.node, scene.place, scene.finding.shapes
    alike = len({tuple(shape) for shape in shapes}) == 1
    if scene.finding.severity != "error" or not shapes:
        return
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
        left, right = place.of(node.left), place.of(node.right)
        old, new = "*@" if isinstance(node.op, ast.Mult) else "@*"
        reason = "* works element by element, and @ is the matrix product"
        cost = (
            Cost.POSSIBLE
            if old == "*" and len(shapes[0]) == 2 == len(shapes[-1])
            else Cost.REMOTE
            if alike
            else Cost.FAR_FETCHED
        )
        yield Candidate(cost, f"use {new}, not {old}", syntax.with_operator(place, old, new), place, reason)
    elif isinstance(node, ast.Call) and scene.code in ("matmul-size", "loss-shape") and len(node.args) == 2:
        left, right = map(place.of, node.args)
        if (
            alike
            and len(shapes[0]) < 3
            and scene.code == "matmul-size"
            and not any(isinstance(side, ast.BinOp) for side in node.args)
        ):
            edits = [Edit.replace(place, f"{left.text} * {right.text}")]
            yield Candidate(Cost.POSSIBLE, "multiply element by element", edits, place, "this is the matrix product")
    else:
        return
    if scene.code in ("matmul-size", "loss-shape"):
        cost = Cost.REMOTE if scene.code == "matmul-size" else Cost.POSSIBLE
        yield Candidate(
            cost, "swap the two sides", syntax.swap(left, right), place, "the two sides are in the wrong order"
        )


MOVES = (
    use_other_function,
    fit_least_squares,
    use_other_mask,
    swap_last_axes,
    use_other_rank,
    use_other_loss,
    use_sigmoid,
    use_operator,
)
