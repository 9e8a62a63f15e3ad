"""Metrics: they compare the shapes of targets and predictions, and give a number that is not known."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.sklearn.samples import array_of, common_count, distinct_count
from tensorcli.lang.protocols import length
from tensorcli.shapes import Size, equal, less, shape_text, symbol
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
    if isinstance(y_true, Unknown) or isinstance(y_pred, Unknown):
        return
    wanted, given = array_of(y_true), array_of(y_pred)
    if max(wanted.rank, given.rank) > 2:
        _refuse(wanted, given, "each may have at most 2 axes")
    if columns and equal(_width(wanted), _width(given)) is False:
        _refuse(wanted, given, "they must have as many columns", Clash(_width(wanted), _width(given)))
    if labels_only and less(1, _width(wanted)):
        _refuse(wanted, given, "both must be labels, which argmax(axis=1) gives")


def _score(kind: type | None, columns: bool = True) -> Callable[..., Unknown]:
    def score(y_true: object, y_pred: object = None, *_: object, **options: object) -> Unknown:
        """Targets and predictions have as many samples."""
        _compare(y_true, options.get("y_score") if y_pred is None else y_pred, columns)
        several = options.get("average", "") is None or options.get("output_dict") or "multioutput" in options
        return Unknown("it depends on data", None if several else kind, harmless=True)

    return score


def _confusion_matrix(y_true: object, y_pred: object, labels: object = None, normalize: object = None) -> Tensor:
    """[classes, classes], of the labels that occur."""
    _compare(y_true, y_pred, labels_only=True)
    count: Size = symbol(low=0) if labels is None else length(labels)
    if labels is None and isinstance(y_true, Tensor) and isinstance(y_pred, Tensor) and y_true.has_data:
        if y_pred.data is not None and y_true.data is not None:
            count = len({*y_true.data.flat, *y_pred.data.flat})
        elif y_pred.draws is not None and y_pred.draws.high + 1 == distinct_count(y_true):
            count = distinct_count(y_true)
    return absent((count, count), "float64" if normalize else "int64")


def _curve(y_true: object, y_score: object, **_: object) -> tuple[Tensor, ...]:
    """Three vectors, whose length the data decides."""
    _compare(y_true, y_score, labels_only=True)
    return tuple(absent((symbol(low=0),), "float64") for _ in range(3))


def _class_weights(class_weight: object = None, classes: object = None, y: object = None) -> Tensor:
    """One weight for each class."""
    return absent((length(classes),), "float64")


def _shown(*_: object, **__: object) -> Unknown:
    """Only a number or a picture."""
    return Unknown("it depends on data", harmless=True)


def _paths(names: str) -> str:
    return " ".join(f"metrics.{name}" for name in names.split())


_NUMBERS = (
    "accuracy_score balanced_accuracy_score precision_score recall_score f1_score cohen_kappa_score matthews_corrcoef"
    " mean_squared_error root_mean_squared_error mean_absolute_error mean_absolute_percentage_error r2_score"
    " explained_variance_score"
)

ROWS: list[Entry] = [
    Routine(_paths(_NUMBERS), _score(float)),
    Routine(_paths("roc_auc_score log_loss average_precision_score"), _score(float, columns=False)),
    Routine(_paths("classification_report"), _score(str)),
    Row(_paths("confusion_matrix"), _confusion_matrix),
    Row(_paths("roc_curve precision_recall_curve"), _curve),
    Routine(_paths("auc ConfusionMatrixDisplay RocCurveDisplay precision_recall_fscore_support"), _shown),
    Row("utils.class_weight.compute_class_weight utils.compute_class_weight", _class_weights),
]
