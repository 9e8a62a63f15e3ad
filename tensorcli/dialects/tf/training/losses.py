"""tf.losses and tf.metrics of 1.x. They compare static shapes, and then broadcast as their ops do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Entry, Link, Member, Routine
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.tf.fitting import require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.graphs import GraphKeys, collection_row, default_graph
from tensorcli.dialects.tf.graph.recording import deferred_call, is_building
from tensorcli.dialects.tf.graph.variables import hidden_variable
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Object, Tensor, absent, fail, operand, unsupported

BY_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


class Reduction(Object):
    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = BY_NONZERO_WEIGHTS


def require_alike(labels: object, predictions: object) -> None:
    if isinstance(labels, Tensor) and isinstance(predictions, Tensor):
        wanted, given = operand(predictions, "the predictions"), operand(labels, "the labels")
        require_shape("loss-shape", f"{wanted.name} is", wanted, given, "the two must have one shape", static=True)


@operation(POLICY, name="weighted")
def _weighted(losses: Tensor, weights: Tensor) -> Any:
    fits = (
        equal(size, 1) is not False or equal(size, own) is not False for size, own in zip(weights.shape, losses.shape)
    )
    if weights.shape and (weights.rank != losses.rank or not all(fits)):
        left, right = operand(losses, "the losses"), operand(weights, "the weights")
        message = f"weights of shape {shape_text(weights.shape)} do not fit losses of shape {shape_text(losses.shape)}"
        figure = Comparison(left, right, (), "weights are a scalar, or have the losses' rank")
        fail("loss-shape", message, left, right, figure=figure, raises="ValueError")
    return tf.multiply(losses, tf.cast(weights, losses.dtype))


def compute_weighted_loss(
    losses: object, weights: object = 1.0, loss_collection: Any = GraphKeys.LOSSES, reduction: str = BY_NONZERO_WEIGHTS
) -> Any:
    """Weighs the losses, and reduces them to a scalar."""
    if isinstance(reduction, str) and reduction not in (
        value for name, value in vars(Reduction).items() if name.isupper()
    ):
        fail("value", f"{reduction!r} is not one of tf.losses.Reduction", raises="ValueError")
    loss = _weighted(losses, weights)
    if reduction != Reduction.NONE:
        plain = isinstance(weights, int | float) and weights != 0 and reduction != Reduction.MEAN
        if reduction == Reduction.SUM:
            loss = tf.reduce_sum(loss)
        elif plain or reduction == Reduction.SUM_OVER_BATCH_SIZE:
            loss = tf.reduce_mean(loss)
        else:
            each = _weighted(tf.ones_like(loss), weights)
            counted = each if reduction == Reduction.MEAN else tf.abs(tf.sign(each))
            loss = tf.math.divide_no_nan(tf.reduce_sum(loss), tf.reduce_sum(counted))
    if loss_collection and is_building():
        default_graph().add_to_collection(loss_collection, loss)
    return loss


def _squeezed(labels: Any, predictions: Any, extra: int = 0) -> tuple[Any, Any]:
    """Where one has an axis of 1 too many at its end, that is dropped."""
    if isinstance(labels, Tensor) and isinstance(predictions, Tensor):
        gap = predictions.rank - labels.rank - extra
        if gap == 1 and static_sizes(predictions)[-1] in (1, None):
            return labels, tf.squeeze(predictions, [-1])
        if gap == -1 and labels.shape and static_sizes(labels)[-1] in (1, None):
            return tf.squeeze(labels, [-1]), predictions
    return labels, predictions


def _huber(labels: Any, predictions: Any, delta: object) -> object:
    error = tf.abs(tf.subtract(predictions, labels))
    inner = tf.minimum(error, delta)
    return tf.add(tf.multiply(0.5, tf.square(inner)), tf.multiply(delta, tf.subtract(error, inner)))


def _log(labels: Any, predictions: Any, epsilon: object) -> object:
    def side(share: Any, chance: Any) -> Any:
        return tf.multiply(share, tf.math.log(tf.add(chance, epsilon)))

    return tf.negative(tf.add(side(labels, predictions), side(tf.subtract(1.0, labels), tf.subtract(1.0, predictions))))


def _hinge(labels: Any, logits: Any, _: object) -> object:
    return tf.nn.relu(tf.subtract(1.0, tf.multiply(tf.subtract(tf.multiply(2.0, labels), 1.0), logits)))


def _smoothed(labels: Any, amount: Any, classes: Any) -> Any:
    if isinstance(amount, int | float) and not amount:
        return labels
    return tf.add(tf.multiply(labels, 1 - amount), tf.divide(float(amount), tf.cast(classes, labels.dtype)))


_FORMULAS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "mean_squared_error": lambda y, p, _: tf.math.squared_difference(p, y),
    "absolute_difference": lambda y, p, _: tf.abs(tf.subtract(p, y)),
    "huber_loss": _huber,
    "log_loss": _log,
    "hinge_loss": _hinge,
    "cosine_distance": lambda y, p, axis: tf.subtract(1.0, tf.reduce_sum(tf.multiply(y, p), axis, keepdims=True)),
    "sigmoid_cross_entropy": lambda y, p, by: tf.nn.sigmoid_cross_entropy_with_logits(_smoothed(y, by, 2), p),
    "softmax_cross_entropy": lambda y, p, by: tf.nn.softmax_cross_entropy_with_logits(
        _smoothed(y, by, by and tf.gather(tf.shape(y), 1)), p
    ),
}


def loss(
    labels: object,
    predictions: object,
    weights: object,
    collection: object,
    reduction: str,
    kind: str,
    setting: object = None,
) -> Any:
    """A scalar, from labels and predictions of one shape."""
    truth, guess = as_tensor(labels), as_tensor(predictions)
    if kind == "sparse_softmax_cross_entropy":
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(*_squeezed(truth, guess, 1))
    else:
        require_alike(truth, guess)
        dtype = getattr(guess, "dtype", None) if kind.endswith("entropy") else None
        losses = _FORMULAS[kind](tf.cast(truth, dtype or "float32"), tf.cast(guess, dtype or "float32"), setting)
    return compute_weighted_loss(losses, weights, collection, reduction)


def get_regularization_loss(scope: object = None) -> object:
    """The sum of the regularizers' penalties."""
    penalties = default_graph().get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)
    return tf.constant(0.0) if penalties == [] else tf.add_n(penalties)


def get_total_loss(add_regularization_losses: bool = True) -> object:
    """The sum of the losses that the graph has collected."""
    keys = [GraphKeys.LOSSES, *[GraphKeys.REGULARIZATION_LOSSES] * add_regularization_losses]
    return tf.add_n([each for key in keys for each in flatten(default_graph().get_collection(key))])


def add_loss(loss: object, loss_collection: str = GraphKeys.LOSSES) -> None:
    """Adds a loss to those of `get_total_loss`."""
    default_graph().add_to_collection(loss_collection, loss)


def metric(labels: object, predictions: object = None, weights: object = None, kind: str = "", name: Any = None) -> Any:
    """A running figure and the tensor that updates it. Both need a local variable to be initialized."""
    if not is_building():
        unsupported(f"tf.metrics.{kind} works only in a graph")
    seen = as_tensor(labels)
    if predictions is not None:
        truth, guess = _squeezed(seen, as_tensor(predictions))
        require_alike(truth, guess)
        seen = tf.subtract(tf.cast(truth, "float32"), tf.cast(guess, "float32"))
    scalar = absent((), "float32", "placeholder")
    title, local = f"the count of tf.metrics.{kind}", GraphKeys.LOCAL_VARIABLES
    counts = [hidden_variable(scalar, f"{name or kind}/{part}", title, local) for part in _COUNTS[kind].split()]
    for count in counts:
        default_graph().add_to_collection(GraphKeys.METRIC_VARIABLES, count)
    return tf.add_n(counts), deferred_call(lambda kept, needed: kept[0], scalar, counts, [seen, weights])


def by_class(labels: object, predictions: object, num_classes: object, name: object = None) -> object:
    """A running figure over flattened labels, and the table of counts that updates it."""
    figure, update = metric(tf.reshape(labels, [-1]), tf.reshape(predictions, [-1]), kind="mean_iou", name=name)
    return figure, tf.fill([num_classes, num_classes], tf.cast(update, "float64"))


_END = f"scope: _ = None, loss_collection: collection = 'losses', reduction='{BY_NONZERO_WEIGHTS}'"
_SMOOTHING = "logits: predictions, weights=1.0, label_smoothing: setting = 0"
_SIGNATURES = {
    "mean_squared_error": "labels, predictions, weights=1.0",
    "absolute_difference": "labels, predictions, weights=1.0",
    "huber_loss": "labels, predictions, weights=1.0, delta: setting = 1.0",
    "log_loss": "labels, predictions, weights=1.0, epsilon: setting = 1e-07",
    "hinge_loss": "labels, logits: predictions, weights=1.0",
    "cosine_distance": "labels, predictions, axis: setting = None, weights=1.0, *, dim: setting = None",
    "sigmoid_cross_entropy": f"multi_class_labels: labels, {_SMOOTHING}",
    "softmax_cross_entropy": f"onehot_labels: labels, {_SMOOTHING}",
    "sparse_softmax_cross_entropy": "labels, logits: predictions, weights=1.0",
}
_CONTRIB_SIGNATURES = {
    "mean_squared_error": "predictions, labels",
    "absolute_difference": "predictions, labels",
    "sigmoid_cross_entropy": "logits: predictions, multi_class_labels: labels",
    "softmax_cross_entropy": "logits: predictions, onehot_labels: labels",
    "sparse_softmax_cross_entropy": "logits: predictions, labels",
}
_COUNTS = {  # the local variables of each metric
    **dict.fromkeys(
        ("accuracy", "mean_absolute_error", "mean_squared_error", "root_mean_squared_error"), "total count"
    ),
    **dict.fromkeys(("true_positives", "true_negatives", "false_positives", "false_negatives"), "count"),
    "precision": "true_positives/count false_positives/count",
    "recall": "true_positives/count false_negatives/count",
    "auc": "true_positives false_negatives true_negatives false_positives",
    "mean": "total count",
    "mean_iou": "total_confusion_matrix",
}
_CURVE = "num_thresholds: _ = 200, *, curve: _ = 'ROC', "
_COLLECTIONS = "metrics_collections: _ = None, updates_collections: _ = None, name=None"

ROWS: list[Entry] = [
    Member("compat.v1.losses.Reduction", Reduction),
    *(Routine(f"compat.v1.losses.{kind}", loss, f"{head}, {_END}", kind=kind) for kind, head in _SIGNATURES.items()),
    Routine(
        "compat.v1.losses.compute_weighted_loss",
        compute_weighted_loss,
        f"losses, weights=1.0, {_END.replace(': collection', '')}",
    ),
    collection_row("compat.v1.losses.get_losses", GraphKeys.LOSSES),
    collection_row("compat.v1.losses.get_regularization_losses", GraphKeys.REGULARIZATION_LOSSES),
    Routine("compat.v1.losses.get_regularization_loss", get_regularization_loss),
    Routine("compat.v1.losses.get_total_loss compat.v1.contrib.slim.losses.get_total_loss", get_total_loss),
    Routine("compat.v1.losses.add_loss", add_loss),
    *(
        Routine(
            f"compat.v1.metrics.{kind}",
            metric,
            f"labels, predictions, weights=None, {_CURVE * (kind == 'auc')}{_COLLECTIONS}",
            kind=kind,
        )
        for kind in _COUNTS
        if kind not in ("mean", "mean_iou")
    ),
    Routine("compat.v1.metrics.mean", metric, f"values: labels, weights=None, {_COLLECTIONS}", kind="mean"),
    Routine(
        "compat.v1.metrics.mean_iou",
        by_class,
        f"labels, predictions, num_classes, weights: _ = None, {_COLLECTIONS}",
    ),
    *(
        Routine(
            f"compat.v1.contrib.losses.{kind} compat.v1.contrib.slim.losses.{kind}",
            loss,
            f"{head}, weights=1.0, *, label_smoothing: setting = 0, {_END}",
            kind=kind,
        )
        for kind, head in _CONTRIB_SIGNATURES.items()
    ),
    *(
        Link(f"compat.v1.contrib.slim.losses.{name}", f"tensorflow.compat.v1.losses.{name}")
        for name in ("add_loss", "get_losses", "get_regularization_losses")
    ),
]
