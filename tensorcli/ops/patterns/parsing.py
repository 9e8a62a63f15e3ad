"""Reading one side of a pattern, such as `b (h 2) ... 1`."""

from __future__ import annotations

import re
from itertools import count
from typing import NoReturn

from tensorcli.diagnostics import Operand
from tensorcli.values import fail

DOTS = "..."

Group = list[str]  # the names that make up one axis

_serial = count()


def bad_pattern(message: str, *operands: Operand, hints: tuple[str, ...] = ()) -> NoReturn:
    fail("pattern", message, *operands, hints=hints, raises="EinopsError")


class Side:
    """`groups` has a list of names for each axis. A number other than 1 gets a name of its own, in `numbers`."""

    def __init__(self, text: str, blanks: bool = False, repeats: bool = False) -> None:
        self.text = text.strip()
        self.groups: list[Group] = []
        self.numbers: dict[str, int] = {}
        self.dots_merge = False  # the dots are inside brackets
        inside = False
        for token in re.findall(r"\.\.\.|\w+|[^ ]", text.replace("…", DOTS)):
            if token in "()":
                if inside == (token == "("):
                    bad_pattern(f"the brackets of {self.text!r} are nested, or do not pair up")
                inside = not inside
                self.groups += [[]] if inside else []
                continue
            if token in self.names and not (token != DOTS and (repeats or token == "_")):
                bad_pattern(f"{token} is named twice in {self.text!r}")
            self.groups += [] if inside else [[]]
            self.dots_merge |= inside and token == DOTS
            self.groups[-1] += self._named(token, blanks)
        if inside:
            bad_pattern(f"a bracket of {self.text!r} is not closed")

    def _named(self, token: str, blanks: bool) -> Group:
        if token.isdecimal() and int(token):
            if int(token) == 1:
                return []
            name = f"{token}#{next(_serial)}"
            self.numbers[name] = int(token)
            return [name]
        if token != DOTS and not (blanks and token == "_") and (not token.isidentifier() or token != token.strip("_")):
            bad_pattern(f"{token!r} in {self.text!r} is not the name of an axis")
        return [token]

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups for name in group]

    def expanded(self, extra: int) -> list[Group]:
        """The groups, with `extra` named axes in place of the dots."""
        fill = [f"{DOTS}{n}" for n in range(extra)]
        groups: list[Group] = []
        for group in self.groups:
            if group == [DOTS] and not self.dots_merge:
                groups += [[name] for name in fill]
            else:
                groups.append([part for name in group for part in (fill if name == DOTS else [name])])
        return groups


def shown(name: str) -> str:
    """A name as its author wrote it."""
    return DOTS if name.startswith(DOTS) else name.partition("#")[0]


def group_text(group: Group) -> str:
    return shown(group[0]) if len(group) == 1 else f"({' '.join(map(shown, group))})" if group else "1"


def both_sides(pattern: str) -> tuple[str, str]:
    left, arrow, right = pattern.partition("->")
    if not arrow or arrow in right:
        bad_pattern(f"{pattern!r} needs one -> between the axes that there are and those that are wanted")
    return left, right
