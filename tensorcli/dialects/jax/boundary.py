"""What happens to values on their way into and out of a transformed function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tensorcli.binding.layers import in_dialect
from tensorcli.binding.operation import remember
from tensorcli.binding.policy import DTypeObject
from tensorcli.dialects.jax import promotion, trees
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import Trace, mark, traces_of
from tensorcli.dialects.numpy.dtypes import dtype_object
from tensorcli.lang.attributes import Attributed
from tensorcli.lang.functions import Function
from tensorcli.lang.joining import scalar_kind
from tensorcli.ops import casts, join, split
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import DType, Object, Tensor, Unknown, absent, current, fail, unsupported
from tensorcli.values.callables import Bound
from tensorcli.values.tensor import draws_in_part

MAX_PASSES = 256  # for which the calculator runs a function again, to get its values


class Transformed(Attributed):
    """`function` under a transformation, which `run` carries out."""

    def __init__(self, title: str, function: object, run: Callable[..., object]) -> None:
        self.title, self.function, self.run = title, function, run
        self.attributes = {"__name__": getattr(function, "__name__", title)}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else Bound(self, instance)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        with in_dialect(POLICY):
            return self.run(*args, **kwargs)


class ShapeDtypeStruct(Object):
    """A shape and a dtype, without values."""

    shape: Shape
    dtype: DTypeObject

    def __init__(self, shape: Shape, dtype: object) -> None:
        sizes = tuple(shape)
        self.__dict__.update(shape=sizes, dtype=dtype_object(POLICY.to_dtype(dtype)), ndim=len(sizes))
        self.__dict__.update(size=product(sizes))

    def __repr__(self) -> str:
        return "ShapeDtypeStruct(shape={shape}, dtype={dtype})".format_map(self.__dict__)


def parameters_of(function: Any) -> list[str] | None:
    """The names of those that go by position, if they are known."""
    if isinstance(function, Bound | Transformed):
        names = parameters_of(function.function)
        return names and names[isinstance(function, Bound) :]
    return function.positional if isinstance(function, Function) else None


def made(op: str, shape: Shape, dtype: DType, *inputs: object) -> Tensor:
    """An array without values, that `op` has made of `inputs`."""
    with in_dialect(POLICY):
        result = absent(shape, dtype)
    mark(result, [x for x in inputs if isinstance(x, Tensor) and traces_of(x)])
    remember(op, inputs, result)
    return result


def as_array(leaf: Any, name: str = "") -> Any:
    """A number or an array of any dialect as JAX's. Anything else stays as it is."""
    if isinstance(leaf, Tensor):
        return POLICY.to_tensor(leaf)
    if scalar_kind(leaf) in (int, float, bool):
        result = POLICY.to_tensor(leaf)
        POLICY.finish(result)
        return promotion.set_weakness(result, result.dtype != "bool")
    if isinstance(leaf, str | Function):
        what = "a string" if isinstance(leaf, str) else "a function"
        message, hints = f"only arrays and numbers can be traced, not {what}", ["under jit, name it in static_argnames"]
        fail("argument-type", message, culprit=name, hints=hints, raises="TypeError")
    if isinstance(leaf, Object) and not hasattr(leaf, "_passes_transformations"):
        Unknown(f"whether a {type(leaf).__name__} is a pytree is not known").report()
    return leaf


def entered(trace: Trace, leaf: object, keeps_values: bool = True, name: str = "") -> Any:
    """The tracer that stands for an argument."""
    if not isinstance(x := as_array(leaf, name), Tensor):
        return x
    tracer = casts.alias(x) if keeps_values else absent(x.shape, x.dtype)
    tracer.step = x.step
    mark(tracer, [x], trace)
    return promotion.set_weakness(tracer, promotion.weakness(x))


def one_slice(trace: Trace, x: Tensor, axis: int, position: int | None) -> Tensor:
    """What the function gets of `x`: the slice at `position`, or with None any of them."""
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    part = absent(shape, x.dtype) if position is None else split.select(x, axis, position)
    part.draws = draws_in_part(x, shape)
    mark(part, [x], trace)
    remember(trace.title, x, part)
    return part


def with_axis(title: str, leaf: object, axis: int, count: Size) -> object:
    """The results of all the passes, of which `leaf` is one."""
    if not isinstance(x := as_array(leaf), Tensor):
        return x.derived() if isinstance(x, Unknown) else unsupported(f"{title} is supported only over arrays")
    return made(title, (*x.shape[:axis], count, *x.shape[axis:]), x.dtype, x)


def wants_values(count: Size, inputs: object) -> bool:
    """A transformation follows its function once. The calculator then runs each pass, if it can have values."""
    arrays = [as_array(leaf) for leaf in trees.leaves(inputs)]
    is_few = isinstance(count, int) and 0 < count <= MAX_PASSES and not current().shapes_only
    return is_few and all(isinstance(x, Tensor) and x.has_data for x in arrays)


@contextmanager
def unseen() -> Iterator[None]:
    """For those further passes, which the real program does not make in Python."""
    context = current()
    outer, context.muted, context.trace = (context.muted, context.trace), True, None
    try:
        yield
    finally:
        context.muted, context.trace = outer


def fill_in(results: list[object], passes: list[object], axes: list[int | None]) -> None:
    """Gives each of `results` the values that the `passes` have at its place."""
    for result, axis, *parts in zip(results, axes, *map(trees.leaves, passes)):
        if isinstance(result, Tensor):
            arrays = list(map(as_array, parts))
            whole = arrays[0] if axis is None else join.stack(arrays, axis)
            result.storage, result.array = whole.storage, whole.data
