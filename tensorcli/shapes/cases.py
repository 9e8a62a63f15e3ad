"""The ways in which conditions on one counter can come out, found by trying its values."""

from __future__ import annotations

from collections.abc import Sequence
from math import lcm
from typing import Any

from tensorcli.shapes.algebra import Applied, Size, Symbol, difference, substitute, symbol, terms_of
from tensorcli.shapes.compare import equal, less
from tensorcli.shapes.conditions import Condition, Conditions

MAX_TRIED = 1 << 18
_WIDEST = 1 << 62


def witnesses(conditions: Sequence[Condition], counter: Symbol, count: int) -> list[int] | None:
    """The least value below `count` for each way that the conditions come out together, or None if that is unknown."""
    import numpy as np

    gaps = list(dict.fromkeys((found.relation, difference(found.left, found.right)) for found in conditions))
    tried = min(count, MAX_TRIED)
    if count > tried and not _repeats(gaps, counter, tried, count):
        return None
    ways = np.zeros(tried, np.int64)
    try:
        with np.errstate(all="raise"):
            for relation, gap in gaps:
                values = _evaluate(gap, np.arange(tried), np)
                ways = 2 * ways + (values == 0 if relation == "equal" else values < 0)
                if ways.max() >= _WIDEST >> 1:
                    ways = np.unique(ways, return_inverse=True)[1]
    except (FloatingPointError, OverflowError):
        return None
    return sorted(np.unique(ways, return_index=True)[1].tolist())


def _repeats(gaps: Sequence[tuple[str, Size]], counter: Symbol, tried: int, count: int) -> bool:
    """Whether each condition is periodic, or settled, over the second half of the values tried and all the rest."""
    later = {counter: symbol(None, tried // 2, count - 1)}
    periods = []
    with Conditions().recording():
        for relation, gap in gaps:
            tail = substitute(gap, later)
            settled = (equal if relation == "equal" else less)(tail, 0) is not None
            periods.append(1 if settled else _period(tail))
    return 0 < lcm(*periods) <= tried // 2


def _period(size: Size) -> int:
    """A step of the counter that leaves `size` as it is, or 0 if none is known."""
    periods = []
    for atom in (atom for atoms in terms_of(size) for atom in atoms):
        if not isinstance(atom, Applied):
            return 0
        if atom.how == "%" and isinstance(atom.right, int) and not _period(atom.left):
            periods.append(abs(int(atom.right)) * _stride(atom.left))
        else:
            periods.append(lcm(_period(atom.left), _period(atom.right)))
    return lcm(*periods)


def _stride(size: Size) -> int:
    """A step of the counter, any multiple of which changes `size` by that multiple of something; or 0."""
    strides = []
    for atom in (atom for atoms in terms_of(size) for atom in atoms):
        if isinstance(atom, Applied):
            divided = atom.how == "//" and isinstance(atom.right, int)
            strides.append(abs(int(atom.right)) * _stride(atom.left) if divided else 0)  # type: ignore[arg-type]
    return lcm(*strides)


def _evaluate(size: Size, counter: Any, np: Any) -> Any:
    operations = {"//": np.floor_divide, "%": np.mod, "min": np.minimum, "max": np.maximum}
    result = np.zeros_like(counter)
    for atoms, factor in terms_of(size).items():
        term = np.full_like(counter, factor)
        for atom in atoms:
            value = counter
            if isinstance(atom, Applied):
                value = operations[atom.how](_evaluate(atom.left, counter, np), _evaluate(atom.right, counter, np))
            if int(abs(term).max()) * int(abs(value).max()) > _WIDEST >> 6:  # a sum has fewer than 64 terms
                raise OverflowError
            term = term * value
        result = result + term
    return result
