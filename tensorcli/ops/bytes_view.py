"""Reading a tensor's bytes as another dtype."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.layout import alias, is_packed
from tensorcli.shapes import Shape, size_text
from tensorcli.values import DType, Tensor, build, dtypes, fail, np, operand, requires, unsupported


def recast(x: Tensor, shape: Shape, dtype: DType) -> Tensor:
    """A copy of the bytes of `x`, which are known to fill `shape`."""
    if {x.dtype, dtype} & {"string", "bfloat16", "bool"}:
        unsupported(f"reading the bytes of {x.dtype} as {dtype} is not supported")
    return build(shape, dtype, lambda a: np.frombuffer(a.tobytes(), dtype).reshape(shape), x)


def view_as_dtype(x: Tensor, dtype: DType | None = None) -> Tensor:
    """The same bytes as another dtype. The last axis grows or shrinks by the ratio of the element sizes."""
    if dtype is None or dtype == x.dtype:
        return alias(x, x.shape, lambda a: a[...], x.strides)
    old, new, shape = dtypes.itemsize(x.dtype), dtypes.itemsize(dtype), x.shape
    if old != new:
        named = operand(x)
        if not x.rank:
            fail("rank", f"{named.name} is a scalar of {x.dtype}, and {dtype} has another size", named)
        if not is_packed(x) or x.count == 0:
            unsupported("viewing as a dtype of another size is supported only on contiguous elements")
        row = x.shape[-1] * old
        if not requires(new, "divides", row):
            message = f"the last axis of {named.name} has {size_text(row)} bytes, and each {dtype} takes {new}"
            figure = Axes(named, x.rank - 1, f"must hold a multiple of {new} bytes")
            fail("reshape-size", message, named, figure=figure, clash=Clash(new, row, "divides"), raises="ValueError")
        shape = (*x.shape[:-1], row // new)
    result = recast(x, shape, dtype)
    result.storage.base = x
    return result
