"""PyTorch: reshaping, transposing and stretching."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.convert import CONVERTERS, to_shape, wrong_type
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.rows import ComputedProperty, Row
from tensorcli.dialects.torch.indexing import require_dtype
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.unknown_data import reshaped_unknown
from tensorcli.ops import expand, layout, reshape, split, transpose
from tensorcli.ops.arithmetic import conjugate
from tensorcli.ops.axes import axes_of
from tensorcli.ops.bytes_view import view_as_dtype
from tensorcli.ops.types import Axes, AxisList, SizeList
from tensorcli.shapes import Shape, at_most, equal, product, symbols_in
from tensorcli.values import Tensor, Unknown, absent, dtypes, fail, operand, unsupported


def view(x: Tensor, shape: object) -> Tensor:
    """As reshape, but without copying, so it cannot merge axes that are apart in memory.

    >>> torch.arange(12).view(3, -1)
    """
    if isinstance(shape, tuple) and len(shape) == 1 and isinstance(shape[0], DTypeObject):
        return view_as_dtype(x, POLICY.to_dtype(shape[0]))
    if isinstance(shape, Tensor):
        wrong_type("a shape", "made of integers", shape)
    return reshape.view(x, to_shape(POLICY, shape, "a size"))


def reshape_function(x: Tensor | Unknown, shape: SizeList) -> object:
    """The element count stays the same; one size may be -1, and takes what is left.

    >>> torch.reshape(torch.arange(12), (3, -1))
    """
    return reshaped_unknown(x, shape) if isinstance(x, Unknown) else reshape.reshape(x, shape)


def permute(x: Tensor, dims: AxisList) -> Tensor:
    """Axis i of the result is axis `dims[i]` of the input.

    >>> torch.ones(2, 3, 4).permute(2, 0, 1)
    """
    return transpose.transpose(x, dims)


def shaped_as(x: Tensor, other: Tensor, rule: Callable[[Tensor, Shape], Tensor]) -> Tensor:
    """The result has the shape of `other`."""
    return rule(x, other.shape)


def squeeze(x: Tensor, axis: Axes | None = None) -> Tensor:
    """Drops those of the given axes, or of all axes, that have size 1.

    >>> torch.ones(1, 3, 1).squeeze(0)
    """
    axes = range(x.rank) if axis is None else axes_of(x, axis, extra=not x.rank)
    if axis is not None and x.rank:
        for size in (x.shape[found] for found in axes):
            if equal(size, 1) is None and any(found.name is None for found in symbols_in(size)):
                unsupported("whether squeeze drops this axis is not known, since its size is not")
    return reshape.without_axes(x, reshape.unit_axes(x, axes if x.rank else ()))


def squeeze_method(x: Tensor, first: Axes | None, others: Axes) -> Tensor:
    """Drops those of the given axes, or of all axes, that have size 1."""
    return squeeze(x, None if first is None else (*first, *others))


def swap(x: Tensor, first: int, second: int) -> Tensor:
    """Two axes change places."""
    return transpose.transpose(x) if not x.rank and {first, second} <= {0, -1} else transpose.swapaxes(x, first, second)


def swap_two(x: Tensor, first: int, second: int, others: Axes) -> Tensor:
    """Two axes change places.

    >>> torch.ones(2, 3, 4).transpose(1, 2)
    """
    if others:
        hint = "permute takes a whole order, as NumPy's transpose does"
        fail(
            "arguments",
            f"transpose exchanges two axes, and got {len(others) + 2}",
            operand(x),
            hints=[hint],
            raises="TypeError",
        )
    return swap(x, first, second)


def resize(x: Tensor, shape: Shape) -> Tensor:
    """The tensor itself takes any shape: spare elements are dropped, and new ones are not set."""
    reshape.no_negative(shape, "a size", x)
    if layout.is_packed(x) and at_most(product(shape), x.count):
        return layout.regrouped(split.piece(reshape.flatten(x), 0, 0, product(shape)), shape)
    return absent(shape, x.dtype)


def resized(x: Tensor, shape: Shape) -> Tensor:
    """An old spelling of reshape, without -1."""
    reshape.no_negative(shape, "a size", x)
    return reshape.reshape(x, shape)


def resize_as(x: Tensor, other: Tensor) -> Tensor:
    """The tensor itself takes the shape of `other`."""
    return resize(x, other.shape)


def t(x: Tensor) -> Tensor:
    """Rows become columns; a vector stays as it is."""
    transpose.require_rank(x, "t", 0, 2)
    return transpose.transpose(x)


def matrix_transpose(x: Tensor) -> Tensor:
    """The last two axes change places."""
    return transpose.matrix_transpose(x) if x.rank else transpose.transpose(x)


def adjoint(x: Tensor) -> Tensor:
    """The last two axes change places, and complex numbers are conjugated."""
    return matrix_transpose(conjugate(x) if dtypes.kind(x.dtype) == "c" else x)


def hermitian(x: Tensor) -> Tensor:
    """The two axes of a matrix change places, and complex numbers are conjugated."""
    transpose.require_rank(x, "H", 2 * bool(x.rank), 2)
    return adjoint(x)


def ravel(x: Tensor) -> Tensor:
    """All the elements along one axis."""
    return reshape.flatten(layout.contiguous(x))


def movedim(x: Tensor, source: Axes, destination: Axes) -> Tensor:
    """Each axis of `source` goes to its `destination`, and the others keep their order."""
    if not x.rank and len(source) == len(destination) == 1:
        return swap(x, *source, *destination)
    return transpose.moveaxis(x, source, destination)


def tensor_list(arguments: tuple[object, ...]) -> list[Tensor]:
    """Tensors that are given one by one, or as one list."""
    tensors: list[Tensor] = CONVERTERS["list[Tensor]"](
        POLICY, arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list | tuple) else arguments, "tensors"
    )
    return tensors


def _at_least(arguments: tuple[object, ...], rank: int) -> Tensor | tuple[Tensor, ...]:
    results = tuple(reshape.at_least(x, rank) for x in tensor_list(arguments))
    return results[0] if len(arguments) == 1 and isinstance(arguments[0], Tensor) else results


def atleast_1d(*tensors: object) -> Tensor | tuple[Tensor, ...]:
    """A scalar becomes [1]."""
    return _at_least(tensors, 1)


def atleast_2d(*tensors: object) -> Tensor | tuple[Tensor, ...]:
    """[n] becomes [1, n]."""
    return _at_least(tensors, 2)


def atleast_3d(*tensors: object) -> Tensor | tuple[Tensor, ...]:
    """[n] becomes [1, n, 1], and [m, n] becomes [m, n, 1]."""
    return _at_least(tensors, 3)


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Every tensor stretches to the shape that they all broadcast to."""
    return expand.broadcast_all(list(tensors))


def reshaping_itself(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of a view that changes the tensor's own shape, as `unsqueeze_`."""

    @wraps(rule)
    def change(x: Tensor, **arguments: Any) -> Tensor:
        return layout.become(x, rule(x, **arguments))

    return change


def set_source(x: Tensor, source: Tensor) -> Tensor:
    """The tensor itself takes the shape and the memory of another of its dtype."""
    require_dtype(x, source, "the source")
    return layout.become(x, source)


def split_axis(x: Tensor, axis: int, sizes: SizeList) -> Tensor:
    """One axis splits into `sizes`, whose product must be its size.

    >>> torch.ones(2, 12).unflatten(1, (3, -1))
    """
    return reshape.unflatten(x, axis, sizes)


ROWS = [
    Row("reshape", reshape_function, "input: x, shape"),
    Row("Tensor.reshape", reshape.reshape, "input: x, *shape"),
    Row("Tensor.view", view, "input: x, *size: shape"),
    Row("Tensor.view_as", shaped_as, "input: x, other", rule=reshape.view),
    Row("Tensor.reshape_as", shaped_as, "input: x, other", rule=reshape.reshape),
    Row("Tensor.expand_as", shaped_as, "input: x, other", rule=expand.broadcast_to),
    Row("flatten Tensor.flatten", reshape.flatten, "input: x, start_dim: start = 0, end_dim: end = -1"),
    Row("ravel Tensor.ravel", ravel, "input: x"),
    Row("Tensor.resize", resized, "input: x, *sizes: shape"),
    Row("Tensor.resize_as", shaped_as, "input: x, tensor: other", rule=reshape.reshape),
    Row("adjoint Tensor.adjoint", adjoint, "input: x"),
    ComputedProperty("Tensor.mH", adjoint),
    ComputedProperty("Tensor.H", hermitian),
    Row("unflatten Tensor.unflatten", split_axis, "input: x, dim: axis, sizes"),
    Row("squeeze", squeeze, "input: x, dim: axis = None", note="An axis whose size is not 1 is left as it is."),
    Row("Tensor.squeeze", squeeze_method, "input: x, dim: first = None, *others"),
    Row("Tensor.squeeze_", reshaping_itself(squeeze_method), "input: x, dim: first = None, *others"),
    Row("unsqueeze Tensor.unsqueeze", reshape.unsqueeze, "input: x, dim: axis"),
    Row("Tensor.unsqueeze_", reshaping_itself(reshape.unsqueeze), "input: x, dim: axis"),
    Row("atleast_1d", atleast_1d),
    Row("atleast_2d", atleast_2d),
    Row("atleast_3d", atleast_3d),
    Row(
        "transpose Tensor.transpose swapdims Tensor.swapdims", swap_two, "input: x, dim0: first, dim1: second, *others"
    ),
    Row("Tensor.resize_", reshaping_itself(resize), "input: x, *sizes: shape"),
    Row("Tensor.resize_as_", reshaping_itself(resize_as), "input: x, tensor: other"),
    Row("Tensor.swapaxes_", reshaping_itself(swap), "input: x, axis0: first, axis1: second"),
    Row("Tensor.set_", set_source, "input: x, source"),
    Row("Tensor.transpose_ Tensor.swapdims_", reshaping_itself(swap), "input: x, dim0: first, dim1: second"),
    Row("swapaxes Tensor.swapaxes", swap, "input: x, axis0: first, axis1: second"),
    Row("t Tensor.t", t, "input: x"),
    Row("Tensor.t_", reshaping_itself(t), "input: x"),
    ComputedProperty("Tensor.T", transpose.transpose),
    ComputedProperty("Tensor.mT", matrix_transpose),
    Row("permute", permute, "input: x, dims"),
    Row("Tensor.permute", permute, "input: x, *dims"),
    Row("movedim Tensor.movedim moveaxis Tensor.moveaxis", movedim, "input: x, source, destination"),
    Row("Tensor.expand Tensor.broadcast_to", expand.expand, "input: x, *size: shape"),
    Row("broadcast_to", expand.expand, "input: x, size: shape"),
    Row(
        "as_strided Tensor.as_strided",
        layout.as_strided,
        "input: x, size: shape, stride: strides, storage_offset: offset = None",
    ),
    Row("broadcast_tensors", broadcast_tensors),
]
