"""Broadcasting."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Broadcast
from tensorcli.shapes import Shape, Size, equal, larger, size_text
from tensorcli.shapes.relations import Relation
from tensorcli.values import Tensor, fail, operand, show
from tensorcli.values.assuming import assume
from tensorcli.values.data_sizes import doubt_equality, same_data
from tensorcli.values.traits import traits

ROLES = ("the left side", "the right side")


def meet(left: Size, right: Size) -> Size | None:
    """What two sizes broadcast to, or None if they are proven not to."""
    if left == right or right == 1 or same_data(left, right):
        return left
    if left == 1:
        return right
    if isinstance(left, int):
        left, right = right, left
    if isinstance(left, int):
        return None
    same, left_is_one, right_is_one = equal(left, right), equal(left, 1), equal(right, 1)
    if same or left_is_one or right_is_one:
        return right if left_is_one or (same and isinstance(right, int)) else left
    if same is False and left_is_one is False and right_is_one is False:
        return None
    doubt_equality(left, right)
    if isinstance(right, int):
        return right if assume(Relation(left, "==", 1), Relation(left, "==", right)) else None
    if not assume(Relation(left, "==", right), Relation(left, "==", 1), Relation(right, "==", 1)):
        return None
    return left if left_is_one is False else right if right_is_one is False else larger(left, right)


def _part(whole: Operand, axes: Shape) -> Operand:
    if len(whole.shape) == len(axes):
        return whole
    part = "the batch" if tuple(whole.shape[: len(axes)]) == tuple(axes) else "the rest"
    return whole._replace(name=f"{part} of {whole.name}", shape=axes)


def broadcast_shapes(shapes: Sequence[Shape], named: Callable[[], Sequence[Operand]]) -> Shape:
    """The common shape. `named` is called only to describe a failure, and gives the tensors whose shapes, or parts of
    them, these are."""
    rank = max(map(len, shapes), default=0)
    sizes: list[Size | None] = [1] * rank
    first_clash: tuple[int, int, int] | None = None
    for axis in range(-1, -rank - 1, -1):
        size: Size | None = None
        holder = 0
        for position, shape in enumerate(shapes):
            if len(shape) >= -axis:
                met = shape[axis] if size is None else meet(size, shape[axis])
                if met is None:
                    first_clash = first_clash or (axis, holder, position)
                    size = None
                    break
                holder = position if met is shape[axis] else holder
                size = met
        sizes[axis] = size
    if first_clash is not None:
        axis, first, second = first_clash
        operands = named()
        parts = list(map(_part, operands, shapes))
        left, right = shapes[first][axis], shapes[second][axis]
        fail(
            "broadcast",
            f"on axis {rank + axis}, {parts[first].name} has {size_text(left)}"
            f" and {parts[second].name} has {size_text(right)}",
            *operands,
            figure=Broadcast(parts, sizes),
            clash=Clash(left, right),
            raises=traits().shape_error,
        )
    return tuple(size for size in sizes if size is not None)


def broadcast(*tensors: Tensor, roles: Sequence[str] = ROLES) -> Shape:
    """The shape that `tensors` broadcast to, with its picture."""
    shapes = [tensor.shape for tensor in tensors if tensor.shape]
    if all(shape == shapes[0] for shape in shapes):
        return shapes[0] if shapes else ()

    def named() -> list[Operand]:
        fitting = len(roles) == len(tensors)
        return [operand(tensor, roles[n] if fitting else f"operand {n + 1}") for n, tensor in enumerate(tensors)]

    result = broadcast_shapes([tensor.shape for tensor in tensors], named)
    show(lambda: Broadcast(named(), result))
    return result
