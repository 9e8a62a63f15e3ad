"""JAX's arrays as Python objects, and the functions of jax.numpy that NumPy's rows do not fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Link, Member, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import require_concrete
from tensorcli.dialects.numpy import series
from tensorcli.dialects.numpy.dtypes import ScalarType
from tensorcli.dialects.numpy.objects import item
from tensorcli.ops import casts, creation, reshape, scalars, selection, sorting, split
from tensorcli.ops.axes import axis_of
from tensorcli.ops.elementwise import unary
from tensorcli.ops.literals import items_of
from tensorcli.ops.scans import accumulator
from tensorcli.shapes import shape_text, size_text
from tensorcli.values import DType, Tensor, dtypes, fail, operand, requires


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


def split_at(x: Tensor, pieces: object, axis: int, is_even: bool) -> list[Tensor]:
    """So many pieces, or those between the cuts given, which must be in order and within the axis."""
    if items_of(pieces) is None and not getattr(pieces, "shape", None):
        return (split.split_equally if is_even else split.split_evenly)(x, to_size(POLICY, pieces, "a count"), axis)
    cuts, size = to_shape(POLICY, pieces, "the cuts"), x.shape[axis_of(x, axis)]
    for before, after in pairwise((0, *cuts, size)):
        if not requires(before, "<=", after):
            message = f"the cuts must rise from 0 to {size_text(size)}, and are {shape_text(cuts)}"
            fail("split-size", message, operand(x), clash=Clash(before, after, "at-most"), raises="ValueError")
    return split.split_at(x, cuts, axis)


def _as_array(compare: Callable[..., object]) -> Callable[..., Tensor]:
    @wraps(compare)
    def answer(**named: object) -> Tensor:
        return POLICY.to_tensor(compare(**named))

    return answer


def convolve(a: Tensor, v: Tensor, mode: str, name: str) -> Tensor:
    """As in NumPy, but integers give floats."""
    dtype = met if dtypes.is_inexact(met := POLICY.promote(a, v)) else POLICY.default_float
    return series.convolve(casts.cast(a, dtype), casts.cast(v, dtype), mode, name)


def _kept(x: Tensor, op: str) -> DType:
    return POLICY.default_int if x.dtype == "bool" else x.dtype


def same_array(x: Tensor) -> Tensor:
    """The array itself."""
    return x


_SORT = "a: x, axis=-1, *, kind=None, order=None, stable: _ = True, descending=False"
_SPLIT = "ary: x, indices_or_sections: pieces, axis=0"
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
    Row("split", split_at, _SPLIT, is_even=True),
    Row("array_split", split_at, _SPLIT, is_even=False),
    Row("cumsum Tensor.cumsum", accumulator("cumsum", "add", _kept, True), "a: x, axis=None, dtype=None"),
    Row("cumprod Tensor.cumprod", accumulator("cumprod", "multiply", _kept, True), "a: x, axis=None, dtype=None"),
    Row("convolve", convolve, "a, v, mode='full'", name="convolve"),
    Row("correlate", convolve, "a, v, mode='valid'", name="correlate"),
    Row("reciprocal", unary("reciprocal", None, "ratio")),
    Row("allclose", _as_array(selection.allclose), "a: x, b: y, rtol=1e-05, atol=1e-08, equal_nan=False"),
    Row("array_equal", _as_array(selection.array_equal), "a1: x, a2: y, equal_nan=False"),
    Row("clip Tensor.clip", selection.clip, "arr: x, min: low = None, max: high = None"),
]
