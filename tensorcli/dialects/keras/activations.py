"""Activations, by name and as functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine, Row
from tensorcli.dialects.keras.arguments import settings, tf
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.versions import KERAS_3, only_in
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import axes_of
from tensorcli.ops.suspicions.singletons import examine_axis
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape
from tensorcli.values import Tensor, absent, fail, unsupported
from tensorcli.values.arguments import require_read
from tensorcli.values.calls import nearest

# Those whose values are computed, with their names in TensorFlow.
_COMPUTED = {
    **{name: f"nn.{name}" for name in ("relu", "relu6", "elu", "selu", "gelu", "softplus", "softsign", "softmax")},
    "silu": "nn.silu",
    "swish": "nn.silu",
    "log_softmax": "nn.log_softmax",
    "sigmoid": "sigmoid",
    "tanh": "tanh",
    "exponential": "exp",
}
_OTHERS = (
    "linear celu hard_shrink hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu log_sigmoid mish soft_shrink"
    " sparse_plus sparse_sigmoid sparsemax squareplus tanh_shrink"
)
NAMES = (*_COMPUTED, *_OTHERS.split())
_UNMODELLED = ("glu", "threshold", "geglu", "swiglu", "reglu")
_LAYER_NAMES = ("LeakyReLU", "PReLU", "ReLU", "ELU", "Softmax")  # tf.keras also takes these


def like(x: Tensor, shape: Shape | None = None) -> Tensor:
    """A tensor of the same dtype, and the same shape unless one is given, whose values are not computed."""
    return absent(x.shape if shape is None else shape, x.dtype, x.storage.absence or "unknown")


def checked(activation: object) -> object:
    if isinstance(activation, str) and activation in settings().custom_objects:
        message = f"the activation {activation!r} must be given as a function, not by its name"
        only_in(KERAS_3, lambda: fail("value", message, raises="ValueError"))
        return settings().custom_objects[activation]
    if isinstance(activation, str) and activation not in (*NAMES, *_LAYER_NAMES):
        hints = nearest(activation.lower(), NAMES)
        if hints and activation not in _UNMODELLED:
            fail("value", f"there is no activation {activation!r}", hints=hints, raises="ValueError")
        unsupported(f"the activation {activation!r} is not supported")
    return activation


def activated(activation: object, x: Tensor) -> Any:
    if activation is None or activation == "linear":
        return x
    if not isinstance(activation, str):
        return call(activation, x)
    if activation.endswith("softmax"):
        examine_axis(x, x.rank - 1, activation, "1" if activation == "softmax" else "0")
    return tf(_COMPUTED[activation], x) if x.has_data and activation in _COMPUTED else like(x)


def _function(name: str) -> Callable[..., Tensor]:
    def activation(x: Tensor, *settings: object, **more: object) -> Tensor:
        """Keeps the shape."""
        require_read(name, more, "alpha negative_slope max_value threshold approximate axis b")
        return like(x) if settings or more else activated(name, x)

    return activation


def _along_axis(x: Tensor, axis: Axes = (-1,), *, name: str) -> Tensor:
    """Keeps the shape."""
    axes = axes_of(x, axis)
    if len(axes) == 1:
        examine_axis(x, axes[0], name, "1" if name == "softmax" else "0")
    return tf(f"nn.{name}", x, axis=axes[0]) if x.has_data and len(axes) == 1 else like(x)


def function_of(identifier: object) -> object:
    """An activation by its name."""
    name = checked("linear" if identifier is None else identifier)
    return resolve(f"keras.activations.{name}") if isinstance(name, str) else name


class Activating(Layer):
    """A layer that ends with an activation, which a program may replace."""

    _activation: object = None

    @property
    def activation(self) -> object:
        return function_of(self._activation)

    @activation.setter
    def activation(self, activation: object) -> None:
        self._activation = checked(activation)


ROWS = [
    *(
        Row(f"activations.{name} backend.{name} ops.{name} ops.nn.{name}", _along_axis, "x, axis=-1", name=name)
        if name.endswith("softmax")
        else Row(f"activations.{name} backend.{name} ops.{name} ops.nn.{name}", _function(name))
        for name in NAMES
    ),
    Routine("activations.get activations.deserialize", function_of),
]
