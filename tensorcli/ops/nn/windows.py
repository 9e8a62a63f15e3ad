"""Sliding windows: the arithmetic and the gathering that convolution, pooling and unfolding share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn, TypeAlias

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Window, WindowAxis
from tensorcli.ops.nn.checks import require_positive
from tensorcli.shapes import Shape, Size, larger, less, origin_of, size_text, smaller
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Array, Tensor, current, fail, np, operand, requires, show, unsupported, warn

# "valid", "same", or what is added before and after each axis.
Padding: TypeAlias = str | Sequence[tuple[Size, Size]]


def axis_names(count: int) -> tuple[str, ...]:
    return ("length",) if count == 1 else ("depth", "height", "width")[3 - count :]


class Layout(NamedTuple):
    """Where a tensor keeps its `dims` spatial axes and its channels. Whatever comes before them is the batch."""

    dims: int
    channels_last: bool = False

    def split(self, shape: Shape) -> tuple[Shape, Size, Shape]:
        """Batch, channels and spatial sizes."""
        batch, rest = shape[: -self.dims - 1], shape[-self.dims - 1 :]
        return (batch, rest[-1], rest[:-1]) if self.channels_last else (batch, rest[0], rest[1:])

    def join(self, batch: Shape, channels: Size, spatial: Sequence[Size]) -> Shape:
        return (*batch, *spatial, channels) if self.channels_last else (*batch, channels, *spatial)

    def text(self) -> str:
        names = ", ".join(axis_names(self.dims))
        return f"[batch, {names}, channels]" if self.channels_last else f"[batch, channels, {names}]"

    def standard(self, array: Array) -> Array:
        """`array` as [batch, channels, *spatial], with exactly one batch axis."""
        array = np.moveaxis(array, -1, -self.dims - 1) if self.channels_last else array
        return array.reshape(int(np.prod(array.shape[: -self.dims - 1])), *array.shape[-self.dims - 1 :])

    def restored(self, array: Array, shape: Shape) -> Array:
        return (np.moveaxis(array, 1, -1) if self.channels_last else array).reshape(numbers(shape))


def numbers(sizes: Sequence[Size]) -> tuple[int, ...]:
    """Sizes inside a kernel, where none is symbolic."""
    return tuple(int(size) for size in sizes if isinstance(size, int))


def reach(kernel: Size, dilation: Size) -> Size:
    """How many positions a window spans."""
    return kernel if dilation == 1 else dilation * (kernel - 1) + 1


class Slide(NamedTuple):
    """How a window moves along one axis."""

    size: Size
    kernel: Size
    stride: Size
    dilation: Size
    before: Size
    after: Size
    result: Size


def _slide(size: Size, kernel: Size, stride: Size, dilation: Size, pad: str | tuple[Size, Size], ceil: bool) -> Slide:
    span = reach(kernel, dilation)
    if pad == "same":
        result = size if stride == 1 else (size + stride - 1) // stride
        added = larger((result - 1) * stride + span - size, 0)
        return Slide(size, kernel, stride, dilation, added // 2, added - added // 2, result)
    before, after = (0, 0) if isinstance(pad, str) else pad
    # A written padding of 0 or stride of 1 changes nothing, but a fix finds it only in the origins of the result.
    free = (size if before == after == 0 and origin_of(before) is None else size + before + after) - span
    if stride == 1 and (origin_of(stride) is None or not isinstance(free, int)):
        result = free + 1
    elif ceil and stride != 1:  # a last, partial window counts if it starts before the trailing padding
        result = smaller((free + stride - 1) // stride, larger((size + before - 1) // stride, free // stride)) + 1
    else:
        result = free // stride + 1
    return Slide(size, kernel, stride, dilation, before, after, result)


def picture(x: Tensor, slides: Sequence[Slide], transposed: bool = False) -> Window:
    axes = [
        WindowAxis(name, s.size, s.kernel, s.stride, s.before + s.after, s.dilation, s.result, s.before)
        for name, s in zip(axis_names(len(slides)), slides)
    ]
    return Window(operand(x, "the input"), axes, transposed)


def plan(
    x: Tensor,
    sizes: Shape,
    kernel: Shape,
    stride: Shape,
    padding: Padding,
    dilation: Shape,
    ceil: bool = False,
    lenient: bool = False,
) -> list[Slide]:
    """The slide along each spatial axis of `x`. Fails where the window does not fit.

    `lenient` marks the ops that eager TensorFlow runs even when the window is a little too large.
    """
    require_positive(kernel, "the window's size")
    require_positive(stride, "the stride")
    require_positive(dilation, "the dilation")
    pads: Sequence[str | tuple[Size, Size]] = [padding] * len(sizes) if isinstance(padding, str) else padding
    require_positive([side for pad in pads if not isinstance(pad, str) for side in pad], "the padding", 0)
    slides = [_slide(*facts, ceil) for facts in zip(sizes, kernel, stride, dilation, pads)]
    for axis, slide in enumerate(slides):
        if padding != "same" and not requires(1, "<=", slide.result):
            _too_small(x, slides, axis, lenient and x.has_data and current().interceptor is None)
    show(lambda: picture(x, slides))
    return slides


def _too_small(x: Tensor, slides: Sequence[Slide], axis: int, lenient: bool) -> NoReturn:
    slide, figure = slides[axis], picture(x, slides)
    span, added = reach(slide.kernel, slide.dilation), slide.before + slide.after
    room = slide.size if added == 0 else slide.size + added
    message = (
        f"the window spans {size_text(span)}, and the {figure.axes[axis].name} of {figure.operand.name} is only"
        f" {size_text(room)}{'' if added == 0 else ' with its padding'}"
    )
    clash = Clash(span, room, "at-most")
    if lenient and all(less(s.kernel - s.size - s.before - s.after, 2 * s.stride) for s in slides):
        warn("window-size", message, figure.operand, figure=figure, clash=clash)
        unsupported("eager TensorFlow then gives an empty tensor or uninitialised memory, depending on its backend")
    fail("window-size", message, figure.operand, figure=figure, clash=clash)


def empty_axis(x: Tensor, what: str) -> NoReturn:
    named = operand(x, "the input")
    fail("window-size", f"{named.name} is empty, and {what} allows only the batch to be", named)


def gather(array: Array, slides: Sequence[Slide], fill: object = 0) -> Array:
    """A view of [..., *spatial] as [..., *results, *kernel], with `fill` wherever a window is outside."""
    lead = array.ndim - len(slides)
    facts = [numbers(slide) for slide in slides]
    spans = [dilation * (kernel - 1) + 1 for _, kernel, _, dilation, *_ in facts]
    pads = [
        (before, max(max(result - 1, 0) * stride + span - size - before, 0))
        for (size, _, stride, _, before, _, result), span in zip(facts, spans)
    ]
    padded = np.pad(array, [(0, 0)] * lead + pads, constant_values=np.asarray(fill, array.dtype))
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(lead, array.ndim)))
    steps = [slice(0, result * stride, stride) for _, _, stride, _, _, _, result in facts]
    taps = [slice(None, None, dilation) for _, _, _, dilation, *_ in facts]
    found: Array = windows[(slice(None),) * lead + (*steps, *taps)]
    return found


def positions(slides: Sequence[Slide]) -> Array:
    """[*results, *kernel]: the flat position that each tap of each window reads, or -1 in the padding."""
    sizes = numbers([slide.size for slide in slides])
    return gather(np.arange(int(np.prod(sizes))).reshape(sizes), slides, -1)


def scatter(taps: Array, slides: Sequence[Slide]) -> Array:
    """The adjoint of `gather`: [batch, channels, *results, *kernel] is added up into [batch, channels, *spatial]."""
    sizes = numbers([slide.size for slide in slides])
    where, planes, count = positions(slides).reshape(-1), taps.shape[0] * taps.shape[1], int(np.prod(sizes))
    inside = where >= 0
    sums = np.zeros(planes * count, taps.dtype)
    targets = np.arange(planes)[:, None] * count + where[inside]
    np.add.at(sums, targets.reshape(-1), taps.reshape(planes, where.size)[:, inside].reshape(-1))
    return sums.reshape(*taps.shape[:2], *sizes)
