"""Symbolic sizes in a normal form: polynomials over symbols, floor divisions, remainders, minima and maxima."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import count, starmap
from math import gcd, inf
from typing import TYPE_CHECKING, Any, TypeAlias

from tensorcli.shapes.origins import Origin, here, made
from tensorcli.source.tuples import NamedTuple

if TYPE_CHECKING:
    from tensorcli.source import Span

# Past this many terms, or this long a text, a result becomes a fresh symbol: less is known, and nothing false.
MAX_TERMS = 48
MAX_KEY_LENGTH = 600

_serial = count(1)


class Atom(str):
    """A factor that polynomial arithmetic does not look into. As a string it is its key, so that it hashes quickly."""

    __slots__ = ("high", "low")
    low: float
    high: float


class Cause(NamedTuple):
    """Why a size differs with the data, as a mask's count does, and is not merely unknown to us."""

    what: str  # as "a mask"
    span: Span | None
    sources: tuple[int, ...]  # fingerprints of the tensor that decides it, and then of that tensor's inputs
    among: Size | None  # how many there were to pick from


class Symbol(Atom):
    """An integer between `low` and `high`. Symbols of one name are the same; each unnamed one is distinct.

    A `fixed` one is the same number for the whole run, so that what is assumed of it can be kept. A named one is.
    """

    __slots__ = ("cause", "fixed", "most", "name")
    name: str | None
    most: Expr | None  # what it cannot exceed, where that is no number
    fixed: bool
    cause: Cause | None

    def __new__(cls, name: str | None, low: float, high: float, key: str | None = None) -> Symbol:
        self = str.__new__(cls, key or name or f"?{next(_serial)}")
        self.name, self.fixed, self.cause, self.most = name, name is not None, None, None
        self.low, self.high = low, high
        return self


class Applied(Atom):
    __slots__ = ("how", "left", "right", "symbols")
    how: str
    left: Size
    right: Size
    symbols: set[Symbol]

    def __new__(cls, how: str, left: Size, right: Size, low: float, high: float) -> Applied:
        self = str.__new__(cls, f"~{how}({_key(left)},{_key(right)})")
        self.how, self.left, self.right = how, left, right
        self.low, self.high = low, high
        self.symbols = symbols_in(left) | symbols_in(right)
        return self


Terms: TypeAlias = dict[tuple[Atom, ...], int]


def _operator(how: str, reflected: bool = False) -> Callable[[Expr, Size], Size]:
    def operate(self: Expr, other: Any) -> Any:
        if not isinstance(other, (int, Expr)):
            return NotImplemented
        left, right = (other, self) if reflected else (self, other)
        return made(_COMPUTE[how](left, right), how, left, right)

    return operate


class Expr:
    """A size that is not a constant. `==` compares forms; `equal` and `less` compare values, with three answers."""

    __slots__ = ("origin", "terms")

    def __init__(self, terms: Terms, origin: Origin | None = None) -> None:
        self.terms = terms
        self.origin = origin

    __add__ = _operator("+")
    __radd__ = _operator("+", True)
    __sub__ = _operator("-")
    __rsub__ = _operator("-", True)
    __mul__ = _operator("*")
    __rmul__ = _operator("*", True)
    __floordiv__ = _operator("//")
    __rfloordiv__ = _operator("//", True)
    __mod__ = _operator("%")
    __rmod__ = _operator("%", True)

    def __neg__(self) -> Size:
        return 0 - self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        return "None" if any(found.name is None for found in symbols_in(self)) else formula(self)

    def with_origin(self, origin: Origin) -> Expr:
        return Expr(self.terms, origin)

    @property
    def symbol(self) -> Symbol | None:
        """The symbol, if this is nothing but one."""
        atom = _lone_atom(self.terms)
        return atom if isinstance(atom, Symbol) else None


Size: TypeAlias = int | Expr
Shape: TypeAlias = tuple[Size, ...]


def symbol(name: str | None = None, low: float = 1, high: float = inf) -> Expr:
    """A named size, or a fresh unnamed one. Give `low=0` to a size that data decides, such as a mask's count."""
    return Expr({(Symbol(name, low, high),): 1}, Origin("symbol", here(), (), name))


def local_symbol(name: str) -> Expr:
    """A fresh size that is shown by `name`, and is not the symbol of that name."""
    found = Symbol(name, 1, inf, f"{name}?{next(_serial)}")
    return Expr({(found,): 1}, Origin("symbol", here(), (), name))


def open_size(low: float = 1, high: float = inf) -> Expr:
    """A fresh unnamed size that is one number throughout, as an axis of one tensor of unknown data is."""
    size = symbol(None, low, high)
    assert size.symbol is not None
    size.symbol.fixed = True
    return size


def up_to(most: Size, size: Expr | None = None) -> Expr:
    """A position from 0 to `most`. Or the fresh `size`, which is known to be no more than that."""
    size = size or symbol(None, 0, max(bounds(most)[1], 0))
    assert size.symbol is not None
    for (atom, *others), factor in [term for term in terms_of(most).items() if term[0]]:
        if isinstance(atom, Applied) and atom.how == "max" and factor == 1 and not others:
            rest = difference(most, Expr({(atom,): 1}))
            for dropped, kept in ((atom.left, atom.right), (atom.right, atom.left)):
                if bounds(sum_of(rest, dropped))[1] < size.symbol.low:  # there would be no such position
                    most = sum_of(rest, kept)
    size.symbol.most = most if isinstance(most, Expr) else None
    return size


def terms_of(size: Size) -> Terms:
    if isinstance(size, Expr):
        return size.terms
    return {(): int(size)} if size else {}


def _lone_atom(terms: Terms) -> Atom | None:
    if len(terms) == 1:
        ((atoms, factor),) = terms.items()
        if factor == 1 and len(atoms) == 1:
            return atoms[0]
    return None


def _key(size: Size) -> str:
    return "+".join([f"{n}*{'*'.join(atoms)}" for atoms, n in sorted(terms_of(size).items())])


def _normal(terms: Terms) -> Size:
    if not all(terms.values()):
        terms = {atoms: factor for atoms, factor in terms.items() if factor}
    if not any(terms):
        return terms.get((), 0)
    if len(terms) > MAX_TERMS or max(map(len, terms)) > MAX_TERMS:
        return symbol(None, *bounds(Expr(terms)))
    return Expr(terms)


def _applied(how: str, left: Size, right: Size, low: float, high: float) -> Size:
    if low == high:
        return int(low)
    atom = Applied(how, left, right, low, high)
    return Expr({(atom,): 1}) if len(atom) <= MAX_KEY_LENGTH else symbol(None, low, high)


def sum_of(left: Size, right: Size, sign: int = 1) -> Size:
    terms = dict(terms_of(left))
    for atoms, factor in terms_of(right).items():
        terms[atoms] = terms.get(atoms, 0) + sign * factor
    return _normal(terms)


def difference(left: Size, right: Size) -> Size:
    """`left - right`, without the cost of an origin."""
    return sum_of(left, right, -1)


def product_of(left: Size, right: Size) -> Size:
    terms: Terms = {}
    for left_atoms, left_factor in terms_of(left).items():
        for right_atoms, right_factor in terms_of(right).items():
            atoms = tuple(sorted(left_atoms + right_atoms))
            terms[atoms] = terms.get(atoms, 0) + left_factor * right_factor
    return _normal(terms)


def rebuilt(size: Expr, value: Callable[[Atom], Size]) -> Size:
    """`size` with another value for each atom."""
    values = {atom: value(atom) for atoms in size.terms for atom in atoms}
    total: Size = 0
    for atoms, factor in size.terms.items():
        term: Size = factor
        for atom in atoms:
            term = product_of(term, values[atom])
        total = sum_of(total, term)
    return total


def exact_quotient(top: Size, bottom: Expr) -> Size | None:
    """Long division of polynomials, if it leaves nothing."""

    def leading(size: Size) -> tuple[tuple[Atom, ...], int]:
        return max(terms_of(size).items(), key=lambda term: (len(term[0]), term[0]))

    bottom_atoms, bottom_factor = leading(bottom)
    quotient: Size = 0
    for _ in range(MAX_TERMS):
        if top == 0:
            return quotient
        atoms, factor = leading(top)
        rest = list(atoms)
        for atom in bottom_atoms:
            if atom not in rest:
                return None
            rest.remove(atom)
        if factor % bottom_factor:
            return None
        term = _normal({tuple(rest): factor // bottom_factor})
        quotient, top = sum_of(quotient, term), difference(top, product_of(term, bottom))
    return None


def factors(size: Size) -> tuple[int, list[Expr]]:
    """A number, and the other factors that are plain. Each has coprime coefficients, the leading one positive."""
    if isinstance(size, int):
        return int(size), []
    leading = max(size.terms, key=lambda atoms: (len(atoms), atoms))
    number = gcd(*size.terms.values()) * (1 if size.terms[leading] > 0 else -1)
    rest: Size = Expr({atoms: factor // number for atoms, factor in size.terms.items()})
    found: list[Expr] = []
    while isinstance(rest, Expr):
        factor, rest = _split(rest)
        found.append(factor)
    return number * rest, found


def _split(size: Expr) -> tuple[Expr, Size]:
    if any(len(atoms) > 1 for atoms in size.terms):
        for atom in sorted(sorted(size.terms, key=len)[-1]):
            for factor in _likely_factors(size, atom):
                if (rest := exact_quotient(size, factor)) is not None:
                    return factor, rest
    return size, 1


def _likely_factors(size: Expr, atom: Atom) -> Iterator[Expr]:
    if all(atom in atoms for atoms in size.terms):
        yield Expr({(atom,): 1})
        return
    # With the other atoms of a leading term held fixed, this is a polynomial in `atom` alone.
    lead = max(size.terms, key=lambda atoms: (atoms.count(atom), len(atoms)))
    degree, others = lead.count(atom), tuple(each for each in lead if each != atom)
    first, second = (size.terms.get(tuple(sorted((*others, *[atom] * n))), 0) for n in (degree, degree - 1))
    if second:  # a perfect power has the mean of its roots as its root
        common = gcd(degree * first, second) * (1 if first > 0 else -1)
        factor = sum_of(Expr({(atom,): degree * first // common}), second // common)
        assert isinstance(factor, Expr)
        yield factor


def _floor(bound: float, divisor: int) -> float:
    return bound if abs(bound) == inf else bound // divisor


def _cancel(top: Size, bottom: Size) -> tuple[Size, Size]:
    """The same fraction without the factors that every term of both shares."""
    terms = [*terms_of(top).items(), *terms_of(bottom).items()]
    number = gcd(*(factor for _, factor in terms))
    shared = [atom for atom in set(terms[0][0]) if atom.low > 0 and all(atom in atoms for atoms, _ in terms)]

    def without(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
        rest = list(atoms)
        for atom in shared:
            rest.remove(atom)
        return tuple(rest)

    top, bottom = (_normal({without(a): n // number for a, n in terms_of(side).items()}) for side in (top, bottom))
    return top, bottom


def _quotient(top: Size, bottom: Size) -> Size:
    if isinstance(bottom, Expr):
        exact = exact_quotient(top, bottom)
        if exact is not None:
            return exact
        top, bottom = _cancel(top, bottom)
    if isinstance(bottom, Expr):
        low, high = bounds(top)
        return _applied("//", top, bottom, *((0, high) if low >= 0 and bounds(bottom)[0] >= 0 else (-inf, inf)))
    bottom = int(bottom)
    if isinstance(top, int) or bottom == 0:
        return terms_of(top).get((), 0) // bottom
    if bottom < 0:
        return _quotient(difference(0, top), -bottom)
    whole = _normal({a: n // bottom for a, n in top.terms.items() if not a or n % bottom == 0})
    rest = difference(top, product_of(whole, bottom))
    if isinstance(rest, int):
        return whole
    offset = rest.terms.get((), 0)
    common = gcd(bottom, *(factor for atoms, factor in rest.terms.items() if atoms))
    varying = {atoms: factor // common for atoms, factor in rest.terms.items() if atoms}
    offset, bottom = offset // common, bottom // common
    inner = _lone_atom(varying)
    if isinstance(inner, Applied) and inner.how == "//" and isinstance(inner.right, int):
        return sum_of(whole, _quotient(sum_of(inner.left, offset * inner.right), bottom * inner.right))
    rest = _normal({**varying, (): offset})
    low, high = bounds(rest)
    return sum_of(whole, _applied("//", rest, bottom, _floor(low, bottom), _floor(high, bottom)))


def _remainder(top: Size, bottom: Size) -> Size:
    if isinstance(bottom, Expr):
        if exact_quotient(top, bottom) is not None:
            return 0
        low, high = bounds(bottom)
        return _applied("%", top, bottom, *((0, high - 1) if low >= 0 else (-inf, inf)))
    bottom = int(bottom)
    rest = _normal({atoms: factor % bottom for atoms, factor in terms_of(top).items()})
    if isinstance(rest, int):
        return rest
    low, high = bounds(rest)
    if low >= 0 and high < bottom:
        return rest
    if bottom < 0:
        return _applied("%", rest, bottom, bottom + 1, 0)
    common = gcd(bottom, *(factor for atoms, factor in rest.terms.items() if atoms))
    return _applied("%", rest, bottom, rest.terms.get((), 0) % common, bottom - 1)


def _extreme(how: str, left: Size, right: Size) -> Size:
    low, high = bounds_of_gap(left, right)
    if high <= 0 or low >= 0:
        return left if (high <= 0) == (how == "min") else right
    pick = min if how == "min" else max
    (left_low, left_high), (right_low, right_high) = bounds(left), bounds(right)
    left, right = sorted((_normal(terms_of(left)), _normal(terms_of(right))), key=_key)
    return made(_applied(how, left, right, pick(left_low, right_low), pick(left_high, right_high)), how, left, right)


def smaller(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return left if left <= right else right
    return _extreme("min", left, right)


def larger(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return left if left >= right else right
    return _extreme("max", left, right)


_COMPUTE: dict[str, Callable[[Size, Size], Size]] = {
    "+": sum_of,
    "-": difference,
    "*": product_of,
    "//": _quotient,
    "%": _remainder,
}

OPERATORS: dict[str, Callable[[Size, Size], Size]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": smaller,
    "max": larger,
}


def bounds(size: Size) -> tuple[float, float]:
    """The least and the greatest value that `size` can take, or wider."""
    if isinstance(size, int):
        return int(size), int(size)
    low: float = 0
    high: float = 0
    for atoms, factor in size.terms.items():
        least: float = factor
        most: float = factor
        for atom in atoms:
            least, most = product_bounds(least, most, atom.low, atom.high)
        low, high = low + least, high + most
    return low, high


def bounds_of_gap(left: Size, right: Size) -> tuple[float, float]:
    """Those of `left - right`. A position below `N - 8` leaves room for a window of 8, whatever `N` is."""
    gap = difference(left, right)
    low, high = bounds(gap)
    if isinstance(gap, int) or high < 0 or low > 0 or not any(starmap(_has_ceiling, gap.terms.items())):
        return low, high
    return -_highest(difference(right, left)), _highest(gap)


def _has_ceiling(atoms: tuple[Atom, ...], factor: int) -> bool:
    """Whether the term is a position, or a size that has been rounded down to whole blocks."""
    atom = atoms[0] if len(atoms) == 1 else None
    if isinstance(atom, Applied):
        return atom.how == "//" and atom.right == abs(factor)
    return isinstance(atom, Symbol) and atom.most is not None


def _highest(size: Size, depth: int = 4) -> float:
    options = [bounds(size)[1]]
    for atoms, factor in terms_of(size).items() if depth else ():
        for ceiling in _ceilings(atoms[0], factor) if len(atoms) == 1 and factor > 0 else ():
            options.append(_highest(sum_of(difference(size, Expr({atoms: factor})), ceiling), depth - 1))
    return min(options)


def _ceilings(atom: Atom, factor: int) -> list[Size]:
    """What `factor * atom` cannot exceed."""
    if isinstance(atom, Symbol):
        return [] if atom.most is None else [product_of(factor, atom.most)]
    assert isinstance(atom, Applied)
    if atom.how == "//" and isinstance(atom.right, int) and factor % atom.right == 0:
        return [product_of(factor // atom.right, atom.left)]
    return [product_of(factor, side) for side in (atom.left, atom.right)] if atom.how == "min" else []


def product_bounds(least: float, most: float, low: float, high: float) -> tuple[float, float]:
    """Those of the product of two ranges. Zero times infinity is zero."""
    if least == most != 0:
        first, last = low and least * low, high and least * high
        return (first, last) if first <= last else (last, first)
    ends = [end * edge if end and edge else 0 for end in (least, most) for edge in (low, high)]
    return min(ends), max(ends)


def symbols_in(size: Size) -> set[Symbol]:
    found: set[Symbol] = set()
    for atoms in size.terms if isinstance(size, Expr) else ():
        for atom in atoms:
            if isinstance(atom, Symbol):
                found.add(atom)
            elif isinstance(atom, Applied):
                found |= atom.symbols
    return found


def substitute(size: Size, bindings: Mapping[Symbol, Size]) -> Size:
    if isinstance(size, int):
        return size
    if size.symbol is not None:
        return bindings.get(size.symbol, size)

    def value(atom: Atom) -> Size:
        if isinstance(atom, Applied):
            return OPERATORS[atom.how](substitute(atom.left, bindings), substitute(atom.right, bindings))
        return substitute(Expr({(atom,): 1}), bindings)

    result: Size = 0
    for atoms, factor in size.terms.items():
        term: Size = factor
        for atom in atoms:
            term = term * value(atom)
        result = result + term
    return result


def formula(size: Size) -> str:
    """`size` as Python text, with None for each unnamed symbol."""

    def operand(inner: Size) -> str:
        plain = isinstance(inner, int) or inner.symbol is not None
        return formula(inner) if plain else f"({formula(inner)})"

    def atom_text(atom: Atom, alone: bool) -> str:
        if not isinstance(atom, Applied):
            return getattr(atom, "name", None) or "None"
        if atom.how in ("min", "max"):
            return f"{atom.how}({formula(atom.left)}, {formula(atom.right)})"
        text = f"{operand(atom.left)}{atom.how}{operand(atom.right)}"
        return text if alone else f"({text})"

    number, parts = factors(size)
    if len(terms_of(size)) > 1 and len(parts) > 1:  # two window counts stay a product
        texts = [atom_text(lone, False) if (lone := _lone_atom(part.terms)) else operand(part) for part in parts]
        texts.sort(key=lambda text: text.startswith("("))
        return "-" * (number < 0) + "*".join([str(abs(number))] * (abs(number) != 1) + texts)
    text = ""
    for atoms, factor in sorted(terms_of(size).items(), key=lambda term: (term[1] < 0, -len(term[0]), term[0])):
        alone = len(atoms) == 1 and abs(factor) == 1 and (factor > 0 or bool(text))
        words = [str(abs(factor))] * (abs(factor) != 1 or not atoms) + [atom_text(atom, alone) for atom in atoms]
        sign = (" - " if factor < 0 else " + ") if text else "-" * (factor < 0)
        text += sign + "*".join(words)
    return text or "0"
