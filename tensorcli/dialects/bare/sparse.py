"""The calculator's sparse tensors."""

from __future__ import annotations

from tensorcli.binding.rows import ComputedProperty, Property, Row
from tensorcli.dialects.numpy.dtypes import dtype_of
from tensorcli.ops import queries
from tensorcli.ops.sparse import arithmetic, compressed, entries, layout
from tensorcli.shapes import Shape
from tensorcli.values import SparseTensor, Tensor, build, np


def sparse(indices: Tensor, values: Tensor, shape: Shape) -> SparseTensor:
    """Row i of the indices is where value i lies, inside the shape.

    >>> sparse([[0, 2], [0, 4], [1, 0]], [1, 4, 2], [2, 7])
    """
    if indices.shape == (0,):
        indices = build((0, len(shape)), "int64", lambda: np.empty((0, len(shape))))
    made = entries.assemble(indices, values, shape)
    entries.need_inside(made)
    return made


def to_dense(x: SparseTensor, default: Tensor | None = None) -> Tensor:
    """A dense tensor of the same shape. The entries may be in any order, but no two may share a place.

    >>> to_dense(sparse([[0, 2], [1, 0]], [5, 7], [2, 3]))
    """
    entries.need_ordered(layout.reorder(x), "sparse_reorder")
    return entries.to_dense(x, default)


def indices_of(x: SparseTensor) -> Tensor:
    """[entries, axes]. In CSR it is the column of each entry, and in CSC its row."""
    return compressed.minor_indices(x) if isinstance(x, compressed.Compressed) else entries.part(x, "indices")


ROWS = [
    Row("sparse", sparse, "indices, values, shape, *, dense_shape: shape = None"),
    Row("sparse_split", layout.split, "x, num_split: parts, axis=0"),
    Row("sparse_concat", layout.concat, "tensors, axis=0"),
    Row("sparse_reshape SparseTensor.reshape", layout.reshape, "x, *shape"),
    Row("sparse_reorder", layout.reorder),
    Row("sparse_transpose SparseTensor.transpose", layout.transpose),
    Row("sparse_slice", layout.window),
    Row("to_dense sparse_to_dense SparseTensor.to_dense", to_dense),
    Row("to_sparse from_dense sparse_from_dense", entries.from_dense),
    Row("to_csr", compressed.compress, "x", axis=0),
    Row("to_csc", compressed.compress, "x", axis=1),
    Row("sparse_add SparseTensor.__add__", arithmetic.add, "a, b"),
    Row("sparse_sum SparseTensor.sum", arithmetic.reduce, "x, axis=None, keepdims=False", dense=True),
    Row("sparse_matmul SparseTensor.__matmul__", arithmetic.matmul, "a, b"),
    ComputedProperty("SparseTensor.T", layout.transpose),
    ComputedProperty("SparseTensor.indices", indices_of),
    ComputedProperty("SparseTensor.indptr", compressed.pointers, "x"),
    ComputedProperty("SparseTensor.values", entries.part, "x", name="values"),
    ComputedProperty("SparseTensor.dense_shape", entries.part, "x", name="dense_shape"),
    Property("SparseTensor.shape", queries.shape),
    Property("SparseTensor.dtype", dtype_of),
    Property("SparseTensor.ndim", queries.rank),
]
