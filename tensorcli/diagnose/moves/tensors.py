"""Moves on a tensor's axes: add or drop one of size 1, line them up, move them, or merge them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, zip_longest
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of, product_text
from tensorcli.diagnose.moves.targets import DENSE, Target, of_one_shape, operand_targets, split_targets, targets
from tensorcli.diagnose.scene import FEEDS, Candidate, Scene, is_same, reshaped_to
from tensorcli.diagnose.spelling import transposition
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.ops.suspicions.history import ancestors, is_recurrent
from tensorcli.shapes import Shape, all_known, equal, product, shape_text, size_text

ORDERS: dict[int, list[tuple[int, ...]]] = {
    2: [(1, 0)],
    3: [(0, 2, 1), (1, 0, 2), (2, 0, 1), (1, 2, 0)],
    4: [(0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3), (0, 1, 3, 2), (1, 0, 2, 3)],
    5: [(0, 4, 1, 2, 3), (0, 2, 3, 4, 1), (0, 2, 1, 3, 4)],
}
_NEEDS_NO_BATCH = re.compile(r"\A[\w.]*\.(fit|image)\b|\A[\w, (]*, *(c|ch|channels?|d|depth|_)\)? *=", re.IGNORECASE)
_MADE_UP = re.compile(r"^rand|normal|uniform")
_ABOUT_WIDTHS = ("channels", "norm-shape", "features", "reshape-size", "join-shape", "groups")
_BROADCASTS = ("broadcast", "loss-broadcast", "all-pairs", "crossed-axes")
_MOVES_AXES = ("transpose", "swap", "permute", "swapaxes", "T", "t")
_ABOUT_WRITTEN_AXES = ("axis-range", "axis-repeated", "permutation", "index-count", "index-range")
_NOT_ABOUT_AXES = {
    *("dtype", "index-type", "cast-value", "sparse-order", "view-strides", "uninitialized", "feed-missing"),
    *("mixed-axes", "batch-changed", "singleton-axis", "squeezed-batch", "crossed-axes"),
    *("static-size", "not-scalar", "label-range", "sample-count", "collate", "argument-type", "attribute"),
}


class Change(NamedTuple):
    shape: Shape
    cost: float
    title: str
    reason: str
    action: str
    arguments: Mapping[str, object]


def _fits(shape: Shape, other: Shape, start: int = 0) -> bool:
    return len(shape) == len(other) and all(equal(*pair) is not False for pair in zip(shape[start:], other[start:]))


def _misfit(scene: Scene, target: Target, shape: Shape) -> float | None:
    """The extra cost of giving the target this shape, or None if that cannot be what was meant."""
    if any(_fits(shape, other, scene.code == "input-shape") for other in target.others):
        return -Extra.SAME_SHAPE
    if scene.code in FEEDS and target.others:
        return None
    if scene.code in _BROADCASTS and target.others:
        pairs = list(zip_longest(shape[::-1], target.others[0][::-1], fillvalue=1))
        if any(1 not in pair and equal(*pair) is False for pair in pairs):
            return None
        # Stretching both sides makes a table of all pairs, which is meant only between sets of vectors.
        if any(a == 1 != b for a, b in pairs) and any(b == 1 != a for a, b in pairs):
            return Extra.SLIGHT if pairs[0][0] == pairs[0][1] != 1 and shape[0] != 1 else None
        return 0
    return 0 if not target.others or any(len(other) == len(shape) for other in target.others) else Extra.SECOND_CHOICE


def _repair(scene: Scene, target: Target, change: Change) -> str:
    """Merging axes or taking a step is a design, and so is making another axis the batch."""
    if scene.code in _ABOUT_WRITTEN_AXES:
        return ""
    if change.action in _MOVES_AXES:
        keeps_batch = change.shape[0] is target.step.shape[0] or scene.code == "matmul-size"
        # Sizes in the wrong order in a reshape have mixed the elements already.
        reshaped = any(step.op in syntax.RESHAPES for step in of_one_shape(target.step))
        # So may those of made-up data be, which is the other reading.
        written = reshaped or (not target.step.parents and _MADE_UP.search(target.step.op))
        # Nothing tells which of two operands that meet element by element has its axes in the right order.
        written = written or scene.code in (*_BROADCASTS, "join-shape")
        # A tensor and a gate that was computed from it may be meant to meet in that way too.
        alike = {operand.step for operand in scene.finding.operands if operand.shape == target.step.shape}
        written = written or bool((alike - {target.step}).intersection(ancestors(target.step)))
        return f"{change.title.format(target.name)} {change.arguments}" if keeps_batch and not written else ""
    if change.action == "squeeze" and change.arguments["axis"] == 0 and len(change.shape) > 1:
        return ""  # it may be a batch of one
    same = [size for size in change.shape if size != 1] == [size for size in target.step.shape if size != 1]
    return reshaped_to(change.shape) if same and "-1" not in str(change.arguments.get("parts")) else ""


def _compensates(target: Target, change: Change) -> bool:
    step = target.step
    if change.action in _MOVES_AXES:
        return step.op in _MOVES_AXES
    return step.op in ("unsqueeze", "expand_dims") and len(change.shape) < len(step.shape)


def _offer(scene: Scene, target: Target, change: Change) -> Iterator[Candidate]:
    misfit = _misfit(scene, target, change.shape)
    if misfit is None:
        return
    outcome = ""
    if scene.code in FEEDS and target.others and not target.span.source.python:
        bound = [f"{size_text(a)} = {b}" for a, b in zip(target.others[0], change.shape) if not isinstance(a, int)]
        outcome = f"gives {', '.join(bound)}" * bool(bound)
    cost, repair = change.cost + misfit, _repair(scene, target, change)
    # An axis of size 1 fits almost anywhere, so something must ask for it: a rank, or the very shape of a partner.
    # Between two layers, either may be the one for the wrong rank.
    # Data that is made from its sizes may have lost any one of them, and not only a 1.
    is_made_up = any(not step.parents for step in of_one_shape(target.step))
    is_asked = misfit < 0 or (scene.code in ("rank", "input-shape") and target.step.layer is None and not is_made_up)
    if len(change.shape) > len(target.step.shape) and not is_asked:
        repair = ""
    if target.step.op == "softmax" and len(change.shape) == len(target.step.shape):
        repair = ""  # another axis would then sum to 1
    is_data = scene.finding.severity == "warning" and bool(target.step.name) and not target.step.parents
    cost += Extra.COMPENSATES * _compensates(target, change) + Extra.ATYPICAL * is_data
    cost += Extra.WRITTEN_AXIS * (scene.code in ("index-count", "index-range"))
    for made in target.wrapping(cost, change.title, change.reason, change.action, repair, **change.arguments):
        yield made._replace(outcome=outcome)


def _with_a_one(shape: Shape) -> Iterator[Change]:
    rank = len(shape)
    for axis in dict.fromkeys((0, rank, 1)) if 0 < rank < 6 else ():
        new = (*shape[:axis], 1, *shape[axis:])
        reason = f"{'one sample without a batch axis' if axis == 0 else 'one axis short'}: it must be {shape_text(new)}"
        arguments: dict[str, object] = {"axis": -1 if axis == rank > 1 else axis}
        cost = Cost.UNLIKELY + Extra.ORDER * bool(axis)
        yield Change(new, cost, "add an axis of size 1 to {}", reason, "expand", arguments)
    placings = {"None, None": (1, 1, *shape), "None, ..., None": (1, *shape, 1), "..., None, None": (*shape, 1, 1)}
    for parts, new in placings.items() if rank == 2 else ():
        reason = f"two axes short: it must be {shape_text(new)}"
        yield Change(new, Cost.FAR_FETCHED, "add two axes of size 1 to {}", reason, "index", {"parts": parts})


def _with_fewer_axes(scene: Scene, target: Target) -> Iterator[Change]:
    shape, rank = target.step.shape, len(target.step.shape)
    for axis in (axis for axis in range(rank) if shape[axis] == 1):
        new = shape[:axis] + shape[axis + 1 :]
        reason = f"with a spare axis of size 1: it must be {shape_text(new)}"
        yield Change(new, Cost.UNLIKELY, f"drop axis {axis} of {{}}", reason, "squeeze", {"axis": axis})
    dense = target.user is not None and bool(DENSE.fullmatch(target.user.op))
    if rank > 2 and isinstance(rest := product(shape[1:]), int):
        cost = Cost.UNLIKELY if dense or scene.code in FEEDS else Cost.LAST_RESORT
        cost = Cost.EVIDENT if scene.clash is not None and rest in scene.clash[:2] else cost
        reason = f"and each sample must be one row of {product_text(rest)}"
        yield Change((shape[0], rest), cost, "flatten each sample of {}", reason, "flatten", {"rest": rest})
    if rank > 1 and any(len(other) < 3 for other in target.others):
        yield Change((product(shape),), Cost.FAR_FETCHED, "flatten {}", "and must be flat", "reshape", {"shape": -1})
    if rank == 3 and any(map(is_recurrent, islice(ancestors(target.step), 4))):
        reason = "with a row for every step or layer, where one for each sample is wanted"
        cost = Cost.POSSIBLE if dense else Cost.UNLIKELY
        yield Change((shape[0], shape[2]), cost, "take the last step of {}", reason, "index", {"parts": ":, -1"})
        if any(other[:1] == shape[1:2] for other in target.others):
            yield Change(shape[1:], Cost.UNLIKELY, "take the last of {}", reason, "index", {"parts": -1})


def change_rank(scene: Scene) -> Iterator[Candidate]:
    # A layer that expects a 1 where there is none has lost that very axis.
    lost = scene.code in ("features", "channels") and any(not site.side and site.size == 1 for site in scene.sites[:1])
    for target in targets(scene) if scene.code not in _NOT_ABOUT_AXES else ():
        shape, others = target.step.shape, target.others
        sets_of_vectors = (
            scene.code == "broadcast" and len(shape) == 2 and [other[1:] for other in others] == [shape[1:]]
        )
        agree = bool(scene.clash and others) and all(len(other) == len(shape) for other in others)
        extra = Extra.TELLING * (agree and scene.code != "mask-shape" and not sets_of_vectors)
        # A first axis that matches the other side's is the batch already, and a lone image lacks its channels.
        batched = any(other[:1] == shape[:1] for other in others) or bool(_NEEDS_NO_BATCH.search(scene.place.text))
        # An axis of size 1 ends a clash of widths only by moving the one that is wanted into its place.
        in_vain = (
            scene.clash and scene.code in _ABOUT_WIDTHS and not all(size in (1, *shape) for size in scene.clash[:2])
        )
        for change in () if in_vain else _with_a_one(shape):
            in_front = Extra.SECOND_CHOICE * (batched or scene.code == "index-count")
            cost = change.cost + extra + (in_front if change.shape[0] == 1 else -Extra.LOST_AXIS * lost)
            yield from _offer(scene, target, change._replace(cost=cost))
        for change in _with_fewer_axes(scene, target):
            yield from _offer(scene, target, change._replace(cost=change.cost + extra))


def _placings(shape: Shape, other: Shape) -> Iterator[Sequence[int]]:
    """The axes of `other` that those of `shape` may be, the ones of the same origin first."""
    found = [
        axes for axes in combinations(range(len(other)), len(shape)) if _fits(shape, tuple(other[a] for a in axes))
    ]
    return iter(sorted(found, key=lambda axes: (-sum(is_same(other[a], b) for a, b in zip(axes, shape)), -axes[-1])))


def line_up(scene: Scene) -> Iterator[Candidate]:
    """Axes of size 1 put each axis of the smaller operand under its own axis of the larger one."""
    for target in operand_targets(scene) if scene.code in _BROADCASTS and scene.code != "all-pairs" else ():
        shape, other = target.step.shape, next(iter(target.others), ())
        for axes in islice(_placings(shape, other), 2) if 0 < len(shape) < len(other) else ():
            parts = [":" if axis in axes else "None" for axis in range(axes[0], len(other))]
            if "None" in parts:
                new = tuple(other[axis] if axis in axes else 1 for axis in range(axes[0], len(other)))
                reason = f"and shapes line up from the right: against {shape_text(other)} it must be {shape_text(new)}"
                cost = Cost.POSSIBLE + Extra.MISFIT * isinstance(scene.place.node, ast.Compare)
                title, index = "line up the axes of {}", ", ".join(parts)
                yield from target.wrapping(cost, title, reason, "index", reshaped_to(new), parts=index)


def permute(scene: Scene) -> Iterator[Candidate]:
    is_open = scene.code not in _NOT_ABOUT_AXES and not scene.has_channels_in_place
    for target in (*targets(scene), *split_targets(scene)) if is_open else ():
        old = target.step.shape
        holds_both = scene.clash is not None and all(size in old for size in scene.clash[:2])
        holds_both |= scene.code == "pattern" and len(old) == 4 and old[3] in (1, 3) and old[1] not in (1, 3)
        for position, order in enumerate(ORDERS.get(len(old), ())):
            shape = tuple(old[axis] for axis in order)
            if shape == old or (target.others and scene.clash and not holds_both and len(old) > 3):
                continue
            cost = (Cost.POSSIBLE if holds_both else Cost.FAR_FETCHED) + Extra.ORDER * position
            cost += Extra.SECOND_CHOICE * (order[0] != 0 and len(old) > 2)
            if scene.code == "loss-shape" and order[:2] == (0, len(old) - 1) and scene.dialect == "torch":
                cost -= Extra.TYPICAL  # its losses read the classes on axis 1
            if scene.code == "matmul-size" and order[-2:] == (len(old) - 1, len(old) - 2):
                cost = Cost.PLAUSIBLE if holds_both else cost
                # Batches of rows are compared row by row, as queries with keys.
                left = scene.lineages and target.step is scene.lineages[0][0]
                cost += Extra.ATYPICAL * bool(left and len(old) > 2 and target.others == [old]) * 3
            if scene.code in _BROADCASTS and target.others and not any(_fits(shape, other) for other in target.others):
                cost += Extra.SAME_SHAPE
            title = "transpose {}" if len(old) == 2 else f"move the axes of {{}}, to {shape_text(shape)}"
            reason = f"with its axes in the wrong order: it must be {shape_text(shape)}"
            if len(old) == 4 and order in ORDERS[4][:2] and holds_both:
                reason = f"with the channels {'last' if order[1] == 3 else 'first'}: it must be {shape_text(shape)}"
            yield from _offer(scene, target, Change(shape, cost, title, reason, *transposition(order, target.dialect)))


def unflatten(scene: Scene) -> Iterator[Candidate]:
    """Flat samples take the shape that a model declares, or the one that their length is written as."""
    for target in operand_targets(scene) if scene.code in (*FEEDS, "rank", "channels") else ():
        old = target.step.shape
        if len(old) != 2:
            continue
        for sample in [other[1:] for other in target.others] if scene.code in FEEDS else [tuple(factors_of(old[1]))]:
            if len(sample) > 1 + (1 in sample) and all_known(sample) and old[1] == product(sample):
                reason = f"and each row must be unfolded: {old[1]} = {' × '.join(map(str, sample))}"
                sizes: dict[str, object] = {"shape": ", ".join(map(str, (-1, *sample)))}
                change = Change((old[0], *sample), Cost.UNLIKELY, "reshape {}", reason, "reshape", sizes)
                yield from _offer(scene, target, change)


MOVES = (change_rank, line_up, permute, unflatten)
