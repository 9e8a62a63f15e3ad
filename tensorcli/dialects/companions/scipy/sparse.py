"""Sparse matrices. One is the dense array that it stands for, without values, and its number of entries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.operation import routine
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.companions.models import Model, array, unseen
from tensorcli.dialects.companions.pandas.arrays import Untyped
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.containers import listed
from tensorcli.lang.protocols import get_item
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.comparing import same_shape
from tensorcli.shapes import Size, less, shape_text
from tensorcli.values import Tensor, Unknown, fail, unsupported


def dense(value: Any) -> Any:
    return value.toarray() if isinstance(value, Matrix) else value


def _sparse(result: object) -> Any:
    return Matrix(result) if isinstance(result, Tensor) else result


class Matrix(Model):
    ndim = 2

    def __init__(self, values: Tensor, entries: Size | None = None) -> None:
        self._dense, self.shape = array(values.shape, values.dtype), values.shape
        self._dense.step = values.step
        self.nnz = unseen() if entries is None else entries

    data = property(lambda self: array((self.nnz,), self._dense.dtype))
    row = col = indices = property(lambda self: Untyped((self.nnz,)))  # int32 or int64, by how it was made

    def _only_reads(self, name: str) -> bool:
        return name not in ("resize", "setdiag", "eliminate_zeros", "sum_duplicates", "prune")

    def __setitem__(self, key: object, value: object) -> None:
        get_item(self._dense, key)
        self.nnz = unseen()

    def toarray(self) -> Tensor:
        return self._dense

    def todense(self) -> Unknown:
        """The rows and sums of a np.matrix keep both axes, so an array cannot stand for it."""
        return Unknown("np.matrix is not supported")

    def tocoo(self, copy: object = False) -> Matrix:
        return Matrix(self._dense, self.nnz)

    tocsr = tocsc = tolil = copy = tocoo

    def transpose(self) -> Matrix:
        return Matrix(resolve("numpy.transpose")(self._dense), self.nnz)

    T = property(transpose)

    @routine(POLICY)
    def astype(self, dtype: object) -> Matrix:
        return Matrix(array(self.shape, POLICY.to_dtype(dtype)), self.nnz)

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


def _matrix(arg1: object, shape: object = None, dtype: object = None, copy: object = False) -> Any:
    """A sparse matrix of a dense one, of a shape, or of (values, (rows, columns))."""
    entries = None
    if isinstance(arg1, tuple) and len(arg1) == 2 and all(isinstance(size, Size) for size in arg1):
        values = array(arg1, "float64")
    elif isinstance(arg1, tuple):
        placed = list(map(_extent, listed(arg1[1]))) if len(arg1) == 2 else [unseen(), unseen()]
        sizes = tuple(placed) if shape is None else to_shape(POLICY, shape, "shape")
        if any(less(size, needed) for size, needed in zip(sizes, placed)):
            fail("index-range", f"there are entries outside the shape {shape_text(sizes)}", raises="ValueError")
        values = array(sizes, POLICY.to_tensor(arg1[0]).dtype)
    else:
        values = resolve("numpy.atleast_2d")(dense(arg1))
        if isinstance(values, Unknown):
            return Unknown(values.gap)
        need_rank(values, "a sparse matrix", 2, 2)
        entries = None if values.data is None else int((values.data != 0).sum())
    matrix = Matrix(values, entries)
    return matrix if dtype is None else matrix.astype(dtype)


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
    Routine(" ".join(f"sparse.{layout}_matrix" for layout in ("csr", "csc", "coo", "lil")), _matrix),
    Routine("sparse.eye", _eye),
    Routine("sparse.identity", _eye, "n: m"),
    *(Routine(f"sparse.{name}", _stack(name)) for name in ("hstack", "vstack")),
    Routine("sparse.issparse sparse.isspmatrix", _is_sparse),
]
