"""TensorFlow's dtypes and constants."""

from __future__ import annotations

from functools import cache

from tensorcli.binding.dtype_limits import Limits
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.ops.promotion import real_of
from tensorcli.ops.types import DenseOrSparse
from tensorcli.values import DType, dtypes


class TensorFlowDType(DTypeObject):
    _type_name = "tensorflow.DType"

    def __init__(self, name: DType) -> None:
        kind = dtypes.kind(name)
        self.__dict__.update(name=name, size=dtypes.itemsize(name), base_dtype=self, is_floating=kind == "f")
        self.__dict__.update(is_integer=kind in "iu", is_unsigned=kind == "u", is_bool=kind == "b")
        self.__dict__.update(is_complex=kind == "c", is_numeric=kind in "iufc")

    @property
    def as_numpy_dtype(self) -> object:
        return resolve(f"numpy.{self.name}")

    @property
    def real_dtype(self) -> TensorFlowDType:
        return dtype_object(real_of(self.name))

    @property
    def min(self) -> object:
        return vars(Limits(self.name, dtypes.is_float(self.name)))["min"]

    @property
    def max(self) -> object:
        return vars(Limits(self.name, dtypes.is_float(self.name)))["max"]

    def is_compatible_with(self, other: object) -> bool:
        return self == other

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


dtype_object = cache(TensorFlowDType)


def dtype_of(x: DenseOrSparse) -> TensorFlowDType:
    """The type of the elements."""
    return dtype_object(x.dtype)


def as_dtype(type_value: DType) -> TensorFlowDType:
    """The dtype of that name."""
    return dtype_object(type_value)


ROWS: list[Entry] = [
    *(Member(f"{name} dtypes.{name}", dtype_object(name)) for name in dtypes.NAMES),
    Member("half dtypes.half", dtype_object("float16")),
    Member("double dtypes.double", dtype_object("float64")),
    Member("DType dtypes.DType", TensorFlowDType),
    Member("newaxis", None),
    Property("Tensor.dtype", dtype_of),
    Routine("as_dtype dtypes.as_dtype", as_dtype),
]
