"""A reshape: which axes merge or split and where the elements go, or else what is left over and what would fit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import isqrt, prod
from operator import mul

from tensorcli.diagnostics.figures import Reshape
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, equation, small
from tensorcli.render.figures.wires import name_ink
from tensorcli.render.ink import Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import beside, breadth, flow, grid, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import counted, named_size, number, shape_ink, size_ink
from tensorcli.shapes import Shape, Size, all_known, divides, equal, product

LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
MAX_AXES = 24
MAX_SQUARES = 100
MAX_SUGGESTIONS = 5
MAX_TRIAL_DIVISOR = 20_000


def groups(before: Shape, after: Shape) -> list[tuple[Shape, Shape]]:
    """The shortest runs of axes that hold the same elements before and after."""
    found: list[tuple[Shape, Shape]] = []
    while before and after:
        if (before[0] == 1) != (after[0] == 1):
            taken, given = (1, 0) if before[0] == 1 else (0, 1)
        else:
            counts = _running_counts(after)
            same = ((i, counts.index(n) + 1) for i, n in enumerate(_running_counts(before), 1) if n in counts)
            taken, given = next(same, (len(before), len(after)))
        found.append((before[:taken], after[:given]))
        before, after = before[taken:], after[given:]
    return found + [(before, after)] * bool(before or after)


def _running_counts(shape: Shape) -> list[Size]:
    return list(accumulate(shape, mul))


def _factors(shape: Shape, role: str) -> Line:
    factors = (named_size(size, role) for size in shape)
    return join(
        dim(" × "), ("(" + each + ")" if len(shape) > 1 and _is_sum(each) else each for each in factors)
    ) or dim("·")


def _is_sum(size: Line) -> bool:
    """Whether it would read otherwise as a factor."""
    return any(sign in re.sub(r"\(.*?\)", "", str(size)) for sign in "+-/%")


def _brace(width: int, count: int, ends: str) -> str:
    """Gathers several axes to the middle of `width` columns."""
    middle = (width - 1) // 2
    if count < 2:
        return " " * middle + "│"
    return ends[0] + "─" * (middle - 1) + ends[1] + "─" * (width - middle - 2) + ends[2]


def _axes(figure: Reshape, result: Shape, width: int) -> Picture:
    runs = groups(figure.operand.shape, result) if len(figure.operand.shape) + len(result) <= MAX_AXES else []
    merges, splits = (any(len(run[side]) > 1 for run in runs) for side in (0, 1))
    heads = [name_ink(figure.operand), *[Line()] * (1 + (merges and splits)), ink("result", "strong")]
    columns = [heads]
    for position, (before, after) in enumerate(runs):
        role = tone(position)
        top, bottom = _factors(before, role), _factors(after, role)
        size = max(top.width, bottom.width)
        braces = [_brace(size, len(before), "╰┬╯")] * merges + [_brace(size, len(after), "╭┴╮")] * splits
        links = [ink(brace, role) for brace in braces or [_brace(size, 1, "")]]
        columns.append([top.padded(size, "^"), *links, bottom.padded(size, "^")])
    picture = beside(columns, 4)
    if breadth(picture) > width or not runs:
        return wrap(shape_ink(figure.operand.shape) + dim(" → ") + shape_ink(result), width, "  ")
    inferred = [size for asked, size in zip(figure.target, result) if asked == -1]
    return remarked(picture, dim("-1 is ") + size_ink(inferred[0]) if inferred else "", width)


def _elements(figure: Reshape, result: Shape, width: int) -> Picture:
    before, after = small(figure.operand.shape, 4), small(result, 4)
    if before is None or after is None or not 1 < prod(before) <= len(LETTERS):
        return []
    row = before[-1] if len(before) > 1 else after[-1]

    def lettered(shape: tuple[int, ...]) -> Picture:
        def cell(index: tuple[int, ...]) -> Line:
            position = sum(at * prod(shape[axis + 1 :]) for axis, at in enumerate(index))
            return ink(LETTERS[position], tone(position // row))

        return block(shape, cell)

    drawn = equation(
        [(shape_ink(before, "dim"), lettered(before)), "→", (shape_ink(after, "dim"), lettered(after))], width
    )
    return remarked(drawn, dim("the order is kept"), width) if drawn else []


def _divisors(count: int) -> list[int]:
    low = [n for n in range(1, min(isqrt(count), MAX_TRIAL_DIVISOR) + 1) if count % n == 0]
    return sorted({*low, *(count // n for n in low)})


def fitting_shapes(count: int, target: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Shapes of `count` elements, those nearest to `target` first."""
    free = [target.index(-1)] if -1 in target else list(range(len(target)))[::-1]
    near: list[tuple[int, int, tuple[int, ...]]] = []
    for solved in free[:4]:
        others = [axis for axis in range(len(target)) if axis != solved]
        rest = prod(target[axis] for axis in others)
        if count % rest == 0:
            near.append((0, 0, (*target[:solved], count // rest, *target[solved + 1 :])))
        for changed in others[:4]:
            kept = rest // target[changed]
            for size in _divisors(count // kept)[1:-1] if count % kept == 0 else ():
                sizes = {changed: size, solved: count // kept // size}
                shape = tuple(sizes.get(axis, asked) for axis, asked in enumerate(target))
                near.append((abs(size - target[changed]), size, shape))
    yield from list(dict.fromkeys(shape for *_, shape in sorted(near)))[: MAX_SUGGESTIONS - 1]
    if len(target) != 1:
        yield (count,)


def _squares(count: int, room: int, row: int, width: int) -> Picture:
    """`count` elements poured into `room` places, in rows of `row`."""
    if max(count, room) > MAX_SQUARES or 2 * row > width:
        scale = min(width - 12, 48)
        bars = [max(1, size * scale // max(count, room)) for size in (count, room)]
        if bars[0] == bars[1]:
            bars[count > room] -= 1
        shared = ink(FULL * min(bars), tone(0))
        have, fits = ink(HOLLOW * (bars[0] - bars[1]), "error"), ink("·" * (bars[1] - bars[0]), "error")
        return grid([[dim("elements"), shared + have], [dim("places"), shared + fits]])
    places = [ink(FULL, tone(0)) if at < count else ink("·", "error") for at in range(room)]
    spare = [ink(HOLLOW, "error")] * (count - room)
    rows = [cells[at : at + row] for cells in (places, spare) for at in range(0, len(cells), row)]
    return flow(([join(" ", cells)] for cells in rows), width, spaced=False)


def _misfit(count: int, target: tuple[int, ...], width: int) -> Picture:
    given = [size for size in target if size != -1]
    room, row = prod(given), target[-1] if target else 1
    sizes = list(target)
    if -1 in target:
        sizes[target.index(-1)] = times = max(count // room, 1)
        room, row = room * times, sizes[-1]
    factors = " × ".join(map(str, sizes)) or "1"
    if count > room:
        sentence = ink(f"{number(count)} = {factors}, and ") + ink(f"{number(count - room)} left over", "error")
    else:
        needs = f"{factors} needs {counted(room, 'element')}, and there are {number(count)}: "
        sentence = ink(needs) + ink(f"{number(room - count)} missing", "error")
    fits = [[shape_ink(shape).cut(width)] for shape in fitting_shapes(count, target)]
    advice = flow([[ink("shapes that fit:", "good")], *fits], width, 2, spaced=False)
    return stacked(_squares(count, room, row, width) + wrap(sentence, width), advice)


def draw_reshape(figure: Reshape, width: int) -> Picture:
    if figure.result is not None:
        return stacked(_axes(figure, figure.result, width), _elements(figure, figure.result, width))
    count, target = product(figure.operand.shape), figure.target
    given = product([size for size in target if size != -1])
    fits = divides(given, count) if -1 in target else equal(given, count)
    if isinstance(count, int) and count and all_known(target) and fits is False:
        sizes = tuple(map(int, target))
        if sizes.count(-1) <= 1 and all(size > 0 or size == -1 for size in sizes):
            return _misfit(count, sizes, width)
    rows = [
        [ink(figure.operand.name, tone(0)), shape_ink(figure.operand.shape), dim(counted(count, "element"))],
        [ink("asked for", tone(1)), shape_ink(target), dim(("a multiple of " if -1 in target else "") + number(given))],
    ]
    return grid(rows, gap=3)
