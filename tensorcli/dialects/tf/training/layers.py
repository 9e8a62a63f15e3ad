"""tf.layers, as classes and as functions."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.graphs import GraphKeys, default_graph
from tensorcli.dialects.tf.graph.initializers import constant
from tensorcli.dialects.tf.graph.recording import group, is_building
from tensorcli.dialects.tf.graph.variables import update
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.dialects.tf.training.layer import Layer, layer_input, static_size
from tensorcli.lang.protocols import binary, call
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.nn.checks import per_axis
from tensorcli.shapes import Shape, Size, larger, product
from tensorcli.values import Tensor, fail, unsupported


class Weighted(Layer):
    """A kernel, then perhaps a bias, a normalizer and an activation."""

    _names = ("kernel", "bias")

    def _kernel(self, shape: object, x: Tensor, prefix: str = "") -> Any:
        initializer, regularizer = (
            self._settings.get(prefix + what) or self._settings.get(f"kernel_{what}")
            for what in ("initializer", "regularizer")
        )
        self.kernel = self.add_variable(prefix + self._names[0], shape, x.dtype, initializer, regularizer=regularizer)
        return self.kernel

    def _finished(self, y: Any, units: Size, x: Tensor, layout: str | None = None) -> Any:
        settings = self._settings
        if settings.get("normalizer_fn") is not None:
            y = call(settings["normalizer_fn"], y, **(settings.get("normalizer_params") or {}))
        elif settings.get("use_bias", True):
            initializer, regularizer = settings.get("bias_initializer") or constant(0), settings.get("bias_regularizer")
            self.bias = self.add_variable(self._names[1], [units], x.dtype, initializer, regularizer=regularizer)
            first = layout is not None and layout.startswith("NC")
            y = tf.add(y, tf.reshape(self.bias, [-1, *[1] * (x.rank - 2)]) if first else self.bias)
        activation = settings.get("activation")
        if isinstance(activation, str):
            activation = None if activation == "linear" else getattr(tf.nn, activation)
            return y if activation is None else activation(y)
        return y if activation is None else call(activation, y)


class Dense(Weighted):
    """[batch, ..., features] gives [batch, ..., units]."""

    def call(self, inputs: object) -> Any:
        x, units = layer_input(inputs, "a dense layer", least=2), _units(self._settings["units"])
        kernel = self._kernel([static_size(x, -1, "a dense layer"), units], x)
        return self._finished(tf.matmul(x, kernel), units, x)


def _units(value: object) -> Size:
    return to_size(POLICY, int(value) if isinstance(value, float) else value, "the number of units")


def _sizes(settings: dict[str, Any], name: str, rank: int) -> Shape:
    value = settings.get(name, 1)
    if isinstance(value, list | tuple) and len(value) != rank:
        fail("value", f"{name} needs {counted(rank, 'number')} here, not {len(value)}", raises="ValueError")
    return per_axis(to_shape(POLICY, value, name), rank, name)


def _layout(settings: dict[str, Any], rank: int) -> str:
    spatial, given = "DHW"[-rank:], settings.get("data_format") or ""
    return f"NC{spatial}" if given == "channels_first" or given.startswith("NC") else f"N{spatial}C"


def _padding(settings: dict[str, Any]) -> str:
    padding = str(settings["padding"]).upper()
    if padding not in ("SAME", "VALID"):
        fail("value", f"padding is 'same' or 'valid', not {settings['padding']!r}", raises="ValueError")
    return padding


class Conv(Weighted):
    """The spatial sizes follow the kernel, strides and padding, and the channels become `filters`."""

    _rank: int | None = 2
    _kind = ""  # or "transpose", or "separable"

    def call(self, inputs: object) -> Any:
        settings, title = self._settings, "this convolution"
        x = layer_input(inputs, title, self._rank and self._rank + 2, least=3)
        rank, padding = x.rank - 2, _padding(settings)
        layout = _layout(settings, rank)
        window, strides, rates = (_sizes(settings, name, rank) for name in ("kernel_size", "strides", "dilation_rate"))
        channels = static_size(x, layout.index("C"), title)
        filters = None if settings["filters"] is None else _units(settings["filters"])
        if self._kind == "separable":
            return self._separable(x, (*window, channels), filters, strides, rates)
        assert filters is not None
        if self._kind == "transpose":
            kernel = self._kernel([*window, filters, channels], x)
            sizes, dynamic = static_sizes(x), tf.shape(x)
            wanted = [dynamic_size(dynamic, axis) if size is None else size for axis, size in enumerate(sizes)]
            wanted[layout.index("C")] = filters
            for axis, size, stride in zip(range(1 + layout.startswith("NC"), x.rank), window, strides):
                extra = larger(size - stride, 0) if padding == "VALID" else 0
                wanted[axis] = binary("add", binary("mul", wanted[axis], stride), extra)
            y = getattr(tf.nn, f"conv{rank}d_transpose")(x, kernel, wanted, list(strides), padding, layout)
        else:
            kernel = self._kernel([*window, channels, filters], x)
            y = tf.nn.convolution(x, kernel, list(strides), padding, layout, list(rates))
        return self._finished(y, filters, x, layout)

    def _separable(self, x: Tensor, front: Any, filters: Size | None, strides: Any, rates: Any) -> Any:
        multiplier, layout = _units(self._settings["depth_multiplier"]), _layout(self._settings, 2)
        steps = [1, 1, *strides] if layout == "NCHW" else [1, *strides, 1]
        kernel, width = self._kernel([*front, multiplier], x, "depthwise_"), front[-1] * multiplier
        y = tf.nn.depthwise_conv2d(x, kernel, steps, _padding(self._settings), layout, list(rates))
        if filters is not None:
            y = tf.nn.conv2d(y, self._kernel([1, 1, width, filters], x, "pointwise_"), 1, "VALID", layout)
        return self._finished(y, width if filters is None else filters, x, layout)


def dynamic_size(shape: Tensor, axis: int) -> Any:
    return POLICY.operate("__getitem__", shape, axis)


class Pooling(Layer):
    """Each spatial size becomes the number of positions of the window."""

    _rank = 2
    _kind = "max"

    def call(self, inputs: object) -> Any:
        settings, x = self._settings, layer_input(inputs, "this pooling", self._rank + 2, floats=False)
        window, strides = (list(_sizes(settings, name, self._rank)) for name in ("pool_size", "strides"))
        pool = getattr(tf.nn, f"{self._kind}_pool{self._rank}d")
        return pool(x, window, strides, _padding(settings), _layout(settings, self._rank))


class Flatten(Layer):
    """Keeps the batch, and joins the other axes into one."""

    def call(self, inputs: object) -> Any:
        x = layer_input(inputs, "flatten", least=1, floats=False)
        rest = [size for size in static_sizes(x)[1:] if size is not None]
        whole = len(rest) == x.rank - 1
        return tf.reshape(x, [-1, product(rest)] if whole else [dynamic_size(tf.shape(x), 0), -1])


class Dropout(Layer):
    """Keeps the shape."""

    def call(self, inputs: object, training: object = None) -> Any:
        training = self._settings.get("training", False) if training is None else training
        rate = self._settings["rate"] if "rate" in self._settings else binary("sub", 1, self._settings["keep_prob"])
        if training is False:
            return tf.identity(inputs)
        dropped = tf.nn.dropout(as_tensor(inputs), rate, self._settings["noise_shape"])
        return dropped if training is True else tf.cond(training, lambda: dropped, lambda: inputs)


class BatchNormalization(Layer):
    """Keeps the shape."""

    _per_sample = False
    _affine = (("gamma", 1, "scale"), ("beta", 0, "center"))  # each variable, its first value and its switch

    def _kept_axes(self, channels: int) -> tuple[int, ...]:
        """Those that the moments are not taken over."""
        return (0,) if self._per_sample else (channels,)

    def call(self, inputs: object, training: object = None) -> Any:
        settings, x = self._settings, layer_input(inputs, "this normalization", least=2)
        training = settings.get("training", False) if training is None else training
        named = 1 if settings.get("data_format") == "NCHW" else settings.get("axis", -1)
        axis = axis_of(x, named) if isinstance(named, int) else unsupported("only one axis can be normalized here")
        shape, spread = [static_size(x, axis, "this normalization")], [-1, *[1] * (x.rank - axis - 1)]

        def weight(name: str, first: int, trainable: bool = True) -> Any:
            return self.add_variable(
                name, shape, x.dtype, constant(first), settings.get(f"{name}_regularizer"), trainable
            )

        made = {name: weight(name, first) for name, first, wanted in self._affine if settings[wanted]}
        scale, offset = (tf.reshape(made[name], spread) if name in made else None for name in ("gamma", "beta"))

        def normalized(mean: object, variance: object) -> object:
            return tf.nn.batch_normalization(x, mean, variance, offset, scale, settings.get("epsilon", 0.001))

        kept = self._kept_axes(axis)
        y = in_training = normalized(*tf.nn.moments(x, [n for n in range(x.rank) if n not in kept], keepdims=True))
        if not self._per_sample:
            moving = [weight("moving_mean", 0, trainable=False), weight("moving_variance", 1, trainable=False)]
            if training is not False and is_building():
                key = settings.get("updates_collections", GraphKeys.UPDATE_OPS)
                for average in moving if key else ():
                    default_graph().add_to_collection(key, group(y, training, update(average, None)))
            if training is not True:
                y = in_use = normalized(*(tf.reshape(average, spread) for average in moving))
            if not isinstance(training, bool):
                y = tf.cond(training, lambda: in_training, lambda: in_use)
        return y if settings.get("activation") is None else call(settings["activation"], y)


class LayerNormalization(BatchNormalization):
    _per_sample = True
    _affine = BatchNormalization._affine[::-1]


class InstanceNormalization(LayerNormalization):
    def _kept_axes(self, channels: int) -> tuple[int, ...]:
        return 0, channels


def made_from(kind: type[Layer], settings: dict[str, Any]) -> Layer:
    layer = object.__new__(kind)
    Layer.__init__(layer, **settings)
    return layer


_WEIGHTS = (
    "activation=None, use_bias=True, kernel_initializer=None, bias_initializer=None, kernel_regularizer=None,"
    " bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None,"
    " trainable=True, name=None"
)
_WINDOW = "filters, kernel_size, strides=1, padding='valid', data_format='channels_last'"
_POOL = "pool_size, strides, padding='valid', data_format='channels_last', name=None"
_SEPARABLE = re.sub(r"kernel_(\w+=None)", r"depthwise_\1, pointwise_\1", _WEIGHTS)
_NORMALIZATION = (
    "axis=-1, momentum=0.99, epsilon=0.001, center=True, scale=True, beta_initializer=None, gamma_initializer=None,"
    " moving_mean_initializer=None, moving_variance_initializer=None, beta_regularizer=None, gamma_regularizer=None,"
    " beta_constraint=None, gamma_constraint=None, training=False, trainable=True, name=None, renorm=False, fused=None"
)


def _rows(base: type[Layer], title: str, name: str, signature: str, **members: object) -> list[Entry]:
    """A layer as a class and as a function."""

    def construct(self: Layer, *args: object, **kwargs: object) -> None:
        Layer.__init__(self, **bind_named(f"tf.layers.{title}", signature, POLICY, args, kwargs))

    def apply(*args: object, **kwargs: object) -> object:
        settings = bind_named(f"tf.layers.{name}", f"inputs, {signature}, reuse=None", POLICY, args, kwargs)
        inputs = settings.pop("inputs")
        return made_from(kind, settings)(inputs)

    kind = variant(base, title, __init__=construct, _default_name=name, _layer_signature=signature, **members)
    apply.__doc__ = kind.__doc__
    return [Member(f"compat.v1.layers.{title}", kind), Routine(f"compat.v1.layers.{name}", apply)]


ROWS = [
    Member("compat.v1.layers.Layer", Layer),
    *_rows(Dense, "Dense", "dense", f"units, {_WEIGHTS}"),
    *_rows(Flatten, "Flatten", "flatten", "name=None, data_format='channels_last'"),
    *_rows(Dropout, "Dropout", "dropout", "rate=0.5, noise_shape=None, seed=None, training=False, name=None"),
    *_rows(BatchNormalization, "BatchNormalization", "batch_normalization", _NORMALIZATION),
    *_rows(
        Conv,
        "SeparableConv2D",
        "separable_conv2d",
        f"{_WINDOW}, dilation_rate=1, depth_multiplier=1, {_SEPARABLE}",
        _kind="separable",
    ),
]
for n in (1, 2, 3):
    ROWS += _rows(Conv, f"Conv{n}D", f"conv{n}d", f"{_WINDOW}, dilation_rate=1, {_WEIGHTS}", _rank=n)
    ROWS += _rows(Pooling, f"MaxPooling{n}D", f"max_pooling{n}d", _POOL, _rank=n)
    ROWS += _rows(Pooling, f"AveragePooling{n}D", f"average_pooling{n}d", _POOL, _rank=n, _kind="avg")
for n in (2, 3):
    ROWS += _rows(
        Conv, f"Conv{n}DTranspose", f"conv{n}d_transpose", f"{_WINDOW}, {_WEIGHTS}", _rank=n, _kind="transpose"
    )
