"""A script as the steps of a lesson."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tensorcli.source import Source, Span


class Step(NamedTuple):
    narration: list[str]  # the comments above the code, without their "#"; "" parts two paragraphs
    code: str  # empty for the closing words
    line: int


def _narration(lines: list[str]) -> list[str]:
    stripped = (text.strip() for text in lines)
    return [
        text[1:].removeprefix(" ") if text.startswith("#") else "" for text in stripped if not text.startswith("#!")
    ]


def paragraphs(narration: Sequence[str]) -> list[str]:
    """Each is one long line, but indented lines are kept apart."""
    groups = groupby(narration, lambda text: text[0].isspace() if text.strip() else None)
    return [("\n" if indented else " ").join(texts) for indented, texts in groups if indented is not None]


def steps(source: Source) -> Iterator[Step]:
    """One step for each top-level statement, or for each line of them. Raises SourceError."""
    extents: list[tuple[int, int]] = []
    for node in source.tree.body:
        first = min(Span(source, part).line for part in (node, *getattr(node, "decorator_list", ())))
        last = Span(source, node).end.line
        extents.append((extents.pop()[0], last) if extents and first <= extents[-1][1] else (first, last))
    done = 0
    for first, last in extents:
        yield Step(_narration(source.lines[done : first - 1]), "\n".join(source.lines[first - 1 : last]), first)
        done = last
    closing = _narration(source.lines[done:])
    if any(closing):
        yield Step(closing, "", len(source.lines))
