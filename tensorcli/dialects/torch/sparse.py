"""PyTorch's sparse tensors."""

from __future__ import annotations

from operator import itemgetter

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Property, Routine, Row
from tensorcli.dialects.torch.dtypes import dtype_of
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.products import mm
from tensorcli.dialects.torch.shapes import size
from tensorcli.ops import queries
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.casts import cast
from tensorcli.ops.counting import places_for
from tensorcli.ops.sparse import arithmetic, compressed, entries, layout
from tensorcli.ops.transpose import transpose
from tensorcli.ops.types import Axes, DenseOrSparse
from tensorcli.shapes import Shape, Size
from tensorcli.values import DType, SparseTensor, Tensor, concrete, dtypes, unsupported, view


def sparse_coo_tensor(indices: object, values: object, shape: Shape | None, dtype: DType | None) -> SparseTensor:
    """Column i of the indices is where value i lies. Without a size, each dim just holds its largest index.

    >>> torch.sparse_coo_tensor([[0, 1], [2, 0]], [5., 7.], (2, 3))
    """
    places, items = POLICY.to_tensor(indices, "int64"), POLICY.to_tensor(values, dtype)
    need_rank(places, "the indices of a sparse tensor", 2, 2)
    if items.rank != 1:
        unsupported("a sparse tensor whose values are not a vector is not supported")
    if shape is None:
        rows = range(concrete(places.shape[0], "the number of dims"))
        shape = tuple(places_for(view(places, places.shape[1:], itemgetter(row))) for row in rows)
    return entries.assemble(transpose(places), items, shape)


def old_constructor(indices: Tensor, values: Tensor, shape: Shape | None) -> SparseTensor:
    """As `sparse_coo_tensor`, from two tensors."""
    if indices.dtype != "int64":
        unsupported("the old constructor is supported with int64 indices")
    return sparse_coo_tensor(indices, values, shape, None)


def compressed_tensor(
    pointers: object, indices: object, values: object, shape: Shape | None, dtype: DType | None, axis: int
) -> SparseTensor:
    """The entries of row i (CSR) or column i (CSC) are those from the i-th start to the next.

    >>> torch.sparse_csr_tensor([0, 1, 3], [2, 0, 1], [1., 2., 3.], (2, 3))
    """
    starts, minor = POLICY.to_tensor(pointers), POLICY.to_tensor(indices)
    made = None
    if starts.rank == minor.rank == 1 and starts.dtype == minor.dtype == "int64":
        shape = shape or (starts.shape[0] - 1, places_for(minor))[:: -1 if axis else 1]
        made = compressed.from_parts(starts, minor, POLICY.to_tensor(values, dtype), shape, axis)
    if made is None:
        unsupported("a compressed tensor is supported as one matrix, with int64 indices that are known and in order")
    return made


def in_coo(x: SparseTensor) -> SparseTensor:
    if isinstance(x, compressed.Compressed):
        unsupported("this is supported only for a COO tensor")
    return x


def coalesce(x: SparseTensor) -> SparseTensor:
    """The same tensor with its entries sorted, and those in one place added up."""
    return arithmetic.coalesce(in_coo(x))


def to_coo(x: SparseTensor) -> SparseTensor:
    """The same entries, each with all its indices."""
    return SparseTensor(x.indices, x.values, x.shape)


def transposed(x: SparseTensor) -> SparseTensor:
    """Rows become columns, so CSR becomes CSC."""
    return compressed.flipped(x) if isinstance(x, compressed.Compressed) else layout.transpose(x)


def is_coo(x: SparseTensor) -> bool:
    """True only for the COO layout."""
    return not isinstance(x, compressed.Compressed)


def to_dense(x: DenseOrSparse) -> Tensor:
    """A dense tensor of the same shape. Entries in one place add up."""
    return x if isinstance(x, Tensor) else entries.to_dense(x, adds=True)


def indices_of(x: SparseTensor) -> Tensor:
    """[dims, entries]."""
    return transpose(in_coo(x).indices)


def as_float(x: SparseTensor) -> SparseTensor:
    """The same places, with float32 values."""
    return compressed.like(x, entries.with_values(x, cast(x.values, "float32")))


def count(x: SparseTensor) -> Size:
    """The number of entries."""
    return entries.entry_count(x)


def total(x: SparseTensor, dim: Axes | None = None) -> DenseOrSparse:
    """The dims given are removed, and the result is sparse. Over all of them it is a dense scalar."""
    if not dtypes.is_float(x.dtype) or dim == ():
        unsupported("a sparse sum is supported for floats, over at least one dim")
    return arithmetic.reduce(in_coo(x), dim, False, dim is None or len(dim) == x.rank)


def moved(x: SparseTensor, *places: object, **options: object) -> SparseTensor:
    """The same tensor, on whatever device; a dtype converts its values."""
    return compressed.like(x, entries.with_values(x, resolve("torch.Tensor.to")(x.values, *places, **options)))


def _compressed_rows(axis: int, major: str, minor: str) -> list[Row]:
    name = compressed.LAYOUTS[axis]
    parts = f"c{major}_indices: pointers, {minor}_indices: indices, values, size: shape = None"
    return [
        Row(f"sparse_{name}_tensor", compressed_tensor, f"{parts}, *, dtype=None, device: _ = None", axis=axis),
        Row(f"Tensor.to_sparse_{name} SparseTensor.to_sparse_{name}", compressed.compress, "x", axis=axis),
        Row(f"SparseTensor.c{major}_indices", compressed.pointers, "x", axis=axis),
        Row(f"SparseTensor.{minor}_indices", compressed.minor_indices, "x", axis=axis),
    ]


ROWS = [
    Row("sparse.FloatTensor", old_constructor, "indices, values, size: shape = None"),
    Row(
        "sparse_coo_tensor",
        sparse_coo_tensor,
        "indices, values, size: shape = None, *, dtype=None, device: _ = None, requires_grad: _ = False,"
        " check_invariants=None, is_coalesced: _ = None",
    ),
    Row("Tensor.to_sparse Tensor.to_sparse_coo", entries.from_dense),
    Row("SparseTensor.to_sparse_coo", to_coo),
    *_compressed_rows(0, "row", "col"),
    *_compressed_rows(1, "col", "row"),
    Row("SparseTensor.to_dense Tensor.to_dense", to_dense),
    Row("sparse.mm spmm SparseTensor.mm SparseTensor.matmul SparseTensor.__matmul__", mm),
    Row("SparseTensor.coalesce", coalesce),
    Row("SparseTensor.indices SparseTensor._indices", indices_of),
    Row("SparseTensor.values SparseTensor._values", entries.part, "x", name="values"),
    Row("SparseTensor.t", transposed),
    Row("SparseTensor.float", as_float),
    Routine("SparseTensor._nnz", count),
    Routine("SparseTensor.size", size),
    Routine("SparseTensor.dim", queries.rank),
    Property("SparseTensor.shape", size),
    Property("SparseTensor.ndim", queries.rank),
    Property("SparseTensor.dtype", dtype_of),
    Property("SparseTensor.is_sparse", is_coo),
    Row("sparse.sum", total, "input: x, dim=None"),
    Routine("SparseTensor.to", moved),
    Routine("SparseTensor.cuda SparseTensor.cpu SparseTensor.detach", moved, "x, device: _ = None"),
]
