"""Pooling."""

from __future__ import annotations

from tensorcli.binding.convert import to_size
from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops.literals import items_of
from tensorcli.ops.nn import pooling
from tensorcli.ops.nn.checks import floating, per_axis, require_positive
from tensorcli.ops.nn.convolution import require_input
from tensorcli.ops.nn.windows import Layout, Slide, empty_axis, plan
from tensorcli.ops.types import Ratio
from tensorcli.shapes import Shape, less, size_text
from tensorcli.values import DType, Tensor, dtypes, fail, requires, unsupported


def _slides(
    x: Tensor, dims: int, kernel: Shape, stride: Shape | None, padding: Shape, dilation: Shape, ceil: bool
) -> list[Slide]:
    require_input(x, Layout(dims), (dims + 1, dims + 2))
    if 0 in x.shape[-dims - 1 :]:
        empty_axis(x, "pooling")
    kernel, padding = per_axis(kernel, dims, "kernel_size"), per_axis(padding, dims, "padding")
    for size, pad in zip(kernel, padding):
        if not requires(2 * pad, "<=", size):
            message = f"the padding is {size_text(pad)}; it can be at most half of the window, {size_text(size)}"
            fail("window-size", message, clash=Clash(2 * pad, size, "at-most"))
    stride, dilation = per_axis(stride or kernel, dims, "stride"), per_axis(dilation, dims, "dilation")
    return plan(x, x.shape[-dims:], kernel, stride, [(pad, pad) for pad in padding], dilation, ceil)


def _float_only(x: Tensor) -> DType:
    if 0 in x.shape and not dtypes.is_float(x.dtype):
        unsupported(f"this pooling of {x.dtype} values is not supported")
    return floating(x, "pooling")


def max_pool(
    x: Tensor,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape,
    dilation: Shape,
    ceil_mode: bool,
    return_indices: bool = False,
    dims: int = 2,
) -> Tensor | tuple[Tensor, Tensor]:
    """Each spatial size becomes (size + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1.

    >>> F.max_pool2d(torch.arange(16.).reshape(1, 1, 4, 4), 2)
    """
    slides = _slides(x, dims, kernel_size, stride, padding, dilation, ceil_mode)
    if (dims == 1 and not return_indices) or not dtypes.is_integer(x.dtype):
        _float_only(x)
    if return_indices and any(less(slide.size, slide.dilation) for slide in slides):
        unsupported("the position of a maximum is not defined for a window that sees only padding")
    values = pooling.max_pool(x, Layout(dims), slides)
    return (values, pooling.max_positions(x, Layout(dims), slides)) if return_indices else values


def avg_pool(
    x: Tensor,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None = None,
    dims: int = 2,
) -> Tensor:
    """Each spatial size becomes (size + 2 * padding - kernel) // stride + 1.

    >>> F.avg_pool2d(torch.arange(16.).reshape(1, 1, 4, 4), 2)
    """
    slides = _slides(x, dims, kernel_size, stride, padding, (1,), ceil_mode)
    if dims == 3:
        _require_whole_window(x, slides)
    if divisor_override == 0:
        fail("value", "divisor_override must not be 0")
    dtype = x.dtype if x.dtype == "int64" else _float_only(x)
    return pooling.average_pool(x, Layout(dims), slides, dtype, count_include_pad, divisor_override)


def _require_whole_window(x: Tensor, slides: list[Slide]) -> None:
    """A three-dimensional mean needs its window to fit without the padding."""
    ones = (1,) * len(slides)
    if any(less(slide.size, slide.kernel) for slide in slides):
        plan(x, x.shape[-3:], tuple(slide.kernel for slide in slides), ones, "valid", ones)
    if x.dtype in ("float16", "bfloat16"):
        unsupported(f"three-dimensional mean pooling of {x.dtype} values depends on the device")


def lp_pool(
    x: Tensor, norm_type: Ratio, kernel_size: Shape, stride: Shape | None, ceil_mode: bool, dims: int
) -> Tensor:
    """Each spatial size becomes (size - kernel) // stride + 1."""
    slides = _slides(x, dims, kernel_size, stride, (0,), (1,), ceil_mode)
    if dims == 3:
        _require_whole_window(x, slides)
    if not 0 < norm_type < float("inf") or not dtypes.is_float(x.dtype):
        unsupported("power pooling is supported for floats and a positive, finite power")
    return pooling.power_pool(x, Layout(dims), slides, norm_type)


def _output_sizes(x: Tensor, output_size: object, dims: int) -> Shape:
    items = items_of(output_size)
    if items is None:
        items = [output_size] * dims
    if len(items) != dims:
        fail("value", f"output_size has {len(items)} values; it takes one for each of {dims} axes")
    sizes = tuple(
        size if item is None and dims > 1 else to_size(POLICY, item, "output_size")
        for item, size in zip(items, x.shape[-dims:])
    )
    require_positive(sizes, "the output size", 0)
    if 0 in x.shape[-dims:] and {*sizes} != {1}:
        empty_axis(x, "adaptive pooling")
    if 0 in x.shape[-dims - 1 :] or (0 in sizes and not dtypes.is_float(x.dtype)):
        unsupported("adaptive pooling with an empty axis other than the batch is not supported")
    return sizes


def adaptive_avg_pool(x: Tensor, output_size: object, dims: int) -> Tensor:
    """The spatial sizes become `output_size`, whatever they were; None keeps one.

    >>> F.adaptive_avg_pool2d(torch.ones(1, 8, 7, 5), 1).shape
    """
    if x.rank < dims:
        require_input(x, Layout(dims), (dims + 1, dims + 2))
    sizes = _output_sizes(x, output_size, dims)
    if dims == 1 or sizes != (1,) * dims:  # otherwise it is a plain mean, which takes any rank
        require_input(x, Layout(dims), (dims + 1, dims + 2))
    return pooling.adaptive_average(x, sizes, _float_only(x))


def adaptive_max_pool(
    x: Tensor, output_size: object, return_indices: bool, dims: int
) -> Tensor | tuple[Tensor, Tensor]:
    """The spatial sizes become `output_size`, whatever they were; None keeps one."""
    require_input(x, Layout(dims), (dims + 1, dims + 2))
    _float_only(x)
    found = pooling.adaptive_max(x, _output_sizes(x, output_size, dims))
    return found if return_indices else found[0]


def max_unpool(
    x: Tensor,
    indices: Tensor,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape,
    output_size: Shape | None,
    dims: int,
) -> Tensor:
    """Each spatial size becomes (size - 1) * stride - 2 * padding + kernel, or what `output_size` says."""
    require_input(x, Layout(dims), (dims + 1, dims + 2))
    _float_only(x)
    if 0 in x.shape or (stride is not None and len(stride) > dims):
        unsupported("unpooling is not supported for an empty tensor, or with more strides than axes")
    kernel, padding = per_axis(kernel_size, dims, "kernel_size"), per_axis(padding, dims, "padding")
    stride = per_axis(stride or kernel, dims, "stride")
    sizes = tuple((n - 1) * s + k - 2 * p for n, s, k, p in zip(x.shape[-dims:], stride, kernel, padding))
    if output_size is not None:
        if len(output_size) not in (dims, dims + 2):
            fail("value", f"output_size has {len(output_size)} values; it takes {dims} or {dims + 2}")
        for asked, usual, step in zip(output_size[-dims:], sizes, stride):
            if not (requires(usual - step, "<", asked) and requires(asked, "<", usual + step)):
                message = (
                    f"output_size asks for {size_text(asked)}; it must be less than a stride from {size_text(usual)}"
                )
                fail("window-size", message, clash=Clash(asked, usual))
        sizes = output_size[-dims:]
    return pooling.unpool(x, indices, sizes)


WINDOW = "input: x, kernel_size, stride=None, padding=0"
MAX = f"{WINDOW}, dilation=1, ceil_mode=False"
MEAN = f"{WINDOW}, ceil_mode=False, count_include_pad=True"
UNPOOL = "input: x, indices, kernel_size, stride=None, padding=0, output_size=None"
POWER = "input: x, norm_type, kernel_size, stride=None, ceil_mode=False"

ROWS = [
    row
    for n in (1, 2, 3)
    for row in (
        Row(f"nn.functional.max_pool{n}d", max_pool, f"{MAX}, return_indices=False", dims=n),
        Row(f"max_pool{n}d", max_pool, MAX, dims=n, return_indices=False),
        Row(
            f"nn.functional.max_pool{n}d_with_indices",
            max_pool,
            f"{MAX}, return_indices: _ = True",
            dims=n,
            return_indices=True,
        ),
        Row(f"nn.functional.avg_pool{n}d", avg_pool, MEAN + ", divisor_override=None" * (n > 1), dims=n),
        Row(f"nn.functional.lp_pool{n}d", lp_pool, POWER, dims=n),
        Row(f"nn.functional.adaptive_avg_pool{n}d", adaptive_avg_pool, "input: x, output_size", dims=n),
        Row(
            f"nn.functional.adaptive_max_pool{n}d",
            adaptive_max_pool,
            "input: x, output_size, return_indices=False",
            dims=n,
        ),
        Row(f"nn.functional.max_unpool{n}d", max_unpool, UNPOOL, dims=n),
    )
]
