"""TensorFlow: reshaping, transposing and stretching."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.lang.unknown_data import reshaped_unknown
from tensorcli.ops import expand, reshape, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.types import Axes, SizeList
from tensorcli.shapes import product
from tensorcli.values import Tensor, Unknown, build, dtypes, fail, np


def reshape_tensor(x: Tensor | Unknown, shape: SizeList) -> object:
    """The element count stays the same; one size may be -1, and takes what is left.

    >>> tf.reshape(tf.range(12), [3, -1])
    """
    if isinstance(x, Unknown):
        return reshaped_unknown(x, shape)
    if 0 in shape and 0 in x.shape and shape.count(-1) == 1:  # TensorFlow leaves the zeros out of both counts
        count, rest = (product(size for size in sizes if size not in (0, -1)) for sizes in (x.shape, shape))
        shape = tuple(count // rest if size == -1 else size for size in shape)
    return reshape.reshape(x, shape)


def squeeze(x: Tensor, axis: Axes | None = None) -> Tensor:
    """Drops the given axes, which must have size 1, or else every axis of size 1.

    >>> tf.squeeze(tf.ones([1, 3, 1]))
    """
    return reshape.squeeze(x, tuple(dict.fromkeys(axis_of(x, found) for found in axis)) if axis else None)


def expand_dims(x: Tensor, axis: Axes | None = None) -> Tensor:
    """Inserts an axis of size 1.

    >>> tf.expand_dims([1, 2, 3], 1)
    """
    if axis is None or len(axis) != 1:
        fail("arguments", "tf.expand_dims takes exactly one axis", hints=["NumPy's takes several"] if axis else ())
    return reshape.expand_dims(x, axis)


def permute(x: Tensor, perm: Axes | None = None, conjugate: bool = False) -> Tensor:
    """Axis i of the result is axis `perm[i]` of the input; without `perm` their order is reversed.

    >>> tf.transpose(tf.ones([2, 3, 4]), [2, 0, 1])
    """
    return _conjugated(transpose.transpose(x, perm), conjugate)


def matrix_transpose(x: Tensor, conjugate: bool = False) -> Tensor:
    """The last two axes change places."""
    return _conjugated(transpose.matrix_transpose(x), conjugate)


def broadcast_to(x: Tensor, shape: SizeList) -> Tensor:
    """Axes of size 1 stretch to `shape`, and new axes are added in front."""
    return expand.broadcast_to(x, shape)


def _conjugated(x: Tensor, conjugate: bool) -> Tensor:
    return build(x.shape, x.dtype, np.conj, x) if conjugate and dtypes.kind(x.dtype) == "c" else x


ROWS = [
    Row("reshape compat.v1.manip.reshape", reshape_tensor, "tensor: x, shape, name: _ = None"),
    Row("squeeze", squeeze, "input: x, axis=None, name: _ = None, squeeze_dims: axis = None"),
    Row("expand_dims", expand_dims, "input: x, axis=None, name: _ = None, dim: axis = None"),
    Row("transpose", permute, "a: x, perm=None, conjugate=False, name: _ = None"),
    Row("compat.v1.transpose", permute, "a: x, perm=None, name: _ = None, conjugate=False"),
    Row(
        "linalg.matrix_transpose compat.v1.matrix_transpose compat.v1.linalg.transpose",
        matrix_transpose,
        "a: x, name: _ = None, conjugate=False",
    ),
    Row("broadcast_to", broadcast_to, "input: x, shape, name: _ = None"),
]
