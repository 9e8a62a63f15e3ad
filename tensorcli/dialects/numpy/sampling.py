"""`np.random`, which follows NumPy's own stream."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.operation import Op, operation
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.protocols import get_item
from tensorcli.ops import sampling
from tensorcli.ops.axes import axis_of
from tensorcli.ops.creation import require_in_range, require_sizes
from tensorcli.ops.elementwise import store
from tensorcli.ops.literals import items_of
from tensorcli.ops.scalars import element
from tensorcli.shapes import Expr, Shape, Size, product, size_text, symbol
from tensorcli.values import (
    DType,
    OpenList,
    Tensor,
    Unknown,
    absent,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    touch,
    unsupported,
)
from tensorcli.values.callables import Bound
from tensorcli.values.recipes import spread

_RENAMED = {"rand": "random(shape)", "randn": "standard_normal(shape)", "randint": "integers(low, high, shape)"}


class NumPyStream(sampling.Stream):
    """Unseeded, it starts from 0 when values are computed, and is unknown to `check`."""

    def __init__(self, seed: object = None) -> None:
        self._seed(seed)

    def _seed(self, seed: object) -> None:
        if isinstance(seed, Unknown) and seed.kind is None:  # a bit generator, say, whose stream is its own
            self._position = None
            return
        if isinstance(seed, Tensor):
            seed = element(seed) if not seed.shape else seed.data.tolist() if seed.data is not None else seed
        parts = seed if isinstance(seed, list | tuple) else [0 if seed is None else seed]
        known = all(isinstance(part, int) for part in parts)
        if any(isinstance(part, float | str) or (isinstance(part, int) and part < 0) for part in parts):
            fail("value", f"a seed must be an integer that is not negative, not {seed!r}", raises="ValueError")
        self._exact = known and seed is not None
        self._restart(seed if self._exact else 0)

    def __getattr__(self, name: str) -> object:
        op = _method(type(self) is Generator, name)
        if op is None and type(self) is Generator and name in _RENAMED:
            hints = [f"a generator from default_rng has {_RENAMED[name]}"]
            fail("attribute", f"a Generator has no method {name}", hints=hints, raises="AttributeError")
        if op is None:
            raise AttributeError(name)
        return Bound(op, self)


class RandomState(NumPyStream):
    def _generator(self, seed: Any) -> Any:
        return np.random.RandomState(seed)

    @operation(POLICY)
    def rand(self, *sizes: object) -> Any:
        return _from_sizes(self, sizes, False)

    @operation(POLICY)
    def randn(self, *sizes: object) -> Any:
        return _from_sizes(self, sizes, True)


class Generator(NumPyStream):
    pass


def _stream(given: object) -> NumPyStream:
    return given if isinstance(given, NumPyStream) else current().state(RandomState)


def _given(x: Tensor, size: Shape | None) -> Any:
    """Without a size, one draw is a Python number."""
    x.scalar = False
    return element(x) if size is None and not x.shape else x


def seed(stream: object, seed: object = None) -> None:
    """Starts the stream again, as NumPy does."""
    _stream(stream)._seed(seed)


def default_rng(seed: object = None) -> object:
    """A generator with a stream of its own."""
    return seed if isinstance(seed, Generator) else Generator(seed)


def _distribution(name: str, gives: DType) -> Callable[..., Any]:
    def sample(
        stream: object,
        size: Shape | None,
        a: Tensor | None = None,
        b: Tensor | None = None,
        c: Tensor | None = None,
        dtype: DType | None = None,
    ) -> Any:
        """The shape is `size`, to which the parameters broadcast; without one it is theirs."""
        parameters = [x for x in (a, b, c) if x is not None]
        shape = sampling.sample_shape(size, *parameters)
        options = {"dtype": sampling.float_dtype(dtype)} if dtype else {}

        def kernel(rng: Any, *arrays: object) -> Any:
            return getattr(rng, name)(*arrays, size=size, **options)

        x = _stream(stream)._draw(shape, dtype or gives, kernel, *parameters)
        return _given(sampling.evenly(x) if name == "random" else x, size)

    return sample


_random, _standard_normal = _distribution("random", "float64"), _distribution("standard_normal", "float64")


def from_shape(shape: Shape, normal: bool, stream: object = None) -> Any:
    """The given shape, of floats drawn evenly from 0 to 1, or for randn from the standard normal.

    >>> rand(2, 3)
    """
    return (_standard_normal if normal else _random)(stream, shape or None)


def _from_sizes(stream: object, sizes: tuple[object, ...], normal: bool) -> Any:
    if sizes and items_of(sizes[0]) is not None:
        hints = [f"write rand{'n' * normal}(*shape)"]
        fail("argument-type", "this takes each size as an argument, not a shape", hints=hints, raises="TypeError")
    return from_shape(to_shape(POLICY, sizes, "a size"), normal, stream)


def rand(*sizes: object) -> Any:
    """Each argument is the size of one axis, of floats drawn evenly from 0 to 1."""
    return _from_sizes(None, sizes, False)


def randn(*sizes: object) -> Any:
    """Each argument is the size of one axis, of floats drawn from the standard normal."""
    return _from_sizes(None, sizes, True)


def _bound(x: Tensor) -> Size:
    found = element(x)
    return found if isinstance(found, int | Expr) else int(found) if isinstance(found, float) else symbol(low=0)


def integers(
    stream: object, low: Tensor, high: Tensor | None, size: Shape | None, dtype: DType | None, endpoint: bool = False
) -> Any:
    """The given shape, of integers from `low` up to, but without, `high`. One bound alone is the upper one.

    >>> np.random.randint(0, 10, (2, 3))
    """
    source, typed, dtype = _stream(stream), dtype is not None, dtype or "int64"
    if not dtypes.is_integer(dtype) and dtype != "bool":
        fail("dtype", f"integers cannot be drawn as {dtype}", raises="TypeError")
    if high is None:
        low, high = POLICY.to_tensor(0), low
    shape = sampling.sample_shape(size, low, high)
    ends = None if low.shape or high.shape else (_bound(low), _bound(high) + int(endpoint))
    if ends and 0 not in shape:
        sampling.require_range(*ends)
    if ends and dtype != "bool":
        require_in_range([ends[0], ends[1] - 1], dtype)

    def kernel(rng: Any, first: object, last: object) -> Any:
        if isinstance(source, Generator):
            return rng.integers(first, last, size, dtype, endpoint)
        return rng.randint(first, last, size, dtype)

    result = source._draw(shape, dtype, kernel, low, high)
    if ends:
        sampling.drawn(result, *ends)
    return result if (typed or isinstance(source, Generator)) and size is None else _given(result, size)


def choice(stream: object, a: Tensor, size: Shape | None, replace: bool, p: Tensor | None, axis: int = 0) -> Any:
    """`size` takes the place of the population's axis. An integer n stands for the population 0 to n - 1."""
    source, named = _stream(stream), operand(a, "the population")
    if a.rank > 1 and not isinstance(source, Generator):
        hints = ["choose indices, then take those rows"]
        fail("rank", f"choice draws from one axis, and {named.name} has {a.rank}", named, hints=hints)
    if not a.rank and not dtypes.is_integer(a.dtype):
        fail("argument-type", f"the population must be a list or an integer, not {a.dtype}", named)
    axis = axis_of(a, axis) if a.rank else 0
    count, shape = a.shape[axis] if a.rank else _bound(a), require_sizes(size or ())
    if 0 not in shape:
        sampling.require_range(0, count)
    if p is not None and (p.rank != 1 or require_equal(p.shape[0], count) is None):
        message = f"there must be one probability for each of the {size_text(count)} items, and p is {p!r}"
        fail("shape-mismatch", message, named, operand(p, "p"), clash=Clash(p.shape[0], count) if p.rank else None)
    if not replace:
        sampling.require_population(product(shape), count, a)
    if isinstance(count, Expr):
        source._lose()
        picks = absent(shape, "int64", "random")
    else:
        picks = source._draw(shape, "int64", lambda rng, weights: rng.choice(count, size, replace, weights), p)
    if sampling.drawn(picks, 0, count).draws and p is not None:
        picks.draws = picks.draws and picks.draws._replace(count_drawn=1)
    if not a.rank:
        return _given(picks, size)
    chosen: Any = POLICY.operate("__getitem__", a, (*[slice(None)] * axis, picks))
    if shape and not picks.has_data and (labels := spread(a)):
        chosen.draws = labels._replace(count_drawn=1)  # bounded, but not uniform
    return chosen


def _order(stream: object, count: Size) -> Tensor:
    return sampling.drawn(_stream(stream)._draw((count,), "int64", lambda rng: rng.permutation(count)), 0, count)


def permutation(stream: object, x: Tensor, axis: int = 0) -> Any:
    """The same shape, in random order along the first axis. An integer n stands for 0 to n - 1."""
    if not x.rank:
        count = to_size(POLICY, x, "x")
        return _order(stream, max(count, 0) if isinstance(count, int) else count)
    axis = axis_of(x, axis)
    return POLICY.operate("__getitem__", x, (*[slice(None)] * axis, _order(stream, x.shape[axis])))


def shuffle(stream: object, x: object, axis: int = 0) -> None:
    """Puts an array or a list in random order along its first axis, in place."""
    if isinstance(x, Tensor):
        axis_of(x, axis)
        draws = spread(x)
        store(x, permutation(stream, POLICY.to_tensor(x), axis))
        x.draws = None if x.has_data else draws
    elif isinstance(x, list) and x:
        order = _order(stream, len(x)).data
        touch(x)
        x[:] = [get_item(x, symbol(None, 0, len(x) - 1))] * len(x) if order is None else [x[at] for at in order]
    elif isinstance(x, OpenList):
        _stream(stream)._lose()
    elif isinstance(x, tuple | range):
        fail("argument-type", f"a {type(x).__name__} cannot be shuffled in place", raises="TypeError")
    elif x != []:
        _stream(stream)._lose()
        unsupported("shuffling this is not supported")


def _vectors(name: str, dtype: DType) -> Callable[..., Tensor]:
    def sample(
        stream: object, vector: Tensor, size: Shape | None, count: Tensor | None = None, cov: Tensor | None = None
    ) -> Tensor:
        """`size`, followed by the length of the parameter vector."""
        if vector.rank != 1 or (count is not None and count.rank):
            unsupported(f"{name} is supported only for one vector of parameters")
        if cov is not None and (cov.rank != 2 or any(require_equal(n, vector.shape[0]) is None for n in cov.shape)):
            message = f"a mean of {vector!r} needs a square covariance of that size, not {cov!r}"
            fail("shape-mismatch", message, operand(vector, "the mean"), operand(cov, "the covariance"))
        inputs = [x for x in (count, vector, cov) if x is not None]
        shape = (*require_sizes(size or ()), *vector.shape)
        return _stream(stream)._draw(shape, dtype, lambda rng, *arrays: getattr(rng, name)(*arrays, size), *inputs)

    return sample


_DISTRIBUTIONS = {
    "uniform": "low: a = 0.0, high: b = 1.0",
    **dict.fromkeys(("normal", "laplace", "logistic", "gumbel"), "loc: a = 0.0, scale: b = 1.0"),
    **dict.fromkeys(("exponential", "rayleigh"), "scale: a = 1.0"),
    **dict.fromkeys(("chisquare", "standard_t"), "df: a"),
    **dict.fromkeys(("weibull", "pareto", "power"), "a"),
    "lognormal": "mean: a = 0.0, sigma: b = 1.0",
    "gamma": "shape: a, scale: b = 1.0",
    "beta": "a, b",
    "standard_gamma": "shape: a",
    "vonmises": "mu: a, kappa: b",
    "wald": "mean: a, scale: b",
    "f": "dfnum: a, dfden: b",
    "triangular": "left: a, mode: b, right: c",
}
_COUNTS = {
    "binomial": "n: a, p: b",
    "poisson": "lam: a = 1.0",
    "geometric": "p: a",
    "zipf": "a",
    "hypergeometric": "ngood: a, nbad: b, nsample: c",
    "negative_binomial": "n: a, p: b",
}

# name: (function, signature after the stream)
Table = dict[str, tuple[Callable[..., object], str]]
_SHARED: Table = {
    **{name: (_distribution(name, "float64"), f"{text}, size=None") for name, text in _DISTRIBUTIONS.items()},
    **{name: (_distribution(name, "int64"), f"{text}, size=None") for name, text in _COUNTS.items()},
    **{name: (_distribution(name, "float64"), "size=None") for name in ("standard_cauchy", "standard_exponential")},
    "multivariate_normal": (_vectors("multivariate_normal", "float64"), "mean: vector, cov, size=None"),
    "multinomial": (_vectors("multinomial", "int64"), "n: count, pvals: vector, size=None"),
    "dirichlet": (_vectors("dirichlet", "float64"), "alpha: vector, size=None"),
}
_LEGACY: Table = _SHARED | {
    **dict.fromkeys(("random", "random_sample", "ranf", "sample"), (_random, "size=None")),
    "standard_normal": (_standard_normal, "size=None"),
    "randint": (integers, "low, high=None, size=None, dtype=None"),
    "choice": (choice, "a, size=None, replace=True, p=None"),
    "permutation": (permutation, "x"),
    "shuffle": (shuffle, "x"),
    "seed": (seed, "seed=None"),
}
_MODERN: Table = _SHARED | {
    "random": (_random, "size=None, dtype=None"),
    "standard_normal": (_standard_normal, "size=None, dtype=None"),
    "integers": (integers, "low, high=None, size=None, dtype=None, endpoint=False"),
    "choice": (choice, "a, size=None, replace=True, p=None, axis=0"),
    "permutation": (permutation, "x, axis=0"),
    "shuffle": (shuffle, "x, axis=0"),
}


def _row(path: str, function: Callable[..., object], signature: str | None, **fixed: Any) -> Row:
    return (Routine if function in (seed, shuffle) else Row)(path, function, signature, **fixed)


@cache
def _method(modern: bool, name: str) -> Op | None:
    owner, table = ("Generator", _MODERN) if modern else ("RandomState", _LEGACY)
    if name not in table:
        return None
    return Op(f"{owner}.{name}", _row("", table[name][0], f"stream, {table[name][1]}"), POLICY)


ROWS: list[Entry] = [
    *(_row(f"random.{name}", function, text, stream=None) for name, (function, text) in _LEGACY.items()),
    Row("random.rand", rand),
    Row("random.randn", randn),
    Routine("random.default_rng", default_rng),
    Member("random.RandomState", RandomState),
    Member("random.Generator", Generator),
]
