"""What an edited program does when it runs: what it needs to be true by accident, and what work it no longer does."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tensorcli.diagnose.syntax import around, call_around, integer_in, is_in_function, spread
from tensorcli.diagnose.weights import FAULTS, Extra
from tensorcli.ops.suspicions.identities import Axes, is_elementwise
from tensorcli.shapes import Step, product, root_of
from tensorcli.source import Edit
from tensorcli.values.history import Agreement, History

_MEANT_TO_RESHAPE = re.compile(r"getitem|squeeze|flatten|view|reshape|repeat\w*|tile|expand|cat|concat\w*|chunk|split")
_SLIDES = re.compile(r"conv(?!ert)|pool", re.IGNORECASE)


def _starts_at_zero(node: ast.AST) -> bool:
    """`x[0:]` is what is left of a slice that was meant to drop something."""
    cuts = (
        part for part in spread([node.slice] if isinstance(node, ast.Subscript) else []) if isinstance(part, ast.Slice)
    )
    return any(cut.lower and integer_in(cut.lower) == 0 and not (cut.upper or cut.step) for cut in cuts)


def _faults_of(step: Step, axes: Axes) -> Iterator[str]:
    given = step.parents[0].shape
    if step.shape == given and _MEANT_TO_RESHAPE.fullmatch(step.op):
        yield "dodged" if step.span and _starts_at_zero(step.span.node) else "idle"
    if any(map(axes.is_batch, given)) and not any(map(axes.is_batch, step.shape)) and step.shape:
        yield "lost batch"
    if step.layer is not None and any(map(axes.is_batch, given[1:])):
        yield "moved batch"
    if is_elementwise(step) and all(product(parent.shape) != product(step.shape) for parent in step.parents):
        roots = (root_of(size) for parent in step.parents for size in parent.shape)
        yield "dodged" if any(root and root.how == "kept" for root in roots) else "outer"
    sides = [(a, b) for a, b in zip(given[2:], step.shape[2:]) if isinstance(a, int) and isinstance(b, int)]
    if _SLIDES.search(step.op) and sides and min(sides[0]) and max(sides[0]) % min(sides[0]):
        yield "uneven window"
    if _SLIDES.search(step.op) and "transpose" not in step.op.lower() and any(old < new for old, new in sides):
        yield "overpadded"
    if 0 in step.shape and 0 not in given:
        yield "dodged"


def cost_of(steps: list[Step], agreements: list[Agreement], ended: bool) -> float:
    """A correct program has some faults too, so only the differences between runs count."""
    axes, cost = Axes(steps, agreements), 0.0
    for left, right, _ in axes.coincidences():
        # A number that a model passes to one of its own blocks is a width, like that of any layer.
        named = [setting.span for setting in axes.settings_between(left, right) if setting.span]
        apart = bool(named) and not any(call_around(span) and is_in_function(span) for span in named)
        cost += FAULTS["coincidence"] + FAULTS["two settings"] * apart
        cost += FAULTS["two axes"] * axes.are_two_axes(left, right)
    found = {(step.layer, step.span, kind) for step in steps if step.parents for kind in _faults_of(step, axes)}
    found |= {(step.layer, step.span, "unused") for step in unused(steps) if ended}
    return cost + sum(FAULTS[kind] for kind in sorted(kind for *_, kind in found))


def unused(steps: list[Step]) -> list[Step]:
    used = {parent for step in steps for parent in step.parents}
    return [step for step in steps if step not in used]


def _by_place(steps: list[Step], edits: Sequence[Edit] = ()) -> dict[tuple[str, int, str], list[Step]]:
    """The steps of each op on each line, as the lines are numbered after the edits."""
    shifts = [
        (s.name, s.position(start).line, text.count("\n") - s.text.count("\n", start, end))
        for s, start, end, text in edits
    ]
    found = defaultdict(list)
    for step in steps:
        if span := step.layer or step.span:
            name, line = span.source.name, getattr(span.node, "lineno", 0)
            line += sum(by for source, at, by in shifts if source == name and at <= line)
            found[name, line, step.op].append(step)
    return found


def _may_repeat(step: Step) -> bool:
    """By the program's doing. A library may make any number of steps for one call."""
    outer = around(step.span) if step.span else ()
    return any(isinstance(node, ast.For | ast.While | ast.FunctionDef) for node in outer)


def compare(before: History, after: History, edits: Sequence[Edit], recounts: bool) -> tuple[float, float]:
    """The cost of what the edits did up to the failure, and that of the rest of the edited program.

    With `recounts`, a count of pieces was the mistake, so that fewer passes over them lose no work.
    """
    old, new = _by_place(before.steps, edits), _by_place(after.steps)
    changed = fewer = 0
    for place, steps in old.items():
        now = new.get(place, [])
        repeated = len(steps) > len({(step.layer, step.span) for step in steps}) and _may_repeat(steps[0])
        fewer += repeated and 0 < len(now) < len(steps)
        changed += any(was.shape != step.shape for was, step in zip(steps, now))
    near = cost_of(after.steps[: len(before.steps) + 1], after.agreements[: len(before.agreements) + 1], False)
    spread = Extra.DISTURBED * changed / max(len(old), 4) + Extra.LESS_WORK * (bool(fewer) and not recounts)
    whole = cost_of(after.steps, after.agreements, True)
    return near - cost_of(before.steps, before.agreements, False) + spread, whole - near
