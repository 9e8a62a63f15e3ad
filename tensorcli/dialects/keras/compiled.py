"""What `compile` sets up: a loss and some metrics for each of a model's outputs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensorcli.binding.deferred import detached
from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import Op
from tensorcli.dialects.keras import losses, metrics, targets
from tensorcli.dialects.keras.arguments import settings
from tensorcli.dialects.keras.calling import parameters_of, placeholder
from tensorcli.dialects.keras.graph import name_of
from tensorcli.dialects.keras.inputs import in_order
from tensorcli.dialects.keras.static_shapes import sizes_of
from tensorcli.dialects.keras.versions import KERAS_3, OLD, TF_2, follows, only_in, refused_by_all
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import counted
from tensorcli.values import Failure, Object, Tensor, Unknown, absent, current, fail, operand
from tensorcli.values.arguments import harmless


def _title(metric: object) -> str:
    return metric if isinstance(metric, str) else str(getattr(metric, "name", "metric"))


class Compiled(Object):
    """`outputs` are the model's own output tensors, if it is functional: they have the names."""

    def __init__(self, loss: object, measures: object, outputs: object) -> None:
        self._loss, self._metrics, self._outputs = loss, measures or [], outputs
        self._names: list[str] = []  # of the values that `evaluate` gives after the total loss
        if loss is not None and outputs is not None and follows(OLD):
            self._build()

    def _build(self) -> None:
        """Calls the program's own losses on the model's outputs, as Keras 2 does when it compiles."""
        outputs = flatten(self._outputs)
        for loss, y_pred in zip(self._loss_of_each(self._output_names(self._outputs)), outputs):
            if parameters_of(loss) is not None and isinstance(y_pred, Tensor):
                call(loss, placeholder(sizes_of([None] * y_pred.rank), y_pred.dtype), y_pred)

    def build_on(self, y_true: object) -> None:
        """Keras 2 builds its losses on `target_tensors` when it compiles, without comparing their shapes first."""
        for _name, loss, wanted, found in self._pairs(y_true, self._outputs):
            if loss is not None and isinstance(wanted, Tensor) and isinstance(found, Tensor):
                call(_as_object(losses.get(loss)), wanted, detached(found))

    def _functions(self) -> list[object]:
        """What computes each loss and metric."""
        return [getattr(each, "call", each) for each in flatten([self._loss, self._metrics])]

    def _has_plain_names(self) -> bool:
        """Whether the later versions log exactly `_names`."""
        given = flatten(self._metrics)
        distinct = all(isinstance(each, str) for each in given) and len({*given}) == len(given)
        return distinct and isinstance(self._outputs, Tensor)

    def _output_names(self, y_pred: object) -> list[str]:
        if isinstance(y_pred, dict):
            return sorted(y_pred, key=str)
        declared = flatten(self._outputs)
        count = len(flatten(y_pred))
        return [name_of(declared[n] if len(declared) == count else None, f"output_{n + 1}") for n in range(count)]

    def _loss_of_each(self, names: list[str]) -> list[Any]:
        loss = self._loss
        if isinstance(loss, dict):
            stray = [key for key in loss if key not in names]
            if stray and len(loss) == len(names) and any(name[-1].isdigit() for name in names):
                return list(loss.values())  # automatic names differ between versions
            if stray:
                message = f"there is a loss for {stray[0]!r}, and the outputs are {', '.join(map(repr, names))}"
                fail("key", message, raises="ValueError")
            return [loss.get(name) for name in names]
        if not isinstance(loss, list | tuple) or (len(loss) == 1 and not follows(KERAS_3 | OLD)):
            return flatten(loss) * len(names)
        if len(loss) != len(names) and len(names) > 1:
            message = f"the model has {counted(len(names), 'output')}, and {counted(len(loss), 'loss', 'losses')}"
            fail("loss-shape", message, raises="ValueError")
        return list(loss[: len(names)])

    def _pairs(self, y_true: object, y_pred: object) -> list[tuple[str, Any, Any, Any]]:
        """The name, loss, targets and predictions of each output."""
        names, predictions = self._output_names(y_pred), flatten(y_pred)
        each = self._loss_of_each(names)
        scored = [n for n, loss in enumerate(each) if loss is not None]
        if isinstance(y_true, dict) and all(names[n] in y_true for n in scored):
            given = [y_true.get(name) for name in names]
        elif len(scored) < len(names) and len(flatten(y_true)) == len(scored):
            by_position = dict(zip(scored, flatten(y_true)))
            given = [by_position.get(n) for n in range(len(names))]
        elif isinstance(y_true, Tensor) and not follows(KERAS_3 | OLD):
            given = [y_true] * len(names)
        else:
            given = in_order(y_true, predictions, "output")
        return list(zip(names, each, given, predictions))

    @harmless("regularization_losses")
    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        if self._loss is not None and isinstance(y_pred, Unknown):
            y_pred.report()
        elif self._loss is not None:
            if y_true is None:
                fail("none-value", "the loss needs targets, and there are none", raises="ValueError")
            for _name, loss, wanted, found in self._pairs(y_true, y_pred):
                if loss is not None and wanted is not None:
                    _score(loss, wanted, found, sample_weight if isinstance(sample_weight, Tensor) else None)
        return absent((), settings().floatx)

    def _metrics_of(self, name: str, position: int, count: int) -> list[Any]:
        given = self._metrics
        if isinstance(given, dict) and count > 1:
            return flatten(given.get(name, []))
        if isinstance(given, list | tuple) and count > 1:
            if len(given) == count and (follows(KERAS_3) or any(isinstance(part, list | tuple) for part in given)):
                return flatten(given[position])
            message = f"the model has {count} outputs, so metrics needs {count} entries, not {len(given)}"
            only_in(KERAS_3, lambda: fail("loss-shape", message, raises="ValueError"))
        return flatten(given)

    @harmless("sample_weight")
    def update_state(self, y_true: Any, y_pred: Any) -> None:
        if isinstance(y_pred, Unknown) or y_true is None:
            names = [_title(metric) for metric in flatten(self._metrics)]
        else:
            pairs = self._pairs(y_true, y_pred)
            prefixes = [f"{pair[0]}_" if len(pairs) > 1 else "" for pair in pairs]
            names = [f"{prefix}loss" for prefix, pair in zip(prefixes, pairs) if prefix and pair[1] is not None]
            for position, (name, loss, wanted, found) in enumerate(pairs):
                for metric in self._metrics_of(name, position, len(pairs)) if self._metrics else ():
                    if metric is not None and wanted is not None:
                        names.append(prefixes[position] + _title(metric))
                        _measure(metric, loss, wanted, found)
        names = [f"{name}_{count}" if (count := names[:n].count(name)) else name for n, name in enumerate(names)]
        if names != self._names:
            self._names = names


def _column(y_true: Tensor, y_pred: Tensor) -> Tensor:
    """Keras 2 makes a column of a vector of targets: always in the old versions, and later for a matrix."""
    grows = y_true.rank == 1 and (follows(OLD) or (follows(TF_2) and y_pred.rank == 2))
    return targets.reshaped(y_true, (*y_true.shape, 1)) if grows else y_true


def _as_object(loss: object) -> object:
    return loss if isinstance(loss, losses.Loss) else losses.Wrapped(fn=loss)


@contextmanager
def _as_graph() -> Iterator[None]:
    """Keras 2 calls a loss only when it compiles, so what fails on data is reported where the data is given."""
    here, stack = current().span, list(current().stack)
    try:
        yield
    except Failure as failure:
        found = failure.diagnostic
        if follows(OLD) and found.span is not here:
            found.built_at, found.span, found.stack = found.span, here, stack
        raise


def _score(loss: Any, y_true: Any, y_pred: Any, sample_weight: Tensor | None) -> None:
    for value in (y_true, y_pred):
        if isinstance(value, Unknown):
            return value.report()
    loss = losses.get(loss)
    name = losses.built_in_name(loss)
    if name is not None and isinstance(y_true, Tensor) and y_true.dtype == "string":
        given = operand(y_true, "the targets")
        hints = ["number the classes first"]
        fail("dtype", f"{name} takes numbers, and {given.name} holds texts", given, hints=hints, raises="ValueError")
    with _as_graph(), refused_by_all(name in ("binary_crossentropy", "categorical_crossentropy")):
        call(_as_object(loss), _column(y_true, y_pred), y_pred, sample_weight)
    if name is not None:
        targets.check_old_targets(name, y_true, y_pred)
    return None


def _measure(metric: Any, loss: object, y_true: Any, y_pred: Any) -> None:
    if not isinstance(y_true, Tensor) or not isinstance(y_pred, Tensor):
        return
    y_true = _column(y_true, y_pred)
    if isinstance(metric, str) and metric.lower() in ("accuracy", "acc"):
        metric = metrics.accuracy_for(y_true, y_pred)
    elif metric in ("crossentropy", "ce"):
        return
    metric = metrics.get(metric)
    if isinstance(metric, metrics.Metric):
        metric.update_state(
            y_true, y_pred, **({} if isinstance(metric, metrics.Comparing) else {"sample_weight": None})
        )
    elif isinstance(metric, Op) and not follows(KERAS_3):
        call(losses.Wrapped(fn=metric).call, losses.as_float(y_true), y_pred)
    else:
        call(metric, losses.as_float(y_true), y_pred)
