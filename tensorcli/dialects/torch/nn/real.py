"""What the real module classes have, so that a missing attribute is called a mistake only where it is one."""

from __future__ import annotations

from functools import cache

from tensorcli.binding import real


def library_classes(kind: type) -> tuple[str, ...]:
    """The names of the library's classes that `kind` is or derives from, nearest first."""
    return tuple(base.__name__ for base in kind.__mro__ if base.__module__.startswith("tensorcli."))


@cache
def _union(classes: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*(real.attributes("modules", name) or () for name in classes))


def attributes_of(kind: type) -> frozenset[str]:
    return _union(library_classes(kind))


def may_have(kind: type, name: str) -> bool:
    """A class of ours that stands in for one of another name may have anything."""
    return real.attributes("modules", library_classes(kind)[0]) is None or name in attributes_of(kind)
