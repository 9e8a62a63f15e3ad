"""A sparse tensor cut into pieces, with each entry's old and new index."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from tensorcli.diagnostics.figures import SparseSplit
from tensorcli.render.arrays import texts
from tensorcli.render.figures.pieces import sum_text
from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import beside, breadth, ends, flow, grid, indent, stacked, table
from tensorcli.render.palette import tone
from tensorcli.render.sparse import draw_arrays
from tensorcli.render.words import counted, number, shape_ink
from tensorcli.shapes import Size, all_known, size_text

MAX_ROWS, MAX_COLUMNS, MAX_PIECES = 16, 32, 10

Entries = dict[tuple[int, ...], str]


def _heading(figure: SparseSplit) -> Line:
    shape, sizes = figure.operand.shape, figure.sizes
    length = size_text(shape[figure.axis])
    what = f"{length} {('rows', 'columns')[figure.axis]}" if len(shape) == 2 else f"{length} on axis {figure.axis}"
    kind = (
        ink(f"{len(sizes)} sparse ") + ink(figure.operand.dtype, "dtype") + (" pieces" if len(sizes) > 1 else " piece")
    )
    text = kind + f": {what} = {sum_text(sizes)}"
    if sizes and all_known(sizes) and sizes[0] != sizes[-1]:
        larger = sum(size == sizes[0] for size in sizes)
        text += dim(" (the first piece takes the extra one)" if larger == 1 else f" (the first {larger} take one more)")
    return text


def _piece_shape(figure: SparseSplit, at: int) -> list[Size]:
    return [figure.sizes[at] if axis == figure.axis else size for axis, size in enumerate(figure.operand.shape)]


def _title(figure: SparseSplit, at: int) -> Line:
    return ink(f"piece {at} ", tone(at)) + shape_ink(_piece_shape(figure, at), tone(at))


def _entries(figure: SparseSplit, at: int) -> Line:
    return BLANK if figure.counts is None else dim(counted(int(figure.counts[at]), "entry", "entries"))


def _cell(entries: Entries, row: int, column: int, piece: int) -> Line:
    return ink(entries[row, column], tone(piece)) if (row, column) in entries else dim("·")


def _by_columns(figure: SparseSplit, entries: Entries, height: int, starts: list[int]) -> Picture:
    size = max(2, len(str(starts[-1])), breadth(map(ink, entries.values())))
    columns = [[BLANK, *(dim(head).padded(3, ">") for head in ("was", "now", *range(height)))]]
    for at, (start, end) in enumerate(pairwise(starts)):
        rows: list[Sequence[Line]] = [list(map(dim, range(start, end))), [ink(n, "strong") for n in range(end - start)]]
        rows += [[_cell(entries, row, column, at) for column in range(start, end)] for row in range(height)]
        body = [join("  ", (cell.padded(size, ">") for cell in row)) for row in rows]
        columns += [[dim("│")] * (height + 4)] * bool(at) + [[_title(figure, at), *body, _entries(figure, at)]]
    return beside(columns, 2)


def _by_rows(figure: SparseSplit, entries: Entries, length: int, starts: list[int]) -> Picture:
    rows: list[list[Text]] = [[dim("was"), dim("now"), *map(dim, range(length))]]
    for at, (start, end) in enumerate(pairwise(starts)):
        for row in range(start, end):
            cells = (_cell(entries, row, column, at) for column in range(length))
            rows.append([dim(row), ink(row - start, "strong"), *cells])
    head, *body = grid(rows, ">", 3)
    picture = [head]
    for at, (start, end) in enumerate(pairwise(starts)):
        picture.append(dim("─" * head.width) + "  " + _title(figure, at) + "  " + _entries(figure, at))
        picture += body[start:end]
    return picture


def _partition(figure: SparseSplit) -> Picture:
    shape, sizes = figure.operand.shape, figure.sizes
    if (
        figure.indices is None
        or figure.values is None
        or len(shape) != 2
        or not all_known(shape)
        or not all_known(sizes)
    ):
        return []
    if shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS or len(figure.values) > shape[0] * shape[1]:
        return []
    entries = dict(zip(map(tuple, figure.indices.tolist()), texts(list(figure.values), figure.operand.dtype, 4)))
    if len(entries) < len(figure.values):
        return []  # a repeated index has no one value to draw
    starts = [0, *accumulate(map(int, sizes))]
    return (
        _by_columns(figure, entries, shape[0], starts) if figure.axis else _by_rows(figure, entries, shape[1], starts)
    )


def _listing(figure: SparseSplit, width: int) -> Picture:
    sizes = figure.sizes
    starts = [0, *accumulate(map(int, sizes))] if all_known(sizes) else None
    rows: list[Sequence[Text]] = [[dim(head) for head in ("piece", "shape", "was", "entries")]]
    for at in ends(len(sizes), MAX_PIECES):
        if at is None:
            rows.append([dim("⋮")])
        else:
            was = f"{starts[at]}:{starts[at + 1]}" if starts else "?"
            count = "?" if figure.counts is None else number(int(figure.counts[at]))
            rows.append([ink(at, tone(at)), shape_ink(_piece_shape(figure, at)), was, count])
    return table(rows, width, "><<>", wrapped=True)


def draw_sparse_split(figure: SparseSplit, width: int) -> Picture:
    drawn = _partition(figure)
    if not drawn or breadth(drawn) > width - 4:
        drawn = _listing(figure, width - 4)
    elif len(figure.pieces) <= 4:
        lists = [draw_arrays(piece, width - 4, tone(at)) for at, piece in enumerate(figure.pieces)]
        titled = ([ink(f"piece {at}", tone(at)), *each] for at, each in enumerate(lists))
        drawn = stacked(drawn, flow(titled, width - 4, 6))
    return wrap(_heading(figure), width, "  ") + indent(drawn, 4)
