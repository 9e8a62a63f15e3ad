"""Putting what is known of symbols into a size: their values, their ranges, and what they are multiples of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import gcd, inf
from typing import NamedTuple

from tensorcli.shapes.algebra import (
    OPERATORS,
    Applied,
    Atom,
    Expr,
    Size,
    Symbol,
    difference,
    exact_quotient,
    product_of,
    rebuilt,
    sum_of,
    symbols_in,
)
from tensorcli.shapes.intervals import Box, interval


class Multiple(NamedTuple):
    """A symbol is `rest` more than a multiple of `part`."""

    part: Size
    rest: int


def rewritten(size: Size, bindings: Mapping[Symbol, Size], box: Box, margins: Sequence[Size] = ()) -> Size:
    """With each bound symbol replaced, and each floor, minimum or maximum that is settled.

    `margins` are sizes that are known not to be negative.
    """

    def value(atom: Atom) -> Size:
        if isinstance(atom, Symbol):
            return rewritten(bindings[atom], {}, box) if atom in bindings else Expr({(atom,): 1})
        assert isinstance(atom, Applied)
        left, right = (rewritten(side, bindings, box, margins) for side in (atom.left, atom.right))
        if atom.how in ("min", "max"):
            for small, large in ((left, right), (right, left)):
                gap = difference(large, small)
                if any(interval(difference(gap, margin), box)[0] >= 0 for margin in (0, *margins)):
                    return small if atom.how == "min" else large
        elif right == 0:
            return Expr({(atom,): 1})  # the program has failed here, whatever this is
        result = OPERATORS[atom.how](left, right)
        low, high = interval(result, box)
        return int(low) if low == high else result

    if isinstance(size, int):
        return size
    return value(size.symbol) if size.symbol is not None else rebuilt(size, value)


def _quotient_for(whole: Symbol, multiple: Multiple, box: Box) -> Symbol:
    low = box.get(whole, (whole.low, inf))[0] - multiple.rest
    least = -inf if low < 0 else low // multiple.part if isinstance(multiple.part, int) else min(low, 1)
    return Symbol(None, least, inf, f"?{whole}/")


def expanded(size: Size, multiples: Mapping[Symbol, Multiple], box: Box) -> Size:
    """With each symbol that is a multiple written as one, of a quotient that stands only in the result."""
    bindings = {
        whole: sum_of(product_of(multiple.part, Expr({(_quotient_for(whole, multiple, box),): 1})), multiple.rest)
        for whole in symbols_in(size)
        if (multiple := multiples.get(whole))
    }
    return rewritten(size, bindings, {})


def simplified(size: Size, multiples: Mapping[Symbol, Multiple]) -> Size:
    """With the floors that are known to be exact worked out: `H * (C // H)` is `C`."""
    if isinstance(size, int) or not any(isinstance(atom, Applied) for atoms in size.terms for atom in atoms):
        return size
    wholes = {_quotient_for(whole, multiples[whole], {}): whole for whole in symbols_in(size) if whole in multiples}

    def contracted(inner: Size) -> Size:
        if isinstance(inner, int):
            return inner
        total: Size = 0
        for atoms, factor in inner.terms.items():
            term: Size = factor
            for atom in atoms:
                if isinstance(atom, Applied):
                    term = product_of(term, OPERATORS[atom.how](contracted(atom.left), contracted(atom.right)))
                elif atom not in wholes:
                    term = product_of(term, Expr({(atom,): 1}))
            for whole in (wholes[atom] for atom in atoms if isinstance(atom, Symbol) and atom in wholes):
                term = _times_quotient(term, whole, multiples[whole])
            total = sum_of(total, term)
        return total

    return contracted(expanded(size, multiples, {})) if wholes else size


def _times_quotient(term: Size, whole: Symbol, multiple: Multiple) -> Size:
    top, part = difference(Expr({(whole,): 1}), multiple.rest), multiple.part
    if isinstance(part, int):
        shared = gcd(part, *((term,) if isinstance(term, int) else term.terms.values()))
        return product_of(term // shared, top // (part // shared))
    rest = exact_quotient(term, part)
    return product_of(term, top // part) if rest is None else product_of(rest, top)
