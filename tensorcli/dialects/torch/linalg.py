"""PyTorch's diagonals, norms and `linalg`."""

from __future__ import annotations

from math import inf

from tensorcli.dialects.registry import resolve
from tensorcli.dialects.rows import Row
from tensorcli.ops import diagonals, linalg, norms
from tensorcli.ops.accepts import (
    need_at_least,
    need_choice,
    need_kind,
    need_rank,
    real_part,
    refuse_dtypes,
    same_dtype,
    summed,
)
from tensorcli.ops.axes import axes_of
from tensorcli.ops.reductions import need_elements, reduced_axes
from tensorcli.ops.transpose import matrix_transpose
from tensorcli.ops.types import Axes
from tensorcli.values import DType, Record, Tensor, absent, build, dtypes, fail, np, unsupported


def _norm_dtype(x: Tensor, dtype: DType | None) -> DType:
    need_kind(x, "fc", "norm", "convert it with .float() first")
    if (
        dtype is not None
        and dtype != x.dtype
        and (not dtypes.is_inexact(dtype) or dtypes.itemsize(dtype) <= dtypes.itemsize(x.dtype))
    ):
        fail("dtype", f"a norm cannot narrow {x.dtype} to {dtype}")
    return real_part(dtype or x.dtype)


def vector_norm(x: Tensor, order: object, dim: Axes | None, keepdim: bool, dtype: DType | None) -> Tensor:
    """The dims given, or all of them, count as one vector and are removed."""
    axes, order = reduced_axes(x, dim), norms.known_order(order)
    if isinstance(order, int | float) and (order < 0 or order == inf):
        need_elements(x, axes, "this norm")
    return norms.vector_norm(x, order, axes, keepdim, _norm_dtype(x, dtype))


def matrix_norm(x: Tensor, order: object, dim: Axes, keepdim: bool, dtype: DType | None) -> Tensor:
    """The two dims are removed."""
    order, result = norms.known_order(order), _norm_dtype(x, dtype)
    if order in ("nuc", 2, -2):
        refuse_dtypes(absent((), result), "this norm", "float16", "bfloat16")
    if x.count == 0:
        unsupported("the norm of an empty matrix is not supported")
    return norms.matrix_norm(x, order, axes_of(x, dim), keepdim, result)


def linalg_norm(x: Tensor, order: object, dim: Axes | None, keepdim: bool, dtype: DType | None) -> Tensor:
    """One dim is a vector and two are a matrix; they are removed. By default it is the length of everything."""
    axes = tuple(range(x.rank)) if dim is None else dim
    if (order is None and (dim is None or len(axes) in (1, 2))) or (len(axes) == 1 and not isinstance(order, str)):
        return vector_norm(x, 2 if order is None else order, dim, keepdim, dtype)
    return matrix_norm(x, order, axes, keepdim, dtype)


def norm(x: Tensor, p: object, dim: Axes | None, keepdim: bool, dtype: DType | None) -> Tensor:
    """The dims given, or all of them, count as one vector and are removed."""
    if p == "nuc":
        return matrix_norm(x, p, tuple(range(x.rank)) if dim is None else dim, keepdim, dtype)
    if p == "fro" and dim is not None and len(dim) > 2:
        return matrix_norm(x, p, dim, keepdim, dtype)
    return vector_norm(x, 2 if p is None or p == "fro" else p, dim, keepdim, dtype)


def dist(x: Tensor, other: Tensor, p: object = 2) -> Tensor:
    """A scalar: the norm of the difference."""
    return vector_norm(resolve("torch.sub")(x, other), p, None, False, None)


def trace(x: Tensor) -> Tensor:
    """A matrix gives a scalar."""
    need_rank(x, "trace", 2, 2)
    refuse_dtypes(x, "trace", "bool")
    return diagonals.trace(x, 0, 0, 1, summed(x, "trace"))


def triangle_indices(row: int, col: int, offset: int, dtype: DType | None, upper: bool) -> Tensor:
    """[2, n]: the row and the column of each element of the triangle."""
    need_at_least(min(row, col), 0, "a size")
    return diagonals.triangle_indices(row, col, offset, upper, dtype or "int64")


def solve(a: Tensor, b: Tensor) -> Tensor:
    """A is [..., n, n], and B is [n], [..., n] or [..., n, k]. The result is like B."""
    linalg.matrix_dtype(a, "solve")
    return linalg.solve(a, b, b.rank == 1 or b.shape == a.shape[:-1], same_dtype("solve", a, b))


def slogdet(x: Tensor) -> Record:
    """(sign, logabsdet): each square matrix gives one number of each."""
    sign, size = linalg.slogdet(x)
    return Record("torch.return_types.linalg_slogdet", sign=sign, logabsdet=size)


def logdet(x: Tensor) -> Tensor:
    """Each square matrix gives one number."""
    sign, size = linalg.slogdet(x)
    return build(size.shape, size.dtype, lambda signs, sizes: np.where(signs < 0, np.nan, sizes), sign, size)


def svd(x: Tensor, full_matrices: bool = True) -> Record:
    """[n, m] gives U [n, n], S [k] and Vh [m, m], where k is the lesser; without full_matrices, [n, k] and [k, m]."""
    u, s, vh = linalg.svd(x, full_matrices)
    return Record("torch.return_types.linalg_svd", U=u, S=s, Vh=vh)


def old_svd(x: Tensor, some: bool = True) -> Record:
    """[n, m] gives U [n, k], S [k] and V [m, k], where k is the lesser."""
    u, s, vh = linalg.svd(x, not some)
    return Record("torch.return_types.svd", U=u, S=s, V=matrix_transpose(vh))


def svdvals(x: Tensor) -> Tensor:
    """[..., n, m] gives [..., k], where k is the lesser."""
    return linalg.svd(x, False, False)[0]


def qr(x: Tensor, mode: str = "reduced") -> Record:
    """[n, m] gives Q [n, k] and R [k, m], where k is the lesser, or n if the mode is complete."""
    need_choice(mode, "mode", "reduced", "complete", "r")
    q, r = linalg.qr(x, mode == "complete")
    return Record("torch.return_types.linalg_qr", Q=build((0,), q.dtype, list) if mode == "r" else q, R=r)


def eig(x: Tensor, vectors: bool, triangle: str | None = None) -> Record | Tensor:
    """[..., n, n] has eigenvalues [..., n] and eigenvectors [..., n, n]."""
    need_choice(triangle, "UPLO", None, "L", "U")
    dtype = linalg.complex_dtype(linalg.matrix_dtype(x, "eig"))
    values, columns = linalg.eig(x, dtype) if triangle is None else linalg.eigh(x, triangle)
    return Record("torch.return_types.linalg_eig", eigenvalues=values, eigenvectors=columns) if vectors else values


def matrix_power(x: Tensor, n: int) -> Tensor:
    """Square matrices keep their shape."""
    need_kind(x, "iufc" if n > 1 else "biufc", "matrix_power")
    return linalg.matrix_power(x, n)


NORM = "dim=None, keepdim=False, *, dtype=None"
INDICES = "row, col, offset=0, *, dtype=None, device: _ = None"

ROWS = [
    Row("norm Tensor.norm", norm, "input: x, p='fro', dim=None, keepdim=False, *, out=None, dtype=None"),
    Row("linalg.norm", linalg_norm, f"input: x, ord: order = None, {NORM}"),
    Row("linalg.vector_norm", vector_norm, f"x, ord: order = 2, {NORM}"),
    Row("linalg.matrix_norm", matrix_norm, "input: x, ord: order = 'fro', dim=(-2, -1), keepdim=False, *, dtype=None"),
    Row("dist Tensor.dist", dist, "input: x, other, p=2"),
    Row("cdist", norms.cdist, "x1: a, x2: b, p=2.0, compute_mode: _ = None"),
    Row("diag Tensor.diag", diagonals.diag, "input: x, diagonal: offset = 0"),
    Row("diagflat Tensor.diagflat", diagonals.diagflat, "input: x, offset=0"),
    Row("diag_embed Tensor.diag_embed", diagonals.embed, "input: x, offset=0, dim1: axis1 = -2, dim2: axis2 = -1"),
    Row("diagonal Tensor.diagonal", diagonals.diagonal, "input: x, offset=0, dim1: axis1 = 0, dim2: axis2 = 1"),
    Row("linalg.diagonal", diagonals.diagonal, "A: x, *, offset=0, dim1: axis1 = -2, dim2: axis2 = -1"),
    Row("trace Tensor.trace", trace, "input: x"),
    Row("triu Tensor.triu", diagonals.triangle, "input: x, diagonal: offset = 0"),
    Row("tril Tensor.tril", diagonals.triangle, "input: x, diagonal: offset = 0", upper=False),
    Row("triu_indices", triangle_indices, INDICES, upper=True),
    Row("tril_indices", triangle_indices, INDICES, upper=False),
    Row("linalg.inv inverse Tensor.inverse", linalg.inv, "A: x"),
    Row("linalg.det det Tensor.det", linalg.det, "A: x"),
    Row("linalg.slogdet slogdet Tensor.slogdet", slogdet, "A: x"),
    Row("logdet Tensor.logdet", logdet, "input: x"),
    Row("linalg.cholesky", linalg.cholesky, "input: x, *, upper=False"),
    Row("linalg.pinv pinverse Tensor.pinverse", linalg.pinv, "input: x"),
    Row("linalg.solve", solve, "A: a, B: b"),
    Row("linalg.svd", svd, "A: x, full_matrices=True"),
    Row("svd Tensor.svd", old_svd, "input: x, some=True, compute_uv=True", "Gives V, where linalg.svd gives Vh."),
    Row("linalg.svdvals", svdvals, "A: x"),
    Row("linalg.qr", qr, "A: x, mode='reduced'"),
    Row("linalg.eig", eig, "input: x", vectors=True),
    Row("linalg.eigvals", eig, "input: x", vectors=False),
    Row("linalg.eigh", eig, "input: x, UPLO: triangle = 'L'", vectors=True),
    Row("linalg.eigvalsh", eig, "input: x, UPLO: triangle = 'L'", vectors=False),
    Row("linalg.matrix_power matrix_power Tensor.matrix_power", matrix_power, "input: x, n"),
    Row("linalg.matrix_rank", linalg.matrix_rank, "input: x"),
]
