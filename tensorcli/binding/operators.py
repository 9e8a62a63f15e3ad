"""The rows of Python's operators, which every dialect has."""

from __future__ import annotations

from collections.abc import Mapping

from tensorcli.binding.rows import Row
from tensorcli.ops import arithmetic
from tensorcli.ops.elementwise import Binary, overwrite
from tensorcli.ops.types import TensorOrNumber
from tensorcli.values import Tensor

ARITHMETIC: dict[str, Binary] = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floor_divide,
    "mod": arithmetic.remainder,
    "pow": arithmetic.power,
    "and": arithmetic.bitwise_and,
    "or": arithmetic.bitwise_or,
    "xor": arithmetic.bitwise_xor,
    "lshift": arithmetic.left_shift,
    "rshift": arithmetic.right_shift,
}
COMPARISONS: dict[str, Binary] = {
    "eq": arithmetic.equal,
    "ne": arithmetic.not_equal,
    "lt": arithmetic.less,
    "le": arithmetic.less_equal,
    "gt": arithmetic.greater,
    "ge": arithmetic.greater_equal,
}


def _in_place(rule: Binary) -> Binary:
    def update(x: Tensor, y: TensorOrNumber) -> Tensor:
        """The right side broadcasts to the left, which keeps its shape and dtype."""
        return overwrite(x, rule(x, y), y)

    return update


def operator_rows(rules: Mapping[str, Binary], in_place: bool = False) -> list[Row]:
    """`x + y` and its kin, or with `in_place` `x += y`."""
    return [
        Row(f"Tensor.__{'i' * in_place}{name}__", _in_place(rule) if in_place else rule) for name, rule in rules.items()
    ]


UNARY_ROWS = [
    Row("Tensor.__neg__", arithmetic.negative),
    Row("Tensor.__abs__", arithmetic.absolute),
    Row("Tensor.__invert__", arithmetic.invert),
]
