"""`DataLoader`. Any batch can be made without the ones before it, so `check` can skip the middle of an epoch."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Diagnostic
from tensorcli.dialects.torch.data.collation import collate, default_collate, with_values
from tensorcli.dialects.torch.data.datasets import Drawn, IterableDataset, Subset, any_below, count_of, names
from tensorcli.dialects.torch.data.samplers import Batches, BatchSampler, RandomSampler, SequentialSampler, positions_of
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.containers import as_index
from tensorcli.lang.frames import ABSENT, fresh, seen
from tensorcli.lang.iteration import Walk
from tensorcli.lang.joining import join_all, scalar_kind, without_values
from tensorcli.lang.operators import special_method
from tensorcli.lang.protocols import call, get_item, iterate, listed
from tensorcli.shapes import Expr, Size, all_known, less, symbol, symbols_in
from tensorcli.values import (
    Indexed,
    NotFollowed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    concrete,
    current,
    fail,
    unsupported,
    warn,
)
from tensorcli.values.calls import values_in, with_items
from tensorcli.values.rehearsal import rehearsal
from tensorcli.values.unknown import give_up

_SIGNATURE = (
    "dataset, batch_size=1, shuffle=None, sampler=None, batch_sampler=None, num_workers=0, collate_fn=None,"
    " pin_memory=False, drop_last=False, timeout=0, worker_init_fn=None, multiprocessing_context=None, generator=None,"
    " *, prefetch_factor=None, persistent_workers=False, pin_memory_device='', in_order=True"
)

FEW_SAMPLES = 16  # `check` reads a data set this small sample by sample, and so has its values
STREAMED_SAMPLES = 300
COMPARED_SAMPLES = 12  # of a batch whose samples may differ in shape
SURVEY_BUDGET = 80_000  # steps, for reading every sample of a data set whose shapes depend on the position


class _Survey:
    """What reading all the samples of a loader has shown. It is done once, however many epochs there are."""

    done = False
    alike = False  # they have the same shapes


class _Workers:
    asked = False  # the program has asked which one it is, as a stream does that gives each its share


class DataLoader(Object):
    dataset: Any
    batch_size: Any
    sampler: Any
    batch_sampler: Any
    collate_fn: Any
    drop_last: Any
    _survey: _Survey
    _complete = True

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = bind("DataLoader", _SIGNATURE, args, kwargs)
        shuffle = given.pop("shuffle")
        self.__dict__.update(given, _own_batches=given["batch_sampler"] is None, _survey=_Survey())
        if shuffle is True and (self.sampler is not None or isinstance(self.dataset, IterableDataset)):
            fail("value", "shuffle=True needs a data set with positions, and no sampler", raises="ValueError")
        if isinstance(given["num_workers"], int) and given["num_workers"] < 0:
            fail("value", "num_workers cannot be negative", raises="ValueError")
        if given["num_workers"] == 0 and (
            given["persistent_workers"] is True or isinstance(given["prefetch_factor"], int)
        ):
            fail("value", "persistent_workers and prefetch_factor need num_workers above 0", raises="ValueError")
        if self.batch_size is not None:
            self.batch_size = to_size(POLICY, self.batch_size, "batch_size")
        others = less(1, self.batch_size or 1) or shuffle is True or self.drop_last is True or self.sampler is not None
        if others and isinstance(self.batch_sampler, list | Object):
            fail("value", "a batch_sampler excludes batch_size, shuffle, sampler and drop_last", raises="ValueError")
        if self.sampler is None:
            self.sampler = RandomSampler(self.dataset) if shuffle else SequentialSampler(self.dataset)
            if shuffle is True and count_of(self.dataset) == 0:
                fail("value", "an empty data set cannot be shuffled", raises="ValueError")
        if not self._own_batches:
            self.batch_size = None
        elif self.batch_size is not None:
            self.batch_sampler = BatchSampler(self.sampler, self.batch_size, self.drop_last)

    def __getattr__(self, name: str) -> Any:
        if name in (
            "check_worker_number_rationality",
            "_index_sampler",
            "_auto_collation",
            "_iterator",
            "_get_iterator",
        ):
            unsupported(f"the attribute {name} of a DataLoader is not supported")
        raise AttributeError(name)

    def __len__(self) -> Any:
        if self.batch_size is None:
            return count_of(self.sampler if self._own_batches else self.batch_sampler)
        return self._split(count_of(self.sampler)).count

    def _split(self, count: Size) -> Batches:
        """The program may have changed the batch sampler, which is what decides."""
        return Batches(
            count, to_size(POLICY, self.batch_sampler.batch_size, "batch_size"), self.batch_sampler.drop_last
        )

    def __iter__(self) -> Any:
        return _Iterator(self._indexed(), shared=True)

    def _indexed(self) -> Indexed:
        batches, workers = _Epoch(self).batches(), self.__dict__["num_workers"]
        repeated = isinstance(self.dataset, IterableDataset) and isinstance(workers, int) and workers > 1
        if repeated and not current().state(_Workers).asked:  # each worker then gives the whole stream
            return Indexed(batches._count * workers, lambda position: batches._at(position // workers))
        return batches


class _Iterator(Walk):
    def __len__(self) -> Any:
        return self._items._count


class _Epoch:
    def __init__(self, loader: DataLoader) -> None:
        self.loader, self.place = loader, current().span
        self.dataset, self.collate_fn = seen(loader.dataset), loader.collate_fn
        if getattr(getattr(self.collate_fn, "row", None), "function", None) is default_collate:
            self.collate_fn = None
        self.streamed = isinstance(self.dataset, IterableDataset)
        if self.streamed:
            self.dataset = _stream_items(self.dataset)
        self.typical: Any = ABSENT

    def batches(self) -> Indexed:
        loader = self.loader
        if not loader._own_batches:
            lists = positions_of(loader.batch_sampler)
            return Indexed(lists._count, self.placed(lambda position: self.listed_batch(lists._at(position))))
        order = positions_of(SequentialSampler(self.dataset) if self.streamed else loader.sampler)
        if loader.batch_size is None:
            return Indexed(order._count, self.placed(lambda position: self.unbatched(order._at(position))))
        split = loader._split(order._count)
        return Indexed(split.count, self.placed(lambda n: self.batch(order, n * split.size, split.size_at(n))))

    def placed(self, make: Callable[[Size], object]) -> Callable[[Size], object]:
        """A batch is made at the loop's header, wherever the last pass ended."""

        def at(position: Size) -> object:
            context = current()
            context.span, context.operands = (context.span if self.is_next() else self.place), ()
            try:
                return make(position)
            except NotFollowed as stopped:
                return give_up(stopped)

        return at

    def is_next(self) -> bool:
        site = current().span
        node = site and site.node
        return (
            isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", "")).strip("_") == "next"
        )

    def sample(self, position: Any) -> Any:
        if isinstance(position, Tensor) and not position.rank:
            position = as_index(position)
        return get_item(self.dataset, position)

    def unbatched(self, position: object) -> object:
        sample = self.sample(position)
        return _as_tensors(sample) if self.collate_fn is None else call(self.collate_fn, sample)

    def listed_batch(self, positions: object) -> object:
        order = positions_of(positions)
        return self.batch(order, 0, order._count)

    def batch(self, order: Indexed, start: Size, size: Size) -> object:
        if special_method(self.dataset, "__getitems__") is not None:
            return self.fetched_together(order, start, size)
        count = count_of(self.dataset)
        if isinstance(order, Drawn) and less(count, order._limit):
            Unknown(f"positions are drawn below {order._limit}, and the data set has {count} samples").report()
        known = isinstance(start, int) and isinstance(size, int) and not isinstance(order, Drawn)
        if known and (not current().shapes_only or less(count, FEW_SAMPLES + 1)):
            return self.exactly(order, start, size)
        if self.typical is ABSENT:
            self.typical = _quietly(lambda: self.sample(any_below(count)))
            if self.collate_fn is None and not _is_uniform(self.typical) and self.survey(order):
                self.typical = _shaped_like(self.typical, _quietly(lambda: self.sample(0)))
        uniform = _is_uniform(self.typical)
        # A collate_fn may make sizes of a sample's texts, so it gets the real ones where it can.
        if known and self.collate_fn is not None and (not uniform or _has_text(self.typical)):
            return self.exactly(order, start, size)
        positions = self.witnesses(order, start, size)
        if uniform:
            for position in positions[-1:] if start + size == order._count else ():
                self.sample(position)  # a __len__ that is one too large fails here
            return self.like([self.typical], size)
        if positions and self.collate_fn is None and (known or less(1, size)):
            return self.like([self.sample(position) for position in positions], size)
        # Two samples show whether chance decides a length, which a collate_fn has to even out.
        drawn = [any_below(count) for _ in range(2 if less(1, size) else 1)]
        samples = list(map(self.sample, drawn))
        sizes = (size for part in values_in(samples[:1]) if isinstance(part, Tensor) for size in part.shape)
        stacked = self.collate_fn is None and self.loader.batch_size != 1 and isinstance(count, Expr)
        if stacked and any(symbols_in(size) & symbols_in(drawn[0]) for size in sizes):
            Unknown("a sample's size depends on its position, so those at the end may be shorter").report()
        return self.like(samples, size)

    def fetched_together(self, order: Indexed, start: Size, size: Size) -> object:
        """A data set with `__getitems__` is asked for a whole batch."""
        positions = (
            fresh([order._at(start + offset) for offset in range(size)])
            if isinstance(size, int)
            else OpenList(size, order._at(start))
        )
        samples = self.dataset.__getitems__(positions)
        return default_collate(samples) if self.collate_fn is None else call(self.collate_fn, samples)

    def survey(self, order: Indexed) -> bool:
        """Fails if samples that meet in a batch differ in shape, and says whether all have the same shapes."""
        survey, loader, context = self.loader._survey, self.loader, current()
        dataset = self.dataset
        while type(dataset) is Subset and _has_unknown_indices(dataset):
            dataset = seen(dataset.dataset)
        count, size = count_of(dataset), loader.batch_size
        shuffled = isinstance(order, Drawn) or dataset is not self.dataset
        whole = dataset is self.dataset and order._count == count
        if survey.done or not (isinstance(count, int) and isinstance(size, int) and size > 1 and (whole or shuffled)):
            return survey.alike
        started = context.effort
        first: Any = ABSENT
        alike = True
        for position in range(count - count % size if loader.drop_last and not shuffled else count):
            if context.effort - started > SURVEY_BUDGET:
                Unknown(
                    f"only {position:,} of the {count:,} samples were compared, and their shapes may differ"
                ).report()
                alike = False
                break
            sample = _quietly(
                partial(get_item, dataset, position) if shuffled else partial(self.sample, order._at(position))
            )
            if not _is_uniform(sample):  # the data decides, not the position
                alike = False
                break
            if first is not ABSENT and _shapes(sample) != _shapes(first):
                alike = False
                context.span = self.place
                if not whole:
                    message = (
                        "the samples of this data set differ in shape, so a batch that is drawn from them may fail"
                    )
                    warn("data-size", message, hints=["resize or pad each sample, or give the loader a collate_fn"])
                    break
                if shuffled or position % size:
                    collate([first, sample], size, False)
            first = sample
        survey.done, survey.alike = True, alike
        return alike

    def witnesses(self, order: Indexed, start: Size, size: Size) -> list[object]:
        """Positions that show whether a batch's samples agree: its first, and its last, where windows run short."""
        if not (isinstance(start, int) and isinstance(size, int)):
            return []
        offsets = sorted({*range(min(size, COMPARED_SAMPLES - 2)), *range(max(size - 2, 0), size)})
        if not isinstance(order, Drawn):
            return [order._at(start + offset) for offset in offsets]
        # A shuffled epoch meets every sample, so the unshuffled order stands in for it.
        return [start + offset for offset in offsets] if order._limit == order._count == count_of(self.dataset) else []

    def exactly(self, order: Indexed, start: Size, size: Size) -> object:
        samples = [self.sample(order._at(start + offset)) for offset in range(concrete(size, "the batch size"))]
        return collate(samples, size, True) if self.collate_fn is None else call(self.collate_fn, fresh(samples))

    def like(self, samples: list[Any], size: Size) -> object:
        """A batch of which only the shapes of `samples` are known."""
        if self.collate_fn is None:
            return collate(samples, size, False)
        if not isinstance(size, int):
            return call(self.collate_fn, OpenList(size, _vague(samples[0])))
        return call(self.collate_fn, fresh([_vague(samples[n % len(samples)]) for n in range(size)]))


def _stream_items(dataset: object) -> object:
    """What an iterable data set yields. `check` reads only the start of a long one, which may be endless."""
    if not current().shapes_only:
        return listed(dataset)
    items = list(islice(iterate(dataset), STREAMED_SAMPLES + 1))
    if len(items) <= STREAMED_SAMPLES:
        return items
    stream = OpenList(symbol(low=len(items)), join_all(items))
    stream._at = lambda at: items[at] if isinstance(at, int) and 0 <= at < len(items) else stream.sample
    return stream


def _quietly(read: Callable[[], object]) -> object:
    """What `read` gives, with its effects undone; or ABSENT if any of it cannot be followed."""
    value = ABSENT
    with rehearsal(merging=True, muted=False) as events, suppress(NotFollowed):
        value = _vague(read())
    found = [event for event in events if isinstance(event, Diagnostic)]
    if any(diagnostic.severity == "unsupported" for diagnostic in found):
        return ABSENT
    for diagnostic in found:
        current().emit(diagnostic)
    return value


def _is_uniform(sample: object) -> bool:
    """Whether every sample that this stands for has the same shapes."""
    if isinstance(sample, Tensor):
        return all_known(sample.shape)
    if isinstance(sample, list | tuple | dict):
        return all(map(_is_uniform, sample.values() if isinstance(sample, dict) else sample))
    return scalar_kind(sample) is not None


def _has_unknown_indices(subset: Subset) -> bool:
    return subset.__len__() != 0 and not isinstance(as_index(get_item(subset.indices, 0)), int)


def _shapes(sample: object) -> object:
    if isinstance(sample, list | tuple | dict):
        return [_shapes(part) for part in (sample.values() if isinstance(sample, dict) else sample)]
    return sample.shape if isinstance(sample, Tensor) else None


def _shaped_like(typical: Any, sample: Any) -> Any:
    """`typical` with the shapes of `sample`, whose numbers and texts are its own and do not stand for the others'."""
    if isinstance(sample, Tensor):
        return without_values(typical, sample.shape) if isinstance(typical, Tensor) else sample
    if isinstance(sample, dict):
        parts = typical if isinstance(typical, dict) else {}
        return with_values(sample, {key: _shaped_like(parts.get(key), part) for key, part in dict.items(sample)})
    if isinstance(sample, list | tuple):
        same = isinstance(typical, list | tuple) and len(typical) == len(sample)
        return with_items(sample, list(map(_shaped_like, typical if same else [None] * len(sample), sample)))
    return typical if scalar_kind(typical) else Unknown("it depends on data", scalar_kind(sample))


def _has_text(sample: object) -> bool:
    parts = sample.values() if isinstance(sample, dict) else sample if isinstance(sample, list | tuple) else [sample]
    return any(scalar_kind(part) is str for part in parts)


def _vague(sample: Any) -> Any:
    """A new sample with the same shapes, and no values."""
    sample = seen(sample)
    if isinstance(sample, Tensor):
        return without_values(sample)
    if isinstance(sample, dict):
        return with_values(sample, {key: _vague(item) for key, item in dict.items(sample)})
    return with_items(sample, list(map(_vague, sample))) if isinstance(sample, list | tuple) else sample


def _as_tensors(sample: Any) -> Any:
    if isinstance(sample, dict):
        return {key: _as_tensors(item) for key, item in sample.items()}
    if isinstance(sample, list | tuple):
        return list(map(_as_tensors, sample))
    return POLICY.to_tensor(sample) if isinstance(sample, Tensor) else sample


def get_worker_info() -> None:
    """Samples are read in the main process."""
    current().state(_Workers).asked = True


ROWS = [Member(names("dataloader", "DataLoader"), DataLoader), Routine("utils.data.get_worker_info", get_worker_info)]
