"""jax.tree and jax.tree_util."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.jax import trees
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.values import Object, Unknown, fail, unsupported


class PyTreeDef(Object):
    def __init__(self, tree: object) -> None:
        self._outline = trees.mapped(lambda _: 0, tree)
        self.num_leaves = len(trees.known_leaves(tree))

    def unflatten(self, leaves: object) -> object:
        if len(items := listed(leaves)) != self.num_leaves:
            fail("tree-structure", f"the tree has {self.num_leaves} leaves, not {len(items)}", raises="ValueError")
        return trees.refilled(self._outline, items)

    def __eq__(self, other: object) -> Any:
        return Unknown("comparing the structure of two trees is not supported", bool)

    __ne__ = __eq__
    __hash__ = Object.__hash__


def tree_map(f: object, tree: object, *rest: object, is_leaf: object = None) -> object:
    """A tree of the same form, of what the function makes of each leaf. The other trees must match the first."""

    def change(*leaves: Any) -> object:
        if trees.may_be_tree(leaves[0]):
            leaves[0].report()
            return leaves[0].derived()
        return call(f, *leaves)

    return trees.mapped(change, tree, *rest, is_leaf=is_leaf)


def tree_leaves(tree: object, is_leaf: object = None) -> list[object]:
    """The leaves in order, a dict's by its sorted keys."""
    return trees.known_leaves(tree, is_leaf)


def flatten(tree: object) -> tuple[list[object], PyTreeDef]:
    """The leaves, and the structure that puts them back."""
    return trees.known_leaves(tree), PyTreeDef(tree)


def structure(tree: object) -> PyTreeDef:
    """The form of a tree, without its leaves."""
    return PyTreeDef(tree)


def unflatten(treedef: object, leaves: object) -> object:
    """A tree of that structure, with these leaves."""
    return call(get_attribute(treedef, "unflatten"), leaves)


def tree_reduce(function: object, tree: object, initializer: object = ...) -> object:
    """Folds the leaves."""
    return reduce(partial(call, function), [*[initializer] * (initializer is not ...), *trees.known_leaves(tree)])


def register_node(nodetype: Any, flatten_func: object, unflatten_func: object) -> None:
    """Makes a class a node of pytrees."""

    def flattened(instance: object) -> trees.Node:
        parts, extra = listed(call(flatten_func, instance))
        return trees.Node(f"a {nodetype.__name__}", listed(parts), lambda new: call(unflatten_func, extra, tuple(new)))

    if not (isinstance(nodetype, type) and issubclass(nodetype, Object) and nodetype._complete):
        unsupported("only the program's own classes can be registered as pytrees")
    nodetype._flattened = flattened  # type: ignore[attr-defined]


def register_class(cls: object) -> object:
    """Makes a class that has tree_flatten and tree_unflatten a node of pytrees."""
    register_node(cls, get_attribute(cls, "tree_flatten"), get_attribute(cls, "tree_unflatten"))
    return cls


_FUNCTIONS: dict[str, Any] = {
    "map": tree_map,
    "leaves": tree_leaves,
    "flatten": flatten,
    "unflatten": unflatten,
    "structure": structure,
    "reduce": tree_reduce,
}

ROWS: list[Entry] = [
    *(Routine(f"tree.{name} tree_util.tree_{name}", function) for name, function in _FUNCTIONS.items()),
    Routine("tree_util.register_pytree_node", register_node),
    Routine("tree_util.register_pytree_node_class", register_class),
]
