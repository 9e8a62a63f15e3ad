"""Repeating and rearranging the entries of axes."""

from __future__ import annotations

from itertools import cycle

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.diagnostics.figures import Copies
from tensorcli.ops.axes import axes_of, axis_of, counted
from tensorcli.ops.indexing import get_item
from tensorcli.ops.layout import copied, numbers, regrouped
from tensorcli.ops.reshape import no_negative, with_rank
from tensorcli.ops.transpose import require_rank, swapaxes
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, all_known, size_text, symbol
from tensorcli.values import Array, Tensor, absent, build, current, dtypes, fail, np, operand, require_equal, show


def tile(x: Tensor, reps: Shape) -> Tensor:
    """Each axis is multiplied by its count; the shorter of the two shapes gets leading ones.

    >>> tile([[1, 2]], [2, 2])
    """
    no_negative(reps, "a count of repeats", x)
    given, x = x, with_rank(x, len(reps))
    reps = (*[1] * (x.rank - len(reps)), *reps)
    shape = [size if count == 1 else count if size == 1 else size * count for size, count in zip(x.shape, reps)]

    def figure() -> Copies:
        notes = [f"× {size_text(count)}" * (count != 1) for count in reps]
        along = (lambda axis, positions: np.tile(positions, reps[axis])) if all_known(reps) else None
        return Copies(operand(given), tuple(shape), notes, along, "the whole is copied")

    show(figure, given)
    if not all_known(reps):
        return absent(shape, x.dtype, x.storage.absence or "symbolic")
    return build(
        shape, x.dtype, lambda a: np.tile(a, reps) if 0 not in shape else np.empty(shape, a.dtype), x, moves=True
    )


def repeat(x: Tensor, repeats: Tensor, axis: int | None = None, length: Size | None = None) -> Tensor:
    """Each entry of an axis is repeated in place, all equally or each by its own count. Without an axis, `x` is flat.

    >>> repeat([[1, 2], [3, 4]], 2, axis=1)
    """
    if not dtypes.is_integer(repeats.dtype) and repeats.count != 0:
        fail("dtype", f"counts of repeats must be integers, not {repeats.dtype}", operand(repeats, "the counts"))
    require_rank(repeats, "a list of counts", 0, 1)
    source = regrouped(x, (x.count,)) if axis is None else x
    along = axis_of(source, axis or 0)
    size = source.shape[along]
    if repeats.count != 1 and require_equal(size, repeats.count) is None:
        named, counts = operand(source), operand(repeats, "the counts")
        message = (
            f"axis {along} of {named.name} has size {size_text(size)}, and there are {counted(repeats.count, 'count')}"
        )
        marked = AxesFigure(named, along, "needs one count, or one for each entry")
        fail("shape-mismatch", message, named, counts, figure=marked, clash=Clash(size, repeats.count))
    result = _repeated_size(size, repeats)
    if length is not None:
        if require_equal(result, length) is None:
            fail("shape-mismatch", f"the repeats come to {result}, not {length}", clash=Clash(result, length))
        result = length
    shape = (*source.shape[:along], result, *source.shape[along + 1 :])

    def copies(at: int, positions: Array) -> Array:
        return np.repeat(positions, np.asarray(repeats.data, np.intp)) if at == along else positions

    def figure() -> Copies:
        note = f"× {operand(repeats, 'counts').name}" if repeats.count != 1 else f"× {size_text(result // (size or 1))}"
        notes = [note * (at == along) for at in range(len(shape))]
        return Copies(operand(x), shape, notes, copies if repeats.has_data else None, "each entry is copied in place")

    show(figure, x)
    if not repeats.has_data:
        return absent(shape, x.dtype, repeats.storage.absence or "unknown")
    return build(shape, x.dtype, lambda a: np.repeat(a, np.asarray(repeats.data, np.intp), along), source, moves=True)


def _repeated_size(size: Size, repeats: Tensor) -> Size:
    if repeats.symbols is not None:
        counts = list(repeats.symbols.flat)
    elif isinstance(repeats.literal, int):
        written = (given for tensor, given in current().converted if tensor is repeats and isinstance(given, int))
        counts = [next(written, repeats.literal)]
    elif repeats.data is not None:
        counts = repeats.data.reshape(-1).tolist()
    else:
        return size * symbol(low=0) if repeats.count == 1 else symbol(low=0)
    no_negative(counts, "a count of repeats")
    result: Size = size * counts[0] if len(counts) == 1 else sum(counts)
    return result


def flip(x: Tensor, axis: Axes | None = None) -> Tensor:
    """The same shape, with the given axes, or all of them, reversed.

    >>> flip([[1, 2], [3, 4]], 1)
    """
    axes = range(x.rank) if axis is None else axes_of(x, axis)
    return get_item(x, [slice(None, None, -1 if n in axes else None) for n in range(x.rank)])


def flip_side(x: Tensor, axis: int) -> Tensor:
    """The same shape, with the rows (up and down) or the columns (left and right) reversed."""
    require_rank(x, "this flip", axis + 1)
    return flip(x, (axis,))


def rot90(x: Tensor, turns: int = 1, axes: Axes = (0, 1)) -> Tensor:
    """Quarter turns from the first axis towards the second; an odd number exchanges their sizes.

    >>> rot90([[1, 2, 3], [4, 5, 6]])
    """
    if len(axes) != 2:
        fail("value", f"a rotation takes two axes, not {len(axes)}", operand(x))
    first, second = axes_of(x, axes)
    turned = flip(x, ((), (second,), (first, second), (first,))[turns % 4])
    return swapaxes(turned, first, second) if turns % 2 else turned


def roll(x: Tensor, shift: Shape, axis: Axes | None = None) -> Tensor:
    """The same shape; entries move along each axis, and those that leave one end enter at the other.

    >>> roll([1, 2, 3, 4], 1)
    """
    axes = None if axis is None else tuple(axis_of(x, found) for found in axis)
    if axes is not None and len(axes) != len(shift) and 1 not in (len(axes), len(shift)):
        refuse_shifts(x, len(shift), len(axes))
    if not all_known(shift):
        return absent(x.shape, x.dtype, "symbolic")

    def figure() -> Copies:
        moves = [0] * x.rank
        for at, by in zip(cycle(axes or ()), numbers(shift) * len(axes or ()) if len(shift) == 1 else numbers(shift)):
            moves[at] += by
        notes = [f"by {by}" * bool(by) for by in moves]
        return Copies(operand(x), x.shape, notes, lambda at, old: np.roll(old, moves[at]), "the ends wrap round")

    if axes:
        show(figure, x)
    return copied(x) if axes == () else build(x.shape, x.dtype, lambda a: np.roll(a, shift, axes), x, moves=True)


def refuse_shifts(x: Tensor, shifts: int, axes: int) -> None:
    named = operand(x)
    given = f"{counted(shifts, 'shift')} for {counted(axes, 'axis', 'axes')}"
    fail("shape-mismatch", f"rolling {named.name} takes one shift for each axis that is named, not {given}", named)
