"""`torch.nn.utils.rnn`: padding sequences of different lengths, and packing them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, cast

from tensorcli.binding.convert import to_tensor, wrong_type
from tensorcli.binding.rows import Member, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.weights import method, recorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import get_item, listed
from tensorcli.ops.slices import doubt_range
from tensorcli.shapes import Size, bounds, larger, less, made, product, shape_text, size_text, symbol
from tensorcli.values import (
    Array,
    OpenList,
    Record,
    Tensor,
    Unknown,
    absent,
    build,
    concrete,
    fail,
    from_array,
    np,
    operand,
    require_equal,
    unsupported,
)
from tensorcli.values.data_sizes import lost_count
from tensorcli.values.trials import in_each_case


class PackedSequence(Record):
    """`data` has a row for each step of each sequence, and `batch_sizes` an entry for each step of the longest."""

    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None

    def __new__(
        cls, data: Any, batch_sizes: Any, sorted_indices: Any = None, unsorted_indices: Any = None
    ) -> PackedSequence:
        fields = {"sorted_indices": sorted_indices, "unsorted_indices": unsorted_indices}
        return cast(
            PackedSequence, super().__new__(cls, "PackedSequence", data=data, batch_sizes=batch_sizes, **fields)
        )

    def _with_items(self, items: Sequence[object]) -> PackedSequence:
        return PackedSequence(*items)

    def to(self, *args: object, **kwargs: object) -> PackedSequence:
        return PackedSequence(method(self.data, "to", *args, **kwargs), *self[1:])

    def cuda(self, device: object = None, non_blocking: object = False) -> PackedSequence:
        return self

    cpu = cuda


def batch_size(packed: PackedSequence) -> Size:
    sizes = packed.batch_sizes
    known: Any = (sizes.extras or {}).get("_sequences")
    return known if known is not None else int(sizes.data[0]) if sizes.data is not None else symbol()


def pad_sequence(
    sequences: object, batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    """Sequences that differ only in length are stacked, and each is filled to the length of the longest.

    >>> nn.utils.rnn.pad_sequence([torch.ones(3), torch.ones(1)], batch_first=True)
    """
    sequences = seen(sequences)
    items = [sequences.sample] if isinstance(sequences, OpenList) else listed(sequences)
    tensors = [to_tensor(POLICY, item, "each sequence") for item in items]
    if not tensors:
        fail("join-empty", "there are no sequences to pad", raises="RuntimeError")
    first, distinct = tensors[0], list({id(tensor): tensor for tensor in tensors}.values())
    for tensor in distinct:
        if not tensor.rank:
            fail("rank", "a sequence to pad needs an axis of steps, and this one is a scalar", operand(tensor))
        _require_same_steps(first, tensor)
    count = sequences._count if isinstance(sequences, OpenList) else made(len(tensors), "length")
    longest = _longest([tensor.shape[0] for tensor in distinct])
    shape = (*((count, longest) if batch_first else (longest, count)), *first.shape[1:])
    if isinstance(sequences, OpenList):
        return absent(shape, first.dtype)

    def kernel(*arrays: Array) -> Array:
        steps = max(map(len, arrays))
        padded = np.full((len(arrays), steps, *arrays[0].shape[1:]), padding_value).astype(arrays[0].dtype)
        for row, array in zip(padded, arrays):
            row[slice(len(array)) if padding_side == "right" else slice(steps - len(array), None)] = array
        return padded if batch_first else padded.swapaxes(0, 1)

    result = build(shape, first.dtype, kernel, *tensors)
    if len({tensor.draws and tensor.draws[:2] for tensor in distinct}) == 1:
        result.draws = first.draws
    return result


def _longest(lengths: list[Size]) -> Size:
    distinct = list(dict.fromkeys(lengths))
    if len(distinct) > 3 and not all(isinstance(length, int) for length in distinct):
        lows, highs = zip(*map(bounds, distinct))
        return lost_count(max(lows), max(highs))
    return reduce(larger, distinct)


def _require_same_steps(first: Tensor, other: Tensor) -> None:
    """A step is copied into its place, so it may broadcast to the first sequence's."""
    pairs = zip(range(other.rank - 1, 0, -1), first.shape[:0:-1], other.shape[:0:-1])
    bad = [(axis, left, right) for axis, left, right in pairs if right != 1 and require_equal(left, right) is None]
    if bad:
        wanted, given = operand(first, "the first sequence"), operand(other, "a later one")
        fail(
            "join-shape",
            f"only axis 0 may differ, and two sequences are {shape_text(first.shape)} and {shape_text(other.shape)}",
            wanted,
            given,
            figure=Comparison(wanted, given, [axis for axis, _, _ in bad], "only the first axis is padded"),
            clash=Clash(*bad[0][1:]),
            raises="RuntimeError",
        )
    if first.rank != other.rank:
        unsupported("padding sequences of different ranks is not supported")


def pack_padded_sequence(
    input: Tensor | Unknown, lengths: object, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """The padding is dropped: the result has a row for each real step, in order of time."""
    if isinstance(input, Unknown):
        pack = partial(pack_padded_sequence, lengths=lengths, batch_first=batch_first, enforce_sorted=enforce_sorted)
        return cast(PackedSequence, in_each_case(lambda x: pack(to_tensor(POLICY, x, "input")), input))
    named = operand(input, "the padded batch")
    if input.rank < 2:
        fail("rank", f"a padded batch needs axes for steps and sequences, and {named.name} has {input.rank}", named)
    steps, batch = input.shape[1::-1] if batch_first else input.shape[:2]
    counts = absent((batch,), "int64") if isinstance(lengths, Unknown) else POLICY.to_tensor(lengths)
    if counts.rank != 1:
        fail("rank", f"lengths must have one axis, and is {shape_text(counts.shape)}", raises="RuntimeError")
    # With sorting, the batch is indexed by the order of the lengths, so surplus sequences are dropped silently.
    if require_equal(batch, counts.shape[0]) is None and (enforce_sorted or less(batch, counts.shape[0])):
        fail(
            "sample-count",
            f"there are {size_text(counts.shape[0])} lengths, and {named.name} has {size_text(batch)} sequences",
            named,
            clash=Clash(batch, counts.shape[0]),
            hints=[f"with batch_first={batch_first}, the sequences are on axis {int(not batch_first)}"],
            raises="RuntimeError",
        )
    batch = batch if batch == counts.shape[0] else counts.shape[0]
    if counts.data is None:
        doubt_range(counts, 1, steps + 1)
        longest = symbol(None, 1, bounds(steps)[1])
        packed = [absent((symbol(), *input.shape[2:]), input.dtype), absent((longest,), "int64")]
        packed += [] if enforce_sorted else [absent((batch,), "int64"), absent((batch,), "int64")]
    else:
        packed = _pack_known(input, counts.data.astype("int64"), steps, batch_first, enforce_sorted)
    packed[1].extras = {"_sequences": batch}
    return PackedSequence(*packed)


def _pack_known(x: Tensor, lengths: Array, steps: Size, batch_first: bool, is_sorted: bool) -> list[Tensor]:
    if not len(lengths) or lengths.min() < 1:
        fail("value", "every sequence to pack needs a length of at least 1", raises="RuntimeError")
    if is_sorted and (np.diff(lengths) > 0).any():
        hints = ["sort the batch by length, or pass enforce_sorted=False"]
        fail("value", "the lengths are not in decreasing order", hints=hints, raises="RuntimeError")
    longest = int(lengths.max())
    if less(steps, longest):
        unsupported(f"a sequence has the length {longest}, and the batch has only {size_text(steps)} steps")
    order = np.argsort(-lengths, kind="stable")
    real = np.arange(longest)[:, None] < lengths[order]

    def kernel(array: Array) -> Array:
        by_time = array.swapaxes(0, 1) if batch_first else array
        return np.asarray(by_time[:longest, order][real])

    data = build((int(lengths.sum()), *x.shape[2:]), x.dtype, kernel, x)
    return [data, *map(from_array, [real.sum(1)] if is_sorted else [real.sum(1), order, np.argsort(order)])]


def pad_packed_sequence(
    sequence: object, batch_first: bool = False, padding_value: float = 0.0, total_length: Size | None = None
) -> tuple[Tensor, Tensor]:
    """Gives the padded batch, which is as long as its longest sequence, and the lengths."""
    if isinstance(sequence, Tensor) and not flow.is_certain():
        unsupported("a recurrent layer's input was not followed, so its result may be a packed sequence")
    if not isinstance(sequence, PackedSequence):
        wrong_type("sequence", "a PackedSequence", sequence)
    data, sizes, unsorted = sequence.data, sequence.batch_sizes, sequence.unsorted_indices
    if isinstance(data, Unknown):
        raise data.blocks()
    batch, longest = batch_size(sequence), sizes.shape[0]
    if total_length is not None and less(total_length, longest):
        message = f"total_length is {size_text(total_length)}, and the longest sequence has {size_text(longest)} steps"
        fail("value", message, clash=Clash(longest, total_length, "at-most"), raises="ValueError")
    steps = longest if total_length is None else total_length

    def real(counts: Array) -> Array:
        return np.asarray(np.arange(counts[0]) < counts[:, None])

    def kernel(rows: Array, counts: Array, order: Array | None) -> Array:
        padded = np.full((concrete(steps, "the length"), counts[0], *rows.shape[1:]), padding_value, rows.dtype)
        padded[: len(counts)][real(counts)] = rows
        padded = padded if order is None else padded[:, order]
        return padded.swapaxes(0, 1) if batch_first else padded

    shape = (*((batch, steps) if batch_first else (steps, batch)), *data.shape[1:])
    padded = build(shape, data.dtype, kernel, data, sizes, unsorted)
    if batch_first and unsorted is None:
        padded.strides = swapped_strides(shape)
    lengths = build(
        (batch,), "int64", lambda n, order: real(n).sum(0)[... if order is None else order], sizes, unsorted
    )
    return padded, lengths


def swapped_strides(shape: Sequence[Size]) -> tuple[Size, ...]:
    """Those of a batch-first view of a tensor that is stored by time."""
    inner = [product(shape[axis + 1 :]) for axis in range(1, len(shape))]
    return (inner[0], inner[0] * shape[0], *inner[1:])


def pack_sequence(sequences: list[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pads the sequences and packs them."""
    lengths = [sequence.shape[0] for sequence in sequences if sequence.rank]
    return pack_padded_sequence(pad_sequence(sequences), lengths, False, enforce_sorted)


def unpad_sequence(padded_sequences: Tensor, lengths: object, batch_first: bool = False) -> list[object]:
    """Each sequence of the batch, cut to its length."""
    # PyTorch really does transpose its argument in place.
    by_sample = padded_sequences if batch_first else method(padded_sequences, "transpose_", 0, 1)
    return [get_item(by_sample, (n, slice(length))) for n, length in enumerate(listed(lengths))]


def unpack_sequence(packed_sequences: object) -> list[object]:
    """Each of the packed sequences."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences, True), True)


ROWS = [
    Routine("nn.utils.rnn.unpad_sequence", unpad_sequence),
    Routine("nn.utils.rnn.unpack_sequence", unpack_sequence),
    Member("nn.utils.rnn.PackedSequence", PackedSequence),
    Row("nn.utils.rnn.pad_sequence", pad_sequence),
    Routine("nn.utils.rnn.pack_padded_sequence", recorded(pack_padded_sequence)),
    Routine("nn.utils.rnn.pad_packed_sequence", recorded(pad_packed_sequence)),
    Routine("nn.utils.rnn.pack_sequence", recorded(pack_sequence)),
]
