"""Applying remedies, and writing the result without risk to the original."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from google.protobuf import text_format

from tensorcli.graphdef.attrs import Stored
from tensorcli.graphdef.compatibility import Remedy, Verdict
from tensorcli.graphdef.constants import spell_out
from tensorcli.graphdef.graph import Graph, Node
from tensorcli.graphdef.protos import GraphDef
from tensorcli.graphdef.reading import Model, read_model
from tensorcli.graphdef.refusal import Refusal
from tensorcli.values import Failure

_IS_TEXT = {".pb": False, ".pbtxt": True}


def _apply(remedy: Remedy, node: Node) -> None:
    proto = node.proto
    for name in remedy.removed:
        del proto.attr[name]
    if remedy.older is not None:
        proto.op = remedy.older.op
        if remedy.older.last_input != "kept":
            *others, last = (text for text in proto.input if not text.startswith("^"))
            data = [last, *others] if remedy.older.last_input == "first" else others
            controls = node.controls
            if remedy.older.last_input == "dropped" and node.inputs[-1].node not in controls:
                controls = [*controls, node.inputs[-1].node]  # it may tie the node to a branch or a loop
            proto.input[:] = [*data, *(f"^{name}" for name in controls)]


def _spelled_out(node: Node) -> bool:
    value = node.attrs.get("value")
    try:
        return node.op == "Const" and isinstance(value, Stored) and spell_out(value.proto)
    except Failure:  # in a function that nothing calls, so it is never read
        return False


def repair(graph: Graph, verdict: Verdict) -> list[Node]:
    """Changes the graph's messages in place. Gives the constants whose implied values had to be written out."""
    for obstacle, nodes in verdict.obstacles.items():
        for node in nodes:
            if obstacle.remedy is not None:
                _apply(obstacle.remedy, node)
    return [] if verdict.runtime.reads_implied_values else [node for _, node in graph.nodes() if _spelled_out(node)]


def _makes_folder(source: str, output: str) -> bool:
    return Path(source).is_dir() and Path(output).suffix not in _IS_TEXT


def check_output(model: Model, source: str, output: str, runtime: str | None) -> None:
    target = Path(output)
    for given in (source, model.file, runtime):
        if given is not None and os.path.exists(given) and os.path.exists(target) and target.samefile(given):
            raise Refusal("usage", f"{output} is the input, which is never replaced", "give -o another name")
    if _makes_folder(source, output):
        if os.path.lexists(target):
            raise Refusal("usage", f"{output} exists, and a repaired SavedModel needs a new folder")
        if target.resolve().is_relative_to(Path(source).resolve()):
            raise Refusal("usage", f"{output} is inside the SavedModel, which is never changed")
    elif os.path.exists(target) and not target.is_file():
        raise Refusal("usage", f"{output} is not an ordinary file", "give -o the name of a file to write")
    elif os.path.exists(target) and target.stat().st_size:
        try:
            read_model(output)
        except Refusal:
            raise Refusal("usage", f"{output} exists, and is not a graph", "give -o another name") from None


def _write_message(model: Model, file: BinaryIO, text: bool) -> None:
    if text:
        file.write(text_format.MessageToString(model.whole).encode())
    elif model.meta is not None:
        file.write(model.whole.SerializeToString(deterministic=True))
    else:  # messages that follow one another are merged when read, so the weights are never in memory twice
        for node in model.graph.node:
            file.write(GraphDef(node=[node]).SerializeToString(deterministic=True))
        model.graph.ClearField("node")
        file.write(model.graph.SerializeToString(deterministic=True))
    file.flush()
    os.fsync(file.fileno())


def write(model: Model, source: str, output: str) -> None:
    """`output` appears whole or not at all. A SavedModel's folder is copied with its variables. Uses up `model`."""
    target = Path(output)
    try:
        with tempfile.TemporaryDirectory(prefix=".tensorcli-", dir=target.parent) as scratch:
            draft = file = Path(scratch, "draft")
            if _makes_folder(source, output):
                _copy_folder(Path(source), draft)
                file = draft / model.file.name
            with file.open("wb") as stream:
                _write_message(model, stream, _IS_TEXT.get(target.suffix, model.text))
            os.replace(draft, target)
    except OSError as error:
        raise Refusal("usage", f"{output} cannot be written: {error.strerror or error}") from error


def _copy_folder(source: Path, target: Path) -> None:
    """Without the graph and its fingerprint, and without permissions, since the original may be read-only."""
    for folder, _, names in os.walk(source, followlinks=True):
        inner = Path(folder).relative_to(source)
        (target / inner).mkdir()
        for name in names:
            if inner.parts or name not in ("saved_model.pb", "saved_model.pbtxt", "fingerprint.pb"):
                shutil.copyfile(source / inner / name, target / inner / name)
