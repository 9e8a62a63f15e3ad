"""PyTorch: reading and writing at given positions or under a mask."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.creation import require_holds
from tensorcli.dialects.torch.indexing import decline_byte_fill, index_parts, require_dtype
from tensorcli.ops import gather, indexing, layout, masks, reshape, scatter
from tensorcli.ops.accepts import need_choice, refuse_dtypes
from tensorcli.ops.arithmetic import multiply
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.creation import require_number_fits
from tensorcli.ops.expand import require_stretch, stretched
from tensorcli.ops.queries import merged
from tensorcli.ops.slices import stray_index
from tensorcli.ops.transpose import require_rank, transpose
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, Size, at_most, less, shape_text
from tensorcli.values import Tensor, build, dtypes, fail, np, operand, unsupported, write

INDEX_DTYPES = ("int64", "int32")
_REDUCTIONS = {"add": "add", "sum": "add", "multiply": "multiply", "prod": "multiply", "amax": "max", "amin": "min"}


def _vector(x: Tensor) -> Tensor:
    """These ops take a scalar as a vector of one element."""
    return reshape.with_rank(x, 1)


def _shaped_as(result: Tensor, model: Tensor) -> Tensor:
    return result if model.rank else reshape.reshape(result, ())


def _decline_strays(x: Tensor, dim: int, index: Tensor) -> None:
    if x.count == 0 and stray_index(index, x.shape[axis_of(x, dim)], negative=False) is not None:
        unsupported("an index that is out of range is not supported on an empty tensor")


def gather_tensor(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The result has the shape of the index, which has the rank of `x` and picks along `dim`.

    >>> torch.tensor([[1, 2], [3, 4]]).gather(1, torch.tensor([[1], [0]]))
    """
    if index.count != 0:
        masks.require_integers(index, INDEX_DTYPES)
    return _shaped_as(gather.gather_along(_vector(x), _vector(index), dim), index)


def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """One axis takes the length of a vector of indices.

    >>> torch.ones(2, 5).index_select(1, torch.tensor([0, 4, 4]))
    """
    masks.require_integers(index, INDEX_DTYPES)
    require_rank(index, "the index", 0, 1)
    _decline_strays(x, dim, index)
    return _shaped_as(gather.take(_vector(x), _vector(index), dim, negative=False), x)


def take(x: Tensor, index: Tensor) -> Tensor:
    """The result has the shape of the index, which picks from the flattened tensor."""
    masks.require_integers(index, ("int64",))
    return gather.take(reshape.flatten(x), index)


def take_along_dim(x: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """Each index picks within its own row; the other axes broadcast."""
    masks.require_integers(indices, ("int64",))
    if dim is None:
        return gather.gather_along(reshape.flatten(x), reshape.flatten(indices), 0)
    size = x.shape[axis_of(x, dim)]
    if size != 0 and isinstance(size, int):  # PyTorch wraps these indices around
        indices = build(indices.shape, "int64", lambda a: a % int(size), indices)
    return gather.take_along(x, indices, dim)


def scatter_tensor(x: Tensor, dim: int, index: Tensor, src: TensorOrNumber, reduce: str | None = None) -> Tensor:
    """Each source element goes to its index along `dim`; the index may be no larger than either tensor.

    >>> torch.zeros(2, 3).scatter(1, torch.tensor([[2], [0]]), 1.0)
    """
    need_choice(reduce, "reduce", None, "add", "multiply")
    return _scattered(x, dim, index, src, reduce)


def _scattered(x: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str | None = None) -> Tensor:
    if index.count != 0:
        masks.require_integers(index, INDEX_DTYPES)
    if src.literal is None:
        require_dtype(x, src, "the source")
        src = _vector(src)
    how = "set" if reduce is None else _REDUCTIONS[reduce]
    return _shaped_as(scatter.scatter_along(_vector(x), _vector(index), src, dim, how), x)


def scatter_reduce(x: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True) -> Tensor:
    """As scatter, but the source elements for one place are combined, by default also with what is already there."""
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    need_choice(reduce, "reduce", "sum", "prod", "mean", "amax", "amin")
    if include_self and reduce != "mean":
        return _scattered(x, dim, index, src, reduce)
    if reduce == "mean":
        refuse_dtypes(x, "a scattered mean", "bool")

    def filled(like: Tensor, number: int) -> Tensor:
        return build(like.shape, like.dtype, lambda a: np.full_like(a, number), like)

    start = x
    if not include_self:  # each place that is written to starts from a value that changes nothing
        neutral = src if reduce in ("amax", "amin") else filled(src, int(reduce == "prod"))
        start = _scattered(x, dim, index, neutral)
    result = _scattered(start, dim, index, src, "sum" if reduce == "mean" else reduce)
    if reduce != "mean":
        return result
    divide = np.divide if dtypes.is_inexact(x.dtype) else np.floor_divide
    counts = _scattered(filled(x, include_self), dim, index, filled(src, 1), "sum")
    return build(x.shape, x.dtype, lambda a, n: divide(a, np.maximum(n, 1)), result, counts)


def index_write(
    x: Tensor, dim: int, index: Tensor, source: Tensor, how: str, alpha: TensorOrNumber | None = None
) -> Tensor:
    """Slice i of the source is copied or added to position `index[i]` of one axis."""
    masks.require_integers(index, INDEX_DTYPES if how == "add" else ("int64",))
    require_rank(index, "the index", 0, 1)
    require_dtype(x, source, "the source")
    if how == "add":
        gather.require_same_rank(x, source, "the source")
    if alpha is not None and alpha.literal != 1:
        source = multiply(source, cast(alpha, source.dtype))
    _decline_strays(x, dim, index)
    return _shaped_as(scatter.scatter_slices(_vector(x), _vector(index), _vector(source), dim, how), x)


def index_fill(x: Tensor, dim: int, index: Tensor, value: TensorOrNumber) -> Tensor:
    """The given entries of one axis are filled with a number."""
    masks.require_integers(index, ("int64",))
    require_rank(index, "the index", 0, 1)
    require_holds(value, x.dtype)
    _decline_strays(x, dim, index)
    result = scatter.scatter_slices(_vector(x), _vector(index), value, dim, negative=True)
    return layout.laid_out_like(_shaped_as(result, x), x)


def index_put(x: Tensor, indices: list[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy after `x[indices] = values`."""
    require_dtype(x, values)
    if not accumulate:
        decline_byte_fill(indices, values)
    result = layout.copied(x)
    for axis, index in enumerate(indices[: x.rank]):
        _decline_strays(x, axis, index)
    indexing.set_item(result, index_parts(tuple(indices)), values, integers_first=True, accumulate=accumulate)
    return result


def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with each element of the source at its position in the flattened tensor."""
    masks.require_integers(index, ("int64",))
    require_dtype(x, source, "the source")
    flat = [reshape.flatten(part) for part in (x, index, source)]
    return reshape.reshape(
        scatter.scatter_slices(flat[0], flat[1], flat[2], 0, "add" if accumulate else "set", True), x.shape
    )


def masked_fill(x: Tensor, mask: Tensor, value: TensorOrNumber) -> Tensor:
    """`value` where the mask is True and `x` elsewhere, after the two are broadcast together.

    >>> torch.ones(2, 2).masked_fill(torch.tensor([True, False]), 0)
    """
    require_holds(value, x.dtype)
    require_number_fits(value.literal, x.dtype)
    return masks.masked_fill(x, mask, value)


def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """The elements of the source, in order, go where the mask is True."""
    masks.require_mask(mask)
    require_dtype(x, source, "the source")
    shape = broadcast(x, mask, roles=("the tensor", "the mask"))
    mask = stretched(mask, shape)
    count = indexing.true_count(mask)
    if at_most(count, source.count) is False:
        named = operand(source, "the source")
        fail("shape-mismatch", f"the mask picks {count} places, and {named.name} has {source.count} elements", named)
    result = layout.copied(stretched(x, shape))
    write(result, lambda a, m, new: a.__setitem__(m, new.reshape(-1)[:count]), mask, source)
    return result


def nonzero(x: Tensor, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """One row for each element that is not zero, with its position; or with `as_tuple`, one vector for each axis.

    >>> torch.tensor([[0, 5], [7, 0]]).nonzero()
    """
    if as_tuple:
        return masks.nonzero(_vector(x))
    return transpose(layout.contiguous(transpose(masks.argwhere(x))))  # PyTorch stores it column by column


def unravel_index(indices: Tensor, shape: Shape) -> tuple[Tensor, ...]:
    """One tensor for each axis of `shape`, with the coordinates of the flat positions, which wrap around."""
    masks.require_integers(indices)
    reshape.no_negative(shape, "a size")
    if 0 in shape and indices.count != 0:
        fail("index-range", f"the shape {shape_text(shape)} has no positions", operand(indices, "the index"))
    return gather.coordinates_of(indices, shape)


def _replaced(x: Tensor, src: Tensor, dim: int, part: indexing.Part) -> Tensor:
    key = [*[slice(None)] * axis_of(x, dim), part]
    merged(src, indexing.select(x, key).shape, "assign-shape", ["the source does not broadcast"])
    result = layout.copied(x)
    indexing.set_item(result, key, src)
    return result


def select_scatter(x: Tensor, src: Tensor, dim: int, index: Size) -> Tensor:
    """A copy in which one entry of an axis is replaced by a source of exactly that shape."""
    return _replaced(x, src, dim, index)


def slice_scatter(x: Tensor, src: Tensor, dim: int, start: Size | None, end: Size | None, step: Size) -> Tensor:
    """A copy in which a slice of one axis is replaced by a source of exactly that shape."""
    return _replaced(x, src, dim, *index_parts(slice(start, end, step)))


def one_hot(labels: Tensor, num_classes: Size = -1) -> Tensor:
    """A new last axis, with one entry for each class; by default up to the largest label.

    >>> F.one_hot(torch.tensor([0, 2]), 3)
    """
    masks.require_integers(labels, ("int64",))
    if labels.count == 0 and less(0, num_classes) is False:
        fail("value", "the number of classes cannot be worked out from no labels", operand(labels))
    depth = masks.greatest(labels) + 1 if num_classes == -1 else num_classes
    masks.require_classes(labels, depth)
    return masks.one_hot(labels, depth, dtype="int64")


def in_place(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of a rule that writes its result into its first tensor."""

    @wraps(rule)
    def change(x: Tensor, **arguments: Any) -> Tensor:
        if "mask" in arguments:
            require_stretch(arguments["mask"], x.shape, "broadcast", operand(x).name)
        write(x, np.copyto, rule(x, **arguments))
        return x

    return change


def _both(name: str, rule: Callable[..., Tensor], signature: str, **fixed: Any) -> list[Row]:
    return [
        Row(f"{name} Tensor.{name}", rule, signature, **fixed),
        Row(f"Tensor.{name}_", in_place(rule), signature, **fixed),
    ]


ROWS = [
    Row("gather Tensor.gather", gather_tensor, "input: x, dim, index, *, sparse_grad: _ = False, out=None"),
    Row("index_select Tensor.index_select", index_select, "input: x, dim, index, *, out=None"),
    Row("take Tensor.take", take, "input: x, index"),
    Row("take_along_dim Tensor.take_along_dim", take_along_dim, "input: x, indices, dim=None, *, out=None"),
    Row("masked_select Tensor.masked_select", masks.masked_select, "input: x, mask, *, out=None"),
    Row("nonzero Tensor.nonzero", nonzero, "input: x, *, out=None, as_tuple=False"),
    Row("unravel_index", unravel_index),
    Row("select_scatter Tensor.select_scatter", select_scatter, "input: x, src, dim, index"),
    Row("slice_scatter Tensor.slice_scatter", slice_scatter, "input: x, src, dim=0, start=None, end=None, step=1"),
    Row("argwhere Tensor.argwhere", masks.argwhere, "input: x"),
    Row("nn.functional.one_hot", one_hot, "tensor: labels, num_classes=-1"),
    *_both("scatter", scatter_tensor, "input: x, dim, index, src=None, *, value: src = None, reduce=None"),
    *_both("scatter_add", scatter_reduce, "input: x, dim, index, src", reduce="sum"),
    *_both("scatter_reduce", scatter_reduce, "input: x, dim, index, src, reduce, *, include_self=True"),
    *_both("index_add", index_write, "input: x, dim, index, source, *, alpha=1", how="add"),
    *_both("index_copy", index_write, "input: x, dim, index, source", how="set"),
    *_both("index_fill", index_fill, "input: x, dim, index, value"),
    *_both("index_put", index_put, "input: x, indices, values, accumulate=False"),
    *_both("put", put, "input: x, index, source, accumulate=False"),
    *_both("masked_fill", masked_fill, "input: x, mask, value"),
    *_both("masked_scatter", masked_scatter, "input: x, mask, source"),
]
