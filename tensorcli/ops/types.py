"""Annotations for the parameters of a rule. Each tells the caller how to convert what the user passed.

Also converted: `Tensor`, `list[Tensor]`, `SparseTensor`, `list[SparseTensor]`, `Size`, `Shape` (one size or many),
`DType`, `int`, `bool`, `str`, `float`, and `X | None` or `X | Unknown` of any of them. Anything else, such as
`object`, arrives untouched. A `float` must not affect a shape: when it is unknown the rule gets a stand-in, and
its result has no values.
"""

from __future__ import annotations

from typing import TypeAlias

from tensorcli.shapes import Size
from tensorcli.values import SparseTensor, Tensor

Axes: TypeAlias = tuple[int, ...]  # one integer or many
SizeList: TypeAlias = tuple[Size, ...]  # a shape, where one integer is refused
AxisList: TypeAlias = tuple[int, ...]  # likewise for axes
Ratio: TypeAlias = float  # a number that a shape depends on, so it must be known
TensorOrNumber: TypeAlias = Tensor  # where even PyTorch accepts a Python number
DenseOrSparse: TypeAlias = Tensor | SparseTensor


class ListedAxes(tuple[int, ...]):
    """`Axes` that were given as a list, which NumPy's reductions refuse."""


class LoneAxis(tuple[int, ...]):
    """`Axes` that were given as one integer, for the few rules that treat `0` and `[0]` differently."""


class Copies(list[Tensor]):
    """One tensor that stands for `number` like it, in a list whose length is not known."""

    def __init__(self, sample: Tensor, number: Size) -> None:
        super().__init__([sample])
        self.number = number


Joined: TypeAlias = list[Tensor]  # tensors to join, which may arrive as `Copies`
