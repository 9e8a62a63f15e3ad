"""What the cells of a column hold, and what arithmetic and joining make of that."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from itertools import product
from math import isnan
from typing import TypeAlias

from tensorcli.dialects.companions.pandas.arrays import FILE_DTYPES, OPAQUE, TEXT
from tensorcli.lang.joining import scalar_kind
from tensorcli.values import Tensor, Unknown, dtypes, np
from tensorcli.values.open_tensor import FileDecides, OpenTensor

Cells: TypeAlias = str | None  # see `arrays`
_OF_PYTHON: dict[type | None, str] = {int: "int64", float: "float64", bool: "bool", str: TEXT}


class _Gapped(str):
    """A dtype of floats, in a column that has been seen to hold NaN."""


GAPPED = _Gapped("float64")


def has_gaps(value: object) -> bool:
    """Whether a table, an array or a number has been seen to hold NaN."""
    if isinstance(value, Tensor):
        data = value.data if value.dtype == GAPPED and value.has_data else None
        return value.dtype is GAPPED or (data is not None and bool(np.isnan(data).any()))
    kinds = value._kinds() if hasattr(value, "_kinds") else []
    return any(kind is GAPPED for kind in kinds) or (isinstance(value, float) and isnan(value))


def without_gaps(cells: Cells) -> Cells:
    return "float64" if cells is GAPPED else cells


def cells_of(value: object) -> Cells:
    """What a column holds that is made of an array, or of one value."""
    if has_gaps(value):
        return GAPPED
    if isinstance(value, OpenTensor) and isinstance(value.gap, FileDecides) and value.dialect.traits.plain_arrays:
        return TEXT if value.gap.text else one_of(value.dtypes)
    if isinstance(value, Tensor):
        return OPAQUE if value.dialect.name != "numpy" else TEXT if value.dtype == "string" else value.dtype
    return _OF_PYTHON.get(scalar_kind(value), OPAQUE)


def named(dtype: object) -> Cells:
    name = getattr(getattr(dtype, "host_type", dtype), "__name__", getattr(dtype, "name", dtype))
    name = {"int": "int64", "float": "float64", "str": TEXT, "string": TEXT, "category": None}.get(str(name), name)
    return name if name in (*dtypes.NAMES, TEXT, None) and isinstance(name, str | None) else OPAQUE


def one_of(choices: Iterable[Cells]) -> Cells:
    found = set(choices)
    if len(found) == 1:
        return found.pop()
    return None if found <= {None, *FILE_DTYPES} else TEXT if found <= {None, TEXT, *FILE_DTYPES} else OPAQUE


def _choices(cells: Cells) -> tuple[str, ...]:
    return FILE_DTYPES if cells is None else (cells,)


def common(columns: Iterable[Cells]) -> Cells:
    """The dtype of the one array that holds all the columns."""
    kinds = [OPAQUE if isinstance(own, Unknown) else own for own in columns]
    found = set(kinds)
    if any(kind is GAPPED for kind in kinds) and found <= set(FILE_DTYPES):
        return GAPPED
    if len(found) < 2:
        return found.pop() if found else "float64"
    if found & {OPAQUE, TEXT, "bool"}:
        return OPAQUE if OPAQUE in found else TEXT
    return one_of(np.result_type(*choice).name for choice in product(*map(_choices, found)))


def with_gaps(cells: Cells) -> Cells:
    """After some cells may have become NaN."""
    if cells in (None, TEXT, OPAQUE) or dtypes.is_float(str(cells)):
        return cells
    return None if cells == "int64" else OPAQUE


def combined(how: str, left: Cells, right: Cells | int | float) -> Cells:
    """`how` names an operator. A Python number yields to the dtype of the column, as in NumPy."""
    if {left, right} & {TEXT, OPAQUE}:
        return OPAQUE if OPAQUE in (left, right) else TEXT
    others = [right] if isinstance(right, int | float) else [np.ones(1, dtype) for dtype in _choices(right)]
    try:
        with np.errstate(all="ignore"):
            function = getattr(operator, f"__{how}__")
            cells = one_of(function(np.ones(1, own), other).dtype.name for own in _choices(left) for other in others)
    except (TypeError, ValueError, OverflowError):
        return OPAQUE
    by_zero = how in ("floordiv", "mod") and not (isinstance(right, int) and right)  # pandas then gives floats
    return with_gaps(cells) if by_zero else cells


def require_room(cells: Cells, value: object) -> None:
    if cells in FILE_DTYPES and (
        cells_of(value) == TEXT or (cells == "int64" and isinstance(value, float) and value % 1 > 0)
    ):
        Unknown(f"pandas 3 refuses this value in a column of {cells}").report()


def filled(cells: Cells, value: object) -> Cells:
    """After `value` is put in some of the cells."""
    kind = cells_of(value)
    if kind in FILE_DTYPES and cells not in (None, TEXT, OPAQUE) and dtypes.is_float(str(cells)):
        return GAPPED if kind is GAPPED == cells else without_gaps(cells)
    return one_of([None if cells == TEXT else cells, None if kind == TEXT else kind, *[None] * (cells == TEXT)])


def scalar(cells: Cells) -> Unknown:
    """One cell as a Python value."""
    kind = None if cells in (None, TEXT, OPAQUE) else {"f": float, "b": bool, "i": int}.get(dtypes.kind(str(cells)))
    return Unknown("it is a value of a table", kind)
