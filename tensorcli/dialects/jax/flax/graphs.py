"""NNX's functional side: the state of a module, its transformations, its optimizer and its metrics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import Transformed, made
from tensorcli.dialects.jax.flax.nnx import Module, Param, Rngs, Variable, holds_state, is_graph_node, lend
from tensorcli.dialects.jax.tracing import innermost, mark
from tensorcli.lang.frames import fresh
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import binary, call, get_attribute
from tensorcli.values import Object, Tensor, Unknown, unsupported


class Held(Object):
    """A module that a transformation passes on untouched."""

    _passes_transformations = True

    def __init__(self, node: object) -> None:
        fresh(vars(self))
        self._node = node


class GraphDef(Held):
    """The structure of a module."""


def _state(node: Any, wanted: Callable[[object], bool]) -> Any:
    if isinstance(node, Variable | Tensor):
        return trees.mapped(lambda leaf: leaf, node) if wanted(node) else {}
    if isinstance(node, Unknown):
        raise node.blocks()
    parts = (
        node._layer_parts() if isinstance(node, Module) else node if isinstance(node, dict) else dict(enumerate(node))
    )
    found = {name: _state(part, wanted) for name, part in parts.items() if holds_state(part)}
    return {name: part for name, part in found.items() if type(part) is not dict or part}


def _states(node: object, filters: tuple[Any, ...]) -> list[object]:
    if not isinstance(node, Module) or not all(each is ... or isinstance(each, type) for each in filters):
        unsupported("the state is supported only of a module, and by the types of its variables")
    variables = [leaf for leaf in trees.leaves(node, lambda leaf: isinstance(leaf, Variable)) if is_graph_node(leaf)]
    if len({*map(id, variables)}) < len(variables):
        unsupported("the state of a module that shares a variable is not supported")
    draws = any(_keeps_stream(each) for each in node._layer_nodes({}))

    def first_match(leaf: object) -> int | None:
        return next((n for n, each in enumerate(filters or (...,)) if each is ... or isinstance(leaf, each)), None)

    return [
        Unknown("the state of a random stream is not followed")
        if draws and each in (..., Variable)
        else _state(node, lambda leaf, n=n: first_match(leaf) == n)  # type: ignore[misc]
        for n, each in enumerate(filters or (...,))
    ]


def _keeps_stream(node: object) -> bool:
    own = vars(node)
    drops = "rate" in own or own.get("dropout_rate", 0) != 0
    return (drops and own.get("_layer_has_stream", False)) or any(isinstance(part, Rngs) for part in own.values())


def state(node: object, *filters: object) -> object:
    """Nested dicts of a module's variables, one for each type that is asked for."""
    found = _states(node, filters)
    return tuple(found) if len(found) > 1 else found[0]


def split(node: object, *filters: object) -> object:
    """The module's structure, and then its states."""
    return GraphDef(trees.mapped(lambda leaf: leaf, node)), *_states(node, filters)


def update(node: Any, *states: Any) -> None:
    """Gives a module's variables the values of these states."""
    for given in states:
        if isinstance(node, Variable):
            node.value = given.value if isinstance(given, Variable) else given
        elif isinstance(given, dict):
            for name, part in given.items():
                update(vars(node)[name] if isinstance(node, Module) else node[name], part)
        elif isinstance(node, Module):
            _forget(node, Variable)
        else:
            unsupported("this state is not supported")


def _forget(model: Module, kind: type) -> None:
    for each in model._layer_nodes({}):
        if isinstance(each, kind) and isinstance(each, Variable) and isinstance(x := each.value, Tensor) and x.has_data:
            each.value = made("update", x.shape, x.dtype, x)


def merge(graphdef: object, *states: object) -> object:
    """A new module of that structure, with these states."""
    if not isinstance(graphdef, GraphDef):
        unsupported("merge is supported only on what split gave")
    node = trees.mapped(lambda leaf: leaf, graphdef._node)
    update(node, *states)
    return node


def _held(tree: object) -> Any:
    return trees.mapped(lambda leaf: Held(leaf) if is_graph_node(leaf) else leaf, tree, is_leaf=is_graph_node)


def _freed(tree: object) -> Any:
    return trees.mapped(lambda leaf: leaf._node if type(leaf) is Held else leaf, tree)


def _enter(tree: object, traced: Any) -> None:
    """The modules in `tree` come under the transformation, which traces their variables of this type."""
    modules = [leaf for leaf in trees.leaves(tree, is_graph_node) if isinstance(leaf, Module)]
    for node in (node for module in modules for node in module._layer_nodes({})):
        lend(node)
        if isinstance(node, traced) and isinstance(node.value, Tensor) and (trace := innermost()):
            mark(node.value, [], trace)


def lifted(fun: object = None, *, name: str, **options: object) -> object:
    """As JAX's own, but a module goes in and out as itself."""
    if fun is None:
        return Native(name, lambda fun: lifted(fun, name=name, **options))

    def inside(*given: object, **named: object) -> object:
        given, named = _freed((given, named))
        _enter((given, named), Variable if name == "jit" else ())
        return _held(call(fun, *given, **named))

    def run(*given: object, **named: object) -> object:
        given, named = _held((given, named))
        return _freed(call(transformed, *given, **named))

    transformed = resolve(f"jax.{name}")(Transformed(name, fun, inside), **options)
    return Transformed(name, fun, run)


def gradient(fun: object = None, *, name: str, has_aux: object = False) -> object:
    """As JAX's own. The gradient of a module is the state of its parameters."""
    if fun is None:
        return Native(name, lambda fun: gradient(fun, name=name, has_aux=has_aux))

    def run(first: object, /, *args: object, **kwargs: object) -> object:
        def inside(given: object) -> object:
            _enter(first, Param)
            _enter((args, kwargs), ())
            return call(fun, first if is_module else given, *args, **kwargs)

        is_module = isinstance(first, Module)
        graded = resolve(f"jax.{name}")(Native(name, inside), has_aux=has_aux)
        return call(graded, state(first, Param) if is_module else first)

    return Transformed(name, fun, run)


class Optimizer(Object):
    """`update` changes a module's parameters, which keep their shapes."""

    _passes_transformations = True

    def __init__(self, model: object, tx: object, *, wrt: object) -> None:
        self.tx, self._wrt = tx, wrt
        self.opt_state = call(get_attribute(tx, "init"), state(model, wrt))
        self.step = Variable(made("step", (), "uint32"))

    def update(self, model: object, grads: object) -> None:
        call(get_attribute(self.tx, "update"), grads, self.opt_state, state(model, self._wrt))
        if isinstance(model, Module):
            _forget(model, Param)


class Average(Object):
    """A metric, whose value is a scalar."""

    _passes_transformations = True
    _needs: tuple[str, ...]
    reset = no_effect

    def __init__(self, argname: str = "values") -> None:
        self._needs = (argname,)

    def update(self, **values: object) -> None:
        if not values.keys() >= {*self._needs}:
            unsupported(f"this metric needs {' and '.join(self._needs)}")

    def compute(self) -> object:
        return made("metric", (), "float32")


class Accuracy(Average):
    """The share of rows whose largest logit is at the label."""

    def __init__(self) -> None:
        self._needs = ("logits", "labels")

    def update(self, **values: object) -> None:
        super().update(**values)
        hits = binary("eq", call(get_attribute(values["logits"], "argmax"), -1), values["labels"])
        if getattr(hits, "shape", None) != getattr(values["labels"], "shape", None):
            unsupported("labels that are broadcast against the logits are not supported")


class MultiMetric(Average):
    """Several metrics by name."""

    def __init__(self, **metrics: object) -> None:
        self._metrics = metrics

    def update(self, **values: object) -> None:
        for metric in self._metrics.values():
            call(get_attribute(metric, "update"), **values)

    def compute(self) -> object:
        return {name: call(get_attribute(metric, "compute")) for name, metric in self._metrics.items()}


ROWS: list[Entry] = [
    Routine("nnx.state", state),
    Routine("nnx.split", split),
    Routine("nnx.merge", merge),
    Routine("nnx.update", update),
    *(Routine(f"nnx.{name}", lifted, "f: fun = None, **options", name=name) for name in ("jit", "vmap")),
    *(
        Routine(f"nnx.{name}", gradient, "f: fun = None, *, has_aux=False", name=name)
        for name in ("grad", "value_and_grad")
    ),
    Member("nnx.Optimizer", Optimizer),
    Member("nnx.MultiMetric nnx.metrics.MultiMetric", MultiMetric),
    *(Member(f"nnx.metrics.{kind.__name__}", kind) for kind in (Average, Accuracy)),
]
