"""Distances between rows, and the losses that are built on distances and margins."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.dialects.torch.functional.losses import REDUCTION, chosen, promoted
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn import losses
from tensorcli.ops.nn.checks import (
    common_dtype,
    floating,
    require_choice,
    require_dtype,
    require_ids_below,
    require_rank,
    require_shape,
    wide,
)
from tensorcli.ops.nn.losses import ROLES
from tensorcli.ops.nn.norms import vector_length
from tensorcli.ops.nn.windows import numbers
from tensorcli.ops.norms import cdist
from tensorcli.ops.reshape import reshape
from tensorcli.shapes import Shape, shape_text, size_text
from tensorcli.values import Array, DType, Tensor, absent, build, dtypes, fail, np, operand, require_equal, unsupported

PAIR = ("the first input", "the second input")


def _cosine(a: Array, b: Array, axis: int, floor: float) -> Array:
    a, b = (np.atleast_1d(side) for side in np.broadcast_arrays(wide(a), wide(b)))
    result: Array = a / np.maximum(vector_length(a, 2, axis), floor) * b / np.maximum(vector_length(b, 2, axis), floor)
    return np.asarray(result.sum(axis))


def _floats(*tensors: Tensor) -> DType:
    if not all(dtypes.is_float(tensor.dtype) for tensor in tensors):
        unsupported("this loss is supported only for floats")
    return promoted(*tensors)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int, eps: float) -> Tensor:
    """The two sides broadcast, and `dim` is removed.

    >>> F.cosine_similarity(torch.tensor([[1., 0.]]), torch.tensor([[1., 1.], [0., 2.]]))
    """
    shape = broadcast(x1, x2, roles=PAIR)
    axis = axis_of(x1 if x1.rank >= x2.rank else x2, dim, extra=not shape)
    if not dtypes.is_float(x2.dtype):
        floating(x1, "cosine_similarity", PAIR[0])
    dtype = promoted(absent((1,), x1.dtype), absent((1,), x2.dtype))
    floor = 0 if dtype == "float16" and eps < 3e-8 else eps
    return build(shape[:axis] + shape[axis + 1 :], dtype, lambda a, b: _cosine(a, b, axis, floor), x1, x2)


def _distance(a: Array, b: Array, p: float, eps: float) -> Array:
    return vector_length(np.atleast_1d(wide(a) - b + eps), p, -1)[..., 0]


def _distance_dtype(*tensors: Tensor) -> DType:
    """Adding eps to a difference of signed integers makes it a float."""
    dtype = POLICY.promote(*tensors)
    if dtypes.kind(dtype) not in "if" or any(tensor.dtype == "bool" for tensor in tensors):
        unsupported(f"this distance of {dtype} values, or of booleans, is not supported")
    return dtype if dtypes.is_float(dtype) else POLICY.default_float


def pdist(x: Tensor, p: float = 2) -> Tensor:
    """[n, width] gives the distance between each pair of rows, [n * (n - 1) / 2]."""
    require_rank(x, (2,), "the input", "[rows, width]")
    rows, square = x.shape[0], cdist(x, x, p)
    return build((rows * (rows - 1) // 2,), x.dtype, lambda a: a[np.triu_indices(len(a), 1)], square)


def pairwise_distance(x1: Tensor, x2: Tensor, p: float, eps: float, keepdim: bool) -> Tensor:
    """The two sides broadcast, and the last axis is removed."""
    shape = broadcast(x1, x2, roles=PAIR)
    if 0 in shape and not 0 <= p < float("inf"):
        unsupported("this distance between empty rows is not supported")
    shape = shape[:-1] + (1,) * (keepdim and bool(shape))
    return build(shape, _distance_dtype(x1, x2), lambda a, b: _distance(a, b, p, eps).reshape(numbers(shape)), x1, x2)


def _same_rank(*tensors: Tensor) -> Shape:
    if len({tensor.rank for tensor in tensors}) > 1:
        named = [operand(tensor, f"input {n + 1}") for n, tensor in enumerate(tensors)]
        shapes = ", ".join(f"{found.name} is {shape_text(found.shape)}" for found in named)
        fail("loss-shape", f"this loss needs one rank for all its tensors: {shapes}", *named)
    return broadcast(*tensors)


def margin_ranking_loss(
    x1: Tensor,
    x2: Tensor,
    target: Tensor,
    margin: float,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
) -> Tensor:
    """Two scores and a target of 1 or -1, of one rank, broadcast."""
    shape, how = _same_rank(x1, x2, target), chosen(reduction, size_average, reduce)
    _floats(x1, x2, *[target] * (target.dtype == "bool"))
    return losses.reduced(
        shape, promoted(x1, x2, target), how, lambda a, b, y: np.maximum(margin - y * (a - b), 0), x1, x2, target
    )


def hinge_embedding_loss(
    x: Tensor, target: Tensor, margin: float, size_average: bool | None, reduce: bool | None, reduction: str
) -> Tensor:
    """Distances and a target of 1 or -1 broadcast."""

    def each(a: Array, y: Array) -> Array:
        result: Array = np.where(y != 1, np.maximum(margin - a, 0), 0) + np.where(y != -1, a, 0)
        return result

    return losses.reduced(
        losses.stretched(x, target), _floats(x), chosen(reduction, size_average, reduce), each, x, target
    )


def soft_margin_loss(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str
) -> Tensor:
    """Scores and a target of 1 or -1 for each."""
    if losses.stretched(x, target) != x.shape or target.dtype == "bool":
        unsupported("this loss is supported for a target of numbers that broadcasts to the prediction")
    how = chosen(reduction, size_average, reduce)
    return losses.reduced(x.shape, _floats(x), how, lambda a, y: np.logaddexp(0, -a * y), x, target)


def multilabel_soft_margin_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, size_average: bool | None, reduce: bool | None, reduction: str
) -> Tensor:
    """Logits [batch, classes] and a target of 0 or 1 for each give one loss for each row."""
    shape, given = losses.stretched(x, target), [x, target, *([] if weight is None else [weight])]
    if broadcast(*given) != x.shape or not shape or 0 in shape or target.dtype == "bool":
        unsupported("this loss is supported for a target of numbers that broadcasts to the prediction")
    _floats(x)

    def each(a: Array, y: Array, w: Array | None) -> Array:
        result: Array = (losses.sigmoid_entropy(a, y) * (1 if w is None else w)).mean(-1)
        return result

    return losses.reduced(
        shape[:-1], promoted(*given), chosen(reduction, size_average, reduce), each, x, target, weight
    )


def cosine_embedding_loss(
    x1: Tensor,
    x2: Tensor,
    target: Tensor,
    margin: float,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
) -> Tensor:
    """Two inputs [batch, width] and a target [batch] of 1 or -1 give one loss for each row."""
    require_rank(target, (0, 1), ROLES[1], "[batch], or a scalar for one pair", "loss-shape")
    for x, role in zip((x1, x2), PAIR):
        require_rank(x, (target.rank + 1,), role, "[batch, width]" if target.rank else "[width]", "loss-shape")
    rows = broadcast(x1, x2, roles=PAIR)[:-1]
    if (x1.shape != x2.shape and 1 in (*x1.shape, *x2.shape)) or (1 in rows + target.shape and rows != target.shape):
        unsupported("this loss is not supported for inputs that broadcast")
    require_shape(target, rows, ROLES[1], "one for each pair of rows", "loss-shape", operand(x1, PAIR[0]))

    def each(a: Array, b: Array, y: Array) -> Array:
        cosine = (a * b).sum(-1) / np.sqrt(((a * a).sum(-1) + 1e-12) * ((b * b).sum(-1) + 1e-12))
        return np.where(y == 1, 1 - cosine, np.where(y == -1, np.maximum(cosine - margin, 0), 0))

    return losses.reduced(rows, _floats(x1, x2), chosen(reduction, size_average, reduce), each, x1, x2, target)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float,
    p: float,
    eps: float,
    swap: bool,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
) -> Tensor:
    """Three inputs [batch, width] give one loss for each row."""
    if margin <= 0:
        fail("value", f"margin must be positive, not {margin:g}", raises="ValueError")
    if anchor.shape[-1:] == (1,) or (1 in anchor.shape and positive.shape != negative.shape) or 0 in anchor.shape:
        unsupported("this loss is not supported for an anchor that is empty or broadcasts")
    shape = _same_rank(anchor, positive, negative)

    def each(a: Array, near: Array, far: Array) -> Array:
        apart = _distance(a, far, p, eps)
        apart = np.minimum(apart, _distance(near, far, p, eps)) if swap else apart
        result: Array = np.maximum(margin + _distance(a, near, p, eps) - apart, 0)
        return result

    how, dtype = chosen(reduction, size_average, reduce), _floats(anchor, positive, negative)
    return losses.reduced(shape[:-1], dtype, how, each, anchor, positive, negative)


def multi_margin_loss(
    x: Tensor,
    target: Tensor,
    p: int,
    margin: float,
    weight: Tensor | None,
    size_average: bool | None,
    reduce: bool | None,
    reduction: str,
) -> Tensor:
    """Scores [batch, classes] and int64 labels [batch] give one loss for each row."""
    if x.rank < 2 or 0 in x.shape or target.rank == 0 or dtypes.itemsize(x.dtype) == 2:
        unsupported("this loss is supported for float32 and float64 scores of [batch, classes]")
    require_rank(x, (2,), ROLES[0], "[batch, classes]", "loss-shape")
    if p not in (1, 2):
        fail("value", f"p must be 1 or 2, not {p}", raises="ValueError")
    shape, dtype = losses.require_one_label_each(x, target, 1), floating(x, "this loss", ROLES[0])
    require_dtype(target, ("int64",), ROLES[1], "class labels")
    common_dtype(x, weight=weight)
    losses.class_weights(weight, x.shape[1])
    losses.require_classes(x, target, 1)

    def each(a: Array, y: Array, w: Array | None) -> Array:
        right = y[:, None] == np.arange(a.shape[1])
        shortfalls = np.maximum(margin - a[right][:, None] + a, 0) ** p * ~right
        result: Array = shortfalls.mean(1) * (1 if w is None else w[y.astype(int)])
        return result

    return losses.reduced(shape, dtype, chosen(reduction, size_average, reduce), each, x, target, weight)


def multilabel_margin_loss(
    x: Tensor, target: Tensor, size_average: bool | None, reduce: bool | None, reduction: str
) -> Tensor:
    """Scores [batch, classes] and int64 labels of that shape, ended by -1, give one loss for each row."""
    if not x.rank or 0 in x.shape or dtypes.itemsize(x.dtype) == 2 or (x.shape, target.shape) == ((1,), ()):
        unsupported("this loss is supported for float32 and float64 scores of [batch, classes]")
    require_rank(x, (1, 2), ROLES[0], "[batch, classes]", "loss-shape")
    shape, dtype = losses.require_same_shape(x, target), floating(x, "this loss", ROLES[0])
    require_dtype(target, ("int64",), ROLES[1], "class labels")
    losses.require_classes(x, target, x.rank - 1, -1)

    def each(a: Array, y: Array) -> Array:
        listed = np.logical_and.accumulate(y >= 0, -1)
        others = ~((y[..., None] == np.arange(a.shape[-1])) & listed[..., None]).any(-2)
        shortfalls = np.maximum(1 - np.take_along_axis(a, y.astype(int), -1)[..., None] + a[..., None, :], 0)
        return np.asarray((shortfalls * listed[..., None] * others[..., None, :]).sum((-2, -1)) / a.shape[-1])

    return losses.reduced(shape[:-1], dtype, chosen(reduction, size_average, reduce), each, x, target)


def ctc_loss(
    log_probs: Tensor, targets: Tensor, input_lengths: object, target_lengths: object, reduction: str
) -> Tensor:
    """Log-probabilities [time, batch, classes], targets and two lengths [batch] give one loss for each sample.

    Only the shape is worked out.
    """
    require_choice(reduction, "reduction", ("mean", "sum", "none"))
    require_dtype(log_probs, ("float32", "float64"), "log_probs")
    if (
        log_probs.rank == 2
        and targets.rank == 1
        and all(isinstance(n, Tensor) for n in (input_lengths, target_lengths))
    ):
        times, counts = (reshape(POLICY.to_tensor(n), (-1,)) for n in (input_lengths, target_lengths))
        batched = absent((log_probs.shape[0], 1, log_probs.shape[1]), log_probs.dtype)
        return absent((), ctc_loss(batched, reshape(targets, (1, -1)), times, counts, reduction).dtype)
    if log_probs.rank == 2 or 0 in log_probs.shape:
        unsupported("ctc_loss is supported for a batch that is not empty")
    require_rank(log_probs, (3,), "log_probs", "[time, batch, classes]", "loss-shape")
    require_rank(targets, (1, 2), ROLES[1], "[batch, length], or all the targets joined", "loss-shape")
    if isinstance(input_lengths, Tensor) != isinstance(target_lengths, Tensor):
        fail("argument-type", "the two lengths must both be tensors, or both be tuples", raises="TypeError")
    time, batch, _ = log_probs.shape
    named = operand(log_probs, ROLES[0])
    for given, role, room in (
        (input_lengths, "input_lengths", time),
        (target_lengths, "target_lengths", targets.shape[-1]),
    ):
        lengths = POLICY.to_tensor(given)
        if lengths.rank != 1:
            unsupported(f"{role} is supported as a flat list")
        require_dtype(lengths, ("int64", "int32", "int16", "int8", "uint8"), role)
        require_shape(lengths, (batch,), role, "one for each sample, which is axis 1 of log_probs", "loss-shape", named)
        require_ids_below(lengths, room + 1, "loss-shape", "length", f"there is room for {size_text(room)}", named)
    if targets.rank == 2:
        require_shape(targets, (batch, targets.shape[1]), ROLES[1], "one row for each sample", "loss-shape", named)
    elif lengths.data is not None and require_equal(int(lengths.data.sum()), targets.shape[0]) is None:
        message = f"target_lengths add up to {lengths.data.sum()}, and there are {size_text(targets.shape[0])} targets"
        fail("loss-shape", message, operand(targets, ROLES[1]))
    return absent((batch,) * (reduction == "none"), log_probs.dtype)


ROWS = [
    Row("nn.functional.cosine_similarity cosine_similarity", cosine_similarity, "x1, x2, dim=1, eps=1e-8"),
    Row(
        "nn.functional.pairwise_distance pairwise_distance", pairwise_distance, "x1, x2, p=2.0, eps=1e-6, keepdim=False"
    ),
    Row(
        "nn.functional.margin_ranking_loss",
        margin_ranking_loss,
        f"input1: x1, input2: x2, target, margin=0, {REDUCTION}",
    ),
    Row("nn.functional.hinge_embedding_loss", hinge_embedding_loss, f"input: x, target, margin=1.0, {REDUCTION}"),
    Row("nn.functional.soft_margin_loss", soft_margin_loss, f"input: x, target, {REDUCTION}"),
    Row(
        "nn.functional.multilabel_soft_margin_loss",
        multilabel_soft_margin_loss,
        f"input: x, target, weight=None, {REDUCTION}",
    ),
    Row(
        "nn.functional.cosine_embedding_loss",
        cosine_embedding_loss,
        f"input1: x1, input2: x2, target, margin=0, {REDUCTION}",
    ),
    Row(
        "nn.functional.triplet_margin_loss",
        triplet_margin_loss,
        f"anchor, positive, negative, margin=1.0, p=2, eps=1e-6, swap=False, {REDUCTION}",
    ),
    Row(
        "nn.functional.multi_margin_loss",
        multi_margin_loss,
        f"input: x, target, p=1, margin=1.0, weight=None, {REDUCTION}",
    ),
    Row(
        "nn.functional.ctc_loss",
        ctc_loss,
        "log_probs, targets, input_lengths, target_lengths, blank: _ = 0, reduction='mean', zero_infinity: _ = False",
    ),
    Row("nn.functional.multilabel_margin_loss", multilabel_margin_loss, f"input: x, target, {REDUCTION}"),
    Row("nn.functional.pdist pdist", pdist, "input: x, p=2"),
]
