"""New tensors: filled ones, identities, and those made of Python values."""

from __future__ import annotations

from math import inf

from tensorcli.diagnostics import Clash
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast, converted
from tensorcli.ops.elementwise import require_fits
from tensorcli.ops.literals import items_of, literal
from tensorcli.ops.promotion import integer_range
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, Size, less, shape_text, size_text
from tensorcli.values import DType, Tensor, Unknown, absent, build, current, dtypes, fail, np, unsupported
from tensorcli.values.assuming import note_assumption
from tensorcli.values.constants import constant, kernel_of
from tensorcli.values.data_sizes import doubt_sign
from tensorcli.values.tensor import Storage

_LARGEST = {"float16": 65504.0, "bfloat16": 3.3895313892515355e38, "float32": 3.4028234663852886e38}


def require_sizes(shape: Shape) -> Shape:
    for size in shape:
        if (negative := less(size, 0)) is None:
            note_assumption()
            doubt_sign(size)
        if negative:
            message = f"a size cannot be negative, and {shape_text(shape)} has {size_text(size)}"
            hints = ["only reshape works out a -1"] if size == -1 else []
            fail("negative-size", message, clash=Clash(0, size, "at-most"), hints=hints, raises="ValueError")
    return shape


def require_in_range(data: object, dtype: DType, wraps: bool = False) -> None:
    """Refuses a Python number that an integer dtype cannot hold. With `wraps`, a negative one may wrap to unsigned."""
    low, high = integer_range(dtype)
    if isinstance(data, int | float) and not (low or -high * (wraps and isinstance(data, int))) - 1 < data < high + 1:
        fail("cast-value", f"{data} does not fit in {dtype}, which runs from {low} to {high}", raises="OverflowError")
    items = items_of(data) or ()
    for item in (items[0], items[-1]) if isinstance(items, range) else items[:1024]:
        require_in_range(item, dtype, wraps)


def require_number_fits(number: object, dtype: DType) -> None:
    """PyTorch takes a Python number as an element only if the dtype can hold it."""
    if isinstance(number, complex) and number.imag and dtypes.kind(dtype) in "iuf":
        fail("cast-value", f"{number} does not fit in {dtype}, which holds real numbers", raises="RuntimeError")
    if dtypes.is_integer(dtype):
        require_in_range(number, dtype, wraps=True)
    elif isinstance(number, int | float) and _LARGEST.get(dtype, inf) < abs(number) < inf:
        message = f"{number} does not fit in {dtype}, whose largest number is {_LARGEST[dtype]:.6g}"
        fail("cast-value", message, hints=["an infinity fits: float('-inf')"], raises="RuntimeError")


def owned(x: Tensor) -> Tensor:
    """`x`, which was just made of a Python value, as a tensor in its own right whose dtype no longer yields."""
    if x.literal is not None:
        if x.has_data and kernel_of(x) is None and x.storage.array is None:
            x.storage = Storage(x.data)
        x.literal = None
    x.scalar = False
    return x


def tensor_of(data: object, dtype: DType | None = None) -> Tensor:
    """The nesting of the lists is the shape, and every item must have the same one.

    >>> array([[1, 2, 3], [4, 5, 6]])
    """
    if isinstance(data, Tensor):
        return owned(converted(data, dtype))
    if isinstance(data, Unknown) and data.shape is not None and dtype is not None:
        return owned(absent(data.shape, dtype))
    if isinstance(data, int) and dtype is None and not -(1 << 63) <= data < 1 << 63:
        unsupported("an integer past the range of int64 is not supported in a tensor")
    x = literal(data)
    return owned(x if dtype is None else cast(x, dtype))


def filled(shape: Shape, number: float, dtype: DType | None) -> Tensor:
    dtype = dtype or current().dialect.default_float
    value = ("1" if number else "") if dtype == "string" else number
    held = object if dtype == "string" else dtype.replace("bfloat16", "float32")
    sizes = tuple(require_sizes(shape))
    return owned(constant(sizes, dtype, lambda: np.full(sizes, value, held)))


def zeros(shape: Shape, dtype: DType | None = None) -> Tensor:
    """The given shape, filled with 0.

    >>> zeros([2, 3])
    """
    return filled(shape, 0, dtype)


def ones(shape: Shape, dtype: DType | None = None) -> Tensor:
    """The given shape, filled with 1.

    >>> ones([2, 3], "int32")
    """
    return filled(shape, 1, dtype)


def empty(shape: Shape, dtype: DType | None = None) -> Tensor:
    """The given shape. The framework leaves the values open; here they are 0."""
    return filled(shape, 0, dtype)


def full(shape: Shape, value: TensorOrNumber, dtype: DType | None = None) -> Tensor:
    """The given shape, filled with a value that broadcasts to it.

    >>> full([2, 3], 7)
    """
    frame = absent(require_sizes(shape), dtype or value.dtype)
    if value.shape:
        require_fits(frame, broadcast(frame, value, roles=("the shape", "the value")), value)
    value = cast(value, frame.dtype)
    result = build(shape, frame.dtype, lambda a: np.full(shape, a, a.dtype), value, on_symbols=True)
    return owned(result)


def zeros_like(x: Tensor, dtype: DType | None = None, shape: Shape | None = None) -> Tensor:
    """The shape and dtype of another tensor, filled with 0.

    >>> zeros_like([[1, 2], [3, 4]])
    """
    return filled(x.shape if shape is None else shape, 0, dtype or x.dtype)


def ones_like(x: Tensor, dtype: DType | None = None, shape: Shape | None = None) -> Tensor:
    """The shape and dtype of another tensor, filled with 1."""
    return filled(x.shape if shape is None else shape, 1, dtype or x.dtype)


def empty_like(x: Tensor, dtype: DType | None = None, shape: Shape | None = None) -> Tensor:
    """The shape and dtype of another tensor. The framework leaves the values open; here they are 0."""
    return zeros_like(x, dtype, shape)


def full_like(x: Tensor, value: TensorOrNumber, dtype: DType | None = None, shape: Shape | None = None) -> Tensor:
    """The shape and dtype of another tensor, filled with a value."""
    return full(x.shape if shape is None else shape, value, dtype or x.dtype)


def eye(
    rows: Size, columns: Size | None = None, k: int = 0, dtype: DType | None = None, batch: Shape | None = None
) -> Tensor:
    """[rows, columns], with 1 on a diagonal and 0 elsewhere.

    >>> eye(3)
    """
    shape = require_sizes((*(batch or ()), rows, rows if columns is None else columns))
    dtype = dtype or current().dialect.default_float
    return build(shape, dtype, lambda: np.broadcast_to(np.eye(*map(int, shape[-2:]), int(k), bool), shape))  # type: ignore
