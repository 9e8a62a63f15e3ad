"""A node's attrs as plain, hashable values.

A type is its name, a list is a tuple, and a shape is a tuple with -1 for an open size, or None for an open rank.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from tensorcli.graphdef.protos import DataType, Proto

_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16"}
MAX_TEXT = 40


class Function(NamedTuple):
    name: str
    attrs: tuple[tuple[str, Any], ...] = ()


class Inherited(NamedTuple):
    """In a function's body: the value that the caller gives the attr `name`."""

    name: str


class Stored:
    """A tensor, left undecoded. No check of a registry looks inside one, so all compare equal."""

    __slots__ = ("proto",)

    def __init__(self, proto: Proto) -> None:
        self.proto = proto

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stored)

    def __hash__(self) -> int:
        return 0


@cache
def dtype_name(number: int) -> str:
    """A reference type has the name of what it refers to."""
    if number not in DataType.values():
        return f"type{number}"
    name: str = DataType.Name(number).removeprefix("DT_").removesuffix("_REF").lower()
    return _SPELLINGS.get(name, name)


def stated_shape(proto: Proto) -> tuple[int, ...] | None:
    return None if proto.unknown_rank else tuple([axis.size for axis in proto.dim])


def _function(proto: Proto) -> Function:
    return Function(proto.name, tuple(plain_attrs(proto.attr).items()))


def _list(proto: Proto) -> tuple[Any, ...]:
    for field, items in proto.ListFields():
        return tuple(map(_READERS[field.name], items))
    return ()


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda text: text.decode(errors="backslashreplace"),
    "i": int,
    "f": float,
    "b": bool,
    "type": dtype_name,
    "shape": stated_shape,
    "tensor": Stored,
    "func": _function,
    "placeholder": Inherited,
    "list": _list,
}


def plain(attr: Proto) -> Any:
    kind = attr.WhichOneof("value")
    return _READERS[kind](getattr(attr, kind)) if kind else ()  # early releases wrote an empty list as nothing


def plain_attrs(attrs: Proto) -> dict[str, Any]:
    return {name: plain(attrs[name]) for name in sorted(attrs)}


def attr_text(value: object) -> str:
    match value:
        case Function(name=name):
            text = name
        case Inherited(name=name):
            text = f"${name}"
        case Stored():
            text = "a tensor"
        case tuple():
            text = f"[{', '.join(map(attr_text, value[:MAX_TEXT]))}]"
        case bool():
            text = str(value).lower()
        case float():
            text = f"{value:g}"
        case _:
            text = str(value) or '""'
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"
