"""Figures: what a picture must show. `render` decides how it looks. `result` is None in the figure of a failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, dataclass_transform

from tensorcli.shapes import Shape, Size, Step
from tensorcli.source import Span
from tensorcli.source.tuples import NamedTuple


class Operand(NamedTuple):
    """A tensor as its user knows it: `name` is its source text, or else its role, such as "the weight"."""

    name: str
    shape: Shape
    dtype: str = ""
    span: Span | None = None
    step: Step | None = None


@dataclass_transform()
class Figure:
    """Its annotations are its arguments. A named tuple would take thirty times as long to define, at every start."""

    def __init__(self, *facts: object, **named: object) -> None:
        vars(self).update(zip(type(self).__annotations__, facts), **named)

    def _replace(self, **changes: object) -> Self:
        return type(self)(**vars(self) | changes)


class Broadcast(Figure):
    """Shapes lined up from the right. `sizes` is the result on each axis, None where the operands clash."""

    operands: Sequence[Operand]
    sizes: Sequence[Size | None]
    condition: Any = None  # for `where`: the values of the first operand, which choose between the other two


class Comparison(Figure):
    """What was wanted above what was given: a feed and its placeholder, a target and its prediction."""

    wanted: Operand
    given: Operand
    bad_axes: Sequence[int] = ()  # where the ranks differ, the picture works out the best alignment itself
    rule: str = ""


class Reshape(Figure):
    operand: Operand
    target: Shape  # as asked for, -1 included
    result: Shape | None


class Matmul(Figure):
    left: Operand
    right: Operand
    left_axis: int  # the two inner axes, counted from 0
    right_axis: int
    result: Shape | None


class Join(Figure):
    operands: Sequence[Operand]
    axis: int
    stacked: bool
    result: Shape | None
    bad_axis: int | None = None


class Split(Figure):
    operand: Operand
    axis: int
    sizes: Sequence[Size]
    left_over: Size = 0  # negative when the pieces ask for more than there is


class SparseSplit(Figure):
    operand: Operand
    axis: int
    sizes: Sequence[Size]
    counts: Sequence[int] | None  # entries in each piece
    indices: Any = None  # arrays of the whole tensor's entries, if it has values
    values: Any = None
    pieces: Sequence[Any] = ()


class Axes(Figure):
    """One tensor with its axes numbered, and a remark about one of them, which may be out of range."""

    operand: Operand
    axis: int
    remark: str = ""


class WindowAxis(Figure):
    name: str  # "height"
    size: Size
    kernel: Size
    stride: Size
    padding: Size  # both sides together
    dilation: Size
    result: Size  # zero or less when the window does not fit
    before: Size | None = None  # the padding at the start, if not half of it


class Window(Figure):
    """The arithmetic of a convolution or a pooling, axis by axis."""

    operand: Operand
    axes: Sequence[WindowAxis]
    transposed: bool = False


class Bins(Figure):
    """Adaptive pooling: the last axes are cut into as many windows as `sizes` says."""

    operand: Operand
    sizes: Shape


class Table(Figure):
    """For what has no picture of its own."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    marked: Sequence[tuple[int, int]] = ()  # (row, column) of each cell that is at fault


class Position(Figure):
    """A position that an axis does not have."""

    operand: Operand
    axis: int
    position: Size


class Permutation(Figure):
    operand: Operand
    result: Shape
    order: Sequence[int]


class Pattern(Figure):
    """An einops pattern. Each axis is a group of names."""

    operand: Operand
    result: Shape
    before: Sequence[Sequence[str]]
    after: Sequence[Sequence[str]]
    sizes: Mapping[str, Size]


class Reduction(Figure):
    operand: Operand
    result: Shape
    axes: Sequence[int]
    verb: str
    outcome: str = ""  # for an op that keeps the shape: what holds of the cells that meet


class Mapped(Figure):
    """A function that is mapped over one axis of each operand, or over none. Each result has it at some place."""

    operands: Sequence[Operand]
    axes: Sequence[int | None]
    results: Sequence[tuple[Shape, int | None]] | None


class Index(Figure):
    """An index tensor or a mask, which covers `width` axes."""

    operand: Operand
    values: Any
    width: int = 1


class Picking(Figure):
    """The cells that an index reads, or into which `values` are written."""

    operand: Operand
    picked: Shape
    parts: Sequence[Any]  # sizes, slices, None, an ellipsis, and an Index for each tensor
    place: int  # the first axis that the index tensors give
    kernel: Callable[[Any], Any] | None  # reads those cells of an array, if they are known
    values: Operand | None = None
    sign: str = ""  # joins values that are written to one cell; without it the last one stays

    @property
    def result(self) -> Shape:
        return self.picked if self.values is None else self.operand.shape


class Copies(Figure):
    """Tile, repeat and pad. `along(axis, positions)` does the op to one axis, and gives -1 for a filled cell."""

    operand: Operand
    result: Shape
    notes: Sequence[str]  # for each axis of the result
    along: Callable[[int, Any], Any] | None
    remark: str


class Einsum(Figure):
    """Each axis of each operand has a label."""

    operands: Sequence[Operand]
    terms: Sequence[Sequence[str]]
    output: Sequence[str] = ()
    result: Shape | None = None
    bad: str | None = None
    rule: str = ""  # if it is not a plain sum of products


class Memory(Figure):
    """How a tensor lies in its storage, and the variables that may share it."""

    name: str
    tensor: Any
    variables: Mapping[str, object]
    gap: int | None = None  # an axis that does not follow on from the one before it


class Layers(Figure):
    """What a model did to its input, as rows of the trace."""

    operand: Operand | None
    rows: Sequence[Any]
