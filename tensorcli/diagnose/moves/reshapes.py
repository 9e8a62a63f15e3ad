"""Moves for a reshape that mixes axes: a transposition takes its place, or comes before or after it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.scene import Candidate, Scene, is_same
from tensorcli.diagnose.spelling import template, transposition
from tensorcli.diagnose.weights import Cost
from tensorcli.shapes import Shape, Size
from tensorcli.source import Edit, Span

_REASON = "a reshape keeps the elements in their order, so it cannot move an axis"


def _order(old: Shape, new: Shape) -> list[int] | None:
    """The axes of `old` in the order in which `new` asks for them. Those that it does not name fill its gap."""
    left, order = list(range(len(old))), list[int | None]()
    for size in new:
        for part in [size] if size in old else factors_of(size):
            alike = sorted(
                (axis for axis in left if str(old[axis]) == str(part)), key=lambda a: not is_same(old[a], part)
            )
            order += alike[:1] or [None] * (part != 1 and None not in order)
            left = [axis for axis in left if axis not in alike[:1]]
    whole = [axis for entry in order for axis in (left if entry is None else [entry])]
    whole += left * (None not in order)
    return whole if whole != sorted(whole) else None


def _moving(order: Sequence[int], dialect: str, place: Span) -> str | None:
    action, arguments = transposition(order, dialect)
    return template(action, dialect, place, **arguments)


def _texts(shape: Sequence[Size | None]) -> list[str]:
    return [str(size) for size in shape]


def transpose_instead(scene: Scene) -> Iterator[Candidate]:
    if scene.code != "mixed-axes" or not scene.finding.operands:
        return
    place, old = scene.place, scene.finding.operands[0].shape
    new = tuple(size for size in scene.finding.shapes[-1] if size is not None)
    order, subject = _order(old, new), syntax.subject_of(place)
    exact = order is not None and _texts([old[axis] for axis in order]) == _texts(new)
    for layer in scene.calls if exact and order and order[0] == 0 else ():
        if isinstance(layer.node, ast.Call) and syntax.name_of(layer.node) == "Reshape" and layer.node.args:
            edits = [
                *syntax.rename(layer, "Permute"),
                Edit.replace(layer.of(layer.node.args[0]), str(tuple(order or ())[1:])),
            ]
            yield Candidate(Cost.OBVIOUS, "use Permute, not Reshape", edits, layer, _REASON)
    if subject is None or syntax.name_of(place.node) not in ("reshape", "view"):
        return
    if order is not None and (text := _moving(order, scene.dialect, place)):
        name = syntax.brief(subject, "the tensor")
        if exact:
            edits = [Edit.replace(place, syntax.wrapped(subject, text))]
            yield Candidate(Cost.EVIDENT, f"move the axes of {name} instead", edits, place, _REASON)
        elif len(new) <= len(old):
            edits = [
                *syntax.wrap(subject, text),
                *syntax.rename(place, "reshape") * (syntax.name_of(place.node) == "view"),
            ]
            yield Candidate(Cost.PLAUSIBLE, f"move the axes of {name} first", edits, place, _REASON)
    sizes = [size for size in syntax.spread(getattr(place.node, "args", [])) if size is not subject.node]
    for first in range(len(sizes) - 1):
        swapped = [*range(first), first + 1, first, *range(first + 2, len(sizes))]
        if text := _moving(swapped, scene.dialect, place):
            edits = [*syntax.swap(*map(place.of, sizes[first : first + 2])), *syntax.wrap(place, text)]
            cost = Cost.LIKELY if len(sizes) == 2 else Cost.POSSIBLE
            yield Candidate(cost, "reshape in the order of the data, then move the axes", edits, place, _REASON)


MOVES = (transpose_instead,)
