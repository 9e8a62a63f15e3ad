"""`solve`: for which sizes conditions hold."""

from __future__ import annotations

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Routine
from tensorcli.lang.branches import relation_of
from tensorcli.lang.conditions import Stated
from tensorcli.lang.operators import Undecided
from tensorcli.shapes import Expr, Symbol, symbols_in
from tensorcli.shapes.constraints import Constraints
from tensorcli.shapes.relations import Constraint, Relation, either
from tensorcli.shapes.solving import members, symbols_of
from tensorcli.values import Object, Tensor, Unknown, current, fail
from tensorcli.values.context import fresh

MAX_LISTED = 1000


class Solutions(Object):
    """An answer that is no list of numbers."""

    _complete = True

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def solve(*conditions: object) -> object:
    """The sizes for which all conditions hold, and what has been assumed so far. Undefined names are symbols.

    Few values of one symbol are a list, and any other answer is put as conditions.

    >>> solve((N - 4) // 2 == 5)
    """
    context = current()
    stated, asked = list[Constraint](), set[Symbol]()
    for condition in conditions:
        if isinstance(condition, Expr) and condition.symbol is not None:
            asked.add(condition.symbol)
        else:
            stated += _constraints(condition)
    mentioned = asked.union(*(each.symbols for each in stated))
    for symbol in mentioned:
        context.undefined.pop(symbol, None)
    store: Constraints | None = context.constraints or Constraints()
    for constraint in [*context.assumptions, *stated]:
        store = store and store.adding(constraint)
    if store is None:
        return fresh([])
    if not conditions:
        mentioned = {found for each in store.stated if not each.chosen for found in each.symbols}
    if not mentioned:
        return Solutions("always true" if conditions else "nothing has been assumed")
    return _answer(store, asked or mentioned)


def _constraints(condition: object) -> list[Constraint]:
    if isinstance(condition, Stated):
        return [Constraint(clause) for clause in condition._clauses]
    if isinstance(condition, Undecided):
        return [Constraint((relation_of(condition),))]
    if isinstance(condition, Unknown):
        raise condition.blocks()
    if isinstance(condition, list | tuple):
        return [constraint for part in condition for constraint in _constraints(part)]
    if not isinstance(condition, bool):
        hints = ["np.linalg.solve solves a linear system"] * isinstance(condition, Tensor)
        message = f"solve takes conditions on sizes, such as N // 2 == 5, not {described(condition)}"
        fail("argument-type", message, hints=hints, raises="TypeError")
    return [] if condition else [Constraint(())]


def _answer(store: Constraints, asked: set[Symbol]) -> object:
    facts, tied = list(store.in_words()), set(asked)
    while more := {found for _, symbols in facts if symbols & tied for found in symbols} - tied:
        tied |= more
    if len(asked) == 1 and (values := _values(store, *asked)) is not None:
        return fresh(values)
    texts = [text for text, symbols in facts if symbols & tied]
    if not texts:
        return Solutions(f"any {either(sorted(found.name or 'size' for found in asked), 'and')}")
    unsolved = {found for clause in store.unsolved for found in symbols_of(clause)} & tied
    # Conditions that are only restated may yet have no solution.
    example = store.solution(unsolved) if unsolved else {}
    if not isinstance(example, dict):
        return fresh([]) if example is False else Solutions(f"{'; '.join(texts)} (no such sizes were found)")
    if all(value == 1 for value in example.values()):
        return Solutions("; ".join(texts))
    shown = ", ".join(f"{found.name} = {value}" for found, value in sorted(example.items()))
    return Solutions(f"{'; '.join(texts)} (such as {shown})")


def _values(store: Constraints, unknown: Symbol) -> list[int] | None:
    """Each value that `unknown` can have, if they are few and each is proven."""
    size = Expr({(unknown,): 1})
    plain = store.simplify(size)
    low, high = store.range_of(size)
    if isinstance(plain, int):
        return [int(plain)]
    tried = members(store.domains[unknown], MAX_LISTED) if unknown in store.domains else None
    if tried is None and high - low >= MAX_LISTED:
        return None
    if tried is not None and not any(symbols_in(plain) & symbols_of(clause) for clause in store.unsolved):
        return tried
    values = []
    for value in tried or range(int(low), int(high) + 1):
        current().spend()
        narrowed = store.adding(Constraint((Relation(size, "==", value),)))
        if narrowed is not None and narrowed.unsolved.keys() - store.unsolved.keys():
            return None
        values += [value] * (narrowed is not None)
    return values


ROWS = [Routine("solve", solve)]
