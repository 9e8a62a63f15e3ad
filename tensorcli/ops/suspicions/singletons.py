"""Softmax or argmax over an axis of size 1, whose result never changes."""

from __future__ import annotations

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.figures import Axes
from tensorcli.shapes import cursor, root_of
from tensorcli.source import Span
from tensorcli.values import Tensor, current, operand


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
    places = current().state(_Places).found
    root = root_of(x.shape[axis])
    one_query = x.rank > 2 and x.shape[-2:] == (1, 1)
    if x.shape[axis] != 1 or x.count == 1 or one_query or (root is not None and root.how == "short-batch"):
        places[cursor.span] = None
    elif cursor.span not in places:
        named = operand(x)
        message = f"{op} runs over axis {axis} of {named.name}, which has size 1, so every result is {outcome}"
        figure, hints = Axes(named, axis, "one element"), ["the result does not depend on the input"]
        places[cursor.span] = Diagnostic(
            "warning", "singleton-axis", message, cursor.span, operands=[named], figure=figure, hints=hints
        )
