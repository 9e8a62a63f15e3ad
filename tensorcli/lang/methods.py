"""The methods of Python's plain values."""

from __future__ import annotations

from collections.abc import Callable
from functools import cmp_to_key
from typing import Any

from tensorcli.lang import formatting
from tensorcli.lang.calling import call
from tensorcli.lang.containers import as_index, get_item, hashable, indexed, is_open_key, iterate, listed
from tensorcli.lang.frames import ABSENT, fresh, seen
from tensorcli.lang.joining import blurred, join, join_all
from tensorcli.lang.natives import HOST_ERRORS, Native, check_length, is_open, python_error, unknown_of
from tensorcli.lang.operators import binary, truth
from tensorcli.shapes import Expr, symbol
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, fail, touch
from tensorcli.values.callables import Bound

_TEXT = (
    "capitalize casefold center count endswith find index isalnum isalpha isascii isdecimal isdigit isidentifier"
    " islower isnumeric isspace istitle isupper ljust lower lstrip partition removeprefix removesuffix replace rfind"
    " rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill"
)
_SET_READERS = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"

# Host methods that need no more care than plain arguments: (those that read, those that change their receiver).
_PLAIN: dict[type, tuple[str, str]] = {
    str: (f"{_TEXT} encode", ""),
    bytes: (f"{_TEXT} decode", ""),
    int: ("bit_length conjugate", ""),
    float: ("is_integer conjugate", ""),
    complex: ("conjugate", ""),
    list: ("copy", "clear insert pop reverse"),
    tuple: ("", ""),
    dict: ("copy", "clear pop popitem"),
    set: (_SET_READERS, "add clear discard pop remove update"),
    frozenset: (_SET_READERS, ""),
}
_FIELDS: dict[type, tuple[str, ...]] = {
    slice: ("start", "stop", "step"),
    complex: ("real", "imag"),
    float: ("real", "imag"),
    int: ("real", "imag"),
}


def _plain(kind: type, name: str, changes: bool) -> Callable[..., Any]:
    def method(receiver: Any, /, *args: Any, **kwargs: Any) -> Any:
        if kind in (set, frozenset):
            one = name in ("add", "discard", "remove")
            args = tuple(hashable(a) if one or is_open(a) else [*map(hashable, iterate(a))] for a in args)
        elif kind is list and args:
            args = (as_index(args[0]), *args[1:])
        decisive = args[:1] if kind in (list, dict) else args
        cause = next((value for value in decisive if is_open_key(value)), None)
        if cause is not None:
            if changes:
                current().spoil(receiver, blurred())
            return unknown_of(cause, int if name in ("find", "rfind", "index", "count") else None)
        if name in ("center", "ljust", "rjust", "zfill") and args and isinstance(args[0], int):
            check_length(args[0], "string")
        if name == "replace" and len(args) > 1 and isinstance(args[1], kind) and isinstance(args[0], kind):
            check_length(receiver.count(args[0]) * len(args[1]), "string")  # type: ignore[arg-type]
        if changes:
            touch(receiver)
        try:
            return getattr(kind, name)(receiver, *args, **kwargs)
        except HOST_ERRORS as error:
            python_error(error)

    return method


def append(items: Any, item: object) -> None:
    items = seen(items)
    if isinstance(items, OpenList):
        items.sample = join(items.sample, item) if items._count != 0 else item
        items._count += 1
        items._appended = (*items._appended[-63:], item)
    elif isinstance(items, list):
        check_length(len(items))
        touch(items)
        items.append(item)


def extend(items: Any, more: Any) -> None:
    source = None if type(more) in (list, tuple) else indexed(more)
    if source is not None and not isinstance(source._count, int):
        count, sample = source._count, source._at(symbol(low=0))
        if isinstance(items, list):
            current().spoil(items, OpenList(len(items) + count, join_all([*items, sample])))
        else:
            items._count, items.sample, items._appended = items._count + count, join(items.sample, sample), ()
    elif isinstance(items, OpenList):
        for item in listed(source or more):
            append(items, item)
    else:
        added = listed(source or more)
        check_length(len(items) + len(added))
        touch(items)
        items.extend(added)


def ordered(items: list[Any], key: Any = None, reverse: Any = False) -> list[Any]:
    """`items` sorted. Where the order is not known, each place holds what is known of them all."""
    keys = [hashable(item if key is None else call(key, item)) for item in items]
    undecided = []

    def compare(first: int, second: int) -> int:
        before = truth(binary("lt", keys[first], keys[second]))
        if before is None:
            undecided.append(first)
        return -1 if before else 0

    plain = all(isinstance(value, int | float) for value in keys) or all(isinstance(value, str) for value in keys)
    order = sorted(range(len(items)), key=keys.__getitem__ if plain else cmp_to_key(compare), reverse=bool(reverse))
    return [join_all(items)] * len(items) if undecided else [items[position] for position in order]


def _sort(items: list[Any], key: Any = None, reverse: Any = False) -> None:
    touch(items)
    items[:] = ordered(items, key, reverse)


def _matches(items: Any, wanted: Any) -> list[bool | None]:
    return [item is wanted or truth(binary("eq", item, wanted)) for item in items]


def _index(items: Any, wanted: Any, start: int = 0) -> Any:
    for position in range(start, len(items)):
        (found,) = _matches([items[position]], wanted)
        if found is not False:
            return position if found else symbol(None, position, len(items) - 1)
    return fail("value", f"{formatting.text_of(wanted, quoted=True)} is not in the list", raises="ValueError")


def _count(items: Any, wanted: Any) -> Any:
    matches = _matches(items, wanted)
    return symbol(None, 0, len(items)) if None in matches else sum(map(bool, matches))


def _remove(items: list[Any], wanted: Any) -> None:
    position = _index(items, wanted)
    touch(items)
    if isinstance(position, Expr):
        items[:] = [join_all(items)] * (len(items) - 1)
    else:
        del items[position]


def _get(mapping: dict[Any, Any], key: Any, default: Any = None) -> Any:
    key = hashable(key)
    if is_open_key(key):
        return join_all([*mapping.values(), default])
    try:
        return dict.get(mapping, key, default)
    except TypeError as error:
        python_error(error)


def _set_default(mapping: dict[Any, Any], key: Any, default: Any = None) -> Any:
    if _get(mapping, key, ABSENT) is ABSENT or is_open_key(hashable(key)):
        update(mapping, [(key, default)])
    return _get(mapping, key, default)


def update(mapping: dict[Any, Any], more: Any = (), /, **named: Any) -> None:
    if isinstance(more, Object) and not isinstance(more, dict) and hasattr(more, "keys"):
        more = [(key, get_item(more, key)) for key in iterate(more.keys())]
    source = None if isinstance(more, dict | list | tuple) else indexed(more)
    if source is not None and not isinstance(source._count, int):
        current().spoil(mapping, more.derived() if isinstance(more, Unknown) else blurred())
        return
    touch(mapping)
    for pair in (*(more.items() if isinstance(more, dict) else iterate(source or more)), *named.items()):
        try:
            key, value = listed(pair)
            if is_open_key(hashable(key)):
                current().spoil(mapping, blurred())
            else:
                dict.__setitem__(mapping, hashable(key), value)
        except HOST_ERRORS as error:
            python_error(error)


def _join_text(separator: str, parts: Any) -> Any:
    source = indexed(parts)
    if source is not None and not isinstance(source._count, int):
        return Unknown("the length of the list is not known", str)
    pieces = [hashable(piece) if isinstance(piece, Tensor) else piece for piece in listed(source or parts)]
    cause = next((piece for piece in pieces if isinstance(piece, Unknown)), None)
    if cause is not None:
        return cause.derived(str)
    try:
        check_length(sum(map(len, pieces)) + len(separator) * len(pieces), "string")
        return separator.join(pieces)
    except TypeError as error:
        python_error(error)


def _pop_open(items: OpenList, position: object = -1) -> object:
    items._count, items._appended = items._count - 1, ()
    return items.sample


_OWN: dict[type, dict[str, Callable[..., Any]]] = {
    str: {"format": formatting.brace_format, "join": _join_text},
    list: {"append": append, "extend": extend, "sort": _sort, "index": _index, "count": _count, "remove": _remove},
    tuple: {"index": _index, "count": _count},
    dict: {
        "get": _get,
        "setdefault": _set_default,
        "update": update,
        "keys": lambda mapping: fresh(list(dict.keys(mapping))),
        "values": lambda mapping: fresh(list(dict.values(mapping))),
        "items": lambda mapping: fresh(list(dict.items(mapping))),
        "__getitem__": lambda mapping, key: get_item(dict(dict.items(mapping)), key),
        "__setitem__": lambda mapping, key, value: update(mapping, [(key, value)]),
    },
    OpenList: {
        "append": append,
        "extend": extend,
        "insert": lambda items, _, item: append(items, item),
        "appendleft": append,
        "pop": _pop_open,
        "popleft": _pop_open,
        "clear": lambda items: current().spoil(items, OpenList(symbol(low=0), items.sample)),
        "copy": lambda items: OpenList(items._count, items.sample),
        "sort": lambda items, **_: setattr(items, "_appended", ()),
        "reverse": lambda items: setattr(items, "_appended", ()),
    },
}


def _kind_of(value: object) -> type | None:
    return next((kind for kind in (OpenList, *_PLAIN) if isinstance(value, kind)), None)


def find_unbound(kind: type | None, name: str) -> Any:
    if kind is dict and name == "fromkeys":
        return Native("dict.fromkeys", lambda keys, value=None: dict.fromkeys(map(hashable, listed(keys)), value))
    if kind is None:
        return ABSENT
    function = _OWN.get(kind, {}).get(name)
    readers, changers = _PLAIN.get(kind, ("", ""))
    if function is None and name in f"{readers} {changers}".split():
        function = _plain(kind, name, name in changers.split())
    return ABSENT if function is None else Native(f"{kind.__name__}.{name}", function)


def find(value: Any, name: str, optional: bool = False) -> Any:
    """A bound method or a field, or ABSENT. With `optional`, the method may be called with no argument."""
    if any(isinstance(value, kind) and name in fields for kind, fields in _FIELDS.items()):
        return getattr(value, name)
    function = find_unbound(_kind_of(value), name)
    if optional:
        return Native(name, lambda items=(), **named: function(value, items, **named))
    return ABSENT if function is ABSENT else Bound(function, value)


def names(value: object) -> list[str]:
    kind = _kind_of(value)
    return [] if kind is None else [*_OWN.get(kind, ()), *" ".join(_PLAIN.get(kind, ())).split()]
