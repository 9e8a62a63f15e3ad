"""Resizing, sampling and rearranging images."""

from __future__ import annotations

from tensorcli.binding.convert import to_ratio, to_shape
from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops.axes import counted
from tensorcli.ops.literals import items_of
from tensorcli.ops.nn import patches, pooling, resampling
from tensorcli.ops.nn.checks import floating, per_axis, require_choice, require_positive, require_rank
from tensorcli.ops.nn.convolution import require_input
from tensorcli.ops.nn.resampling import Method
from tensorcli.ops.nn.windows import Layout, Slide, empty_axis, plan
from tensorcli.shapes import Shape, Size, shape_text
from tensorcli.values import Tensor, absent, dtypes, fail, operand, unsupported

# mode: (kind, the number of spatial axes that it is for)
MODES = {
    "nearest": ("nearest", None),
    "nearest-exact": ("nearest", None),
    "area": ("area", None),
    "linear": ("linear", 1),
    "bilinear": ("linear", 2),
    "trilinear": ("linear", 3),
    "bicubic": ("cubic", 2),
}


def _one_each(x: Tensor, given: object, name: str) -> list[object]:
    items = items_of(given)
    if items is None:
        return [given] * (x.rank - 2)
    if len(items) != x.rank - 2:
        named = operand(x, "the input")
        message = (
            f"{name} has {len(items)} values, and {named.name}, {shape_text(x.shape)}, has {x.rank - 2} spatial axes"
        )
        fail("rank", message, named, hints=["the first two axes are the batch and the channels"], raises="ValueError")
    return list(items)


def interpolate(
    x: Tensor,
    size: object,
    scale_factor: object,
    mode: str,
    align_corners: bool | None = None,
    recompute_scale_factor: bool = False,
    antialias: bool = False,
) -> Tensor:
    """The axes after the batch and the channels become `size`, or floor(their size * scale_factor).

    >>> F.interpolate(torch.tensor([[[1., 2.]]]), scale_factor=2)
    """
    if mode == "lanczos":
        unsupported("Lanczos interpolation is not supported")
    require_choice(mode, "mode", list(MODES))
    kind, dims = MODES[mode]
    if dims is None and align_corners is not None:
        fail("value", f"align_corners is for the modes that interpolate, not for {mode!r}", raises="ValueError")
    if (size is None) == (scale_factor is None):
        fail("arguments", "interpolate takes either size or scale_factor", raises="ValueError")
    if recompute_scale_factor and size is not None:
        fail("arguments", "recompute_scale_factor has no meaning with a size", raises="ValueError")
    if antialias and dims != 2:
        fail("value", "antialias is only for the bilinear and bicubic modes", raises="ValueError")
    if dims is None:
        require_rank(x, (3, 4, 5), "the input", "[batch, channels, 1 to 3 spatial axes]")
    else:
        require_rank(x, (dims + 2,), "the input", f"{Layout(dims).text()} for the mode {mode!r}")
    factors = None
    if size is None:
        factors = [to_ratio(POLICY, factor, "scale_factor") for factor in _one_each(x, scale_factor, "scale_factor")]
        sizes = tuple(map(resampling.scaled, x.shape[2:], factors))
    else:
        sizes = to_shape(POLICY, _one_each(x, size, "size"), "size")
    if kind == "area" and 0 in (*x.shape[1:], *sizes):
        unsupported("resizing by area with an empty axis other than the batch is not supported")
    if 0 in x.shape[1:]:
        empty_axis(x, "interpolation")
    if kind == "nearest" and x.dtype == "uint8":
        dtype = x.dtype
    elif (
        x.dtype == "uint8"
        or (not dtypes.is_float(x.dtype) and (kind == "area" or 0 in x.shape))
        or (antialias and dtypes.itemsize(x.dtype) == 2)
    ):
        unsupported(f"this interpolation of {x.dtype} values is not supported")
    else:
        dtype = floating(x, "interpolation")
    if kind == "area":
        return pooling.adaptive_average(x, sizes, dtype)
    points = "corners" if align_corners else "origin" if mode == "nearest" else "centres"
    factors = None if recompute_scale_factor else factors
    result = resampling.resize(x, 2, sizes, Method(kind, points, antialias), dtype, factors)
    inexact = factors and any(
        new != old * factor for new, old, factor in zip(sizes, x.shape[2:], factors) if isinstance(old, int)
    )
    # PyTorch's kernels differ from each other where an axis keeps or doubles its size against its factor.
    shortcut = inexact and any(new in (old, 2 * old) for new, old in zip(sizes, x.shape[2:]))
    return absent(result.shape, dtype) if shortcut or (antialias and (align_corners or 1 in sizes)) else result


def grid_sample(x: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool) -> Tensor:
    """[batch, channels, height, width] and a grid [batch, rows, columns, 2] give [batch, channels, rows, columns]."""
    require_choice(mode, "mode", ("bilinear", "nearest", "bicubic"))
    require_choice(padding_mode, "padding_mode", ("zeros", "border", "reflection"))
    return resampling.grid_sample(x, grid, mode, padding_mode, align_corners)


def _pair(given: object, name: str) -> Shape:
    sizes = to_shape(POLICY, given, name)
    if items_of(given) is not None and len(sizes) != 2:
        fail("value", f"{name} has {counted(len(sizes), 'value')}; it must be a number or a pair")
    return per_axis(sizes, 2, name)


def _slides(
    x: Tensor, batched_rank: int, sizes: Shape, kernel: object, dilation: object, padding: object, stride: object
) -> list[Slide]:
    if 0 in x.shape[x.rank == batched_rank :]:
        empty_axis(x, "this op")
    if x.dtype != "bool":
        floating(x, "this op")
    pads = [(side, side) for side in _pair(padding, "padding")]
    return plan(x, sizes, _pair(kernel, "kernel_size"), _pair(stride, "stride"), pads, _pair(dilation, "dilation"))


def unfold(x: Tensor, kernel_size: object, dilation: object, padding: object, stride: object) -> Tensor:
    """[batch, channels, height, width] gives [batch, channels * taps of the window, number of windows].

    >>> F.unfold(torch.arange(9.).reshape(1, 1, 3, 3), 2)
    """
    require_input(x, Layout(2), (3, 4))
    return patches.unfold(x, _slides(x, 4, x.shape[-2:], kernel_size, dilation, padding, stride))


def fold(
    x: Tensor, output_size: object, kernel_size: object, dilation: object, padding: object, stride: object
) -> Tensor:
    """[batch, channels * taps of the window, number of windows] is added up into [batch, channels, *output_size]."""
    require_rank(x, (2, 3), "the input", "[batch, channels * taps, windows], or that without the batch")
    sizes = _pair(output_size, "output_size")
    require_positive(sizes, "output_size", 0)
    return patches.fold(x, _slides(x, 3, sizes, kernel_size, dilation, padding, stride))


def pixel_shuffle(x: Tensor, factor: Size) -> Tensor:
    """[..., channels * r * r, height, width] gives [..., channels, height * r, width * r].

    >>> F.pixel_shuffle(torch.arange(4.).reshape(1, 4, 1, 1), 2)
    """
    require_input(x, Layout(2), range(3, 65))
    return patches.depth_to_space(x, factor, Layout(2), False)


def pixel_unshuffle(x: Tensor, factor: Size) -> Tensor:
    """[..., channels, height * r, width * r] gives [..., channels * r * r, height, width]."""
    require_input(x, Layout(2), range(3, 65))
    if 0 in x.shape:
        unsupported("pixel_unshuffle of an empty tensor is not supported")
    return patches.space_to_depth(x, factor, Layout(2), False)


def channel_shuffle(x: Tensor, groups: Size) -> Tensor:
    """Deals the channels out in turn from `groups` equal groups. The shape stays."""
    require_rank(x, range(3, 65), "the input", "[batch, channels, 1 or more spatial axes]")
    return patches.shuffle_channels(x, groups)


RESIZE = "input: x, size=None, scale_factor=None"
WINDOW = "kernel_size, dilation=1, padding=0, stride=1"

ROWS = [
    Row(
        "nn.functional.interpolate",
        interpolate,
        f"{RESIZE}, mode='nearest', align_corners=None, recompute_scale_factor=None, antialias=False",
    ),
    Row("nn.functional.upsample", interpolate, f"{RESIZE}, mode='nearest', align_corners=None"),
    Row("nn.functional.upsample_nearest", interpolate, RESIZE, mode="nearest"),
    Row("nn.functional.upsample_bilinear", interpolate, RESIZE, mode="bilinear", align_corners=True),
    Row(
        "nn.functional.grid_sample",
        grid_sample,
        "input: x, grid, mode='bilinear', padding_mode='zeros', align_corners=None",
    ),
    Row("nn.functional.affine_grid", resampling.affine_grid, "theta, size, align_corners=None"),
    Row("nn.functional.unfold", unfold, f"input: x, {WINDOW}"),
    Row("nn.functional.fold", fold, f"input: x, output_size, {WINDOW}"),
    Row("nn.functional.pixel_shuffle pixel_shuffle", pixel_shuffle, "input: x, upscale_factor: factor"),
    Row("nn.functional.pixel_unshuffle pixel_unshuffle", pixel_unshuffle, "input: x, downscale_factor: factor"),
    Row("nn.functional.channel_shuffle channel_shuffle", channel_shuffle, "input: x, groups"),
]
