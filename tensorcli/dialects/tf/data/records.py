"""Reading and parsing files. No file is read: what a program declares about its records gives their shapes."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Property, Routine, Row
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.graph.unranked import sparse_like, unranked
from tensorcli.dialects.tf.objects import on_text
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import partial_shape
from tensorcli.dialects.tf.training.train import never_written
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Shape, symbol
from tensorcli.values import DType, Object, Tensor, Unknown, absent, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.open_tensor import OpenTensor


class Feature(Object):
    """One field of a record. It is sparse if it has no shape."""

    def __init__(self, shape: Shape | None, dtype: DType) -> None:
        self._shape, self._dtype = shape, dtype

    def _parsed(self, batch: Shape) -> object:
        if self._shape is None:
            return sparse_like((*batch, symbol()), self._dtype)
        return absent((*batch, *self._shape), self._dtype)


def feature(dtype: DType, shape: object = None, steps: int = 0) -> Feature:
    """A field of a record, with `steps` leading axes whose sizes the data decides."""
    sizes = partial_shape(shape)
    if sizes is None:
        return Feature(None, dtype)
    return Feature(tuple(symbol() if size is None else size for size in [None] * steps + sizes), dtype)


def _texts(x: Tensor) -> Shape:
    return on_text(x, str).shape


def parse_example(serialized: Tensor, features: Any, single: bool = False) -> dict[str, object]:
    """A tensor for each feature, of its declared shape behind the axes of `serialized`."""
    if isinstance(features, Unknown):
        raise features.blocks()
    if not isinstance(features, dict) or not all(isinstance(field, Feature) for field in features.values()):
        unsupported("only fixed-length and variable-length features are supported")
    require_rank(serialized, "parsing", 0, 0 if single else 1)
    return {name: field._parsed(_texts(serialized)) for name, field in features.items()}


def parse_sequence_example(serialized: Tensor, context_features: object, sequence_features: object) -> object:
    """The context's tensors, and those that have a row for each step."""
    steps = parse_example(serialized, sequence_features or {}, single=True)
    sequences = {
        name: part if isinstance(part, Tensor) else sparse_like((symbol(), symbol()), part.dtype)  # type: ignore[attr-defined]
        for name, part in steps.items()
    }
    return parse_example(serialized, context_features or {}, single=True), sequences


def decode_raw(input_bytes: Tensor, out_type: DType) -> Tensor:
    """Adds a last axis, as long as the bytes make it."""
    return absent((*_texts(input_bytes), symbol()), out_type)


def decode_csv(records: Tensor, record_defaults: object) -> list[Tensor]:
    """One tensor for each column, of the shape of `records` and the dtype of that column's default."""
    if not isinstance(record_defaults, list | tuple):
        unsupported("the number of columns is not known")
    return [absent(_texts(records), POLICY.to_tensor(default).dtype) for default in record_defaults]


def read_file(filename: Tensor) -> Tensor:
    """The bytes of one file, as a scalar."""
    require_rank(filename, "read_file", 0, 0)
    return absent(_texts(filename), "string")


def file_names() -> Tensor:
    """A vector of names, of a folder that is not read."""
    return absent((symbol(),), "string")


def encode_image(image: Tensor) -> Tensor:
    """The bytes of an image of [height, width, channels], as a scalar."""
    require_rank(image, "an encoder", 3)
    return absent(image.shape[:-3], "string")


def serialize_tensor(tensor: object) -> object:
    """A scalar of bytes."""
    return as_tensor(Unknown("the bytes are not made", str))


def parse_tensor(serialized: object, out_type: DType) -> OpenTensor:
    """A tensor of which only the dtype is known, until `set_shape` or a reshape says more."""
    return unranked(out_type)


@harmless("...")
def write_file() -> object:
    """Nothing is written."""
    never_written("the file")
    return ignored()


class Reader(Object):
    """Gives the records of the files that a queue names, with their keys."""

    @harmless("...")
    def __init__(self) -> None:
        """What it skips and how long a record is change no shape."""

    def read(self, queue: object, name: object = None) -> tuple[object, object]:
        return as_tensor(Unknown("the file is not read", str)), as_tensor(Unknown("the file is not read", str))


def _both(name: str) -> str:
    return f"io.{name} compat.v1.{name}"


_MESSAGES = "Example SequenceExample Feature Features FeatureList FeatureLists BytesList FloatList Int64List"
_NAMES = "*, example_names: _ = None, name: _ = None"

ROWS: list[Entry] = [
    Routine(_both("FixedLenFeature"), feature, "shape, dtype, default_value: _ = None"),
    Routine(
        _both("FixedLenSequenceFeature"),
        feature,
        "shape, dtype, allow_missing: _ = False, default_value: _ = None",
        steps=1,
    ),
    Routine(_both("VarLenFeature"), feature, "dtype"),
    Row(_both("parse_example"), parse_example, f"serialized, features, {_NAMES}"),
    Row(_both("parse_single_example"), parse_example, f"serialized, features, {_NAMES}", single=True),
    Row(
        _both("parse_single_sequence_example"),
        parse_sequence_example,
        "serialized, context_features=None, sequence_features=None, example_name: _ = None",
    ),
    Row(
        _both("decode_raw"),
        decode_raw,
        "input_bytes=None, out_type=None, little_endian: _ = True, name: _ = None, bytes: input_bytes = None",
    ),
    Row(
        _both("decode_csv"),
        decode_csv,
        "records, record_defaults, field_delim: _ = ',', use_quote_delim: _ = True, *, na_value: _ = '',"
        " select_cols: _ = None",
    ),
    Row(_both("read_file"), read_file, "filename, name: _ = None"),
    Row(
        f"{_both('matching_files')} io.match_filenames_once compat.v1.train.match_filenames_once",
        file_names,
        "pattern: _, name: _ = None",
    ),
    Routine(_both("serialize_tensor"), serialize_tensor, "tensor, name: _ = None"),
    Routine(_both("parse_tensor"), parse_tensor, "serialized, out_type, name: _ = None"),
    Row("io.encode_png image.encode_png", encode_image, "image, compression: _ = -1"),
    Row("io.encode_jpeg image.encode_jpeg", encode_image, "image, format: _ = '', quality: _ = 95"),
    Routine(f"{_both('write_file')} io.TFRecordWriter compat.v1.python_io.TFRecordWriter", write_file),
    Property(" ".join(f"train.{name}" for name in _MESSAGES.split()), ignored),
    Member(
        " ".join(f"compat.v1.{kind}Reader" for kind in ("TFRecord", "TextLine", "WholeFile", "FixedLengthRecord")),
        Reader,
    ),
]
