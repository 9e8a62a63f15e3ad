"""TensorFlow's diagonals, norms and `linalg`."""

from __future__ import annotations

from math import inf
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.ops import diagonals, linalg, norms
from tensorcli.ops.accepts import need_kind, need_rank, real_part, refuse_dtypes, same_dtype, same_shape, same_size
from tensorcli.ops.axes import axes_of
from tensorcli.ops.matmul import matmul
from tensorcli.ops.nn.windows import numbers
from tensorcli.ops.transpose import matrix_transpose
from tensorcli.ops.types import Axes, LoneAxis
from tensorcli.shapes import Size, larger, less, shape_text, size_text
from tensorcli.values import Array, DType, Failure, Record, Tensor, build, fail, np, operand, unsupported

UNFIT = ("bool", "string", "bfloat16", "int8", "int16", "uint8", "uint16", "uint32", "uint64")


def norm(x: Tensor, order: object, axis: Axes | None, keepdims: bool) -> Tensor:
    """One axis is a vector and two are a matrix; they are removed. Without any, everything is one vector."""
    order = norms.known_order(order)
    rootless = order in (1, inf)
    dtype = need_kind(x, "ifc" if rootless else "fc", "norm", "cast it to a float first; NumPy does so unasked")
    if x.count == 0 and (order == inf or (order in (1, 2) and axis is not None and len(axis) == 2)):
        unsupported("this norm of an empty tensor is not supported")
    if axis is not None and len(axis) != 2 and not isinstance(axis, LoneAxis):
        fail("arguments", "the axis of tf.norm is one integer, or a pair of them", raises="ValueError")
    axes = tuple(range(x.rank)) if axis is None else axes_of(x, axis)
    if axis is not None and len(axes) != 1:
        if order not in ("euclidean", "fro", 1, 2, inf):
            fail("value", f"a matrix has no norm of order {order!r}", raises="ValueError")
        return norms.matrix_norm(x, "fro" if order == "euclidean" else order, axes, keepdims, dtype)
    if isinstance(order, int | float) and order <= 0:
        fail("value", f"the order of a norm must be above 0, not {order}", raises="ValueError")
    return norms.vector_norm(x, 2 if order == "euclidean" else order, axes, keepdims, dtype)


def _need_diagonal(x: Tensor, offset: int) -> None:
    size = x.shape[-1 if offset > 0 else -2]
    if offset and less(abs(offset), size) is False:
        named = operand(x)
        fail("index-range", f"{named.name} has no diagonal {offset}: that side is {size_text(size)} long", named)


def _one_offset(k: Axes) -> int:
    return k[0] if len(k) == 1 else unsupported("a band of several diagonals is not supported")


def diag(x: Tensor, k: Axes, num_rows: Size, num_cols: Size, padding_value: Tensor) -> Tensor:
    """[..., n] becomes the diagonal of [..., n, n], or of [..., num_rows, num_cols]."""
    offset = _one_offset(k)
    if num_rows == num_cols == -1 and isinstance(padding_value.literal, int) and padding_value.literal == 0:
        return diagonals.embed(x, offset)
    need_rank(x, "a diagonal", 1)
    need_rank(padding_value, "padding_value", 0, 0)
    least = x.shape[-1] + max(-offset, 0), x.shape[-1] + max(offset, 0)
    sides: Any = [fewest if asked == -1 else asked for asked, fewest in zip((num_rows, num_cols), least)]
    sides = [larger(*least)] * 2 if num_rows == num_cols == -1 else sides
    if any(map(less, sides, least)) or all(map(less, least, sides)):
        named = operand(x)
        message = f"diagonal {offset} of {shape_text(sides)} is not {size_text(x.shape[-1])} long, as {named.name} is"
        fail("shape-mismatch", message, named)
    shape = (*x.shape[:-1], *sides)
    blank = build(
        shape, same_dtype("diag", x, padding_value), lambda rest: np.broadcast_to(rest, numbers(shape)), padding_value
    )
    return _with_diagonal(blank, x, offset)


def diag_part(x: Tensor, k: Axes = (0,)) -> Tensor:
    """[..., n, m] gives its diagonal, [..., min(n, m)]."""
    line = diagonals.diagonal(x, _one_offset(k), -2, -1)
    _need_diagonal(x, k[0])
    return line


def _with_diagonal(x: Tensor, diagonal: Tensor, offset: int) -> Tensor:
    def kernel(a: Array, line: Array) -> Array:
        result, steps = a.copy(), np.arange(line.shape[-1])
        result[..., steps + max(-offset, 0), steps + max(offset, 0)] = line
        return result

    return build(x.shape, same_dtype("set_diag", x, diagonal), kernel, x, diagonal)


def set_diag(x: Tensor, diagonal: Tensor, k: Axes = (0,)) -> Tensor:
    """The shape stays. The new diagonal has the shape of the old one."""
    same_shape("set_diag", diag_part(x, k), diagonal)
    return _with_diagonal(x, diagonal, k[0])


def tensor_diag(x: Tensor) -> Tensor:
    """The shape is written twice: [n] becomes the diagonal of [n, n]."""
    need_rank(x, "diag", 1)
    refuse_dtypes(x, "diag", *UNFIT)
    return build(x.shape * 2, x.dtype, lambda a: np.diagflat(a).reshape(a.shape * 2), x)


def tensor_diag_part(x: Tensor) -> Tensor:
    """A shape that is written twice is halved: [n, n] gives its diagonal, [n]."""
    refuse_dtypes(x, "diag_part", *UNFIT)
    need_rank(x, "diag_part", max(x.rank + x.rank % 2, 2))
    shape: Any = [same_size("diag_part", x, axis, x, axis + x.rank // 2) for axis in range(x.rank // 2)]
    return build(shape, x.dtype, lambda a: a.reshape([np.prod(shape)] * 2).diagonal().reshape(shape), x)


def band_part(x: Tensor, num_lower: Size, num_upper: Size) -> Tensor:
    """The shape stays. So many diagonals are kept below and above the main one, or all for a negative number."""
    need_rank(x, "band_part", 2)
    for count, size in zip((num_lower, num_upper), x.shape[-2:]):
        if less(size, count):
            named = operand(x)
            message = f"{count} diagonals are asked for, and that side of {named.name} is {size_text(size)} long"
            fail("index-range", message, named, at_run=True)
    return diagonals.band(x, None if less(num_lower, 0) else -num_lower, None if less(num_upper, 0) else num_upper)


def trace(x: Tensor) -> Tensor:
    """The last two axes are removed: each element is the sum of a diagonal."""
    return diagonals.trace(x, 0, -2, -1, need_kind(x, "iufc", "trace"))


def _require_one_batch(op: str, a: Tensor, b: Tensor) -> DType:
    linalg.matrix_dtype(a, op)
    need_rank(b, op, a.rank, a.rank, "a vector needs a last axis of 1 here; NumPy and PyTorch take it as it is")
    for axis in range(a.rank - 2):
        same_size(op, a, axis, b, axis)
    return same_dtype(op, a, b)


def solve(a: Tensor, b: Tensor, adjoint: bool = False) -> Tensor:
    """The matrix is [..., n, n], and the right side and the result are [..., n, k]."""
    dtype = _require_one_batch("solve", a, b)
    return linalg.solve(linalg.adjoint(a) if adjoint else a, b, False, dtype)


def triangular_solve(a: Tensor, b: Tensor, lower: bool, adjoint: bool) -> Tensor:
    """The matrix is [..., n, n], and the right side and the result are [..., n, k]. Leading axes broadcast."""
    half = linalg.triangle_of(a, not lower)
    return linalg.solve(linalg.adjoint(half) if adjoint else half, b, False, same_dtype("triangular_solve", a, b))


def lstsq(a: Tensor, b: Tensor) -> Tensor:
    """[..., n, m] and [..., n, k] give [..., m, k]."""
    if a.rank != b.rank or a.shape[:-2] != b.shape[:-2]:
        unsupported("lstsq is supported for operands of one batch shape")
    if {a.dtype, b.dtype} == {"float32", "bfloat16"}:
        unsupported("lstsq of float32 with bfloat16 is not supported")
    _require_one_batch("lstsq", a, b)
    same_size("lstsq", a, -2, b, -2)
    return matmul(linalg.pinv(a), b)


def logdet(x: Tensor) -> Tensor:
    """Each positive definite matrix gives one number."""
    factor = cholesky(x)
    return build(x.shape[:-2], real_part(x.dtype), lambda a: 2 * np.log(a.diagonal(0, -2, -1).real).sum(-1), factor)


def normalize(x: Tensor, order: object, axis: Axes | None) -> tuple[Tensor, Tensor]:
    """(the tensor divided by its norm, the norm). The norm keeps the axes, with a size of 1."""
    length = norm(x, order, axis, True)
    return resolve("tensorflow.truediv")(x, length), length


def cholesky(x: Tensor) -> Tensor:
    """Square matrices keep their shape."""
    try:
        return linalg.cholesky(x)
    except Failure as failure:
        if failure.diagnostic.code == "singular":
            unsupported("cholesky of a matrix that is not positive definite is not supported")
        raise


def slogdet(x: Tensor) -> Record:
    """(sign, log_abs_determinant): each square matrix gives one number of each."""
    sign, size = linalg.slogdet(x)
    return Record("LogMatrixDeterminant", sign=sign, log_abs_determinant=size)


def svd(x: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Tensor | tuple[Tensor, ...]:
    """[n, m] gives s [k], u [n, k] and v [m, k], where k is the lesser."""
    parts = linalg.svd(x, full_matrices, compute_uv)
    return (parts[1], parts[0], matrix_transpose(parts[2])) if compute_uv else parts[0]


def qr(x: Tensor, full_matrices: bool = False) -> Record:
    """[n, m] gives q [n, k] and r [k, m], where k is the lesser, or n with full_matrices."""
    q, r = linalg.qr(x, full_matrices)
    return Record("Qr", q=q, r=r)


def eig(x: Tensor, symmetric: bool, vectors: bool) -> Tensor | tuple[Tensor, ...]:
    """[..., n, n] has eigenvalues [..., n] and eigenvectors [..., n, n]."""
    parts = linalg.eigh(x) if symmetric else linalg.eig(x, linalg.complex_dtype(linalg.matrix_dtype(x, "eig")))
    return tuple(parts) if vectors else parts[0]


NAME = "name: _ = None"
INPUT = f"input: x, {NAME}"
TENSOR = f"tensor: x, {NAME}"

ROWS = [
    Row(
        "norm linalg.norm",
        norm,
        f"tensor: x, ord: order = 'euclidean', axis=None, keepdims=None, {NAME}, keep_dims: keepdims = None",
    ),
    Row(
        "linalg.diag compat.v1.matrix_diag",
        diag,
        f"diagonal: x, {NAME}, k=0, num_rows=-1, num_cols=-1, padding_value=0, align: _ = None",
    ),
    Row(
        "linalg.diag_part compat.v1.matrix_diag_part", diag_part, f"{INPUT}, k=0, padding_value: _ = 0, align: _ = None"
    ),
    Row("linalg.set_diag compat.v1.matrix_set_diag", set_diag, f"input: x, diagonal, {NAME}, k=0, align: _ = None"),
    Row("linalg.tensor_diag compat.v1.diag", tensor_diag, f"diagonal: x, {NAME}"),
    Row("linalg.tensor_diag_part compat.v1.diag_part", tensor_diag_part, INPUT),
    Row("linalg.band_part compat.v1.matrix_band_part", band_part, f"input: x, num_lower, num_upper, {NAME}"),
    Row("linalg.trace compat.v1.trace", trace, f"x, {NAME}"),
    Row("linalg.inv compat.v1.matrix_inverse", linalg.inv, f"input: x, adjoint: of_adjoint = False, {NAME}"),
    Row("linalg.det compat.v1.matrix_determinant", linalg.det, INPUT),
    Row("linalg.slogdet", slogdet, INPUT),
    Row("linalg.cholesky compat.v1.cholesky", cholesky, INPUT),
    Row("linalg.pinv", linalg.pinv, f"a: x, rcond: rtol = None, validate_args: _ = False, {NAME}"),
    Row("linalg.solve compat.v1.matrix_solve", solve, f"matrix: a, rhs: b, adjoint=False, {NAME}"),
    Row(
        "linalg.svd compat.v1.svd",
        svd,
        f"tensor: x, full_matrices=False, compute_uv=True, {NAME}",
        "Gives (s, u, v), where NumPy gives (U, S, Vh).",
    ),
    Row("linalg.qr compat.v1.qr", qr, f"input: x, full_matrices=False, {NAME}"),
    Row("linalg.eigh compat.v1.self_adjoint_eig", eig, TENSOR, symmetric=True, vectors=True),
    Row("linalg.eigvalsh compat.v1.self_adjoint_eigvals", eig, TENSOR, symmetric=True, vectors=False),
    Row("linalg.eig eig", eig, TENSOR, symmetric=False, vectors=True),
    Row("linalg.eigvals eigvals", eig, TENSOR, symmetric=False, vectors=False),
    Row(
        "linalg.matrix_rank",
        linalg.matrix_rank,
        f"a: x, tol: atol = None, validate_args: _ = False, {NAME}",
        dtype="int32",
    ),
    Row("linalg.adjoint", linalg.adjoint, f"matrix: x, {NAME}"),
    Row(
        "linalg.triangular_solve compat.v1.matrix_triangular_solve",
        triangular_solve,
        f"matrix: a, rhs: b, lower=True, adjoint=False, {NAME}",
    ),
    Row("linalg.cholesky_solve compat.v1.cholesky_solve", linalg.cholesky_solve, f"chol: factor, rhs: b, {NAME}"),
    Row(
        "linalg.lstsq compat.v1.matrix_solve_ls",
        lstsq,
        f"matrix: a, rhs: b, l2_regularizer=0.0, fast: _ = True, {NAME}",
    ),
    Row("linalg.logdet", logdet, f"matrix: x, {NAME}"),
    Row(
        "linalg.expm",
        linalg.matrix_exp,
        INPUT,
        "In float32 the values are exact, where TensorFlow's may be off by 0.3%.",
    ),
    Row("linalg.normalize", normalize, f"tensor: x, ord: order = 'euclidean', axis=None, {NAME}"),
]
