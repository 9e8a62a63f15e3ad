"""Reductions that the calculator has beside NumPy's."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.ops import scans
from tensorcli.ops.accepts import floating
from tensorcli.ops.reductions import LOGSUMEXP, reducer
from tensorcli.ops.scans import accumulator
from tensorcli.values import Tensor


def softmax(x: Tensor, axis: int = -1, log: bool = False) -> Tensor:
    """The shape stays, and the values along the axis become shares that add up to 1.

    >>> softmax([[1, 2, 3], [0, 0, 0]])
    """
    return scans.softmax(x, axis, floating(x, "softmax"), log)


ROWS = [
    Row("softmax", softmax, "x, axis=-1"),
    Row("log_softmax", softmax, "x, axis=-1", log=True),
    Row("logsumexp", reducer(LOGSUMEXP, floating), "x, axis=None, keepdims=False"),
    Row("logcumsumexp", accumulator("logcumsumexp", "logaddexp", floating, True), "x, axis=None"),
]
