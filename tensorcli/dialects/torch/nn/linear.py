"""Linear layers and embeddings."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.layer import PLACE, Layer, lazy, rows
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, functional, parameter
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import call
from tensorcli.shapes import less, size_text, symbol
from tensorcli.values import Tensor, Unknown, fail, forget, write
from tensorcli.values.arguments import harmless


class Linear(Layer):
    """[..., in_features] gives [..., out_features]."""

    _layer_signature = f"in_features, out_features, bias=True, {PLACE}"
    _layer_shown = "in_features= out_features= bias="

    def _layer_setup(self) -> None:
        self._layer_weight_and_bias((self.out_features, self.in_features), self.out_features)

    def forward(self, input: object) -> Any:
        return _projected(self, input, self.weight, self.bias)


def _projected(layer: Layer, input: object, weight: object, bias: object) -> Any:
    """The weight decides the widths, since the program may have replaced it."""
    shape = weight.shape if isinstance(weight, Tensor) and weight.rank == 2 else None
    x = layer._layer_input(input)
    if shape and x.rank:
        layer._layer_width(x, -1, shape[1], "feature", "features")
    return layer._layer_run(functional("linear"), layer._layer_same_dtype(x, weight), weight, bias)


class Bilinear(Layer):
    """[..., in1_features] and [..., in2_features] give [..., out_features]."""

    _layer_signature = f"in1_features, in2_features, out_features, bias=True, {PLACE}"

    def _layer_setup(self) -> None:
        self._layer_weight_and_bias((self.out_features, self.in1_features, self.in2_features), self.out_features)

    def forward(self, input1: object, input2: object) -> Any:
        inputs = self._layer_input(input1), self._layer_input(input2)
        for x, width in zip(inputs, (self.in1_features, self.in2_features)):
            if x.rank:
                self._layer_width(x, -1, width, "feature", "features")
        return self._layer_run(functional("bilinear"), *inputs, self.weight, self.bias)


_SHOWN, _OPTIONS = "num_embeddings embedding_dim", "max_norm? norm_type? scale_grad_by_freq?"


class _Table(Layer):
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
            if isinstance(given, Tensor):
                shape = rows, self.embedding_dim
                self._layer_fits(given, shape, "a weight", "the weight", "a table has a row for each id", [])
            self.register_parameter("weight", parameter(given, not self.__dict__.get("_freeze")))
            return
        self._layer_weight("weight", (rows, self.embedding_dim), "normal")
        if isinstance(padding, int):
            write(self.weight, lambda table: table[padding].fill(0))
        elif padding is not None:
            forget(self.weight)

    @classmethod
    def from_pretrained(cls, embeddings: object, freeze: object = True, *more: object, **options: object) -> Any:
        if isinstance(embeddings, Unknown):
            embeddings = blank(embeddings.shape or (symbol(), symbol()), POLICY.default_float)
        if not isinstance(embeddings, Tensor) or embeddings.rank != 2:
            fail(
                "rank", f"pretrained embeddings must be a matrix, not {described(embeddings)}", raises="AssertionError"
            )
        layer = call(cls, *embeddings.shape, *more, _weight=embeddings, **options)
        as_parameter(layer.weight, not freeze)
        return layer


class Embedding(_Table):
    """Integer ids [...], each below num_embeddings, give [..., embedding_dim]."""

    _layer_signature = (
        "num_embeddings, embedding_dim, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq=False,"
        " sparse=False, _weight=None, _freeze=False, device=None, dtype=None"
    )
    _layer_shown = f"{_SHOWN} padding_idx? {_OPTIONS} sparse?"

    def forward(self, input: object) -> Any:
        ids = self._layer_input(input)
        if self.sparse is True and isinstance(self.weight, Tensor):
            vars(self.weight)["_sparse_gradient"] = True
        return self._layer_run(functional("embedding"), ids, self.weight, self.padding_idx, self.max_norm)


class EmbeddingBag(_Table):
    """Ids [bags, n], or joined ids with offsets [bags], give [bags, embedding_dim]."""

    _layer_signature = (
        "num_embeddings, embedding_dim, max_norm=None, norm_type=2.0, scale_grad_by_freq=False, mode='mean',"
        " sparse=False, _weight=None, include_last_offset=False, padding_idx=None, device=None, dtype=None"
    )
    _layer_shown = f"{_SHOWN} {_OPTIONS} mode= padding_idx?"

    def forward(self, input: object, offsets: object = None, per_sample_weights: object = None) -> Any:
        ids = self._layer_input(input, [None] * (2 if offsets is None else 1), "int64")
        starts = None if offsets is None else self._layer_input(offsets, [None], "int64")
        options = {name: getattr(self, name) for name in ("max_norm", "mode", "include_last_offset", "padding_idx")}
        bag = functional("embedding_bag")
        return self._layer_run(bag, ids, self.weight, starts, per_sample_weights=per_sample_weights, **options)


class Identity(Layer):
    """Keeps the shape."""

    @harmless("...")
    def __init__(self) -> None:
        Layer.__init__(self)

    def forward(self, input: object) -> object:
        return input


ROWS = [*rows("linear", Linear, lazy(Linear, -1), Bilinear, Identity), *rows("sparse", Embedding, EmbeddingBag)]
