"""Cutting texts up, joining them, and turning them into numbers. The results have shapes and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.tf.data.ragged import RaggedTensor
from tensorcli.dialects.tf.fitting import require_dtype
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.recording import group, is_building
from tensorcli.dialects.tf.graph.unranked import sparse_like
from tensorcli.dialects.tf.objects import on_text
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops.axes import axes_of
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Axes
from tensorcli.shapes import symbol
from tensorcli.values import DType, Object, SparseTensor, Tensor, Unknown, absent, from_array, unsupported


def split(x: Tensor, sep: str | None = None, characters: bool = False) -> Tensor | RaggedTensor:
    """One text gives a vector of its parts, and a vector of texts a ragged row for each."""
    if on_text(x, str).rank > 1 or (x.rank and x.node is not None):
        unsupported("splitting these texts gives a ragged tensor, which is not supported here")
    if x.rank:
        rows = None if x.data is None else [text if characters else text.split(sep or None) for text in x.data]
        return RaggedTensor(x.shape[0], None if rows is None else list(map(len, rows)), (), "string")
    if x.data is None:
        return absent((symbol(low=0),), "string")
    text = x.data.item()
    return from_array(list(text) if characters else text.split(sep or None), "string")


def sparse_split(x: Tensor) -> SparseTensor:
    """A vector of texts gives a sparse matrix, with a row of parts for each."""
    require_rank(x, "string_split", 1, 1)
    return sparse_like((*on_text(x, str).shape, symbol()), "string")


def reduce_join(x: Tensor, axis: Axes | None = None, keepdims: bool = False) -> Tensor:
    """Removes the axes, or with `keepdims` leaves them as 1."""
    joined = range(x.rank) if axis is None else axes_of(x, axis)
    sizes = enumerate(on_text(x, str).shape)
    return absent([1 if n in joined else size for n, size in sizes if keepdims or n not in joined], "string")


def each_text(x: Tensor, dtype: DType) -> Tensor:
    """Keeps the shape."""
    return absent(on_text(x, str).shape, dtype)


@operation(POLICY, name="lookup")
def _looked_up(keys: Any, dtype: DType) -> object:
    if isinstance(keys, Unknown):
        raise keys.blocks()
    return sparse_like(keys.shape, dtype) if isinstance(keys, SparseTensor) else absent(keys.shape, dtype)


class Table(Object):
    """It gives one value for each key."""

    def __init__(self, keys: DType, dtype: DType) -> None:
        self._keys, self._dtype = keys, dtype
        self.init = self.initializer = group() if is_building() else None

    def lookup(self, keys: object, name: object = None) -> object:
        if isinstance(keys, Tensor) and keys.dialect is POLICY:
            require_dtype(keys, self._keys, "this table")
        return _looked_up(keys if isinstance(keys, SparseTensor) else as_tensor(keys), self._dtype)

    __getitem__ = lookup

    def size(self, name: object = None) -> object:
        return as_tensor(Unknown("the table's entries are not followed", int), "int64")


def entries(keys: Tensor, values: Tensor, key_dtype: DType | None = None, value_dtype: DType | None = None) -> Table:
    """The keys and values of a table."""
    same_shape(keys, values, "a table has one value for each key")
    return Table(key_dtype or keys.dtype, value_dtype or values.dtype)


def table(initializer: object) -> object:
    """A table of these entries."""
    return initializer


def vocabulary(keys: str, gives: str) -> Table:
    """A table between words and their positions."""
    return Table(keys, gives)


def _lookup(names: str) -> str:
    return " ".join(f"{space}.{name}" for name in names.split() for space in ("lookup", "compat.v1.contrib.lookup"))


_WORDS = "num_oov_buckets: _ = 0, vocab_size: _ = None, default_value: _ = -1"
_HASHES = "strings.to_hash_bucket strings.to_hash_bucket_fast compat.v1.string_to_hash_bucket_fast"

ROWS: list[Entry] = [
    Row("strings.split", split, "input: x, sep=None, maxsplit=-1"),
    Row("strings.unicode_split", split, "input: x, input_encoding: _", characters=True),
    Row("compat.v1.string_split", sparse_split, "source: x, sep: _ = None, skip_empty: _ = True, delimiter: _ = None"),
    Row("strings.reduce_join", reduce_join, "inputs: x, axis=None, keepdims=False, separator: _ = ''"),
    Row(
        "compat.v1.reduce_join",
        reduce_join,
        "inputs: x, axis=None, keep_dims: keepdims = False, separator: _ = '', *, keepdims=False",
    ),
    Row(_HASHES, each_text, "input: x, num_buckets: _", dtype="int64"),
    Row("compat.v1.string_to_hash_bucket", each_text, "string_tensor: x, num_buckets: _", dtype="int64"),
    Row("strings.regex_full_match", each_text, "input: x, pattern: _", dtype="bool"),
    Routine(_lookup("KeyValueTensorInitializer"), entries, "keys, values, key_dtype=None, value_dtype=None"),
    Routine(
        _lookup("StaticHashTable HashTable StaticVocabularyTable"),
        table,
        "initializer, default_value: _ = None, *, num_oov_buckets: _ = 0",
    ),
    Routine(
        _lookup("index_table_from_file"), vocabulary, f"vocabulary_file: _, {_WORDS}", keys="string", gives="int64"
    ),
    Routine(
        _lookup("index_to_string_table_from_file"),
        vocabulary,
        "vocabulary_file: _, vocab_size: _ = None, default_value: _ = 'UNK'",
        keys="int64",
        gives="string",
    ),
]
