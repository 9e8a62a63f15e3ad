"""The least and the greatest value of a size, when each of its symbols lies in a given range."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import TypeAlias

from tensorcli.shapes.algebra import Applied, Atom, Expr, Size, Symbol, bounds, product_bounds, rebuilt, sum_of

Interval: TypeAlias = tuple[float, float]
Box: TypeAlias = Mapping[Symbol, Interval]  # a symbol that is not in it has its own range

ANYTHING: Interval = (-inf, inf)


def interval(size: Size, box: Box) -> Interval:
    """Exact if every symbol is one number, and otherwise perhaps too wide."""
    if isinstance(size, int):
        return int(size), int(size)
    ranges: dict[Atom, Interval] = {}
    low: float = 0
    high: float = 0
    for atoms, factor in size.terms.items():
        least: float = factor
        most: float = factor
        for atom in atoms:
            ends = ranges[atom] = _of_atom(atom, box)
            least, most = product_bounds(least, most, *ends)
        low, high = low + least, high + most
    if low < high and len(size.terms) > 1 and max(map(len, size.terms)) > 1:
        least, most = _shifted(size, ranges)
        return max(low, least), min(high, most)
    return low, high


def _shifted(size: Expr, ranges: Mapping[Atom, Interval]) -> Interval:
    """Term by term, `N*N - 4*N` has no least value. With each atom counted from its own least, it has."""
    moved: dict[Atom, Size] = {}
    for atom, (low, high) in ranges.items():
        start = 0 if low == -inf else int(low)
        moved[atom] = start if low == high else sum_of(Expr({(Symbol(None, low - start, high - start),): 1}), start)
    return bounds(rebuilt(size, moved.__getitem__))


def _of_atom(atom: Atom, box: Box) -> Interval:
    if isinstance(atom, Symbol):
        return box.get(atom) or (atom.low, atom.high)
    assert isinstance(atom, Applied)
    (low, high), (least, most) = interval(atom.left, box), interval(atom.right, box)
    if atom.how in ("min", "max"):
        pick = min if atom.how == "min" else max
        return pick(low, least), pick(high, most)
    if least <= 0:
        if low == high and least == most < 0:
            exact = low // least if atom.how == "//" else low % least
            return exact, exact
        return ANYTHING
    quotients = _floor(low, most if low >= 0 else least), _floor(high, least if high >= 0 else most)
    if atom.how == "//":
        return quotients
    if quotients[0] == quotients[1] == 0:
        return low, high
    if quotients[0] == quotients[1] and least == most:
        return low % least, high % least
    return max(atom.low, 0), min(atom.high, most - 1)


def _floor(top: float, bottom: float) -> float:
    return top if abs(top) == inf else -(top < 0) if bottom == inf else top // bottom
