"""Dataclasses that are pytrees, and TrainState. They are records, so loops and branches can join them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.flax.scopes import copied
from tensorcli.dialects.jax.optax import apply_updates
from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.protocols import binary, call, get_attribute, listed
from tensorcli.lang.stdlib.records import Field, declared_fields, field_values
from tensorcli.values import Record, fail, unsupported


class StructField(Field):
    def __init__(self, pytree_node: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.pytree_node = pytree_node


class PyTreeNode(Record):
    """A frozen dataclass whose fields are a pytree's children, but for those with pytree_node=False."""

    _complete = True
    _dataclass: ClassVar[dict[str, Field]] = {}

    @staticmethod
    def _subclassed(kind: Any) -> Any:
        if {"__post_init__", "__init__", "__len__", "__iter__", "__getitem__"} & vars(kind)[WRITTEN_BY_PROGRAM]:
            unsupported("a struct that is a sequence, or has a constructor of its own, is not supported")
        kind._dataclass = declared_fields(kind)
        return kind

    def __new__(cls, /, *args: object, **kwargs: object) -> Any:
        return Record.__new__(cls, cls.__name__, **field_values(cls.__name__, cls._dataclass, args, kwargs))

    def __setattr__(self, name: str, value: object) -> None:
        hints = [f"make a changed copy with .replace({name}=...)"]
        fail("attribute", f"a {type(self).__name__} is frozen", hints=hints, raises="AttributeError")

    def _with_items(self, items: Sequence[object]) -> Any:
        return Record.__new__(type(self), type(self).__name__, **dict(zip(self._dataclass, items)))

    def replace(self, **changes: object) -> Any:
        return type(self)(**dict(zip(self._dataclass, self)) | changes)

    def _flattened(self) -> trees.Node:
        names = [name for name, field in self._dataclass.items() if getattr(field, "pytree_node", True)]
        parts = [vars(self)[name] for name in names]
        return trees.Node(f"a {type(self).__name__}", parts, lambda new: self.replace(**dict(zip(names, new))))


def dataclass(clz: Any) -> object:
    """Makes a class a frozen dataclass and a pytree."""
    if not isinstance(clz, type) or WRITTEN_BY_PROGRAM not in vars(clz) or issubclass(clz, dict | list):
        unsupported("only the program's own classes can be made structs")
    members = {name: vars(clz)[name] for name in (WRITTEN_BY_PROGRAM, "__annotations__") if name in vars(clz)}
    own = {name: vars(clz)[name] for name in members[WRITTEN_BY_PROGRAM] if name in vars(clz)}
    return PyTreeNode._subclassed(type(clz.__name__, (clz, PyTreeNode), members | own))


class TrainState(PyTreeNode):
    """The step, apply_fn, params, the optimizer tx and its opt_state."""

    _dataclass: ClassVar[dict[str, Field]] = {
        name: StructField(name not in ("apply_fn", "tx")) for name in ("step", "apply_fn", "params", "tx", "opt_state")
    }

    @classmethod
    def create(cls, *, params: object, tx: object, **kwargs: object) -> object:
        return cls(step=0, params=params, tx=tx, opt_state=call(get_attribute(tx, "init"), params), **kwargs)

    def apply_gradients(self, *, grads: object, **kwargs: object) -> object:
        own = vars(self)
        step = call(get_attribute(own["tx"], "update"), grads, own["opt_state"], own["params"])
        if trees.may_be_tree(step):
            raise step.blocks()
        updates, opt_state = listed(step)
        params = apply_updates(own["params"], updates)
        return self.replace(step=binary("add", own["step"], 1), params=params, opt_state=opt_state, **kwargs)


ROWS: list[Entry] = [
    Member("struct.PyTreeNode", PyTreeNode),
    Member("struct.field", StructField),
    Routine("struct.dataclass", dataclass),
    Member("training.train_state.TrainState", TrainState),
    Routine("core.unfreeze", copied, "x: variables", "A copy of nested dicts."),
]
