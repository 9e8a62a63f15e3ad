"""A Keras model as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.losses import built_in_name, get
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.values import Object, Tensor, Unknown

_FOR_FIT = ("batch_size", "epochs", "validation_split", "validation_data", "callbacks")


class KerasRegressor(Object):
    def __init__(self, build_fn: object = None, **sk_params: object) -> None:
        self.build_fn, self.sk_params = build_fn, sk_params

    def _targets(self, y: object) -> object:
        return y

    def fit(self, x: object, y: object, **options: object) -> object:
        wanted = parameters_of(self.build_fn) or ()
        self.model = call(self.build_fn, **{name: value for name, value in self.sk_params.items() if name in wanted})
        options = {name: value for name, value in self.sk_params.items() if name in _FOR_FIT} | options
        return call(get_attribute(self.model, "fit"), x, self._targets(y), **options)

    def predict_proba(self, x: object, verbose: object = 0, batch_size: object = None) -> Any:
        return call(get_attribute(self.model, "predict"), x)

    def predict(self, x: object, verbose: object = 0, batch_size: object = None) -> object:
        return resolve("numpy.squeeze")(self.predict_proba(x))

    def score(self, x: object, y: object, verbose: object = 0, batch_size: object = None) -> Unknown:
        call(get_attribute(self.model, "evaluate"), x, self._targets(y))
        return Unknown("it depends on training", float)


class KerasClassifier(KerasRegressor):
    def _targets(self, y: object) -> object:
        """Labels are numbered, and made one-hot if the loss needs that."""
        if not isinstance(y, Tensor) or (y.rank == 2 and y.shape[1] != 1):
            return y
        one_hot = y.rank == 1 and built_in_name(get(get_attribute(self.model, "loss"))) == "categorical_crossentropy"
        numbered = resolve("numpy.zeros")(y.shape, "int64")
        return Unknown("how many classes the labels hold is not known") if one_hot else numbered

    def predict(self, x: object, verbose: object = 0, batch_size: object = None) -> object:
        return call(get_attribute(self.model, "predict_classes"), x)

    def predict_proba(self, x: object, verbose: object = 0, batch_size: object = None) -> Any:
        scores = super().predict_proba(x)
        binary = isinstance(scores, Tensor) and scores.shape[-1] == 1
        return resolve("numpy.hstack")([scores, scores]) if binary else scores


ROWS = [Member(f"wrappers.scikit_learn.{kind.__name__}", kind) for kind in (KerasRegressor, KerasClassifier)]
