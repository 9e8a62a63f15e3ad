"""Figures that are tables: a sliding window's arithmetic, and anything without a picture of its own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensorcli.diagnostics.figures import Table, Window, WindowAxis
from tensorcli.render.figures.blocks import FULL, HOLLOW
from tensorcli.render.ink import Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import grid, stacked, table
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, size_ink
from tensorcli.shapes import all_known, at_most

_MARKS = {"✓": "good", "✗": "error", "?": "unsupported"}


def _cell(text: str) -> Text:
    """A leading mark, and `dtype[shape]`, get their usual colours."""
    if text[:1] in _MARKS and text[1:2] in ("", " "):
        return ink(text[0], _MARKS[text[0]]) + text[1:]
    typed = re.fullmatch(r"([a-z]\w*)(\[.*])", text)
    return ink(typed[1], "dtype") + ink(typed[2], "size") if typed else ink(text)


def draw_table(figure: Table, width: int) -> Picture:
    marked = set(figure.marked)
    rows: list[Sequence[Text]] = [list(map(dim, figure.headers))] if any(figure.headers) else []
    for at, row in enumerate(figure.rows):
        rows.append([ink(f"{cell} ✗", "error") if (at, n) in marked else _cell(cell) for n, cell in enumerate(row)])
    title = wrap(ink(figure.title, "strong"), width) if figure.title else []
    return title + (table(rows, width, wrapped=True) if rows else [])


def _strip(axis: WindowAxis, width: int) -> Picture:
    """The padded input of one axis, above the window that is to slide along it."""
    sizes = axis.size, axis.kernel, axis.padding, axis.dilation
    if not all_known(sizes):
        return []
    size, kernel, padding, dilation = sizes
    reach = dilation * (kernel - 1) + 1
    if padding < 0 or min(kernel, dilation) < 1 or 2 * max(size + padding, reach) + 12 > width:
        return []
    cells = [dim(HOLLOW)] * (padding // 2) + [ink(FULL, tone(0))] * size + [dim(HOLLOW)] * (padding - padding // 2)
    taps = [ink("·" if at % dilation else FULL, tone(1) if at < len(cells) else "error") for at in range(reach)]
    return grid([[dim(axis.name), join(" ", cells)], [dim("window"), join(" ", taps)]], gap=3)


def draw_window(figure: Window, width: int) -> Picture:
    dilated = any(axis.dilation != 1 for axis in figure.axes)
    heads = ["", "size", "padding", "kernel", *["dilation"] * dilated, "stride", "result"]
    rows: list[Sequence[Text]] = [list(map(dim, heads))]
    failing = [axis for axis in figure.axes if at_most(axis.result, 0)]
    for axis in figure.axes:
        sizes = [axis.size, axis.padding, axis.kernel, *[axis.dilation] * dilated, axis.stride]
        result = (
            size_ink(axis.result, "error") + ink(" ✗", "error") if axis in failing else size_ink(axis.result, "good")
        )
        rows.append([axis.name, *map(named_size, sizes), result])
    reach = "(dilation × (kernel − 1) + 1)" if dilated else "kernel"
    rule = (
        f"(size − 1) × stride − padding + {reach}" if figure.transposed else f"(size + padding − {reach}) // stride + 1"
    )
    picture = table(rows, width, "<>") + wrap(dim(f"result = {rule}; padding counts both sides"), width, "  ")
    return stacked(picture, _strip(failing[0], width) if failing and not figure.transposed else [])
