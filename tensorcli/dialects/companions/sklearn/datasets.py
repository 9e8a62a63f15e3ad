"""The small data sets and the generators of scikit-learn."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding import datasets
from tensorcli.binding.datasets import Facts
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.companions.models import dropped, ignored
from tensorcli.dialects.companions.pandas.arrays import TEXT, array_of
from tensorcli.lang.protocols import get_item, length
from tensorcli.shapes import Shape, Size, less, total
from tensorcli.values import Draws, Object, OpenList, Tensor, Unknown, absent, build, fail, np, unsupported

_TABLES = {
    "load_iris": Facts("Iris", 150, 0, (4,), "float64", 3),
    "load_digits": Facts("digits", 1797, 0, (64,), "float64", 10),
    "load_wine": Facts("wine", 178, 0, (13,), "float64", 3),
    "load_breast_cancer": Facts("breast cancer", 569, 0, (30,), "float64", 2),
    "load_diabetes": Facts("diabetes", 442, 0, (10,), "float64", None),
    "load_boston": Facts("Boston housing", 506, 0, (13,), "float64", None),
    "fetch_california_housing": Facts("California housing", 20_640, 0, (8,), "float64", None),
}
_SORTED_CLASSES = {"Iris": (50, 50, 50), "wine": (59, 71, 48)}  # how many samples each has


class Bunch(Object):
    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def __getitem__(self, name: str) -> object:
        return vars(self)[name] if name in vars(self) else unsupported(f"the field {name} is not supported")


def _loader(facts: Facts) -> Callable[..., object]:
    def load(*, return_X_y: bool = False) -> Any:
        count, text = datasets.fixed(facts, facts.train), Unknown("it depends on data", str)
        data = datasets.samples(facts, count)
        target = datasets.labels(facts, (count,), "int64" if facts.classes else "float64")
        if in_order := _SORTED_CLASSES.get(facts.title):
            target = build((count,), "int64", lambda: np.repeat(range(len(in_order)), in_order))
        if return_X_y:
            return data, target
        bunch = Bunch(data=data, target=target, DESCR=text, feature_names=OpenList(data.shape[1], text))
        if facts.classes:
            vars(bunch)["target_names"] = absent((facts.classes,), "int64" if facts.title == "digits" else "string")
        if facts.title == "digits":
            vars(bunch)["images"] = datasets.samples(facts, count, (8, 8))
        return bunch

    load.__doc__ = f"{facts.train:,} samples of {facts.sample and facts.sample[0]} features."
    return load


def _fetch_openml(name: object, return_X_y: bool, as_frame: object) -> object:
    """MNIST and Fashion-MNIST, as 70,000 rows of 784 pixels with labels that are texts. Any other is unknown."""
    if name not in ("mnist_784", "Fashion-MNIST"):
        return Unknown("the shapes of this data set are not known")
    count, width = (datasets.fixed(datasets.MNIST, size) for size in (70_000, 784))
    reason = "fetch_openml gives tables or arrays by its version, unless as_frame=False"
    fields = {"data": array_of((count, width), None), "target": array_of((count,), TEXT)}
    if as_frame is not False:
        tables = {key: Unknown(reason, shape=field.shape) for key, field in fields.items()}
        return tuple(tables.values()) if return_X_y else Bunch(**tables)
    return tuple(fields.values()) if return_X_y else Bunch(**fields)


def _fetch_mldata(dataname: object) -> object:
    """MNIST, as 70,000 rows of 784 pixels. Any other is unknown."""
    dropped("fetch_mldata", "scikit-learn")
    if str(dataname).lower().replace("-", " ") != "mnist original":
        return Unknown("the shapes of this data set are not known")
    count = datasets.fixed(datasets.MNIST, 70_000)
    return Bunch(data=datasets.samples(datasets.MNIST, count, (784,)), target=absent((count,), "float64"))


def _labelled(count: Size, features: Size, classes: Size) -> tuple[Tensor, Tensor]:
    y = absent((count,), "int64", "random")
    y.draws = Draws(0, classes - 1, 1 << 40)  # the classes are dealt out evenly, so each occurs
    return absent((count, features), "float64", "random"), y


def _classification(
    n_samples: Size, n_features: Size, n_informative: int, n_redundant: int, n_classes: int, n_clusters_per_class: int
) -> object:
    """[n_samples, n_features], and a label for each sample."""
    if less(n_features, n_informative + n_redundant):
        message = f"{n_features} features are too few for {n_informative} informative and {n_redundant} redundant ones"
        fail("value", message, raises="ValueError")
    if (n_classes * n_clusters_per_class - 1).bit_length() > n_informative:
        fail("value", f"{n_informative} informative features are too few for {n_classes} classes", raises="ValueError")
    return _labelled(n_samples, n_features, n_classes)


def _two_shapes(n_samples: Shape = (100,)) -> object:
    """[n_samples, 2], and a label of 0 or 1 for each sample."""
    return _labelled(total(n_samples), 2, 2)


def _blobs(n_samples: Shape = (100,), n_features: Size = 2, centers: object = None) -> object:
    """[n_samples, n_features], and the number of its blob for each sample."""
    if centers is None or isinstance(centers, int):
        return _labelled(total(n_samples), n_features, centers or (len(n_samples) if len(n_samples) > 1 else 3))
    return _labelled(total(n_samples), length(get_item(centers, 0)), length(centers))


def _regression(n_samples: Size = 100, n_features: Size = 100, *, n_targets: Size = 1, coef: bool = False) -> object:
    """[n_samples, n_features], and [n_samples] or [n_samples, n_targets]."""
    squeezed = [tuple(size for size in (rows, n_targets) if size != 1) for rows in (n_samples, n_features)]
    shapes = [(n_samples, n_features), *squeezed[: 1 + coef]]
    return tuple(absent(shape, "float64", "random") for shape in shapes)


ROWS: list[Entry] = [
    *(Row(f"datasets.{name}", _loader(facts)) for name, facts in _TABLES.items()),
    Routine(
        "datasets.fetch_openml",
        _fetch_openml,
        f"name=None, {ignored('version data_home cache parser')}, return_X_y=False, as_frame='auto'",
    ),
    Routine("datasets.fetch_mldata", _fetch_mldata, f"dataname, {ignored('data_home')}"),
    Row(
        "datasets.make_classification",
        _classification,
        "n_samples=100, n_features=20, n_informative=2, n_redundant=2, n_classes=2, n_clusters_per_class=2, "
        + ignored("weights flip_y class_sep shuffle random_state"),
    ),
    Row(
        "datasets.make_moons datasets.make_circles",
        _two_shapes,
        f"n_samples=100, {ignored('shuffle noise random_state factor')}",
    ),
    Row(
        "datasets.make_blobs",
        _blobs,
        f"n_samples=100, n_features=2, centers=None, {ignored('cluster_std center_box shuffle random_state')}",
    ),
    Row(
        "datasets.make_regression",
        _regression,
        "n_samples=100, n_features=100, n_informative: _ = 10, n_targets=1, coef=False, "
        + ignored("bias noise shuffle random_state"),
    ),
]
