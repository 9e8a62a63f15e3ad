"""One set of edits for two that were made one after the other."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import accumulate

from tensorcli.source import Edit, Source


def _shared_length(text: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(text, other)) if a != b), min(len(text), len(other)))


def edit_within(source: Source, start: int, before: str, after: str) -> Edit:
    """Writes `after` for the `before` at `start`, and leaves alone what they begin and end with."""
    head = _shared_length(before, after)
    tail = _shared_length(before[head:][::-1], after[head:][::-1])
    return Edit(source, start + head, start + len(before) - tail, after[head : len(after) - tail])


def edits_between(source: Source, text: str) -> list[Edit]:
    """The edits that turn `source` into `text`: one for each run of changed lines, without what it leaves alone."""
    old, new = source.text.splitlines(keepends=True), text.splitlines(keepends=True)
    starts, edits = [0, *accumulate(map(len, old))], []
    for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        pairs = [(first, "".join(old[first:last]), "".join(new[new_first:new_last]))]
        if last - first == new_last - new_first:
            pairs = list(zip(range(first, last), old[first:last], new[new_first:new_last]))
        edits += [edit_within(source, starts[line], before, after) for line, before, after in pairs]
    return edits
