"""The constraint store: what a run has had to assume of its sizes, and what follows from that.

A store never changes, so undoing is keeping the older one. It knows only of fixed symbols: one that stands for
another number in each pass of a loop, or in each run of a graph, would give contradictions that are none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from math import gcd, inf
from typing import Any, TypeVar

from tensorcli.shapes.algebra import (
    Applied,
    Expr,
    Size,
    Symbol,
    bounds,
    difference,
    factors,
    formula,
    product_of,
    symbols_in,
    terms_of,
)
from tensorcli.shapes.intervals import Interval, interval
from tensorcli.shapes.relations import Constraint, Kind, Relation
from tensorcli.shapes.rewriting import Multiple, expanded, rewritten, simplified
from tensorcli.shapes.solving import (
    Clause,
    Domain,
    Progression,
    Test,
    domain_text,
    members,
    search,
    solutions,
    symbols_of,
)

MAX_REASONS_TRIED = 40

AnswerT = TypeVar("AnswerT")


class Constraints:
    def __init__(self) -> None:
        self.stated: tuple[Constraint, ...] = ()  # each that said something new, in order
        self.bindings: dict[Symbol, Size] = {}  # no value has a bound symbol in it
        self.domains: dict[Symbol, Domain] = {}
        self.unsolved: dict[Clause, Constraint] = {}
        self._known: set[Symbol] = set()
        self._box: dict[Symbol, Interval] = {}
        self._multiples: dict[Symbol, Multiple] = {}
        self._solved: dict[Symbol, tuple[Constraint, ...]] = {}  # those that made each domain
        self._answers: dict[object, Any] | None = None  # of `simplify` and `decide`, once the store is complete

    def simplify(self, size: Size) -> Size:
        """`size` in its plainest form under the constraints. It is the same object if they have no bearing on it."""
        if isinstance(size, int) or self._known.isdisjoint(symbols_in(size)):
            return size
        plain = self._recalled(size, lambda: self._simplified(size))
        return size if plain == size else plain

    def _simplified(self, size: Size) -> Size:
        margins = [test.gap for test, *others in self.unsolved if test.kind == ">=" and not others]
        return simplified(rewritten(size, self.bindings, self._box, margins), self._multiples)

    def _recalled(self, question: object, answer: Callable[[], AnswerT]) -> AnswerT:
        """Each layer of a deep model asks what the one before it did."""
        if self._answers is None:
            return answer()
        if question not in self._answers:
            self._answers[question] = answer()
        known: AnswerT = self._answers[question]
        return known

    def range_of(self, size: Size) -> Interval:
        return interval(self.simplify(size), self._box)

    def decide(self, left: Size, kind: Kind, right: Size) -> bool | None:
        """True and False are proven. This never searches, so it may leave open what `adding` would refute."""
        relation = Relation(left, kind, right)
        if self._known.isdisjoint(relation.symbols):
            return None
        return self._recalled(relation, lambda: None if (test := self._test(relation)) is None else self._verdict(test))

    def _test(self, relation: Relation) -> Test | None:
        left, kind, right = self.simplify(relation.left), relation.kind, self.simplify(relation.right)
        if kind == "divides":
            return Test(self.simplify(remainder(right, left)), "==") if interval(left, self._box)[0] > 0 else None
        gap = difference(right, left)
        if kind in ("<", "<="):
            return Test(difference(gap, kind == "<"), ">=")
        return Test(self._without_nonzero_factors(gap), "==" if kind == "==" else "!=")

    def _without_nonzero_factors(self, gap: Size) -> Size:
        """What is zero just when `gap` is, with one sign of the two."""
        if isinstance(gap, int):
            return gap
        rest: Size = 1
        for factor in factors(gap)[1]:
            low, high = interval(factor, self._box)
            rest = product_of(rest, factor) if low <= 0 <= high else rest
        return rest

    def _verdict(self, test: Test) -> bool | None:
        answer = test.verdict(self._box)
        if answer is None and not self._multiples.keys().isdisjoint(symbols_in(test.gap)):
            answer = Test(expanded(test.gap, self._multiples, self._box), test.kind).verdict(self._box)
        if answer is None and test.kind != ">=":
            answer = self._from_domain(test)
        for known, *others in self.unsolved if answer is None else ():
            if not others and (answer := _implied(test, known)) is not None:
                break
        return answer

    def _from_domain(self, test: Test) -> bool | None:
        unknown, *others = symbols_in(test.gap)
        listed = None if others or unknown not in self.domains else members(self.domains[unknown], 8)
        answers = {test.verdict({unknown: (number, number)}) for number in listed or ()}
        return answers.pop() if len(answers) == 1 else None

    def adding(self, constraint: Constraint) -> Constraints | None:
        """The store that also has `constraint`: this one if that says nothing new, and None for a contradiction."""
        if not (binding := self._first_binding(constraint)):
            if self._clause(constraint) is None:
                return self
            constraint = constraint._replace(options=tuple(map(self._plainer, constraint.options)))
        store = Constraints()
        store.stated, store._known = (*self.stated, constraint), self._known | constraint.symbols
        store.bindings, store.domains, store.unsolved = (
            self.bindings | binding,
            self.domains.copy(),
            self.unsolved.copy(),
        )
        store._box, store._multiples, store._solved = self._box.copy(), self._multiples.copy(), self._solved.copy()
        waiting = [] if binding else [constraint]
        while waiting:
            if not store._absorb(waiting.pop(), waiting):
                return None
        store._answers = {}
        return store

    def forgetting(self, kept: int) -> Constraints:
        """This store, with only the latest few of its unsolved conditions on unnamed symbols."""
        store = copy(self)
        old = [clause for clause in self.unsolved if not any(each.name for each in symbols_of(clause))][:-kept]
        store.unsolved = {clause: each for clause, each in self.unsolved.items() if clause not in old}
        store._answers = {}
        return store if old else self

    def _first_binding(self, constraint: Constraint) -> dict[Symbol, Size]:
        """A number for a symbol that nothing speaks of yet needs no solving. Each case of an open tensor is one."""
        (left, kind, right), *others = constraint.options
        unknown = left.symbol if isinstance(left, Expr) and kind == "==" and not others else None
        if unknown is None or unknown in self._known or not isinstance(right, int) or unknown.low == unknown.high:
            return {}
        return {unknown: right} if unknown.low <= right <= unknown.high else {}

    def _plainer(self, relation: Relation) -> Relation:
        """`C = H * (C // H)` says that H divides C, and `T = min(T, N)` that T is at most N."""
        test = self._test(relation) if relation.kind == "==" else None
        for atom in sorted({atom for atoms in terms_of(test.gap) for atom in atoms}) if test else ():
            if test and isinstance(atom, Applied) and atom.how == "//" and interval(atom.right, self._box)[0] > 0:
                rest = difference(atom.left, product_of(atom.right, Expr({(atom,): 1})))
                if self._without_nonzero_factors(rest) == test.gap:
                    return Relation(atom.right, "divides", atom.left)
            elif test and isinstance(atom, Applied) and atom.how in ("min", "max"):
                for one, other in ((atom.left, atom.right), (atom.right, atom.left)):
                    if self._without_nonzero_factors(difference(one, Expr({(atom,): 1}))) == test.gap:
                        return Relation(one, "<=", other) if atom.how == "min" else Relation(other, "<=", one)
        return relation

    def _clause(self, constraint: Constraint) -> Clause | None:
        """The options that are still possible, or None if there is nothing to learn."""
        tests = []
        for test in map(self._test, constraint.options):
            answer = test is None or self._verdict(test)
            if answer:
                return None
            if test is not None and answer is None:
                tests.append(test)
        clause = tuple(dict.fromkeys(tests))
        return None if clause in self.unsolved else clause

    def _absorb(self, constraint: Constraint, waiting: list[Constraint]) -> bool:
        """False for a contradiction. Constraints that must be looked at again go into `waiting`."""
        clause = self._clause(constraint)
        if not clause:
            return clause is None
        unknown, *others = symbols_of(clause)
        is_equation = len(clause) == 1 and clause[0].kind == "=="
        if is_equation and (isolated := _isolated(clause[0].gap, constraint.options[0])):
            self._bind(*isolated, waiting)
        elif not others and (domain := self._solutions(clause, unknown)) is not None:
            if not domain:
                return False
            self._narrow(unknown, domain, constraint, waiting)
        else:
            self.unsolved[clause] = constraint
            if is_equation and not self._note_multiple(constraint, waiting):
                return self.solution(symbols_of(clause), finite=True) is not False
        return True

    def _solutions(self, clause: Clause, unknown: Symbol) -> Domain | None:
        if unknown.low == -inf:
            return None
        return solutions(clause, unknown, self.domains.get(unknown) or (Progression(int(unknown.low), unknown.high),))

    def _wake(self, unknown: Symbol, waiting: list[Constraint]) -> None:
        for clause in [clause for clause in self.unsolved if unknown in symbols_of(clause)]:
            waiting.append(self.unsolved.pop(clause))
        for whole, multiple in list(self._multiples.items()):
            if not isinstance(multiple.part, int) and unknown in {whole, *symbols_in(multiple.part)}:
                del self._multiples[whole]  # its constraint is among those that were woken

    def _bind(self, unknown: Symbol, value: Size, waiting: list[Constraint]) -> None:
        self._wake(unknown, waiting)
        waiting += self._solved.pop(unknown, ())
        for table in (self.domains, self._box, self._multiples):
            table.pop(unknown, None)
        for other, old in self.bindings.items():
            if unknown in symbols_in(old):
                self.bindings[other] = rewritten(old, {unknown: value}, {})
        self.bindings[unknown] = value
        if isinstance(value, int) and unknown.low <= value <= unknown.high:
            return
        if unknown.low > -inf:
            waiting.append(Constraint((Relation(int(unknown.low), "<=", value),)))
        if unknown.high < inf:
            waiting.append(Constraint((Relation(value, "<=", int(unknown.high)),)))

    def _narrow(self, unknown: Symbol, domain: Domain, constraint: Constraint, waiting: list[Constraint]) -> None:
        if domain == self.domains.get(unknown):
            return
        first, last = domain[0].first, max(part.last for part in domain)
        self._solved[unknown] = (*self._solved.get(unknown, ()), constraint)
        if first == last:
            self._bind(unknown, first, waiting)
            return
        self._wake(unknown, waiting)
        self.domains[unknown], self._box[unknown] = domain, (first, last)
        step = gcd(*(part.first - first for part in domain), *(part.step for part in domain if part.length > 1))
        if step > 1 and members(domain, 2) is None:
            self._multiples[unknown] = Multiple(step, first % step)

    def _note_multiple(self, constraint: Constraint, waiting: list[Constraint]) -> bool:
        """Whether `constraint` says that a size divides a symbol, from which much follows."""
        left, kind, right = constraint.options[0]
        part, whole = self.simplify(left), self.simplify(right)
        if kind != "divides" or len(constraint.options) > 1:
            return False
        unknown = whole.symbol if isinstance(whole, Expr) else None
        busy = {found for multiple in self._multiples.values() for found in symbols_in(multiple.part)}
        if unknown is None or isinstance(part, int) or unknown in busy | symbols_in(part):
            return True
        if self._multiples.keys().isdisjoint({unknown, *symbols_in(part)}):  # one is never written in terms of another
            self._multiples[unknown] = Multiple(part, 0)
        return True

    def solution(self, symbols: set[Symbol], finite: bool = False) -> dict[Symbol, int] | bool | None:
        """Values for `symbols` and for those tied to them. With `finite`, only where a search could refute them."""
        plain = Constraints()  # it does not know the domains, so it gives back the clauses that made them
        plain.bindings, plain._known = self.bindings, self._known
        clauses: dict[Clause, None] = {}
        symbols, waiting = set(symbols), sorted(symbols)
        while waiting:
            unknown = waiting.pop()
            solved = filter(None, map(plain._clause, self._solved.get(unknown, ())))
            for clause in (*(each for each in self.unsolved if unknown in symbols_of(each)), *solved):
                clauses[clause] = None
                waiting += sorted(symbols_of(clause) - symbols)
                symbols |= symbols_of(clause)
        box = {found: self._box.get(found) or (found.low, found.high) for found in sorted(symbols)}
        if finite:
            for found, (low, _) in box.items():
                far = box | {found: (max(low, 1 << 20), inf)}
                if box[found][1] == inf and all(any(t.verdict(far) is not False for t in each) for each in clauses):
                    return None
        return search(list(clauses), box)

    def example(self, sizes: Iterable[Size]) -> dict[Symbol, int] | None:
        """Small values that meet the constraints, for the symbols that are left in `sizes`; None if none was found."""
        values: dict[Symbol, int] = {}
        for unknown in sorted({found for size in sizes for found in symbols_in(self.simplify(size))}):
            if unknown not in values:
                found = self.solution({unknown})
                if not isinstance(found, dict):
                    return None
                values |= found
        return values

    def reasons(self, refused: Constraint) -> list[Constraint]:
        """A few of the stated constraints that together rule out `refused`."""
        symbols, related = refused.symbols, list[Constraint]()
        while more := [each for each in self.stated if each not in related and symbols & each.symbols]:
            related += more
            symbols = symbols.union(*(each.symbols for each in more))
        needed = [each for each in self.stated if each in related]
        for suspect in needed[::-1] if len(needed) <= MAX_REASONS_TRIED else ():
            rest = [each for each in needed if each is not suspect]
            if store_of([*rest, refused]) is None:
                needed = rest
        return (
            needed if len(needed) <= MAX_REASONS_TRIED else [each for each in needed if refused.symbols & each.symbols]
        )

    def in_words(self) -> Iterator[tuple[str, set[Symbol]]]:
        """Everything that is known, solved as far as it is, each with the symbols that it speaks of."""
        for unknown in dict.fromkeys(found for each in self.stated for found in sorted(each.symbols)):
            name = formula(Expr({(unknown,): 1}))
            if unknown in self.bindings:
                yield f"{name} = {formula(self.bindings[unknown])}", {unknown, *symbols_in(self.bindings[unknown])}
            elif unknown in self.domains and (text := domain_text(self.domains[unknown], unknown)):
                yield f"{name} is {text}", {unknown}
            else:
                yield from ((str(self._restated(each)), {unknown}) for each in self._solved.get(unknown, ()))
        for clause, constraint in self.unsolved.items():
            yield str(self._restated(constraint, clause)), symbols_of(clause)

    def _restated(self, constraint: Constraint, clause: Clause = ()) -> Constraint:
        options = []
        for option in constraint.options:
            test = self._test(option)
            if clause and test not in clause:
                continue
            left, right = (rewritten(side, self.bindings, {}) for side in (option.left, option.right))
            options.append(_reduced(Relation(left, option.kind, right), self._box))
        return constraint._replace(options=tuple(options) or constraint.options)


def store_of(constraints: Sequence[Constraint], earlier: Constraints | None = None) -> Constraints | None:
    store: Constraints | None = earlier or Constraints()
    for constraint in constraints:
        store = store and store.adding(constraint)
    return store


def remainder(whole: Size, part: Size) -> Size:
    """A size that is zero just when `part`, which is positive, divides `whole`."""
    part, _, whole = _reduced(Relation(part, "divides", whole), {})
    return whole % part


def _reduced(relation: Relation, box: Mapping[Symbol, Interval]) -> Relation:
    """Without the positive factors that both sides have."""
    if relation.left == 0 or relation.right == 0:
        return relation
    (left, left_factors), (right, right_factors) = factors(relation.left), factors(relation.right)
    common = gcd(left, right)
    for factor in list(left_factors):
        if factor in right_factors and interval(factor, box)[0] > 0:
            left_factors.remove(factor)
            right_factors.remove(factor)
    sides: list[Size] = [left // common, right // common]
    for side, rest in enumerate((left_factors, right_factors)):
        for factor in rest:
            sides[side] = product_of(sides[side], factor)
    return Relation(sides[0], relation.kind, sides[1])


def _implied(test: Test, known: Test) -> bool | None:
    if test.kind != ">=":
        return (test.kind == known.kind) if known.kind != ">=" and test.gap == known.gap else None
    if known.kind == "!=":
        return None
    for gap in (known.gap, difference(0, known.gap))[: 1 + (known.kind == "==")]:
        if bounds(difference(test.gap, gap))[0] >= 0:
            return True
        if bounds(difference(test.gap, difference(0, gap)))[1] < 0:
            return False
    return None


def _isolated(gap: Size, stated: Relation) -> tuple[Symbol, Size] | None:
    """A symbol that `gap == 0` gives outright, and its value. Names outlast unnamed symbols."""
    terms, found = terms_of(gap), []
    for atoms, factor in terms.items():
        if len(atoms) == 1 and isinstance(unknown := atoms[0], Symbol) and abs(factor) == 1:
            value = difference(Expr({atoms: 1}), product_of(gap, factor))
            stands_alone = all(n > 0 for inner, n in terms_of(value).items() if inner)
            if stands_alone and unknown not in symbols_in(value):
                # A side that was stated as a number has the origin that causes are traced from.
                found.append((unknown, next((side for side in stated[::2] if side == value), value)))
    return min(found, key=lambda pair: (_worth(pair[0]), pair[0] not in symbols_in(stated.left)), default=None)


def _worth(unknown: Symbol) -> int:
    """How much its name says: `hidden` more than `C`, and that more than `C2`."""
    name = unknown.name
    return 0 if name is None else 3 if not name.isupper() else 1 if name[-1].isdigit() else 2
