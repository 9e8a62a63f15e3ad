"""Walking any kind of value, and asking whether it holds an item."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from itertools import islice
from typing import Any

from tensorcli.lang.containers import Range, get_item, hashable, is_open_key, item_at, item_of_unknown, length
from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.lang.guards import check_length
from tensorcli.lang.joining import (
    Lacking,
    Table,
    may_lack,
    scalar_kind,
)
from tensorcli.lang.natives import is_open, python_error, type_error, type_name
from tensorcli.lang.natives import unknown_of as unknown
from tensorcli.lang.operators import as_text, binary, special_method, truth
from tensorcli.shapes import Size, less
from tensorcli.values import (
    Failure,
    Indexed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    current,
    fail,
    limits,
    unsupported,
)
from tensorcli.values.calls import PLAIN_TYPES
from tensorcli.values.numbers import specimen
from tensorcli.values.objects import View, single_out
from tensorcli.values.open_tensor import Cases

Sizes = tuple[tuple[Sized, tuple[int, object]], ...]


_KEYS = type(dict[object, object]().keys())


class Walk(Object):
    """An iterator over items that can be reached by position."""

    _complete = True
    _items: Indexed
    _position: Size
    _sources: Sizes = ()  # the containers whose items these are
    _shared: bool  # the program holds it, so it may be advanced from several places

    def __init__(self, items: Indexed, shared: bool = False) -> None:
        fresh(self.__dict__).update(_items=items, _position=0, _shared=shared)

    def _indexed(self) -> Indexed:
        rest = self._rest()
        self._position = self._items._count
        return rest

    def _rest(self) -> Indexed:
        """The items that are left, without taking them."""
        require_unchanged(self._sources)
        items, start = self._items, self._position
        return items if start == 0 else Indexed(items._count - start, lambda position: items._at(start + position))

    def __iter__(self) -> Walk:
        return self

    def __next__(self) -> object:
        require_unchanged(self._sources)
        more = less(self._position, self._items._count)
        if more is None and self._position != 0:
            unsupported("how many items are left is not known")
        if more is False:
            raise StopIteration
        return self._take()

    def _take(self) -> object:
        current().spend()
        self._position += 1
        return self._items._at(self._position - 1)


def _extent(container: Sized) -> tuple[int, object]:
    """A dict that has lost one key and gained another has another last key."""
    return len(container), next(reversed(container), None) if isinstance(container, _KEYS) else None


def sizes_of(*sources: object) -> Sizes:
    """The containers that a walk over `sources` reads as it goes, each with its present extent."""
    found: list[tuple[Sized, tuple[int, object]]] = []
    for source in sources:
        held = source.walked if isinstance(source, View) else dict.keys(source) if isinstance(source, dict) else source
        if type(held) is list or isinstance(held, (set, _KEYS)):
            found.append((held, _extent(held)))
        found += source._sources if isinstance(source, Walk) else ()
    return tuple(found)


def require_unchanged(sizes: Sizes) -> None:
    for container, extent in sizes:
        if (now := _extent(container))[0] != extent[0] or now[1] is not extent[1]:
            sure = now[0] != extent[0] and not runtime().unsure_keys and seen(container) is container
            if isinstance(container, list) or not sure:
                unsupported("a collection that changes while an iterator walks it is not followed")
            what = "set" if isinstance(container, set) else "dict"
            hints = [f"walk a copy, as list(the_{what})"]
            fail("value", f"this {what} changes its size while it is walked", hints=hints, raises="RuntimeError")


def contains(container: object, item: object) -> Any:
    container = as_text(container)
    if isinstance(container, Tensor):
        if container.dialect.defines(container, "__contains__"):
            return container.dialect.operate("__contains__", container, item)
        matches = binary("eq", container, item)
        return (
            bool(matches.data.any())
            if getattr(matches, "data", None) is not None
            else Unknown("it depends on data", bool)
        )
    if (special := special_method(container, "__contains__")) is not None:
        return special(item)
    if isinstance(container, Unknown | OpenList):
        return unknown(container, bool)
    if isinstance(container, Range) and isinstance(item, int) and (numbers := container._listed()) is not None:
        return int(item) in numbers
    if isinstance(container, Range) and isinstance(item, float | str | None):
        return isinstance(item, float) and item.is_integer() and contains(container, int(item))
    if isinstance(container, Range) and (is_open(item) or container._listed() is None):
        return unknown(item, bool)
    if isinstance(container, dict | set | frozenset | str | bytes):
        item = hashable(item)
        try:
            if is_open_key(item):
                is_number = scalar_kind(item) in (int, float) and not isinstance(container, str | bytes)
                return not (is_number and all(type(key) is str for key in container)) and unknown(item, bool)
            present = item in container
            if present is True and isinstance(container, dict) and may_lack(container, item):
                return Lacking(container, item)
            return present
        except TypeError as error:
            python_error(error)
    if isinstance(container, list | tuple) and {type(item), *map(type, container)} <= PLAIN_TYPES:
        check_length(len(container))
        return item in container
    if isinstance(container, Indexed) and not isinstance(container._count, int):
        return Unknown("the number of items is not known", bool)
    answer: Any = False
    for candidate in iterate(container):
        current().spend()
        single_out(item)
        same = candidate is item or truth(binary("eq", candidate, item))
        if same:
            return True
        answer = Unknown("it depends on data", bool) if same is None else answer
    return answer


def indexed(value: Any) -> Indexed | None:
    """The items of `value` by position, if it has positions."""
    value = specimen(as_text(seen(value)))
    if isinstance(value, Cases):
        return Indexed(length(value), lambda position: get_item(seen(value), position))
    if isinstance(value, Unknown):
        keys = isinstance(value, Table)
        return Indexed(length(value), lambda at: value.derived() if keys else item_of_unknown(value, at))
    if isinstance(value, Tensor):
        if value.dialect.defines(value, "__iter__"):
            return indexed(value.dialect.operate("__iter__", value))
        return Indexed(length(value), lambda position: get_item(value, position))
    if isinstance(value, Object):
        own = special_method(value, "__iter__")
        if own is not None and hasattr(getattr(own, "function", None), "definition"):
            return None  # the program's own __iter__ overrides whatever it inherits
        if (items := value._indexed()) is not None:
            return items
        if own is None and special_method(value, "__getitem__") and special_method(value, "__len__"):
            return Indexed(length(value), lambda position: get_item(value, position))
    if isinstance(value, list | tuple | str):
        if special_method(value, "__len__"):  # iteration does not ask it
            value = list(iter(value))
        return Indexed(len(value), lambda position: item_at(value, position), held=True)
    return None


def iterate(value: Any) -> Iterator[Any]:
    """The items of `value` one by one. Not followed if their number is not known."""
    value = specimen(seen(value))
    if isinstance(value, Unknown):
        raise value.blocks()
    special = special_method(value, "__iter__")
    if special is not None and not isinstance(value, Indexed):
        source = special()
        if source is value and not special_method(source, "__next__"):
            type_error(f"the __iter__ of {type_name(value)} does not give an iterator")
        advance = special_method(source, "__next__")
        return _until_stopped(advance) if advance is not None else iterate(source)
    if isinstance(value, Tensor | Object) and not isinstance(value, list | tuple | dict):
        items = indexed(value)
        if items is not None:
            return map(_counted, items)
        if special_method(value, "__getitem__"):
            positions = iter(range(limits.SEQUENCE_LENGTH))
            return _until_stopped(lambda: get_item(value, next(positions)), "IndexError")
        if isinstance(value, Object) and not value._complete:
            unsupported(f"walking a {type_name(value)} is not supported")
    try:
        return map(seen, iter(list(value) if isinstance(value, dict | set) else value))
    except TypeError:
        type_error(f"{type_name(value)} has no items to walk")


def one_by_one(value: object) -> Iterator[Any]:
    """Like `iterate`, but where data decides how many items there are, the first can still be had."""
    items = None if isinstance(value, list | Walk) or hasattr(value, "_least") else indexed(value)
    return iterate(value if items is None else items if isinstance(items._count, int) else Walk(items))


def _counted(item: object) -> object:
    current().spend()
    return item


def _until_stopped(advance: Any, ending: str = "StopIteration") -> Iterator[Any]:
    while True:
        current().spend()
        try:
            item = advance()
        except StopIteration:
            return
        except Failure as failure:
            if failure.raises == ending:
                return
            raise
        yield item


def least_count(value: Any) -> int:
    """How many items `value` is sure to give, as far as that can be told without taking any."""
    if type(value) in (list, tuple, str, bytes, dict, set, frozenset, View):
        return len(value)
    if isinstance(value, Tensor):
        count = value.shape[0] if value.shape else 0
    else:
        value = value._rest() if isinstance(value, Walk) else value
        count = value._count if isinstance(value, Indexed) else getattr(value, "_least", 0)
    return count if isinstance(count, int) else 0


def listed(value: object) -> list[Any]:
    """Every item of `value`, within the length limit."""
    value = seen(value)
    check_length(least_count(value))
    if type(value) in (list, tuple, str) and not current().spoiled:
        return list(value)
    if isinstance(value, Walk):
        value = value._indexed()
    if isinstance(value, Range) and least_count(value) > 1000 and (numbers := value._listed()) is not None:
        return list(numbers)
    items = list(islice(iterate(value), limits.SEQUENCE_LENGTH + 1))
    check_length(len(items))
    return items
