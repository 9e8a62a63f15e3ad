"""tf.contrib.seq2seq and legacy_seq2seq: decoders, and losses over sequences."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.recording import deferred_call
from tensorcli.dialects.tf.graph.scopes import variable_scope
from tensorcli.dialects.tf.graph.subgraphs import like, tensors_in
from tensorcli.dialects.tf.training.cells import require_cell
from tensorcli.dialects.tf.training.layer import layer_input
from tensorcli.dialects.tf.training.recurrent import static_rnn, swap_time, unrolled
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Size, less, symbol
from tensorcli.values import Object, Record, Tensor, Unknown, fail
from tensorcli.values.arguments import harmless


class TrainingHelper(Object):
    def __init__(self, inputs: object, sequence_length: object, time_major: object = False, name: object = None):
        x = layer_input(inputs, "a TrainingHelper", least=2, floats=False)
        self._rows = x if time_major else swap_time(x)
        self._lengths = layer_input(sequence_length, "sequence_length", 1, floats=False)

    def _steps(self, limit: object) -> Any:
        def first_rows(rows: Tensor, lengths: Tensor, most: Any) -> object:
            count: Size = symbol() if lengths.data is None else int(lengths.data.max(initial=0))
            if most is not None:
                count = min(count, int(most.data)) if isinstance(count, int) and most.has_data else symbol()
            if less(rows.shape[0], count):
                message = f"the longest sequence has {count} steps, and the inputs have only {rows.shape[0]}"
                fail("index-range", message, clash=Clash(count, rows.shape[0], "at-most"))
            return like(rows, (count, *rows.shape[1:]), "unknown")

        static = like(self._rows, (symbol(), *self._rows.shape[1:]))
        return deferred_call(first_rows, static, self._rows, self._lengths, None if limit is None else as_tensor(limit))


class GreedyEmbeddingHelper(Object):
    @harmless("softmax_temperature seed")
    def __init__(self, embedding: object, start_tokens: object, end_token: object) -> None:
        starts = layer_input(start_tokens, "start_tokens", 1, floats=False)
        self._first = call(embedding, starts) if is_callable(embedding) else tf.nn.embedding_lookup(embedding, starts)

    def _steps(self, limit: object) -> Any:
        def some_rows(first: Tensor, _: object = None) -> object:
            return like(first, (symbol(), *first.shape), "unknown")

        return deferred_call(some_rows, some_rows(self._first), self._first, limit)


class BasicDecoder(Object):
    def __init__(self, cell: object, helper: Any, initial_state: object, output_layer: object = None) -> None:
        if isinstance(helper, Unknown):
            raise helper.blocks()
        self._cell, self._helper, self._state, self._layer = require_cell(cell), helper, initial_state, output_layer

    def _step(self, inputs: object, state: object) -> object:
        output, state = call(self._cell, inputs, state)
        return output if self._layer is None else call(self._layer, output), state


def dynamic_decode(
    decoder: Any, output_time_major: bool = False, maximum_iterations: object = None, scope: object = None
) -> object:
    """Runs a decoder, for as many steps as the longest sequence has: its outputs, last state and lengths."""
    with variable_scope(scope, "decoder"):
        outputs, state = unrolled(decoder._step, tensors_in(decoder._state), decoder._helper._steps(maximum_iterations))
    lengths = tf.cast(tf.reduce_sum(outputs, [0, 2]), "int32")
    outputs = outputs if output_time_major else swap_time(outputs)
    chosen = tf.argmax(outputs, -1, output_type="int32")
    return Record("BasicDecoderOutput", rnn_output=outputs, sample_id=chosen), state, lengths


def _entropy(logits: object, targets: object, function: object) -> Any:
    if function is not None:
        return call(function, labels=targets, logits=logits)
    return tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits)


def sequence_loss(
    logits: object,
    targets: object,
    weights: object,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    *,
    softmax_loss_function: object = None,
) -> object:
    """Logits of [batch, time, classes], with targets and weights of [batch, time], give a mean cross-entropy."""
    scores = layer_input(logits, "sequence_loss", 3)
    labels, shares = (
        tf.reshape(layer_input(part, "sequence_loss", 2, floats=False), [-1]) for part in (targets, weights)
    )
    sizes = tf.unstack(tf.shape(scores))
    losses = tf.multiply(_entropy(tf.reshape(scores, [-1, sizes[2]]), labels, softmax_loss_function), shares)
    axes = [axis for axis, averaged in enumerate((average_across_batch, average_across_timesteps)) if averaged]
    total, weight = (tf.reduce_sum(tf.reshape(part, sizes[:2]), axes) for part in (losses, shares))
    return tf.math.divide_no_nan(total, weight)


def sequence_loss_by_example(
    logits: object,
    targets: object,
    weights: object,
    average_across_timesteps: bool = True,
    softmax_loss_function: object = None,
) -> Any:
    """Lists with logits of [batch, classes], targets and weights for each step give a loss for each sequence."""
    steps = [listed(part) for part in (logits, targets, weights)]
    if len({len(part) for part in steps}) > 1:
        counts = ", ".join(str(len(part)) for part in steps)
        fail("loss-shape", f"logits, targets and weights must have one length, not {counts}", raises="ValueError")
    losses = [
        tf.multiply(_entropy(scores, tf.reshape(labels, [-1]), softmax_loss_function), share)
        for scores, labels, share in zip(*steps)
    ]
    return tf.math.divide_no_nan(tf.add_n(losses), tf.add_n(steps[2])) if average_across_timesteps else tf.add_n(losses)


def summed_sequence_loss(logits: object, targets: object, weights: object) -> object:
    """The mean of `sequence_loss_by_example`."""
    return tf.reduce_mean(sequence_loss_by_example(logits, targets, weights))


def rnn_decoder(decoder_inputs: object, initial_state: object, cell: object, scope: object = None) -> object:
    """Runs a cell over a list of steps."""
    return static_rnn(cell, decoder_inputs, initial_state, scope=scope or "rnn_decoder")


ROWS = [
    Member("compat.v1.contrib.seq2seq.TrainingHelper", TrainingHelper),
    Member(
        "compat.v1.contrib.seq2seq.GreedyEmbeddingHelper compat.v1.contrib.seq2seq.SampleEmbeddingHelper",
        GreedyEmbeddingHelper,
    ),
    Member("compat.v1.contrib.seq2seq.BasicDecoder", BasicDecoder),
    Routine(
        "compat.v1.contrib.seq2seq.dynamic_decode",
        dynamic_decode,
        "decoder, output_time_major=False, impute_finished: _ = False, maximum_iterations=None,"
        " parallel_iterations: _ = 32, swap_memory: _ = False, scope=None",
    ),
    Routine("compat.v1.contrib.seq2seq.sequence_loss", sequence_loss),
    Routine("compat.v1.contrib.legacy_seq2seq.sequence_loss_by_example", sequence_loss_by_example),
    Routine("compat.v1.contrib.legacy_seq2seq.sequence_loss", summed_sequence_loss),
    Routine(
        "compat.v1.contrib.legacy_seq2seq.rnn_decoder",
        rnn_decoder,
        "decoder_inputs, initial_state, cell, loop_function: _ = None, scope=None",
    ),
]
