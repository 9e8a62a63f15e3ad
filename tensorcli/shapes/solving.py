"""Finding the whole numbers for which conditions hold. Each search has a budget, and gives None when that runs out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from math import gcd, inf, lcm, log2
from typing import Literal, NamedTuple, TypeAlias

from tensorcli.shapes.algebra import Applied, Expr, Size, Symbol, substitute, symbols_in, terms_of
from tensorcli.shapes.intervals import Box, Interval, interval
from tensorcli.shapes.origins import ACTIVE
from tensorcli.shapes.relations import either

MAX_LISTED = 8
MAX_SPLITS = 160  # of a range, for one condition on one symbol
MAX_BOXES = 600  # for several symbols
MAX_PERIOD = 256
MAX_PROGRESSIONS = 64
BOX_STEPS = 8  # what one box costs the run
FEW = 16  # a range this short is tried number by number


class Test(NamedTuple):
    """A comparison of `gap` with zero."""

    gap: Size
    kind: Literal["==", "!=", ">="]

    def verdict(self, box: Box) -> bool | None:
        low, high = interval(self.gap, box)
        if self.kind == ">=":
            return True if low >= 0 else False if high < 0 else None
        terms = terms_of(self.gap)
        stride = gcd(*(factor for atoms, factor in terms.items() if atoms)) or 1
        if low > 0 or high < 0 or terms.get((), 0) % stride:
            return self.kind == "!="
        return self.kind == "==" if low == high else None


Clause: TypeAlias = tuple[Test, ...]  # at least one of them holds


def verdict(clause: Clause, box: Box) -> bool | None:
    answers = [test.verdict(box) for test in clause]
    return True if any(answers) else None if None in answers else False


def symbols_of(clause: Clause) -> set[Symbol]:
    return {found for test in clause for found in symbols_in(test.gap)}


class Progression(NamedTuple):
    """`first`, `first + step` and so on, up to `last`, which may be infinite."""

    first: int
    last: float
    step: int = 1

    @property
    def length(self) -> float:
        return inf if self.last == inf else (self.last - self.first) // self.step + 1

    def part(self, start: int, end: float, step: int = 1) -> Progression:
        """Every `step`th member, from the one at `start` up to the one at `end`."""
        end = end if end == inf else end - (end - start) % step
        return Progression(self.first + start * self.step, self.first + end * self.step, self.step * step)


Domain: TypeAlias = tuple[Progression, ...]  # they have no member in common, and are sorted by their first


def members(domain: Domain, most: int) -> list[int] | None:
    """In order, if there are no more than `most`."""
    if sum(part.length for part in domain) > most:
        return None
    return sorted(number for part in domain for number in range(part.first, int(part.last) + 1, part.step))


def solutions(clause: Clause, unknown: Symbol, among: Domain) -> Domain | None:
    """The members of `among` for which `clause` holds, which has no symbol but `unknown`."""
    found: list[Progression] = []
    for part in among:
        inner = _bisected(clause, unknown, part)
        if inner is None:
            inner = _by_residue(clause, unknown, part)
        if inner is None:
            return None
        found += inner
    domain = _merged(found)
    return domain if len(domain) <= MAX_PROGRESSIONS else None


def _on_index(clause: Clause, unknown: Symbol, among: Progression) -> tuple[Clause, Symbol]:
    index = Symbol(None, 0, inf)
    member = {unknown: among.first + among.step * Expr({(index,): 1})}
    return tuple(Test(substitute(test.gap, member), test.kind) for test in clause), index


def _bisected(clause: Clause, unknown: Symbol, among: Progression) -> list[Progression] | None:
    moved, index = _on_index(clause, unknown, among)
    found: list[Progression] = []
    waiting: list[tuple[int, float]] = [(0, among.length - 1)]
    if among.length == inf and verdict(moved, {index: (1 << 40, inf)}) is None:
        return None  # it never settles
    for _ in range(MAX_SPLITS):
        if not waiting:
            return found
        low, high = waiting.pop()
        answer = verdict(moved, {index: (low, high)})
        if answer:
            found.append(among.part(low, high))
        elif answer is None and high - low < FEW:
            # What is undecided at one number divides by zero there.
            found += [among.part(n, n) for n in range(low, int(high) + 1) if verdict(moved, {index: (n, n)})]
        elif answer is None:
            middle = 4 * low + FEW - 1 if high == inf else (low + int(high)) // 2
            waiting += [(middle + 1, high), (low, middle)]
    return None


def _by_residue(clause: Clause, unknown: Symbol, among: Progression) -> list[Progression] | None:
    """Floors and remainders repeat, and within one residue they are plain polynomials."""
    period = lcm(*(_period(test.gap) for test in _on_index(clause, unknown, among)[0]))
    if not 1 < period <= MAX_PERIOD:
        return None
    found: list[Progression] = []
    for start in range(int(min(period, among.length))):
        inner = _bisected(clause, unknown, among.part(start, among.length - 1, period))
        if inner is None:
            return None
        found += inner
    return found


def _period(size: Size) -> int:
    periods = [1]
    for atom in (atom for atoms in terms_of(size) for atom in atoms if isinstance(atom, Applied)):
        if atom.how in ("//", "%") and isinstance(atom.right, int):
            periods.append(_period(atom.left) * abs(atom.right))
        else:
            periods.append(lcm(_period(atom.left), _period(atom.right)))
    return lcm(*periods)


def _merged(parts: Iterable[Progression]) -> Domain:
    """The same numbers, in fewer progressions where that is plain."""
    merged = _joined(sorted(parts, key=lambda part: (part.first % part.step, part.step, part.first)))
    listed = members(merged, MAX_PROGRESSIONS * FEW)
    if listed is not None:
        return _joined([Progression(number, number) for number in listed], spaced=True)
    # Endless ones may interleave into one.
    endless = [part for part in merged if part.last == inf]
    if len(endless) > 1 and len({part.step for part in endless}) == 1:
        first, step = endless[0].first, endless[1].first - endless[0].first
        if [part.first for part in endless] == [first + n * step for n in range(len(endless))] and len(
            endless
        ) * step == endless[0].step:
            return _joined(sorted([*(part for part in merged if part.last < inf), Progression(first, inf, step)]))
    return merged


def _joined(parts: Sequence[Progression], spaced: bool = False) -> Domain:
    """Each joins the one before if it goes on from there. With `spaced`, two lone numbers set a step."""
    result: list[Progression] = []
    for part in parts:
        if result:
            before, gap = result[-1], part.first - result[-1].last
            steps = {each.step for each in (before, part) if each.length > 1}
            if gap > 0 and steps <= {gap} and (steps or spaced or gap == part.step):
                result[-1] = Progression(before.first, part.last, int(gap))
                continue
        result.append(part)
    return tuple(sorted(result))


def search(clauses: Sequence[Clause], ranges: Box) -> dict[Symbol, int] | Literal[False] | None:
    """Small values within `ranges` that meet every clause, or False if there are none."""
    if any(low == -inf for low, _ in ranges.values()):
        return None
    waiting: list[tuple[float, int, dict[Symbol, Interval], Sequence[Clause]]] = [(0, 0, dict(ranges), clauses)]
    for turn in range(MAX_BOXES):
        if not waiting:
            return False
        if run := ACTIVE.get(None):
            run.spend(BOX_STEPS)
        _, _, box, unsettled = heappop(waiting)
        answers = [verdict(clause, box) for clause in unsettled]
        if False in answers:
            continue
        unsettled = [clause for clause, answer in zip(unsettled, answers) if answer is None]
        corner = {unknown: (low, low) for unknown, (low, _) in box.items()}
        if all(verdict(clause, corner) for clause in unsettled):
            return {unknown: int(low) for unknown, (low, _) in box.items()}
        wide = sorted(found for clause in unsettled for found in symbols_of(clause) if box[found][0] < box[found][1])
        if wide:
            unknown = min(wide, key=lambda found: (box[found][1] < inf, box[found][0]))
            if box[unknown][1] < inf:
                unknown = max(wide, key=lambda found: box[found][1] - box[found][0])
            low, high = box[unknown]
            middle = max(2 * low, low + 1) if high == inf else (low + high) // 2
            for side, half in enumerate(((low, middle), (middle + 1, high))):
                inner = box | {unknown: half}
                # The largest of the least values comes first, so that an image tends to come out square.
                size = max(log2(1 + least - ranges[found][0]) for found, (least, _) in inner.items())
                heappush(waiting, (size, -2 * turn - 2 + side, inner, unsettled))
    return None


def domain_text(domain: Domain, unknown: Symbol) -> str | None:
    """What follows "N is", if it can be put simply."""
    listed = members(domain, MAX_LISTED)
    if listed is not None and (len(listed) < 3 or len(domain) > 1 or domain[0].step > 1):
        return either(list(map(str, listed)))
    if len(domain) > 1:
        return None
    ((first, last, step),) = domain
    if first - step >= unknown.low and last + step <= unknown.high and last < inf:
        extent = f"{first} to {int(last)}"
    else:
        extent = f"at least {first}" if first - step >= unknown.low else f"at most {int(last)}" if last < inf else ""
    if step == 1:
        return extent or None
    rest = first % step
    kind = ("even", "odd")[rest] if step == 2 else f"{rest} more than " * bool(rest) + f"a multiple of {step}"
    return f"{kind}, {extent}" if extent else kind
