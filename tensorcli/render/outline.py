"""A value with each tensor in it as its dtype and shape, for --no-data."""

from __future__ import annotations

from tensorcli.render.ink import Line, join
from tensorcli.render.values import headline, holds_tensors
from tensorcli.values import Object


def _members(value: object) -> object:
    """A dataclass or a namespace shows its members, as a dict does."""
    if isinstance(value, Object) and (hasattr(value, "_dataclass") or hasattr(value, "_open")):
        return {name: member for name, member in vars(value).items() if not name.startswith("_")}
    return value


def shows_data(value: object) -> bool:
    return holds_tensors(_members(value))


def outline(value: object) -> Line:
    members = _members(value)
    if not isinstance(members, dict):
        return headline(value)
    return "{" + join(", ", (headline(key) + ": " + headline(item) for key, item in dict.items(members))) + "}"
