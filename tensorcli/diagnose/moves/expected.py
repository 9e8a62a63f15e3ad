"""The move for a tensor that has the elements that were expected of it: split, move and merge axes, mixing none."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.scene import Candidate, Scene, is_same
from tensorcli.diagnose.spelling import size_from, template, transposition
from tensorcli.diagnose.weights import Cost
from tensorcli.shapes import Expr, Shape, Size, name_of, product, shape_text
from tensorcli.shapes.algebra import exact_quotient

MAX_PARTS = 7
MAX_WAYS = 24

Groups = list[list[int]]  # for each axis, the parts that it is made of


class Way(NamedTuple):
    strangers: int  # parts that only happen to have the right size
    moves: int
    parts: Sequence[Size]
    old: Groups
    new: Groups


def _may_divide(part: Size, whole: Size) -> bool:
    if isinstance(whole, int):
        return isinstance(part, int) and part > 0 and whole % part == 0
    return not isinstance(part, Expr) or whole.symbol is not None or exact_quotient(whole, part) is not None


def _makes(parts: Sequence[Size], whole: Size) -> bool:
    """H and C // H make C."""
    return product(parts) == whole or (
        len(parts) == 2 and any(a != 0 and whole // a == b for a, b in (parts, parts[::-1])) and isinstance(whole, Expr)
    )


def _groupings(parts: Sequence[Size], shape: Shape, left: tuple[int, ...]) -> Iterator[Groups]:
    if not shape:
        yield from [[]] * (not left)
        return
    fitting = [at for at in left if _may_divide(parts[at], shape[0])]
    # Within an axis, the parts lie in the order in which they were multiplied.
    written = [str(factor) for factor in factors_of(shape[0])]
    fitting.sort(key=lambda at: written.index(str(parts[at])) if str(parts[at]) in written else 0)
    for count in range(len(fitting) + 1):
        for group in combinations(fitting, count):
            if _makes([parts[at] for at in group], shape[0]):
                rest = tuple(at for at in left if at not in group)
                yield from ([list(group), *others] for others in _groupings(parts, shape[1:], rest))


def _strangers(parts: Sequence[Size], groups: Groups, shape: Shape) -> int:
    pairs = ((parts[at], size) for group, size in zip(groups, shape) for at in group)
    return sum(not any(is_same(part, own) for own in (size, *factors_of(size))) for part, size in pairs)


def _order(old: Groups, new: Groups) -> list[int]:
    split = [at for group in old for at in group]
    return [split.index(at) for group in new for at in group]


def _ways(old: Shape, new: Shape) -> Iterator[Way]:
    for shape in (new, old):
        for split in (shape, [factor for size in shape for factor in factors_of(size)]):
            parts = [size for size in split if size != 1]
            every = tuple(range(len(parts)))
            for before in islice(_groupings(parts, old, every), MAX_WAYS * (len(parts) <= MAX_PARTS)):
                for after in islice(_groupings(parts, new, every), MAX_WAYS):
                    moves = sum(a > b for a, b in combinations(_order(before, after), 2))
                    strangers = _strangers(parts, before, old) + _strangers(parts, after, new)
                    yield Way(strangers, moves, parts, before, after)


def _texts(scene: Scene, new: Shape) -> dict[int, str]:
    """By the id of each expected size: how the call writes it."""
    written = syntax.spread(getattr(scene.place.node, "args", [])[1:2])
    sizes = [node for node in written if not (isinstance(node, ast.Constant) and not isinstance(node.value, int))]
    return {id(size): scene.place.of(node).text for size, node in zip(new, sizes) if len(sizes) == len(new)}


def rearrange(scene: Scene) -> Iterator[Candidate]:
    if scene.code not in ("expect", "declared-shape") or len(scene.finding.operands) != 2:
        return
    given, wanted = scene.finding.operands
    old, new = given.shape, wanted.shape
    opened = [axis for axis, size in enumerate(new) if repr(size) == "None"]
    if len(opened) == 1 and (rest := product(size for size in new if repr(size) != "None")) != 0:
        new = (*new[: opened[0]], product(old) // rest, *new[opened[0] + 1 :])
    way = min(_ways(old, new), key=lambda way: (way.strangers, way.moves, len(way.parts)), default=None)
    if given.span is None or way is None or [size for size in old if size != 1] == [size for size in new if size != 1]:
        return
    dialect = given.step.dialect if given.step and given.step.dialect else scene.dialect
    texts = _texts(scene, wanted.shape)

    def text_of(size: Size) -> str:
        axis = next((axis for axis, own in enumerate(old) if own is size or is_same(own, size)), None)
        if scene.code != "expect" and axis is not None and given.span and isinstance(given.span.node, ast.Name):
            return size_from(given.span.text, scene.place, dialect, axis)  # it may differ from call to call
        name = name_of(size)
        known = name if name and syntax.is_bound(name, scene.place) else repr(size).replace("None", "-1")
        return texts.get(id(size), known)

    def reshaping(shape: Sequence[Size], action: str) -> str | None:
        return template(
            action if dialect == "torch" else "reshape", dialect, scene.place, shape=", ".join(map(text_of, shape))
        )

    order, split = _order(way.old, way.new), [way.parts[at] for group in way.old for at in group]
    steps = []
    if way.moves:
        action, arguments = transposition(order, dialect)
        steps += [("split" if len(split) > len(old) else "reshape", reshaping(split, "view"))] * (tuple(split) != old)
        steps.append(("move", template(action, dialect, scene.place, **arguments)))
    if not way.moves or tuple(split[axis] for axis in order) != new:
        steps.append(("merge" if len(new) < len(split) else "split", reshaping(new, "reshape")))
    whole = "{}"
    for _, text in steps:
        if text is None:
            return
        whole = text.replace("{}", whole)
    title = (
        f"{' and '.join(dict.fromkeys(verb for verb, _ in steps))} the axes of {syntax.brief(given.span, given.name)}"
    )
    reason = f"{given.name} has the elements of {shape_text(new)}, laid out as {shape_text(old)}"
    reason += "; a reshape alone would mix its axes" * bool(way.moves)
    yield Candidate(Cost.CERTAIN, title, syntax.wrap(given.span, whole), given.span, reason, assumes=True)


MOVES = (rearrange,)
