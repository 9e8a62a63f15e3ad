"""Moves on a call that had a say in the shapes: another axis, an option, a sibling function, or no call at all."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.causes import step_reason
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.shapes import Step
from tensorcli.source import Edit, Span

MAX_CALLS = 30

_REDUCES = re.compile(r"(reduce_\w+|sum|mean|a?max|a?min|std|var|prod|norm|median|argmax|argmin|logsumexp)$")
_TAKES_AXES = re.compile(
    r"(transpose|permute|Permute|swapaxes|moveaxis|(un)?squeeze|expand_dims|size|flatten|cat|(sparse_)?concat(enate)?"
    r"|(un)?stack|unbind|(log_)?softmax|gather|chunk|split|cumsum)$|" + _REDUCES.pattern
)
_AXIS_KEYWORDS = ("dim", "axis", "perm", "axes", "start_dim", "reduction_indices", "dimension")
_ONLY_REARRANGES = re.compile(
    r"((un)?squeeze|expand_dims|transpose|permute|swapaxes|t|T|flatten|ravel|argmax|one_hot|to_categorical)$"
)
_CASTS = ("float", "double", "long", "int", "half", "astype", "cast")
_SWITCHES = (
    "keepdim keepdims keep_dims return_sequences return_state batch_first bidirectional transpose_a transpose_b"
    " time_major drop_last drop_remainder one_hot ceil_mode"
)
# Functions and words that are easily taken for one another, with the cost of changing the first into the second.
_ONE_WAY = [
    ("view", "reshape", 0.2),
    ("split", "array_split", 0.5),
    ("split", "tensor_split", 1.5),
    ("array", "concatenate", 1.2),
    ("mm", "bmm", 1),
    ("mm", "matmul", 1.1),
    ("bmm", "matmul", 1.2),
    ("dot", "matmul", 1.5),
    ("softmax", "sigmoid", 0.5),
]
_EITHER_WAY = [
    ("cat", "stack", 1.3),
    ("concat", "stack", 1.3),
    ("concatenate", "stack", 1.3),
    ("vstack", "hstack", 1.3),
    ("hstack", "column_stack", 1.5),
    ("matmul", "multiply", 2),
    ("same", "valid", 1.9),
    ("SAME", "VALID", 1.9),
    ("categorical_crossentropy", "sparse_categorical_crossentropy", 0.5),
    ("CategoricalCrossentropy", "SparseCategoricalCrossentropy", 0.5),
    ("CategoricalAccuracy", "SparseCategoricalAccuracy", 0.5),
    ("categorical_crossentropy", "binary_crossentropy", 1.8),
    ("softmax_cross_entropy_with_logits", "sparse_softmax_cross_entropy_with_logits", 0.5),
    ("softmax_cross_entropy", "sparse_softmax_cross_entropy", 0.5),
    ("CrossEntropyLoss", "BCEWithLogitsLoss", 2.2),
    ("cross_entropy", "binary_cross_entropy_with_logits", 2.2),
    ("NLLLoss", "BCELoss", 2.4),
    ("NLLLoss", "MSELoss", 3.4),
    ("nll_loss", "mse_loss", 3.4),
    ("channels_first", "channels_last", 1),
    ("BatchNorm1d", "BatchNorm2d", 1),
]
_SIBLINGS = [*_ONE_WAY, *_EITHER_WAY, *((new, old, cost) for old, new, cost in _EITHER_WAY)]


class Call(NamedTuple):
    span: Span
    node: ast.Call
    name: str
    step: Step | None
    cost: float  # of its distance from the finding
    reason: str

    def candidate(self, cost: float, title: str, edits: list[Edit]) -> Candidate:
        blamed = self.span.source.between(edits[0].start, edits[0].end) if edits else self.span
        same_line = blamed.line == self.span.line
        return Candidate(cost + self.cost, title, edits, self.span if same_line else blamed, self.reason)


def calls_in(scene: Scene) -> Iterator[Call]:
    nearest = sorted(scene.calls.items(), key=lambda item: item[1][1])
    for span, (step, distance) in nearest[:MAX_CALLS]:
        if isinstance(span.node, ast.Call):
            name = syntax.name_of(span.node)
            reason = step_reason(step) if step else f"{name or 'this call'} decides these sizes"
            yield Call(span, span.node, name, step, 0.2 * min(distance, 8), reason)


def _rank_at(scene: Scene, call: Call) -> int:
    shapes = [step.shape for step in (call.step, *call.step.parents)] if call.step else scene.finding.shapes
    return max(map(len, shapes), default=2)


def change_axis(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        nodes = [keyword.value for keyword in call.node.keywords if keyword.arg in _AXIS_KEYWORDS]
        takes_axes = _TAKES_AXES.match(call.name) or call.name in ("Softmax", "LogSoftmax", "Concatenate")
        nodes += call.node.args[2:] if call.name in ("chunk", "split") else call.node.args if takes_axes else []
        axes = [call.span.of(node) for node in syntax.spread(nodes) if syntax.integer_in(node) is not None]
        rank = _rank_at(scene, call)
        if len(axes) > 2:
            for left, right in pairwise(axes):
                yield call.candidate(1.1, f"swap the axes {left.text} and {right.text}", syntax.swap(left, right))
            continue
        for span in axes:
            old = syntax.integer_in(span.node) or 0
            for new in sorted(range(rank), key=lambda new: abs(new - 1.1)):
                if new not in (old, old + rank):
                    cost = 1.1 + 0.1 * abs(new - 1.1) - 0.8 * (call.span == scene.place and "axis" in scene.code)
                    yield call.candidate(cost, f"use axis {new}, not {old}", [Edit.replace(span, str(new))])
        if takes_axes and not axes and not nodes[1:] and not re.search("transpose|permute|size", call.name):
            yield from _add_axis(scene, call, rank)


def _add_axis(scene: Scene, call: Call, rank: int) -> Iterator[Candidate]:
    dialect = next((step.dialect for step in (call.step, *scene.steps) if step and step.dialect), "")
    keyword = "start_dim" if call.name == "flatten" else "dim" if dialect == "torch" else "axis"
    axes: list[object] = [*range(1, rank), 0]
    if call.name == "squeeze":
        shape = call.step.parents[0].shape if call.step and call.step.parents else next(iter(scene.finding.shapes), ())
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        axes = [*([ones[1:] if dialect == "tf" else tuple(ones[1:])] if len(ones) > 2 else []), *ones[::-1]]
    for position, axis in enumerate(axes):
        cost = (0.3 if call.name in ("squeeze", "softmax") else 1.7) + 0.1 * position
        yield call.candidate(cost, f"give {call.name} its axis", syntax.with_argument(call.span, f"{keyword}={axis}"))


def change_pattern(scene: Scene) -> Iterator[Candidate]:
    """Two neighbouring axes of an einops or einsum pattern change places."""
    for call in calls_in(scene):
        for span in map(call.span.of, call.node.args):
            if isinstance(span.node, ast.Constant) and "->" in str(span.node.value):
                letters = call.name == "einsum" and " " not in span.text.replace(" -> ", "").replace(", ", "")
                for pair in re.finditer(r"(?=(\w)()(\w))" if letters else r"(?=(\b\w+)( +)(\w+)\b)", span.text):
                    start = span.offsets[0]
                    edit = Edit(span.source, start + pair.start(1), start + pair.end(3), pair[3] + pair[2] + pair[1])
                    yield call.candidate(
                        1.2 + ("1" in pair.groups()), f"swap {pair[1]} and {pair[3]} in the pattern", [edit]
                    )


def switch_option(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        for keyword in call.node.keywords:
            if keyword.arg in _SWITCHES.split() and isinstance(keyword.value, ast.Constant):
                text = f"{keyword.arg}={not keyword.value.value}"
                yield call.candidate(
                    0.3 + 0.6 * bool(keyword.value.value), f"set {text}", syntax.with_argument(call.span, text)
                )
        for cost, text in _missing_options(scene, call):
            if syntax.keyword_in(call.node, text.partition("=")[0]) is None or text.startswith("dtype"):
                yield call.candidate(cost, f"add {text}", syntax.with_argument(call.span, text))


def _missing_options(scene: Scene, call: Call) -> Iterator[tuple[float, str]]:
    dialect = call.step.dialect if call.step else ""
    if _REDUCES.match(call.name) and call.step is not None and call.step.shape:
        yield 0.9 if "broadcast" in scene.code else 1.9, "keepdim=True" if dialect == "torch" else "keepdims=True"
    if re.match(r"(LSTM|GRU|(Simple)?RNN|ConvLSTM\dD|MultiheadAttention|Transformer\w*)$", call.name):
        torch = (
            "torch" in " ".join(syntax.modules_in(call.span.source)) and call.span.source.python
        ) or dialect == "torch"
        yield 0.6, "batch_first=True" if torch else "return_sequences=True"
    if call.name == "unstack" and scene.place == call.span:
        holder = next(syntax.around(call.span))
        if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Tuple):
            yield 0.5, f"num={len(holder.targets[0].elts)}"
    if call.name in ("DataLoader", "batch") and any(site.origin.how == "short-batch" for site in scene.sites):
        yield 2.4, "drop_last=True" if call.name == "DataLoader" else "drop_remainder=True"
    if re.match(r"Conv\dD|Conv\dDTranspose", call.name) and scene.code in ("window-size", "join-shape", "broadcast"):
        yield 2.2, 'padding="same"'
    if scene.code in ("dtype", "index-type") and call.name in (
        "zeros",
        "ones",
        "empty",
        "full",
        "tensor",
        "constant",
        "array",
    ):
        prefix = {"torch": "torch.", "tf": "tf.", "numpy": "np."}.get(dialect, "")
        yield from (
            (0.6, f"dtype={prefix}{dtype}") for dtype in ("float32", "int64") if call.step and dtype != call.step.dtype
        )


def use_sibling(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        words = [
            call.span.of(node)
            for node in ast.walk(call.node)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        for old, new, cost in _SIBLINGS:
            if call.name == old and (old != "view" or scene.code == "view-strides") and old != "softmax":
                yield call.candidate(cost, f"use {new}, not {old}", syntax.rename(call.span, new))
            for word in words:
                if word.text[1:-1] == old and (old != "softmax" or scene.code == "singleton-axis"):
                    yield call.candidate(
                        cost, f"use {new}, not {old}", [Edit.replace(word, word.text.replace(old, new))]
                    )
    if "loss" in scene.code or "label" in scene.code or scene.code == "dtype":
        yield from _other_loss(scene)


def _other_loss(scene: Scene) -> Iterator[Candidate]:
    """A loss is often chosen far from where it is used."""
    assert scene.finding.span is not None
    source = scene.finding.span.source
    for node in syntax.parents_in(source):
        word = (
            node.value
            if isinstance(node, ast.Constant)
            else syntax.name_of(node)
            if isinstance(node, ast.Name | ast.Attribute)
            else ""
        )
        for old, new, cost in (
            _SIBLINGS if isinstance(word, str) and re.search("entropy|Loss", word, re.IGNORECASE) else ()
        ):
            if word == old:
                span = Span(source, node)
                reason = f"the loss is {old}, which takes its targets in another form"
                yield Candidate(
                    cost + 0.2, f"use {new}, not {old}", [Edit.replace(span, span.text.replace(old, new))], span, reason
                )


def use_operator(scene: Scene) -> Iterator[Candidate]:
    """The elementwise product and the matrix product stand in for one another, and operands change sides."""
    node, place = scene.place.node, scene.place
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
        left, right = place.of(node.left), place.of(node.right)
        old, new = "*@" if isinstance(node.op, ast.Mult) else "@*"
        at = place.source.text.find(old, left.offsets[1], right.offsets[0])
        yield Candidate(
            1.8, f"use {new}, not {old}", [Edit(place.source, at, at + 1, new)] if at > 0 else [], place, ""
        )
    elif isinstance(node, ast.Call) and scene.code == "matmul-size" and len(node.args) == 2:
        left, right = map(place.of, node.args)
        if len({tuple(shape) for shape in scene.finding.shapes}) == 1 and not any(
            isinstance(n, ast.BinOp) for n in node.args
        ):
            yield Candidate(
                1.2, "multiply element by element", [Edit.replace(place, f"{left.text} * {right.text}")], place, ""
            )
    else:
        return
    if scene.code == "matmul-size":
        yield Candidate(2.3, "swap the two sides", syntax.swap(left, right), place, "")


def drop_call(scene: Scene) -> Iterator[Candidate]:
    for span, (step, distance) in sorted(scene.calls.items(), key=lambda item: item[1][1])[:MAX_CALLS]:
        name = syntax.name_of(span.node)
        droppable = _ONLY_REARRANGES.match(name) or (scene.code == "dtype" and name in _CASTS)
        subject = syntax.subject_of(span) if droppable else None
        if subject is not None:
            reason = step_reason(step) if step else ""
            yield Candidate(
                1.1 + 0.2 * min(distance, 8), f"leave out {name}", syntax.keep_only(span, subject), span, reason
            )


def change_index(scene: Scene) -> Iterator[Candidate]:
    """An index becomes a slice, which keeps its axis; two lists of positions select a block."""
    for span, (step, distance) in scene.calls.items():
        if not isinstance(span.node, ast.Subscript):
            continue
        parts, reason = syntax.spread([span.node.slice]), step_reason(step) if step else ""
        for part in map(span.of, parts):
            number = syntax.integer_in(part.node)
            if step is not None and (number is not None or isinstance(part.node, ast.Name)):
                end = f"{part.text} + 1" if number is None else number + 1 or ""
                yield Candidate(
                    1.3 + 0.2 * distance, "keep the axis", [Edit.replace(part, f"{part.text}:{end}")], span, reason
                )
        measures = syntax.name_of(span.node.value) in ("shape", "size", "get_shape", "as_list")
        for part in map(span.of, parts[:1] if measures else ()):
            for axis in (
                {0, 1, 2, -1} - {syntax.integer_in(part.node)} if syntax.integer_in(part.node) is not None else ()
            ):
                reason = f"this is the size of axis {part.text}"
                yield Candidate(
                    1.3 + 0.05 * (axis % 4), f"measure axis {axis}", [Edit.replace(part, str(axis))], span, reason
                )
        for left, right in pairwise(map(span.of, parts)):
            if left.text != right.text:
                title = f"swap {left.text} and {right.text} in the index"
                yield Candidate(1.5 + 0.2 * distance, title, syntax.swap(left, right), span, reason)
        numpy = syntax.modules_in(span.source).get("numpy")
        if (
            step is None
            and numpy
            and isinstance(span.node.slice, ast.Tuple)
            and not any(isinstance(p, ast.Slice) for p in parts)
        ):
            yield Candidate(
                0.5, "select rows and columns", syntax.wrap(span.of(span.node.slice), f"{numpy}.ix_({{}})"), span, ""
            )


def change_rank(scene: Scene) -> Iterator[Candidate]:
    """A declared shape gains or loses a last size of 1, or has its channels on the other side."""
    for call in calls_in(scene):
        declares = call.name in ("Input", "placeholder", "InputLayer")
        nodes = [k.value for k in call.node.keywords if k.arg in ("shape", "input_shape")] + call.node.args * declares
        for span in (call.span.of(node) for node in nodes if isinstance(node, ast.Tuple | ast.List) and node.elts):
            *others, last = (span.of(item).text for item in getattr(span.node, "elts", ()))
            shapes = [(2.0, [*others, last, "1"]), (2.0, others if last == "1" else []), (2.4, [last, *others])]
            for cost, sizes in [*shapes, (2.4, [*others[1:], last, *others[:1]])]:
                text = span.text[0] + ", ".join(sizes) + "," * (len(sizes) == 1 and span.text[0] == "(") + span.text[-1]
                if sizes and text != span.text:
                    yield call.candidate(cost, f"declare the shape {text}", [Edit.replace(span, text)])


MOVES = (change_rank, change_axis, change_pattern, switch_option, use_sibling, use_operator, drop_call, change_index)
