"""The kinds of file that are read, and what is said of the others."""

import random
import sys

import pytest
from tensorboard.compat.proto import meta_graph_pb2

from tensorcli.graphdef.protos import saved_model_type
from tests.graphdef.building import perceptron, report_on, save


def wrapped(kind):
    if kind == "GraphDef":
        return perceptron()
    meta = meta_graph_pb2.MetaGraphDef(meta_info_def={"tags": ["serve"]}, graph_def=perceptron())
    meta.signature_def["serving_default"].inputs["features"].name = "x:0"
    meta.signature_def["serving_default"].outputs["score"].name = "sum:0"
    return meta if kind == "MetaGraph" else saved_model_type()(saved_model_schema_version=1, meta_graphs=[meta])


def complaint(path):
    report = report_on(path)
    assert report["status"] == "invalid"
    return report["diagnostics"][0]["message"]


@pytest.mark.parametrize("kind", ["GraphDef", "MetaGraph", "SavedModel"])
@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
def test_each_kind_whole_and_cut_short(tmp_path, kind, suffix):
    path = save(wrapped(kind), tmp_path / f"model{suffix}")
    report = report_on(path)
    assert (report["format"], report["nodes"]["y"]["shape"]) == (kind, [None])
    path.write_bytes(path.read_bytes()[:200])
    assert "cut short" in complaint(path)


def test_a_folder_and_the_names_in_its_signature(tmp_path):
    assert "without a saved_model.pb" in complaint(tmp_path)
    save(wrapped("SavedModel"), tmp_path / "saved_model.pb")
    assert report_on(tmp_path, ["features=3,4"])["outputs"] == {"score": {"dtype": "float32", "shape": [3, 1]}}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"\x1c\0\0\0TFL3\0\0", "TensorFlow Lite"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"PK\x03\x04\0\0", "zip"),
        (b"\x08\x07\x12\x07pytorch", "ONNX"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b'op { name: "Abs" }', "op registry"),
        (b"import tensorflow as tf\n", "line 1"),
        (b"\xff\xfe\0\x01", "not a GraphDef"),
    ],
)
def test_other_files(tmp_path, data, words):
    (tmp_path / "model.pb").write_bytes(data)
    assert words in complaint(tmp_path / "model.pb")


def test_a_missing_file(tmp_path):
    assert "No such file" in complaint(tmp_path / "model.pb")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorcli.graphdef.protos", None)
    assert "tensorcli[graph]" in report_on("model.pb")["diagnostics"][0]["hints"][0]


def test_damaged_files_get_a_report(tmp_path, monkeypatch):
    monkeypatch.delenv("TENSORCLI_DEBUG")
    original, chance, statuses = perceptron().SerializeToString(), random.Random(0), set()
    for _ in range(300):
        data = bytearray(original)
        data[chance.randrange(len(data))] = chance.randrange(128)
        (tmp_path / "model.pb").write_bytes(data)
        statuses.add(report_on(tmp_path / "model.pb")["status"])
    assert {"ok", "error", "invalid"} <= statuses
