"""NumPy's arrays as Python objects, and its settings."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Property, Routine, Row
from tensorcli.binding.settings import Block
from tensorcli.dialects.numpy.creation import ordered
from tensorcli.dialects.numpy.dtypes import can_cast
from tensorcli.dialects.numpy.policy import POLICY, PrintOptions
from tensorcli.ops import casts, scalars
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.bytes_view import view_as_dtype
from tensorcli.ops.creation import full
from tensorcli.ops.elementwise import overwrite, require_fits, store
from tensorcli.ops.layout import become, kept_in_order
from tensorcli.ops.promotion import category
from tensorcli.ops.selection import select
from tensorcli.shapes import Size
from tensorcli.values import DType, Tensor, Unknown, current, dtypes, fail, forget, np, operand, touch, unsupported
from tensorcli.values.arguments import require_read


def astype(x: Tensor, dtype: DType, copy: bool = True, casting: str = "unsafe") -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction.

    >>> np.array([1.8, -2.2]).astype(np.int32)
    """
    if casting != "unsafe" and not can_cast(x.dtype, dtype, casting):
        named = operand(x)
        fail(
            "dtype",
            f'{named.name} is {x.dtype}, which "{casting}" casting does not turn into {dtype}',
            named,
            raises="TypeError",
        )
    result = kept_in_order(casts.converted(x, dtype) if copy else casts.cast(x, dtype), x)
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
    require_fits(dst, broadcast(dst, new), where)
    overwrite(dst, full(dst.shape, new))


def itemsize(a: Tensor) -> int:
    """The bytes of one element."""
    return dtypes.itemsize(a.dtype)


def nbytes(a: Tensor) -> Size:
    """The bytes of all the elements."""
    return a.count * dtypes.itemsize(a.dtype)


def set_attribute(a: Tensor, name: str, value: object) -> None:
    """Setting `dtype` reads the same bytes anew, and setting `flat` or `real` writes the elements."""
    if name == "dtype":
        retyped = view_as_dtype(a, POLICY.to_dtype(value))
        become(a, retyped).dtype = retyped.dtype
    elif name in ("flat", "real", "imag", "data", "strides"):
        forget(a)
        unsupported(f"setting an array's {name} is not supported")
    else:
        touch(a.__dict__)
        a.extras = {**(a.extras or {}), name: value}


def set_flags(a: Tensor, write: bool | None) -> None:
    """Makes the array read-only, or writable again."""
    if write is not None and a.data is not None and write != a.data.flags.writeable:
        if write and a.data.base is not None and not getattr(a.data.base, "flags", a.data.flags).writeable:
            unsupported("making this view writable is not supported")
        touch(a.__dict__)
        a.array = a.data.view()
        a.array.flags.writeable = write


def shares_memory(a: Tensor, b: Tensor, name: str) -> object:
    """Whether a write to one array can change the other."""
    if a.storage is not b.storage and a.storage.base is None and b.storage.base is None:
        return False
    if a.storage is b.storage and a.data is not None and b.data is not None and a.data.size + b.data.size < 1 << 16:
        return bool(getattr(np, name)(a.data, b.data))
    return Unknown("whether these views overlap is not known", bool)


def set_printoptions(precision: int | None = None, **options: object) -> None:
    """Changes how arrays are printed."""
    require_read("set_printoptions", options, "threshold edgeitems linewidth suppress")
    if not all(isinstance(value, int | float | None) for value in options.values()):
        unsupported("these print options are not known")
    state = current().state(PrintOptions)
    state.given = state.given | options | ({} if precision is None else {"precision": min(precision, 100)})


def errstate(*modes: object, **named: object) -> Block:
    """Changes how floating-point faults are warned of."""
    if any(isinstance(mode, str) and mode == "raise" for mode in (*modes, *named.values())):
        unsupported("raising on floating-point faults depends on values, and is not followed")
    return Block()


def seterr(*modes: object, **named: object) -> None:
    """Changes how floating-point faults are warned of."""
    errstate(*modes, **named)


ROWS: list[Entry] = [
    Row("Tensor.astype", ordered(astype), "a: x, dtype, order='K', casting='unsafe', subok: _ = True, copy=True"),
    Row("astype", astype, "x, dtype, *, copy=True"),
    Row("copy", ordered(copy), "a, order='K'"),
    Row("Tensor.copy", ordered(copy), "a, order='C'"),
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
    Routine("seterr", seterr),
    Routine("set_printoptions", set_printoptions),
    Routine("Tensor.__setattr__", set_attribute),
    Routine("Tensor.setflags", set_flags, "a, write=None, align: _ = None, uic: _ = None"),
    *(Routine(name, shares_memory, "a, b", name=name) for name in ("shares_memory", "may_share_memory")),
    Routine("errstate", errstate),
]
