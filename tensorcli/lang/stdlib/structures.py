"""collections, copy, heapq and bisect."""

from __future__ import annotations

import bisect
import heapq
from collections.abc import Callable
from typing import Any

from tensorcli.lang import methods
from tensorcli.lang.containers import hashable, is_open_key, known_int
from tensorcli.lang.formatting import Writer
from tensorcli.lang.frames import ABSENT, fresh, seen
from tensorcli.lang.generators import certainly
from tensorcli.lang.guards import check_length
from tensorcli.lang.handing import OTHER_SPECIALS
from tensorcli.lang.iterables import collect
from tensorcli.lang.joining import blurred
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import type_error
from tensorcli.lang.operators import special_method
from tensorcli.lang.protocols import binary, call, get_item, listed
from tensorcli.lang.stdlib.annotations import COLLECTIONS
from tensorcli.lang.stdlib.records import named_tuple
from tensorcli.values import NotFollowed, Object, OpenList, Tensor, Unknown, build, current, fail, touch
from tensorcli.values.callables import Bound
from tensorcli.values.calls import PLAIN_TYPES, with_items
from tensorcli.values.journal import restore


def _described(value: object, *parts: object, after: str = "") -> object:
    writer = Writer()
    inner = ", ".join(writer.text(part, True) for part in parts if part is not ABSENT)
    return writer.result(f"{type(value).__name__}({inner}{after})")


class _Mapping(dict[Any, Any], Object):
    def __init__(self, items: object = (), /, **named: object) -> None:
        methods.update(fresh(self), items, **named)

    def copy(self) -> Any:
        return _shallow(self)

    @classmethod
    def fromkeys(cls, keys: object, value: object = None) -> _Mapping:
        return cls([(key, value) for key in listed(keys)])


class OrderedDict(_Mapping):
    def __repr__(self) -> Any:
        return _described(self, list(self.items()) or ABSENT)

    def move_to_end(self, key: object, last: bool = True) -> None:
        moved = {key: get_item(self, key)}
        touch(self)
        del self[key]
        restore(self, {**self, **moved} if last else {**moved, **self})

    def popitem(self, last: bool = True) -> tuple[Any, Any]:
        if not self:
            fail("key", "this dict is empty", raises="KeyError")
        touch(self)
        key = next(reversed(self) if last else iter(self))
        return key, self.pop(key)


class defaultdict(_Mapping):
    def __init__(self, default_factory: object = None, /, *items: object, **named: object) -> None:
        if isinstance(default_factory, list | dict | set | int | float | str | Tensor):
            type_error("a defaultdict takes a function that makes its default, such as list")
        super().__init__(*items, **named)
        self.default_factory = default_factory

    def __repr__(self) -> Any:
        return _described(self, self.default_factory, dict(self))

    def __missing__(self, key: object) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        touch(self)
        return self.setdefault(key, call(self.default_factory))


class Counter(_Mapping):
    def __init__(self, items: object = (), /, **named: object) -> None:
        fresh(self).update(items)
        self.update(named)

    def __repr__(self) -> Any:
        return _described(self, dict(self.most_common()) or ABSENT)

    def __missing__(self, key: object) -> int:
        return 0

    def update(self, items: object) -> None:  # type: ignore[override]
        self._count(items, "add")

    def subtract(self, items: object) -> None:
        self._count(items, "sub")

    def total(self) -> Any:
        return call(BUILTINS["sum"], list(self.values()))

    def elements(self) -> object:
        return call(BUILTINS["sum"], [binary("mul", [key], count) for key, count in self.items()], [])

    def __add__(self, other: object) -> Any:
        both = Counter(self)
        both.update(other)
        return Counter({key: count for key, count in both.items() if certainly(binary("gt", count, 0))})

    def _count(self, items: object, how: str) -> None:
        keys = collect(items)
        touch(self)
        if not isinstance(keys, list) or any(is_open_key(hashable(key)) for key in keys):
            current().spoil(self, blurred())
            return
        for key in map(hashable, keys):
            current().spend()
            self[key] = binary(how, self[key], items[key] if isinstance(items, dict) else 1)

    def most_common(self, n: int | None = None) -> list[Any]:
        count = None if n is None else known_int(n)
        return methods.ordered(list(self.items()), lambda pair: pair[1], reverse=True)[:count]


class deque(list[Any], Object):
    _not_a_list = True

    def __init__(self, iterable: object = (), maxlen: int | None = None) -> None:
        self.maxlen = None if maxlen is None else known_int(maxlen)
        fresh(self).extend(iterable)

    def append(self, item: object) -> None:
        self.extend([item])

    def extend(self, items: object) -> None:
        added = collect(items)
        touch(self)
        if not isinstance(added, list):
            current().spoil(self, blurred())
            return
        methods.extend(self, added)
        if self.maxlen is not None and len(self) > self.maxlen:
            del self[: len(self) - self.maxlen]

    def __iadd__(self, items: object) -> deque:  # type: ignore[misc]
        self.extend(items)
        return self

    def __repr__(self) -> Any:
        return _described(self, list(self), after="" if self.maxlen is None else f", maxlen={self.maxlen}")

    def appendleft(self, item: object) -> None:
        touch(self)
        self[:] = [item, *self][: self.maxlen]

    def extendleft(self, items: object) -> None:
        touch(self)
        added = listed(items)
        check_length(len(self) + len(added))
        self[:] = [*added[::-1], *self][: self.maxlen]

    def rotate(self, n: int = 1) -> None:
        touch(self)
        cut = -known_int(n) % (len(self) or 1)
        self[:] = self[cut:] + self[:cut]

    def popleft(self) -> object:
        if not self:
            fail("index-range", "this deque is empty", raises="IndexError")
        touch(self)
        return self.pop(0)


def _own_values(tensor: Tensor) -> Tensor:
    twin: Tensor = tensor.copy()
    if tensor.node is None and tensor.literal is None:
        made = build(tensor.shape, tensor.dtype, lambda array: array, tensor)
        twin.storage, twin.array = made.storage, made.array
    return twin


_PICKLING = {"__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"}


def _copy(value: object, copies: dict[int, Any] | None) -> Any:
    """With `copies`, which maps each original's id to its copy, the copy is deep."""

    def inner(item: object) -> Any:
        return item if copies is None else _copy(item, copies)

    value = seen(value)
    if copies is not None and id(value) in copies:
        return copies[id(value)]
    if isinstance(value, Bound):
        return Bound(value.function, inner(value.receiver))
    current().spend()
    if type(value) in (list, tuple) and set(map(type, value)) <= PLAIN_TYPES:
        check_length(len(value))
        copies = {} if copies is None else copies
        return copies.setdefault(id(value), fresh(value[:]))
    if isinstance(value, tuple):
        twins = with_items(value, list(map(inner, value)))
        return twins if copies is None else copies.setdefault(id(value), twins)
    if copies is None and (special := special_method(value, "__copy__")) is not None:
        return special()
    if copies is not None and hasattr(getattr(special_method(value, "__deepcopy__"), "function", None), "definition"):
        return copies.setdefault(id(value), value.__deepcopy__(fresh({})))
    specials = (name for kind in type(value).__mro__ for name in vars(kind).get(OTHER_SPECIALS, ()))
    if not callable(value) and _PICKLING.intersection(specials):
        return Unknown(f"a copy of a {type(value).__name__} is made by its own methods, which is not followed")
    if isinstance(value, OpenList):
        return OpenList(value._count, inner(value.sample))
    if not isinstance(value, Tensor | Object | list | dict | set):
        return value
    if isinstance(value, int | str):
        return value  # a member of an enum
    if isinstance(value, Tensor) and copies is not None and hasattr(value.dialect, "require_copyable"):
        value.dialect.require_copyable(value)
    base: Any = next((kind for kind in (dict, list, set) if isinstance(value, kind)), object)
    twin: Any = _own_values(value) if isinstance(value, Tensor) else fresh(base.__new__(type(value)))
    if copies is not None:
        copies[id(value)] = twin
    if isinstance(value, Object):
        twin.__dict__.update({name: inner(item) for name, item in value.__dict__.items()})
    if isinstance(value, dict):
        dict.update(twin, {key: inner(item) for key, item in value.items()})
    elif isinstance(value, list):
        list.extend(twin, map(inner, value))
    elif isinstance(value, set):
        twin.update(value)
    return twin


def _shallow(value: object) -> Any:
    return _copy(value, None)


class _Ranked:
    """Lets the host order the program's values."""

    def __init__(self, item: object) -> None:
        self.item = item

    def __lt__(self, other: _Ranked) -> bool:
        current().spend()
        return certainly(binary("lt", self.item, other.item))


def _on_heap(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(heap: Any, *items: object) -> object:
        try:
            ranked = list(map(_Ranked, listed(heap)))
            current().spend(len(ranked) // 16)
            result = function(ranked, *map(_Ranked, items))
        except NotFollowed:
            current().spoil(heap, blurred())
            return blurred()
        touch(heap)
        restore(heap, [entry.item for entry in ranked])
        return result and result.item

    return apply


def _extremes(reverse: bool) -> Callable[..., Any]:
    return lambda n, items, key=None: get_item(call(BUILTINS["sorted"], items, key=key, reverse=reverse), slice(n))


def _search(function: Callable[..., int]) -> Callable[..., Any]:
    def search(items: object, wanted: object) -> object:
        try:
            return function(listed(items), _Ranked(wanted), key=_Ranked)
        except NotFollowed:
            return Unknown("it depends on data", int)

    return search


MODULES: dict[str, dict[str, object]] = {
    "collections": {
        **COLLECTIONS,  # where they were before Python 3.10
        "namedtuple": named_tuple,
        **{kind.__name__: kind for kind in (OrderedDict, defaultdict, Counter, deque)},
    },
    "heapq": {
        **{
            name: _on_heap(getattr(heapq, name))
            for name in ("heappush", "heappop", "heapify", "heappushpop", "heapreplace")
        },
        "nlargest": _extremes(True),
        "nsmallest": _extremes(False),
    },
    "bisect": {name: _search(getattr(bisect, name)) for name in ("bisect", "bisect_left", "bisect_right")},
    "copy": {"copy": _shallow, "deepcopy": lambda value, memo=None: _copy(value, {})},
}
