"""Metrics: they compare the shapes of targets and predictions, and give a number that is not known."""

from __future__ import annotations

from typing import NoReturn

from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.models import array, dropped, ignored
from tensorcli.dialects.companions.pandas.cells import has_gaps
from tensorcli.dialects.companions.sklearn.samples import array_of, common_count, distinct_count, require_labels
from tensorcli.lang.protocols import length
from tensorcli.shapes import Size, equal, larger, less, shape_text, symbol
from tensorcli.values import Tensor, Unknown, absent, fail, operand


def _refuse(y_true: Tensor, y_pred: Tensor, rule: str, clash: Clash | None = None) -> NoReturn:
    wanted, given = operand(y_true, "the targets"), operand(y_pred, "the predictions")
    message = f"{wanted.name} is {shape_text(y_true.shape)} and {given.name} is {shape_text(y_pred.shape)}: {rule}"
    figure = Comparison(wanted, given, [1] * (y_true.rank == y_pred.rank == 2), rule)
    fail("loss-shape", message, wanted, given, figure=figure, clash=clash, raises="ValueError")


def _width(y: Tensor) -> Size:
    return y.shape[1] if y.rank > 1 else 1


def _compare(y_true: object, y_pred: object, columns: bool = True, labels_only: bool = False) -> None:
    common_count([y_true, y_pred])
    if has_gaps(y_true) or has_gaps(y_pred):
        Unknown("a metric refuses NaN, which this data may hold").report()
    if any(isinstance(y, Unknown) and y.shape is None for y in (y_true, y_pred)):
        return
    wanted, given = array_of(y_true), array_of(y_pred)
    if max(wanted.rank, given.rank) > 2:
        _refuse(wanted, given, "each may have at most 2 axes")
    if columns and equal(_width(wanted), _width(given)) is False:
        _refuse(wanted, given, "they must have as many columns", Clash(_width(wanted), _width(given)))
    if labels_only and less(1, _width(wanted)):
        _refuse(wanted, given, "both must be labels, which argmax(axis=1) gives")


def _error(y_true: object, y_pred: object, squared: object) -> Unknown:
    """Targets and predictions have one shape, but for a last axis of 1."""
    if squared is not None:
        dropped("squared=", "scikit-learn")
    _compare(y_true, y_pred)
    return Unknown("it depends on data", float, harmless=True)


def _agreement(
    y_true: object, y_pred: object, average: object = "micro", *, positive: object = 1, kind: type | None = float
) -> Unknown:
    """Targets and predictions are classes of as many samples."""
    _compare(y_true, y_pred)
    for labels in (y_true, y_pred):
        if isinstance(labels := array_of(labels) if type(labels) is list else labels, Tensor):
            require_labels(labels)
            if average == "binary" and labels.dtype == "string" and positive == 1:
                fail("value", "classes that are texts need a pos_label=, or an average=", raises="ValueError")
            if average == "binary" and labels.has_data and less(2, distinct_count(labels)):
                fail("value", "more than two classes need an average=, such as 'macro'", raises="ValueError")
    return Unknown("it depends on data", None if average is None else kind, harmless=True)


def _report(y_true: object, y_pred: object, labels: object, target_names: object) -> Unknown:
    """Targets and predictions are classes of as many samples, and each class has one name."""
    report = _agreement(y_true, y_pred, kind=None)
    classes = distinct_count(y_true) if isinstance(y_true, Tensor) and y_true.rank == 1 else 0
    if labels is None and isinstance(target_names, list) and less(len(target_names), classes):
        fail("value", f"there are {classes} classes, and {len(target_names)} target_names", raises="ValueError")
    if labels is None and isinstance(target_names, list) and classes:
        occurring = _confusion_matrix(y_true, y_pred).shape[0]
        if less(occurring, len(target_names)):
            fail(
                "value",
                f"{occurring} classes occur, and there are {len(target_names)} target_names",
                raises="ValueError",
            )
    return report


def _require_two_classes(y: object) -> None:
    if isinstance(y, Tensor):
        require_labels(y)
    if isinstance(y, Tensor) and y.rank == 1 and less(2, classes := distinct_count(y)):
        given = operand(y, "the targets")
        fail("value", f"this metric is for two classes, and {given.name} has {classes}", given, raises="ValueError")


def _ranking(y_true: object, y_score: object, multi_class: object = "any") -> Unknown:
    """Targets and scores have as many samples."""
    _compare(y_true, y_score, columns=multi_class == "raise")
    if multi_class == "raise":
        _require_two_classes(y_true)
    elif len(getattr(y_score, "shape", None) or ()) == 2 and isinstance(y_true, Tensor | list):
        labels, columns = array_of(y_true), array_of(y_score).shape[1]
        if labels.rank == 1 and less(larger(columns, 2), distinct_count(labels)):
            _refuse(labels, array_of(y_score), "each class needs a column")
    return Unknown("it depends on data", float, harmless=True)


def _confusion_matrix(y_true: object, y_pred: object, *, labels: object = None, normalize: object = None) -> Tensor:
    """[classes, classes], of the labels that occur."""
    _compare(y_true, y_pred, labels_only=True)
    _agreement(y_true, y_pred)
    count: Size = symbol(low=0) if labels is None else length(labels)
    if labels is None and isinstance(y_true, Tensor) and isinstance(y_pred, Tensor) and y_true.has_data:
        if y_pred.data is not None and y_true.data is not None:
            count = len({*y_true.data.flat, *y_pred.data.flat})
        elif (
            y_pred.draws is not None
            and y_true.data is not None
            and y_true.data.min() == 0
            and y_pred.draws.high + 1 == distinct_count(y_true)
        ):
            count = distinct_count(y_true)
    return absent((count, count), "float64" if normalize else "int64")


def _curve(y_true: object, y_score: object, pos_label: object, *, shorter: int) -> tuple[object, ...]:
    """Three vectors, whose length the data decides."""
    _compare(y_true, y_score, labels_only=True)
    if pos_label is None:
        _require_two_classes(y_true)
    count = symbol()
    return (
        array((count,), "float64"),
        array((count,), "float64"),
        Unknown("it depends on data", shape=(count - shorter,)),
    )


def _class_weights(class_weight: object = None, *, classes: object = None, y: object = None) -> Tensor:
    """One weight for each class."""
    return absent((length(classes),), "float64")


def _area(x: object, y: object) -> Unknown:
    """The area under a curve."""
    common_count([x, y])
    return Unknown("it depends on data", float, harmless=True)


def _display(confusion_matrix: object, display_labels: object = None) -> Unknown:
    """Only a picture."""
    return Unknown("nothing is drawn", harmless=True)


def _paths(names: str) -> str:
    return " ".join(f"metrics.{name}" for name in names.split())


_ERRORS = (
    "mean_squared_error root_mean_squared_error mean_absolute_error mean_absolute_percentage_error r2_score"
    " explained_variance_score"
)
_PAIR = "y_true, y_pred, *, sample_weight: _ = None"

ROWS: list[Entry] = [
    Routine(_paths(_ERRORS), _error, f"{_PAIR}, squared=None"),
    Routine(_paths("accuracy_score balanced_accuracy_score matthews_corrcoef"), _agreement, _PAIR),
    Routine(_paths("cohen_kappa_score"), _agreement, "y1: y_true, y2: y_pred, weights: _ = None"),
    Routine(
        _paths("precision_score recall_score f1_score"),
        _agreement,
        f"{_PAIR}, average='binary', pos_label: positive = 1, {ignored('labels zero_division')}",
    ),
    Routine(
        _paths("classification_report"),
        _report,
        f"{_PAIR}, labels=None, target_names=None, {ignored('digits output_dict zero_division')}",
    ),
    Routine(_paths("roc_auc_score"), _ranking, "y_true, y_score, *, average='macro', multi_class='raise'"),
    Routine(
        _paths("log_loss"), _ranking, "y_true, y_pred: y_score = None, *, y_proba: y_score = None, labels: _ = None"
    ),
    Routine(_paths("average_precision_score"), _ranking, "y_true, y_score"),
    Row(_paths("confusion_matrix"), _confusion_matrix),
    Routine(_paths("roc_curve"), _curve, "y_true, y_score, *, pos_label=None", shorter=0),
    Routine(_paths("precision_recall_curve"), _curve, "y_true, y_score, *, pos_label=None", shorter=1),
    Routine(_paths("auc"), _area),
    Routine(_paths("ConfusionMatrixDisplay"), _display),
    Row("utils.class_weight.compute_class_weight utils.compute_class_weight", _class_weights),
]
