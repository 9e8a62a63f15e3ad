"""JAX's dtypes: 32 bits unless 64 are enabled, and weak types, which yield as Python's numbers do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from tensorcli.ops.promotion import category, is_number, numpy_pair
from tensorcli.values import DType, Object, Tensor, current, dtypes, unsupported

NARROW = {"float64": "float32", "int64": "int32", "uint64": "uint32", "complex128": "complex64"}


class Config(Object):
    x64 = False


def canonical(dtype: DType) -> DType:
    return dtype if dtype not in NARROW or current().state(Config).x64 else NARROW[dtype]


def weakness(x: Tensor) -> bool | None:
    """None if it is not known."""
    return x.dtype != "bool" if is_number(x) else vars(x).get("weak", False)


def set_weakness(x: Tensor, weak: bool | None) -> Tensor:
    vars(x)["weak"] = weak
    return x


def _pair(first: DType, second: DType) -> DType:
    low, high = sorted((first, second), key=category)
    return high if category(low) < 2 <= category(high) else numpy_pair(low, high)


def _join(operands: Sequence[Tensor], yielding: tuple[bool | None, ...]) -> DType:
    dtype = reduce(_pair, (x.dtype for x in operands if weakness(x) not in yielding), "bool")
    weak = max((x.dtype for x in operands if weakness(x) in yielding), key=category, default="bool")
    if category(weak) > category(dtype):
        dtype = numpy_pair(dtype, "complex64") if dtypes.is_float(dtype) else weak
    return canonical(dtype)


def promote(operands: Sequence[Tensor]) -> DType:
    if {x.dtype for x in operands} == {dtypes.KEY}:
        return dtypes.KEY
    dtype = _join(operands, (True,))
    if any(weakness(x) is None for x in operands) and dtype != _join(operands, (True, None)):
        unsupported("whether this array is weakly typed is not known", "give it a dtype with .astype")
    return dtype


def joined_weakness(tensors: Sequence[Tensor], numbers: Sequence[object]) -> bool | None:
    """Whether these meet in a weak type."""
    firm = max((category(x.dtype) for x in tensors if weakness(x) is False), default=0)
    kinds = [3 if isinstance(n, complex) else 2 if isinstance(n, float) else 1 for n in numbers if type(n) is not bool]
    if max([*kinds, *(category(x.dtype) for x in tensors if weakness(x))], default=0) > firm:
        return True if all(weakness(x) is not None for x in tensors) else None
    return None if any(weakness(x) is None and category(x.dtype) > firm for x in tensors) else False
