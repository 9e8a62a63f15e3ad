"""Styled text. A picture is a list of lines, and a line is pieces of text, each with a role from the palette."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from tensorcli.render.palette import TO_ASCII

Piece: TypeAlias = tuple[str, str]


def visible(text: str, keep: str = "") -> str:
    """`text` with each control character spelled out, so that users' text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep or c in "\xa0\u3000\u200d" else ascii(c)[1:-1] for c in text)


def cells(text: str) -> int:
    """The columns that `text` takes on a terminal."""
    if text.isascii() or text.translate(TO_ASCII).isascii():  # what we draw with is one column wide
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


class Line:
    __slots__ = ("pieces",)

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces = [piece for piece in pieces if piece[0]]

    def __add__(self, other: Text) -> Line:
        return Line(self.pieces + line(other).pieces)

    def __radd__(self, other: str) -> Line:
        return ink(other) + self

    def __bool__(self) -> bool:
        return bool(self.pieces)

    def __str__(self) -> str:
        return "".join(text for text, _ in self.pieces)

    @property
    def width(self) -> int:
        return cells(str(self))

    def padded(self, width: int, align: str = "<") -> Line:
        room = max(width - self.width, 0)
        before = {"<": 0, "^": room // 2, ">": room}[align]
        return " " * before + self + " " * (room - before)

    def part(self, start: int, end: int | None = None) -> Line:
        """Characters `start` to `end`."""
        pieces, offset = [], 0
        for text, role in self.pieces:
            pieces.append((text[max(start - offset, 0) : None if end is None else max(end - offset, 0)], role))
            offset += len(text)
        return Line(pieces)

    def fitting(self, width: int) -> int:
        """How many characters fit in `width` columns."""
        text = str(self)[: max(width, 0)]
        while cells(text) > max(width, 0):
            text = text[:-1]
        return len(text)

    def cut(self, width: int) -> Line:
        return self if self.width <= width else self.part(0, self.fitting(width - 1)) + ink("…", "dim")

    def stripped(self) -> Line:
        return self.part(0, len(str(self).rstrip(" ")))

    def styled(self, role: str) -> Line:
        return Line((text, role) for text, _ in self.pieces)


Text: TypeAlias = Line | str
Picture: TypeAlias = list[Line]

BLANK = Line()


def ink(text: object, role: str = "") -> Line:
    return Line([(visible(str(text)), role)])


def dim(text: object) -> Line:
    return ink(text, "dim")


def line(text: Text) -> Line:
    return text if isinstance(text, Line) else ink(text)


def join(separator: Text, parts: Iterable[Text]) -> Line:
    pieces: list[Piece] = []
    for position, part in enumerate(parts):
        pieces += (line(separator).pieces if position else []) + line(part).pieces
    return Line(pieces)


def wrap(text: Text, width: int, hang: Text = "") -> Picture:
    """`text` broken at spaces, outside brackets where it can be. Lines after the first start with `hang`."""
    rest, picture = line(text), []
    margin = len(str(hang))
    width = max(width, line(hang).width + 8)
    while rest.width > width:
        room = rest.fitting(width)
        head = str(rest)[: room + 1]
        spaces = [at for at in range(len(head) - 1, margin, -1) if head[at] == " " and head[:at].strip()]
        outside = [at for at in spaces if head.count("[", 0, at) <= head.count("]", 0, at) and at > room // 2]
        end = next(iter(outside or spaces), room)
        picture.append(rest.part(0, end).stripped())
        tail = str(rest)[end:]
        rest = line(hang) + rest.part(end + len(tail) - len(tail.lstrip(" ")))
    return [*picture, rest]
