"""The calculator's own shape queries, and its names for ops that NumPy lacks."""

from __future__ import annotations

from tensorcli.binding.convert import to_size, to_tensor, wrong_type
from tensorcli.binding.positions import running_policy
from tensorcli.binding.rows import Routine, Row
from tensorcli.dialects.numpy.shapes import broadcast_shapes
from tensorcli.ops import expand, masks, queries, reshape, split, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Expr, Shape, Size, product
from tensorcli.values import SparseTensor, Tensor


def _shaped(x: object) -> Tensor | SparseTensor:
    return x if isinstance(x, Tensor | SparseTensor) else to_tensor(running_policy(), x, "x")


def shape(x: object) -> Shape:
    """The size of each axis.

    >>> shape(ones([2, 3]))
    """
    return _shaped(x).shape


def rank(x: object) -> int:
    """The number of axes.

    >>> rank(ones([2, 3]))
    """
    return _shaped(x).rank


def size(x: object, axis: int | None = None) -> Size:
    """The number of elements, or the size of one axis.

    >>> size(ones([2, 3]))
    """
    tensor = _shaped(x)
    return product(tensor.shape) if axis is None else tensor.shape[axis_of(tensor, axis)]


def expect(x: object, shape: object) -> Tensor | SparseTensor:
    """Gives `x` back if it has this shape. None is any size, `...` any axes, and a name is one size throughout.

    >>> expect(ones([8, 3, 32]), ["batch", 3, None])
    """
    tensor, items = _shaped(x), items_of(shape)
    if items is None:
        wrong_type("shape", "a list of sizes", shape)
    items = list(items)
    dots = next((n for n, item in enumerate(items) if item is ...), None)
    if dots is not None:
        items[dots : dots + 1] = [None] * (tensor.rank + 1 - len(items))
    written: list[Size | None] = [None if item is None else to_size(running_policy(), item, "shape") for item in items]
    wanted = written
    if len(wanted) == tensor.rank:
        named: dict[Expr, Size] = {}
        wanted = [
            named.setdefault(size, own) if isinstance(size, Expr) and size.symbol and size not in tensor.shape else size
            for size, own in zip(wanted, tensor.shape)
        ]
    queries.merged(tensor, wanted, "expect", written=written)
    return tensor


ROWS = [
    Routine("shape", shape),
    Routine("rank ndim", rank),
    Routine("size", size),
    Routine("broadcast_shape", broadcast_shapes),
    Row("expect", expect),
    Row("flatten", reshape.flatten),
    Row("unflatten", reshape.unflatten),
    Row("unsqueeze", reshape.unsqueeze),
    Row("permute", transpose.transpose),
    Row("expand", expand.expand),
    Row("unbind", split.unbind),
    Row("chunk", split.chunk),
    Row("one_hot", masks.one_hot, "labels, depth, axis=-1, dtype='float64'"),
]
