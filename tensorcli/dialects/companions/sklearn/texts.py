"""Vectorizers: a sparse row of word counts for each text."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.operation import remember, routine
from tensorcli.binding.rows import Member
from tensorcli.dialects.companions.models import Model
from tensorcli.dialects.companions.scipy.sparse import Matrix
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import length
from tensorcli.shapes import Size, symbol
from tensorcli.values import Tensor, absent, fail, unsupported
from tensorcli.values.arguments import require_read
from tensorcli.values.settings import doubt_settings


class Vocabulary(Model):
    """A dict from words to columns, of which only the length is known."""

    def __init__(self, count: Size) -> None:
        self._count = count

    def __len__(self) -> Any:
        return self._count


def _require_several(texts: object) -> None:
    if isinstance(texts, str):
        fail("argument-type", "a vectorizer takes a list of texts, not one text", raises="ValueError")


class CountVectorizer(Model):
    """[texts, words]. The number of words is known for known texts and the default settings."""

    _SETTINGS = "stop_words ngram_range min_df max_df lowercase analyzer token_pattern tokenizer strip_accents binary"
    _dtype = "int64"
    _words: Size | None = None

    def __init__(self, *, max_features: object = None, **options: object) -> None:
        require_read(type(self).__name__, options, self._SETTINGS)
        doubt_settings(type(self).__name__, {**options, "max_features": max_features})
        self._most, self._plain, self._least = max_features, not options, options.get("min_df")

    @routine(POLICY)
    def fit(self, raw_documents: object, y: object = None) -> CountVectorizer:
        _require_several(raw_documents)
        texts = seen(raw_documents)
        self._words = symbol(low=0)
        known = isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)
        if known and isinstance(self._least, int) and self._least > len(texts):
            fail("value", f"min_df is {self._least}, and there are {len(texts)} texts", raises="ValueError")
        if known and self._plain and isinstance(self._most, int | None):
            count = len({word for text in texts for word in re.findall(r"\b\w\w+\b", text.lower())})
            if not count:
                fail("value", "these texts hold no word of two or more letters", raises="ValueError")
            self._words = min(count, self._most or count)
        self.vocabulary_ = Vocabulary(self._words)
        return self

    def _fitted(self) -> Size:
        if self._words is None:
            unsupported(f"this {type(self).__name__} is not known to be fitted")
        return self._words

    @routine(POLICY)
    def transform(self, raw_documents: object) -> Matrix:
        _require_several(raw_documents)
        counts = absent((length(raw_documents), self._fitted()), self._dtype)
        remember(type(self).__name__, (), counts)
        return Matrix(counts)

    def fit_transform(self, raw_documents: object, y: object = None) -> object:
        self.fit(raw_documents)
        return self.transform(raw_documents)

    @routine(POLICY)
    def get_feature_names_out(self) -> Tensor:
        return absent((self._fitted(),), "string")


class TfidfVectorizer(CountVectorizer):
    _SETTINGS = f"{CountVectorizer._SETTINGS} norm use_idf smooth_idf sublinear_tf"
    _dtype = "float64"


ROWS = [Member(f"feature_extraction.text.{kind.__name__}", kind) for kind in (CountVectorizer, TfidfVectorizer)]
