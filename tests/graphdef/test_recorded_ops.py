"""A graph of many ops against the shapes that TensorFlow infers. record_ops.py makes both files."""

import gzip
import json
from pathlib import Path

from tests.graphdef.building import report_on

FOLDER = Path(__file__).parent


def test_the_shapes_are_those_of_tensorflow(tmp_path):
    path = tmp_path / "model.pb"
    path.write_bytes(gzip.decompress((FOLDER / "ops.pb.gz").read_bytes()))
    report = report_on(path)
    assert [found["message"] for found in report["diagnostics"] if found["severity"] == "error"] == []
    wrong, vaguer = {}, set()
    for name, expected in json.loads((FOLDER / "ops.json").read_text()).items():
        label, _, slot = name.partition(":")
        node = report["nodes"][label]
        shape = node.get("outputs", [node])[int(slot)]["shape"]
        pairs = [(want, size) for want, size in zip(expected, shape or ()) if want not in (None, size)]
        if shape is not None and (len(shape) != len(expected) or any(size is not None for _, size in pairs)):
            wrong[name] = shape, expected
        elif shape is None or pairs:
            vaguer.add(node["op"])
    assert wrong == {}
    assert vaguer <= {"SparseConcat", "TensorArrayReadV3", "TensorArrayConcatV3"}
