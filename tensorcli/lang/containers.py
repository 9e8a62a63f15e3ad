"""Reading any kind of value as a container: its length and its items."""

from __future__ import annotations

from math import inf
from types import MethodType
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.lang.branches import for_each
from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.lang.guards import check_length, check_nested, checked
from tensorcli.lang.joining import (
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
from tensorcli.lang.operators import as_text, binary, special_method
from tensorcli.shapes import Expr, Size, bounds, larger, less, made, smaller, symbol
from tensorcli.values import (
    Indexed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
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
        number, numbers = known_int(number), self._listed()
        if numbers is not None and int(number) not in numbers:
            fail("value", f"{number} is not in the range", raises="ValueError")
        return binary("floordiv", binary("sub", number, self.start), self.step)

    def __repr__(self) -> str:
        return f"range({self.start}, {self.stop}{'' if self.step == 1 else f', {self.step}'})"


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
        return item_of_unknown(container, key)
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
        return item_at(container, as_index(key))
    if isinstance(container, Module | Builtin) and not hasattr(container, "definition"):
        unsupported(f"indexing {container!r} is not supported")
    if isinstance(container, Object) and not container._complete:
        unsupported(f"indexing a {type_name(container)} is not supported")
    return type_error(f"{type_name(container)} cannot be indexed")


def plain_key(key: object) -> Any:
    if type(key) is tuple and tuple in map(type, key):
        check_nested(key)
    if isinstance(key, Range) and key._listed() is not None:
        check_length(key._count)  # type: ignore[arg-type]
        return list(key)
    return tuple(map(plain_key, key)) if type(key) is tuple else key


def item_of_unknown(container: Unknown, key: object) -> Any:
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


def item_at(items: Any, position: object) -> Any:
    if isinstance(position, OneOf):  # as the best index of a search, which starts as None
        return for_each(position, lambda option: item_at(items, as_index(option)))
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
