"""What the real module classes have, so that a missing attribute is called a mistake only where it is one."""

from __future__ import annotations

import os
from functools import cache


@cache
def _attributes() -> dict[str, frozenset[str]]:
    """By the name of a class. tests/recorded/module_attributes.py records them."""
    with open(os.path.join(os.path.dirname(__file__), "real_attributes.txt"), encoding="utf-8") as file:
        rows = [line.split(":") for line in file]
    return {kind: frozenset(names.split()) for kinds, names in rows for kind in kinds.split()}


def library_classes(kind: type) -> tuple[str, ...]:
    """The names of the library's classes that `kind` is or derives from, nearest first."""
    return tuple(base.__name__ for base in kind.__mro__ if base.__module__.startswith("tensorcli."))


@cache
def _union(classes: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*(_attributes().get(name, ()) for name in classes))


def attributes_of(kind: type) -> frozenset[str]:
    return _union(library_classes(kind))


def may_have(kind: type, name: str) -> bool:
    """A class of ours that stands in for one of another name may have anything."""
    return library_classes(kind)[0] not in _attributes() or name in attributes_of(kind)
