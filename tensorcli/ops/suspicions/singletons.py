"""Softmax or argmax over an axis of size 1, whose result never changes."""

from __future__ import annotations

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.suspicions.batches import examine_shares
from tensorcli.ops.suspicions.history import is_from_a_model, operand_of
from tensorcli.shapes import Step, root_of
from tensorcli.source import Span
from tensorcli.values import Tensor, current, operand, warn


class _Places:
    """A place is reported when the run ends, and only if its axis was 1 every time: a decoder starts with one step."""

    def __init__(self) -> None:
        self.found: dict[Span | None, Diagnostic | None] = {}
        current().at_end.append(self.report)

    def report(self) -> None:
        for diagnostic in filter(None, self.found.values()):
            current().emit(diagnostic)
        self.found.clear()


def examine_axis(x: Tensor, axis: int, op: str, outcome: str) -> None:
    if not x.rank:
        return
    if op != "argmax" and x.shape[axis] != 1:
        examine_shares(x, axis, op)
    places = current().state(_Places).found
    root = root_of(x.shape[axis])
    one_query = x.rank > 2 and x.shape[-2:] == (1, 1)
    if x.shape[axis] != 1 or x.count == 1 or one_query or (root is not None and root.how == "short-batch"):
        places[current().span] = None
    elif current().span not in places:
        named = operand(x)
        message = f"{op} runs over axis {axis} of {named.name}, which has size 1, so every result is {outcome}"
        figure, hints = Axes(named, axis, "one element"), ["the result does not depend on the input"]
        places[current().span] = Diagnostic(
            "warning", "singleton-axis", message, current().span, operands=[named], figure=figure, hints=hints
        )


def examine_classes(loss: Step) -> None:
    """A cross-entropy takes the softmax of its scores."""
    tables = [parent for parent in loss.parents if len(parent.shape) > 1]
    if any(table.shape[1:] != (1,) for table in tables):
        return
    for scores in [table for table in tables if is_from_a_model(table)][:1]:
        named = operand_of(scores, "the scores")
        message = f"this loss chooses among the classes of {named.name}, which has only 1, so it is always 0"
        hints = ["the model then learns nothing"]
        warn("singleton-axis", message, named, figure=Axes(named, 1, "one class"), hints=hints)
