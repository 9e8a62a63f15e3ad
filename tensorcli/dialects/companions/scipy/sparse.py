"""Sparse matrices. One is the dense array that it stands for, without values, and its entries if they are known."""

from __future__ import annotations

from collections.abc import Callable
from operator import methodcaller
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.layers import in_dialect
from tensorcli.binding.operation import routine
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.companions.models import Model, array, unseen
from tensorcli.dialects.companions.pandas.arrays import array_of
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.iteration import listed
from tensorcli.lang.protocols import get_item
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.layout import copied
from tensorcli.ops.sparse.compressed import LAYOUTS, compress, coordinate, flipped, from_parts, minor_indices, pointers
from tensorcli.ops.sparse.entries import assemble, from_dense, need_inside, to_dense
from tensorcli.ops.sparse.layout import window
from tensorcli.shapes import Shape, Size, all_known, less, product, shape_text
from tensorcli.values import SparseTensor, Tensor, Unknown, build, dtypes, fail, forget, np, unsupported

MAX_SIZE = 1 << 24  # of an axis, for the entries to be kept


def dense(value: Any) -> Any:
    return value.toarray() if isinstance(value, Matrix) else value


def _sparse(result: object) -> Any:
    return Matrix(result) if isinstance(result, Tensor) else result


class Matrix(Model):
    ndim = 2
    _layout: str | None = None
    _entries: SparseTensor | None = None
    _parts: dict[str, Tensor]
    _shared: list[tuple[Tensor, int]]  # arrays that it may share with others, and their stamps

    def __init__(self, values: Tensor, entries: Size | None = None) -> None:
        self._dense, self.shape = array(values.shape, values.dtype), values.shape
        self._dense.step = values.step
        self.nnz = unseen() if entries is None else entries

    def _holding(self, layout: str | None, entries: SparseTensor | None, shared: list[tuple[Tensor, int]]) -> Matrix:
        """Itself in `layout`. Its entries stay known until one of the `shared` arrays is written to."""
        self._layout = layout
        if entries is None or not (entries.indices.has_data and entries.values.has_data) or layout == "lil":
            return self
        if not all(isinstance(size, int) and size < MAX_SIZE for size in self.shape):
            return self
        with in_dialect(POLICY):
            if layout == "coo":
                entries = SparseTensor(entries.indices, entries.values, entries.shape)
                parts = {name: coordinate(entries, axis, "int32") for axis, name in enumerate(("row", "col"))}
            else:
                entries = compress(entries, LAYOUTS.index(layout))
                parts = {"indptr": pointers(entries, None, "int32"), "indices": minor_indices(entries, None, "int32")}
            self._parts = parts | {"data": copied(entries.values)}
        shared += [(part, part.storage.stamp) for part in self._parts.values()]
        self._entries, self._shared, self.nnz = entries, shared, entries.values.shape[0]
        return self

    def _as_sparse(self) -> SparseTensor | None:
        if self._entries is None or any(part.storage.stamp != stamp for part, stamp in self._shared):
            return None
        return self._entries

    def _derived(self, values: Tensor, layout: str | None, entries: SparseTensor | None) -> Matrix:
        return Matrix(values, self.nnz)._holding(layout, entries, [] if entries is None else self._shared)

    def _part(self, name: str) -> object:
        if self._as_sparse() is not None and name in self._parts:
            return self._parts[name]
        if name == "data":
            return array((self.nnz,), self._dense.dtype)
        if name == "indptr" and self._layout not in LAYOUTS:
            return Unknown("indptr is supported only for a matrix that is known to be CSR or CSC")
        size = self.shape[LAYOUTS.index(self._layout)] + 1 if name == "indptr" else self.nnz
        return array_of((size,), None)  # int32 or int64, by how it was made

    data, row, col, indices, indptr = (
        property(methodcaller("_part", name)) for name in ("data", "row", "col", "indices", "indptr")
    )

    def _only_reads(self, name: str) -> bool:
        return name not in ("resize", "setdiag", "eliminate_zeros", "sum_duplicates", "prune")

    def __setitem__(self, key: object, value: object) -> None:
        place, given = get_item(self._dense, key), getattr(value, "shape", None) or ()
        if given and product(given) not in (1, product(getattr(place, "shape", None) or ())):
            Unknown("putting values of another shape in a sparse matrix is not supported").report()
        self.nnz = unseen()
        if self._entries is not None:
            forget(self._parts["data"])

    @routine(POLICY)
    def __getitem__(self, key: object) -> Matrix:
        cuts: Any = (*key, slice(None))[: max(len(key), 2)] if isinstance(key, tuple) else (key, slice(None))
        if self._layout not in LAYOUTS or not all(isinstance(cut, slice) and cut.step is None for cut in cuts):
            unsupported("indexing a sparse matrix is supported for CSR and CSC, with slices that have no step")
        values, entries = get_item(self._dense, cuts), self._as_sparse()
        if entries is not None and all_known(values.shape):
            starts = tuple(cut.indices(size)[0] for cut, size in zip(cuts, self.shape))
            return Matrix(values)._holding(self._layout, window(entries, starts, values.shape), [])
        return Matrix(values)._holding(self._layout, None, [])

    def toarray(self) -> Tensor:
        entries = self._as_sparse()
        with in_dialect(POLICY):
            return self._dense if entries is None else to_dense(entries, adds=True)

    def todense(self) -> Unknown:
        """The rows and sums of a np.matrix keep both axes, so an array cannot stand for it."""
        unsupported("np.matrix is not supported")

    def tocoo(self, copy: object = False) -> Matrix:
        return self._derived(self._dense, "coo", self._as_sparse())

    def tocsr(self, copy: object = False) -> Matrix:
        return self._derived(self._dense, "csr", self._as_sparse())

    def tocsc(self, copy: object = False) -> Matrix:
        return self._derived(self._dense, "csc", self._as_sparse())

    def tolil(self, copy: object = False) -> Matrix:
        return self._derived(self._dense, "lil", None)

    def copy(self) -> Matrix:
        return Matrix(self._dense, self.nnz)._holding(self._layout, self._as_sparse(), [])

    def transpose(self) -> Matrix:
        entries, layout = self._as_sparse(), {"csr": "csc", "csc": "csr"}.get(self._layout or "", self._layout)
        return self._derived(resolve("numpy.transpose")(self._dense), layout, entries and flipped(entries))

    T = property(transpose)

    @routine(POLICY)
    def astype(self, dtype: object) -> Matrix:
        return Matrix(array(self.shape, POLICY.to_dtype(dtype)), self.nnz)._holding(self._layout, None, [])

    def dot(self, other: object) -> Any:
        if not isinstance(other, Matrix) and not getattr(other, "shape", None):
            unsupported("this product with a sparse matrix is not supported")
        product = resolve("numpy.matmul")(self._dense, dense(other))
        return _sparse(product) if isinstance(other, Matrix) else product

    __matmul__ = dot

    def __add__(self, other: object) -> Any:
        if not isinstance(other, Matrix):
            unsupported("adding a sparse matrix and a dense one is not supported")
        same_shape(self._dense, other._dense, "sparse matrices do not broadcast", "ValueError")
        return _sparse(resolve("numpy.add")(self._dense, other._dense))

    __sub__ = __add__


def _extent(positions: object) -> Size:
    data = POLICY.to_tensor(positions).data
    return unseen() if data is None or not data.size else int(data.max()) + 1


def _given_entries(parts: tuple[object, ...], shape: Shape, layout: str) -> tuple[SparseTensor | None, list[Tensor]]:
    """The entries of (values, (rows, columns)) or of (values, indices, indptr), and the arrays that they are from."""
    arrays = [POLICY.to_tensor(part) for part in (parts if len(parts) == 3 else (parts[0], *listed(parts[1])))]
    if len(arrays) != 3 or not all(part.has_data and part.rank == 1 for part in arrays):
        return None, []
    values, first, second = arrays
    if len(parts) == 3:
        return from_parts(second, first, values, shape, LAYOUTS.index(layout)) if layout in LAYOUTS else None, arrays
    if not values.shape == first.shape == second.shape or not all(dtypes.is_integer(x.dtype) for x in arrays[1:]):
        return None, []
    entries = assemble(build((values.count, 2), "int64", lambda *both: np.stack(both, 1), first, second), values, shape)
    need_inside(entries)
    return entries, arrays


def _matrix(arg1: object, shape: object, dtype: object, layout: str) -> Matrix | Unknown:
    """A sparse matrix of a dense one, of a shape, of (values, (rows, columns)) or of (values, indices, indptr)."""
    entries: SparseTensor | None = None
    sources: list[Tensor] = []
    if isinstance(arg1, Matrix) and dtype is None:
        return arg1._derived(arg1._dense, layout, arg1._as_sparse())
    if isinstance(arg1, tuple) and len(arg1) == 2 and all(isinstance(size, Size) for size in arg1):
        values = array(arg1, "float64")
    elif isinstance(arg1, tuple):
        placed = list(map(_extent, listed(arg1[1]))) if len(arg1) == 2 else [unseen(), unseen()]
        if len(arg1) == 3 and layout in LAYOUTS:
            placed = [POLICY.to_tensor(arg1[2]).count - 1, _extent(arg1[1])][:: -1 if layout == "csc" else 1]
        sizes = tuple(placed) if shape is None else to_shape(POLICY, shape, "shape")
        if any(less(size, needed) for size, needed in zip(sizes, placed)):
            fail("index-range", f"there are entries outside the shape {shape_text(sizes)}", raises="ValueError")
        values = array(sizes, POLICY.to_tensor(arg1[0]).dtype)
        entries, sources = _given_entries(arg1, sizes, layout)
    else:
        values = resolve("numpy.atleast_2d")(dense(arg1))
        if isinstance(values, Unknown):
            return Unknown(values.gap)
        need_rank(values, "a sparse matrix", 2, 2)
        entries = from_dense(values) if values.has_data and not isinstance(arg1, Matrix) else None
    matrix = Matrix(values, None if entries is None or sources else entries.values.shape[0])
    if dtype is not None and POLICY.to_dtype(dtype) != values.dtype:
        matrix, entries = matrix.astype(dtype), None
    return matrix._holding(layout, entries, [(source, source.storage.stamp) for source in sources])


def _eye(m: Size, n: Size | None = None) -> Matrix:
    """[m, n], or [m, m]."""
    return Matrix(array((m, m if n is None else n), "float64"))


def _stack(name: str) -> Callable[..., object]:
    def stack(blocks: object, format: object = None) -> Any:
        """Joins sparse matrices as NumPy's function of this name joins dense ones."""
        return _sparse(resolve(f"numpy.{name}")([dense(block) for block in listed(blocks)]))

    return stack


def _is_sparse(x: object) -> object:
    """Whether this is a sparse matrix."""
    return x.derived(bool) if isinstance(x, Unknown) else isinstance(x, Matrix)


ROWS: list[Entry] = [
    *(
        Routine(f"sparse.{layout}_matrix", _matrix, "arg1, shape=None, dtype=None, copy: _ = False", layout=layout)
        for layout in ("csr", "csc", "coo", "lil")
    ),
    Routine("sparse.eye", _eye),
    Routine("sparse.identity", _eye, "n: m"),
    *(Routine(f"sparse.{name}", _stack(name)) for name in ("hstack", "vstack")),
    Routine("sparse.issparse sparse.isspmatrix", _is_sparse),
]
