"""Refusing a plain value that would be past a limit, before the host sets out to make or to walk it."""

from __future__ import annotations

from typing import Any, TypeVar

from tensorcli.values import LimitPassed, current, limits

ValueT = TypeVar("ValueT")

ITEMS_PER_STEP = 1024  # that the host copies or compares in the time of one statement
_CONTAINERS = (list, tuple, dict, set, frozenset)


def check_length(length: float, what: str = "list") -> None:
    """Before making a list or a string of this length."""
    limit = limits.STRING_LENGTH if what == "string" else limits.SEQUENCE_LENGTH
    if length > limit:
        raise LimitPassed(f"this {what} would be past the {what} length limit of {limit:,}")
    if length > ITEMS_PER_STEP:
        current().spend(int(length) // (ITEMS_PER_STEP * (16 if what == "string" else 1)))


def check_bits(bits: float) -> None:
    if bits > limits.INTEGER_BITS:
        raise LimitPassed(f"this integer would be past the integer size limit of {limits.INTEGER_BITS:,} bits")


def check_search(text: int, pattern: int) -> None:
    """Before a search whose worst case compares each character of a text with each of a pattern."""
    if text * pattern > limits.SEARCH_WORK:
        raise LimitPassed(f"this search is past the limit of {limits.SEARCH_WORK:,} comparisons")


def checked(result: ValueT) -> ValueT:
    """What the host made, where its size could be told beforehand only roughly."""
    if isinstance(result, int):
        check_bits(result.bit_length())
    elif isinstance(result, str | bytes):
        check_length(len(result), "string")
    elif isinstance(result, _CONTAINERS):
        check_length(len(result))
    return result


def check_nested(value: object) -> None:
    """Before walking all of `value`. Sixty rounds of `a = [a, a]` take no room, and for ever to walk."""
    if isinstance(value, (*_CONTAINERS, slice)):
        check_length(_nested_count(value, {}, 0))


def _nested_count(container: Any, counts: dict[int, int], depth: int) -> int:
    if id(container) in counts:
        return counts[id(container)]
    if depth > limits.NESTING:
        raise LimitPassed(f"this list is past the nesting limit of {limits.NESTING}")
    counts[id(container)] = 1  # as it counts within itself
    items = container
    if isinstance(container, dict):
        items = [*dict.keys(container), *dict.values(container)]
    elif isinstance(container, slice):
        items = [container.start, container.stop, container.step]
    elif isinstance(container, list) and type(container) is not list:
        items = list.copy(container)
    count = len(items)
    if any(issubclass(inner, (*_CONTAINERS, slice)) for inner in set(map(type, items))):
        for item in items:
            if isinstance(item, (*_CONTAINERS, slice)):
                count += _nested_count(item, counts, depth + 1) - 1
                if count > limits.SEQUENCE_LENGTH:
                    break
    counts[id(container)] = count = max(count, 1)
    return count
