"""Figures: what a picture must show. `render` decides how it looks. `result` is None in the figure of a failure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from tensorcli.shapes import Shape, Size, Step
from tensorcli.source import Span


class Operand(NamedTuple):
    """A tensor as its user knows it: `name` is its source text, or else its role, such as "the weight"."""

    name: str
    shape: Shape
    dtype: str = ""
    span: Span | None = None
    step: Step | None = None


class Broadcast(NamedTuple):
    """Shapes lined up from the right. `sizes` is the result on each axis, None where the operands clash."""

    operands: Sequence[Operand]
    sizes: Sequence[Size | None]


class Comparison(NamedTuple):
    """What was wanted above what was given: a feed and its placeholder, a target and its prediction."""

    wanted: Operand
    given: Operand
    bad_axes: Sequence[int] = ()  # where the ranks differ, the picture works out the best alignment itself
    rule: str = ""


class Reshape(NamedTuple):
    operand: Operand
    target: Shape  # as asked for, -1 included
    result: Shape | None


class Matmul(NamedTuple):
    left: Operand
    right: Operand
    left_axis: int  # the two inner axes, counted from 0
    right_axis: int
    result: Shape | None


class Join(NamedTuple):
    operands: Sequence[Operand]
    axis: int
    stacked: bool
    result: Shape | None
    bad_axis: int | None = None


class Split(NamedTuple):
    operand: Operand
    axis: int
    sizes: Sequence[Size]
    left_over: Size = 0  # negative when the pieces ask for more than there is


class SparseSplit(NamedTuple):
    operand: Operand
    axis: int
    sizes: Sequence[Size]
    counts: Sequence[int] | None  # entries in each piece
    indices: Any = None  # arrays of the whole tensor's entries, if it has values
    values: Any = None


class Axes(NamedTuple):
    """One tensor with its axes numbered, and a remark about one of them, which may be out of range."""

    operand: Operand
    axis: int
    remark: str = ""


class WindowAxis(NamedTuple):
    name: str  # "height"
    size: Size
    kernel: Size
    stride: Size
    padding: Size  # both sides together
    dilation: Size
    result: Size  # zero or less when the window does not fit


class Window(NamedTuple):
    """The arithmetic of a convolution or a pooling, axis by axis."""

    operand: Operand
    axes: Sequence[WindowAxis]
    transposed: bool = False


class Table(NamedTuple):
    """For what has no picture of its own."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    marked: Sequence[tuple[int, int]] = ()  # (row, column) of each cell that is at fault


Figure: TypeAlias = Broadcast | Comparison | Reshape | Matmul | Join | Split | SparseSplit | Axes | Window | Table
