"""Sparse tensors, each of which is three edges: indices, values and the dense shape."""

from __future__ import annotations

from tensorcli.graphdef.rules.call import Call, Open, Outputs, Rule, data_sized, like, shape_of, shaped_by
from tensorcli.shapes import Shape
from tensorcli.values import absent


def _new_entries(c: Call, dense_shape: int) -> list[Shape]:
    """A sparse tensor of the rank of an input's dense shape, whose values decide how many entries it has."""
    entries, rank = data_sized(), c.of_rank(dense_shape, 1).shape
    return [(*entries, *rank), entries, rank]


def split(c: Call) -> Outputs:
    pieces = [_new_entries(c, 3) for _ in c.dtypes[::3]]
    return [shape for part in zip(*pieces) for shape in part]


def reshape(c: Call) -> Outputs:
    rank = c.of_rank(2, 1).shape
    return [(c.of_rank(0, 2).shape[0], *rank), rank]


def fill_empty_rows(c: Call) -> Outputs:
    return [*_new_entries(c, 2)[:2], c.sizes(2, 1)[:1], c.of_rank(1, 1).shape]


def reduction(c: Call) -> Shape:
    axes = c.known(3)
    if axes is None:
        raise Open
    return shape_of("reduce_sum", absent(c.sizes(2), "float32"), list(axes), c["keep_dims"])


def product(c: Call) -> Shape:
    return c.sizes(2, 2)[c["adjoint_a"]], c.of_rank(3, 2).shape[not c["adjoint_b"]]


def of_open_rank(c: Call) -> Outputs:
    entries, rank = data_sized(2)
    return [(entries, rank), (entries,), (rank,)]


def cross(c: Call) -> Outputs:
    entries = data_sized()
    return [(*entries, 2), entries, (2,)]


ROWS: dict[str, Rule] = {
    "SparseToDense": shaped_by(1),
    "SparseReorder": lambda c: [c.shape(0, 2), c.shape(1, 1)],
    "SparseReshape": reshape,
    "SparseSplit": split,
    "SparseConcat": lambda c: _new_entries(c, len(c.inputs) - 1),
    "SparseSlice SparseAdd": lambda c: _new_entries(c, 2),
    "SparseSparseMaximum SparseSparseMinimum": lambda c: _new_entries(c, 2)[:2],
    "SparseFillEmptyRows": fill_empty_rows,
    "SparseReduceSum SparseReduceMax": reduction,
    "SparseReduceSumSparse SparseReduceMaxSparse DeserializeSparse DeserializeManySparse RaggedTensorToSparse"
    " DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation": of_open_rank,
    "SparseCross SparseCrossV2 SparseCrossHashed": cross,
    "SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseSoftmax": like(1),
    "SparseTensorDenseMatMul": product,
    "SparseTensorDenseAdd": like(3),
}
