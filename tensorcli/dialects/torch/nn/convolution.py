"""Convolutions and transposed convolutions."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.layer import PLACE, Layer, lazy, require_option, rows, size_argument
from tensorcli.dialects.torch.nn.weights import functional
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import text_of
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Size, less, size_text, symbol
from tensorcli.values import Tensor, Unknown, fail, requires

SPATIAL = {1: "length", 2: "height, width", 3: "depth, height, width"}

_PADDINGS = ("zeros", "reflect", "replicate", "circular")
_ORDINARY = "kernel_size, stride=1, padding=0, dilation=1, groups=1, bias=True, padding_mode='zeros'"
_TRANSPOSED = (
    "kernel_size, stride=1, padding=0, output_padding=0, groups=1, bias=True, dilation=1, padding_mode='zeros'"
)


class _ConvNd(Layer):
    """[batch, in_channels, *sizes] gives [batch, out_channels, *sizes], where each size becomes
    (size + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1. The batch may be left out.
    """

    _layer_signature = (
        "in_channels, out_channels, kernel_size, stride, padding, dilation, transposed, output_padding, groups, bias,"
        " padding_mode, device=None, dtype=None"
    )
    _layer_axes: int
    _layer_transposed = False

    def _layer_setup(self) -> None:
        own = self.__dict__
        own.setdefault("output_padding", 0)
        if "transposed" in self._layer_signature:  # a program's own layer, made on this base
            own["_layer_axes"] = len(to_shape(POLICY, self.kernel_size, "kernel_size"))
        own.setdefault("transposed", self._layer_transposed)
        for name in ("kernel_size", "stride", "padding", "dilation", "output_padding"):
            if not isinstance(own[name], str):
                own[name] = self._layer_per_axis(own[name], name)
        if isinstance(self.padding, str) and (self.padding not in ("same", "valid") or self.transposed):
            allowed = "sizes" if self.transposed else "sizes, 'same' or 'valid'"
            fail("value", f"padding must be {allowed}, not {self.padding!r}", raises="ValueError")
        if self.padding == "same" and any(isinstance(step, int) and step != 1 for step in self.stride):
            fail("value", "padding='same' needs a stride of 1 in PyTorch", raises="ValueError")
        if less(self.groups, 1):
            fail("groups", f"groups must be at least 1, not {self.groups}", raises="ValueError")
        require_option(self.padding_mode, "padding_mode", _PADDINGS[:1] if self._layer_transposed else _PADDINGS)
        self._layer_weights()

    def _layer_per_axis(self, value: object, name: str) -> tuple[Any, ...]:
        items = items_of(value)
        if items is not None:
            return tuple(size_argument(item, name) for item in items) if name == "kernel_size" else tuple(items)
        if isinstance(value, Unknown) and value.kind is None:
            value.report()
            return tuple(symbol(low=0) for _ in range(self._layer_axes))
        return (size_argument(value, name) if name == "kernel_size" else value,) * self._layer_axes

    def _layer_weights(self) -> None:
        groups = self.groups
        for name in ("in_channels", "out_channels"):
            size = self.__dict__[name]
            if groups != 1 and not requires(groups, "divides", size):
                message = f"{name} is {size_text(size)}, which does not split into {size_text(groups)} groups"
                fail("groups", message, clash=Clash(groups, size, "divides"), raises="ValueError")
        whole, split = (self.in_channels, self.out_channels)[:: 1 if self.transposed else -1]
        shape = (whole, split if groups == 1 else split // groups, *self.kernel_size)
        self._layer_weight_and_bias(shape, self.out_channels)

    def _layer_checked(self, input: object) -> Tensor:
        axes, weight = self._layer_axes, self.weight
        x = self._layer_input(input)
        if not axes < x.rank <= axes + 2:
            self._layer_rank(x, {axes + 2: f"batch, channels, {SPATIAL[axes]}", axes + 1: f"channels, {SPATIAL[axes]}"})
        if isinstance(weight, Tensor) and weight.rank == axes + 2:
            # The program may have replaced the weight, and then that decides.
            held = weight.shape[0] if self.transposed else weight.shape[1] * self.groups
            expected = self.in_channels if held == self.in_channels else held
            self._layer_width(x, -axes - 1, expected, "channel", "channels")
        return self._layer_same_dtype(x, weight)

    def forward(self, input: object) -> Any:
        plain = type(self)._conv_forward is _ConvNd._conv_forward
        return self._conv_forward(self._layer_checked(input) if plain else input, self.weight, self.bias)

    def _conv_forward(self, input: object, weight: object, bias: object = None) -> Any:
        x = self._layer_input(input)
        padding = self.padding
        if self.padding_mode != "zeros" and padding != "valid":
            totals = [step * (size - 1) for step, size in zip(self.dilation, self.kernel_size)]
            sides = [(n // 2, n - n // 2) for n in totals] if padding == "same" else [(n, n) for n in padding]
            widths = [side for pair in reversed(sides) for side in pair]
            x, padding = self._layer_run(functional("pad"), x, widths, mode=self.padding_mode), 0
        convolve = functional(f"conv{self._layer_axes}d")
        return self._layer_run(convolve, x, weight, bias, self.stride, padding, self.dilation, self.groups)

    def extra_repr(self) -> str:
        usual = {"padding": 0, "dilation": 1, "output_padding": 0}
        names = ["kernel_size", "stride", *(n for n, plain in usual.items() if set(getattr(self, n)) != {plain})]
        parts = [size_text(self.in_channels), size_text(self.out_channels)]
        parts += [f"{name}={text_of(getattr(self, name))}" for name in names + ["groups"] * (self.groups != 1)]
        parts += ["bias=False"] * (self.bias is None)
        return ", ".join(parts + [f"padding_mode={self.padding_mode}"] * (self.padding_mode != "zeros"))


class _ConvTransposeNd(_ConvNd):
    """[batch, in_channels, *sizes] gives [batch, out_channels, *sizes], where each size becomes
    (size - 1) * stride - 2 * padding + dilation * (kernel_size - 1) + output_padding + 1.
    """

    _layer_transposed = True

    def forward(self, input: object, output_size: object = None) -> Any:
        x = self._layer_checked(input)
        extra = self.output_padding if output_size is None else self._layer_padding_for(x, output_size)
        return self._layer_run(
            functional(f"conv_transpose{self._layer_axes}d"),
            *(x, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation),
        )

    def _layer_padding_for(self, x: Tensor, output_size: object) -> list[Size]:
        axes = self._layer_axes
        wanted = to_shape(POLICY, output_size, "output_size")
        if len(wanted) not in (axes, x.rank):
            problem = f"needs {axes} or {x.rank} sizes in output_size, not {len(wanted)}"
            self._layer_fail("rank", problem, raises="ValueError")
        extra = []
        for size, target, kernel, stride, padding, dilation in zip(
            x.shape[-axes:], wanted[-axes:], self.kernel_size, self.stride, self.padding, self.dilation
        ):
            least = (size - 1) * stride - 2 * padding + dilation * (kernel - 1) + 1
            if less(target, least) or less(least + stride - 1, target):
                problem = f"can make {size} into {least} to {least + stride - 1}, and output_size asks for {target}"
                self._layer_fail("window-size", problem, clash=Clash(least, target), raises="ValueError")
            extra.append(target - least)
        return extra


def _family(base: type[Layer], stem: str, arguments: str) -> list[type]:
    classes = []
    for axes in SPATIAL:
        signature = f"in_channels, out_channels, {arguments}, {PLACE}"
        eager = variant(base, f"{stem}{axes}d", _layer_axes=axes, _layer_signature=signature)
        classes += [eager, lazy(eager, -axes - 1)]
    return classes


def repeated(x: object, n: int) -> object:
    """A sequence as a tuple, or `n` times a number."""
    if isinstance(x, Unknown) and x.kind is None:
        return x
    return (x,) * n if items_of(x) is None else tuple(items_of(x))


def _repeater(n: int, name: object = None) -> object:
    """A function that gives a tuple of `n` for a number."""
    return lambda x: repeated(x, n)


ROWS = [
    *rows("conv", *_family(_ConvNd, "Conv", _ORDINARY), *_family(_ConvTransposeNd, "ConvTranspose", _TRANSPOSED)),
    Member("nn.modules.conv._ConvNd", _ConvNd),
    Member("nn.modules.conv._ConvTransposeNd", _ConvTransposeNd),
    *(
        Routine(f"nn.modules.utils._{name}", repeated, "x", n=n)
        for n, name in enumerate(("single", "pair", "triple", "quadruple"), 1)
    ),
    Routine("nn.modules.utils._ntuple", _repeater),
]
