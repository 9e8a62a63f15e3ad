"""PyTorch's matrix and tensor products."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.rows import Row
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.matmul import inner, matmul, sides
from tensorcli.shapes import size_text
from tensorcli.values import Tensor, fail, require_equal


def fixed_product(a: Tensor, b: Tensor, name: str, ranks: tuple[int, int]) -> Tensor:
    """matmul for operands of exactly these ranks: dot 1 and 1, mv 2 and 1, mm 2 and 2, bmm 3 and 3."""
    for factor, rank in zip((a, b), ranks):
        need_rank(factor, name, rank, rank, "matmul, or @, takes other ranks and broadcasts")
    if a.rank == 3 and require_equal(a.shape[0], b.shape[0]) is None:
        left, right = sides(a, b)
        fail(
            "shape-mismatch",
            f"{name} needs one batch size, but {left.name} has {size_text(a.shape[0])}"
            f" and {right.name} has {size_text(b.shape[0])}",
            left,
            right,
            figure=Comparison(left, right, [0], "axis 0 must be equal: it does not broadcast"),
            clash=Clash(a.shape[0], b.shape[0]),
        )
    return matmul(a, b)


ROWS = [
    Row("matmul linalg.matmul Tensor.matmul Tensor.__matmul__", matmul, "input: a, other: b, *, out=None"),
    Row("mm Tensor.mm", fixed_product, "input: a, mat2: b, *, out=None", name="mm", ranks=(2, 2)),
    Row("bmm Tensor.bmm", fixed_product, "input: a, mat2: b, *, out=None", name="bmm", ranks=(3, 3)),
    Row("mv Tensor.mv", fixed_product, "input: a, vec: b", name="mv", ranks=(2, 1)),
    Row("dot Tensor.dot", fixed_product, "input: a, tensor: b", "Takes only vectors.", name="dot", ranks=(1, 1)),
    Row("inner Tensor.inner", inner, "input: a, other: b"),
]
