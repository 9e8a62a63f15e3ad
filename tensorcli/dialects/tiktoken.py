"""tiktoken. No vocabulary is read, so the text decides how many tokens there are."""

from __future__ import annotations

from math import inf

from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.protocols import length
from tensorcli.shapes import Size, symbol
from tensorcli.shapes.algebra import open_size
from tensorcli.values import Object, OpenList, Unknown
from tensorcli.values.arguments import harmless

__all__ = ["POLICY"]

# n_vocab and eot_token
_PUBLIC = {
    "gpt2": (50257, 50256),
    "r50k_base": (50257, 50256),
    "p50k_base": (50281, 50256),
    "cl100k_base": (100277, 100257),
    "o200k_base": (200019, 199999),
}


def _token() -> Unknown:
    return Unknown("it depends on the vocabulary", int)


class Encoding(Object):
    """A text gives a list of ids, and back."""

    @harmless("* pat_str mergeable_ranks special_tokens explicit_n_vocab")
    def __init__(self, name: object) -> None:
        self.name = name
        self.n_vocab: Size = open_size()
        self.eot_token: object = _token()

    max_token_value = property(lambda self: self.n_vocab - 1)

    @harmless("* allowed_special disallowed_special")
    def encode(self, text: object) -> OpenList:
        # A token holds at least one byte.
        most = len(text.encode(errors="replace")) if isinstance(text, str) else inf
        return OpenList(symbol(None, 1, most) if most else 0, _token())

    encode_ordinary = encode

    @harmless("* num_threads allowed_special disallowed_special")
    def encode_batch(self, text: object) -> OpenList:
        return OpenList(length(text), OpenList(symbol(), _token()))

    encode_ordinary_batch = encode_batch

    @harmless("text_or_bytes")
    def encode_single_token(self) -> Unknown:
        return _token()

    @harmless("errors")
    def decode(self, tokens: object) -> Unknown:
        if len(getattr(tokens, "shape", None) or ()) > 1:
            Unknown("decode takes one list of ids, and this has more axes").report()
        return Unknown("it depends on the vocabulary", str)


def get_encoding(encoding_name: object) -> Encoding:
    """The public encodings have their sizes. Any other has a symbol."""
    found = Encoding(encoding_name)
    if isinstance(encoding_name, str) and encoding_name in _PUBLIC:
        found.n_vocab, found.eot_token = _PUBLIC[encoding_name]
    return found


def encoding_for_model(model_name: object) -> Encoding:
    """The size of its vocabulary is a symbol."""
    return Encoding(Unknown("the encoding of this model is not known", str))


ROWS = [
    Member("Encoding", Encoding),
    Routine("get_encoding", get_encoding),
    Routine("encoding_for_model", encoding_for_model),
]
