"""Joining tensors along an axis that they have, or along a new one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Join
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.reshape import at_least, unsqueeze, with_rank
from tensorcli.ops.types import Copies, Joined
from tensorcli.shapes import Shape, Size, larger, made, size_text, smaller, symbol, symbols_in, total
from tensorcli.values import (
    Draws,
    DType,
    SparseTensor,
    Tensor,
    absent,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    show,
    unsupported,
)
from tensorcli.values.building import Kernel
from tensorcli.values.data_sizes import doubt_alike
from tensorcli.values.recipes import spread
from tensorcli.values.tensor import TableDraws

# A picture of a join shows no more of its operands than this.
MAX_DRAWN = 6


def _named(tensors: Sequence[Tensor | SparseTensor], positions: Sequence[int]) -> list[Operand]:
    return [operand(tensors[n], f"item {n}") for n in positions]


def require_some(tensors: Sequence[object]) -> None:
    if not tensors:
        fail("join-empty", "there is nothing to join: the list is empty", raises="ValueError")


def agreed_sizes(tensors: Sequence[Tensor | SparseTensor], axis: int, stacked: bool) -> list[Size]:
    """The sizes that all share. Unless they are `stacked`, they may differ on `axis`."""
    sizes = list(tensors[0].shape)
    holders = [0] * len(sizes)
    if isinstance(tensors, Copies):
        doubt_alike([size for n, size in enumerate(sizes) if stacked or n != axis])
    for position, x in enumerate(tensors):
        if position and x.shape is tensors[position - 1].shape:
            continue
        drawn = range(len(tensors)) if len(tensors) <= MAX_DRAWN else (0, position)
        if x.rank != len(sizes):
            first, other = _named(tensors, (0, position))
            message = f"{first.name} has {counted(len(sizes), 'axis', 'axes')} and {other.name} has {x.rank}"
            figure = Join(_named(tensors, drawn), axis, stacked, None)
            fail("join-shape", f"{message}, so they cannot be joined", first, other, figure=figure)
        for n, size in enumerate(x.shape):
            if size is sizes[n] or (n == axis and not stacked):
                continue
            same = require_equal(sizes[n], size)
            if same is None:
                first, other = _named(tensors, (holders[n], position))
                rule = "stacked tensors must have one shape" if stacked else f"only axis {axis} may differ"
                fail(
                    "join-shape",
                    f"on axis {n}, {first.name} has {size_text(sizes[n])}"
                    f" and {other.name} has {size_text(size)}: {rule}",
                    first,
                    other,
                    figure=Join(_named(tensors, drawn), axis, stacked, None, n),
                    clash=Clash(sizes[n], size),
                )
            sizes[n], holders[n] = same, holders[n] if same is sizes[n] else position
    return sizes


def common_dtype(tensors: Sequence[Tensor]) -> DType:
    """The dtype of a join. Only in TensorFlow do Python numbers yield to the tensors beside them."""
    names = {x.dtype for x in tensors}
    if len(names) == 1:
        return names.pop()
    dialect = current().dialect
    if not dialect.traits.mixes_dtypes:
        return dialect.promote(*tensors)
    if "string" in names:
        unsupported("joining text with numbers is not supported")
    return dialect.promote(*(absent((1,), name) for name in sorted(names)))


def _joined(tensors: Sequence[Tensor], shape: Shape, axis: int, stacked: bool, kernel: Kernel) -> Tensor:
    if isinstance(tensors, Copies):
        return absent(shape, tensors[0].dtype)
    result = build(shape, common_dtype(tensors), kernel, *tensors, moves=True)
    if dtypes.is_integer(result.dtype) and len({x.draws for x in tensors}) == 1:
        result.draws = tensors[0].draws
    elif dtypes.is_integer(result.dtype) and len(drawn := list(filter(None, map(spread, tensors)))) == len(tensors):
        lows, highs, _ = zip(*drawn)
        # Columns may each keep to a range of their own.
        kind = Draws if result.rank == 1 or len({*zip(lows, highs)}) == 1 else TableDraws
        result.draws = kind(reduce(smaller, lows), reduce(larger, highs), 1)  # bounded, but not uniform
    if len(tensors) <= MAX_DRAWN:
        show(lambda: Join(_named(tensors, range(len(tensors))), axis, stacked, shape))
    return result


def concat(tensors: Joined, axis: int = 0) -> Tensor:
    """Sizes add up on `axis`, and must be equal on every other.

    >>> concat([ones([2, 3]), zeros([1, 3])])
    """
    require_some(tensors)
    for x in tensors:
        if not x.rank:
            named = operand(x, "an item")
            fail("rank", f"{named.name} is a scalar, and has no axis to join on", named, hints=["stack joins scalars"])
    if any(x.rank != tensors[0].rank for x in tensors):
        agreed_sizes(tensors, axis % tensors[0].rank, False)
    axis = axis_of(tensors[0], axis)
    sizes = agreed_sizes(tensors, axis, False)
    sizes[axis] = total(x.shape[axis] for x in tensors)
    if isinstance(tensors, Copies):
        varies = any(found.name is None for found in symbols_in(sizes[axis]))
        sizes[axis] = symbol(low=0) if varies else tensors.number * sizes[axis]
    return _joined(tensors, tuple(sizes), axis, False, lambda *arrays: np.concatenate(arrays, axis))


def stack(tensors: Joined, axis: int = 0) -> Tensor:
    """Tensors of one shape line up along a new axis.

    >>> stack([[1, 2, 3], [4, 5, 6]], 1)
    """
    require_some(tensors)
    axis = axis_of(tensors[0], axis, extra=1)
    sizes = agreed_sizes(tensors, axis, True)
    sizes.insert(axis, tensors.number if isinstance(tensors, Copies) else made(len(tensors), "length"))
    return _joined(tensors, tuple(sizes), axis, True, lambda *arrays: np.stack(arrays, axis))


def each(tensors: Sequence[Tensor], lift: Callable[[Tensor], Tensor]) -> list[Tensor]:
    """Each tensor in another shape, still known by its user's name."""
    lifted = [lift(x) for x in tensors]
    converted = current().converted
    converted += [(new, old) for new, old in zip(lifted, tensors) if new is not old]
    return Copies(lifted[0], tensors.number) if isinstance(tensors, Copies) else lifted


def hstack(tensors: Joined) -> Tensor:
    """Joins on axis 1, or vectors end to end.

    >>> hstack([ones([2, 1]), zeros([2, 3])])
    """
    require_some(tensors)
    return concat(each(tensors, lambda x: with_rank(x, 1)), int(tensors[0].rank > 1))


def vstack(tensors: Joined) -> Tensor:
    """Joins on axis 0, with each vector as one row.

    >>> vstack([[1, 2, 3], [4, 5, 6]])
    """
    return concat(each(tensors, lambda x: with_rank(x, 2)))


def dstack(tensors: Joined) -> Tensor:
    """Joins on axis 2, which is added where it is missing."""
    return concat(each(tensors, lambda x: at_least(x, 3)), 2)


def as_columns(x: Tensor) -> Tensor:
    return x if x.rank > 1 else unsqueeze(with_rank(x, 1), 1)


def column_stack(tensors: Joined) -> Tensor:
    """Joins on axis 1, with each vector as one column.

    >>> column_stack([[1, 2, 3], [4, 5, 6]])
    """
    return concat(each(tensors, as_columns), 1)
