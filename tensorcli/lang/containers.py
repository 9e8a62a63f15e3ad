"""Reading any kind of value as a container: length, items, membership and iteration."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from itertools import islice
from math import inf
from types import MethodType
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.lang.branches import for_each
from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.lang.guards import check_length, check_nested, checked
from tensorcli.lang.joining import (
    Lacking,
    OneOf,
    Table,
    blurred,
    count_of_unknown,
    join_all,
    may_lack,
    one_of,
    scalar_kind,
)
from tensorcli.lang.natives import HOST_ERRORS, NativeType, is_open, python_error, type_error, type_name
from tensorcli.lang.natives import unknown_of as unknown
from tensorcli.lang.operators import as_text, binary, special_method, truth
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
    unsupported,
)
from tensorcli.values.assuming import note_assumption
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import PLAIN_TYPES, nearest
from tensorcli.values.data_sizes import doubt_position
from tensorcli.values.modules import Module
from tensorcli.values.numbers import PlainNumber, specimen
from tensorcli.values.objects import View, single_out
from tensorcli.values.open_tensor import Cases, is_unranked
from tensorcli.values.trials import in_each_case

Sizes = tuple[tuple[Sized, tuple[int, object]], ...]
_KEYS = type(dict[object, object]().keys())
LISTED_IN_CHECK = 5000  # `check` keeps one typical item of a longer list, unless the items cost nothing to make


class Range(Indexed):
    """A range with a symbolic end, or one whose items keep the origins of its arguments."""

    _complete = _is_range = True
    start: Size
    stop: Size
    step: Size

    def __init__(self, start: Size, stop: Size, step: Size) -> None:
        self.__dict__.update(start=start, stop=stop, step=step)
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

    def __bool__(self) -> bool:
        return True  # to our own code. The program's `if` looks at the count.

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, Range):
            return False
        mine, theirs = self._listed(), other._listed()
        return Unknown("it depends on a symbolic size", bool) if mine is None or theirs is None else mine == theirs

    def __hash__(self) -> int:
        return hash(self._listed())

    def index(self, number: object) -> Any:
        if truth(contains(self, number)) is False:
            fail("value", f"{number} is not in the range", raises="ValueError")
        return binary("floordiv", binary("sub", number, self.start), self.step)

    def __repr__(self) -> str:
        return f"range({self.start}, {self.stop}{'' if self.step == 1 else f', {self.step}'})"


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


def as_index(value: object) -> Any:
    """An integer scalar of any kind as a size, and anything else as it is."""
    if isinstance(value, Tensor):
        value = value.dialect.operate("__index__", value)
    elif (special := special_method(value, "__index__")) is not None:
        value = special()
    return value.size if isinstance(value, PlainNumber) and value.size is not None else value


def known_int(value: object) -> int:
    value = as_index(value)
    if isinstance(value, Unknown):
        raise value.blocks()
    if not isinstance(value, int):
        unsupported("only a known integer is supported here")
    return value


def length(value: Any) -> Any:
    """A size, or an unknown integer."""
    value = specimen(as_text(seen(value)))
    if isinstance(value, str | bytes | list | tuple | dict | set | frozenset) and not special_method(value, "__len__"):
        unsure = sum(may_lack(value, key) for key in value) if isinstance(value, dict) and runtime().unsure_keys else 0
        return symbol(None, len(value) - unsure, len(value)) if unsure else made(len(value), "length")
    if isinstance(value, Tensor | SparseTensor):
        return value.dialect.operate("__len__", value)
    if isinstance(value, Cases) and not isinstance(count := in_each_case(length, value), Unknown):
        return count
    if isinstance(value, OneOf):
        return for_each(value, length)
    if isinstance(value, Unknown):
        return value.shape[0] if value.shape else value.letters or count_of_unknown(value)
    special = special_method(value, "__len__")
    if special is not None:
        return type_error("__len__ must give an integer") if isinstance(count := as_index(special()), float) else count
    if isinstance(value, Object) and not special_method(value, "__next__") and (items := value._indexed()) is not None:
        return items._count
    if isinstance(value, Object) and not value._complete:
        unsupported(f"the length of a {type_name(value)} is not supported")
    try:
        return len(value)
    except TypeError:
        type_error(f"{type_name(value)} has no length")


def hashable(key: object) -> Any:
    """A NumPy scalar is the same key as its number."""
    if isinstance(key, Tensor) and key.scalar:
        return key.data.item() if key.data is not None else Unknown("it depends on data", int)
    if isinstance(key, Tensor) and key.dialect.traits.plain_arrays:
        type_error("an array cannot be a key, or an item of a set")
    if type(key) is not tuple:
        single_out(key)
        return key
    check_nested(key)
    return _hashable_items(key)


def _hashable_items(key: tuple[Any, ...]) -> tuple[Any, ...]:
    if set(map(type, key)) <= PLAIN_TYPES:
        return key
    current().spend(len(key) // 4)
    return tuple(_hashable_items(item) if type(item) is tuple else hashable(item) for item in key)


def is_open_key(key: object) -> bool:
    if isinstance(key, tuple):
        return any(map(is_open_key, key))
    return is_open(key) and getattr(key, "node", None) is None


def get_item(container: object, key: object) -> Any:
    if isinstance(key, int | slice):
        container = as_text(container)
    if isinstance(container, Tensor | SparseTensor) or is_unranked(container):
        return container.dialect.operate("__getitem__", container, plain_key(key))
    if isinstance(container, PlainNumber | View):
        type_error(f"{type_name(container)} cannot be indexed")
    if isinstance(container, Cases):
        return in_each_case(get_item, container, key)
    if isinstance(container, OneOf):
        return for_each(container, lambda option: get_item(option, key))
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
        own = getattr(container, "__class_getitem__", None)
        return own(key) if hasattr(container, "_written_by_program") and isinstance(own, MethodType) else container
    if isinstance(container, list | tuple | str | bytes | Range | OpenList):
        if isinstance(key, slice) and not hasattr(container, "_not_a_list"):
            return _slice_of(container, slice(*map(as_index, (key.start, key.stop, key.step))))
        return _item_at(container, as_index(key))
    if isinstance(container, Module | Builtin) and not hasattr(container, "definition"):
        unsupported(f"indexing {container!r} is not supported")
    if isinstance(container, Object) and not container._complete:
        unsupported(f"indexing a {type_name(container)} is not supported")
    return type_error(f"{type_name(container)} cannot be indexed")


def plain_key(key: object) -> Any:
    if type(key) is tuple and tuple in map(type, key):
        check_nested(key)
    if isinstance(key, Range) and key._listed() is not None:
        return listed(key)
    return tuple(map(plain_key, key)) if type(key) is tuple else key


def _item_of_unknown(container: Unknown, key: object) -> Any:
    if (known := container.known_item(key)) is not None:
        return known
    if isinstance(container, Table):
        return container.derived(container.holds)
    if container.letters and isinstance(key, slice) and key.step != 0:
        known = all(isinstance(end, int | None) for end in (key.start, key.stop, key.step))
        return container.lettered(len(range(container.letters)[key]) if known else None)
    if container.shape and isinstance(key, int) and less(max(key, -key - 1), container.shape[0]) is False:
        container.report()
    if container.shape and scalar_kind(key) is int:
        return container.derived(shape=container.shape[1:])
    if container.shape and isinstance(key, slice):
        rows = _slice_count(container.shape[0], key)
        return container.derived(shape=(rows, *container.shape[1:]))
    return container.derived(container.kind if container.kind is str else None)


def _value_at(mapping: dict[Any, Any], key: object) -> Any:
    if is_open_key(key) and key not in mapping:
        if hasattr(mapping, "__missing__"):
            current().spoil(mapping, blurred())
            return blurred()
        if isinstance(key, Expr):
            low, high = bounds(key)
            if high - low >= len(mapping) or any(n not in mapping for n in range(int(low), int(high) + 1)):
                note_assumption()
        else:
            note_assumption()
        return join_all(dict.values(mapping))
    try:
        return seen(mapping[key])
    except KeyError:
        hints = nearest(key, [name for name in mapping if isinstance(name, str)]) if isinstance(key, str) else []
        fail(
            "key",
            f"there is no key {key[:200] if isinstance(key, str) else key!r}"[:200],
            hints=hints,
            raises="KeyError",
        )
    except TypeError as error:
        python_error(error)


def _held(items: Any) -> Any:
    """How many items a sequence has, whatever a list's own __len__ says."""
    if isinstance(items, Indexed):
        return items._count
    return list.__len__(items) if isinstance(items, list) else len(items)


def _item_at(items: Any, position: object) -> Any:
    if isinstance(position, OneOf):  # as the best index of a search, which starts as None
        return for_each(position, lambda option: _item_at(items, as_index(option)))
    if isinstance(position, Unknown) and not isinstance(specimen(position), float):
        if position.kind in (None, float):
            return one_of(items if isinstance(items, list | tuple) else (), position.derived())
        position = symbol(low=0)
    if not isinstance(position, int | Expr):
        type_error(f"a position in a {type_name(items)} must be an integer, not {type_name(position)}")
    count = _held(items)
    if count == 1 and isinstance(position, Expr) and bounds(position) == (1, inf):
        unsupported(f"this {type_name(items)} has one item, and whether the loop makes only one pass is not known")
    if less(position, count) is False or less(position, -count):
        message = f"index {position} is out of range: this {type_name(items)} has {count} items"
        fail("index-range", message, clash=Clash(position + 1, count, "at-most"), raises="IndexError")
    if isinstance(position, Expr):
        doubt_position(position, count)
    if isinstance(items, OpenList) and isinstance(position, int) and -len(items._appended) <= position < 0:
        return items._appended[position]
    if isinstance(items, Indexed):
        return items._at(position + count if less(position, 0) else position)
    if isinstance(position, int):
        return seen(list.__getitem__(items, position) if isinstance(items, list) else items[position])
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
        return Range(found.start, found.stop, found.step) if isinstance(found, range) else fresh(checked(found))
    if isinstance(items, str):
        return Unknown("it depends on a symbolic size", str)
    if isinstance(items, tuple | bytes):
        return blurred()
    sample = items._at(symbol(low=0)) if isinstance(items, Indexed) else join_all(items)
    size = _slice_count(_held(items), part)
    return [sample] * size if isinstance(size, int) and size <= LISTED_IN_CHECK else OpenList(size, sample)


def _slice_count(count: Size, part: slice) -> Size:
    """How many of `count` items `part` takes."""
    if part.step is not None or not all(isinstance(end, int | Expr | None) for end in (part.start, part.stop)):
        return symbol(low=0)
    edges = []
    for end, default in ((part.start, 0), (part.stop, count)):
        negative = end is not None and less(end, 0)
        if negative is None:
            return symbol(low=0)
        edges.append(default if end is None else larger(end + count, 0) if negative else smaller(end, count))
    return larger(edges[1] - edges[0], 0)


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
        return Indexed(length(value), lambda at: value.derived() if keys else _item_of_unknown(value, at))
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
        return Indexed(len(value), lambda position: _item_at(value, position), held=True)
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
