"""JAX's arrays as Python objects, and the functions of jax.numpy that NumPy's rows do not fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Link, Member, Routine, Row
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import require_concrete
from tensorcli.dialects.numpy.dtypes import ScalarType
from tensorcli.dialects.numpy.objects import item
from tensorcli.ops import casts, creation, reshape, scalars, selection, sorting
from tensorcli.values import DType, Tensor, dtypes


class ArrayType(ScalarType):
    """`jnp.float32`: a dtype, and a function that gives an array of it."""

    def __call__(self, value: object = 0) -> Any:
        return resolve("jax.numpy.array")(value, self)

    def __repr__(self) -> str:
        return f"<class 'jax.numpy.{self.name}'>"


def _concrete(purpose: str, read: Callable[..., object]) -> Callable[..., object]:
    @wraps(read)
    def checked(*args: Any, **named: Any) -> object:
        require_concrete(args[0] if args else named["x"], purpose)
        return read(*args, **named)

    return checked


def astype(x: Tensor, dtype: DType | None) -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction."""
    return creation.owned(casts.converted(x, dtype or POLICY.default_float))


def sort(x: Tensor, axis: int | None, descending: bool, part: int) -> Tensor:
    """The shape is kept. Without an axis, the array is flattened first."""
    return sorting.sort(reshape.flatten(x) if axis is None else x, axis or 0, descending)[part]


def same_array(x: Tensor) -> Tensor:
    """The array itself."""
    return x


_SORT = "a: x, axis=-1, *, kind=None, order=None, stable: _ = True, descending=False"
_READERS = {"bool": "a condition", "int": "int()", "float": "float()", "index": "an index"}

ROWS: list[Entry] = [
    *(Member(name, ArrayType(name)) for name in dtypes.NAMES if name != "string"),
    Member("bool_", ArrayType("bool")),
    Link("ndarray", "jax.Array"),
    *(
        Routine(f"Tensor.__{name}__", _concrete(purpose, getattr(scalars, f"to_{name}")))
        for name, purpose in _READERS.items()
    ),
    Routine("Tensor.item", _concrete("item()", item)),
    Routine("Tensor.tolist", _concrete("tolist()", scalars.tolist)),
    Routine("Tensor.block_until_ready", same_array),
    Row("astype Tensor.astype", astype, "x, dtype, *, copy: _ = False"),
    Row("sort Tensor.sort", sort, _SORT, part=0),
    Row("argsort Tensor.argsort", sort, _SORT, part=1),
    Row("clip Tensor.clip", selection.clip, "arr: x, min: low = None, max: high = None"),
]
