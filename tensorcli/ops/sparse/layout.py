"""Moving the entries of a sparse tensor: split, concat, reshape, transpose, slice and reorder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from math import prod
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.diagnostics.figures import Join, Reshape, SparseSplit
from tensorcli.ops.accepts import need_at_least, need_kind, need_rank, resized, same_dtype, same_size
from tensorcli.ops.axes import axes_of, axis_of, counted
from tensorcli.ops.counting import data_count
from tensorcli.ops.join import agreed_sizes, require_some
from tensorcli.ops.reshape import fitted, no_negative
from tensorcli.ops.sparse.compressed import like
from tensorcli.ops.sparse.entries import Entries, build_sparse, entry_count, in_order, need_inside, of_entries
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, larger, made, product, size_text, smaller, total
from tensorcli.values import Array, LimitPassed, SparseTensor, Tensor, absent, fail, np, operand, requires, show

MAX_PIECES = 65_536  # so that a piece's number fits in 16 bits, which NumPy sorts in linear time


def _dealt(indices: Array, values: Array, axis: int, size: int, parts: int) -> list[Entries]:
    """The entries of each piece, in their old order."""
    base, longer = divmod(int(size), int(parts))
    column = np.ascontiguousarray(indices[:, axis])
    pieces = column // (base + 1) if longer else column // base
    if longer:
        np.maximum(pieces, (column - longer) // base, out=pieces)
    numbers = pieces.astype(np.uint8 if parts <= 256 else np.uint16)
    order = np.argsort(numbers, kind="stable")
    cuts = np.searchsorted(numbers.take(order), np.arange(1, parts, dtype=numbers.dtype))
    dealt = []
    for number, chosen in enumerate(np.split(order, cuts)):
        moved = indices.take(chosen, axis=0)
        moved[:, axis] -= number * base + min(number, longer)
        dealt.append((moved, values.take(chosen)))
    return dealt


def split(x: SparseTensor, parts: int, axis: int = 0) -> list[SparseTensor]:
    """The axis is cut into parts as equal as can be, and the first ones take what is left over.

    >>> sparse_split(sparse([[0, 2], [0, 4], [0, 5], [1, 0], [1, 1]], [1, 4, 5, 2, 3], [2, 7]), 2, axis=1)
    """
    axis = axis_of(x, axis)
    size = x.shape[axis]
    need_at_least(parts, 1, "the number of pieces")
    if not requires(parts, "<=", size):
        named = operand(x)
        fail(
            "split-size",
            f"{named.name} has {size_text(size)} on axis {axis}, too few for {counted(parts, 'piece')}",
            named,
            figure=AxesFigure(named, axis, "each piece needs at least one"),
            clash=Clash(parts, size, "at-most"),
            at_run=True,
        )
    if parts > MAX_PIECES:
        raise LimitPassed(f"{parts:,} pieces are past the limit of {MAX_PIECES:,}")
    need_inside(x, [axis])
    sizes = [(size + (parts - 1 - number)) // parts for number in range(parts)]
    shapes = [resized(x.shape, axis, own) for own in sizes]
    indices, values = x.indices.data, x.values.data
    counts = None
    if indices is None or not isinstance(size, int):
        why = x.indices.storage.absence or "symbolic"
        open_counts = [data_count(entry_count(x)) for _ in shapes]
        halves = [(absent((n, x.rank), "int64", why), absent((n,), x.dtype, why)) for n in open_counts]
        pieces = [SparseTensor(*half, shape) for half, shape in zip(halves, shapes)]
    else:
        dealt = _dealt(indices, np.zeros(len(indices)) if values is None else values, axis, size, parts)
        counts = [len(moved) for moved, _ in dealt]
        pieces = [of_entries(*entries, shape, x.dtype) for entries, shape in zip(dealt, shapes)]
        for piece in pieces if values is None else ():
            piece.values = absent(piece.values.shape, x.dtype, x.values.storage.absence or "unknown")
    kept = [like(x, piece) for piece in pieces]
    show(lambda: SparseSplit(operand(x), axis, sizes, counts, None if values is None else indices, values, kept))
    return kept


def concat(tensors: list[SparseTensor], axis: int = 0, widen: bool = False) -> SparseTensor:
    """Sizes add up on the axis, and must be equal on every other. The entries come out sorted.

    >>> sparse_concat([sparse([[0, 1]], [5], [1, 2]), sparse([[0, 0]], [7], [1, 3])], axis=1)
    """
    require_some(tensors)
    axis = axis_of(tensors[0], axis)
    dtype = same_dtype("a sparse concat", *(x.values for x in tensors))
    if widen and len({x.rank for x in tensors}) == 1:
        sizes = [reduce(larger, column) for column in zip(*(x.shape for x in tensors))]
    else:
        sizes = agreed_sizes(tensors, axis, False)
    lengths: list[Any] = [x.shape[axis] for x in tensors]
    shape = resized(tuple(sizes), axis, total(lengths))

    def kernel(*all_entries: Entries) -> Entries:
        shift = np.arange(len(shape)) == axis
        moved = [indices + shift * int(start) for (indices, _), start in zip(all_entries, accumulate([0, *lengths]))]
        return in_order(np.concatenate(moved), np.concatenate([values for _, values in all_entries]))

    show(lambda: Join([operand(x, f"item {n}") for n, x in enumerate(tensors)], axis, False, shape))
    return build_sparse(shape, dtype, total(map(entry_count, tensors)), kernel, *tensors)


def reshape(x: SparseTensor, shape: Shape) -> SparseTensor:
    """The element count stays, and one size may be -1. Each entry keeps its row-major position.

    >>> sparse_reshape(sparse([[0, 2], [1, 1]], [5, 7], [2, 4]), [4, -1])
    """
    result: Any = fitted(x, shape, product(x.shape))
    old: Any = x.shape

    def kernel(entries: Entries) -> Entries:
        indices, values = entries
        positions = np.zeros(len(indices), np.int64 if prod(old) < 1 << 63 else object)
        for size, column in zip(old, indices.T):
            positions = positions * int(size) + column
        moved = np.empty((len(indices), len(result)), np.int64)
        for axis in reversed(range(len(result))):
            size = int(result[axis]) or 1
            moved[:, axis], positions = positions % size if axis else positions, positions // size
        return moved, values

    show(lambda: Reshape(operand(x), shape, result))
    return build_sparse(result, x.dtype, entry_count(x), kernel, x)


def reorder(x: SparseTensor) -> SparseTensor:
    """The same tensor, with its entries in row-major order.

    >>> sparse_reorder(sparse([[1, 0], [0, 2]], [5, 7], [2, 3]))
    """
    return build_sparse(x.shape, x.dtype, entry_count(x), lambda entries: in_order(*entries), x)


def transpose(x: SparseTensor, axes: Axes | None = None) -> SparseTensor:
    """Axis i of the result is axis axes[i] of the input; without axes their order is reversed."""
    order = list(range(x.rank)[::-1] if axes is None else axes_of(x, axes))
    _one_per_axis(x, order, "permutation", "the order")
    shape = tuple(x.shape[axis] for axis in order)
    return build_sparse(shape, x.dtype, entry_count(x), lambda e: in_order(e[0][:, order], e[1]), x)


def _one_per_axis(x: SparseTensor, items: Sequence[Size], code: str, what: str) -> None:
    if len(items) != x.rank:
        named = operand(x)
        fail(code, f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and {what} has {len(items)}", named)


def window(x: SparseTensor, start: Shape, size: Shape) -> SparseTensor:
    """On each axis, `size` places from `start`, or as many as there are."""
    for items, what in ((start, "start"), (size, "size")):
        _one_per_axis(x, items, "rank", what)
        no_negative(items, what)
    shape = tuple(larger(smaller(wanted, whole - first), 0) for whole, first, wanted in zip(x.shape, start, size))

    def kernel(entries: Entries) -> Entries:
        moved = entries[0] - np.array(start, np.int64)
        inside = ((moved >= 0) & (moved < np.array(size, np.int64))).all(axis=1)
        return moved[inside], entries[1][inside]

    return build_sparse(shape, x.dtype, data_count(entry_count(x)), kernel, x)


def retain(x: SparseTensor, keep: Tensor) -> SparseTensor:
    """The same shape, with the entries for which the mask is true."""
    need_kind(keep, "b", "retain")
    need_rank(keep, "retain", 1, 1)
    count = data_count(same_size("retain", x.values, 0, keep, 0))
    return build_sparse(x.shape, x.dtype, count, lambda e, mask: (e[0][mask], e[1][mask]), x, keep)


def expand_dims(x: SparseTensor, axis: int = -1) -> SparseTensor:
    """An axis of 1 is inserted."""
    at = axis_of(x, axis, extra=1)
    shape = (*x.shape[:at], made(1, "newaxis"), *x.shape[at:])
    return build_sparse(shape, x.dtype, entry_count(x), lambda e: (np.insert(e[0], at, 0, axis=1), e[1]), x)
