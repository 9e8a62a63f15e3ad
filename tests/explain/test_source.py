"""`explain` with the files of the traceback at hand."""

import json
from pathlib import Path

import pytest

from tensorcli.cli import dispatch

MODEL = """import torch
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(400, 10)
    def forward(self, x):
        return self.fc(x)
"""
TRAIN = "import torch, reader\nfrom model import Net\nnet = Net()\nimages = {}\nnet(images)\n"
ERROR = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x1600 and 400x10)"
TRACEBACK = f"""Traceback (most recent call last):
  File "{{0}}train.py", line 5, in <module>
    net(images)
  File "{{0}}model.py", line 8, in forward
    return self.fc(x)
{ERROR}
"""


@pytest.fixture
def explained(tmp_path, monkeypatch, capsys):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Path("model.py").write_text(MODEL)
    Path("train.py").write_text(TRAIN.format("torch.ones(4, 1600)"))

    def run(text):
        assert dispatch(["explain", text, "--json"]) == 1
        (found,) = json.loads(capsys.readouterr().out)["diagnostics"]
        return found

    return run


def edits(found):
    return [(edit["line"], edit["text"]) for fix in found["fixes"] for edit in fix["edits"]]


@pytest.mark.parametrize("folder", ["", "/home/someone/else/", "C:\\code\\"])
def test_the_files_give_causes_and_fixes(explained, folder):
    found = explained(TRACEBACK.format(folder))
    assert (found["file"], found["line"]) == ("model.py", 8) and found["causes"] and (6, "1600") in edits(found)


@pytest.mark.parametrize("images", ["reader.load()", "torch.ones(4, int(input()))"])
def test_open_sizes_come_from_the_message(explained, images):
    Path("train.py").write_text(TRAIN.format(images))
    found = explained(TRACEBACK.format(""))
    assert edits(found) == [(6, "1600")] and not found["fixes"][0]["safe"]


def test_a_size_is_bound_from_a_message_without_shapes(explained):
    Path("add.py").write_text("import torch\nx = torch.ones(2, int(input()))\nx + torch.ones(5)")
    error = "RuntimeError: The size of tensor a (12) must match the size of tensor b (5) at non-singleton dimension 1"
    found = explained(f'  File "add.py", line 3, in <module>\n    x + torch.ones(5)\n{error}')
    assert found["shapes"] == [[2, 12], [5]]


def test_a_changed_file_is_named_and_not_followed(explained):
    Path("model.py").write_text("\n" + MODEL)
    found = explained(TRACEBACK.format(""))
    assert not found["causes"] and any("model.py has changed" in hint for hint in found["hints"])


def test_another_error_at_the_same_line_is_not_taken_for_this_one(explained):
    Path("train.py").write_text(TRAIN.format("torch.ones(4, 900)"))
    found = explained(TRACEBACK.format(""))
    assert found["shapes"] == [[4, 1600], [400, 10]] and not found["fixes"]


def test_only_python_under_the_working_folder_is_read(explained):
    Path("../sizes.py").write_text("WIDTH = 1600")
    Path("sizes.json").write_text("1600")
    for width in ("__import__('sizes').WIDTH", "__import__('json').load(open('sizes.json'))"):
        text = TRAIN.format(f"torch.ones(4, {width})").replace("reader", "sys; sys.path.append('..')")
        Path("train.py").write_text(text)
        assert any("taken from the message" in hint for hint in explained(TRACEBACK.format(""))["hints"])
    Path("model.py").rename("../model.py")
    Path("model.py").symlink_to("../model.py")
    assert not explained(TRACEBACK.format(""))["causes"]


def test_the_notebook_is_found_by_its_lines(explained):
    cells = [{"cell_type": "code", "source": text} for text in (MODEL, "Net()(torch.ones(4, 1600))")]
    Path("study.ipynb").write_text(json.dumps({"cells": cells}))
    frames = (
        "Cell In[9], line 1\n----> 1 Net()(torch.ones(4, 1600))\n\nCell In[4], line 8\n----> 8     return self.fc(x)"
    )
    found = explained(f"{frames}\n\n{ERROR}")
    assert found["cell"] == 1 and (6, "1600") in edits(found)


def test_every_weight_of_a_checkpoint_is_listed(explained):
    line = "\n\tsize mismatch for {}.bias: copying a param with shape torch.Size([5]) from checkpoint, the shape in"
    lines = "".join(f"{line.format(n)} current model is torch.Size([3])." for n in range(40))
    found = explained(f"RuntimeError: Error(s) in loading state_dict for Sequential:{lines}")
    assert found["keys"]["mismatched"] == [f"{n}.bias" for n in range(40)] and "40 weights" in found["message"]


@pytest.mark.parametrize(
    ("before", "code"), [("", "index-range"), ("Assertion `t >= 0 && t < n_classes` failed.\n", "label-range")]
)
def test_a_device_side_assert_is_read_with_what_the_gpu_printed(explained, before, code):
    log = f"{before}Traceback (most recent call last):\nRuntimeError: CUDA error: device-side assert triggered"
    assert explained(log)["code"] == code


@pytest.mark.parametrize(
    "message",
    [
        "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!",
        "Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor) should be the same",
        "Input type (torch.cuda.FloatTensor) and weight type (torch.FloatTensor) should be the same",
    ],
)
def test_two_devices(explained, message):
    assert explained(f"RuntimeError: {message}")["code"] == "device"
