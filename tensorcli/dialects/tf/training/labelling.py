"""Losses and decoders for labelling sequences: CTC. They give shapes and no values."""

from __future__ import annotations

from tensorcli.binding.rows import Entry, Row
from tensorcli.dialects.tf.graph.unranked import sparse_like
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import SparseTensor, Tensor, absent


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
]
