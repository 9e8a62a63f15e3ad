"""NumPy: joining and splitting."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape, to_size, to_tensor
from tensorcli.binding.positions import bad_index, index_part, running_policy
from tensorcli.binding.rows import Row
from tensorcli.ops import indexing, join, reshape, split, transpose
from tensorcli.ops.axes import axis_of
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.literals import items_of
from tensorcli.ops.scalars import element
from tensorcli.ops.slices import check_indices, check_position, slice_length
from tensorcli.ops.types import Joined
from tensorcli.shapes import Expr, Size, bounds, less, symbol
from tensorcli.values import DType, Tensor, Unknown, absent, build, dtypes, fail, np, unsupported


def _as(x: Tensor, dtype: DType | None) -> Tensor:
    if dtype is None or dtype == x.dtype:
        return x
    if not np.can_cast(x.dtype, dtype, "same_kind"):
        fail("dtype", f"{x.dtype} cannot be joined into {dtype} without losing its kind", raises="TypeError")
    return build(x.shape, dtype, lambda a: a, x)


def concatenate(arrays: Joined, axis: int | None = 0, dtype: DType | None = None) -> Tensor:
    """Sizes add up on `axis`, and must be equal on every other.

    >>> concatenate([ones([2, 3]), zeros([1, 3])])
    """
    return _as(join.concat(join.each(arrays, reshape.flatten) if axis is None else arrays, axis or 0), dtype)


def stack(arrays: Joined, axis: int = 0, dtype: DType | None = None) -> Tensor:
    """Tensors of one shape line up along a new axis.

    >>> stack([[1, 2, 3], [4, 5, 6]], 1)
    """
    return _as(join.stack(arrays, axis), dtype)


def hstack(tensors: Joined, dtype: DType | None = None) -> Tensor:
    """Joins on axis 1, or vectors end to end.

    >>> hstack([ones([2, 1]), zeros([2, 3])])
    """
    return _as(join.hstack(tensors), dtype)


def vstack(tensors: Joined, dtype: DType | None = None) -> Tensor:
    """Joins on axis 0, with each vector as one row.

    >>> vstack([[1, 2, 3], [4, 5, 6]])
    """
    return _as(join.vstack(tensors), dtype)


def append(x: Tensor, values: Tensor, axis: int | None = None) -> Tensor:
    """Joins two tensors on `axis`; without one, both are flattened first.

    >>> append([[1, 2], [3, 4]], [[5, 6]], axis=0)
    """
    return concatenate([x, values], axis)


def block(arrays: object) -> Tensor:
    """Joins the innermost lists on the last axis, the lists of those on the one before, and so on.

    >>> block([[ones([2, 2]), zeros([2, 1])], [zeros([1, 2]), ones([1, 1])]])
    """

    def read(item: object) -> tuple[object, int, int]:
        if isinstance(item, tuple):
            fail("argument-type", "blocks are arranged in lists, not tuples", raises="TypeError")
        if not isinstance(item, list):
            x = to_tensor(running_policy(), item, "a block")
            return x, 0, x.rank
        join.require_some(item)
        parts, depths, ranks = zip(*map(read, item))
        if len(set(depths)) > 1:
            fail("ragged", "the lists of blocks are not all nested equally deep", raises="ValueError")
        return list(parts), depths[0] + 1, max(ranks)

    def assemble(item: object, axis: int) -> Tensor:
        if isinstance(item, Tensor):
            return reshape.with_rank(item, max(depth, rank))
        assert isinstance(item, list)
        return join.concat([assemble(part, axis + 1) for part in item], axis)

    nested, depth, rank = read(arrays)
    return assemble(nested, -depth)


def delete(x: Tensor, obj: object, axis: int | None = None) -> Tensor:
    """An axis loses the entries at the given positions; without an axis, `x` is flattened first.

    >>> delete([[1, 2, 3], [4, 5, 6]], 1, axis=1)
    """
    x = reshape.flatten(x) if axis is None else x
    along, part = axis_of(x, axis or 0), index_part(obj)
    size = x.shape[along]
    if part is None or part is ...:
        bad_index(part, "an integer, a slice or an array")
    if not isinstance(part, Tensor):
        indexing.select(x, [*[slice(None)] * along, part])  # for its checks
    gone: Size = 1
    if isinstance(part, slice):
        gone = slice_length(size, part.start, part.stop, part.step or 1)
    elif isinstance(part, Tensor) and part.dtype == "bool":
        transpose.require_rank(part, "a mask of entries to delete", 1, 1)
        indexing.check_mask(x, along, part)
        gone = indexing.true_count(part)
    elif isinstance(part, Tensor):
        check_indices(x, along, part)
        if part.data is not None and isinstance(size, int):
            gone = len(np.unique(part.data.astype(np.int64) % (size or 1)))
        elif part.count != 1:
            found = isinstance(part.count, Expr) and part.count.symbol is not None and part.count.symbol.cause
            gone = part.count if found else symbol(None, min(bounds(part.count)[0], 1), bounds(part.count)[1])
    shape = (*x.shape[:along], size - gone, *x.shape[along + 1 :])
    if _is_open(part):
        return absent(shape, x.dtype)
    at: Any = part.data if isinstance(part, Tensor) else part
    return build(shape, x.dtype, lambda a: np.delete(a, at, along), x)


def _is_open(part: object) -> bool:
    if isinstance(part, slice):
        return any(map(_is_open, (part.start, part.stop, part.step)))
    return isinstance(part, Expr) or (isinstance(part, Tensor) and not part.has_data)


def insert(x: Tensor, obj: object, values: Tensor, axis: int | None = None) -> Tensor:
    """An axis gains entries before the given positions; without an axis, `x` is flattened first.

    >>> insert([[1, 2], [3, 4]], 0, 1, axis=1)
    """
    x = reshape.flatten(x) if axis is None else x
    along, part = axis_of(x, axis or 0), index_part(obj)
    size = x.shape[along]
    if not isinstance(part, int | Expr | Tensor) or (isinstance(part, Tensor) and part.dtype == "bool"):
        unsupported("np.insert is supported at integer positions only")
    fitted = values
    if isinstance(part, Tensor):
        transpose.require_rank(part, "a list of positions", 0, 1)
    known = [part] if not isinstance(part, Tensor) else [] if part.data is None else part.data.tolist()
    for position in known:
        if len(known) > 1 and less(position, -size):
            unsupported("np.insert is not supported at several positions of which one is before the start")
        if position != size:
            check_position(x, along, position)
    if not isinstance(part, Tensor) or part.count == 1:
        fitted = reshape.with_rank(values, x.rank)
        fitted = fitted if isinstance(part, Tensor) else transpose.moveaxis(fitted, (0,), (along,))
        added = fitted.shape[along]
    else:
        added = part.count
    require_stretch(
        indexing.trimmed(fitted, x.rank),
        (*x.shape[:along], added, *x.shape[along + 1 :]),
        "assign-shape",
        "the new part",
    )
    shape = (*x.shape[:along], size + added, *x.shape[along + 1 :])
    if _is_open(part):
        return absent(shape, x.dtype)
    at: Any = known if isinstance(part, Tensor) else known[0]
    return build(shape, x.dtype, lambda a, new: np.insert(a, at, new, along), x, values)


def split_array(x: Tensor, sections: object, axis: int = 0, equal: bool = True) -> list[Tensor]:
    """A number gives that many equal pieces, and a list gives the positions at which to cut.

    >>> split(arange(6), [2, 4])
    """
    if items_of(sections) is not None or (isinstance(sections, Tensor) and sections.rank):
        return split.split_at(x, to_shape(running_policy(), sections, "the positions"), axis)
    if isinstance(sections, Tensor) and dtypes.is_float(sections.dtype):
        sections = element(sections)
    if isinstance(sections, Unknown) and sections.kind is float:
        raise sections.blocks()
    whole = int(sections) if isinstance(sections, float) and (sections.is_integer() or not equal) else sections
    count = to_size(running_policy(), whole, "the number of pieces")
    if not equal:
        return split.split_evenly(x, count, axis)
    if isinstance(x.literal, list | tuple | range) and running_policy().name == "numpy":
        hints = ["convert it with np.array, or use np.array_split"]
        fail(
            "argument-type",
            "np.split cuts only an array into equal pieces, not a list",
            hints=hints,
            raises="AttributeError",
        )
    return split.split_equally(x, count, axis, ["np.array_split allows pieces of unequal size"])


def split_side(x: Tensor, sections: object, axis: int) -> list[Tensor]:
    """Splits the rows (v), the columns (h) or the third axis (d)."""
    transpose.require_rank(x, "this split", {0: 2, 1: 1, 2: 3}[axis])
    return split_array(x, sections, min(axis, x.rank - 1))


def unstack(x: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    """One array for each entry of an axis, which they lack."""
    return tuple(split.unbind(x, axis))


ROWS = [
    Row("concatenate concat", concatenate, "arrays, axis=0, out=None, *, dtype=None, casting='same_kind'"),
    Row("stack", stack, "arrays, axis=0, out=None, *, dtype=None, casting='same_kind'"),
    Row("hstack", hstack, "tup: tensors, *, dtype=None, casting='same_kind'"),
    Row("vstack row_stack", vstack, "tup: tensors, *, dtype=None, casting='same_kind'"),
    Row("dstack", join.dstack, "tup: tensors"),
    Row("column_stack", join.column_stack, "tup: tensors"),
    Row("block", block),
    Row("append", append, "arr: x, values, axis=None"),
    Row("insert", insert, "arr: x, obj, values, axis=None"),
    Row("delete", delete, "arr: x, obj, axis=None"),
    Row(
        "split",
        split_array,
        "ary: x, indices_or_sections: sections, axis=0",
        note="A list holds cut points, not sizes.",
    ),
    Row(
        "array_split",
        split_array,
        "ary: x, indices_or_sections: sections, axis=0",
        note="Pieces may differ by one.",
        equal=False,
    ),
    Row("vsplit", split_side, "ary: x, indices_or_sections: sections", axis=0),
    Row("hsplit", split_side, "ary: x, indices_or_sections: sections", axis=1),
    Row("dsplit", split_side, "ary: x, indices_or_sections: sections", axis=2),
    Row("unstack", unstack, "x, *, axis=0"),
]
