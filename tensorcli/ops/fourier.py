"""Discrete Fourier transforms, and the windows that taper their frames."""

from __future__ import annotations

from typing import Any

from tensorcli.ops.accepts import need_at_least, need_choice, need_kind, real_part
from tensorcli.ops.axes import axes_of, axis_of
from tensorcli.ops.linalg import complex_dtype
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, larger
from tensorcli.values import DType, Tensor, build, current, dtypes, fail, np, unsupported
from tensorcli.values.traits import traits


def transform(x: Tensor, lengths: Shape | None, axes: Axes, norm: Any, name: str) -> Tensor:
    """`name` is fft, ifft, rfft or irfft. The last of `axes` is the one that a real transform halves."""
    need_choice(norm, "norm", None, "backward", "ortho", "forward")
    need_kind(x, "biuf" if name == "rfft" else "biufc", name)
    if traits().runs_on_devices and x.dtype in ("float16", "bfloat16"):
        unsupported(f"a transform of {x.dtype} depends on the device")
    if not axes or len({axis_of(x, axis) for axis in axes}) < len(axes):
        unsupported("a transform over no axis, or twice over one, is not supported")
    if x.count == 0 and traits().runs_on_devices:
        unsupported("a transform of an empty tensor depends on the backend")
    axes = axes_of(x, axes)
    if lengths is None:
        lengths = tuple(x.shape[axis] for axis in axes)
        lengths = (*lengths[:-1], 2 * (lengths[-1] - 1)) if name == "irfft" else lengths
    elif -1 in lengths and len(axes) > 1:
        unsupported("a length of -1 is not supported in a transform")
    if len(lengths) != len(axes):
        fail("arguments", f"there are {len(lengths)} lengths for {len(axes)} axes", raises="ValueError")
    for length in lengths:
        need_at_least(length, 1, "the length of a transform")
    sizes = dict(zip(axes, lengths)) | ({axes[-1]: lengths[-1] // 2 + 1} if name == "rfft" else {})
    dtype = complex_dtype(x.dtype if dtypes.is_inexact(x.dtype) else current().dialect.default_float)
    shape = [sizes.get(axis, size) for axis, size in enumerate(x.shape)]
    result: DType = real_part(dtype) if name == "irfft" else dtype
    if name == "irfft" and x.dtype == "float16" and len(axes) == 1:  # no complex array stands between
        result = x.dtype
    return build(shape, result, lambda a: getattr(np.fft, f"{name}n")(a, lengths, axes, norm), x)


def along_one(x: Tensor, n: Size | None, axis: int, norm: str | None, name: str) -> Tensor:
    """The axis becomes n long, or stays. rfft keeps n // 2 + 1 of it, and irfft undoes that.

    >>> np.fft.rfft([0., 1., 0., -1.])
    """
    return transform(x, None if n is None else (n,), (axis,), norm, name)


def along_many(x: Tensor, s: Shape | None, axes: Axes | None, norm: str | None, name: str) -> Tensor:
    """The axes take the lengths s, or stay. A real transform halves the last of them, or doubles it back."""
    return transform(x, s, tuple(range(-(x.rank if s is None else len(s)), 0)) if axes is None else axes, norm, name)


def shift(x: Tensor, axes: Axes | None, name: str) -> Tensor:
    """The shape stays, and the zero frequency moves to the middle, or back."""
    if axes == () or (axes is None and not x.rank):
        unsupported("shifting over no axis is not supported")
    along = [axes_of(x, (axis,))[0] for axis in (range(x.rank) if axes is None else axes)]
    return build(x.shape, x.dtype, lambda a: getattr(np.fft, name)(a, along), x)


def frequencies(n: Size, d: float, name: str, dtype: DType | None = None) -> Tensor:
    """A vector of n, or for rfftfreq of n // 2 + 1."""
    need_at_least(n, 1, "n")
    shape = (n // 2 + 1 if name == "rfftfreq" else n,)
    return build(shape, dtype or current().dialect.default_float, lambda: getattr(np.fft, name)(n) / d)


def window(length: Size, name: str, periodic: bool = False, dtype: DType | None = None) -> Tensor:
    """A vector of the given length, which rises to 1 in the middle."""
    if not traits().negative_window_is_empty:
        need_at_least(length, 0, "the length of a window")
    count: Any = larger(length, 0)

    def kernel() -> Any:
        # A periodic window is the start of a longer one. TensorFlow makes only those of even length so.
        longer = periodic and count > 1 and (traits().odd_periodic_windows or not count % 2)
        return getattr(np, name)(count + longer)[:count]

    return build((count,), dtype or current().dialect.default_float, kernel)
