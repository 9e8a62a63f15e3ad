"""Norms, embeddings and dropout."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_size, to_tensor
from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.neural.windows import layout_of
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops.accepts import same_shape
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.counting import places_for
from tensorcli.ops.literals import items_of
from tensorcli.ops.nn import lookup, norms
from tensorcli.ops.nn.checks import (
    floating,
    require_choice,
    require_dtype,
    require_rank,
    require_shape,
    shared_float,
    wide,
)
from tensorcli.ops.split import select
from tensorcli.ops.types import Axes
from tensorcli.values import Array, SparseTensor, Tensor, absent, build, dtypes, fail, np, operand, unsupported

ID_DTYPES = ("int32", "int64", "int16")


def batch_normalization(
    x: Tensor, mean: Tensor, variance: Tensor, offset: Tensor | None, scale: Tensor | None, variance_epsilon: float
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * scale + offset, all of which broadcast."""
    given = {"input": x, "mean": mean, "variance": variance, "offset": offset, "scale": scale}
    present = {f"the {role}": tensor for role, tensor in given.items() if tensor is not None}
    shape = broadcast(*present.values(), roles=list(present))
    shared_float("batch normalisation", variance, mean=mean, offset=offset, scale=scale)
    if not dtypes.is_float(x.dtype):
        unsupported(f"batch normalisation of {x.dtype} values is not supported")

    def kernel(a: Array, m: Array, v: Array, b: Array | None, w: Array | None) -> Array:
        result: Array = (wide(a) - m) / np.sqrt(wide(v) + variance_epsilon) * (1 if w is None else w)
        return result if b is None else result + b

    return build(shape, x.dtype, kernel, *given.values())


def fused_batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor | None,
    variance: Tensor | None,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """An image batch keeps its shape; also gives the mean and the variance of each channel."""
    layout = layout_of(data_format, 3 if len(data_format) == 5 else 2)
    require_rank(x, (layout.dims + 2,), "the input", layout.text())
    if 0 in x.shape or x.dtype == "float64":
        unsupported("fused batch norm of an empty or float64 tensor is not supported")
    dtype, axis = floating(x, "batch normalisation"), x.rank - 1 if layout.channels_last else 1
    if not is_training and (mean is None or variance is None):
        fail("arguments", "outside training, fused_batch_norm needs mean and variance", raises="ValueError")
    for vector in (scale, offset) if is_training else (scale, offset, mean, variance):
        assert vector is not None
        require_shape(
            vector, (x.shape[axis],), "the parameter", "one for each channel", "norm-shape", operand(x, "the input")
        )
        require_dtype(vector, ("float32",), "the parameter")
    axes = tuple(other for other in range(x.rank) if other != axis)
    if is_training:
        mean = build(scale.shape, "float32", lambda a: wide(a).mean(axes), x)
        variance = build(scale.shape, "float32", lambda a: wide(a).var(axes, ddof=int(a.size > a.shape[axis])), x)
    assert mean is not None and variance is not None

    def kernel(a: Array, w: Array, b: Array, m: Array, v: Array) -> Any:
        v = wide(a).var(axes) if is_training else v
        return np.moveaxis((np.moveaxis(wide(a), axis, -1) - m) / np.sqrt(v + max(epsilon, 1.001e-5)) * w + b, -1, axis)

    return build(x.shape, dtype, kernel, x, scale, offset, mean, variance), mean, variance


def l2_normalize(x: Tensor, axis: Axes | None, epsilon: float) -> Tensor:
    """Divides by the length along `axis`, or by that of the whole tensor. The shape stays."""
    axes = tuple(range(x.rank)) if axis is None else tuple(axis_of(x, one) for one in axis)
    if len(set(axes)) < len(axes):
        fail("axis-repeated", "an axis is named twice", operand(x), at_run=True)
    dtype = floating(x, "l2_normalize")
    return norms.unit_length(x, 2, axes, 0 if dtype == "float16" and epsilon < 1e-8 else epsilon**0.5, dtype)


def local_response_normalization(x: Tensor, depth_radius: int, bias: float, alpha: float, beta: float) -> Tensor:
    """[batch, height, width, channels] keeps its shape."""
    require_rank(x, (4,), "the input", "[batch, height, width, channels]")
    if x.dtype == "bfloat16" or depth_radius < 0:
        unsupported("this local response normalisation is not supported")
    require_dtype(x, ("float32", "float16"), "the input")
    return norms.response_norm(x, 3, depth_radius, depth_radius, bias, alpha, beta)


def embedding_lookup(params: object, ids: Tensor, max_norm: float | None) -> Tensor:
    """Integer ids of any shape and a table [rows, ...] give one row for each id.

    >>> tf.nn.embedding_lookup(tf.constant([[1., 2.], [3., 4.]]), [1, 1, 0])
    """
    if isinstance(params, list | tuple):
        if len(params) != 1:
            unsupported("a table that is split into a list of parts is not supported")
        (params,) = params
    table = to_tensor(POLICY, params, "params")
    require_rank(table, range(1, 65), "the table", "[rows, ...]")
    if 0 in table.shape or (max_norm is not None and (not dtypes.is_float(table.dtype) or table.rank == 1)):
        unsupported("an empty table, or max_norm on this one, is not supported")
    return lookup.embedding(table, ids, max_norm, id_dtypes=ID_DTYPES)


def embedding_lookup_sparse(
    params: object, ids: SparseTensor, weights: SparseTensor | None, combiner: str | None, max_norm: float | None
) -> Tensor:
    """Sparse ids [bags, length] and a table [rows, ...] give [bags, ...], up to the last bag that has an id."""
    require_choice(combiner := combiner or "mean", "combiner", ("mean", "sum", "sqrtn"))
    rows = embedding_lookup(params, ids.values, max_norm)
    if rows.dtype not in ("float32", "float64") or (weights is not None and weights.dtype != rows.dtype):
        unsupported("embedding_lookup_sparse is supported for float32 and float64, with weights of the table's dtype")
    if weights is not None:
        same_shape("embedding_lookup_sparse", ids.values, weights.values)
    bags = select(ids.indices, 1, 0)
    count: Any = places_for(bags)

    def kernel(found: Array, bag: Array, scales: Array | None) -> Any:
        if (np.diff(bag) < 0).any():
            unsupported("embedding_lookup_sparse is supported for ids in row-major order")
        scales = np.ones(len(bag)) if scales is None else scales
        sums = np.zeros((count, *found.shape[1:]))
        np.add.at(sums, bag, (found.T * scales).T)
        whole = {"mean": np.bincount(bag, scales), "sqrtn": np.sqrt(np.bincount(bag, scales**2))}.get(
            combiner, np.ones(count)
        )
        return np.where(whole == 0, 0, sums.T / whole).T

    return build((count, *rows.shape[1:]), rows.dtype, kernel, rows, bags, None if weights is None else weights.values)


def dropout(x: Tensor, rate: float | None, noise_shape: object = None, keep_prob: float | None = None) -> Tensor:
    """The shape stays. The result is random, and has no values."""
    if (rate is None) == (keep_prob is None):
        fail("arguments", "dropout takes either rate or keep_prob", raises="ValueError")
    share = 1 - keep_prob if keep_prob is not None else rate or 0
    if share == 1:
        hints = ["rate is the share to drop; TensorFlow 1's keep_prob was the share to keep"] if rate else []
        fail("value", "dropout cannot drop everything: the rate must be less than 1", hints=hints, raises="ValueError")
    floating(x, "dropout")
    result = lookup.dropout(x, share)
    sizes = items_of(noise_shape)
    if sizes is not None and result is not x:
        noise = absent([1 if size is None else to_size(POLICY, size, "noise_shape") for size in sizes], x.dtype)
        return absent(broadcast(x, noise, roles=("the input", "noise_shape")), x.dtype, "random")
    return result


ROWS = [
    Row(
        "nn.batch_normalization",
        batch_normalization,
        "x, mean, variance, offset, scale, variance_epsilon, name: _ = None",
    ),
    Row(
        "compat.v1.nn.fused_batch_norm",
        fused_batch_norm,
        "x, scale, offset, mean=None, variance=None, epsilon=0.001, data_format='NHWC', is_training=True,"
        " name: _ = None, exponential_avg_factor=1.0",
    ),
    Row(
        "nn.l2_normalize math.l2_normalize linalg.l2_normalize",
        l2_normalize,
        "x, axis=None, epsilon=1e-12, name: _ = None, dim: axis = None",
    ),
    Row(
        "nn.local_response_normalization nn.lrn",
        local_response_normalization,
        "input: x, depth_radius=5, bias=1, alpha=1, beta=0.5, name: _ = None",
    ),
    Row("nn.embedding_lookup", embedding_lookup, "params, ids, max_norm=None, name: _ = None"),
    Row(
        "compat.v1.nn.embedding_lookup",
        embedding_lookup,
        "params, ids, partition_strategy: _ = 'mod', name: _ = None, validate_indices: _ = True, max_norm=None",
    ),
    Row(
        "nn.dropout",
        dropout,
        "x, rate=None, noise_shape=None, seed: _ = None, name: _ = None, *, keep_prob=None",
        "The second argument is the share to drop; in TensorFlow 1 it is the share to keep.",
    ),
    Row(
        "compat.v1.nn.dropout",
        dropout,
        "x, keep_prob=None, noise_shape=None, seed: _ = None, name: _ = None, rate=None",
    ),
    Row(
        "nn.embedding_lookup_sparse",
        embedding_lookup_sparse,
        "params, sp_ids: ids, sp_weights: weights, combiner=None, max_norm=None, name: _ = None",
    ),
    Row(
        "compat.v1.nn.embedding_lookup_sparse",
        embedding_lookup_sparse,
        "params, sp_ids: ids, sp_weights: weights, partition_strategy: _ = 'mod', name: _ = None, combiner=None,"
        " max_norm=None",
    ),
]
