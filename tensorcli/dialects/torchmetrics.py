"""TorchMetrics: the base of a program's own metric, and the common ones, which check their inputs and give a score."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.torch.nn.layer import Layer, size_argument
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang import stdlib
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.shapes import Shape, less
from tensorcli.values import Tensor, Unknown, absent, current, dtypes, operand, unsupported
from tensorcli.values.arguments import harmless

__all__ = ["POLICY"]

_SYNCING = "compute_on_cpu dist_sync_on_step process_group dist_sync_fn sync_on_compute compute_with_cache"
_TASKS = {"binary": "", "multiclass": "num_classes", "multilabel": "num_labels"}


class Metric(Module):
    """The base of a program's own metric. A call gives what `compute` makes of that batch alone."""

    _complete = False

    @harmless(f"* {_SYNCING}")
    def __init__(self) -> None:
        Module.__init__(self)
        self._layer_defaults: dict[str, object] = {}

    @harmless("dist_reduce_fx persistent")
    def add_state(self, name: str, default: object) -> None:
        self._layer_defaults = self._layer_defaults | {name: default}
        self._layer_reset(name)

    def _layer_reset(self, name: str) -> None:
        default = self._layer_defaults[name]
        setattr(self, name, fresh([]) if isinstance(default, list) else call(get_attribute(default, "clone")))

    def clone(self) -> object:
        return call(get_attribute(stdlib.module("copy"), "deepcopy"), self)

    def reset(self) -> None:
        for name in self._layer_defaults:
            self._layer_reset(name)

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        call(get_attribute(self, "update"), *args, **kwargs)
        total = {name: getattr(self, name) for name in self._layer_defaults}
        Metric.reset(self)
        call(get_attribute(self, "update"), *args, **kwargs)
        score = call(get_attribute(self, "compute"))
        for name, state in total.items():
            setattr(self, name, state)
        return score


class _Stock(Layer, Metric):
    """`forward` is the rule, and `_layer_scores` the shape of what it gives."""

    _complete = False
    _layer_library = "torchmetrics."
    _layer_shown = ""
    _layer_scores: Shape = ()
    reset = no_effect

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **{name: value for name, value in kwargs.items() if name not in _SYNCING.split()})

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if type(self).update is _Stock.update and type(self).compute is _Stock.compute:
            return super().__call__(*args, **kwargs)
        call(get_attribute(self, "update"), *args, **kwargs)
        return call(get_attribute(self, "compute"))

    def update(self, /, *args: object, **kwargs: object) -> None:
        call(self.forward, *args, **kwargs)

    def compute(self) -> Any:
        return self._layer_score()

    def _layer_score(self, *inputs: object) -> Any:
        outer, current().dialect = current().dialect, POLICY
        try:
            return self._layer_made(inputs, absent(self._layer_scores, "float32"))
        finally:
            current().dialect = outer

    def _layer_alike(self, preds: Tensor, target: Tensor) -> None:
        self._layer_fits(target, preds.shape, "a target", "the target", "it must have the shape of the predictions", [])


class _Aggregate(_Stock):
    """Any number, or tensor of them, gives a scalar."""

    _layer_signature = "nan_strategy='warn'"

    def forward(self, value: object, weight: object = None) -> Any:
        if isinstance(weight, Tensor) and weight.rank:
            unsupported("a metric with a weight for each element is not supported")
        return self._layer_score(value)


class _Distance(_Stock):
    """Predictions and targets of one shape give a scalar."""

    def forward(self, preds: object, target: object) -> Any:
        pair = self._layer_input(preds), self._layer_input(target)
        self._layer_alike(*pair)
        return self._layer_score(*pair)


class _Counting(_Stock):
    """Predictions and labels of one shape give a score. For "multiclass", so do [N, C, ...] and [N, ...]."""

    _layer_task: ClassVar[str] = ""
    _layer_signature = (
        "task=None, threshold=0.5, num_classes=None, num_labels=None, average='micro', multidim_average='global', "
        "top_k=1, ignore_index=None, validate_args=True"
    )

    def _layer_setup(self) -> None:
        own = vars(self)
        task = own["task"] = self._layer_task or own["task"]
        if task not in _TASKS:
            unsupported("a metric is followed only with a task, as from TorchMetrics 0.11 on")
        if own["multidim_average"] != "global" or own["validate_args"] is not True:
            unsupported("a metric is not supported with this multidim_average or validate_args")
        if isinstance(own.get("average"), Unknown):
            raise own["average"].blocks()
        if counted := _TASKS[task]:
            own[counted] = size_argument(own[counted], counted)
            own["_layer_scores"] = (own[counted],) if own["average"] in (None, "none") else ()

    def _get_name(self) -> str:
        name = super()._get_name()
        return f"{self.task.title()}{name}" if name in _SCORES else name

    def forward(self, preds: object, target: object) -> Any:
        scores, labels = self._layer_input(preds), self._layer_input(target)
        if not (scores.rank and labels.rank):
            unsupported("a metric of a scalar is not supported")
        if self.task == "multiclass" and scores.rank == labels.rank + 1:
            if not dtypes.is_float(scores.dtype):
                named = operand(scores, "its input")
                problem = f"takes floats as the scores of classes, and {named.name} is {scores.dtype}"
                self._layer_fail("dtype", problem, named, raises="ValueError")
            self._layer_width(scores, 1, self.num_classes, "score", "features")
            if 1 in (scores.shape[0], labels.shape[0]) and scores.shape[0] != labels.shape[0]:
                unsupported("a metric that broadcasts one sample is not supported")
            wanted = (scores.shape[0], *scores.shape[2:])
            self._layer_fits(labels, wanted, "labels", "the target", "each row of scores has one label", [])
        else:
            self._layer_alike(scores, labels)
        if self.task == "multilabel":
            self._layer_rank(scores, {max(scores.rank, 2): "batch, labels, ..."})
            self._layer_width(scores, 1, self.num_labels, "label", "features")
        classes = self.num_classes if self.task == "multiclass" else 2
        if labels.draws is not None and self.ignore_index is None and less(labels.draws[1], classes) is False:
            Unknown(f"a label may be past the {classes} classes of {self._layer_kind()}").report()
        return self._layer_score(scores, labels)


_REST = "multidim_average='global', ignore_index=None, validate_args=True"
_OF_TASK = {
    "binary": f"threshold=0.5, {_REST}",
    "multiclass": f"num_classes=None, top_k=1, average='macro', {_REST}",
    "multilabel": f"num_labels, threshold=0.5, average='macro', {_REST}",
}
_SCORES = {"Accuracy": "accuracy", "F1Score": "f_beta", "Precision": "precision_recall", "Recall": "precision_recall"}


def _member(name: str, base: type, homes: str, **members: object) -> Member:
    kind = type(name, (base,), {"__module__": __name__, "__doc__": base.__doc__, **members})
    return Member(" ".join(f"{home}.{name}".lstrip(".") for home in homes.split(" ")), kind)


def _function(metric: str) -> Routine:
    def score(preds: object, target: object, *given: object, **options: object) -> object:
        """Makes the metric of this name, and calls it."""
        return call(call(resolve(f"torchmetrics.{metric}"), *given, **options), preds, target)

    return Routine(f"functional.{metric.lower().replace('1', '1_')}", score)


ROWS: list[Entry] = [
    Member("Metric metric.Metric", Metric),
    *map(_function, _SCORES),
    *(_member(f"{name}Metric", _Aggregate, " aggregation") for name in ("Mean", "Sum", "Min", "Max")),
    _member("MeanSquaredError", _Distance, " regression", _layer_signature="squared=True"),
    _member("MeanAbsoluteError", _Distance, " regression"),
    *(_member(name, _Counting, f" classification classification.{home}") for name, home in _SCORES.items()),
    *(
        _member(
            task.title() + name,
            _Counting,
            f"classification classification.{home}",
            _layer_task=task,
            _layer_signature=text,
        )
        for name, home in _SCORES.items()
        for task, text in _OF_TASK.items()
    ),
]
