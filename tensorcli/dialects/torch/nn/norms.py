"""Normalisation layers."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.convert import to_shape
from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.convolution import SPATIAL
from tensorcli.dialects.torch.nn.layer import Layer, lazy, rows
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.naming import label
from tensorcli.dialects.torch.nn.weights import blank, functional, initial, method
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import truth
from tensorcli.shapes import Shape, shape_text, size_text
from tensorcli.values import Tensor, Unknown, fail, operand, require_equal, requires
from tensorcli.values.assuming import note_assumption

_OPTIONS = "eps=1e-05, momentum=0.1, affine={0}, track_running_stats={0}, device=None, dtype=None, *, bias=True"


class _Scaled(Layer):
    def _layer_scale(self, shape: Shape, affine: object) -> None:
        shifted = affine and self.__dict__.get("bias", True)
        self._layer_weight("weight", shape if affine else None, "full", 1)
        self._layer_weight("bias", shape if shifted else None, "full", 0)


class _NormBase(_Scaled):
    _layer_shown = "num_features eps= momentum= affine= bias= track_running_stats="
    _layer_layouts: ClassVar[dict[int, str]]

    def _layer_setup(self) -> None:
        shape, dtype, tracked = (self.num_features,), self._layer_dtype, self.track_running_stats
        self._layer_scale(shape, self.affine)
        self._layer_register("_buffers", "running_mean", initial(shape, dtype, "full", 0) if tracked else None)
        self._layer_register("_buffers", "running_var", initial(shape, dtype, "full", 1) if tracked else None)
        self._layer_register("_buffers", "num_batches_tracked", blank((), "int64") if tracked else None)

    def reset_running_stats(self) -> None:
        for name, start in (("running_mean", 0), ("running_var", 1)):
            if self.track_running_stats:
                setattr(self, name, initial((self.num_features,), self._layer_float(), "full", start))

    def _check_input_dim(self, input: object) -> None:
        if isinstance(input, Tensor):
            self._layer_rank(input, self._layer_layouts, raises="ValueError")

    def _layer_channel_axis(self, rank: int) -> int:
        return 1

    def _layer_normalised(self, name: str, input: object) -> Any:
        x = self._layer_input(input)
        self._check_input_dim(x)
        axis = self._layer_channel_axis(x.rank)
        held = self.weight if self.running_mean is None else self.running_mean  # the program may have replaced it
        if isinstance(held, Tensor) and held.rank == 1 and x.rank > axis:
            self._layer_width(x, axis, held.shape[0], "channel" if x.rank > 2 else "feature", "norm-shape")
        if (training := truth(self.training)) is None:
            note_assumption()
        from_input = self.running_mean is None or training is True
        batched = x if axis else method(x, "unsqueeze", 0)
        statistics = self.running_mean, self.running_var, self.weight, self.bias, from_input
        result = self._layer_run(functional(name), batched, *statistics, self.momentum or 0.0, self.eps)
        return result if axis else method(result, "squeeze", 0)


class _BatchNorm(_NormBase):
    """Keeps the shape of [batch, num_features, ...]. Training needs more than one value for each feature."""

    _layer_signature = f"num_features, {_OPTIONS.format(True)}"
    _layer_layouts: ClassVar[dict[int, str]] = {n: "batch, channels" + ", size" * (n - 2) for n in range(2, 6)}

    def forward(self, input: object) -> Any:
        return self._layer_normalised("batch_norm", input)


class SyncBatchNorm(_BatchNorm):
    """Keeps the shape of [batch, num_features, ...]."""

    _layer_signature = (
        "num_features, eps=1e-05, momentum=0.1, affine=True, track_running_stats=True, process_group=None,"
        " device=None, dtype=None, *, bias=True"
    )

    @staticmethod
    def convert_sync_batchnorm(module: object, process_group: object = None) -> object:
        if isinstance(module, _BatchNorm):
            twin = object.__new__(SyncBatchNorm)
            vars(twin).update(vars(module), process_group=process_group)
            return twin
        if isinstance(module, Module):
            for name, child in list(module._modules.items()):
                setattr(module, name, SyncBatchNorm.convert_sync_batchnorm(child, process_group))
        return module


class _InstanceNorm(_NormBase):
    """Keeps the shape of [batch, num_features, *sizes]. The batch may be left out."""

    def _layer_channel_axis(self, rank: int) -> int:
        return int(rank == max(self._layer_layouts))

    def forward(self, input: object) -> Any:
        return self._layer_normalised("instance_norm", input)


class _OverLastAxes(_Scaled):
    normalized_shape: Shape

    def _layer_setup(self) -> None:
        if isinstance(width := vars(self)["normalized_shape"], Unknown) and width.is_size:  # so it is one number
            vars(self)["normalized_shape"] = (width,)
        self.normalized_shape = to_shape(POLICY, self.normalized_shape, "normalized_shape")
        self._layer_scale(self.normalized_shape, self.elementwise_affine)

    def _layer_normalised(self, name: str, input: object, *weights: object) -> Any:
        shape = self.normalized_shape
        x = self._layer_input(input)
        last = x.shape[-len(shape) :]
        if len(shape) == 1 and x.rank:
            self._layer_width(x, -1, shape[0], "feature", "norm-shape")
        elif last != shape:
            bad = [n for n in range(-min(len(shape), x.rank), 0) if require_equal(shape[n], x.shape[n]) is None]
            if bad or x.rank < len(shape):
                named, wanted = operand(x, "its input"), Operand(label(self), (*x.shape[: -len(shape)], *shape))
                self._layer_fail(
                    "norm-shape",
                    f"expects a shape that ends in {shape_text(shape)}, and {named.name} is {shape_text(x.shape)}",
                    named,
                    figure=Comparison(wanted, named, [x.rank + n for n in bad], "it normalises over the last axes"),
                    clash=Clash(shape[bad[0]], x.shape[bad[0]]) if bad else None,
                )
        return self._layer_run(functional(name), x, shape, *weights, self.eps)


class LayerNorm(_OverLastAxes):
    """Keeps the shape, which must end in normalized_shape."""

    _layer_signature = "normalized_shape, eps=1e-05, elementwise_affine=True, bias=True, device=None, dtype=None"
    _layer_shown = "normalized_shape eps= elementwise_affine= bias="

    def forward(self, input: object) -> Any:
        return self._layer_normalised("layer_norm", input, self.weight, self.bias)


class RMSNorm(_OverLastAxes):
    """Keeps the shape, which must end in normalized_shape."""

    _layer_signature = "normalized_shape, eps=None, elementwise_affine=True, device=None, dtype=None"
    _layer_shown = "normalized_shape eps= elementwise_affine="

    def _layer_scale(self, shape: Shape, affine: object) -> None:
        self._layer_weight("weight", shape if affine else None, "full", 1)

    def forward(self, x: object) -> Any:
        return self._layer_normalised("rms_norm", x, self.weight)


class GroupNorm(_Scaled):
    """Keeps the shape of [batch, num_channels, ...]. num_groups must divide num_channels."""

    _layer_signature = "num_groups, num_channels, eps=1e-05, affine=True, device=None, dtype=None, *, bias=True"
    _layer_shown = "num_groups num_channels eps= affine= bias="

    def _layer_setup(self) -> None:
        groups, channels = self.num_groups, self.num_channels
        if not requires(groups, "divides", channels):
            message = f"{size_text(channels)} channels do not split into {size_text(groups)} equal groups"
            fail("groups", message, clash=Clash(groups, channels, "divides"), raises="ValueError")
        self._layer_scale((channels,), self.affine)

    def forward(self, input: object) -> Any:
        x = self._layer_input(input)
        if self.affine and x.rank > 1:
            self._layer_width(x, 1, self.num_channels, "channel", "norm-shape")
        return self._layer_run(functional("group_norm"), x, self.num_groups, self.weight, self.bias, self.eps)


def _family(base: type[Layer], stem: str, learns: bool) -> list[type]:
    classes = []
    for axes, names in SPATIAL.items():
        layouts = {axes + 2: f"batch, channels, {names}"}
        if base is _InstanceNorm:
            layouts[axes + 1] = f"channels, {names}"
        elif axes == 1:
            layouts[2] = "batch, features"
        eager = variant(
            base, f"{stem}{axes}d", _layer_layouts=layouts, _layer_signature=f"num_features, {_OPTIONS.format(learns)}"
        )
        classes += [eager, lazy(eager, -axes - 1 if base is _InstanceNorm else 1, _OPTIONS.format(True))]
    return classes


ROWS = [
    *rows("batchnorm", *_family(_BatchNorm, "BatchNorm", True), SyncBatchNorm),
    *rows("instancenorm", *_family(_InstanceNorm, "InstanceNorm", False)),
    *rows("normalization", LayerNorm, RMSNorm, GroupNorm),
    Member("nn.modules.batchnorm._BatchNorm", _BatchNorm),
]
