"""Tensors made of Python numbers alone. `check` computes one only when it is read, and so may need no NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.shapes import Shape, Size, all_known
from tensorcli.values import dtypes
from tensorcli.values.building import absent, build, why_absent
from tensorcli.values.context import current
from tensorcli.values.dtypes import DType
from tensorcli.values.lazy import np
from tensorcli.values.tensor import Storage, Tensor


class _Waiting(Storage):
    """It has no `array` until that is asked for, which any read or write does."""

    __slots__ = ("dtype", "ends", "kernel")

    def __init__(self, kernel: Callable[[], Any], dtype: DType, ends: tuple[int, int] | None) -> None:
        super().__init__(None)
        del self.array
        self.kernel: Callable[[], Any] | None = kernel
        self.dtype, self.ends = dtype, ends

    def __getattr__(self, name: str) -> Any:
        if name != "array" or self.kernel is None:
            raise AttributeError(name)
        with np.errstate(all="ignore"):
            self.array = array = dtypes.stored(self.kernel(), self.dtype)
        self.kernel = self.ends = None
        self._owner.live_bytes += array.nbytes
        return array

    def __del__(self) -> None:
        if self.kernel is None:
            super().__del__()


def constant(
    shape: Sequence[Size], dtype: DType, kernel: Callable[[], Any], ends: tuple[int, int] | None = None
) -> Tensor:
    """As `build`, for a kernel that cannot fail and holds nothing mutable. `ends` are its least and greatest value."""
    if not current().shapes_only or dtype == "string" or why_absent(shape, dtype) is not None:
        return build(shape, dtype, kernel)
    result = absent(shape, dtype)
    result.storage = _Waiting(kernel, dtype, ends if dtype == "int64" else None)
    return result


def reshaped(x: Tensor, shape: Shape) -> Tensor | None:
    """A view that waits as `x` does, if it does. Any other kind of view computes it, so `x` is all of its storage."""
    if kernel_of(x) is None or not all_known(shape) or 0 in shape or x.symbols is not None or x.draws is not None:
        return None
    result, storage = absent(shape, x.dtype), x.storage
    del result.array
    result.storage, result.viewed = storage, x if x.viewed is None else x.viewed
    result.make_view = lambda: np.asarray(storage.array).reshape(shape)
    return result


def kernel_of(x: Tensor) -> Callable[[], Any] | None:
    """What will compute `x`, if it waits."""
    return x.storage.kernel if x.has_data and isinstance(x.storage, _Waiting) else None


def is_within(x: Tensor, low: int, end: int) -> bool:
    """Whether each element is known, without being computed, to be at least `low` and below `end`."""
    ends = x.storage.ends if x.has_data and isinstance(x.storage, _Waiting) else None
    return ends is not None and low <= ends[0] and ends[1] < end
