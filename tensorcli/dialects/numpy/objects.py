"""NumPy's arrays as Python objects, and its settings."""

from __future__ import annotations

from typing import Any

from tensorcli.dialects.rows import Entry, Property, Routine, Row
from tensorcli.dialects.settings import no_effect, quiet_block
from tensorcli.ops import casts, scalars
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.creation import full
from tensorcli.ops.elementwise import overwrite, require_fits, store
from tensorcli.ops.promotion import category
from tensorcli.ops.selection import select
from tensorcli.shapes import Size
from tensorcli.values import DType, Tensor, dtypes, fail, operand, unsupported


def astype(x: Tensor, dtype: DType, copy: bool = True) -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction.

    >>> np.array([1.8, -2.2]).astype(np.int32)
    """
    result = casts.converted(x, dtype) if copy else casts.cast(x, dtype)
    result.scalar = x.scalar
    return result


def copy(a: Tensor) -> Tensor:
    """The same shape and values, in memory of its own."""
    return astype(a, a.dtype)


def item(a: Tensor, *position: object) -> Any:
    """One element as a Python number: the only one, or that at a flat or a full index."""
    if not position:
        return scalars.item(a)
    if len(position) == 1 and not isinstance(position[0], tuple):
        a = a.dialect.attribute(a, "ravel")()  # type: ignore[operator]
    found: Any = a.dialect.operate("__getitem__", a, position if len(position) > 1 else position[0])
    return scalars.item(found)


def fill(a: Tensor, value: Tensor) -> None:
    """Sets every element to one value."""
    if value.rank:
        fail("not-scalar", f"fill takes one value, not {value!r}", operand(value), raises="ValueError")
    store(a, casts.cast(value, a.dtype))


def copyto(dst: Tensor, src: Tensor, casting: str = "same_kind", where: Tensor | None = None) -> None:
    """The source broadcasts to the target."""
    if casting not in ("same_kind", "unsafe"):
        unsupported(f'the casting "{casting}" is not supported')
    require_fits(dst, broadcast(dst, src), src)
    new = casts.cast(src, dst.dtype) if casting == "unsafe" or category(src.dtype) == category(dst.dtype) else src
    new = new if where is None else select(where, new, dst)
    require_fits(dst, new.shape, where)
    overwrite(dst, full(dst.shape, new))


def itemsize(a: Tensor) -> int:
    """The bytes of one element."""
    return dtypes.itemsize(a.dtype)


def nbytes(a: Tensor) -> Size:
    """The bytes of all the elements."""
    return a.count * dtypes.itemsize(a.dtype)


ROWS: list[Entry] = [
    Row("Tensor.astype", astype, "a: x, dtype, order: _ = 'K', casting='unsafe', subok: _ = True, copy=True"),
    Row("astype", astype, "x, dtype, *, copy=True"),
    Row("copy Tensor.copy Tensor.__copy__", copy, "a, order: _ = 'K'"),
    Routine("Tensor.item", item),
    Routine("Tensor.tolist", scalars.tolist),
    Routine("Tensor.__bool__", scalars.to_bool),
    Routine("Tensor.__int__", scalars.to_int),
    Routine("Tensor.__float__", scalars.to_float),
    Routine("Tensor.__index__", scalars.to_index),
    Routine("Tensor.fill", fill),
    Routine("copyto", copyto),
    Property("Tensor.itemsize", itemsize),
    Property("Tensor.nbytes", nbytes),
    Routine("set_printoptions seterr Tensor.setflags", no_effect),
    Routine("errstate printoptions", quiet_block),
]
