"""Estimators that are made of others: pipelines and searches."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.companions.sklearn.samples import common_count
from tensorcli.lang.protocols import call, get_attribute, get_item, listed
from tensorcli.shapes import symbol
from tensorcli.values import Object, Unknown, absent, unsupported


def _method(estimator: object, name: str, *args: object) -> Any:
    return call(get_attribute(estimator, name), *args)


class Pipeline(Object):
    """Each step transforms the data for the next."""

    def __init__(self, steps: object, **_: object) -> None:
        self.steps = steps
        self.named_steps = {get_item(step, 0): get_item(step, 1) for step in listed(steps)}

    def _through(self, x: object, y: object, early: str, last: str) -> Any:
        *first, final = (step for step in self.named_steps.values() if step != "passthrough")
        for step in first:
            x = _method(step, early, x)
        return _method(final, last, x, *([] if y is None else [y]))

    def fit(self, X: object, y: object = None, **_: object) -> Pipeline:
        self._through(X, y, "fit_transform", "fit")
        return self

    def fit_transform(self, X: object, y: object = None) -> Any:
        return self._through(X, y, "fit_transform", "fit_transform")

    def transform(self, X: object) -> Any:
        return self._through(X, None, "transform", "transform")

    def predict(self, X: object) -> Any:
        return self._through(X, None, "transform", "predict")

    def predict_proba(self, X: object) -> Any:
        return self._through(X, None, "transform", "predict_proba")

    def score(self, X: object, y: object) -> Any:
        return self._through(X, y, "transform", "score")


def _make_pipeline(*steps: object, **_: object) -> Pipeline:
    """A pipeline whose steps are named for their classes."""
    names = [type(step).__name__.lower() for step in steps]
    numbered = [
        f"{name}-{names[: n + 1].count(name)}" if names.count(name) > 1 else name for n, name in enumerate(names)
    ]
    return Pipeline(list(zip(numbered, steps)))


class ColumnTransformer(Object):
    """Keeps the rows. How many columns it gives, and whether they are sparse, depends on the data."""

    def __init__(self, *_: object, **__: object) -> None:
        self._width = symbol(low=0)

    def fit(self, X: object, y: object = None) -> ColumnTransformer:
        return self

    def transform(self, X: object, y: object = None) -> Unknown:
        return Unknown("the dtype that a ColumnTransformer gives is not known", shape=(common_count([X]), self._width))

    fit_transform = transform


def _cross_val_score(estimator: object, X: object, y: object = None, *, cv: object = None, **_: object) -> object:
    """One score for each fold. The estimator is fitted once, on all the samples."""
    common_count([X] if y is None else [X, y])
    _method(estimator, "fit", X, y)
    folds = 5 if cv is None else getattr(cv, "n_splits", cv)
    return absent((folds if isinstance(folds, int) else symbol(low=0),), "float64")


class Search(Object):
    """Fits its estimator once, with the first value of each setting that a Keras model is built from."""

    def __init__(self, estimator: object, param_grid: object = None, **options: object) -> None:
        self.estimator = self.best_estimator_ = estimator
        self._grid = options.get("param_distributions", param_grid)
        self.best_params_ = self.cv_results_ = Unknown("it depends on the search", harmless=True)
        self.best_score_ = Unknown("it depends on the search", float)

    def fit(self, X: object, y: object = None, **_: object) -> Search:
        settings = getattr(self.estimator, "sk_params", None)
        if isinstance(settings, dict):
            grid = self._grid[0] if isinstance(self._grid, list) and self._grid else self._grid
            if not isinstance(grid, dict):
                unsupported("this grid of settings is not known")
            first = {name: get_item(values, 0) for name, values in grid.items()}
            self.estimator = call(type(self.estimator), get_attribute(self.estimator, "build_fn"), **settings | first)
            self.best_estimator_ = Unknown("which model is best depends on the search")
        _method(self.estimator, "fit", X, y)
        return self

    def predict(self, X: object) -> Any:
        return _method(self.estimator, "predict", X)

    def predict_proba(self, X: object) -> Any:
        return _method(self.estimator, "predict_proba", X)

    def score(self, X: object, y: object) -> Any:
        return _method(self.estimator, "score", X, y)


ROWS: list[Entry] = [
    Member("pipeline.Pipeline", Pipeline),
    Member("compose.ColumnTransformer compose.make_column_transformer", ColumnTransformer),
    Routine("pipeline.make_pipeline", _make_pipeline),
    Routine("model_selection.cross_val_score", _cross_val_score),
    Member("model_selection.GridSearchCV model_selection.RandomizedSearchCV grid_search.GridSearchCV", Search),
]
