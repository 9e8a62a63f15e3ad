"""NumPy's matrix and tensor products."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import matmul

ROWS = [
    Row("matmul linalg.matmul Tensor.__matmul__", matmul.matmul, "x1: a, x2: b, out=None, *, dtype=None"),
    Row("dot Tensor.dot", matmul.dot, "a, b, out=None"),
    Row("inner", matmul.inner),
]
