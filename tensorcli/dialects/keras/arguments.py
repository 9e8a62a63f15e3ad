"""Reading the arguments of Keras's constructors, in the spellings of every version."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tensorcli.binding.operation import Op
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.static_shapes import fixed
from tensorcli.ops.nn.checks import per_axis, require_positive
from tensorcli.shapes import Shape
from tensorcli.values import DType, Object, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])


class _Method(Op):
    old_names: dict[str, str]
    constructs: bool

    def apply(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        result = super().apply(args, {self.old_names.get(name, name): value for name, value in kwargs.items()})
        if self.constructs and isinstance(result, Unknown):
            raise result.blocks()  # so that a subclass's constructor does not go on with half an object
        return result


def method(**old_names: str) -> Callable[[FunctionT], FunctionT]:
    """Converts a method's arguments by its annotations. `old_names` gives the present name of each old keyword."""

    def decorate(function: FunctionT) -> FunctionT:
        op = _Method(function.__qualname__.removesuffix(".__init__").lstrip("_"), Routine("", function), POLICY)
        op.old_names, op.constructs = old_names, function.__name__ in ("__init__", "_configure")
        return cast("FunctionT", op)

    return decorate


class Settings(Object):
    """What `keras.backend.set_*` changes."""

    data_format = "channels_last"
    floatx: DType = "float32"
    epsilon: object = 1e-7
    half: DType | None = None  # what layers compute in under a mixed-precision policy

    def __init__(self) -> None:
        self.custom_objects: dict[str, object] = {}


class DTypePolicy(Object):
    def __init__(self, name: object) -> None:
        self.name = name


@harmless("...")
def no_effect() -> None:
    """Changes no shape."""


def settings() -> Settings:
    return current().state(Settings)


def choice(value: object, name: str, *allowed: str) -> str:
    if not isinstance(value, str):
        unsupported(f"this {name} is not supported")
    if value.lower() not in allowed:
        message = f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}"
        fail("value", message, hints=nearest(value, allowed), raises="ValueError")
    return value.lower()


def data_format_of(value: object) -> str:
    if value is None or value == "default":
        return settings().data_format
    modern = {"tf": "channels_last", "th": "channels_first"}.get(str(value), value)
    return choice(modern, "data_format", "channels_last", "channels_first")


def sizes_per_axis(sizes: Shape, rank: int, name: str, least: int = 1) -> Shape:
    """A layer's window, strides or padding."""
    require_positive(sizes, name, least)
    return tuple(map(fixed, per_axis(sizes, rank, name)))


def step(path: str, *args: object, **kwargs: object) -> Any:
    """Calls an op, given by its import path, as a part of the running one: it is neither traced nor recorded."""
    context = current()
    outer, context.in_op = context.in_op, True
    try:
        return resolve(path)(*args, **kwargs)
    finally:
        context.in_op = outer


def tf(name: str, *args: object, **kwargs: object) -> Any:
    return step(f"tensorflow.{name}", *args, **kwargs)


class readable:
    """A property that a program's subclass may overwrite with an attribute of its own."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else self.function(instance)
