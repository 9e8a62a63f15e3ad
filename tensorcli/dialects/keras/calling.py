"""What happens around a layer's `call`: conversion, building, masks, the trace, and the graph of a functional model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from tensorcli.binding.convert import described
from tensorcli.binding.deferred import Node, attach, is_deferred
from tensorcli.binding.layers import in_dialect, recovered
from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import remember
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import tf
from tensorcli.dialects.keras.static_shapes import map_shapes, static_shapes, unseen_sizes
from tensorcli.dialects.keras.versions import KERAS_2, KERAS_3, OLD, follows, only_in
from tensorcli.dialects.keras.weights import assign_weights
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.lang.frames import seen
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Expr, Shape, Step, equal, shape_text, symbol
from tensorcli.values import (
    DType,
    Failure,
    NotFollowed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    absent,
    current,
    dtypes,
    fail,
    unsupported,
)
from tensorcli.values.costs import mark_as_built
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.trials import can_try, in_each_case
from tensorcli.values.unknown import TensorNeeded, give_up

if TYPE_CHECKING:
    from tensorcli.dialects.keras.layer import Layer

MASK = "_keras_mask"
_KEPT_CALLS = 64


class Phase(Object):
    traced = False  # inside a layer that the program wrote
    nested = False  # inside any layer or model
    training: object = None  # what the enclosing layer was called with


def placeholder(shape: Shape, dtype: DType) -> Tensor:
    """An input of a functional model."""
    with in_dialect(POLICY):
        tensor = absent(shape, dtype, "placeholder")
    tensor.step = Step("Input", current().span, shape, dtype)
    result: Tensor = attach(Node(None, (), {}), tensor)
    return result


def parameters_of(function: object) -> list[str] | None:
    """The parameters of a function or method that the program wrote; None for one of ours."""
    inner = getattr(function, "function", function)
    names: list[str] | None = getattr(inner, "parameters", None) if hasattr(inner, "definition") else None
    return names if names is None or inner is function else names[1:]


def is_plain_data(value: object) -> bool:
    """Whether this is a nested list of numbers or texts, which makes one tensor."""
    while isinstance(value, list | tuple | OpenList) and value:
        value = seen(value.sample if isinstance(value, OpenList) else value[0])
        if isinstance(value, Unknown):
            return value.kind is not None
        if isinstance(value, int | float | str | Expr):
            return True
    return False


def one_tensor(layer: Layer, value: object, rank: int | None = None) -> Tensor:
    """The input of one of our layers. If it is unknown and the layer takes one `rank`, that much is recovered."""
    value = values_of(seen(value))
    if isinstance(value, list | tuple) and len(value) == 1 and not is_plain_data(value):
        value = value[0]
    if isinstance(value, Tensor):
        return converted(layer, value)  # type: ignore[no-any-return]
    if isinstance(value, OpenTensor) or (isinstance(value, Unknown) and rank is None and value.shape is None):
        raise TensorNeeded(value, POLICY)
    if isinstance(value, Unknown):
        return recovered(value, layer._compute_dtype, None if rank is None else unseen_sizes([None] * rank))
    if isinstance(value, list | tuple | dict) and not is_plain_data(value):
        message = f"{layer._layer_label()} takes one tensor, and got {len(value)}"
        fail("argument-type", message, labels=layer._layer_made_at(), raises="ValueError")
    if value is None or hasattr(value, "_sublayers"):
        hints = [] if value is None else ["a layer gives a tensor only when it is called on one"]
        message = f"{layer._layer_label()} takes a tensor, not {described(value)}"
        fail("argument-type", message, hints=hints, raises="ValueError")
    return converted(layer, POLICY.to_tensor(value))  # type: ignore[no-any-return]


def converted(layer: Layer, value: Any) -> Any:
    """An array as a tensor, and any float as the layer's own."""
    if not isinstance(value, Tensor):
        return value
    tensor = POLICY.to_tensor(value)
    if dtypes.is_float(tensor.dtype) and tensor.dtype != layer._compute_dtype and dtypes.is_float(layer._compute_dtype):
        tensor = tf("cast", tensor, layer._compute_dtype).copy()
        tensor.step, tensor.node, tensor.extras = value.step, value.node, value.extras
    if tensor is not value:
        current().converted.append((tensor, value))
    return tensor


def is_unchecked(inputs: object) -> bool:
    """The oldest versions compare a model's declared inputs only with data, not when it is a part of another."""
    return follows(OLD) and (is_deferred(inputs) or current().state(Phase).nested)


def at_build(inputs: object, check: Callable[[], object]) -> None:
    """Makes a check that Keras 3 leaves out while a functional model is built, and makes when the model runs."""
    if is_deferred(inputs) and not current().state(Phase).traced:
        only_in(KERAS_2, check)
    else:
        check()


@contextmanager
def quietly() -> Iterator[None]:
    """For running again what has been run: it prints nothing, and adds no warning and no row to the trace."""
    context = current()
    outer, events, reported = (context.trace, context.operations), len(context.events), set(context.reported)
    muted, context.trace, context.muted = context.muted, None, True
    try:
        yield
    finally:
        context.trace, context.operations, context.reported, context.muted = *outer, reported, muted
        context.events[events:] = [event for event in context.events[events:] if _is_gap(event)]


def _is_gap(event: object) -> bool:
    return getattr(event, "severity", None) == "unsupported"


def mask_of(value: object) -> object:
    return value.extras.get(MASK) if isinstance(value, Tensor) and value.extras else None


def _build(layer: Layer, inputs: object, others: dict[str, object]) -> None:
    names = parameters_of(layer.build) or []
    shapes = [static_shapes(others.get(name.removesuffix("_shape"))) for name in names[1:] if name.endswith("_shape")]
    vars(layer)["_running"] = True
    try:
        layer.build(*([] if parameters_of(layer.build) == [] else [static_shapes(inputs)]), *shapes)
    finally:
        del vars(layer)["_running"]
    layer.built = True
    if layer._first_weights is not None:
        assign_weights(layer, layer._first_weights)


def _run(layer: Layer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if "_layer_span" not in vars(layer) and parameters_of(type(layer).__init__) is not None and followed_everything():
        message = f"the constructor of {type(layer).__name__} must call super().__init__()"
        fail("attribute", message, raises="RuntimeError")
    names = parameters_of(layer.call)
    if not args and kwargs:
        first = next((name for name in (*(names or ())[:1], "inputs", "query") if name in kwargs), next(iter(kwargs)))
        args = (kwargs.pop(first),)
    if not args:
        fail("arguments", f"{layer._layer_label()} needs an input", raises="TypeError")
    if any(isinstance(part, bool) for part in args[1:]):
        problem, hints = "takes only tensors by position", ["name the argument, as in training=True"]
        only_in(KERAS_3, lambda: layer._layer_fail("arguments", problem, hints=hints))
    inputs, *rest = (mapped(lambda leaf: converted(layer, leaf), part) for part in args)
    kwargs = {name: mapped(lambda leaf: converted(layer, leaf), part) for name, part in kwargs.items()}
    inputs = layer._accept(inputs)
    if not layer.built:
        _build(layer, inputs, dict(zip((names or [])[1:], rest)) | kwargs)
    if names is not None and layer._added_losses:
        layer._added_losses = ()
    masks = mapped(mask_of, inputs)
    mask = kwargs.get("mask", masks if any(leaf is not None for leaf in flatten(masks)) else None)
    if names is None and isinstance(given := kwargs.get("mask"), Tensor) and isinstance(inputs, Tensor):
        ends = inputs.shape[: given.rank], inputs.shape[-given.rank :]
        if all(any(n != 1 and equal(n, size) is False for n, size in zip(given.shape, end)) for end in ends):
            unsupported(f"a mask of {shape_text(given.shape)} is not supported for {shape_text(inputs.shape)}")
    phase = current().state(Phase)
    outer, traced, nested = phase.training, phase.traced, phase.nested
    training = outer if kwargs.get("training") is None else kwargs["training"]
    if names is not None:
        open_names = names[1 + len(rest) :]
        if "training" in open_names and (training is not None or "training" not in _defaults(layer.call)):
            kwargs["training"] = training
        elif "training" not in names:
            kwargs.pop("training", None)
        if "mask" in open_names and mask is not None:
            kwargs["mask"] = mask
    vars(phase).update(training=training, traced=traced or names is not None, nested=True)
    try:
        result = layer.call(inputs, *rest, **kwargs)
    finally:
        vars(phase).update(training=outer, traced=traced, nested=nested)
    if names is None or mask is not None or parameters_of(layer.compute_mask):
        result = _finished(layer, inputs, result, mask, own=names is None and not layer._sublayers())
    return result


def _defaults(function: Any) -> dict[str, object]:
    return dict(getattr(getattr(function, "function", function), "defaults", {}))


def _finished(layer: Layer, inputs: object, result: Any, mask: Any, own: bool) -> Any:
    """The result with its mask. That of one of our `own` layers is a new step, even if it is the input."""
    if layer.supports_masking or parameters_of(layer.compute_mask):
        mask = layer.compute_mask(inputs, mask)
    elif own:
        mask = None
    else:
        return result
    masks = [leaf for leaf in flatten(mask) if isinstance(leaf, Tensor)]

    def finish(value: object) -> object:
        if not isinstance(value, Tensor):
            return value
        twin: Tensor = value.copy()
        if own:
            twin.step = twin.node = twin.literal = None
        fits = masks and masks[0].rank < value.rank
        twin.extras = {MASK: masks[0]} if fits else None
        return twin

    return mapped(finish, result)


def _with_keras_shape(value: object) -> object:
    if isinstance(value, Tensor):
        value.extras = {**(value.extras or {}), "_keras_shape": static_shapes(value)}
    return value


def _in_each_case(layer: Layer, args: tuple[Any, ...], kwargs: dict[str, Any], stopped: NotFollowed) -> object:
    def run(*given: object, **named: object) -> object:
        result = _run(layer, given, named)
        remember(type(layer).__name__, (given, named), result)
        return result

    was_built = layer.built
    result = in_each_case(run, *args, kwargs=kwargs, stopped=stopped)
    for weight in () if was_built else layer._weights(True, False):
        if isinstance(weight, Tensor):  # made for one of the cases, whose sizes say nothing of the others
            weight.shape = tuple(size if isinstance(size, int) else symbol(low=0) for size in weight.shape)
    return result


def _as_declared(layer: Layer, args: tuple[Any, ...], result: object) -> object:
    """Keras 3 builds a model on what a layer's own `compute_output_shape` says, even if its `call` disagrees."""
    if len(parameters_of(layer.compute_output_shape) or ()) != len(args) or not args or not follows(KERAS_3):
        return result
    if not all(isinstance(leaf, Tensor) for leaf in flatten([args, result])):
        return result
    with suppress(Failure), quietly():
        declared = map_shapes(items_of, layer.compute_output_shape(*map(static_shapes, args)))
        sizes = flatten(declared), flatten(map_shapes(items_of, static_shapes(result)))
        if len(sizes[0]) == len(sizes[1]) and all(a is None or b is None or a == b for a, b in zip(*sizes)):
            return result
    return give_up(NotFollowed(f"the compute_output_shape of {layer._layer_label()} does not agree with its call"))


def call_layer(layer: Layer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    context, kind = current(), type(layer).__name__
    conversions, traced = len(context.converted), len(context.trace or ())

    def run() -> Any:
        try:
            result = _run(layer, args, dict(kwargs))
        except NotFollowed as stopped:
            if not can_try(stopped) or is_deferred((args, kwargs)) or parameters_of(layer.call):
                return give_up(stopped)
            return _in_each_case(layer, args, kwargs, stopped)
        trace, context.trace = context.trace, None
        remember(kind, (args, kwargs), result)
        context.trace = trace
        return result

    try:
        with in_dialect(POLICY):
            result = layer._layer_traced(kind, run)
    finally:
        del context.converted[conversions:]
    if is_deferred((args, kwargs)):
        mark_as_built(traced)
        result = _as_declared(layer, args, result)
        node = Node(layer, args, kwargs)
        result = attach(node, result)
        result = mapped(_with_keras_shape, result)
        if len(layer._calls) < _KEPT_CALLS:
            layer._calls += ((node, result),)
    if layer._output_shapes is None:
        layer._output_shapes = static_shapes(result)
    return result
