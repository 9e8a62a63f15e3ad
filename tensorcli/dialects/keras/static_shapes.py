"""The shapes that Keras shows, in which None stands for a size that is left open."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.binding.convert import sizes_in, to_size
from tensorcli.binding.nests import mapped
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.tf.static_shapes import is_open, static_sizes, static_text
from tensorcli.lang.frames import seen
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Shape, Size, product, symbol
from tensorcli.values import Object, Tensor, Unknown


class StaticShape(tuple[Any, ...], Object):
    """A tuple to Keras 3 and a TensorShape to tf.keras, so here it is both."""

    def __repr__(self) -> str:
        return f"({', '.join(map(static_text, self))}{',' * (len(self) == 1)})"

    def as_list(self) -> list[Any]:
        return list(self)

    def num_elements(self) -> Size | None:
        return None if None in self else product(self)

    @property
    def rank(self) -> int:
        return len(self)

    ndims = rank


def static_shape(value: object) -> Any:
    """What Keras shows as the shape of a tensor: in a graph, None stands for each size that is left open."""
    if isinstance(value, Unknown):
        return value.derived()
    if not isinstance(value, Tensor):
        return None
    return StaticShape(static_sizes(value))


def static_shapes(nest: object) -> Any:
    return mapped(static_shape, nest)


def fixed(size: Size) -> Size:
    """A number that the program has and we do not, which must not read as None in a static shape."""
    return symbol(low=0) if is_open(size) else size


def unseen_sizes(shape: Sequence[Size | None]) -> list[Size | None]:
    """For a tensor that was not followed: each of its sizes but the batch may well be fixed."""
    return [*shape[:1], *(symbol(low=0) if size is None else size for size in shape[1:])]


def sizes_of(shape: object, name: str = "shape") -> Shape:
    """A static shape as sizes, with a fresh symbol for each None."""
    if isinstance(shape, Unknown) and shape.kind is None:
        raise shape.blocks()
    items: Sequence[object] | None = items_of(seen(shape))
    if isinstance(shape, Tensor) and shape.rank == 1:
        return tuple(map(fixed, sizes_in(shape, name)))
    return tuple(
        symbol() if getattr(size, "value", size) is None else fixed(to_size(POLICY, size, name))
        for size in ([shape] if items is None else items)
    )


def is_shape(value: object) -> bool:
    """Whether this is one shape, and not a nest of them."""
    items = items_of(value)
    return items is not None and all(items_of(item) is None for item in items)


def map_shapes(change: Callable[[Any], object], shapes: object) -> Any:
    if isinstance(shapes, dict):
        return {key: map_shapes(change, part) for key, part in shapes.items()}
    if isinstance(shapes, list | tuple) and not is_shape(shapes):
        return [map_shapes(change, part) for part in shapes]
    return change(shapes)
