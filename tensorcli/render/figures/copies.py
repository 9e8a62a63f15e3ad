"""Tile, repeat and pad: how each axis grows, and where the copies lie."""

from __future__ import annotations

from itertools import groupby

from tensorcli.diagnostics.figures import Copies
from tensorcli.render.figures.blocks import HOLLOW
from tensorcli.render.figures.cells import FILLED, drawable, positions, traced
from tensorcli.render.figures.wires import End, axis_wiring, change, name_ink
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join
from tensorcli.render.layout import ends, grid, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import size_ink
from tensorcli.shapes import Shape, product
from tensorcli.values import np

MAX_LENGTH = 20_000
MAX_STRIPS = 3


def _read_as(figure: Copies) -> Shape:
    """The operand with the rank of the result: flattened, or with leading ones."""
    shape, rank = figure.operand.shape, len(figure.result)
    return (product(shape),) if rank < len(shape) else (1,) * (rank - len(shape)) + shape


def _axes(figure: Copies, width: int) -> Picture:
    rank, extra = len(figure.operand.shape), len(figure.result) - len(figure.operand.shape)
    if extra < 0:
        notes, results = [""] * rank, [End(size_ink(figure.result[0]), range(rank))]
        return axis_wiring(figure.operand, notes, results, width, f"flattened, and then {figure.notes[0]}")
    results = [
        End(size_ink(size), []) if axis < 0 else End(size_ink(size, tone(axis)), [axis])
        for axis, size in enumerate(figure.result, -extra)
    ]
    return axis_wiring(figure.operand, [ink(note, "strong") for note in figure.notes[extra:]], results, width)


def _cells(figure: Copies, width: int) -> Picture:
    if figure.along is None or not drawable(figure.operand.shape, figure.result):
        return []
    before = positions(figure.operand.shape)
    after = positions(_read_as(figure))
    for axis, size in enumerate(after.shape):
        # FILLED, being -1, takes the layer that is added here.
        after = np.insert(after, size, FILLED, axis).take(figure.along(axis, np.arange(size)), axis)
    return traced((name_ink(figure.operand), ink("result", "strong")), before, after, figure.remark, width)


def _strip(sources: list[int], role: str, width: int) -> Line:
    """Positions, with the middle of each long run left out."""
    cells: list[Line] = []
    for _, group in groupby(enumerate(sources), lambda pair: None if pair[1] == FILLED else pair[1] - pair[0]):
        run = [dim(HOLLOW) if at == FILLED else ink(at, role) for _, at in group]
        cells += [dim("…") if at is None else run[at] for at in ends(len(run), 4)]
    most = min(width // (len(str(max(sources, default=0))) + 1) - 1, 16)
    return join(" ", (dim("…") if at is None else cells[at] for at in ends(len(cells), most)))


def _strips(figure: Copies, width: int) -> Picture:
    """For a tensor too large to draw: the old position of each entry, on each axis that changes."""
    rows: list[list[Text]] = []
    for axis, (size, new, note) in enumerate(zip(_read_as(figure), figure.result, figure.notes)):
        if figure.along and note and isinstance(size, int) and isinstance(new, int) and 0 < size <= MAX_LENGTH >= new:
            sources = figure.along(axis, np.arange(size)).tolist()
            rows.append([dim(f"axis {axis} reads"), _strip(sources, tone(axis), width - 15)])
    return grid(rows[:MAX_STRIPS]) if rows else []


def draw_copies(figure: Copies, width: int) -> Picture:
    axes = _axes(figure, width) or change(figure.operand, figure.result, width)
    return stacked(axes, _cells(figure, width) or _strips(figure, width))
