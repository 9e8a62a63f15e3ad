"""Finding a lesson, and listing them."""

from __future__ import annotations

import os

from tensorcli.lessons import NAMES
from tensorcli.render.ink import Picture, dim, ink, wrap
from tensorcli.render.layout import indent, stacked, table
from tensorcli.source import Source, SourceError
from tensorcli.source.files import read_sources
from tensorcli.values.calls import nearest


def find_lesson(name: str) -> list[Source]:
    """A lesson that comes with tensorcli, or else a file. Raises SourceError."""
    if name in NAMES:
        (source,) = read_sources(os.path.join(os.path.dirname(__file__), f"{name}.tensor"))
        return [Source(source.text, "<lesson>")]
    if not os.path.exists(name):
        hints = nearest(name, NAMES) or [f"the lessons are {', '.join(NAMES)}"]
        raise SourceError("usage", f"there is no lesson or file named {name}; {hints[0]}")
    return read_sources(name)


def draw_lessons(width: int, command: str) -> Picture:
    rows = [(ink(name, "note"), find_lesson(name)[0].lines[0].lstrip("# ")) for name in NAMES]
    advice = wrap(dim("Play one with ") + f"{command} {NAMES[0]}" + dim(", or give a script of your own."), width)
    return stacked(indent(table(rows, width - 2, wrapped=True)), advice)
