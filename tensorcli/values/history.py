"""What a run did, for judging an edit of its program."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tensorcli.diagnostics import Figure
from tensorcli.shapes import Size, Step
from tensorcli.source import Span
from tensorcli.source.tuples import NamedTuple

MAX_ENTRIES = 3000

Scope = dict[str, int | Step]


class Agreement(NamedTuple):
    """Two sizes that had to be equal, and were."""

    left: Size
    right: Size
    span: Span | None


class Assigned(NamedTuple):
    """One thing that a target was bound to. `shape` is as it is shown; for no tensor, it is a type's name or "?"."""

    target: Span
    value: object  # a tensor without its values, if there is one
    shape: str = ""
    sizes: Sequence[str] = ()
    figure: Figure | None = None


class History:
    """The first steps and agreements of a run, in their order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.agreements: list[Agreement] = []
        self.scopes: dict[ast.AST, list[Scope]] = {}  # for each function, from its first calls
        self.assigned: tuple[Assigned, ...] = ()  # only if the run is asked to annotate
        self.unsettled: dict[object, Assigned] = {}  # the latest of those, whose sizes may yet be fixed

    def note_step(self, step: Step) -> None:
        if len(self.steps) < MAX_ENTRIES:
            self.steps.append(step)

    def note_agreement(self, left: Size, right: Size, span: Span | None) -> None:
        if left is not right and len(self.agreements) < MAX_ENTRIES:
            self.agreements.append(Agreement(left, right, span))
