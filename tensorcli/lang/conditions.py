"""The arguments of `solve`, which are read as conditions on sizes: a comparison is kept, and not decided."""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import count, pairwise

from tensorcli.shapes import Expr, Size, bounds, root_of
from tensorcli.shapes.relations import Kind, Relation
from tensorcli.values import NotFollowed, Object, Unknown, current, unsupported
from tensorcli.values.unknown import give_up

MAX_CLAUSES = 64

Clauses = list[tuple[Relation, ...]]  # one relation of each must hold
Evaluate = Callable[[ast.expr], object]

# Each comparison as a relation, with whether its sides change places, and its opposite.
_KINDS: dict[type, tuple[Kind, bool, type]] = {
    ast.Eq: ("==", False, ast.NotEq),
    ast.NotEq: ("!=", False, ast.Eq),
    ast.Lt: ("<", False, ast.GtE),
    ast.LtE: ("<=", False, ast.Gt),
    ast.Gt: ("<", True, ast.LtE),
    ast.GtE: ("<=", True, ast.Lt),
}


class Stated(Object):
    def __init__(self, clauses: Clauses) -> None:
        self._clauses = clauses


class _Power:
    def __init__(self, base: int, exponent: Expr) -> None:
        self.base, self.exponent = base, exponent

    def logarithm(self, value: object) -> tuple[Size, Size]:
        """The exponent that gives `value`. Between two whole ones, any fraction compares as it does."""
        if not isinstance(value, int) or value < 1:
            unsupported("solve compares a power such as 2**N only with a positive whole number")
        least = next(n for n in count() if self.base**n >= value)
        return (least, 1) if self.base**least == value else (2 * least - 1, 2)


def stated(node: ast.expr, evaluate: Evaluate) -> object:
    """An argument of `solve`. Its undefined names are symbols, for this call alone."""
    undefined = current().undefined
    before = set(undefined)
    is_condition = isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)
    try:
        value = Stated(clauses_of(node, evaluate)) if is_condition else evaluate(node)
    except NotFollowed as stopped:
        value = give_up(stopped)
    for found in undefined.keys() - before:
        del undefined[found]
    return value


def clauses_of(node: ast.expr, evaluate: Evaluate, holds: bool = True) -> Clauses:
    """What it takes for `node` to be true, or false unless `holds`."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return clauses_of(node.operand, evaluate, not holds)
    if isinstance(node, ast.BoolOp):
        return _joined(
            [clauses_of(part, evaluate, holds) for part in node.values], isinstance(node.op, ast.And) == holds
        )
    if not isinstance(node, ast.Compare):
        return _compared(_fraction(node, evaluate), ast.NotEq, (0, 1), holds)
    sides = [_fraction(side, evaluate) for side in (node.left, *node.comparators)]
    links = zip(pairwise(sides), node.ops)
    return _joined([_compared(left, type(how), right, holds) for (left, right), how in links], holds)


def _joined(parts: list[Clauses], all_hold: bool) -> Clauses:
    if all_hold:
        return [clause for part in parts for clause in part]
    clauses: Clauses = [()]
    for part in parts:
        clauses = [(*first, *second) for first in clauses for second in part]
        if len(clauses) > MAX_CLAUSES:
            unsupported(f"this condition has more than {MAX_CLAUSES} cases, which is the most that solve takes")
    return clauses


def _fraction(node: ast.expr, evaluate: Evaluate) -> tuple[object, Size]:
    """A value, and what divides it: the formula of a window count is often written with `/`."""
    match node:
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), power) if base > 1:
            if isinstance(exponent := evaluate(power), Expr):
                return _Power(base, exponent), 1
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div)) or not any(
        isinstance(inner, ast.Div) or isinstance(getattr(inner, "value", None), float) for inner in ast.walk(node)
    ):
        value = evaluate(node)
        if isinstance(value, float) and abs(value) < 2**53:
            from fractions import Fraction

            return Fraction(repr(value)).as_integer_ratio()
        return value, 1
    (left, below_left), (right, below_right) = _fraction(node.left, evaluate), _fraction(node.right, evaluate)
    left, right = _size(left), _size(right)
    if isinstance(node.op, ast.Mult):
        return left * right, below_left * below_right
    if not isinstance(node.op, ast.Div):
        sign = 1 if isinstance(node.op, ast.Add) else -1
        return left * below_right + sign * right * below_left, below_left * below_right
    if bounds(right)[0] <= 0:
        unsupported("solve divides only by what is sure to be positive")
    return left * below_right, below_left * right


def _size(value: object) -> Size:
    if isinstance(value, Unknown) and value.kind is None:
        raise value.blocks()
    if not isinstance(value, int | Expr):
        unsupported("solve takes conditions on whole sizes, made with + - * / // %, min, max and powers such as N**2")
    return value


def _compared(left: tuple[object, Size], how: type, right: tuple[object, Size], holds: bool) -> Clauses:
    if how in _KINDS and left[1] == right[1] == 1:
        if isinstance(power := left[0], _Power):
            left, right = (power.exponent, 1), power.logarithm(right[0])
        elif isinstance(power := right[0], _Power):
            left, right = power.logarithm(left[0]), (power.exponent, 1)
    first, second = ((side._listed() or side) if isinstance(side, Object) else side for side in (left[0], right[0]))
    if how in (ast.In, ast.NotIn) and isinstance(second, list | tuple | set):
        holds = holds == (how is ast.In)
        return _joined([_compared(left, ast.Eq, (item, 1), holds) for item in second], not holds)
    if how in (ast.Eq, ast.NotEq) and isinstance(first, list | tuple) and isinstance(second, list | tuple):
        holds = holds == (how is ast.Eq)
        pairs = [(len(first), len(second)), *zip(first, second)]
        return _joined([_compared((a, 1), ast.Eq, (b, 1), holds) for a, b in pairs], holds)
    if how not in _KINDS:
        unsupported("solve takes the comparisons == != < <= > >=, and `in` with a list")
    kind, swapped, _ = _KINDS[how if holds else _KINDS[how][2]]
    a, b = (_size(side) if by == 1 else _size(side) * by for side, by in ((first, right[1]), (second, left[1])))
    origin = root_of(a)
    if kind == "==" and b == 0 and origin is not None and origin.how == "%" and origin.parents:
        return [(Relation(origin.parents[1], "divides", origin.parents[0]),)]
    return [(Relation(b, kind, a) if swapped else Relation(a, kind, b),)]
