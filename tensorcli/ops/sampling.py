"""Random tensors, and the streams that they are drawn from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.creation import require_sizes
from tensorcli.ops.elementwise import require_fits
from tensorcli.ops.promotion import integer_range
from tensorcli.ops.sorting import search_rows
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, Size, less, size_text
from tensorcli.values import (
    Array,
    Draws,
    DType,
    Object,
    Tensor,
    absent,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    requires,
)
from tensorcli.values.building import why_absent

Kernel = Callable[..., Any]


class Position:
    """A place in a stream: a seed, and the generator's state if it has been used. It is never changed."""

    def __init__(self, seed: object, state: Any = None) -> None:
        self.seed = seed
        self.state = state


class Stream(Object):
    """The stream of PyTorch's and TensorFlow's functions: repeatable, but not the framework's own.

    The position is one attribute, so it is undone with everything else, and it stops being a `Position` when `check`
    joins two branches or skips part of a loop.
    """

    _position: object = Position(0)
    _exact = False  # the real program draws these very values

    def _generator(self, seed: Any) -> Any:
        return np.random.default_rng(seed)

    def _restart(self, seed: object) -> None:
        self._position = Position(seed)

    def _lose(self) -> None:
        if self._exact and self._position is not None:
            self._position = None

    def _draw(self, shape: Sequence[Size], dtype: DType, kernel: Kernel, *inputs: Tensor | None) -> Tensor:
        """As `build`, with a generator as the kernel's first argument."""
        position = self._position
        why = why_absent(shape, dtype, inputs)
        if not isinstance(position, Position) or (current().shapes_only and not self._exact):
            if why is None and any(x is not None and (x.rank or (x.literal or 0) < 0) for x in inputs):
                _sampled(shape, dtype, kernel, self._generator(0), inputs)  # for what it refuses
            return absent(shape, dtype, "random")
        if why is not None:
            self._lose()
            return absent(shape, dtype, why)
        generator = self._generator(position.seed)
        legacy = isinstance(generator, np.random.RandomState)
        if position.state is not None:
            generator.set_state(position.state) if legacy else setattr(generator.bit_generator, "state", position.state)
        result = _sampled(shape, dtype, kernel, generator, inputs)
        self._position = Position(position.seed, generator.get_state() if legacy else generator.bit_generator.state)
        return result


def _sampled(shape: Sequence[Size], dtype: DType, kernel: Kernel, rng: Any, inputs: Sequence[Tensor | None]) -> Tensor:
    try:
        return build(shape, dtype, lambda *arrays: kernel(rng, *arrays), *inputs)
    except (ValueError, OverflowError) as error:
        fail("value", f"these parameters give no distribution: {error}", raises="ValueError", at_run=True)


def shared_stream() -> Stream:
    return current().state(Stream)


def set_seed(seed: object = None) -> None:
    """Makes the random values repeatable. They are not the framework's own."""
    shared_stream()._restart(abs(int(seed)) if isinstance(seed, int) else 0)


def sample_shape(size: Shape | None, *parameters: Tensor) -> Shape:
    """The parameters broadcast with each other, and to `size` if there is one."""
    if size is None:
        return broadcast(*parameters)
    frame = absent(require_sizes(size), "bool")
    for parameter in parameters:
        if parameter.shape:
            require_fits(frame, broadcast(frame, parameter, roles=("the size", "a parameter")), parameter)
    return size


def float_dtype(dtype: DType | None) -> DType:
    dtype = dtype or current().dialect.default_float
    if not dtypes.is_inexact(dtype):
        fail("dtype", f"this distribution gives floats, not {dtype}", hints=["draw integers with randint"])
    return dtype


def uniform(shape: Shape, low: TensorOrNumber, high: TensorOrNumber, dtype: DType | None = None) -> Tensor:
    """The given shape, of floats drawn evenly between two bounds."""
    shape, dtype = sample_shape(shape, low, high), float_dtype(dtype)
    return shared_stream()._draw(shape, dtype, lambda rng, a, b: a + (b - a) * rng.random(shape), low, high)


def normal(
    shape: Shape | None, mean: TensorOrNumber, std: TensorOrNumber, dtype: DType | None = None, cut: bool = False
) -> Tensor:
    """The given shape, of floats drawn from a normal distribution."""
    shape, dtype = sample_shape(shape, mean, std), float_dtype(dtype)

    def kernel(rng: Any, centre: Array, spread: Array) -> Any:
        values = np.asarray(rng.standard_normal(shape))
        while cut and (far := abs(values) > 2).any():
            values[far] = rng.standard_normal(far.sum())
        return centre + spread * values

    return shared_stream()._draw(shape, dtype, kernel, mean, std)


def require_range(low: Size, high: Size) -> None:
    if less(low, high) is False:
        message = f"no integer is at least {size_text(low)} and below {size_text(high)}"
        fail("value", message, clash=Clash(low + 1, high, "at-most"), raises="ValueError", at_run=True)


def drawn(x: Tensor, low: Size, high: Size) -> Tensor:
    """Marks absent values as uniform draws from `low` up to, but without, `high`."""
    if not x.has_data and dtypes.is_integer(x.dtype):
        x.draws = Draws(low, high - 1, x.count)
    return x


def evenly(x: Tensor) -> Tensor:
    """Marks absent values as uniform draws from 0 to 1, which a program may scale to labels."""
    x.drawn_below = None if x.has_data else 1
    return x


def integers(shape: Shape, low: Size, high: Size, dtype: DType | None = None) -> Tensor:
    """The given shape, of integers from `low` up to, but without, `high`."""
    require_range(low, high)
    dtype = dtype or current().dialect.default_int
    if not dtypes.is_inexact(dtype) and 0 not in shape:
        least, most = (0, 1) if dtype == "bool" else integer_range(dtype)
        if less(low, least) or less(most + 1, high):
            fail(
                "value",
                f"{dtype} holds {least} to {most}, so not every integer from {size_text(low)} below {size_text(high)}",
            )
    if not (isinstance(low, int) and isinstance(high, int)):
        return drawn(absent(require_sizes(shape), dtype, "random"), low, high)
    result = shared_stream()._draw(require_sizes(shape), dtype, lambda rng: rng.integers(int(low), int(high), shape))
    return drawn(result, low, high)


def permutation(count: Size, dtype: DType | None = None) -> Tensor:
    """[count]: the integers below it, in random order."""
    shape = require_sizes((count,))
    return drawn(shared_stream()._draw(shape, dtype or "int64", lambda rng: rng.permutation(count)), 0, count)


def require_population(count: Size, population: Size, x: Tensor) -> None:
    if not requires(count, "<=", population):
        named = operand(x, "the population")
        message = f"{size_text(count)} cannot be drawn from {size_text(population)} without replacement"
        fail("sample-count", message, named, clash=Clash(count, population, "at-most"), raises="ValueError")


def categorical(
    weights: Tensor, count: Size, replacement: bool = True, dtype: DType = "int64", logits: bool = False
) -> Tensor:
    """The last axis, of weights, is replaced by `count` indices into it."""
    shape = require_sizes((*weights.shape[:-1], count))

    def kernel(rng: Any, given: Array) -> Any:
        given = given.astype(float)
        if not logits and not ((given >= 0).all() and np.isfinite(given).all() and given.any(-1).all()):
            raise ValueError("weights must be finite, none negative and not all 0")
        scores = given if logits else np.log(given)
        if not replacement:
            return np.argsort(-scores - rng.gumbel(size=scores.shape), -1)[..., :count]
        totals = np.exp(scores - scores.max(-1, keepdims=True)).cumsum(-1)
        points = rng.random(shape) * totals[..., -1:]
        return search_rows(totals, points, True).clip(0, totals.shape[-1] - 1)

    result = shared_stream()._draw(shape, dtype, kernel, weights)
    if not result.has_data:
        result.draws = Draws(0, weights.shape[-1] - 1, 1)  # bounded, but not uniform
    return result
