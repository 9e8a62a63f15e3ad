"""Layers around a function or another layer."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras.arguments import choice
from tensorcli.dialects.keras.calling import Phase, mask_of, one_tensor, parameters_of, placeholder
from tensorcli.dialects.keras.checks import expect_axes
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.static_shapes import map_shapes, sizes_of, static_shapes
from tensorcli.dialects.keras.versions import KERAS_3, follows
from tensorcli.lang.protocols import call
from tensorcli.ops.broadcast import broadcast
from tensorcli.values import Tensor, Unknown, absent, current
from tensorcli.values.costs import for_each_step


class Lambda(Layer):
    """Gives what its function gives; a functional model believes `output_shape`."""

    def __init__(
        self, function: object, output_shape: object = None, mask: object = None, arguments: Any = None, **options: Any
    ) -> None:
        super().__init__(**options)
        self.function, self.arguments, self._promised = function, arguments or {}, output_shape

    def call(self, inputs: Any) -> Any:
        leaves = [leaf for leaf in flatten(inputs) if isinstance(leaf, Tensor)]
        offered = {"training": current().state(Phase).training, "mask": mapped(mask_of, inputs)}
        wanted = (parameters_of(self.function) or [])[1:]
        arguments = self.arguments | {name: value for name, value in offered.items() if name in wanted}
        if self._promised is None or not leaves or leaves[0].node is None:
            return call(self.function, inputs, **arguments)
        # In a functional model Keras believes `output_shape`, and Keras 3 does not even run the function yet.
        actual = None if follows(KERAS_3) else call(self.function, inputs, **arguments)
        if isinstance(self._promised, list | tuple):
            shapes = map_shapes(lambda shape: (leaves[0].shape[0], *sizes_of(shape)), self._promised)
        else:
            shapes = call(self._promised, static_shapes(inputs))
        dtype = actual.dtype if isinstance(actual, Tensor) else self._compute_dtype
        return map_shapes(lambda shape: absent(sizes_of(shape), dtype, "placeholder"), shapes)


class Wrapper(Layer):
    """The base of a layer around another."""

    def __init__(self, layer: Any, **options: Any) -> None:
        super().__init__(**options)
        if isinstance(layer, Unknown):
            raise layer.blocks()
        if not isinstance(layer, Layer):
            self._layer_fail("argument-type", "takes a layer")
        self.layer = layer


class TimeDistributed(Wrapper):
    """Applies a layer to each step of [batch, steps, ...]."""

    supports_masking = True

    def _accept(self, inputs: Any) -> Tensor:
        x = one_tensor(self, inputs)
        expect_axes(self, x, ("batch", "steps", "features"), at_least=True)
        return x

    def call(self, inputs: Tensor) -> Any:
        shape = (inputs.shape[0], *inputs.shape[2:])
        step = placeholder(shape, inputs.dtype) if inputs.node else absent(shape, inputs.dtype)
        step.step, step.draws = inputs.step, inputs.draws

        def every_step(y: object) -> object:
            return absent((*inputs.shape[:2], *y.shape[1:]), y.dtype, "random") if isinstance(y, Tensor) else y

        with for_each_step(inputs.shape[1]):
            result = self.layer(step)
        return mapped(every_step, result)


class Bidirectional(Wrapper):
    """Runs a recurrent layer both ways, which doubles its features unless `merge_mode` combines them."""

    supports_masking = True

    def __init__(
        self,
        layer: Any,
        merge_mode: object = "concat",
        weights: object = None,
        backward_layer: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(layer, **options)
        if not hasattr(layer, "return_sequences"):
            self._layer_fail("argument-type", f"takes a recurrent layer, not {layer._layer_label()}")
        self.merge_mode = merge_mode and choice(merge_mode, "merge_mode", "concat", "sum", "mul", "ave")
        self.forward_layer, self.backward_layer = layer, backward_layer or _twin(layer)
        self.return_sequences, self.return_state = layer.return_sequences, layer.return_state

    def call(self, inputs: Any, initial_state: Any = None) -> Any:
        states = [] if initial_state is None else flatten(initial_state)
        half = len(states) // 2
        forward, backward = (
            flatten(layer(inputs, **({"initial_state": own} if states else {})))
            for layer, own in ((self.forward_layer, states[:half]), (self.backward_layer, states[half:]))
        )
        first, second = (one_tensor(self, side[0]) for side in (forward, backward))
        if self.merge_mode not in ("concat", None):
            broadcast(first, second, roles=("the forward output", "the backward output"))
        width = first.shape[-1] + second.shape[-1] if self.merge_mode == "concat" else first.shape[-1]
        merged = [absent((*first.shape[:-1], width), first.dtype, "random")] if self.merge_mode else [first, second]
        results = merged + forward[1:] + backward[1:]
        return results[0] if len(results) == 1 else tuple(results) if follows(KERAS_3) else results

    def compute_mask(self, inputs: object, mask: object = None) -> object:
        return mask if self.return_sequences else None


def _twin(layer: Layer) -> Layer:
    """A layer with the same settings, and weights of its own."""
    twin = object.__new__(type(layer))
    vars(twin).update({name: _twin(part) if isinstance(part, Layer) else part for name, part in vars(layer).items()})
    vars(twin).update(built=False, _own_weights=())
    return twin


ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in (Lambda, Wrapper, TimeDistributed, Bidirectional)]
