"""TensorFlow's sorting, searching, counting and segments."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.shapes import index_dtype
from tensorcli.ops import counting, sorting
from tensorcli.ops.accepts import need_at_least, need_choice, need_kind, need_rank, same_dtype, same_shape, same_size
from tensorcli.ops.casts import cast
from tensorcli.shapes import Size, larger, smaller
from tensorcli.values import Array, DType, Record, Tensor, build, dtypes, fail, np, operand, unsupported


def sort(x: Tensor, axis: int, direction: str, part: int) -> Tensor:
    """The shape stays."""
    need_choice(direction, "direction", "ASCENDING", "DESCENDING")
    need_kind(x, "iuf", "sorting")
    return sorting.sort(x, axis, direction == "DESCENDING", "int32")[part]


def top_k(x: Tensor, k: Size = 1, index_type: DType = "int32") -> Record:
    """(values, indices), in which the last axis becomes k.

    >>> tf.math.top_k([[1, 9, 3], [7, 5, 6]], 2)
    """
    need_kind(x, "iuf", "top_k")
    need_rank(x, "top_k", 1)
    values, indices = sorting.top_k(x, k, -1, True, index_type)
    return Record("TopKV2", values=values, indices=indices)


def in_top_k(targets: Tensor, predictions: Tensor, k: int) -> Tensor:
    """[batch] labels and [batch, classes] scores give [batch] booleans."""
    need_kind(predictions, "f", "the predictions of in_top_k")
    if targets.dtype not in ("int32", "int64"):
        fail("dtype", f"the targets of in_top_k must be int32 or int64, not {targets.dtype}", operand(targets))
    need_rank(predictions, "the predictions of in_top_k", 2, 2)
    need_rank(targets, "the targets of in_top_k", 1, 1, "it takes class numbers: use tf.argmax on one-hot labels")

    def kernel(labels: Array, scores: Array) -> Any:
        valid = (labels >= 0) & (labels < scores.shape[1]) & np.isfinite(scores).all(1)
        own = np.sum(scores, 1, keepdims=True, where=np.arange(scores.shape[1]) == labels[:, None])
        return valid & (np.sum(scores > own, 1) < k)

    return build((same_size("in_top_k", predictions, 0, targets, 0),), "bool", kernel, targets, predictions)


def unique(x: Tensor, out_idx: DType | None = None, counted: bool = False) -> Record:
    """(y, idx): the distinct elements of a vector as they first occur, and each element's place among them."""
    need_rank(x, "unique", 1, 1, "NumPy and PyTorch would flatten it")
    found = counting.distinct(x, None, index_dtype(out_idx, "out_idx"), as_met=True)
    if counted:
        return Record("UniqueWithCounts", y=found.values, idx=found.inverse, count=found.counts)
    return Record("Unique", y=found.values, idx=found.inverse)


def bincount(
    x: Tensor, weights: Tensor | None, minlength: Size | None, maxlength: Size | None, dtype: DType, axis: int | None
) -> Tensor:
    """A vector with a count for each of 0 to the largest value. With axis=-1, one for each row of a matrix."""
    need_choice(axis, "axis", None, 0, -1)
    if x.dtype not in ("int32", "int64") or (weights is not None and weights.dtype[-2:] not in ("32", "64")):
        unsupported("bincount is supported for 32-bit and 64-bit operands")
    counting.need_ids(x, None, "bincount")
    if weights is not None and weights.count != 0:
        same_shape("bincount", x, weights)
    length = larger(counting.places_for(x), minlength or 0)
    length = length if maxlength is None else smaller(length, maxlength)
    need_at_least(length, 0, "maxlength")
    amounts = None if weights is None or weights.count == 0 else weights
    dtype = dtype if weights is None else weights.dtype
    if axis != -1 or x.rank == 1:
        return counting.bincount(x, amounts, length, dtype)
    if x.rank != 2 or x.count == 0 or amounts is not None:
        unsupported("bincount along an axis is supported for a matrix that has elements, without weights")
    end: Any = length

    def kernel(ids: Array) -> Array:
        counts = np.zeros((len(ids), end + 1))
        np.add.at(counts, (np.arange(len(ids))[:, None], np.minimum(ids, end)), 1)
        return counts[:, :-1]

    return build((x.shape[0], length), dtype, kernel, x)


def histogram_fixed_width(values: Tensor, value_range: Tensor, nbins: Size = 100, dtype: DType = "int32") -> Tensor:
    """A vector with a count for each bin. What is outside the range counts in the nearest bin."""
    need_at_least(nbins, 1, "nbins")
    same_dtype("histogram_fixed_width", values, value_range)
    count: Any = nbins

    def kernel(a: Array, ends: Array) -> Array:
        if ends.shape != (2,) or not ends[0] < ends[1]:
            fail("value", "value_range must be a low and a higher number", at_run=True)
        return np.histogram(np.clip(a.astype(np.float64), *ends), count, tuple(ends))[0]

    return build((nbins,), dtype, kernel, values, value_range)


def searchsorted(sorted_sequence: Tensor, values: Tensor, side: str = "left", out_type: DType = "int32") -> Tensor:
    """For each value, its place in the sorted row of the same position: the result has the shape of the values."""
    need_choice(side, "side", "left", "right")
    same_dtype("searchsorted", sorted_sequence, values)
    if values.rank != sorted_sequence.rank or values.count == 0 or sorted_sequence.count == 0:
        unsupported("searchsorted is supported for operands of one rank that are not empty")
    return sorting.search_sorted(sorted_sequence, values, side == "right", out_type)


def confusion_matrix(
    labels: Tensor, predictions: Tensor, num_classes: Size | None, weights: Tensor | None, dtype: DType
) -> Tensor:
    """[classes, classes]: a row for each label and a column for each prediction."""
    if any(x.rank != 1 and x.shape[-1:] in ((), (1,)) for x in (labels, predictions)):
        unsupported("confusion_matrix is supported for vectors")
    for x in (labels, predictions):
        need_rank(x, "confusion_matrix", 1, 1, "it takes class numbers: use tf.argmax on scores and one-hot labels")
    labels, predictions = cast(labels, "int64"), cast(predictions, "int64")
    for x in (labels, predictions):
        counting.need_ids(x, num_classes, "confusion_matrix")
    for other in (predictions, weights or labels):
        same_shape("confusion_matrix", labels, other)
    side: Any = larger(*map(counting.places_for, (labels, predictions))) if num_classes is None else num_classes

    def kernel(rows: Array, columns: Array, amounts: Array | None) -> Array:
        result = np.zeros((side, side))
        np.add.at(result, (rows, columns), 1 if amounts is None else amounts.astype(dtype))
        return result

    return build((side, side), dtype, kernel, labels, predictions, weights)


def sorted_segments(data: Tensor, segment_ids: Tensor, how: str, count: Size | None = None) -> Tensor:
    """Rows with the same id are combined: axis 0 becomes the last id plus 1."""
    need_kind(data, "iuf", "a segment reduction")
    need_rank(segment_ids, "segment_ids", 1, 1)
    counting.need_ids(segment_ids, None, "a segment reduction")
    if segment_ids.data is not None and (segment_ids.data[1:] < segment_ids.data[:-1]).any():
        hints = [f"tf.math.unsorted_segment_{how} takes them in any order"]
        fail("value", "the segment ids must be sorted", operand(segment_ids), hints=hints, at_run=True)
    return counting.segments(data, segment_ids, counting.places_for(segment_ids) if count is None else count, how, True)


def unsorted_segments(data: Tensor, segment_ids: Tensor, num_segments: Size, how: str) -> Tensor:
    """Slices with the same id are combined: the axes of the ids become one of num_segments."""
    need_kind(data, "f" if how == "sqrt_n" else "iuf", "a segment reduction")
    if how == "mean" and dtypes.is_integer(data.dtype):
        data = cast(data, "float64" if dtypes.itemsize(data.dtype) > 2 else "float32")
    need_at_least(num_segments, 0, "num_segments")
    return counting.segments(data, segment_ids, num_segments, how, False)


NAME = "name: _ = None"
SORT = "values: x, axis=-1, direction='ASCENDING'"
COUNTS = "arr: x, weights=None, minlength=None, maxlength=None, dtype='int32'"
CONFUSION = "labels, predictions, num_classes=None"

ROWS = [
    Row("sort compat.v1.contrib.framework.sort", sort, f"{SORT}, {NAME}", part=0),
    Row("argsort compat.v1.contrib.framework.argsort", sort, f"{SORT}, stable: _ = False, {NAME}", part=1),
    Row("math.top_k nn.top_k", top_k, f"input: x, k=1, sorted: _ = True, index_type='int32', {NAME}"),
    Row("math.in_top_k nn.in_top_k", in_top_k, f"targets, predictions, k, {NAME}"),
    Row("compat.v1.nn.in_top_k compat.v1.math.in_top_k", in_top_k, f"predictions, targets, k, {NAME}"),
    Row("unique", unique, f"x, out_idx='int32', {NAME}"),
    Row("unique_with_counts", unique, f"x, out_idx='int32', {NAME}", counted=True),
    Row("math.bincount", bincount, f"{COUNTS}, {NAME}, axis=None"),
    Row("compat.v1.bincount", bincount, COUNTS, axis=None),
    Row("histogram_fixed_width", histogram_fixed_width, f"values, value_range, nbins=100, dtype='int32', {NAME}"),
    Row("searchsorted", searchsorted, f"sorted_sequence, values, side='left', out_type='int32', {NAME}"),
    Row("math.confusion_matrix", confusion_matrix, f"{CONFUSION}, weights=None, dtype='int32', {NAME}"),
    Row(
        "compat.v1.confusion_matrix compat.v1.math.confusion_matrix",
        confusion_matrix,
        f"{CONFUSION}, dtype='int32', {NAME}, weights=None",
    ),
    *(
        Row(f"math.segment_{how} compat.v1.segment_{how}", sorted_segments, f"data, segment_ids, {NAME}", how=how)
        for how in ("sum", "mean", "max", "min", "prod")
    ),
    *(
        Row(
            f"math.unsorted_segment_{how} compat.v1.unsorted_segment_{how}",
            unsorted_segments,
            f"data, segment_ids, num_segments, {NAME}",
            how=how,
        )
        for how in ("sum", "mean", "max", "min", "prod", "sqrt_n")
    ),
]
