"""TensorFlow's matrix and tensor products."""

from __future__ import annotations

from tensorcli.binding.pairs import paired_axes
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops import einsum as summation
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_at_least, need_rank, same_shape
from tensorcli.ops.axes import axes_of
from tensorcli.shapes import product
from tensorcli.values import Tensor, dtypes, fail, unsupported, view


def _decline_mixed_precision(a: Tensor, b: Tensor) -> None:
    """TensorFlow takes this one pair of dtypes, in matrices only."""
    if {a.dtype, b.dtype} == {"float32", "bfloat16"}:
        unsupported("a product of float32 with bfloat16 is not supported")


def matmul(
    a: Tensor,
    b: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    operator: bool = False,
) -> Tensor:
    """[..., n, k] times [..., k, m] is [..., n, m]. Leading axes broadcast.

    >>> tf.matmul([[1, 2], [3, 4], [5, 6]], [[1, 0, 1], [0, 1, 1]])
    """
    a = a if operator else ops.unyielding(a)
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        fail("arguments", "an operand can be transposed or adjoint, not both", raises="ValueError")
    if (adjoint_a or adjoint_b) and dtypes.kind(a.dtype) == "c":
        unsupported("the adjoint of a complex operand is not supported")
    for factor in (a, b):
        hint = "NumPy and PyTorch take a vector here; in TensorFlow add an axis, or use tf.linalg.matvec"
        need_rank(factor, "matmul", 2, None, *[hint] * factor.rank)
    _decline_mixed_precision(a, b)
    return ops.matmul(a, b, transpose_a or adjoint_a, transpose_b or adjoint_b)


def matvec(a: Tensor, b: Tensor, transpose_a: bool = False, adjoint_a: bool = False) -> Tensor:
    """[..., n, k] times [..., k] is [..., n]. Leading axes broadcast."""
    need_rank(b, "matvec", 1)
    need_rank(a, "matvec", 2)
    ops.inner_size(a, b, a.rank - 1 - (transpose_a or adjoint_a), b.rank - 1)
    column = view(ops.unyielding(b), (*b.shape, 1), lambda array: array[..., None])
    result = matmul(a, column, transpose_a, adjoint_a=adjoint_a)
    return view(result, result.shape[:-1], lambda array: array[..., 0])


def tensordot(a: Tensor, b: Tensor, axes: object) -> Tensor:
    """Pairs of axes are summed together; a number n pairs the last n of a with the first n of b."""
    pairs = paired_axes(POLICY, axes)
    if isinstance(pairs, int):
        need_at_least(pairs, 0, "axes")
        pairs = ops.last_and_first(a, b, pairs)
    left, right = ([x.shape[axis] for axis in axes_of(x, named)] for x, named in zip((a, b), pairs))
    if len(left) == len(right) > 1 and left != right and product(left) == product(right):
        unsupported("tensordot over axes that differ, and only multiply to the same, is not supported")
    _decline_mixed_precision(a, b)
    return ops.tensordot(a, b, pairs)


def einsum(equation: str, *inputs: Tensor, optimize: object = None, name: object = None) -> Tensor:
    """A letter is one size everywhere. The result has the letters after ->, and the others are summed."""
    if len(inputs) > 1 and any(isinstance(x.literal, list | tuple | int | float) for x in inputs):
        unsupported("whether tf.einsum takes a Python list depends on the equation", "wrap it in tf.constant(...)")
    return summation.einsum(equation, *inputs)


def cross(a: Tensor, b: Tensor) -> Tensor:
    """Two tensors of one shape, whose last axis is 3."""
    same_shape("cross", a, b)
    return ops.cross(a, b)


MATMUL = (
    "a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, a_is_sparse: _ = False,"
    " b_is_sparse: _ = False, output_type=None, grad_a: _ = False, grad_b: _ = False, name: _ = None"
)

ROWS = [
    Row("matmul linalg.matmul", matmul, MATMUL, "Vectors are refused, and a NumPy array on the left keeps its dtype."),
    Row("Tensor.__matmul__", matmul, "a, b", operator=True),
    Row(
        "linalg.matvec",
        matvec,
        "a, b, transpose_a=False, adjoint_a=False, a_is_sparse: _ = False, b_is_sparse: _ = False, name: _ = None",
    ),
    Row("tensordot linalg.tensordot", tensordot, "a, b, axes, name: _ = None"),
    Row("einsum linalg.einsum", einsum, note="A size of 1 does not broadcast under a letter."),
    Row("linalg.cross compat.v1.cross", cross, "a, b, name: _ = None"),
]
