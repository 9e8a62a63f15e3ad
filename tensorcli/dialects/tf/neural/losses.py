"""Losses."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.nn import losses
from tensorcli.ops.nn.checks import common_dtype, floating, require_dtype, require_rank, require_shape, shared_float
from tensorcli.ops.nn.losses import ROLES
from tensorcli.shapes import Size, equal, less, product
from tensorcli.values import (
    Array,
    Failure,
    Tensor,
    absent,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
)


def _rows(x: Tensor, axis: int) -> tuple[Size, Size]:
    return product(size for other, size in enumerate(x.shape) if other != axis), x.shape[axis]


def softmax_cross_entropy(labels: Tensor, logits: Tensor, axis: int | None = -1) -> Tensor:
    """Logits [..., classes] and probabilities of the same shape give one loss for each row: [...].

    >>> tf.nn.softmax_cross_entropy_with_logits(labels=[[0., 1.]], logits=[[2., 2.]])
    """
    require_rank(logits, range(1, 65), ROLES[0], "[..., classes]", "loss-shape")
    require_rank(labels, range(1, 65), ROLES[1], "[..., classes]", "loss-shape")
    dtype = floating(logits, "this loss", ROLES[0])
    at = axis_of(logits, -1 if axis is None else axis)
    if axis is not None and axis < -1:
        fail("axis-range", f"this loss takes no negative axis but -1, and got {axis}", hints=[f"write axis={at}"])
    if (0 in (*logits.shape, *labels.shape) and labels.shape != logits.shape) or (
        at != logits.rank - 1 and labels.rank != logits.rank
    ):
        unsupported("this loss is not supported for empty tensors, or along an inner axis of unequal ranks")
    if labels.shape == logits.shape:
        return losses.probability_loss(logits, labels, logits.shape, at, dtype)
    # Both sides are flattened to [rows, classes], and those two broadcast.
    label_axis = at - logits.rank + labels.rank
    (rows, classes), (label_rows, label_classes) = _rows(logits, at), _rows(labels, label_axis)
    rows_fit = label_rows == 1 or require_equal(rows, label_rows) is not None
    classes_fit = 1 in (classes, label_classes) or require_equal(classes, label_classes) is not None
    if not rows_fit or not classes_fit:
        sparse = labels.rank == logits.rank - 1
        try:
            losses.require_same_shape(
                logits, labels, ["for class numbers, use sparse_softmax_cross_entropy_with_logits"] * sparse
            )
        except Failure as failure:
            failure.at_run = True  # a graph takes any two shapes here
            raise
    if equal(classes, label_classes) is False or (label_rows == 1 and equal(rows, 1) is False):
        single = classes == 1 != label_classes
        consequence = "one logit stands for every class, so nothing is learnt" if single else "the labels are repeated"
        losses.warn_stretched(logits, labels, (rows, label_classes if single else classes), consequence)
    shape = logits.shape[:at] + logits.shape[at + 1 :]

    def each(a: Array, p: Array) -> Array:
        a, p = np.moveaxis(a, at, -1), np.moveaxis(p, label_axis, -1)
        flat, p = np.broadcast_arrays(a.reshape(-1, a.shape[-1]), p.reshape(-1, p.shape[-1]))
        result: Array = -(losses.log_softmax(flat, -1) * p).sum(-1).reshape(a.shape[:-1])
        return result

    return losses.reduced(shape, dtype, "none", each, logits, labels)


def sparse_softmax_cross_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    """Logits [..., classes] and integer labels [...] give one loss for each label.

    >>> tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[1], logits=[[2., 2.]])
    """
    require_rank(logits, range(1, 65), ROLES[0], "[..., classes]", "loss-shape")
    losses.require_one_label_each(logits, labels, logits.rank - 1)
    dtype = floating(logits, "this loss", ROLES[0])
    require_dtype(labels, ("int32", "int64"), ROLES[1], "class labels")
    if logits.shape[-1] == 0:
        fail("loss-shape", "the logits have no classes", operand(logits, ROLES[0]), at_run=True)
    return losses.label_loss(logits, labels, logits.rank - 1, dtype)


def _pairwise(labels: Tensor, logits: Tensor) -> tuple[tuple[Size, ...], str]:
    shape = losses.require_same_shape(logits, labels)
    dtype = floating(logits, "this loss", ROLES[0])
    if labels.dtype != dtype:
        require_dtype(labels, (dtype,), ROLES[1], "like the logits, it")
    return shape, dtype


def sigmoid_cross_entropy(labels: Tensor, logits: Tensor) -> Tensor:
    """Logits and labels of exactly one shape and dtype give one loss for each element."""
    return losses.reduced(*_pairwise(labels, logits), "none", losses.sigmoid_entropy, logits, labels)


def weighted_cross_entropy(labels: Tensor, logits: Tensor, pos_weight: Tensor) -> Tensor:
    """Logits and labels of exactly one shape and dtype, and a weight that broadcasts with them."""
    shape, dtype = _pairwise(labels, logits)
    common_dtype(logits, weight=pos_weight)
    shape = broadcast_shapes(
        [shape, pos_weight.shape], lambda: [operand(labels, ROLES[1]), operand(pos_weight, "pos_weight")]
    )
    return losses.reduced(shape, dtype, "none", losses.sigmoid_entropy, logits, labels, pos_weight)


def l2_loss(t: Tensor) -> Tensor:
    """Half the sum of the squares: a scalar."""
    return losses.reduced(t.shape, floating(t, "l2_loss"), "sum", lambda a: a * a / 2, t)


def log_poisson_loss(targets: Tensor, log_input: Tensor) -> Tensor:
    """Targets and log-rates of exactly one shape and dtype give one loss for each element."""
    return losses.reduced(*_pairwise(targets, log_input), "none", lambda a, y: np.exp(a) - a * y, log_input, targets)


def sampled_loss(
    weights: Tensor,
    biases: Tensor,
    labels: Tensor,
    inputs: Tensor,
    num_sampled: Size,
    num_classes: Size,
    num_true: Size,
) -> Tensor:
    """Weights [classes, width], biases [classes], labels [batch, num_true] and inputs [batch, width] give [batch]."""
    require_rank(weights, (2,), "the weight", "[classes, width]")
    require_rank(inputs, (2,), "the input", "[batch, width]")
    dtype = shared_float("this loss", inputs, weight=weights, bias=biases)
    batch = inputs.shape[0]
    require_shape(
        inputs,
        (batch, weights.shape[1]),
        "the input",
        "as wide as the weight",
        "features",
        operand(weights, "the weight"),
    )
    require_shape(
        labels,
        (batch, num_true),
        ROLES[1],
        "num_true labels for each input",
        "loss-shape",
        operand(inputs, "the input"),
    )
    if biases.rank != 1 or equal(num_classes, weights.shape[0]) is False or equal(num_classes, biases.count) is False:
        unsupported("a sampled loss is supported with one weight row and one bias for each class")
    if less(num_classes, num_sampled):
        fail("value", f"{num_sampled} distinct classes cannot be sampled from {num_classes}", at_run=True)
    return absent((batch,), dtype, "random")


SAMPLED = (
    "weights, biases, labels, inputs, num_sampled, num_classes, num_true=1, sampled_values: _ = None,"
    " remove_accidental_hits: _ = None, *, seed: _ = None, partition_strategy: _ = None"
)

ROWS = [
    Row("nn.softmax_cross_entropy_with_logits", softmax_cross_entropy, "labels, logits, axis=-1, name: _ = None"),
    Row(
        "compat.v1.nn.softmax_cross_entropy_with_logits",
        softmax_cross_entropy,
        "labels, logits, dim: axis = -1, name: _ = None, axis=None",
    ),
    Row(
        "compat.v1.nn.softmax_cross_entropy_with_logits_v2",
        softmax_cross_entropy,
        "labels, logits, axis=None, name: _ = None, dim: axis = None",
    ),
    Row("nn.sparse_softmax_cross_entropy_with_logits", sparse_softmax_cross_entropy, "labels, logits, name: _ = None"),
    Row("nn.sigmoid_cross_entropy_with_logits", sigmoid_cross_entropy, "labels, logits, name: _ = None"),
    Row("nn.weighted_cross_entropy_with_logits", weighted_cross_entropy, "labels, logits, pos_weight, name: _ = None"),
    Row(
        "compat.v1.nn.weighted_cross_entropy_with_logits",
        weighted_cross_entropy,
        "labels=None, logits=None, pos_weight=None, name: _ = None, targets: labels = None",
    ),
    Row("nn.l2_loss", l2_loss, "t, name: _ = None"),
    Row("nn.nce_loss nn.sampled_softmax_loss", sampled_loss, SAMPLED),
    Row("nn.log_poisson_loss", log_poisson_loss, "targets, log_input, compute_full_loss=False, name: _ = None"),
]
