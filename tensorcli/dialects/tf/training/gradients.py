"""Gradients. Each has the shape of what it is taken for; their values are never computed."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.dependence import CREATORS, WITHOUT_GRADIENT, is_cut_off, steps_behind
from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import remember
from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.api import as_tensor, followed_everything, tf
from tensorcli.dialects.tf.graph.recording import Unfinished, deferred_call, is_building
from tensorcli.dialects.tf.graph.subgraphs import like
from tensorcli.dialects.tf.graph.variables import is_variable
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import binary
from tensorcli.shapes import Shape
from tensorcli.shapes.origins import step_serials
from tensorcli.values import Failure, Object, OpenList, Tensor, Unknown, current, dtypes, fail, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import values_in


def _is_float(value: object) -> bool:
    dtype = getattr(value, "dtype", None)
    return dtype is None or dtypes.is_inexact(dtype)


def reached_from(targets: object) -> set[int] | None:
    """The ids of the nodes that a gradient reaches, or None if part of the graph is not known."""
    reached: set[int] = set()
    pending = list(values_in(targets))
    if not followed_everything() or "keras" in usage().words:
        return None
    while pending:
        value = pending.pop()
        if value.node is not None and id(value.node) not in reached and _is_float(value):
            reached.add(id(value.node))
            if getattr(value.node.function, "name", None) not in WITHOUT_GRADIENT:
                pending += value.node.inputs()
    return reached


def _gradient_of(source: Any, lead: Shape = (), after: object = ()) -> Any:
    if isinstance(source, Unknown):
        return like(source)
    gradient = like(source, (*lead, *source.shape), "unknown")
    gradient.step = None
    remember("gradient", (source, after), gradient)
    return gradient


def _refuse_misfit_transposes(reached: set[int]) -> None:
    """A transposed convolution believes its output_shape, until its gradient is built and does not fit its input."""
    for node, found in current().state(Unfinished).nodes:
        transposed = getattr(node.function, "name", "").endswith("_transpose")
        if found is not None and found.code == "window-size" and transposed and id(node) in reached:
            found.built_at, found.span, found.stack = found.span, current().span, list(current().stack)
            raise Failure(found, "ValueError")


def gradients(ys: object, xs: object) -> Any:
    """For each of `xs`, a tensor of its shape, or None if `ys` does not depend on it."""
    sources = flatten(xs)
    if isinstance(xs, Unknown | OpenList) and getattr(xs, "node", None) is None:
        return Unknown("the tensors to differentiate by are not known")
    reached = reached_from(ys) if is_building() else None
    _refuse_misfit_transposes(reached or set())
    linked = [x for x in sources if reached is None or (x.node is not None and id(x.node) in reached)]
    found = [_gradient_of(x) for x in linked]
    if is_building():
        found = deferred_call(lambda _, values: [_gradient_of(x) for x in values], found, flatten(ys), linked)
    by_source = dict(zip(map(id, linked), found))
    return [by_source.get(id(x)) for x in sources]


def graph_gradients(ys: object, xs: object) -> Any:
    """For each of `xs`, a tensor of its shape, or None if `ys` does not depend on it."""
    if not is_building() and not current().calculator and "function" not in usage().called:
        unsupported("tf.gradients works only in a graph", "in eager execution, use tf.GradientTape")
    return gradients(ys, xs)


def _is_gathered(target: object, source: Tensor) -> bool:
    lookups = (step for step in steps_behind(target) if step and step.op in ("gather", "embedding_lookup"))
    return any(step.parents[:1] == (source.step,) for step in lookups)


def global_norm(t_list: object) -> Any:
    """The norm of all these tensors together."""
    if isinstance(t_list, Unknown | OpenList):
        return as_tensor(Unknown("the tensors are not known", float))
    return tf.sqrt(tf.add_n([tf.reduce_sum(tf.square(t)) for t in flatten(t_list) if t is not None]))


def clip_by_global_norm(t_list: object, clip_norm: object, use_norm: object = None) -> object:
    """The tensors, scaled together so that their joint norm is at most `clip_norm`, and that norm as it was."""
    norm = global_norm(t_list) if use_norm is None else use_norm
    if isinstance(t_list, Unknown | OpenList):
        return t_list, norm
    limit = tf.cast(clip_norm, getattr(norm, "dtype", None) or "float32")
    scale = binary("truediv", limit, tf.maximum(norm, limit))
    return [None if tensor is None else tf.multiply(tensor, scale) for tensor in flatten(t_list)], norm


class GradientTape(Object):
    def __init__(self, persistent: object = False, watch_accessed_variables: object = True) -> None:
        self._persistent, self._watches_variables = persistent, watch_accessed_variables
        self._used = False
        self._watched: list[object] = fresh([])
        self._closed_at: int | None = None

    def __enter__(self) -> GradientTape:
        self._closed_at = None
        return self

    def __exit__(self, *_: object) -> None:
        self._closed_at = next(step_serials)

    def _missed(self, target: object) -> bool:
        """Whether `target` was computed after the tape had stopped recording."""
        step = target.step if isinstance(target, Tensor) else None
        return bool(step and step.parents and isinstance(self._closed_at, int) and step.serial > self._closed_at)

    def watch(self, tensor: object) -> None:
        if any(isinstance(x, Tensor) and x.dialect.traits.plain_arrays for x in flatten(tensor)):
            fail(
                "argument-type", "a tape watches only tensors and variables, and this is an array", raises="ValueError"
            )
        touch(self._watched)
        self._watched += flatten(tensor)

    def _each(self, target: object, sources: object, lead: Shape, zeros: bool) -> Any:
        if self._used and not self._persistent:
            hints = ["tf.GradientTape(persistent=True) gives any number"]
            fail("value", "this tape has given its one gradient already", hints=hints, raises="RuntimeError")
        self._used = True

        def gradient(source: Any) -> object:
            if isinstance(source, OpenList):
                return OpenList(source._count, gradient(source.sample))
            if not isinstance(source, Tensor | Unknown):
                fail("argument-type", "a gradient is taken for tensors and variables only", raises="TypeError")
            if not zeros and (self._missed(target) or not self._is_tracked(source)):
                return None
            if not zeros and isinstance(source, Tensor) and is_cut_off(target, source):
                return Unknown("the result does not seem to depend on this tensor, so its gradient may be None")
            if not lead and isinstance(source, Tensor) and _is_gathered(target, source):
                return Unknown("the gradient of a lookup is an IndexedSlices", shape=source.shape)
            return _gradient_of(source, lead, target)

        return mapped(gradient, sources)

    def _is_tracked(self, source: Any) -> bool:
        if isinstance(source, Unknown) or any(source is watched for watched in self._watched):
            return _is_float(source)
        if is_variable(source):
            return _is_float(source) and source.extras["trainable"] is not False and bool(self._watches_variables)
        return _is_float(source) and (
            source.step is None or bool(source.step.parents) or source.step.op not in CREATORS
        )

    def gradient(
        self, target: object, sources: object, output_gradients: object = None, unconnected_gradients: object = "none"
    ) -> Any:
        return self._each(target, sources, (), unconnected_gradients != "none")

    @harmless("* parallel_iterations experimental_use_pfor")
    def jacobian(self, target: Tensor, sources: object) -> Any:
        return self._each(target, sources, target.shape, False)

    @harmless("* parallel_iterations experimental_use_pfor")
    def batch_jacobian(self, target: Tensor, source: Tensor) -> Any:
        return self._each(target, like(source, source.shape[1:]), target.shape, True)


ROWS = [
    Member("GradientTape", GradientTape),
    Routine(
        "gradients",
        graph_gradients,
        "ys, xs, grad_ys: _ = None, name: _ = None, colocate_gradients_with_ops: _ = False, gate_gradients: _ = False,"
        " aggregation_method: _ = None, stop_gradients: _ = None",
    ),
    Routine("linalg.global_norm compat.v1.global_norm", global_norm),
    Routine("clip_by_global_norm", clip_by_global_norm),
]
