"""The layers of `torchvision.ops`, of which the models are made too."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.nn.containers import Sequential
from tensorcli.dialects.torch.nn.layer import Layer, bind
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import initial, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import binary, call, listed, text_of
from tensorcli.shapes import Size


def _made(kind: object, /, *args: object, **kwargs: object) -> Any:
    """A layer, from the name of its class in `nn` or from whatever the program gave in place of that."""
    return call(op(f"nn.{kind}") if isinstance(kind, str) else kind, *args, **kwargs)


def _in_place(inplace: object) -> dict[str, object]:
    return {} if inplace is None else {"inplace": inplace}


class Conv2dNormActivation(Sequential):
    """A convolution, a norm and an activation. The default padding keeps the size at a stride of 1."""

    _layer_signature = (
        "in_channels, out_channels, kernel_size=3, stride=1, padding=None, groups=1, norm_layer='BatchNorm2d',"
        " activation_layer='ReLU', dilation=1, inplace=True, bias=None"
    )

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = bind("Conv2dNormActivation", self._layer_signature, args, kwargs)
        norm, activation, inplace = (given.pop(name) for name in ("norm_layer", "activation_layer", "inplace"))
        if given["padding"] is None:
            kernel, gaps = ((to_shape(POLICY, given[name], name) * 2)[:2] for name in ("kernel_size", "dilation"))
            given["padding"] = tuple((size - 1) // 2 * gap for size, gap in zip(kernel, gaps))
        if given["bias"] is None:
            given["bias"] = norm is None
        parts = [_made("Conv2d", **given)]
        parts += [] if norm is None else [_made(norm, given["out_channels"])]
        parts += [] if activation is None else [_made(activation, **_in_place(inplace))]
        super().__init__(*parts)
        self.out_channels = given["out_channels"]


class SqueezeExcitation(Module):
    """Scales each channel of [batch, channels, height, width], and keeps the shape."""

    def __init__(
        self,
        input_channels: Size,
        squeeze_channels: Size,
        activation: object = "ReLU",
        scale_activation: object = "Sigmoid",
    ) -> None:
        super().__init__()
        self.avgpool = _made("AdaptiveAvgPool2d", 1)
        self.fc1 = _made("Conv2d", input_channels, squeeze_channels, 1)
        self.fc2 = _made("Conv2d", squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = _made(activation), _made(scale_activation)

    def forward(self, input: object) -> Any:
        scale = input
        for part in (self.avgpool, self.fc1, self.activation, self.fc2, self.scale_activation):
            scale = call(part, scale)
        return binary("mul", scale, input)


class MLP(Sequential):
    """[..., in_channels] gives [..., the last of hidden_channels]."""

    def __init__(
        self,
        in_channels: Size,
        hidden_channels: object,
        norm_layer: object = None,
        activation_layer: object = "ReLU",
        inplace: object = None,
        bias: object = True,
        dropout: object = 0.0,
    ) -> None:
        widths, parts = listed(hidden_channels), []
        for number, (inputs, outputs) in enumerate(zip([in_channels, *widths], widths), 1):
            parts.append(_made("Linear", inputs, outputs, bias))
            if number < len(widths):
                parts += [] if norm_layer is None else [_made(norm_layer, outputs)]
                parts.append(_made(activation_layer, **_in_place(inplace)))
            parts.append(_made("Dropout", dropout))
        super().__init__(*parts)


class FrozenBatchNorm2d(Layer):
    """Keeps the shape of [batch, num_features, height, width]. It has buffers, and no parameters."""

    _layer_library = "ops."
    _layer_signature = "num_features, eps=1e-05"

    def _layer_setup(self) -> None:
        for name, start in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            self.register_buffer(name, initial((self.num_features,), self._layer_dtype, "full", start))

    def forward(self, x: object) -> Any:
        weight, bias, mean, variance = (op("reshape")(part, (1, -1, 1, 1)) for part in self._buffers.values())
        scale = binary("mul", weight, op("rsqrt")(binary("add", variance, self.eps)))
        return binary("add", binary("mul", binary("sub", x, mean), scale), bias)


class StochasticDepth(Layer):
    """Keeps the shape."""

    _layer_library = "ops."
    _layer_signature = "p, mode"

    def extra_repr(self) -> str:
        return f"p={text_of(self.p)}, mode={text_of(self.mode)}"

    def forward(self, input: object) -> Any:
        return op("nn.functional.dropout")(input, self.p, self.training) if self.p != 0 else input


class Permute(Module):
    """The axes are put in the order of `dims`."""

    def __init__(self, dims: object) -> None:
        super().__init__()
        self.dims = dims

    def forward(self, x: object) -> Any:
        return op("permute")(x, self.dims)


ROWS = [
    *(
        Member(f"ops.{kind.__name__} ops.misc.{kind.__name__}", kind)
        for kind in (Conv2dNormActivation, SqueezeExcitation, MLP, FrozenBatchNorm2d, Permute)
    ),
    Member("ops.StochasticDepth ops.stochastic_depth.StochasticDepth", StochasticDepth),
]
