"""PyTorch's diagonals, norms and `linalg`."""

from __future__ import annotations

from math import inf

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.elementwise import in_place
from tensorcli.ops import diagonals, linalg, norms
from tensorcli.ops.accepts import (
    need_at_least,
    need_choice,
    need_kind,
    need_rank,
    real_part,
    refuse_dtypes,
    same_dtype,
    same_size,
    summed,
)
from tensorcli.ops.axes import axes_of, axis_of
from tensorcli.ops.matmul import matmul
from tensorcli.ops.nn.norms import shortened
from tensorcli.ops.reductions import need_elements, reduced_axes
from tensorcli.ops.reshape import unsqueeze
from tensorcli.ops.split import select
from tensorcli.ops.transpose import matrix_transpose
from tensorcli.ops.types import Axes, TensorOrNumber
from tensorcli.shapes import Size, less, size_text, smaller
from tensorcli.values import DType, Record, Tensor, absent, build, dtypes, fail, np, operand, unsupported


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
    if dtype not in (None, "int32", "int64"):
        fail("dtype", f"indices are int32 or int64, not {dtype}")
    return diagonals.triangle_indices(row, col, offset, upper, dtype or "int64")


def solve(a: Tensor, b: Tensor, left: bool = True) -> Tensor:
    """A is [..., n, n], and B is [n], [..., n] or [..., n, k]; with left=False, [..., k, n]. The result is like B."""
    linalg.matrix_dtype(a, "solve")
    vector, dtype = b.rank == 1 or b.shape == a.shape[:-1], same_dtype("solve", a, b)
    if vector and not left:
        fail("arguments", "with left=False, B must hold matrices, and it is read as vectors", operand(b))
    return linalg.solve(a, b, vector, dtype) if left else _from_right(a, b, dtype)


def _from_right(a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    need_rank(b, "solve", 2)
    same_size("solve", a, -2, b, -1)
    return matrix_transpose(linalg.solve(matrix_transpose(a), matrix_transpose(b), False, dtype))


def solve_triangular(a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    """A is [..., n, n], and B is [..., n, k]; with left=False, [..., k, n]. The result is like B."""
    if a.dtype != b.dtype:
        unsupported("a triangular solve of two dtypes is not supported")
    half = linalg.triangle_of(a, upper, unitriangular)
    return linalg.solve(half, b, False, a.dtype) if left else _from_right(half, b, a.dtype)


def lstsq(a: Tensor, b: Tensor, rcond: TensorOrNumber | None = None) -> Record:
    """A [..., n, m] and B [..., n] or [..., n, k] give a solution with m in place of n."""
    dtype = linalg.matrix_dtype(a, "lstsq")
    need_rank(b, "lstsq", a.rank - 1, a.rank)
    vector = b.rank < a.rank
    if a.shape[:-2] != b.shape[: a.rank - 2]:
        unsupported("lstsq is supported for operands of one batch shape")
    same_size("lstsq", a, -2, b, -2 + vector)
    solution = matmul(linalg.pinv(a, rcond), unsqueeze(b, -1) if vector else b)
    nothing = [build((0,), real_part(dtype), list) for _ in range(2)]
    return Record(
        "torch.return_types.linalg_lstsq",
        solution=select(solution, -1, 0) if vector else solution,
        residuals=nothing[0],
        rank=linalg.matrix_rank(a, rtol=rcond),
        singular_values=nothing[1],
    )


def low_rank(x: Tensor, q: Size | None, pca: bool) -> tuple[Tensor, ...]:
    """[..., n, m] gives U [..., n, q], S [..., q] and V [..., m, q]. They are random, and have no values."""
    dtype = linalg.matrix_dtype(x, "a low-rank decomposition")
    *batch, rows, columns = x.shape
    most = smaller(rows, columns)
    if pca and q is not None and less(most, q):
        message = f"q is {size_text(q)}, and {operand(x).name} has at most {size_text(most)} components"
        fail("value", message, operand(x), clash=Clash(q, most, "at-most"), raises="ValueError")
    kept = smaller(6 if q is None else q, most)
    need_at_least(kept, 0, "q")
    parts = (((rows, kept), dtype), ((kept,), real_part(dtype)), ((columns, kept), dtype))
    return tuple(absent((*batch, *shape), kind, "random") for shape, kind in parts)


def renorm(x: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """The shape stays, and each slice along the dim is shortened to a norm of at most maxnorm."""
    need_rank(x, "renorm", 2)
    if p <= 0 or maxnorm < 0:
        fail("value", f"renorm needs p above 0 and maxnorm at least 0, not {p:g} and {maxnorm:g}")
    along, dtype = axis_of(x, dim), need_kind(x, "fc", "renorm")
    others = tuple(axis for axis in range(x.rank) if axis != along)
    need_elements(x, others * (p == inf), "renorm")
    return build(x.shape, dtype, lambda a: shortened(a, p, others, maxnorm), x)


def fill_diagonal(x: Tensor, fill_value: TensorOrNumber, wrap: bool = False) -> Tensor:
    """In place. With more than two dims, all must be equal."""
    need_rank(fill_value, "the value of fill_diagonal_", 0, 0)
    linalg.fill_diagonal(x, fill_value, wrap)
    return x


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
    Row("linalg.pinv", linalg.pinv, "input: x, rcond: rtol = None, hermitian=False, *, atol=None, rtol=None"),
    Row("pinverse Tensor.pinverse", linalg.pinv, "input: x, rcond: rtol = 1e-15"),
    Row("linalg.solve", solve, "A: a, B: b, *, left=True"),
    Row("linalg.svd", svd, "A: x, full_matrices=True, *, driver=None"),
    Row("svd Tensor.svd", old_svd, "input: x, some=True, compute_uv=True", "Gives V, where linalg.svd gives Vh."),
    Row("linalg.svdvals", svdvals, "A: x"),
    Row("linalg.qr", qr, "A: x, mode='reduced'"),
    Row("linalg.eig", eig, "input: x", vectors=True),
    Row("linalg.eigvals", eig, "input: x", vectors=False),
    Row("linalg.eigh", eig, "input: x, UPLO: triangle = 'L'", vectors=True),
    Row("linalg.eigvalsh", eig, "input: x, UPLO: triangle = 'L'", vectors=False),
    Row("linalg.matrix_power matrix_power Tensor.matrix_power", matrix_power, "input: x, n"),
    Row(
        "linalg.matrix_rank", linalg.matrix_rank, "input: x, tol: atol = None, hermitian=False, *, atol=None, rtol=None"
    ),
    Row("cholesky Tensor.cholesky", linalg.cholesky, "input: x, upper=False"),
    Row("cholesky_solve Tensor.cholesky_solve", linalg.cholesky_solve, "input: b, input2: factor, upper=False"),
    Row("linalg.solve_triangular", solve_triangular, "input: a, B: b, *, upper, left=True, unitriangular=False"),
    Row("linalg.lstsq", lstsq, "input: a, b, rcond=None, *, driver=None"),
    Row("linalg.cond", linalg.cond, "input: x, p=None"),
    Row("linalg.matrix_exp matrix_exp Tensor.matrix_exp", linalg.matrix_exp, "input: x"),
    Row("pca_lowrank", low_rank, "A: x, q=None, center: _ = True, niter: _ = 2", pca=True),
    Row("svd_lowrank", low_rank, "A: x, q=6, niter: _ = 2", pca=False),
    Row("renorm Tensor.renorm", renorm, "input: x, p, dim, maxnorm"),
    Row("Tensor.triu_", in_place(diagonals.triangle), "input: x, diagonal: offset = 0"),
    Row("Tensor.tril_", in_place(diagonals.triangle), "input: x, diagonal: offset = 0", upper=False),
    Row("Tensor.fill_diagonal_", fill_diagonal, "input: x, fill_value, wrap=False"),
]
