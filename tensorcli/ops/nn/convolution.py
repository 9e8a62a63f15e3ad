"""Convolution in one to three dimensions: plain, grouped, depthwise and transposed."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.axes import counted
from tensorcli.ops.nn.checks import common_dtype, require_positive, require_rank, require_shape
from tensorcli.ops.nn.windows import (
    Layout,
    Padding,
    Slide,
    axis_names,
    gather,
    numbers,
    picture,
    plan,
    reach,
    scatter,
)
from tensorcli.shapes import Shape, Size, divides, equal, product, size_text
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Array, Tensor, build, fail, np, operand, require_equal, requires, show
from tensorcli.values.costs import count_mult_adds
from tensorcli.values.traits import traits

# The windows of this many elements are copied out at a time.
CHUNK_ELEMENTS = 1 << 23


class Filter(NamedTuple):
    """A weight, which is [out, in, *kernel] or else, as TensorFlow keeps it, [*kernel, in, out]."""

    tensor: Tensor
    kernel_first: bool = False

    def require_dims(self, dims: int, pair: str = "out, in") -> None:
        names, turned = ", ".join(axis_names(dims)), ", ".join(pair.split(", ")[::-1])
        layout = f"[{names}, {turned}]" if self.kernel_first else f"[{pair}, {names}]"
        require_rank(self.tensor, (dims + 2,), "the weight", layout)

    def sizes(self) -> tuple[Size, Size, Shape]:
        shape = self.tensor.shape
        return (shape[-1], shape[-2], shape[:-2]) if self.kernel_first else (shape[0], shape[1], shape[2:])

    def standard(self, array: Array) -> Array:
        return np.moveaxis(array, (-1, -2), (0, 1)) if self.kernel_first else array


def require_input(x: Tensor, layout: Layout, ranks: Sequence[int]) -> None:
    hints = []
    if x.rank == layout.dims + 1:
        hints = ["add the axis that is missing: the batch for one sample, or the channels for a single channel"]
    elif x.rank == layout.dims + 3 and 1 in x.shape:
        hints = ["one of its axes has size 1: it may have been added twice"]
    unbatched = ", or that without the batch" if layout.dims + 1 in ranks else ""
    require_rank(x, ranks, "the input", layout.text() + unbatched, hints=hints)


def require_channels(x: Tensor, weight: Tensor, layout: Layout, wanted: Size) -> None:
    batch, channels, spatial = layout.split(x.shape)
    if require_equal(channels, wanted) is not None:
        return
    named, hints = operand(x, "the input"), []
    other_end = x.shape[len(batch)] if layout.channels_last else x.shape[-1]
    if not batch:
        hints.append(f"{named.name} has no batch axis, so its first axis is read as the channels")
    if batch and equal(other_end, wanted):
        where = (
            "first, as PyTorch has them" if layout.channels_last else "last, as TensorFlow and image files have them"
        )
        hints.append(f"its channels seem to come {where}; this op reads {layout.text()}")
    elif traits().explicit_groups and wanted != 0 and divides(wanted, channels):
        hints.append("TensorFlow would take this as a grouped convolution; PyTorch needs groups= for that")
    axis = x.rank - 1 if layout.channels_last else len(batch)
    fail(
        "channels",
        f"the convolution takes {counted(size_text(wanted), 'channel', 'channel' if wanted == 1 else None)},"
        f" and {named.name} has {size_text(channels)} on axis {axis}",
        named,
        operand(weight, "the weight"),
        figure=Comparison(Operand("wanted", layout.join(batch, wanted, spatial)), named, [axis], layout.text()),
        clash=Clash(channels, wanted),
        hints=hints,
        raises=traits().shape_error,
    )


def _require_groups(weight: Tensor, channels: Size, groups: Size) -> None:
    require_positive([groups], "groups")
    if groups != 1 and not requires(groups, "divides", channels):
        message = f"the weight's {size_text(channels)} filters do not split into {size_text(groups)} equal groups"
        fail("groups", message, operand(weight, "the weight"), clash=Clash(groups, channels, "divides"))


def _correlate(a: Array, w: Array, slides: Sequence[Slide], groups: int) -> Array:
    """[batch, in, *spatial] and [out, in / groups, *kernel] give [batch, out, *results]."""
    dims, results = len(slides), numbers([slide.result for slide in slides])
    count, width = int(np.prod(results)), int(np.prod(w.shape[1:]))
    exact = np.result_type(a, w, np.float32) if a.dtype.kind in "fc" else np.result_type(a, w)
    filters = w.astype(exact).reshape(groups, len(w) // groups, width)
    windows = gather(a.astype(exact, copy=False), slides)
    windows = np.moveaxis(windows, range(2, 2 + dims), range(-dims, 0))
    result = np.empty((len(a), len(w), *results), exact)
    step = max(CHUNK_ELEMENTS // max(groups * width * count, 1), 1)
    for start in range(0, len(a), step):
        part = windows[start : start + step]
        products = filters @ part.reshape(len(part), groups, width, count)
        result[start : start + step] = products.reshape(len(part), *result.shape[1:])
    return result


def _biased(array: Array, bias: Array | None) -> Array:
    return array if bias is None else array + bias.reshape(bias.shape + (1,) * (array.ndim - 2))


def convolve(
    x: Tensor,
    weight: Filter,
    bias: Tensor | None,
    layout: Layout,
    stride: Shape,
    padding: Padding,
    dilation: Shape,
    groups: Size | None,
) -> Tensor:
    """Each spatial size becomes (size + padding - dilation * (kernel - 1) - 1) // stride + 1.

    Without `groups`, there are as many as the channels call for.
    """
    weight.require_dims(layout.dims)
    batch, channels, sizes = layout.split(x.shape)
    filters, depth, window = weight.sizes()
    if groups is None:
        grouped = isinstance(channels, int) and isinstance(depth, int) and depth and channels and channels % depth == 0
        groups = channels // depth if grouped else 1
    _require_groups(weight.tensor, filters, groups)
    require_channels(x, weight.tensor, layout, depth if groups == 1 else depth * groups)
    if bias is not None:
        require_shape(bias, (filters,), "the bias", "one for each output channel", "channels")
    lenient = traits().lenient_windows and weight.tensor.has_data
    slides = plan(x, sizes, window, stride, padding, dilation, lenient=lenient)
    dtype = common_dtype(x, weight=weight.tensor, bias=bias)
    shape = layout.join(batch, filters, [slide.result for slide in slides])

    def kernel(a: Array, w: Array, b: Array | None) -> Array:
        result = _correlate(layout.standard(a), weight.standard(w), slides, *numbers([groups]))
        return layout.restored(_biased(result, b), shape)

    count_mult_adds(*shape, depth, *window)
    return build(shape, dtype, kernel, x, weight.tensor, bias, work=product(shape) * depth * product(window))


def depthwise(x: Tensor, weight: Tensor, layout: Layout, stride: Shape, padding: Padding, dilation: Shape) -> Tensor:
    """Each channel has its own filters: a weight [*kernel, channels, m] gives channels * m channels."""
    Filter(weight, True).require_dims(layout.dims, "multiplier, in")
    *window, channels, multiplier = weight.shape
    require_channels(x, weight, layout, channels)
    shape = (*window, 1, channels if multiplier == 1 else channels * multiplier)
    grouped = build(shape, weight.dtype, lambda w: w.reshape(numbers(shape)), weight)
    grouped.literal = weight.literal
    return convolve(x, Filter(grouped, True), None, layout, stride, padding, dilation, channels)


def spread(
    x: Tensor, weight: Filter, bias: Tensor | None, layout: Layout, slides: Sequence[Slide], groups: Size = 1
) -> Tensor:
    """The transpose of the convolution that `slides` describe: `x` has their results, and this has their sizes."""
    batch, _, _ = layout.split(x.shape)
    channels, depth, window = weight.sizes()
    _require_groups(weight.tensor, channels, groups)
    require_channels(x, weight.tensor, layout, channels)
    filters = depth if groups == 1 else depth * groups
    if bias is not None:
        require_shape(bias, (filters,), "the bias", "one for each output channel", "channels")
    dtype = common_dtype(x, weight=weight.tensor, bias=bias)
    shape = layout.join(batch, filters, [slide.size for slide in slides])
    show(lambda: picture(x, [slide._replace(size=slide.result, result=slide.size) for slide in slides], True))

    def kernel(a: Array, w: Array, b: Array | None) -> Array:
        a, w, (parts,) = layout.standard(a), weight.standard(w), numbers([groups])
        a = a.astype(np.result_type(a, w, np.float32) if a.dtype.kind == "f" else np.result_type(a, w))
        rows = a.reshape(len(a), parts, 1, len(w) // parts, int(np.prod(a.shape[2:]))).swapaxes(-1, -2)
        columns = w.reshape(parts, len(w) // parts, w.shape[1], int(np.prod(w.shape[2:]))).swapaxes(1, 2)
        taps = (rows @ columns).reshape(len(a), parts * w.shape[1], *a.shape[2:], *w.shape[2:])
        return layout.restored(_biased(scatter(taps, slides), b), shape)

    count_mult_adds(*x.shape, depth, *window)
    work = x.count * product(window) * (depth + 64)  # scattering a tap costs far more than a multiply-add
    return build(shape, dtype, kernel, x, weight.tensor, bias, work=work)


def grown(
    x: Tensor, sizes: Shape, window: Shape, stride: Shape, padding: Shape, extra: Shape, dilation: Shape
) -> list[Slide]:
    """Slides for `spread`: each size grows to (size - 1) * stride - 2 * padding + the window's span + extra."""
    require_positive(window, "the window's size")
    require_positive(stride, "the stride")
    require_positive(dilation, "the dilation")
    require_positive((*padding, *extra), "the padding", 0)
    slides = []
    for size, kernel, step, pad, more, gap in zip(sizes, window, stride, padding, extra, dilation):
        result = (size - 1) * step - 2 * pad + reach(kernel, gap)
        slides.append(Slide(result if more == 0 else result + more, kernel, step, gap, pad, pad - more, size))
    for axis, slide in enumerate(slides):
        if not requires(1, "<=", slide.size):
            figure = picture(x, [s._replace(size=s.result, result=s.size) for s in slides], True)
            message = f"the padding leaves a {figure.axes[axis].name} of {size_text(slide.size)}; it must be at least 1"
            fail("window-size", message, figure.operand, figure=figure, clash=Clash(1, slide.size, "at-most"))
    return slides


def aimed(
    x: Tensor, layout: Layout, target: Shape, window: Shape, stride: Shape, padding: Padding, dilation: Shape
) -> list[Slide]:
    """Slides for `spread` to the spatial sizes `target`, which a convolution must take back to those of `x`."""
    slides = plan(x, target, window, stride, padding, dilation)
    for name, slide, size in zip(axis_names(layout.dims), slides, layout.split(x.shape)[2]):
        if require_equal(slide.result, size) is None:
            named = operand(x, "the input")
            fail(
                "window-size",
                f"an output {name} of {size_text(slide.size)} needs an input {name} of {size_text(slide.result)},"
                f" and {named.name} has {size_text(size)}",
                named,
                figure=picture(x, slides)._replace(operand=Operand("output_shape", target)),
                clash=Clash(size, slide.result),
                hints=["the convolution with these settings must take output_shape back to the input's shape"],
                at_run=traits().checks_output_shape_at_run,
            )
    return slides
