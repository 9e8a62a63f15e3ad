"""NumPy: indexing and item assignment."""

from __future__ import annotations

from tensorcli.binding.positions import assigned, index_part, is_integer_scalar, position
from tensorcli.binding.rows import Row
from tensorcli.ops import indexing, layout
from tensorcli.ops.elementwise import require_writable
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.indexing import Part
from tensorcli.ops.promotion import integer_range
from tensorcli.values import Tensor, Unknown, dtypes, fail, forget, operand


def index_parts(key: object) -> list[Part]:
    items = key if isinstance(key, tuple) else (key,)
    return [
        position(item) if isinstance(item, Tensor) and is_integer_scalar(item) else index_part(item) for item in items
    ]


def get_item(x: Tensor, key: object) -> Tensor:
    """An integer drops its axis, a slice cuts it, None adds one; index arrays broadcast together.

    >>> arange(24).reshape(2, 3, 4)[0, :, [1, 2]]
    """
    parts = index_parts(key)
    result = indexing.get_item(x, parts)
    if not result.rank and not any(part is ... for part in parts):
        result = layout.copied(result)
        result.scalar = True
    elif not result.rank:
        result.scalar = False
    return result


def set_item(x: Tensor, key: object, value: object) -> None:
    """The value must broadcast to the shape that the index picks."""
    if x.scalar:
        fail("type", "a NumPy scalar cannot be assigned to", operand(x), raises="TypeError")
    if isinstance(key, Unknown) and key.kind is None:
        forget(x)
    parts = index_parts(key)
    if value is None and dtypes.is_float(x.dtype):
        value = float("nan")
    require_writable(x)
    if isinstance(value, Tensor):
        value.dialect.require_concrete(value, "NumPy")
    new = assigned(x, value)
    if isinstance(value, complex) and dtypes.kind(x.dtype) in "iuf":
        fail("dtype", f"a complex number cannot be assigned into {x.dtype}", operand(x), raises="TypeError")
    if isinstance(value, int | float) and dtypes.is_integer(x.dtype) and not any(isinstance(p, Tensor) for p in parts):
        low, high = integer_range(x.dtype)
        if not low - 1 < value < high + 1:
            fail("cast-value", f"{value} does not fit in {x.dtype}", operand(x))
    if (
        new.rank
        and len(parts) == x.rank
        and not any(isinstance(part, slice | Tensor | None) or part is ... for part in parts)
    ):
        named = operand(new, "the value")
        message = f"this place holds one element, and {named.name} is {new!r}"
        hints = ["older releases of NumPy took an array of one element: use its .item()"] * (new.count == 1)
        fail("assign-shape", message, named, hints=hints, raises="ValueError")
    mask = parts[0] if len(parts) == 1 else None
    if new.rank > 1 and isinstance(mask, Tensor) and mask.dtype == "bool" and mask.rank == x.rank:
        named = operand(new, "the value")
        message = f"a mask picks a flat list of elements, and {named.name} has {new.rank} axes"
        fail("assign-shape", message, named, raises="TypeError")
    if isinstance(value, list | tuple) and not any(isinstance(part, Tensor) for part in parts):
        # A list has no spare axes.
        require_stretch(new, indexing.select(x, parts).shape, "assign-shape", indexing.place_name())
    indexing.set_item(x, parts, new)


ROWS = [
    Row("Tensor.__getitem__", get_item),
    Row("Tensor.__setitem__", set_item),
]
