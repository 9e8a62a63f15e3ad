"""`load_state_dict` against files that the real libraries wrote."""

import contextlib
import os
import pickle
import random
import zipfile
from pathlib import Path

import pytest

from tests.support import check, findings, run, shapes

FOLDER = Path(__file__).parent / "checkpoints"
HEAD = "import torch\nfrom torch import nn\nfrom safetensors.torch import load_file\n"
NET = HEAD + "net = nn.Sequential(nn.Linear(4, {0}), nn.BatchNorm1d({0}), nn.Linear({0}, 2))\nnet(torch.ones(2, 4))\n"
LOADS = ["torch.load('plain.pt')", "torch.load('old.pth')", "torch.load('protocol4.pt', weights_only=False)"]
LOADS += ["torch.load('run.pt', weights_only=False)['model']", "load_file('plain.safetensors')"]


@pytest.fixture(autouse=True)
def beside_the_files(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("load", LOADS)
def test_every_mismatched_key_is_named(load):
    assert check(NET.format(3) + f"net.load_state_dict({load})")["status"] == "ok"
    (found,) = check(NET.format(5) + f"net.load_state_dict({load})")["diagnostics"]
    assert (found["code"], found["line"], len(found["hints"])) == ("shape-mismatch", 6, 6)
    assert found["keys"]["mismatched"] == [
        *("0.weight", "0.bias", "1.weight", "1.bias", "1.running_mean", "1.running_var", "2.weight")
    ]


@pytest.mark.parametrize(
    ("line", "severity", "words"),
    [
        ("net.load_state_dict(torch.load('parallel.pt'))", "error", "state's keys start with 'module.'"),
        ("net.load_state_dict(torch.load('parallel.pt'), strict=False)", "warning", "removeprefix('module.')"),
        ("nn.DataParallel(net).load_state_dict(torch.load('plain.pt'))", "error", "'module.' + k"),
        ("net.load_state_dict(torch.load('run.pt', weights_only=False))", "error", "under the key 'model'"),
    ],
)
def test_a_prefix_is_named(line, severity, words):
    report = check(NET.format(3) + line)
    assert findings(report, severity) == [("key", 6)] and words in report["diagnostics"][0]["hints"][-1]


def test_plain_values_are_read_and_objects_are_unknown():
    text = HEAD + "c = torch.load('run.pt', weights_only=False)\n"
    text += "x = torch.ones(c['epoch'], c['sizes'][1][0]) @ c['half'].float()"
    assert shapes(text) == {"x": [3, 1]}
    assert check(text + "\ntorch.ones(c['args'].lr)")["status"] == "incomplete"
    assert run("load('run.pt')['wide']")["results"][0]["value"] == {"kind": "tensor", "shape": [5], "dtype": "uint16"}


def test_nothing_in_a_pickle_is_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with zipfile.ZipFile(tmp_path / "a.pt", "w") as archive:
        archive.writestr("a/data.pkl", pickle.dumps({"w": Maker()}))
    assert run(f"load({str(tmp_path / 'a.pt')!r})['w']")["status"] == "incomplete"
    assert not (tmp_path / "made").exists()


def damaged_copies(seed, count, folder):
    rng = random.Random(seed)
    indexes = [zipfile.ZipFile(FOLDER / f"{name}.pt").read(f"{name}/data.pkl") for name in ("run", "protocol4")]
    for _ in range(count):
        whole = rng.random() < 0.3
        data = bytearray((FOLDER / rng.choice(["old.pth", "run.pt"])).read_bytes() if whole else rng.choice(indexes))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 9])] = rng.choice(
                [rng.randbytes(1), data[rng.randrange(len(data)) :][:4]]
            )
        if whole:
            (folder / "x.pt").write_bytes(data)
        else:
            with zipfile.ZipFile(folder / "x.pt", "w") as archive:
                archive.writestr("x/data.pkl", data)
        with contextlib.chdir(folder):
            yield (
                run("load('x.pt')")["status"],
                check(NET.format(3) + "net.load_state_dict(torch.load('x.pt'))")["status"],
            )


def test_a_damaged_file_gets_a_message(tmp_path):
    assert {"invalid", "ok"} <= {status for pair in damaged_copies(0, 60, tmp_path) for status in pair}
