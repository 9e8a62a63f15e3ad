"""Solving a clash for one of the sizes that it was computed from, by redoing the arithmetic of their origins."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.shapes import Size, at_most, divides, equal, origin_of
from tensorcli.shapes.algebra import OPERATORS
from tensorcli.source import Span

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    **OPERATORS,
    "**": lambda base, exponent: base**exponent if 0 <= exponent < 40 else 0,
    "inferred": operator.floordiv,
    "short-batch": operator.mod,
}
_UNCHANGED = ("name", "use", "batch")
MAX_SIZE = 1 << 31


class Equation:
    """A clash as a function of the one value that is written at all of `unknowns`."""

    def __init__(self, clash: Clash, unknowns: Collection[Span]) -> None:
        self.relation = clash.relation
        self._unknowns = unknowns
        self._program: list[tuple[Callable[[Any, Any], Any], int, int]] = []
        self._constants: list[Any] = []
        self._slots: dict[int, int | None] = {}
        self._sides = [self._operand(size, self._compile(size)) for size in (clash.left, clash.right)]

    # A slot of 0 or more is the unknown (0) or the result of an instruction; a negative one is a constant.
    def _compile(self, size: Size) -> int | None:
        origin = origin_of(size)
        if origin is None:
            return None
        if id(origin) not in self._slots:
            slot = None
            if origin.span in self._unknowns and origin.how in ("literal", "name", "use", "length", *_ARITHMETIC):
                slot = 0
            elif origin.how in _UNCHANGED and origin.parents:
                slot = self._compile(origin.parents[0])
            elif origin.how in _ARITHMETIC and len(origin.parents) == 2:
                left, right = map(self._compile, origin.parents)
                if left is not None or right is not None:
                    operands = self._operand(origin.parents[0], left), self._operand(origin.parents[1], right)
                    self._program.append((_ARITHMETIC[origin.how], *operands))
                    slot = len(self._program)
            self._slots[id(origin)] = slot
        return self._slots[id(origin)]

    def _operand(self, size: Size, slot: int | None) -> int:
        if slot is not None:
            return slot
        self._constants.insert(0, int(size) if isinstance(size, int) else size)
        return -len(self._constants)

    def sides(self, value: int) -> tuple[Size, Size] | None:
        memory = [value, *[0] * len(self._program), *self._constants]
        try:
            for slot, (compute, left, right) in enumerate(self._program, 1):
                memory[slot] = compute(memory[left], memory[right])
        except (ZeroDivisionError, TypeError):
            return None
        return memory[self._sides[0]], memory[self._sides[1]]

    def holds(self, value: int) -> bool:
        sides = self.sides(value)
        if sides is None or (self.relation != "at-most" and 0 in sides):
            return False
        return {"equal": equal, "divides": divides, "at-most": at_most}[self.relation](*sides) is True

    def solutions(self, old: int) -> list[int]:
        """A few values that end the clash, the most natural first."""
        if max(self._sides) < 0:
            return []
        near = [old + step for step in range(-8, 9)] + [old * 2, old // 2, old * 4, old // 4]
        near += [old // unit * unit + up for unit in (16, 32) for up in (0, unit)]
        edge = self._crossing(old)
        near += [edge + step for step in (-1, 0, 1, 2, 3)] if edge is not None else []
        found = [value for value in set(near) if value != old and value >= (old > 2) and self.holds(value)]
        if self.relation == "at-most":
            return sorted(found, key=lambda value: abs(value - old))[:1]
        return sorted(found, key=lambda value: (abs(value - old) / (value & -value or 1), value))[:3]

    def _crossing(self, old: int) -> int | None:
        """Where the two sides change places, found by doubling and then halving."""

        def sign(value: int) -> int | None:
            left, right = self.sides(value) or (None, None)
            gap = None if left is None or right is None else left - right
            gap = sum(gap.terms.values()) if gap is not None and not isinstance(gap, int) else gap
            return None if gap is None else (gap > 0) - (gap < 0)

        start = sign(old)
        ladder = [far for power in range(1, 13) for far in (max(old, 1) << power, old >> power) if 0 < far < MAX_SIZE]
        near, far = old, next((far for far in (*ladder, 1) if sign(far) not in (start, None)), None)
        while far is not None and abs(far - near) > 1:
            middle = (far + near) // 2
            near, far = (middle, far) if sign(middle) == start else (near, middle)
        return far
