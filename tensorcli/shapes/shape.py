"""Whole shapes: their element count, and their forms as text and JSON."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import TypeAlias, TypeGuard

from tensorcli.shapes.algebra import Size
from tensorcli.shapes.origins import origin_of

# What is known of a shape: None is any size, and `...` any number of axes, as in `[8, ..., 64]`.
OpenShape: TypeAlias = Sequence[Size | EllipsisType | None]


def product(sizes: Iterable[Size]) -> Size:
    """Keeps the origins of the factors, and adds none of its own for a lone one."""
    result: Size | None = None
    for size in sizes:
        result = size if result is None else result * size
    return 1 if result is None else result


def total(sizes: Iterable[Size]) -> Size:
    result: Size | None = None
    for size in sizes:
        result = size if result is None else result + size
    return 0 if result is None else result


def all_known(shape: Sequence[Size]) -> TypeGuard[tuple[int, ...]]:
    return all(isinstance(size, int) for size in shape)


def is_ranked(shape: OpenShape | None) -> TypeGuard[Sequence[Size | None]]:
    return shape is not None and not any(size is ... for size in shape)


def size_json(size: Size | None) -> int | str | None:
    if isinstance(size, int):
        return int(size)
    text = repr(size)
    return None if text == "None" else text


def size_text(size: Size | EllipsisType | None) -> str:
    return str(int(size)) if isinstance(size, int) else "..." if size is ... else repr(size)


def shape_text(shape: Iterable[Size | EllipsisType | None]) -> str:
    return f"[{', '.join(map(size_text, shape))}]"


def name_of(size: Size) -> str | None:
    """The variable that a constant size came through, if it came through one unchanged."""
    origin = origin_of(size)
    return origin.name if origin is not None and origin.how == "name" and isinstance(size, int) else None
