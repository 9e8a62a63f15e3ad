"""Data sets that are made of tensors or of other data sets."""

from __future__ import annotations

from functools import reduce
from itertools import islice
from math import floor, isclose
from typing import Any

from tensorcli.binding.convert import described, to_size
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.weights import op, unrecorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.containers import Range, as_index
from tensorcli.lang.joining import join
from tensorcli.lang.protocols import get_item, length, listed
from tensorcli.shapes import Expr, Size, all_known, less, size_text, symbol, total, up_to
from tensorcli.values import (
    Draws,
    Indexed,
    Object,
    Tensor,
    Unknown,
    concrete,
    current,
    dtypes,
    fail,
    operand,
    require_equal,
)
from tensorcli.values.recipes import values_of
from tensorcli.values.tensor import TableDraws

CERTAIN = 10**9  # so many draws that each value is sure to come up


class Dataset(Object):
    _complete = True

    def __getitem__(self, index: Any) -> Any:
        message = f"{type(self).__name__} is a data set, so it needs a __getitem__"
        fail("attribute", message, raises="NotImplementedError")

    def __add__(self, other: object) -> ConcatDataset:
        return ConcatDataset([self, other])


class IterableDataset(Dataset):
    pass


def count_of(source: object) -> Size:
    return to_size(POLICY, length(source), "the length")


def any_below(count: Size) -> Size:
    """A position that chance decides."""
    return 0 if count == 1 else up_to(count - 1)


class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        for tensor in tensors:
            if not isinstance(tensor, Unknown) and getattr(tensor, "dialect", None) is not POLICY:
                tensor = POLICY.tensor_argument(tensor, "each part of a TensorDataset", False)
            if isinstance(tensor, Tensor) and not tensor.rank:
                fail("rank", "a part of a data set needs an axis of samples", operand(tensor), raises="IndexError")
        known = [tensor for tensor in tensors if isinstance(tensor, Tensor)]
        for tensor in known[1:]:
            if require_equal(known[0].shape[0], tensor.shape[0]) is None:
                first, other = operand(known[0], "the first tensor"), operand(tensor, "a later one")
                fail(
                    "sample-count",
                    f"{first.name} has {size_text(first.shape[0])} samples and {other.name} has"
                    f" {size_text(other.shape[0])}",
                    first,
                    other,
                    figure=Comparison(first, other, [0], "a data set's tensors have a row for each sample"),
                    clash=Clash(first.shape[0], other.shape[0]),
                    raises="AssertionError",
                )
        self.tensors = tensors
        self._count: Size = count_of(tensors[0]) if tensors and not known else symbol(low=0)

    def __len__(self) -> Any:
        counts = [count_of(tensor) for tensor in self.tensors if isinstance(tensor, Tensor) and tensor.rank]
        return next((count for count in counts if isinstance(count, int)), counts[0] if counts else self._count)

    def __getitem__(self, index: Any) -> Any:
        return tuple(_row(tensor, index) for tensor in self.tensors)


def _row(tensor: Any, index: object) -> object:
    """An epoch reads every row, so a row that stands for any of them has all the tensor's labels."""
    row = get_item(tensor, index)
    if isinstance(index, Expr) and isinstance(row, Tensor) and dtypes.is_integer(row.dtype):
        values = values_of(tensor) if isinstance(tensor, Tensor) else None
        if values is not None:
            kind = Draws if row.count == 1 else TableDraws
            row.draws = kind(int(values.min()), int(values.max()), CERTAIN) if values.size else None
    return row


class Subset(Dataset):
    def __init__(self, dataset: object, indices: object) -> None:
        self.dataset = dataset
        self.indices = indices
        known = [position for position in indices if isinstance(position, int)] if type(indices) is list else []
        if known and type(dataset) is TensorDataset and less(count_of(dataset), max(known) + 1):
            Unknown("this subset has a position beyond the end of its data set").report()

    def __len__(self) -> Any:
        return length(self.indices)

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, list):
            return get_item(self.dataset, [get_item(self.indices, position) for position in idx])
        position = get_item(self.indices, idx)
        if isinstance(position, Tensor) and not position.rank:
            position = as_index(position) if position.has_data else any_below(count_of(self.dataset))
        return get_item(self.dataset, position)


class ConcatDataset(Dataset):
    def __init__(self, datasets: object) -> None:
        self.datasets = listed(datasets)
        if not self.datasets:
            fail("join-empty", "there are no data sets to join", raises="AssertionError")
        counts = [count_of(dataset) for dataset in self.datasets]
        self.cumulative_sizes = [total(counts[: end + 1]) for end in range(len(counts))]

    cummulative_sizes = property(lambda self: self.cumulative_sizes)  # PyTorch keeps this old spelling

    def __len__(self) -> Any:
        return self.cumulative_sizes[-1]

    def __getitem__(self, idx: Any) -> Any:
        position = to_size(POLICY, idx, "the index")
        position = position + self.cumulative_sizes[-1] if less(position, 0) else position
        candidates = []
        for dataset, start, end in zip(self.datasets, [0, *self.cumulative_sizes], self.cumulative_sizes):
            if less(position, end) and less(position, start) is False:
                return get_item(dataset, position - start)
            if less(position, end) is not False and not less(position, start):
                candidates.append(get_item(dataset, any_below(end - start)))
        if not candidates:
            count = self.cumulative_sizes[-1]
            message = f"index {position} is out of range: the data sets have {size_text(count)} items"
            fail("index-range", message, clash=Clash(position + 1, count, "at-most"), raises="IndexError")
        return reduce(join, candidates)


class StackDataset(Dataset):
    def __init__(self, *args: object, **kwargs: object) -> None:
        self.datasets: Any = kwargs or args
        self._count, *others = map(count_of, kwargs.values() or args)
        for other in others:
            if require_equal(self._count, other) is None:
                message = f"one data set has {size_text(self._count)} samples and another has {size_text(other)}"
                fail("sample-count", message, clash=Clash(self._count, other), raises="ValueError")

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: _row(part, index) for name, part in self.datasets.items()}
        return tuple(_row(part, index) for part in self.datasets)


def shuffled(count: Size) -> list[int] | None:
    """A seeded order of the positions, or None where it is not to be known, as in `check`."""
    if current().shapes_only or not isinstance(count, int):
        return None
    with unrecorded():
        order = op("randperm")(count).data
    return None if order is None else order.tolist()


class Drawn(Indexed):
    """`count` positions below `limit`, in an order that is not known."""

    def __init__(self, count: Size, limit: Size) -> None:
        super().__init__(count, lambda _: any_below(limit))
        self._limit = limit

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, position: object) -> object:
        if isinstance(position, slice):
            return Drawn(length(get_item(Range(0, self._count, 1), position)), self._limit)
        return any_below(self._limit)


def random_split(dataset: object, lengths: object, generator: object = None) -> list[Subset]:
    """Splits a data set at random into parts of the given lengths, or fractions."""
    count, parts = count_of(dataset), listed(lengths)
    if all(isinstance(part, int | float) for part in parts) and isclose(sum(parts), 1) and sum(parts) <= 1:
        parts = _shares(count, parts)
    elif any(isinstance(part, float) for part in parts):
        message = f"the lengths must be integers, or fractions that add up to 1, not {described(parts[0])} and so on"
        fail("split-size", message)
    sizes = [to_size(POLICY, part, "a length") for part in parts]
    if require_equal(total(sizes), count) is None:
        message = f"the lengths add up to {size_text(total(sizes))}, and the data set has {size_text(count)} samples"
        fail("split-size", message, clash=Clash(total(sizes), count), raises="ValueError")
    order = shuffled(count) if all_known(sizes) else None
    if order is None:
        return [Subset(dataset, Drawn(size, count)) for size in sizes]
    positions = iter(order)
    return [Subset(dataset, list(islice(positions, concrete(size, "a length")))) for size in sizes]


def _shares(count: Size, fractions: list[float]) -> list[Size]:
    if not isinstance(count, int):
        return [symbol(low=0) for _ in fractions]
    sizes = [floor(int(count) * fraction) for fraction in fractions]
    return [size + (position < count - sum(sizes)) for position, size in enumerate(sizes)]


def names(module: str, name: str) -> str:
    return f"utils.data.{name} utils.data.{module}.{name}"


ROWS = [
    *(
        Member(names("dataset", kind.__name__), kind)
        for kind in (Dataset, IterableDataset, TensorDataset, Subset, ConcatDataset, StackDataset)
    ),
    Routine(names("dataset", "random_split"), random_split),
]
