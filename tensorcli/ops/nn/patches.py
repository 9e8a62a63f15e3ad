"""Moving pixels between space and channels: patches, and blocks."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.nn.checks import require_positive
from tensorcli.ops.nn.windows import Layout, Slide, gather, numbers, picture, scatter
from tensorcli.shapes import Size, product, size_text
from tensorcli.values import Array, Tensor, build, fail, np, operand, require_equal, requires


def unfold(x: Tensor, slides: Sequence[Slide]) -> Tensor:
    """[batch, channels, height, width] gives [batch, channels * taps of the window, number of windows]."""
    shape = (*x.shape[:-3], x.shape[-3] * product(s.kernel for s in slides), product(s.result for s in slides))
    return build(
        shape, x.dtype, lambda a: np.moveaxis(gather(a, slides), (-2, -1), (-4, -3)).reshape(numbers(shape)), x
    )


def image_patches(x: Tensor, slides: Sequence[Slide]) -> Tensor:
    """[batch, height, width, channels] gives [batch, rows, columns, taps of the window * channels]."""
    shape = (x.shape[0], *(s.result for s in slides), product(s.kernel for s in slides) * x.shape[3])
    return build(
        shape, x.dtype, lambda a: np.moveaxis(gather(np.moveaxis(a, 3, 1), slides), 1, -1).reshape(numbers(shape)), x
    )


def quotient(x: Tensor, axis: int, part: Size, why: str, size: Size | None = None) -> Size:
    """How many times `part` goes into an axis, or into the `size` that padding has given it."""
    size = x.shape[axis] if size is None else size
    if not requires(part, "divides", size):
        named, axis = operand(x, "the input"), axis % x.rank
        has = f"{'has' if size == x.shape[axis] else 'is padded to'} {size_text(size)}"
        message = f"axis {axis} of {named.name} {has}, which is not a multiple of {size_text(part)}, {why}"
        figure = Axes(named, axis, f"not a multiple of {size_text(part)}")
        fail("reshape-size", message, named, figure=figure, clash=Clash(part, size, "divides"))
    return size // part


def fold(x: Tensor, slides: Sequence[Slide]) -> Tensor:
    """[batch, channels * taps of the window, number of windows] is added up into [batch, channels, height, width]."""
    window, results = [s.kernel for s in slides], [s.result for s in slides]
    channels = quotient(x, -2, product(window), "the taps of one window")
    if require_equal(x.shape[-1], product(results)) is None:
        named = operand(x, "the input")
        room, given = size_text(product(results)), size_text(x.shape[-1])
        message = f"the output has room for {room} windows, and {named.name} holds {given}"
        fail("window-size", message, named, figure=picture(x, slides), clash=Clash(x.shape[-1], product(results)))
    shape = (*x.shape[:-2], channels, *(s.size for s in slides))

    def kernel(a: Array) -> Array:
        taps = a.reshape(numbers([product(a.shape[:-2]), channels, *window, *results]))
        return scatter(np.moveaxis(taps, (2, 3), (4, 5)), slides).reshape(numbers(shape))

    return build(shape, x.dtype, kernel, x)


def depth_to_space(x: Tensor, block: Size, layout: Layout, blocks_first: bool) -> Tensor:
    """Channels are divided by block ** 2, and the height and the width are multiplied by `block`."""
    require_positive([block], "the block size")
    batch, _, (height, width) = layout.split(x.shape)
    channels = quotient(x, -1 if layout.channels_last else -3, block * block, "the square of the block size")
    shape = layout.join(batch, channels, (height * block, width * block))

    def kernel(a: Array) -> Array:
        a = layout.standard(a)
        parts = (block, block, channels) if blocks_first else (channels, block, block)
        a = a.reshape(numbers([len(a), *parts, height, width]))
        a = a.transpose((0, 3, 4, 1, 5, 2) if blocks_first else (0, 1, 4, 2, 5, 3))
        return layout.restored(a.reshape(numbers([len(a), channels, height * block, width * block])), shape)

    return build(shape, x.dtype, kernel, x, moves=True)


def space_to_depth(x: Tensor, block: Size, layout: Layout, blocks_first: bool) -> Tensor:
    """The height and the width are divided by `block`, and channels are multiplied by block ** 2."""
    require_positive([block], "the block size")
    batch, channels, _ = layout.split(x.shape)
    height, width = (quotient(x, axis - layout.channels_last, block, "the block size") for axis in (-2, -1))
    deeper = channels * block * block
    shape = layout.join(batch, deeper, (height, width))

    def kernel(a: Array) -> Array:
        a = layout.standard(a)
        a = a.reshape(numbers([len(a), channels, height, block, width, block]))
        a = a.transpose((0, 3, 5, 1, 2, 4) if blocks_first else (0, 1, 3, 5, 2, 4))
        return layout.restored(a.reshape(numbers([len(a), deeper, height, width])), shape)

    return build(shape, x.dtype, kernel, x, moves=True)


def shuffle_channels(x: Tensor, groups: Size) -> Tensor:
    """Deals the channels out in turn from `groups` equal groups. The shape stays."""
    require_positive([groups], "groups")
    parts = (x.shape[0], groups, quotient(x, 1, groups, "the number of groups"), *x.shape[2:])
    return build(x.shape, x.dtype, lambda a: a.reshape(numbers(parts)).swapaxes(1, 2).reshape(a.shape), x, moves=True)
