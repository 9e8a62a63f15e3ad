"""The facts of the public data sets, so that programs can be followed without them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.shapes import Size, made
from tensorcli.values import Draws, DType, Tensor, absent


class Facts(NamedTuple):
    """`sample` is one sample's shape as it is stored, channels last; it is None for texts, whose lengths differ."""

    title: str
    train: int
    test: int
    sample: tuple[int, ...] | None
    dtype: DType
    classes: int | None  # None for a regression target


MNIST = Facts("MNIST", 60_000, 10_000, (28, 28), "uint8", 10)
FASHION_MNIST = Facts("Fashion-MNIST", 60_000, 10_000, (28, 28), "uint8", 10)
CIFAR10 = Facts("CIFAR-10", 50_000, 10_000, (32, 32, 3), "uint8", 10)
CIFAR100 = Facts("CIFAR-100", 50_000, 10_000, (32, 32, 3), "uint8", 100)
IMDB = Facts("IMDB", 25_000, 25_000, None, "int64", 2)
REUTERS = Facts("Reuters", 8_982, 2_246, None, "int64", 46)
BOSTON_HOUSING = Facts("Boston housing", 404, 102, (13,), "float64", None)
CALIFORNIA_HOUSING = Facts("California housing", 16_512, 4_128, (8,), "float32", None)


def fixed(facts: Facts, size: int) -> int:
    """A size that the data set decides, so that no edit of the program can change it."""
    return made(size, "data", name=facts.title)


def samples(facts: Facts, count: Size, shape: Sequence[int] | None = None, dtype: DType | None = None) -> Tensor:
    """`count` samples, as a tensor of the running dialect."""
    sizes = (facts.sample or ()) if shape is None else shape
    return absent((count, *(fixed(facts, size) for size in sizes)), dtype or facts.dtype)


def labels(facts: Facts, shape: Sequence[Size], dtype: DType = "int64") -> Tensor:
    """Targets of this shape. Class labels are known to cover every class."""
    result = absent(shape, dtype)
    if facts.classes is not None:
        result.draws = Draws(0, fixed(facts, facts.classes) - 1, facts.train)
    return result
