"""TensorFlow's own ops by their 2.x names, for the functions that are made of them: `tf.nn.relu(x)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tensorcli.binding.operation import routine
from tensorcli.binding.registry import resolve
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.values import Tensor, Unknown, current, unsupported

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])


class _Path:
    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> _Path:
        return _Path(f"{self._path}.{name}")

    def __call__(self, *args: object, **kwargs: object) -> Any:
        function = resolve(self._path)
        if isinstance(function, Unknown):
            unsupported(function.gap.reason)
        return function(*args, **kwargs)


tf = _Path("tensorflow.compat.v2")
tf1 = _Path("tensorflow.compat.v1")


def constructor(name: str, signature: str | None = None) -> Callable[[FunctionT], FunctionT]:
    """Makes a routine of a class's `__init__`."""

    def decorate(function: FunctionT) -> FunctionT:
        return cast("FunctionT", routine(POLICY, signature, name)(function))

    return decorate


def as_tensor(value: object, dtype: object = None) -> Any:
    """A tensor of the running dialect, which is the very same if it is one already."""
    if isinstance(value, Unknown) and value.kind is None:
        return value
    if isinstance(value, Tensor) and value.dialect is current().dialect and dtype is None:
        return value
    return (
        resolve("bare.array")(value, dtype) if current().dialect.name == "bare" else tf.convert_to_tensor(value, dtype)
    )


def ranked(value: object) -> Tensor:
    """Likewise, for a function that cannot go on without the rank."""
    tensor: Tensor | Unknown = as_tensor(value)
    if isinstance(tensor, Unknown):
        raise tensor.blocks()
    return tensor


def snake_case(name: str) -> str:
    """The default name of a module or a layer, from that of its class."""
    return re.sub("(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def followed_everything() -> bool:
    """Whether a graph is known in full. If not, what seems to be missing from it may not be."""
    gaps = ("unsupported", "unknown-value", "internal")
    return not any(isinstance(key, tuple) and key[0] in gaps for key in current().reported)
