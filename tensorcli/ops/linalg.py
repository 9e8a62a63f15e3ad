"""Inverses, solvers and decompositions. The last two axes are the matrix, and the others a batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.ops.accepts import in_dialect, need_kind, need_rank, real_part, refuse_dtypes, same_size, several
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.matmul import sides
from tensorcli.shapes import Shape, Size, larger, product, size_text, smaller
from tensorcli.values import Array, DType, Tensor, dtypes, fail, np, operand, require_equal, unsupported

_PROBLEMS = {"cholesky": "is not positive definite", "inv": "is singular", "solve": "is singular"}


def matrix_dtype(x: Tensor, op: str) -> DType:
    """The dtype in which the matrices of `x` are factored."""
    need_rank(x, op, 2)
    if in_dialect("tf") and x.dtype in ("float16", "bfloat16"):
        unsupported(f"{op} of {x.dtype} is not supported")
    refuse_dtypes(x, op, "float16", "bfloat16")
    need_kind(x, "biufc" if in_dialect("numpy", "bare") else "fc", op)
    return x.dtype if dtypes.is_inexact(x.dtype) else "float64"


def square_size(x: Tensor, op: str) -> Size:
    need_rank(x, op, 2)
    rows, columns = x.shape[-2:]
    size = require_equal(rows, columns)
    if size is None:
        named = operand(x)
        fail(
            "square-matrix",
            f"{op} needs a square matrix, and {named.name} has {size_text(rows)} rows and {size_text(columns)} columns",
            named,
            figure=AxesFigure(named, x.rank - 1, f"must equal axis {x.rank - 2}"),
            clash=Clash(rows, columns),
            hints=["pinv and lstsq take any matrix"] * (op in ("inv", "solve")),
            raises="LinAlgError",
        )
    return size


def factored(
    op: str, results: Sequence[tuple[Shape, DType]], kernel: Callable[..., Any], x: Tensor, *others: Tensor
) -> list[Tensor]:
    """The results of a NumPy routine that may find the values of `x` unfit."""

    def guarded(*arrays: Array) -> Any:
        try:
            found = kernel(*(a if a.dtype.kind in "fc" else a.astype(np.float64) for a in arrays))
        except np.linalg.LinAlgError:
            named, problem = operand(x), _PROBLEMS.get(op, "is singular, or holds NaN or infinity")
            fail("singular", f"{op} fails, because {named.name} {problem}", named, raises="LinAlgError", at_run=True)
        return found if isinstance(found, tuple) else (found,)

    return several(results, guarded, x, *others, work=product(x.shape) * smaller(x.shape[-1], x.shape[-min(x.rank, 2)]))


def inv(x: Tensor) -> Tensor:
    """Square matrices keep their shape.

    >>> np.linalg.inv([[1., 2.], [3., 4.]])
    """
    square_size(x, "inv")
    return factored("inv", [(x.shape, matrix_dtype(x, "inv"))], lambda a: np.linalg.inv(a), x)[0]


def det(x: Tensor) -> Tensor:
    """Each square matrix gives one number.

    >>> np.linalg.det([[1., 2.], [3., 4.]])
    """
    square_size(x, "det")
    return factored("det", [(x.shape[:-2], matrix_dtype(x, "det"))], lambda a: np.linalg.det(a), x)[0]


def slogdet(x: Tensor) -> list[Tensor]:
    square_size(x, "slogdet")
    dtype = matrix_dtype(x, "slogdet")
    results = [(x.shape[:-2], dtype), (x.shape[:-2], real_part(dtype))]
    return factored("slogdet", results, lambda a: np.linalg.slogdet(a), x)


def cholesky(x: Tensor, upper: bool = False) -> Tensor:
    """Square matrices keep their shape."""
    square_size(x, "cholesky")
    results = [(x.shape, matrix_dtype(x, "cholesky"))]
    return factored("cholesky", results, lambda a: np.linalg.cholesky(a, upper=upper), x)[0]


def pinv(x: Tensor) -> Tensor:
    """[..., n, m] gives [..., m, n]."""
    dtype = matrix_dtype(x, "pinv")
    cutoff: Any = {} if in_dialect("numpy", "bare") else {"rtol": None}
    return factored("pinv", [((*x.shape[:-2], *x.shape[:-3:-1]), dtype)], lambda a: np.linalg.pinv(a, **cutoff), x)[0]


def solve(a: Tensor, b: Tensor, vector: bool, dtype: DType) -> Tensor:
    """`b` is [..., n, k], or with `vector` [..., n]."""
    square_size(a, "solve")
    own = 1 if vector else 2
    need_rank(b, "solve", own)
    size = same_size("solve", a, -1, b, -own)
    batch = broadcast_shapes([a.shape[:-2], b.shape[:-own]], lambda: sides(a, b))

    def kernel(left: Array, right: Array) -> Array:
        return np.linalg.solve(left, right[..., None])[..., 0] if vector else np.linalg.solve(left, right)

    return factored("solve", [((*batch, size, *b.shape[b.rank + 1 - own :]), dtype)], kernel, a, b)[0]


def svd(x: Tensor, full: bool, vectors: bool = True) -> list[Tensor]:
    """U, S and Vh, or S alone."""
    dtype = matrix_dtype(x, "svd")
    *batch, rows, columns = x.shape
    least = smaller(rows, columns)
    shapes = [(rows, rows if full else least), (least,), (columns if full else least, columns)]
    results = [((*batch, *shape), kind) for shape, kind in zip(shapes, (dtype, real_part(dtype), dtype))]
    return factored("svd", results if vectors else results[1:2], lambda a: np.linalg.svd(a, full, vectors), x)


def qr(x: Tensor, full: bool) -> list[Tensor]:
    dtype = matrix_dtype(x, "qr")
    *batch, rows, columns = x.shape
    inner = rows if full else smaller(rows, columns)
    results = [((*batch, rows, inner), dtype), ((*batch, inner, columns), dtype)]
    return factored("qr", results, lambda a: np.linalg.qr(a, "complete" if full else "reduced"), x)


def eigh(x: Tensor, triangle: Any = "L") -> list[Tensor]:
    """The eigenvalues and eigenvectors of symmetric matrices."""
    size, dtype = square_size(x, "eigh"), matrix_dtype(x, "eigh")
    results = [((*x.shape[:-2], size), real_part(dtype)), (x.shape, dtype)]
    return factored("eigh", results, lambda a: np.linalg.eigh(a, triangle), x)


def complex_dtype(dtype: DType) -> DType:
    return "complex64" if dtype in ("float16", "float32", "complex64") else "complex128"


def eig(x: Tensor, dtype: DType) -> list[Tensor]:
    results = [((*x.shape[:-2], square_size(x, "eig")), dtype), (x.shape, dtype)]
    return factored("eig", results, lambda a: np.linalg.eig(a), x)


def matrix_power(x: Tensor, n: int) -> Tensor:
    """Square matrices keep their shape."""
    square_size(x, "matrix_power")
    if n < 0:
        x, n = inv(x), -n
    work = product(x.shape) * x.shape[-1] * larger(n.bit_length(), 1)
    return several([(x.shape, x.dtype)], lambda a: (np.linalg.matrix_power(a, n),), x, work=work)[0]


def matrix_rank(x: Tensor, dtype: DType = "int64") -> Tensor:
    """Each matrix gives one integer."""
    matrix_dtype(x, "matrix_rank")

    def kernel(a: Array) -> Any:
        return np.linalg.matrix_rank(a) if a.size else np.zeros(a.shape[:-2])

    return factored("matrix_rank", [(x.shape[:-2], dtype)], kernel, x)[0]
