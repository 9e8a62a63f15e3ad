"""`torch.func` and `torch.autograd.functional`: functions of functions. Their results have shapes and no values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.gradients import gradient_of, require_seed
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import blank, recorded
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import axes_of
from tensorcli.shapes import Size, shape_text, size_text
from tensorcli.values import Tensor, Unknown, current, fail, operand, require_equal, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import with_items

_RANDOM = re.compile("rand|[Dd]ropout|bernoulli|multinomial|^(normal|uniform|poisson)")


def _each(change: Callable[[Tensor, Any], object], value: Any, option: Any = None) -> Any:
    """`value` with each tensor changed. `option` is one for all of them, or is nested as `value` is."""
    value = seen(value)
    if isinstance(value, Unknown):
        raise value.blocks()
    if isinstance(value, dict):
        return {
            key: _each(change, item, option[key] if isinstance(option, dict) else option) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        options = option if isinstance(option, list | tuple) else [option] * len(value)
        if len(options) != len(value):
            fail("arguments", f"there are {len(options)} axes for {len(value)} arguments", raises="ValueError")
        return with_items(value, [_each(change, *pair) for pair in zip(value, options)])
    return change(value, option) if isinstance(value, Tensor) else value


@contextmanager
def _without_randomness() -> Iterator[None]:
    context = current()
    outer = context.trace
    rows = context.trace = [] if outer is None else outer
    start = len(rows)
    try:
        yield
    finally:
        context.trace = outer
    if any(_RANDOM.search(row[0]) for row in rows[start:]):
        Unknown("vmap refuses a function that draws random numbers, as this may, unless randomness= is given").report()


@harmless("* chunk_size")
def vmap(func: object, in_dims: object = 0, out_dims: object = 0, randomness: str = "error") -> object:
    """The function sees its arguments without the mapped axis, and its results get that axis."""

    def mapped(*args: object, **kwargs: object) -> Any:
        counts: list[Size] = []

        def one(x: Tensor, dim: int | None) -> Tensor:
            if dim is None:
                return x
            (axis,) = axes_of(x, (dim,))
            counts.append(x.shape[axis])
            if require_equal(counts[0], counts[-1]) is None:
                first, last = size_text(counts[0]), size_text(counts[-1])
                message = f"vmap maps over {first} items, and {shape_text(x.shape)} has {last}"
                fail("sample-count", message, clash=Clash(counts[0], counts[-1]), raises="ValueError")
            return blank(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)

        def stacked(y: Tensor, dim: int | None) -> Tensor:
            axis = (dim or 0) % (y.rank + 1)
            return y if dim is None else blank((*y.shape[:axis], counts[0], *y.shape[axis:]), y.dtype)

        inner = _each(one, args, in_dims)
        if not counts:
            fail("arguments", "vmap needs a tensor to map over", raises="ValueError")
        with _without_randomness() if randomness == "error" else nullcontext():
            return _each(stacked, call(func, *inner, **kwargs), out_dims)

    return recorded(mapped)


def _picked(args: tuple[object, ...], argnums: Any) -> object:
    return tuple(args[n] for n in argnums) if isinstance(argnums, tuple) else args[argnums]


def _differentiated(func: object, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
    """Gradients flow to the arguments inside, whether or not they do outside."""
    return call(func, *_each(lambda x, _: gradient_of(x), args), **kwargs)


def _jacobian(outputs: object, inputs: object) -> Any:
    return _each(lambda y, _: _each(lambda x, _: blank(y.shape + x.shape, x.dtype), inputs), outputs)


def derivative(func: object, argnums: object = 0, has_aux: bool = False, *, order: int, scalar: bool) -> object:
    """A function that gives, for each output and input, a tensor with the axes of both."""

    def derived(*args: object, **kwargs: object) -> Any:
        result = _differentiated(func, args, kwargs)
        result, extra = result if has_aux else (result, None)
        if scalar and isinstance(result, Tensor) and result.rank:
            message = f"a gradient is taken of one number, and the function gives {shape_text(result.shape)}"
            fail("not-scalar", message, operand(result), raises="RuntimeError")
        for _ in range(order):
            result = _jacobian(result, _picked(args, argnums))
        return (result, extra) if has_aux else result

    return recorded(derived)


@harmless("create_graph strict vectorize strategy")
def jacobian(func: object, inputs: object) -> object:
    """For each output and input, a tensor with the axes of both."""
    return _jacobian(_differentiated(func, inputs if isinstance(inputs, tuple) else (inputs,), {}), inputs)


@harmless("create_graph strict vectorize outer_jacobian_strategy")
def hessian(func: object, inputs: object) -> object:
    """For each pair of inputs, a tensor with the axes of both."""
    require_seed(_differentiated(func, inputs if isinstance(inputs, tuple) else (inputs,), {}), None)
    return _jacobian(inputs, inputs)


def _home_of(owner: Any, name: str) -> Any:
    return next((table for table in (owner._parameters, owner._buffers) if name in table), vars(owner))


@contextmanager
def _replaced(module: Module, tensors: dict[str, object]) -> Iterator[None]:
    owners = [(module.get_submodule(parent), name) for parent, _, name in (path.rpartition(".") for path in tensors)]
    places = [(_home_of(owner, name), name) for owner, name in owners]
    originals = [own.get(name) for own, name in places]
    try:
        for (own, name), tensor in zip(places, tensors.values()):
            own[name] = tensor
        yield
    finally:
        for (own, name), tensor in zip(places, originals):
            own[name] = tensor


def functional_call(module: object, parameter_and_buffer_dicts: Any, args: object = (), kwargs: Any = None) -> object:
    """Calls the module with other tensors in place of its own."""
    given = parameter_and_buffer_dicts
    parts = [seen(part) for part in (given if isinstance(given, list | tuple) else [given])]
    if not isinstance(module, Module) or not all(isinstance(part, dict) for part in parts):
        unsupported("functional_call is supported with a known module and known tensors")
    with _replaced(module, {name: tensor for part in parts for name, tensor in part.items()}):
        return call(module, *(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))


_DERIVED = "func, argnums=0, has_aux=False"

ROWS = [
    Routine("vmap func.vmap", vmap),
    Routine("func.grad", derivative, _DERIVED, order=1, scalar=True),
    Routine("func.jacrev func.jacfwd", derivative, _DERIVED, order=1, scalar=False),
    Routine("func.hessian", derivative, _DERIVED, order=2, scalar=False),
    Routine("func.functional_call nn.utils.stateless.functional_call", functional_call),
    Routine("autograd.functional.jacobian", recorded(jacobian)),
    Routine("autograd.functional.hessian", recorded(hessian)),
]
