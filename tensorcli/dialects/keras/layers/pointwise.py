"""Layers that keep the shape: activations, dropout, noise and normalisation."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import in_dialect, variant
from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.activations import Activating, activated, like
from tensorcli.dialects.keras.arguments import method, require_real_arguments
from tensorcli.dialects.keras.calling import Phase, one_tensor
from tensorcli.dialects.keras.checks import defined, expect_axes, expect_size, image_axes, refuse
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.static_shapes import sizes_of
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.suspicions.singletons import examine_axis
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, shape_text, size_text
from tensorcli.values import Tensor, Unknown, absent, current, requires, unsupported
from tensorcli.values.arguments import harmless


class Pointwise(Layer):
    """Keeps the shape."""

    supports_masking = True

    def __init__(self, *given: object, **options: Any) -> None:
        if len(given) > len(self._harmless.split()):
            unsupported(f"{type(self).__name__} is not supported with so many arguments")
        if type(self).__init__ is Pointwise.__init__:
            require_real_arguments(self, given, options)
        super().__init__(**options)

    def _accept(self, inputs: Any) -> Any:
        if self._input_axes is None:
            return inputs if isinstance(inputs, Unknown) and inputs.shape is None else one_tensor(self, inputs)
        return super()._accept(inputs)

    def call(self, inputs: Any, training: object = None) -> Any:
        if isinstance(inputs, Unknown):
            raise inputs.blocks()
        return self._applied(inputs)

    def _applied(self, x: Tensor) -> Tensor:
        return like(x)


class Identity(Pointwise):
    """Gives its input as it is."""

    def _applied(self, x: Tensor) -> Tensor:
        return x


class Activation(Pointwise, Activating):
    """Keeps the shape."""

    def __init__(self, activation: object, **options: Any) -> None:
        super().__init__(**options)
        self.activation = activation

    def _applied(self, x: Tensor) -> Any:
        return activated(self._activation, x)


class Softmax(Pointwise):
    """Keeps the shape."""

    @method()
    def __init__(self, axis: Axes = (-1,), **options: Any) -> None:
        super().__init__(**options)
        self.axis = axis

    def _applied(self, x: Tensor) -> Tensor:
        axes = axes_of(x, self.axis)
        if len(axes) == 1:
            examine_axis(x, axes[0], "softmax", "1")
        return like(x)


class Dropout(Pointwise):
    """Keeps the shape; `noise_shape` must broadcast to it."""

    @method(p="rate")
    @harmless("seed")
    def __init__(self, rate: object, noise_shape: object = None, **options: Any) -> None:
        super().__init__(**options)
        if isinstance(rate, int | float) and not 0 <= rate <= 1:
            self._layer_fail("value", f"takes a rate from 0 to 1, not {rate}")
        self.rate = rate
        self._noise = None if noise_shape is None else sizes_of(noise_shape)

    def _applied(self, x: Tensor) -> Tensor:
        if self._noise is not None and current().state(Phase).training is True:
            broadcast(x, absent(self._noise, x.dtype), roles=("its input", "noise_shape"))
        return like(x)


class ActivityRegularization(Identity):
    """Gives its input as it is, and adds a loss."""

    _harmless = "l1 l2"

    def build(self, input_shape: Any) -> None:
        self._regularizers = 1


class Masking(Pointwise):
    """Keeps the shape, and masks steps for the layers after it."""

    _harmless = "mask_value"

    def compute_mask(self, inputs: Any, mask: object = None) -> object:
        return absent(inputs.shape[:-1], "bool") if isinstance(inputs, Tensor) else None


class PReLU(Pointwise):
    """Keeps the shape, with a slope for each element of a sample but along `shared_axes`."""

    @method()
    @harmless("alpha_initializer")
    def __init__(self, *, shared_axes: Axes | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.shared_axes = shared_axes or ()

    def _accept(self, inputs: Any) -> Tensor:
        return one_tensor(self, inputs)

    def build(self, input_shape: Any) -> None:
        axes = range(1, len(input_shape))
        self.alpha = self._weight(
            "alpha", *(1 if n in self.shared_axes else defined(self, input_shape, n) for n in axes)
        )

    def _applied(self, x: Tensor) -> Tensor:
        return absent(broadcast(x, self.alpha, roles=("its input", "the slopes")), x.dtype, "random")


class Normalizing(Pointwise):
    """It has weights along some axes of its input."""

    _sizes: Shape = ()

    @method()
    def __init__(self, axis: Axes | None = (-1,), *, center: bool = True, scale: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self._axes = axis or ()
        self.axis = self._axes[0] if len(self._axes) == 1 else self._axes
        self.center, self.scale = center, scale

    def _accept(self, inputs: Any) -> Tensor:
        x = one_tensor(self, inputs)
        axes_of(x, self._axes)
        return x

    def build(self, input_shape: Any) -> None:
        self._rank = len(input_shape)
        self._sizes = tuple(defined(self, input_shape, axis) for axis in self._axes)
        self._make_weights()
        self.built = True

    def _make_weights(self) -> None:
        self.gamma = self._weight("gamma", *self._sizes) if self.scale else None
        self.beta = self._weight("beta", *self._sizes) if self.center else None

    def _applied(self, x: Tensor) -> Tensor:
        for axis, size in zip(self._axes, self._sizes):
            expect_size(self, x, axis, size)
        return absent(x.shape, self._compute_dtype, x.storage.absence or "unknown")


class LayerNormalization(Normalizing):
    """Keeps the shape; the sizes on `axis` are fixed by the first input."""

    def _applied(self, x: Tensor) -> Tensor:
        if self._axes == (-1,) and 1 in (x.shape[-1], *self._sizes):  # the weights broadcast
            return absent(broadcast(x, absent(self._sizes, x.dtype)), self._compute_dtype)
        return super()._applied(x)


class RMSNormalization(Normalizing):
    """Keeps the shape; the sizes on `axis` are fixed by the first input."""

    def _make_weights(self) -> None:
        self.scale = self._weight("scale", *self._sizes)  # type: ignore[assignment]


class BatchNormalization(Normalizing):
    """Keeps the shape; the rank and the size on `axis` are fixed by the first input."""

    def _make_weights(self) -> None:
        super()._make_weights()
        self.moving_mean = self._weight("moving_mean", *self._sizes, trainable=False)
        self.moving_variance = self._weight("moving_variance", *self._sizes, trainable=False)

    def _applied(self, x: Tensor) -> Tensor:
        if x.rank != self._rank:
            message = f"{{layer}} was built for {self._rank} axes, and {{x}} has {x.rank}: {shape_text(x.shape)}"
            refuse(self, "rank", message, x, ["any"] * self._rank)
        return super()._applied(x)


class GroupNormalization(Normalizing):
    """Keeps the shape; `groups` must divide the channels."""

    @method()
    def __init__(self, groups: Size = 32, axis: int = -1, **options: Any) -> None:
        super().__init__((axis,), **options)
        self.groups = groups

    def _applied(self, x: Tensor) -> Tensor:
        (channels,) = self._sizes
        if self.groups != -1 and not requires(self.groups, "divides", channels):
            problem = f"cannot split {size_text(channels)} channels into {self.groups} groups"
            self._layer_fail("groups", problem, clash=Clash(self.groups, channels, "divides"))
        return super()._applied(x)


class Normalization(Normalizing):
    """Keeps the shape; the sizes on `axis` are fixed by `adapt` or the first input."""

    _harmless = "invert"

    def __init__(self, axis: object = -1, mean: object = None, variance: object = None, **options: Any) -> None:
        super().__init__(axis, **options)  # type: ignore[arg-type]
        self._given = [POLICY.to_tensor(part) for part in (mean, variance) if not isinstance(part, Unknown | None)]
        self._is_given = mean is not None

    @harmless("batch_size steps")
    def adapt(self, data: object) -> None:
        from tensorcli.dialects.keras.feeding import first_input

        sample = first_input(data)
        if isinstance(sample, Tensor) and not self.built:
            self.build(self._accept(sample).shape)

    def _make_weights(self) -> None:
        for part in self._given if len(self._sizes) == 1 else ():
            broadcast(
                absent(self._sizes, part.dtype), absent((part.count,), part.dtype), roles=("its input", "its mean")
            )
        if not self._is_given:
            self.adapt_mean = self._weight("mean", *self._sizes, trainable=False)
            self.adapt_variance = self._weight("variance", *self._sizes, trainable=False)
            self.count = self._weight("count", trainable=False)
        kept = {axis % self._rank: size for axis, size in zip(self._axes, self._sizes)}
        with in_dialect(POLICY):
            self.mean = self.variance = absent([kept.get(axis, 1) for axis in range(self._rank)], self._compute_dtype)


class SpatialDropout(Dropout):
    """Keeps the shape of [batch, *spatial, channels]."""

    _rank = 2

    @method(p="rate")
    def __init__(self, rate: object, data_format: object = None, **options: Any) -> None:
        super().__init__(rate, **options)

    def _accept(self, inputs: Any) -> Tensor:
        x = one_tensor(self, inputs, self._rank + 2)
        expect_axes(self, x, image_axes(self._rank, "channels_last"))
        return x


class UnitNormalization(Normalizing):
    """Keeps the shape."""

    def build(self, input_shape: Any) -> None:
        """It has no weights."""


# The settings of each, which change no shape.
_PLAIN = {
    "ReLU": "max_value negative_slope threshold",
    "LeakyReLU": "negative_slope alpha",
    "ELU": "alpha",
    "ThresholdedReLU": "theta",
    "GaussianNoise": "stddev seed sigma",
    "GaussianDropout": "rate seed",
}
_CLASSES = [
    *(Identity, Activation, ActivityRegularization, Softmax, Dropout, Masking, PReLU),
    *(LayerNormalization, BatchNormalization, GroupNormalization, Normalization, RMSNormalization, UnitNormalization),
    variant(Dropout, "AlphaDropout"),
    *(variant(Pointwise, name, _harmless=settings) for name, settings in _PLAIN.items()),
    *(variant(SpatialDropout, f"SpatialDropout{rank}D", _rank=rank) for rank in (1, 2, 3)),
]

ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in _CLASSES]
