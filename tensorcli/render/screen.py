"""Writing pictures to a terminal or a pipe."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

from tensorcli.render.ink import Line, Picture, ink, visible
from tensorcli.render.palette import STYLES, TO_ASCII

if TYPE_CHECKING:
    from rich.console import Console
    from rich.segment import Segments

DEFAULT_WIDTH = 80
MIN_WIDTH = 40


def segments(picture: Picture) -> Segments:
    """A picture as rich draws it."""
    from rich.segment import Segment, Segments
    from rich.style import Style

    styles = {role: Style(color=colour or None, bold=bold or None) for role, (colour, bold) in STYLES.items()}
    pieces = (piece for row in picture for piece in (*row.pieces, ("\n", "")))
    return Segments(Segment(text, styles[role]) for text, role in pieces)


class Screen:
    """`record`, if given, collects everything shown, for an export. A `silent` screen only records."""

    def __init__(
        self,
        stream: TextIO,
        ascii_only: bool = False,
        record: Picture | None = None,
        silent: bool = False,
        width: int = 0,
    ) -> None:
        self._width = width
        self.silent = silent
        self.stream = stream
        self.terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = self.terminal and not os.environ.get("NO_COLOR")
        self.ascii_only = ascii_only or not (stream.encoding or "utf-8").lower().startswith("utf")
        self.record = record
        self.guard: AbstractContextManager[object] = nullcontext()  # keeps a progress line out of the way
        self.mid_line = False  # the program has printed part of a line

    @property
    def width(self) -> int:
        columns = str(self._width or os.environ.get("COLUMNS", ""))
        if columns.isdecimal():
            return max(int(columns), MIN_WIDTH)
        found = os.get_terminal_size(self.stream.fileno()).columns if self.terminal else 0
        return max(found or DEFAULT_WIDTH, MIN_WIDTH)

    @cached_property
    def destination(self) -> object:
        """The same for two screens that a reader sees as one, as on a terminal or after `2>&1`."""
        try:
            return os.fstat(self.stream.fileno())[1:3]
        except OSError:  # a stream in memory
            return self

    @cached_property
    def _console(self) -> Console:
        from rich.console import Console

        return Console(file=self.stream, force_terminal=True)

    def plain(self, text: str) -> str:
        return text.translate(TO_ASCII) if self.ascii_only else text

    def show(self, picture: Picture) -> None:
        if not picture:
            return
        rows = [Line((self.plain(text), role) for text, role in row.pieces) for row in picture]
        if self.record is not None:
            self.record += rows
        if self.silent:
            return
        with self.guard:
            if self.mid_line:
                self.stream.write("\n")
            self.mid_line = False
            if self.colour:
                self._paint(rows)
            else:
                self.stream.write("".join(f"{row}\n" for row in rows))
            self.stream.flush()

    def page(self, picture: Picture) -> None:
        os.environ.setdefault("LESS", "FRX")  # with colour, and what was read stays on the screen
        with self._console.pager(styles=self.colour):
            self._paint([Line((self.plain(text), role) for text, role in row.pieces) for row in picture])
        if self.record is not None:
            self.record += picture

    def _paint(self, picture: Picture) -> None:
        self._console.print(segments(picture), crop=False, end="")

    def write(self, text: str) -> None:
        """What the program printed."""
        if not text:
            return
        text = visible(text, "\n\t\r")
        if self.record is not None:
            first, *rest = (ink(part.expandtabs()) for part in text.removesuffix("\n").split("\n"))
            self.record += [self.record.pop() + first if self.mid_line and self.record else first, *rest]
        with self.guard:
            if not self.silent:
                self.stream.write(text)
                self.stream.flush()
            self.mid_line = not text.endswith("\n")
