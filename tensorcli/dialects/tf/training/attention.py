"""The attention of tf.contrib.seq2seq: a cell that also reads a memory of [batch, time, features]."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.binding.nests import mapped
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.tf.graph.api import as_tensor, tf, tf1
from tensorcli.dialects.tf.graph.scopes import variable_scope
from tensorcli.dialects.tf.training.cells import RNNCell, require_cell
from tensorcli.dialects.tf.training.layer import layer_input
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.values import Object, Record, Unknown, unsupported
from tensorcli.values.arguments import harmless


class LuongAttention(Object):
    """The query must be as wide as the keys."""

    @harmless("memory_sequence_length * scale normalize score_mask_value name")
    def __init__(self, num_units: object, memory: object) -> None:
        self._units, self.values = num_units, layer_input(memory, "attention", 3)
        with variable_scope(None, type(self).__name__):
            self.keys = tf1.layers.dense(self.values, num_units, use_bias=False, name="memory_layer")

    def _scores(self, query: object) -> Any:
        return tf.matmul(tf.expand_dims(query, 1), self.keys, transpose_b=True)


class BahdanauAttention(LuongAttention):
    """The query is projected, so it may have any width."""

    def _scores(self, query: object) -> Any:
        projected = tf1.layers.dense(query, self._units, use_bias=False, name="query_layer", reuse="AUTO_REUSE")
        return tf.expand_dims(tf.reduce_sum(tf.add(self.keys, tf.expand_dims(projected, 1)), 2), 1)


class State(Record):
    def _with_items(self, items: Sequence[object]) -> State:
        return State("AttentionWrapperState", **dict(zip(self.__dict__["_fields"], items)))

    def clone(self, **changes: object) -> State:
        return self._with_items([changes.get(name, part) for name, part in zip(self.__dict__["_fields"], self)])


class AttentionWrapper(RNNCell):
    def __init__(
        self,
        cell: object,
        attention_mechanism: Any,
        attention_layer_size: object = None,
        alignment_history: object = False,
        cell_input_fn: object = None,
        output_attention: object = True,
        initial_cell_state: object = None,
        name: object = None,
    ) -> None:
        super().__init__(name=name)
        if isinstance(attention_mechanism, Unknown):
            raise attention_mechanism.blocks()
        if not isinstance(attention_mechanism, LuongAttention) or cell_input_fn is not None or alignment_history:
            unsupported("only one attention mechanism, with the usual cell input and no history, is supported")
        self._cell, self._mechanism, self._first = require_cell(cell), attention_mechanism, initial_cell_state
        self._projected, self._gives_attention = attention_layer_size is not None, output_attention
        self._width = attention_layer_size or attention_mechanism.values.shape[2]
        self.output_size = self._width if output_attention else self._cell.output_size

    def zero_state(self, batch_size: object, dtype: object) -> State:
        inner = self._first or call(get_attribute(self._cell, "zero_state"), batch_size, dtype)
        attention = tf.zeros([batch_size, self._width], dtype)
        alignments = tf.zeros([batch_size, tf.gather(tf.shape(self._mechanism.values), 1)], dtype)
        rest = {"alignments": alignments, "alignment_history": (), "attention_state": alignments}
        return State("AttentionWrapperState", cell_state=inner, attention=attention, time=tf.zeros([], "int32"), **rest)

    def call(self, inputs: object, state: Any) -> Any:
        if not isinstance(state, State):
            unsupported("this state does not come from the wrapper's zero_state")
        output, inner = call(self._cell, tf.concat([inputs, state[1]], -1), state[0])
        scores = tf.nn.softmax(self._mechanism._scores(output))
        weights, attention = (tf.squeeze(part, [1]) for part in (scores, tf.matmul(scores, self._mechanism.values)))
        if self._projected:
            both = tf.concat([output, attention], 1)
            attention = tf1.layers.dense(both, self._width, use_bias=False, name="attention_layer", reuse="AUTO_REUSE")
        return attention if self._gives_attention else output, state.clone(
            cell_state=inner, attention=attention, time=tf.add(state[2], 1), alignments=weights, attention_state=weights
        )


def tile_batch(t: object, multiplier: object) -> object:
    """Repeats each row of each tensor."""
    return mapped(lambda part: tf.repeat(as_tensor(part), multiplier, 0), t)


ROWS = [
    *(
        Member(f"compat.v1.contrib.seq2seq.{kind.__name__}", kind)
        for kind in (LuongAttention, BahdanauAttention, AttentionWrapper)
    ),
    Routine("compat.v1.contrib.seq2seq.tile_batch", tile_batch),
]
