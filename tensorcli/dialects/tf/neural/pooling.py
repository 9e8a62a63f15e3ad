"""Pooling."""

from __future__ import annotations

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.neural.windows import dims_of, layout_of, padding_of, spatial
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops.literals import items_of
from tensorcli.ops.nn import pooling
from tensorcli.ops.nn.checks import floating, require_choice
from tensorcli.ops.nn.convolution import require_input
from tensorcli.ops.nn.windows import plan
from tensorcli.shapes import Shape, less, shape_text
from tensorcli.values import Array, Record, Tensor, absent, build, dtypes, fail, np, unsupported


def _whole(sizes: object, name: str) -> Shape:
    """TensorFlow cuts a float down to an integer here, so `height / 2` serves as a window."""
    items = items_of(sizes)
    return to_shape(POLICY, sizes if items is None else [int(n) if isinstance(n, float) else n for n in items], name)


def pool(
    x: Tensor,
    ksize: object,
    strides: object,
    padding: object,
    data_format: str | None = None,
    dilations: Shape | None = None,
    dims: int | None = None,
    average: bool = False,
) -> Tensor:
    """Each spatial size becomes ceil(size / stride) for 'SAME' and (size - window) // stride + 1 for 'VALID'.

    >>> tf.nn.max_pool(tf.ones([1, 7, 7, 3]), 2, 2, "SAME").shape
    """
    layout = layout_of(data_format, dims or dims_of(x))
    require_input(x, layout, (layout.dims + 2,))
    if 0 in x.shape[1:]:
        unsupported("pooling with an empty axis other than the batch is not supported")
    if dtypes.is_integer(x.dtype) and not average and layout.dims < 3:
        if not layout.channels_last:
            unsupported("pooling of integers with the channels first is not supported")
    else:
        floating(x, "pooling")
    if layout.dims == 3 and x.dtype in ("float16", "float64"):
        unsupported(f"whether TensorFlow pools {x.dtype} volumes depends on the device")
    window = spatial(_whole(ksize, "ksize"), layout, "ksize")
    steps = spatial(None if strides is None else _whole(strides, "strides"), layout, "the pooling's strides")
    pads = padding_of(padding, layout, explicit=layout.dims == 2 and not average)
    if not isinstance(pads, str) and any(less(side, size) is False for pad, size in zip(pads, window) for side in pad):
        fail("window-size", f"the padding on each side must be less than the window, {shape_text(window)}", at_run=True)
    slides = plan(
        x,
        layout.split(x.shape)[2],
        window,
        steps,
        pads,
        spatial(dilations, layout, "dilations"),
        lenient=True,
    )
    result = pooling.average_pool(x, layout, slides, x.dtype) if average else pooling.max_pool(x, layout, slides)
    # Where 'SAME' leaves the end of a volume unread, one of TensorFlow's backends centres the windows.
    unread = (less((s.result - 1) * s.stride + s.kernel + 1, s.size) for s in slides)
    return absent(result.shape, x.dtype) if layout.dims == 3 and pads == "same" and any(unread) else result


def any_pool(
    x: Tensor,
    window_shape: Shape,
    pooling_type: str,
    strides: Shape | None,
    padding: str,
    data_format: str | None,
    dilations: Shape | None,
) -> Tensor:
    """Pooling over as many spatial axes as `window_shape` has."""
    require_choice(pooling_type, "pooling_type", ("AVG", "MAX"))
    if not 1 <= len(window_shape) <= 3:
        fail("value", f"window_shape has {len(window_shape)} values; it takes 1 to 3", raises="ValueError")
    if any(gap != 1 for gap in dilations or ()) and (padding == "SAME" or any(step != 1 for step in strides or ())):
        fail("value", "pooling with dilations needs 'VALID' padding and strides of 1", raises="ValueError")
    if any(less(size, step) for size, step in zip(window_shape, strides or ())):
        fail("value", "tf.nn.pool does not take strides that are larger than the window", raises="ValueError")
    return pool(x, window_shape, strides, padding, data_format, dilations, len(window_shape), pooling_type == "AVG")


def max_pool_with_argmax(
    x: Tensor, ksize: Shape, strides: Shape, padding: str, include_batch_in_index: bool = False
) -> Record:
    """Max pooling, and the position of each maximum in the flattened sample."""
    if 0 in x.shape:
        unsupported("max_pool_with_argmax of an empty tensor is not supported")
    values, layout = pool(x, ksize, strides, padding, dims=2), layout_of(None, 2)
    window, strides = spatial(ksize, layout, "ksize"), spatial(strides, layout, "the pooling's strides")
    in_plane = pooling.max_positions(x, layout, plan(x, x.shape[1:3], window, strides, padding.lower(), (1, 1)))

    def kernel(at: Array, a: Array) -> object:
        sample = np.arange(len(a)).reshape(-1, 1, 1, 1) * int(np.prod(a.shape[1:])) * include_batch_in_index
        return sample + at * a.shape[3] + np.arange(a.shape[3])

    return Record("MaxPoolWithArgmax", output=values, argmax=build(values.shape, "int64", kernel, in_plane, x))


WINDOW = "ksize, strides, padding, data_format=None, name: _ = None"
OLD = "value: x = None, ksize=None, strides=None, padding=None, data_format=None, name: _ = None, input: x = None"

ROWS = [
    Row("nn.max_pool compat.v1.nn.max_pool_v2", pool, f"input: x, {WINDOW}"),
    Row("nn.avg_pool compat.v1.nn.avg_pool_v2", pool, f"input: x, {WINDOW}", average=True),
    *(Row(f"nn.max_pool{n}d", pool, f"input: x, {WINDOW}", dims=n) for n in (1, 2, 3)),
    *(Row(f"nn.avg_pool{n}d", pool, f"input: x, {WINDOW}", dims=n, average=True) for n in (1, 2, 3)),
    Row("compat.v1.nn.max_pool", pool, OLD, dims=2),
    Row("compat.v1.nn.avg_pool compat.v1.nn.avg_pool2d", pool, OLD, dims=2, average=True),
    Row(
        "nn.pool",
        any_pool,
        "input: x, window_shape, pooling_type, strides=None, padding='VALID', data_format=None, dilations=None,"
        " name: _ = None",
    ),
    Row(
        "compat.v1.nn.pool",
        any_pool,
        "input: x, window_shape, pooling_type, padding, dilation_rate: dilations = None, strides=None,"
        " name: _ = None, data_format=None, dilations=None",
    ),
    Row(
        "nn.max_pool_with_argmax",
        max_pool_with_argmax,
        "input: x, ksize, strides, padding, data_format='NHWC', output_dtype=None, include_batch_in_index=False,"
        " name: _ = None",
    ),
]
