"""TensorFlow: reading and writing at given positions."""

from __future__ import annotations

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.shapes import same_dtype
from tensorcli.ops import gather, indexing, masks, reshape, scatter
from tensorcli.ops.accepts import refuse_dtypes
from tensorcli.ops.axes import axis_of
from tensorcli.ops.casts import cast
from tensorcli.ops.creation import zeros
from tensorcli.ops.join import concat, stack
from tensorcli.ops.queries import merged
from tensorcli.ops.slices import stray_index
from tensorcli.ops.split import piece_count
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import SizeList
from tensorcli.shapes import Size
from tensorcli.values import DType, Failure, Tensor, absent, build, fail, np, operand, unsupported

INDEX_DTYPES = ("int32", "int64", "int16")


def take(x: Tensor, indices: Tensor, axis: int | None = None, batch_dims: int = 0) -> Tensor:
    """The shape of the indices replaces one axis. Both share their first `batch_dims` axes.

    >>> tf.gather([[1, 2, 3], [4, 5, 6]], [2, 0], axis=1)
    """
    masks.require_integers(indices, INDEX_DTYPES)
    along = axis_of(x, batch_dims if axis is None else axis)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if axis == 0 and batch_dims:
        unsupported("batch_dims is not supported with axis=0", "TensorFlow's eager mode ignores it there")
    if batch > along:
        fail("axis-range", f"axis {along} is one of the {batch} batch axes", operand(x))
    return gather.take(x, indices, along, batch, negative=False)


def batch_gather(x: Tensor, indices: Tensor) -> Tensor:
    """As gather, with every axis of the indices but the last as a batch axis."""
    require_rank(indices, "the index", 1)
    return take(x, indices, batch_dims=indices.rank - 1)


def gather_nd(x: Tensor, indices: Tensor, batch_dims: int = 0) -> Tensor:
    """The last axis of the indices holds a position; the result has their other axes, then the unused ones of `x`.

    >>> tf.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]])
    """
    masks.require_integers(indices, INDEX_DTYPES)
    require_rank(x, "tf.gather_nd", 1)
    if x.count == 0 and indices.count != 0 and not batch_dims:
        fail("index-range", f"{operand(x).name} is empty, so it has no position to read", operand(x), at_run=True)
    if (x.count == 0 and indices.count != 0) or (batch_dims > 1 and indices.count == 0):
        unsupported("tf.gather_nd is not supported with these empty tensors")
    return gather.gather_nd(x, indices, batch_dims)


def scatter_into(x: Tensor, indices: Tensor, updates: Tensor, how: str) -> Tensor:
    """A copy of `x` in which each update is combined with what is at its position.

    >>> tf.tensor_scatter_nd_update(tf.zeros([4]), [[1], [3]], [5.0, 7.0])
    """
    masks.require_integers(indices, INDEX_DTYPES if how in ("set", "add") else INDEX_DTYPES[:2])
    require_rank(x, "a scatter", 1)
    x, updates = same_dtype([x, updates])
    require_rank(updates, "the updates of a scatter", 1)
    if x.count == 0 and indices.count != 0:
        fail("index-range", "an empty tensor has no position to write to", operand(x), at_run=True)
    if indices.rank == 1 and indices.count != 0:  # it is read as one position, though most people mean several
        try:
            merged(updates, x.shape[gather.coordinate_count(x, indices, checked=False) :], "shape-mismatch")
        except Failure as failure:
            failure.diagnostic.hints = [
                f"each position is a row: write tf.expand_dims({operand(indices, 'indices').name}, 1)"
            ]
            raise
    if indices.rank == 1 or (indices.count == 0 and (x.count == 0 or indices.shape[-1] == 0)):
        unsupported("a scatter whose indices have only one axis, or no coordinates, is not supported")
    return scatter.scatter_nd(x, indices, updates, how)


def scatter_nd(indices: Tensor, updates: Tensor, shape: object) -> Tensor:
    """Zeros of `shape`, to which each update is added at its position.

    >>> tf.scatter_nd([[1], [3]], [5, 7], [4])
    """
    if isinstance(shape, Tensor) and shape.dialect is POLICY:
        same_dtype([indices, shape])
    sizes = to_shape(POLICY, shape, "shape")
    reshape.no_negative(sizes, "a size")
    return scatter_into(zeros(sizes, updates.dtype), indices, updates, "add")


def one_hot(
    labels: Tensor, depth: Size, on: Tensor | None, off: Tensor | None, axis: int | None, dtype: DType | None
) -> Tensor:
    """A new axis of size `depth`, which is 1 at each label and 0 elsewhere.

    >>> tf.one_hot([0, 2], 3)
    """
    if labels.literal is not None and (labels.dtype == "bool" or labels.count == 0):
        labels = cast(labels, "int32")
    masks.require_integers(labels, ("int32", "int64", "uint8", "int8"))
    given = [value for value in (on, off) if value is not None]
    for value in given:
        require_rank(value, "an on or off value", 0, 0)
    if dtype is not None:
        given = same_dtype([absent((), dtype), *given])
    if len({value.dtype for value in given}) > 1:
        fail("dtype", "on_value and off_value must have one dtype", *map(operand, given), raises="TypeError")
    if dtype in ("bool", "string") and (on is None or off is None):
        fail("dtype", f"a one-hot tensor of {dtype} needs on_value and off_value", raises="TypeError")
    if axis is not None and axis < -1:
        fail("axis-range", f"the axis of tf.one_hot must be -1 or more, not {axis}", operand(labels))
    return masks.one_hot(labels, depth, -1 if axis is None else axis, given[0].dtype if given else "float32", on, off)


def sequence_mask(lengths: Tensor, width: Size | None, dtype: DType) -> Tensor:
    """A new last axis of `width`, which is True before each length.

    >>> tf.sequence_mask([1, 3], 4)
    """
    if width is None:
        refuse_dtypes(lengths, "tf.sequence_mask without maxlen", "uint8", "bool")
    return masks.sequence_mask(lengths, width, dtype)


def dynamic_partition(x: Tensor, partitions: Tensor, count: int) -> list[Tensor]:
    """Piece i has the entries whose partition is i; the axes that the partitions cover become one."""
    masks.require_integers(partitions, ("int32",))
    if stray_index(partitions, count, negative=False) is not None or count < 1:
        fail(
            "index-range", f"a partition is not one of the {count} that are asked for", operand(partitions), at_run=True
        )

    def piece(number: int) -> Tensor:
        return indexing.get_item(x, [build(partitions.shape, "bool", lambda a: a == number, partitions)])

    return [piece(number) for number in range(piece_count(count))]


def dynamic_stitch(indices: list[Tensor], data: list[Tensor]) -> Tensor:
    """Entry `indices[m][i]` of the result is `data[m][i]`; its first axis runs up to the largest index."""
    if not indices or len(indices) != len(data):
        fail("shape-mismatch", f"there are {len(indices)} index tensors for {len(data)} tensors of data")
    data = same_dtype(data)
    rest = data[0].shape[indices[0].rank :]
    for index, piece in zip(indices, data):
        masks.require_integers(index, ("int32",))
        merged(
            piece, (*index.shape, *rest), "shape-mismatch", ["each piece has its indices' shape, then one shared shape"]
        )
    positions = concat([reshape.flatten(index) for index in indices])
    rows = concat([reshape.reshape(piece, (index.count, *rest)) for index, piece in zip(indices, data)])
    length = 0 if positions.count == 0 else masks.greatest(positions) + 1
    return scatter.scatter_slices(zeros((length, *rest), rows.dtype), positions, rows, 0)


def invert_permutation(x: Tensor) -> Tensor:
    """A vector of the same length, which says where each position is in `x`."""
    masks.require_integers(x, ("int32", "int64"))
    require_rank(x, "a permutation", 1, 1)
    if x.data is not None and (np.sort(x.data) != np.arange(x.data.size)).any():
        named = operand(x)
        fail("permutation", f"{named.name} must hold each of 0 to {x.data.size - 1} once", named, at_run=True)
    return build(x.shape, x.dtype, np.argsort, x)


def unravel_index(indices: Tensor, dims: SizeList) -> Tensor:
    """A new first axis holds the coordinates, in `dims`, of each flat position."""
    masks.require_integers(indices, ("int32", "int64"))
    require_rank(indices, "the index", 0, 1)
    if indices.count == 0:
        fail("value", "there are no positions to unravel", operand(indices, "the index"), at_run=True)
    return cast(stack(list(gather.unravel_index(indices, dims))), indices.dtype)


ROWS = [
    Row(
        "gather",
        take,
        "params: x, indices, validate_indices: _ = None, axis=None, batch_dims=0, name: _ = None",
        note="A negative index is out of range.",
    ),
    Row(
        "compat.v1.gather",
        take,
        "params: x, indices, validate_indices: _ = None, name: _ = None, axis=None, batch_dims=0",
    ),
    Row("compat.v1.batch_gather", batch_gather, "params: x, indices, name: _ = None"),
    Row("gather_nd", gather_nd, "params: x, indices, batch_dims=0, name: _ = None"),
    Row("compat.v1.gather_nd compat.v1.manip.gather_nd", gather_nd, "params: x, indices, name: _ = None, batch_dims=0"),
    Row("scatter_nd compat.v1.manip.scatter_nd", scatter_nd, "indices, updates, shape, name: _ = None"),
    *(
        Row(f"tensor_scatter_nd_{name}", scatter_into, "tensor: x, indices, updates", how=how)
        for name, how in {"update": "set", "add": "add", "sub": "sub", "max": "max", "min": "min"}.items()
    ),
    Row(
        "one_hot",
        one_hot,
        "indices: labels, depth, on_value: on = None, off_value: off = None, axis=None, dtype=None, name: _ = None",
        note="A label that is out of range gives a row of zeros.",
    ),
    Row("unravel_index", unravel_index, "indices, dims, name: _ = None"),
    Row("sequence_mask", sequence_mask, "lengths, maxlen: width = None, dtype='bool', name: _ = None"),
    Row("dynamic_stitch", dynamic_stitch, "indices, data, name: _ = None"),
    Row("math.invert_permutation compat.v1.invert_permutation", invert_permutation, "x, name: _ = None"),
    Row("dynamic_partition", dynamic_partition, "data: x, partitions, num_partitions: count, name: _ = None"),
]
