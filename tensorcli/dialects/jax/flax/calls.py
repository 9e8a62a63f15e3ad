"""Calling a module: the program's methods, and Flax's own layers."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.jax.boundary import made, unseen
from tensorcli.dialects.jax.flax.rules import Options, Rule, dense
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.lang.functions import Function
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call
from tensorcli.values import Tensor, Unknown, dtypes, fail, unsupported

# The keywords of a constructor that change no shape.
_HARMLESS = re.compile(r"\w+_(init|metadata)|precision|momentum|axis_name|use_fast_variance|\w+_fn|keep_rngs")
COMPACT = "__flax_compact__"


class Method(Function):
    """A method of the program's module, which the module runs, so that it can set its scope and trace the call."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        run = partial(super().__call__, *args, **kwargs)
        if not (args and hasattr(type(args[0]), "_layer_run")):
            return run()
        return args[0]._layer_run(self.name, COMPACT in self.attributes, run)


def wrap_methods(kind: type) -> type:
    fields = vars(kind).get("_dataclass", ())
    for name, member in list(vars(kind).items()):
        if type(member) is Function and name not in (*fields, "setup", "__post_init__"):
            method = object.__new__(Method)
            vars(method).update(vars(member))
            setattr(kind, name, method)
    return kind


def new_key() -> Tensor:
    return made("key", (), dtypes.KEY)


def layer_options(layer: Any, title: str, args: tuple[object, ...], kwargs: dict[str, object]) -> Options:
    """The arguments of a constructor. One of the library's initializers is tried on a weight of the usual rank."""
    for name, shape in {"kernel_init": (1, 1), "embedding_init": (1, 1), "bias_init": (1,)}.items():
        if isinstance(init := kwargs.get(name), Op | Native):
            with unseen():
                weight = call(init, new_key(), shape)
            if not isinstance(weight, Tensor | Unknown):
                message = f"{name} is given a function that makes an initializer, which must be called first"
                fail("argument-type", message, raises="TypeError")
    given = {key: value for key, value in kwargs.items() if not _HARMLESS.fullmatch(key)}
    return bind_named(title, layer._layer_signature, POLICY, args, given)


def call_options(layer: Any, args: tuple[object, ...], kwargs: dict[str, object]) -> tuple[object, Options]:
    """The first argument, and the others that are not None."""
    x, *others = bind_named(
        f"{type(layer).__name__}.__call__", layer._layer_call_signature, POLICY, args, kwargs
    ).items()
    return x[1], {name: value for name, value in others if value is not None}


def applied(layer: Any, rule: Rule, options: Options, x: object) -> Any:
    """As an op, so that its result has a history, and an input of unknown rank is tried at each."""

    def run(inputs: Tensor) -> Tensor:
        result = rule(layer, options, inputs)
        return unsupported("whether this layer takes a list is not known") if is_list and rule is not dense else result

    is_list = isinstance(x, list | tuple)
    return POLICY.op(type(layer).__name__, Row("", run))(resolve("jax.numpy.asarray")(x) if is_list else x)


def in_turn(layers: list[object], args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    result = call(layers[0], *args, **kwargs)
    for layer in layers[1:]:
        spread = type(result) is tuple
        result = call(layer, **result) if type(result) is dict else call(layer, *(result if spread else [result]))
    return result
