"""Moves on a call that had a say in the shapes: another axis, or no call at all."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.reasons import step_reason
from tensorcli.diagnose.scene import Candidate, Scene, changes_shape, reshaped_to, source_of
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.ops.suspicions.history import is_recurrent, written_axis
from tensorcli.shapes import Step, shape_text
from tensorcli.source import Edit, Span

MAX_CALLS = 40

REDUCES = re.compile(r"(reduce_\w+|sum|mean|a?max|a?min|std|var|prod|norm|median|argmax|argmin|logsumexp)$")
_TAKES_AXES = re.compile(
    r"(transpose|permute|Permute|swapaxes|moveaxis|(un)?squeeze|expand_dims|size|flatten|cat|(sparse_)?concat(enate)?"
    r"|(un)?stack|unbind|(log_)?softmax|(Log)?Softmax|Concatenate|gather|chunk|split|cumsum|append)$|" + REDUCES.pattern
)
_AXIS_KEYWORDS = ("dim", "axis", "perm", "axes", "start_dim", "reduction_indices", "dimension")
_ONLY_REARRANGES = re.compile(r"((un)?squeeze|expand_dims|transpose|permute|swapaxes|t|T|flatten|ravel)$")
_ABOUT_ARGUMENTS = ("permutation", "axis-range", "axis-repeated", "arguments", "argument-type")
_RELABELS = ("argmax", "one_hot", "to_categorical")
_CASTS = ("float", "double", "long", "int", "half", "astype", "cast")


class Call(NamedTuple):
    span: Span
    node: ast.Call
    name: str
    step: Step | None
    cost: float  # of its distance from the finding

    def candidate(
        self, cost: float, title: str, edits: list[Edit], remark: str, kind: str = "", neutral: bool = False
    ) -> Candidate:
        """`remark` says what is wrong with the call."""
        blamed = self.span.source.between(edits[0].start, edits[0].end) if edits else self.span
        reason = (
            f"{remark}: {step_reason(self.step)}"
            if self.step and source_of(self.step) and changes_shape(self.step)
            else remark
        )
        blamed = self.span if blamed.line == self.span.line else blamed
        return Candidate(
            cost + self.cost,
            title,
            edits,
            blamed,
            reason,
            kind=kind,
            repair=str([edit[1:] for edit in edits]) * neutral,
        )


def calls_in(scene: Scene) -> Iterator[Call]:
    for span, (step, distance) in islice(scene.calls.items(), MAX_CALLS):
        if isinstance(span.node, ast.Call):
            yield Call(span, span.node, syntax.name_of(span.node), step, Extra.DISTANCE * min(distance, 8))


def _rank_at(scene: Scene, call: Call) -> int:
    shapes = [step.shape for step in (call.step, *call.step.parents)] if call.step else scene.finding.shapes
    return max(map(len, shapes), default=2) + (call.step is None and call.name in ("expand_dims", "unsqueeze", "stack"))


def _axis_cost(scene: Scene, call: Call, old: int, new: int, rank: int) -> float | None:
    if scene.code == "singleton-axis" and (new == 0 or call.step is not None):
        return None  # the first axis is the batch, and the line above is not at fault
    if call.span == scene.place and scene.code == "axis-range":
        return Cost.OBVIOUS + Extra.ORDER * abs(new - (old if old >= 0 else 0))
    # Sizes that are nearly equal were meant to be equal, and not to be joined.
    sides = [size for size in scene.clash[:2] if isinstance(size, int)] if scene.clash else []
    if (
        scene.code == "join-shape"
        and call.span == scene.place
        and rank > 3
        and sides
        and 0 < max(sides) - min(sides) < 5 <= min(sides)
    ):
        return Cost.POSSIBLE if new == (1 if scene.dialect == "torch" else rank - 1) else None
    if scene.code == "channels" and call.name in ("cat", "concat", "concatenate") and old == 1 and rank == 4:
        return Cost.FAR_FETCHED  # joining the channels was meant, and the next layer must take them all
    at_fault = call.span == scene.place and scene.code in ("axis-repeated", "along-batch", "singleton-axis")
    return (
        (Cost.OBVIOUS if at_fault else Cost.PLAUSIBLE)
        + Extra.ORDER * (abs(new - 1) + (new == 0) / 5)
        + Extra.BATCH_AXIS * (new == 0 and old % max(rank, 1) != 1)
    )


def change_axis(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        nodes = [keyword.value for keyword in call.node.keywords if keyword.arg in _AXIS_KEYWORDS]
        takes_axes = _TAKES_AXES.match(call.name) and (call.name != "append" or not syntax.is_method(call.span))
        nodes += call.node.args[2:] if call.name in ("chunk", "split") else call.node.args if takes_axes else []
        if not nodes and call.span == scene.place and scene.code == "axis-range" and scene.clash:
            nodes = [node for node in syntax.spread(call.node.args) if syntax.integer_in(node) == scene.clash.left]
        axes = [call.span.of(node) for node in syntax.spread(nodes) if syntax.integer_in(node) is not None]
        rank, taken = _rank_at(scene, call), [syntax.integer_in(span.node) for span in axes]
        # Which axis to sum or join is the author's choice, unless there is no such axis.
        neutral = (call.span == scene.place and scene.code == "axis-range") or bool(_ONLY_REARRANGES.match(call.name))
        if len(axes) > 2 and not REDUCES.match(call.name):
            for left, right in pairwise(axes):
                order = [right if span == left else left if span == right else span for span in axes]
                if [syntax.integer_in(span.node) for span in order] == list(range(len(axes))):
                    continue  # the call would do nothing, and is better left out
                title = f"swap the axes {left.text} and {right.text}"
                yield call.candidate(
                    Cost.PLAUSIBLE, title, syntax.swap(left, right), "the axes are in the wrong order", neutral=True
                )
        for span, old in (
            zip(axes, taken) if len(axes) < 3 or len({*taken}) < len(taken) or REDUCES.match(call.name) else ()
        ):
            for new in (new for new in range(rank) if new not in taken and new - rank not in taken):
                if old is not None and (cost := _axis_cost(scene, call, old, new, rank)) is not None:
                    remark = f"{call.name} is given axis {old}, where axis {new} fits"
                    yield call.candidate(
                        cost, f"use axis {new}, not {old}", [Edit.replace(span, str(new))], remark, neutral=neutral
                    )
        if takes_axes and not axes and not re.search("transpose|[pP]ermute|size", call.name):
            yield from _add_axis(scene, call, rank)


def _add_axis(scene: Scene, call: Call, rank: int) -> Iterator[Candidate]:
    dialect = call.step.dialect if call.step and call.step.dialect else scene.dialect
    keyword = "start_dim" if call.name == "flatten" else "dim" if dialect == "torch" else "axis"
    axes: list[object] = [*range(1, rank), *[0] * (scene.code != "singleton-axis")]
    remark = f"{call.name} is given no axis"
    if call.name == "squeeze":
        shape = call.step.parents[0].shape if call.step and call.step.parents else next(iter(scene.finding.shapes), ())
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        axes = [*([ones[1:] if dialect == "tf" else tuple(ones[1:])] if len(ones) > 2 else []), *ones[::-1]]
        remark = "without an axis, squeeze drops every axis of size 1"
    for position, axis in enumerate(axes):
        cost = (
            Cost.OBVIOUS if call.name in ("squeeze", "softmax", "Softmax", "flatten") else Cost.PLAUSIBLE
        ) + Extra.ORDER * position
        cost -= Extra.TYPICAL * (call.name in ("cat", "concatenate", "argmax"))
        edits = syntax.with_argument(call.span, f"{keyword}={axis}")
        yield call.candidate(cost, f"give {call.name} its axis", edits, remark, neutral=call.name == "squeeze")


def take_last_layer(scene: Scene) -> Iterator[Candidate]:
    """`squeeze(0)` gives the state of a recurrent layer only while there is one layer."""
    for call in calls_in(scene):
        subject, step = syntax.subject_of(call.span), call.step
        idle = call.name == "squeeze" and written_axis(call.node) == 0 and step and not changes_shape(step)
        if idle and subject and step and any(map(is_recurrent, step.parents)):
            edits = [Edit.replace(call.span, syntax.wrapped(subject, "{}[-1]"))]
            reason = f"squeeze does nothing here, since axis 0 holds {step.shape[0]} states, one for each layer"
            yield Candidate(Cost.EVIDENT + call.cost, "take the state of the last layer", edits, call.span, reason)


def _undoing(name: str, step: Step | None) -> str:
    """The repair of leaving a call out. One that failed has no step, and may well state what its author expected."""
    if step is None or not step.parents or not _ONLY_REARRANGES.match(name):
        return ""
    return reshaped_to(step.parents[0].shape) if name in ("squeeze", "unsqueeze", "expand_dims") else f"no {name}"


def drop_call(scene: Scene) -> Iterator[Candidate]:
    for span, (step, distance) in islice(scene.calls.items(), MAX_CALLS) if scene.code != "singleton-axis" else ():
        name = syntax.name_of(span.node)
        relabels = name in _RELABELS and scene.code in ("loss-shape", "feed-shape", "feed-size", "rank")
        droppable = _ONLY_REARRANGES.match(name) or relabels or (scene.code == "dtype" and name in _CASTS)
        if scene.code == "all-pairs" and name in ("reshape", "view") and step and len(step.parents[0].shape) == 1:
            droppable = True
        # A call that fails is given the wrong arguments; only a squeeze may have nothing left to do.
        subject = (
            syntax.subject_of(span)
            if droppable and (span != scene.place or scene.code not in _ABOUT_ARGUMENTS)
            else None
        )
        if subject is not None:
            shapes = (
                f": it turns {shape_text(step.parents[0].shape)} into {shape_text(step.shape)}"
                if step and step.parents
                else ""
            )
            reason = f"{name} is not needed here{shapes * (name not in _CASTS)}"
            cost = Cost.PLAUSIBLE + Extra.DISTANCE * min(distance, 8) + Extra.ATYPICAL * relabels
            edits, repair = syntax.keep_only(span, subject), _undoing(name, step)
            yield Candidate(cost, f"leave out {name}", edits, span, reason, repair=repair)


MOVES = (change_axis, take_last_layer, drop_call)
