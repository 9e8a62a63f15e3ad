"""Keras's convolution, pooling and padding as functions, in the backend's spelling and in that of `keras.ops`."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Row
from tensorcli.dialects.keras.arguments import choice, data_format_of, sizes_per_axis, tf
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Shape, Size
from tensorcli.values import Tensor, absent


def _layout(x: Tensor, data_format: object, dims: int | None) -> str:
    require_rank(x, "this op", 2 + (dims or 1), 2 + (dims or 3))
    spatial = "DHW"[2 - x.rank :]
    return f"N{spatial}C" if data_format_of(data_format) == "channels_last" else f"NC{spatial}"


def _padding(padding: object) -> str:
    return "VALID" if choice(padding, "padding", "valid", "same", "causal") == "valid" else "SAME"


def conv(
    x: Tensor, kernel: Tensor, strides: Shape, padding: object, data_format: object, rate: Shape, dims: int | None
) -> Any:
    """The kernel is [*window, channels, filters]."""
    layout = _layout(x, data_format, dims)
    steps, rates = (list(sizes_per_axis(sizes, x.rank - 2, "strides")) for sizes in (strides, rate))
    return tf("compat.v2.nn.convolution", x, kernel, steps, _padding(padding), layout, rates)


def depthwise_conv(x: Tensor, kernel: Tensor, strides: Shape, padding: object, data_format: object, rate: Shape) -> Any:
    """The kernel is [*window, channels, multiplier], and each channel gives `multiplier`."""
    require_rank(kernel, "a depthwise kernel", x.rank, x.rank)
    spread = absent((*kernel.shape[:-1], kernel.shape[-2] * kernel.shape[-1]), kernel.dtype)
    return conv(x, spread, strides, padding, data_format, rate, None)


def pool(
    x: Tensor, pool_size: Shape, strides: Shape | None, padding: object, data_format: object, dims: int | None
) -> Any:
    """Each spatial size becomes the number of positions of the window."""
    layout = _layout(x, data_format, dims)
    window, steps = (
        list(sizes_per_axis(sizes, x.rank - 2, "pool_size")) for sizes in (pool_size, strides or pool_size)
    )
    return tf(f"compat.v2.nn.max_pool{x.rank - 2}d", absent(x.shape, x.dtype), window, steps, _padding(padding), layout)


def padded(x: Tensor, padding: object, data_format: object = "channels_last") -> Any:
    """Adds zeros on both sides of each spatial axis."""
    pairs: list[Any] = [padding] if x.rank == 3 else list(padding)  # type: ignore[call-overload]
    last = data_format_of(data_format) == "channels_last"
    return tf("pad", x, [(0, 0), *pairs, (0, 0)] if last else [(0, 0), (0, 0), *pairs])


def resize_images(x: Tensor, height_factor: Size, width_factor: Size, data_format: object) -> Tensor:
    """Multiplies the height and the width."""
    factors = {"H": height_factor, "W": width_factor}
    axes = zip(_layout(x, data_format, 2), x.shape)
    return absent([size * factors[axis] if axis in factors else size for axis, size in axes], x.dtype)


_WINDOW = "strides=1, padding='valid', data_format=None, dilation_rate: rate = 1"
_POOL = "pool_size, strides=1, padding='valid', data_format=None, pool_mode: _ = 'max'"

ROWS: list[Entry] = [
    *(Row(f"backend.conv{n}d", conv, f"x, kernel, {_WINDOW}", dims=n) for n in (1, 2, 3)),
    *(Row(f"backend.pool{n}d", pool, f"x, {_POOL}", dims=n) for n in (2, 3)),
    Row("backend.depthwise_conv2d", depthwise_conv, f"x, depthwise_kernel: kernel, {_WINDOW}"),
    Row("ops.conv ops.nn.conv", conv, f"inputs: x, kernel, {_WINDOW}", dims=None),
    Row("ops.depthwise_conv ops.nn.depthwise_conv", depthwise_conv, f"inputs: x, kernel, {_WINDOW}"),
    Row(
        "ops.max_pool ops.average_pool ops.nn.max_pool ops.nn.average_pool",
        pool,
        "inputs: x, pool_size, strides=None, padding='valid', data_format=None",
        dims=None,
    ),
    Row("backend.temporal_padding", padded, "x, padding=(1, 1)"),
    Row("backend.spatial_2d_padding", padded, "x, padding=((1, 1), (1, 1)), data_format=None"),
    Row("backend.spatial_3d_padding", padded, "x, padding=((1, 1), (1, 1), (1, 1)), data_format=None"),
    Row(
        "backend.resize_images",
        resize_images,
        "x, height_factor, width_factor, data_format, interpolation: _ = 'nearest'",
    ),
]
