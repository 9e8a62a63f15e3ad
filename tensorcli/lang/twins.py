"""Skipping the middle of a stack of equal layers.

If one layer gave back the like of what it got, and changed nothing else, its twin will do the same. The last of a row
of twins is still called, so that a cause can be traced through it, but not in a pass that only proves a skip.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import starmap, takewhile

from tensorcli.lang.exits import Exits
from tensorcli.lang.frames import runtime
from tensorcli.values import current
from tensorcli.values.journal import Journal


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

    if current().trace is not None:
        return 0
    touched = (key for key in journal.containers if key != id(scope) and key not in journal.born)
    if journal.storages or journal.actions or any(touched) or not all(starmap(alike, changes)):
        return 0
    twins = len(list(takewhile(partial(alike, layer), following)))
    return twins if runtime().skipping else max(twins - 1, 0)


def through(layers: Sequence[object], x: object, apply: Callable[[object, object], object]) -> object:
    """`x`, passed through each of `layers` by `apply(layer, x)`."""
    context, position = current(), 0
    while position < len(layers):
        layer, *ahead = layers[position : position + 3]
        position += 1
        if list(map(type, ahead)) != [type(layer)] * 2 or not context.shapes_only:
            x = apply(layer, x)
            continue
        given, particulars = x, context.particulars
        with Exits(journaled=True) as stretch:
            x = apply(layer, x)
        if context.particulars == particulars and stretch.journal is not None:
            position += needless(layer, layers[position:], stretch.journal, [(given, x)])
    return x
