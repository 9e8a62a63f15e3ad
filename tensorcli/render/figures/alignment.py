"""Shapes lined up axis by axis: a broadcast, a comparison, and one tensor's axes."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics.figures import Axes, Broadcast, Comparison, Operand
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, equation, small
from tensorcli.render.ink import Line, Picture, Text, dim, ink
from tensorcli.render.layout import axis_grid, ends, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, place, size_ink
from tensorcli.shapes import Shape, Size, equal, size_text
from tensorcli.values import np

CROSS = ink("✗", "error")
MAX_OPERANDS = 8
MAX_TITLE = 25


def axis_numbers(rank: int) -> list[Text]:
    return [dim("axis"), *map(dim, range(rank))]


def _stretched(size: Size | None, result: Size | None, clashes: bool, role: str) -> Line:
    """One operand on one axis. `size` is None where the operand has no such axis."""
    if result is None:
        return dim("·") if size is None else named_size(size, "error" if clashes and size != 1 else role)
    if size is None or (size == 1 and result != 1):
        start = dim("·") if size is None else ink(1, role)
        return start if result == 1 else start + dim(f"→{size_text(result)}")
    return named_size(size, role)


def _copies(operand: Operand, shape: tuple[int, ...], role: str) -> Picture:
    own = (1,) * (len(shape) - len(operand.shape)) + tuple(operand.shape)
    return block(shape, lambda index: ink(HOLLOW if any(at and n == 1 for at, n in zip(index, own)) else FULL, role))


def _chosen(figure: Broadcast, shape: tuple[int, ...], width: int) -> Picture:
    condition, first, second = (each.name for each in figure.operands)
    truth = np.broadcast_to(figure.condition, shape)

    def marked(true: str, false: str) -> Picture:
        return block(shape, lambda index: ink(true, tone(1)) if truth[index] else ink(false, tone(2)))

    parts = (ink(condition, tone(0)), marked("T", "F")), "→", (ink("result", "strong"), marked("a", "b"))
    drawn = equation(parts, width)
    return remarked(drawn, dim(f"a is from {first}, and b from {second}"), width) if drawn else []


def draw_broadcast(figure: Broadcast, width: int) -> Picture:
    sizes, rank = figure.sizes, len(figure.sizes)
    bad = [axis for axis, size in enumerate(sizes) if size is None]
    rows: list[Sequence[Text]] = [axis_numbers(rank)]
    for at in ends(len(figure.operands), MAX_OPERANDS):
        if at is None:
            rows.append([dim("⋮")])
            continue
        operand = figure.operands[at]
        own = [None] * (rank - len(operand.shape)) + list(operand.shape)
        cells = (
            _stretched(size, sizes[axis], axis in bad, tone(at)) for axis, size in enumerate(own[len(own) - rank :])
        )
        rows.append([ink(operand.name, tone(at)), *cells])
    rows.append([ink("result", "strong"), *(CROSS if size is None else size_ink(size, "strong") for size in sizes)])
    picture = axis_grid(rows, width, bad)
    if bad:
        return remarked(picture, dim("sizes must be equal, or one of them 1"), width)
    shape = small(sizes)
    if shape is None or len(figure.operands) > 3:
        return picture
    if figure.condition is not None:
        return stacked(picture, _chosen(figure, shape, width))
    blocks = [(ink(each.name, tone(at)), _copies(each, shape, tone(at))) for at, each in enumerate(figure.operands)]
    drawn = equation(blocks, width)
    repeats = any(HOLLOW in str(row) for row in drawn[1:])
    return stacked(picture, remarked(drawn, dim(f"{FULL} stored  {HOLLOW} repeated"), width) if repeats else [])


def _agreement(left: Size, right: Size) -> int:
    return {True: 3, None: 1, False: -1}[equal(left, right)]


def best_alignment(longer: Shape, shorter: Shape) -> list[Size | None]:
    """`shorter` with gaps (None) where `longer` most likely has the axes that it lacks."""
    # best[used] is the best (score, cells) for the axes of `longer` so far, with `used` sizes of `shorter` placed.
    best: dict[int, tuple[float, list[Size | None]]] = {0: (0, [])}
    for size in longer:
        following = {used: (score + (size == 1) * 1.5, [*cells, None]) for used, (score, cells) in best.items()}
        for used, (score, cells) in best.items():
            if used < len(shorter):
                paired = score + _agreement(size, shorter[used]), [*cells, shorter[used]]
                if used + 1 not in following or paired[0] > following[used + 1][0]:
                    following[used + 1] = paired
        best = following
    return best[len(shorter)][1]


def _title(operand: Operand, role: str, dated: bool = False) -> Line:
    made_at = operand.step.span if operand.step and dated else None
    origin = dim(f", from {place(made_at, (operand.span or made_at).source)}") if made_at else ""
    name = ink(operand.name, role).cut(MAX_TITLE)
    return name + origin if (name + origin).width <= MAX_TITLE else name


def draw_comparison(figure: Comparison, width: int) -> Picture:
    wanted, given = figure.wanted, figure.given
    upper: list[Size | None] = list(wanted.shape)
    lower: list[Size | None] = list(given.shape)
    bad = set(figure.bad_axes)
    if len(upper) != len(lower):
        if len(upper) > len(lower):
            lower = best_alignment(wanted.shape, given.shape)
        else:
            upper = best_alignment(given.shape, wanted.shape)
        bad = {axis for axis, (a, b) in enumerate(zip(upper, lower)) if a is None or b is None or equal(a, b) is False}

    def cells(sizes: list[Size | None], role: str) -> list[Line]:
        roles = ("error" if axis in bad else role for axis in range(len(sizes)))
        return [CROSS if size is None else named_size(size, each) for size, each in zip(sizes, roles)]

    rows: list[Sequence[Text]] = [axis_numbers(len(upper))] if upper else []
    for operand, sizes, role in ((wanted, upper, tone(0)), (given, lower, tone(1))):
        title = _title(operand, role, dated=operand is wanted and width >= 70)
        rows.append([title, *(cells(sizes, role) or [dim("a scalar")])])
    marks = [CROSS if axis in bad and None not in pair else "" for axis, pair in enumerate(zip(upper, lower))]
    if any(marks):
        rows.append(["", *marks])
    return remarked(axis_grid(rows, width, bad), dim(figure.rule), width)


def draw_axes(figure: Axes, width: int) -> Picture:
    shape, rank = figure.operand.shape, len(figure.operand.shape)
    axis = figure.axis + rank if figure.axis < 0 else figure.axis
    columns: list[list[Text]] = [
        [dim(at), dim(at - rank), named_size(size, "error" if at == axis else tone(0)), ""]
        for at, size in enumerate(shape)
    ]
    if 0 <= axis < rank:
        columns[axis][3] = ink("▲", "error")
    else:
        named = ink(figure.axis, "error")
        beyond: list[Text] = [named, "", CROSS, ""] if figure.axis >= 0 else ["", named, CROSS, ""]
        columns.insert(0 if axis < 0 else rank, beyond)
    heads: list[Text] = [dim("axis"), dim("from the end"), ink(figure.operand.name, tone(0)), ""]
    rows = [row for row in zip(heads, *columns) if any(row)]
    return remarked(axis_grid(rows, width, [min(max(axis, 0), rank)]), dim(figure.remark), width)
