"""Losses, as functions and as classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.deferred import Node, attach, is_deferred
from tensorcli.binding.layers import recovered
from tensorcli.binding.operation import Op, remember
from tensorcli.binding.registry import library
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.dialects.keras import POLICY, targets
from tensorcli.dialects.keras.arguments import method, settings
from tensorcli.dialects.keras.checks import snake_case
from tensorcli.dialects.keras.versions import KERAS_2_2, KERAS_3, follows
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape
from tensorcli.values import Object, Tensor, Unknown, absent, current, dtypes, fail, unsupported, warn
from tensorcli.values.arguments import require_read
from tensorcli.values.calls import nearest
from tensorcli.values.settings import doubt_settings

Rule = Callable[[str, Tensor, Tensor, int], Shape]

_SETTINGS = "from_logits label_smoothing delta alpha beta gamma apply_class_balancing threshold k"

# The function's names, its class, and its rule.
LOSSES: list[tuple[str, str, Rule]] = [
    ("mean_squared_error mse MSE", "MeanSquaredError", targets.distance),
    ("mean_absolute_error mae MAE", "MeanAbsoluteError", targets.distance),
    ("mean_absolute_percentage_error mape MAPE", "MeanAbsolutePercentageError", targets.distance),
    ("mean_squared_logarithmic_error msle MSLE", "MeanSquaredLogarithmicError", targets.distance),
    ("huber huber_loss", "Huber", targets.distance),
    ("log_cosh logcosh", "LogCosh", targets.distance),
    ("cosine_similarity cosine_proximity cosine", "CosineSimilarity", targets.distance),
    ("hinge", "Hinge", targets.margin),
    ("squared_hinge", "SquaredHinge", targets.margin),
    ("categorical_hinge", "CategoricalHinge", targets.margin),
    ("poisson", "Poisson", targets.margin),
    ("kl_divergence kld KLD kullback_leibler_divergence", "KLDivergence", targets.margin),
    ("binary_crossentropy bce BCE", "BinaryCrossentropy", targets.crossentropy),
    ("binary_focal_crossentropy", "BinaryFocalCrossentropy", targets.crossentropy),
    ("categorical_crossentropy", "CategoricalCrossentropy", targets.crossentropy),
    ("categorical_focal_crossentropy", "CategoricalFocalCrossentropy", targets.crossentropy),
    ("sparse_categorical_crossentropy", "SparseCategoricalCrossentropy", targets.sparse_crossentropy),
    ("dice", "Dice", lambda *given: targets.margin(*given)[:0]),
    ("tversky", "Tversky", lambda *given: targets.margin(*given)[:0]),
]


def per_sample(y_true: Tensor, y_pred: Tensor, axis: int, title: str, rule: Rule) -> Tensor:
    """Compares targets with predictions, and reduces their last axis."""
    dtype = y_pred.dtype if dtypes.is_float(y_pred.dtype) else settings().floatx
    return absent(rule(title, y_true, y_pred, axis), dtype, y_pred.storage.absence or "unknown")


def function_row(namespaces: str, names: str, rule: Rule) -> Row:
    paths = " ".join(f"{namespace}.{name}" for namespace in namespaces.split() for name in names.split())

    def function(y_true: Tensor, y_pred: Tensor, *more: object, axis: Axes | None = None, **options: object) -> Tensor:
        require_read(names.split()[0], options, f"{_SETTINGS} ignore_class")
        if len(more) > 1 or (more and "cosine" in names):
            unsupported(f"{names.split()[0]} is not supported with so many arguments")
        if axis is not None and (len(axis) != 1 or names in ("dice", "tversky")):
            whole = absent(targets.stretched(names, y_true, y_pred), y_pred.dtype)
            return absent([n for at, n in enumerate(whole.shape) if at not in axes_of(whole, axis)], whole.dtype)
        if options.get("ignore_class") is not None:
            y_true = absent(y_true.shape, y_true.dtype)
        return per_sample(y_true, y_pred, axis=axis[0] if axis else -1, title=names.split()[0], rule=rule)

    function.__doc__ = rule.__doc__
    return Row(paths, function)


def built_in_name(loss: object) -> str | None:
    """The main name of one of Keras's own losses."""
    function = loss.fn if isinstance(loss, Wrapped) else loss
    if isinstance(function, Op) and function.title.startswith(("keras.losses.", "keras.metrics.")):
        return function.row.names.split()[0].rpartition(".")[2]
    return None


def as_float(value: object) -> Any:
    """Targets or predictions as a loss gets them."""
    if isinstance(value, dict) or (isinstance(value, list | tuple) and any(isinstance(x, Tensor) for x in value[:1])):
        return value
    tensor = recovered(value, settings().floatx) if isinstance(value, Unknown) else POLICY.to_tensor(value)
    if tensor.dtype not in (settings().floatx, "string"):
        tensor = targets.reshaped(tensor, tensor.shape)
        tensor.dtype = settings().floatx
    current().converted.append((tensor, value))
    return tensor


def weighted(values: Tensor, sample_weight: object) -> Shape:
    if sample_weight is None or isinstance(sample_weight, Unknown):
        return values.shape
    values, weights = targets.same_rank(values, POLICY.to_tensor(sample_weight))
    if weights.rank < values.rank and not follows(KERAS_3):
        weights = absent(weights.shape + (1,) * (values.rank - weights.rank), weights.dtype)
    return broadcast(values, weights, roles=("the losses", "sample_weight"))


class Loss(Object):
    reduction: object = "sum_over_batch_size"
    name: object = "loss"

    def __init__(self, *, name: object = None, reduction: object = "sum_over_batch_size") -> None:
        self.name, self.reduction = name or snake_case(type(self).__name__), reduction

    def call(self, y_true: Any, y_pred: Any) -> Any:
        fail("arguments", f"{type(self).__name__} has no call method", raises="NotImplementedError")

    @method()
    def __call__(self, y_true: object, y_pred: object, sample_weight: object = None) -> Any:
        values = self.call(as_float(y_true), as_float(y_pred))
        if isinstance(values, Unknown) and self.reduction in (None, "none"):
            return values
        shape = weighted(values, sample_weight) if isinstance(values, Tensor) else ()
        result = absent(shape if self.reduction in (None, "none") else (), settings().floatx)
        remember(str(self.name), (y_true, y_pred), result)
        if is_deferred((y_true, y_pred)):
            return attach(Node(self, (y_true, y_pred, sample_weight), {}), result)
        return result

    def get_config(self) -> dict[str, object]:
        return {"name": self.name, "reduction": self.reduction}


class Wrapped(Loss):
    """A loss that is a function."""

    _function = ""

    def __init__(self, *given: object, fn: object = None, **options: Any) -> None:
        require_read(type(self).__name__, options, f"{_SETTINGS} axis ignore_class name reduction")
        doubt_settings(type(self).__name__, options, _SETTINGS.split())
        # The settings that come before `reduction` differ for each loss, and none of them is a text.
        reduction = next((part for part in given if isinstance(part, str | None)), "sum_over_batch_size")
        super().__init__(name=options.get("name"), reduction=options.get("reduction", reduction))
        if given and isinstance(given[0], Tensor):
            hints = [f"write {type(self).__name__}()(y_true, y_pred)"]
            say = warn if "Crossentropy" in type(self).__name__ else fail  # these take the tensors for settings
            say("argument-type", f"{type(self).__name__} is a class, and takes no tensors", hints=hints)
        self.fn = library("keras").find(f"losses.{self._function}") if fn is None else fn
        self._options = {name: options[name] for name in ("axis", "ignore_class") if options.get(name) is not None}

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if isinstance(y_true, Tensor) and isinstance(y_pred, Tensor) and not follows(KERAS_2_2):
            y_true, y_pred = targets.same_rank(y_true, y_pred)
        if isinstance(self.fn, Op):
            context = current()
            outer, context.in_op = context.in_op, True
            try:
                return self.fn(y_true, y_pred, **self._options)
            finally:
                context.in_op = outer
        return call(self.fn, y_true, y_pred)


def named(namespace: str, name: str) -> Any:
    """The loss or metric that a string stands for."""
    found = library("keras").find(f"{namespace}.{name}") if name.isidentifier() else None
    if found is None:
        hints = nearest(name, library("keras").children(namespace))
        unsupported(f"{name!r} is not one of the {namespace} that are supported", *hints)
    return found() if isinstance(found, type) else found


def get(identifier: object) -> Any:
    """A loss by its name. Keras 3 also takes its class."""
    if isinstance(identifier, type) and follows(KERAS_3):
        return call(identifier)
    return named("losses", identifier) if isinstance(identifier, str) else identifier


class Reduction(Object):
    AUTO, NONE, SUM, SUM_OVER_BATCH_SIZE = "auto", "none", "sum", "sum_over_batch_size"


def _backend_form(name: str, rule: Rule) -> Row:
    def function(target: Tensor, output: Tensor, from_logits: object = False, axis: int = -1) -> Tensor:
        return per_sample(target, output, axis=axis, title=name, rule=rule)

    function.__doc__ = rule.__doc__
    return Row(f"backend.{name} ops.{name} ops.nn.{name}", function)


ROWS: list[Entry] = [
    *(function_row("losses metrics", names, rule) for names, _, rule in LOSSES),
    *(Member(f"losses.{kind}", type(kind, (Wrapped,), {"_function": names.split()[0]})) for names, kind, _ in LOSSES),
    _backend_form("binary_crossentropy", targets.equality),
    _backend_form("categorical_crossentropy", targets.crossentropy),
    _backend_form("sparse_categorical_crossentropy", targets.sparse_crossentropy),
    Member("Loss losses.Loss", Loss),
    Member("losses.Reduction", Reduction),
    Routine("losses.get", get),
]
