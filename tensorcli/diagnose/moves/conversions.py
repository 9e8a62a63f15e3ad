"""Moves for a value of the wrong kind: an array for a tensor, a tensor for an array, many numbers for one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.source import Span
from tensorcli.values import Tensor, dtypes

_ABOUT_TYPES = ("argument-type", "index-type", "type", "attribute", "not-scalar", "dtype")


def _arguments(scene: Scene) -> Iterator[Span]:
    """Of the failing call, and then of the calls that led to it."""
    for call in (scene.place, *reversed(scene.finding.stack)):
        yield from map(call.of, syntax.spread(getattr(call.node, "args", [])))


def array_to_tensor(scene: Scene) -> Iterator[Candidate]:
    torch = syntax.modules_in(scene.place.source).get("torch")
    if scene.code != "argument-type" or torch is None or all(step.dialect != "numpy" for step in scene.finding.steps):
        return
    for position, span in enumerate(_arguments(scene)):
        held = scene.variables.get(span.text)
        if isinstance(held, Tensor) and held.dialect.name != "numpy":
            continue
        name = syntax.brief(span)
        for extra, cast in enumerate(("", ".float()")):
            if not (cast and isinstance(held, Tensor) and dtypes.is_integer(held.dtype) and position):
                edits = syntax.wrap(span, f"{torch}.from_numpy({{}}){cast}")
                cost = Cost.EVIDENT + Extra.ORDER * extra + Extra.SLIGHT * position
                reason = f"{name} is still a NumPy array here"
                yield Candidate(cost, f"make a tensor of {name}", edits, span, reason, repair=f"tensor{cast}")


def take_first_result(scene: Scene) -> Iterator[Candidate]:
    """A recurrent layer, attention, and `max` along an axis give a pair."""
    for span, cost in scene.parts if scene.code in _ABOUT_TYPES else ():
        if not isinstance(span.node, ast.Assign) or not isinstance(span.node.value, ast.Call):
            continue
        name, call = span.of(span.node.targets[0]), span.of(span.node.value)
        picks = syntax.name_of(call.node) in ("max", "min", "topk", "sort")
        if name.text == syntax.name_of(scene.place.node):
            continue
        if isinstance(name.node, ast.Name) and (picks or scene.was_given(tuple) or not scene.finding.operands):
            form = "_, {}" if picks and re.search("pred|ind|idx|label|class|action", name.text) else "{}, _"
            reason = f"{syntax.brief(call, 'this call')} gives a pair" + ": the values, and their positions" * picks
            yield Candidate(Cost.EVIDENT + cost, "unpack the pair", syntax.wrap(name, form), call, reason)


MOVES = (take_first_result, array_to_tensor)
