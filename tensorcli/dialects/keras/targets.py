"""The shape rules of losses and metrics: how targets must line up with predictions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.keras.checks import differing_axes
from tensorcli.dialects.keras.labels import extent, require_below
from tensorcli.dialects.keras.versions import KERAS_2_2, KERAS_3, NEW, OLD, follows, only_in
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.broadcast import meet
from tensorcli.shapes import Shape, Size, equal, made, product, shape_text, size_text
from tensorcli.values import Tensor, absent, current, fail, operand, require_equal


def reshaped(x: Tensor, shape: Shape) -> Tensor:
    """`x` with an axis of size 1 more or fewer, still known by the same name."""
    twin = absent(shape, x.dtype, x.storage.absence or "unknown")
    twin.step, twin.node = x.step, x.node
    twin.draws = extent(x)
    current().converted.append((twin, x))
    return twin


def same_rank(y_true: Tensor, y_pred: Tensor) -> tuple[Tensor, Tensor]:
    """Keras evens out a difference of one last axis of size 1."""
    for longer, shorter in ((y_true, y_pred), (y_pred, y_true)):
        if longer.rank == shorter.rank + 1 and longer.shape[-1] == 1:
            if shorter.rank == 1:
                changed, result = shorter, reshaped(shorter, (*shorter.shape, made(1, "newaxis")))
            else:
                changed, result = longer, reshaped(longer, longer.shape[:-1])
            return (result, y_pred) if changed is y_true else (y_true, result)
    return y_true, y_pred


def refuse(name: str, rule: str, y_true: Tensor, y_pred: Tensor, axes: Sequence[tuple[int, int]] = ()) -> NoReturn:
    """`axes` pairs each axis of the targets with the axis of the predictions that it clashes with."""
    wanted, given = operand(y_pred, "the predictions"), operand(y_true, "the targets")
    hints = []
    flat = y_true.rank == y_pred.rank - 1 or (y_true.rank == y_pred.rank and y_true.shape[-1:] == (1,))
    if name.startswith("sparse") and y_true.rank == y_pred.rank and not flat:
        hints = [f"for one-hot targets, use {name.removeprefix('sparse_')}"]
    elif name.startswith("categorical") and flat:
        hints = [f"for integer labels, use sparse_{name}, or encode them with to_categorical"]
    elif y_pred.rank == y_true.rank + 1 == 3 and y_pred.shape[-1:] == y_true.shape[-1:]:
        hints = ["the model gives one prediction for each step, and there is one target for each sample"]
    clash = Clash(y_pred.shape[axes[-1][1]], y_true.shape[axes[-1][0]]) if axes else None
    if clash is None and y_true.rank == 1 == y_pred.rank - 1 and not name.startswith(("sparse", "categorical")):
        clash = Clash(y_pred.shape[-1], 1)
    fail(
        "loss-shape",
        f"{name} got predictions of {shape_text(y_pred.shape)} and targets of {shape_text(y_true.shape)}: {rule}",
        wanted,
        given,
        figure=Comparison(wanted, given, [axis for axis, _ in axes] if y_true.rank == y_pred.rank else (), rule),
        clash=clash,
        hints=hints,
        raises="ValueError",
    )


def stretched(name: str, y_true: Tensor, y_pred: Tensor, skip: tuple[int, int] = (0, 0)) -> Shape:
    """What the two broadcast to, without the last `skip` axes of each."""
    left, right = y_true.shape[: y_true.rank - skip[0]], y_pred.shape[: y_pred.rank - skip[1]]
    sizes: list[Size] = list(left if len(left) >= len(right) else right)
    for back in range(1, min(len(left), len(right)) + 1):
        size = meet(right[-back], left[-back])
        if size is None:
            rule = f"{size_text(right[-back])} and {size_text(left[-back])} do not broadcast"
            refuse(name, rule, y_true, y_pred, [(len(left) - back, len(right) - back)])
        sizes[-back] = size
    return tuple(sizes)


def matching(name: str, y_true: Tensor, y_pred: Tensor) -> Shape:
    bad = differing_axes(y_pred.shape, y_true.shape) if y_true.rank == y_pred.rank else []
    if bad or y_true.rank != y_pred.rank:
        refuse(name, "they must have the same shape", y_true, y_pred, [(axis, axis) for axis in bad])
    return y_pred.shape


def distance(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Targets and predictions broadcast, and one axis is averaged."""
    return _without(stretched(name, *same_rank(y_true, y_pred)), axis)


def margin(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Targets and predictions broadcast as they are, and the last axis is reduced."""
    return _without(stretched(name, y_true, y_pred), axis)


def crossentropy(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Targets and predictions have one shape, and the axis of classes is reduced."""
    only_in(NEW, lambda: matching(name, y_true, y_pred))
    return margin(name, y_true, y_pred, axis)


def sparse_crossentropy(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """There is one integer label for each row of scores."""
    axis = axis_of(y_pred, axis)
    rows, labels = _without(y_pred.shape, axis), y_true.shape
    labels = _without(labels, axis) if y_true.rank == y_pred.rank and equal(labels[axis], 1) is not False else labels
    bad = differing_axes(rows, labels) if len(rows) == len(labels) else []
    # Keras 2 flattens both, so only their counts must agree.
    if (bad or len(rows) != len(labels)) and (follows(KERAS_3) or equal(product(rows), product(labels)) is False):
        refuse(name, f"the targets must be {shape_text(rows)}", y_true, y_pred, [(each, each) for each in bad])
    room = f"the predictions have scores for {counted(size_text(y_pred.shape[axis]), 'class', 'classes')}"
    require_below(y_true, y_pred.shape[axis], "label-range", "label", room, operand(y_pred, "the predictions"))
    return rows


def equality(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Targets and predictions broadcast."""
    return stretched(name, *same_rank(y_true, y_pred))


def best_class(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Both lose their last axis, and then broadcast."""
    return stretched(name, y_true, y_pred, (1, 1))


def best_label(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """The predictions lose their last axis, and then broadcast with the labels."""
    column = y_true.rank == y_pred.rank and equal(y_true.shape[-1], 1) is not False
    return stretched(name, y_true, y_pred, (int(column), 1))


def counts(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Both are flattened, so they must have as many elements."""
    if require_equal(y_true.count, y_pred.count) is None:
        matching(name, y_true, y_pred)
    return ()


def _without(shape: Shape, axis: int) -> Shape:
    axis = axis % len(shape) if shape else 0
    return shape[:axis] + shape[axis + 1 :]


def check_old_targets(name: str, y_true: Tensor, y_pred: Tensor) -> None:
    """Keras 2.2 compares the targets for each of its own losses with the model's output before it runs anything."""
    wanted = y_pred.shape if not name.startswith("sparse") else (*y_pred.shape[:-1], 1)
    given = (*y_true.shape, 1) if y_true.rank == 1 else y_true.shape
    if name == "categorical_crossentropy" and given[-1:] == (1,):
        only_in(OLD, lambda: refuse(name, "the targets must be one-hot rows", y_true, y_pred))
    bad = differing_axes(wanted, given, 1)
    if bad or len(wanted) != len(given):
        strict = bad and name in ("mean_squared_error", "binary_crossentropy", "categorical_crossentropy")
        minor = wanted[1:] in ((*given[1:], 1), given[1:-1])
        axes = [(axis, axis) for axis in bad if axis < y_true.rank] if len(wanted) == len(given) else []
        rule = f"the targets must be {shape_text(wanted)}"
        only_in(OLD if strict else KERAS_2_2, lambda: refuse(name, rule, y_true, y_pred, axes), minor=minor)
