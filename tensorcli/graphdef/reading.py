"""Reading a GraphDef, a MetaGraph or a SavedModel, and saying why a file is none of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from tensorcli.graphdef.protos import GraphDef, MetaGraphDef, OpList, Proto, saved_model_type
from tensorcli.graphdef.refusal import Refusal

MAX_BYTES = 1 << 31  # protobuf's own limit
HEAD = 4096

_FREEZE = "export it as a SavedModel, or freeze it to a GraphDef"
# How a file starts, what it is then, and what to do.
_OTHER_KINDS = [
    (rb"....TFL3", "a TensorFlow Lite model", "give the GraphDef or SavedModel that it was converted from"),
    (rb"\x89HDF", "an HDF5 file, such as a Keras model", _FREEZE),
    (rb"PK\x03\x04", "a zip archive, such as a .keras or PyTorch file", "if it holds a SavedModel, unpack it"),
    (rb"\x1f\x8b", "compressed with gzip", "unpack it first"),
    (rb"\x80[\x02-\x05]", "a Python pickle", ""),
    (rb"\x93NUMPY", "a NumPy array", ""),
    (rb"\x89PNG|\xff\xd8\xff", "an image", ""),
    (rb"\x08[\x03-\x0f][\x12\x3a]", "an ONNX model", "only TensorFlow's graphs are read"),
    (rb"version https://git-lfs", "a Git LFS pointer, not the file itself", "fetch the file with: git lfs pull"),
    (rb"(?i)\s*<(!doctype|html)", "a web page", "the download probably failed"),
    (rb'\s*\{\s*"', "JSON", ""),
    (rb"model_checkpoint_path:", "a list of checkpoints", "the graph is in the .meta file beside it"),
    (rb"(\s*#[^\n]*\n)*\s*op\s*\{", "an op registry", "give it as --runtime, after the graph"),
]
_CHECKPOINT_END = bytes.fromhex("57fb808b247547db")
# A binary file opens with a node or a MetaGraph's header, whose first field is text, or with a SavedModel's version.
_BINARY_START = rb'\n[\x80-\xff]{0,4}[\x00-\x7f][\n\x12"*]|\x08\x01\x12'


class Model(NamedTuple):
    file: Path
    kind: str  # "GraphDef", "MetaGraph" or "SavedModel"
    text: bool
    whole: Proto
    meta: Proto  # the MetaGraph that holds `graph`, or None
    graph: Proto


def _contents(file: Path) -> bytes:
    try:
        if file.stat().st_size >= MAX_BYTES:
            raise Refusal("limit", f"{file} is larger than 2 GiB, which is the most that a graph's file can be")
        if file.is_char_device():
            raise Refusal("unreadable", f"{file} is a device, not a file")
        data = file.read_bytes()
    except OSError as error:
        raise Refusal("unreadable", f"{file} cannot be read: {error.strerror}") from error
    if not data or data.isspace():
        raise Refusal("unreadable", f"{file} is empty")
    return data


def _file_in(folder: Path) -> Path:
    for name in ("saved_model.pb", "saved_model.pbtxt"):
        if (folder / name).exists():
            return folder / name
    inside = sorted(
        found for pattern in ("*.pb", "*.pbtxt", "*.meta", "*/saved_model.pb") for found in folder.glob(pattern)
    )
    hints = [f"did you mean {found}?" for found in inside[:1]]
    raise Refusal("unreadable", f"{folder} is a folder without a saved_model.pb", *hints)


def _is_text(data: bytes) -> bool:
    return re.search(rb"[\x00-\x08\x0e-\x1f]", data[:HEAD]) is None


def _parsed_text(file: Path, data: bytes, message: Proto, kind: str) -> Proto:
    text = data.decode("utf-8-sig", "replace")
    try:
        return text_format.Parse(text, message)
    except RecursionError as error:
        raise Refusal("unreadable", f"{file} is nested too deeply to be {kind}") from error
    except (text_format.ParseError, ValueError) as error:
        bare = re.sub(r'"(?:[^"\\\n]|\\.)*"|#.*', "", text)
        line = error.GetLine() if isinstance(error, text_format.ParseError) else None
        if bare.count("{") > bare.count("}") and (line is None or line >= text.rstrip().count("\n")):
            raise Refusal("unreadable", f"{file} is cut short: it ends inside a block that is never closed") from error
        detail = re.sub(r"^\d+:\d+ : ('.*': )?", "", str(error)).replace("tensorboard.", "")[:160]
        where = f"line {line}: " if line else ""
        raise Refusal("unreadable", f"{file} is text, but not {kind}: {where}{detail}") from error


def _candidates(file: Path, data: bytes) -> Iterator[tuple[str, Proto]]:
    """Each message that `data` parses as. The binary format does not say which one it holds."""
    types = {"GraphDef": GraphDef, "MetaGraph": MetaGraphDef, "SavedModel": saved_model_type()}
    if _is_text(data):
        first = re.search(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(\w+)", data)
        field = first[1].decode() if first else ""
        kind = next((kind for kind, each in types.items() if field in each.DESCRIPTOR.fields_by_name), "GraphDef")
        yield kind, _parsed_text(file, data, types[kind](), f"a {kind}")
        return
    for kind in ("SavedModel",) if data.startswith(b"\x08") else types:
        try:
            yield kind, types[kind].FromString(data)
        except DecodeError:
            continue


def _served(saved_model: Proto) -> Proto:
    metas = list(saved_model.meta_graphs)
    return next((meta for meta in metas if "serve" in meta.meta_info_def.tags), metas[0] if metas else MetaGraphDef())


def _require_not_another_kind(file: Path, data: bytes) -> None:
    for start, kind, hint in _OTHER_KINDS:
        if re.match(start, data[:HEAD], re.DOTALL):
            raise Refusal("unreadable", f"{file} is {kind}, not a TensorFlow graph", *filter(None, [hint]))
    if data.endswith(_CHECKPOINT_END) or re.search(r"\.data-\d+-of-\d+$", file.name):
        message = f"{file} is part of a checkpoint, which holds weights and no graph"
        raise Refusal("unreadable", message, "give the .meta file beside it, or the SavedModel's folder")


def read_model(path: str) -> Model:
    file = _file_in(Path(path)) if Path(path).is_dir() else Path(path)
    data = _contents(file)
    starts_well = not _is_text(data) and re.match(_BINARY_START, data[:HEAD])
    if not starts_well:
        _require_not_another_kind(file, data)
    parsed = False
    for kind, whole in _candidates(file, data):
        parsed = True
        meta = _served(whole) if kind == "SavedModel" else whole if kind == "MetaGraph" else None
        graph = whole if meta is None else meta.graph_def
        named = all(node.name and node.op for node in graph.node)
        if (graph.node and named) or (not graph.node and any(each.node_def for each in graph.library.function)):
            return Model(file, kind, _is_text(data), whole, meta, graph)
    if not parsed and starts_well:
        message = f"{file} starts as a TensorFlow graph, but is cut short or damaged: it has {len(data):,} bytes"
        raise Refusal("unreadable", message, "compare its size with the original's, and copy it again in binary mode")
    if parsed:
        raise Refusal("unreadable", f"{file} is a protocol buffer, but holds no graph of nodes with names and ops")
    raise Refusal("unreadable", f"{file} is not a GraphDef, a MetaGraph or a SavedModel")


def read_op_list(file: Path) -> tuple[Proto, int | None]:
    """An op registry, and the GraphDef version that a comment at its top states."""
    data = _contents(file)
    try:
        ops = _parsed_text(file, data, OpList(), "an op registry") if _is_text(data) else OpList.FromString(data)
    except DecodeError:
        ops = OpList()
    if not any(op.output_arg for op in ops.op) or not all(re.fullmatch(r"[\w>]+", op.name) for op in ops.op):
        raise Refusal("unreadable", f"{file} is not an op registry", "the runtime's is tensorflow/core/ops/ops.pbtxt")
    stated = re.search(rb"(?m)^#.*GraphDef version (\d{1,9})", data[:HEAD])
    return ops, int(stated[1]) if stated else None
