"""Live values as the interpreter's. Only types that are known exactly are read, so none of the user's code runs."""

from __future__ import annotations

from math import prod
from typing import Any

from tensorcli.lang.frames import ABSENT, runtime
from tensorcli.values import Tensor, dtypes, from_array
from tensorcli.values.open_tensor import blank

MAX_ITEMS, MAX_DEPTH, MAX_VALUES = 64, 3, 4096

_TENSORS = {
    "numpy.ndarray": "numpy",
    "torch.Tensor": "torch",
    "torch.Parameter": "torch",
    "jaxlib.ArrayImpl": "jax",
    "tensorflow.EagerTensor": "tf",
    "tensorflow.ResourceVariable": "tf",
}


def converted(value: Any, depth: int = MAX_DEPTH) -> object:
    """ABSENT for what cannot be read. Call this within a run's context."""
    kind = type(value)
    name = f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}"
    if value is None or kind in (bool, int, float, str):
        return value
    if name in _TENSORS:
        return _tensor(value, _TENSORS[name])
    if name in ("numpy.int64", "numpy.int32", "numpy.float64"):
        return value.item()
    if (kind in (list, tuple, dict) or name == "torch.Size") and depth and len(value) <= MAX_ITEMS:
        items: list[Any] = [converted(item, depth - 1) for item in (value.items() if kind is dict else value)]
        if not any(item is ABSENT for item in items):
            return kind(items) if kind in (list, dict) else tuple(items)
    return ABSENT


def _tensor(value: Any, library: str) -> object:
    dtype = value.dtype.name if library != "torch" else str(value.dtype).removeprefix("torch.")
    dialect = runtime().host.dialect(library)
    is_odd = library == "torch" and (value.is_nested or str(value.layout) != "torch.strided")
    if dialect is None or dtype not in dtypes.NAMES or is_odd:
        return ABSENT
    tensor = blank(tuple(value.shape), dtype, dialect)
    if library == "torch" and not value.is_contiguous():
        tensor.strides = value.stride()
    elif prod(value.shape) <= MAX_VALUES and dtype != "bfloat16" and (library != "torch" or value.is_cpu):
        array = value.numpy(force=True) if library == "torch" else value.__array__()
        tensor = from_array(array.copy())
        tensor.dialect = dialect
    return tensor


def agree(live: object, followed: object) -> bool:
    """Whether following the cells gave what the notebook really holds, but for the values in tensors."""
    if isinstance(live, Tensor) and isinstance(followed, Tensor):
        return repr(live) == repr(followed) and live.dialect is followed.dialect
    if isinstance(live, dict) and isinstance(followed, dict):
        return agree(list(live.items()), list(dict.items(followed)))
    if isinstance(live, list | tuple) and isinstance(followed, list | tuple):
        return len(live) == len(followed) and all(map(agree, live, followed))
    return isinstance(followed, int | float | str | None) and live == followed
