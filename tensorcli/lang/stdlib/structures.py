"""collections and copy."""

from __future__ import annotations

from typing import Any

from tensorcli.lang import methods
from tensorcli.lang.builtins import collect
from tensorcli.lang.containers import hashable, is_open_key
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.joining import blurred
from tensorcli.lang.protocols import binary, call
from tensorcli.lang.stdlib.records import named_tuple
from tensorcli.values import Object, OpenList, Tensor, build, current, fail, touch
from tensorcli.values.callables import Bound
from tensorcli.values.calls import with_items


class OrderedDict(dict[Any, Any], Object):
    def __init__(self, items: Any = (), /, **named: Any) -> None:
        methods.update(fresh(self), items, **named)

    def copy(self) -> Any:
        return _shallow(self)


class defaultdict(OrderedDict):
    def __init__(self, default_factory: Any = None, /, *items: Any, **named: Any) -> None:
        super().__init__(*items, **named)
        self.default_factory = default_factory

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        touch(self)
        return self.setdefault(key, call(self.default_factory))


class Counter(OrderedDict):
    def __init__(self, items: Any = (), /) -> None:
        fresh(self).update(items)

    def __missing__(self, key: Any) -> int:
        return 0

    def update(self, items: Any) -> None:  # type: ignore[override]
        keys = collect(items)
        touch(self)
        if not isinstance(keys, list) or any(is_open_key(hashable(key)) for key in keys):
            current().spoil(self, blurred())
            return
        for key in map(hashable, keys):
            self[key] = binary("add", self[key], items[key] if isinstance(items, dict) else 1)

    def most_common(self, n: int | None = None) -> list[Any]:
        return methods.ordered(list(self.items()), lambda pair: pair[1], reverse=True)[:n]


class deque(list[Any], Object):
    def __init__(self, iterable: Any = (), maxlen: int | None = None) -> None:
        self.maxlen = maxlen
        fresh(self).extend(iterable)

    def append(self, item: Any) -> None:
        self.extend([item])

    def extend(self, items: Any) -> None:
        added = collect(items)
        touch(self)
        if not isinstance(added, list):
            current().spoil(self, blurred())
            return
        super().extend(added)
        if self.maxlen is not None and len(self) > self.maxlen:
            del self[: len(self) - self.maxlen]

    def appendleft(self, item: Any) -> None:
        touch(self)
        self[:] = [item, *self][: self.maxlen]

    def popleft(self) -> Any:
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


def _copy(value: Any, copies: dict[int, Any] | None) -> Any:
    """With `copies`, which maps each original's id to its copy, the copy is deep."""

    def inner(item: Any) -> Any:
        return item if copies is None else _copy(item, copies)

    value = seen(value)
    if copies is not None and id(value) in copies:
        return copies[id(value)]
    if isinstance(value, Bound):
        return Bound(value.function, inner(value.receiver))
    if isinstance(value, tuple):
        return with_items(value, list(map(inner, value)))
    if isinstance(value, OpenList):
        return OpenList(value._count, inner(value.sample))
    if not isinstance(value, Tensor | Object | list | dict | set):
        return value
    kind: Any = type(value)
    twin: Any = _own_values(value) if isinstance(value, Tensor) else fresh(kind.__new__(kind))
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


def _shallow(value: Any) -> Any:
    return _copy(value, None)


MODULES: dict[str, dict[str, object]] = {
    "collections": {
        "namedtuple": named_tuple,
        **{kind.__name__: kind for kind in (OrderedDict, defaultdict, Counter, deque)},
    },
    "copy": {"copy": _shallow, "deepcopy": lambda value: _copy(value, {})},
}
