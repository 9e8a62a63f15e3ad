"""Reading the arguments of Keras's constructors, in the spellings of every version."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from tensorcli.binding import real
from tensorcli.binding.operation import Op
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.static_shapes import fixed
from tensorcli.dialects.keras.versions import dropped_in_3
from tensorcli.ops.nn.checks import per_axis, require_positive
from tensorcli.shapes import Shape
from tensorcli.values import DType, Object, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.calls import nearest
from tensorcli.values.settings import doubt_settings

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


def require_real_arguments(made: object, args: tuple[object, ...], options: Mapping[str, object]) -> None:
    """For a constructor that reads none of its arguments: a recorded release must take them."""
    kind, count = type(made), len(args)
    forms = real.overloads(POLICY.name, kind.__name__) if kind.__module__.startswith("tensorcli.") else []
    counted = [form for form in forms if form.takes_count(count)]
    if forms and not counted:
        fail("arguments", f"{kind.__name__} does not take {count} arguments", raises="TypeError")
    if forms and not any(form.is_satisfied(count, options) for form in counted):
        missing = next(name for name in counted[0].positional[count:] if name not in options)
        fail("arguments", f"{kind.__name__} needs {missing}", raises="TypeError")
    for form in counted[:1]:
        taken = [name for name in options if any(other.takes_keyword(name) for other in counted)]
        require_read(kind.__name__, options, " ".join([*taken, "l"]))  # l is an old name of a regularizer's factor
        if "l" in options:
            dropped_in_3("a regularizer's factor as l=")
        doubt_settings(kind.__name__, {**dict(zip(form.positional, args)), **options})
        if isinstance(dict(zip(form.positional, args)).get("seed"), float):
            unsupported(f"{kind.__name__} is not supported with a fraction in the place of its seed")


class Configured(Object):
    """An object whose settings change no shape."""

    def __init__(self, *args: object, **options: object) -> None:
        require_real_arguments(self, args, options)

    def get_config(self) -> Unknown:
        return Unknown("a configuration is not followed", harmless=True)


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
