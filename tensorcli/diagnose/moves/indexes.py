"""Moves on an index: keep an axis, read another one, or select a block."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise

from tensorcli.diagnose import syntax
from tensorcli.diagnose.reasons import step_reason
from tensorcli.diagnose.scene import Candidate, Scene, neutral, reshaped_to
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.shapes import Step
from tensorcli.source import Edit, Span


def _indexings(scene: Scene) -> Iterator[tuple[Span, ast.Subscript, Step | None, float]]:
    for span, (step, distance) in scene.calls.items():
        if isinstance(span.node, ast.Subscript):
            yield span, span.node, step, Extra.DISTANCE * min(distance, 8)


def _kept(node: ast.Subscript, part: Span, step: Step) -> str:
    """The repair of slicing at `part`, if that is a plain number with only slices before it."""
    parts = syntax.spread([node.slice])
    axis = next(axis for axis, other in enumerate(parts) if other is part.node)
    plain = syntax.integer_in(part.node) is not None and all(isinstance(other, ast.Slice) for other in parts[:axis])
    return reshaped_to((*step.shape[:axis], 1, *step.shape[axis:])) if plain else ""


def keep_axis(scene: Scene) -> Iterator[Candidate]:
    for span, node, step, cost in _indexings(scene):
        if step is None or not step.parents or len(step.shape) >= len(step.parents[0].shape):
            continue
        for part in map(span.of, syntax.spread([node.slice])):
            number = syntax.integer_in(part.node)
            if number is not None or isinstance(part.node, ast.Name):
                end = f"{part.text} + 1" if number is None else number + 1 or ""
                reason = f"an index drops its axis, and a slice keeps it: {step_reason(step)}"
                edits, repair = [Edit.replace(part, f"{part.text}:{end}")], _kept(node, part, step)
                yield Candidate(Cost.PLAUSIBLE + cost, "keep the axis", edits, span, reason, repair=repair)


def measure_another_axis(scene: Scene) -> Iterator[Candidate]:
    for span, node, _, cost in _indexings(scene):
        old = syntax.integer_in(node.slice)
        if old is not None and syntax.name_of(node.value) in ("shape", "size", "get_shape", "as_list"):
            for axis in (axis for axis in (0, 1, 2, -1) if axis != old):
                reason = f"this is the size of axis {old}, where that of axis {axis} fits"
                edits = [Edit.replace(span.of(node.slice), str(axis))]
                yield Candidate(
                    Cost.PLAUSIBLE + cost + Extra.TIE * (axis % 4), f"measure axis {axis}", edits, span, reason
                )


def index_another_axis(scene: Scene) -> Iterator[Candidate]:
    for span, node, step, cost in _indexings(scene):
        parts = [span.of(part) for part in syntax.spread([node.slice])]
        reason = "this index is on the wrong axis" + (f": {step_reason(step)}" if step else "")
        for left, right in pairwise(parts):
            if left.text != right.text:
                title = f"swap {left.text} and {right.text} in the index"
                # Any other swap reads other elements.
                repair = title * any(
                    part.text == "None" or syntax.name_of(part.node) == "newaxis" for part in (left, right)
                )
                yield Candidate(Cost.POSSIBLE + cost, title, syntax.swap(left, right), span, reason, repair=repair)
        if scene.code == "mask-shape" and span == scene.place and len(parts) == 1:
            yield Candidate(Cost.PLAUSIBLE, "select columns", syntax.wrap(parts[0], ":, {}"), span, reason)


@neutral
def select_block(scene: Scene) -> Iterator[Candidate]:
    node, numpy = scene.place.node, syntax.modules_in(scene.place.source).get("numpy")
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple) and numpy and scene.code == "broadcast":
        edits = syntax.wrap(scene.place.of(node.slice), f"{numpy}.ix_({{}})")
        reason = "two lists in one index are read in pairs, not as rows and columns"
        yield Candidate(Cost.EVIDENT, "select rows and columns", edits, scene.place, reason)


@neutral
def gather_rows(scene: Scene) -> Iterator[Candidate]:
    """TensorFlow takes no list or vector as an index."""
    node, module = scene.place.node, syntax.modules_in(scene.place.source).get("tensorflow")
    if (
        scene.dialect == "tf"
        and module
        and isinstance(node, ast.Subscript)
        and scene.code in ("index-count", "index-type")
    ):
        *whole, last = parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if not isinstance(last, ast.Slice) and all(scene.place.of(part).text == ":" for part in whole):
            axis = f", axis={len(parts) - 1}" * bool(whole)
            text = f"{module}.gather({scene.place.of(node.value).text}, {scene.place.of(last).text}{axis})"
            yield Candidate(Cost.EVIDENT, "use gather, not an index", [Edit.replace(scene.place, text)], scene.place)


MOVES = (gather_rows, keep_axis, measure_another_axis, index_another_axis, select_block)
