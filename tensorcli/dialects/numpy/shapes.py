"""NumPy: asking for sizes."""

from __future__ import annotations

from tensorcli.binding.rows import Property, Routine
from tensorcli.diagnostics.figures import Memory
from tensorcli.lang.frames import Runtime
from tensorcli.ops import layout, queries
from tensorcli.ops.axes import axes_of
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import Tensor, current, dtypes, operand, show


def broadcast_shapes(*shapes: Shape) -> Shape:
    """The shape that tensors of these shapes broadcast to.

    >>> np.broadcast_shapes((5, 1, 3), (4, 1))
    """
    return queries.common_shape(shapes)


def size(x: Tensor, axis: Axes | None = None) -> Size:
    """The number of elements, or the product of the sizes of some axes."""
    return x.count if axis is None else product(x.shape[found] for found in axes_of(x, axis))


def strides(x: Tensor) -> Shape:
    """The bytes from one element to the next along each axis."""
    show(lambda: Memory(operand(x).name, x, current().state(Runtime).main))
    if x.data is not None and x.dtype != "string":
        return tuple(x.data.strides)
    return tuple(step * dtypes.itemsize(x.dtype) for step in layout.strides_of(x))


ROWS = [
    Property("Tensor.shape", queries.shape),
    Property("Tensor.ndim", queries.rank),
    Property("Tensor.size", queries.size),
    Property("Tensor.strides", strides),
    Routine("Tensor.__len__", queries.length),
    Routine("shape", queries.shape, "a: x"),
    Routine("ndim", queries.rank, "a: x"),
    Routine("size", size, "a: x, axis=None"),
    Routine("broadcast_shapes", broadcast_shapes),
]
