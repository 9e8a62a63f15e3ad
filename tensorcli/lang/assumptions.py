"""What the symbolic pass of a skipped loop assumed, and whether that holds for every pass.

A condition on the counter alone is tried for each of its values, and one pass is run for each way that such
conditions come out together. An assumption that a real pass makes too is about the data. Any other is unproved.
"""

from __future__ import annotations

import ast

from tensorcli.diagnostics import Diagnostic
from tensorcli.shapes import Symbol
from tensorcli.shapes.cases import witnesses
from tensorcli.shapes.conditions import Condition, Conditions
from tensorcli.source import Span
from tensorcli.values.data_sizes import is_lost_count

MAX_PASSES = 16  # that are tried for one skip

# Where the program itself asks, both answers have been followed. Elsewhere a rule asks, and went on with one.
_TESTS = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Name)


def _is_branch(condition: Condition) -> bool:
    node = condition.span and condition.span.node
    return isinstance(node, _TESTS) or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod))


class Assumed:
    """`left_open` is of a pass at `counter`. The loop's real passes have made assumptions at the places `usual`."""

    def __init__(self, left_open: Conditions, counter: Symbol, usual: set[Span | None]) -> None:
        self.left_open, self.counter = left_open, counter
        self.on_counter = [found for found in left_open.undecided if found.symbols == {counter}]
        self.others = [found for found in left_open.undecided if found.symbols != {counter}]
        self.decidable = {found.span for found in self.on_counter} - {found.span for found in self.others}
        self.unproved = left_open.assumed - usual - self.decidable

    def passes_to_try(self, count: int) -> list[int]:
        """Those of `count` passes that stand for all."""
        needed = [found for found in self.on_counter if found.span in self.left_open.assumed or not _is_branch(found)]
        conditions = self.on_counter if self.unproved else needed
        if not conditions:
            return []
        passes = witnesses(conditions, self.counter, count)
        if passes is None or len(passes) > MAX_PASSES:
            self.unproved |= {found.span for found in needed}
        return (passes or [])[:MAX_PASSES]

    def admit(self, passes: list[tuple[Conditions, set[Symbol]]]) -> None:
        """Passes that were tried are as good as real ones, except where any of them met the symbols of its guess."""
        met = {
            found.span
            for tried, guessed in passes
            for found in tried.undecided
            if found.symbols & guessed or any(map(is_lost_count, found.symbols))
        }
        self.unproved -= {span for tried, _ in passes for span in tried.assumed} - met

    def findings(self) -> list[Diagnostic]:
        message = "not checked for every pass, because the sizes here change from pass to pass of a long loop"
        places = sorted(filter(None, self.unproved), key=lambda span: span.start)
        return [Diagnostic("unsupported", "unknown-value", message, place) for place in places[:1]]

    def remaining(self) -> Conditions:
        """What is still open for a loop around this one."""
        rest = Conditions()
        rest.undecided = dict.fromkeys(self.others)
        rest.assumed = self.left_open.assumed - self.decidable - self.unproved
        return rest
