"""TensorFlow's matrix and tensor products."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_rank
from tensorcli.values import Tensor, dtypes, fail, unsupported


def matmul(
    a: Tensor,
    b: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Tensor:
    """[..., n, k] times [..., k, m] is [..., n, m]. Leading axes broadcast.

    >>> tf.matmul([[1, 2], [3, 4], [5, 6]], [[1, 0, 1], [0, 1, 1]])
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        fail("arguments", "an operand can be transposed or adjoint, not both", raises="ValueError")
    if (adjoint_a or adjoint_b) and dtypes.kind(a.dtype) == "c":
        unsupported("the adjoint of a complex operand is not supported")
    for factor in (a, b):
        hint = "NumPy and PyTorch take a vector here; in TensorFlow add an axis, or use tf.linalg.matvec"
        need_rank(factor, "matmul", 2, None, *[hint] * factor.rank)
    return ops.matmul(a, b, transpose_a or adjoint_a, transpose_b or adjoint_b)


MATMUL = (
    "a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, a_is_sparse: _ = False,"
    " b_is_sparse: _ = False, output_type=None, grad_a: _ = False, grad_b: _ = False, name: _ = None"
)

ROWS = [
    Row("matmul linalg.matmul Tensor.__matmul__", matmul, MATMUL, "Vectors are refused."),
]
