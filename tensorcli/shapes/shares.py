"""Parts of a length that is not known, and whether two of them can be equal."""

from __future__ import annotations

from math import inf

from tensorcli.shapes.algebra import (
    Applied,
    Expr,
    Size,
    bounds,
    smaller,
    substitute,
    symbol,
    symbols_in,
    terms_of,
    up_to,
)
from tensorcli.shapes.conditions import Conditions

_LARGE = (720_720, 1 << 20, 1_000_003)  # lengths with many factors, with one, and with none
_SMALL = 8


def share_of(count: Size, part: float, spare: int = 0) -> Expr:
    """`count * part`, rounded. Floats decide the last digit, so only its limit is known."""
    from fractions import Fraction

    top, bottom = Fraction(repr(part)).limit_denominator(1000).as_integer_ratio()
    return up_to(count * top // bottom + spare) if top / bottom == part else symbol(low=0)


def _at_most(size: Size) -> Size:
    """`size`, with each position and share in it as large as it can be."""
    limited = [(found, found.most) for found in symbols_in(size) if found.most is not None]
    ends = {found: smaller(_at_most(most), int(min(found.high, 1 << 62))) for found, most in limited}
    return substitute(size, ends) if ends else size


def _is_capped(size: Size) -> bool:
    """As a slice of a table of positions is, which is made to be longer than any input."""
    parts = [atom for atoms in terms_of(size) for atom in atoms if isinstance(atom, Applied)]
    sides = [(part.how, side) for part in parts for side in (part.left, part.right)]
    return any(_is_capped(side) or (how == "min" and 1 < bounds(side)[1] < inf) for how, side in sides)


def differ_for_much_data(left: Size, right: Size) -> bool:
    """As `n` and `n[1:]` do, or the two parts of a split. A size of 1 may be broadcast."""
    if isinstance(left, int) or isinstance(right, int) or _is_capped(left) or _is_capped(right):
        return False
    with Conditions().recording():
        rounding = 3 if any(found.most for found in symbols_in(left) | symbols_in(right)) else 0
        left, right = _at_most(left), _at_most(right)
        if len(found := symbols_in(left)) != 1 or found != symbols_in(right):
            return False
        (length,) = found
        if length.name or length.high < inf:
            return False
        try:
            pairs = [[bounds(substitute(side, {length: large}))[0] for side in (left, right)] for large in _LARGE]
            few = [bounds(substitute(side, {length: _SMALL}))[0] for side in (left, right)]
        except ZeroDivisionError:
            return False
    if (few[0] - few[1]) * (pairs[0][0] - pairs[0][1]) < 0:
        return False  # they meet on the way, as for a kernel that is made for one length
    return all(abs(pair[0] - pair[1]) > rounding and 1 not in pair for pair in pairs)
