"""Names and lists that fit a line."""

from __future__ import annotations

from collections.abc import Iterable

NAME_WIDTH = 36


def short(name: str, width: int = NAME_WIDTH) -> str:
    """The end of a long name, which says more than its scopes do."""
    if len(name) <= width:
        return name
    tail = name[1 - width :]
    return "…" + tail[max(tail.find("/"), 0) :]


def some(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most:
        return f"{', '.join(distinct[:most])} and {len(distinct) - most:,} more"
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
