"""tf.feature_column: how wide each named feature is as a model's input."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import get_item, length, listed
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import Object, Tensor, Unknown, absent, fail


class Column(Object):
    """`_values` is how many numbers the feature has for each sample, if it is numeric."""

    def __init__(self, key: object, width: Size, values: Size | None = None, dense: bool = True) -> None:
        self.key = self.name = key
        self._width, self._values, self._is_dense = width, values, dense

    def _dense(self, features: object) -> Any:
        x = as_tensor(get_item(features, self.key))
        if self._values is not None:
            x = tf.reshape(x, [tf.gather(tf.shape(x), 0), self._values])
        return _rows_of(x, self._width)


@operation(POLICY, name="feature_column")
def _rows_of(x: Tensor, width: Size) -> Tensor:
    return absent((*x.shape[:1], width), "float32")


def _known(column: Any) -> Column:
    if isinstance(column, Unknown):
        raise column.blocks()
    found: Column = column
    return found


def numeric(key: object, shape: Shape) -> Column:
    """A feature of this shape for each sample."""
    return Column(key, product(shape), product(shape))


def categorical(key: object, count: Size = 0, vocabulary: object = None) -> Column:
    """A feature that is one of so many categories."""
    return Column(key, count if vocabulary is None else length(vocabulary) + count, dense=False)


def crossed(keys: object, count: Size) -> Column:
    """Combinations of features, hashed into so many categories."""
    first = listed(keys)[0]
    return Column(first if isinstance(first, str) else _known(first).key, count, dense=False)


def bucketized(source_column: object, boundaries: object) -> Column:
    """Each number becomes a one-hot row of the ranges between the boundaries."""
    source = _known(source_column)
    return Column(source.key, source._width * (length(boundaries) + 1), source._values)


def encoded(categorical_column: object, dimension: Size | None = None) -> Column:
    """The categories as a one-hot row, or as an embedding of `dimension`."""
    source = _known(categorical_column)
    return Column(source.key, source._width if dimension is None else dimension)


def input_layer(features: object, feature_columns: object, dense: bool = True) -> Any:
    """[batch, the widths of all the columns]."""
    columns = [feature_columns] if isinstance(feature_columns, Column) else listed(feature_columns)
    for column in map(_known, columns):
        if dense and not column._is_dense:
            hints = ["wrap it in an embedding_column or an indicator_column"]
            fail(
                "argument-type",
                f"the column {column.key} holds categories, which are no dense input",
                hints=hints,
                raises="ValueError",
            )
    return tf.concat([_known(column)._dense(features) for column in columns], 1)


_PLACE = "feature_column"
_CATEGORICAL = f"{_PLACE}.categorical_column_with"

ROWS: list[Entry] = [
    Routine(
        f"{_PLACE}.numeric_column",
        numeric,
        "key, shape=(1,), default_value: _ = None, dtype: _ = None, normalizer_fn=None",
    ),
    Routine(f"{_CATEGORICAL}_hash_bucket", categorical, "key, hash_bucket_size: count, dtype: _ = None"),
    Routine(f"{_CATEGORICAL}_identity", categorical, "key, num_buckets: count, default_value: _ = None"),
    Routine(
        f"{_CATEGORICAL}_vocabulary_list",
        categorical,
        "key, vocabulary_list: vocabulary, dtype: _ = None, default_value: _ = -1, num_oov_buckets: count = 0",
    ),
    Routine(f"{_PLACE}.crossed_column", crossed, "keys, hash_bucket_size: count, hash_key: _ = None"),
    Routine(f"{_PLACE}.bucketized_column", bucketized),
    Routine(f"{_PLACE}.indicator_column", encoded, "categorical_column"),
    Routine(
        f"{_PLACE}.embedding_column",
        encoded,
        "categorical_column, dimension, combiner: _ = 'mean', initializer: _ = None, *, trainable: _ = True",
    ),
    Routine(f"compat.v1.{_PLACE}.input_layer", input_layer, "features, feature_columns"),
]
