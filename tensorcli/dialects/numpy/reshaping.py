"""NumPy: reshaping, transposing and stretching."""

from __future__ import annotations

from tensorcli.binding.convert import to_axes, wrong_type
from tensorcli.binding.positions import running_policy
from tensorcli.binding.rows import ComputedProperty, Routine, Row
from tensorcli.lang.unknown_data import reshaped_unknown
from tensorcli.ops import expand, layout, pad, reshape, transpose
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, divides, less, product
from tensorcli.values import Tensor, Unknown, dtypes, fail, unsupported


def by_columns(order: str | None) -> bool:
    order = (order or "C").upper()
    if order in ("A", "K"):
        unsupported(f'the order "{order}" is not supported')
    if order not in ("C", "F"):
        fail("value", f'order must be "C" or "F", not "{order}"', raises="ValueError")
    return order == "F"


def reshape_in_order(x: Tensor | Unknown, shape: Shape, order: str | None = "C", copy: bool | None = None) -> object:
    """The element count stays the same; one size may be -1, and takes what is left.

    >>> reshape(arange(12), [3, -1])
    """
    shape = tuple(-1 if less(size, 0) else size for size in shape)
    if isinstance(x, Unknown):
        return reshaped_unknown(x, shape)
    if by_columns(order):
        shape = reshape.fitted(x, shape, x.count)
        result = transpose.transpose(layout.regrouped(transpose.transpose(x), shape[::-1]))
    else:
        result = reshape.view(x, shape) if copy is False else reshape.reshape(x, shape)
    return layout.copied(result) if copy else result


def ravel(x: Tensor, order: str | None = "C", copy: bool = False) -> Tensor:
    """All the elements along one axis.

    >>> ravel([[1, 2], [3, 4]])
    """
    if order in ("K", "A") and x.data is not None:
        if layout.is_packed(x) and x.data.flags.c_contiguous:
            order = "C"
        elif layout.is_packed(x, range(x.rank)[::-1]) and x.data.flags.f_contiguous:
            order = "F"
    x = transpose.transpose(x) if by_columns(order) else x
    return reshape.flatten(layout.copied(x) if copy else layout.contiguous(x))


def flat(x: Tensor) -> Tensor:
    """The elements along one axis."""
    result = reshape.flatten(x)
    if result.storage is not x.storage:
        result.storage.base = x
    return result


def resize_itself(x: Tensor, shape: Shape) -> None:
    """The array itself takes any shape: spare elements are dropped, and new ones are zero."""
    reshape.no_negative(shape, "a size", x)
    if not layout.is_packed(x):
        unsupported("resizing an array that is not contiguous is not supported")
    count, elements = product(shape), reshape.flatten(x)
    layout.become(
        x, layout.regrouped(elements if count == x.count else pad.pad(elements, [(0, count - x.count)]), shape)
    )


def set_shape(x: Tensor, shape: Shape) -> None:
    """Assigning to `x.shape` reshapes the array itself."""
    layout.become(x, reshape.view(x, shape))


def squeeze(x: Tensor, axis: object = None) -> Tensor:
    """Drops the given axes, which must have size 1, or else every axis of size 1.

    >>> squeeze(ones([1, 3, 1]))
    """
    if axis is None or (not x.rank and axis in (0, -1)):
        return reshape.squeeze(x)
    return reshape.squeeze(x, axis_tuple(axis))


def axis_tuple(axis: object) -> Axes:
    """One axis or a tuple of them: NumPy itself refuses a list."""
    policy = running_policy()
    if isinstance(axis, list) and policy.name == "numpy":
        wrong_type("axis", "an integer or a tuple", axis)
    return to_axes(policy, axis, "axis")


def transpose_method(x: Tensor, axes: object) -> Tensor:
    """Axis i of the result is axis `axes[i]` of the input; without `axes` their order is reversed."""
    return transpose.transpose(x, None if axes is None or axes == () else to_axes(running_policy(), axes, "axes"))


def as_strided(x: Tensor, shape: Shape, strides: Shape) -> Tensor:
    """Any shape, read from the array's memory in steps of `strides` bytes."""
    width = dtypes.itemsize(x.dtype)
    if not all(divides(width, step) for step in strides):
        unsupported("a stride that is not a whole number of elements is not supported")
    return layout.as_strided(x, shape, tuple(step // width for step in strides))


def _at_least(rank: int, tensors: tuple[Tensor, ...]) -> Tensor | tuple[Tensor, ...]:
    results = tuple(reshape.at_least(x, rank) for x in tensors)
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: Tensor) -> Tensor | tuple[Tensor, ...]:
    """A scalar becomes [1]."""
    return _at_least(1, arys)


def atleast_2d(*arys: Tensor) -> Tensor | tuple[Tensor, ...]:
    """[n] becomes [1, n]."""
    return _at_least(2, arys)


def atleast_3d(*arys: Tensor) -> Tensor | tuple[Tensor, ...]:
    """[n] becomes [1, n, 1], and [m, n] becomes [m, n, 1]."""
    return _at_least(3, arys)


def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    """Axes of size 1 stretch to `shape`, and new axes are added in front. The result is read-only.

    >>> broadcast_to([1, 2, 3], [2, 3])
    """
    result = expand.broadcast_to(x, shape)
    if result.data is not None:
        result.data.flags.writeable = False
    return result


def broadcast_arrays(*args: Tensor) -> tuple[Tensor, ...]:
    """Every array stretches to the shape that they all broadcast to."""
    return expand.broadcast_all(list(args))


ROWS = [
    Row("reshape", reshape_in_order, "a: x, shape, order='C', *, newshape: shape = None, copy=None"),
    Row("Tensor.reshape", reshape_in_order, "a: x, *shape, order='C', copy=None"),
    Row("ravel Tensor.ravel", ravel, "a: x, order='C'"),
    Row("Tensor.flatten", ravel, "a: x, order='C'", copy=True),
    Row("squeeze Tensor.squeeze", squeeze, "a: x, axis=None"),
    Row("expand_dims", reshape.expand_dims, "a: x, axis"),
    Row("atleast_1d", atleast_1d),
    Row("atleast_2d", atleast_2d),
    Row("atleast_3d", atleast_3d),
    Row("transpose permute_dims", transpose.transpose, "a: x, axes=None"),
    Row("Tensor.transpose", transpose_method, "a: x, *axes"),
    ComputedProperty("Tensor.T", transpose.transpose),
    ComputedProperty("Tensor.mT", transpose.matrix_transpose),
    ComputedProperty("Tensor.flat", flat),
    Row("Tensor.resize", resize_itself, "a: x, *new_shape: shape, refcheck: _ = True"),
    Routine("Tensor.__set_shape__", set_shape),
    Row("matrix_transpose linalg.matrix_transpose", transpose.matrix_transpose),
    Row("swapaxes Tensor.swapaxes", transpose.swapaxes, "a: x, axis1: first, axis2: second"),
    Row("moveaxis", transpose.moveaxis, "a: x, source, destination"),
    Row("rollaxis", transpose.rollaxis, "a: x, axis, start=0"),
    Row("broadcast_to", broadcast_to, "array: x, shape, subok: _ = False"),
    Row("lib.stride_tricks.as_strided", as_strided, "x, shape, strides, subok: _ = False, writeable: _ = True"),
    Row("broadcast_arrays", broadcast_arrays),
]
