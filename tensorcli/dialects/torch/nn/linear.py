"""Linear layers and embeddings."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.convert import described
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.features import Features
from tensorcli.dialects.torch.nn.layer import Layer, rows
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, functional, parameter, within
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, less, size_text, symbol
from tensorcli.values import Tensor, Unknown, fail, forget, require_equal, write


class Linear(Layer):
    """[..., in_features] gives [..., out_features]."""

    _layer_signature = "in_features, out_features, bias=True, device=None, dtype=None"
    _layer_sizes: ClassVar[tuple[str, ...]] = ("in_features", "out_features")
    _layer_shown = "in_features={in_features}, out_features={out_features}, bias={bias}"
    in_features: Size
    out_features: Size
    weight: Any
    bias: Any

    def _layer_setup(self) -> None:
        bound = within(self.in_features)
        self._layer_weight("weight", (self.out_features, self.in_features), "uniform", bound)
        self._layer_weight("bias", (self.out_features,) if self.bias else None, "uniform", bound)

    def forward(self, input: object) -> Any:
        weight = self.weight
        plain = isinstance(weight, Tensor) and weight.rank == 2
        if plain and isinstance(input, Unknown) and input.shape is None:
            return self._layer_without_rank(input, *weight.shape)
        x = self._layer_input(input)
        if plain and x.rank:
            self._layer_width(x, -1, weight.shape[1], "feature", "features")
        return self._layer_run(functional("linear"), self._layer_same_dtype(x, weight), weight, self.bias)

    def _layer_without_rank(self, x: Unknown, out_features: Size, in_features: Size) -> Features:
        if isinstance(x, Features) and require_equal(in_features, x.width) is None:
            problem = f"expects {size_text(in_features)} features, and its input has {size_text(x.width)}"
            self._layer_fail("features", problem, clash=Clash(in_features, x.width))
        x.report()
        return Features(x, out_features)


class LazyLinear(Linear):
    """[..., n] gives [..., out_features]. The first input fixes n."""

    _layer_signature = "out_features, bias=True, device=None, dtype=None"
    _layer_sizes = ("out_features",)

    def _layer_setup(self) -> None:
        self._layer_waiting, self.in_features = True, 0
        Linear._layer_setup(self)

    def forward(self, input: object) -> Any:
        if self._layer_waiting:
            x = self._layer_input(input)
            if x.rank:
                self._layer_waiting, self.in_features = False, x.shape[-1]
                Linear._layer_setup(self)
        return Linear.forward(self, input)


class Bilinear(Layer):
    """[..., in1_features] and [..., in2_features] give [..., out_features]."""

    _layer_signature = "in1_features, in2_features, out_features, bias=True, device=None, dtype=None"
    _layer_sizes = ("in1_features", "in2_features", "out_features")
    _layer_shown = "in1_features={in1_features}, in2_features={in2_features}, out_features={out_features}, bias={bias}"

    def _layer_setup(self) -> None:
        shape, bound = (self.out_features, self.in1_features, self.in2_features), within(self.in1_features)
        self._layer_weight("weight", shape, "uniform", bound)
        self._layer_weight("bias", shape[:1] if self.bias else None, "uniform", bound)

    def forward(self, input1: object, input2: object) -> Any:
        inputs = self._layer_input(input1), self._layer_input(input2)
        for x, width in zip(inputs, (self.in1_features, self.in2_features)):
            if x.rank:
                self._layer_width(x, -1, width, "feature", "features")
        return self._layer_run(functional("bilinear"), *inputs, self.weight, self.bias)


class _Table(Layer):
    _layer_sizes = ("num_embeddings", "embedding_dim")
    padding_idx: Any

    def _layer_setup(self) -> None:
        rows, padding = self.num_embeddings, self.padding_idx
        if isinstance(padding, int):
            if less(padding, rows) is False or less(padding, -rows):
                message = f"padding_idx is {padding}, and the table has only {size_text(rows)} rows"
                fail("index-range", message, clash=Clash(padding + 1, rows, "at-most"), raises="AssertionError")
            self.padding_idx = padding = padding if padding >= 0 else rows + padding
        given = self.__dict__.pop("_weight")
        if given is not None:
            self.register_parameter("weight", parameter(given, not self.__dict__.get("_freeze")))
            return
        self._layer_weight("weight", (rows, self.embedding_dim), "normal")
        if isinstance(padding, int):
            write(self.weight, lambda table: table[padding].fill(0))
        elif padding is not None:
            forget(self.weight)

    @classmethod
    def from_pretrained(cls, embeddings: object, freeze: object = True, **options: object) -> Any:
        if isinstance(embeddings, Unknown):
            embeddings = blank(embeddings.shape or (symbol(), symbol()), POLICY.default_float)
        if not isinstance(embeddings, Tensor) or embeddings.rank != 2:
            fail(
                "rank", f"pretrained embeddings must be a matrix, not {described(embeddings)}", raises="AssertionError"
            )
        layer = call(cls, *embeddings.shape, _weight=embeddings, **options)
        as_parameter(layer.weight, not freeze)
        return layer


class Embedding(_Table):
    """Integer ids [...], each below num_embeddings, give [..., embedding_dim]."""

    _layer_signature = (
        "num_embeddings, embedding_dim, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq=False,"
        " sparse=False, _weight=None, _freeze=False, device=None, dtype=None"
    )

    def forward(self, input: object) -> Any:
        if isinstance(input, Unknown) and input.shape is None:
            input.report()
            return Features(input, self.embedding_dim)
        ids = self._layer_input(input, dtype="int64")
        return self._layer_run(functional("embedding"), ids, self.weight, self.padding_idx, self.max_norm)

    def extra_repr(self) -> str:
        return Layer.extra_repr(self).replace("num_embeddings=", "").replace("embedding_dim=", "")


class EmbeddingBag(_Table):
    """Ids [bags, n], or joined ids with offsets [bags], give [bags, embedding_dim]."""

    _layer_signature = (
        "num_embeddings, embedding_dim, max_norm=None, norm_type=2.0, scale_grad_by_freq=False, mode='mean',"
        " sparse=False, _weight=None, include_last_offset=False, padding_idx=None, device=None, dtype=None"
    )

    def forward(self, input: object, offsets: object = None, per_sample_weights: object = None) -> Any:
        ids = self._layer_input(input, [None] * (2 if offsets is None else 1), "int64")
        starts = None if offsets is None else self._layer_input(offsets, [None], "int64")
        options = {name: getattr(self, name) for name in ("max_norm", "mode", "include_last_offset", "padding_idx")}
        bag = functional("embedding_bag")
        return self._layer_run(bag, ids, self.weight, starts, per_sample_weights=per_sample_weights, **options)


class Identity(Layer):
    """Keeps the shape."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        Layer.__init__(self)

    def forward(self, input: object) -> object:
        return input


ROWS = [*rows("linear", Linear, LazyLinear, Bilinear, Identity), *rows("sparse", Embedding, EmbeddingBag)]
