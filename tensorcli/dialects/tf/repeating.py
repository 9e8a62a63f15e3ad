"""TensorFlow: repeating, reversing and padding."""

from __future__ import annotations

from tensorcli.binding.convert import sizes_in, to_shape, to_tensor
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.indexing import require_one_each
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.shapes import same_dtype
from tensorcli.ops import gather, masks, pad, repeat, reshape
from tensorcli.ops.accepts import need_kind
from tensorcli.ops.axes import axes_of
from tensorcli.ops.literals import items_of
from tensorcli.ops.queries import merged
from tensorcli.ops.slices import stray_index
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Axes, AxisList, SizeList
from tensorcli.shapes import Shape
from tensorcli.values import Array, Tensor, build, fail, np, operand


def tile(x: Tensor, multiples: SizeList) -> Tensor:
    """Each axis is multiplied by its count, and there must be one count for each axis.

    >>> tf.tile([[1, 2]], [2, 2])
    """
    require_one_each(x, multiples, "multiples")
    return repeat.tile(x, multiples)


def repeat_tensor(x: Tensor, repeats: Tensor, axis: int | None = None) -> Tensor:
    """Each entry of an axis is repeated in place, all equally or each by its own count. Without an axis, `x` is flat.

    >>> tf.repeat([[1, 2], [3, 4]], 2, axis=1)
    """
    if repeats.literal is None:
        need_kind(repeats, "iu", "the counts of tf.repeat")
    return repeat.repeat(reshape.with_rank(x, 1), repeats, axis)


def reverse(x: Tensor, axis: AxisList) -> Tensor:
    """The same shape, with the given axes reversed.

    >>> tf.reverse([[1, 2], [3, 4]], [1])
    """
    return repeat.flip(x, axis)


def reverse_sequence(x: Tensor, lengths: Tensor, seq_axis: int, batch_axis: int | None = None) -> Tensor:
    """The same shape, with the first `lengths[i]` steps of sequence i reversed."""
    masks.require_integers(lengths, ("int32", "int64"))
    steps, batch = axes_of(x, (seq_axis, batch_axis or 0))
    merged(lengths, [x.shape[batch]], "shape-mismatch")
    stray = stray_index(lengths, x.shape[steps] + 1, negative=False)
    if stray is not None:
        fail("index-range", f"a length of {stray} does not fit in {x.shape[steps]} steps", operand(x), at_run=True)

    def kernel(a: Array, counts: Array) -> Array:
        step = gather.grid(a.shape, a.ndim)[steps]
        counts = counts.reshape([-1 if axis == batch else 1 for axis in range(a.ndim)])
        return np.take_along_axis(a, np.where(step < counts, counts - 1 - step, step), steps)

    return build(x.shape, x.dtype, kernel, x, lengths)


def roll(x: Tensor, shift: Shape, axis: Axes) -> Tensor:
    """The same shape; entries move along each axis, and those that leave one end enter at the other.

    >>> tf.roll([1, 2, 3, 4], 1, 0)
    """
    require_rank(x, "tf.roll", 1)
    if len(shift) != len(axis):
        repeat.refuse_shifts(x, len(shift), len(axis))
    return repeat.roll(x, shift, axis)


def pad_tensor(x: Tensor, paddings: object, mode: str = "CONSTANT", value: Tensor | None = None) -> Tensor:
    """Each axis grows by its own pair of widths.

    >>> tf.pad([[1, 2]], [[1, 0], [0, 2]])
    """
    rows = items_of(paddings)
    written = [to_shape(POLICY, row, "paddings") for row in rows or () if items_of(row) is not None]
    table = to_tensor(POLICY, paddings, "paddings")
    merged(table, [x.rank, 2], "shape-mismatch", ["paddings needs one [before, after] pair for each axis"])
    sizes = [size for row in written for size in row] if len(written) == x.rank else sizes_in(table, "paddings")
    reshape.no_negative(sizes, "a width of padding", x)
    widths, mode = list(zip(sizes[::2], sizes[1::2])), mode.lower()
    if mode == "constant":
        if value is None or value.literal == 0:
            return pad.pad(x, widths)
        require_rank(value, "the padding value", 0, 0)
        x, value = same_dtype([x, value])
        return pad.pad(x, widths, mode, value)
    if mode not in ("reflect", "symmetric"):
        fail("value", f'there is no padding mode "{mode}"', hints=["the modes are CONSTANT, REFLECT and SYMMETRIC"])
    pad.require_source(x, widths, mode, int(mode == "reflect"), range(x.rank))
    return pad.pad(x, widths, mode)


ROWS = [
    Row(
        "tile compat.v1.manip.tile",
        tile,
        "input: x, multiples, name: _ = None",
        note="It needs a count for every axis.",
    ),
    Row("repeat", repeat_tensor, "input: x, repeats, axis=None, name: _ = None"),
    Row("reverse compat.v1.reverse_v2 compat.v1.manip.reverse", reverse, "tensor: x, axis, name: _ = None"),
    Row(
        "reverse_sequence",
        reverse_sequence,
        "input: x, seq_lengths: lengths, seq_axis=None, batch_axis=None, name: _ = None,"
        " seq_dim: seq_axis = None, batch_dim: batch_axis = None",
    ),
    Row("roll compat.v1.manip.roll", roll, "input: x, shift, axis, name: _ = None"),
    Row("pad", pad_tensor, "tensor: x, paddings, mode='CONSTANT', constant_values: value = None, name: _ = None"),
    Row(
        "compat.v1.pad",
        pad_tensor,
        "tensor: x, paddings, mode='CONSTANT', name: _ = None, constant_values: value = None",
    ),
]
