"""Scalers, encoders and the common models: each takes [samples, features], and remembers the features."""

from __future__ import annotations

from math import comb
from typing import Any

from tensorcli.binding.operation import remember, routine
from tensorcli.binding.rows import Entry, Member, Row
from tensorcli.dialects.companions.pandas.arrays import Untyped, values_of
from tensorcli.dialects.companions.scipy.sparse import Matrix
from tensorcli.dialects.companions.sklearn import POLICY
from tensorcli.dialects.companions.sklearn.samples import array_of, check_features, common_count, distinct_count, table
from tensorcli.shapes import Shape, Size, less, made, smaller, symbol, total
from tensorcli.values import Draws, DType, Object, Tensor, Unknown, absent, dtypes, fail, from_array, np, operand


class Estimator(Object):
    n_features_in_: Size | None = None

    def __init__(self, *given: object, **options: object) -> None:
        self._first, self._options = given[0] if given else None, options

    def _table(self, value: object) -> Tensor:
        """Data for an estimator that has been fitted."""
        if isinstance(value, Unknown) and value.shape is None:
            value.report()
            value = absent((symbol(low=0), self.n_features_in_ or symbol(low=0)), "float64")
        x = table(value, type(self).__name__)
        check_features(x, self.n_features_in_, type(self).__name__)
        return x

    def _result(self, x: object, shape: Shape, dtype: DType = "float64") -> Tensor:
        result = absent(shape, dtype)
        remember(type(self).__name__, x, result)
        return result

    @routine(POLICY)
    def fit(self, X: object, y: object = None, **_: object) -> Estimator:
        self.n_features_in_ = None
        x = self._table(X)
        self.n_features_in_ = x.shape[1]
        y = values_of(y)
        known = y is not None and not isinstance(y, Unknown)
        common_count([x, y] if known else [x])
        self._learn(x, array_of(y) if known else None)
        return self

    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        pass


class Scaler(Estimator):
    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        for name in ("mean_", "scale_", "var_", "min_", "data_min_", "data_max_"):
            setattr(self, name, absent(x.shape[1:], "float64"))

    def _width(self, x: Tensor) -> Size:
        return x.shape[1]

    def _floats(self, given: object, x: Tensor, shape: Shape) -> Any:
        """Floats keep their width, so that of unknown data stays open. A table's numbers are 64 bits wide."""
        if isinstance(given, Unknown) and not isinstance(given, Untyped):
            return given.derived(shape=shape)
        return self._result(x, shape, x.dtype if dtypes.is_float(x.dtype) else "float64")

    @routine(POLICY)
    def transform(self, X: object) -> Any:
        x = self._table(X)
        return self._floats(X, x, (x.shape[0], self._width(x)))

    def fit_transform(self, X: object, y: object = None) -> Any:
        self.fit(X, y)
        return self.transform(X)

    @routine(POLICY)
    def inverse_transform(self, X: object) -> Any:
        x = table(X, type(self).__name__)
        # The linear scalers only multiply and add, so what was fitted on one feature broadcasts.
        stretches = self.n_features_in_ == 1 and type(self).__name__.endswith("Scaler")
        if self.n_features_in_ is not None and type(self)._width is Scaler._width and not stretches:
            check_features(x, self.n_features_in_, type(self).__name__)
        shape = x.shape if stretches else (x.shape[0], self.n_features_in_ or x.shape[1])
        return self._floats(X, x, shape)


class Projection(Scaler):
    def _width(self, x: Tensor) -> Size:
        return self.n_components_

    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        most, default = smaller(*x.shape), None if type(self).__name__ == "PCA" else 2
        asked = self._options.get("n_components", self._first or default)
        self.n_components_ = most if asked is None else asked if isinstance(asked, int) else symbol(low=0)
        if less(most, self.n_components_) and default is None:
            message = f"{self.n_components_} components are more than {most}, the lesser of samples and features"
            fail("features", message, operand(x, "the data"), raises="ValueError")
        self.components_ = absent((self.n_components_, x.shape[1]), "float64")
        self.explained_variance_ratio_ = self.explained_variance_ = absent((self.n_components_,), "float64")


class PolynomialFeatures(Scaler):
    """One column for each product of at most `degree` features."""

    def _width(self, x: Tensor) -> Size:
        degree, features = self._options.get("degree", self._first or 2), x.shape[1]
        if not (isinstance(degree, int) and isinstance(features, int)) or self._options.get("interaction_only"):
            return symbol(low=0)
        return comb(features + degree, degree) - (not self._options.get("include_bias", True))


class OneHotEncoder(Scaler):
    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        columns = [x] if x.shape[1] == 1 else [] if x.data is None else [from_array(part) for part in x.data.T]
        plain = columns and self._options.get("categories", "auto") == "auto" and not self._options.get("drop")
        self._places = total(map(distinct_count, columns)) if plain else symbol(low=0)

    def _width(self, x: Tensor) -> Size:
        return self._places

    @routine(POLICY)
    def transform(self, X: object) -> Any:
        x = self._table(X)
        dense = self._result(x, (x.shape[0], self._places))
        return Matrix(dense) if self._options.get("sparse_output", self._options.get("sparse", True)) else dense


class LabelEncoder(Estimator):
    _known: Any = None

    @routine(POLICY)
    def fit(self, y: object) -> LabelEncoder:
        y = values_of(y)
        labels = absent((symbol(low=0),), "int64") if isinstance(y, Unknown) else array_of(y)
        if labels.rank > 1 and less(1, labels.shape[1]) and type(self) is LabelEncoder:
            fail("rank", "LabelEncoder takes one label for each sample", operand(labels), raises="ValueError")
        self._known = None if labels.data is None else np.unique(labels.data)
        self.classes_ = (
            absent((distinct_count(labels),), labels.dtype) if self._known is None else from_array(self._known)
        )
        return self

    @routine(POLICY)
    def transform(self, y: object) -> Any:
        count = self.classes_.shape[0]
        data = None if isinstance(y, Unknown) else array_of(y).data
        if data is not None and self._known is not None:
            return from_array(np.searchsorted(self._known, data.reshape(-1)), "int64")
        result = self._result(y, (common_count([y]),), "int64")
        result.draws = Draws(0, count - 1, result.shape[0]) if isinstance(count, int) else None
        return result

    def fit_transform(self, y: object) -> Any:
        self.fit(y)
        return self.transform(y)

    @routine(POLICY)
    def inverse_transform(self, y: object) -> Any:
        return self._result(y, (common_count([y]),), self.classes_.dtype)


class LabelBinarizer(LabelEncoder):
    @routine(POLICY)
    def transform(self, y: object) -> Any:
        count = self.classes_.shape[0]
        width = symbol(low=0) if not isinstance(count, int) else made(count if count > 2 else 1, "classes")
        return self._result(y, (common_count([y]), width), "int64")


class Predictor(Estimator):
    _target: Shape = ()
    _dtype: DType = "float64"

    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        self._target = () if y is None else y.shape[1:]
        if y is None or (self._target == (1,) and type(self).__name__ not in ("LinearRegression", "Ridge")):
            self._target = ()

    @routine(POLICY)
    def predict(self, X: object) -> Any:
        x = self._table(X)
        return self._result(x, (x.shape[0], *self._target), self._dtype)

    def fit_predict(self, X: object, y: object = None) -> Any:
        self.fit(X, y)
        return self.predict(X)

    @routine(POLICY)
    def score(self, X: object, y: object) -> Unknown:
        common_count([self._table(X), y])
        return Unknown("it depends on data", float)


class Classifier(Predictor):
    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        super()._learn(x, y)
        self._dtype = "int64" if y is None else y.dtype
        self.classes_ = absent((symbol(low=0) if y is None else distinct_count(y),), self._dtype)

    @routine(POLICY)
    def predict_proba(self, X: object) -> Any:
        x = self._table(X)
        return self._result(x, (x.shape[0], *self.classes_.shape))


class KMeans(Predictor):
    _dtype = "int32"

    def _learn(self, x: Tensor, y: Tensor | None) -> None:
        count = self._options.get("n_clusters", self._first or 8)
        self.cluster_centers_ = absent((count if isinstance(count, int) else symbol(low=0), x.shape[1]), "float64")
        self.labels_ = absent(x.shape[:1], "int32")


def _scaled(X: Tensor, *_: object, **__: object) -> Tensor:
    """Keeps the shape."""
    return absent(X.shape, X.dtype if dtypes.is_float(X.dtype) else "float64")


_KINDS: dict[type, str] = {
    Scaler: "preprocessing.StandardScaler preprocessing.MinMaxScaler preprocessing.RobustScaler impute.SimpleImputer"
    " preprocessing.MaxAbsScaler preprocessing.Normalizer preprocessing.QuantileTransformer"
    " preprocessing.PowerTransformer preprocessing.OrdinalEncoder",
    Projection: "decomposition.PCA decomposition.TruncatedSVD manifold.TSNE",
    Predictor: "linear_model.LinearRegression linear_model.Ridge linear_model.Lasso svm.SVR",
    Classifier: "linear_model.LogisticRegression linear_model.SGDClassifier svm.SVC svm.LinearSVC"
    " naive_bayes.GaussianNB ensemble.RandomForestClassifier tree.DecisionTreeClassifier"
    " neighbors.KNeighborsClassifier",
}

ROWS: list[Entry] = [
    *(
        Member(path, type(path.partition(".")[2], (base,), {}))
        for base, paths in _KINDS.items()
        for path in paths.split()
    ),
    *(
        Member(f"preprocessing.{kind.__name__}", kind)
        for kind in (OneHotEncoder, LabelEncoder, LabelBinarizer, PolynomialFeatures)
    ),
    Member("cluster.KMeans", KMeans),
    Row("preprocessing.scale preprocessing.normalize preprocessing.minmax_scale", _scaled),
]
