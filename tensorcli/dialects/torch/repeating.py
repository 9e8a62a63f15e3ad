"""PyTorch: repeating, flipping and padding."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.ops import layout, masks, pad, ranges, repeat, reshape
from tensorcli.ops.axes import counted
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Axes, AxisList, SizeList, TensorOrNumber
from tensorcli.shapes import Shape, Size, less, smaller
from tensorcli.values import Tensor, fail, operand, unsupported

_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def repeat_tensor(x: Tensor, reps: Shape) -> Tensor:
    """Each axis is multiplied by its count; further counts add axes in front.

    >>> torch.tensor([1, 2]).repeat(2, 2)
    """
    if len(reps) < x.rank:
        named = operand(x)
        message = f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and repeat got {counted(len(reps), 'count')}"
        hint = "this repeat tiles the whole tensor; repeat_interleave repeats each entry, as np.repeat does"
        fail("rank", message, named, clash=Clash(x.rank, len(reps), "at-most"), hints=[hint])
    return tile(x, reps)


def tile(x: Tensor, dims: SizeList) -> Tensor:
    """Each axis is multiplied by its count; the shorter of the two shapes gets leading ones."""
    if x.count == 0 and any(less(count, 0) for count in dims):
        unsupported("a negative count of repeats is not supported on an empty tensor")
    return repeat.tile(x, dims)


def repeat_interleave(x: Tensor, repeats: TensorOrNumber | None, dim: int | None, output_size: Size | None) -> Tensor:
    """Each entry of an axis is repeated in place, all equally or each by its own count. Without an axis, `x` is flat.

    >>> torch.tensor([1, 2]).repeat_interleave(3)
    """
    if repeats is None:
        require_rank(x, "a list of counts", 1, 1)
        x, repeats = ranges.arange(0, x.count, 1, x.dtype), x
    masks.require_integers(repeats, ("int64", "int32"))
    return repeat.repeat(x, repeats, dim, output_size)


def flip(x: Tensor, dims: AxisList) -> Tensor:
    """The same shape, with the given axes reversed.

    >>> torch.arange(4).flip(0)
    """
    result = layout.copied(layout.regrouped(repeat.flip(reshape.with_rank(x, 1), dims), x.shape))
    result.strides = layout.strides_like(x.shape, x)
    return result


def reverse(x: Tensor) -> Tensor:
    """The same shape, with the first axis reversed."""
    return flip(x, (0,))


def flip_side(x: Tensor, axis: int) -> Tensor:
    """The same shape, with the rows (up and down) or the columns (left and right) reversed."""
    return layout.laid_out_like(layout.copied(repeat.flip_side(x, axis)), x)


def rot90(x: Tensor, k: int = 1, dims: Axes = (0, 1)) -> Tensor:
    """Quarter turns from the first axis towards the second; an odd number exchanges their sizes."""
    result = layout.copied(repeat.rot90(x, k, dims))
    if k % 4:  # it flips, which keeps the order in memory, and then transposes
        steps = list(layout.strides_like(x.shape, x) or layout.packed_strides(x.shape))
        if k % 2:
            steps[dims[0]], steps[dims[1]] = steps[dims[1]], steps[dims[0]]
        result.strides = tuple(steps)
    return result


def roll(x: Tensor, shifts: Shape, dims: Axes | None = None) -> Tensor:
    """The same shape; entries move along each axis, and those that leave one end enter at the other.

    >>> torch.arange(4).roll(1)
    """
    if len(shifts) != (len(dims or ()) or 1):
        repeat.refuse_shifts(x, len(shifts), len(dims or ()))
    return layout.copied(x) if x.count == 0 else repeat.roll(x, shifts, dims or None)


def pad_tensor(x: Tensor, sizes: SizeList, mode: str = "constant", value: TensorOrNumber | None = None) -> Tensor:
    """Pairs of widths apply from the last axis backwards, and a negative one cuts.

    >>> F.pad(torch.ones(2, 3), (1, 1, 0, 2))
    """
    count, named = len(sizes) // 2, operand(x)
    if len(sizes) % 2 or count > x.rank:
        rank = counted(x.rank, "axis", "axes")
        message = (
            f"{named.name} has {rank}, so it takes up to {x.rank} pairs of widths, not {counted(len(sizes), 'width')}"
        )
        fail("rank", message, named)
    if mode not in _MODES:
        fail("value", f'there is no padding mode "{mode}"', hints=[f"the modes are {', '.join(_MODES)}"])
    widths = [*[(0, 0)] * (x.rank - count), *list(zip(sizes[::2], sizes[1::2]))[::-1]]
    axes = range(x.rank - count, x.rank)
    if mode == "constant":
        pad.padded_shape(x, [(smaller(before, 0), smaller(after, 0)) for before, after in widths])
        return pad.pad(x, widths, mode, value)
    if not (1 <= count <= 3 and 1 <= x.rank - count <= 2):
        message = (
            f'"{mode}" pads the last 1 to 3 axes after a channel axis and perhaps a batch axis, not {count} of {x.rank}'
        )
        fail("rank", message, named)
    if value is not None and value.literal != 0:
        fail("arguments", f'the padding mode "{mode}" does not take a value')
    if mode != "circular" and 0 in x.shape[x.rank - count - 1 :]:
        fail("window-size", f'"{mode}" padding needs elements, and only the batch of {named.name} may be empty', named)
    if mode == "circular" and (0 in x.shape[-count:] or any(less(size, 0) for size in sizes)):
        unsupported("circular padding of an empty axis, or by a negative width, is not supported")
    if mode != "circular" and x.dtype == "bool":
        fail("dtype", f'"{mode}" padding does not take bool', named)
    if mode != "replicate":
        pad.require_source(x, widths, mode, int(mode == "reflect"), axes)
    if 0 in pad.padded_shape(x, widths)[-count:]:
        unsupported(f'"{mode}" padding that leaves nothing is not supported')
    return pad.pad(x, widths, _MODES[mode])


ROWS = [
    Row("Tensor.repeat", repeat_tensor, "input: x, *repeats: reps", note="It tiles, where NumPy's repeats each entry."),
    Row("tile", tile, "input: x, dims"),
    Row("Tensor.tile", tile, "input: x, *dims"),
    Row(
        "repeat_interleave Tensor.repeat_interleave",
        repeat_interleave,
        "input: x, repeats=None, dim=None, *, output_size=None",
    ),
    Row("flip", flip, "input: x, dims"),
    Row("Tensor.flip", flip, "input: x, *dims"),
    Row("Tensor.__reversed__", reverse, "input: x"),
    Row("flipud Tensor.flipud", flip_side, "input: x", axis=0),
    Row("fliplr Tensor.fliplr", flip_side, "input: x", axis=1),
    Row("rot90 Tensor.rot90", rot90, "input: x, k=1, dims=(0, 1)"),
    Row("roll Tensor.roll", roll, "input: x, shifts, dims=None"),
    Row("constant_pad_nd", pad_tensor, "input: x, pad: sizes, value=None"),
    Row("nn.functional.pad", pad_tensor, "input: x, pad: sizes, mode='constant', value=None"),
]
