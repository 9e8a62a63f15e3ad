"""A declared type of tensor, and the sizes that its axes stand for."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.containers import get_item
from tensorcli.lang.expressions import OPERATOR_NAMES
from tensorcli.lang.operators import binary
from tensorcli.shapes import Expr, Size, larger, smaller
from tensorcli.values import DType, Failure, NotFollowed

MAX_AXIS_TEXT = 200
_FUNCTIONS = {"min": smaller, "max": larger}


class Axis(NamedTuple):
    """`formula` is None for any size. With `many` this is any number of axes, and with `stretches` a 1 will do."""

    formula: ast.expr | None
    many: bool = False
    stretches: bool = False

    @property
    def name(self) -> str | None:
        return self.formula.id if isinstance(self.formula, ast.Name) else None


class Declared(NamedTuple):
    text: str  # as it is written
    dtypes: Sequence[DType] | None  # None is any
    library: str | None  # by its import name
    axes: Sequence[Axis]

    @property
    def rank(self) -> int | None:
        return None if any(axis.many for axis in self.axes) else len(self.axes)


class Malformed(Exception):
    """What is wrong with a declaration, as a sentence."""


def formula_of(text: str) -> ast.expr:
    try:
        return ast.parse(text[: MAX_AXIS_TEXT + 1].strip() + "?" * (len(text) > MAX_AXIS_TEXT), mode="eval").body
    except (SyntaxError, ValueError):
        raise Malformed(f"`{text[:40].strip()}` is not a size") from None


def size_of(formula: ast.expr, sizes: Callable[[str], object], variables: Callable[[str], object]) -> Size | None:
    """None if it is not known. A name is one of `sizes`, but in braces or before a dot it is one of `variables`."""

    def value(node: ast.expr, names: Callable[[str], object]) -> object:
        match node:
            case ast.Name():
                return names(node.id)
            case ast.Constant():
                return node.value
            case ast.Set(elts=[inner]):
                return value(inner, variables)
            case ast.Attribute():
                return get_attribute(value(node.value, variables), node.attr)
            case ast.Subscript():
                return get_item(value(node.value, variables), value(node.slice, variables))
            case ast.UnaryOp(op=ast.USub()):
                return binary("sub", 0, value(node.operand, names))
            case ast.BinOp():
                return binary(OPERATOR_NAMES[type(node.op)], value(node.left, names), value(node.right, names))
            case ast.Call(func=ast.Name(id="min" | "max" as function), args=[first, second]):
                left, right = value(first, names), value(second, names)
                if isinstance(left, int | Expr) and isinstance(right, int | Expr):
                    return _FUNCTIONS[function](left, right)
        return None

    try:
        found = value(formula, sizes)
    except (Failure, NotFollowed):
        return None
    found = int(found) if isinstance(found, float) and found.is_integer() else found
    return found if isinstance(found, int | Expr) and not isinstance(found, bool) else None
