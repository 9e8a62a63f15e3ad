"""A layer's weights: TensorFlow variables without values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tensorcli.binding.layers import in_dialect
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.checks import differing_axes
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.dialects.tf.graph.graphs import GraphKeys, default_graph
from tensorcli.dialects.tf.graph.variables import eager_variable
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.lang.frames import seen
from tensorcli.ops.axes import counted
from tensorcli.shapes import Shape, Step, less, shape_text
from tensorcli.values import DType, Tensor, Unknown, absent, current, fail, forget, operand

if TYPE_CHECKING:
    from tensorcli.dialects.keras.layer import Layer

MANY = "_many"  # marks a weight that stands for many, of which only the number of elements is known


def new_weight(name: str, shape: Shape, dtype: DType, trainable: bool) -> Tensor:
    if any(less(size, 0) for size in shape):
        fail("negative-size", f"the weight {name} cannot have the shape {shape_text(shape)}", raises="ValueError")
    with in_dialect(POLICY):
        weight = eager_variable(absent(shape, dtype, "random"), name, trainable)
    weight.step = Step("weight", current().span, shape, dtype)
    if in_graph_mode():
        graph = default_graph()
        weight.extras["name"] = f"{graph._name_scope}{name}:0"
        for key in [GraphKeys.GLOBAL_VARIABLES, *[GraphKeys.TRAINABLE_VARIABLES] * trainable]:
            graph.add_to_collection(key, weight)
    return weight


def weights_in(values: Iterable[object]) -> Iterator[tuple[Tensor, bool]]:
    """The variables among `values`, and whether each is trainable."""
    for value in values:
        if isinstance(value, Tensor) and value.extras and "trainable" in value.extras:
            yield value, value.extras["trainable"] is not False


def plain_array(tensor: Tensor, shape: Shape | None = None) -> Tensor:
    """A NumPy array like `tensor`, without values."""
    with in_dialect(NUMPY):
        array = absent(tensor.shape if shape is None else shape, tensor.dtype)
    array.step = Step(tensor.step.op if tensor.step else "array", current().span, array.shape, array.dtype)
    return array


def assign_weights(layer: Layer, given: object) -> None:
    given, weights = seen(given), layer._weights(True, False)
    if not isinstance(given, list | tuple) or not isinstance(weights, list):
        return
    if len(given) == len(weights):
        for weight, value in zip(weights, given):
            _assign(layer, weight, value)
    elif followed_everything():
        layer._layer_fail("value", f"has {counted(len(weights), 'weight')}, and {len(given)} were given")


def _assign(layer: Layer, weight: Tensor, value: object) -> None:
    forget(weight)
    if isinstance(value, Unknown):
        return
    tensor = value if isinstance(value, Tensor) else POLICY.to_tensor(value)
    bad = differing_axes(weight.shape, tensor.shape)
    if bad or weight.rank != tensor.rank:
        name = f"its {str((weight.extras or {}).get('name', 'variable')).removesuffix(':0')}"
        wanted, found = operand(weight, name), operand(tensor, "the array")
        layer._layer_fail(
            "assign-shape",
            f"cannot take {shape_text(tensor.shape)} for {name}, {shape_text(weight.shape)}",
            wanted,
            found,
            figure=Comparison(wanted, found, bad),
            clash=Clash(weight.shape[bad[0]], tensor.shape[bad[0]]) if bad else None,
        )
