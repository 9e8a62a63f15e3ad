"""jit, grad and their kin."""

from __future__ import annotations

import ast
from functools import partial
from itertools import chain, repeat
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.diagnostics import Label
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import ShapeDtypeStruct, Transformed, as_array, entered, made, parameters_of
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import innermost, traces_of, tracing
from tensorcli.lang.functions import Function
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, listed
from tensorcli.ops.axes import counted
from tensorcli.ops.types import Axes, LoneAxis
from tensorcli.shapes import shape_text
from tensorcli.source import Span
from tensorcli.values import Tensor, Unknown, absent, dtypes, fail, operand, touch, unsupported
from tensorcli.values.open_tensor import OpenTensor


def _require_parameters(fun: Function, places: list[int], names: list[object]) -> None:
    strays = [name for name in names if isinstance(name, str) and name not in fun.parameters and not fun.takes_keywords]
    count = len(fun.positional)
    for stray in (*strays, *(n for n in places if not -count <= n < count and not fun.definition.args.vararg)):
        fail("arguments", f"{fun.name} has no parameter {stray} that could be static", raises="ValueError")


def jit(
    fun: object,
    static_argnums: Axes | None,
    static_argnames: object = None,
    donated: Axes | None = None,
    title: str = "jit",
) -> object:
    """The function sees only the shapes and dtypes of its arguments, but for the static ones.

    >>> jax.jit(lambda x: x.reshape(2, -1))(jnp.arange(6))
    """
    if fun is None:
        return Native(title, lambda fun: jit(fun, static_argnums, static_argnames, donated, title))
    names = [static_argnames] if isinstance(static_argnames, str) else listed(static_argnames or ())
    places, parameters = [*(static_argnums or ())], parameters_of(fun)
    if isinstance(fun, Function) and title == "jit":
        _require_parameters(fun, places, names)
    if static_argnums is None and parameters:
        places = [place for place, name in enumerate(parameters) if name in names]
    elif static_argnames is None and parameters:
        names = [parameters[place] for place in places if -len(parameters) <= place < len(parameters)]

    def run(*args: object, **kwargs: object) -> object:
        def given(value: object, name: str, is_static: bool, may_be_static: bool) -> object:
            is_unhashable = vars(type(value)).get("__hash__", 0) is None or isinstance(value, Tensor)
            if is_static and title == "jit" and is_unhashable:
                message = f"a static argument must be hashable, and this is {described(value)}"
                hints = ["a tuple or a frozen dataclass is, and an array needs no static"]
                fail("argument-type", message, hints=hints, raises="ValueError")
            if may_be_static and parameters is None and not is_static:
                unsupported("which arguments are static is not known for this kind of function")
            if is_static:
                return value
            if value is not None and all(scalar_kind(leaf) in (int, bool) for leaf in trees.leaves(value)):
                trace.settings.append(name)
            return trees.mapped(partial(entered, trace, name=name), value)

        with tracing(title) as trace:
            by_place = [
                given(value, name, n in places or n - len(args) in places, bool(names))
                for n, (value, name) in enumerate(zip(args, chain(parameters or (), repeat(""))))
            ]
            by_name = {name: given(value, name, name in names, bool(places)) for name, value in kwargs.items()}
            result = call(fun, *by_place, **by_name)
        for x in (leaf for leaf in trees.leaves(result) if isinstance(leaf, Tensor)):
            vars(x)["traces"] = traces_of(x)
        if not trace.modules:  # which would keep what was computed here
            trace.loss = f"an array was donated to {title}, or has left it by another way than its result"
        for x in trees.leaves([args[n] for n in donated or () if 0 <= n < len(args) and not innermost()]):
            if isinstance(x, Tensor) and x.dialect is POLICY:
                touch(vars(x))
                vars(x)["traces"] = [trace]
        return trees.mapped(as_array, result)

    return Transformed(title, fun, run)


def _require_floats(tree: object, place: int) -> None:
    for x in trees.leaves(tree):
        if isinstance(x, Tensor) and not dtypes.is_inexact(x.dtype):
            message = f"a gradient is taken with respect to floats, and argument {place} holds {x!r}"
            hints = ["argnums says which argument is meant; it is the first by default"]
            fail("dtype", message, operand(x, f"argument {place}"), hints=hints, raises="TypeError")


def _returned_at(fun: object, has_aux: bool) -> list[Label]:
    if not isinstance(fun, Function):
        return []
    body = fun.definition.body
    node = body if isinstance(body, ast.expr) else body[-1].value if isinstance(body[-1], ast.Return) else None
    node = next(iter(getattr(node, "elts", ())), None) if has_aux else node
    return [Label(Span(fun.source, node), "this is what the function returns")] if node else []


def _require_scalar(value: object, labels: list[Label]) -> None:
    if isinstance(value, OpenTensor | Unknown) and value.kind is None:
        return value.report()
    if not isinstance(x := as_array(value), Tensor):
        hints = ["has_aux=True lets it return a pair, of which the first is the scalar"] * isinstance(x, tuple)
        message = f"grad needs a function that returns a scalar, not {described(x)}"
        fail("not-scalar", message, hints=hints, raises="TypeError")
    named = operand(x, "the result")
    if x.rank:
        hints = ["squeeze its axes of size 1" if x.count == 1 else "reduce it with .sum() or .mean(), or use vmap"]
        message = f"grad needs a function that returns a scalar, and this one returns {shape_text(x.shape)}"
        fail("not-scalar", message, named, labels=labels, hints=hints, raises="TypeError")
    if not dtypes.is_float(x.dtype):
        fail("dtype", f"grad needs a function that returns a float, not {x.dtype}", named, raises="TypeError")
    return None


def _derivative(value: object, x: object) -> object:
    if isinstance(x, Tensor):
        return made("grad", (*getattr(value, "shape", ()), *x.shape), x.dtype, x)
    return x.derived() if isinstance(x, Unknown) else unsupported(f"a gradient for {described(x)} is not supported")


def derivative(fun: object, argnums: Axes, has_aux: bool, kind: str) -> object:
    """The gradient has the shapes of the argument. The function must return a scalar, except for a Jacobian."""

    def run(*args: object, **kwargs: object) -> object:
        if not all(-len(args) <= place < len(args) for place in argnums):
            message = f"argnums reaches {max(argnums)}, and the call has {counted(len(args), 'positional argument')}"
            fail("arguments", message, raises="TypeError")
        given = list(args)
        with tracing("grad", stages=False) as trace:
            for place in argnums:
                given[place] = trees.mapped(partial(entered, trace), args[place])
                _require_floats(given[place], place)
            result: Any = call(fun, *given, **kwargs)
        if has_aux and not isinstance(result, Unknown) and not (isinstance(result, tuple | list) and len(result) == 2):
            message = f"with has_aux the function must return a pair, not {described(result)}"
            fail("unpack", message, raises="TypeError")
        value, extra = (result, None) if not has_aux else (result, result) if isinstance(result, Unknown) else result
        chosen = given[argnums[0]] if isinstance(argnums, LoneAxis) else tuple(given[place] for place in argnums)
        if kind == "jacobian":
            trees.known_leaves(value)
            slopes = trees.mapped(lambda y: trees.mapped(partial(_derivative, as_array(y)), chosen), value)
        else:
            _require_scalar(value, _returned_at(fun, has_aux))
            slopes = trees.mapped(partial(_derivative, None), chosen)
        if kind == "value":
            return ((as_array(value), extra) if has_aux else as_array(value)), slopes
        return (slopes, extra) if has_aux else slopes

    return Transformed("grad", fun, run)


def hessian(fun: object, argnums: Axes) -> object:
    """The shape of the result, and then twice that of the argument."""
    return derivative(derivative(fun, argnums, False, "jacobian"), argnums, False, "jacobian")


def eval_shape(fun: object, *args: object, **kwargs: object) -> object:
    """The shapes and dtypes of what the function returns."""

    def abstract(leaf: Any) -> object:
        return absent(leaf.shape, leaf.dtype.name) if isinstance(leaf, ShapeDtypeStruct) else leaf

    args, kwargs = trees.mapped(abstract, (args, kwargs))
    result = call(jit(fun, None, title="eval_shape"), *args, **kwargs)
    return trees.mapped(lambda x: ShapeDtypeStruct(x.shape, x.dtype) if isinstance(x, Tensor) else x, result)


def custom_derivative(fun: object) -> object:
    """The function itself. The rules for its derivative are not followed."""
    wrapped = Transformed("custom derivative", fun, partial(call, fun))
    wrapped.attributes.update(defjvp=Native("defjvp", lambda rule: rule), defvjp=Native("defvjp", no_effect))
    return wrapped


_JIT = (
    "fun=None, *, static_argnums=None, static_argnames=None, donate_argnums: donated = None, donate_argnames: _ = None,"
    " in_shardings: _ = None, out_shardings: _ = None, device: _ = None, backend: _ = None, inline: _ = False"
)
_GRAD = "fun, argnums=0, has_aux=False"

ROWS: list[Entry] = [
    Routine("jit", jit, _JIT),
    Routine("checkpoint remat", jit, "fun=None, *, static_argnums=None, policy: _ = None", title="checkpoint"),
    Routine("grad", derivative, _GRAD, kind="gradient"),
    Routine("value_and_grad", derivative, _GRAD, kind="value"),
    Routine("jacobian jacfwd jacrev", derivative, _GRAD, kind="jacobian"),
    Routine("hessian", hessian, "fun, argnums=0"),
    Routine("eval_shape", eval_shape),
    Routine("custom_jvp custom_vjp", custom_derivative),
    Member("ShapeDtypeStruct", ShapeDtypeStruct),
]
