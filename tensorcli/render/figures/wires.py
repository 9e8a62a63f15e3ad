"""The axes of an operand above those of its result, with a wire from each to where it goes."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics.figures import Operand
from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, ink, join, line, wrap
from tensorcli.render.layout import breadth, remarked
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, shape_ink
from tensorcli.shapes import Shape
from tensorcli.source.tuples import NamedTuple

MAX_AXES = 12
MAX_NAME = 16

# By the ways that a wire leaves a cell: up, down, left and right.
_JOINTS = {"ur": "╰", "ul": "╯", "dr": "╭", "dl": "╮", "ulr": "┴", "dlr": "┬", "udr": "├", "udl": "┤", "udlr": "┼"}


class Start(NamedTuple):
    """An axis of the operand: its rows of text, and what is done to it."""

    cells: Sequence[Text]
    note: Text = ""


class End(NamedTuple):
    """An axis of the result, and the axes that it comes from."""

    text: Text
    sources: Sequence[int] = ()


Column = tuple[int | None, int | None]  # a start and an end


def _columns(count: int, ends: Sequence[End]) -> list[Column]:
    """As many wires as can be go straight down. Every other start and end has a column to itself."""
    chains: list[list[tuple[int, int]]] = [[]]
    for at, end in enumerate(ends):
        for source in end.sources[:1]:
            longest = max((chain for chain in chains if not chain or chain[-1][0] < source), key=len)
            chains.append([*longest, (source, at)])
    columns: list[Column] = []
    top = bottom = 0
    for source, at in [*max(chains, key=len), (count, len(ends))]:
        columns += [*((n, None) for n in range(top, source)), *((None, n) for n in range(bottom, at)), (source, at)]
        top, bottom = source + 1, at + 1
    return columns[:-1]


def _bends(columns: Sequence[Column], ends: Sequence[End], middles: Sequence[int]) -> Picture:
    """One row for each end whose wires turn."""
    above, below = ({pair[side]: middle for pair, middle in zip(columns, middles)} for side in (0, 1))
    falling = {above[source]: tone(end.sources[0]) for end in ends for source in end.sources}
    picture = []
    for at, end in enumerate(ends):
        inlets, outlet = [above[source] for source in end.sources], below[at]
        if inlets in ([], [outlet]):
            continue
        left, right, role = min(*inlets, outlet), max(*inlets, outlet), tone(end.sources[0])
        row = dict.fromkeys(range(left, right), ink("─", role)) | {x: ink("│", own) for x, own in falling.items()}
        for x in {*inlets, outlet}:
            row[x] = ink(
                _JOINTS["u" * (x in inlets) + "d" * (x == outlet) + "l" * (x > left) + "r" * (x < right)], role
            )
        falling = {x: own for x, own in falling.items() if x not in inlets} | {outlet: role}
        picture.append(join("", (row.get(x, " ") for x in range(max(row) + 1))))
    return picture


def wiring(heads: Sequence[Text], starts: Sequence[Start], ends: Sequence[End], width: int) -> Picture:
    """`heads` name the rows of the starts, then that of the notes and that of the ends. Nothing, if it cannot fit."""
    if not 0 < max(len(starts), len(ends)) <= MAX_AXES:
        return []
    columns = _columns(len(starts), ends)
    wires = {source: ink("│", tone(end.sources[0])) for end in ends for source in end.sources}
    cells: list[list[Text]] = [list(heads)]
    for top, bottom in columns:
        upper: list[Text] = [""] * (len(heads) - 1)
        if top is not None:
            upper = [*starts[top].cells, starts[top].note or wires.get(top, "")]
        lower = "" if bottom is None else ends[bottom].text
        if bottom is not None and not ends[bottom].sources:
            upper[-1] = dim("new")
        cells.append([*upper, lower])
    first, *widths = (breadth(map(line, column)) for column in cells)
    gap = min((width - first - sum(widths)) // len(widths), 4)
    if gap < 2:
        return []
    *rows, notes, last = (
        join(" " * gap, [line(head).padded(first), *(line(cell).padded(n, "^") for cell, n in zip(row, widths))])
        for head, *row in zip(*cells)
    )
    middles = [first + gap * (at + 1) + sum(widths[:at]) + (own - 1) // 2 for at, own in enumerate(widths)]
    bends = _bends(columns, ends, middles)
    return [row.stripped() for row in (*rows, *[notes] * bool(str(notes).strip(" │") or not bends), *bends, last)]


def name_ink(operand: Operand, role: str = "", otherwise: str = "input") -> Line:
    name = ink(operand.name, role)
    return name if name.width <= MAX_NAME else ink(otherwise, role)


def change(operand: Operand, result: Shape, width: int) -> Picture:
    """For where the wires do not fit."""
    return wrap(shape_ink(operand.shape) + dim(" → ") + shape_ink(result), width, "  ")


def axis_wiring(
    operand: Operand,
    notes: Sequence[Text],
    ends: Sequence[End],
    width: int,
    remark: str = "",
    heads: tuple[Text, Text] = (BLANK, ink("result", "strong")),
) -> Picture:
    """The usual wiring, whose starts are the numbered axes of `operand`."""
    sizes = enumerate(zip(operand.shape, notes))
    starts = [Start((dim(axis), named_size(size, tone(axis))), note) for axis, (size, note) in sizes]
    picture = wiring([dim("axis"), name_ink(operand), *heads], starts, ends, width)
    return remarked(picture, dim(remark), width) if picture else []
