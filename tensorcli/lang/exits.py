"""How a block is left, and the states in which a loop may have been left already."""

from __future__ import annotations

from typing import Any

from tensorcli.lang.joining import merge_into
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import LimitPassed, assuming, current, limits
from tensorcli.values.journal import Journal, snapshot


class Signal(NamedTuple):
    kind: str  # "break", "continue" or "return"
    value: Any = None


class Endless(LimitPassed):
    """`check` has proven that a loop never ends."""

    def __init__(self) -> None:
        super().__init__(f"this loop never ends, which is past the limit of {limits.PLAIN_STEPS:,} steps")


BREAK = Signal("break")
CONTINUE = Signal("continue")

Changes = dict[int, tuple[Any, Any]]  # by id: a container, and its contents at some moment


class Exits:
    """A stretch of code that a branch on unknown data may leave early. At its end, all outcomes are joined."""

    def __init__(self, journaled: bool) -> None:
        self.states: list[Changes] = []
        self.assumed = current().constraints  # at the first exit: what follows is not needed on every path
        self.journal = Journal(current().journal, merging=True) if journaled else None

    def __enter__(self) -> Exits:
        if self.journal is not None:
            current().journal = self.journal
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        journal = self.journal
        if self.states and kind is None:
            assuming.restore(self.assumed)
        if journal is None:
            return
        if kind is None:
            self._settle(journal)
        current().journal = journal.outer
        journal.keep()
        if current().shapes_only:
            journal.report_new()

    def note(self, changes: Changes) -> None:
        """The stretch may end now, after `changes`."""
        state: Changes = {}
        self.assumed = self.assumed if self.states else current().constraints
        journal = current().journal
        while journal is not None and self.journal is not None and journal is not self.journal.outer:
            state.update({key: (held, snapshot(held)) for key, (held, _) in journal.containers.items()})
            journal = journal.outer
        # The first and the latest exit, with the end, bound what the others could be.
        self.states[1:] = []
        self.states.append(state | changes)

    def _settle(self, journal: Journal) -> None:
        for state in self.states:
            for container, contents in list((journal.containers | state).values()):
                merge_into(container, snapshot(container), contents)
            for storage, _, _ in journal.storages.values():
                storage.absence = storage.absence or "unknown"
                storage.changed()
