"""Sizes that data or chance decides, and the warning for taking one to equal another size."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from tensorcli.diagnostics import Diagnostic, Label
from tensorcli.shapes import (
    Expr,
    Size,
    Symbol,
    bounds,
    equal,
    less,
    size_text,
    substitute,
    symbol,
    symbols_in,
)
from tensorcli.shapes.algebra import Cause, terms_of
from tensorcli.shapes.conditions import Conditions
from tensorcli.shapes.relations import Relation
from tensorcli.shapes.shares import differ_for_much_data
from tensorcli.values.context import current
from tensorcli.values.disk import Disk
from tensorcli.values.operands import called_name

_LOST = "a branch or a loop"
MATCH = "a search"  # a mask made by ==, which programs use to find one element


def data_size(what: str, low: float, high: float, sources: Sequence[int] = (), among: Size | None = None) -> Expr:
    """A size from `low` to `high` that `what` decides. `Cause` describes the rest."""
    size = symbol(None, low, high)
    assert size.symbol is not None
    size.symbol.cause = Cause(what, current().span, tuple(sources), among)
    return size


def lost_count(least: float = 0, most: float = inf) -> Expr:
    """A length that data may decide, or that `check` has lost. It is doubted only against a number."""
    return data_size(_LOST, least, most, [0])


def widened(low: float, high: float, *sizes: Size) -> Expr:
    """A size from `low` to `high` that stands for any of `sizes`.

    It is doubted if one of them is, or if all are numbers. One that may be 0 is more likely a position than a width.
    """
    symbols = [found for size in sizes for found in symbols_in(size)]
    doubted = (not symbols and low > 0) or any(found.cause or found.most for found in symbols)
    return lost_count(low, high) if doubted else symbol(None, low, high)


def note_comparison(left: Size, right: Size) -> bool:
    """The program compares these itself, so it is taken to know what it may do with them.

    Gives whether they would be equal only by luck.
    """
    decided = [found for found in symbols_in(left) | symbols_in(right) if found.cause is not None]
    by_luck = any(found.cause and found.cause.what not in (_LOST, MATCH) for found in decided)
    by_luck = by_luck and len(terms_of(left)) == len(terms_of(right)) == 1 and not same_data(left, right)
    for found in () if is_skipped(left) or is_skipped(right) else decided:
        if left in (0, 1) or right in (0, 1):  # a test for emptiness says nothing else of the size
            current().state(_Tested).add(found)
        else:
            found.cause = None
    return by_luck


class _Tested(set[Symbol]):
    """The sizes that the program has tested for emptiness."""


def doubt_elements(size: Size, op: str) -> None:
    """For an op that refuses an empty tensor."""
    found = size.symbol if isinstance(size, Expr) else None
    if is_skipped(size) and bounds(size)[0] < 1 and not current().muted:
        _doubt(f"{op} needs an element, and a long loop may leave none")
    if not found or found.low or current().muted or found in current().state(_Tested):
        return
    if found.cause and found.cause.what != _LOST:
        _doubt(f"{op} needs an element, and {found.cause.what} may leave none")


def _alike(first: Cause, second: Cause) -> bool:
    if first is second:
        return True
    return bool(first.sources and second.sources) and (
        first.sources[0] in second.sources or second.sources[0] in first.sources
    )


def same_data(left: Size, right: Size) -> bool:
    """Whether both are counts of what seems to be one mask."""
    first, second = (side.symbol.cause if isinstance(side, Expr) and side.symbol else None for side in (left, right))
    return first is not None and second is not None and first.what != _LOST and _alike(first, second)


def _can_differ(left: Size, right: Size, varying: Symbol) -> bool:
    low = int(max(varying.low, -1000))
    high = int(min(varying.high, low + 1000003))
    if varying.cause is not None and varying.cause.among is not None:
        low = max(low, high // 50)  # a mask is taken to leave enough for a small slice of it
    with Conditions().recording():
        try:
            values = [{varying: value} for value in (high, (low + high) // 2, min(low + 1, high), low)]
            return any(not equal(substitute(left, value), substitute(right, value)) for value in values)
        except ZeroDivisionError:
            return False


def _is_rest(size: Size) -> bool:
    """As `n - picked`, which may be what another mask picks."""
    return any(atoms and factor < 0 for atoms, factor in terms_of(size).items())


def _described(size: Size, cause: Cause | None) -> str:
    if cause is None:
        return "the whole length" if size_text(size) == "None" else size_text(size)
    low, high = bounds(size)
    return f"a size that {cause.what} decides" + (f" ({int(low)} to {int(high)})" if -inf < low <= high < inf else "")


def _is_lost(found: Symbol) -> bool:
    """Not a size that stands for any, as a graph's None or a skipped pass's does, nor one whose condition is shown."""
    if found.cause is not None:
        return found.cause.what == _LOST
    context = current()
    if found.name or found.fixed or context.muted or context.interceptor or found in context.state(Disk).sizes:
        return False
    return found.low == 0


def _report_unproved(left: Size, right: Size) -> None:
    size, number = (right, left) if isinstance(left, int) else (left, right)
    lost = [found for found in symbols_in(size) if _is_lost(found)]
    if isinstance(number, int) and lost and _can_differ(size, number, lost[0]):
        _doubt(f"this needs a size that is not known to be {int(number)}")
    elif lost and any(map(_is_lost, symbols_in(number))) and symbols_in(size).isdisjoint(symbols_in(number)):
        _doubt("these two sizes are not known, and may differ")


def _doubt(reason: str, hints: Sequence[str] = ()) -> None:
    message = f"not checked, because {reason}"
    current().emit(Diagnostic("unsupported", "unknown-value", message, current().span, hints=hints))


def _only_symbol(size: Size) -> Symbol | None:
    found = symbols_in(size)
    return next(iter(found)) if len(found) == 1 else None


def _cause_of(size: Size) -> Cause | None:
    return found.cause if (found := _only_symbol(size)) else None


def doubt_room(needed: Size, size: Size) -> None:
    """For `needed <= size`. A mask is taken to leave the one element that `x[mask][0]` needs."""
    found = _only_symbol(size)
    if found is None or not (found.cause or _is_lost(found)) or not isinstance(needed, int) or current().muted:
        return
    least = substitute(size, {found: int(max(found.low, 1))})
    if isinstance(least, int) and least < needed:
        _doubt(f"this needs {_described(size, found.cause)} to be at least {int(needed)}")


def doubt_last_batch(options: Sequence[Relation]) -> None:
    """For `options` that a whole batch meets, though it runs short where data of unknown length ends."""
    if not all(isinstance(left, int) or isinstance(right, int) for left, _, right in options):
        return
    for left, kind, right in options:
        size, number = (right, left) if isinstance(left, int) else (left, right)
        whole = bounds(size)[1]
        is_met = whole == number if kind == "==" else kind == "divides" and isinstance(left, int) and whole % left == 0
        if is_met and any(found.most for found in symbols_in(size)):
            hints = ["take the size from the batch itself, or leave the short one out, as drop_last=True does"]
            _doubt("the last batch may be shorter than this needs, and the length of the data is not known", hints)


def doubt_alike(sizes: Sequence[Size]) -> None:
    """For the typical item of a list whose items must all have these `sizes`."""
    for found in (size.symbol for size in sizes if isinstance(size, Expr) and size.symbol):
        if _is_lost(found) or (found.most and found.high < inf):
            _doubt("the items may differ in size, as the last batch does", ["join batches end to end, with a concat"])


def doubt_reach(position: int, size: Size) -> None:
    """For an index into what a mask has picked, which is taken to leave a fiftieth of its elements."""
    cause = _cause_of(size)
    if cause and isinstance(cause.among, int) and abs(position) > cause.among // 50:
        doubt_room(max(position + 1, -position), size)


def doubt_position(position: Size, count: Size) -> None:
    """Warns of an index that is drawn from more values than there are entries."""
    cause = _cause_of(position)
    if is_skipped(position) and less(position, count) is None and not current().muted:
        _doubt("a long loop decides this index, which is not known to be in range")
    if not isinstance(count, int) or not count <= bounds(position)[1] < inf:
        return
    if cause is not None and cause.what == "a draw":
        message = f"this index is drawn up to {int(bounds(position)[1])}, and the axis has {count} entries"
        current().emit(Diagnostic("warning", "data-size", message, current().span))
    elif cause is not None and cause.what == _LOST and not current().muted:
        _doubt(f"a branch or a loop decides this index, which is not known to be below {int(count)}")


def doubt_sign(size: Size) -> None:
    """For a size from which a lost count is taken away."""
    if _is_rest(size) and any(map(is_lost_count, symbols_in(size))) and not current().muted:
        _doubt("a branch or a loop decides this size, which may be negative")


def is_skipped(size: Size) -> bool:
    """Whether only the skipping of a loop has lost it. No data excuses what is assumed of such a size."""
    return not current().steered and any(map(is_lost_count, symbols_in(size)))


def is_lost_count(found: Symbol) -> bool:
    return found.cause is not None and found.cause.what == _LOST


def doubt_multiple(part: Size, size: Size) -> None:
    """For `part` divides `size`. A mask may pick whole rows, but only from a tensor that is made of such rows."""
    cause = _cause_of(size)
    if cause and cause.what != "a draw" and isinstance(size, Expr) and not size.symbol:
        cause = None
    if not isinstance(part, int) or not part or size % part == 0:
        return
    if any(map(_is_lost, symbols_in(size))):
        _doubt(f"this needs a size that is not known to be a multiple of {int(part)}")
    if cause is None:
        return
    ends = bounds(size) if cause.what == "a draw" else [cause.among] if isinstance(cause.among, int) else []
    if any(end % part for end in ends):
        message = f"this needs {_described(size, cause)} to be a multiple of {int(part)}"
        current().emit(Diagnostic("warning", "data-size", message, current().span))


def doubt_equality(left: Size, right: Size) -> None:
    """Warns if two sizes that a rule takes to be equal are so only by luck."""
    if not current().muted and differ_for_much_data(left, right):
        message = "these two sizes come from one length that is not known, and are equal only if it is very small"
        current().emit(Diagnostic("warning", "data-size", message, current().span))
        return
    sides = [[found for found in symbols_in(side) if found.cause is not None] for side in (left, right)]
    if not any(sides) or any(map(is_lost_count, sides[0] + sides[1])):
        _report_unproved(left, right)
        return
    if not sides[0]:
        left, right, sides = right, left, sides[::-1]
    # Several counts may be made to add up, as those of a mask and its opposite are.
    drawn = all(found.cause and found.cause.what == "a draw" for found in sides[0])
    if len(sides[0]) > 1 and (drawn or len(terms_of(left)) == 1):
        _report_unproved(lost_count(*bounds(left)), right)
    if len(sides[0]) != 1 or len(sides[1]) > 1:
        return
    varying = sides[0][0]
    cause, other = varying.cause, sides[1][0].cause if sides[1] else None
    assert cause is not None
    lined_up = other is not None and cause.what == "a draw" and other.span == cause.span and called_name("") == "stack"
    if other is not None and not lined_up and (_alike(cause, other) or _is_rest(left) or _is_rest(right)):
        return
    # A size of which nothing is known may be this very count.
    unknown = any(found.name is None and found.cause is None for side in (left, right) for found in symbols_in(side))
    if (unknown and (left != Expr({(varying,): 1}) or right != cause.among)) or not _can_differ(left, right, varying):
        _report_unproved(left, right)
        return
    if cause.what == MATCH and substitute(left, {varying: 1}) == right:
        return
    span = current().span
    places = {found.span: found.what for found in (cause, other) if found and found.span and found.span != span}
    labels = [Label(place, f"{what} decides a size here") for place, what in places.items()]
    message = f"this needs {_described(left, cause)} to equal {_described(right, other)}"
    hints = ["it fails unless they happen to be equal"]
    if other is not None and other.span == cause.span:
        message = f"these sizes must be equal, and each is {_described(left, cause)}"
        hints.append("pad or cut them to one length; for a DataLoader, in a collate_fn")
    current().emit(Diagnostic("warning", "data-size", message, span, labels=labels, hints=hints))
