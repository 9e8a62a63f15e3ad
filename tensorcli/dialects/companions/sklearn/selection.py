"""Splitting and shuffling samples."""

from __future__ import annotations

from math import ceil, floor
from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Row
from tensorcli.dialects.companions.labels import extent
from tensorcli.dialects.companions.pandas.tables import Table
from tensorcli.dialects.companions.scipy.sparse import Matrix
from tensorcli.dialects.companions.sklearn import POLICY
from tensorcli.dialects.companions.sklearn.samples import common_count, distinct_count
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import join_all
from tensorcli.lang.protocols import indexed
from tensorcli.shapes import Size, less, made, size_text, smaller, symbol
from tensorcli.shapes.shares import share_of
from tensorcli.values import Draws, Indexed, Object, OpenList, Tensor, Unknown, absent, dtypes, fail, np
from tensorcli.values.open_tensor import OpenTensor


def _some(array: object, count: Size) -> object:
    """`count` samples of an array or a list, which may be any of them."""
    array = seen(array)
    if isinstance(array, Tensor):
        part = absent((count, *array.shape[1:]), array.dtype, array.storage.absence or "random")
        part.dialect = array.dialect
        if dtypes.is_integer(array.dtype) and (known := extent(array)) is not None:
            part.draws = known._replace(count_drawn=count) if array.has_data else known
        return part
    if isinstance(array, Table):
        return array._taken(count)
    if isinstance(array, Matrix):
        return Matrix(absent((count, array.shape[1]), array.toarray().dtype))
    if isinstance(array, OpenTensor) and array.shape:
        return array.resized((count, *array.shape[1:]))
    if isinstance(array, Unknown):
        return array.derived(shape=array.shape and (count, *array.shape[1:]))
    if isinstance(array, list | tuple):
        return OpenList(count, join_all(array))
    items = indexed(array)
    if items is None:
        fail("argument-type", "each argument must be an array or a list", raises="TypeError")
    if own := getattr(type(array), "_some", None):  # as the reviews of a Keras data set have
        return own(array, count)
    return OpenList(count, items._at(symbol(low=0)))


def _share(size: object, count: Size, rounded: Any) -> Size | None:
    if size is None or isinstance(size, int):
        return size
    if not isinstance(size, float) or not (isinstance(count, int) or 0 < size < 1):
        return symbol(low=0)
    if not isinstance(count, int):
        return share_of(count, size, spare=1)
    return made(rounded(size * int(count)), "split", count)  # type: ignore[no-any-return]


def _rest(size: object, count: Size) -> Size:
    return share_of(count, round(1 - size, 9), spare=1) if isinstance(size, float) and 0 < size < 1 else symbol(low=0)


def _train_test_split(
    *arrays: object,
    test_size: object = None,
    train_size: object = None,
    random_state: object = None,
    shuffle: object = True,
    stratify: object = None,
) -> list[object]:
    """A training and a test part of each array. A share for the test part is rounded up."""
    if shuffle is False and stratify is not None:
        fail("value", "stratify needs shuffle=True", raises="ValueError")
    count = common_count([*arrays, *[stratify] * (stratify is not None)])
    test_size = 0.25 if test_size is None and train_size is None else test_size
    test = _share(test_size, count, ceil)
    train = _share(train_size, count, floor)
    if train is None:
        train = count - (test or 0) if isinstance(count, int) else _rest(test_size, count)
    if test is None:
        test = count - train if isinstance(count, int) else _rest(train_size, count)
    known = isinstance(count, int) and isinstance(train, int) and isinstance(test, int)
    if known and (min(train, test) < 1 or train + test > count):  # type: ignore[operator, type-var]
        message = f"{size_text(count)} samples cannot be split into {train} for training and {test} for testing"
        fail("sample-count", message, raises="ValueError")
    labels = stratify.data if isinstance(stratify, Tensor) and stratify.rank == 1 else None
    if labels is not None and (np.unique(labels, return_counts=True)[1] < 2).any():
        fail("sample-count", "to stratify, each class needs at least 2 samples", raises="ValueError")
    if isinstance(stratify, Tensor) and stratify.rank == 1 and less(smaller(train, test), distinct_count(stratify)):
        fail("sample-count", "a stratified split needs a sample of every class in each part", raises="ValueError")
    return [_some(array, size) for array in arrays for size in (train, test)]


def _shuffle(
    *arrays: object, n_samples: Size | None = None, random_state: object = None, replace: bool = True
) -> object:
    """Each array keeps its shape."""
    count = common_count(arrays)
    if n_samples is not None and not replace and less(count, n_samples):
        fail("sample-count", f"{n_samples} samples cannot be drawn from {count}", raises="ValueError")
    shuffled = [_some(array, n_samples or count) for array in arrays]
    return shuffled[0] if len(shuffled) == 1 else shuffled


class KFold(Object):
    def __init__(self, n_splits: object = 5, shuffle: object = False, random_state: object = None) -> None:
        n_splits = to_size(POLICY, n_splits, "n_splits")
        if less(n_splits, 2):
            fail("value", f"there must be at least 2 folds, not {n_splits}", raises="ValueError")
        if shuffle is False and isinstance(random_state, int):
            fail("value", "a random_state needs shuffle=True", raises="ValueError")
        self.n_splits = n_splits

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> Size:
        return self.n_splits

    def _held_out(self, count: Size, fold: Size) -> Size:
        """The first folds take one more each, until nothing is left over."""
        return (count - fold + self.n_splits - 1) // self.n_splits

    @routine(POLICY)
    def split(self, X: object, y: object = None, groups: object = None) -> Indexed:
        count = common_count([array for array in (X, y, groups) if array is not None])
        if "Stratified" in type(self).__name__ and (y is None or len(getattr(y, "shape", None) or ()) > 1):
            Unknown("stratified folds need one label for each sample").report()
        elif isinstance(by := groups if isinstance(self, GroupKFold) else y, Tensor) and by.data is not None:
            sizes = np.unique(by.data, return_counts=True)[1]
            most = len(sizes) if by is groups else int(sizes.max(initial=0))
            if type(self).__name__ != "KFold" and less(most, self.n_splits):
                Unknown(f"the classes or groups are too few or too small for {self.n_splits} folds").report()
        if less(count, self.n_splits):
            fail("sample-count", f"{count} samples are too few for {self.n_splits} folds", raises="ValueError")

        def indices(size: Size) -> Tensor:
            result = absent((size,), "int64", "random")
            result.dialect, result.draws = POLICY, Draws(0, count - 1, size)
            return result

        def fold(position: Size) -> tuple[Tensor, Tensor]:
            held_out = self._held_out(count, position)
            return indices(count - held_out), indices(held_out)

        return Indexed(self.n_splits, fold)


class GroupKFold(KFold):
    def _held_out(self, count: Size, fold: Size) -> Size:
        return symbol(low=0)


ROWS: list[Entry] = [
    Row("model_selection.train_test_split", _train_test_split),
    Row("utils.shuffle utils.resample", _shuffle),
    *(Member(f"model_selection.{name}", type(name, (KFold,), {})) for name in ("KFold", "StratifiedKFold")),
    Member("model_selection.GroupKFold", GroupKFold),
]
