"""Edits as a small coloured diff, or as a unified one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensorcli.render.ink import Line, Picture, dim, ink, wrap
from tensorcli.source import Edit, Source
from tensorcli.source.files import as_saved


def _hunks(source: Source, edits: Sequence[Edit]) -> Iterator[tuple[int, int, list[Edit]]]:
    """The first and last line of each run of edits that share lines."""
    hunks: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted((edit for edit in edits if edit.source is source), key=lambda edit: edit.start):
        first, last = source.position(edit.start).line, source.position(edit.end).line
        if hunks and first <= hunks[-1][1]:
            hunks[-1] = hunks[-1][0], max(last, hunks[-1][1]), [*hunks[-1][2], edit]
        else:
            hunks.append((first, last, [edit]))
    return iter(hunks)


def _lines(parts: Sequence[tuple[str, str]]) -> Picture:
    picture = [Line()]
    for text, role in parts:
        first, *rest = (ink(part.replace("\t", "    ").rstrip("\r"), role) for part in text.split("\n"))
        picture[-1:] = [picture[-1] + first, *rest]
    return picture


def changed_lines(source: Source, edits: Sequence[Edit]) -> Iterator[tuple[int, Picture, Picture]]:
    """For each hunk: its first line number, and its lines before and after, with what changes in bold."""
    for first, last, inner in _hunks(source, edits):
        offset = inner[0].start - source.position(inner[0].start).column + 1
        end = offset + len("\n".join(source.lines[first - 1 : last]))
        before, after = [], []
        for edit in inner:
            kept = source.text[offset : edit.start]
            before += [(kept, "removed"), (source.text[edit.start : edit.end], "error")]
            after += [(kept, "added"), (edit.text, "good")]
            offset = edit.end
        old = _lines([*before, (source.text[offset:end], "removed")])
        new = _lines([*after, (source.text[offset:end], "added")])
        while old and new and str(old[-1]) == str(new[-1]):
            del old[-1], new[-1]
        while old and new and str(old[0]) == str(new[0]):
            del old[0], new[0]
            first += 1
        margin = min((len(str(row)) - len(str(row).lstrip()) for row in old + new if str(row).strip()), default=0)
        yield first, [row.part(margin) for row in old], [row.part(margin) for row in new]


def small_diff(edits: Sequence[Edit], home: Source | None, width: int) -> Picture:
    picture = []
    for source in dict.fromkeys(edit.source for edit in edits):
        if source.cell is not None or (home is not None and source.name != home.name):
            picture.append(dim(source.name.strip("<>") if source.cell is None else f"cell {source.cell}").cut(width))
        hunks = list(changed_lines(source, edits))
        digits = max((len(str(first + max(len(old), len(new)) - 1)) for first, old, new in hunks), default=1)
        for first, old, new in hunks:
            for sign, role, rows in (("-", "removed", old), ("+", "added", new)):
                for number, row in enumerate(rows, first):
                    picture += wrap(
                        dim(f"{number:>{digits}} ") + ink(f"{sign} ", role) + row, width, " " * (digits + 7)
                    )
    return picture


def unified_diff(edits: Sequence[Edit]) -> str:
    """For `patch -p0`."""
    from difflib import unified_diff as compare

    def lines(text: str) -> list[str]:
        *whole, last = text.split("\n")
        return [f"{part}\n" for part in whole] + [last] * bool(last)

    rows: list[str] = []
    for source in dict.fromkeys(edit.source for edit in edits):
        name = source.name if source.cell is None else f"{source.name} (cell {source.cell})"
        before, after = as_saved(source, edits)
        rows += compare(lines(before), lines(after), name, name)
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)
