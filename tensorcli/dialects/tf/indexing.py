"""TensorFlow: indexing and slicing."""

from __future__ import annotations

from operator import itemgetter

from tensorcli.binding.positions import bad_index, index_part
from tensorcli.binding.rows import Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.ops import indexing
from tensorcli.ops.axes import counted
from tensorcli.ops.indexing import Part
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.slices import show_picking
from tensorcli.ops.split import check_stretch, piece
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import SizeList
from tensorcli.shapes import Shape, all_known, less
from tensorcli.values import Tensor, build, fail, operand, unsupported

GATHER = "tf.gather and tf.gather_nd take tensors of indices; NumPy and PyTorch take them in brackets"


def _part(item: object) -> Part:
    if isinstance(item, list | tuple) or (isinstance(item, Tensor) and (item.rank or item.dtype == "bool")):
        bad_index(item, "an integer, a slice, None or an ellipsis", GATHER)
    return index_part(int(item) if isinstance(item, bool) else item)


def get_item(x: Tensor, key: object) -> Tensor:
    """An integer drops its axis, a slice cuts it and None adds one. The whole index may also be one mask.

    >>> tf.ones([2, 3, 4])[0, :, ::2]
    """
    if isinstance(key, bool) or (isinstance(key, Tensor) and key.dtype == "bool"):
        return boolean_mask(x, x.dialect.to_tensor(key))
    items = key if isinstance(key, list | tuple) else (key,)
    if items and all(isinstance(item, bool) for item in items):
        bad_index(key, "an integer, a slice, None or an ellipsis", "a mask must be a tensor or an array")
    if items and isinstance(items[0], bool):
        unsupported("True and False are not supported as the first of several indices")
    ends = [
        end for item in items for end in ((item.start, item.stop, item.step) if isinstance(item, slice) else (item,))
    ]
    if len({end.dtype for end in ends if isinstance(end, Tensor) and end.dialect is x.dialect and not end.rank}) > 1:
        unsupported("an index whose tensors differ in dtype is not supported", "TensorFlow refuses most such mixes")
    return indexing.get_item(x, [_part(item) for item in items])


def set_item(x: Tensor, key: object, value: object) -> None:
    """Always fails: a TensorFlow tensor cannot be changed."""
    hint = "tf.where and tf.tensor_scatter_nd_update give a changed copy; a variable has x[i].assign(value)"
    fail("type", "the items of a TensorFlow tensor cannot be assigned", operand(x), hints=[hint], raises="TypeError")


def boolean_mask(x: Tensor, mask: Tensor, axis: int | None = None) -> Tensor:
    """The axes that the mask covers become one, with an entry for each True.

    >>> tf.boolean_mask([[1, 2], [3, 4], [5, 6]], [True, False, True])
    """
    if not mask.rank:
        fail("mask-shape", "a mask cannot be a scalar", operand(mask, "the mask"))
    if mask.dtype != "bool":
        mask = build(mask.shape, "bool", lambda a: a, mask)
    if axis is not None and axis < 0:
        unsupported("a negative axis of tf.boolean_mask is not supported")
    return indexing.get_item(x, [*[slice(None)] * (axis or 0), mask])


def require_one_each(x: Tensor, sizes: Shape, name: str) -> None:
    if len(sizes) != x.rank:
        named = operand(x)
        fail(
            "rank",
            f"{named.name} has {counted(x.rank, 'axis', 'axes')},"
            f" and {name} has {counted(len(sizes), 'entry', 'entries')}",
            named,
            figure=AxesFigure(named, min(len(sizes), x.rank), f"{name} needs one entry for each axis"),
            clash=Clash(len(sizes), x.rank),
        )


def slice_of(x: Tensor, begin: SizeList, size: SizeList) -> Tensor:
    """`size[i]` entries of each axis from `begin[i]` on; -1 takes the rest.

    >>> tf.slice(tf.ones([4, 5]), [1, 0], [2, -1])
    """
    require_rank(x, "tf.slice", 1)
    require_one_each(x, begin, "begin")
    require_one_each(x, size, "size")
    no_negative(begin, "the start of a slice", x)
    result, key = x, []
    for axis, (start, length) in enumerate(zip(begin, size)):
        length = x.shape[axis] - start if length == -1 else length
        check_stretch(x, axis, start, length)
        result = piece(result, axis, start, length)
        key.append(slice(start, start + length))
    show_picking(x, result.shape, key, 0, itemgetter(tuple(key)) if all_known((*begin, *result.shape)) else None)
    return result


def strided_slice(
    x: Tensor,
    begin: Shape,
    end: Shape,
    strides: Shape | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """`x[begin[0]:end[0]:strides[0], ...]`; bit i of each mask changes what entry i means.

    >>> tf.strided_slice(tf.range(10), [1], [8], [3])
    """
    strides = (1,) * len(begin) if strides is None else strides
    if not len(begin) == len(end) == len(strides):
        fail("shape-mismatch", f"begin, end and strides have {len(begin)}, {len(end)} and {len(strides)} entries")
    if not begin:
        fail("value", "begin, end and strides cannot be empty lists", operand(x))
    if ellipsis_mask.bit_count() > 1:
        fail("index-count", "an index can hold only one ellipsis", operand(x))
    parts: list[Part] = []
    for n, (start, stop, step) in enumerate(zip(begin, end, strides)):
        if ellipsis_mask >> n & 1 or new_axis_mask >> n & 1:
            parts.append(... if ellipsis_mask >> n & 1 else None)
        elif shrink_axis_mask >> n & 1:
            if less(0, step) is False:
                fail("value", "an axis that is dropped needs a positive stride")
            parts.append(start)
        else:
            parts.append(slice(None if begin_mask >> n & 1 else start, None if end_mask >> n & 1 else stop, step))
    return indexing.get_item(x, parts)


ROWS = [
    Row("Tensor.__getitem__", get_item, note="A list is read as a tuple, and a tensor of indices is refused."),
    Routine("Tensor.__setitem__", set_item),
    Row("boolean_mask", boolean_mask, "tensor: x, mask, axis=None, name: _ = None"),
    Row("compat.v1.boolean_mask", boolean_mask, "tensor: x, mask, name: _ = None, axis=None"),
    Row("slice", slice_of, "input_: x, begin, size, name: _ = None"),
    Row(
        "strided_slice",
        strided_slice,
        "input_: x, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0,"
        " shrink_axis_mask=0, var=None, name: _ = None",
    ),
]
