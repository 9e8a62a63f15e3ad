"""The arrays of tables, whose shape is known and whose dtype a file may decide."""

from __future__ import annotations

from typing import Any

from tensorcli.dialects.companions.models import array
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.shapes import Shape
from tensorcli.values import DType, OpenList, Unknown
from tensorcli.values.open_tensor import FileDecides, open_tensor

# What a column holds is a dtype, one of these two, or None for whatever an unread file gives.
TEXT = "text"  # single values, not all of which are numbers
OPAQUE = "opaque"  # anything, arrays included
FILE_DTYPES = ("float64", "int64")


def array_of(shape: Shape, dtype: DType | None) -> Any:
    """A NumPy array without values."""
    if dtype == OPAQUE or isinstance(dtype, Unknown):  # as after a branch that changed it
        return Unknown("what the cells of this table hold is not known", shape=shape or None)
    if dtype not in (None, TEXT):
        return array(shape, dtype)
    gap = FileDecides(text=dtype == TEXT)
    return open_tensor(gap, POLICY, FILE_DTYPES, shape) if shape else Unknown(gap)


def values_of(value: Any) -> Any:
    """The array of a table. Anything else is left as it is."""
    return value._values() if hasattr(type(value), "_values") else value


def with_arrays(nest: Any) -> Any:
    """`nest` with the array of each table in its place."""
    if isinstance(nest, OpenList):
        return OpenList(nest._count, with_arrays(nest.sample))
    if type(nest) is dict:
        return {key: with_arrays(part) for key, part in nest.items()}
    return type(nest)(map(with_arrays, nest)) if type(nest) in (list, tuple) else values_of(nest)


def holds_table(nest: object) -> bool:
    if isinstance(nest, list | tuple | dict):
        return any(map(holds_table, nest.values() if isinstance(nest, dict) else nest))
    return holds_table(nest.sample) if isinstance(nest, OpenList) else hasattr(type(nest), "_values")
