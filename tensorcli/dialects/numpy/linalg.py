"""NumPy's diagonals, norms and `linalg`."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Row
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops import diagonals, linalg, norms
from tensorcli.ops.accepts import floating, need_choice, need_rank, real_part, same_size, summed
from tensorcli.ops.axes import axes_of
from tensorcli.ops.reductions import reduced_axes, refuse_list
from tensorcli.ops.scalars import element
from tensorcli.ops.types import Axes
from tensorcli.shapes import less, smaller, symbol
from tensorcli.values import (
    Array,
    DType,
    Object,
    Record,
    Tensor,
    absent,
    build,
    fail,
    from_array,
    np,
    unsupported,
)


def norm(x: Tensor, order: object = None, axis: Axes | None = None, keepdims: bool = False) -> Tensor:
    """One axis is a vector and two are a matrix; they are removed. By default it is the length of everything.

    >>> np.linalg.norm([[3., 4.], [6., 8.]], axis=1)
    """
    refuse_list(axis)
    dtype, order = real_part(floating(x, "norm")), norms.known_order(order)
    axes = tuple(range(x.rank)) if axis is None else axes_of(x, axis)
    if order is None and (axis is None or len(axes) in (1, 2)):
        return norms.vector_norm(x, 2, axes, keepdims, dtype)
    if x.dtype == "float16" and len(axes) == 2 and order in ("nuc", 2, -2):
        fail("dtype", "this norm needs singular values, which NumPy does not find in float16", raises="TypeError")
    return (norms.vector_norm if len(axes) == 1 else norms.matrix_norm)(x, order, axes, keepdims, dtype)


def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType | None = None) -> Tensor:
    """The two axes are removed: each element is the sum of a diagonal.

    >>> trace([[1, 2], [3, 4]])
    """
    return diagonals.trace(x, offset, axis1, axis2, dtype or summed(x, "trace"))


def triangle_indices(n: int, k: int, m: int | None, upper: bool) -> tuple[object, ...]:
    """(rows, columns): two vectors with a place for each element of the triangle."""
    both = diagonals.triangle_indices(max(n, 0), max(n if m is None else m, 0), k, upper)
    return tuple(POLICY.operate("__getitem__", both, row) for row in (0, 1))


def _common(a: Tensor, b: Tensor, op: str) -> DType:
    kinds = (linalg.matrix_dtype(absent((1, 1), x.dtype), op) for x in (a, b))
    return POLICY.promote(*(absent((1,), kind) for kind in kinds))


def solve(a: Tensor, b: Tensor) -> Tensor:
    """a is [..., n, n], and b is [n] or [..., n, k]. The result is like b.

    >>> np.linalg.solve([[2., 0.], [0., 4.]], [2., 2.])
    """
    return linalg.solve(a, b, b.rank == 1, _common(a, b, "solve"))


def lstsq(a: Tensor, b: Tensor, rcond: float | None = None) -> tuple[Tensor, ...]:
    """(solution, residuals, rank, singular values). a is [n, m] and b is [n] or [n, k]; the solution has m for n."""
    need_rank(a, "lstsq", 2, 2)
    need_rank(b, "lstsq", 1, 2)
    same_size("lstsq", a, 0, b, 0)
    dtype, (rows, columns) = _common(a, b, "lstsq"), a.shape
    residuals: list[Array] = []

    def kernel(left: Array, right: Array) -> Any:
        solution, sums, rank, singular = np.linalg.lstsq(left, right, rcond)
        residuals.append(sums)
        return solution, rank, singular

    results = [((columns, *b.shape[1:]), dtype), ((), "int32"), ((smaller(rows, columns),), real_part(dtype))]
    solution, rank, singular = linalg.factored("lstsq", results, kernel, a, b)
    open_sums = absent((0 if less(columns, rows) is False else symbol(low=0),), real_part(dtype))
    return solution, from_array(residuals[0], open_sums.dtype) if residuals else open_sums, rank, singular


def slogdet(a: Tensor) -> Record:
    """(sign, logabsdet): each square matrix gives one number of each."""
    sign, size = linalg.slogdet(a)
    return Record("SlogdetResult", sign=sign, logabsdet=size)


def svd(a: Tensor, full_matrices: bool = True, compute_uv: bool = True) -> Record | Tensor:
    """[n, m] gives U [n, n], S [k] and Vh [m, m], where k is the lesser; without full_matrices, [n, k] and [k, m].

    >>> np.linalg.svd(ones([4, 3]), full_matrices=False)
    """
    parts = linalg.svd(a, full_matrices, compute_uv)
    return Record("SVDResult", U=parts[0], S=parts[1], Vh=parts[2]) if compute_uv else parts[0]


def qr(a: Tensor, mode: str = "reduced") -> Record | Tensor:
    """[n, m] gives Q [n, k] and R [k, m], where k is the lesser, or n if the mode is complete."""
    if mode == "raw":
        unsupported("the raw mode of qr is not supported")
    need_choice(mode, "mode", "reduced", "complete", "r")
    q, r = linalg.qr(a, mode == "complete")
    return r if mode == "r" else Record("QRResult", Q=q, R=r)


def eigh(a: Tensor, triangle: str, vectors: bool) -> Record | Tensor:
    """[..., n, n] has eigenvalues [..., n] and eigenvectors [..., n, n]."""
    need_choice(triangle.upper(), "UPLO", "L", "U")
    values, columns = linalg.eigh(a, triangle)
    return Record("EighResult", eigenvalues=values, eigenvectors=columns) if vectors else values


def eig(a: Tensor, vectors: bool) -> Record | Tensor:
    """[..., n, n] has eigenvalues [..., n] and eigenvectors [..., n, n]."""
    dtype = linalg.matrix_dtype(a, "eig")
    parts = linalg.eig(a, linalg.complex_dtype(dtype))
    if dtype == real_part(dtype) and (parts[0].data is None or not parts[0].data.imag.any()):
        parts = [build(part.shape, dtype, lambda array: array.real, part) for part in parts]
    return Record("EigResult", eigenvalues=parts[0], eigenvectors=parts[1]) if vectors else parts[0]


def matrix_rank(a: Tensor, tol: Tensor | None = None, hermitian: bool = False, *, rtol: Tensor | None = None) -> object:
    """Each matrix gives one integer."""
    if a.rank < 2:
        return element(build((), "int64", np.any, a))
    if a.count == 0:
        unsupported("the rank of an empty matrix depends on NumPy's version")
    if tol is not None and rtol is not None:
        fail("arguments", "give tol or rtol, not both", raises="ValueError")
    return linalg.matrix_rank(a, tol, hermitian, rtol)


def vector_norm(x: Tensor, axis: Axes | None, keepdims: bool, order: object) -> Tensor:
    """The axes given, or all of them, count as one vector and are removed."""
    refuse_list(axis)
    dtype = real_part(floating(x, "norm"))
    return norms.vector_norm(x, norms.known_order(order), reduced_axes(x, axis, False), keepdims, dtype)


class LinAlgError(Object):
    """What `except` names to catch a singular or misshapen matrix."""


REAL = "The result is complex if an eigenvalue is; without values it is taken to be real."

ROWS: list[Entry] = [
    Row("linalg.norm", norm, "x, ord: order = None, axis=None, keepdims=False"),
    Row("diag", diagonals.diag, "v: x, k: offset = 0"),
    Row("diagflat", diagonals.diagflat, "v: x, k: offset = 0"),
    Row("diagonal Tensor.diagonal", diagonals.diagonal, "a: x, offset=0, axis1=0, axis2=1"),
    Row("trace Tensor.trace", trace, "a: x, offset=0, axis1=0, axis2=1, dtype=None"),
    Row("triu", diagonals.triangle, "m: x, k: offset = 0", least_rank=1),
    Row("tril", diagonals.triangle, "m: x, k: offset = 0", least_rank=1, upper=False),
    Row("triu_indices", triangle_indices, "n, k=0, m=None", upper=True),
    Row("tril_indices", triangle_indices, "n, k=0, m=None", upper=False),
    Row("fill_diagonal", linalg.fill_diagonal),
    Row("linalg.inv", linalg.inv, "a: x"),
    Row("linalg.det", linalg.det, "a: x"),
    Row("linalg.slogdet", slogdet),
    Row("linalg.cholesky", linalg.cholesky, "a: x, *, upper=False"),
    Row("linalg.pinv", linalg.pinv, "a: x, rcond: rtol = None, hermitian=False, *, rtol=None"),
    Row("linalg.solve", solve),
    Row("linalg.lstsq", lstsq),
    Row("linalg.svd", svd, "a, full_matrices=True, compute_uv=True, hermitian=False"),
    Row("linalg.qr", qr),
    Row("linalg.eigh", eigh, "a, UPLO: triangle = 'L'", vectors=True),
    Row("linalg.eigvalsh", eigh, "a, UPLO: triangle = 'L'", vectors=False),
    Row("linalg.eig", eig, "a", REAL, vectors=True),
    Row("linalg.eigvals", eig, "a", REAL, vectors=False),
    Row("linalg.matrix_power", linalg.matrix_power, "a: x, n"),
    Row("linalg.matrix_rank", matrix_rank, "A: a, tol=None, hermitian=False, *, rtol=None"),
    Row("linalg.vector_norm", vector_norm, "x, *, axis=None, keepdims=False, ord: order = 2"),
    Row("linalg.matrix_norm", norm, "x, *, keepdims=False, ord: order = 'fro'", axis=(-2, -1)),
    Row("linalg.svdvals", svd, "x: a", compute_uv=False),
    Row("linalg.cond", linalg.cond),
    Member("linalg.LinAlgError", LinAlgError),
]
