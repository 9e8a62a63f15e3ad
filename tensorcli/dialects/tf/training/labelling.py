"""Losses and decoders for labelling sequences: CTC and the linear-chain CRF. They give shapes and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.scopes import get_variable
from tensorcli.dialects.tf.graph.unranked import sparse_like
from tensorcli.dialects.tf.training.layer import layer_input, static_size
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import OpenList, SparseTensor, Tensor, absent


def _expect(x: Tensor, shape: Shape, rule: str) -> Shape:
    return same_shape(x, absent(shape, x.dtype), rule, "InvalidArgumentError")


def batch_of(scores: Tensor, lengths: Tensor, time_major: bool) -> Size:
    require_rank(scores, "a sequence's scores", 3, 3)
    return _expect(lengths, (scores.shape[time_major],), "there is one length for each sequence")[0]


def ctc_loss(labels: object, scores: Tensor, lengths: Tensor, time_major: bool = True) -> Tensor:
    """Scores of [time, batch, classes], with a length for each sequence, give a loss for each."""
    return absent((batch_of(scores, lengths, time_major),), scores.dtype)


def ctc_decode(scores: Tensor, lengths: Tensor, top_paths: int = 1) -> tuple[list[SparseTensor], Tensor]:
    """Scores of [time, batch, classes] give sparse paths of [batch, steps], and their likelihoods."""
    batch = batch_of(scores, lengths, True)
    return [sparse_like((batch, symbol()), "int64") for _ in range(top_paths)], absent((batch, top_paths), scores.dtype)


def edit_distance(hypothesis: SparseTensor, truth: SparseTensor) -> Tensor:
    """Removes the last axis, along which the sequences lie."""
    return absent([symbol() for _ in truth.shape[:-1]], "float32")


def crf_decode(potentials: Tensor, transitions: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Scores of [batch, time, tags] give the best tags, [batch, time], and their score."""
    batch = batch_of(potentials, lengths, False)
    _expect(transitions, potentials.shape[2:] * 2, "the transitions are [tags, tags]")
    return absent((batch, potentials.shape[1]), "int32"), absent((batch,), potentials.dtype)


def crf_log_likelihood(inputs: object, tag_indices: object, lengths: object, transitions: object = None) -> object:
    """Scores of [batch, time, tags] and tags of [batch, time] give a likelihood for each, and the transitions."""
    scores = layer_input(inputs, "a CRF", 3)
    if transitions is None:
        transitions = get_variable("transitions", [static_size(scores, 2, "a CRF")] * 2)
    decoded: Any = tf.compat.v1.contrib.crf.crf_decode(scores, transitions, lengths)
    mistakes = tf.cast(tf.not_equal(tf.cast(as_tensor(tag_indices), "int32"), decoded[0]), scores.dtype)
    return tf.add(decoded[1], tf.reduce_sum(mistakes, 1)), transitions


@routine(NUMPY, "score, transition_params: transitions", "viterbi_decode")
def _viterbi(score: Tensor, transitions: Tensor) -> object:
    require_rank(score, "viterbi_decode", 2, 2)
    _expect(transitions, score.shape[1:] * 2, "the transitions are [tags, tags]")
    return OpenList(score.shape[0], symbol(low=0)), absent((), score.dtype)


_INPUTS = "inputs: scores, sequence_length: lengths"

ROWS: list[Entry] = [
    Row(
        "compat.v1.nn.ctc_loss",
        ctc_loss,
        f"labels, {_INPUTS}, preprocess_collapse_repeated: _ = False, ctc_merge_repeated: _ = True,"
        " ignore_longer_outputs_than_inputs: _ = False, time_major=True",
    ),
    Row(
        "nn.ctc_loss compat.v1.nn.ctc_loss_v2",
        ctc_loss,
        "labels, logits: scores, label_length: _, logit_length: lengths, logits_time_major: time_major = True,"
        " unique: _ = None, blank_index: _ = None",
    ),
    Row("nn.ctc_greedy_decoder", ctc_decode, f"{_INPUTS}, merge_repeated: _ = True, blank_index: _ = None"),
    Row(
        "nn.ctc_beam_search_decoder",
        ctc_decode,
        f"{_INPUTS}, beam_width: _ = 100, top_paths=1, merge_repeated: _ = True",
    ),
    Row("edit_distance", edit_distance, "hypothesis, truth, normalize: _ = True"),
    Row(
        "compat.v1.contrib.crf.crf_decode",
        crf_decode,
        "potentials, transition_params: transitions, sequence_length: lengths",
    ),
    Routine(
        "compat.v1.contrib.crf.crf_log_likelihood",
        crf_log_likelihood,
        "inputs, tag_indices, sequence_lengths: lengths, transition_params: transitions = None",
    ),
    Member("compat.v1.contrib.crf.viterbi_decode", _viterbi),
]
