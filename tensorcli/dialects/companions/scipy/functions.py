"""SciPy's elementwise functions, and the few others that models use."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.companions.models import ignored
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn.checks import per_axis
from tensorcli.ops.types import Axes
from tensorcli.shapes import Size, symbol
from tensorcli.values import Tensor, absent, build, current, np, unsupported
from tensorcli.values.building import Kernel


def _float(x: Tensor) -> str:
    """SciPy has kernels for two widths of float, and what becomes of a narrower dtype depends on the function."""
    if x.dtype not in ("float32", "float64", "int32", "int64"):
        unsupported(f"this function of SciPy is not supported for {x.dtype}")
    return "float32" if x.dtype == "float32" else "float64"


def _expit(x: Tensor) -> Tensor:
    """Keeps the shape."""
    return build(x.shape, _float(x), lambda array: 1 / (1 + np.exp(-1.0 * array)), x)


def _elementwise(x: Tensor) -> Tensor:
    """Keeps the shape."""
    if any(isinstance(given, Tensor) and given.dialect is not x.dialect for _, given in current().converted):
        unsupported("this function of SciPy is supported for NumPy's arrays")
    return absent(x.shape, _float(x))


def _standardised(a: Tensor, axis: Axes | None) -> Tensor:
    """Keeps the shape."""
    axes_of(a, axis or ())
    return _elementwise(a)


def _paired(x: Tensor, y: Tensor) -> Tensor:
    """The arguments broadcast."""
    if _float(x) != _float(y):
        unsupported("this function of SciPy is supported for one width of float at a time")
    return absent(broadcast(x, y), _float(x))


def _logsumexp(a: Tensor, axis: Axes | None = None, keepdims: bool = False) -> Any:
    """Removes the axes, or with `keepdims` leaves them as 1."""
    shape = resolve("numpy.sum")(absent(a.shape, a.dtype), axis=axis, keepdims=keepdims).shape
    reduce: Kernel = np.logaddexp.reduce
    return build(shape, _float(a), lambda array: reduce(array * 1.0, axis, keepdims=keepdims), a)


def _softmax(x: Tensor, axis: Axes | None = None, *, log: bool) -> Tensor:
    """Keeps the shape. Without an axis, all the elements add up to 1."""
    axes = None if axis is None else axes_of(x, axis)

    def kernel(array: Any) -> Any:
        logs = array - np.logaddexp.reduce(array * 1.0, axes, keepdims=True)
        return logs if log else np.exp(logs)

    return build(x.shape, _float(x), kernel, x)


def _filtered(input: Tensor, amounts: object = None) -> Tensor:
    """Keeps the shape."""
    if isinstance(amounts, list | tuple):
        per_axis(amounts, input.rank, "the filter")
    return absent(input.shape, input.dtype)


def _distances(XA: Tensor, XB: Tensor) -> Tensor:
    """[m, k] and [n, k] give [m, n]."""
    for points in (XA, XB):
        need_rank(points, "cdist", 2, 2)
    return absent(resolve("numpy.matmul")(XA, resolve("numpy.transpose")(XB)).shape, "float64")


def _as_numpy(a: Tensor, *, name: str, further: tuple[object, ...] = ()) -> Any:
    """As NumPy's function of this name."""
    if a.rank > 2 or _float(a) != a.dtype:
        unsupported("this function of SciPy is supported for one matrix of floats")
    return resolve(f"numpy.linalg.{name}")(a, *further)


def _solve(a: Tensor, b: Tensor) -> Any:
    """As np.linalg.solve."""
    return _as_numpy(a, name="solve", further=(b,))


def _norm(a: Tensor, ord: object = None, axis: object = None, keepdims: object = False) -> Any:
    """As np.linalg.norm."""
    return resolve("numpy.linalg.norm")(a, ord, axis, keepdims)


def _svd(a: Tensor, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """As np.linalg.svd."""
    return _as_numpy(a, name="svd", further=(full_matrices, compute_uv))


def _next_fast_len(target: Size) -> Size:
    """The least number from `target` on whose only prime factors are 2, 3 and 5."""
    if not isinstance(target, int):
        return target + symbol(None, 0)
    if not 0 < target < 1 << 40:
        unsupported(f"next_fast_len of {target} is not supported")
    odd = (3**threes * 5**fives for threes in range(27) for fives in range(19))
    return int(min(part << ((int(target) - 1) // part).bit_length() for part in odd))


_ELEMENTWISE = "logit erf erfc erfinv gamma gammaln digamma entr log_expit"
_BORDER = ignored("mode cval")

ROWS: list[Entry] = [
    Row("special.expit", _expit),
    Row("special.softmax", _softmax, "x, axis=None", log=False),
    Row("special.log_softmax", _softmax, "x, axis=None", log=True),
    Row("special.logsumexp misc.logsumexp", _logsumexp, "a, axis=None, b=None, keepdims=False"),
    Row(" ".join(f"special.{name}" for name in _ELEMENTWISE.split()), _elementwise),
    Row("special.xlogy special.rel_entr", _paired),
    Row("stats.zscore", _standardised, "a, axis=0, ddof: _ = 0"),
    Row(
        "ndimage.gaussian_filter",
        _filtered,
        f"input, sigma: amounts, order: _ = 0, output=None, {_BORDER}, truncate: _ = 4",
    ),
    Row(
        "ndimage.median_filter", _filtered, f"input, size: amounts = None, footprint: _ = None, output=None, {_BORDER}"
    ),
    Row("ndimage.uniform_filter", _filtered, f"input, size: amounts = 3, output=None, {_BORDER}"),
    Row("ndimage.shift", _filtered, f"input, shift: amounts, output=None, order: _ = 3, {_BORDER}"),
    Row("spatial.distance.cdist", _distances, "XA, XB, metric: _ = None"),
    *(Routine(f"linalg.{name}", _as_numpy, "a", name=name) for name in ("inv", "pinv")),
    Routine("fftpack.next_fast_len", _next_fast_len),
    Routine("linalg.norm", _norm),
    Routine("linalg.solve", _solve, f"a, b, {ignored('lower')}"),
    Routine("linalg.svd", _svd),
]
