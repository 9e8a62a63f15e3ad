"""PyTorch's activation functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.elementwise import forms, in_place
from tensorcli.ops import activations, arithmetic
from tensorcli.ops.axes import axis_of
from tensorcli.ops.elementwise import store
from tensorcli.ops.sampling import float_dtype, shared_stream
from tensorcli.values import Array, Tensor, current, fail, forget, np


def _functional(name: str, rule: Callable[..., Tensor], parameters: str = "") -> Row:
    """A function of `F` that ends with `inplace`."""

    @wraps(rule)
    def activate(inplace: object = False, **arguments: Any) -> Tensor:
        result = rule(**arguments)
        return store(arguments["x"], result) if inplace is True else result

    activate.further_parameters = ("inplace",)  # type: ignore[attr-defined]
    return Row(f"nn.functional.{name}", activate, f"input: x, {parameters}{', ' * bool(parameters)}inplace=False")


def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    """The shape is kept; each element is weighted by the normal distribution's share below it."""
    if approximate not in ("none", "tanh"):
        fail("value", f"approximate is 'none' or 'tanh', not {approximate!r}")
    return activations.gelu(x, approximate == "tanh")


def _require_order(low: float, high: float, *names: str) -> None:
    if low > high and not current().guessing:
        fail("value", f"{names[0]} is {low:g}, which is above {names[1]}, {high:g}")


def hardtanh(x: Tensor, low: float, high: float) -> Tensor:
    """The shape is kept; elements are clipped to two bounds."""
    _require_order(low, high, "min_val", "max_val")
    return activations.hardtanh(x, low, high)


def rrelu(x: Tensor, lower: float, upper: float, training: bool) -> Tensor:
    """The shape is kept. The slope of negative elements is the mean of the bounds, and in training it is random."""
    _require_order(lower, upper, "lower", "upper")
    result = activations.leaky_relu(x, (lower + upper) / 2)
    if training:
        forget(result, "random")
    return result


def gumbel_softmax(logits: Tensor, tau: float, hard: bool, dim: int) -> Tensor:
    """The shape is kept: a random, nearly one-hot choice along one axis."""
    axis = axis_of(logits, dim)

    def kernel(rng: Any, a: Array) -> Any:
        scores = (a + rng.gumbel(size=a.shape)) / tau
        weights = np.exp(scores - scores.max(axis, keepdims=True, initial=-np.inf))
        return weights == 1 if hard else weights / weights.sum(axis, keepdims=True)

    return shared_stream()._draw(logits.shape, float_dtype(logits.dtype), kernel, logits)


ROWS = [
    *forms("relu", activations.relu),
    *forms("sigmoid", activations.sigmoid),
    *forms("logit", activations.logit, "input: x, eps=None"),
    Row("relu_ nn.functional.relu_", in_place(activations.relu), "input: x"),
    Row("nn.functional.sigmoid special.expit", activations.sigmoid, "input: x"),
    Row("nn.functional.tanh", arithmetic.FLOATING["tanh"], "input: x"),
    Row("special.erf", arithmetic.erf, "input: x"),
    *(
        _functional(name, getattr(activations, name))
        for name in ["relu", "relu6", "selu", "silu", "mish", "hardsigmoid", "hardswish"]
    ),
    _functional("leaky_relu", activations.leaky_relu, "negative_slope: slope = 0.01"),
    _functional("elu", activations.elu, "alpha=1.0"),
    _functional("celu", activations.celu, "alpha=1.0"),
    _functional("hardtanh", hardtanh, "min_val: low = -1.0, max_val: high = 1.0"),
    _functional("threshold", activations.threshold, "threshold, value"),
    _functional("rrelu", rrelu, "lower=0.125, upper=0.3333333333333333, training=False"),
    Row("nn.functional.leaky_relu_", in_place(activations.leaky_relu), "input: x, negative_slope: slope = 0.01"),
    Row("nn.functional.elu_", in_place(activations.elu), "input: x, alpha=1.0"),
    Row("nn.functional.selu_", in_place(activations.selu), "input: x"),
    Row("nn.functional.hardtanh_", in_place(activations.hardtanh), "input: x, min_val: low = -1, max_val: high = 1"),
    Row("nn.functional.threshold_", in_place(activations.threshold), "input: x, threshold, value"),
    Row("nn.functional.gumbel_softmax", gumbel_softmax, "logits, tau=1, hard=False, eps: _ = 1e-10, dim=-1"),
    Row("selu", activations.selu, "input: x"),
    Row("nn.functional.gelu", gelu, "input: x, *, approximate='none'"),
    Row("nn.functional.softplus", activations.softplus, "input: x, beta=1.0, threshold=20.0"),
    Row("nn.functional.softsign", activations.softsign, "input: x"),
    Row("nn.functional.tanhshrink", activations.tanhshrink, "input: x"),
    Row("nn.functional.logsigmoid", activations.log_sigmoid, "input: x"),
    Row("nn.functional.hardshrink", activations.hardshrink, "input: x, lambd=0.5"),
    Row("nn.functional.softshrink", activations.softshrink, "input: x, lambd=0.5"),
    Row("nn.functional.glu", activations.glu, "input: x, dim: axis = -1"),
    Row("nn.functional.prelu prelu", activations.prelu, "input: x, weight"),
]
