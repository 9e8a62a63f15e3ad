"""The methods of Python's plain values."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key, lru_cache, partial
from typing import Any

from tensorcli.lang import formatting
from tensorcli.lang.calling import call
from tensorcli.lang.containers import as_index, get_item, hashable, is_open_key, known_int
from tensorcli.lang.frames import ABSENT, fresh, runtime, seen
from tensorcli.lang.guards import check_length, check_nested, check_search, checked
from tensorcli.lang.item_writes import store_item
from tensorcli.lang.iteration import Walk, contains, indexed, least_count, listed
from tensorcli.lang.joining import Table, blurred, join, join_all, may_lack, spoil_entries
from tensorcli.lang.natives import HOST_ERRORS, Method, Native, is_open, python_error, unknown_of
from tensorcli.lang.operators import binary, truth
from tensorcli.shapes import Expr, Traced, symbol
from tensorcli.values import Indexed, Object, OpenList, Tensor, Unknown, current, fail, limits, touch, unsupported
from tensorcli.values.callables import Bound
from tensorcli.values.calls import PLAIN_TYPES
from tensorcli.values.journal import restore
from tensorcli.values.objects import Tail, View, single_out

_TEXT = (
    "capitalize casefold center count endswith expandtabs find index isalnum isalpha isascii isdecimal isdigit"
    " isidentifier"
    " islower isnumeric isspace istitle isupper ljust lower lstrip partition removeprefix removesuffix replace rfind"
    " rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill"
)
_SET_READERS = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"

# Host methods that need no more care than plain arguments: (those that read, those that change their receiver).
_PLAIN: dict[type, tuple[str, str]] = {
    str: (f"{_TEXT} encode translate isprintable", ""),
    bytes: (f"{_TEXT} decode", ""),
    int: ("bit_length conjugate", ""),
    float: ("is_integer conjugate", ""),
    complex: ("conjugate", ""),
    list: ("copy", "clear insert pop reverse"),
    tuple: ("", ""),
    slice: ("indices", ""),
    dict: ("copy", "clear pop popitem"),
    set: (_SET_READERS, "add clear discard pop remove update difference_update intersection_update"),
    frozenset: (_SET_READERS, ""),
}
_NUMBERS = {int, Traced, float}
_FIELDS: dict[type, tuple[str, ...]] = {
    slice: ("start", "stop", "step"),
    complex: ("real", "imag"),
    float: ("real", "imag"),
    int: ("real", "imag"),
}


_SEARCHES = ("strip", "lstrip", "rstrip", "rfind", "rindex", "rsplit", "rpartition")
_ENCODINGS = ("utf", "ascii", "latin", "iso", "cp", "gb", "big5", "shift")  # others, as punycode, take quadratic time


def _check_text_method(name: str, text: Any, first: Any = None, second: Any = None) -> None:
    if name in ("center", "ljust", "rjust", "zfill") and isinstance(first, int):
        check_length(first, "string")
    elif name == "expandtabs" and isinstance(first, int):
        check_length(first * text.count("\t" if isinstance(text, str) else b"\t"), "string")
    elif name == "replace" and type(first) is type(second) is type(text):
        check_length(text.count(first) * len(second), "string")
    elif name == "translate" and isinstance(first, dict | list | tuple):
        replacements = first.values() if isinstance(first, dict) else first
        check_length(len(text) * max((len(new) for new in replacements if isinstance(new, str)), default=1), "string")
    elif name in ("encode", "decode") and isinstance(first, str) and not first.lower().startswith(_ENCODINGS):
        unsupported(f"the encoding {first[:20]} is not supported")
    elif name in _SEARCHES and isinstance(first, str | bytes):
        check_search(len(text), len(first))
    check_length(len(text), "string")


def _plain(kind: type, name: str, changes: bool) -> Callable[..., Any]:
    def method(receiver: Any, /, *args: object, **kwargs: object) -> object:
        if kind in (str, bytes):
            check_nested(args)
        if kind in (set, frozenset):
            one = name in ("add", "discard", "remove")
            args = tuple(hashable(a) if one or is_open(a) else tuple(map(hashable, listed(a))) for a in args)
        elif kind in (list, dict, slice) and args:
            args = ((hashable if kind is dict else as_index)(args[0]), *args[1:])
        decisive = args[:1] if kind in (list, dict) else (*args, *kwargs.values())
        cause = next((value for value in decisive if is_open_key(value)), None)
        if cause is not None:
            if changes:
                current().spoil(receiver, blurred())
            return unknown_of(cause, int if name in ("find", "rfind", "index", "count") else None)
        if isinstance(receiver, str | bytes):
            _check_text_method(name, receiver, *(*args, *kwargs.values())[:2])
        if changes:
            touch(receiver)
        try:
            result = getattr(kind, name)(receiver, *args, **kwargs)
        except HOST_ERRORS as error:
            python_error(error)
        return result if changes else checked(result)

    return method


def append(items: object, item: object) -> None:
    items = seen(items)
    if isinstance(items, OpenList):
        items.sample = join(items.sample, item) if items._count != 0 else item
        items._count += 1
        items._appended = Tail((*items._appended[-63:], item))
    elif isinstance(items, list):
        if len(items) >= limits.SEQUENCE_LENGTH:
            check_length(len(items) + 1)
        touch(items)
        list.append(items, item)


def extend(items: object, more: object = ()) -> None:
    items, more = seen(items), seen(more)
    if isinstance(items, Unknown):
        return
    source = None if type(more) in (list, tuple) else indexed(more)
    if source is not None and not isinstance(source._count, int):
        count, sample = source._count, source._at(symbol(low=0))
        if isinstance(items, list):
            current().spoil(items, OpenList(len(items) + count, join_all([*items, sample])))
        else:
            items._count, items.sample, items._appended = items._count + count, join(items.sample, sample), Tail()
    elif isinstance(source, OpenList):
        current().spoil(items, binary("add", items, source))
    elif isinstance(items, OpenList):
        for item in listed(source or more):
            append(items, item)
    else:
        added = listed(source or more)
        if (total := list.__len__(items) + len(added)) > limits.SEQUENCE_LENGTH:
            check_length(total)
        touch(items)
        list.extend(items, added)


def ordered(items: list[Any], key: object = None, reverse: object = False) -> list[Any]:
    """`items` sorted. Where the order is not known, each place holds what is known of them all."""
    if key is None and (set(map(type, items)) <= _NUMBERS or set(map(type, items)) == {str}):
        return sorted(items, reverse=bool(reverse))
    keys = [hashable(item if key is None else call(key, item)) for item in items]
    undecided = []

    def compare(first: int, second: int) -> int:
        current().spend()
        before = truth(binary("lt", keys[first], keys[second]))
        if before is None:
            undecided.append(first)
        return -1 if before else 0

    plain = all(isinstance(value, int | float) for value in keys) or all(isinstance(value, str) for value in keys)
    order = sorted(range(len(items)), key=keys.__getitem__ if plain else cmp_to_key(compare), reverse=bool(reverse))
    return [join_all(items)] * len(items) if undecided else [items[position] for position in order]


def _sort(items: list[Any], key: object = None, reverse: object = False) -> None:
    touch(items)
    restore(items, ordered(list.copy(items), key, reverse))


def _matches(items: Any, wanted: object) -> list[bool | None]:
    if {type(wanted), *map(type, items)} <= PLAIN_TYPES:
        return [item == wanted for item in items]
    current().spend(len(items))
    single_out(wanted)
    return [item is wanted or truth(binary("eq", item, wanted)) for item in items]


def _index(items: Any, wanted: object, start: int = 0, stop: int | None = None) -> Any:
    start, stop = known_int(start), None if stop is None else known_int(stop)
    positions = range(len(items))[start:stop]
    if {type(wanted), *map(type, items)} <= PLAIN_TYPES:
        with suppress(ValueError):
            return positions[items[start:stop].index(wanted)]
        positions = range(0)
    for position in positions:
        (found,) = _matches([items[position]], wanted)
        if found is not False:
            return position if found else symbol(None, position, len(items) - 1)
    return fail("value", f"{formatting.text_of(wanted, quoted=True)[:200]} is not in the list", raises="ValueError")


def _count(items: Any, wanted: object) -> object:
    matches = _matches(items, wanted)
    return symbol(None, 0, len(items)) if None in matches else sum(map(bool, matches))


def _remove(items: list[Any], wanted: object) -> None:
    position = _index(items, wanted)
    touch(items)
    if isinstance(position, Expr):
        items[:] = [join_all(items)] * (len(items) - 1)
    else:
        del items[position]


def _get(mapping: dict[Any, Any], key: object, default: object = None) -> Any:
    key = hashable(key)
    if is_open_key(key):
        return join_all([*mapping.values(), default])
    try:
        found = dict.get(mapping, key, default)
        return join(found, default) if default is not ABSENT and may_lack(mapping, key) else found
    except TypeError as error:
        python_error(error)


def _set_default(mapping: dict[Any, Any], key: object, default: object = None) -> object:
    if _get(mapping, key, ABSENT) is ABSENT or is_open_key(hashable(key)):
        update(mapping, [(key, default)])
    return _get(mapping, key, default)


def update(mapping: dict[Any, Any], more: object = (), /, **named: object) -> None:
    more = seen(more)
    if isinstance(more, Object) and not isinstance(more, dict) and hasattr(more, "keys"):
        more = [(key, get_item(more, key)) for key in listed(more.keys())]
    if isinstance(more, Unknown):
        spoil_entries(mapping, Table(mapping, more) if isinstance(more, Table) else more.derived())
        return
    source = None if isinstance(more, dict | list | tuple) else indexed(more)
    pairs: list[Any] = []
    if isinstance(more, dict):
        touch(mapping)
        check_length(len(mapping) + len(more))
        dict.update(mapping, dict.items(more))
    elif source is not None and (isinstance(source, OpenList) or not isinstance(source._count, int)):
        typical = source._at(symbol(low=0))
        pairs = [(blurred(), typical[1] if isinstance(typical, list | tuple) and len(typical) == 2 else blurred())]
    else:
        pairs = listed(source or more)
    for pair in (*pairs, *named.items()):
        current().spend()
        entry = [pair.derived()] * 2 if isinstance(pair, Unknown) else listed(pair)
        if len(entry) != 2:
            fail("value", f"a dict is made of pairs, and this item has {len(entry)} parts", raises="ValueError")
        store_item(mapping, *entry)


def _join_text(separator: str, parts: object) -> object:
    check_length(least_count(parts))
    source = None if isinstance(parts, list | tuple | str) else indexed(parts)
    if source is not None and (isinstance(source, OpenList) or not isinstance(source._count, int)):
        return Unknown("the length of the list is not known", str)
    pieces = listed(source or parts)
    if not set(map(type, pieces)) <= PLAIN_TYPES:
        pieces = [hashable(piece) if isinstance(piece, Tensor) else piece for piece in pieces]
        cause = next((piece for piece in pieces if isinstance(piece, Unknown)), None)
        if cause is not None:
            return cause.derived(str)
    try:
        check_length(sum(map(len, pieces)) + len(separator) * len(pieces), "string")
        return separator.join(pieces)
    except TypeError as error:
        python_error(error)


def _view(name: str, mapping: dict[Any, Any]) -> Any:
    check_length(dict.__len__(mapping))
    view = View(name, mapping)
    unsure = runtime().unsure_keys and sum(may_lack(mapping, key) for key in view.walked)
    return OpenList(symbol(None, len(view) - unsure, len(view)), join_all(view)) if unsure else fresh(view)


def _from_keys(keys: object, value: object = None) -> object:
    mapping, keys = fresh({}), listed(keys)
    if set(map(type, keys)) <= PLAIN_TYPES:
        return fresh(dict.fromkeys(keys, value))
    for key in keys:
        current().spend()
        store_item(mapping, key, value)
    return mapping


def _pop_open(items: OpenList, position: object = -1) -> object:
    items._count, items._appended = items._count - 1, Tail()
    return items.sample


def _pop_open_item(items: OpenList, _: object) -> None:
    _pop_open(items)


def _clear_open(items: OpenList) -> None:
    items._count, items._appended, items._rewritten = symbol(low=0), Tail(), True


_OWN: dict[type, dict[str, Callable[..., Any]]] = {
    str: {"join": _join_text},
    bytes: {"join": _join_text},
    list: {
        "append": append,
        "extend": extend,
        "sort": _sort,
        "index": _index,
        "count": _count,
        "remove": _remove,
        "__init__": extend,
        "__getitem__": lambda items, key: get_item(items if type(items) is list else list.copy(items), key),
        "__setitem__": store_item,
        "__len__": lambda items: list.__len__(items),
        "__iter__": lambda items: Walk(Indexed(list.__len__(items), partial(get_item, list.copy(items))), True),
    },
    tuple: {"index": _index, "count": _count},
    dict: {
        "get": _get,
        "setdefault": _set_default,
        "update": update,
        "keys": lambda mapping: _view("keys", mapping),
        "values": lambda mapping: _view("values", mapping),
        "items": lambda mapping: _view("items", mapping),
        "__getitem__": lambda mapping, key: get_item(dict(dict.items(mapping)), key),
        "__setitem__": store_item,
        "__delitem__": lambda mapping, key: _plain(dict, "pop", True)(mapping, key),
        "__contains__": lambda mapping, key: contains(dict(dict.items(mapping)), key),
        "__len__": lambda mapping: dict.__len__(mapping),
        "__init__": update,
    },
    OpenList: {
        "append": append,
        "extend": extend,
        "insert": lambda items, _, item: append(items, item),
        "appendleft": append,
        "pop": _pop_open,
        "popleft": _pop_open,
        "index": lambda items, item, start=0, stop=0: symbol(low=0),
        "count": lambda items, _: symbol(low=0),
        "remove": _pop_open_item,
        "clear": _clear_open,
        "copy": lambda items: OpenList(items._count, items.sample),
        "sort": lambda items, key=None, reverse=False: setattr(items, "_appended", Tail()),
        "reverse": lambda items: setattr(items, "_appended", Tail()),
    },
}


# The methods of any of these that change their receiver.
WRITERS = frozenset(" ".join(changers for _, changers in _PLAIN.values()).split()).union(
    ("append", "appendleft", "extend", "popleft", "setdefault", "sort")
)


def _kind_of(value: object) -> type | None:
    return next((kind for kind in (OpenList, *_PLAIN) if isinstance(value, kind)), None)


@lru_cache(256)
def find_unbound(kind: type | None, name: str) -> Any:
    if kind is dict and name == "fromkeys":
        return Native("dict.fromkeys", _from_keys)
    if kind is str and name == "maketrans":
        return Native("str.maketrans", lambda *parts: str.maketrans(*parts))
    if kind is None:
        return ABSENT
    function = _OWN.get(kind, {}).get(name)
    readers, changers = _PLAIN.get(kind, ("", ""))
    if function is None and name in f"{readers} {changers}".split():
        function = _plain(kind, name, name in changers.split())
    return ABSENT if function is None else Method(f"{kind.__name__}.{name}", function)


def find(value: object, name: str) -> Any:
    """A bound method or a field, or ABSENT."""
    if any(isinstance(value, kind) and name in fields for kind, fields in _FIELDS.items()):
        return getattr(value, name)
    function = find_unbound(_kind_of(value), name)
    return Bound(function, value) if isinstance(function, Method) else function


def names(value: object) -> list[str]:
    kind = _kind_of(value)
    return (
        []
        if kind is None
        else [name for name in (*_OWN.get(kind, ()), *" ".join(_PLAIN.get(kind, ())).split()) if name[0] != "_"]
    )
