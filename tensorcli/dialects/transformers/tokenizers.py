"""Tokenizers. No vocabulary is read, so the number of tokens is known only where padding and truncation fix it."""

from __future__ import annotations

from math import inf
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.data.collation import repeated, with_values
from tensorcli.dialects.torch.nn.weights import blank
from tensorcli.dialects.transformers import hub
from tensorcli.dialects.transformers.configs import FAMILIES
from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import get_item, length
from tensorcli.shapes import Size, less, size_text, symbol
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, fail, require_equal, unsupported, warn
from tensorcli.values.arguments import harmless
from tensorcli.values.data_sizes import data_size

_TYPES = "token_type_ids"


def _token() -> Unknown:
    return Unknown("it depends on the vocabulary", int)


def _text() -> Unknown:
    return Unknown("it depends on the vocabulary", str)


class BatchEncoding(dict[str, Any], Object):
    def __getattr__(self, name: str) -> Any:
        if name in ("word_ids", "sequence_ids", "tokens", "char_to_token", "token_to_chars"):
            return Unknown("it depends on the vocabulary")
        if name not in self:
            raise AttributeError(name)
        return dict.__getitem__(self, name)

    def __getitem__(self, key: Any) -> Any:
        return get_item(dict(self), key) if isinstance(key, str) else Unknown("a tokenizer's own objects are not known")

    @harmless("device * non_blocking")
    def to(self) -> BatchEncoding:
        return self


def _count_of_texts(texts: Any, split: object) -> Size | None:
    """None for a single text, which is a list of words if it is `split`."""
    texts = seen(texts)
    if scalar_kind(texts) is str:
        return None
    if isinstance(texts, Unknown):
        raise texts.blocks()
    if not isinstance(texts, list | tuple | OpenList):
        if isinstance(texts, Object) and not hasattr(texts, "iloc"):
            unsupported(f"tokenizing {described(texts)} is not supported")
        message = f"a tokenizer takes a text or a list of texts, not {described(texts)}"
        fail("argument-type", message, hints=["convert it with .tolist()"], raises="ValueError")
    if split and isinstance(first := get_item(texts, 0), Unknown) and first.kind is None:
        raise first.blocks()
    return None if split and scalar_kind(first) is str else length(texts)


def _width(texts: object, padding: object, truncation: object, limit: Any, special: object) -> Size:
    """The number of tokens of a row."""
    if any(isinstance(option, Unknown) for option in (padding, truncation, limit)):
        return symbol()
    cuts = truncation not in (None, False, "do_not_truncate") or (truncation is None and not padding)
    if padding == "max_length":
        return limit if cuts else symbol(low=limit if isinstance(limit, int) else 1)
    parts = texts if isinstance(texts, list | tuple) else [texts]
    source = hash((*(part if isinstance(part, str) else id(part) for part in parts), special is True))
    width = data_size("the text", 1, limit if cuts and isinstance(limit, int) else inf, [source])
    assert width.symbol is not None
    width.symbol.name = "tokens"  # only for messages: it is still no other size of that name
    return width


class Tokenizer(Object):
    """Texts give input_ids and attention_mask [texts, tokens]. Only padding="max_length" fixes the tokens."""

    _model_type: object = None

    @harmless("...")
    def __init__(self) -> None:
        self._name: object = None
        self.vocab_size = self._size = hub.open_size(None, "vocab_size")
        self.model_max_length = hub.open_size(None, "model_max_length")

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: object, **options: Any) -> Tokenizer:
        name, tokenizer = pretrained_model_name_or_path, cls()
        tokenizer._model_type = cls._model_type or (hub.saved_config(name, options) or {}).get("model_type")
        tokenizer.model_max_length = options.get("model_max_length") or hub.open_size(name, "model_max_length")
        return tokenizer

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_token_id"):
            return _token()
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(f"the tokenizer's {name} is not known")

    def __len__(self) -> Any:
        return self._size

    def __bool__(self) -> bool:
        return True

    def _gives_types(self) -> bool:
        if any(self._model_type == family.model_type for family in FAMILIES):
            return self._model_type == "bert"
        # A program that never names them cannot miss them, and one that does expects them.
        return any(_TYPES in source.text for source in (current().source, *runtime().sources))

    @harmless("* verbose padding_side")
    def __call__(
        self,
        text: object,
        text_pair: object = None,
        *,
        add_special_tokens: object = True,
        padding: object = False,
        truncation: object = None,
        max_length: object = None,
        is_split_into_words: object = False,
        return_tensors: object = None,
        return_token_type_ids: object = None,
        return_attention_mask: object = None,
        return_special_tokens_mask: object = False,
        return_length: object = False,
        return_overflowing_tokens: object = False,
    ) -> BatchEncoding:
        if return_overflowing_tokens:
            unsupported("how many rows a text overflows into is not known")
        count = _count_of_texts(text, is_split_into_words)
        pairs = None if text_pair is None or count is None else _count_of_texts(text_pair, is_split_into_words)
        if count is not None and pairs is not None and require_equal(count, pairs) is None:
            message = f"there are {size_text(count)} texts and {size_text(pairs)} to pair them with"
            fail("value", message, raises="ValueError")
        limit = self.model_max_length if max_length is None else max_length
        width = _width(seen(text), padding, truncation, limit, add_special_tokens)
        ragged = count is not None and count != 1 and padding in (False, "do_not_pad")
        if ragged and return_tensors is not None:
            if return_tensors != "pt":
                unsupported("arrays of texts that are not padded are not supported")
            if count is not None and less(1, count):
                message = "these texts make one tensor only if each has as many tokens"
                warn("data-size", message, hints=["pass padding=True"])
        keys = {
            "input_ids": True,
            _TYPES: self._gives_types() if return_token_type_ids is None else return_token_type_ids,
            "attention_mask": return_attention_mask is not False,
            "special_tokens_mask": return_special_tokens_mask,
        }
        if ragged and return_tensors is None:
            width = symbol()  # of any one row
        rows = {key: _rows(count, width, return_tensors) for key, wanted in keys.items() if wanted}
        rows |= {"length": Unknown("the lengths of the texts are not known")} if return_length else {}
        return with_values(BatchEncoding(), rows)  # type: ignore[return-value]

    def encode(self, text: object, text_pair: object = None, **options: Any) -> Any:
        if not isinstance(seen(text), str | Unknown):
            unsupported("encode is followed only for one text")
        return self(text if isinstance(text, str) else _text(), text_pair, **options)["input_ids"]

    def encode_plus(self, text: object, text_pair: object = None, **options: Any) -> BatchEncoding:
        Unknown("transformers 5 no longer has encode_plus").report()
        return self(_text() if isinstance(text, Unknown) else text, text_pair, **options)

    @harmless("...")
    def tokenize(self) -> OpenList:
        return OpenList(symbol(low=0), _text())

    def convert_tokens_to_ids(self, tokens: object) -> object:
        count = _count_of_texts(tokens, False)
        return _token() if count is None else fresh(repeated(count, _token()))

    @harmless("skip_special_tokens clean_up_tokenization_spaces")
    def decode(self, token_ids: object) -> Unknown:
        if isinstance(token_ids, Tensor) and token_ids.rank > 1:
            unsupported("only some releases decode a batch: use batch_decode")
        return _text()

    @harmless("skip_special_tokens clean_up_tokenization_spaces")
    def batch_decode(self, sequences: object) -> object:
        if isinstance(sequences, Tensor) and sequences.rank < 2:
            unsupported("releases differ in how batch_decode reads one row")
        return fresh(repeated(length(sequences), _text()))

    @harmless("...")
    def add_tokens(self) -> Size:
        added = symbol(low=0)
        self._size += added
        return added

    add_special_tokens = add_tokens

    @harmless("...")
    def save_pretrained(self) -> None:
        """Nothing is written."""


def _rows(count: Size | None, width: Size, tensors: object) -> object:
    if tensors is None:
        row = OpenList(width, _token())
        return row if count is None else OpenList(count, row)
    if tensors not in ("pt", "np"):
        unsupported("a tokenizer is followed only for PyTorch's and NumPy's tensors")
    ids = blank((1 if count is None else count, width), "int64")
    return ids if tensors == "pt" else resolve("torch.Tensor.numpy")(ids)


ROWS = [
    Member("AutoTokenizer PreTrainedTokenizer PreTrainedTokenizerFast PreTrainedTokenizerBase", Tokenizer),
    Member("CLIPTokenizer CLIPTokenizerFast", Tokenizer),
    *(
        Member(f"{name} {name}Fast", type(name, (Tokenizer,), {"_model_type": family.model_type}))
        for family in FAMILIES
        if (name := f"{family.title}Tokenizer") != "MistralTokenizer"
    ),
]
