"""The dtypes and ranks that reductions and linear algebra accept, and the dtypes that they give."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.axes import counted
from tensorcli.shapes import Shape, Size, less, shape_text, size_text
from tensorcli.values import (
    Array,
    DType,
    SparseTensor,
    Tensor,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
)
from tensorcli.values.traits import traits

DTypeRule: TypeAlias = Callable[[Tensor, str], DType]  # from an operand and the op's name

_WANTED = {
    "b": "booleans",
    "c": "complex numbers",
    "f": "floats",
    "fc": "floats",
    "iu": "integers",
    "biu": "integers",
    "iuf": "real numbers",
    "biuf": "real numbers",
}


def need_kind(x: Tensor | SparseTensor, kinds: str, op: str, *hints: str) -> DType:
    """The dtype of `x`, which must be of one of NumPy's `kinds`."""
    if dtypes.kind(x.dtype) not in kinds:
        if x.dtype == "string" and traits().object_arrays:
            unsupported(f"{op} of text is not supported")
        named, wanted = operand(x), _WANTED.get(kinds, "numbers")
        message = f"{op} needs {wanted} in {current().dialect.title}, and {named.name} is {x.dtype}"
        fail("dtype", message, named, hints=hints)
    return x.dtype


def refuse_dtypes(x: Tensor | SparseTensor, op: str, *refused: DType) -> None:
    if x.dtype in refused:
        named = operand(x)
        fail("dtype", f"{op} does not take {x.dtype} in {current().dialect.title}, and {named.name} has it", named)


def need_rank(x: Tensor | SparseTensor, op: str, low: int, high: int | None = None, *hints: str) -> None:
    """`x` has from `low` to `high` axes."""
    if x.rank < low or (high is not None and x.rank > high):
        named, axes = operand(x), counted(high or low, "axis", "axes")
        wanted = f"at least {axes}" if high is None else axes if low == high else f"{low} to {axes}"
        fail("rank", f"{op} needs {wanted}, and {named.name} has {x.rank}", named, hints=hints, raises="ValueError")


def need_at_least(value: Size, least: int, name: str) -> None:
    if less(value, least):
        message = f"{name} must be at least {least}, not {value}"
        fail("value", message, clash=Clash(least, value, "at-most"), raises="ValueError")


def same_dtype(op: str, first: Tensor, *others: Tensor) -> DType:
    """The dtype in which the operands of a product meet: PyTorch promotes none of them."""
    odd = next((other for other in others if other.dtype != first.dtype), None)
    if odd is not None and not traits().promotes_products:
        left, right = operand(first, "the left side"), operand(odd, "the right side")
        message = f"{op} needs one dtype, but {left.name} is {left.dtype} and {right.name} is {right.dtype}"
        hints = ["data from NumPy is float64: convert it with .float()"] * ("float64" in (left.dtype, right.dtype))
        fail("dtype", message, left, right, hints=hints, raises="RuntimeError")
    return first.dtype if odd is None else current().dialect.promote(first, *others)


def same_size(op: str, a: Tensor | SparseTensor, a_axis: int, b: Tensor | SparseTensor, b_axis: int) -> Size:
    """The size that an axis of `a` and an axis of `b` must share."""
    size = require_equal(a.shape[a_axis], b.shape[b_axis])
    if size is None:
        left, right = operand(a, "the first operand"), operand(b, "the second operand")
        a_axis, b_axis = a_axis % a.rank, b_axis % b.rank
        fail(
            "shape-mismatch",
            f"{op} needs equal sizes, but {left.name} has {size_text(a.shape[a_axis])} on axis {a_axis}"
            f" and {right.name} has {size_text(b.shape[b_axis])} on axis {b_axis}",
            left,
            right,
            figure=Comparison(left, right, [a_axis], "these sizes must be equal") if a_axis == b_axis else None,
            clash=Clash(a.shape[a_axis], b.shape[b_axis]),
        )
    return size


def same_shape(op: str, a: Tensor | SparseTensor, b: Tensor | SparseTensor) -> Shape:
    if a.rank != b.rank:
        left, right = operand(a, "the first operand"), operand(b, "the second operand")
        message = f"{op} needs equal shapes, but {left.name} is {shape_text(a.shape)}"
        figure = Comparison(left, right, (), "the shapes must be equal")
        fail("shape-mismatch", f"{message} and {right.name} is {shape_text(b.shape)}", left, right, figure=figure)
    return tuple(same_size(op, a, axis, b, axis) for axis in range(a.rank))


def resized(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """`shape` with `sizes` in place of the size on `axis`."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def only(kinds: str, *hints: str) -> DTypeRule:
    return lambda x, op: need_kind(x, kinds, op, *hints)


def always(dtype: DType, kinds: str = "biufc") -> DTypeRule:
    return lambda x, op: need_kind(x, kinds, op) and dtype


def summed(x: Tensor, op: str) -> DType:
    """Integers and booleans add up in 64 bits."""
    kind = dtypes.kind(need_kind(x, "biufc", op))
    return x.dtype if kind in "fc" else "uint64" if kind == "u" and traits().unsigned_sums else "int64"


def floating(x: Tensor, op: str) -> DType:
    return x.dtype if dtypes.is_inexact(need_kind(x, "biufc", op)) else current().dialect.default_float


def real_part(dtype: DType) -> DType:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def real(rule: DTypeRule) -> DTypeRule:
    return lambda x, op: real_part(rule(x, op))


def working(array: Array, dtype: DType | None = None) -> Array:
    """`array` as `dtype`, in a form that is precise enough to accumulate in."""
    if array.dtype == object:
        return array
    array = array if dtype is None else dtypes.stored(array, dtype)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def need_choice(value: object, name: str, *choices: object) -> None:
    if value not in choices:
        fail("value", f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}", raises="ValueError")


def several(
    results: Sequence[tuple[Shape, DType]], kernel: Callable[..., Any], *inputs: Tensor | None, work: Size = 0
) -> list[Tensor]:
    """The results of one kernel that returns an array for each (shape, dtype). It runs at most once."""
    computed: list[Any] = []

    def part(position: int, *arrays: Array) -> Any:
        computed[:] = computed or kernel(*arrays)
        return computed[position]

    return [build(*result, partial(part, n), *inputs, work=work) for n, result in enumerate(results)]
