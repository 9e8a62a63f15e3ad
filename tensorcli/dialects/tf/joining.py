"""TensorFlow: joining and splitting."""

from __future__ import annotations

from tensorcli.binding.convert import to_int, to_joined, to_shape, to_size, to_tensor
from tensorcli.binding.rows import Row
from tensorcli.diagnostics.figures import Axes
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.ops import join, layout, split
from tensorcli.ops.axes import axis_of
from tensorcli.ops.literals import items_of
from tensorcli.ops.queries import merged
from tensorcli.ops.types import Copies
from tensorcli.shapes import Expr, Size, less, total
from tensorcli.values import OpenList, Tensor, fail, operand
from tensorcli.values.building import MAX_SYMBOLS, from_sizes


def concat(values: object, axis: object) -> Tensor:
    """Sizes add up on `axis`, and must be equal on every other.

    >>> tf.concat([tf.ones([2, 3]), tf.zeros([2, 1])], 1)
    """
    if isinstance(values, int) and isinstance(axis, list | tuple):
        fail(
            "argument-type",
            "tf.concat takes the tensors first and the axis second",
            hints=["before 1.0 it was the other way round"],
        )
    tensors = to_joined(POLICY, values if isinstance(values, list | tuple | OpenList) else [values], "values")
    if len(tensors) > 1 and tensors[0].literal is not None and tensors[0].count == 0:  # [] has no dtype of its own
        tensors[0] = POLICY.to_tensor(tensors[0].literal, tensors[1].dtype)
    along = to_int(POLICY, axis, "axis")
    return (
        layout.copied(tensors[0])
        if len(tensors) == 1 and not isinstance(tensors, Copies)
        else join.concat(tensors, along)
    )


def _is_array(value: object) -> bool:
    return isinstance(value, Tensor) and value.dialect.name == "numpy"


def stack(values: object, axis: int = 0) -> Tensor:
    """Tensors of one shape line up along a new axis.

    >>> tf.stack([[1, 2, 3], [4, 5, 6]], 1)
    """
    if isinstance(values, list | tuple) and all(isinstance(item, int | float | Expr) for item in values) and axis == 0:
        sizes = [item for item in values if isinstance(item, int | Expr) and not isinstance(item, bool)]
        whole = to_tensor(POLICY, values, "values")
        return from_sizes(sizes, whole.shape, whole.dtype) if 0 < len(sizes) == len(values) <= MAX_SYMBOLS else whole
    if isinstance(values, list | tuple) and values and axis == 0 and all(map(_is_array, values)):
        join.agreed_sizes(values, 0, stacked=True)
        return to_tensor(POLICY, values, "values")
    if isinstance(values, Tensor) and values.dialect is POLICY and axis != 0:
        named = operand(values)
        hints = ["tf.transpose reorders the axes of one tensor"]
        fail(
            "argument-type",
            f"tf.stack takes a list, and {named.name} is one tensor",
            named,
            hints=hints,
            raises="TypeError",
        )
    return join.stack(to_joined(POLICY, values, "values"), axis)


def split_tensor(x: Tensor, sections: object, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """A number gives that many equal pieces; a list gives their sizes, of which one may be -1.

    >>> tf.split(tf.range(6), [2, -1])
    """
    if isinstance(sections, Tensor) and not sections.rank and sections.dialect is POLICY:
        fail("argument-type", "the number of pieces must be a Python integer, not a tensor", raises="ValueError")
    if items_of(sections) is None and not (isinstance(sections, Tensor) and sections.rank):
        hint = "give a list of sizes for unequal pieces; in PyTorch this number would be the size of each"
        return split.split_equally(x, to_size(POLICY, sections, "the number of pieces"), axis, [hint])
    sizes = to_shape(POLICY, sections, "the sizes")
    if not sizes or num not in (None, len(sizes)):
        fail("split-size", f"there are {len(sizes)} sizes for {'some' if num is None else num} pieces", operand(x))
    if sizes.count(-1) == 1 < len(sizes):
        rest = x.shape[axis_of(x, axis)] - total(size for size in sizes if size != -1)
        rest = 0 if less(rest, 0) else rest
        sizes = tuple(rest if size == -1 else size for size in sizes)
    return split.split_sizes(x, sizes, axis, ["these are sizes; np.split takes the positions at which to cut"])


def unstack(x: Tensor, num: Size | None = None, axis: int = 0) -> list[Tensor]:
    """One tensor for each entry of an axis, which they lack. In a graph that size must be static, or given as `num`.

    >>> tf.unstack(tf.ones([2, 3]), axis=1)
    """
    axis = axis_of(x, axis)
    if num is None and static_sizes(x)[axis] is None:
        named = operand(x)
        message = f"axis {axis} of {named.name} is None, so the number of pieces is not known while the graph is built"
        hint = "give num=, or give the placeholder that size; tf.map_fn walks an open axis"
        fail(
            "static-size",
            message,
            named,
            figure=Axes(named, axis, "decided by the feed"),
            hints=[hint],
            raises="ValueError",
        )
    if num is not None:
        x = layout.regrouped(x, merged(x, [num if n == axis else None for n in range(x.rank)], "split-size"))
    return split.unbind(x, axis)


ROWS = [
    Row("concat", concat, "values, axis, name: _ = None"),
    Row("stack", stack, "values, axis=0, name: _ = None"),
    Row(
        "split",
        split_tensor,
        "value: x, num_or_size_splits: sections, axis=0, num=None, name: _ = None",
        note="A list holds sizes.",
    ),
    Row("unstack", unstack, "value: x, num=None, axis=0, name: _ = None"),
]
