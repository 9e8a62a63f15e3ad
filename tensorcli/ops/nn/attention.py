"""Scaled dot-product attention."""

from __future__ import annotations

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison, Einsum
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.nn.checks import require_dtype, require_rank, require_stretches, shared_float, wide
from tensorcli.ops.nn.losses import log_softmax
from tensorcli.shapes import Shape, product, size_text
from tensorcli.values import (
    Array,
    Tensor,
    Unknown,
    absent,
    build,
    fail,
    np,
    operand,
    require_equal,
    requires,
    show,
    unsupported,
)
from tensorcli.values.costs import count_mult_adds

ROLES = ("the query", "the key", "the value")


def _require_same(first: Operand, second: Operand, axis: int, what: str) -> None:
    left, right = first.shape[axis], second.shape[axis]
    if require_equal(left, right) is None:
        fail(
            "matmul-size",
            f"{first.name} and {second.name} must have one {what}, and have {size_text(left)} and {size_text(right)}",
            first,
            second,
            figure=Comparison(first, second, [len(second.shape) + axis], f"the {what} must be equal"),
            clash=Clash(left, right),
        )


def _batch_with_heads(query: Tensor, other: Tensor, role: str) -> Shape:
    """In grouped-query attention, each head of a key or a value serves several of the query's."""
    require_rank(other, range(3, 65), role, "[..., heads, length, features]")
    heads, fewer = query.shape[-3], other.shape[-3]
    if not requires(fewer, "divides", heads):
        message = f"the query's {size_text(heads)} heads do not share the {size_text(fewer)} of {role} equally"
        fail("heads", message, operand(query, ROLES[0]), operand(other, role), clash=Clash(fewer, heads, "divides"))
    return (*other.shape[:-3], heads)


def _figure(operands: list[Operand], result: Shape) -> Einsum:
    ends = ("queries", "features"), ("keys", "features"), ("keys", "values"), ("queries", "values")
    shapes = *(each.shape for each in operands), result
    *terms, output = ([*["..."] * (len(shape) - 2), *labels] for shape, labels in zip(shapes, ends))
    rule = "each query is scored against each key; a softmax over the keys then weighs the values"
    return Einsum(operands, terms, output, result, rule=rule)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool | Unknown = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """A query [..., L, E], a key [..., S, E], a value [..., S, V] and a mask [..., L, S] give [..., L, V].

    >>> attention(ones([2, 5, 8]), ones([2, 7, 8]), ones([2, 7, 3])).shape
    """
    tensors = (query, key, value)
    for tensor, role in zip(tensors, ROLES):
        require_rank(tensor, range(2 + enable_gqa, 65), role, "[..., length, features]")
        if 0 in tensor.shape:
            unsupported("attention on an empty tensor is not supported")
    dtype = shared_float("attention", query, key=key, value=value)
    named = [operand(tensor, role) for tensor, role in zip(tensors, ROLES)]
    _require_same(named[0], named[1], -1, "feature size")
    _require_same(named[1], named[2], -2, "length")
    batches = [_batch_with_heads(query, t, role) if enable_gqa else t.shape[:-2] for t, role in zip(tensors, ROLES)]
    scores = (*broadcast_shapes(batches[:2], lambda: named[:2]), query.shape[-2], key.shape[-2])
    shape = (*broadcast_shapes(batches, lambda: named), query.shape[-2], value.shape[-1])
    if mask is not None:
        require_dtype(mask, tuple(dict.fromkeys(("bool", dtype, "float32"))), "the mask")
        if isinstance(is_causal, Unknown) or is_causal or mask.rank < 2:
            # Some backends refuse it, and the others give the usual shape.
            Unknown("a mask with is_causal, or of fewer than two axes, depends on PyTorch's backend").report()
            return absent(shape, dtype)
        require_stretches(mask, scores, "the mask", "the scores", "mask-shape", "[..., queries, keys]")
    count_mult_adds(*scores, query.shape[-1] + value.shape[-1])
    show(lambda: _figure(named, shape), query)
    if isinstance(is_causal, Unknown):
        return absent(shape, dtype)
    if dropout_p:
        return absent(shape, dtype, "random")

    def kernel(q: Array, k: Array, v: Array, m: Array | None) -> Array:
        if enable_gqa:
            k, v = (np.repeat(side, q.shape[-3] // side.shape[-3], -3) for side in (k, v))
        logits = wide(q) @ k.swapaxes(-1, -2) * (q.shape[-1] ** -0.5 if scale is None else scale)
        m = np.tri(*logits.shape[-2:], dtype=bool) if is_causal else m
        if m is not None:
            logits = np.where(m, logits, -np.inf) if m.dtype == bool else logits + m
        hidden = (logits == -np.inf).all(-1, keepdims=True)
        result: Array = np.where(hidden, 0, np.exp(log_softmax(logits, -1))) @ v
        return result

    return build(shape, dtype, kernel, *tensors, mask, work=product(scores) * (query.shape[-1] + value.shape[-1] + 512))
