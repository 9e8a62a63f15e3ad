"""Layers that prepare images, texts and categories."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Member
from tensorcli.dialects.companions.pil import unseen
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import choice, data_format_of, method
from tensorcli.dialects.keras.calling import Phase, one_tensor
from tensorcli.dialects.keras.checks import expect_axes, refuse
from tensorcli.dialects.keras.layers.pointwise import Pointwise
from tensorcli.dialects.keras.sequences import known_texts
from tensorcli.dialects.keras.versions import KERAS_2, KERAS_3, follows
from tensorcli.dialects.tf.data.ragged import RaggedTensor
from tensorcli.lang.protocols import length
from tensorcli.ops.broadcast import broadcast
from tensorcli.shapes import Shape, Size, equal, smaller, symbol
from tensorcli.values import OpenList, Tensor, Unknown, absent, current, np, unsupported
from tensorcli.values.arguments import harmless

_PUNCTUATION = re.compile(r"[!\"#$%&()*+,\-./:;<=>?@\[\\\]^_`{|}~']")


class Rescaling(Pointwise):
    """The input broadcasts with `scale` and `offset`, and becomes floats."""

    def __init__(self, scale: object, offset: object = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.scale, self.offset = scale, offset

    def _applied(self, x: Tensor) -> Tensor:
        factors = [POLICY.to_tensor(part) for part in (self.scale, self.offset)]
        if data_format_of(None) == "channels_first" and any(factor.rank for factor in factors):
            unsupported("a scale for each channel is not supported with channels first")
        return absent(broadcast(x, *factors), self._compute_dtype, x.storage.absence or "unknown")


class Augmentation(Pointwise):
    """Keeps the shape of one image or of a batch of them."""

    _harmless = (
        "mode factor height_factor width_factor x_factor y_factor fill_mode fill_value interpolation value_range"
        " data_format crop_to_aspect_ratio pad_to_aspect_ratio antialias"
    )

    def _accept(self, inputs: Any) -> Any:
        if isinstance(inputs, dict):
            unsupported("augmenting a dict of images and their labels is not supported")
        return super()._accept(inputs)

    def _applied(self, x: Tensor) -> Tensor:
        expect_axes(self, x, ("batch", "height", "width", "channels")[x.rank < 4 :])
        return absent(x.shape, self._compute_dtype, x.storage.absence or "unknown")


class Resizing(Augmentation):
    """One image or a batch of them gets this height and width."""

    @method()
    def __init__(self, height: Size, width: Size, *, data_format: object = None, **options: Any) -> None:
        super().__init__(**options)
        self.height, self.width, self.data_format = height, width, data_format_of(data_format)

    def _accept(self, inputs: Any) -> Tensor:
        return one_tensor(self, super()._accept(inputs), 4)

    def _applied(self, x: Tensor) -> Tensor:
        like, size = super()._applied(x), (self.height, self.width)
        last = self.data_format == "channels_last"
        return absent((*x.shape[:-3], *size, x.shape[-1]) if last else (*x.shape[:-2], *size), like.dtype)


class RandomCrop(Resizing):
    """One image or a batch of them gets this height and width; in Keras 3, only in training."""

    def _applied(self, x: Tensor) -> Tensor:
        idle = current().state(Phase).training is False and follows(KERAS_3)
        return Augmentation._applied(self, x) if idle else super()._applied(x)


class Lookup(Pointwise):
    """Each value becomes an index, or with another `output_mode` a row as long as the vocabulary."""

    _word_dtype, _index_dtype = "string", "int64"
    _reserved = 1  # indices that are not for a word: the one for those that are not known, and any for padding
    _read: tuple[str, ...] = (
        "output_mode",
        "vocabulary",
        "num_oov_indices",
        "mask_token",
        "invert",
        "pad_to_max_tokens",
    )
    _harmless = "oov_token idf_weights encoding vocabulary_dtype mask_value salt"

    def __init__(self, max_tokens: object = None, **options: Any) -> None:
        super().__init__(**{name: value for name, value in options.items() if name not in self._read})
        modes = ("int", "one_hot", "multi_hot", "binary", "count", "tf_idf", "tf-idf")
        self.output_mode = choice(options.get("output_mode", "int"), "output_mode", *modes)
        self._most, self._options = max_tokens, options
        masked = options.get("mask_token") is not None and self.output_mode == "int"
        self._spare = options.get("num_oov_indices", self._reserved) + masked
        self._size: Size = unseen()
        self._empty_size = self._size
        if options.get("vocabulary") is not None:
            self.set_vocabulary(options["vocabulary"])

    @harmless("idf_weights")
    def set_vocabulary(self, vocabulary: object) -> None:
        words = known_texts(vocabulary)
        plain = not isinstance(vocabulary, str) and (words is None or not {"", "[UNK]"} & {*words})
        self._size = length(vocabulary) + self._spare if plain else unseen()

    def _tokens(self, text: str) -> list[str] | None:
        return [text]

    @harmless("batch_size steps")
    def adapt(self, data: object) -> None:
        texts = known_texts(data)
        rows = [self._tokens(text) if isinstance(text, str) else None for text in texts or [None]]
        self._size = unseen()
        if None not in rows:
            size = len({token for row in rows for token in row or ()}) + self._spare
            self._size = smaller(size, self._most) if isinstance(self._most, int) else size

    def vocabulary_size(self) -> Size:
        return self._size

    def get_vocabulary(self, include_special_tokens: object = True) -> OpenList:
        return OpenList(
            self._size if include_special_tokens is True else unseen(),
            Unknown("it depends on data", str if self._word_dtype == "string" else int),
        )

    def _width(self) -> Size:
        return self._most if self._options.get("pad_to_max_tokens") and isinstance(self._most, int) else self._size

    def _encoded(self, shape: Shape) -> Tensor:
        if self.output_mode == "int":
            return absent(shape, self._word_dtype if self._options.get("invert") else self._index_dtype)
        each = self.output_mode == "one_hot" and (shape[-1:] != (1,) or (len(shape) == 1 and not follows(KERAS_2)))
        return absent((*(shape if each else shape[:-1]), self._width()), self._encoded_dtype())

    def _encoded_dtype(self) -> str:
        return "float32" if follows(KERAS_2) or self.output_mode.startswith("tf") else "int64"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], RaggedTensor) and self.output_mode == "int":
            return args[0]._of(self._encoded(()).dtype)
        return super().__call__(*args, **kwargs)

    def _applied(self, x: Tensor) -> Tensor:
        return self._encoded(x.shape)


class CategoryEncoding(Lookup):
    """Each value becomes an index, or with another `output_mode` a row with a place for each category."""

    @method(num_bins="num_tokens", max_tokens="num_tokens")
    def __init__(self, num_tokens: Size, output_mode: object = None, **options: Any) -> None:
        default = "multi_hot" if type(self) is CategoryEncoding else "int"
        super().__init__(output_mode=output_mode or default, **options)
        self._size = num_tokens

    def _encoded_dtype(self) -> str:
        return self._compute_dtype


class Discretization(CategoryEncoding):
    """Each number becomes the index of its bin."""

    _index_dtype = "int32"

    def __init__(self, bin_boundaries: object = None, num_bins: object = None, **options: Any) -> None:
        super().__init__(num_bins if bin_boundaries is None else length(bin_boundaries) + 1, **options)  # type: ignore[arg-type]

    @harmless("batch_size steps")
    def adapt(self, data: object) -> None:
        """The number of bins is given."""


class TextVectorization(Lookup):
    """Each text becomes a row of `output_sequence_length` indices, or one as long as the vocabulary."""

    _read = (*Lookup._read, "standardize", "split", "ngrams", "output_sequence_length")

    def __init__(self, max_tokens: object = None, **options: Any) -> None:
        if options.get("split", "") is None:
            unsupported("TextVectorization is not supported without a split")
        self._reserved = 2 if options.get("output_mode", "int") == "int" else 1
        super().__init__(max_tokens, **options)

    def _tokens(self, text: str) -> list[str] | None:
        if {"standardize", "split", "ngrams"} & self._options.keys():
            return None
        return _PUNCTUATION.sub("", text.lower()).split()

    def _accept(self, inputs: Any) -> Tensor:
        return absent((), "string") if getattr(inputs, "kind", None) is str else one_tensor(self, inputs)

    def _applied(self, x: Tensor) -> Tensor:
        if x.rank > 1 and equal(x.shape[-1], 1) is False:
            refuse(self, "rank", "{layer} takes one text for each sample, and {x} has several", x, ("batch", 1))
        if self._size is self._empty_size and x.node is None:
            Unknown("this layer has no vocabulary until it is adapted, or its weights are loaded").report()
        texts = x.shape[:-1] if x.rank > 1 else x.shape
        steps = self._options.get("output_sequence_length")
        if steps is None:
            rows = [None] if x.data is None else [self._tokens(text) for text in np.ravel(x.data)]
            steps = symbol(low=int(x.node is not None)) if None in rows else max(len(row or ()) for row in rows)
        return self._encoded((*texts, to_size(POLICY, steps, "output_sequence_length")))


_AUGMENTATIONS = "Flip Rotation Zoom Translation Contrast Brightness Shear Erasing Invert Sharpness"
_CLASSES = [
    *(Rescaling, Resizing, RandomCrop, CategoryEncoding, Discretization, TextVectorization),
    *(variant(Augmentation, f"Random{name}") for name in _AUGMENTATIONS.split()),
    variant(Resizing, "CenterCrop"),
    variant(Lookup, "StringLookup"),
    variant(Lookup, "IntegerLookup", _word_dtype="int64"),
    variant(CategoryEncoding, "Hashing"),
]

ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in _CLASSES]
