"""Objects that programs can see into, and collections that can be walked without being listed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tensorcli.shapes import Size
from tensorcli.values.context import current, fresh
from tensorcli.values.require import concrete
from tensorcli.values.unknown import Value


class Object:
    """The base of every class whose attributes a program may read, its own classes included.

    A layer or a loader is an ordinary subclass. The program's subclasses of it are real subclasses, and its
    functions are real callables, so `super()`, properties and `layer(x)` work in both directions. A program sees
    instance attributes, public methods and the usual special methods, but no other name that starts with "_".
    Setting an attribute can be undone; call `touch` before changing a list or dict that one holds.
    """

    # Whether a missing attribute is the program's mistake. For a framework's class it may be ours.
    _complete = False
    _class_is_open = False  # the real object is of another class than its model
    _really_lacks: tuple[str, ...] = ()  # attributes that we use, and the real object lacks

    def __setattr__(self, name: str, value: object) -> None:
        journal = current().journal
        if journal is not None:
            journal.touch(self.__dict__)
        object.__setattr__(self, name, value)

    def _indexed(self) -> Indexed | None:
        """Its items by position, if it has them. That lets `check` skip the middle of a long loop over it."""
        return None

    def _listed(self) -> Sequence[object] | None:
        """The items of a shape object, which is shown as a list and accepted as a shape."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


def single_out(value: object) -> None:
    """The program is asking about the identity of `value`, in which it differs from its equals."""
    if isinstance(value, (Object, Value, list, dict)) or hasattr(value, "definition"):
        current().particulars += 1


class Indexed(Object):
    """`count` items, of which `at` gives any one. Both the count and the position may be symbolic."""

    _count: Size
    _at: Callable[[Size], object]
    _held = False  # the items are there already, so to look ahead has no effect

    def __init__(self, count: Size, at: Callable[[Size], object], held: bool = False) -> None:
        fresh(self.__dict__).update(_count=count, _at=at, _held=held)  # it may outlive an undo

    def _indexed(self) -> Indexed:
        return self

    def __iter__(self) -> Iterator[object]:
        return map(self._at, range(concrete(self._count, "the number of items")))


class View(list[Any]):
    """What a dict's `keys`, `values` or `items` gave. `live` and `walked` are the host's views, which follow it."""

    def __init__(self, name: str, mapping: dict[Any, Any]) -> None:
        self.title, self.live, self.walked = f"dict_{name}", getattr(dict, name)(mapping), dict.keys(mapping)
        super().__init__(self.live)


class Tail(tuple[object, ...]):
    """The items that are known to come last in an OpenList. Knowing none of them is always right."""


class OpenList(Indexed):
    """A list whose length `check` does not know, of items that are all like `sample`."""

    sample: object
    _appended: Tail
    _rewritten = False  # something other than appending has changed it

    def __init__(self, count: Size, sample: object) -> None:
        super().__init__(count, lambda _: self.sample)
        self.__dict__.update(sample=sample, _appended=Tail())

    def __repr__(self) -> str:
        return "?"


class Record(tuple[Any, ...], Object):
    """A tuple whose items also have names, as `Record("max", values=v, indices=i)`."""

    def __new__(cls, _title: str, /, **fields: object) -> Record:
        record = super().__new__(cls, fields.values())
        record.__dict__.update(fields, _title=_title, _fields=tuple(fields))
        return record

    def __repr__(self) -> str:
        facts = self.__dict__
        return f"{facts['_title']}({', '.join(f'{name}={facts[name]!r}' for name in facts['_fields'])})"

    def _with_items(self, items: Sequence[object]) -> Record:
        return Record(self.__dict__["_title"], **dict(zip(self.__dict__["_fields"], items)))
