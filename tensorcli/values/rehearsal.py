"""Running code to see what it does, with its changes kept apart."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tensorcli.values.context import current
from tensorcli.values.journal import Journal


@contextmanager
def journalled(merging: bool = True) -> Iterator[Journal]:
    """The changes go into a journal of their own, which the caller keeps or undoes."""
    context = current()
    journal = context.journal = Journal(context.journal, merging)
    try:
        yield journal
    finally:
        context.journal = journal.outer


@contextmanager
def rehearsal(merging: bool = False, muted: bool = True) -> Iterator[list[object]]:
    """Only the effort stays. The findings go into the list that this gives."""
    context = current()
    outer = context.events, context.reported, context.trace, context.muted, context.blurred
    context.events, context.reported, context.trace = [], set(context.reported), None
    context.muted |= muted
    try:
        with journalled(merging) as journal:
            yield context.events
    finally:
        context.events, context.reported, context.trace, context.muted, context.blurred = outer
        journal.undo()
