"""Indexing, gathering and scattering: what is done to each axis, and which cells are read or written."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tensorcli.diagnostics.figures import Index, Picking, Position
from tensorcli.render.figures.alignment import CROSS
from tensorcli.render.figures.blocks import FULL
from tensorcli.render.figures.cells import Part, cell_block, drawable, letters, positions, sentence, traced
from tensorcli.render.figures.wires import End, axis_wiring, change, name_ink
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join
from tensorcli.render.layout import axis_grid, ends, grid, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import number, size_ink
from tensorcli.shapes import Size, all_known, less, size_text
from tensorcli.values import np

MAX_BAR = 40
MAX_BARS = 4
WHOLE = slice(None)


def _width(part: object) -> int:
    return part.width if isinstance(part, Index) else int(part is not None and part is not ...)


def _by_axis(figure: Picking) -> list[tuple[range, Any]]:
    """Each part with the axes that it covers. The ellipsis is written out."""
    parts = list(figure.parts)
    dots = next((at for at, part in enumerate(parts) if part is ...), len(parts))
    parts[dots : dots + 1] = [WHOLE] * (len(figure.operand.shape) - sum(map(_width, parts)))
    found, axis = [], 0
    for part in parts:
        found.append((range(axis, axis + _width(part)), part))
        axis += _width(part)
    return found


def _note(part: Any) -> Line:
    if isinstance(part, Index):
        return name_ink(part.operand, "strong", "index")
    if not isinstance(part, slice):
        return ink(size_text(part), "strong")
    start, stop, step = ("" if end is None else size_text(end) for end in (part.start, part.stop, part.step))
    return ink(f"{start}:{stop}" + f":{step}" * bool(step), "dim" if part == WHOLE else "strong")


def _axes(figure: Picking, parts: Sequence[tuple[range, Any]], width: int) -> Picture:
    others = [axes for axes, part in parts if part is None or isinstance(part, slice)]
    indexed = [axis for axes, part in parts if isinstance(part, Index) for axis in axes]
    sizes, place = list(figure.picked), figure.place
    count = len(sizes) - len(others)
    given = sizes[place : place + count]
    del sizes[place : place + count]
    results = [End(size_ink(size, tone(axes.start) if axes else ""), axes) for size, axes in zip(sizes, others)]
    if given:
        results.insert(
            place, End(join(", ", (size_ink(size, tone(min(indexed, default=0))) for size in given)), indexed)
        )
    indices = [part for _, part in parts if isinstance(part, Index)]
    kinds = "".join("i" * isinstance(part, Index) + "-" * isinstance(part, slice | None) for _, part in parts)
    if indices and ("-" in kinds.strip("-") or kinds.index("i") != place):
        remark = "a slice parts the indices, so their axes go first"
    elif len(indices) > 1:
        alike = len({index.operand.shape for index in indices}) == 1
        remark = "the indices are paired, not crossed" if alike else "the indices broadcast, and are then paired"
    elif indices and indices[0].operand.dtype == "bool":
        remark = "one for each True"
    elif indices:
        remark = "the index gives its own shape" * (len(indices[0].operand.shape) == count > 1)
    elif any(axes and not isinstance(part, slice) for axes, part in parts):
        remark = "an integer drops its axis"
    else:
        remark = "None adds an axis" * any(part is None for _, part in parts)
    notes = [_note(part) for axes, part in parts for _ in axes]
    heads = dim("index"), ink("result" if figure.values is None else "written", "strong")
    wired = axis_wiring(figure.operand, notes, results, width, remark, heads)
    return wired or change(figure.operand, figure.picked, width)


def _index_blocks(parts: Sequence[tuple[range, Any]]) -> list[Part]:
    """The index tensors, but for a list, which its name spells out."""
    blocks: list[Part] = []
    for _, part in parts:
        if isinstance(part, Index) and drawable(part.operand.shape) and not str(_note(part)).startswith("["):
            cell = (lambda on: ink("T", "strong") if on else dim("F")) if part.operand.dtype == "bool" else ink
            blocks.append((name_ink(part.operand, "", "index"), cell_block(part.values, cell)))
    return blocks


def _written(figure: Picking, places: Any, between: Sequence[Part], width: int) -> Picture:
    assert figure.values is not None
    if not drawable(figure.values.shape):
        return []
    values = positions(figure.values.shape)
    named = letters(values, values.shape[-1] if values.ndim > 1 else 1)
    if not named:
        return []
    # A source that is larger than the index is read from its start.
    used = values[tuple(map(slice, places.shape))] if values.ndim == places.ndim else values
    landed: dict[int, list[Line]] = {}
    for place, value in zip(places.flat, np.broadcast_to(used, places.shape).flat):
        landed.setdefault(place, []).append(named[value])

    def cell(at: int) -> Line:
        return join(figure.sign, landed[at][0 if figure.sign else -1 :]).cut(7) if at in landed else dim("·")

    twice = not figure.sign and len(landed) < places.size
    remark = "of values for one cell, only one stays" if twice else "· is left as it was"
    source = name_ink(figure.values, "", "values"), cell_block(values, named.__getitem__)
    target = name_ink(figure.operand, "strong"), cell_block(positions(figure.operand.shape), cell)
    return sentence([source, *between, "→", target], remark, width)


def _cells(figure: Picking, parts: Sequence[tuple[range, Any]], width: int) -> Picture:
    if figure.kernel is None or not drawable(figure.operand.shape, figure.picked):
        return []
    before = positions(figure.operand.shape)
    after = np.asarray(figure.kernel(before))
    titles = name_ink(figure.operand), ink("result", "strong")
    attempts = (
        traced(titles, before, after, "", width, *between)
        if figure.values is None
        else _written(figure, after, between, width)
        for between in (_index_blocks(parts), [])
    )
    return next(filter(None, attempts), [])


def _bar(size: int, part: Any, length: int) -> tuple[list[bool], int] | None:
    """For each of `length` stretches of an axis, whether anything in it is picked; and how many positions are."""
    edges = [-(-size * at // length) for at in range(length + 1)]
    if isinstance(part, Index):
        if part.values is None:
            return None
        taken = (
            np.flatnonzero(part.values) if part.operand.dtype == "bool" else np.unique(part.values.astype(int) % size)
        )
        return (np.diff(np.searchsorted(taken, edges)) > 0).tolist(), len(taken)
    if not all_known(
        [end or 0 for end in ((part.start, part.stop, part.step) if isinstance(part, slice) else (part,))]
    ):
        return None
    run = range(size)[part] if isinstance(part, slice) else range(part % size, part % size + 1)
    run = run if run.step > 0 else run[::-1]
    below = [len(range(run.start, min(edge, run.stop), run.step)) for edge in edges]
    return [low < high for low, high in pairwise(below)], len(run)


def _bars(figure: Picking, parts: Sequence[tuple[range, Any]], width: int) -> Picture:
    """For a tensor too large to draw: the part that is picked of each axis, to scale."""
    rows: list[list[Text]] = []
    room = width - 16 - 2 * max(len(number(size)) for size in figure.operand.shape)
    for axes, part in parts:
        size = figure.operand.shape[axes.start] if len(axes) == 1 and part != WHOLE else None
        if isinstance(size, int) and 0 < size < 1 << 62:
            bar = _bar(int(size), part, min(size, MAX_BAR, max(room, 8)))
            if bar is not None:
                marks = join("", (ink(FULL, tone(axes.start)) if on else dim("·") for on in bar[0]))
                rows.append([dim(f"axis {axes.start}"), marks, dim(f"{number(bar[1])} of {number(size)}")])
    return grid(rows[:MAX_BARS]) if rows else []


def draw_picking(figure: Picking, width: int) -> Picture:
    parts = _by_axis(figure)
    if not figure.operand.shape:
        return []
    if all(part is None or part == WHOLE for _, part in parts):
        return _axes(figure, parts, width)
    cells = _cells(figure, parts, width) or _bars(figure, parts, width)
    return stacked(_axes(figure, parts, width) if figure.picked or not cells else [], cells)


def draw_position(figure: Position, width: int) -> Picture:
    size, position = figure.operand.shape[figure.axis], figure.position
    shown: list[Size | None] = list(ends(size, 6)) if isinstance(size, int) else [0, None, size - 1]
    columns: list[list[Text]] = [
        [dim("…")] * 3 if at is None else [dim(size_text(at)), dim(size_text(at - size)), ink(FULL, tone(0))]
        for at in shown
    ]
    named, negative = size_ink(position, "error"), less(position, 0)
    place = 0 if negative else len(columns)
    columns.insert(place, ["", named, CROSS] if negative else [named, "", CROSS])
    heads = [dim("position"), dim("from the end"), name_ink(figure.operand, tone(0)) + dim(f", axis {figure.axis}")]
    if negative and not less(position, -size):  # this op does not count from the end
        columns = [[named if at == place else column[0], column[2]] for at, column in enumerate(columns)]
        del heads[1]
    remark = f"positions run from 0 to {size_text(size - 1)}" if size != 0 else "it is empty"
    return remarked(axis_grid(list(zip(heads, *columns)), width, [place]), dim(remark), width)
