"""Parameters, and the few helpers with which library code makes and calls on tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.operation import remember
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.shapes import Size, Step
from tensorcli.values import DType, Tensor, Unknown, absent, current, dtypes, fail, touch, unsupported


@cache
def op(path: str) -> Any:
    """`torch.<path>`."""
    found = resolve(f"torch.{path}")
    return unsupported(f"torch.{path} is not supported") if isinstance(found, Unknown) else found


def functional(name: str) -> Any:
    return op(f"nn.functional.{name}")


def method(tensor: Any, name: str, /, *args: object, **kwargs: object) -> Any:
    """`tensor.name(...)`, where the tensor may be unknown."""
    return tensor.derived() if isinstance(tensor, Unknown) else POLICY.method(tensor, name)(tensor, *args, **kwargs)


def blank(shape: Sequence[Size], dtype: DType, why: str = "unknown") -> Tensor:
    """A PyTorch tensor without values, whichever dialect is running."""
    tensor = absent(shape, dtype, why)
    tensor.dialect = POLICY
    return tensor


@contextmanager
def unrecorded() -> Iterator[None]:
    """The ops called inside are the library's own: they are not counted or traced, and leave no history."""
    context = current()
    outer = context.in_op, context.dialect
    context.in_op, context.dialect = True, POLICY
    try:
        yield
    finally:
        context.in_op, context.dialect = outer


def recorded(function: Callable[..., object]) -> Callable[..., object]:
    """For a routine whose results are new tensors: they get a history, and a row in the trace."""

    @wraps(function)
    def record(*args: object, **kwargs: object) -> object:
        result = function(*args, **kwargs)
        remember(function.__name__, (args, kwargs), result)
        return result

    return record


def initial(shape: Sequence[Size], dtype: DType, how: str, amount: float = 0) -> Tensor:
    """Starting values: "uniform" within `amount` of 0, "normal", or "full" of `amount`. `check` has none."""
    if current().shapes_only or not all(isinstance(size, int) for size in shape):
        return blank(shape, dtype, "random" if current().shapes_only else "symbolic")
    with unrecorded():
        if how == "full":
            tensor: Tensor = op("full")(tuple(shape), amount, dtype=op(dtype))
        elif how == "normal":
            tensor = op("randn")(tuple(shape), dtype=op(dtype))
        else:
            tensor = method(op("zeros")(tuple(shape), dtype=op(dtype)), "uniform_", -amount, amount)
    return tensor


def within(fan_in: Size) -> float:
    """The bound of most layers' starting values."""
    return float(int(fan_in) ** -0.5) if isinstance(fan_in, int) and fan_in > 0 else 0.0


def as_parameter(tensor: Tensor, requires_grad: object = True) -> Tensor:
    # Holding the id keeps a copy of this handle, such as `weight.data`, from being a parameter too.
    tensor.extras = {"requires_grad": requires_grad, "_parameter": id(tensor)}
    flow.mark(tensor, False)
    return tensor


def is_parameter(value: object) -> bool:
    return isinstance(value, Tensor) and value.extras is not None and value.extras.get("_parameter") == id(value)


def set_extra(tensor: Tensor, name: str, value: object) -> None:
    if (tensor.extras or {}).get(name) is not value:
        touch(tensor.__dict__)
        tensor.extras = {**(tensor.extras or {}), name: value}


def parameter(data: object = None, requires_grad: bool = True) -> object:
    """A tensor that a module registers when it is set as an attribute."""
    if isinstance(data, Unknown):
        return data
    twin: Tensor = (blank((0,), POLICY.default_float) if data is None else to_tensor(POLICY, data, "data")).copy()
    if requires_grad and not dtypes.is_inexact(twin.dtype):
        message = f"only a floating-point parameter can have gradients, and this one is {twin.dtype}"
        fail("dtype", message, hints=["convert it with .float(), or pass requires_grad=False"], raises="RuntimeError")
    twin.step = Step("Parameter", current().span, twin.shape, twin.dtype, (twin.step,) if twin.step else ())
    return as_parameter(twin, requires_grad)


def buffer(data: Tensor | None = None, *, persistent: bool = True) -> Tensor:
    """A tensor that a module registers as a buffer when it is set as an attribute."""
    twin: Tensor = blank((0,), POLICY.default_float) if data is None else data.copy()
    twin.extras = {"_buffer": id(twin), "persistent": persistent}
    return twin


ROWS = [
    Routine("nn.Parameter nn.parameter.Parameter", parameter),
    Routine("nn.Buffer nn.parameter.Buffer", buffer),
]
