"""Sparse matrices. One is the dense array that it stands for, without values, and its number of entries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.operation import routine
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.containers import listed
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import Object, Tensor, Unknown, absent, unsupported


def _array(shape: Shape, dtype: str) -> Tensor:
    array = absent(shape, dtype)
    array.dialect = POLICY
    return array


def dense(value: Any) -> Any:
    return value.toarray() if isinstance(value, Matrix) else value


def _sparse(result: object) -> Any:
    return Matrix(result) if isinstance(result, Tensor) else result


class Matrix(Object):
    ndim = 2

    def __init__(self, array: Tensor, entries: Size | None = None) -> None:
        self._dense, self.shape = _array(array.shape, array.dtype), array.shape
        self._dense.step = array.step
        self.nnz = symbol(low=0) if entries is None else entries
        self.data = _array((self.nnz,), array.dtype)
        self.row = self.col = self.indices = _array((self.nnz,), "int32")

    def toarray(self) -> Tensor:
        return self._dense

    def todense(self) -> Unknown:
        """The rows and sums of a np.matrix keep both axes, so an array cannot stand for it."""
        return Unknown("np.matrix is not supported", shape=self.shape)

    def tocoo(self, copy: object = False) -> Matrix:
        return self

    tocsr = tocsc = tolil = copy = tocoo

    def transpose(self) -> Matrix:
        return Matrix(resolve("numpy.transpose")(self._dense), self.nnz)

    T = property(transpose)

    @routine(POLICY)
    def astype(self, dtype: object) -> Matrix:
        return Matrix(_array(self.shape, POLICY.to_dtype(dtype)), self.nnz)

    def dot(self, other: object) -> Any:
        product = resolve("numpy.matmul")(self._dense, dense(other))
        return _sparse(product) if isinstance(other, Matrix) else product

    __matmul__ = dot

    def __add__(self, other: object) -> Any:
        if not isinstance(other, Matrix):
            unsupported("adding a sparse matrix and a dense one is not supported")
        return _sparse(resolve("numpy.add")(self._dense, other._dense))

    __sub__ = __add__


def _matrix(arg1: object, shape: object = None, dtype: object = None, copy: object = False) -> Any:
    """A sparse matrix of a dense one, of a shape, or of (values, (rows, columns)) and a shape."""
    entries = None
    if isinstance(arg1, tuple) and len(arg1) == 2 and all(isinstance(size, Size) for size in arg1):
        array = _array(arg1, "float64")
    elif isinstance(arg1, tuple):
        sizes = (symbol(low=0), symbol(low=0)) if shape is None else to_shape(POLICY, shape, "shape")
        array = _array(sizes, POLICY.to_tensor(arg1[0]).dtype)
    else:
        array = resolve("numpy.atleast_2d")(dense(arg1))
        if isinstance(array, Unknown):
            return array
        entries = None if array.data is None else int((array.data != 0).sum())
    matrix = Matrix(array, entries)
    return matrix if dtype is None else matrix.astype(dtype)


def _eye(m: Size, n: Size | None = None) -> Matrix:
    """[m, n], or [m, m]."""
    return Matrix(_array((m, m if n is None else n), "float64"))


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
    Routine("sparse.eye sparse.identity", _eye),
    *(Routine(f"sparse.{name}", _stack(name)) for name in ("hstack", "vstack")),
    Routine("sparse.issparse sparse.isspmatrix", _is_sparse),
]
