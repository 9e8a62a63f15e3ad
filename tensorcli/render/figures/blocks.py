"""Small tensors drawn with one square for each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product as combinations
from math import prod

from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, join, line
from tensorcli.render.layout import beside, breadth, stacked
from tensorcli.shapes import Size, all_known

FULL, HOLLOW = "■", "□"
MAX_ROWS, MAX_COLUMNS, MAX_ELEMENTS = 8, 24, 96

Cell = Callable[[tuple[int, ...]], Line]


def small(shape: Sequence[Size | None], rank: int = 3) -> tuple[int, ...] | None:
    """`shape`, if a tensor of that shape can be drawn element by element."""
    sizes = [size for size in shape if size is not None]
    if len(sizes) != len(shape) or not all_known(sizes) or len(sizes) > rank:
        return None
    rows, columns = (1, 1, *sizes)[-2:]
    return (
        tuple(map(int, sizes))
        if 0 < prod(sizes) <= MAX_ELEMENTS and rows <= MAX_ROWS and columns <= MAX_COLUMNS
        else None
    )


def block(shape: tuple[int, ...], cell: Cell, prefix: tuple[int, ...] = ()) -> Picture:
    """The last two axes are rows and columns, the one before runs across, and the one before that runs down."""
    if len(shape) > 2:
        parts = [block(shape[1:], cell, (*prefix, at)) for at in range(shape[0])]
        return beside(parts, 3) if len(shape) == 3 else stacked(*parts)
    if not shape:
        return [cell(prefix)]
    rows = combinations(*map(range, shape[:-1]))
    return [join(" ", (cell((*prefix, *row, at)) for at in range(shape[-1]))) for row in rows]


def equation(parts: Sequence[tuple[Text, Picture] | str], width: int) -> Picture:
    """Titled blocks with signs between them, or nothing if they do not fit."""
    columns = [[BLANK, dim(part)] if isinstance(part, str) else [line(part[0]).cut(28), *part[1]] for part in parts]
    picture = beside(columns, 3)
    return picture if breadth(picture) <= width and len(picture) <= 2 * MAX_ROWS else []
