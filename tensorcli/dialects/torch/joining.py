"""PyTorch: joining and splitting."""

from __future__ import annotations

from tensorcli.binding.convert import described, to_shape, to_size
from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops import join, reshape, split
from tensorcli.ops.casts import cast
from tensorcli.ops.layout import copied
from tensorcli.ops.literals import items_of
from tensorcli.ops.masks import require_integers
from tensorcli.ops.pad import pad
from tensorcli.ops.promotion import promoted
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Joined
from tensorcli.shapes import Size, less, total
from tensorcli.values import Tensor, build, fail, operand


def cat(tensors: Joined, dim: int = 0) -> Tensor:
    """Sizes add up on `dim`, and must be equal on every other. A tensor of shape [0] is passed over.

    >>> torch.cat([torch.ones(2, 3), torch.zeros(2, 1)], 1)
    """
    kept = [x for x in tensors if x.shape != (0,)]
    if len(kept) == len(tensors):
        return join.concat(tensors, dim)
    result, dtype = join.concat(kept, dim) if kept else tensors[0], join.common_dtype(tensors)
    return result if kept and dtype == result.dtype else build(result.shape, dtype, lambda a: a, result)


def hstack(tensors: Joined) -> Tensor:
    """Joins on axis 1, or vectors end to end."""
    join.require_some(tensors)
    return cat(join.each(tensors, lambda x: reshape.with_rank(x, 1)), int(tensors[0].rank > 1))


def block_diag(*tensors: Tensor) -> Tensor:
    """Matrices go corner to corner, so both of their sizes add up.

    >>> torch.block_diag(torch.ones(2, 2), torch.ones(1, 3))
    """
    join.require_some(tensors)
    for x in tensors:
        require_rank(x, "block_diag", 0, 2)
    dtype = promoted(*tensors)
    blocks = [reshape.with_rank(cast(x, dtype), 2) for x in tensors]
    widths = [x.shape[1] for x in blocks]
    return join.concat([pad(x, [(0, 0), (total(widths[:n]), total(widths[n + 1 :]))]) for n, x in enumerate(blocks)])


def _is_list(value: object) -> bool:
    return items_of(value) is not None or (isinstance(value, Tensor) and value.rank > 0)


def split_tensor(x: Tensor, sections: object, dim: int = 0) -> tuple[Tensor, ...]:
    """A number is the size of each piece, of which the last may be shorter; a list gives every size.

    >>> torch.arange(5).split(2)
    """
    if isinstance(sections, Tensor) and (sections.scalar or less(1, sections.count)):
        hints = ["convert it with int(...)" if sections.scalar else "convert it with .tolist()"]
        message = f"split takes a Python integer or a list, not {described(sections)}"
        fail("argument-type", message, operand(sections), hints=hints, raises="TypeError")
    if items_of(sections) is None:
        return tuple(split.split_every(x, to_size(POLICY, sections, "the size of a piece"), dim))
    hint = "these are sizes; torch.tensor_split takes the positions at which to cut, as np.split does"
    return tuple(split.split_sizes(x, to_shape(POLICY, sections, "the sizes"), dim, [hint]))


def tensor_split(x: Tensor, sections: object, dim: int = 0) -> tuple[Tensor, ...]:
    """A number gives that many pieces, which differ by at most one; a list gives the positions at which to cut.

    >>> torch.arange(5).tensor_split(3)
    """
    if isinstance(sections, Tensor):
        require_integers(sections, ("int64",))
    if _is_list(sections):
        return tuple(split.split_at(x, to_shape(POLICY, sections, "the positions"), dim))
    return tuple(split.split_evenly(x, to_size(POLICY, sections, "the number of pieces"), dim))


def split_side(x: Tensor, sections: object, axis: int) -> tuple[Tensor, ...]:
    """Splits the rows (v), the columns (h) or the third axis (d), equally or at the given positions."""
    require_rank(x, "this split", {0: 2, 1: 1, 2: 3}[axis])
    axis = min(axis, x.rank - 1)
    if _is_list(sections):
        return tensor_split(x, sections, axis)
    return tuple(split.split_equally(x, to_size(POLICY, sections, "the number of pieces"), axis))


def chunk(x: Tensor, chunks: Size, dim: int = 0) -> tuple[Tensor, ...]:
    """Pieces of ceil(size / chunks), so there may be fewer than `chunks`, and the last may be shorter.

    >>> torch.arange(5).chunk(4)
    """
    return tuple(split.chunk(x, chunks, dim))


def unbind(x: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """One tensor for each entry of an axis, which they lack.

    >>> torch.ones(2, 3).unbind(1)
    """
    return tuple(split.unbind(x, dim))


def unfold(x: Tensor, dimension: int, size: Size, step: Size) -> Tensor:
    """The axis counts (its size - size) // step + 1 windows, and a new last axis runs along each.

    >>> torch.arange(7).unfold(0, 3, 2)
    """
    return (
        split.windows(x, dimension, size, step)
        if x.rank
        else split.select(split.windows(reshape.with_rank(x, 1), dimension, size, step), 0, 0)
    )


def narrow_copy(x: Tensor, dim: int, start: Size, length: Size) -> Tensor:
    """A copy of `length` entries of one axis, from `start` on."""
    return copied(split.narrow(x, dim, start, length))


ROWS = [
    Row("cat concat concatenate", cat, "tensors, dim=0, *, out=None"),
    Row("stack", join.stack, "tensors, dim: axis = 0, *, out=None"),
    Row("hstack", hstack, "tensors, *, out=None"),
    Row("vstack row_stack", join.vstack, "tensors, *, out=None"),
    Row("block_diag", block_diag),
    Row("dstack", join.dstack, "tensors, *, out=None"),
    Row("column_stack", join.column_stack, "tensors, *, out=None"),
    Row(
        "split",
        split_tensor,
        "tensor: x, split_size_or_sections: sections, dim=0",
        note="A number is a size, not a count.",
    ),
    Row("Tensor.split", split_tensor, "tensor: x, split_size: sections, dim=0"),
    Row("split_with_sizes Tensor.split_with_sizes", split_tensor, "input: x, split_sizes: sections, dim=0"),
    Row(
        "tensor_split Tensor.tensor_split",
        tensor_split,
        "input: x, indices_or_sections: sections = None, dim=0, *, sections=None, indices: sections = None",
    ),
    Row("vsplit Tensor.vsplit", split_side, "input: x, sections", axis=0),
    Row("hsplit Tensor.hsplit", split_side, "input: x, sections", axis=1),
    Row("dsplit Tensor.dsplit", split_side, "input: x, sections", axis=2),
    Row("chunk Tensor.chunk", chunk, "input: x, chunks, dim=0"),
    Row("unbind Tensor.unbind", unbind, "input: x, dim=0"),
    Row("narrow Tensor.narrow", split.narrow, "input: x, dim: axis, start, length"),
    Row("narrow_copy Tensor.narrow_copy", narrow_copy, "input: x, dim, start, length"),
    Row("select Tensor.select", split.select, "input: x, dim: axis, index"),
    Row("Tensor.unfold", unfold),
]
