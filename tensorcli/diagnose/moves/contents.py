"""Moves on what a tensor holds: its dtype, how its labels are written, and the order of its sparse entries."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.targets import Target, operand_targets, targets
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.spelling import TORCH_CASTS, template
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.ops.suspicions.history import ancestors, is_from_a_model, is_weight
from tensorcli.shapes import Step
from tensorcli.source import Edit
from tensorcli.values import dtypes

_ABOUT_DTYPES = ("dtype", "index-type", "argument-type", "feed-type")
_ABOUT_LABELS = ("loss-shape", "feed-shape", "feed-size", "rank", "shape-mismatch", "broadcast", "dtype", "index-type")
_CONVERTS = ("from_numpy", "tensor", "as_tensor", "Tensor", "constant", "convert_to_tensor")
# Floats may be rounded to the precision that models work in, but no fraction is cut off and no count becomes a flag.
_KEEPS_VALUES = {("float64", "float32"), ("bool", "float32"), ("int32", "int64"), ("uint8", "int64")}
_ONE_HOT = ("one_hot", "to_categorical", "eye")


def _with_sources(scene: Scene) -> Iterator[Target]:
    """Each operand, and the place where it got its dtype or came into its framework."""
    yield from operand_targets(scene)
    for lineage in scene.lineages:
        kept = [step for step in lineage if (step.dtype, step.dialect) == (lineage[0].dtype, lineage[0].dialect)]
        first = kept[-1]
        if first is not lineage[0] and first.span and isinstance(first.span.node, ast.Call) and first.op in _CONVERTS:
            yield Target(first.span, first, -Extra.ORDER, [])


def _is_quotient(step: Step) -> bool:
    return step.op in ("truediv", "div", "divide")


def cast(scene: Scene) -> Iterator[Candidate]:
    met = [operand.dtype for operand in scene.finding.operands if operand.dtype]
    for target in _with_sources(scene) if scene.code in _ABOUT_DTYPES else ():
        own = target.step.dtype
        if own == "string" or is_weight(target.step):
            continue
        for position, dtype in enumerate(dict.fromkeys([*met, "float32", "int64", "bool"])):
            if dtype != own and dtype in TORCH_CASTS:
                lossy = dtypes.is_float(own) and not dtypes.is_float(dtype)
                # Whole numbers can be cast back, but a model's scores or a quotient cannot.
                cost = (
                    Cost.PLAUSIBLE
                    + Extra.ORDER * position
                    + Extra.SLIGHT * (dtype not in met)
                    + lossy
                    * (
                        Extra.CUTS_FRACTIONS
                        + Extra.CUTS_SCORES * (is_from_a_model(target.step) or _is_quotient(target.step))
                    )
                )
                cost += (dtype == "float64") * Extra.WIDER_DTYPE + (dtype == "bool") * (
                    Extra.TO_BOOL + Extra.MISFIT * dtypes.is_float(own)
                )
                repair = f"cast {target.name} to {dtype}" if (own, dtype) in _KEEPS_VALUES else ""
                reason = f"and must be {dtype}" + ": float64 is NumPy's default" * (own == "float64" and not lossy)
                yield from target.wrapping(
                    cost, f"cast {{}} to {dtype}", reason, "cast", repair, dtype=dtype, method=TORCH_CASTS[dtype]
                )


def _holds_labels(step: Step) -> bool:
    while not dtypes.is_integer(step.dtype) and len(step.parents) == 1:
        step = step.parents[0]
    return dtypes.is_integer(step.dtype)


def _wants_classes(scene: Scene) -> bool:
    node = scene.place.node
    compared = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
    named = syntax.name_of(node) in ("eq", "equal", "not_equal", "confusion_matrix", "accuracy_score", "accuracy")
    return compared or named or scene.code == "index-type"


def _whole(target: Target) -> Iterator[Target]:
    """The array that a batch of labels is sliced from, where it is made, and then the target itself."""
    node, parents = target.span.node, target.step.parents
    if isinstance(node, ast.Subscript) and parents and len(parents[0].shape) == len(target.step.shape):
        defined = syntax.definition_of(target.span)
        if defined is not None and isinstance(getattr(next(syntax.around(defined)), "targets", [0])[0], ast.Name):
            yield Target(defined, parents[0], -Extra.ORDER, target.others)
    yield target


def relabel(scene: Scene) -> Iterator[Candidate]:
    for target in operand_targets(scene) if scene.code in _ABOUT_LABELS else ():
        own = target.step.shape
        if len(own) > 1 and own[-1] != 1 and not _holds_labels(target.step) and _wants_classes(scene):
            reason = "with a score for each class, where the class itself is wanted"
            yield from target.wrapping(
                Cost.EVIDENT + Extra.AT_THE_MAKER * (target.span == target.step.span),
                "take the most likely class of {}",
                reason,
                "argmax",
            )
        elif len(own) > 1 and any(step.op in _ONE_HOT for step in ancestors(target.step)):
            reason = "which is one-hot, where class numbers are wanted"
            yield from target.wrapping(Cost.REMOTE, "turn the one-hot {} into class numbers", reason, "argmax")
        for other in target.others if own and _holds_labels(target.step) and not _wants_classes(scene) else ():
            if (
                len(other) == len(own) + 1
                and not any(step.op in _ONE_HOT for step in ancestors(target.step))
                and isinstance(other[-1], int)
                and other[-1] > 1
            ):
                reason = f"with class numbers, where one-hot rows of {other[-1]} are wanted"
                cost = Cost.DOUBTFUL + Extra.ONE_HOT_BY_HAND * (scene.dialect == "torch" or scene.code == "broadcast")
                for place in _whole(target):
                    whole = "" if dtypes.is_integer(place.step.dtype) else ".astype(int)"
                    yield from place.wrapping(
                        cost, "write {} one-hot", reason, "one-hot", classes=other[-1], whole=whole
                    )


def decide_by_threshold(scene: Scene) -> Iterator[Candidate]:
    """One score for each sample is a class by its size, and a column of labels is one already."""
    for target in operand_targets(scene) if scene.code == "singleton-axis" else ():
        if syntax.name_of(scene.place.node) != "argmax" or target.span != syntax.subject_of(scene.place):
            continue
        step, dialect = target.step, target.dialect
        if not is_from_a_model(step):
            title, text = "take the column as it is", template("squeeze", dialect, scene.place, axis=1)
        else:
            chances = any(word.lower() == "sigmoid" for _, word in syntax.words_in(scene.place))
            limit = 0.5 if chances else 0
            title, text = f"compare the score with {limit}", template("threshold", dialect, scene.place, limit=limit)
        if text is not None and isinstance(target.span.node, syntax.ATOMS):
            yield Candidate(
                Cost.EVIDENT, title, [Edit.replace(scene.place, text.replace("{}", target.span.text))], scene.place
            )


@neutral
def put_in_order(scene: Scene) -> Iterator[Candidate]:
    for target in targets(scene) if scene.code == "sparse-order" else ():
        yield from target.wrapping(
            Cost.PLAUSIBLE, "put the entries of {} in order", "and its entries are not sorted", "reorder"
        )


MOVES = (cast, relabel, decide_by_threshold, put_in_order)
