"""Diagonals and triangles."""

from __future__ import annotations

from typing import Any

from tensorcli.ops.accepts import need_rank, working
from tensorcli.ops.axes import axes_of
from tensorcli.ops.layout import strides_of
from tensorcli.shapes import Size, all_known, larger, smaller
from tensorcli.values import Array, DType, Tensor, absent, build, np, view
from tensorcli.values.traits import traits


def diagonal_length(rows: Size, columns: Size, offset: int) -> Size:
    if not offset:
        return smaller(rows, columns)
    return larger(smaller(rows, columns - offset) if offset > 0 else smaller(rows + offset, columns), 0)


def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The two axes are removed, and their diagonal becomes the last axis.

    >>> diagonal([[1, 2, 3], [4, 5, 6]], 1)
    """
    need_rank(x, "diagonal", 2)
    rows, columns = axes_of(x, (axis1, axis2))
    others = (size for axis, size in enumerate(x.shape) if axis not in (rows, columns))
    shape = (*others, diagonal_length(x.shape[rows], x.shape[columns], offset))

    def kernel(a: Array) -> Array:
        line = a.diagonal(offset, rows, columns)
        line.setflags(write=a.flags.writeable and not traits().read_only_diagonal)
        return line

    steps = strides_of(x)
    kept = (step for axis, step in enumerate(steps) if axis not in (rows, columns))
    return view(x, shape, kernel, (*kept, steps[rows] + steps[columns]))


def trace(x: Tensor, offset: int, axis1: int, axis2: int, dtype: DType) -> Tensor:
    line = diagonal(x, offset, axis1, axis2)
    return build(line.shape[:-1], dtype, lambda a: np.sum(working(a, dtype), -1), line)


def embed(x: Tensor, offset: int = 0, axis1: int = -2, axis2: int = -1) -> Tensor:
    """The last axis, of n, becomes the diagonal of two axes of n + |offset|."""
    need_rank(x, "a diagonal", 1)
    rows, columns = axes_of(x, (axis1, axis2), extra=1)
    side = x.shape[-1] + abs(offset) if offset else x.shape[-1]
    others = iter(x.shape[:-1])
    shape: Any = tuple(side if axis in (rows, columns) else next(others) for axis in range(x.rank + 1))

    def kernel(a: Array) -> Array:
        result, steps = np.full(shape, "" if x.dtype == "string" else 0, a.dtype), np.arange(a.shape[-1])
        np.moveaxis(result, (rows, columns), (-2, -1))[..., steps + max(-offset, 0), steps + max(offset, 0)] = a
        return result

    return build(shape, x.dtype, kernel, x)


def diag(x: Tensor, offset: int = 0) -> Tensor:
    """A vector becomes the diagonal of a square matrix, and a matrix gives its diagonal.

    >>> diag([1, 2, 3])
    """
    need_rank(x, "diag", 1, 2)
    if x.rank == 1:
        return embed(x, offset)
    line = diagonal(x, offset)
    return build(line.shape, x.dtype, lambda a: a, line)


def diagflat(x: Tensor, offset: int = 0) -> Tensor:
    """All the elements become the diagonal of a square matrix."""
    return embed(build((x.count,), x.dtype, np.ravel, x), offset)


def band(x: Tensor, lowest: Size | None, highest: Size | None) -> Tensor:
    """Keeps the diagonals from `lowest` to `highest` of each matrix, and zeroes the rest. A vector is each row."""

    def kernel(a: Array) -> Array:
        offsets = np.arange(a.shape[-1]) - np.arange(a.shape[-min(a.ndim, 2)])[:, None]
        kept = (lowest is None or offsets >= lowest) & (highest is None or offsets <= highest)
        return np.where(kept & np.ones(offsets.shape, bool), a, np.zeros((), a.dtype))

    shape = x.shape * 2 if x.rank == 1 else x.shape
    if not all_known([lowest or 0, highest or 0]):
        return absent(shape, x.dtype, "symbolic")
    return build(shape, x.dtype, kernel, x)


def triangle(x: Tensor, offset: Size = 0, upper: bool = True, least_rank: int = 2) -> Tensor:
    """The shape stays. triu zeroes what is below a diagonal, and tril what is above it.

    >>> triu(ones([3, 3]), 1)
    """
    need_rank(x, "triu" if upper else "tril", least_rank)
    return band(x, offset, None) if upper else band(x, None, offset)


def triangle_size(rows: int, columns: int, offset: int, upper: bool) -> int:
    """How many elements triu or tril keeps."""
    if upper:
        return triangle_size(columns, rows, -offset, False)

    def corner(side: int) -> int:
        return max(side, 0) * (side + 1) // 2

    return corner(rows + offset) - corner(offset) - corner(rows + offset - columns) + corner(offset - columns)


def triangle_indices(rows: int, columns: int, offset: int, upper: bool, dtype: DType = "int64") -> Tensor:
    """[2, n]: the row and the column of each element that triu or tril keeps."""
    shape = (2, triangle_size(rows, columns, offset, upper))
    return build(
        shape,
        dtype,
        lambda: (np.triu_indices if upper else np.tril_indices)(rows, offset, columns),
        work=rows * columns,
    )
