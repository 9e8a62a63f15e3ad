"""Linear layers and convolutions."""

from __future__ import annotations

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops.nn import convolution, linear
from tensorcli.ops.nn.checks import per_axis, require_choice
from tensorcli.ops.nn.convolution import Filter
from tensorcli.ops.nn.windows import Layout, Padding, empty_axis, reach
from tensorcli.shapes import Shape, Size, larger, less, size_text
from tensorcli.values import Tensor, dtypes, fail, unsupported


def _require_ordinary(x: Tensor, weight: Tensor, bias: Tensor | None, dims: int, plain: bool) -> None:
    """PyTorch's backends disagree about these corners."""
    if 0 in x.shape[-dims:] and 0 not in x.shape[:-dims]:
        empty_axis(x, "a convolution")
    if 0 in x.shape[-dims - 1 :] or 0 in weight.shape:
        unsupported("a convolution with no channels, or with an empty weight, is not supported")
    if (
        x.dtype == weight.dtype
        and not dtypes.is_inexact(x.dtype)
        and not plain
        and (x.dtype != "int64" or 0 in x.shape)
    ):
        unsupported(f"this convolution of {x.dtype} values is not supported")
    unchecked = not plain or weight.shape[2:] == (1,) * dims or (dims == 3 and x.dtype in ("float16", "bfloat16"))
    if bias is not None and x.dtype == weight.dtype != bias.dtype and unchecked:
        unsupported("this convolution with a bias of another dtype is not supported")
    if 0 in x.shape and x.dtype != weight.dtype:
        unsupported("a convolution of an empty batch with mixed dtypes is not supported")


def conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Shape,
    padding: object,
    dilation: Shape,
    groups: Size,
    dims: int,
) -> Tensor:
    """[batch, in, *sizes] with a weight [out, in / groups, *kernel] gives [batch, out, *sizes], where each size
    becomes (size + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1.

    >>> F.conv2d(torch.ones(1, 3, 8, 8), torch.ones(4, 3, 3, 3), stride=2).shape
    """
    layout = Layout(dims)
    convolution.require_input(x, layout, (dims + 1, dims + 2))
    stride, dilation = per_axis(stride, dims, "stride"), per_axis(dilation, dims, "dilation")
    _require_ordinary(
        x, weight, bias, dims, groups == 1 and {*dilation} == {1} and x.dtype != "bool" and 0 not in x.shape
    )
    if padding == "same" and bias is not None and x.dtype == weight.dtype != bias.dtype:
        unsupported("padding='same' with a bias of another dtype is not supported")
    pads: Padding
    if isinstance(padding, str):
        require_choice(padding, "padding", ("same", "valid"))
        if padding == "same" and any(step != 1 for step in stride):
            fail("value", "padding='same' needs a stride of 1", hints=["TensorFlow allows any stride with 'SAME'"])
        pads = padding
    else:
        pads = [(side, side) for side in per_axis(to_shape(POLICY, padding, "padding"), dims, "padding")]
    return convolution.convolve(x, Filter(weight), bias, layout, stride, pads, dilation, groups)


def conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Shape,
    padding: Shape,
    output_padding: Shape,
    groups: Size,
    dilation: Shape,
    dims: int,
) -> Tensor:
    """[batch, in, *sizes] with a weight [in, out / groups, *kernel] gives [batch, out, *sizes], where each size
    becomes (size - 1) * stride - 2 * padding + dilation * (kernel - 1) + output_padding + 1.

    >>> F.conv_transpose2d(torch.ones(1, 4, 3, 3), torch.ones(4, 2, 2, 2), stride=2).shape
    """
    layout = Layout(dims)
    convolution.require_input(x, layout, (dims + 1, dims + 2))
    Filter(weight).require_dims(dims, "in, out")
    _require_ordinary(x, weight, bias, dims, False)
    stride, dilation = per_axis(stride, dims, "stride"), per_axis(dilation, dims, "dilation")
    padding, extra = per_axis(padding, dims, "padding"), per_axis(output_padding, dims, "output_padding")
    for size, taps, step, pad, more, gap in zip(x.shape[-dims:], weight.shape[2:], stride, padding, extra, dilation):
        overlong = less(more, larger(step, gap)) is False
        if (0 in x.shape and (overlong or gap == 0)) or (size - 1) * step + reach(taps, gap) + more == 2 * pad:
            unsupported("whether PyTorch allows this empty result depends on its backend")
        if gap == 0 and taps == 1:
            unsupported("whether PyTorch allows a dilation of 0 depends on its backend")
        if overlong:
            fail("value", f"output_padding is {size_text(more)}; it must be less than the stride or the dilation")
    slides = convolution.grown(x, x.shape[-dims:], weight.shape[2:], stride, padding, extra, dilation)
    return convolution.spread(x, Filter(weight), bias, layout, slides, groups)


CONV = "input: x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1"
CONV_TRANSPOSE = "input: x, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1"

ROWS = [
    Row("nn.functional.linear", linear.linear, "input: x, weight, bias=None"),
    Row("nn.functional.bilinear bilinear", linear.bilinear, "input1: x1, input2: x2, weight, bias=None"),
    *(Row(f"nn.functional.conv{n}d conv{n}d", conv, CONV, dims=n) for n in (1, 2, 3)),
    *(
        Row(f"nn.functional.conv_transpose{n}d conv_transpose{n}d", conv_transpose, CONV_TRANSPOSE, dims=n)
        for n in (1, 2, 3)
    ),
]
