"""Moves on what a tensor holds: its dtype, how its labels are written, and the order of its sparse entries."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.targets import Target, operand_targets, targets
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import table
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.ops.suspicions.history import ancestors, is_from_a_model, is_weight
from tensorcli.shapes import Step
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


def cast(scene: Scene) -> Iterator[Candidate]:
    met, methods = [operand.dtype for operand in scene.finding.operands if operand.dtype], table("spelling")["casts"]
    for target in _with_sources(scene) if scene.code in _ABOUT_DTYPES else ():
        own = target.step.dtype
        # Whole numbers can be cast back, but a model's scores or a quotient cannot.
        has_fractions = is_from_a_model(target.step) or target.step.op in ("truediv", "div", "divide")
        for position, dtype in enumerate(dict.fromkeys([*met, "float32", "int64", "bool"])):
            lossy = dtypes.is_float(own) and not dtypes.is_float(dtype)
            if own in (dtype, "string") or dtype not in methods or is_weight(target.step) or (lossy and has_fractions):
                continue
            cost = Cost.PLAUSIBLE + Extra.ORDER * position + Extra.SLIGHT * (dtype not in met)
            cost += Extra.CUTS_FRACTIONS * lossy + Extra.WIDER_DTYPE * (dtype == "float64")
            cost += (Extra.TO_BOOL + Extra.MISFIT * lossy) * (dtype == "bool")
            title, repair = f"cast {{}} to {dtype}", f"cast {target.name} to {dtype}" * ((own, dtype) in _KEEPS_VALUES)
            reason = f"and must be {dtype}" + ": float64 is NumPy's default" * (own == "float64" and not lossy)
            yield from target.wrapping(cost, title, reason, "cast", repair, dtype=dtype, method=methods[dtype])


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
        own, is_one_hot = target.step.shape, any(step.op in _ONE_HOT for step in ancestors(target.step))
        if len(own) > 1 and own[-1] != 1 and not _holds_labels(target.step) and _wants_classes(scene):
            reason = "with a score for each class, where the class itself is wanted"
            cost = Cost.EVIDENT + Extra.AT_THE_MAKER * (target.span == target.step.span)
            yield from target.wrapping(cost, "take the most likely class of {}", reason, "argmax")
        if not own or is_one_hot or not _holds_labels(target.step) or _wants_classes(scene):
            continue
        for count in (other[-1] for other in target.others if len(other) == len(own) + 1):
            reason = f"with class numbers, where one-hot rows of {count} are wanted"
            cost = Cost.DOUBTFUL + Extra.ONE_HOT_BY_HAND * (scene.dialect == "torch" or scene.code == "broadcast")
            for place in _whole(target) if isinstance(count, int) and count > 1 else ():
                whole = "" if dtypes.is_integer(place.step.dtype) else ".astype(int)"
                yield from place.wrapping(cost, "write {} one-hot", reason, "one-hot", classes=count, whole=whole)


def put_in_order(scene: Scene) -> Iterator[Candidate]:
    for target in targets(scene) if scene.code == "sparse-order" else ():
        title, reason = "put the entries of {} in order", "and its entries are not sorted"
        yield from target.wrapping(Cost.PLAUSIBLE, title, reason, "reorder", repair=title)


MOVES = (cast, relabel, put_in_order)
