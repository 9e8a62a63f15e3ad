"""Attention layers."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.keras.arguments import method
from tensorcli.dialects.keras.calling import one_tensor
from tensorcli.dialects.keras.checks import defined, expect_axes, expect_size, refuse
from tensorcli.dialects.keras.layer import Layer
from tensorcli.ops.broadcast import broadcast, meet
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, size_text
from tensorcli.values import Tensor, Unknown, absent, fail, require_equal, requires, unsupported
from tensorcli.values.arguments import require_read
from tensorcli.values.costs import count_mult_adds, count_weights

_AXES = ("batch", "steps", "features")


def _agree(layer: Layer, x: Tensor, role: str, axis: int, size: Size, what: str, stretch: bool = False) -> Size:
    """`x` must have `size` on `axis`, or with `stretch` either of the two may be 1."""
    met = meet(size, x.shape[axis]) if stretch else require_equal(size, x.shape[axis])
    if met is None:
        axis %= x.rank
        message = f"in {{layer}}, {what} {size_text(size)}, and {{x}} has {size_text(x.shape[axis])}"
        wanted = [*x.shape[:axis], size, *x.shape[axis + 1 :]]
        refuse(layer, "shape-mismatch", message, x, wanted, [axis], Clash(size, x.shape[axis]), role=role)
    return met


class Attention(Layer):
    """[query, value] or [query, value, key] give the query's steps with the value's features."""

    supports_masking = True
    _additive = False
    _layer_harmless = ("training", "mask", "use_causal_mask")

    def __init__(
        self, use_scale: object = None, score_mode: object = "dot", causal: object = False, **options: Any
    ) -> None:
        super().__init__(**options)
        self.use_scale = self._additive if use_scale is None else use_scale
        self.score_mode, self._stretches = score_mode, self._additive or score_mode == "concat"

    def _accept(self, inputs: Any) -> list[Tensor]:
        if isinstance(inputs, Unknown):
            raise inputs.blocks()
        if not isinstance(inputs, list | tuple) or len(inputs) not in (2, 3):
            self._layer_fail("argument-type", "takes a list: [query, value] or [query, value, key]")
        tensors = [one_tensor(self, value, 3) for value in inputs]
        if any(x.rank != tensors[0].rank for x in tensors) or tensors[0].rank < 2:
            unsupported(f"{self._layer_label()} is not supported on inputs of different ranks")
        return tensors

    def build(self, input_shape: Any) -> None:
        if self.use_scale:
            self.scale = self._weight("scale", *[defined(self, input_shape[0], -1)] * self._additive)
        if self.score_mode == "concat":
            self.concat_score_weight = self._weight("concat_score_weight")

    def call(self, inputs: list[Tensor], *, return_attention_scores: object = False) -> Any:
        query, value, key = inputs[0], inputs[1], inputs[-1]
        _agree(self, key, "the key", -1, query.shape[-1], "the query's features are", self._stretches)
        steps = _agree(self, value, "the value", -2, key.shape[-2], "the key's steps are")
        output = absent((*query.shape[:-1], value.shape[-1]), self._compute_dtype)
        count_mult_adds(*query.shape[:-1], steps, query.shape[-1] + value.shape[-1])
        return (output, absent((*query.shape[:-1], steps), self._compute_dtype)) if return_attention_scores else output


class AdditiveAttention(Attention):
    """As Attention, but the features of the query and the key broadcast."""

    _additive = True


class MultiHeadAttention(Layer):
    """A query of [batch, steps, features] keeps its shape; the key and the value share their steps."""

    supports_masking = True
    _input_axes, _more_axes = _AXES, True
    _layer_harmless = ("training", "use_causal_mask")
    _widths: Shape = ()
    _shared_heads: Size | None = None  # of the keys and values, if they have fewer

    @method()
    def __init__(
        self,
        num_heads: Size,
        key_dim: Size,
        value_dim: Size | None = None,
        dropout: object = 0,
        use_bias: bool = True,
        output_shape: Shape | None = None,
        attention_axes: Axes | None = None,
        flash_attention: object = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.num_heads, self.key_dim, self.value_dim = num_heads, key_dim, value_dim or key_dim
        self.use_bias, self._output, self._attended = use_bias, output_shape, attention_axes

    def _make_weights(self, tensors: list[Tensor]) -> None:
        self._widths = tuple(x.shape[-1] for x in tensors)
        for name, width, each in zip(("query", "key", "value"), self._widths, (*[self.key_dim] * 2, self.value_dim)):
            heads = self.num_heads if name == "query" else self._shared_heads or self.num_heads
            self._weight(f"{name} kernel", width, heads, each)
            if self.use_bias:
                self._weight(f"{name} bias", heads, each)
        self._output = self._output or self._widths[:1]
        self._weight("output kernel", self.num_heads, self.value_dim, *self._output)
        if self.use_bias:
            self._weight("output bias", *self._output)

    def call(self, inputs: Tensor, value: Any = None, key: Any = None, **options: Any) -> Any:
        given = {name: option for name, option in options.items() if option is not None}
        require_read(self._layer_label(), given, "attention_mask return_attention_scores")
        if value is None:
            hints = ["for self-attention, give the same tensor twice"]
            self._layer_fail("arguments", "needs a value as well as a query", hints=hints, raises="TypeError")
        query, value = inputs, one_tensor(self, value, inputs.rank)
        key = value if key is None else one_tensor(self, key, inputs.rank)
        for x in (key, value):
            expect_axes(self, x, ("batch", *["steps"] * (query.rank - 2), "features"))
        if not self._widths:
            self._make_weights([query, key, value])
        for x, width in zip((query, key, value), self._widths):
            expect_size(self, x, -1, width)
        batch = _agree(self, key, "the key", 0, query.shape[0], "the query's batch is", stretch=True)
        for axis in range(1, key.rank - 1):
            _agree(self, value, "the value", axis, key.shape[axis], "the key's steps are")
        scores = absent((batch, self.num_heads, *query.shape[1:-1], *key.shape[1:-1]), self._compute_dtype, "random")
        if isinstance(mask := options.get("attention_mask"), Tensor) and query.rank == 3 and 2 <= mask.rank <= 4:
            shape = mask.shape if mask.rank == 4 else (*(mask.shape[:-2] or (1,)), 1, *mask.shape[-2:])
            with self._layer_blamed():
                broadcast(scores, absent(shape, "bool"), roles=("the scores", "attention_mask"))
        output = absent((batch, *query.shape[1:-1], *(self._output or ())), self._compute_dtype, "random")
        for x, kernel in zip((query, key, value, query), self._own_weights[:: 1 + bool(self.use_bias)]):
            count_weights(x.shape[:-1], [kernel])
        count_mult_adds(*scores.shape, self.key_dim + self.value_dim)
        if not options.get("return_attention_scores"):
            return output
        return (output, scores) if self._attended is None else (output, Unknown("attention_axes changes the scores"))


class GroupQueryAttention(MultiHeadAttention):
    """As MultiHeadAttention; the key's heads must divide the query's."""

    @method()
    def __init__(self, head_dim: Size, num_query_heads: Size, num_key_value_heads: Size, **options: Any) -> None:
        super().__init__(num_query_heads, head_dim, **options)
        self._shared_heads = num_key_value_heads
        if not requires(num_key_value_heads, "divides", num_query_heads):
            message = f"{num_query_heads} query heads cannot share {num_key_value_heads} key heads evenly"
            fail("heads", message, clash=Clash(num_key_value_heads, num_query_heads, "divides"), raises="ValueError")


_CLASSES = (Attention, AdditiveAttention, MultiHeadAttention, GroupQueryAttention)

ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in _CLASSES]
