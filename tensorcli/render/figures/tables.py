"""A table, for anything without a picture of its own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensorcli.diagnostics.figures import Table
from tensorcli.render.ink import Picture, Text, dim, ink, wrap
from tensorcli.render.layout import table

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
