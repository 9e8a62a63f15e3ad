"""TensorFlow: moving blocks of the spatial axes into the batch, and back."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.convert import sizes_in
from tensorcli.binding.rows import Row
from tensorcli.ops.accepts import need_at_least, need_kind
from tensorcli.ops.layout import regrouped
from tensorcli.ops.nn.patches import quotient
from tensorcli.ops.pad import Widths, pad
from tensorcli.ops.queries import merged
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.transpose import permuted, require_rank
from tensorcli.ops.types import SizeList
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import Tensor


def _widths(x: Tensor, block: Shape, pairs: Tensor, sign: int) -> Widths:
    require_rank(x, f"a block of {len(block)} axes", len(block) + 1)
    merged(pairs, [len(block), 2], "shape-mismatch", ["each axis of the block needs one [before, after] pair"])
    sizes = sizes_in(pairs, "the widths")
    no_negative(sizes, "a width", x)
    for size in block:
        need_at_least(size, 1, "a size of the block")
    spatial = [(sign * before, sign * after) for before, after in zip(sizes[::2], sizes[1::2])]
    return [(0, 0), *spatial, *[(0, 0)] * (x.rank - len(block) - 1)]


def space_to_batch(x: Tensor, block: SizeList, paddings: Tensor) -> Tensor:
    """The axes after the first are padded and divided by the block's sizes, whose product multiplies the batch."""
    need_kind(x, "iuf", "space_to_batch")
    padded, count = pad(x, _widths(x, block, paddings, 1)), len(block)
    outer = [quotient(x, axis, size, "the block size", padded.shape[axis]) for axis, size in enumerate(block, 1)]
    rest = x.shape[count + 1 :]
    apart = regrouped(padded, (x.shape[0], *(size for pair in zip(outer, block) for size in pair), *rest))
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, apart.rank)]
    return regrouped(permuted(apart, order), (x.shape[0] * product(block), *outer, *rest))


def batch_to_space(x: Tensor, block: SizeList, crops: Tensor) -> Tensor:
    """The batch is divided by the product of the block's sizes, which multiply the next axes; those are then cut."""
    need_kind(x, "iuf", "batch_to_space")
    widths, count = _widths(x, block, crops, -1), len(block)
    batch = quotient(x, 0, product(block), "the places in a block")
    apart = regrouped(x, (*block, batch, *x.shape[1:]))
    paired = (axis for n in range(count) for axis in (count + 1 + n, n))
    order = [count, *paired, *range(2 * count + 1, apart.rank)]
    grown = (size * factor for size, factor in zip(x.shape[1:], block))
    return pad(regrouped(permuted(apart, order), (batch, *grown, *x.shape[count + 1 :])), widths)


def square_blocks(x: Tensor, pairs: Tensor, block_size: Size, rule: Callable[..., Tensor]) -> Tensor:
    """[batch, height, width, channels], whose square blocks move to or from the batch."""
    require_rank(x, "a square block", 4, 4)
    need_at_least(block_size, 1 if rule is space_to_batch else 2, "block_size")
    return rule(x, (block_size, block_size), pairs)


ROWS = [
    Row(
        "compat.v1.space_to_batch compat.v1.nn.space_to_batch",
        square_blocks,
        "input: x, paddings: pairs, block_size, name: _ = None",
        rule=space_to_batch,
    ),
    Row(
        "compat.v1.batch_to_space",
        square_blocks,
        "input: x, crops: pairs, block_size, name: _ = None",
        rule=batch_to_space,
    ),
    Row(
        "space_to_batch_nd space_to_batch nn.space_to_batch",
        space_to_batch,
        "input: x, block_shape: block, paddings, name: _ = None",
    ),
    Row(
        "batch_to_space compat.v1.batch_to_space_nd",
        batch_to_space,
        "input: x, block_shape: block, crops, name: _ = None",
    ),
]
