"""Putting lines together: tables, and pictures side by side."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest

from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, join, line, wrap

Rows = Sequence[Sequence[Text]]


def breadth(picture: Iterable[Line]) -> int:
    return max((row.width for row in picture), default=0)


def indent(picture: Iterable[Line], by: int = 2) -> Picture:
    return [" " * by + row if row else row for row in picture]


def stacked(*pictures: Picture) -> Picture:
    """One above another, with a blank line between."""
    return [row for picture in pictures if picture for row in (BLANK, *picture)][1:]


def beside(pictures: Sequence[Picture], gap: int = 3) -> Picture:
    widths = [breadth(picture) for picture in pictures]
    rows = zip_longest(*pictures, fillvalue=BLANK)
    return [join(" " * gap, (part.padded(width) for part, width in zip(row, widths))).stripped() for row in rows]


def flow(pictures: Iterable[Picture], width: int, gap: int = 3, spaced: bool = True) -> Picture:
    """Side by side, in as many bands as `width` makes necessary."""
    bands: list[list[Picture]] = []
    used = width
    for picture in filter(None, pictures):
        used += gap + breadth(picture)
        if used > width:
            bands.append([])
            used = breadth(picture)
        bands[-1].append(picture)
    drawn = [beside(band, gap) for band in bands]
    return stacked(*drawn) if spaced else [row for band in drawn for row in band]


def remarked(picture: Picture, remark: Text, width: int) -> Picture:
    """`remark` to the right of the last line, or below it."""
    if not remark:
        return picture
    last = picture[-1].padded(breadth(picture)) + "    " + remark
    return [*picture[:-1], last] if last.width <= width else picture + wrap(remark, width)


def ends(count: int, most: int, focus: Collection[int] = ()) -> list[int | None]:
    """About `most` positions out of `count`: those in `focus`, the first and the last. None stands for a gap."""
    if count <= most:
        return list(range(count))
    chosen = set(sorted(at for at in focus if 0 <= at < count)[:most])
    for step in range(most):
        if len(chosen) < most:
            chosen.add(count - 1 - step // 2 if step % 2 else step // 2)
    shown: list[int | None] = []
    previous = -1
    for at in [*sorted(chosen), count]:
        shown += [None, at] if at > previous + 1 else [at]
        previous = at
    return shown[:-1]


def _columns(rows: Rows) -> list[list[Line]]:
    return [list(map(line, column)) for column in zip_longest(*rows, fillvalue="")]


def grid(rows: Rows, align: str = "<", gap: int = 2) -> Picture:
    """`align` has "<", "^" or ">" for each column, and its last one serves for the rest."""
    columns = []
    for position, column in enumerate(_columns(rows)):
        width = breadth(column)
        columns.append([cell.padded(width, align[min(position, len(align) - 1)]) for cell in column])
    return [join(" " * gap, row).stripped() for row in zip(*columns)]


def table(rows: Rows, width: int, align: str = "<", wrapped: bool = False) -> Picture:
    """A grid whose widest columns are narrowed until it fits. Cells are cut, unless `wrapped` or a shape."""
    widths = [breadth(column) for column in _columns(rows)]
    widths = [min(each, width) for each in widths]
    while sum(widths) + 2 * (len(widths) - 1) > width and max(widths) > 8:
        widths[widths.index(max(widths))] -= 1

    def fitted(cell: Line, most: int) -> Picture:
        is_shape = any(role in ("size", "symbol") for _, role in cell.pieces)
        return wrap(cell, most) if wrapped or is_shape else [cell.cut(most)]

    folded = ([fitted(line(cell), most) for cell, most in zip(row, widths)] for row in rows)
    return grid([part for row in folded for part in zip_longest(*row, fillvalue=BLANK)], align)


def axis_grid(rows: Rows, width: int, focus: Collection[int] = ()) -> Picture:
    """Each row is a name and a cell for each axis. Axes outside `focus` are left out until it fits."""
    count = max(map(len, rows)) - 1
    rooms = [max(width // 3, 12), *[max(width // 2, 12)] * count]  # a name gives way before a size
    cells = [[line(cell).cut(room) for cell, room in zip([*row, *[""] * count], rooms)] for row in rows]

    def drawn(most: int, gap: int) -> Picture:
        shown = ends(count, most, focus)
        return grid([[row[0], *(dim("…") if at is None else row[at + 1] for at in shown)] for row in cells], "<^", gap)

    most = min(count, width // 3)
    if breadth(drawn(most, 2)) > width:
        most = bisect_right(range(1, most), width, key=lambda fewer: breadth(drawn(fewer, 2)))
    roomy = drawn(most, 4)
    return roomy if breadth(roomy) <= width else drawn(most, 2)
