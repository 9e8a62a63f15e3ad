"""Edits as a small coloured diff, or as a unified one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from tensorcli.render.ink import Line, Picture, dim, ink, wrap
from tensorcli.source import Edit, Source
from tensorcli.source.files import as_saved

_PLAIN = frozenset(map(chr, range(32, 127))) - set('"\\')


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


def unified_diff(edits: Sequence[Edit]) -> Iterator[tuple[str, str]]:
    """For `patch -p0`: each file's header and then its hunks, with the encoding that `patch` needs them in."""
    from difflib import unified_diff as compare

    def lines(text: str) -> list[str]:
        *whole, last = text.split("\n")
        return [f"{part}\n" for part in whole] + [last] * bool(last)

    for source in dict.fromkeys(edit.source for edit in edits):
        name = _patch_name(source.name) if source.cell is None else f"{source.name} (cell {source.cell})"
        before, after, encoding = as_saved(source, edits)
        _, _, *rows = compare(lines(before), lines(after))
        yield f"--- {name}\n+++ {name}\n", "utf-8"
        yield "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows), encoding


def _patch_name(path: str) -> str:
    """`patch` refuses an absolute path, and reads a name only up to its first space unless a tab ends it."""
    if os.path.isabs(path) and path.startswith(os.path.join(os.getcwd(), "")):
        path = os.path.relpath(path)
    if not path.isprintable() or path != path.strip(' "'):
        return '"' + "".join(chr(byte) if chr(byte) in _PLAIN else f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
    return path + "\t" * (" " in path)
