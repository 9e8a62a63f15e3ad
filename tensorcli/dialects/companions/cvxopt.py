"""CVXOPT's dense matrix and its solver of quadratic programs, as a support vector machine uses them."""

from __future__ import annotations

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.models import Model, array, ignored
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.joining import Table, scalar_kind
from tensorcli.shapes import Shape, Size, shape_text
from tensorcli.values import DType, Object, Tensor, Unknown, fail, require_equal, unsupported

__all__ = ["POLICY"]


class Matrix(Model):
    def __init__(self, size: Shape, dtype: DType) -> None:
        self.size, self._dtype = size, dtype

    def __array__(self) -> Tensor:
        return array(self.size, self._dtype)


class _Solution(Object):
    def __init__(self, count: Size) -> None:
        self._count = count

    def __getitem__(self, key: object) -> object:
        return Matrix((self._count, 1), "float64") if key == "x" else Unknown("the program is not solved")


def matrix(x: object, size: Shape | None = None, tc: object = None) -> Matrix:
    """An array or a number as a matrix of `size`. A vector becomes a column."""
    if isinstance(x, Unknown) and x.kind is None:
        raise x.blocks()
    if scalar_kind(x) in (int, float):
        x = array(size or (1, 1), "int64" if scalar_kind(x) is int else "float64")
    if (
        not isinstance(x, Tensor)
        or x.rank not in (1, 2)
        or x.dtype not in ("int64", "float64")
        or tc not in (None, "d")
    ):
        unsupported("cvxopt.matrix is supported for numbers, and for vectors and matrices of int64 or float64")
    shape = resolve("numpy.reshape")(x, size).shape if size else (*x.shape, 1)[:2]
    return Matrix(shape, "float64" if tc else x.dtype)


def qp(P: object, q: object, G: object, h: object, A: object, b: object) -> object:
    """P [n, n], q [n, 1], G [m, n], h [m, 1], A [p, n] and b [p, 1] give a solution whose "x" is [n, 1]."""
    sizes: dict[str, Size] = {"1": 1}
    for name, given, axes in zip("PqGhAb", (P, q, G, h, A, b), ("nn", "n1", "mn", "m1", "pn", "p1")):
        if given is None and name not in "Pq":
            continue
        if not isinstance(given, Matrix) or given._dtype != "float64":
            raise (given if isinstance(given, Unknown) else Unknown(f"{name} is no matrix of floats")).blocks()
        wanted = tuple(sizes.setdefault(axis, size) for axis, size in zip(axes, given.size))
        for pair in zip(wanted, given.size):
            if require_equal(*pair) is None:
                message = f"{name} must be {shape_text(wanted)}, and is {shape_text(given.size)}"
                fail("shape-mismatch", message, clash=Clash(*pair), raises="TypeError")
    return _Solution(sizes["n"])


ROWS: list[Entry] = [
    Routine("matrix", matrix),
    Routine("solvers.qp", qp, f"P, q, G=None, h=None, A=None, b=None, {ignored('solver options')}"),
    Member("solvers.options", Table()),
]
