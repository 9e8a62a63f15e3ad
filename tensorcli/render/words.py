"""Small things that every picture writes in the same way: sizes, shapes, counts, places and code."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from tensorcli.render.ink import Line, dim, ink, join, visible
from tensorcli.shapes import Size, name_of, size_text
from tensorcli.shapes.shape import OpenShape
from tensorcli.source import Source, Span

_TOKEN = (
    r"(?P<dim>#.*)|(?P<string>\"[^\"]*\"|'[^']*')|(?P<number>\b\d[\d_]*\.?\d*(?:e[-+]?\d+)?)|(?P<word>\w+)|[^\w#'\"]+|."
)


def number(size: Size) -> str:
    """A count to be read, not typed back: it has separators, and a huge one is rounded."""
    if not isinstance(size, int):
        return size_text(size)
    if abs(size) >= 10**24:
        from math import log10

        return f"about 10^{round(log10(abs(size)))}"
    return f"{int(size):,}" if abs(size) >= 10_000 else str(int(size))


def counted(count: Size, noun: str, plural: str = "") -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def byte_text(count: int) -> str:
    for power, unit in enumerate(("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")):
        if count < 1024 ** (power + 1):
            return f"{count / 1024**power:.1f}".removesuffix(".0") + f" {unit}"
    return f"{number(count)} B"


def size_ink(size: Size | None, role: str = "") -> Line:
    return ink(size_text(size), role or ("size" if isinstance(size, int) else "symbol"))


def named_size(size: Size, role: str = "") -> Line:
    """A size with the variable that it came through, as in `hidden=256`."""
    name = name_of(size)
    return dim(f"{name}=") + size_ink(size, role) if name else size_ink(size, role)


def shape_ink(shape: OpenShape | None, role: str = "") -> Line:
    if shape is None:
        return dim("[unknown rank]")
    return "[" + join(", ", (dim("...") if size is ... else size_ink(size, role) for size in shape)) + "]"


def type_ink(dtype: str | None, shape: OpenShape | None) -> Line:
    return ink(dtype or "", "dtype") + shape_ink(shape)


def is_file(source: Source) -> bool:
    return not source.name.startswith("<")


def place(span: Span, home: Source | None = None) -> str:
    """Where `span` is, for a sentence about something in `home`."""
    source = span.source
    if source.cell is not None and source is not home:
        return f"cell {source.cell}, line {span.line}"
    if is_file(source) and (home is None or source.name != home.name):
        return f"{source.name}:{span.line}"
    if source.name.startswith("<input ") and (source is not home or len(source.lines) == 1):
        entry = source.name.strip("<>").removeprefix("input ")
        return f"input {entry}, line {span.line}" if len(source.lines) > 1 else f"line {entry}"
    return f"line {span.line}"


def tokens(text: str) -> Iterator[tuple[str, str]]:
    """The parts of one line of a program, each with its role."""
    for token in re.finditer(_TOKEN, text):
        role = token.lastgroup or ""
        yield token[0], ("keyword" if keyword.iskeyword(token[0]) else "") if role == "word" else role


def code(text: str) -> Line:
    return Line((visible(part), role) for part, role in tokens(text))


def brief(text: str, width: int) -> Line:
    """Code of any length on one line."""
    return code(" ".join(text[: 8 * width].split())).cut(width)
