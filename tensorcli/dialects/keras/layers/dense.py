"""Dense and embedding layers."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.keras.activations import Activating, activated
from tensorcli.dialects.keras.arguments import method, sizes_per_axis, tf
from tensorcli.dialects.keras.checks import defined, expect_size, refuse
from tensorcli.dialects.keras.labels import require_below
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.static_shapes import fixed, sizes_of
from tensorcli.dialects.keras.versions import KERAS_2_2, OLD, only_in
from tensorcli.shapes import Size, size_text
from tensorcli.values import Tensor, absent, require_equal, unsupported
from tensorcli.values.costs import count_mult_adds


class Dense(Activating):
    """[batch, ..., features] gives [batch, ..., units]."""

    supports_masking = True
    _input_axes, _more_axes = ("batch", "features"), True

    @method(output_dim="units", bias="use_bias")
    def __init__(
        self,
        units: Size,
        activation: object = None,
        use_bias: bool = True,
        kernel_initializer: object = None,
        **options: Any,
    ) -> None:
        super().__init__(kernel_initializer=kernel_initializer, **options)
        (self.units,) = sizes_per_axis((units,), 1, "units")
        self.activation, self.use_bias = activation, use_bias

    def build(self, input_shape: Any) -> None:
        self.kernel = self._weight("kernel", defined(self, input_shape, -1), self.units)
        self.bias = self._weight("bias", self.units) if self.use_bias else None
        self.built = True

    def call(self, inputs: Tensor) -> Any:
        expect_size(self, inputs, -1, self.kernel.shape[0])
        count_mult_adds(*inputs.shape, self.units)
        return activated(self._activation, absent((*inputs.shape[:-1], self.units), self._compute_dtype, "random"))


class Embedding(Layer):
    """Ids below `input_dim` gain a last axis of `output_dim`."""

    supports_masking = True
    _input_axes, _more_axes = (), True

    @method()
    def __init__(
        self,
        input_dim: Size,
        output_dim: Size,
        embeddings_initializer: object = None,
        *,
        mask_zero: bool = False,
        input_length: Size | None = None,
        **options: Any,
    ) -> None:
        if input_length is not None and "batch_input_shape" not in options:
            self._length = input_length
        if (first := getattr(embeddings_initializer, "value", None)) is not None and getattr(first, "rank", 0) == 2:
            options["weights"] = [first]
        if isinstance(options.get("weights"), Tensor):
            options["weights"] = [options["weights"]]
        super().__init__(**options)
        self.input_dim, self.output_dim, self.mask_zero = input_dim, fixed(output_dim), mask_zero

    # Keras 2 takes `input_length` as the shape of the input, and Keras 3 ignores it.
    _length: Size | None = None

    def build(self, input_shape: Any = None) -> None:
        if not self._own_weights:
            self.embeddings = self._weight("embeddings", self.input_dim, self.output_dim)
        self.built = True

    def call(self, inputs: Tensor) -> Tensor:
        if self._length is not None and inputs.rank == 2:
            only_in(KERAS_2_2 if inputs.node is None else OLD, lambda: self._check_length(inputs))
        room = f"{self._layer_label()} has input_dim={size_text(self.input_dim)} rows"
        require_below(inputs, self.input_dim, "index-range", "id", room)
        return absent((*inputs.shape, self.output_dim), self._compute_dtype, "random")

    def _check_length(self, x: Tensor) -> None:
        length = self._length
        if length is not None and require_equal(length, x.shape[1]) is None:
            message = f"{{layer}} has input_length={size_text(length)}, and {{x}} has {size_text(x.shape[1])} steps"
            refuse(self, "input-shape", message, x, ["batch", length], [1], Clash(length, x.shape[1]))

    def compute_mask(self, inputs: Any, mask: object = None) -> object:
        return absent(inputs.shape, "bool") if self.mask_zero and isinstance(inputs, Tensor) else None


class EinsumDense(Activating):
    """The input and a kernel are joined by `equation`, and `output_shape` gives the new sizes."""

    supports_masking = True
    _input_axes, _more_axes = (), True

    def __init__(
        self,
        equation: str,
        output_shape: object,
        activation: object = None,
        bias_axes: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.equation, self._sizes, self._bias_axes = equation, sizes_of(output_shape), bias_axes or ""
        self.activation = activation

    def build(self, input_shape: Any) -> None:
        parts = re.fullmatch(r"(?:\.\.\.)?(\w+),(\w+)->(?:\.\.\.)?(\w+)", self.equation.replace(" ", ""))
        if parts is None:
            unsupported(f"the equation {self.equation!r} of EinsumDense is not supported")
        given, kernel, result = parts.groups()
        sizes = dict(zip(result[::-1], self._sizes[::-1])) | dict(zip(given[::-1], input_shape[::-1]))
        self.kernel = self._weight("kernel", *(sizes[axis] for axis in kernel))
        spanned = result.lstrip("".join({*result} - {*self._bias_axes}))
        shape = [sizes[axis] if axis in self._bias_axes else 1 for axis in spanned]
        self.bias = self._weight("bias", *shape) if shape else None

    def call(self, inputs: Tensor) -> Any:
        with self._layer_blamed():
            outputs = tf("einsum", self.equation, inputs, self.kernel)
            pairs = zip(self._sizes[::-1], (outputs.shape or ())[::-1])
            hides = any(isinstance(size, int) and not isinstance(declared, int) for declared, size in pairs)
            if hides and not isinstance(inputs.shape[0], int):
                unsupported("a None in output_shape hides a known size while a model is built, which is not followed")
            return activated(self._activation, outputs)


ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in (Dense, Embedding, EinsumDense)]
