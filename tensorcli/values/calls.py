"""Turning a fault inside tensorcli's own code into an honest "not followed"."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from tensorcli.diagnostics import Suggestion
from tensorcli.shapes import Traced
from tensorcli.source import SourceError
from tensorcli.values.errors import NotFollowed, fail
from tensorcli.values.objects import OpenList, Record
from tensorcli.values.unknown import Unknown, Value, give_up

PLAIN_TYPES = frozenset({int, Traced, float, bool, complex, str, bytes, type(None)})
_FEW = 16


def values_in(item: object, depth: int = 4, visited: set[int] | None = None) -> Iterator[Value]:
    """The tensors and unknowns in `item`, looking a few levels into lists, tuples, dicts and slices."""
    if isinstance(item, Value):
        yield item
    elif depth and isinstance(item, list | tuple | dict | slice):
        inner = (
            (item.start, item.stop)
            if isinstance(item, slice)
            else dict.values(item)
            if isinstance(item, dict)
            else item
        )
        if type(inner) in (list, tuple) and len(inner) > _FEW:
            visited = set() if visited is None else visited  # `[row] * n` is looked into once
            if id(item) in visited or set(map(type, inner)) <= PLAIN_TYPES:
                visited.add(id(item))
                return
            visited.add(id(item))
        for part in inner:
            if isinstance(part, Value):
                yield part
            elif type(part) not in PLAIN_TYPES:
                yield from values_in(part, depth - 1, visited)
    elif isinstance(item, OpenList):
        yield from values_in(item.sample, depth)


def with_items(original: list[object] | tuple[object, ...], items: list[object]) -> object:
    """A sequence of the same kind as `original`."""
    if isinstance(original, Record):
        return original._with_items(items)
    if isinstance(original, list):
        return items
    return tuple.__new__(type(original), items)


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """A "did you mean" hint, or none."""
    from difflib import get_close_matches

    return [
        Suggestion.of(match, f"did you mean {match}?")
        for match in get_close_matches(name[:100], [word for word in known if len(word) < 200][:5000], 1, 0.65)
    ]


def recover(error: Exception, name: str, arguments: object) -> Unknown:
    """The result of a call of our own function `name` that raised a host exception."""
    if isinstance(error, NotFollowed):
        return give_up(error)
    if isinstance(error, BrokenPipeError | SourceError):
        raise error
    if isinstance(error, MemoryError):
        return give_up(NotFollowed(f"{name} needs more memory than there is"))
    for value in values_in(arguments):
        if isinstance(value, Unknown):
            return give_up(value.blocks())
    if isinstance(error, TypeError):
        text = str(error)
        if found := re.search(r"unexpected keyword argument '(\w+)'", text):
            return give_up(NotFollowed(f"the keyword {found[1]} of {name} is not supported"))
        if re.search(r"takes .* positional arguments? but", text):
            return give_up(NotFollowed(f"{name} is not supported with so many arguments"))
        directly = error.__traceback__ is not None and error.__traceback__.tb_next is None
        if directly and (found := re.search(r"missing \d+ required \S+ arguments?: (.*)", text)):
            fail("arguments", f"{name} needs {found[1]}", raises="TypeError")
    if os.environ.get("TENSORCLI_DEBUG"):
        raise error
    detail = f"{type(error).__name__}: {error}"[:200]
    return give_up(NotFollowed(f"{name} could not be followed with these arguments", [detail]), "internal")
