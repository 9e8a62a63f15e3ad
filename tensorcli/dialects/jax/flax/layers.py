"""linen's layers."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Entry, Member
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import made
from tensorcli.dialects.jax.flax import rules
from tensorcli.dialects.jax.flax.calls import applied, call_options, in_turn, layer_options
from tensorcli.dialects.jax.flax.linen import Module, merge_param
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.lang.protocols import call, get_attribute, listed, truth
from tensorcli.ops.nn.checks import require_rank
from tensorcli.values import Tensor, current, unsupported


class Layer(Module):
    _complete = False
    _layer_signature: ClassVar[str]
    _layer_call_signature: ClassVar[str] = "inputs"
    _layer_rule: ClassVar[rules.Rule]

    def __init__(self, /, *args: object, name: object = None, **kwargs: object) -> None:
        if self._dataclass:
            unsupported("a subclass of a layer with fields of its own is not supported")
        fields = layer_options(self, f"flax.linen.{type(self).__name__}", args, kwargs)
        vars(self).update(fields, name=name, _layer_span=current().span, _layer_is_free=False)
        self.__post_init__()

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        x, own = call_options(self, args, kwargs)
        for flag in {"deterministic", "use_running_average"} & own.keys():
            own[flag] = merge_param(flag, vars(self)[flag], own[flag])
        return self._layer_run("__call__", True, partial(applied, self, type(self)._layer_rule, vars(self) | own, x))


class Embed(Layer):
    """Integer ids of any shape give [..., features]."""

    _layer_signature = "num_embeddings, features, dtype=None, param_dtype=None"
    _layer_rule = rules.embed

    @property
    def embedding(self) -> Tensor:
        own = vars(self)
        shape = to_shape(POLICY, (own["num_embeddings"], own["features"]), "the table")
        return self._layer_weight("embedding", shape, made("ids", (), "int32"))

    def attend(self, query: object) -> object:
        return call(get_attribute(query, "dot"), get_attribute(self.embedding, "T"))


class Sequential(Layer):
    """Each layer or function gets the result of the one before."""

    _layer_signature = "layers"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._layer_run("__call__", True, lambda: in_turn(listed(vars(self)["layers"]), args, kwargs))


class LSTMCell(Layer):
    """A carry of two [..., features] and an input give the next carry, and its second part as the result."""

    _layer_signature = "features, *, dtype=None, param_dtype=None"
    _layer_gates: ClassVar[dict[str, bool]] = {f"{side}{gate}": side == "h" for side in "ih" for gate in "ifgo"}

    def initialize_carry(self, rng: object, input_shape: object) -> object:
        shape = (
            *to_shape(POLICY, input_shape, "input_shape")[:-1],
            to_size(POLICY, vars(self)["features"], "features"),
        )
        state = made("carry", shape, "float32")
        return (state, state) if len(self._layer_gates) == 8 else state

    def __call__(self, carry: Any, inputs: object) -> Any:  # type: ignore[override]
        parts = trees.known_leaves(carry)
        if len(parts) != 1 + (len(self._layer_gates) == 8) or len({POLICY.to_tensor(x).shape for x in parts}) > 1:
            unsupported(f"this carry is not supported for {type(self).__name__}")
        rule = partial(rules.gates, state=POLICY.to_tensor(parts[-1]), names=self._layer_gates)
        state = self._layer_run("__call__", True, partial(applied, self, rule, vars(self), inputs))
        return trees.mapped(lambda _: state, carry), state


class RNN(Layer):
    """[batch, time, features] gives the cell's result at each time, [batch, time, cell's features]."""

    _layer_signature = "cell, time_major=False, return_carry=False, reverse: _ = False, keep_order: _ = False"
    _layer_call_signature = "inputs, *, initial_carry=None, return_carry=None, seq_lengths: _ = None, reverse: _ = None"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._layer_run("__call__", True, partial(self._layer_unrolled, *call_options(self, args, kwargs)))

    def _layer_unrolled(self, inputs: object, own: rules.Options) -> object:
        options, x = vars(self) | own, POLICY.to_tensor(inputs)
        require_rank(x, range(2, 65), "the input", "[batch, time, features]")
        if not isinstance(cell := options["cell"], LSTMCell) or truth(options["time_major"]) is not False:
            unsupported("RNN is supported only with the batch first, over Flax's own cells")
        step = made("step", (*x.shape[:-2], x.shape[-1]), x.dtype, x)
        carry, y = cell(options.get("initial_carry") or cell.initialize_carry(None, step.shape), step)
        result = made("RNN", (*y.shape[:-1], x.shape[-2], y.shape[-1]), y.dtype, x)
        return (carry, result) if truth(options["return_carry"]) else result


def _layer(name: str, rule: rules.Rule, signature: str, call: str = "inputs") -> Member:
    kind = variant(
        Layer, name, rule.__doc__ or "", _layer_rule=rule, _layer_signature=signature, _layer_call_signature=call
    )
    return Member(f"linen.{name}", kind)


_DTYPES = "dtype=None, param_dtype=None"
_NORM = f"epsilon: _ = 0, {_DTYPES}, use_bias=True, use_scale=True"
_ATTENTION = (
    f"num_heads, {_DTYPES}, qkv_features=None, out_features=None, broadcast_dropout: _ = True, dropout_rate=0.0,"
    " deterministic=None, *, use_bias=True, decode=False"
)
_MASKED = "*, mask=None, deterministic=None, dropout_rng: rng = None"
_GRU = {"ir": True, "iz": True, "in": True, "hr": False, "hz": False, "hn": True}

ROWS: list[Entry] = [
    _layer("Dense", rules.dense, f"features, use_bias=True, {_DTYPES}"),
    _layer("DenseGeneral", rules.dense_general, f"features, axis=-1, *, use_bias=True, {_DTYPES}"),
    _layer(
        "Conv",
        rules.conv,
        f"features, kernel_size, strides=1, padding='SAME', *, kernel_dilation=1, feature_group_count=1,"
        f" use_bias=True, {_DTYPES}",
    ),
    _layer(
        "ConvTranspose",
        rules.conv_transpose,
        f"features, kernel_size, strides=None, padding='SAME', kernel_dilation=None, use_bias=True, *, {_DTYPES}",
    ),
    _layer("BatchNorm", rules.batch_norm, f"use_running_average=None, *, {_NORM}", "x, use_running_average=None"),
    _layer("LayerNorm", rules.layer_norm, _NORM, "x"),
    _layer("RMSNorm", rules.layer_norm, f"epsilon: _ = 0, {_DTYPES}, use_scale=True", "x"),
    _layer("GroupNorm", rules.group_norm, f"num_groups=32, *, {_NORM}", "x"),
    _layer(
        "Dropout",
        rules.dropout,
        "rate, broadcast_dims: _ = (), deterministic=None, rng_collection='dropout'",
        "inputs, deterministic=None, rng=None",
    ),
    *(
        _layer(name, rules.attention, _ATTENTION, f"inputs_q, inputs_k=None, inputs_v=None, {_MASKED}")
        for name in ("MultiHeadDotProductAttention", "MultiHeadAttention")
    ),
    _layer("SelfAttention", rules.attention, _ATTENTION, f"inputs_q, {_MASKED.removeprefix('*, ')}"),
    *(Member(f"linen.{kind.__name__}", kind) for kind in (Embed, Sequential, LSTMCell, RNN)),
    Member("linen.OptimizedLSTMCell", variant(LSTMCell, "OptimizedLSTMCell")),
    Member(
        "linen.GRUCell",
        variant(LSTMCell, "GRUCell", "A carry and an input give the next carry, twice.", _layer_gates=_GRU),
    ),
]
