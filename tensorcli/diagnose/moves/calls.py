"""Moves on a call that had a say in the shapes: another axis, a kept one, or no call at all."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.reasons import step_reason
from tensorcli.diagnose.scene import Candidate, Scene, changes_shape, reshaped_to, source_of
from tensorcli.diagnose.weights import Cost, Extra, Limit, Naming
from tensorcli.shapes import Step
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
_KEEP_ALL = ("cat", "concat", "concatenate", "stack", "chunk", "split", "size")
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
        reshapes = self.step and source_of(self.step) and changes_shape(self.step)
        reason = f"{remark}: {step_reason(self.step)}" if self.step and reshapes else remark
        blamed = self.span if blamed.line == self.span.line else blamed
        repair = str([edit[1:] for edit in edits]) * neutral
        return Candidate(cost + self.cost, title, edits, blamed, reason, kind=kind, repair=repair)


def calls_in(scene: Scene) -> Iterator[Call]:
    for span, (step, distance) in islice(scene.calls.items(), MAX_CALLS):
        # `self.norm(x)` only has the name of a function. What a layer does is set where it is made.
        if isinstance(span.node, ast.Call) and not (step and step.layer not in (None, span) and step.span == span):
            yield Call(span, span.node, syntax.name_of(span.node), step, Extra.DISTANCE * min(distance, 8))


def _rank_at(scene: Scene, call: Call) -> int:
    shapes = [step.shape for step in (call.step, *call.step.parents)] if call.step else scene.finding.shapes
    return max(map(len, shapes), default=2) + (call.step is None and call.name in ("expand_dims", "unsqueeze", "stack"))


def _was_squeezed(scene: Scene) -> bool:
    return any(step.op == "squeeze" for step, distance in scene.steps.items() if not distance)


def _axis_cost(scene: Scene, call: Call, old: int, new: int, rank: int) -> float:
    if scene.code == "singleton-axis" and (new == 0 or call.step is not None):
        return Limit.OFFERED * 2  # the first axis is the batch, and the line above is not at fault
    if call.span == scene.place and scene.code == "axis-range":
        return Cost.CERTAIN + Extra.ORDER * abs(new - max(old, 0)) + Extra.TELLING * _was_squeezed(scene)
    # Joining the channels was meant, and the next layer must take them all.
    channels = 1 if scene.dialect == "torch" else 3
    usual = old % 4 == channels if rank == 4 else (rank, old, scene.code) == (3, 1, "channels")
    joins_channels = call.name.startswith(("cat", "concat")) and usual
    cost = Naming.AXIS + Extra.ORDER * min(abs(new - 1), rank - 1 - new) + Extra.MISFIT * joins_channels
    cost += Extra.USUAL_AXIS * (call.name in ("chunk", "split") and old in (-1, channels if rank == 4 else -1))
    return cost + Extra.BATCH_AXIS * (new == 0 and old % max(rank, 1) != 1)


def change_axis(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene):
        nodes = [keyword.value for keyword in call.node.keywords if keyword.arg in _AXIS_KEYWORDS]
        takes_axes = _TAKES_AXES.match(call.name) and (call.name != "append" or not syntax.is_method(call.span))
        first = (1 if syntax.is_method(call.span) else 2) * (call.name in ("chunk", "split"))
        nodes += call.node.args[first:] if takes_axes else []
        if not nodes and call.span == scene.place and scene.code == "axis-range" and scene.clash:
            nodes = [node for node in syntax.spread(call.node.args) if syntax.integer_in(node) == scene.clash.left]
        axes = [call.span.of(node) for node in syntax.spread(nodes) if syntax.integer_in(node) in range(-9, 10)]
        rank, taken = _rank_at(scene, call), [syntax.integer_in(span.node) for span in axes]
        # Which axis to sum is the author's choice, unless there is no such axis.
        missing = call.span == scene.place and scene.code == "axis-range"
        merges = call.name == "flatten" and len(axes) > 1  # which axes become one is a design too
        is_lost = _was_squeezed(scene) or (rank == 1 and any(step.parents for step in scene.steps))
        neutral = (missing and not is_lost) or bool(_ONLY_REARRANGES.match(call.name) and not merges)
        if len(axes) > 2 and not REDUCES.match(call.name):
            # The sizes of a reshape just before may as well be the ones in the wrong order.
            reshaped = call.step and any(parent.op in syntax.RESHAPES for parent in call.step.parents)
            for left, right in pairwise(axes):
                order = [right if span == left else left if span == right else span for span in axes]
                if [syntax.integer_in(span.node) for span in order] == list(range(len(axes))):
                    continue  # the call would do nothing, and is better left out
                title = f"swap the axes {left.text} and {right.text}"
                remark = "the axes are in the wrong order"
                yield call.candidate(Naming.AXIS, title, syntax.swap(left, right), remark, neutral=not reshaped)
        one_by_one = len(axes) < 3 or scene.code in _ABOUT_ARGUMENTS or REDUCES.match(call.name)
        for span, old in zip(axes, taken) if one_by_one else ():
            for new in (new for new in range(rank) if new not in taken and new - rank not in taken):
                if old is not None:
                    cost = _axis_cost(scene, call, old, new, rank)
                    new = -1 if new == rank - 1 and (old < 0 or rank > 3) else new
                    remark = f"{call.name} is given axis {old}, where axis {new} fits"
                    title, edits = f"use axis {new}, not {old}", [Edit.replace(span, str(new))]
                    usual = call.name in _KEEP_ALL and new != 0 and cost < Cost.PLAUSIBLE
                    made = call.candidate(cost, title, edits, remark, neutral=neutral or usual)
                    yield made._replace(guessed=not neutral)
        if takes_axes and not axes and not re.search("transpose|[pP]ermute|size", call.name):
            yield from _add_axis(scene, call, rank)


def _add_axis(scene: Scene, call: Call, rank: int) -> Iterator[Candidate]:
    dialect = call.step.dialect if call.step and call.step.dialect else scene.dialect
    keyword = "start_dim" if call.name == "flatten" else "dim" if dialect == "torch" else "axis"
    inner = [-1, *range(1, rank - 1)] if rank > 2 else [*range(1, rank)]
    axes: list[object] = [*inner, *[0] * (scene.code != "singleton-axis")]
    remark = f"{call.name} is given no axis"
    if call.name == "squeeze":
        shape = call.step.parents[0].shape if call.step and call.step.parents else next(iter(scene.finding.shapes), ())
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        axes = [*([ones[1:] if dialect == "tf" else tuple(ones[1:])] if len(ones) > 2 else []), *ones[::-1]]
        remark = "without an axis, squeeze drops every axis of size 1"
    for position, axis in enumerate(axes):
        expected = call.name in ("squeeze", "softmax", "Softmax", "flatten", "cat", "concatenate", "argmax", "chunk")
        cost = (Cost.OBVIOUS if expected else Cost.PLAUSIBLE) + Extra.ORDER * position
        edits = syntax.with_argument(call.span, f"{keyword}={axis}")
        made = call.candidate(cost, f"give {call.name} its axis", edits, remark, neutral=True)
        yield made._replace(guessed=call.name != "squeeze")


def _undoing(name: str, step: Step | None) -> str:
    """The repair of leaving a call out. One that failed has no step, and may well state what its author expected."""
    if step is None or not step.parents or not _ONLY_REARRANGES.match(name):
        return ""
    return reshaped_to(step.parents[0].shape) if name in ("squeeze", "unsqueeze", "expand_dims") else f"no {name}"


def drop_call(scene: Scene) -> Iterator[Candidate]:
    may_help = scene.code not in ("singleton-axis", "view-strides")
    for span, (step, distance) in islice(scene.calls.items(), MAX_CALLS) if may_help else ():
        name = syntax.name_of(span.node)
        relabels = name in _RELABELS and scene.code in ("loss-shape", "feed-shape", "feed-size", "rank")
        droppable = _ONLY_REARRANGES.match(name) or relabels or (scene.code == "dtype" and name in _CASTS)
        if scene.code == "all-pairs" and name in ("reshape", "view") and step and len(step.parents[0].shape) == 1:
            droppable = True
        # A call that fails is given the wrong arguments; only a squeeze may have nothing left to do.
        misused = span == scene.place and scene.code in _ABOUT_ARGUMENTS
        subject = syntax.subject_of(span) if droppable and not misused else None
        if subject is not None:
            reason = f"{name} is not needed here" + (f": {step_reason(step)}" if step and step.parents else "")
            cost = Cost.PLAUSIBLE + Extra.DISTANCE * min(distance, 8) + Extra.ATYPICAL * relabels
            edits, repair = syntax.keep_only(span, subject), _undoing(name, step)
            recast = step if name in _CASTS else None
            yield Candidate(cost, f"leave out {name}", edits, span, reason, tensor=recast, repair=repair)


def keep_axis(scene: Scene) -> Iterator[Candidate]:
    for span, (step, distance) in scene.calls.items():
        drops = step and step.parents and len(step.shape) < len(step.parents[0].shape)
        if not (step and drops and isinstance(span.node, ast.Subscript)):
            continue
        parts = syntax.spread([span.node.slice])
        for axis, part in enumerate(map(span.of, parts)):
            if (number := syntax.integer_in(part.node)) is not None or isinstance(part.node, ast.Name):
                end = f"{part.text} + 1" if number is None else number + 1 or ""
                edits, cost = [Edit.replace(part, f"{part.text}:{end}")], Cost.PLAUSIBLE + Extra.DISTANCE * distance
                reason = f"an index drops its axis, and a slice keeps it: {step_reason(step)}"
                plain = number is not None and all(isinstance(other, ast.Slice) for other in parts[:axis])
                repair = reshaped_to((*step.shape[:axis], 1, *step.shape[axis:])) * plain
                yield Candidate(cost, "keep the axis", edits, span, reason, repair=repair)
                if len(parts) == 1 and step.shape and number is None:
                    reason = f"this index is on the wrong axis: {step_reason(step)}"
                    yield Candidate(
                        cost + Extra.SECOND_CHOICE, "index axis 1", syntax.wrap(part, ":, {}"), span, reason
                    )


MOVES = (keep_axis, change_axis, drop_call)
