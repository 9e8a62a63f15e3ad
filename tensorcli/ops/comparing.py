"""The assertions of the frameworks' testing modules."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import Tensor, dtypes, fail, np, operand, require_equal


def same_shape(x: Tensor, y: Tensor, rule: str, raises: str | None = None) -> Shape:
    """The one shape that both must have. `rule` says why."""
    sizes = [require_equal(left, right) for left, right in zip(x.shape, y.shape)]
    bad = [axis for axis, size in enumerate(sizes) if size is None]
    if bad or x.rank != y.rank:
        first, second = operand(x, "the first"), operand(y, "the other")
        fail(
            "shape-mismatch",
            f"{rule}: {first.name} is {shape_text(x.shape)} and {second.name} is {shape_text(y.shape)}",
            first,
            second,
            figure=Comparison(first, second, bad, rule),
            clash=Clash(x.shape[bad[0]], y.shape[bad[0]]) if bad else None,
            raises=raises,
        )
    return tuple(size for size in sizes if size is not None)


def assert_close(x: Tensor, y: Tensor, rtol: float = 0, atol: float = 0, scalars: bool = True) -> None:
    """Both have one shape, or with NumPy one may be a scalar. Their values are compared if they were computed."""
    if not scalars or (x.rank and y.rank):
        same_shape(x, y, "the assertion needs one shape", "AssertionError")
    if x.data is None or y.data is None:
        return
    if "string" in (x.dtype, y.dtype):
        agree = bool(np.all(x.data == y.data))
    else:
        agree = np.allclose(x.data, y.data, rtol, atol, equal_nan=dtypes.is_inexact(x.dtype))
    if not agree:
        first, second = operand(x, "the first"), operand(y, "the other")
        fail("value", f"{first.name} and {second.name} differ", first, second, raises="AssertionError")
