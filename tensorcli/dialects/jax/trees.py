"""Pytrees: nests in which None is empty, and which a class may join by having `_flattened`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tensorcli.binding import nests
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.protocols import call, truth
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.calls import with_items
from tensorcli.values.open_tensor import OpenTensor


class Node(NamedTuple):
    """One level of a tree. Two that match have the same `form`."""

    form: object
    parts: list[Any]
    rebuilt: Callable[[list[Any]], Any]


def node_of(tree: Any) -> Node | None:
    if tree is None:
        return Node("None", [], lambda _: None)
    if isinstance(tree, Object) and hasattr(tree, "_flattened"):
        node: Node = tree._flattened()
        return node
    if isinstance(tree, OpenList):
        unsupported("the length of a list in this pytree is not known")
    if not nests.is_nested(tree):
        return None
    if isinstance(tree, dict):
        keys = sorted(tree, key=lambda key: (isinstance(key, str), key if isinstance(key, int) else str(key)))
        form = f"a dict of {', '.join(map(str, keys)) or 'nothing'}"
        return Node(form, [tree[key] for key in keys], lambda parts: fresh(dict(zip(keys, parts))))
    return Node(f"a {type(tree).__name__} of {len(tree)}", list(tree), partial(with_items, tree))


def may_be_tree(leaf: object) -> bool:
    return isinstance(leaf, Unknown) and leaf.kind is None and not isinstance(leaf, OpenTensor)


def mapped(
    change: Callable[..., object], tree: Any, *others: Any, is_leaf: Any = None, roles: tuple[str, str] | None = None
) -> Any:
    """`change` gets each leaf of `tree`, and what the `others`, which may be deeper, have at its place."""
    tree, others = seen(tree), tuple(map(seen, others))
    node = None if is_leaf is not None and truth(call(is_leaf, tree)) else node_of(tree)
    if node is None:
        return change(tree, *others)
    current().spend()
    columns = []
    for other in others:
        if may_be_tree(other):
            columns.append([other.derived() for _ in node.parts])
        elif (twin := node_of(other)) is None or twin.form != node.form:
            first, second = roles or ("the first tree", "another")
            message = f"where {first} has {node.form}, {second} has {twin.form if twin else described(other)}"
            fail("tree-structure", message, raises="TypeError" if roles else "ValueError")
        else:
            columns.append(twin.parts)
    parts = zip(node.parts, *columns)
    return node.rebuilt([mapped(change, *row, is_leaf=is_leaf, roles=roles) for row in parts])


def described(leaf: object) -> str:
    return f"one array, {leaf!r}" if isinstance(leaf, Tensor) else "one value"


def leaves(tree: object, is_leaf: Any = None) -> list[Any]:
    tree = seen(tree)
    node = None if is_leaf is not None and truth(call(is_leaf, tree)) else node_of(tree)
    return [tree] if node is None else [leaf for part in node.parts for leaf in leaves(part, is_leaf)]


def known_leaves(tree: object, is_leaf: Any = None) -> list[Any]:
    found = leaves(tree, is_leaf)
    for leaf in filter(may_be_tree, found):
        raise leaf.blocks()
    return found


def refilled(tree: object, items: list[Any]) -> Any:
    rest = iter(items)
    return mapped(lambda _: next(rest), tree)


def spread(prefix: object, tree: object, roles: tuple[str, str]) -> list[Any]:
    """For each leaf of `tree`, the item of `prefix` that stands above it. None is an item here."""
    found: list[Any] = []
    is_none = lambda item: item is None  # noqa: E731
    mapped(lambda item, below: found.extend([item] * len(leaves(below))), prefix, tree, is_leaf=is_none, roles=roles)
    return found
