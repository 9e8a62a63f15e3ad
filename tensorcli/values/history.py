"""What a run did, for judging an edit of its program."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tensorcli.shapes import Size, Step
from tensorcli.source import Span

MAX_ENTRIES = 3000

Scope = dict[str, int | Step]


class Agreement(NamedTuple):
    """Two sizes that had to be equal, and were."""

    left: Size
    right: Size
    span: Span | None


class History:
    """The first steps and agreements of a run, in their order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.agreements: list[Agreement] = []
        self.scopes: dict[ast.AST, list[Scope]] = {}  # for each function, from its first calls

    def note_step(self, step: Step) -> None:
        if len(self.steps) < MAX_ENTRIES:
            self.steps.append(step)

    def note_agreement(self, left: Size, right: Size, span: Span | None) -> None:
        if left is not right and len(self.agreements) < MAX_ENTRIES:
            self.agreements.append(Agreement(left, right, span))
