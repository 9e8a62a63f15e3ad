"""Tensors joined along an axis, and one cut into pieces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from tensorcli.diagnostics.figures import Join, Split
from tensorcli.render.figures.alignment import CROSS, MAX_OPERANDS, axis_numbers
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, equation, small
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import axis_grid, beside, breadth, ends, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import counted, named_size, number, shape_ink, size_ink
from tensorcli.shapes import Size, all_known, equal, size_text, total

MAX_PIECES = 8


def _odd_operands(figure: Join) -> list[int]:
    """The first operand, and the first that disagrees with it."""
    first, axis = figure.operands[0].shape, figure.bad_axis
    for at, operand in enumerate(figure.operands):
        shape = operand.shape
        if len(shape) != len(first) or (
            axis is not None and axis < len(first) and equal(shape[axis], first[axis]) is False
        ):
            return [0, at]
    return []


def _joined_blocks(figure: Join, width: int) -> Picture:
    shape = None if figure.result is None else small(figure.result)
    if shape is None or len(figure.operands) > 4:
        return []
    own = [small(operand.shape) for operand in figure.operands]
    if any(each is None or len(each) != len(shape) - figure.stacked for each in own):
        return []
    limits = list(accumulate(1 if figure.stacked else each[figure.axis] for each in own if each is not None))

    def square(position: int) -> Line:
        return ink(HOLLOW if position % 2 else FULL, tone(position))

    def filled(sizes: tuple[int, ...], position: int) -> Picture:
        return block(sizes, lambda _: square(position))

    parts = [(ink(figure.operands[at].name, tone(at)), filled(each or (), at)) for at, each in enumerate(own)]
    whole = block(shape, lambda index: square(bisect_right(limits, index[figure.axis])))
    return equation([*parts, "→", (ink("result", "strong"), whole)], width)


def draw_join(figure: Join, width: int) -> Picture:
    if not figure.operands:
        return []
    rank = max(len(operand.shape) for operand in figure.operands) + figure.stacked
    bad = figure.bad_axis
    if bad is not None and figure.stacked and bad >= figure.axis:
        bad += 1  # the operands' axes are drawn where they land in the result
    rows: list[Sequence[Text]] = [axis_numbers(rank)]
    for at in ends(len(figure.operands), MAX_OPERANDS, _odd_operands(figure) if figure.result is None else ()):
        if at is None:
            rows.append([dim("⋮")])
            continue
        cells = [named_size(size, tone(at)) for size in figure.operands[at].shape]
        if figure.stacked:
            cells.insert(figure.axis, dim("new"))
        elif figure.axis < len(cells):
            cells[figure.axis] = dim("+ " if at else "  ") + cells[figure.axis] + "  "
        cells = [cell.styled("error") if axis == bad else cell for axis, cell in enumerate(cells)]
        rows.append([ink(figure.operands[at].name, tone(at)), *cells, *[CROSS] * (rank - len(cells))])
    if figure.result is not None:
        rows.append([ink("result", "strong"), *(size_ink(size, "strong") for size in figure.result)])
        rule = f"stacked on a new axis {figure.axis}" if figure.stacked else f"joined along axis {figure.axis}"
    else:
        if bad is not None:
            rows.append([ink("result", "strong"), *(CROSS if axis == bad else "" for axis in range(rank))])
        rule = "all must have the same shape" if figure.stacked else f"only axis {figure.axis} may differ"
        rule = rule if bad is not None else "all must have the same number of axes"
    picture = axis_grid(rows, width, [figure.axis if bad is None else bad])
    return stacked(remarked(picture, dim(rule), width), _joined_blocks(figure, width))


def sum_text(sizes: Sequence[Size]) -> str:
    """ "4 + 3", or with equal neighbours counted when there are many: "3 × 32 + 4"."""
    if len(sizes) <= 6 and sum(len(size_text(size)) for size in sizes) <= 18:
        return " + ".join(map(size_text, sizes)) or "0"
    runs: list[tuple[Size, int]] = []
    for size in sizes:
        runs.append((size, runs.pop()[1] + 1) if runs and runs[-1][0] == size else (size, 1))
    terms = [size_text(size) if count == 1 else f"{count} × {size_text(size)}" for size, count in runs]
    return " + ".join("…" if at is None else terms[at] for at in ends(len(terms), 6))


def _strip(figure: Split, most: int, squares: bool) -> Picture:
    sizes, spare = figure.sizes, figure.left_over
    starts = [0, *accumulate(map(int, sizes))] if all_known(sizes) else None
    length = figure.operand.shape[figure.axis]
    columns: list[Picture] = []
    for at in ends(len(sizes), most):
        if at is None:
            columns.append([dim("…")] * 2)
            continue
        size, role = sizes[at], tone(at)
        bar = ink(f"├─ {size_text(size)} ─┤", role)
        if squares and starts is not None and isinstance(length, int):
            places = range(starts[at], starts[at + 1])
            bar = join(" ", (ink(FULL, role) if place < length else ink("·", "error") for place in places))
        shape = [*figure.operand.shape[: figure.axis], size, *figure.operand.shape[figure.axis + 1 :]]
        span = [dim(f"{starts[at]}:{starts[at + 1]}")] if starts else []
        columns.append([bar or dim("empty"), *span, *([shape_ink(shape, role)] if spare == 0 else [])])
    if isinstance(spare, int) and spare > 0:
        bar = join(" ", [ink(HOLLOW, "error")] * spare) if squares else ink(f"├─ {spare} ─┤", "error")
        columns.append([bar, ink("left over", "error")])
    return beside(columns, 3)


def draw_split(figure: Split, width: int) -> Picture:
    length, spare = figure.operand.shape[figure.axis], figure.left_over
    title = ink(figure.operand.name, "strong") + f", axis {figure.axis}: "
    if isinstance(spare, int) and spare < 0:
        title += f"{sum_text(figure.sizes)} needs {number(total(figure.sizes))}, and there are {number(length)}: "
        title += ink(f"{number(-spare)} missing", "error")
    else:
        title += f"{size_text(length)} = {sum_text(figure.sizes)}"
        pieces = dim(f", in {counted(len(figure.sizes), 'piece')}")
        title += pieces if spare == 0 else ", and " + ink(f"{number(spare)} left over", "error")
    lengths = [*figure.sizes, spare]
    countable = all_known(lengths) and sum(abs(size) for size in lengths) <= width // 2
    attempts = [(MAX_PIECES, True)] * countable + [(most, False) for most in range(MAX_PIECES, 1, -1)]
    strips = (_strip(figure, most, squares) for most, squares in attempts)
    return wrap(title, width, "  ") + next((strip for strip in strips if breadth(strip) <= width), [])
