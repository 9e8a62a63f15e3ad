"""Lines of source, with remarks that point into them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.render.ink import Line, Picture, Text, cells, dim, ink, line, visible, wrap
from tensorcli.render.words import code, is_file
from tensorcli.source import Source, Span

MAX_LINES = 5


class Mark(NamedTuple):
    span: Span
    role: str
    remark: Text = ""
    always: bool = False  # underlined even when it is the whole line


def _title(span: Span) -> str:
    source = span.source
    if source.cell is not None:
        return f"cell {source.cell}:{span.line}"
    if is_file(source):
        return f"{visible(source.name)}:{span.line}"
    return str(span.line) if len(source.lines) > 1 else ""


def _spelled(text: str) -> str:
    return visible(text.replace("\t", "    ").replace("\ufeff", ""))


def _window(text: str, margin: int, start: int, room: int) -> tuple[int, str]:
    """Where to begin showing `text` so that character `start` is in view, and what stands for the part before."""
    if cells(_spelled(text[margin : margin + 4 * room])) <= room or cells(text[margin:start]) <= room // 2:
        return margin, ""
    first = max(start - room // 6, margin)
    return first, "…"


def _underline(marks: Sequence[tuple[int, int, Mark]]) -> Line:
    columns: list[tuple[str, str]] = [(" ", "")] * max(end for _, end, _ in marks)
    for start, end, mark in sorted(marks, key=lambda found: (bool(found[2].remark), found[0] - found[1])):
        columns[start:end] = [("─" if mark.remark else "^", mark.role)] * (end - start)
    for start, _, mark in marks:
        if mark.remark:
            columns[start] = ("┬", mark.role)
    return Line(columns)


def _remarks(marks: Sequence[tuple[int, int, Mark]], room: int) -> Picture:
    """The rightmost first, so that no remark crosses the stem of another."""
    waiting = sorted((found for found in marks if found[2].remark), key=lambda found: found[0])
    picture = []
    while waiting:
        start, _, mark = waiting.pop()
        stems = Line()
        for column, _, other in waiting:
            if stems.width <= column < start:
                stems = stems.padded(column) + ink("│", other.role)
        remark = line(mark.remark)
        if start + 3 + remark.width > room and stems.width + remark.width + 3 <= start:
            picture.append(stems + (remark + ink(" ─╯", mark.role)).padded(start + 1 - stems.width, ">"))
        elif room - start - 3 >= min(remark.width, 16):
            first, *rest = wrap(remark, room - start - 3)
            picture.append(stems.padded(start) + ink("╰─ ", mark.role) + first)
            picture += [stems.padded(start + 3) + row for row in rest]
        else:
            picture += [stems.padded(start) + ink("│", mark.role)]
            picture += [row.padded(min(start + 2, room), ">") for row in wrap(remark, room)]
    return picture


def _marked_line(source: Source, number: int, marks: Sequence[Mark], margin: int, room: int) -> Picture:
    text = source.lines[number - 1].rstrip()
    here = [mark for mark in marks if mark.span.line == number]
    first, lead = _window(text, margin, min((mark.span.start.column - 1 for mark in here), default=0), room)
    shown = (dim(lead) + code(_spelled(text[first : first + 4 * room]))).cut(room)

    def column(character: int) -> int:
        return min(len(lead) + cells(_spelled(text[first : max(min(character, first + 4 * room), first)])), room - 1)

    placed = []
    for mark in here:
        start, end = mark.span.start, mark.span.end
        left, right = column(start.column - 1), column(end.column - 1 if end.line == number else len(text))
        placed.append((left, max(right, left + 1), mark))
    pointed = [found for found in placed if found[2].remark]
    for left, right, mark in placed:
        # Carets under the whole line say nothing, and they stop short of the first label inside them.
        if not mark.remark and (right - left < shown.width or mark.always):
            right = min([right, *(start - 1 for start, end, _ in pointed if start < right and end > left)])
            pointed += [(left, right, mark)] * (right > left)
    if not pointed:
        return [shown]
    return [shown, _underline(pointed), *_remarks(pointed, room)]


def excerpt(marks: Sequence[Mark], width: int, named: Source | None = None) -> Picture:
    """The lines that `marks` are on, the first mark's source first. `named` has had its path shown already."""
    picture = []
    for source in dict.fromkeys(mark.span.source for mark in marks):
        own = [mark for mark in marks if mark.span.source is source]
        main = own[0].span
        last = min(main.end.line, len(source.lines))
        numbers = {mark.span.line for mark in own}
        numbers |= set(range(main.line, last + 1)) if last - main.line < MAX_LINES else set()
        texts = [source.lines[number - 1] for number in numbers]
        margin = min((len(text) - len(text.lstrip()) for text in texts if text.strip()), default=0)
        title = _title(main)
        digits = len(str(max(numbers))) if title else 0
        if cells(title) > width // 4:  # a long path would crowd the code, so it goes above
            heading = dim(" " * digits + f" ╭ {title}")
            picture += wrap(heading, width, dim(" " * digits + " │ ")) if source is not named else []
            title = str(main.line)
        size = max(cells(title), digits)
        for number in sorted(numbers):
            rows = _marked_line(source, number, own, margin, width - size - 3)
            heads = [title if number == main.line else str(number), *[""] * len(rows)]
            bar = dim(" │ " if size else "│ ")
            picture += [dim(head).padded(size, ">") + bar + row for head, row in zip(heads, rows)]
    return picture
