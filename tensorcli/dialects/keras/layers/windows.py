"""What convolution and pooling layers share: the layout of their input, and how a window slides over it."""

from __future__ import annotations

from tensorcli.binding.layers import variant
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Window, WindowAxis
from tensorcli.dialects.keras.arguments import data_format_of
from tensorcli.dialects.keras.checks import SPATIAL_AXES, image_axes
from tensorcli.dialects.keras.layer import Layer
from tensorcli.ops.nn.windows import _slide, picture, reach
from tensorcli.shapes import Shape, Size, less, size_text
from tensorcli.values import Tensor, fail, operand, show


class Spatial(Layer):
    """A layer over `_rank` spatial axes and one of channels."""

    _rank = 2
    data_format = "channels_last"

    def _lay_out(self, data_format: object) -> None:
        self.data_format = data_format_of(data_format)
        self._input_axes = image_axes(self._rank, self.data_format)

    @property
    def _channel_axis(self) -> int:
        return -1 if self.data_format == "channels_last" else -self._rank - 1

    def _spatial(self, x: Tensor) -> Shape:
        return x.shape[-self._rank - 1 : -1] if self.data_format == "channels_last" else x.shape[-self._rank :]

    def _shape(self, x: Tensor, spatial: Shape, channels: Size | None = None) -> Shape:
        """The shape of `x` with other spatial sizes, and perhaps other channels."""
        channels = x.shape[self._channel_axis] if channels is None else channels
        inner = (*spatial, channels) if self.data_format == "channels_last" else (channels, *spatial)
        return x.shape[: -self._rank - 1] + inner

    def _slide(self, x: Tensor, kernel: Shape, strides: Shape, padding: str, dilation: Shape = ()) -> Shape:
        """The number of positions of the window on each spatial axis."""
        facts = zip(self._spatial(x), kernel, strides, dilation or (1,) * self._rank)
        slides = [_slide(*each, "valid" if padding == "valid" else "same", False) for each in facts]
        axes = [axis._replace(name=name) for axis, name in zip(picture(x, slides).axes, SPATIAL_AXES[self._rank])]
        for axis in axes:
            if less(axis.result, 1):
                self._too_small(x, axis, axes)
        show(lambda: Window(operand(x, "its input"), axes))
        return tuple(axis.result for axis in axes)

    def _too_small(self, x: Tensor, axis: WindowAxis, axes: list[WindowAxis]) -> None:
        given = operand(x, "its input")
        span = reach(axis.kernel, axis.dilation)
        sizes = self._spatial(x)
        hints = ["padding='same' lets the window hang over the edge"]
        if self.data_format == "channels_last" and axis is axes[0] and self._rank > 1 and less(sizes[0], sizes[-1]):
            hints.append(f"Keras reads the axes as ({', '.join(image_axes(self._rank, self.data_format))})")
        fail(
            "window-size",
            f"the window of {self._layer_label()} covers {size_text(span)}, and the {axis.name} axis of {given.name}"
            f" has only {size_text(axis.size)}",
            given,
            figure=Window(given, axes),
            clash=Clash(span, axis.size, "at-most"),
            hints=hints,
            labels=self._layer_made_at(),
            raises="ValueError",
        )


def ranked(base: type[Spatial], name: str, rank: int, **members: object) -> type[Spatial]:
    """The class of `base` for one number of spatial axes. `name` has {} in place of that number."""
    return variant(base, name.format(rank), _rank=rank, **members)
