"""NumPy's matrix and tensor products."""

from __future__ import annotations

from functools import reduce

from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.dialects.pairs import paired_axes
from tensorcli.dialects.rows import Row
from tensorcli.ops import einsum as summation
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_at_least, need_rank
from tensorcli.values import Tensor, unsupported


def einsum(equation: object, *operands: Tensor, optimize: object = False) -> Tensor:
    """A letter is one size everywhere. The result has the letters after ->, and the others are summed.

    >>> einsum("ij,jk->ik", [[1, 2], [3, 4]], [[1, 0, 1], [0, 1, 1]])
    """
    if not isinstance(equation, str):
        unsupported("einsum is supported only with an equation as text")
    return summation.einsum(equation, *operands)


def tensordot(a: Tensor, b: Tensor, axes: object = 2) -> Tensor:
    """Pairs of axes are summed together; a number n pairs the last n of a with the first n of b.

    >>> tensordot(ones([2, 3, 4]), ones([3, 4, 5]), 2)
    """
    pairs = paired_axes(POLICY, axes)
    return ops.tensordot(a, b, max(pairs, 0) if isinstance(pairs, int) else pairs)


def cross(a: Tensor, b: Tensor, axis: int | None = None) -> Tensor:
    """Vectors of 3 lie along the axis, by default the last, and the other axes broadcast."""
    along = -1 if axis is None else axis
    if any(-x.rank <= along < x.rank and x.shape[along] == 2 for x in (a, b)):
        unsupported("the cross product of vectors of 2, which NumPy has deprecated, is not supported")
    return ops.cross(a, b, along)


def multi_dot(arrays: list[Tensor]) -> Tensor:
    """The product of a chain of matrices. The first and the last may be vectors."""
    need_at_least(len(arrays), 2, "the number of matrices")
    for position, x in enumerate(arrays if len(arrays) > 2 else ()):
        need_rank(x, "multi_dot", 1 if position in (0, len(arrays) - 1) else 2, 2)
    return reduce(ops.dot, arrays)


ROWS = [
    Row("matmul linalg.matmul Tensor.__matmul__", ops.matmul, "x1: a, x2: b, out=None, *, dtype=None"),
    Row("dot Tensor.dot", ops.dot, "a, b, out=None"),
    Row("inner", ops.inner),
    Row("outer", ops.outer, "a, b, out=None"),
    Row("vdot", ops.vdot),
    Row("kron", ops.kron),
    Row("cross", cross, "a, b, axisa=-1, axisb=-1, axisc=-1, axis=None"),
    Row("tensordot", tensordot),
    Row("einsum", einsum),
    Row("linalg.multi_dot", multi_dot),
]
