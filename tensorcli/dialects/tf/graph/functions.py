"""tf.function, tf.Module and TensorSpec, and Python functions inside a graph."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from tensorcli.binding.deferred import substituted
from tensorcli.binding.nests import flatten, is_nested, mapped
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.usage import usage
from tensorcli.diagnostics import Operand
from tensorcli.dialects.tf.fitting import require_dtype, require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, snake_case, tf
from tensorcli.dialects.tf.graph.graphs import Block
from tensorcli.dialects.tf.graph.recording import deferred_call, is_building
from tensorcli.dialects.tf.graph.sessions import as_array
from tensorcli.dialects.tf.graph.tracing import runs_eagerly, trace, twice
from tensorcli.dialects.tf.graph.unranked import static_sizes, unranked
from tensorcli.dialects.tf.graph.variables import is_variable
from tensorcli.dialects.tf.mode import Mode, in_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import TensorShape
from tensorcli.lang.attributes import Attributed
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.values import DType, Object, Tensor, Unknown, absent, current, fail, operand, unsupported
from tensorcli.values.callables import Bound, Builtin


class TensorSpec(Object):
    def __init__(self, shape: object, dtype: object = "float32", name: object = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), tf.as_dtype(dtype), name

    def _stand_in(self) -> Any:
        sizes = static_sizes(self.shape, POLICY)
        tensor = unranked(self.dtype.name, dialect=POLICY) if sizes is None else absent(sizes, self.dtype.name)
        tensor.dialect = POLICY
        return tensor

    def _admit(self, value: object, title: str) -> Any:
        """`value` as a tensor, if it fits."""
        exact = isinstance(value, Tensor) and value.dialect is POLICY
        tensor = value if exact else as_tensor(value, self.dtype)
        if not isinstance(tensor, Tensor):
            return tensor
        current().converted.append((tensor, value))
        require_dtype(tensor, self.dtype.name, title)
        if self.shape.rank is not None:
            wanted, given = Operand(title, self._stand_in().shape), operand(tensor, "the value")
            require_shape("input-shape", f"{title} takes", wanted, given, static=True, raises="TypeError")
        return tensor

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype=tf.{self.dtype.name}, name={self.name!r})"


class Function(Attributed):
    """It runs eagerly, which gives the shapes that its graph would. Arrays arrive as tensors."""

    def __init__(self, function: object, signature: list[Any] | None, compiled: bool = True) -> None:
        self.wrapped, self.input_signature, self.compiled = function, signature, compiled
        self.was_traced = False
        self.title = getattr(function, "title", "function")
        self.attributes = {"python_function": function, "get_concrete_function": self._concrete}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        bound = Function(Bound(self.wrapped, instance), self.input_signature, self.compiled)  # type: ignore[arg-type]
        bound.was_traced, self.was_traced = self.was_traced, True
        return bound

    def _trace(self, args: list[object], kwargs: dict[str, object]) -> None:
        if not self.was_traced:
            self.was_traced = True
            trace(partial(twice, lambda given, named: call(self.wrapped, *given, **named), self.title), args, kwargs)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return _call(self, args, kwargs)

    def _concrete(self, *args: object, **kwargs: object) -> Function:
        given = args or self.input_signature or ()
        self(*mapped(lambda item: item._stand_in() if isinstance(item, TensorSpec) else item, given), **kwargs)
        return self


@routine(POLICY, name="tf.function")
def _call(function: Any, args: Any, kwargs: Any) -> object:
    def admitted(spec: Any, value: object) -> object:
        return spec._admit(value, f"the signature of {function.title}") if isinstance(spec, TensorSpec) else value

    specs, bound = function.input_signature or [], isinstance(function.wrapped, Bound)
    names = list(getattr(function.wrapped.function if bound else function.wrapped, "parameters", ()))[bound:]
    for name in takewhile(kwargs.__contains__, names[len(args) : len(specs)]):
        args = (*args, kwargs.pop(name))
    args = [
        mapped(admitted, spec, value) if is_nested(spec) else admitted(spec, value) for spec, value in zip(specs, args)
    ] + list(args[len(specs) :])
    args, kwargs = list(map(_traced, args)), {name: _traced(value) for name, value in kwargs.items()}
    if function.compiled:
        declared = [spec._stand_in() if isinstance(spec, TensorSpec) else value for spec, value in zip(specs, args)]
        function._trace([*declared, *args[len(specs) :]], kwargs)
    result = call(function.wrapped, *args, **kwargs)
    converted = () if runs_eagerly() else (int, float, Tensor)
    return mapped(lambda leaf: as_tensor(leaf) if isinstance(leaf, converted) else leaf, result)


def _traced(argument: object) -> object:
    arrays = any(isinstance(leaf, Tensor) and leaf.dialect is not POLICY for leaf in flatten(argument))
    return substituted(argument, as_tensor) if arrays else argument


def function(func: object = None, input_signature: object = None) -> Builtin:
    """Marks a function to be compiled. With a signature, its arguments must fit that."""
    signature = None if input_signature is None else listed(input_signature)
    if func is None:
        return routine(POLICY, name="tf.function")(lambda func: Function(func, signature))
    return Function(func, signature)


class Module(Object):
    def __init__(self, name: object = None) -> None:
        self.name = name or snake_case(type(self).__name__)

    @property
    def name_scope(self) -> Block:
        return Block()

    @staticmethod
    def with_name_scope(method: object) -> object:
        return method

    def _held(self, visited: set[int]) -> Iterator[object]:
        """Its own variables first, by attribute name, and then those of its parts."""
        leaves = [leaf for leaf in flatten(dict(self.__dict__)) if id(leaf) not in visited]
        leaves = list({id(leaf): leaf for leaf in leaves}.values())
        visited.update(map(id, leaves))
        yield from leaves
        for leaf in leaves:
            if isinstance(leaf, Module):
                yield from leaf._held(visited)
            elif isinstance(leaf, Object) and hasattr(type(leaf), "trainable_weights"):
                yield from seen(get_attribute(leaf, "weights"))

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(leaf for leaf in self._held({id(self)}) if is_variable(leaf))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.extras["trainable"] is not False)

    @property
    def submodules(self) -> tuple[object, ...]:
        return tuple(leaf for leaf in self._held({id(self)}) if isinstance(leaf, Module))


def py_func(func: object, inp: object, Tout: object, arrays: bool = True) -> Any:
    """Calls a Python function when the graph runs. Until then, not even the rank of what it gives is known."""
    if func is None:  # as a decorator
        return lambda inner: lambda *given: py_func(inner, given, Tout, arrays)
    types: list[DType] = [POLICY.to_dtype(dtype) for dtype in flatten(Tout)]

    def run(*values: object) -> list[object]:
        result = call(func, *(as_array(value) if arrays else value for value in values))
        results = (
            listed(result)
            if len(types) > 1 or (types and type(result) in (list, tuple) and is_nested(Tout) and len(result) == 1)
            else [result]
        )
        return [_returned(value, dtype, arrays) for value, dtype in zip(results, types)]

    inputs = [as_tensor(value) for value in listed(inp)]
    if current().state(Mode).tracing:
        unsupported("a Python function is not traced")
    outputs = deferred_call(run, [unranked(dtype) for dtype in types], *inputs) if is_building() else run(*inputs)
    return outputs if is_nested(Tout) else outputs[0]


def _returned(value: object, dtype: DType, strict: bool) -> object:
    if strict and isinstance(value, Tensor) and value.dtype != dtype:
        if not in_graph_mode() and usage().called.isdisjoint({"map", "function", "fit"}):
            return as_tensor(value)  # only a graph holds the function to its word
        message = f"the Python function gives {value.dtype}, where {dtype} was declared"
        fail("dtype", message, operand(value, "its result"), raises="InvalidArgumentError")
    return value if isinstance(value, Unknown) and value.kind is None else tf.cast(value, dtype)


def custom_gradient(f: object) -> object:
    """A function that gives its result and its gradient's function; callers get the result."""
    return Function(lambda *args, **kwargs: listed(call(f, *args, **kwargs))[0], None, compiled=False)


ROWS = [
    Member("TensorSpec", TensorSpec),
    Member("Module", Module),
    Routine(
        "function",
        function,
        "func=None, input_signature=None, autograph: _ = True, *, jit_compile: _ = None, reduce_retracing: _ = False,"
        " experimental_relax_shapes: _ = None, experimental_compile: _ = None",
    ),
    Routine(
        "numpy_function compat.v1.py_func",
        py_func,
        "func=None, inp=None, Tout=None, stateful: _ = True, name: _ = None",
    ),
    Routine("py_function", py_func, "func=None, inp=None, Tout=None, name: _ = None", arrays=False),
    Routine("custom_gradient", custom_gradient),
]
