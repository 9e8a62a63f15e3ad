"""PyTorch's random tensors. They are repeatable, but are not PyTorch's own stream."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.torch.creation import LIKE_OPTIONS, OPTIONS, factory
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.scores import warn_of_scores
from tensorcli.ops import sampling
from tensorcli.ops.casts import copy
from tensorcli.ops.creation import require_sizes
from tensorcli.ops.elementwise import store
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Expr, Shape, Size, less
from tensorcli.values import DType, Object, Tensor, Unknown, dtypes, fail, operand


class Generator(Object):
    """Its draws come from the one shared stream."""

    def __init__(self, device: object = None) -> None:
        self.device = device

    def manual_seed(self, seed: object) -> Generator:
        sampling.set_seed(seed)
        return self


def manual_seed(seed: object) -> Generator:
    """Makes the random values repeatable. They are not PyTorch's own."""
    return Generator().manual_seed(seed)


def initial_seed() -> Unknown:
    """The seed of PyTorch's own stream."""
    return Unknown("the seed is not known", int)


def standard(shape: Shape, dtype: DType | None, method: str) -> Tensor:
    """The given shape, of floats drawn evenly from 0 to 1, or for randn from the standard normal.

    >>> torch.randn(2, 3)
    """
    shape = require_sizes(shape)
    dtype = dtype if dtype and 0 in shape and method == "standard_normal" else sampling.float_dtype(dtype)
    x = sampling.shared_stream()._draw(shape, dtype, lambda rng: getattr(rng, method)(shape))
    return sampling.evenly(x) if method == "random" else x


def standard_like(x: Tensor, dtype: DType | None, method: str) -> Tensor:
    """The shape and dtype of another tensor, with random values."""
    return standard(x.shape, dtype or x.dtype, method)


def randint(low: object, high: object, size: object, dtype: DType | None) -> Tensor:
    """The given shape, of integers from `low` up to, but without, `high`. The size is a tuple, and comes last."""
    given = [part for part in (low, high, size) if part is not None]
    if len(given) < 2 or isinstance(given[-1], int | Expr):
        hints = ["write torch.randint(low, high, (n,)), or () for a scalar"]
        fail("arguments", "randint needs a size, as a tuple", hints=hints, raises="TypeError")
    first, last, shape = [0, *given][-3:]
    ends = (to_size(POLICY, end, "a bound") for end in (first, last))
    return sampling.integers(to_shape(POLICY, shape, "size"), *ends, dtype=dtype)  # type: ignore[misc,arg-type]


def randint_like(x: Tensor, low: Size | None, high: Size | None, dtype: DType | None = None) -> Tensor:
    """The shape and dtype of another tensor, of integers below a bound."""
    if low is None and high is None:
        fail("arguments", "an upper bound is needed", raises="TypeError")
    first, last = [0, *(end for end in (low, high) if end is not None)][-2:]
    return sampling.integers(x.shape, first, last, dtype or x.dtype)


def normal(mean: TensorOrNumber, std: TensorOrNumber, size: Shape | None, dtype: DType | None) -> Tensor:
    """The mean and the deviation broadcast; when both are numbers, the shape is `size`."""
    tensors = [x for x in (mean, std) if x.literal is None]
    if size is None and not tensors:
        fail("arguments", "normal needs a size when the mean and the deviation are numbers", raises="TypeError")
    if size is not None and any(x.shape for x in tensors):
        fail("arguments", "normal takes a size only when the mean and the deviation are numbers", raises="TypeError")
    return sampling.normal(size, mean, std, dtype or (tensors[0].dtype if size is None else None))


def elementwise_draw(x: Tensor, method: str) -> Tensor:
    """The shape and dtype are kept: each element is the parameter of one draw."""

    def kernel(rng: Any, a: Any) -> Any:
        return rng.binomial(1, a) if method == "bernoulli" else rng.poisson(a)

    dtype = x.dtype if method == "bernoulli" and x.count == 0 else sampling.float_dtype(x.dtype)
    return sampling.shared_stream()._draw(x.shape, dtype, kernel, x)


def multinomial(x: Tensor, num_samples: Size, replacement: bool = False) -> Tensor:
    """[classes] gives [num_samples], and [batch, classes] gives [batch, num_samples]."""
    named = operand(x)
    if x.rank not in (1, 2):
        fail("rank", f"multinomial takes weights of 1 or 2 axes, and {named.name} has {x.rank}", named)
    if not dtypes.is_float(x.dtype):
        fail("dtype", f"multinomial takes float weights, and {named.name} is {x.dtype}", named)
    if less(num_samples, 1) or x.shape[-1] == 0:
        fail("sample-count", "multinomial draws at least one sample, from at least one class", named)
    warn_of_scores(x, "multinomial", "apply softmax first")
    if not replacement:
        sampling.require_population(num_samples, x.shape[-1], x)
    return sampling.categorical(x, num_samples, replacement)


def normal_(x: Tensor, mean: TensorOrNumber, std: TensorOrNumber) -> Tensor:
    """Fills the tensor from a normal distribution."""
    return store(x, sampling.normal(x.shape, mean, std, x.dtype))


def uniform_(x: Tensor, low: TensorOrNumber, high: TensorOrNumber) -> Tensor:
    """Fills the tensor with floats drawn evenly between two bounds."""
    return store(x, sampling.uniform(x.shape, low, high, x.dtype))


def random_(x: Tensor, low: Size | None, high: Size | None) -> Tensor:
    """Fills the tensor with integers below a bound."""
    values = (
        randint_like(x, 2 if x.dtype == "bool" else 100, None) if low is high is None else randint_like(x, low, high)
    )
    store(x, values).draws = values.draws
    return x


def bernoulli_(x: Tensor, p: TensorOrNumber) -> Tensor:
    """Fills the tensor with 1 at the given probability, and otherwise with 0."""
    shape = sampling.sample_shape(x.shape, p)
    return store(x, sampling.shared_stream()._draw(shape, x.dtype, lambda rng, a: rng.binomial(1, a, shape), p))


def bernoulli(x: Tensor, p: float | None) -> Tensor:
    """The shape and dtype are kept. Each element is 1 at the probability that it holds, or at `p`."""
    return elementwise_draw(x, "bernoulli") if p is None else bernoulli_(copy(x), POLICY.to_tensor(p))


def exponential_(x: Tensor, lambd: float = 1) -> Tensor:
    """Fills the tensor from an exponential distribution."""
    dtype = sampling.float_dtype(x.dtype)
    return store(x, sampling.shared_stream()._draw(x.shape, dtype, lambda rng: rng.exponential(1, x.shape) / lambd))


_METHODS = {"rand": "random", "randn": "standard_normal"}

ROWS: list[Entry] = [
    *(factory(name, standard, f"*size: shape, out=None, {OPTIONS}", method=how) for name, how in _METHODS.items()),
    *(
        factory(f"{name}_like", standard_like, f"input: x, *, {LIKE_OPTIONS}", method=how)
        for name, how in _METHODS.items()
    ),
    factory("randint", randint, f"low=None, high=None, size=None, *, out=None, {OPTIONS}"),
    factory("randint_like", randint_like, f"input: x, low=None, high=None, *, {LIKE_OPTIONS}"),
    factory("randperm", sampling.permutation, f"n: count, *, out=None, {OPTIONS}"),
    factory("normal", normal, f"mean=0.0, std=1.0, size=None, *, out=None, {OPTIONS}"),
    Row("bernoulli Tensor.bernoulli", bernoulli, "input: x, p=None"),
    Row("poisson", elementwise_draw, "input: x", method="poisson"),
    Row("multinomial Tensor.multinomial", multinomial, "input: x, num_samples, replacement=False"),
    Row("Tensor.normal_", normal_, "input: x, mean=0, std=1"),
    Row("Tensor.uniform_", uniform_, "input: x, a: low = 0, b: high = 1, *, to: high = None"),
    Row("Tensor.random_", random_, "input: x, low=None, to: high = None"),
    Row("Tensor.bernoulli_", bernoulli_, "input: x, p=0.5"),
    Row("Tensor.exponential_", exponential_, "input: x, lambd=1"),
    Routine("manual_seed random.manual_seed", manual_seed),
    Routine("initial_seed seed", initial_seed),
    Routine("cuda.manual_seed cuda.manual_seed_all mps.manual_seed", no_effect),
    Member("Generator", Generator),
]
