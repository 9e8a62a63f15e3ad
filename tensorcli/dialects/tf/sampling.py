"""TensorFlow's random tensors. They are repeatable, but are not TensorFlow's own stream."""

from __future__ import annotations

from tensorcli.binding.convert import described, to_shape, to_size
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.dialects.tf.creation import convert
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops import sampling
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.casts import copy
from tensorcli.ops.creation import require_sizes
from tensorcli.ops.expand import broadcast_all
from tensorcli.shapes import Expr, Shape, Size
from tensorcli.values import DType, Object, Tensor, absent, build, dtypes, fail, np, operand
from tensorcli.values.arguments import harmless


def _shape(given: object, *parameters: Tensor) -> Shape:
    """The parameters only scale the draws, so they may make the result larger than the shape."""
    if isinstance(given, int | Expr) or (isinstance(given, Tensor) and not given.rank):
        fail("argument-type", f"the shape must be a list, not {described(given)}", hints=["write [n] for a vector"])
    return broadcast(absent(require_sizes(to_shape(POLICY, given, "shape")), "bool"), *parameters)


def normal(shape: object, mean: Tensor, stddev: Tensor, dtype: DType | None, cut: bool = False) -> Tensor:
    """The given shape, of floats drawn from a normal distribution.

    >>> tf.random.normal([2, 3])
    """
    dtype = sampling.float_dtype(dtype)
    mean, stddev = convert(mean, dtype), convert(stddev, dtype)
    return sampling.normal(_shape(shape, mean, stddev), mean, stddev, dtype, cut)


def uniform(shape: object, minval: Tensor, maxval: Tensor | None, dtype: DType | None) -> Tensor:
    """The given shape, drawn evenly from `minval` up to, but without, `maxval`."""
    dtype = dtype or POLICY.default_float
    if maxval is None and dtypes.is_integer(dtype):
        fail("arguments", "integers need a maxval", raises="ValueError")
    minval, maxval = convert(minval, dtype), convert(maxval or POLICY.to_tensor(1), dtype)
    if not dtypes.is_integer(dtype):
        return sampling.uniform(_shape(shape, minval, maxval), minval, maxval, dtype)
    if dtype not in ("int32", "int64"):
        fail("dtype", f"integers are drawn as int32 or int64, not {dtype}")
    for end in (minval, maxval):
        if end.rank:
            fail("not-scalar", f"a bound of integers must be a scalar, not {end!r}", operand(end))
    return sampling.integers(_shape(shape), to_size(POLICY, minval, "minval"), to_size(POLICY, maxval, "maxval"), dtype)


def shuffle(value: Tensor) -> Tensor:
    """The same shape, in random order along the first axis."""
    if not value.rank:
        return copy(value)
    result = sampling.shared_stream()._draw(value.shape, value.dtype, lambda rng, a: rng.permutation(a), value)
    result.draws = value.draws
    return result


def categorical(logits: Tensor, num_samples: Size, dtype: DType | None) -> Tensor:
    """[batch, classes] gives [batch, num_samples]."""
    named = operand(logits)
    if logits.rank != 2:
        fail("rank", f"the logits must be [batch, classes], and {named.name} is {logits!r}", named)
    if not dtypes.is_float(logits.dtype):
        fail("dtype", f"the logits must be floats, and {named.name} is {logits.dtype}", named)
    if logits.shape[1] == 0:
        fail("sample-count", f"{named.name} has no classes to draw from", named, at_run=True)
    return sampling.categorical(logits, num_samples, dtype=dtype or "int64", logits=True)


def per_parameter(shape: object, parameter: Tensor, dtype: DType | None, method: str) -> Tensor:
    """The given shape, followed by that of the parameter."""
    sizes, dtype = (*_shape(shape), *parameter.shape), dtype or POLICY.default_float
    return sampling.shared_stream()._draw(sizes, dtype, lambda rng, a: getattr(rng, method)(a, size=sizes), parameter)


def gamma(shape: object, alpha: Tensor, beta: Tensor | None, dtype: DType | None) -> Tensor:
    """The given shape, followed by the one that alpha and beta broadcast to."""
    drawn = per_parameter(shape, alpha if beta is None else broadcast_all([alpha, beta])[0], dtype, "gamma")
    return drawn if beta is None else build(drawn.shape, drawn.dtype, np.divide, drawn, beta)


class Generator(Object):
    """`tf.random.Generator`, whose draws come from the one shared stream."""

    @harmless("copy_from state alg")
    def __init__(self) -> None:
        """Its state changes no shape."""

    @classmethod
    @harmless("seed alg")
    def from_seed(cls) -> Generator:
        return cls()

    from_non_deterministic_state = from_seed

    def reset_from_seed(self, seed: object) -> None:
        sampling.set_seed(seed)

    def __getattr__(self, name: str) -> object:
        if name not in ("normal", "truncated_normal", "uniform"):
            raise AttributeError(name)
        return resolve(f"tensorflow.random.{name}")


_END = "seed: _ = None, name: _ = None"
_NORMAL = "mean=0.0, stddev=1.0, dtype=None"
_UNIFORM = "minval=0, maxval=None, dtype=None"

ROWS: list[Entry] = [
    Member("random.Generator random.experimental.Generator", Generator),
    Row("random.normal compat.v1.random_normal", normal, f"shape, {_NORMAL}, {_END}"),
    Row("random.truncated_normal compat.v1.truncated_normal", normal, f"shape, {_NORMAL}, {_END}", cut=True),
    Row("random.uniform compat.v1.random_uniform", uniform, f"shape, {_UNIFORM}, {_END}"),
    Row("random.stateless_normal", normal, f"shape, seed: _, {_NORMAL}, name: _ = None, alg: _ = None"),
    Row("random.stateless_truncated_normal", normal, f"shape, seed: _, {_NORMAL}, name: _ = None", cut=True),
    Row("random.stateless_categorical", categorical, "logits, num_samples, seed: _, dtype=None, name: _ = None"),
    Row("random.stateless_uniform", uniform, f"shape, seed: _, {_UNIFORM}, name: _ = None, alg: _ = None"),
    Row("random.shuffle compat.v1.random_shuffle", shuffle, f"value, {_END}"),
    Row("random.categorical", categorical, f"logits, num_samples, dtype=None, {_END}"),
    Row(
        "compat.v1.multinomial compat.v1.random.multinomial",
        categorical,
        f"logits, num_samples, {_END}, output_dtype: dtype = None",
    ),
    Row("random.gamma", gamma, f"shape, alpha, beta=None, dtype=None, {_END}"),
    Row("random.poisson", per_parameter, f"shape, lam: parameter, dtype=None, {_END}", method="poisson"),
    Routine("random.set_seed compat.v1.set_random_seed compat.v1.random.set_random_seed", sampling.set_seed),
]
