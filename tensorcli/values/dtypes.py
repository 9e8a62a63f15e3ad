"""Element types, by name."""

from __future__ import annotations

from typing import Any, TypeAlias

from tensorcli.values.lazy import Array, np

DType: TypeAlias = str

# name: (kind, bytes). Kinds are NumPy's, with "S" for text of any length.
_FACTS = {
    "bool": ("b", 1),
    **{f"int{8 * size}": ("i", size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}": ("u", size) for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": ("f", size) for size in (2, 4, 8)},
    "bfloat16": ("f", 2),
    "complex64": ("c", 8),
    "complex128": ("c", 16),
    "string": ("S", 8),
}
NAMES = tuple(_FACTS)
KEY = "key<fry>"  # a random key, which never has values and which no program can name
_FACTS[KEY] = ("k", 8)


def kind(dtype: DType) -> str:
    return _FACTS[dtype][0]


def itemsize(dtype: DType) -> int:
    return _FACTS[dtype][1]


def is_float(dtype: DType) -> bool:
    return _FACTS[dtype][0] == "f"


def is_integer(dtype: DType) -> bool:
    return _FACTS[dtype][0] in "iu"


def is_inexact(dtype: DType) -> bool:
    return _FACTS[dtype][0] in "fc"


def of_array(array: Array) -> DType:
    return "string" if array.dtype.kind in "OSU" else str(array.dtype.name)


def stored(values: Any, dtype: DType) -> Array:
    """`values` as the array that holds `dtype`: text as Python strings, bfloat16 as rounded float32."""
    if dtype != "bfloat16":
        return np.asarray(values).astype(object if dtype == "string" else dtype, copy=False)
    bits = np.asarray(values).astype(np.float32).view(np.uint32)
    return np.asarray((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
