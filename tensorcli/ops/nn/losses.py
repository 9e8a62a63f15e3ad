"""Losses: what they demand of predictions and targets, and how they are reduced."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Broadcast, Comparison
from tensorcli.ops.axes import counted
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn.checks import require_choice, require_ids_below, require_shape, wide
from tensorcli.shapes import Shape, Size, equal, product, shape_text, size_text
from tensorcli.values import Array, DType, Tensor, build, fail, np, operand, require_equal, warn

ROLES = ("the prediction", "the target")


def log_softmax(logits: Array, axis: int) -> Array:
    shifted = logits - logits.max(axis, keepdims=True, initial=-np.inf)
    result: Array = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return result


def sigmoid_entropy(logits: Array, labels: Array, positive_weight: Array | float = 1.0) -> Array:
    result: Array = (1 - labels) * logits + (1 + (positive_weight - 1) * labels) * np.logaddexp(0, -logits)
    return result


def reduced(shape: Shape, dtype: DType, reduction: str, losses: Callable[..., Array], *inputs: Tensor | None) -> Tensor:
    """`losses` gives one value for each element of `shape`; any reduction but "none" makes a scalar of them."""
    require_choice(reduction, "reduction", ("mean", "sum", "none"))

    def kernel(*arrays: Array | None) -> object:
        each = np.asarray(losses(*(None if array is None else wide(array) for array in arrays)))
        return each if reduction == "none" else each.sum() / np.float64(each.size if reduction == "mean" else 1)

    return build(shape if reduction == "none" else (), dtype, kernel, *inputs)


def _mismatch(
    message: str, prediction: Tensor, target: Tensor, wanted: Shape, rule: str, hints: Sequence[str]
) -> NoReturn:
    left, right = operand(prediction, ROLES[0]), operand(target, ROLES[1])
    bad = [axis for axis, sizes in enumerate(zip(wanted, target.shape)) if equal(*sizes) is False]
    aligned = len(wanted) == target.rank
    first = left if wanted == prediction.shape else Operand("wanted", wanted)
    fail(
        "loss-shape",
        message,
        left,
        right,
        figure=Comparison(first, right, bad if aligned else (), rule),
        clash=Clash(wanted[bad[0]], target.shape[bad[0]]) if bad and (aligned or bad[0] == 0) else None,
        hints=hints,
    )


def _fits(shape: Shape, wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(require_equal(*sizes) is not None for sizes in zip(shape, wanted))


def _counts(predictions: Size, labels: Size, noun: str) -> str:
    got = counted(predictions if isinstance(predictions, int) else size_text(predictions), "prediction")
    return f"the loss got {got} for {counted(labels if isinstance(labels, int) else size_text(labels), noun)}"


def _both(prediction: Tensor, target: Tensor) -> str:
    left, right = operand(prediction, ROLES[0]), operand(target, ROLES[1])
    return f"{left.name} is {shape_text(left.shape)} and {right.name} is {shape_text(right.shape)}"


def _without_ones(shape: Shape) -> list[Size]:
    return [size for size in shape if size != 1]


def require_same_shape(prediction: Tensor, target: Tensor, hints: Sequence[str] = ()) -> Shape:
    """The shape of both, for a loss that compares them element by element."""
    if _fits(target.shape, prediction.shape):
        return tuple(
            b if isinstance(b, int) and not isinstance(a, int) else a for a, b in zip(prediction.shape, target.shape)
        )
    message = f"the loss needs one shape for both: {_both(prediction, target)}"
    if _without_ones(prediction.shape) == _without_ones(target.shape):
        hints = ["they differ only by an axis of size 1: squeeze it from one, or add it to the other"]
    elif prediction.rank and target.rank and equal(prediction.shape[0], target.shape[0]) is False:
        message, hints = _counts(prediction.shape[0], target.shape[0], "target"), ()
    _mismatch(message, prediction, target, prediction.shape, "one target for each prediction", hints)


def require_one_label_each(scores: Tensor, labels: Tensor, axis: int) -> Shape:
    """The labels have the shape of the scores without their class axis."""
    wanted = scores.shape[:axis] + scores.shape[axis + 1 :]
    if _fits(labels.shape, wanted):
        return wanted
    message = f"the loss needs labels of {shape_text(wanted)}: {_both(scores, labels)}"
    hints = []
    if labels.shape == scores.shape:
        hints = [f"this loss takes class numbers: for one-hot labels, take the argmax over axis {axis}"]
    elif _without_ones(labels.shape) == _without_ones(wanted):
        hints = ["they differ only by an axis of size 1"]
    elif axis == 1 and scores.rank > 2 and labels.shape == scores.shape[:-1]:
        hints = [
            "the classes must be on axis 1, not the last: move them there, or flatten both to one row for each label"
        ]
    elif wanted and labels.rank and equal(wanted[0], labels.shape[0]) is False:
        message = _counts(wanted[0], labels.shape[0], "label")
    _mismatch(message, scores, labels, wanted, "one class number for each row of scores", hints)


def require_classes(scores: Tensor, labels: Tensor, axis: int, ignored: int | None = None) -> None:
    classes, named = scores.shape[axis], operand(scores, ROLES[0])
    room = f"{named.name} has scores for {counted(classes, 'class', 'classes')}"
    require_ids_below(labels, classes, "label-range", "label", room, named, ignored=ignored)


def stretched(prediction: Tensor, target: Tensor) -> Shape:
    """The shape that both broadcast to, with a warning if that pairs each prediction with several targets."""
    shape = broadcast(prediction, target, roles=ROLES)
    if prediction.shape == target.shape or not target.shape or equal(product(shape), 0):
        return shape
    # A last batch of one sample may meet a batch that is not known, and that has one too.
    start = int(prediction.rank == target.rank and size_text(shape[0]) == "None" and equal(shape[0], 1) is None)
    stretches = [_is_stretched(tensor.shape[start:], shape[start:]) for tensor in (prediction, target)]
    if all(stretches):
        consequence = "every prediction is compared with every target, so the model learns to predict their mean"
        warn_stretched(prediction, target, shape, consequence)
    elif any(stretches):
        one, many = ("prediction", "targets") if stretches[0] else ("target", "predictions")
        warn_stretched(prediction, target, shape, f"each {one} is compared with several {many}")
    return shape


def warn_stretched(prediction: Tensor, target: Tensor, shape: Shape, consequence: str) -> None:
    operands = [operand(prediction, ROLES[0]), operand(target, ROLES[1])]
    message = f"{_both(prediction, target)}, so the loss runs over {shape_text(shape)}"
    figure = Broadcast(operands, shape) if len(shape) == max(prediction.rank, target.rank) else None
    warn("loss-broadcast", message, *operands, figure=figure, hints=[consequence])


def _is_stretched(shape: Shape, result: Shape) -> bool:
    padded = (1,) * (len(result) - len(shape)) + shape
    return any(size == 1 and grown != 1 for size, grown in zip(padded, result))


def class_weights(weight: Tensor | None, classes: Size) -> None:
    if weight is not None:
        require_shape(weight, (classes,), "the weight", "one for each class", "loss-shape")


def label_loss(
    scores: Tensor,
    labels: Tensor,
    axis: int,
    dtype: DType,
    reduction: str = "none",
    weight: Tensor | None = None,
    ignored: int | None = None,
    smoothing: float = 0.0,
    logits: bool = True,
) -> Tensor:
    """Scores with one axis of classes, and a class number for each of their other positions."""
    require_choice(reduction, "reduction", ("mean", "sum", "none"))
    shape = require_one_label_each(scores, labels, axis)
    class_weights(weight, scores.shape[axis])
    require_classes(scores, labels, axis, ignored)

    def kernel(a: Array, ids: Array, w: Array | None) -> object:
        logs = np.moveaxis(log_softmax(wide(a), axis) if logits else wide(a), axis, -1)
        w = np.ones(logs.shape[-1]) if w is None else w
        kept = ids.astype(np.int64) != ignored
        chosen = (ids[..., None] == np.arange(logs.shape[-1])) & kept[..., None]
        each = -np.where(chosen, logs * w, 0).sum(-1)
        if smoothing > 0:
            each = (1 - smoothing) * each - smoothing * np.where(kept, (logs * w).mean(-1), 0)
        return each if reduction == "none" else each.sum() / ((chosen * w).sum() if reduction == "mean" else 1)

    return build(shape if reduction == "none" else (), dtype, kernel, scores, labels, weight)


def probability_loss(
    logits: Tensor,
    target: Tensor,
    shape: Shape,
    axis: int,
    dtype: DType,
    reduction: str = "none",
    weight: Tensor | None = None,
    smoothing: float = 0.0,
) -> Tensor:
    """Logits and a probability for each class, which both broadcast to `shape`."""
    class_weights(weight, shape[axis])

    def losses(a: Array, p: Array, w: Array | None) -> Array:
        a, p = (np.moveaxis(side, axis, -1) for side in np.broadcast_arrays(a, p))
        p = p * (1 - smoothing) + smoothing / max(p.shape[-1], 1)
        result: Array = -(log_softmax(a, -1) * p * (1 if w is None else w)).sum(-1)
        return result

    return reduced(shape[:axis] + shape[axis + 1 :], dtype, reduction, losses, logits, target, weight)


def huber(error: Array, delta: float) -> Array:
    size = np.abs(error)
    return np.where(size < delta, 0.5 * size**2, delta * (size - 0.5 * delta))
