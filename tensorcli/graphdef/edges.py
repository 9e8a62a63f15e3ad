"""What is known of the tensor on one edge of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tensorcli.shapes import Shape, Size, shape_text, symbol
from tensorcli.values import DType, Tensor, absent, dtypes

# The branches that must be taken for a tensor to exist: (predicate, side) for each, or NEVER.
Guards: TypeAlias = frozenset[object]
NEVER = "never"


class Contents:
    """What a variable, a queue or a list of tensors holds. Every edge that carries its handle shares this."""

    def __init__(self, shapes: Sequence[Shape | None], length: Size | None = None) -> None:
        self.shapes = list(shapes)  # as declared, one for each component
        self.length = length
        self.written: Shape | None = None  # of an element that was put in


class Edge(NamedTuple):
    dtype: str
    tensor: Tensor | None = None  # None when even the rank is open
    contents: Contents | None = None
    guards: Guards = frozenset()
    fed: bool = False  # it depends on an input of the graph
    failed: bool = False  # it comes after an error

    @property
    def shape(self) -> Shape | None:
        return None if self.tensor is None else self.tensor.shape

    def text(self) -> str:
        return self.dtype + ("[…]" if self.shape is None else shape_text(self.shape))


def rule_dtype(dtype: str) -> DType:
    """The shape rules know nothing of handles and quantized types, and any other type serves for them."""
    return dtype if dtype in dtypes.NAMES else "float32"


def blank(shape: Sequence[Size] | None, dtype: str) -> Tensor | None:
    return None if shape is None else absent(shape, rule_dtype(dtype), "placeholder")


def open_sizes(count: int) -> Shape:
    return tuple(symbol() for _ in range(count))


def opened(stated: Sequence[Size] | None) -> Shape | None:
    """A stated shape, with a fresh symbol for each -1."""
    if stated is None:
        return None
    return tuple(symbol() if isinstance(size, int) and size < 0 else size for size in stated)


def either(first: Shape | None, second: Shape | None) -> Shape | None:
    """What holds of a tensor that has one of two shapes."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(one if one == other else symbol() for one, other in zip(first, second))


def both(first: Shape | None, second: Shape | None) -> Shape | None:
    """What holds of a tensor that has both shapes. Where they disagree, the first is kept."""
    if first is None or second is None or len(first) != len(second):
        return second if first is None else first
    return tuple(
        other if isinstance(other, int) and not isinstance(one, int) else one for one, other in zip(first, second)
    )


def one_of(edges: Sequence[Edge]) -> Edge:
    """The edge after a choice between branches."""
    live = [edge for edge in edges if NEVER not in edge.guards] or edges
    first, *others = [edge for edge in live if not edge.failed] or live
    if not others:
        return first
    shape = first.shape
    for edge in others:
        shape = either(shape, edge.shape)
    return Edge(
        first.dtype,
        blank(shape, first.dtype),
        first.contents if all(edge.contents is first.contents for edge in others) else None,
        first.guards.intersection(*(edge.guards for edge in others)),
        any(edge.fed for edge in live),
    )
