"""Skipping the middle of a stack of equal layers.

If one layer gave back the like of what it got, and changed nothing else, its twin will do the same. The last of a row
of twins is still called, so that what comes out of the stack has passed through it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tensorcli.lang.exits import Exits
from tensorcli.values import current
from tensorcli.values.journal import Journal


def may_skip() -> bool:
    return current().shapes_only and current().trace is None


def needless(
    layer: object,
    following: Iterable[object],
    journal: Journal,
    changes: Iterable[tuple[object, object]],
    scope: object = None,
) -> int:
    """How many of the `following` need not be called. The call of `layer` has made `journal`, and the `changes` from
    old to new values, which stand for all that it did to `scope`."""
    from tensorcli.lang.likeness import alike

    if journal.storages or journal.actions:
        return 0
    for key, (container, before) in journal.containers.items():
        if container is not scope and key not in journal.born and not _is_unchanged(container, before):
            return 0
    if not all(alike(old, new) for old, new in changes):
        return 0
    count = 0
    for other in following:
        if not alike(layer, other):
            break
        count += 1
    return max(count - 1, 0)


def _is_unchanged(container: Any, before: Any) -> bool:
    if not isinstance(container, dict) or list(dict.keys(container)) != list(before):
        return False
    return all(dict.get(container, key) is old for key, old in before.items())


def through(layers: Sequence[object], x: object, apply: Callable[[object, object], object]) -> object:
    """`x`, passed through each of `layers` by `apply(layer, x)`."""
    context, position = current(), 0
    while position < len(layers):
        layer, *ahead = layers[position : position + 3]
        position += 1
        if list(map(type, ahead)) != [type(layer)] * 2 or not may_skip():
            x = apply(layer, x)
            continue
        given, particulars = x, context.particulars
        with Exits(journaled=True) as stretch:
            x = apply(layer, x)
        if context.particulars == particulars and stretch.journal is not None:
            position += needless(layer, layers[position:], stretch.journal, [(given, x)])
    return x
