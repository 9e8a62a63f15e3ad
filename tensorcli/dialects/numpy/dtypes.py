"""NumPy's dtypes, scalar types and constants."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

from tensorcli.binding.dtype_limits import Limits
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.dialects.numpy.policy import POLICY, scalar_classes
from tensorcli.ops.accepts import need_choice
from tensorcli.ops.promotion import numpy_pair
from tensorcli.ops.types import DenseOrSparse
from tensorcli.values import DType, Failure, NotFollowed, Object, Tensor, absent, dtypes, np, unsupported


class NumPyDType(DTypeObject):
    """What `x.dtype` gives."""

    _type_name = "numpy.dtype"

    def __init__(self, name: DType) -> None:
        self.__dict__.update(name=name, kind=dtypes.kind(name).replace("S", "U"), itemsize=dtypes.itemsize(name))

    @property
    def type(self) -> ScalarType:
        return scalar_type(self.name)

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and POLICY.to_dtype(other) == self.name
        except (Failure, NotFollowed):
            return False

    __hash__ = DTypeObject.__hash__

    def __repr__(self) -> str:
        return f"dtype('{self.name}')"

    def __str__(self) -> str:
        return self.name


class ScalarType(DTypeObject):
    """`np.float32`: a dtype, and a function that converts to it."""

    def __init__(self, name: DType) -> None:
        self.__dict__.update(name=name, _type_name=f"numpy.{name}", __name__=name)

    def __call__(self, value: object = 0) -> Any:
        result = resolve("numpy.array")(value, self)
        if isinstance(result, Tensor):
            result.scalar = not result.shape
        return result

    def __repr__(self) -> str:
        return f"<class 'numpy.{self.name}'>"


class AbstractType(Object):
    """`np.floating`, for `isinstance` and `issubdtype`."""

    def __init__(self, name: str) -> None:
        self.__dict__.update(_type_name=f"numpy.{name}")


scalar_type = cache(ScalarType)
dtype_object = cache(NumPyDType)


def dtype_of(x: DenseOrSparse) -> NumPyDType:
    """The type of the elements."""
    return dtype_object(x.dtype)


def named_dtype(dtype: DType) -> NumPyDType:
    """The dtype of that name."""
    return dtype_object(dtype)


def issubdtype(dtype: DType, kind: object) -> bool:
    """Whether a dtype is of a kind such as np.floating."""
    if isinstance(kind, AbstractType):
        return kind.__dict__["_type_name"] in scalar_classes(dtype)
    return dtype == POLICY.to_dtype(kind)


def result_type(*items: object) -> NumPyDType:
    """The dtype in which arrays, numbers and dtypes meet."""
    operands = [
        POLICY.to_tensor(item) if isinstance(item, Tensor | int | float) else absent((1,), POLICY.to_dtype(item))
        for item in items
    ]
    return dtype_object(POLICY.promote(*operands))


def promote_types(first: DType, second: DType) -> NumPyDType:
    """The smallest dtype that holds both."""
    return dtype_object(numpy_pair(first, second))


def can_cast(source: DType, to: DType, casting: Any = "safe") -> bool:
    """Whether NumPy converts one dtype to the other under a rule of casting."""
    need_choice(casting, "casting", "no", "equiv", "safe", "same_kind", "unsafe")
    if {source, to} & {"string", "bfloat16"}:
        unsupported("casting rules are supported for NumPy's numbers only")
    return bool(np.can_cast(source, to, casting))


def _limits(dtype: DType, floating: bool) -> Limits:
    """The range and precision of a dtype."""
    return Limits(dtype, floating, scalar_type(dtype) if floating else None)


def isscalar(value: object) -> bool:
    """Whether this is a number, and not an array."""
    from tensorcli.lang.joining import scalar_kind

    if isinstance(value, Tensor):
        return value.scalar
    if hasattr(value, "blocks") and scalar_kind(value) is None:
        raise value.blocks()
    return scalar_kind(value) is not None


def iterable(y: object) -> bool:
    """Whether a loop can run over this."""
    if isinstance(y, Tensor):
        return y.rank > 0
    if not isinstance(y, list | tuple | str | dict | set | range | int | float | None):
        unsupported("np.iterable is supported on arrays and plain Python values only")
    return not isinstance(y, int | float | None)


def _is_complex(x: Tensor, wanted: bool) -> bool:
    """Whether the dtype is, or is not, complex."""
    return (dtypes.kind(x.dtype) == "c") == wanted


def _boolean(value: bool) -> object:
    """A NumPy scalar."""
    return scalar_type("bool")(value)


_OTHER_NAMES = {
    "bool": "bool_",
    "int8": "byte",
    "uint8": "ubyte",
    "int16": "short",
    "int32": "intc",
    "int64": "int_ intp long longlong",
    "uint64": "uint",
    "float16": "half",
    "float32": "single",
    "float64": "double",
    "complex64": "csingle",
    "complex128": "cdouble",
}
_KINDS = "generic number integer signedinteger unsignedinteger inexact floating complexfloating"

ROWS: list[Entry] = [
    *(
        Member(f"{name} {_OTHER_NAMES.get(name, '')}", scalar_type(name))
        for name in dtypes.NAMES
        if name not in ("bfloat16", "string")
    ),
    # NumPy 2 has dropped these names, but programs that use them were written for a NumPy that had them.
    Member("float float_", scalar_type("float64")),
    Member("int", scalar_type("int64")),
    Member("str_", scalar_type("string")),
    *(Member(name, AbstractType(name)) for name in _KINDS.split()),
    Member("pi", math.pi),
    Member("e", math.e),
    Member("euler_gamma", 0.5772156649015329),
    Member("inf Inf infty", math.inf),
    Member("nan NaN", math.nan),
    Member("newaxis", None),
    Member("__version__", "2.4.0"),
    Property("Tensor.dtype", dtype_of),
    Routine("dtype", named_dtype),
    Routine("issubdtype", issubdtype),
    Routine("result_type", result_type),
    Routine("promote_types", promote_types),
    Routine("can_cast", can_cast, "from_: source, to, casting='safe'"),
    Routine("finfo", _limits, "dtype", floating=True),
    Routine("iinfo", _limits, "int_type: dtype", floating=False),
    Routine("isscalar", isscalar),
    Routine("iterable", iterable),
    Routine("iscomplexobj", _is_complex, "x", wanted=True),
    Routine("isrealobj", _is_complex, "x", wanted=False),
    Property("True_", _boolean, "", value=True),
    Property("False_", _boolean, "", value=False),
]
