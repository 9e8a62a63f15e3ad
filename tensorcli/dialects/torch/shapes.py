"""PyTorch: asking for sizes and layout."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Member, Property, Routine, Row
from tensorcli.diagnostics.figures import Memory
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.frames import Runtime
from tensorcli.lang.protocols import get_item, listed
from tensorcli.ops import layout, queries, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.types import DenseOrSparse
from tensorcli.shapes import Shape, equal, product, shape_text
from tensorcli.shapes import Size as AxisSize
from tensorcli.values import Object, Tensor, Unknown, current, fail, operand, show, unsupported


class Size(tuple[Any, ...], Object):
    """`torch.Size`: a tuple of sizes."""

    _complete = True

    def __new__(cls, sizes: object = ()) -> Size:
        return super().__new__(cls, to_shape(POLICY, listed(sizes), "a size"))

    def numel(self) -> AxisSize:
        return product(self)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int) and -len(self) <= key < len(self):
            return super().__getitem__(key)
        if isinstance(key, int):
            message = f"there is no axis {key}: the shape {shape_text(self)} has {len(self)}"
            fail("index-range", message, raises="IndexError")
        found = get_item(tuple(self), key)
        return size_of(found) if isinstance(found, tuple) else found

    def __add__(self, other: Any) -> Any:
        return size_of((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return size_of((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"torch.Size({shape_text(self).replace('None', '?')})"


def size_of(sizes: Iterable[AxisSize]) -> Size:
    return tuple.__new__(Size, sizes)


class MemoryFormat(Object):
    """`rank` is set for the formats that put the channels last."""

    def __init__(self, name: str, rank: int | None = None) -> None:
        self._name = name
        self._rank = rank

    def __repr__(self) -> str:
        return f"torch.{self._name}"


PRESERVE = MemoryFormat("preserve_format")


def size(x: DenseOrSparse, dim: int | None = None) -> Size | AxisSize:
    """The size of each axis, or of one.

    >>> torch.ones(2, 3).size(1)
    """
    return size_of(x.shape) if dim is None else x.shape[axis_of(x, dim)]


def stride(x: Tensor, dim: int | None = None) -> Shape | AxisSize:
    """The elements in memory from one position to the next, along each axis or one."""
    show(lambda: Memory(operand(x).name, x, current().state(Runtime).main))
    return layout.strides_of(x) if dim is None else layout.strides_of(x)[axis_of(x, dim)]


def _order(x: Tensor, memory_format: object) -> list[int] | None:
    if memory_format is not None and not isinstance(memory_format, MemoryFormat):
        unsupported("this memory format is not supported")
    return None if memory_format is None or memory_format._rank is None else [0, *range(2, memory_format._rank), 1]


def is_contiguous(x: Tensor, memory_format: object = None) -> bool:
    """Whether the elements lie row by row, without gaps."""
    order = _order(x, memory_format)
    return (order is None or len(order) == x.rank) and layout.is_packed(x, order)


def contiguous(x: Tensor, memory_format: object = None) -> Tensor:
    """The same shape, with the elements laid out row by row.

    >>> torch.ones(2, 3).t().contiguous().view(6)
    """
    order = _order(x, memory_format)
    if memory_format is PRESERVE and not layout.is_packed(x):
        fail("value", "contiguous cannot preserve the format of a tensor that is not contiguous", operand(x))
    if order is None:
        return layout.contiguous(x)
    if len(order) != x.rank:
        fail("rank", f"{memory_format} is for tensors of {len(order)} axes, not {x.rank}", operand(x))
    return transpose.moveaxis(layout.contiguous(transpose.permuted(x, order)), (-1,), (1,))


def in_format(copy: Tensor, source: Tensor, memory_format: object) -> Tensor:
    """A new `copy` of `source`, laid out as `memory_format` asks."""
    if memory_format is None or memory_format is PRESERVE:
        return layout.laid_out_like(copy, source)
    copy.strides = None
    return contiguous(copy, memory_format)


def is_same_size(x: Tensor, other: Tensor) -> object:
    """Whether the shapes are equal."""
    answers = {x.rank == other.rank, *map(equal, x.shape, other.shape)}
    return False if False in answers else Unknown("the sizes are not known", bool) if None in answers else True


def broadcast_shapes(*shapes: Shape) -> Size:
    """The shape that tensors of these shapes broadcast to."""
    return size_of(queries.common_shape(shapes))


ROWS = [
    Member("Size", Size),
    Member("contiguous_format", MemoryFormat("contiguous_format")),
    Member("preserve_format", PRESERVE),
    Member("channels_last", MemoryFormat("channels_last", 4)),
    Member("channels_last_3d", MemoryFormat("channels_last_3d", 5)),
    Property("Tensor.shape", size),
    Property("Tensor.ndim", queries.rank),
    Routine("Tensor.size", size),
    Routine("Tensor.dim Tensor.ndimension", queries.rank),
    Routine("numel Tensor.numel Tensor.nelement", queries.size, "input: x"),
    Routine("Tensor.__len__", queries.length),
    Routine("is_same_size Tensor.is_same_size", is_same_size, "input: x, other"),
    Routine("Tensor.stride", stride),
    Routine("Tensor.is_contiguous", is_contiguous),
    Routine("broadcast_shapes", broadcast_shapes),
    Row("Tensor.contiguous", contiguous),
]
