"""Scalers, encoders and the common models: each takes [samples, features], and remembers the features."""

from __future__ import annotations

from math import comb
from typing import Any, ClassVar

from tensorcli.binding.operation import remember
from tensorcli.binding.rows import Entry, Member, Row
from tensorcli.dialects.companions.models import Model, array, dropped, ignored, method, require_choice, unseen
from tensorcli.dialects.companions.pandas import arrays
from tensorcli.dialects.companions.pandas.arrays import TEXT, values_of
from tensorcli.dialects.companions.pandas.cells import has_gaps
from tensorcli.dialects.companions.pandas.frames import Frame
from tensorcli.dialects.companions.scipy.sparse import Matrix
from tensorcli.dialects.companions.sklearn.samples import (
    array_of,
    check_features,
    common_count,
    distinct_count,
    require_labels,
    table,
    weigh,
)
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops.masks import require_classes
from tensorcli.shapes import Shape, Size, less, made, shape_text, smaller, total
from tensorcli.values import (
    Draws,
    DType,
    OpenList,
    Tensor,
    Unknown,
    dtypes,
    fail,
    from_array,
    np,
    operand,
    recipes,
    unsupported,
)
from tensorcli.values.arguments import require_read
from tensorcli.values.open_tensor import FileDecides
from tensorcli.values.settings import doubt_settings

_READERS = ("get_", "predict", "decision_function", "score", "kneighbors", "transform", "inverse_transform")
_TAKE_GAPS = ("Scaler", "Imputer", "Encoder", "Transformer", "TreeClassifier", "ForestClassifier")


class Estimator(Model):
    """`_READ` are the settings that the model reads, with their defaults. Those in `_HARMLESS` change no shape."""

    _READ: ClassVar[dict[str, object]] = {}
    _HARMLESS = ""
    _FIRST = ""  # the setting that may be given by position
    _TAKES_SPARSE = _TAKES_TEXT = False
    _names: tuple[object, ...] = ()  # of the columns on which it was fitted
    _features: Size | None = None
    _fitted_dtype: DType | None = None  # None for data whose dtype is not known

    def __init__(self, *first: object, **settings: object) -> None:
        title = type(self).__name__
        if len(first) > bool(self._FIRST):
            unsupported(f"{title} is not supported with so many arguments")
        settings |= dict(zip([self._FIRST], first))
        require_read(title, settings, " ".join([*self._READ, self._HARMLESS]))
        self._settings: dict[str, Any] = self._READ | settings
        doubt_settings(title, settings, self._HARMLESS.split())
        for name in settings.keys() & {"sparse", "multi_class"}:
            dropped(f"{title}({name}=)", "scikit-learn")
        if title == "LinearSVC" and settings.get("penalty") == "l1":
            require_choice("loss", settings.get("loss"), "squared_hinge")
        if title == "LogisticRegression" and settings.get("penalty") in ("l1", "elasticnet"):
            require_choice("solver", settings.get("solver", "lbfgs"), "liblinear saga")

    def _only_reads(self, name: str) -> bool:
        return name.startswith(_READERS) or name in (*self._READ, *self._HARMLESS.split())

    def _program_getattr(self, name: str) -> object:
        if name.endswith("_"):  # which of these it has depends on its settings and on its having been fitted
            unsupported(f"the attribute {name} of this {type(self).__name__} is not known")
        return super()._program_getattr(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._READ:
            name, value = "_settings", self._settings | {name: value}
        super().__setattr__(name, value)

    def _clone(self) -> Estimator:
        twin = object.__new__(type(self))
        vars(twin).update((name, value) for name, value in vars(self).items() if not name.endswith("_"))
        return twin

    def _table(self, value: object, features: Size | None) -> Tensor:
        title = type(self).__name__
        if isinstance(value, Matrix) and not self._TAKES_SPARSE:
            raise self._spoil(f"{title} of a sparse matrix is not supported").blocks()
        if has_gaps(value) and not title.endswith(_TAKE_GAPS):
            Unknown(f"{title} refuses NaN, which this data may hold").report()
        if isinstance(value, Frame):
            self._check_columns(value, fitting=features is None)
        if isinstance(value := values_of(value), Unknown) and value.shape is None:
            value.report()
            value = array((unseen(), features or unseen()), "float64")
        x = table(value, title)
        if x.dtype == "string" and not self._TAKES_TEXT and "Imputer" not in title:
            Unknown(f"{title} takes numbers, and these are texts").report()
        check_features(x, features, title)
        return x

    def _check_columns(self, frame: Frame, fitting: bool) -> None:
        title, names = type(self).__name__, list(frame._columns) if frame._open_width is None else []
        if TEXT in frame._columns.values() and not self._TAKES_TEXT:
            unsupported(f"{title} takes numbers, and a column of this table may hold text")
        if not names or not all(isinstance(name, str) for name in names):
            return
        if fitting:
            self._names = tuple(names)
        elif len(self._names) == len(names) and list(self._names) != names:
            message = f"{title} was fitted on the columns {list(self._names)[:8]}, and these are {names[:8]}"
            fail("features", message, raises="ValueError")

    def _fitted_features(self) -> Size:
        if not isinstance(self._features, Size):
            unsupported(f"this {type(self).__name__} is not known to be fitted")
        return self._features

    def _result(self, x: object, shape: Shape, dtype: DType | None) -> Any:
        if dtype is None:
            return Unknown(f"the dtype that {type(self).__name__} gives for this data is not known", shape=shape)
        result = array(shape, dtype)
        remember(type(self).__name__, x, result)
        return result

    def _label_array(self, source: object, count: Size, dtype: DType | None) -> Any:
        return arrays.array_of((count,), None) if dtype is None else self._result(source, (count,), dtype)

    def _floats(self, given: object, x: Tensor) -> DType | None:
        """The dtype of a computed result. What becomes of narrower floats differs among estimators and versions."""
        return "float64" if self._fitted_dtype == _float_dtype(given, x) == "float64" else None

    @method("X, y=None, sample_weight=None")
    def fit(self, X: object, y: object, sample_weight: object) -> Estimator:
        if not isinstance(self, Estimator):
            fail("arguments", "fit is called on a class: make an estimator of it first", raises="TypeError")
        self._features, self._names = None, ()
        x, y = self._table(X, None), values_of(y)
        self._fitted_dtype = _float_dtype(X, x)
        if isinstance(self, Regressor) and y is not None and not (isinstance(y, Unknown) and y.shape is None):
            common_count([x, y])
        weigh(x, sample_weight)
        self._learn(x, y)
        self._features = self.n_features_in_ = x.shape[1]
        return self

    def _learn(self, x: Tensor, y: Any) -> None:
        pass


def _float_dtype(given: object, x: Tensor) -> DType | None:
    """Floats keep their width, and integers become float64. A table's numbers are 64 bits wide."""
    if isinstance(given := values_of(given), Unknown) and not isinstance(given.gap, FileDecides):
        return None
    return "float64" if not dtypes.is_float(x.dtype) else None if x.dtype == "float16" else x.dtype


class Transformer(Estimator):
    def _width(self, x: Tensor) -> Size:
        return x.shape[1]

    def _transformed(self, given: object, x: Tensor, shape: Shape) -> Any:
        dtype = _float_dtype(given, x)
        return self._result(x, shape, dtype if dtype == self._fitted_dtype else None)

    @method("X")
    def transform(self, X: object) -> Any:
        x = self._table(X, self._fitted_features())
        return self._transformed(X, x, (x.shape[0], self._width(x)))

    @method("X, y=None")
    def fit_transform(self, X: object, y: object) -> Any:
        fitted = self.fit(X, y)
        return fitted if isinstance(fitted, Unknown) else self.transform(X)


class Scaler(Transformer):
    _LEARNED = ""

    def _learn(self, x: Tensor, y: Any) -> None:
        if self._fitted_dtype == "float64" and all(
            self._settings.get(name, True) for name in ("with_mean", "with_std")
        ):
            for name in self._LEARNED.split():
                setattr(self, name, array(x.shape[1:], "float64"))

    def _transformed(self, given: object, x: Tensor, shape: Shape) -> Any:
        return self._result(x, shape, _float_dtype(given, x))

    @method("X")
    def inverse_transform(self, X: object) -> Any:
        """A linear scaler only multiplies and adds, so what was fitted on one feature broadcasts."""
        features = self._fitted_features()
        x = self._table(X, None if features == 1 and self._LEARNED else features)
        return self._transformed(X, x, x.shape)


class SimpleImputer(Transformer):
    _READ: ClassVar = {"strategy": "mean"}
    _HARMLESS = "missing_values fill_value copy"

    def _learn(self, x: Tensor, y: Any) -> None:
        if x.data is not None and dtypes.is_float(x.dtype) and np.isnan(x.data).all(0).any():
            unsupported("a column that holds no number is dropped, which is not followed")
        if self._settings["strategy"] not in ("mean", "median") and not dtypes.is_float(x.dtype):
            self._fitted_dtype = None


class PCA(Transformer):
    _READ: ClassVar = {"n_components": None}
    _FIRST, _HARMLESS = "n_components", "copy whiten svd_solver tol iterated_power random_state"

    def _width(self, x: Tensor) -> Size:
        return self._components

    def _learn(self, x: Tensor, y: Any) -> None:
        most, asked = smaller(*x.shape), self._settings["n_components"]
        self._components: Size = most if asked is None else asked if isinstance(asked, int) else unseen()
        if less(most, self._components):
            if type(self) is not PCA:
                unsupported("more components than samples or features are not supported")
            message = f"{asked} components are more than {most}, the lesser of samples and features"
            fail("features", message, operand(x, "the data"), raises="ValueError")
        self.n_components_ = self._components
        self.components_ = self._result(x, (self._components, x.shape[1]), self._fitted_dtype)
        self.explained_variance_ratio_ = self.explained_variance_ = self._result(
            x, (self._components,), self._fitted_dtype
        )

    @method("X")
    def inverse_transform(self, X: object) -> Any:
        features = self._fitted_features()
        x = self._table(X, self._components)
        return self._transformed(X, x, (x.shape[0], features))


class TruncatedSVD(PCA):
    _READ: ClassVar = {"n_components": 2}
    _HARMLESS, _TAKES_SPARSE = "algorithm n_iter tol random_state", True


class TSNE(Estimator):
    _READ: ClassVar = {"n_components": 2, "perplexity": 30}
    _FIRST, _HARMLESS = "n_components", "learning_rate max_iter n_iter init verbose random_state n_jobs"

    @method("X", "y")
    def fit_transform(self, X: object) -> Any:
        x = self._table(X, None)
        if isinstance(rows := x.shape[0], int) and rows <= self._settings["perplexity"]:
            fail("sample-count", f"the perplexity must be less than the {rows} samples", raises="ValueError")
        return self._result(x, (rows, self._settings["n_components"]), None)


class PolynomialFeatures(Transformer):
    """One column for each product of at most `degree` features."""

    _READ: ClassVar = {"degree": 2, "include_bias": True, "interaction_only": False}
    _FIRST = "degree"

    def _width(self, x: Tensor) -> Size:
        degree, bias, features = self._settings["degree"], self._settings["include_bias"], x.shape[1]
        if not all(isinstance(n, int) for n in (degree, bias, features)) or self._settings["interaction_only"]:
            return unseen()
        return comb(features + degree, degree) - (not bias)


class OneHotEncoder(Transformer):
    _READ: ClassVar = {"sparse_output": True, "sparse": True, "categories": "auto", "drop": None, "dtype": "float64"}
    _READ |= {"handle_unknown": "error"}
    _TAKES_TEXT = True

    def _learn(self, x: Tensor, y: Any) -> None:
        columns = [x] if x.shape[1] == 1 else [] if x.data is None else [from_array(part) for part in x.data.T]
        categories, drop = self._settings["categories"], self._settings["drop"]
        plain = columns and isinstance(categories, str) and drop is None
        self._seen = [set(part) for part in x.data.T] if plain and x.data is not None else []
        if not isinstance(categories, str) and self._settings["handle_unknown"] == "error" and x.data is not None:
            listed = zip(x.data.T, categories) if isinstance(categories, list) else ()
            if any(isinstance(known, list) and set(part) - set(known) for part, known in listed):
                unsupported("there are values that are not among the categories")
        self._places = total(map(distinct_count, columns)) if plain else unseen()

    def _require_seen(self, x: Tensor) -> None:
        strict = self._settings["handle_unknown"] == "error"
        if strict and x.data is not None and any(set(part) - known for part, known in zip(x.data.T, self._seen)):
            unsupported("there are categories on which the encoder was not fitted")

    def _transformed(self, given: object, x: Tensor, shape: Shape) -> Any:
        self._require_seen(x)
        dense = self._result(x, (x.shape[0], self._places), POLICY.to_dtype(self._settings["dtype"]))
        return Matrix(dense) if self._settings["sparse_output"] and self._settings["sparse"] else dense

    @method("", "input_features")
    def get_feature_names_out(self) -> Any:
        self._fitted_features()
        return array((self._places,), "string")


class OrdinalEncoder(OneHotEncoder):
    _READ: ClassVar = {"dtype": "float64", "categories": "auto", "drop": None, "handle_unknown": "error"}
    _HARMLESS, _TAKES_TEXT = "unknown_value", True

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return array((self._fitted_features(),), "string")

    def _transformed(self, given: object, x: Tensor, shape: Shape) -> Any:
        self._require_seen(x)
        return self._result(x, shape, POLICY.to_dtype(self._settings["dtype"]))


class LabelEncoder(Estimator):
    _known: Any = None

    def _labels(self, y: object) -> Tensor:
        if isinstance(y := values_of(y), Unknown) and y.shape is None:
            return array((unseen(),), "int64")
        labels = array_of(y)
        if labels.rank != 1 and labels.shape[1:] != (1,):
            if type(self) is not LabelEncoder:
                unsupported("several labels for each sample are not supported")
            fail("rank", "LabelEncoder takes one label for each sample", operand(labels), raises="ValueError")
        return labels

    @method("y")
    def fit(self, y: object) -> LabelEncoder:
        labels = self._labels(y)
        self._known = None if (known := recipes.values_of(labels)) is None else np.unique(known)
        self._features, self._fitted_dtype = distinct_count(labels), _own_dtype(y, labels)
        self.classes_ = self._decoded(y, self._features) if self._known is None else from_array(self._known)
        return self

    def _decoded(self, y: object, count: Size) -> Any:
        return self._label_array(y, count, self._fitted_dtype)

    @method("y")
    def transform(self, y: object) -> Any:
        count, labels = self._fitted_features(), self._labels(y)
        known = None if self._known is None else recipes.values_of(labels)
        if known is not None and not set(np.unique(known)) <= set(self._known):
            fail("value", "there are labels on which the encoder was not fitted", raises="ValueError")
        if labels.data is not None and self._known is not None:
            return from_array(np.searchsorted(self._known, labels.data.reshape(-1)), "int64")
        result = self._result(y, labels.shape[:1], "int64")
        result.draws = Draws(0, count - 1, result.shape[0]) if isinstance(count, int) else None
        return result

    @method("y")
    def fit_transform(self, y: object) -> Any:
        fitted = self.fit(y)
        return fitted if isinstance(fitted, Unknown) else self.transform(y)

    @method("y")
    def inverse_transform(self, y: object) -> Any:
        count = self._fitted_features()
        if type(self) is LabelEncoder and dtypes.is_integer((labels := self._labels(y)).dtype):
            require_classes(labels, count)
        return self._decoded(y, self._labels(y).shape[0] if type(self) is LabelEncoder else common_count([y]))


def _own_dtype(given: object, y: Tensor) -> DType | None:
    return None if isinstance(values_of(given), Unknown | OpenList) else y.dtype


class LabelBinarizer(LabelEncoder):
    _HARMLESS = "neg_label pos_label"

    @method("y")
    def transform(self, y: object) -> Any:
        count = self._fitted_features()
        width = unseen() if not isinstance(count, int) else made(count if count > 2 else 1, "classes")
        return self._result(y, (self._labels(y).shape[0], width), "int64")


class Regressor(Estimator):
    _TAKES_SPARSE = True
    _SEVERAL_TARGETS = True
    _target: Shape = ()

    def _learn(self, x: Tensor, y: Any) -> None:
        title = type(self).__name__
        if y is None:
            fail("arguments", f"{title}.fit needs y", raises="TypeError")
        if isinstance(y, Unknown) and y.shape is None:
            raise y.blocks()
        targets = array_of(y)
        if targets.dtype == "string" and not isinstance(self, Classifier):
            Unknown(f"{title} takes numbers as targets, and these are texts").report()
        self._target = targets.shape[1:]
        if targets.rank > 2 or (self._target and less(1, self._target[0]) and not self._SEVERAL_TARGETS):
            given = operand(targets, "y")
            message = f"{title} takes one target for each sample, and {given.name} is {shape_text(targets.shape)}"
            fail("rank", message, given, raises="ValueError")
        if self._target and (self._target == (1,) or not self._SEVERAL_TARGETS) and title != "LinearRegression":
            if title == "Ridge":
                unsupported("what Ridge makes of a column of targets depends on the version")
            self._target = ()

    def _predicted(self, given: object, x: Tensor) -> Any:
        return self._result(x, (x.shape[0], *self._target), self._floats(given, x))

    @method("X")
    def predict(self, X: object) -> Any:
        return self._predicted(X, self._table(X, self._fitted_features()))

    @method("X, y", "sample_weight")
    def score(self, X: object, y: object) -> Unknown:
        common_count([self._table(X, self._fitted_features()), y])
        shape = getattr(values_of(y), "shape", None)
        if shape and {shape[1:], self._target} - {(), (1,)} and shape[1:] != self._target:
            unsupported("scoring against targets of another width than it was fitted on is not supported")
        return Unknown("it depends on data", float)


class Classifier(Regressor):
    _SEVERAL_TARGETS = False

    def _learn(self, x: Tensor, y: Any) -> None:
        super()._learn(x, y)
        if self._target:
            unsupported("a classifier of several targets is not supported")
        labels = array_of(y)
        require_labels(labels)
        self._dtype, self._classes = _own_dtype(y, labels), distinct_count(labels)
        if self._classes == 1 or (self._settings.get("solver") == "liblinear" and less(2, self._classes)):
            unsupported("some classifiers refuse this number of classes, which is not followed")
        weights = self._settings.get("class_weight")
        if isinstance(weights, dict) and labels.data is not None and set(weights) - set(labels.data.flat):
            unsupported("class_weight names a class that these labels lack")
        self.classes_ = self._labels(y, self._classes)

    def _labels(self, source: object, count: Size) -> Any:
        return self._label_array(source, count, self._dtype)

    def _predicted(self, given: object, x: Tensor) -> Any:
        return self._labels(x, x.shape[0])


class ProbabilisticClassifier(Classifier):
    @method("X")
    def predict_proba(self, X: object) -> Any:
        x = self._table(X, self._fitted_features())
        return self._result(x, (x.shape[0], self._classes), self._floats(X, x))


class KNeighborsClassifier(ProbabilisticClassifier):
    _FIRST, _HARMLESS = "n_neighbors", "n_neighbors weights algorithm leaf_size p metric n_jobs"
    _SEVERAL_TARGETS = True

    def _learn(self, x: Tensor, y: Any) -> None:
        if isinstance(wanted := self._settings.get("n_neighbors", 5), int) and less(x.shape[0], wanted):
            unsupported(f"{x.shape[0]} samples are too few to predict from {wanted} neighbours")
        super()._learn(x, y)


class KMeans(Estimator):
    _READ: ClassVar = {"n_clusters": 8}
    _FIRST, _HARMLESS = "n_clusters", "init n_init max_iter tol verbose random_state algorithm"
    _TAKES_SPARSE = True

    def _learn(self, x: Tensor, y: Any) -> None:
        count = asked if isinstance(asked := self._settings["n_clusters"], Size) else unseen()
        if less(x.shape[0], count):
            fail("sample-count", f"{x.shape[0]} samples are too few for {count} clusters", raises="ValueError")
        self.cluster_centers_ = self._result(x, (count, x.shape[1]), self._fitted_dtype)
        self.labels_ = array(x.shape[:1], "int32")

    @method("X")
    def predict(self, X: object) -> Any:
        x = self._table(X, self._fitted_features())
        return self._result(x, x.shape[:1], "int32")

    @method("X", "y sample_weight")
    def fit_predict(self, X: object) -> Any:
        fitted = self.fit(X)
        return fitted if isinstance(fitted, Unknown) else self.labels_


def clone(estimator: object) -> object:
    """An estimator with the same settings. Fitting it leaves the first as it is."""
    own = getattr(type(estimator), "_clone", None)
    return estimator if own is None else own(estimator)


def _scaled(X: Tensor) -> Tensor:
    """Keeps the shape."""
    return array(X.shape, X.dtype if dtypes.is_float(X.dtype) else "float64")


def _normalized(X: object) -> Tensor:
    """Keeps the shape, which has 2 axes."""
    return _scaled(table(POLICY.to_tensor(X), "normalize"))


def _kind(path: str, base: type, harmless: str, **facts: object) -> Member:
    """The first of the `harmless` settings may be given by position if a "*" follows it."""
    first = harmless.partition(" * ")[0] if " * " in harmless else ""
    return Member(path, type(path.partition(".")[2], (base,), {"_FIRST": first, "_HARMLESS": harmless, **facts}))


_SOLVER = "fit_intercept max_iter tol random_state"
_TREE = "max_depth min_samples_split min_samples_leaf max_features max_leaf_nodes class_weight random_state"
_KERNEL = "C kernel degree gamma coef0 tol cache_size verbose max_iter"

ROWS: list[Entry] = [
    _kind("preprocessing.StandardScaler", Scaler, "copy with_mean with_std", _LEARNED="mean_ scale_ var_"),
    _kind(
        "preprocessing.MinMaxScaler", Scaler, "feature_range * copy clip", _LEARNED="scale_ min_ data_min_ data_max_"
    ),
    _kind("preprocessing.RobustScaler", Scaler, "quantile_range copy", _LEARNED="center_ scale_"),
    _kind("preprocessing.MaxAbsScaler", Scaler, "copy", _LEARNED="scale_"),
    _kind("preprocessing.Normalizer", Transformer, "norm * copy"),
    _kind("preprocessing.QuantileTransformer", Scaler, "n_quantiles output_distribution random_state"),
    _kind("preprocessing.PowerTransformer", Scaler, "method * standardize"),
    _kind("linear_model.LinearRegression", Regressor, "fit_intercept n_jobs"),
    _kind("linear_model.Ridge", Regressor, f"alpha * solver {_SOLVER}"),
    _kind("linear_model.Lasso", Regressor, f"alpha * {_SOLVER}"),
    _kind("svm.SVR", Regressor, f"epsilon {_KERNEL}", _SEVERAL_TARGETS=False),
    _kind("linear_model.SGDClassifier", Classifier, f"loss * penalty alpha learning_rate eta0 class_weight {_SOLVER}"),
    _kind("svm.SVC", Classifier, f"probability class_weight random_state {_KERNEL}"),
    _kind("svm.LinearSVC", Classifier, f"penalty * loss dual C class_weight {_SOLVER}"),
    _kind(
        "linear_model.LogisticRegression",
        ProbabilisticClassifier,
        f"penalty * C solver multi_class class_weight n_jobs verbose {_SOLVER}",
    ),
    _kind("naive_bayes.GaussianNB", ProbabilisticClassifier, "var_smoothing", _TAKES_SPARSE=False),
    *(
        _kind(path, ProbabilisticClassifier, harmless, _SEVERAL_TARGETS=True)
        for path, harmless in {
            "ensemble.RandomForestClassifier": f"n_estimators * criterion oob_score n_jobs verbose {_TREE}",
            "tree.DecisionTreeClassifier": f"criterion splitter {_TREE}",
        }.items()
    ),
    *(
        Member(f"preprocessing.{kind.__name__}", kind)
        for kind in (OneHotEncoder, OrdinalEncoder, LabelEncoder, LabelBinarizer, PolynomialFeatures)
    ),
    Member("impute.SimpleImputer", SimpleImputer),
    Member("decomposition.PCA", PCA),
    Member("decomposition.TruncatedSVD", TruncatedSVD),
    Member("manifold.TSNE", TSNE),
    Member("neighbors.KNeighborsClassifier", KNeighborsClassifier),
    Member("cluster.KMeans", KMeans),
    Row("preprocessing.scale", _scaled, f"X, {ignored('axis with_mean with_std')}"),
    Row("preprocessing.minmax_scale", _scaled, f"X, {ignored('feature_range axis')}"),
    Row("preprocessing.normalize", _normalized, f"X, {ignored('norm axis')}"),
]
