"""Inverses, solvers and decompositions. The last two axes are the matrix, and the others a batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.ops.accepts import (
    need_choice,
    need_kind,
    need_rank,
    real_part,
    refuse_dtypes,
    same_dtype,
    same_size,
    several,
)
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.matmul import sides
from tensorcli.ops.norms import MATRIX_ORDERS, known_order
from tensorcli.ops.transpose import matrix_transpose
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, Size, larger, product, size_text, smaller
from tensorcli.values import (
    Array,
    DType,
    Tensor,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
    write,
)
from tensorcli.values.require import unpictured
from tensorcli.values.traits import traits

_PROBLEMS = {"cholesky": "is not positive definite", "inv": "is singular", "solve": "is singular"}


def matrix_dtype(x: Tensor, op: str) -> DType:
    """The dtype in which the matrices of `x` are factored."""
    need_rank(x, op, 2)
    if traits().half_linalg and x.dtype in ("float16", "bfloat16"):
        unsupported(f"{op} of {x.dtype} depends on the device")
    refuse_dtypes(x, op, "float16", "bfloat16")
    need_kind(x, "biufc" if traits().casts_integers else "fc", op, "cast it to a float first; NumPy does so unasked")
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
    op: str, results: Sequence[tuple[Shape, DType]], kernel: Callable[..., Any], x: Tensor, *others: Tensor | None
) -> list[Tensor]:
    """The results of a NumPy routine that may find the values of `x` unfit."""

    def guarded(*arrays: Array | None) -> object:
        try:
            found = kernel(*(a if a is None or a.dtype.kind in "fc" else a.astype(np.float64) for a in arrays))
        except np.linalg.LinAlgError:
            named, problem = operand(x), _PROBLEMS.get(op, "is singular, or holds NaN or infinity")
            fail("singular", f"{op} fails, because {named.name} {problem}", named, raises="LinAlgError", at_run=True)
        return found if isinstance(found, tuple) else (found,)

    return several(results, guarded, x, *others, work=product(x.shape) * smaller(x.shape[-1], x.shape[-min(x.rank, 2)]))


def inv(x: Tensor, of_adjoint: bool = False) -> Tensor:
    """Square matrices keep their shape.

    >>> np.linalg.inv([[1., 2.], [3., 4.]])
    """
    square_size(x, "inv")
    x = adjoint(x) if of_adjoint else x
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


def _require_tolerances(x: Tensor, *tolerances: Tensor | None) -> None:
    for tolerance in tolerances:
        if tolerance is not None and tolerance.rank > max(x.rank - 2, 0) and not traits().tolerance_adds_axes:
            unsupported("a tolerance with more axes than the batch of matrices is not supported")
        if tolerance is not None and tolerance.rank:
            require_stretch(tolerance, x.shape[:-2], "broadcast", "the batch of matrices")


def _counted(a: Array, singular: Array, atol: Array | None, rtol: Array | None) -> Any:
    """Which singular values are large enough not to count as 0."""
    absolute = np.asarray(0 if atol is None else atol)
    relative = np.where(absolute > 0, 0, np.finfo(a.dtype).eps * max(a.shape[-2:])) if rtol is None else rtol
    return singular > np.maximum(absolute, relative * singular.max(-1, initial=0))[..., None]


def _mirrored(a: Array) -> Array:
    """The symmetric matrices of which only the lower triangles are read."""
    return np.asarray(np.tril(a) + np.tril(a, -1).conj().swapaxes(-1, -2))


def pinv(
    x: Tensor, rtol: TensorOrNumber | None = None, hermitian: bool = False, atol: TensorOrNumber | None = None
) -> Tensor:
    """[..., n, m] gives [..., m, n]."""
    dtype = matrix_dtype(x, "pinv")
    if hermitian and x.count != 0:
        square_size(x, "pinv with hermitian=True")
    if rtol is None and (default := traits().pinv_tolerance) is not None:
        rtol = build((), "float64", lambda: default)
    _require_tolerances(x, atol, rtol)

    def kernel(a: Array, *tolerances: Array | None) -> Any:
        u, singular, vh = np.linalg.svd(_mirrored(a) if hermitian and a.size else a, False)
        inverses = np.where(_counted(a, singular, *tolerances), 1 / singular, 0)
        return (u * inverses[..., None, :] @ vh).conj().swapaxes(-1, -2)

    return factored("pinv", [((*x.shape[:-2], *x.shape[:-3:-1]), dtype)], kernel, x, atol, rtol)[0]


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


def adjoint(x: Tensor) -> Tensor:
    """The last two axes change places, and complex values are conjugated."""
    turned = matrix_transpose(x)
    return build(turned.shape, x.dtype, np.conj, turned) if dtypes.kind(x.dtype) == "c" else turned


def triangle_of(x: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """What a triangular solver reads of square matrices: one triangle, and with `unit` a diagonal of ones."""
    square_size(x, "a triangular solve")

    def kernel(a: Array) -> Any:
        kept = np.triu(a, int(unit)) if upper else np.tril(a, -int(unit))
        if not unit and not a.diagonal(0, -2, -1).all():
            unsupported("a triangular solve with a 0 on the diagonal is not supported")
        return kept + np.eye(a.shape[-1]) * unit

    result = build(x.shape, matrix_dtype(x, "a triangular solve"), kernel, x)
    current().converted.append((result, x))  # messages name it as they would name x
    return result


def cholesky_solve(factor: Tensor, b: Tensor, upper: bool = False) -> Tensor:
    """The factor is [..., n, n], and the right side and the result are [..., n, k]."""
    lower = adjoint(triangle_of(factor, True)) if upper else triangle_of(factor, False)
    dtype = same_dtype("cholesky_solve", factor, b)
    return unpictured(solve(adjoint(lower), solve(lower, b, False, dtype), False, dtype))


def svd(x: Tensor, full: bool, vectors: bool = True) -> list[Tensor]:
    """U, S and Vh, or S alone."""
    dtype = matrix_dtype(x, "svd")
    *batch, rows, columns = x.shape
    least = smaller(rows, columns)
    shapes = [(rows, rows if full else least), (least,), (columns if full else least, columns)]
    results = [((*batch, *shape), kind) for shape, kind in zip(shapes, (dtype, real_part(dtype), dtype))]
    if not vectors:
        return factored("svd", results[1:2], lambda a: np.linalg.svd(a, compute_uv=False), x)
    return factored("svd", results, lambda a: np.linalg.svd(a, full), x)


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
    # Two products for each bit. Integers have no fast product, and long runs of floats slow down as they underflow.
    work = 64 * product(x.shape) * x.shape[-1] * larger(n.bit_length(), 1)
    return several([(x.shape, x.dtype)], lambda a: (np.linalg.matrix_power(a, n),), x, work=work)[0]


def matrix_rank(
    x: Tensor,
    atol: TensorOrNumber | None = None,
    hermitian: bool = False,
    rtol: TensorOrNumber | None = None,
    dtype: DType = "int64",
) -> Tensor:
    """Each matrix gives one integer."""
    matrix_dtype(x, "matrix_rank")
    if hermitian:
        square_size(x, "matrix_rank with hermitian=True")
    _require_tolerances(x, atol, rtol)

    def kernel(a: Array, *tolerances: Array | None) -> Any:
        singular = np.linalg.svdvals(_mirrored(a) if hermitian else a)
        return np.sum(_counted(a, singular, *tolerances), -1)

    return factored("matrix_rank", [(x.shape[:-2], dtype)], kernel, x, atol, rtol)[0]


def cond(x: Tensor, p: object = None) -> Tensor:
    """Each matrix gives one number. An order other than 2 or -2 needs square ones."""
    order: Any = known_order(p)
    dtype = real_part(matrix_dtype(x, "cond"))
    need_choice(order, "the order", None, *MATRIX_ORDERS)
    if order not in (None, 2, -2):
        square_size(x, f"cond of order {order!r}")
    if x.count == 0:
        unsupported("the condition number of an empty matrix is not supported")
    return factored("cond", [(x.shape[:-2], dtype)], lambda a: np.linalg.cond(a, order), x)[0]


def matrix_exp(x: Tensor) -> Tensor:
    """Square matrices keep their shape."""
    square_size(x, "the matrix exponential")
    if x.dtype in ("float16", "bfloat16"):
        unsupported(f"the matrix exponential of {x.dtype} is not supported")

    def kernel(a: Array) -> Any:
        # Halved until a short Taylor series is exact, and then squared as often.
        halvings = max(int(np.frexp(np.abs(a).sum(-1).max(initial=0))[1]), 0)
        small, identity = a * np.float64(0.5**halvings), np.eye(a.shape[-1])
        result = identity
        for term in range(18, 0, -1):
            result = identity + small @ result / term
        return np.linalg.matrix_power(result, 1 << halvings)

    return factored("matrix_exp", [(x.shape, matrix_dtype(x, "the matrix exponential"))], kernel, x)[0]


def fill_diagonal(a: Tensor, val: Tensor, wrap: bool = False) -> None:
    """Changes the array itself, and gives None."""
    need_rank(a, "fill_diagonal", 2)
    for axis in range(1, a.rank) if a.rank > 2 else ():
        same_size("fill_diagonal", a, 0, a, axis)
    write(a, lambda array, values: np.fill_diagonal(array, values, wrap), val)
