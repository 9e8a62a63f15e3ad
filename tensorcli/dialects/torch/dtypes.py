"""PyTorch's dtypes and constants."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import cache
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from tensorcli.binding.dtype_limits import Limits
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.dialects.torch.policy import POLICY, Defaults
from tensorcli.ops.promotion import promoted, torch_pair
from tensorcli.ops.types import DenseOrSparse, TensorOrNumber
from tensorcli.shapes import Size
from tensorcli.values import DType, Tensor, current, dtypes, fail


class TorchDType(DTypeObject):
    _type_name = "torch.dtype"
    _really_lacks = ("name",)

    def __init__(self, name: DType) -> None:
        kind = dtypes.kind(name)
        self.__dict__.update(name=name, itemsize=dtypes.itemsize(name), is_floating_point=kind == "f")
        self.__dict__.update(is_complex=kind == "c", is_signed=kind in "ifc")

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = DTypeObject.__hash__

    def __repr__(self) -> str:
        return f"torch.{self.name}"


dtype_object = cache(TorchDType)


def dtype_of(x: DenseOrSparse) -> TorchDType:
    """The type of the elements."""
    return dtype_object(x.dtype)


def result_type(tensor: TensorOrNumber, other: TensorOrNumber) -> TorchDType:
    """The dtype in which two operands meet."""
    return dtype_object(promoted(tensor, other))


def promote_types(type1: DType, type2: DType) -> TorchDType:
    """The smallest dtype that holds both."""
    return dtype_object(torch_pair(type1, type2))


def _limits(dtype: DType | None, floating: bool) -> Limits:
    """The range and precision of a dtype."""
    return Limits(dtype or POLICY.default_float, floating)


def default_dtype() -> TorchDType:
    """The dtype of Python's floats."""
    return dtype_object(POLICY.default_float)


def set_default_dtype(d: DType) -> None:
    """Sets the dtype of Python's floats."""
    if not dtypes.is_float(d):
        fail("dtype", f"the default dtype must be a float, not {d}", raises="TypeError")
    current().state(Defaults).float_dtype = d


def _is_kind(x: Tensor, kinds: str) -> bool:
    """Whether the dtype is of this kind."""
    return dtypes.kind(x.dtype) in kinds


def element_size(x: Tensor) -> int:
    """The bytes of one element."""
    return dtypes.itemsize(x.dtype)


def nbytes(x: Tensor) -> Size:
    """The bytes of all the elements."""
    return x.count * element_size(x)


def set_default_tensor_type(t: DType) -> None:
    """Sets the dtype of Python's floats."""
    set_default_dtype(t)


_OTHER_NAMES = {
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "float16": "half",
    "float32": "float",
    "float64": "double",
    "complex64": "cfloat",
    "complex128": "cdouble",
}


def _by_release(compare: Callable[[Any, Any], bool]) -> Any:
    def method(own: str, other: object) -> object:
        text = ".".join(map(str, other)) if isinstance(other, tuple) else other
        if not isinstance(text, str) or not re.fullmatch(r"\d+(\.\d+){0,2}", text):
            return compare(str(own), other)
        return compare(*([*map(int, side.split(".")), 0, 0][:3] for side in (own, text)))

    return method


class _Version(str):
    """It compares as a release does, with text or a tuple."""

    __slots__ = ()
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_by_release, (lt, le, gt, ge, eq, ne))
    __hash__ = str.__hash__


ROWS: list[Entry] = [
    *(Member(f"{name} {_OTHER_NAMES.get(name, '')}", dtype_object(name)) for name in dtypes.NAMES if name != "string"),
    Member("dtype", TorchDType),
    Member("pi", math.pi),
    Member("e", math.e),
    Member("inf", math.inf),
    Member("nan", math.nan),
    Member("newaxis", None),
    Member("__version__", _Version("2.13.0")),
    Property("Tensor.dtype", dtype_of),
    Property("Tensor.itemsize", element_size),
    Routine("Tensor.element_size", element_size),
    Property("Tensor.nbytes", nbytes),
    Routine("set_default_tensor_type", set_default_tensor_type),
    Routine("result_type", result_type),
    Routine("promote_types", promote_types),
    Routine("finfo", _limits, "type: dtype = None", floating=True),
    Routine("iinfo", _limits, "type: dtype", floating=False),
    Routine("get_default_dtype", default_dtype),
    Routine("set_default_dtype", set_default_dtype),
    Routine("is_floating_point Tensor.is_floating_point", _is_kind, "input: x", kinds="f"),
    Routine("is_signed Tensor.is_signed", _is_kind, "input: x", kinds="ifc"),
    Routine("is_complex Tensor.is_complex", _is_kind, "input: x", kinds="c"),
]
