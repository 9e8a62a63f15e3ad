"""The layers that linen and NNX share. Each rule asks its `Weights` for what it needs, and works out a shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol

from tensorcli.binding.convert import to_axes, to_shape, to_size
from tensorcli.binding.rows import Entry, Link, Row
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.jax.core.lax import padding_of, windows
from tensorcli.dialects.jax.core.nn import ACTIVATIONS, warn_of_strays
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import mark
from tensorcli.lang.protocols import listed, truth
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn.checks import require_rank
from tensorcli.ops.nn.windows import Padding, reach
from tensorcli.ops.types import SizeList
from tensorcli.shapes import Expr, Shape, Size, larger, shape_text, size_text
from tensorcli.values import DType, Tensor, Unknown, absent, dtypes, operand, require_equal, requires, unsupported
from tensorcli.values.costs import count_mult_adds

Options = dict[str, Any]  # a layer's settings, and over them those of this call that are not None


class Weights(Protocol):
    def _layer_weight(self, path: str, shape: Shape, x: Tensor, collection: str = "params") -> Tensor:
        """The weight at "kernel" or "query/kernel", which the input `x` needs to have `shape`."""

    def _layer_uses(self, stream: str | None = None, collection: str | None = None) -> None:
        """The layer draws from a random stream, or changes a collection of variables."""

    def _layer_fail(self, code: str, problem: str, *operands: Operand, **more: Any) -> NoReturn:
        raise NotImplementedError


def require_weight(layer: Weights, name: str, found: Tensor, shape: Shape, x: Tensor | None) -> None:
    """A weight that exists already has the shape that this call needs."""
    bad = [axis for axis, sizes in enumerate(zip(found.shape, shape)) if require_equal(*sizes) is None]
    if bad or found.rank != len(shape):
        has, needs = Operand(f"its {name}", found.shape, step=found.step), Operand("needed here", shape)
        named = [] if x is None else [operand(x, "the input")]
        who = f"{named[0].name}, which is {shape_text(named[0].shape)}," if named else "this call"
        bad *= found.rank == len(shape)
        layer._layer_fail(
            "features",
            f"has a {name} of {shape_text(found.shape)}, and {who} needs one of {shape_text(shape)}",
            *named,
            figure=Comparison(needs, has, bad, "weights keep the shape that they were made with"),
            clash=Clash(shape[bad[0]], found.shape[bad[0]]) if bad else None,
        )


def _result(shape: Sequence[Size], options: Options, *arrays: Tensor) -> Tensor:
    dtype: DType = POLICY.promote(*arrays) if options.get("dtype") is None else POLICY.to_dtype(options["dtype"])
    result = absent(shape, dtype if dtypes.is_inexact(dtype) else unsupported(f"a layer of {dtype} is not supported"))
    mark(result, arrays)  # what traces the weights traces the result
    return result


def _flag(layer: Weights, options: Options, name: str) -> bool:
    if options[name] is None:
        layer._layer_fail("arguments", f"needs {name}, when it is made or when it is called", raises="ValueError")
    answer = truth(options[name])
    return unsupported(f"{name} is not known") if answer is None else answer


def _projected(layer: Weights, options: Options, x: Tensor, count: int, features: Shape, path: str = "") -> Tensor:
    """The last `count` axes of `x` are replaced."""
    require_rank(x, range(count, 65), "the input", "[..., features]")
    kept, summed = x.shape[: x.rank - count], x.shape[x.rank - count :]
    kernel = layer._layer_weight(f"{path}kernel", (*summed, *features), x)
    if _flag(layer, options, "use_bias"):
        layer._layer_weight(f"{path}bias", features, x)
    count_mult_adds(*x.shape, *features)
    return _result((*kept, *features), options, x, kernel)


def dense(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """[..., in] gives [..., features]."""
    return _projected(layer, options, x, 1, (to_size(POLICY, options["features"], "features"),))


def dense_general(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """The last axes are replaced by the features, which may be several axes."""
    axes = sorted(axes_of(x, to_axes(POLICY, options["axis"], "axis")))
    if axes != list(range(x.rank - len(axes), x.rank)):
        unsupported("DenseGeneral is supported only over the last axes")
    return _projected(layer, options, x, len(axes), to_shape(POLICY, options["features"], "features"))


def _per_axis(value: object, count: int, name: str) -> Shape:
    sizes = to_shape(POLICY, 1 if value is None else value, name)
    sizes *= count if value is None or isinstance(value, int | Expr) else 1
    return sizes if len(sizes) == count else unsupported(f"{name} is supported only with a size for each spatial axis")


def _padding(padding: Any, spans: Shape) -> Padding:
    if padding == "CIRCULAR" or (padding == "CAUSAL" and len(spans) == 1):
        return [(span - 1, 0) for span in spans]
    if not isinstance(padding, str):
        sides = [padding] * len(spans) if isinstance(padding, int | Expr) else listed(padding)
        padding = [(side, side) if isinstance(side, int | Expr) else side for side in sides]
    return padding_of(padding, len(spans))


def conv(layer: Weights, options: Options, x: Tensor, transposed: bool = False) -> Tensor:
    """[batch, ..., channels] gives [batch, ..., features]. SAME padding divides each size by its stride."""
    window = to_shape(POLICY, options["kernel_size"], "kernel_size")
    count, features = len(window), to_size(POLICY, options["features"], "features")
    require_rank(x, range(count + 1, 65), "the input", f"[batch, {count} spatial axes, channels]")
    strides, gaps = (_per_axis(options[name], count, name) for name in ("strides", "kernel_dilation"))
    sizes, spans = x.shape[-count - 1 : -1], tuple(map(reach, window, gaps))
    groups = to_size(POLICY, options.get("feature_group_count", 1), "feature_group_count")
    for size in (x.shape[-1], features):
        if not requires(groups, "divides", size):
            problem = f"cannot split {size_text(size)} channels into {size_text(groups)} groups"
            layer._layer_fail("groups", problem, operand(x, "the input"), clash=Clash(groups, size, "divides"))
    channels = x.shape[-1] if groups == 1 else x.shape[-1] // groups
    kernel = layer._layer_weight("kernel", (*window, channels, features), x)
    if _flag(layer, options, "use_bias"):
        layer._layer_weight("bias", (features,), x)
    if not transposed:
        results = [
            each.result for each in windows(x, sizes, window, strides, _padding(options["padding"], spans), gaps)
        ]
    elif options["padding"] in ("SAME", "VALID"):
        is_valid = options["padding"] == "VALID"
        results = [n * step + larger(span - step, 0) * is_valid for n, step, span in zip(sizes, strides, spans)]
    else:
        unsupported("a transposed convolution is supported only with SAME or VALID padding")
    count_mult_adds(*x.shape[: -count - 1], *results, *kernel.shape)
    return _result((*x.shape[: -count - 1], *results, features), options, x, kernel)


def conv_transpose(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """[batch, ..., channels] gives [batch, ..., features]. SAME padding multiplies each size by its stride."""
    return conv(layer, options, x, transposed=True)


def layer_norm(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """The shape stays. There is a scale and a bias for each feature on the last axis."""
    require_rank(x, range(1, 65), "the input", "[..., features]")
    names = [name for name in ("scale", "bias") if f"use_{name}" in options and _flag(layer, options, f"use_{name}")]
    weights = [layer._layer_weight(name, x.shape[-1:], x) for name in names]
    return _result(x.shape, options, x, *weights)


def batch_norm(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """The shape stays. In training it changes its running statistics, which are in batch_stats."""
    result = layer_norm(layer, options, x)
    for name in ("mean", "var"):
        layer._layer_weight(name, x.shape[-1:], x, "batch_stats")
    if not _flag(layer, options, "use_running_average"):
        layer._layer_uses(collection="batch_stats")
    return result


def group_norm(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """The shape stays. The groups must share the channels equally."""
    require_rank(x, range(1, 65), "the input", "[batch, ..., channels]")
    groups = to_size(POLICY, options["num_groups"], "num_groups")
    if not requires(groups, "divides", x.shape[-1]):
        problem = f"cannot split {size_text(x.shape[-1])} channels into {size_text(groups)} groups"
        layer._layer_fail("groups", problem, operand(x, "the input"), clash=Clash(groups, x.shape[-1], "divides"))
    return layer_norm(layer, options, x)


def embed(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """Integer ids of any shape give [..., features]."""
    shape = to_shape(POLICY, (options["num_embeddings"], options["features"]), "the table")
    table = layer._layer_weight("embedding", shape, x)
    if not dtypes.is_integer(x.dtype):
        named = operand(x, "the input")
        layer._layer_fail("dtype", f"looks up integer ids, and {named.name} is {x.dtype}", named, raises="ValueError")
    warn_of_strays(x, shape[0], "such an id gives a row of NaN")
    return _result((*x.shape, shape[1]), options, table)


def dropout(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """The shape stays. Unless it is deterministic, it needs a random stream."""
    if _flag(layer, options, "deterministic") or options["rate"] == 0:
        return x
    if not isinstance(options["rate"], Unknown) and options["rate"] != 1 and options.get("rng") is None:
        layer._layer_uses(stream=options.get("rng_collection", "dropout"))
    return absent(x.shape, x.dtype if dtypes.is_inexact(x.dtype) else POLICY.default_float, "random")


def attention(layer: Weights, options: Options, x: Tensor) -> Tensor:
    """[batch, length, features] gives [batch, length, out_features]. A mask is [batch, heads, queries, keys]."""
    keys = POLICY.to_tensor(options.get("inputs_k", x))
    values = POLICY.to_tensor(options.get("inputs_v", keys))
    for given in (x, keys, values):
        require_rank(given, range(2, 65), "the input", "[batch, length, features]")
    if _flag(layer, options, "decode"):
        unsupported("attention with a cache for decoding is not supported")
    heads = to_size(POLICY, options["num_heads"], "num_heads")
    width, out = (to_size(POLICY, options[name] or x.shape[-1], name) for name in ("qkv_features", "out_features"))
    if not requires(heads, "divides", width):
        problem = f"cannot split {size_text(width)} features into {size_text(heads)} heads"
        layer._layer_fail("heads", problem, operand(x, "the input"), clash=Clash(heads, width, "divides"))
    query, *_ = [
        _projected(layer, options, given, 1, (heads, width // heads), f"{name}/")
        for name, given in (("query", x), ("key", keys), ("value", values))
    ]
    _require_leading(layer, x, keys, 2)
    _require_leading(layer, keys, values, 1)
    scores = absent((*x.shape[:-2], heads, x.shape[-2], keys.shape[-2]), "bool")
    mask = POLICY.to_tensor(options.get("mask", True))
    if broadcast(scores, mask, roles=("the scores", "the mask")) != scores.shape:
        unsupported("a mask that is larger than the scores is not supported")
    if options["dropout_rate"] != 0:
        dropout(layer, {**options, "rate": options["dropout_rate"]}, scores)
    count_mult_adds(*scores.shape, 2 * query.shape[-1])
    return _projected(layer, options, query, 2, (out,), "out/")


def _require_leading(layer: Weights, first: Tensor, second: Tensor, free: int) -> None:
    bad = [n for n, sizes in enumerate(zip(first.shape[:-free], second.shape)) if require_equal(*sizes) is None]
    if bad or first.rank != second.rank:
        one, other = operand(first, "one input"), operand(second, "the next")
        bad *= first.rank == second.rank
        layer._layer_fail(
            "shape-mismatch",
            f"needs {one.name} and {other.name} to agree before their last {'axis' if free == 1 else 'two axes'}",
            one,
            other,
            figure=Comparison(one, other, bad),
            clash=Clash(first.shape[bad[0]], second.shape[bad[0]]) if bad else None,
        )


def gates(layer: Weights, options: Options, x: Tensor, state: Tensor, names: dict[str, bool]) -> Tensor:
    """The next state of a recurrent cell. `names` says which of its dense layers, of the input or state, has a bias."""
    parts = [
        _projected(
            layer, {**options, "use_bias": biased}, x if name[0] == "i" else state, 1, state.shape[-1:], f"{name}/"
        )
        for name, biased in names.items()
    ]
    return _result(broadcast(parts[0], parts[-1], roles=("the input", "the state")), options, *parts)


def pool(x: Tensor, window: SizeList, strides: object, padding: object) -> Tensor:
    """[batch, ..., channels]: each spatial size becomes (size + padding - window) // stride + 1."""
    count = len(window)
    require_rank(x, range(count + 1, 65), "the input", f"[batch, {count} spatial axes, channels]")
    if not dtypes.is_float(x.dtype) or isinstance(strides, int | Expr):
        unsupported("pooling is supported only on floats, with a stride for each axis")
    steps, pads = _per_axis(strides, count, "strides"), padding_of(padding, count)
    slides = windows(x, x.shape[-count - 1 : -1], window, steps, pads, (1,) * count)
    return absent((*x.shape[: -count - 1], *(slide.result for slide in slides), x.shape[-1]), x.dtype)


def attention_mask(query: Tensor, key: Tensor | None, dtype: DType | None) -> Tensor:
    """[batch, queries] and [batch, keys] give [batch, 1, queries, keys]."""
    key = query if key is None else key
    for x in (query, key):
        require_rank(x, range(1, 65), "the input", "[batch, length]")
    sides = absent((*query.shape, 1), "bool"), absent((*key.shape[:-1], 1, key.shape[-1]), "bool")
    shape = broadcast(*sides, roles=("the queries", "the keys"))
    return absent((*shape[:-2], 1, *shape[-2:]), dtype or "float32")


def combine_masks(*masks: Tensor | None) -> Tensor | None:
    """The masks, which have one rank, broadcast."""
    given = [mask for mask in masks if mask is not None]
    for mask in given:
        require_rank(mask, (given[0].rank,), "each mask", "of the first one's rank")
    return absent(broadcast(*given), "float32") if given else None


def _both(name: str) -> str:
    return f"linen.{name} nnx.{name}"


Rule = Callable[[Weights, Options, Tensor], Tensor]
_POOL = "inputs: x, window_shape: window, strides=None, padding='VALID'"
_NAMES = [name.removeprefix("nn.") for row in ACTIVATIONS for name in row.names.split() if name.startswith("nn.")]

ROWS: list[Entry] = [
    *(Link(_both(name), f"jax.nn.{name}") for name in (*_NAMES, "initializers")),
    Row(_both("max_pool"), pool, _POOL),
    Row(_both("avg_pool"), pool, f"{_POOL}, count_include_pad: _ = True"),
    Row(
        _both("make_attention_mask"),
        attention_mask,
        "query_input: query, key_input: key, pairwise_fn: _ = None, *, dtype=None",
    ),
    Row(_both("make_causal_mask"), attention_mask, "x: query, *, dtype=None", key=None),
    Row(_both("combine_masks"), combine_masks),
]
