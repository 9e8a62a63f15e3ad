"""Multi-head attention as one function."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.ops.nn.checks import require_rank, require_shape, shared_float
from tensorcli.ops.nn.linear import linear
from tensorcli.shapes import Size, size_text
from tensorcli.values import Tensor, absent, fail, operand, requires

LAYOUT = "[steps, batch, features], or that without the batch"


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: Size,
    heads: Size,
    packed: Tensor | None,
    bias: Tensor | None,
    bias_k: Tensor | None,
    add_zero_attn: bool,
    out_weight: Tensor,
    out_bias: Tensor | None,
    key_padding_mask: Tensor | None,
    need_weights: bool,
    attn_mask: Tensor | None,
    separate: bool,
    q_weight: Tensor | None,
    k_weight: Tensor | None,
    v_weight: Tensor | None,
    average: bool,
) -> tuple[Tensor, Tensor | None]:
    """A query [L, batch, E] with keys and values [S, batch, ...] gives [L, batch, out] and weights [batch, L, S].

    Only the shapes are worked out.
    """
    require_rank(query, (2, 3), "the query", LAYOUT)
    require_rank(key, (query.rank,), "the key", LAYOUT)
    require_rank(value, (query.rank,), "the value", LAYOUT)
    batch, named = query.shape[1:-1], operand(query, "the query")
    require_shape(query, (*query.shape[:-1], width), "the query", "as wide as embed_dim_to_check", "features")
    if not requires(heads, "divides", width):
        message = f"{size_text(width)} features do not split into {size_text(heads)} equal heads"
        fail("heads", message, named, clash=Clash(heads, width, "divides"), raises="AssertionError")
    require_shape(
        key, (key.shape[0], *batch, key.shape[-1]), "the key", "of the query's batch", "shape-mismatch", named
    )
    require_shape(value, (*key.shape[:-1], value.shape[-1]), "the value", "one for each key", "shape-mismatch")
    weights: Any = (q_weight, k_weight, v_weight) if separate else (packed,) * 3
    if None in weights:
        fail("arguments", "attention needs in_proj_weight, or with use_separate_proj_weight the three of q, k and v")
    for x, weight in zip((query, key, value), weights):
        shared_float("attention", x, weight=weight)
        wanted = (width if separate else 3 * width, x.shape[-1])
        require_shape(weight, wanted, "the projection", f"to take in {operand(x).name}", "features", operand(x))
    if bias is not None:
        require_shape(bias, (3 * width,), "in_proj_bias", "one for each feature of q, k and v", "features")
    targets, sources = query.shape[0], key.shape[0]
    if key_padding_mask is not None:
        require_shape(key_padding_mask, (*batch, sources), "the padding mask", "one for each key", "mask-shape")
    if attn_mask is not None:
        stacked = [batch[0] * heads if batch else heads] * (attn_mask.rank > 2)
        require_shape(attn_mask, (*stacked, targets, sources), "the mask", "one for each query and key", "mask-shape")
    shares = (*batch, *[heads] * (not average), targets, sources + (bias_k is not None) + add_zero_attn)
    output = linear(absent(query.shape, query.dtype), out_weight, out_bias)
    return output, absent(shares, query.dtype) if need_weights else None


ROWS = [
    Row(
        "nn.functional.multi_head_attention_forward",
        multi_head_attention,
        "query, key, value, embed_dim_to_check: width, num_heads: heads, in_proj_weight: packed, in_proj_bias: bias,"
        " bias_k, bias_v: _, add_zero_attn, dropout_p: _, out_proj_weight: out_weight, out_proj_bias: out_bias,"
        " training: _ = True, key_padding_mask=None, need_weights=True, attn_mask=None,"
        " use_separate_proj_weight: separate = False, q_proj_weight: q_weight = None, k_proj_weight: k_weight = None,"
        " v_proj_weight: v_weight = None, static_k=None, static_v=None, average_attn_weights: average = True,"
        " is_causal=False",
    )
]
