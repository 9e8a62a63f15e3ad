"""Losses for classification and regression."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.scores import warn_of_scores
from tensorcli.ops.accepts import need_kind
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.expand import broadcast_to
from tensorcli.ops.nn import losses
from tensorcli.ops.nn.checks import (
    common_dtype,
    floating,
    require_dtype,
    require_rank,
    require_shape,
    require_stretches,
)
from tensorcli.ops.nn.losses import ROLES
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, Size
from tensorcli.values import Array, DType, Tensor, absent, current, dtypes, fail, np, operand, unsupported, view
from tensorcli.values.recipes import values_of

SCORES = "[batch, classes, ...], or [classes] for one sample"


def chosen(reduction: str, size_average: bool | None, reduce: bool | None) -> str:
    """The two old flags overrule `reduction`."""
    if size_average is None and reduce is None:
        return "mean" if reduction == "elementwise_mean" else reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def promoted(*tensors: Tensor) -> DType:
    dtype = current().dialect.promote(*tensors)
    if not dtypes.is_float(dtype):
        unsupported(f"this loss of {dtype} values is not supported")
    return dtype


def nll_loss(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    size_average: bool | None,
    ignore_index: Size,
    reduce: bool | None,
    reduction: str,
    label_smoothing: float = 0.0,
    logits: bool = False,
) -> Tensor:
    """Log-probabilities [batch, classes, ...] and int64 labels [batch, ...] give a scalar, unless reduction='none'."""
    require_rank(x, range(1, 65), "the prediction", SCORES, "loss-shape")
    axis = min(x.rank - 1, 1)
    if x.shape[axis] == 0 or (0 in x.shape and target.dtype != "int64"):
        unsupported("this loss of an empty tensor is not supported")
    if x.rank == 1 and target.shape == (1,):
        target = view(target, (), lambda a: a.reshape(()))
    losses.require_one_label_each(x, target, axis)
    dtype = floating(x, "this loss", ROLES[0])
    if target.dtype == "uint8" and (x.rank > 2 or label_smoothing):
        unsupported("uint8 labels are not supported here")
    if target.dtype != "uint8":
        require_dtype(target, ("int64",), ROLES[1], "class labels")
    common_dtype(x, weight=weight)
    how = chosen(reduction, size_average, reduce)
    if not isinstance(ignore_index, int):  # any label may be the ignored one
        target, ignore_index = absent(target.shape, target.dtype), -100
    return losses.label_loss(x, target, axis, dtype, how, weight, ignore_index, label_smoothing, logits)


def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    size_average: bool | None,
    ignore_index: Size,
    reduce: bool | None,
    reduction: str,
    label_smoothing: float,
) -> Tensor:
    """Logits [batch, classes, ...] with int64 labels [batch, ...], or with probabilities of their own shape.

    >>> F.cross_entropy(torch.zeros(4, 10), torch.tensor([3, 1, 4, 1]))
    """
    if label_smoothing > 1:
        fail("value", f"label_smoothing must be from 0 to 1, not {label_smoothing:g}")
    if x.rank != target.rank or not x.rank or not dtypes.is_float(target.dtype):
        if x.rank == 1 and x.shape == target.shape:
            require_dtype(target, (x.dtype,), ROLES[1], "with the shape of the logits it holds probabilities, which")
        return nll_loss(x, target, weight, size_average, ignore_index, reduce, reduction, label_smoothing, True)
    if x.rank > 1 and target.shape[1] == 1 != x.shape[1]:
        losses.require_one_label_each(x, target, 1)
    shape = losses.require_same_shape(x, target)
    floating(x, "this loss", ROLES[0])
    if isinstance(ignore_index, int) and ignore_index >= 0:
        fail("value", "ignore_index is for class labels, and the target holds probabilities")
    if 0 in shape:
        unsupported("this loss of an empty tensor is not supported")
    dtype = promoted(x, target, *([] if weight is None else [weight]))
    how = chosen(reduction, size_average, reduce)
    return losses.probability_loss(x, target, shape, min(x.rank - 1, 1), dtype, how, weight, max(label_smoothing, 0))


def _square(a: Array) -> Array:
    return a * a


def _regression(
    x: Tensor, target: Tensor, how: str, loss: Callable[[Array], Array], weight: Tensor | None = None
) -> Tensor:
    shape = losses.stretched(x, target)
    if (
        not dtypes.is_inexact(x.dtype)
        and not dtypes.is_inexact(target.dtype)
        and (loss not in (abs, _square) if weight is not None else how == "mean" or loss is not abs)
        and 0 not in shape
    ):
        floating(x, "this loss", ROLES[0])
    dtype = promoted(*(_with_axes(tensor, shape) for tensor in (x, target)))
    if weight is None:
        return losses.reduced(shape, dtype, how, lambda a, b: loss(a - b), x, target)
    require_shape(weight, x.shape, "the weight", "one for each prediction", "loss-shape")
    if shape != x.shape or weight.dtype != dtype:
        unsupported("a weighted loss is supported for operands of one shape and dtype")

    def each(a: Array, b: Array, w: Array) -> Array:
        # Only Huber's mean is over the count; the others are over the weights.
        by_weight = how == "mean" and loss in (abs, _square)
        return np.asarray(loss(a - b) * w / (w.sum() / w.size if by_weight else 1))

    return losses.reduced(shape, dtype, how, each, x, target, weight)


def _with_axes(tensor: Tensor, shape: Shape) -> Tensor:
    """Both sides are broadcast before they are promoted, so a scalar's dtype counts in full."""
    twin: Tensor = tensor.copy()
    twin.shape = shape
    return twin


def _refuse_booleans(x: Tensor, target: Tensor) -> None:
    for tensor, role in zip((x, target), ROLES):
        if tensor.dtype == "bool":
            floating(tensor, "this loss", role)


def mse_loss(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str, weight: Tensor | None
) -> Tensor:
    """The two sides broadcast, which is nearly always a mistake; the result is a scalar unless reduction='none'.

    >>> F.mse_loss(torch.tensor([1., 2.]), torch.tensor([1., 4.]))
    """
    return _regression(x, target, chosen(reduction, size_average, reduce), _square, weight)


def l1_loss(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str, weight: Tensor | None
) -> Tensor:
    """The two sides broadcast, which is nearly always a mistake; the result is a scalar unless reduction='none'."""
    _refuse_booleans(x, target)
    how = chosen(reduction, size_average, reduce)
    if weight is None and x.dtype == target.dtype == "int64" and how != "mean":
        return losses.reduced(losses.stretched(x, target), x.dtype, how, lambda a, b: np.abs(a - b), x, target)
    return _regression(x, target, how, abs, weight)


def smooth_l1_loss(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str, beta: float
) -> Tensor:
    """The two sides broadcast, which is nearly always a mistake; the result is a scalar unless reduction='none'."""
    if beta < 0:
        fail("value", f"beta must not be negative, and is {beta:g}")
    if beta == 0:
        return l1_loss(x, target, size_average, reduce, reduction, None)
    how = chosen(reduction, size_average, reduce)
    return _regression(x, target, how, lambda error: losses.huber(error, beta) / beta)


def huber_loss(x: Tensor, target: Tensor, reduction: str, delta: float, weight: Tensor | None) -> Tensor:
    """The two sides broadcast, which is nearly always a mistake; the result is a scalar unless reduction='none'."""
    if delta <= 0:
        fail("value", f"delta must be positive, not {delta:g}")
    if x.dtype != target.dtype:
        losses.stretched(x, target)
        unsupported("huber_loss of two dtypes is not supported")
    return _regression(x, target, reduction, lambda error: losses.huber(error, delta), weight)


def _require_scale(weight: Tensor | None, shape: Shape) -> None:
    if weight is not None:
        require_stretches(weight, shape, "the weight", "the losses", "loss-shape")


def _require_probabilities(x: Tensor, role: str) -> None:
    values = values_of(x)
    outside = None if values is None else values[~((values >= 0) & (values <= 1))]
    if outside is not None and outside.size:
        named = operand(x, role)
        hints = ["for raw scores, use binary_cross_entropy_with_logits"] if role == ROLES[0] else []
        message = f"{named.name} holds {outside[0]:g}; this loss takes probabilities, from 0 to 1"
        fail("label-range" if role == ROLES[1] else "value", message, named, hints=hints, at_run=True)


def binary_cross_entropy(
    x: Tensor, target: Tensor, weight: Tensor | None, size_average: bool | None, reduce: bool | None, reduction: str
) -> Tensor:
    """Probabilities and float targets of exactly one shape give a scalar, unless reduction='none'."""
    shape = losses.require_same_shape(x, target)
    dtype = floating(x, "this loss", ROLES[0])
    require_dtype(target, (dtype,), ROLES[1], "like the prediction, it")
    _require_scale(weight, shape)
    _require_probabilities(x, ROLES[0])
    _require_probabilities(target, ROLES[1])
    warn_of_scores(x, "this loss", "for raw scores, use binary_cross_entropy_with_logits")
    warn_of_scores(target, "this loss", "targets are probabilities too")

    def each(p: Array, y: Array, w: Array | None) -> Array:
        logs = y * np.maximum(np.log(p), -100) + (1 - y) * np.maximum(np.log1p(-p), -100)
        result: Array = -logs * (1 if w is None else w)
        return result

    return losses.reduced(shape, dtype, chosen(reduction, size_average, reduce), each, x, target, weight)


def binary_cross_entropy_with_logits(
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
    pos_weight: Tensor | None,
) -> Tensor:
    """Logits and float targets of exactly one shape give a scalar, unless reduction='none'."""
    shape = losses.require_same_shape(x, target)
    floating(x, "this loss", ROLES[0])
    dtype = floating(target, "this loss", ROLES[1])
    _require_scale(weight, shape)
    _require_scale(pos_weight, shape)
    if pos_weight is not None and need_kind(pos_weight, "iufc", "pos_weight") == "uint8":
        unsupported("a pos_weight of uint8 is not supported: PyTorch lets it wrap around")

    def each(a: Array, y: Array, w: Array | None, positive: Array | None) -> Array:
        return losses.sigmoid_entropy(a, y, 1.0 if positive is None else positive) * (1 if w is None else w)

    return losses.reduced(shape, dtype, chosen(reduction, size_average, reduce), each, x, target, weight, pos_weight)


def kl_div(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str, log_target: bool
) -> Tensor:
    """Log-probabilities and probabilities broadcast; 'batchmean' divides the sum by the first size."""
    shape, how = losses.stretched(x, target), chosen(reduction, size_average, reduce)
    floating(x, "this loss", ROLES[0])
    floating(target, "this loss", ROLES[1])

    def each(a: Array, p: Array) -> Array:
        terms: Array = np.exp(p) * (p - a) if log_target else np.where(p == 0, 0, p * np.log(p)) - p * a
        return terms / len(a) if reduction == "batchmean" and a.ndim else terms

    if reduction == "batchmean" and 0 in shape:
        unsupported("this loss of an empty tensor is not supported")
    return losses.reduced(shape, promoted(x, target), "sum" if how == "batchmean" else how, each, x, target)


def poisson_nll_loss(
    x: Tensor,
    target: Tensor,
    log_input: bool,
    full: bool,
    size_average: bool | None,
    eps: float,
    reduce: bool | None,
    reduction: str,
) -> Tensor:
    """The two sides broadcast; the result is a scalar unless reduction='none'."""

    def each(a: Array, y: Array) -> Array:
        result: Array = np.exp(a) - y * a if log_input else a - y * np.log(a + eps)
        return result + np.where(y > 1, y * np.log(y) - y + 0.5 * np.log(2 * np.pi * y), 0) if full else result

    shape = losses.stretched(x, target)
    if not dtypes.is_float(x.dtype) or target.dtype == "bool":
        unsupported("this loss is supported for a float prediction and a target of numbers")
    return losses.reduced(shape, promoted(x, target), chosen(reduction, size_average, reduce), each, x, target)


def gaussian_nll_loss(x: Tensor, target: Tensor, var: TensorOrNumber, full: bool, eps: float, reduction: str) -> Tensor:
    """The variance has the prediction's shape, or lacks its last axis, or has a 1 in place of one size."""
    if var.data is not None and (var.data < 0).any():
        fail("value", "a variance must not be negative", operand(var, "the variance"), at_run=True)
    if var.literal is not None:
        var = cast(broadcast_to(var, x.shape), x.dtype)
    shared = var.shape == x.shape[:-1] != x.shape
    differing = [size for size, wanted in zip(var.shape, x.shape) if size != wanted]
    if not shared and (var.rank != x.rank or differing not in ([], [1])):
        losses.require_same_shape(x, var)
    if len({x.dtype, target.dtype, var.dtype}) > 1:
        unsupported("this loss of several dtypes is not supported")

    def each(a: Array, y: Array, v: Array) -> Array:
        v = np.maximum(v[..., None] if shared else v, eps)
        result: Array = 0.5 * (np.log(v) + (a - y) ** 2 / v + full * np.log(2 * np.pi))
        return result

    return losses.reduced(broadcast(x, target, roles=ROLES), promoted(x), reduction, each, x, target, var)


REDUCTION = "size_average=None, reduce=None, reduction='mean'"
LABELS = "input: x, target, weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean'"

ROWS = [
    Row("nn.functional.cross_entropy", cross_entropy, f"{LABELS}, label_smoothing=0.0"),
    Row("nn.functional.nll_loss", nll_loss, LABELS),
    Row("nn.functional.mse_loss", mse_loss, f"input: x, target, {REDUCTION}, weight=None"),
    Row("nn.functional.l1_loss", l1_loss, f"input: x, target, {REDUCTION}, weight=None"),
    Row("nn.functional.smooth_l1_loss", smooth_l1_loss, f"input: x, target, {REDUCTION}, beta=1.0"),
    Row("nn.functional.huber_loss", huber_loss, "input: x, target, reduction='mean', delta=1.0, weight=None"),
    Row("nn.functional.binary_cross_entropy", binary_cross_entropy, f"input: x, target, weight=None, {REDUCTION}"),
    Row(
        "nn.functional.binary_cross_entropy_with_logits",
        binary_cross_entropy_with_logits,
        f"input: x, target, weight=None, {REDUCTION}, pos_weight=None",
    ),
    Row("nn.functional.kl_div", kl_div, f"input: x, target, {REDUCTION}, log_target=False"),
    Row(
        "nn.functional.poisson_nll_loss",
        poisson_nll_loss,
        "input: x, target, log_input=True, full=False, size_average=None, eps=1e-8, reduce=None, reduction='mean'",
    ),
    Row(
        "nn.functional.gaussian_nll_loss",
        gaussian_nll_loss,
        "input: x, target, var, full=False, eps=1e-6, reduction='mean'",
    ),
]
