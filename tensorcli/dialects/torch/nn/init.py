"""`torch.nn.init`: each function refills a tensor in place, and returns it."""

from __future__ import annotations

from collections.abc import Callable
from math import sqrt
from typing import Any

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.nn.layer import require_option
from tensorcli.dialects.torch.nn.weights import blank, op, unrecorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops.accepts import need_rank
from tensorcli.shapes import Size, product, shape_text
from tensorcli.values import Array, Tensor, Unknown, current, fail, forget, np, operand, write

_GAINS = {"tanh": 5 / 3, "relu": sqrt(2), "selu": 0.75}
_CONVOLUTIONS = [f"conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3)]


def _filled(tensor: object, fill: Callable[[Tensor], object], least_rank: int = 0) -> object:
    if isinstance(tensor, Unknown):
        return tensor
    if tensor is None:
        hints = ["a layer that was made with bias=False has None as its bias"]
        fail("none-value", "the tensor to initialise is None", hints=hints, raises="AttributeError")
    x = to_tensor(POLICY, tensor, "tensor")
    if x.rank < least_rank:
        named = operand(x)
        message = f"this initialiser needs {least_rank} axes or more, and {named.name} is {shape_text(x.shape)}"
        fail("rank", message, named, hints=["skip biases and norm weights: if p.dim() > 1"], raises="ValueError")
    if x.has_data:
        fill(x)
    else:
        forget(x)
    return tensor


def _drawn(source: str, change: Callable[[Array], Any]) -> Callable[[Tensor], None]:
    """Fills a tensor with `change` of what `torch.rand` or `torch.randn` draws."""

    def fill(x: Tensor) -> None:
        with unrecorded():
            draws = op(source)(x.shape)
        write(x, lambda target, values: np.copyto(target, change(values), "unsafe"), draws)

    return fill


def fans(tensor: Tensor) -> tuple[Size, Size]:
    """The inputs that reach one output, and the outputs that one input reaches."""
    _filled(blank(tensor.shape, tensor.dtype), forget, 2)
    field = product(tensor.shape[2:])
    return tensor.shape[1] * field, tensor.shape[0] * field


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that makes up for an activation's effect on the variance."""
    require_option(nonlinearity, "nonlinearity", (*_GAINS, "leaky_relu", "linear", "sigmoid", *_CONVOLUTIONS))
    if nonlinearity == "leaky_relu":
        return sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    return _GAINS.get(nonlinearity, 1)


def constant(tensor: object, val: object) -> object:
    """Fills a tensor with one number."""
    if not isinstance(val, int | float):
        return _filled(tensor, forget)
    return _filled(tensor, lambda x: write(x, lambda target: target.fill(val)))


def _random(tensor: object, source: str, numbers: tuple[object, ...], change: Callable[..., Any]) -> object:
    if not all(isinstance(number, int | float) for number in numbers):
        return _filled(tensor, forget)
    return _filled(tensor, _drawn(source, lambda draws: change(draws, *numbers)))


def uniform(tensor: object, a: object = 0.0, b: object = 1.0, generator: object = None) -> object:
    """Fills a tensor with uniform draws from `a` to `b`."""
    return _random(tensor, "rand", (a, b), lambda draws, low, high: low + draws * (high - low))


def normal(tensor: object, mean: object = 0.0, std: object = 1.0, generator: object = None) -> object:
    """Fills a tensor with normal draws."""
    return _random(tensor, "randn", (mean, std), lambda draws, centre, spread: centre + draws * spread)


def _scaled(tensor: object, source: str, deviation: Callable[[Any, Any], float]) -> object:
    def fill(x: Tensor) -> None:
        std = deviation(*(fan or 1 for fan in fans(x)))
        uniform(x, -sqrt(3) * std, sqrt(3) * std) if source == "uniform" else normal(x, 0, std)

    return _filled(tensor, forget if current().guessing else fill, 2)


def xavier(tensor: object, gain: float, source: str) -> object:
    """Fills a weight with draws that are scaled by its inputs and outputs."""
    return _scaled(tensor, source, lambda fan_in, fan_out: gain * sqrt(2 / (fan_in + fan_out)))


def kaiming(tensor: object, a: float, mode: str, nonlinearity: str, source: str) -> object:
    """Fills a weight with draws that are scaled by its inputs, or by its outputs."""
    require_option(mode := mode.lower(), "mode", ("fan_in", "fan_out"))
    gain = calculate_gain(nonlinearity, a)
    return _scaled(tensor, source, lambda fan_in, fan_out: gain / sqrt(fan_in if mode == "fan_in" else fan_out))


def without_values(tensor: object, least_rank: int) -> object:
    """Keeps the shape. The new values are not computed."""
    return _filled(tensor, forget, least_rank)


def matrix(tensor: object) -> object:
    """Keeps the shape, which has two axes. The new values are not computed."""
    if isinstance(tensor, Tensor):
        need_rank(tensor, "this initialiser", 2, 2)
    return _filled(tensor, forget)


def _names(name: str) -> str:
    return f"nn.init.{name}_ nn.init.{name}"


_XAVIER = "tensor, gain=1.0, generator: _ = None"
_KAIMING = "tensor, a=0, mode='fan_in', nonlinearity='leaky_relu', generator: _ = None"
_TRUNCATED = "tensor, mean: _ = 0.0, std: _ = 1.0, a: _ = -2.0, b: _ = 2.0, generator: _ = None"

ROWS = [
    Routine(_names("constant"), constant),
    Routine("nn.init.zeros_", constant, "tensor", val=0),
    Routine("nn.init.ones_", constant, "tensor", val=1),
    Routine(_names("uniform"), uniform),
    Routine(_names("normal"), normal),
    *(Routine(_names(f"xavier_{source}"), xavier, _XAVIER, source=source) for source in ("uniform", "normal")),
    *(Routine(_names(f"kaiming_{source}"), kaiming, _KAIMING, source=source) for source in ("uniform", "normal")),
    Routine("nn.init.trunc_normal_", without_values, _TRUNCATED, least_rank=0),
    Routine(_names("orthogonal"), without_values, "tensor, gain: _ = 1, generator: _ = None", least_rank=2),
    Routine(_names("eye"), matrix, "tensor"),
    Routine(_names("sparse"), matrix, "tensor, sparsity: _, std: _ = 0.01"),
    Routine(_names("dirac"), without_values, "tensor, groups: _ = 1", least_rank=3),
    Routine("nn.init.calculate_gain", calculate_gain),
    Routine("nn.init._calculate_fan_in_and_fan_out", fans),
]
