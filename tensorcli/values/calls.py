"""Turning a fault inside tensorcli's own code into an honest "not followed"."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from tensorcli.diagnostics import Suggestion
from tensorcli.shapes import Traced
from tensorcli.source import SourceError
from tensorcli.values.errors import NotFollowed
from tensorcli.values.objects import Object, OpenList, Record
from tensorcli.values.unknown import Unknown, Value, give_up

PLAIN_TYPES = frozenset({int, Traced, float, bool, complex, str, bytes, type(None)})
_FEW = 16
_HOLDERS = (list, tuple, dict, slice)  # a union would be built anew at each test


def values_in(item: object, depth: int = 4, visited: set[int] | None = None) -> Iterator[Value]:
    """The tensors and unknowns in `item`, looking a few levels into lists, tuples, dicts and slices."""
    if isinstance(item, Value):
        yield item
    elif depth and isinstance(item, _HOLDERS):
        inner = (
            (item.start, item.stop)
            if isinstance(item, slice)
            else dict.values(item)
            if isinstance(item, dict)
            else list.copy(item)  # the program's own `__iter__` must not run
            if isinstance(item, list) and type(item) is not list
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


def nearest(name: str, known: Iterable[str], cutoff: float = 0.65) -> list[str]:
    """A "did you mean" hint, or none."""
    from difflib import get_close_matches

    return [
        Suggestion.of(match, f"did you mean {match}?")
        for match in get_close_matches(name[:100], [word for word in known if len(word) < 200][:5000], 1, cutoff)
    ]


def recover(error: Exception, name: str, arguments: object) -> Unknown:
    """The result of a call of our own function `name` that raised a host exception.

    What is neither a signal, nor about an unknown, nor about the arguments' fit is our own fault.
    """
    if isinstance(error, NotFollowed):
        return give_up(error)
    if isinstance(error, BrokenPipeError | SourceError):
        raise error
    if isinstance(error, MemoryError):
        return give_up(NotFollowed(f"{name} needs more memory than there is"))
    if (unknown := _misused_unknown(error, arguments)) is not None:
        return give_up(unknown.blocks())
    if isinstance(error, TypeError) and (problem := _unfit_arguments(str(error), name, arguments)):
        return give_up(NotFollowed(problem))
    if os.environ.get("TENSORCLI_DEBUG"):
        raise error
    detail = f"{type(error).__name__}: {error}"[:200]
    return give_up(NotFollowed(f"{name} could not be followed with these arguments", [detail]), "internal")


def _misused_unknown(error: Exception, arguments: object) -> Unknown | None:
    """The unknown that a model took for a number, a container, a key or an object, if that is what Python refused."""
    subjects = [error.obj] if isinstance(error, AttributeError) else error.args if isinstance(error, KeyError) else []
    if found := next((value for value in values_in(subjects) if isinstance(value, Unknown)), None):
        return found
    if not isinstance(error, TypeError | AssertionError):
        return None
    from traceback import walk_tb

    *_, (frame, _) = walk_tb(error.__traceback__)
    nearby = [value for value in values_in(list(frame.f_locals.values())) if isinstance(value, Unknown)]
    if isinstance(error, AssertionError):  # one that narrows a type
        return next(iter(nearby), None)
    # A TypeError gives only the name of the type. The shape of an unknown may be None.
    words = set(re.findall(r"\w+", str(error)))
    held = [vars(value) for value in frame.f_locals.values() if isinstance(value, Object)]
    for value in (*nearby, *values_in(arguments), *values_in(held)):
        if isinstance(value, Unknown) and type(value).__name__ in words:
            return value
    return next((value for value in nearby if value.shape is None), None) if "NoneType" in words else None


def _unfit_arguments(text: str, name: str, arguments: object) -> str | None:
    """Why the program's arguments do not fit a model that Python itself binds. The library may well take them."""
    if found := re.search(r"(?:unexpected keyword|multiple values for) argument '(\w+)'", text):
        parts = arguments if isinstance(arguments, tuple) else ()
        given = any(isinstance(part, dict) and found[1] in part for part in parts)
        return f"the keyword {found[1]} of {name} is not supported" if given else None
    if re.search(r"takes .* positional arguments? but", text):
        return f"{name} is not supported with so many arguments"
    found = re.search(r"missing \d+ required \S+ arguments?: (.*)", text)
    return f"{name} is not supported without {found[1]}" if found else None
