"""A relation between two sizes, as a rule states it and as a person reads it."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, Literal, NamedTuple

from tensorcli.shapes.algebra import Size, Symbol, formula, symbols_in
from tensorcli.shapes.solving import Domain, members

if TYPE_CHECKING:
    from tensorcli.source import Span

Kind = Literal["==", "!=", "<", "<=", "divides"]

MAX_LISTED = 8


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


def domain_text(domain: Domain, unknown: Symbol) -> str | None:
    """What follows "N is", if it can be put simply."""
    listed = members(domain, MAX_LISTED)
    if listed is not None and (len(listed) < 3 or len(domain) > 1 or domain[0].step > 1):
        return either(list(map(str, listed)))
    if len(domain) > 1:
        return None
    ((first, last, step),) = domain
    if first - step >= unknown.low and last + step <= unknown.high and last < inf:
        extent = f"{first} to {int(last)}"
    else:
        extent = f"at least {first}" if first - step >= unknown.low else f"at most {int(last)}" if last < inf else ""
    if step == 1:
        return extent or None
    rest = first % step
    kind = ("even", "odd")[rest] if step == 2 else f"{rest} more than " * bool(rest) + f"a multiple of {step}"
    return f"{kind}, {extent}" if extent else kind
