"""Length, items, membership and iteration, for every kind of value."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.joining import blurred, join, join_all, scalar_kind
from tensorcli.lang.natives import HOST_ERRORS, NativeType, check_length, is_open, python_error, type_error, type_name
from tensorcli.lang.natives import unknown_of as unknown
from tensorcli.lang.operators import binary, special_method, truth
from tensorcli.shapes import Expr, Size, bounds, larger, less, made, smaller, symbol
from tensorcli.values import (
    Failure,
    Indexed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
    limits,
    touch,
    unsupported,
)
from tensorcli.values.calls import nearest
from tensorcli.values.unknown import Unranked


class Range(Indexed):
    """A range with a symbolic end, or one whose items keep the origins of its arguments."""

    _complete = True

    def __init__(self, start: Size, stop: Size, step: Size) -> None:
        self.start, self.stop, self.step = start, stop, step
        if isinstance(step, int) and step < 0:
            count = (start - stop - step - 1) // -step
        else:
            count = stop if start == 0 and step == 1 else (stop - start + step - 1) // step
        super().__init__(larger(count, 0), self._item)

    def _item(self, position: Size) -> Size:
        return made(
            position if self.start == 0 and self.step == 1 else self.start + position * self.step, "index", self.stop
        )

    def _listed(self) -> range | None:
        start, stop, step = self.start, self.stop, self.step
        return (
            range(start, stop, step)
            if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int)
            else None
        )

    def __len__(self) -> Any:
        return self._count

    def __repr__(self) -> str:
        return f"range({self.start}, {self.stop}{'' if self.step == 1 else f', {self.step}'})"


class Walk(Object):
    """An iterator over items that can be reached by position."""

    _complete = True

    def __init__(self, items: Indexed, shared: bool = False) -> None:
        self._items = items
        self._position: Size = 0
        self._shared = shared  # the program holds it, so it may be advanced from several places

    def _indexed(self) -> Indexed:
        items, start = self._items, self._position
        self._position = items._count
        return items if start == 0 else Indexed(items._count - start, lambda position: items._at(start + position))

    def __iter__(self) -> Walk:
        return self

    def __next__(self) -> object:
        more = less(self._position, self._items._count)
        if more is None and self._position != 0:
            unsupported("how many items are left is not known")
        if more is False:
            raise StopIteration
        self._position += 1
        return self._items._at(self._position - 1)


def as_index(value: Any) -> Any:
    """An integer scalar of any kind as a size, and anything else as it is."""
    if isinstance(value, Tensor):
        value = value.dialect.operate("__index__", value)
    elif (special := special_method(value, "__index__")) is not None:
        value = special()
    return value


def length(value: Any) -> Any:
    """A size, or an unknown integer."""
    value = seen(value)
    if isinstance(value, str | bytes | list | tuple | dict | set | frozenset) and not special_method(value, "__len__"):
        return made(len(value), "length")
    if isinstance(value, Tensor | SparseTensor):
        return value.dialect.operate("__len__", value)
    if isinstance(value, Unknown):
        return value.shape[0] if value.shape else symbol(low=0)
    special = special_method(value, "__len__")
    if special is not None:
        return as_index(special())
    if isinstance(value, Object) and not isinstance(value, Walk) and (items := value._indexed()) is not None:
        return items._count
    if isinstance(value, Object) and not value._complete:
        unsupported(f"the length of a {type_name(value)} is not supported")
    try:
        return len(value)
    except TypeError:
        type_error(f"{type_name(value)} has no length")


def hashable(key: Any) -> Any:
    """A NumPy scalar is the same key as its number."""
    if isinstance(key, Tensor) and key.scalar:
        return key.data.item() if key.data is not None else Unknown("it depends on data", int)
    return tuple(map(hashable, key)) if type(key) is tuple else key


def is_open_key(key: object) -> bool:
    if isinstance(key, tuple):
        return any(map(is_open_key, key))
    return is_open(key) and getattr(key, "node", None) is None


def get_item(container: Any, key: Any) -> Any:
    if isinstance(container, Tensor | SparseTensor | Unranked):
        return container.dialect.operate("__getitem__", container, plain_key(key))
    if isinstance(container, Unknown):
        if container.node is not None:
            container.report()
        return _item_of_unknown(container, key)
    special = special_method(container, "__getitem__")
    if special is not None:
        return seen(special(key))
    if isinstance(container, dict):
        return _value_at(container, hashable(key))
    if isinstance(container, type | NativeType):
        return container  # a generic alias, as `list[int]`
    if isinstance(container, list | tuple | str | bytes | Range | OpenList):
        if isinstance(key, slice):
            return _slice_of(container, slice(*map(as_index, (key.start, key.stop, key.step))))
        return _item_at(container, as_index(key))
    if isinstance(container, Object) and not container._complete:
        unsupported(f"indexing a {type_name(container)} is not supported")
    return type_error(f"{type_name(container)} cannot be indexed")


def plain_key(key: Any) -> Any:
    if isinstance(key, Range) and key._listed() is not None:
        return listed(key)
    return tuple(map(plain_key, key)) if type(key) is tuple else key


def _item_of_unknown(container: Unknown, key: Any) -> Unknown:
    if container.shape and scalar_kind(key) is int:
        return container.derived(shape=container.shape[1:])
    if container.shape and isinstance(key, slice):
        return container.derived(shape=(symbol(low=0), *container.shape[1:]))
    return container.derived(container.kind if container.kind is str else None)


def _value_at(mapping: dict[Any, Any], key: Any) -> Any:
    if is_open_key(key) and key not in mapping:
        if hasattr(mapping, "__missing__"):
            current().spoil(mapping, blurred())
            return blurred()
        return join_all(mapping.values())
    try:
        return seen(mapping[key])
    except KeyError:
        hints = nearest(key, [name for name in mapping if isinstance(name, str)]) if isinstance(key, str) else []
        fail("key", f"there is no key {key!r}"[:200], hints=hints, raises="KeyError")
    except TypeError as error:
        python_error(error)


def _item_at(items: Any, position: Any) -> Any:
    if isinstance(position, Unknown):
        if position.kind is None:
            return position.derived()
        position = symbol(low=0)
    if not isinstance(position, int | Expr):
        type_error(f"a position in a {type_name(items)} must be an integer, not {type_name(position)}")
    count = items._count if isinstance(items, Indexed) else len(items)
    if less(position, count) is False or less(position, -count):
        message = f"index {position} is out of range: this {type_name(items)} has {count} items"
        fail("index-range", message, clash=Clash(position + 1, count, "at-most"), raises="IndexError")
    if isinstance(items, OpenList) and isinstance(position, int) and -len(items._appended) <= position < 0:
        return items._appended[position]
    if isinstance(items, Indexed):
        return items._at(position + count if less(position, 0) else position)
    if isinstance(position, int):
        return seen(items[position])
    if isinstance(items, str):
        return unknown(position, str)
    low, high = bounds(position)
    return join_all(items if low < 0 else items[int(low) : int(min(high + 1, len(items)))])


def _slice_of(items: Any, part: slice) -> Any:
    ends = (part.start, part.stop, part.step)
    known = items._listed() if isinstance(items, Indexed) else items
    if known is not None and not any(map(is_open, ends)):
        try:
            found = known[part]
        except HOST_ERRORS as error:
            python_error(error)
        return Range(found.start, found.stop, found.step) if isinstance(found, range) else fresh(found)
    if isinstance(items, str):
        return Unknown("it depends on a symbolic size", str)
    if isinstance(items, tuple | bytes):
        return blurred()
    count = items._count if isinstance(items, Indexed) else len(items)
    sample = items._at(symbol(low=0)) if isinstance(items, Indexed) else join_all(items)
    if part.step is not None or any(isinstance(end, Unknown) for end in ends):
        return OpenList(symbol(low=0), sample)
    edges = []
    for end, default in ((part.start, 0), (part.stop, count)):
        negative = end is not None and less(end, 0)
        if negative is None:
            return OpenList(symbol(low=0), sample)
        edges.append(default if end is None else larger(end + count, 0) if negative else smaller(end, count))
    size = larger(edges[1] - edges[0], 0)
    return [sample] * size if isinstance(size, int) else OpenList(size, sample)


def set_item(container: Any, key: Any, value: Any) -> None:
    special = special_method(container, "__setitem__")
    if isinstance(container, Tensor | SparseTensor):
        container.dialect.operate("__setitem__", container, plain_key(key), value)
    elif special is not None:
        special(key, value)
    elif isinstance(container, OpenList):
        container.sample, container._appended = join(container.sample, value), ()
    elif isinstance(container, list | dict):
        key = hashable(key) if isinstance(container, dict) else as_index(key)
        touch(container)
        if isinstance(container, list) and is_open(key):
            container[:] = [join(item, value) for item in container]
        elif is_open_key(key) or (isinstance(key, slice) and any(map(is_open, (key.start, key.stop, value)))):
            current().spoil(container, blurred())
        else:
            try:
                container[key] = listed(value) if isinstance(key, slice) else value
            except HOST_ERRORS as error:
                python_error(error)
    elif isinstance(container, Object) and not container._complete and not isinstance(container, tuple):
        unsupported(f"assigning to an item of a {type_name(container)} is not supported")
    elif not isinstance(container, Unknown):
        type_error(f"the items of a {type_name(container)} cannot be assigned")


def delete_item(container: Any, key: Any) -> None:
    if isinstance(container, list | dict) and not is_open_key(key):
        touch(container)
        try:
            del container[key]
        except HOST_ERRORS as error:
            python_error(error)
    elif not isinstance(container, Unknown):
        current().spoil(container, blurred())


def contains(container: Any, item: Any) -> Any:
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
    if isinstance(container, dict | set | frozenset | str | bytes):
        item = hashable(item)
        try:
            return unknown(item, bool) if is_open_key(item) else item in container
        except TypeError as error:
            python_error(error)
    answer: Any = False
    for candidate in iterate(container):
        same = candidate is item or truth(binary("eq", candidate, item))
        if same:
            return True
        answer = Unknown("it depends on data", bool) if same is None else answer
    return answer


def indexed(value: Any) -> Indexed | None:
    """The items of `value` by position, if it has positions."""
    value = seen(value)
    if isinstance(value, Unknown):
        return Indexed(length(value), lambda _: _item_of_unknown(value, 0))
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
        return Indexed(len(value), lambda position: _item_at(value, position))
    return None


def iterate(value: Any) -> Iterator[Any]:
    """The items of `value` one by one. Not followed if their number is not known."""
    value = seen(value)
    if isinstance(value, Unknown):
        raise value.blocks()
    special = special_method(value, "__iter__")
    if special is not None and not isinstance(value, Indexed):
        source = special()
        advance = special_method(source, "__next__")
        return _until_stopped(advance) if advance is not None else iterate(source)
    if isinstance(value, Tensor | Object) and not isinstance(value, list | tuple | dict):
        items = indexed(value)
        if items is not None:
            return iter(items)
        if special_method(value, "__getitem__"):
            positions = iter(range(limits.SEQUENCE_LENGTH))
            return _until_stopped(lambda: get_item(value, next(positions)), "IndexError")
        if isinstance(value, Object) and not value._complete:
            unsupported(f"walking a {type_name(value)} is not supported")
    try:
        return map(seen, iter(list(value) if isinstance(value, dict | set) else value))
    except TypeError:
        type_error(f"{type_name(value)} has no items to walk")


def _until_stopped(advance: Any, ending: str = "StopIteration") -> Iterator[Any]:
    while True:
        try:
            item = advance()
        except StopIteration:
            return
        except Failure as failure:
            if failure.raises == ending:
                return
            raise
        yield item


def listed(value: Any) -> list[Any]:
    """Every item of `value`, within the length limit."""
    value = seen(value)
    if type(value) in (list, tuple) and not current().spoiled:
        return list(value)
    if isinstance(value, Walk):
        value = value._indexed()
    if isinstance(value, Indexed) and isinstance(value._count, int):
        check_length(value._count)
        if isinstance(value, Range) and value._count > 1000:
            return list(value._listed() or ())
    items = list(islice(iterate(value), limits.SEQUENCE_LENGTH + 1))
    check_length(len(items))
    return items
