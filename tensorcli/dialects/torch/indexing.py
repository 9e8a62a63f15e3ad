"""PyTorch: indexing and item assignment."""

from __future__ import annotations

from typing import TypeGuard

from tensorcli.binding.positions import assigned, bad_index, index_part
from tensorcli.binding.rows import Row
from tensorcli.ops import indexing, layout
from tensorcli.ops.creation import require_number_fits
from tensorcli.ops.elementwise import require_apart
from tensorcli.ops.indexing import Part
from tensorcli.shapes import less
from tensorcli.values import Tensor, Unknown, build, dtypes, fail, forget, operand, unsupported

# PyTorch reads a list that is shorter than this, and holds more than integers, as a tuple.
LIST_AS_TUPLE = 32


def _is_byte_mask(item: object) -> TypeGuard[Tensor]:
    return isinstance(item, Tensor) and item.dtype == "uint8" and not item.scalar


def _part(item: object) -> Part:
    if isinstance(item, list) and item and all(isinstance(inner, float) for inner in item):
        item = [int(inner) for inner in item]
    if isinstance(item, Tensor) and item.dialect.name != "torch" and item.rank and dtypes.is_float(item.dtype):
        return build(item.shape, "int64", lambda a: a, item)
    if _is_byte_mask(item):
        return build(item.shape, "bool", lambda a: a, item)
    part = index_part(item)
    if isinstance(part, Tensor) and part.dialect.name == "torch" and part.dtype not in ("bool", "int32", "int64"):
        bad_index(part, "int64, int32 or bool")
    if isinstance(part, slice) and part.step is not None and less(part.step, 0):
        hint = "torch.flip(x, [axis]) reverses an axis; NumPy and TensorFlow take negative steps"
        fail("value", f"the step of a slice must be positive, not {part.step}", hints=[hint], raises="ValueError")
    return part


def _nests(item: object) -> bool:
    return (
        item is None
        or item is ...
        or isinstance(item, list | tuple | slice)
        or (isinstance(item, Tensor) and not item.scalar)
    )


def index_parts(key: object) -> list[Part]:
    if isinstance(key, list) and len(key) < LIST_AS_TUPLE and any(map(_nests, key)):
        key = tuple(key)
    parts = [_part(item) for item in (key if isinstance(key, tuple) else (key,))]
    if sum(part is ... for part in parts) > 1:
        unsupported("an index with more than one ellipsis is not supported")
    return parts


def get_item(x: Tensor, key: object) -> Tensor:
    """An integer drops its axis, a slice cuts it, None adds one; index tensors broadcast together.

    >>> torch.arange(24).reshape(2, 3, 4)[0, :, [1, 2]]
    """
    return indexing.get_item(x, index_parts(key), integers_first=True)


def require_dtype(x: Tensor, value: Tensor, role: str = "the value") -> None:
    if value.dtype != x.dtype:
        target, given = operand(x), operand(value, role)
        message = f"{target.name} is {x.dtype} and {given.name} is {value.dtype}, and here they must be the same"
        fail("dtype", message, target, given)


def _is_assignable(value: Tensor) -> bool:
    """Of NumPy's values, only those that are Python numbers too."""
    return value.dialect.name == "torch" or (not value.rank and value.dtype not in ("float16", "float32"))


def decline_byte_fill(key: object, value: object) -> None:
    """PyTorch still indexes with a uint8 mask, but no longer writes a single value through one."""
    items = key if isinstance(key, tuple | list) else (key,)
    if any(map(_is_byte_mask, items)) and (not isinstance(value, Tensor) or value.count == 1):
        unsupported("writing one value through a uint8 mask is not supported", "use a bool mask")


def set_item(x: Tensor, key: object, value: object) -> None:
    """The value must broadcast to the shape that the index picks."""
    decline_byte_fill(key, value)
    if isinstance(key, Unknown) and key.kind is None:
        forget(x)
    parts = index_parts(key)
    if isinstance(value, list | tuple) or (isinstance(value, Tensor) and not _is_assignable(value)):
        what = f"NumPy's {value!r}" if isinstance(value, Tensor) else "a list"
        fail(
            "argument-type",
            f"{what} cannot be assigned into a tensor",
            hints=["convert it with torch.tensor"],
            raises="TypeError",
        )
    new = assigned(x, value)
    if isinstance(value, int | float) and dtypes.is_integer(x.dtype):
        require_number_fits(value, x.dtype)
    advanced = [part for part in parts if isinstance(part, Tensor)]
    fills = new.count == 1 and len(advanced) == 1 and advanced[0].dtype == "bool"
    if advanced and isinstance(value, Tensor) and value.dialect is x.dialect and not fills:
        require_dtype(x, new)
    if not advanced and layout.overlaps(x) and layout.overlaps(indexing.select(x, parts).basic):
        forget(x)
        unsupported("assigning into an expanded tensor is not supported", "its elements share memory: clone() it first")
    if not advanced and new.storage is x.storage:
        place = indexing.select(x, parts).basic
        if place.shape == new.shape:  # a value that has to be stretched is not checked
            require_apart(place, new)
    indexing.set_item(x, parts, new, integers_first=True)


ROWS = [
    Row("Tensor.__getitem__", get_item, note="Integers apply before index tensors, and a step must be positive."),
    Row("Tensor.__setitem__", set_item),
]
