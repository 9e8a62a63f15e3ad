"""Sums and products of sparse tensors."""

from __future__ import annotations

from math import prod
from typing import Any

from tensorcli.ops.accepts import need_kind, need_rank, same_dtype, same_shape, working
from tensorcli.ops.counting import data_count
from tensorcli.ops.matmul import matmul_shape, unyielding
from tensorcli.ops.reductions import reduced_axes, reduced_shape
from tensorcli.ops.sparse.entries import (
    Entries,
    build_sparse,
    combined,
    entry_count,
    in_order,
    need_inside,
    steps,
    to_dense,
)
from tensorcli.ops.types import Axes, DenseOrSparse
from tensorcli.values import Array, SparseTensor, Tensor, build, fail, np
from tensorcli.values.costs import count_mult_adds


def _values(x: DenseOrSparse) -> Tensor:
    return x.values if isinstance(x, SparseTensor) else x


def add(a: DenseOrSparse, b: DenseOrSparse, threshold: float = 0) -> DenseOrSparse:
    """Both have one shape. The sum is sparse if both are."""
    shape, dtype = same_shape("a sparse sum", a, b), same_dtype("a sparse sum", _values(a), _values(b))
    need_kind(a, "iufc", "a sparse sum")
    if isinstance(a, SparseTensor) and isinstance(b, SparseTensor):

        def merged(left: Entries, right: Entries) -> Entries:
            indices, values = np.concatenate([left[0], right[0]]), np.concatenate([left[1], right[1]])
            places, sums = combined(indices, values, np.add)
            if not threshold:
                return places, sums
            # Only a sum of two entries is held to the threshold.
            kept = (np.abs(sums) >= threshold) | (combined(indices, np.ones(len(values)), np.add)[1] == 1)
            return places[kept], sums[kept]

        return build_sparse(shape, dtype, data_count(entry_count(a) + entry_count(b)), merged, a, b)
    return build(shape, dtype, np.add, *(to_dense(x, adds=True) if isinstance(x, SparseTensor) else x for x in (a, b)))


def coalesce(x: SparseTensor) -> SparseTensor:
    """The same tensor with its entries sorted, and those in one place added up."""
    return build_sparse(x.shape, x.dtype, data_count(entry_count(x), 1), lambda e: combined(e[0], e[1], np.add), x)


def extreme(a: SparseTensor, b: SparseTensor, ufunc: str) -> SparseTensor:
    """Both have one shape. There is an entry wherever either has one, and a missing one counts as 0."""
    shape, dtype = same_shape(f"a sparse {ufunc}", a, b), same_dtype(f"a sparse {ufunc}", a.values, b.values)
    need_kind(a, "iuf", f"a sparse {ufunc}")

    def kernel(left: Entries, right: Entries) -> Entries:
        indices = np.concatenate([left[0], right[0]])
        places, ours = combined(indices, np.concatenate([left[1], 0 * right[1]]), np.add)
        return places, getattr(np, ufunc)(ours, combined(indices, np.concatenate([0 * left[1], right[1]]), np.add)[1])

    return build_sparse(shape, dtype, data_count(entry_count(a) + entry_count(b)), kernel, a, b)


def softmax(x: SparseTensor) -> SparseTensor:
    """The places stay, and the entries of each row become shares that add up to 1."""
    need_rank(x, "a sparse softmax", 2)

    def kernel(entries: Entries) -> Entries:
        indices, values = in_order(*entries)
        starts = np.concatenate([[True], steps(indices[:, :-1]) != 0])[: len(values)]
        firsts, rows = np.flatnonzero(starts), np.cumsum(starts) - 1
        powers = np.exp(working(values) - np.maximum.reduceat(values, firsts)[rows])
        return indices, powers / np.add.reduceat(powers, firsts)[rows]

    return build_sparse(x.shape, need_kind(x, "f", "a sparse softmax"), entry_count(x), kernel, x)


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
    dtype = same_dtype("a sparse matmul", unyielding(_values(a)), unyielding(_values(b)))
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
    count_mult_adds(work)
    return build(shape, dtype, kernel, sparse.indices, sparse.values, dense, work=work)
