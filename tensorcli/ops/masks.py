"""Masks, and the positions of what they pick."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.counting import places_for
from tensorcli.ops.expand import stretched
from tensorcli.ops.indexing import get_item, select, true_count
from tensorcli.ops.layout import numbers
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.slices import stray_index
from tensorcli.ops.split import unbind
from tensorcli.shapes import Size, size_text, symbol
from tensorcli.values import Array, DType, Tensor, build, dtypes, fail, np, operand, unsupported
from tensorcli.values.recipes import values_of
from tensorcli.values.require import is_displayed


def require_mask(mask: Tensor) -> None:
    if mask.dtype != "bool":
        named = operand(mask, "the mask")
        fail("dtype", f"a mask must be bool, and {named.name} is {mask.dtype}", named, hints=["compare it: mask != 0"])


def require_integers(indices: Tensor, allowed: tuple[DType, ...] = ()) -> None:
    if indices.dtype not in allowed if allowed else not dtypes.is_integer(indices.dtype):
        named = operand(indices, "the index")
        wanted = " or ".join(allowed) or "integers"
        fail("index-type", f"indices must be {wanted}, and {named.name} is {indices.dtype}", named)


def argwhere(x: Tensor) -> Tensor:
    """One row for each element that is not zero, with its position on each axis.

    >>> argwhere([[0, 5], [7, 0]])
    """
    return build((true_count(x), x.rank), "int64", np.argwhere, x)


def nonzero(x: Tensor) -> tuple[Tensor, ...]:
    """One vector for each axis, with the positions of the elements that are not zero.

    >>> nonzero([[0, 5], [7, 0]])
    """
    if not x.rank:
        fail("rank", "a scalar has no positions to list", operand(x), raises="ValueError")
    return tuple(unbind(argwhere(x), 1))


def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where the mask is True, after the two are broadcast together.

    >>> torch.arange(5).masked_select(torch.arange(5) > 2)
    """
    require_mask(mask)
    shape = broadcast(x, mask, roles=("the tensor", "the mask"))
    return get_item(
        x if x.shape == shape else stretched(x, shape), [mask if mask.shape == shape else stretched(mask, shape)]
    )


def masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    """`value` where the mask is True and `x` elsewhere, after the two are broadcast together."""
    require_mask(mask)
    shape = broadcast(x, mask, roles=("the tensor", "the mask"))
    if is_displayed() and mask.has_data and mask.rank and not value.rank and x.shape[-mask.rank :] == mask.shape:
        select(x, [..., mask]).show(x, [..., mask], value)
    return build(shape, x.dtype, lambda a, m, v: np.where(m, dtypes.stored(v, x.dtype), a), x, mask, value)


def greatest(x: Tensor) -> Size:
    """The largest integer in `x`, or 0 if none is larger. Without values it is a symbol."""
    values = values_of(x)
    return (
        places_for(x) - 1
        if values is None and x.draws
        else symbol(low=0)
        if values is None
        else int(values.max(initial=0))
    )


def sequence_mask(lengths: Tensor, width: Size | None = None, dtype: DType = "bool") -> Tensor:
    """A new last axis of `width`, which is True before each length.

    >>> tf.sequence_mask([1, 3], 4)
    """
    if width is None and not dtypes.is_integer(lengths.dtype) and lengths.count != 0:
        unsupported(f"lengths of {lengths.dtype} are supported only with a width")
    size = greatest(lengths) if width is None else width
    no_negative([size], "the width of a mask")
    return build((*lengths.shape, size), dtype, lambda a: np.arange(*numbers([size])) < a[..., None], lengths)


def require_classes(labels: Tensor, depth: Size) -> None:
    stray = stray_index(labels, depth, negative=False)
    if stray is not None:
        named = operand(labels, "the labels")
        message = f"{named.name} holds class {size_text(stray)}, and the classes run from 0 to {size_text(depth - 1)}"
        hints = ["TensorFlow gives a row of zeros for such a class"]
        fail("label-range", message, named, clash=Clash(stray + 1, depth, "at-most"), hints=hints, at_run=True)


def one_hot(
    labels: Tensor,
    depth: Size,
    axis: int = -1,
    dtype: DType = "float64",
    on: Tensor | None = None,
    off: Tensor | None = None,
) -> Tensor:
    """A new axis of size `depth`, which is 1 at each label and 0 elsewhere.

    >>> one_hot([0, 2], 3)
    """
    require_integers(labels)
    no_negative([depth], "the number of classes")
    axis = axis_of(labels, axis, extra=1)

    def kernel(a: Array, yes: Array | None, no: Array | None) -> Array:
        hits = np.moveaxis(a[..., None] == np.arange(*numbers([depth])), -1, axis)
        return np.where(hits, 1 if yes is None else yes, 0 if no is None else no)

    return build((*labels.shape[:axis], depth, *labels.shape[axis:]), dtype, kernel, labels, on, off)
