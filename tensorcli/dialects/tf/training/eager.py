"""tf.contrib.eager, the eager execution of 1.x."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.rows import Entry, Link, Member, Property, Routine
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.functions import Module
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.graph.variables import forget_variables
from tensorcli.dialects.tf.training.gradients import gradients
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.values import Unknown


class Network(Module):
    def track_layer(self, layer: object) -> object:
        return layer

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        return call(get_attribute(self, "call"), *args, **kwargs)


def implicit_gradients(f: object, with_value: bool = False) -> Callable[..., object]:
    """A function that gives a pair of a gradient and its variable for each variable that `f` uses."""

    def differentiated(*args: object, **kwargs: object) -> object:
        value, pairs = (
            call(f, *args, **kwargs),
            Unknown("which variables a function uses is not followed", harmless=True),
        )
        forget_variables()
        return (value, pairs) if with_value else pairs

    return differentiated


def gradients_function(f: object, params: object = None) -> Callable[..., object]:
    """A function that gives the gradient of `f` for each of its arguments."""

    def differentiated(*args: Any) -> object:
        tensors = [as_tensor(value) for value in args]
        chosen = tensors if params is None else [tensors[position] for position in listed(params)]
        return gradients(call(f, *tensors), chosen)

    return differentiated


_LINKS = {
    "Variable": "compat.v2.Variable",
    "GradientTape": "GradientTape",
    "defun": "function",
    "enable_eager_execution": "compat.v1.enable_eager_execution",
    "executing_eagerly": "executing_eagerly",
    "Iterator": "compat.v1.data.make_one_shot_iterator",
    "metrics": "keras.metrics",
}
_PLACE = "compat.v1.contrib.eager"

ROWS: list[Entry] = [
    *(Link(f"{_PLACE}.{name}", f"tensorflow.{target}") for name, target in _LINKS.items()),
    Member(f"{_PLACE}.Network", Network),
    Routine(f"{_PLACE}.implicit_gradients", implicit_gradients),
    Routine(f"{_PLACE}.implicit_value_and_gradients", implicit_gradients, "f", with_value=True),
    Routine(f"{_PLACE}.gradients_function", gradients_function),
    Property(f"{_PLACE}.Saver {_PLACE}.Checkpoint", ignored),
]
