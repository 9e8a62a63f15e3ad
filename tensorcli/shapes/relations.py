"""A relation between two sizes, as a rule states it and as a person reads it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from tensorcli.shapes.algebra import Size, Symbol, formula, symbols_in
from tensorcli.source.tuples import NamedTuple

if TYPE_CHECKING:
    from tensorcli.source import Span

Kind = Literal["==", "!=", "<", "<=", "divides"]


class Relation(NamedTuple):
    left: Size
    kind: Kind
    right: Size

    @property
    def symbols(self) -> set[Symbol]:
        return symbols_in(self.left) | symbols_in(self.right)

    def __str__(self) -> str:
        left, kind, right = self
        if kind == "<" and (isinstance(left, int) or isinstance(right, int)):
            left, kind, right = (left + 1, "<=", right) if isinstance(left, int) else (left, "<=", right - 1)
        if isinstance(left, int):
            verb = {"==": "=", "!=": "is not", "<=": "is at least", "divides": "is a multiple of"}[kind]
            return f"{formula(right)} {'is even' if (left, kind) == (2, 'divides') else f'{verb} {int(left)}'}"
        verb = {"==": "=", "!=": "is not", "<": "is less than", "<=": "is at most", "divides": "divides"}[kind]
        return f"{formula(left)} {verb} {formula(right)}"


class Constraint(NamedTuple):
    """One of `options` must hold for the operation at `span` to work."""

    options: tuple[Relation, ...]
    span: Span | None = None
    chosen: bool = False  # the program set it, or asked about it, so nobody needs to be told

    @property
    def symbols(self) -> set[Symbol]:
        return {found for option in self.options for found in option.symbols}

    def __str__(self) -> str:
        subjects = list(dict.fromkeys(option.left for option in self.options))
        if len(self.options) > 1 and all(option.kind == "==" for option in self.options):
            if len(subjects) == 1:
                return f"{formula(subjects[0])} is {either([formula(option.right) for option in self.options])}"
            if len(self.options) == 3 and [option.right for option in self.options[1:]] == [1, 1]:
                return f"{' and '.join(map(formula, subjects))} are equal, or one of them is 1"
        return either(list(map(str, self.options)))


def either(words: Sequence[str], last: str = "or") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]
