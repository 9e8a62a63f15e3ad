"""Lines of source, with remarks that point into them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.render.ink import Line, Picture, Text, cells, dim, ink, line, visible, wrap
from tensorcli.render.words import code, is_file
from tensorcli.source import Source, Span

MAX_LINES = 5
MAX_NAME_WIDTH = 24


class Mark(NamedTuple):
    span: Span
    role: str
    remark: Text = ""


def gutter(source: Source, number: int, width: int) -> str:
    """What stands before a line of `source`."""
    if source.cell is not None:
        return f"cell {source.cell}:{number}"
    if is_file(source):
        short = source.name.replace("\\", "/").rpartition("/")[2]
        name = source.name if cells(source.name) <= min(MAX_NAME_WIDTH, width // 4) else short
        return f"{ink(name).cut(width // 3)}:{number}"
    return str(number) if len(source.lines) > 1 else ""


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
    # A caret under the whole line says nothing, and one around labelled operands hides them.
    labelled = [found for found in placed if found[2].remark]
    whole = len(placed) == 1 and placed[0][1] - placed[0][0] >= shown.width > 1 and not labelled
    pointed = labelled or ([] if whole and placed[0][2].role != "caret" else placed)
    if not pointed:
        return [shown]
    pointed = [(a, b, mark._replace(role="error") if mark.role == "caret" else mark) for a, b, mark in pointed]
    return [shown, _underline(pointed), *_remarks(pointed, room)]


def excerpt(marks: Sequence[Mark], width: int) -> Picture:
    """The lines that `marks` are on. The first mark's source comes first, and its span is shown whole if short."""
    picture = []
    for source in dict.fromkeys(mark.span.source for mark in marks):
        own = [mark for mark in marks if mark.span.source is source]
        main = own[0].span
        last = min(main.end.line, len(source.lines))
        numbers = {mark.span.line for mark in own}
        numbers |= set(range(main.line, last + 1)) if last - main.line < MAX_LINES else set()
        texts = [source.lines[number - 1] for number in numbers]
        margin = min((len(text) - len(text.lstrip()) for text in texts if text.strip()), default=0)
        titles = {number: gutter(source, number, width) for number in sorted(numbers)}
        size = max(map(cells, titles.values()))
        for position, (number, title) in enumerate(titles.items()):
            rows = _marked_line(source, number, own, margin, width - size - 3)
            heads = [str(number) if position else title, *[""] * len(rows)]
            picture += [
                dim(head).padded(size, ">") + dim(" │ " if size else "│ ") + row for head, row in zip(heads, rows)
            ]
    return picture
