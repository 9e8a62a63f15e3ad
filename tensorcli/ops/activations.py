"""Activation functions. All but glu and prelu act on each element alone."""

from __future__ import annotations

import math
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.axes import axis_of
from tensorcli.ops.elementwise import FLOATS, REALS, Elementwise, Kernel, Unary, unary
from tensorcli.ops.special import erf
from tensorcli.shapes import size_text
from tensorcli.values import Array, Tensor, build, fail, np, operand, require_equal, requires


def _wide(kernel: Kernel) -> Kernel:
    """Half precision would overflow on the way."""
    return lambda a: kernel(a.astype(np.float32) if a.dtype == np.float16 else a)


def _sigmoid(a: Array) -> Any:
    return 1 / (1 + np.exp(-a))


def _softplus(a: Array) -> Any:
    return np.logaddexp(a, 0)


def _smooth(name: str) -> Elementwise:
    return Elementwise(name, gives="float", takes=REALS, torch=FLOATS, tf=FLOATS)


def _fixed(name: str, kernel: Kernel) -> Unary:
    return unary(name, _wide(kernel), "float", REALS, torch=FLOATS, tf=FLOATS)


relu = unary("relu", lambda a: np.maximum(a, 0), takes="i u f")
relu6 = unary("relu6", lambda a: np.clip(a, 0, 6), takes="i u f")
sigmoid = unary("sigmoid", _wide(_sigmoid), "float", tf="f c")
softsign = unary("softsign", lambda a: a / (1 + abs(a)), "float", "i u f", tf=FLOATS)
tanhshrink = unary("tanhshrink", lambda a: a - np.tanh(a), "float", "i u f c")
log_sigmoid = _fixed("log_sigmoid", lambda a: -_softplus(-a))
mish = _fixed("mish", lambda a: a * np.tanh(_softplus(a)))
hardsigmoid = _fixed("hardsigmoid", lambda a: np.clip(a + 3, 0, 6) / 6)
hardswish = _fixed("hardswish", lambda a: a * np.clip(a + 3, 0, 6) / 6)
selu = _fixed("selu", lambda a: 1.0507009873554805 * np.where(a > 0, a, 1.6732632423543772 * np.expm1(a)))

_SMOOTH = {
    name: _smooth(name)
    for name in ["leaky_relu", "elu", "celu", "gelu", "silu", "softplus", "hardshrink", "softshrink", "glu", "prelu"]
}
_threshold = Elementwise("threshold", takes="i u f")
_hardtanh = Elementwise("hardtanh", takes="i u f")
_logit = Elementwise("logit", gives="float", takes=REALS)


def leaky_relu(x: Tensor, slope: float = 0.01) -> Tensor:
    """The shape is kept; negative elements are multiplied by the slope."""
    return _SMOOTH["leaky_relu"](x, kernel=lambda a: np.where(a > 0, a, a * slope))


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """The shape is kept; negative elements become alpha * (exp(x) - 1)."""
    return _SMOOTH["elu"](x, kernel=lambda a: np.where(a > 0, a, alpha * np.expm1(a)))


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """The shape is kept; negative elements become alpha * (exp(x / alpha) - 1)."""
    if alpha == 0:
        fail("value", "celu divides by alpha, which is 0")
    return _SMOOTH["celu"](x, kernel=lambda a: np.where(a > 0, a, alpha * np.expm1(a / alpha)))


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    """The shape is kept; each element is weighted by the normal distribution's share below it.

    >>> gelu([-1.0, 0.0, 1.0])
    """

    def kernel(a: Array) -> Any:
        if approximate:
            return a / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (a + 0.044715 * a * a * a)))
        return a / 2 * (1 + erf(a / math.sqrt(2)))

    return _SMOOTH["gelu"](x, kernel=_wide(kernel))


def silu(x: Tensor, beta: float = 1.0) -> Tensor:
    """The shape is kept; each element is multiplied by its sigmoid."""
    return _SMOOTH["silu"](x, kernel=_wide(lambda a: a * _sigmoid(beta * a)))


def softplus(x: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """The shape is kept; each element becomes log(1 + exp(x))."""
    return _SMOOTH["softplus"](x, kernel=_wide(lambda a: np.where(a * beta > threshold, a, _softplus(a * beta) / beta)))


def hardshrink(x: Tensor, lambd: float = 0.5) -> Tensor:
    """The shape is kept; elements near 0 become 0."""
    return _SMOOTH["hardshrink"](x, kernel=lambda a: np.where(abs(a) <= lambd, 0, a))


def softshrink(x: Tensor, lambd: float = 0.5) -> Tensor:
    """The shape is kept; each element moves towards 0."""
    if lambd < 0:
        fail("value", f"softshrink needs a lambd that is not negative, not {lambd}")
    return _SMOOTH["softshrink"](x, kernel=lambda a: a - np.clip(a, -lambd, lambd))


def hardtanh(x: Tensor, low: float = -1.0, high: float = 1.0) -> Tensor:
    """The shape is kept; elements are clipped to two bounds."""
    return _hardtanh(x, kernel=lambda a: np.clip(a, float(low), float(high)))


def threshold(x: Tensor, threshold: float, value: float) -> Tensor:
    """The shape is kept; elements up to the threshold become the value."""
    return _threshold(x, kernel=lambda a: np.where(a <= threshold, float(value), a))


def logit(x: Tensor, eps: float | None = None) -> Tensor:
    """The shape is kept; the inverse of the sigmoid."""

    def kernel(a: Array) -> Any:
        a = a if eps is None else np.clip(a, eps, 1 - eps)
        return np.log(a / (1 - a))

    return _logit(x, kernel=kernel)


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The axis is halved: its first half is gated by the sigmoid of its second."""
    axis = axis_of(x, axis)
    size = x.shape[axis]
    if not requires(2, "divides", size):
        named = operand(x)
        message = f"glu halves axis {axis}, and {named.name} has {size_text(size)} there"
        fail("split-size", message, named, figure=Axes(named, axis, "must be even"), clash=Clash(2, size, "divides"))

    def kernel(a: Array) -> Any:
        first, second = np.split(a, 2, axis)
        return first * _sigmoid(second)

    return build((*x.shape[:axis], size // 2, *x.shape[axis + 1 :]), _SMOOTH["glu"].dtype_for(x), kernel, x)


def prelu(x: Tensor, weight: Tensor) -> Tensor:
    """The shape is kept. There is one slope, or one for each channel on axis 1."""
    named, slopes = operand(x), operand(weight, "the weight")
    channels = x.shape[1] if x.rank > 1 else 1
    if weight.rank > 1:
        fail("rank", f"the slopes must be a vector, and {slopes.name} is {weight!r}", slopes)
    if weight.count != 1 and require_equal(weight.count, channels) is None:
        message = f"there are {size_text(weight.count)} slopes, and {named.name} has {size_text(channels)} channels"
        fail("channels", message, named, slopes, clash=Clash(weight.count, channels))
    if weight.dtype != x.dtype:
        fail("dtype", f"{named.name} is {x.dtype} and {slopes.name} is {weight.dtype}", named, slopes)

    def kernel(a: Array, slope: Array) -> Any:
        return np.where(a > 0, a, a * slope.reshape([slope.size, *[1] * (a.ndim - 2)] if a.ndim > 1 else []))

    return build(x.shape, _SMOOTH["prelu"].dtype_for(x), kernel, x, weight)
