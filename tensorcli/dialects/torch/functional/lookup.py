"""Embeddings, dropout and attention."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.ops.nn import lookup
from tensorcli.ops.nn.attention import attention
from tensorcli.ops.nn.checks import common_dtype, floating, require_choice, require_dtype, require_rank, require_shape
from tensorcli.ops.nn.norms import shortened
from tensorcli.shapes import size_text
from tensorcli.values import Array, Tensor, build, dtypes, fail, forget, np, operand, requires, unsupported


def _require_table(weight: Tensor, padding_idx: int | None) -> None:
    require_rank(weight, (2,), "the table", "[rows, width]")
    rows = weight.shape[0]
    if padding_idx and not (requires(padding_idx, "<", rows) and requires(-padding_idx, "<=", rows)):
        message = f"padding_idx is {padding_idx}, and the table has {size_text(rows)} rows"
        fail("index-range", message, operand(weight, "the table"), clash=Clash(padding_idx + 1, rows, "at-most"))


def embedding(x: Tensor, weight: Tensor, padding_idx: int | None, max_norm: float | None, norm_type: float) -> Tensor:
    """Integer ids of any shape and a table [rows, width] give [..., width].

    >>> F.embedding(torch.tensor([[0, 2]]), torch.arange(6.).reshape(3, 2))
    """
    _require_table(weight, padding_idx)
    if 0 in weight.shape or (max_norm is not None and (0 in x.shape or not dtypes.is_float(weight.dtype))):
        unsupported("an empty table, or max_norm on this one, is not supported")
    result = lookup.embedding(weight, x, max_norm, norm_type)
    if max_norm is not None:
        forget(weight)  # PyTorch shortens the rows in the table itself
    return result


def embedding_bag(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor | None,
    mode: str,
    per_sample_weights: Tensor | None,
    include_last_offset: bool,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
) -> Tensor:
    """Ids [bags, length], or flat ids with offsets [bags], and a table [rows, width] give [bags, width]."""
    if weight.dtype == "int64" and dtypes.is_float(x.dtype):  # the deprecated order
        x, weight = weight, x
    _require_table(weight, padding_idx)
    require_rank(x, (1, 2), "the id tensor", "[bags, length], or flat with offsets")
    require_choice(mode, "mode", ("sum", "mean", "max"))
    if (offsets is None) != (x.rank == 2):
        fail("arguments", "flat ids need offsets, and ids with one row for each bag take none", raises="ValueError")
    if 0 in (*x.shape, *weight.shape) or (dtypes.is_integer(x.dtype) and x.dtype not in ("int32", "int64")):
        unsupported("embedding_bag is not supported for empty tensors or narrow ids")
    lookup.require_rows(weight, x)
    dtype, bags = floating(weight, "embedding_bag", "the table"), x.shape[0]
    if per_sample_weights is not None:
        require_shape(per_sample_weights, x.shape, "per_sample_weights", "one for each id", "shape-mismatch")
        require_choice(mode, "with per_sample_weights, mode", ("sum",))
        common_dtype(weight, weights=per_sample_weights)
    if offsets is not None:
        require_rank(offsets, (1,), "the offsets", "[bags]")
        require_dtype(offsets, ("int64", "int32"), "the offsets")
        bags = offsets.shape[0] - 1 if include_last_offset else offsets.shape[0]
        if offsets.data is not None and x.data is not None:
            edges = [*offsets.data.tolist(), len(x.data)]
            if edges[0] != 0 or edges != sorted(edges) or (include_last_offset and edges[-2] != edges[-1]):
                unsupported("offsets that do not rise from 0 and cover the ids are not supported")

    def kernel(ids: Array, table: Array, starts: Array | None, scales: Array | None) -> Array:
        starts = np.arange(len(ids)) * ids.shape[-1] if starts is None else starts[: len(starts) - include_last_offset]
        ids = ids.reshape(-1)
        kept = np.ones(len(ids), bool) if padding_idx is None else ids != padding_idx % len(table)
        bag = (np.searchsorted(starts, np.arange(len(ids)), "right") - 1)[kept]
        rows = table[ids] if max_norm is None else shortened(table[ids], norm_type, (1,), max_norm)
        rows = (rows * (1 if scales is None else scales.reshape(-1, 1)))[kept]
        counts = np.bincount(bag, minlength=len(starts))[:, None]
        result = np.full((len(starts), table.shape[1]), -np.inf if mode == "max" else 0.0)
        (np.maximum if mode == "max" else np.add).at(result, bag, rows)
        return np.where(counts == 0, 0, result / counts if mode == "mean" else result)

    result = build((bags, weight.shape[1]), dtype, kernel, x, weight, offsets, per_sample_weights)
    if max_norm is not None:
        forget(weight)
    return result


def dropout(x: Tensor, p: float, training: bool, inplace: bool = False, ranks: tuple[int, ...] = ()) -> Tensor:
    """The shape stays. In training the result is random, and has no values."""
    if ranks and x.rank not in ranks:
        if ranks == (2, 3):
            require_rank(x, ranks, "the input", "[batch, channels, length], or that without the batch")
        if training and p and 0 not in x.shape:
            require_rank(x, range(2, 65), "the input", "[batch, channels, ...]")
    result = lookup.dropout(x, p, training)
    if not result.has_data and result is not x and 0 not in x.shape:
        floating(x, "dropout")
    if inplace and result is not x:
        forget(x, "random")
    return x if inplace else result


DROPOUT = "input: x, p=0.5, training=True, inplace=False"

ROWS = [
    Row(
        "nn.functional.embedding",
        embedding,
        "input: x, weight, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq: _ = False,"
        " sparse: _ = False",
    ),
    Row(
        "nn.functional.embedding_bag",
        embedding_bag,
        "input: x, weight, offsets=None, max_norm=None, norm_type=2, scale_grad_by_freq: _ = False, mode='mean',"
        " sparse: _ = False, per_sample_weights=None, include_last_offset=False, padding_idx=None",
    ),
    Row("nn.functional.dropout", dropout, DROPOUT),
    Row("dropout", dropout, "input: x, p, train: training"),
    Row("nn.functional.dropout1d", dropout, DROPOUT, ranks=(2, 3)),
    Row("nn.functional.dropout2d", dropout, DROPOUT, ranks=(3, 4)),
    Row("nn.functional.dropout3d", dropout, DROPOUT, ranks=tuple(range(1, 65))),
    Row("nn.functional.alpha_dropout", dropout, DROPOUT.replace("True", "False")),
    Row("nn.functional.feature_alpha_dropout", dropout, DROPOUT.replace("True", "False"), ranks=(3, 4, 5)),
    Row(
        "nn.functional.scaled_dot_product_attention",
        attention,
        "query, key, value, attn_mask: mask = None, dropout_p=0.0, is_causal=False, *, scale=None, enable_gqa=False",
    ),
]
