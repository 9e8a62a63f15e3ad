"""JAX's indexing: positions out of range are clamped in silence, and `.at[]` writes to a copy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.positions import index_part
from tensorcli.binding.rows import Entry, Property, Row
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import require_concrete, traces_of
from tensorcli.dialects.numpy.gathering import take as numpy_take
from tensorcli.ops import casts, gather, indexing, reshape
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.indexing import Part
from tensorcli.ops.promotion import category
from tensorcli.shapes import Expr
from tensorcli.values import Failure, Object, Tensor, absent, build, current, dtypes, fail, np, operand, unsupported


def _parts(key: object) -> list[Part]:
    if isinstance(key, list):
        hints = ["convert it with jnp.array(...)"]
        fail("index-type", "JAX does not take a list as an index", hints=hints, raises="TypeError")
    parts = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, Tensor) and item.dtype == "bool":
            require_concrete(item, "a mask")
        if isinstance(item, bool) or (isinstance(item, Tensor) and item.dtype == "bool" and not item.rank):
            unsupported("one boolean is not supported as an index")
        is_traced = isinstance(item, Tensor) and traces_of(item) and dtypes.is_integer(item.dtype)
        parts.append(item if is_traced else index_part(item))
    return parts


def _clamped(x: Tensor, parts: list[Part]) -> Iterator[Part]:
    def clamp(size: Any, at: Any) -> Any:
        return np.clip(np.where(at < 0, at + size, at), 0, size - 1)

    axis = 0
    for part in parts:
        if isinstance(part, Tensor) and part.dtype != "bool":
            yield build(part.shape, "int64", partial(clamp, x.shape[axis]), part)
        elif isinstance(part, int | Expr):
            yield int(clamp(x.shape[axis], part)) if isinstance(x.shape[axis] + part, int) else absent((), "int64")
        else:
            yield part
        axis += x.rank - sum(map(indexing.width_of, parts)) if part is ... else indexing.width_of(part)


def forgiven(x: Tensor, outcome: str, strict: Callable[[], Tensor], lenient: Callable[[], Tensor]) -> Tensor:
    """Where NumPy refuses a position, JAX goes on with `lenient`, so the error is a warning."""
    try:
        return strict()
    except Failure as failure:
        found = failure.diagnostic
        if found.code != "index-range":
            raise
        if 0 in x.shape:
            unsupported("indexing an empty array is not supported")
        found.severity, found.code = "warning", "clamped-index"
        found.hints = [f"JAX raises no error: {outcome}"]
        result = lenient()
        current().emit(found)
        return result


def get_item(x: Tensor, key: object) -> Tensor:
    """As in NumPy, but a position out of range reads the nearest element.

    >>> jnp.arange(24).reshape(2, 3, 4)[0, :, 1:3]
    """
    parts = _parts(key)
    read = partial(indexing.get_item, x)
    return forgiven(x, "it reads the nearest element", lambda: read(parts), lambda: read([*_clamped(x, parts)]))


def set_item(x: Tensor, key: object, value: object) -> NoReturn:
    """JAX's arrays cannot be changed."""
    named = operand(x)
    hints = ["make a changed copy, as in x = x.at[i].set(value)"]
    fail("immutable", f"{named.name} is a JAX array, which cannot be changed", named, hints=hints, raises="TypeError")


def updated(x: Tensor, key: object, values: object, how: str) -> Tensor:
    """A copy in which the values, which broadcast to what the index picks, are set or combined."""
    parts, new = _parts(key), to_tensor(POLICY, values, "values")
    if category(new.dtype) > category(x.dtype) or (how != "set" and x.dtype == "bool"):
        unsupported(f"writing {new.dtype} into {x.dtype} is not supported")

    def written(parts: list[Part], is_known: bool) -> Tensor:
        if 0 in (place := indexing.select(x, parts).shape):  # JAX does not look at the values then
            return casts.copy(x)
        require_stretch(new, place, "assign-shape", "the place")
        if not is_known:
            return absent(x.shape, x.dtype)
        result = casts.copy(x)
        indexing.set_item(result, parts, casts.cast(new, x.dtype), accumulate=how == "add")
        return result

    strict = partial(written, parts, how in ("set", "add"))
    return forgiven(x, "it drops that update", strict, lambda: written([*_clamped(x, parts)], False))


def _update(how: str) -> Callable[..., object]:
    signature = "x, key, values, *, indices_are_sorted: _ = False, unique_indices: _ = False"
    op = POLICY.op(f"jnp.ndarray.at.{how}", Row("", updated, signature, how=how))
    return lambda place, /, *args, **kwargs: op(place._x, place._key, *args, **kwargs)


class Place(Object):
    """`x.at[key]`."""

    def __init__(self, x: Tensor, key: object) -> None:
        self.__dict__.update(_x=x, _key=key)

    set, add, subtract, multiply, divide, min, max = map(
        _update, ("set", "add", "subtract", "multiply", "divide", "min", "max")
    )


class At(Object):
    def __init__(self, x: Tensor) -> None:
        self.__dict__.update(_x=x)

    def __getitem__(self, key: object) -> Place:
        return Place(self.__dict__["_x"], key)


def at(x: Tensor) -> At:
    """`x.at[index].set(values)` gives a changed copy, as do add, subtract, multiply, divide, min and max."""
    return At(x)


def take(x: Tensor, indices: Tensor, axis: int | None, mode: str | None, along: bool) -> Tensor:
    """The indices pick along one axis, or among all the elements. A position out of range gives NaN."""
    if mode in ("clip", "wrap") and not along and x.rank and 0 not in x.shape:
        return numpy_take(x, indices, axis, mode=mode)
    if mode not in (None, "fill"):
        unsupported(f"the mode {mode} is not supported here")
    read = partial(gather.take_along if along else gather.take, reshape.flatten(x) if axis is None else x)
    blind = absent(indices.shape, indices.dtype)
    return forgiven(x, "it gives NaN there", lambda: read(indices, axis or 0), lambda: read(blind, axis or 0))


ROWS: list[Entry] = [
    Row("Tensor.__getitem__", get_item),
    Row("Tensor.__setitem__", set_item),
    Property("Tensor.at", at),
    Row("take Tensor.take", take, "a: x, indices, axis=None, *, mode=None", along=False),
    Row("take_along_axis", take, "arr: x, indices, axis=-1, mode=None", along=True),
]
