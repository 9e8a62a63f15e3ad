"""Nests: the lists, tuples and dicts in which frameworks take and give tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.lang.frames import seen
from tensorcli.values import Unknown, fail
from tensorcli.values.calls import with_items


class Leaf:
    """Marks a tuple that is one item of a nest, not a level of it."""


def is_nested(structure: object) -> bool:
    """Whether this is a list, a tuple or a dict."""
    return isinstance(structure, list | tuple | dict) and not isinstance(structure, Leaf)


def _parts(nest: Any) -> list[Any]:
    return [nest[key] for key in sorted(nest, key=str)] if isinstance(nest, dict) else list(nest)


def flatten(structure: object) -> list[Any]:
    """The leaves in order, a dict's by its sorted keys."""
    nest = seen(structure)
    return [leaf for part in _parts(nest) for leaf in flatten(part)] if is_nested(nest) else [nest]


def outline(nest: object) -> str:
    """A nest's form, with a dot for each leaf."""
    if not is_nested(nest):
        return "•"
    if isinstance(nest, dict):
        return f"{{{', '.join(f'{key}: {outline(nest[key])}' for key in sorted(nest, key=str))}}}"
    return f"({', '.join(map(outline, _parts(nest)))})"


def require_same_form(first: object, second: object, first_role: str, second_role: str) -> None:
    for leaf in flatten((first, second)):
        if isinstance(leaf, Unknown) and leaf.node is None and leaf.kind is None and outline(first) != outline(second):
            raise leaf.blocks()
    if outline(first) != outline(second):
        message = f"{first_role} is {_described(first)} and {second_role} is {_described(second)}"
        fail("unpack", message, raises="ValueError")


def _described(nest: object) -> str:
    return f"nested as {outline(nest)}" if is_nested(nest) else "one tensor"


def mapped(change: Callable[..., object], nest: object, *others: object) -> Any:
    """A nest of the same form, of what `change` makes of each leaf and of those that match it in `others`."""
    return packed(nest, iter([change(*leaves) for leaves in zip(*map(flatten, (nest, *others)))]))


def packed(nest: Any, leaves: Iterator[object]) -> Any:
    """A nest of the same form, with these leaves."""
    nest = seen(nest)
    if not is_nested(nest):
        return next(leaves)
    if isinstance(nest, dict):
        made = {key: packed(nest[key], leaves) for key in sorted(nest, key=str)}
        return {key: made[key] for key in nest}
    return with_items(nest, [packed(part, leaves) for part in nest])
