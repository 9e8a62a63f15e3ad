"""Nests: tensors in lists, tuples and dicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.binding.rows import Routine
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call, listed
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
    return packed(nest, iter([change(*leaves) for leaves in zip(*map(flatten, (nest, *others)))]))


def packed(nest: Any, leaves: Iterator[object]) -> Any:
    nest = seen(nest)
    if not is_nested(nest):
        return next(leaves)
    if isinstance(nest, dict):
        made = {key: packed(nest[key], leaves) for key in sorted(nest, key=str)}
        return {key: made[key] for key in nest}
    return with_items(nest, [packed(part, leaves) for part in nest])


def map_structure(func: object, *structure: object) -> object:
    """Applies a function to the matching leaves of nests of one form."""
    for other in structure[1:]:
        require_same_form(structure[0], other, "the first nest", "another")
    return mapped(lambda *leaves: call(func, *leaves), *structure)


def pack_sequence_as(structure: object, flat_sequence: object) -> object:
    """A nest of the form of `structure`, with these leaves."""
    leaves, wanted = listed(flat_sequence), len(flatten(structure))
    if len(leaves) != wanted:
        fail("unpack", f"the nest has {wanted} leaves, and {len(leaves)} were given", raises="ValueError")
    return packed(structure, iter(leaves))


def assert_same_structure(nest1: object, nest2: object) -> None:
    """Fails unless the two are nested alike."""
    require_same_form(nest1, nest2, "the first nest", "the second")


ROWS = [
    Routine("nest.flatten", flatten),
    Routine("nest.is_nested nest.is_sequence", is_nested),
    Routine("nest.map_structure", map_structure),
    Routine("nest.pack_sequence_as", pack_sequence_as),
    Routine("nest.assert_same_structure", assert_same_structure, "nest1, nest2, check_types: _ = True"),
]
