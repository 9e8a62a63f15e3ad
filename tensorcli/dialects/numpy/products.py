"""NumPy's matrix and tensor products."""

from __future__ import annotations

from functools import reduce
from typing import Any

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.pairs import paired_axes
from tensorcli.binding.rows import Row
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops import einsum as summation
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_at_least, need_rank
from tensorcli.ops.axes import axis_of
from tensorcli.ops.pad import pad
from tensorcli.ops.split import select
from tensorcli.ops.transpose import moveaxis
from tensorcli.values import Tensor, current, dtypes, unsupported


def einsum(equation: object, *operands: object, optimize: object = False) -> Tensor:
    """A letter is one size everywhere. The result has the letters after ->, and the others are summed.

    >>> einsum("ij,jk->ik", [[1, 2], [3, 4]], [[1, 0, 1], [0, 1, 1]])
    """
    text, given = (equation, operands) if isinstance(equation, str) else summation.from_sublists((equation, *operands))
    policy: Any = current().dialect
    return summation.einsum(text, *(to_tensor(policy, x, "operands") for x in given))


def tensordot(a: Tensor, b: Tensor, axes: object = 2) -> Tensor:
    """Pairs of axes are summed together; a number n pairs the last n of a with the first n of b.

    >>> tensordot(ones([2, 3, 4]), ones([3, 4, 5]), 2)
    """
    pairs = paired_axes(POLICY, axes)
    return ops.tensordot(a, b, max(pairs, 0) if isinstance(pairs, int) else pairs)


def cross(a: Tensor, b: Tensor, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Tensor:
    """Vectors of 3 lie along the axis, by default the last, and the other axes broadcast."""
    places = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    if any(x.shape[axis_of(x, along)] == 2 for x, along in zip((a, b), places)):
        return _flat_cross(moveaxis(a, places[:1], (-1,)), moveaxis(b, places[1:2], (-1,)), places[2])
    if places == (-1, -1, -1):
        return ops.cross(a, b)
    a, b = (moveaxis(x, (along,), (-1,)) for x, along in zip((a, b), places))
    return moveaxis(ops.cross(a, b), (-1,), places[2:])


def _flat_cross(a: Tensor, b: Tensor, axis: int) -> Tensor:
    """A vector of 2 has a third component of 0. Two of them give only the third of the product."""

    def raised(x: Tensor) -> Tensor:
        return pad(x, [(0, 0)] * (x.rank - 1) + [(0, 1)]) if x.shape[-1] == 2 else x

    whole = ops.cross(raised(a), raised(b))
    return select(whole, -1, 2) if a.shape[-1] == b.shape[-1] else moveaxis(whole, (-1,), (axis,))


def multi_dot(arrays: list[Tensor]) -> Tensor:
    """The product of a chain of matrices. The first and the last may be vectors."""
    need_at_least(len(arrays), 2, "the number of matrices")
    for position, x in enumerate(arrays if len(arrays) > 2 else ()):
        need_rank(x, "multi_dot", 1 if position in (0, len(arrays) - 1) else 2, 2)
    if len(arrays) > 2 and len({x.dtype for x in arrays}) > 1 and not all(dtypes.is_inexact(x.dtype) for x in arrays):
        unsupported("multi_dot of mixed dtypes with integers is not supported: the order of the products matters")
    return reduce(ops.dot, arrays)


ROWS = [
    Row("matmul linalg.matmul Tensor.__matmul__", ops.matmul, "x1: a, x2: b, out=None, *, dtype=None"),
    Row("dot Tensor.dot", ops.dot, "a, b, out=None"),
    Row("inner", ops.inner),
    Row("outer", ops.outer, "a, b, out=None"),
    Row("vdot", ops.vdot),
    Row("kron", ops.kron),
    Row("cross", cross),
    Row("tensordot", tensordot),
    Row("einsum", einsum),
    Row("linalg.multi_dot", multi_dot),
    Row("vecdot linalg.vecdot", ops.vecdot, "x1: a, x2: b, *, axis=-1"),
]
