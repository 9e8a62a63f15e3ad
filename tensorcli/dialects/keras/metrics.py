"""Metrics. They check shapes, and their results have no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.keras import POLICY, targets
from tensorcli.dialects.keras.arguments import method, no_effect, settings
from tensorcli.dialects.keras.checks import snake_case
from tensorcli.dialects.keras.feeding import sample_count
from tensorcli.dialects.keras.layer import automatic_name
from tensorcli.dialects.keras.losses import LOSSES, Rule, as_float, function_row, named
from tensorcli.dialects.keras.static_shapes import sizes_of
from tensorcli.dialects.keras.versions import KERAS_3, dropped_in_3, follows, only_in
from tensorcli.dialects.keras.weights import new_weight
from tensorcli.lang.protocols import call
from tensorcli.shapes import Shape, equal, product
from tensorcli.values import Object, Tensor, Unknown, absent, current, unsupported
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.settings import doubt_settings

_SETTINGS = (
    "threshold thresholds num_thresholds top_k class_id k from_logits label_smoothing curve summation_method beta"
    " multi_label num_labels precision recall sensitivity specificity num_classes target_class_ids ignore_class"
    " sparse_y_true sparse_y_pred"
)


class Metric(Object):
    name: object = "metric"
    _result_shape: Shape | None = ()
    _dtype = "float32"

    def __init__(self, *given: object, name: object = None, dtype: object = None, **options: object) -> None:
        kind = type(self).__name__
        require_read(kind, options, _SETTINGS)
        doubt_settings(kind, options, options)
        self.name = name or next((part for part in given[:1] if isinstance(part, str)), None)
        self.name = self.name or (automatic_name if kind in _COUNTING.split() or "IoU" in kind else snake_case)(kind)
        self._dtype = settings().floatx if dtype is None else POLICY.to_dtype(dtype)

    @harmless("* name initializer aggregation")
    def add_weight(self, *given: object, shape: object = None, dtype: object = None) -> Tensor:
        shape = next((part for part in given if isinstance(part, list | tuple)), shape)
        dtype = settings().floatx if dtype is None else POLICY.to_dtype(dtype)
        return new_weight("state", () if shape is None else sizes_of(shape), dtype, False)

    add_variable = add_weight

    @harmless("...")
    def update_state(self, *values: Any, **named: Any) -> Any:
        """A plain average takes values of any shape."""
        weights = named.get("sample_weight", values[1] if len(values) == 2 else None)
        shape = getattr(weights, "shape", None) if type(self).__name__ in ("Mean", "Sum") and values else None
        if shape and shape != (getattr(values[0], "shape", None) or ())[: len(shape)]:
            unsupported("weights of another shape than the values are not supported")

    @method()
    def result(self) -> Tensor | Unknown:
        if self._result_shape is None:
            return Unknown(f"the shape of this {type(self).__name__} is not known")
        return absent(self._result_shape, self._dtype)

    reset_state = no_effect

    def reset_states(self) -> None:
        dropped_in_3("a metric's reset_states", "write reset_state")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self.update_state(*args, **kwargs)
        return self.result()

    def get_config(self) -> dict[str, object]:
        return {"name": self.name}


class Comparing(Metric):
    """A metric of targets and predictions."""

    def _rule(self, name: str, y_true: Tensor, y_pred: Tensor, axis: int) -> Shape:
        raise NotImplementedError

    def __init__(self, *given: object, **options: Any) -> None:
        super().__init__(*given, **options)
        thresholds = options.get("thresholds", given[0] if given and "IoU" not in type(self).__name__ else None)
        if isinstance(thresholds, list | tuple) and len(thresholds) > 1 and type(self).__name__ != "AUC":
            self._result_shape = (len(thresholds),)

    @method()
    def update_state(self, y_true: object, y_pred: object, sample_weight: object = None) -> None:
        y_true, y_pred = as_float(y_true), as_float(y_pred)
        if isinstance(y_true, Tensor) and isinstance(y_pred, Tensor):
            current().operations += 1
            if isinstance(sample_weight, Tensor) and sample_weight.rank and sample_weight.shape[0] != 1:
                sample_count((y_pred, None, sample_weight))
            self._rule(snake_case(type(self).__name__), y_true, y_pred, -1)


class FBetaScore(Comparing):
    """Targets and predictions are [batch, classes], and give a score for each class unless `average` is set."""

    def __init__(self, average: object = None, **options: Any) -> None:
        super().__init__(**options)
        self._per_class = average is None
        self._result_shape = None if self._per_class else ()

    def _rule(self, name: str, y_true: Tensor, y_pred: Tensor, axis: int) -> Shape:
        if y_true.rank != 2 or y_pred.rank != 2:
            targets.refuse(name, "both must be [batch, classes]", y_true, y_pred)
        shape = targets.equality(name, y_true, y_pred)
        if self._per_class and self._result_shape != shape[1:]:
            self._result_shape = shape[1:]
        return shape


class IoU(Comparing):
    """Targets and predictions are flattened to labels, of which there must be as many."""

    _one_hot = False

    def __init__(self, *given: object, **options: Any) -> None:
        if len(given) > 2:
            unsupported(f"{type(self).__name__} is not supported with so many arguments")
        super().__init__(**options)
        self._dense = [not options.get(f"sparse_y_{side}", not self._one_hot) for side in ("true", "pred")]

    def _rule(self, name: str, y_true: Tensor, y_pred: Tensor, axis: int) -> Shape:
        wanted, found = (product(y.shape[: y.rank - dense]) for y, dense in zip((y_true, y_pred), self._dense))
        if equal(wanted, found) is False and 1 not in (wanted, found):
            rule = "it needs as many labels from each"
            scores = y_pred.rank > y_true.rank or y_true.shape[-1:] == (1,)
            targets.refuse(name, f"{rule}; for scores, pass sparse_y_pred=False" if scores else rule, y_true, y_pred)
        return ()


class MeanMetricWrapper(Metric):
    def __init__(self, fn: object, name: object = None, dtype: object = None, **options: Any) -> None:
        super().__init__(name=name or getattr(fn, "name", None))
        self._function, self._options = fn, options

    def update_state(self, y_true: object, y_pred: object, sample_weight: object = None) -> None:
        call(self._function, y_true, y_pred, **self._options)


def _top_k(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """There is one target for each row of scores."""
    rows = absent(y_pred.shape[:-1], y_pred.dtype)
    labels = y_true if name.startswith("sparse") else absent(y_true.shape[:-1], y_true.dtype)
    if equal(labels.count, rows.count) is False:
        targets.matching(name, y_true, y_pred)
    return rows.shape


def _binary(name: str, y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Shape:
    """Targets and predictions broadcast. Keras 2 then averages the last axis."""
    shape = targets.equality(name, y_true, y_pred)
    return shape if follows(KERAS_3) else shape[:-1]


def _evened(rule: Rule) -> Rule:
    """Keras 2 evens out a last axis of size 1 for a metric, as all versions do for a loss. Keras 3 does not."""

    def evened(name: str, y_true: Tensor, y_pred: Tensor, axis: int) -> Shape:
        if rule is targets.crossentropy and y_true.rank != y_pred.rank:
            only_in(KERAS_3, lambda: targets.matching(name, y_true, y_pred))
        return rule(name, *targets.same_rank(y_true, y_pred), axis)

    return evened


_FUNCTIONS: list[tuple[str, str, Rule]] = [
    ("binary_accuracy", "BinaryAccuracy", _binary),
    ("categorical_accuracy", "CategoricalAccuracy", targets.best_class),
    ("sparse_categorical_accuracy", "SparseCategoricalAccuracy", targets.best_label),
    ("top_k_categorical_accuracy", "TopKCategoricalAccuracy", _top_k),
    ("sparse_top_k_categorical_accuracy", "SparseTopKCategoricalAccuracy", _top_k),
]
_COUNTING = (
    "AUC Precision Recall TruePositives TrueNegatives FalsePositives FalseNegatives PrecisionAtRecall RecallAtPrecision"
    " SensitivityAtSpecificity SpecificityAtSensitivity BinaryIoU"
)
_CLASSES: list[tuple[str, Rule]] = [
    *((kind, rule) for _, kind, rule in _FUNCTIONS),
    *((kind, _evened(rule)) for _, kind, rule in LOSSES),
    *((kind, targets.counts) for kind in _COUNTING.split()),
    *((kind, targets.equality) for kind in ("Accuracy", "RootMeanSquaredError", "LogCoshError", "R2Score")),
    *((kind, targets.equality) for kind in ("PearsonCorrelation", "ConcordanceCorrelation")),
]


def accuracy_for(y_true: Tensor, y_pred: Tensor) -> str:
    """Which metric "accuracy" means for these shapes."""
    if y_pred.shape[-1:] == (1,):
        return "binary_accuracy"
    sparse = y_true.rank < y_pred.rank or y_true.shape[-1:] == (1,)
    return "sparse_categorical_accuracy" if sparse else "categorical_accuracy"


def get(identifier: object) -> Any:
    """A metric by its name."""
    return named("metrics", identifier) if isinstance(identifier, str) else identifier


ROWS: list[Entry] = [
    *(function_row("metrics", names, rule) for names, _, rule in _FUNCTIONS),
    *(Member(f"metrics.{kind}", type(kind, (Comparing,), {"_rule": staticmethod(rule)})) for kind, rule in _CLASSES),
    *(Member(f"metrics.{kind}", type(kind, (Metric,), {})) for kind in ("Mean", "Sum")),
    *(Member(f"metrics.{kind}", type(kind, (FBetaScore,), {})) for kind in ("F1Score", "FBetaScore")),
    *(
        Member(f"metrics.{kind}", type(kind, (IoU,), {"_one_hot": "OneHot" in kind}))
        for kind in ("IoU", "MeanIoU", "OneHotIoU", "OneHotMeanIoU")
    ),
    Member("Metric metrics.Metric", Metric),
    Member("metrics.MeanMetricWrapper", MeanMetricWrapper),
    Routine("metrics.get", get),
]
