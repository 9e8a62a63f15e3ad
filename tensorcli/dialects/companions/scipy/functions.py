"""SciPy's elementwise functions, and the few others that models use."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.tf.graph.aliases import alias
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape
from tensorcli.values import Tensor, Unknown, absent, build, dtypes, np
from tensorcli.values.building import Kernel


def _float(x: Tensor) -> str:
    return x.dtype if dtypes.is_float(x.dtype) else "float64"


def _expit(x: Tensor) -> Tensor:
    """Keeps the shape."""
    return build(x.shape, _float(x), lambda array: 1 / (1 + np.exp(-1.0 * array)), x)


def _elementwise(x: Tensor, *others: Tensor) -> Tensor:
    """The arguments broadcast."""
    return absent(broadcast(x, *others), _float(x))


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


def _filtered(input: Tensor, *_: object, **__: object) -> Tensor:
    """Keeps the shape."""
    return absent(input.shape, input.dtype)


def _scores(a: Tensor, *_: object, **__: object) -> Tensor:
    """Keeps the shape."""
    return absent(a.shape, _float(a))


def _distances(XA: Tensor, XB: Tensor, *_: object, **__: object) -> Tensor:
    """[m, k] and [n, k] give [m, n]."""
    return absent(resolve("numpy.matmul")(XA, resolve("numpy.transpose")(XB)).shape, "float64")


def _resized(image: Tensor, size: Shape, *_: object, **__: object) -> Tensor:
    """`size` is (height, width)."""
    return absent((*size[:2], *image.shape[2:]), "uint8")


def _unread(*_: object, **__: object) -> Unknown:
    """The file is not read."""
    return Unknown("the file is not read")


_ELEMENTWISE = "logit erf erfc erfinv gamma gammaln digamma xlogy entr rel_entr log_expit"

ROWS: list[Entry] = [
    Row("special.expit", _expit),
    Row("special.softmax", _softmax, "x, axis=None", log=False),
    Row("special.log_softmax", _softmax, "x, axis=None", log=True),
    Row("special.logsumexp misc.logsumexp", _logsumexp),
    Row(" ".join(f"special.{name}" for name in _ELEMENTWISE.split()), _elementwise),
    Row("stats.norm.pdf stats.norm.cdf stats.norm.ppf stats.norm.logpdf", _elementwise),
    Row("stats.zscore", _scores),
    Row("ndimage.gaussian_filter ndimage.median_filter ndimage.uniform_filter ndimage.shift", _filtered),
    Row("spatial.distance.cdist", _distances),
    Row("misc.imresize", _resized),
    Routine("io.loadmat misc.imread ndimage.imread io.wavfile.read", _unread),
    *(alias(f"linalg.{name}", f"numpy.linalg.{name}", "a") for name in ("inv", "det", "pinv")),
    alias("linalg.norm", "numpy.linalg.norm", "a:x ord axis keepdims"),
    alias("linalg.solve", "numpy.linalg.solve", "a b lower: assume_a: check_finite:"),
    alias("linalg.svd", "numpy.linalg.svd", "a full_matrices compute_uv"),
]
