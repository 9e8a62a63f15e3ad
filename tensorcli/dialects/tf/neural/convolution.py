"""Linear layers and convolutions."""

from __future__ import annotations

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.neural.windows import dims_of, layout_of, padding_of, spatial
from tensorcli.ops.matmul import unyielding
from tensorcli.ops.nn import convolution, linear
from tensorcli.ops.nn.checks import common_dtype, floating, require_rank
from tensorcli.ops.nn.convolution import Filter
from tensorcli.ops.nn.windows import Layout
from tensorcli.shapes import Shape, Size, less, shape_text, size_text
from tensorcli.values import Tensor, absent, dtypes, fail, operand, require_equal, unsupported


def _require_ordinary(x: Tensor, filters: Tensor, layout: Layout, takes_integers: bool = False) -> None:
    dtype = common_dtype(x, weight=filters)
    if 0 in x.shape or 0 in filters.shape:
        unsupported("what TensorFlow gives for a convolution of an empty tensor depends on its backend")
    if not dtypes.is_float(dtype) and not (dtype == "int32" and layout.dims < 3 and takes_integers):
        floating(x, "a convolution")


def conv(
    x: Tensor,
    filters: Tensor,
    strides: Shape | None,
    padding: object,
    data_format: str | None = None,
    dilations: Shape | None = None,
    dims: int = 2,
    most_axes: int = 64,
) -> Tensor:
    """[batch, *sizes, in] with filters [*kernel, in, out] gives [batch, *sizes, out], where each size becomes
    ceil(size / stride) for 'SAME' and (size - dilation * (kernel - 1) - 1) // stride + 1 for 'VALID'.

    >>> tf.nn.conv2d(tf.ones([1, 8, 8, 3]), tf.ones([3, 3, 3, 4]), 2, "SAME").shape
    """
    layout = layout_of(data_format, dims)
    convolution.require_input(x, layout, range(dims + 2, most_axes + 1))
    if dims == 1:
        x, filters = unyielding(x), unyielding(filters)
    elif in_graph_mode():
        x = unyielding(x)
    _require_ordinary(x, filters, layout, True)
    strides, dilations = spatial(strides, layout, "strides"), spatial(dilations, layout, "dilations")
    pads = padding_of(padding, layout, explicit=dims == 2)
    if dims == 3 and filters.rank == 5 and less(filters.shape[3], layout.split(x.shape)[1]):
        if {*dilations} != {1}:
            unsupported("whether TensorFlow runs a grouped, dilated convolution of volumes depends on the device")
        if pads != "same" and any(less(size, span) for size, span in zip(layout.split(x.shape)[2], filters.shape)):
            unsupported("a grouped convolution of volumes is not supported with a kernel larger than its input")
    result = convolution.convolve(
        x, Filter(filters, True), None, layout, strides, pads, dilations, 1 if dims == 3 else None
    )
    # Where 'SAME' steps over part of a volume, one of TensorFlow's backends moves the windows.
    skips = dims == 3 and pads == "same" and any(less(size + 1, step) for size, step in zip(filters.shape, strides))
    return absent(result.shape, result.dtype) if skips else result


def any_conv(
    x: Tensor, filters: Tensor, strides: Shape | None, padding: str, data_format: str | None, dilations: Shape | None
) -> Tensor:
    """A convolution over as many spatial axes as the filters have."""
    require_rank(filters, (3, 4, 5), "the weight", "[1 to 3 spatial axes, in, out]")
    if any(step != 1 for step in strides or ()) and any(gap != 1 for gap in dilations or ()):
        unsupported("a convolution with both strides and dilations is not supported")
    return conv(unyielding(x), filters, strides, padding, data_format, dilations, filters.rank - 2)


def atrous_conv(x: Tensor, filters: Tensor, rate: Size, padding: str) -> Tensor:
    """A two-dimensional convolution with a stride of 1 and a dilation of `rate`."""
    return conv(x, filters, (1,), padding, None, (rate,))


def depthwise_conv(
    x: Tensor, filters: Tensor, strides: Shape, padding: object, data_format: str | None, dilations: Shape | None
) -> Tensor:
    """Each channel has its own filters: [height, width, in, m] gives in * m channels."""
    layout = layout_of(data_format, 2)
    convolution.require_input(x, layout, (4,))
    _require_ordinary(x, filters, layout)
    if len(strides) != 4:
        fail("value", f"strides has {len(strides)} values; it takes one for each axis of {layout.text()}")
    strides, dilations = spatial(strides, layout, "strides"), spatial(dilations, layout, "dilations")
    if strides[0] != strides[1] or (strides != (1, 1) and dilations != (1, 1)):
        unsupported("a depthwise convolution with unequal strides, or with strides and dilations, is not supported")
    return convolution.depthwise(x, filters, layout, strides, padding_of(padding, layout, True), dilations)


def separable_conv(
    x: Tensor,
    depthwise_filter: Tensor,
    pointwise_filter: Tensor,
    strides: Shape,
    padding: object,
    data_format: str | None,
    dilations: Shape | None,
) -> Tensor:
    """A depthwise convolution with [height, width, in, m], then a plain one with [1, 1, in * m, out]."""
    require_rank(pointwise_filter, (4,), "the pointwise filter", "[1, 1, in * multiplier, out]")
    if any(require_equal(size, 1) is None for size in pointwise_filter.shape[:2]):
        named = operand(pointwise_filter, "the pointwise filter")
        fail("window-size", f"{named.name} is {shape_text(named.shape)}; its height and width must be 1", named)
    middle = depthwise_conv(x, depthwise_filter, strides, padding, data_format, dilations)
    return conv(middle, pointwise_filter, (1,), "VALID", data_format)


def conv_transpose(
    x: Tensor,
    filters: Tensor,
    output_shape: Shape,
    strides: Shape,
    padding: object,
    data_format: str | None = None,
    dilations: Shape | None = None,
    dims: int | None = None,
) -> Tensor:
    """With filters [*kernel, out, in], gives `output_shape`, which the convolution must take back to the input's.

    >>> tf.nn.conv2d_transpose(tf.ones([1, 4, 4, 8]), tf.ones([3, 3, 2, 8]), [1, 8, 8, 2], 2, "SAME").shape
    """
    layout = layout_of(data_format, dims or dims_of(x))
    convolution.require_input(x, layout, (layout.dims + 2,))
    weight = Filter(filters, True)
    weight.require_dims(layout.dims, "in, out")
    _require_ordinary(x, filters, layout, True)
    if len(output_shape) != x.rank:
        fail("rank", f"output_shape has {len(output_shape)} sizes; it must be {layout.text()}")
    if any(less(size, 0) for size in output_shape):
        message = f"output_shape is {shape_text(output_shape)}, and -1 has no meaning in it"
        fail("negative-size", message, hints=["for the batch, use tf.shape(input)[0]"], at_run=True)
    if 0 in output_shape:
        unsupported("a transposed convolution of an empty tensor is not supported")
    (batch,), channels, sizes = layout.split(output_shape)
    named, depth = operand(x, "the input"), filters.shape[-2]
    if require_equal(batch, x.shape[0]) is None:
        message = f"output_shape has a batch of {size_text(batch)}, and {named.name} has {size_text(x.shape[0])}"
        fail("shape-mismatch", message, named, clash=Clash(batch, x.shape[0]), at_run=True)
    if require_equal(channels, depth) is None:
        if isinstance(channels, int) and isinstance(depth, int) and channels % depth == 0:
            unsupported("whether TensorFlow runs a grouped transposed convolution depends on the device")
        message = f"output_shape has {size_text(channels)} channels, and the filters give {size_text(depth)}"
        hints = ["the filters of a transposed convolution are laid out [*kernel, out, in]"]
        fail("channels", message, operand(filters, "the weight"), clash=Clash(channels, depth), hints=hints)
    strides, dilations = spatial(strides, layout, "strides"), spatial(dilations, layout, "dilations")
    pads = padding_of(padding, layout, explicit=layout.dims == 2)
    slides = convolution.aimed(x, layout, sizes, filters.shape[:-2], strides, pads, dilations)
    result = convolution.spread(x, weight, None, layout, slides)
    if isinstance(batch, int):
        result.shape = (batch, *result.shape[1:])
    return result


def atrous_conv_transpose(x: Tensor, filters: Tensor, output_shape: Shape, rate: Size, padding: str) -> Tensor:
    """A two-dimensional transposed convolution with a stride of 1 and a dilation of `rate`."""
    return conv_transpose(x, filters, output_shape, (1,), padding, None, (rate,), 2)


def bias_add(x: Tensor, bias: Tensor, data_format: str | None = None) -> Tensor:
    """The bias has one value for each channel, and does not broadcast. The shape stays.

    >>> tf.nn.bias_add(tf.zeros([2, 3]), [1., 2., 3.])
    """
    return linear.bias_add(x, bias, not (data_format or "").startswith("NC"))


def xw_plus_b(x: Tensor, weights: Tensor, biases: Tensor, relu: bool = False) -> Tensor:
    """[batch, in] with weights [in, out] and biases [out] gives [batch, out]."""
    if (x.dtype != weights.dtype and "bfloat16" in (x.dtype, weights.dtype)) or (
        dtypes.is_integer(x.dtype) and dtypes.itemsize(x.dtype) < 4
    ):
        unsupported("xw_plus_b is not supported for narrow integers, or for bfloat16 beside another dtype")
    result = linear.bias_add(resolve("tensorflow.matmul")(x, weights), biases)
    return resolve("tensorflow.nn.relu")(result) if relu else result


TAIL = "data_format=None, dilations=None, name: _ = None"
OLD_TAIL = "use_cudnn_on_gpu: _ = True, data_format=None"
OLD_SEPARABLE = "strides, padding, rate: dilations = None, name: _ = None, data_format=None, dilations=None"
TRANSPOSE = f"input: x, filters, output_shape, strides, padding='SAME', {TAIL}"
OLD_TRANSPOSE = (
    "value: x = None, filter: filters = None, output_shape=None, strides=None, padding='SAME', data_format=None,"
    " name: _ = None, input: x = None, filters=None, dilations=None"
)
GROUPS = "Input channels that are a multiple of the filters' make a grouped convolution."

ROWS = [
    Row("nn.bias_add", bias_add, "value: x, bias, data_format=None, name: _ = None"),
    Row("compat.v1.nn.xw_plus_b", xw_plus_b, "x, weights, biases, name: _ = None"),
    Row("compat.v1.nn.relu_layer", xw_plus_b, "x, weights, biases, name: _ = None", relu=True),
    Row("nn.conv1d", conv, f"input: x, filters, stride: strides, padding, {TAIL}", GROUPS, dims=1),
    Row("nn.conv2d", conv, f"input: x, filters, strides, padding, {TAIL}", GROUPS),
    Row("nn.conv3d", conv, f"input: x, filters, strides, padding, {TAIL}", dims=3),
    Row(
        "compat.v1.nn.conv1d",
        conv,
        f"value: x = None, filters=None, stride: strides = None, padding=None, {OLD_TAIL}, name: _ = None,"
        " input: x = None, dilations=None",
        dims=1,
    ),
    Row(
        "compat.v1.nn.conv2d",
        conv,
        f"input: x, filter: filters = None, strides=None, padding=None, {OLD_TAIL}, dilations=None, name: _ = None,"
        " filters=None",
    ),
    Row(
        "compat.v1.nn.conv3d",
        conv,
        f"input: x, filter: filters = None, strides=None, padding=None, {TAIL}, filters=None",
        dims=3,
        most_axes=5,
    ),
    Row("nn.convolution", any_conv, f"input: x, filters, strides=None, padding='VALID', {TAIL}"),
    Row(
        "compat.v1.nn.convolution",
        any_conv,
        "input: x, filter: filters = None, padding='VALID', strides=None, dilation_rate: dilations = None,"
        " name: _ = None, data_format=None, filters=None, dilations=None",
    ),
    Row("nn.atrous_conv2d", atrous_conv, "value: x, filters, rate, padding, name: _ = None"),
    Row(
        "nn.atrous_conv2d_transpose",
        atrous_conv_transpose,
        "value: x, filters, output_shape, rate, padding, name: _ = None",
    ),
    Row("nn.depthwise_conv2d", depthwise_conv, f"input: x, filter: filters, strides, padding, {TAIL}"),
    Row("compat.v1.nn.depthwise_conv2d", depthwise_conv, f"input: x, filter: filters, {OLD_SEPARABLE}"),
    Row("compat.v1.nn.depthwise_conv2d_native", depthwise_conv, f"input: x, filter: filters, strides, padding, {TAIL}"),
    Row(
        "nn.separable_conv2d", separable_conv, f"input: x, depthwise_filter, pointwise_filter, strides, padding, {TAIL}"
    ),
    Row(
        "compat.v1.nn.separable_conv2d",
        separable_conv,
        f"input: x, depthwise_filter, pointwise_filter, {OLD_SEPARABLE}",
    ),
    Row("nn.conv_transpose", conv_transpose, TRANSPOSE),
    *(Row(f"nn.conv{n}d_transpose", conv_transpose, TRANSPOSE, dims=n) for n in (1, 2, 3)),
    *(Row(f"compat.v1.nn.conv{n}d_transpose", conv_transpose, OLD_TRANSPOSE, dims=n) for n in (2, 3)),
]
