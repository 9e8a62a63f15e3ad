"""What the answer to a comparison tells of the symbol in it, as `n <= 10` in the `else` of `if n > 10`."""

from __future__ import annotations

from typing import Any

from tensorcli.lang.operators import Undecided
from tensorcli.shapes import Expr, Size, Symbol, substitute, symbol, symbols_in
from tensorcli.shapes.algebra import difference

# As `sign * (left - right) + shift <= 0`.
_AT_MOST_ZERO = {"lt": (1, 1), "le": (1, 0), "gt": (-1, 1), "ge": (-1, 0)}


def narrowed(condition: object, answer: bool) -> dict[Symbol, Size]:
    """A narrower stand-in for the one unnamed symbol that `condition` is linear in, or nothing."""
    if not isinstance(condition, Undecided) or condition.how not in _AT_MOST_ZERO:
        return {}
    gap = difference(condition.left, condition.right)
    terms = [(atoms, factor) for atoms, factor in gap.terms.items() if atoms] if isinstance(gap, Expr) else []
    if len(terms) != 1 or len(terms[0][0]) != 1 or not isinstance(found := terms[0][0][0], Symbol) or found.name:
        return {}
    assert isinstance(gap, Expr)
    sign, shift = _AT_MOST_ZERO[condition.how]
    slope, offset = sign * terms[0][1], sign * gap.terms.get((), 0) + shift
    if not answer:
        slope, offset = -slope, 1 - offset
    low = found.low if slope > 0 else max(found.low, -(offset // slope))
    high = min(found.high, -offset // slope) if slope > 0 else found.high
    return {found: int(low) if low == high else symbol(None, low, high)}


def narrow_differences(state: object, other: Any, bindings: dict[Symbol, Size]) -> Any:
    """`state`, with `bindings` put into the sizes that are about to be joined with those of `other`."""
    if not bindings or not isinstance(state, dict):
        return state
    return state | {
        name: substitute(value, bindings)
        for name, value in state.items()
        if isinstance(value, Expr) and other.get(name, value) is not value and symbols_in(value) & bindings.keys()
    }
