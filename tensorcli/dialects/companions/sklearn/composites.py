"""Estimators that are made of others: pipelines and searches."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.companions.models import Model, array, ignored, method, unseen
from tensorcli.dialects.companions.sklearn.estimators import Estimator, clone
from tensorcli.dialects.companions.sklearn.samples import common_count
from tensorcli.dialects.companions.sklearn.selection import KFold
from tensorcli.lang.calling import may_run
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call, get_attribute, get_item, listed
from tensorcli.shapes import less
from tensorcli.values import Unknown, fail, unsupported
from tensorcli.values.arguments import harmless

_SCORINGS = re.compile(
    r"(balanced_)?accuracy|r2|average_precision|explained_variance|roc_auc(_ov[or])?|neg_log_loss"
    r"|(f1|precision|recall)(_m[ai]cro|_weighted)?|neg_(root_mean_squared|mean_squared|me(di)?an_absolute)_error"
)


def _method(estimator: object, name: str, *args: object) -> Any:
    return call(get_attribute(seen(estimator), name), *args)


class Pipeline(Model):
    """Each step transforms the data for the next."""

    @harmless("* memory verbose")
    def __init__(self, steps: object) -> None:
        self._steps = {get_item(step, 0): get_item(step, 1) for step in listed(steps)}

    named_steps = property(lambda self: dict(self._steps))

    def _only_reads(self, name: str) -> bool:
        return name.endswith("_") or name.startswith(("get_", "predict", "decision"))

    def _clone(self) -> Pipeline:
        return Pipeline([(name, clone(step)) for name, step in self._steps.items()])

    def _through(self, last: str, x: object, *y: object) -> Any:
        *first, final = self._steps.values()
        for step in first:
            if step is not None and not isinstance(step, str):
                x = _method(step, "fit_transform", x, *y) if last.startswith("fit") else _method(step, "transform", x)
        if final is None or isinstance(final, str):
            unsupported("a pipeline that ends in no estimator is not supported")
        return _method(final, last, x, *y)

    @method("X, y=None")
    def fit(self, X: object, y: object) -> Pipeline:
        self._through("fit", X, y)
        return self

    @method("X, y=None")
    def fit_transform(self, X: object, y: object) -> object:
        return self._through("fit_transform", X, y)

    def transform(self, X: object) -> Any:
        return self._through("transform", X)

    def predict(self, X: object) -> Any:
        return self._through("predict", X)

    def predict_proba(self, X: object) -> object:
        return self._through("predict_proba", X)

    def score(self, X: object, y: object) -> object:
        return self._through("score", X, y)


def _make_pipeline(*steps: object) -> Pipeline:
    """A pipeline whose steps are named for their classes."""
    names = [type(step).__name__.lower() for step in steps]
    numbered = [
        f"{name}-{names[: n + 1].count(name)}" if names.count(name) > 1 else name for n, name in enumerate(names)
    ]
    return Pipeline(list(zip(numbered, steps)))


def _require_scoring(scoring: object) -> None:
    may_run(scoring, Unknown("how often the scoring is called is not followed"))
    if isinstance(scoring, str) and not _SCORINGS.fullmatch(scoring):
        Unknown(f"the scoring {scoring!r} is not known").report()


def _cross_val_score(estimator: object, X: object, y: object, scoring: object, cv: object) -> object:
    """One score for each fold. A copy of the estimator is fitted once, on all the samples."""
    count = common_count([X] if y is None else [X, y])
    if isinstance(cv, int) and less(count, cv):
        fail("sample-count", f"{count} samples are too few for {cv} folds", raises="ValueError")
    _require_scoring(scoring)
    _method(clone(estimator), "fit", X, y)
    folds = 5 if cv is None else cv.n_splits if isinstance(cv, KFold) else cv
    return array((folds if isinstance(folds, int) else unseen(),), "float64")


def _changes_no_shape(estimator: object, setting: str) -> bool:
    step, _, inner = setting.partition("__")
    if isinstance(estimator, Pipeline):
        return _changes_no_shape(estimator._steps.get(step), inner)
    return isinstance(estimator, Estimator) and setting in estimator._HARMLESS.split()


class Search(Model):
    """Fits a copy of its estimator once."""

    @harmless("* n_jobs cv verbose n_iter random_state")
    def __init__(
        self,
        estimator: object,
        param_grid: object = None,
        *,
        param_distributions: object = None,
        scoring: object = None,
    ) -> None:
        _require_scoring(scoring)
        self.estimator, self._fitted = estimator, Unknown("the search has not been fitted")
        grid = param_distributions if param_grid is None else param_grid
        self._grids: list[Any] = grid if isinstance(grid, list) else [grid]
        if not self._grids or not all(isinstance(grid, dict) for grid in self._grids):
            unsupported("this grid of settings is not known")
        self.best_params_ = self.cv_results_ = Unknown("it depends on the search", harmless=True)
        self.best_score_ = Unknown("it depends on the search", float)

    def _only_reads(self, name: str) -> bool:
        return name.endswith("_")

    @method("X, y=None", "groups")
    def fit(self, X: object, y: object) -> Search:
        fitted: Any = clone(self.estimator)
        self.best_estimator_ = Unknown("which model is best depends on the search")
        if all(_changes_no_shape(fitted, setting) for grid in self._grids for setting in grid):
            self.best_estimator_ = fitted
        else:
            fitted = self.best_estimator_
        _method(fitted, "fit", X, y)
        self._fitted = fitted
        return self

    def predict(self, X: object) -> Any:
        return _method(self._fitted, "predict", X)

    def predict_proba(self, X: object) -> object:
        return _method(self._fitted, "predict_proba", X)

    def score(self, X: object, y: object) -> object:
        return _method(self._fitted, "score", X, y)


ROWS: list[Entry] = [
    Member("pipeline.Pipeline", Pipeline),
    Routine("pipeline.make_pipeline", _make_pipeline),
    Routine(
        "model_selection.cross_val_score",
        _cross_val_score,
        f"estimator, X, y=None, *, groups: _ = None, scoring=None, cv=None, {ignored('n_jobs verbose')}",
    ),
    Member("model_selection.GridSearchCV model_selection.RandomizedSearchCV grid_search.GridSearchCV", Search),
]
