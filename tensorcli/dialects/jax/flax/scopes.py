"""Where a linen module keeps its variables during one init or apply."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from tensorcli.dialects.jax import trees
from tensorcli.lang.frames import ABSENT, fresh, seen
from tensorcli.values import Unknown, touch, unsupported


class Scope(NamedTuple):
    variables: Any  # by collection, then by each name of a path
    is_mutable: Callable[[str], bool]
    streams: Collection[str]
    is_initializing: bool
    path: tuple[str, ...] = ()

    def child(self, name: str) -> Scope:
        return self._replace(path=(*self.path, name))

    def get(self, collection: str, *names: str) -> Any:
        """A variable or a dict of them, an unknown, or ABSENT."""
        found = seen(self.variables)
        for name in (collection, *self.path, *names):
            if isinstance(found, Unknown):
                return found.derived()
            if not isinstance(found, dict):
                unsupported("variables are supported only as nested dicts")
            if (found := seen(found.get(name, ABSENT))) is ABSENT:
                break
        return found

    def put(self, collection: str, *names: str, value: object) -> None:
        holder = seen(self.variables)
        *outer, last = (collection, *self.path, *names)
        for name in outer:
            if isinstance(holder, dict):
                if name not in holder:
                    touch(holder)
                holder = seen(holder.setdefault(name, fresh({})))
        if isinstance(holder, dict):
            touch(holder)
            holder[last] = value


def copied(variables: object) -> Any:
    """`apply` leaves the variables that it is given as they were."""
    return trees.mapped(lambda leaf: leaf, variables)
