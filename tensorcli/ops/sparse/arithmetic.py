"""Sums and products of sparse tensors."""

from __future__ import annotations

from math import prod
from typing import Any

from tensorcli.ops.accepts import need_kind, need_rank, same_dtype, same_shape, working
from tensorcli.ops.counting import data_count
from tensorcli.ops.matmul import matmul_shape
from tensorcli.ops.reductions import reduced_axes, reduced_shape
from tensorcli.ops.sparse.entries import Entries, build_sparse, combined, entry_count, need_inside, to_dense
from tensorcli.ops.types import Axes, DenseOrSparse
from tensorcli.values import Array, SparseTensor, Tensor, build, fail, np


def _values(x: DenseOrSparse) -> Tensor:
    return x.values if isinstance(x, SparseTensor) else x


def add(a: DenseOrSparse, b: DenseOrSparse) -> DenseOrSparse:
    """Both have one shape. The sum is sparse if both are."""
    shape, dtype = same_shape("a sparse sum", a, b), same_dtype("a sparse sum", _values(a), _values(b))
    need_kind(a, "iufc", "a sparse sum")
    if isinstance(a, SparseTensor) and isinstance(b, SparseTensor):

        def merged(left: Entries, right: Entries) -> Entries:
            return combined(np.concatenate([left[0], right[0]]), np.concatenate([left[1], right[1]]), np.add)

        return build_sparse(shape, dtype, data_count(entry_count(a) + entry_count(b)), merged, a, b)
    return build(shape, dtype, np.add, *(to_dense(x, adds=True) if isinstance(x, SparseTensor) else x for x in (a, b)))


def coalesce(x: SparseTensor) -> SparseTensor:
    """The same tensor with its entries sorted, and those in one place added up."""
    return build_sparse(x.shape, x.dtype, data_count(entry_count(x), 1), lambda e: combined(*e, np.add), x)


def reduce(x: SparseTensor, axis: Axes | None, keepdims: bool, dense: bool, ufunc: str = "add") -> DenseOrSparse:
    """The axes given, or all of them, are removed. Only the entries take part, not the zeros between them.

    >>> sparse_sum(sparse([[0, 2], [0, 4], [1, 0]], [1, 4, 2], [2, 7]), axis=1)
    """
    need_kind(x, "iufc", "a sparse reduction")
    axes = reduced_axes(x, axis)
    kept = np.array([n not in axes for n in range(x.rank)], bool) if x.indices.has_data else None

    def kernel(entries: Entries) -> Entries:
        return combined(entries[0] * kept if keepdims else entries[0][:, kept], working(entries[1]), getattr(np, ufunc))

    result = build_sparse(reduced_shape(x.shape, axes, keepdims), x.dtype, data_count(entry_count(x), 1), kernel, x)
    return to_dense(result) if dense else result


def matmul(a: DenseOrSparse, b: DenseOrSparse, swap_a: bool = False, swap_b: bool = False) -> Tensor:
    """[n, k] times [k, m] is a dense [n, m]. One operand is sparse."""
    if isinstance(a, SparseTensor) == isinstance(b, SparseTensor):
        fail("argument-type", "exactly one operand of a sparse matmul must be sparse", raises="TypeError")
    for factor in (a, b):
        need_rank(factor, "a sparse matmul", 2, 2)
        need_kind(factor, "iufc", "a sparse matmul")
    shape: Any = matmul_shape(a, b, swap_a, swap_b)[0]
    dtype = same_dtype("a sparse matmul", _values(a), _values(b))
    on_left = isinstance(a, SparseTensor)
    sparse, dense = (a, b) if on_left else (b, a)
    assert isinstance(sparse, SparseTensor) and isinstance(dense, Tensor)
    need_inside(sparse)
    # With the sparse operand on the right, the transposed product is computed.
    swap_sparse, swap_dense = (swap_a, swap_b) if on_left else (not swap_b, not swap_a)

    def kernel(indices: Array, values: Array, other: Array) -> Array:
        rows, inner = indices.T[::-1] if swap_sparse else indices.T
        other, values = working(other.T if swap_dense else other, dtype), working(values, dtype)
        result = np.zeros(shape if on_left else shape[::-1], other.dtype)
        step = max(max(prod(shape), 1 << 20) // max(other.shape[1], 1), 1)  # entries whose products fit at once
        for part in (slice(start, start + step) for start in range(0, len(values), step)):
            np.add.at(result, rows[part], values[part, None] * other[inner[part]])
        return result if on_left else result.T

    work = entry_count(sparse) * shape[on_left]
    return build(shape, dtype, kernel, sparse.indices, sparse.values, dense, work=work)
