"""Restoring indentation that was lost or made uneven, where the code has only one reading."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tensorcli.source.pages import PROSE
from tensorcli.source.repairs import Replacement, masked, statement_lines

MAX_STATES = 200
MAX_LINES = 2000

_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
_NEEDS = {"return": ("def", "method"), "yield": ("def", "method"), "break": ("for", "while")}
_NEEDS["continue"] = _NEEDS["break"]
_LEAVES = ("return", "raise", "break", "continue")


class Line(NamedTuple):
    start: int
    margin: int  # in columns
    length: int  # of the margin, in characters
    word: str  # its first, or "method" for a def that takes self
    opens: bool
    uses_self: bool
    follows_prose: bool


class Block(NamedTuple):
    word: str  # of its header
    margin: int  # of its first line
    ends_choice: bool = False  # it is the `else` after an arm that returns


class Choice(NamedTuple):
    """Two readings first differ at the line at `start`, which may or may not be inside the one at `header`."""

    start: int
    header: int


def _lines(text: str) -> list[Line]:
    lines = list(statement_lines(text))
    ends = [start for start, _ in lines[1:]] + [len(text)]
    found = []
    for (start, line), (previous, _), end in zip(lines, [(0, ""), *lines], ends):
        code, whole = line.lstrip(), masked(text[start:end]).rstrip()
        first = re.match(r"(?:async +)?(\w*)", code)
        word = "method" if re.match(r"def +\w+ *\( *(?:self|cls)\b", code) else first[1] if first else ""
        margin = line[: len(line) - len(code)]
        uses_self = word != "method" and re.search(r"\bself\b|\bsuper\(", whole) is not None
        follows_prose = f"\n{PROSE}\n" in text[previous:start]
        found.append(
            Line(start, len(margin.expandtabs(4)), len(margin), word, whole.endswith(":"), uses_self, follows_prose)
        )
    return found


def _depths(blocks: tuple[Block, ...], line: Line) -> list[int]:
    """The open blocks that the margin of `line` allows: those that have it, or else the nearest."""
    if line.follows_prose and line.margin <= blocks[0].margin and line.word not in _FOLLOWS and not line.uses_self:
        return [0]
    distances = [abs(block.margin - line.margin) for block in blocks]
    least = min(distances)
    if least and line.margin > max(block.margin for block in blocks):
        return [depth for depth, block in enumerate(blocks) if block.margin == blocks[-1].margin]
    return [depth for depth, distance in enumerate(distances) if distance <= least + bool(least)]


def _fits(inside: tuple[Block, ...], closed: tuple[Block, ...], line: Line, before: Line) -> bool:
    words = [block.word for block in inside]
    if line.word in _FOLLOWS and (closed[0].word if closed else before.word) not in _FOLLOWS[line.word]:
        return False
    if any(block.word == "try" for block in closed[line.word in _FOLLOWS :]):
        return False
    if (line.word in _NEEDS and not {*words} & {*_NEEDS[line.word]}) or (before.word in _LEAVES and not closed):
        return False
    if before.word in _LEAVES and closed[0].ends_choice and words[-1] in _NEEDS["return"] and line.word not in _LEAVES:
        return False  # every arm has returned, so this would never run
    if line.word == "method" or line.uses_self:
        return words[-1] == "class" if line.word == "method" else "method" in words
    # After its first method, a class has only methods.
    in_methods = words[-1] == "class" and bool(closed) and line.word not in ("def", "")
    return not in_methods and (line.word != "class" or len(words) == 1)


def _readings(lines: list[Line]) -> list[list[int]]:
    """Up to two ways to give each line a depth."""
    states: dict[tuple[Block, ...], list[list[int]]] = {(Block("", lines[0].margin),): [[0]]}
    for position, (before, line) in enumerate(pairwise(lines)):
        ends_choice = before.word == "else" and lines[position - 1].word in _LEAVES
        later: dict[tuple[Block, ...], list[list[int]]] = {}
        for blocks, paths in states.items():
            opened = (*blocks, Block(before.word, line.margin, ends_choice))
            splits = (
                [(opened, ())] if before.opens else [(blocks[: n + 1], blocks[n + 1 :]) for n in _depths(blocks, line)]
            )
            for inside, closed in splits:
                if _fits(inside, closed, line, before):
                    later[inside] = [*later.get(inside, []), *([*path, len(inside) - 1] for path in paths)][:2]
        if len(later) > MAX_STATES:
            return []
        states = later
    whole = (paths for blocks, paths in states.items() if all(block.word != "try" for block in blocks))
    return [] if lines[-1].opens else [path for paths in whole for path in paths][:2]


def restore(text: str) -> Iterator[Replacement] | Choice | None:
    """The margins of the one reading; or where two readings part; or None if there is none."""
    lines = _lines(text)
    readings = _readings(lines) if 0 < len(lines) <= MAX_LINES else []
    if len(readings) == 1:
        return ((line.start, line.start + line.length, "    " * depth) for line, depth in zip(lines, readings[0]))
    for position, depths in enumerate(zip(*readings)):
        if depths[0] != depths[1]:
            header = max(n for n in range(position) if readings[0][n] == min(depths))
            return Choice(lines[position].start, lines[header].start)
    return None
