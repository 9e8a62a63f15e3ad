"""Samplers: the order in which a loader takes its samples."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.data.datasets import Drawn, count_of, names, shuffled
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.iteration import Walk
from tensorcli.lang.protocols import get_item, indexed, listed
from tensorcli.shapes import Size, bounds, equal, less, made, size_text, symbol, up_to
from tensorcli.values import Indexed, Object, OpenList, Tensor, current, fail, unsupported
from tensorcli.values.arguments import harmless


class Sampler(Object):
    _complete = True

    def __init__(self, data_source: object = None) -> None:
        pass


class _Positions(Sampler):
    _complete = False

    def _indexed(self) -> Indexed:
        raise NotImplementedError

    def __iter__(self) -> Any:
        return Walk(self._indexed())

    def __len__(self) -> Any:
        return self._indexed()._count


def positions_of(source: object) -> Indexed:
    """The items of a list, a sampler or a generator, by position."""
    found = indexed(source)
    found = indexed(listed(source)) if found is None else found
    assert found is not None
    return found


class SequentialSampler(_Positions):
    def __init__(self, data_source: object) -> None:
        self.data_source = data_source

    def __len__(self) -> Any:
        return count_of(self.data_source)

    def _indexed(self) -> Indexed:
        return Indexed(count_of(self.data_source), lambda position: position)


class RandomSampler(_Positions):
    def __init__(
        self, data_source: object, replacement: object = False, num_samples: object = None, generator: object = None
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self.num_samples = count_of(data_source) if num_samples is None else to_size(POLICY, num_samples, "num_samples")

    def __len__(self) -> Any:
        return self.num_samples

    def _indexed(self) -> Indexed:
        limit = count_of(self.data_source)
        order = None if self.replacement or less(self.num_samples, limit + 1) is not True else shuffled(limit)
        return Drawn(self.num_samples, limit) if order is None else Indexed(self.num_samples, positions_of(order)._at)


class SubsetRandomSampler(_Positions):
    def __init__(self, indices: object, generator: object = None) -> None:
        self.indices = indices

    def __len__(self) -> Any:
        return count_of(self.indices)

    def _indexed(self) -> Indexed:
        count = count_of(self.indices)
        order = shuffled(count)
        if order is None:
            return Drawn(count, symbol())
        return positions_of([get_item(self.indices, position) for position in order])


class WeightedRandomSampler(_Positions):
    def __init__(
        self, weights: object, num_samples: object, replacement: object = True, generator: object = None
    ) -> None:
        self.weights, self.num_samples = weights, to_size(POLICY, num_samples, "num_samples")
        if isinstance(weights, Tensor) and weights.rank != 1:
            unsupported("weights that are not one flat list are not supported")
        if less(self.num_samples, 1) or (replacement is False and less(count_of(weights), self.num_samples)):
            unsupported("drawing no samples, or more than there are, is not supported")

    def _indexed(self) -> Indexed:
        return Drawn(self.num_samples, count_of(self.weights))


class DistributedSampler(_Positions):
    @harmless("num_replicas rank shuffle seed drop_last")
    def __init__(self, dataset: object) -> None:
        self.dataset = dataset
        self.num_samples = symbol(None, 1, bounds(count_of(dataset))[1])  # it depends on the number of processes

    def set_epoch(self, epoch: object) -> None:
        """Only the order depends on it."""

    def _indexed(self) -> Indexed:
        return Drawn(self.num_samples, count_of(self.dataset))


class Batches:
    """How `count` samples fall into batches of `size`."""

    def __init__(self, count: Size, size: Size, drop_last: object) -> None:
        self.samples, self.size = count, size
        self.whole, self.rest = count // size, count % size
        self.even = bool(drop_last) or equal(self.rest, 0) is True
        self.count = self.whole if self.even else (count + size - 1) // size

    def size_at(self, position: Size) -> Size:
        before_last = self.even or less(position, self.whole)
        if before_last:
            return made(self.size, "batch", self.size)
        if before_last is False and isinstance(self.rest, int):
            return made(self.rest, "short-batch", self.samples, self.size)
        if position == 0 and not isinstance(self.samples, int) and current().shapes_only:
            return made(self.size, "batch", self.size)  # data of an unknown length is taken to fill one batch
        return up_to(self.samples, symbol(None, self.rest if isinstance(self.rest, int) else 1, bounds(self.size)[1]))


class BatchSampler(_Positions):
    def __init__(self, sampler: object, batch_size: object, drop_last: object) -> None:
        self.sampler, self.batch_size, self.drop_last = sampler, to_size(POLICY, batch_size, "batch_size"), drop_last
        if less(self.batch_size, 1):
            fail("value", f"batch_size must be at least 1, not {size_text(self.batch_size)}", raises="ValueError")

    def _indexed(self) -> Indexed:
        order = positions_of(self.sampler)
        batches = Batches(order._count, self.batch_size, self.drop_last)

        def batch(position: Size) -> object:
            size, start = batches.size_at(position), position * self.batch_size
            if isinstance(size, int):
                return [order._at(start + offset) for offset in range(size)]
            return OpenList(size, order._at(start))

        return Indexed(batches.count, batch)


_SAMPLERS = (Sampler, SequentialSampler, RandomSampler, SubsetRandomSampler, WeightedRandomSampler, BatchSampler)

ROWS = [
    *(Member(names("sampler", kind.__name__), kind) for kind in _SAMPLERS),
    Member(names("distributed", "DistributedSampler"), DistributedSampler),
]
