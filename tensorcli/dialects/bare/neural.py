"""Neural-network ops. They are laid out as PyTorch's, with the channels first, and take integers as floats."""

from __future__ import annotations

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Row
from tensorcli.dialects.bare.policy import POLICY
from tensorcli.ops.axes import axes_of
from tensorcli.ops.nn import convolution, linear, lookup, losses, norms, pooling
from tensorcli.ops.nn.attention import attention
from tensorcli.ops.nn.checks import floating, per_axis, require_choice, require_rank, shared_float
from tensorcli.ops.nn.convolution import Filter
from tensorcli.ops.nn.windows import Layout, Padding, plan
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size
from tensorcli.values import Tensor, dtypes, np


def _layout(x: Tensor, dims: int) -> Layout:
    convolution.require_input(x, Layout(dims), range(dims + 1, 65))
    return Layout(dims)


def _padding(padding: object, dims: int) -> Padding:
    if isinstance(padding, str):
        require_choice(padding.lower(), "padding", ("same", "valid"))
        return padding.lower()
    return [(side, side) for side in per_axis(to_shape(POLICY, padding, "padding"), dims, "padding")]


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
    """[..., in, *sizes] with a weight [out, in / groups, *kernel] gives [..., out, *sizes], where each size
    becomes (size + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1.

    >>> conv2d(ones([1, 3, 8, 8]), ones([4, 3, 3, 3]), stride=2).shape
    """
    stride, dilation = per_axis(stride, dims, "stride"), per_axis(dilation, dims, "dilation")
    return convolution.convolve(
        x, Filter(weight), bias, _layout(x, dims), stride, _padding(padding, dims), dilation, groups
    )


def conv_transpose(
    x: Tensor, weight: Tensor, bias: Tensor | None, stride: Shape, padding: Shape, output_padding: Shape, dims: int
) -> Tensor:
    """A weight [in, out, *kernel] makes a size (size - 1) * stride - 2 * padding + kernel + output_padding."""
    layout = _layout(x, dims)
    Filter(weight).require_dims(dims, "in, out")
    stride, padding = per_axis(stride, dims, "stride"), per_axis(padding, dims, "padding")
    extra = per_axis(output_padding, dims, "output_padding")
    slides = convolution.grown(x, x.shape[-dims:], weight.shape[2:], stride, padding, extra, (1,) * dims)
    return convolution.spread(x, Filter(weight), bias, layout, slides)


def pool(x: Tensor, size: Shape, stride: Shape | None, padding: object, dims: int, average: bool) -> Tensor:
    """Each of the last axes becomes (its size + 2 * padding - size) // stride + 1. The stride defaults to `size`.

    >>> max_pool2d(reshape(arange(16), [1, 4, 4]), 2)
    """
    layout, size, dtype = _layout(x, dims), per_axis(size, dims, "size"), floating(x, "pooling")
    slides = plan(
        x, x.shape[-dims:], size, per_axis(stride or size, dims, "stride"), _padding(padding, dims), (1,) * dims
    )
    return pooling.average_pool(x, layout, slides, dtype) if average else pooling.max_pool(x, layout, slides)


def embedding(ids: Tensor, table: Tensor) -> Tensor:
    """Integer ids of any shape and a table [rows, width] give [..., width].

    >>> embedding([0, 2], [[1, 2], [3, 4], [5, 6]])
    """
    require_rank(table, range(1, 65), "the table", "[rows, ...]")
    return lookup.embedding(table, ids, id_dtypes=("int64", *filter(dtypes.is_integer, dtypes.NAMES)))


def layer_norm(x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5) -> Tensor:
    """The last axis is standardised. The shape stays."""
    require_rank(x, range(1, 65), "the input", "[..., features]")
    return norms.layer_norm(x, x.shape[-1:], weight, bias, eps, floating(x, "layer norm"))


def batch_norm(x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5) -> Tensor:
    """Each channel of [batch, channels, ...] is standardised over all the other axes. The shape stays."""
    return norms.channel_norm(x, None, None, weight, bias, (0, *range(2, x.rank)), eps, floating(x, "batch norm"))


def normalize(x: Tensor, axis: Axes = (-1,), p: float = 2.0) -> Tensor:
    """Divides by the length along `axis`. The shape stays.

    >>> normalize([3, 4])
    """
    return norms.unit_length(x, p, axes_of(x, axis), 1e-12, floating(x, "normalize"))


def cross_entropy(logits: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """Logits [batch, classes, ...] with integer labels [batch, ...], or with probabilities of their own shape.

    >>> cross_entropy(zeros([4, 10]), [3, 1, 4, 1])
    """
    require_rank(logits, range(1, 65), "the prediction", "[batch, classes, ...]", "loss-shape")
    axis, dtype = min(logits.rank - 1, 1), floating(logits, "this loss")
    if dtypes.is_integer(target.dtype) and target.shape != logits.shape:
        return losses.label_loss(logits, target, axis, dtype, reduction)
    return losses.probability_loss(logits, target, losses.require_same_shape(logits, target), axis, dtype, reduction)


def mse_loss(prediction: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The two sides broadcast, which is nearly always a mistake; the result is a scalar unless reduction='none'."""
    shape, dtype = losses.stretched(prediction, target), shared_float("this loss", prediction, target=target)
    return losses.reduced(shape, dtype, reduction, lambda a, b: np.square(a - b), prediction, target)


CONV = "x, weight, bias=None, stride=1, padding=0"
POOL = "x, size, stride=None, padding=0"

ROWS = [
    Row("linear", linear.linear),
    Row("bilinear", linear.bilinear),
    Row("bias_add", linear.bias_add),
    *(Row(f"conv{n}d", conv, f"{CONV}, dilation=1, groups=1", dims=n) for n in (1, 2, 3)),
    *(Row(f"conv_transpose{n}d", conv_transpose, f"{CONV}, output_padding=0", dims=n) for n in (1, 2, 3)),
    *(Row(f"max_pool{n}d", pool, POOL, dims=n, average=False) for n in (1, 2, 3)),
    *(Row(f"avg_pool{n}d", pool, POOL, dims=n, average=True) for n in (1, 2, 3)),
    Row("embedding", embedding),
    Row("layer_norm", layer_norm),
    Row("batch_norm", batch_norm),
    Row("normalize", normalize),
    Row("dropout", lookup.dropout, "x, rate=0.5, training=True"),
    Row("attention", attention, "query, key, value, mask=None, is_causal=False, scale=None"),
    Row("cross_entropy", cross_entropy),
    Row("mse_loss", mse_loss),
]
