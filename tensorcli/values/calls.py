"""Turning a fault inside tensorcli's own code into an honest "not followed"."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from tensorcli.values.errors import NotFollowed, fail
from tensorcli.values.objects import OpenList, Record
from tensorcli.values.unknown import Unknown, Value, give_up


def values_in(item: object, depth: int = 4) -> Iterator[Value]:
    """The tensors and unknowns in `item`, looking a few levels into lists, tuples, dicts and slices."""
    if isinstance(item, Value):
        yield item
    elif depth and isinstance(item, list | tuple | dict | slice):
        inner = (
            (item.start, item.stop) if isinstance(item, slice) else item.values() if isinstance(item, dict) else item
        )
        for part in inner:
            if not isinstance(part, int | float | str):
                yield from values_in(part, depth - 1)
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

    return [f"did you mean {match}?" for match in get_close_matches(name, list(known), 1, 0.65)]


def recover(error: Exception, name: str, arguments: object) -> Unknown:
    """The result of a call of our own function `name` that raised a host exception."""
    if isinstance(error, NotFollowed):
        return give_up(error)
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
