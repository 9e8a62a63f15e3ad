"""Transformer layers and stacks, built from attention, linear and norm layers as PyTorch's are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from tensorcli.binding.signature import written_signature
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.attention import MultiheadAttention
from tensorcli.dialects.torch.nn.containers import ModuleList
from tensorcli.dialects.torch.nn.layer import Layer, bind, layer_count, rows
from tensorcli.dialects.torch.nn.linear import Linear
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.norms import LayerNorm
from tensorcli.dialects.torch.nn.weights import as_parameter, functional, is_parameter, method, op, unrecorded
from tensorcli.lang.protocols import binary, call, get_item, listed
from tensorcli.lang.twins import through
from tensorcli.shapes import size_text
from tensorcli.values import fail, operand, require_equal

_OPTIONS = "dim_feedforward=2048, dropout=0.1, activation='relu'"
_LAST_OPTIONS = "layer_norm_eps=1e-05, batch_first=False, norm_first=False, bias=True, device=None, dtype=None"


def _attend(
    attention: object,
    query: object,
    keys: object,
    attn_mask: object,
    key_padding_mask: object,
    is_causal: object = False,
) -> Any:
    options = {"attn_mask": attn_mask, "key_padding_mask": key_padding_mask, "is_causal": is_causal}
    return get_item(call(attention, query, keys, keys, need_weights=False, **options), 0)


class _Block(Layer):
    _layer_signature = f"d_model, nhead, {_OPTIONS}, {_LAST_OPTIONS}"
    _layer_shown = ""
    _layer_attentions: ClassVar[tuple[str, ...]]

    def _layer_setup(self) -> None:
        own, dtype = self.__dict__, op(self._layer_dtype)
        width, heads, hidden, eps = map(own.pop, ("d_model", "nhead", "dim_feedforward", "layer_norm_eps"))
        rate, bias, activation, batch_first = map(own.pop, ("dropout", "bias", "activation", "batch_first"))
        for name in self._layer_attentions:
            setattr(self, name, MultiheadAttention(width, heads, rate, bias, batch_first=batch_first, dtype=dtype))
        self.linear1 = Linear(width, hidden, bias, dtype=dtype)
        self.dropout = op("nn.Dropout")(rate)
        self.linear2 = Linear(hidden, width, bias, dtype=dtype)
        numbers = range(1, len(self._layer_attentions) + 2)
        for number in numbers:
            setattr(self, f"norm{number}", LayerNorm(width, eps, bias=bias, dtype=dtype))
        for number in numbers:
            setattr(self, f"dropout{number}", op("nn.Dropout")(rate))
        if isinstance(activation, str) and activation not in ("relu", "gelu"):
            fail("value", f"activation must be 'relu', 'gelu' or a function, not {activation!r}", raises="RuntimeError")
        self.activation = functional(activation) if isinstance(activation, str) else activation

    def _sa_block(self, x: object, attn_mask: object, key_padding_mask: object, is_causal: object = False) -> Any:
        return _attend(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal)

    def _ff_block(self, x: object) -> Any:
        return call(self.linear2, call(self.activation, call(self.linear1, x)))

    def _layer_residuals(self, input: object, *attentions: Callable[[object], object]) -> Any:
        x: Any = self._layer_input(input)
        for number, block in enumerate((*attentions, self._ff_block), 1):
            norm = getattr(self, f"norm{number}")
            x = binary("add", x, block(call(norm, x))) if self.norm_first else call(norm, binary("add", x, block(x)))
        return x


class TransformerEncoderLayer(_Block):
    """Keeps the shape of [steps, batch, d_model], or with batch_first of [batch, steps, d_model]."""

    _layer_attentions = ("self_attn",)

    def forward(
        self, src: object, src_mask: object = None, src_key_padding_mask: object = None, is_causal: object = False
    ) -> Any:
        return self._layer_residuals(
            src, lambda x: self._sa_block(x, src_mask, src_key_padding_mask, is_causal=is_causal)
        )


class TransformerDecoderLayer(_Block):
    """A target [n, batch, d_model] and a memory [m, batch, d_model] give the target's shape."""

    _layer_attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: object,
        memory: object,
        tgt_mask: object = None,
        memory_mask: object = None,
        tgt_key_padding_mask: object = None,
        memory_key_padding_mask: object = None,
        tgt_is_causal: object = False,
        memory_is_causal: object = False,
    ) -> Any:
        return self._layer_residuals(
            tgt,
            lambda x: self._sa_block(x, tgt_mask, tgt_key_padding_mask, tgt_is_causal),
            lambda x: self._mha_block(x, memory, memory_mask, memory_key_padding_mask, memory_is_causal),
        )

    def _mha_block(
        self, x: object, mem: object, attn_mask: object, key_padding_mask: object, is_causal: object = False
    ) -> Any:
        return _attend(self.multihead_attn, x, mem, attn_mask, key_padding_mask, is_causal)


def _clone(value: Any, made: dict[int, Any]) -> Any:
    """A module with parameters of its own."""
    if id(value) not in made:
        if isinstance(value, Module):
            twin = made[id(value)] = object.__new__(type(value))
            twin.__dict__.update(_clone(value.__dict__, made))
        elif type(value) is dict:
            return {key: _clone(item, made) for key, item in value.items()}
        elif is_parameter(value):
            with unrecorded():
                twin = method(value, "clone") if value.has_data else value.copy()
            made[id(value)] = as_parameter(twin, value.extras["requires_grad"])
        else:
            return value
    return made[id(value)]


class _Stack(Layer):
    _layer_shown = ""

    def _layer_stack(self, block: object) -> None:
        norm = self.__dict__.pop("norm")
        self.layers = ModuleList([_clone(block, {}) for _ in range(layer_count(self.num_layers))])
        self.norm = norm

    def _layer_through(self, x: object, /, *args: object, **kwargs: object) -> Any:
        x = through(listed(self.layers), x, lambda block, x: call(block, x, *args, **kwargs))
        return x if self.norm is None else call(self.norm, x)


class TransformerEncoder(_Stack):
    """Keeps the shape of [steps, batch, d_model], or with batch_first of [batch, steps, d_model]."""

    _layer_signature = "encoder_layer, num_layers, norm=None, enable_nested_tensor=True, mask_check=True"

    def _layer_setup(self) -> None:
        self._layer_stack(self.__dict__.pop("encoder_layer"))

    def forward(
        self, src: object, mask: object = None, src_key_padding_mask: object = None, is_causal: object = None
    ) -> Any:
        options = {"src_mask": mask, "src_key_padding_mask": src_key_padding_mask, "is_causal": is_causal is True}
        return self._layer_through(src, **options)


class TransformerDecoder(_Stack):
    """A target [n, batch, d_model] and a memory [m, batch, d_model] give the target's shape."""

    _layer_signature = "decoder_layer, num_layers, norm=None"

    def _layer_setup(self) -> None:
        self._layer_stack(self.__dict__.pop("decoder_layer"))

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        given = bind("TransformerDecoder.forward", _DECODER_CALL, args, kwargs)
        return self._layer_through(given.pop("tgt"), given.pop("memory"), **given)


_DECODER_CALL = (
    "tgt, memory, tgt_mask=None, memory_mask=None, tgt_key_padding_mask=None, memory_key_padding_mask=None,"
    " tgt_is_causal=False, memory_is_causal=False"
)
_TRANSFORMER_CALL = (
    "src, tgt, src_mask=None, tgt_mask=None, memory_mask=None, src_key_padding_mask=None, tgt_key_padding_mask=None,"
    " memory_key_padding_mask=None, src_is_causal=None, tgt_is_causal=None, memory_is_causal=False"
)


class Transformer(Layer):
    """A source [m, batch, d_model] and a target [n, batch, d_model] give the target's shape."""

    _layer_signature = (
        f"d_model=512, nhead=8, num_encoder_layers=6, num_decoder_layers=6, {_OPTIONS}, custom_encoder=None,"
        f" custom_decoder=None, {_LAST_OPTIONS}"
    )
    _layer_shown = ""

    def _layer_setup(self) -> None:
        own, dtype = self.__dict__, op(self._layer_dtype)
        names = [name for name in written_signature(_Block._layer_signature).parameters if name in own]
        options = {name: own[name] for name in names} | {"dtype": dtype}
        for part, stack, block in (
            ("encoder", TransformerEncoder, TransformerEncoderLayer),
            ("decoder", TransformerDecoder, TransformerDecoderLayer),
        ):
            made = own.pop(f"custom_{part}")
            if made is None:
                norm = LayerNorm(self.d_model, self.layer_norm_eps, bias=self.bias, dtype=dtype)
                made = stack(block(**options), own[f"num_{part}_layers"], norm)
            setattr(self, part, made)
        for name in {*names, "num_encoder_layers", "num_decoder_layers"} - {"d_model", "nhead", "batch_first"}:
            del own[name]

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        given = bind("Transformer.forward", _TRANSFORMER_CALL, args, kwargs)
        src, tgt = (self._layer_input(given.pop(name)) for name in ("src", "tgt"))
        axis = int(not self.batch_first)
        if src.rank == tgt.rank == 3 and require_equal(src.shape[axis], tgt.shape[axis]) is None:
            left, right = operand(src, "the source"), operand(tgt, "the target")
            self._layer_fail(
                "sample-count",
                f"reads axis {axis} as the batch, where {left.name} has {size_text(src.shape[axis])}"
                f" and {right.name} has {size_text(tgt.shape[axis])}",
                left,
                right,
                figure=Comparison(left, right, [axis], "the source and the target have the same batch"),
                clash=Clash(src.shape[axis], tgt.shape[axis]),
                hints=[f"the layer was made with batch_first={self.batch_first}"],
            )
        for x in (src, tgt):
            if x.rank:
                self._layer_width(x, -1, self.d_model, "feature", "features")
        mask, padding, causal = (given.pop(f"src_{name}") for name in ("mask", "key_padding_mask", "is_causal"))
        memory = call(self.encoder, src, mask=mask, src_key_padding_mask=padding, is_causal=causal)
        return call(self.decoder, tgt, memory, **given)

    @staticmethod
    def generate_square_subsequent_mask(sz: object, device: object = None, dtype: object = None) -> object:
        return op("triu")(op("full")((sz, sz), float("-inf"), dtype=dtype), 1)


ROWS = rows(
    "transformer", Transformer, TransformerEncoder, TransformerDecoder, TransformerEncoderLayer, TransformerDecoderLayer
)
