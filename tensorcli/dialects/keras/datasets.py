"""`keras.datasets`: shapes without data."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding import datasets
from tensorcli.binding.datasets import Facts
from tensorcli.binding.layers import in_dialect
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.keras.arguments import settings
from tensorcli.dialects.keras.sequences import Documents, Vocabulary
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.ops.types import Ratio
from tensorcli.shapes import Size, smaller, symbol
from tensorcli.values.arguments import harmless

_WORDS = {datasets.IMDB: 88_584, datasets.REUTERS: 30_979}


def _counts(facts: Facts, test_split: float | None = None) -> list[Size]:
    whole = facts.train + facts.test
    train = facts.train if test_split is None else int(whole * (1 - test_split))
    return [datasets.fixed(facts, train), datasets.fixed(facts, whole - train)]


def _images(facts: Facts) -> Callable[..., object]:
    @harmless("* path")
    def load_data(label_mode: object = "fine") -> object:
        colour = facts.sample is not None and len(facts.sample) == 3
        shape = (3, 32, 32) if colour and settings().data_format == "channels_first" else None
        known = facts._replace(classes=20) if label_mode == "coarse" else facts
        dtype = "int64" if facts is datasets.CIFAR100 else "uint8"
        with in_dialect(NUMPY):
            return tuple(
                (datasets.samples(facts, count, shape), datasets.labels(known, (count, *(1,) * colour), dtype))
                for count in _counts(facts)
            )

    load_data.__doc__ = f"{facts.train:,} and {facts.test:,} images of {facts.sample}, with their labels."
    return load_data


def _tables(facts: Facts) -> Callable[..., object]:
    @harmless("* path seed")
    def load_data(*, test_split: Ratio = 0.2, version: object = "large") -> object:
        known = facts._replace(train=600, test=0) if version == "small" else facts
        with in_dialect(NUMPY):
            return tuple(
                (datasets.samples(facts, count), datasets.labels(facts, (count,), facts.dtype))
                for count in _counts(known, test_split)
            )

    load_data.__doc__ = f"{facts.train:,} and {facts.test:,} samples of {facts.sample}, with their targets."
    return load_data


def _texts(facts: Facts) -> Callable[..., object]:
    @harmless("* seed start_char oov_char index_from")
    def load_data(
        path: object = None,
        num_words: Size | None = None,
        skip_top: object = 0,
        maxlen: object = None,
        *,
        nb_words: Size | None = None,
        test_split: Ratio | None = None,
    ) -> object:
        counts = _counts(facts, test_split if facts is datasets.REUTERS else None)
        limit = num_words or nb_words
        largest = None if limit is None else smaller(limit - 1, _WORDS[facts])
        with in_dialect(NUMPY):
            return tuple(
                (Documents(count, largest), datasets.labels(facts, (count,)))
                for count in (counts if maxlen is None else [symbol(low=0), symbol(low=0)])
            )

    load_data.__doc__ = f"{facts.train:,} and {facts.test:,} lists of word indices, with their labels."
    return load_data


ROWS: list[Entry] = [
    Row("datasets.mnist.load_data", _images(datasets.MNIST)),
    Row("datasets.fashion_mnist.load_data", _images(datasets.FASHION_MNIST)),
    Row("datasets.cifar10.load_data", _images(datasets.CIFAR10)),
    Row("datasets.cifar100.load_data", _images(datasets.CIFAR100)),
    Row("datasets.boston_housing.load_data", _tables(datasets.BOSTON_HOUSING)),
    Row("datasets.california_housing.load_data", _tables(datasets.CALIFORNIA_HOUSING)),
    Row("datasets.imdb.load_data", _texts(datasets.IMDB)),
    Row("datasets.reuters.load_data", _texts(datasets.REUTERS)),
    Routine("datasets.imdb.get_word_index", lambda path=None: Vocabulary(_WORDS[datasets.IMDB])),
    Routine("datasets.reuters.get_word_index", lambda path=None: Vocabulary(_WORDS[datasets.REUTERS])),
]
