"""TensorFlow: static shapes, and the ops that give dynamic ones."""

from __future__ import annotations

from tensorcli.binding.convert import sizes_in, to_tensor, wrong_type
from tensorcli.binding.rows import Member, Property, Routine, Row
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import (
    Dimension,
    TensorShape,
    is_open,
    partial_shape,
    shape_of,
    static_shape,
    static_sizes,
)
from tensorcli.ops import layout, queries
from tensorcli.ops.casts import cast
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Shape, Size, product, symbol
from tensorcli.values import DType, SparseTensor, Tensor, Unknown, build, dtypes, fail, operand, touch
from tensorcli.values.building import from_sizes

NOT_A_RESHAPE = ["this only states a shape, and cannot change one: tf.reshape does that"]


def _shaped(x: object) -> Tensor | SparseTensor:
    return x if isinstance(x, SparseTensor) else to_tensor(POLICY, x, "input")


def index_dtype(dtype: DType | None, name: str = "out_type") -> DType:
    if dtype not in (None, "int32", "int64"):
        fail("dtype", f"{name} must be int32 or int64, not {dtype}")
    return dtype or "int32"


def _sizes(sizes: Shape, shape: Shape, dtype: DType | None) -> Tensor:
    dtype = index_dtype(dtype)
    if dtype == "int32" and any(isinstance(size, int) and size >= 1 << 31 for size in sizes):
        fail("cast-value", "this size is too large for int32", hints=["give out_type=tf.int64"])
    if any(isinstance(size, int) and size >= 1 << 63 for size in sizes):
        fail("cast-value", "this size is too large for int64")
    return from_sizes(sizes, shape, dtype)


def dynamic_shape(x: object, out_type: DType | None = None) -> Tensor:
    """A vector with the size of each axis; in a graph, of what is fed.

    >>> tf.shape(tf.ones([2, 3]))
    """
    shape = x.shape if isinstance(x, Unknown) and x.shape is not None else _shaped(x).shape
    return _sizes(shape, (len(shape),), out_type)


def shape_n(tensors: list[Tensor], out_type: DType | None = None) -> list[Tensor]:
    """The dynamic shape of each tensor."""
    if not tensors:
        fail("join-empty", "tf.shape_n needs at least one tensor")
    return [dynamic_shape(x, out_type) for x in same_dtype(tensors)]


def size(x: object, out_type: DType | None = None) -> Tensor:
    """The number of elements, as a scalar."""
    count = product(_shaped(x).shape)
    if out_type is not None and dtypes.is_float(out_type):
        return cast(_sizes((count,), (), "int64"), out_type)
    return _sizes((count,), (), out_type)


def rank(x: object) -> Tensor:
    """The number of axes, as a scalar."""
    return _sizes((_shaped(x).rank,), (), None)


def get_shape(x: object) -> TensorShape:
    """The static shape: in a graph, a size that only a feed decides is None."""
    return static_shape(_shaped(x))


def length(x: Tensor) -> Size:
    """The size of the first axis."""
    if x.node is not None and (in_graph_mode() or static_sizes(x)[:1] == [None]):
        named = operand(x)
        hint = "x.shape[0] is the static size, and tf.shape(x)[0] the dynamic one"
        fail(
            "graph-value", f"{named.name} is a graph tensor, and has no len()", named, hints=[hint], raises="TypeError"
        )
    return queries.length(x)


def ensure_shape(x: Tensor, shape: object) -> Tensor:
    """The same tensor, if it has this shape, in which None is any size.

    >>> tf.ensure_shape(tf.ones([2, 3]), [None, 3])
    """
    wanted = partial_shape(shape)
    return layout.regrouped(
        x, x.shape if wanted is None else queries.merged(x, wanted, "shape-mismatch", NOT_A_RESHAPE)
    )


def set_shape(x: Tensor, shape: object) -> None:
    """Fills in open sizes of the static shape; the known ones must agree."""
    wanted = partial_shape(shape)
    if wanted is not None:
        sizes = queries.merged(x, wanted, "shape-mismatch", NOT_A_RESHAPE)
        touch(x.__dict__)
        x.shape = sizes


def broadcast_dynamic_shape(shape_x: Tensor, shape_y: Tensor) -> Tensor:
    """The shape that two shapes, given as vectors, broadcast to.

    >>> tf.broadcast_dynamic_shape([5, 1, 3], [4, 1])
    """
    vectors = same_dtype([shape_x, shape_y])
    for vector in vectors:
        require_rank(vector, "a shape", 1, 1)
    sizes = queries.common_shape([tuple(sizes_in(vector, "a shape")) for vector in vectors])
    return _sizes(sizes, (len(sizes),), vectors[0].dtype)


def broadcast_static_shape(shape_x: object, shape_y: object) -> TensorShape:
    """The shape that two static shapes broadcast to.

    >>> tf.broadcast_static_shape(tf.TensorShape([None, 1, 3]), tf.TensorShape([4, 1]))
    """
    shapes = []
    for shape in (shape_x, shape_y):
        if not isinstance(shape, TensorShape):
            wrong_type("a static shape", "a tf.TensorShape", shape)
        if shape.rank is None:
            return shape
        shapes.append(tuple(symbol() if size is None else size for size in shape.as_list()))
    sizes = queries.common_shape(shapes)
    open_axes = {axis - len(shape) for shape in shapes for axis, size in enumerate(shape) if is_open(size)}
    return shape_of(
        [
            None if axis in open_axes and (is_open(size) or size == 0) else size
            for axis, size in enumerate(sizes, -len(sizes))
        ]
    )


def dimension_value(dimension: object) -> object:
    """A size as an integer, or None."""
    return None if isinstance(dimension, Dimension) else dimension


def same_dtype(tensors: list[Tensor]) -> list[Tensor]:
    """Tensors that must share a dtype, with Python values converted to it."""
    if len({x.dtype for x in tensors}) < 2:
        return tensors
    dtype = POLICY.promote(*tensors)
    return [x if x.dtype == dtype else build(x.shape, dtype, lambda a: a, x, moves=True) for x in tensors]


ROWS = [
    Member("TensorShape", TensorShape),
    Member("compat.v1.Dimension", Dimension),
    Property("Tensor.shape SparseTensor.shape", get_shape),
    Property("Tensor.ndim", queries.rank),
    Routine("Tensor.get_shape SparseTensor.get_shape", get_shape),
    Routine("Tensor.__len__", length),
    Routine("Tensor.set_shape", set_shape),
    Routine("broadcast_static_shape", broadcast_static_shape),
    Routine("compat.dimension_value compat.v1.dimension_value", dimension_value),
    Row("shape", dynamic_shape, "input: x, out_type=None, name: _ = None"),
    Row("compat.v1.shape", dynamic_shape, "input: x, name: _ = None, out_type=None"),
    Row("shape_n", shape_n, "input: tensors, out_type=None, name: _ = None"),
    Row("size", size, "input: x, out_type=None, name: _ = None"),
    Row("compat.v1.size", size, "input: x, name: _ = None, out_type=None"),
    Row("rank", rank, "input: x, name: _ = None"),
    Row("ensure_shape", ensure_shape, "x, shape, name: _ = None"),
    Row("broadcast_dynamic_shape", broadcast_dynamic_shape, "shape_x, shape_y"),
]
