"""NumPy's new arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.binding.usage import predates_strict_numpy
from tensorcli.ops import creation, layout
from tensorcli.ops.casts import alias
from tensorcli.ops.diagonals import triangle
from tensorcli.ops.literals import array_behind
from tensorcli.ops.transpose import transpose
from tensorcli.shapes import Shape, Size, larger, made
from tensorcli.values import DType, Failure, Tensor, current, dtypes, unsupported, view


def array(data: object, dtype: DType | None = None, copy: object = True, ndmin: int = 0) -> Tensor:
    """The nesting of the lists is the shape, and every item must have the same one.

    >>> array([[1, 2, 3], [4, 5, 6]])
    """
    data = array_behind(data)
    if isinstance(data, Tensor) and copy is not True and dtype in (None, data.dtype) and not data.scalar:
        x = data if data.dialect is current().dialect else creation.owned(alias(data))
    else:
        if copy is False and not isinstance(data, Tensor):
            unsupported("copy=False on Python values is not supported", "NumPy 2 refuses it, and NumPy 1 copies")
        x = _of_python(data, dtype)
        if isinstance(data, Tensor):
            x = layout.kept_in_order(x, data)
        if dtype is not None and dtypes.is_integer(dtype) and x.has_data:
            creation.require_in_range(data, dtype)
    if ndmin <= x.rank:
        return x
    shape = (made(1, "newaxis"),) * min(ndmin - x.rank, 65) + x.shape
    return view(x, shape, lambda a: a.reshape(shape))


def _of_python(data: object, dtype: DType | None) -> Tensor:
    try:
        return creation.tensor_of(data, dtype)
    except Failure as failure:
        if failure.diagnostic.code == "ragged" and dtype is None and predates_strict_numpy():
            unsupported("NumPy before 1.24 makes an array of objects of ragged lists, which is not followed")
        raise


def ascontiguousarray(a: object, dtype: DType | None = None) -> Tensor:
    """The shape is kept, but a scalar gets one axis."""
    return layout.contiguous(array(a, dtype, None, 1))


def asfortranarray(a: object, dtype: DType | None = None) -> Tensor:
    """The shape is kept, but a scalar gets one axis. The elements lie column by column."""
    return _by_columns(array(a, dtype, None, 1))


def _by_columns(x: Tensor) -> Tensor:
    return transpose(layout.contiguous(transpose(x)))


def tri(rows: Size, columns: Size | None = None, k: int = 0, dtype: DType | None = None) -> Tensor:
    """[rows, columns], with 1 on and below a diagonal and 0 above it."""
    shape = tuple(larger(size, 0) for size in (rows, rows if columns is None else columns))
    return triangle(creation.ones(shape, dtype), k, upper=False)


def full(shape: Shape, fill_value: Tensor, dtype: DType | None = None) -> Tensor:
    """The given shape, filled with a value that broadcasts to it.

    >>> full([2, 3], 7)
    """
    if dtype is not None and dtypes.is_integer(dtype) and isinstance(fill_value.literal, int):
        creation.require_in_range(fill_value.literal, dtype)
    return creation.full(shape, fill_value, dtype)


def full_like(a: Tensor, fill_value: Tensor, dtype: DType | None = None, shape: Shape | None = None) -> Tensor:
    """The shape and dtype of another array, filled with a value."""
    return full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


def ordered(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of a rule that takes `order`, of which "F" lays the result out column by column."""

    @wraps(rule)
    def make(order: object = None, **arguments: Any) -> Tensor:
        result = rule(**arguments)
        if order in ("C", "c") and result.strides is not None:
            return layout.contiguous(result)
        return _by_columns(result) if order in ("F", "f") and result.rank > 1 else result

    make.further_parameters = ("order",)  # type: ignore[attr-defined]
    return make


_NEW = "shape, dtype=None, order='C'"
_LIKE = "dtype=None, order='K', subok: _ = True, shape=None"

ROWS = [
    Row("array", ordered(array), "object: data, dtype=None, *, copy=True, order='K', subok: _ = False, ndmin=0"),
    Row("asarray asanyarray", ordered(array), "a: data, dtype=None, order=None, *, copy=None"),
    Row("ascontiguousarray", ascontiguousarray),
    Row("asfortranarray", asfortranarray),
    Row("tri", tri, "N: rows, M: columns = None, k=0, dtype=None"),
    Row("zeros", ordered(creation.zeros), _NEW),
    Row("ones", ordered(creation.ones), _NEW),
    Row("empty ndarray", ordered(creation.empty), _NEW),
    Row("full", ordered(full), "shape, fill_value, dtype=None, order='C'"),
    Row("zeros_like", ordered(creation.zeros_like), f"a: x, {_LIKE}"),
    Row("ones_like", ordered(creation.ones_like), f"a: x, {_LIKE}"),
    Row("empty_like", ordered(creation.empty_like), f"prototype: x, {_LIKE}"),
    Row("full_like", ordered(full_like), f"a, fill_value, {_LIKE}"),
    Row("eye", ordered(creation.eye), "N: rows, M: columns = None, k=0, dtype=None, order='C'"),
    Row("identity", creation.eye, "n: rows, dtype=None"),
]
