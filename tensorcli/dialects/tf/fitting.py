"""Holding a tensor to the shape and the dtype that were declared for it."""

from __future__ import annotations

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.shapes import equal, shape_text
from tensorcli.values import DType, Tensor, fail, operand, require_equal


def require_shape(
    code: str,
    problem: str,
    wanted: Operand,
    given: Operand,
    rule: str = "",
    *,
    static: bool = False,
    raises: str = "ValueError",
) -> None:
    """`problem` leads up to the wanted shape, as "w is". A `static` comparison assumes nothing of an open size."""
    pairs = list(zip(wanted.shape, given.shape))
    bad = [n for n, pair in enumerate(pairs) if (equal(*pair) is False if static else require_equal(*pair) is None)]
    same_rank = len(wanted.shape) == len(given.shape)
    if bad or not same_rank:
        message = f"{problem} {shape_text(wanted.shape)} and {given.name} is {shape_text(given.shape)}"
        figure = Comparison(wanted, given, bad if same_rank else (), rule)
        fail(
            code,
            message,
            wanted,
            given,
            figure=figure,
            clash=Clash(*pairs[bad[0]]) if same_rank else None,
            raises=raises,
        )


def require_dtype(x: object, dtype: DType, taker: str, raises: str = "TypeError") -> None:
    if isinstance(x, Tensor) and x.dtype != dtype:
        given = operand(x, "the value")
        fail("dtype", f"{taker} takes {dtype} and {given.name} is {x.dtype}", given, raises=raises)
