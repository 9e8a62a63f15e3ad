"""The common distributions of `scipy.stats`: their densities and their draws."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Row
from tensorcli.ops.broadcast import broadcast
from tensorcli.shapes import Shape, Size, equal
from tensorcli.values import Tensor, absent, unsupported

# The parameters that come before `loc` and `scale`.
_CONTINUOUS = {"norm": "", "uniform": "", "expon": "", "laplace": "", "t": "df", "chi2": "df", "gamma": "a"}
_CONTINUOUS |= {"invgamma": "a", "lognorm": "s", "beta": "a b", "truncnorm": "a b"}


def _pointwise(x: Tensor, loc: Tensor, scale: Tensor, a: Tensor | None = None, b: Tensor | None = None) -> Tensor:
    """The arguments broadcast."""
    return absent(broadcast(*(each for each in (x, a, b, loc, scale) if each is not None)), "float64")


def _drawn(size: Shape | None, loc: Tensor, scale: Tensor, a: Tensor | None = None, b: Tensor | None = None) -> Tensor:
    """Has the shape `size`, to which the parameters broadcast."""
    parameters = _pointwise(loc, loc, scale, a, b)
    if size is not None and parameters.rank > len(size):  # SciPy drops their leading axes of size 1
        if any(extent != 1 for extent in parameters.shape[: parameters.rank - len(size)]):
            unsupported("parameters with more axes than the size are not supported")
        parameters = absent(parameters.shape[parameters.rank - len(size) :], "float64")
    shape = parameters.shape if size is None else resolve("numpy.broadcast_to")(parameters, size).shape
    return absent(shape, "float64", "random")


def _squeezed(shape: Shape) -> Tensor:
    if any(equal(size, 1) is None for size in shape):
        unsupported("which axes have size 1 depends on data that is not known")
    return absent([size for size in shape if size != 1], "float64", "random")


def _dimensions(mean: Tensor, cov: Tensor) -> Size:
    if mean.rank != 1 or cov.rank > 2 or mean.shape[0] == 1:
        unsupported("a multivariate normal is supported for a mean that is a vector of several numbers")
    if cov.rank:
        product = resolve("numpy.matmul")
        product(product(mean, cov) if cov.rank == 2 else cov, mean)
    return mean.shape[0]


def _multivariate_draws(mean: Tensor, cov: Tensor, size: Shape) -> Tensor:
    """[*size, dimensions], without the axes of size 1."""
    return _squeezed((*size, _dimensions(mean, cov)))


def _multivariate_density(x: Tensor, mean: Tensor, cov: Tensor) -> Tensor:
    """[..., dimensions] gives [...], without the axes of size 1."""
    _dimensions(mean, cov)
    return _squeezed(broadcast(x, mean)[:-1])


def _rows(name: str, own: str) -> Iterator[Row]:
    parameters = ", ".join([*(f"{word}: {target}" for word, target in zip(own.split(), "ab")), "loc=0", "scale=1"])
    yield Row(" ".join(f"stats.{name}.{how}" for how in ("pdf", "logpdf", "cdf", "sf")), _pointwise, f"x, {parameters}")
    yield Row(f"stats.{name}.ppf", _pointwise, f"q: x, {parameters}")
    yield Row(f"stats.{name}.rvs", _drawn, f"{parameters}, size=None, random_state: _ = None")


ROWS: list[Entry] = [
    *(row for name, own in _CONTINUOUS.items() for row in _rows(name, own)),
    Row("stats.multivariate_normal.rvs", _multivariate_draws, "mean, cov=1, size=1, random_state: _ = None"),
    Row(
        "stats.multivariate_normal.pdf stats.multivariate_normal.logpdf",
        _multivariate_density,
        "x, mean, cov=1, allow_singular: _ = False",
    ),
]
