"""Moves on an einops or einsum pattern."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.calls import Call, calls_in
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.weights import Cost
from tensorcli.shapes import Traced
from tensorcli.source import Edit, Span


def _patterns(scene: Scene) -> Iterator[tuple[Call, Span]]:
    for call in calls_in(scene):
        for span in map(call.span.of, call.node.args):
            if isinstance(span.node, ast.Constant) and "->" in span.text:
                yield call, span


def swap_axes(scene: Scene) -> Iterator[Candidate]:
    for call, span in _patterns(scene):
        letters = call.name == "einsum" and " " not in span.text.replace(" -> ", "").replace(", ", "")
        for pair in re.finditer(r"(?=(\w)()(\w))" if letters else r"(?=(\b\w+)( +)(\w+)\b)", span.text):
            start, before = span.offsets[0], span.text[: pair.start(1)]
            # Two names in one bracket only change places where that is the very finding.
            if (before.count("(") > before.count(")")) == (scene.code == "mixed-axes"):
                edit = Edit(span.source, start + pair.start(1), start + pair.end(3), pair[3] + pair[2] + pair[1])
                title = f"swap {pair[1]} and {pair[3]} in the pattern"
                remark = f"{pair[3]} belongs before {pair[1]}"
                yield call.candidate(Cost.PLAUSIBLE, title, [edit], remark)


def turn_brackets(scene: Scene) -> Iterator[Candidate]:
    """The height and the width of an image are mostly cut in the same wrong way."""
    for call, span in _patterns(scene) if scene.code == "mixed-axes" else ():
        edits = [Edit.replace(span, re.sub(r"\((\w+) (\w+)\) +\((\w+) (\w+)\)", r"(\2 \1) (\4 \3)", span.text))]
        yield call.candidate(Cost.POSSIBLE, "turn both brackets round", edits, "the patch belongs last in its bracket")


def relabel_axis(scene: Scene) -> Iterator[Candidate]:
    """The label that stands for two sizes is the wrong one in one of its places."""
    label = scene.finding.culprit
    for call, span in _patterns(scene) if scene.code == "einsum" and len(label) == 1 else ():
        inputs, start = span.text.partition("->")[0], span.offsets[0]
        for at in reversed([at for at, letter in enumerate(inputs) if letter == label and call.span == scene.place]):
            own = inputs[:at].rpartition(",")[2] + inputs[at:].partition(",")[0]
            # A label that is written only once is summed over by itself, which is seldom meant.
            lone = (letter for letter in inputs if letter.isalpha() and span.text.count(letter) == 1)
            for other in (letter for letter in lone if letter not in own):
                edits, title = [Edit(span.source, start + at, start + at + 1, other)], f"write {other}, not {label}"
                yield call.candidate(Cost.LIKELY, title, edits, f"this axis is {other}, not {label}")


def match_sides(scene: Scene) -> Iterator[Candidate]:
    """A name that is only on the left is spelled otherwise on the right, or was left out there."""
    for call, span in _patterns(scene) if scene.code == "pattern" else ():
        left, right = (re.findall(r"[^\W\d]\w*", side) for side in span.text.split("->", 1))
        lost, new = [name for name in left if name not in right], [name for name in right if name not in left]
        if call.span != scene.place or len(lost) != 1:
            continue
        arrow, place = span.text.index("->"), left.index(lost[0])
        if len(new) == 1:
            text = span.text[:arrow] + re.sub(rf"\b{new[0]}\b", lost[0], span.text[arrow:])
            remark = f"one axis is called both {lost[0]} and {new[0]}"
            yield call.candidate(Cost.EVIDENT, f"write {lost[0]} on both sides", [Edit.replace(span, text)], remark)
        elif not new and place:
            text = span.text[:arrow] + re.sub(rf"\b{left[place - 1]}\b", rf"\g<0> {lost[0]}", span.text[arrow:])
            remark = f"{call.name} cannot drop the axis {lost[0]}"
            yield call.candidate(Cost.POSSIBLE, f"keep the axis {lost[0]}", [Edit.replace(span, text)], remark)


def name_size(scene: Scene) -> Iterator[Candidate]:
    """A pattern that splits or repeats must be told the size of a new axis."""
    for call, span in _patterns(scene) if scene.code == "pattern" and scene.clash is None else ():
        sizes = [name for name, held in scene.scopes_at(span)[-1].items() if isinstance(held, Traced)]
        for axis in dict.fromkeys(re.findall(r"[^\W\d]\w*", span.text)):
            for name in (name for name in sizes if name.removeprefix("self.")[0].lower() == axis[0].lower()):
                if call.step is None and not syntax.keyword_in(call.node, axis):
                    cost = Cost.LIKELY if name.lower() == axis.lower() else Cost.DOUBTFUL
                    edits = syntax.with_argument(call.span, f"{axis}={name}")
                    title, remark = f"add {axis}={name}", f"nothing gives the size of {axis}"
                    yield call.candidate(cost, title, edits, remark, neutral=name == axis)._replace(guessed=True)


MOVES = (name_size, swap_axes, turn_brackets, relabel_axis, match_sides)
