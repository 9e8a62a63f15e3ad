"""jax.nn: activations, one-hot labels, attention and initializers."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.jax.core.random import require_key
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.ops import activations, arithmetic, creation, masks, reductions, scans, transpose
from tensorcli.ops.casts import cast
from tensorcli.ops.nn import attention
from tensorcli.ops.nn.checks import require_rank
from tensorcli.ops.slices import stray_index
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, size_text
from tensorcli.values import DType, Tensor, absent, dtypes, fail, operand, unsupported, warn
from tensorcli.values.arguments import harmless


def _of_floats(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @wraps(rule)
    def activation(x: Tensor, **options: Any) -> Tensor:
        if not dtypes.is_float(x.dtype):
            unsupported(f"this activation is not supported on {x.dtype}")
        return rule(x, **options)

    return activation


def softmax(x: Tensor, axis: int, log: bool) -> Tensor:
    """The shape stays, and the values along the axis become shares that add up to 1."""
    if not x.rank or 0 in x.shape or dtypes.kind(x.dtype) not in "if":
        unsupported("a softmax of a scalar, of nothing, or of booleans or unsigned integers is not supported")
    return scans.softmax(x if dtypes.is_float(x.dtype) else cast(x, POLICY.default_float), axis, log=log)


def logsumexp(x: Tensor, axis: Axes | None, keepdims: bool) -> Tensor:
    """The axes given, or all of them, are removed."""
    if not dtypes.is_float(x.dtype) or 0 in x.shape:
        unsupported("logsumexp is supported only on floats, and not on an empty array")
    return reductions.reduce(reductions.LOGSUMEXP, x, axis, keepdims, x.dtype)


def warn_of_strays(labels: Tensor, count: Size, outcome: str) -> None:
    if (stray := stray_index(labels, count)) is not None:
        named = operand(labels, "the indices")
        message = f"{named.name} reaches {size_text(stray)}, and only 0 to {size_text(count - 1)} fit here"
        hints = [f"JAX raises no error: {outcome}"]
        warn("clamped-index", message, named, clash=Clash(stray + 1, count, "at-most"), hints=hints)


def one_hot(x: Tensor, num_classes: Size, dtype: DType | None, axis: int) -> Tensor:
    """A new axis, which is 1 at each label and 0 elsewhere."""
    if not dtypes.is_integer(x.dtype):
        unsupported(f"labels of {x.dtype} are not supported")
    warn_of_strays(x, num_classes, "such a label gives a row of zeros")
    return masks.one_hot(x, num_classes, axis, dtype or POLICY.default_float)


def dot_product_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor:
    """[batch, length, heads, features] for all three. The keys may have fewer heads."""
    if min(query.rank, key.rank, value.rank) < 3:
        unsupported("attention is not supported with fewer than three axes, which JAX fills up")
    for x, role in zip((query, key, value), attention.ROLES):
        require_rank(x, (3, 4), role, "[batch, length, heads, features]")
    if key.shape != value.shape or query.shape[:-3] != key.shape[:-3] or (mask is not None and mask.dtype != "bool"):
        unsupported("attention is supported only on one batch, with keys like the values and a boolean mask")
    lengths = key.shape[-3], query.shape[-3]
    if mask is not None and any(own == 1 != masked for own, masked in zip(lengths, mask.shape[::-1])):
        unsupported("attention is not supported with a mask that stretches a length of 1")
    query, key, value = (transpose.swapaxes(x, -3, -2) for x in (query, key, value))
    result = attention.attention(query, key, value, mask, is_causal=is_causal, enable_gqa=True)
    return transpose.swapaxes(result, -3, -2)


def initial(key: object, shape: Shape, dtype: DType | None, fill: float | None = None, least: int = 0) -> Tensor:
    """A new weight of the shape given."""
    if fill is not None:
        return creation.filled(shape, fill, dtype)
    require_key(POLICY.to_tensor(key))
    if len(shape) < least:
        fail("rank", f"this initializer needs a shape of at least {least} axes", raises="ValueError")
    return absent(creation.require_sizes(shape), dtype or POLICY.default_float, "random")


_INITIAL = "key, shape, dtype=None"


def _initializer(**fixed: object) -> Callable[..., object]:
    @harmless("...")
    def make(*, dtype: object = None) -> object:
        """A function from a key and a shape to a new weight."""
        op = POLICY.op("jax.nn.initializer", Row("", initial, _INITIAL, **fixed))  # type: ignore[arg-type]
        return op if dtype is None else lambda key, shape, own=dtype: op(key, shape, own)

    return make


_PLAIN = "relu relu6 sigmoid log_sigmoid mish selu"
_SCALED = [f"{name}_{law}" for name in ("lecun", "glorot", "xavier", "he", "kaiming") for law in ("normal", "uniform")]
ACTIVATIONS = [
    *(Row(f"nn.{name}", _of_floats(getattr(activations, name)), "x") for name in _PLAIN.split()),
    Row("nn.tanh", arithmetic.FLOATING["tanh"]),
    Row("nn.silu nn.swish", _of_floats(activations.silu), "x"),
    Row("nn.softplus", _of_floats(activations.softplus), "x"),
    Row("nn.soft_sign", _of_floats(activations.softsign), "x"),
    Row("nn.hard_sigmoid", _of_floats(activations.hardsigmoid), "x"),
    Row("nn.hard_swish nn.hard_silu", _of_floats(activations.hardswish), "x"),
    Row("nn.hard_tanh", _of_floats(activations.hardtanh), "x"),
    Row("nn.gelu", _of_floats(activations.gelu), "x, approximate=True"),
    Row("nn.elu", _of_floats(activations.elu), "x, alpha=1.0"),
    Row("nn.celu", _of_floats(activations.celu), "x, alpha=1.0"),
    Row("nn.leaky_relu", _of_floats(activations.leaky_relu), "x, negative_slope: slope = 0.01"),
    Row("nn.softmax", softmax, "x, axis=-1", log=False),
    Row("nn.log_softmax", softmax, "x, axis=-1", log=True),
    Row("nn.logsumexp scipy.special.logsumexp", logsumexp, "a: x, axis=None, b=None, keepdims=False"),
    Row("nn.one_hot", one_hot, "x, num_classes, *, dtype=None, axis=-1"),
]

ROWS: list[Entry] = [
    *ACTIVATIONS,
    Row(
        "nn.dot_product_attention", dot_product_attention, "query, key, value, bias=None, mask=None, *, is_causal=False"
    ),
    Row("nn.initializers.zeros", initial, _INITIAL, fill=0),
    Row("nn.initializers.ones", initial, _INITIAL, fill=1),
    Routine("nn.initializers.zeros_init", _initializer(fill=0)),
    Routine("nn.initializers.ones_init", _initializer(fill=1)),
    Routine(" ".join(f"nn.initializers.{name}" for name in (*_SCALED, "orthogonal")), _initializer(least=2)),
    *(
        Routine(f"nn.initializers.{name}", _initializer())
        for name in ("normal", "uniform", "truncated_normal", "constant", "variance_scaling")
    ),
]
