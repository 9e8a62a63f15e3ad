"""Conditions on sizes that their symbols leave open, kept as data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from tensorcli.shapes.algebra import Size, Symbol, symbols_in
from tensorcli.shapes.origins import here
from tensorcli.source.tuples import NamedTuple

if TYPE_CHECKING:
    from tensorcli.source import Span

Relation = Literal["equal", "less"]


class Condition(NamedTuple):
    """A comparison that could not be decided. Divisibility is `equal(whole % part, 0)`."""

    relation: Relation
    left: Size
    right: Size
    span: Span | None

    @property
    def symbols(self) -> set[Symbol]:
        return symbols_in(self.left) | symbols_in(self.right)


class Conditions:
    """What a stretch of a program left open."""

    def __init__(self) -> None:
        self.undecided: dict[Condition, None] = {}  # in the order in which they came up
        self.assumed: set[Span | None] = set()  # the places where a rule went on as if its conditions held

    def add(self, other: Conditions) -> None:
        self.undecided |= other.undecided
        self.assumed |= other.assumed

    @contextmanager
    def recording(self) -> Iterator[Conditions]:
        token = _RECORD.set(self)
        try:
            yield self
        finally:
            _RECORD.reset(token)


_RECORD: ContextVar[Conditions | None] = ContextVar("conditions", default=None)


def recorded() -> Conditions | None:
    """The innermost record in progress."""
    return _RECORD.get()


def leave_open(relation: Relation, left: Size, right: Size) -> None:
    record = _RECORD.get()
    if record is not None:
        record.undecided[Condition(relation, left, right, here())] = None
