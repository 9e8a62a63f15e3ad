"""The inputs of a functional model, and the graph between them and its outputs."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.deferred import Node, ancestors, detached, key_of, replay
from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import Op, remember
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Label
from tensorcli.dialects.keras.arguments import method
from tensorcli.dialects.keras.calling import Phase, placeholder
from tensorcli.dialects.keras.layer import Layer, automatic_name
from tensorcli.dialects.keras.static_shapes import static_shape
from tensorcli.dialects.keras.versions import KERAS_2_2, KERAS_3, OLD, dropped_in_3, follows
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.shapes import Shape
from tensorcli.values import DType, OpenList, Tensor, Unknown, Value, current, fail, unsupported, warn


class InputLayer(Layer):
    """Stands for a model's input: one sample has `shape`, and the batch is left open."""

    _source: tuple[Tensor, ...] = ()  # the tensor of a graph that it reads, in place of being fed

    @method(input_shape="shape", batch_input_shape="batch_shape")
    def __init__(
        self,
        shape: object = None,
        batch_size: object = None,
        dtype: object = None,
        *,
        name: object = None,
        batch_shape: object = None,
        sparse: object = False,
        ragged: object = False,
        optional: object = False,
        tensor: object = None,
        input_tensor: object = None,
    ) -> None:
        if ragged or (sparse and follows(KERAS_3)):
            unsupported("a sparse or ragged input is not supported")
        if isinstance(shape, int) and not follows(KERAS_3):
            shape = (shape,)
        if isinstance(given := input_tensor if tensor is None else tensor, Tensor):
            batch_shape, dtype, self._source = static_shape(given), given.dtype, (given,)
        super().__init__(
            name=name, dtype=dtype, input_shape=shape, batch_size=batch_size, batch_input_shape=batch_shape
        )
        if not self._named and not follows(KERAS_3):
            self.name = f"input_{int(self.name.removeprefix('input_layer').lstrip('_') or 0) + 1}"
        if self._declared_input is None:
            if isinstance(shape, Unknown):
                raise shape.blocks()
            fail("arguments", "an input needs a shape", raises="ValueError")
        self._open(self._declared_input, self._dtype or self.dtype)

    def _meet_foreign_op(self, title: str) -> None:
        if not current().state(Phase).nested:
            dropped_in_3(f"{title} between the layers of a model", "use keras.ops, or a Lambda layer")

    def _open(self, shape: Shape, dtype: DType) -> None:
        tensor = placeholder(shape, dtype)
        tensor.node.layer, tensor.extras = self, {"name": self.name, "_keras_shape": static_shape(tensor)}
        self._calls, self.built = ((tensor.node, tensor),), True
        self.batch_shape = self.batch_input_shape = self._output_shapes = static_shape(tensor)
        remember("Input", (), tensor)


def input_layer(shape: Shape, dtype: DType) -> InputLayer:
    """The input that a Sequential model makes for itself."""
    layer = object.__new__(InputLayer)
    layer.name = automatic_name("InputLayer")
    layer._open(shape, dtype)
    return layer


def _input(*args: Any, **options: Any) -> Any:
    """A tensor that stands for a model's input: one sample has `shape`, and the batch is left open."""
    if len(args) > 2 and not follows(KERAS_3):
        args, options = args[:2], dict(zip(("name", "dtype"), args[2:])) | options
    return InputLayer(*args, **options).output


def layer_of(node: Node) -> Layer | None:
    found = getattr(node, "layer", node.function)
    return found if isinstance(found, Layer) else None


def name_of(value: object, fallback: str) -> str:
    layer = layer_of(value.node) if isinstance(value, Value) and value.node is not None else None
    return fallback if layer is None else layer.name


def require_distinct_names(layers: list[Layer]) -> None:
    named: dict[str, Layer] = {}
    for layer in layers:
        if layer._named and named.setdefault(layer.name, layer) is not layer:
            message = f"two layers of this model are named {layer.name!r}"
            fail("value", message, labels=layer._layer_made_at(), raises="ValueError")


def source_of(declared: object) -> Tensor | None:
    """A batch of the tensor that this input was made from, if there is one."""
    layer = layer_of(declared.node) if isinstance(declared, Tensor) and declared.node is not None else None
    return detached(layer._source[0]) if isinstance(layer, InputLayer) and layer._source else None


class Graph:
    """`inputs` and `outputs` keep the nesting that the program gave them."""

    def __init__(self, inputs: object, outputs: object) -> None:
        self.inputs, self.outputs = (mapped(lambda leaf: leaf, nest) for nest in (inputs, outputs))
        for role, nest in (("input", inputs), ("output", outputs)):
            for leaf in flatten(nest):
                if isinstance(leaf, OpenList):
                    unsupported(f"the number of the model's {role}s is not known")
                if not isinstance(leaf, Value) or (
                    isinstance(leaf, Tensor) and not leaf.node and followed_everything()
                ):
                    message = f"each {role} of a model must come from keras.Input, and one is {described(leaf)}"
                    hints = ["a layer gives a tensor only when it is called on one"] * isinstance(leaf, Layer)
                    fail("argument-type", message, hints=hints, raises="ValueError")
        fed = {key_of(leaf): leaf for leaf in flatten(inputs)}
        # Later versions cut a model out of the middle of another; the old ones start only at an Input.
        inner = {key for key, leaf in fed.items() if leaf.node and isinstance(leaf.node.function, Layer)}
        self.nodes = ancestors(
            self.outputs, {key: fed[key] for key in fed.keys() - inner} if inner and follows(OLD) else fed
        )
        # Layers that were not followed may lie between the inputs and the outputs.
        self.has_gap = not followed_everything()
        for node in self.nodes:
            if isinstance(missing := layer_of(node), InputLayer) and not any(
                isinstance(leaf, Unknown) for leaf in fed.values()
            ):
                message = f"the outputs depend on the input {missing.name}, which is not among the model's inputs"
                labels = [Label(node.span, "this input")] if node.span else []
                fail("disconnected", message, labels=labels, raises="ValueError")

    def warn_of_bare_ops(self) -> None:
        bare = {
            node.function.title: node.span.line for node in self.nodes if isinstance(node.function, Op) and node.span
        }
        if bare and follows(KERAS_2_2):
            message = f"Keras 2.2 joins only layers in a model, and line {min(bare.values())} has a bare op"
            warn("keras-version", message, hints=["wrap it in a Lambda layer; later versions accept it as it is"])

    def layers(self) -> list[Layer]:
        """In Keras's order: by their longest distance from an output, then as a walk from the outputs meets them."""
        depths: dict[Node, int] = {}
        for node in reversed(self.nodes):
            for value in node.inputs():
                depths[value.node] = max(depths.get(value.node, 0), depths.get(node, 0) + 1)
        nodes = [*(leaf.node for leaf in flatten(self.inputs) if leaf.node and not leaf.node.function), *self.nodes]
        ordered = sorted(nodes, key=lambda node: -depths.get(node, 0))
        return list({id(layer): layer for layer in map(layer_of, ordered) if layer is not None}.values())

    def run(self, values: list[object]) -> Any:
        feeds = {key_of(leaf): value for leaf, value in zip(flatten(self.inputs), values)}
        outputs = replay(self.outputs, feeds, lambda node: node.outputs, innermost=not follows(OLD))
        return outputs[0] if isinstance(outputs, list | tuple) and len(outputs) == 1 else outputs


ROWS = [Member("InputLayer layers.InputLayer", InputLayer), Routine("Input layers.Input models.Input", _input)]
