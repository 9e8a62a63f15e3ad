"""jax.random. A key decides its draws, which are not worked out, so they have shapes and no values."""

from __future__ import annotations

from tensorcli.binding.rows import Entry, Row
from tensorcli.ops.accepts import need_rank, resized
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.creation import require_sizes
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.sampling import drawn, require_population
from tensorcli.ops.scalars import element
from tensorcli.shapes import Expr, Shape, less, product
from tensorcli.values import DType, Tensor, absent, current, dtypes, fail, operand, unsupported


def require_key(key: Tensor) -> None:
    if (key.dtype, key.shape) not in ((dtypes.KEY, ()), ("uint32", (2,))):
        named, is_batch = operand(key, "the first argument"), key.dtype in (dtypes.KEY, "uint32")
        hints = ["pick one of them, or use vmap" if is_batch else "make one with jax.random.key(0), and give it first"]
        code = "rank" if is_batch else "argument-type"
        fail(code, f"one random key is needed, and {named.name} is {key!r}", named, hints=hints, raises="TypeError")


def new_key(seed: Tensor, typed: bool = True) -> Tensor:
    """A key is a scalar of a dtype of its own. PRNGKey gives the older form, uint32[2]."""
    need_rank(seed, "a seed", 0, 0)
    if not dtypes.is_integer(seed.dtype):
        fail("dtype", f"a seed must be an integer, not {seed.dtype}", raises="TypeError")
    return absent((), dtypes.KEY, "random") if typed else absent((2,), "uint32", "random")


def split(key: Tensor, num: Shape) -> Tensor:
    """So many new keys, along a first axis."""
    require_key(key)
    return absent((*require_sizes(num), *key.shape), key.dtype, "random")


def fold_in(key: Tensor, data: Tensor) -> Tensor:
    """A new key."""
    need_rank(data, "fold_in", 0, 0)
    return split(key, ())


def _draws(key: Tensor, shape: Shape | None, dtype: DType, *parameters: Tensor) -> Tensor:
    require_key(key)
    shape = broadcast(*parameters) if shape is None else require_sizes(shape)
    for parameter in parameters:
        if (parameter.rank and any(size == 1 for size in shape)) or parameter.rank > len(shape):
            unsupported("parameters that are larger than the shape are not supported")
        require_stretch(parameter, shape, place="the shape")
    return absent(shape, dtype, "random")


def floats(
    key: Tensor, shape: Shape | None, dtype: DType | None, first: Tensor | None = None, second: Tensor | None = None
) -> Tensor:
    """The shape given, to which the parameters broadcast."""
    if dtype is not None and not dtypes.is_float(dtype):
        unsupported(f"draws of {dtype} are not supported")
    return _draws(key, shape, dtype or current().dialect.default_float, *(x for x in (first, second) if x is not None))


def bernoulli(key: Tensor, p: Tensor, shape: Shape | None) -> Tensor:
    """Booleans of the shape given, or of the shape of p."""
    if not dtypes.is_float(p.dtype):
        fail("dtype", f"p must be a float, not {p.dtype}", operand(p), raises="TypeError")
    return _draws(key, shape, "bool", p)


def randint(key: Tensor, shape: Shape, minval: Tensor, maxval: Tensor, dtype: DType | None) -> Tensor:
    """Integers of the shape given, from minval up to maxval, which is left out."""
    if dtype is not None and not dtypes.is_integer(dtype):
        fail("dtype", f"randint gives integers, not {dtype}", raises="TypeError")
    result = _draws(key, shape, dtype or current().dialect.default_int, minval, maxval)
    low, high = (None if end.rank else element(end) for end in (minval, maxval))
    is_range = isinstance(low, int | Expr) and isinstance(high, int | Expr) and less(low, high)
    return drawn(result, low, high) if is_range else result  # type: ignore[arg-type]


def _population(x: Tensor, axis: int) -> tuple[Tensor, int]:
    if x.rank:
        return x, axis_of(x, axis)
    x.dialect.require_concrete(x, "a count")
    count = element(x)
    if not isinstance(count, int | Expr) or isinstance(count, bool) or less(count, 1):
        unsupported("only an array or a positive integer is supported as a population")
    return drawn(absent((count,), current().dialect.default_int), 0, count), 0


def permutation(key: Tensor, x: Tensor, axis: int) -> Tensor:
    """The shape stays. An integer stands for its arange."""
    x, _ = _population(x, axis)
    result = _draws(key, x.shape, x.dtype)
    result.draws = x.draws
    return result


def choice(key: Tensor, a: Tensor, shape: Shape, replace: bool, p: Tensor | None, axis: int) -> Tensor:
    """The shape given replaces one axis. An integer stands for its arange."""
    a, axis = _population(a, axis)
    if 0 in (*a.shape, *shape) or (p is not None and p.shape != (a.shape[axis],)):
        unsupported("a choice of nothing, or with weights of another shape, is not supported")
    if not replace:
        require_population(product(shape), a.shape[axis], a)
    result = _draws(key, resized(a.shape, axis, *shape), a.dtype)
    result.draws = a.draws if p is None else None
    return result


def categorical(key: Tensor, logits: Tensor, axis: int, shape: Shape | None) -> Tensor:
    """One class for each row of logits: their axis is removed."""
    if not logits.rank or not dtypes.is_float(logits.dtype) or 0 in logits.shape:
        unsupported("only floats with an axis of classes are supported as logits")
    rows = absent(resized(logits.shape, axis_of(logits, axis)), "bool")
    return _draws(key, shape, current().dialect.default_int, rows)


ROWS: list[Entry] = [
    Row("random.key", new_key, "seed"),
    Row("random.PRNGKey", new_key, "seed", typed=False),
    Row("random.split", split, "key, num=2"),
    Row("random.fold_in", fold_in),
    Row("random.normal random.gumbel random.exponential random.laplace", floats, "key, shape=(), dtype=None"),
    Row("random.uniform", floats, "key, shape=(), dtype=None, minval: first = 0.0, maxval: second = 1.0"),
    Row("random.truncated_normal", floats, "key, lower: first, upper: second, shape=None, dtype=None"),
    Row("random.bernoulli", bernoulli, "key, p=0.5, shape=None"),
    Row("random.randint", randint, "key, shape, minval, maxval, dtype=None"),
    Row("random.permutation", permutation, "key, x, axis=0, independent: _ = False"),
    Row("random.choice", choice, "key, a, shape=(), replace=True, p=None, axis=0"),
    Row("random.categorical", categorical, "key, logits, axis=-1, shape=None"),
]
