"""Reshapes that scramble: an axis that keeps its meaning but not its place, and a -1 that changes the batch."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Diagnostic
from tensorcli.diagnostics.figures import Reshape
from tensorcli.ops.suspicions.history import ancestors, is_batch, is_from_a_model, operand_of
from tensorcli.shapes import Expr, Shape, Size, Step, divides, equal, origin_of, product, root_of, shape_text
from tensorcli.values import Tensor, current, warn

CHANNELS = (2, 3, 4)
LARGEST_TOY_SIZE = 7
# Such a size, as in `batch * heads`, is a merge or a split, and only happens to equal another axis.
_WORKED_OUT = ("*", "//", "inferred")


def _starts(sizes: Sequence[Size]) -> list[Size]:
    """For each axis, and for the end, how many blocks the axes before it make."""
    starts: list[Size] = [1]
    for size in sizes:
        starts.append(starts[-1] * (int(size) if isinstance(size, int) else size))
    return starts


def _atoms_of(sizes: Sequence[Size]) -> list[Size]:
    """The axes, with each that an earlier reshape merged taken apart again."""
    return [atom for size in sizes for atom in getattr(root_of(size), "merged", (size,)) if atom != 1]


def _note_merge(size: Size, parts: Sequence[Size]) -> None:
    root = root_of(size)
    # The blocks of one axis are put together again, and may be cut another way, as a channel shuffle does.
    quotients = (whole for part in parts if (whole := root_of(part)) and whole.how in ("//", "inferred"))
    if any(quotient.parents[:1] == (size,) for quotient in quotients):
        return
    # A written number may be used again for something else.
    if (
        root is not None
        and root.how != "literal"
        and len(_atoms_of(parts)) > 1
        and all(root_of(p) is not root for p in parts)
    ):
        root.merged = tuple(_atoms_of(parts))


def _displaced(before: Sequence[Size], after: Sequence[Size]) -> Size | None:
    """An axis of `before` that is asked for again in `after`, at a place where its elements are not."""
    atoms = _atoms_of(before)
    old = [*zip(atoms, _starts(atoms)), *zip(before, _starts(before))]
    new = list(zip(after, _starts(after)))
    roots = [root_of(other) for other, _ in old]
    for size, _ in new:
        root = root_of(size)
        if size == 1 or root is None or not (root in roots or (_is_name(size) and size in (*atoms, *before))):
            continue
        # The same number may stand for another axis too, which is then in its place.
        alike = [(a, b) for other, a in old for wanted, b in new if other == size == wanted]
        if all(equal(*pair) is False or (equal(*pair) is None and _are_named(*pair)) for pair in alike):
            return size
    return None


def _displaced_part(before: Shape, after: Shape) -> Size | None:
    """An axis whose count of blocks, as in `width // 8`, is asked for where its elements are not."""
    old, new = _starts(before), _starts(after)
    if not isinstance(old[-1], int) or not isinstance(new[-1], int):
        return None
    for axis, size in enumerate(after):
        root = root_of(size)
        whole = root.parents[0] if root is not None and root.how == "//" and root.parents and size != 1 else None
        if whole is not None and root_of(whole) and any(root_of(other) is root_of(whole) for other in before):
            homes = (home for home, other in enumerate(before) if other == whole)
            if not any(divides(old[home], new[axis]) and divides(new[axis + 1], old[home + 1]) for home in homes):
                return whole
    return None


def _exchanged(before: Sequence[Size], after: Sequence[Size], doubtful: Sequence[str] = _WORKED_OUT) -> Size | None:
    """The first size out of place, if the same sizes are asked for in another order."""
    old, new = ([size for size in sizes if size != 1] for sizes in (before, after))
    if len(old) != len(new) or sorted(map(repr, old)) != sorted(map(repr, new)):
        return None
    moved = [size for pair in zip(new, old) if repr(pair[0]) != repr(pair[1]) for size in pair if isinstance(size, int)]
    return None if any(getattr(root_of(size), "how", "") in doubtful for size in moved) else next(iter(moved), None)


def _holds_data(source: Step) -> bool:
    """Small or counted-out arrays are reshaped at will, to try it out."""
    large = any(not isinstance(size, int) or size > LARGEST_TOY_SIZE for size in source.shape)
    counted = all(step.op in ("arange", "range", "reshape", "view") for step in ancestors(source))
    return large and not counted and not current().calculator


def _is_skewed(source: Step) -> bool:
    """Rows that were padded are read at another length on purpose, to shift relative positions."""
    for _ in range(2):
        if source.op in ("getitem", "view", "reshape") and source.parents:
            source = source.parents[0]
    return source.op == "pad" or (source.op == "cat" and any("zeros" in part.op for part in source.parents))


def _is_name(size: Size) -> bool:
    """A symbol stands for one axis wherever it is written."""
    return isinstance(size, Expr) and size.symbol is not None and size.symbol.name is not None


def _are_named(*sizes: Size) -> bool:
    return all(repr(size) != "None" for size in sizes)


def _moves_channels(before: Shape, after: Shape) -> bool:
    """Channels last read as channels first, or the reverse, in plain numbers."""
    if len(before) != len(after) or len(before) not in (3, 4) or before[:-3] != after[:-3]:
        return False
    for last, first in ((before[-3:], after[-3:]), (after[-3:], before[-3:])):
        image = all(isinstance(side, int) and side > LARGEST_TOY_SIZE for side in last[:2])
        if image and last[2] in CHANNELS and first == (last[2], *last[:2]):
            return True
    return False


def _warn_of_mixing(step: Step, result: Shape, size: Size | None) -> None:
    named = operand_of(step)
    what = (
        "the channels move" if size is None else f"the axis of {getattr(origin_of(size), 'name', None) or size} moves"
    )
    message = (
        f"this reshape mixes axes: {what} from {shape_text(step.shape)} to {shape_text(result)}, and the data does not"
    )
    hints = ["a reshape keeps the elements in their order; moving an axis takes a transpose"]
    diagnostic = Diagnostic("warning", "mixed-axes", message, current().span, operands=[named], hints=hints)
    diagnostic.figure = Reshape(named, result, result)
    diagnostic.shapes.append(result)
    current().emit(diagnostic)


def examine(step: Step) -> None:
    source = step.parents[0]
    before, after = source.shape, step.shape
    if 0 in after or step.span is None:
        return
    size = _displaced(before, after) or _displaced_part(before, after)
    channels = _moves_channels(before, after)
    if size is None and not channels and (moved := _exchanged(before, after) or _exchanged(_atoms_of(before), after)):
        size = moved if _holds_data(source) else None
    if (size is not None and not _is_skewed(source)) or channels:
        _warn_of_mixing(source, after, size)
    old, new = _starts(before), _starts(after)
    for axis, merged in enumerate(after):
        if new[axis] in old and new[axis + 1] in old:
            _note_merge(merged, before[old.index(new[axis]) : old.index(new[axis + 1])])
    root = root_of(after[0]) if len(after) > 1 and len(before) > 1 else None
    if root is not None and root.how == "inferred" and root.span is step.span and after[0] not in old:
        _examine_batch(source, after, old)


def examine_pattern(x: Tensor, split: Sequence[Size], groups: Sequence[Sequence[Size]], result: Shape) -> None:
    """For an einops pattern that takes `x` apart into `split`, and merges `groups` into `result`."""
    size = _displaced(x.shape, split) or _exchanged(_atoms_of(x.shape), split, doubtful=())
    if size is not None and x.step is not None:
        _warn_of_mixing(x.step, tuple(split), size)
    for merged, parts in zip(result, groups):
        _note_merge(merged, parts)


def _examine_batch(source: Step, after: Shape, starts: list[Size]) -> None:
    before = source.shape
    sample, row = product(before[1:]), product(after[1:])
    if not (isinstance(sample, int) and isinstance(row, int)):
        return
    # Cutting the last axis into rows, or one axis into whole images, is the usual way to make more samples.
    cuts_last_axis = divides(starts[-2], after[0]) and len(after) < 4
    keeps_axes = len(after) > 2 and after[2:] == before[2 - len(after) :]
    stacks_samples = row % sample == 0 and len(after) > 2
    if stacks_samples or (sample % row == 0 and (cuts_last_axis or keeps_axes)):
        return
    if is_batch(before[0]) or (len(before) > 2 and is_from_a_model(source)):
        named = operand_of(source)
        change = f" from {before[0]} to {after[0]}" * isinstance(before[0], int)
        message = f"-1 changes the batch{change}: each sample has {sample} elements, not {row}"
        hints = ["the rows of the result are no longer the samples"]
        warn(
            "batch-changed",
            message,
            named,
            figure=Reshape(named, (-1, *after[1:]), after),
            clash=Clash(sample, row),
            hints=hints,
        )
