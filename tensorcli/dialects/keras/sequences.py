"""Texts as lists of integers, and lists of different lengths as one array."""

from __future__ import annotations

from collections import Counter
from typing import Any

from tensorcli.binding.layers import in_dialect
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.dialects.keras.arguments import method
from tensorcli.dialects.keras.feeding import batch_size_at, sample_count
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import get_item, indexed, length
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Shape, Size, less, made, symbol
from tensorcli.values import Draws, DType, Indexed, Object, OpenList, Tensor, Unknown, absent, build, fail, np

FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'


def _document(largest: Size | None = None) -> OpenList:
    return OpenList(symbol(low=0), symbol(None, 0, largest) if isinstance(largest, int) else symbol(low=0))


class Documents(Object):
    """An array of lists of different lengths, which hold word indices from 0 to `largest`."""

    ndim = 1

    def __init__(self, count: Size, largest: Size | None) -> None:
        self.shape, self._largest = (count,), largest

    def __len__(self) -> Any:
        return self.shape[0]

    def __getitem__(self, key: object) -> object:
        with in_dialect(NUMPY):
            picked = get_item(absent(self.shape, "int64"), key)
        return Documents(picked.shape[0], self._largest) if picked.shape else _document(self._largest)

    def _indexed(self) -> Indexed:
        return Indexed(self.shape[0], lambda _: _document(self._largest))

    def _some(self, count: Size) -> Documents:
        return Documents(count, self._largest)


def words_of(text: str, filters: str = FILTERS, lower: bool = True, split: str = " ") -> list[str]:
    """The words of a text."""
    text = (text.lower() if lower else text).translate({ord(character): split for character in filters})
    return [word for word in text.split(split) if word]


def known_texts(texts: object) -> list[Any] | None:
    """Each text, or each list of words, if all of them are known."""
    texts = seen(texts)
    items = texts.data.tolist() if isinstance(texts, Tensor) and texts.data is not None else items_of(texts)
    items = list(texts) if isinstance(texts, str) else items
    if not isinstance(items, list | tuple):
        return None
    plain = all(isinstance(word, str) for text in items for word in (text if isinstance(text, list) else [text]))
    return list(items) if plain else None


def _rows(sequences: object) -> list[Any] | None:
    if isinstance(sequences, Tensor):
        return None if sequences.data is None else list(sequences.data)
    items = items_of(seen(sequences))
    if items is None:
        return None
    rows = [row.data if isinstance(row, Tensor) else items_of(seen(row)) for row in items]
    plain = all(row is not None and (not isinstance(row, list | tuple) or _plain(row)) for row in rows)
    return rows if plain else None


def _plain(items: Any) -> bool:
    return all(isinstance(item, int | float) or (isinstance(item, list | tuple) and _plain(item)) for item in items)


def _item_shape(row: object) -> Shape:
    """The shape of one element of a sequence."""
    if isinstance(row, Tensor):
        return row.shape[1:]
    item = row.sample if isinstance(row, OpenList) else next(iter(items_of(row) or ()), 0)
    return NUMPY.to_tensor(item).shape if isinstance(item, Tensor | list | tuple | OpenList) else ()


def _pad_sequences(
    sequences: object,
    maxlen: Size | None = None,
    dtype: DType = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: object = 0,
) -> Tensor:
    """[sequences, maxlen], where `maxlen` is that of the longest unless it is given."""
    sequences = seen(sequences)
    positions, rows = indexed(sequences), _rows(sequences)
    if positions is None:
        fail("argument-type", "pad_sequences takes a list of sequences", raises="ValueError")
    every = [seen(row) for row in items_of(sequences) or ([positions._at(0)] if positions._count != 0 else [])]
    if any(isinstance(row, int | float) or (isinstance(row, Tensor) and not row.rank) for row in every):
        hints = ["put one sequence in a list of its own"]
        fail("rank", "pad_sequences takes a list of sequences, not of numbers", hints=hints, raises="ValueError")
    lengths = [length(row) for row in every]
    if maxlen is None:
        alike = isinstance(sequences, Tensor) or all(isinstance(size, int) for size in lengths)
        maxlen = made(max(lengths, default=0), "length") if alike else symbol(low=0)
    shape = (length(sequences), maxlen, *next((found for row in every if (found := _item_shape(row))), ()))

    def kernel() -> Any:
        padded = np.full([int(size) for size in shape], value, object if dtype == "string" else dtype)  # type: ignore[arg-type]
        for target, row in zip(padded, rows or ()):
            kept = row[-len(target) :] if truncating == "pre" else row[: len(target)]
            if len(kept) and len(target):
                target[slice(-len(kept), None) if padding == "pre" else slice(len(kept))] = kept
        return padded

    with in_dialect(NUMPY):
        known = rows is not None and isinstance(value, int | float)
        result = build(shape, dtype, kernel) if known else absent(shape, dtype)
    if isinstance(sequences, Documents) and sequences._largest is not None:
        result.draws = Draws(0, sequences._largest, 1 << 40)
    return result


class Tokenizer(Object):
    @method(nb_words="num_words")
    def __init__(
        self,
        num_words: Size | None = None,
        filters: str = FILTERS,
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: object = None,
    ) -> None:
        self.num_words, self.oov_token, self.char_level = num_words, oov_token, char_level
        self.filters, self.lower, self.split = filters, lower, split
        self.word_counts: Any = {}
        self.word_index: Any = {}
        self.index_word: Any = {}
        self.document_count: Size = 0

    def _words(self, text: Any) -> list[str]:
        if self.char_level or isinstance(text, list):
            return [word.lower() if self.lower else word for word in text]
        return words_of(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: object) -> None:
        known = known_texts(texts)
        if known is None or not isinstance(self.word_counts, dict):
            self.word_counts = self.word_index = self.index_word = Vocabulary()
            self.document_count = symbol(low=0)
            return
        counts = Counter(self.word_counts)
        counts.update(word for text in known for word in self._words(text))
        words = [self.oov_token] * (self.oov_token is not None) + [word for word, _ in counts.most_common()]
        self.word_counts, self.document_count = dict(counts), self.document_count + len(known)
        self.word_index = {word: index for index, word in enumerate(words, 1)}
        self.index_word = dict(enumerate(words, 1))

    def texts_to_sequences(self, texts: object) -> object:
        known, limit = known_texts(texts), self.num_words
        if known is None or not isinstance(self.word_index, dict) or not isinstance(limit, int | None):
            count = length(texts)
            return [_document() for _ in texts] if isinstance(texts, list | tuple) else OpenList(count, _document())
        spare = self.word_index.get(self.oov_token)
        indices = [[self.word_index.get(word) for word in self._words(text)] for text in known]
        kept = [[index if index and not (limit and index >= limit) else spare for index in row] for row in indices]
        return [[index for index in row if index is not None] for row in kept]

    def texts_to_matrix(self, texts: object, mode: object = "binary") -> Tensor:
        with in_dialect(NUMPY):
            return absent((length(texts), self.num_words or length(self.word_index) + 1), "float64")

    sequences_to_matrix = texts_to_matrix

    def sequences_to_texts(self, sequences: object) -> OpenList:
        return OpenList(length(sequences), Unknown("it depends on data", str))


class Vocabulary(Object):
    """A dict between words and indices, of texts that are not known."""

    def __init__(self, count: Size | None = None) -> None:
        self._count = symbol(low=0) if count is None else count

    def __len__(self) -> Any:
        return self._count

    def __getitem__(self, key: object) -> object:
        textual = isinstance(key, str) or getattr(key, "kind", None) is str
        return symbol(low=0) if textual else Unknown("it depends on data", str if getattr(key, "kind", int) else None)

    def __setitem__(self, key: object, value: object) -> None:
        self._count = symbol(low=0)

    def __contains__(self, key: object) -> Unknown:
        return Unknown("it depends on data", bool)

    def get(self, key: object, default: object = None) -> object:
        return self[key]

    def keys(self) -> OpenList:
        return OpenList(self._count, Unknown("it depends on data", str))

    def values(self) -> OpenList:
        return OpenList(self._count, symbol(low=0))

    def items(self) -> OpenList:
        return OpenList(self._count, (Unknown("it depends on data", str), symbol(low=0)))

    def _indexed(self) -> Indexed:
        return self.keys()


def _hashed(text: object, n: Size, **options: Any) -> object:
    """An index below `n` for each word."""
    index = symbol(None, 1, n - 1) if isinstance(n, int) else symbol(low=0)
    return [index for _ in words_of(text, **options)] if isinstance(text, str) else OpenList(symbol(low=0), index)


def _words(text: object, *settings: Any, **options: Any) -> object:
    """The words of a text."""
    if isinstance(text, str):
        return words_of(text, *settings, **options)
    return OpenList(symbol(low=0), Unknown("it depends on data", str))


class TimeseriesGenerator(Object):
    @method()
    def __init__(
        self,
        data: object,
        targets: object,
        length: Size,
        sampling_rate: Size = 1,
        stride: Size = 1,
        start_index: Size = 0,
        end_index: Size | None = None,
        shuffle: object = False,
        reverse: object = False,
        batch_size: Size = 128,
    ) -> None:
        self._x, self._y = NUMPY.to_tensor(data), NUMPY.to_tensor(targets)
        count = sample_count((self._x, self._y, None))
        span = (count if end_index is None else end_index + 1) - start_index - length
        if less(span, 1):
            fail("window-size", f"a window of {length} leaves no sample of {count}", raises="ValueError")
        self._windows, self._steps = (span + stride - 1) // stride, (length + sampling_rate - 1) // sampling_rate
        self.batch_size, self.length = batch_size, length

    def __len__(self) -> Any:
        return (self._windows + self.batch_size - 1) // self.batch_size

    def __getitem__(self, index: Size) -> tuple[Tensor, Tensor]:
        size = batch_size_at(index, self._windows, self.batch_size)
        with in_dialect(NUMPY):
            x = absent((size, self._steps, *self._x.shape[1:]), self._x.dtype)
            return x, absent((size, *self._y.shape[1:]), self._y.dtype)


ROWS: list[Entry] = [
    Row("utils.pad_sequences preprocessing.sequence.pad_sequences", _pad_sequences),
    Member("preprocessing.text.Tokenizer", Tokenizer),
    Routine("preprocessing.text.text_to_word_sequence", _words),
    Routine("preprocessing.text.one_hot preprocessing.text.hashing_trick", _hashed),
    Member("preprocessing.sequence.TimeseriesGenerator", TimeseriesGenerator),
]
