"""Pretrained models by name: sizes come from a config.json on this machine, or else stay symbols."""

import json

import pytest

from tests.support import check, check_files

PROGRAM = """
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer
name = "maker/tiny"
batch = AutoTokenizer.from_pretrained(name)(["a b", "c"], padding=True, return_tensors="pt")
states = AutoModel.from_pretrained(name)(**batch).last_hidden_state
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    folder = tmp_path / "models--maker--tiny"
    for part in ("refs", "snapshots/abc"):
        (folder / part).mkdir(parents=True)
    (folder / "refs/main").write_text("abc")
    return folder / "snapshots/abc/config.json"


def test_the_cache_gives_the_sizes(saved):
    saved.write_text(json.dumps({"model_type": "distilbert", "dim": 24, "id2label": dict.fromkeys("012", "x")}))
    report = check(PROGRAM + "print(AutoModelForSequenceClassification.from_pretrained(name)(**batch).logits.shape)")
    assert (report["status"], report["stdout"]) == ("ok", "torch.Size([2, 3])\n")
    assert check(PROGRAM + "torch.nn.Linear(768, 2)(states)")["status"] == "error"


def test_without_it_the_sizes_are_symbols_that_cannot_be_two_numbers():
    assert check(PROGRAM + "torch.nn.Linear(768, 2)(states)")["status"] == "ok"
    assert check(PROGRAM + "torch.nn.Linear(768, 2)(states)\ntorch.nn.Linear(512, 2)(states)")["status"] == "error"


@pytest.mark.parametrize(
    ("text", "said"), [("{", "cannot be read"), ("[]", "holds no settings"), ('{"model_type": "t5"}', "the type t5")]
)
def test_a_config_that_cannot_be_used_is_not_followed(saved, text, said):
    saved.write_text(text)
    found = check(PROGRAM)["diagnostics"]
    assert any(each["severity"] == "unsupported" and said in each["message"] for each in found), found


def test_a_model_of_unknown_type_may_take_sound():
    report = check(PROGRAM + "AutoModel.from_pretrained(name)(torch.zeros(1, 16000))")
    assert report["status"] == "incomplete"


def test_a_module_of_the_programs_own_comes_before_the_library(tmp_path):
    files = {"main.py": "from transformers import WIDTH\nprint(WIDTH)\n", "transformers.py": "WIDTH = 7\n"}
    assert check_files(tmp_path, files)["stdout"] == "7\n"


PADDED = "padding='max_length', max_length=77, truncation=True"


def test_clips_text_model_gives_a_state_for_each_token():
    text = PROGRAM.replace("AutoModel.", "T.CLIPTextModel.").replace("AutoTokenizer.", "T.CLIPTokenizer.")
    report = check(f"import transformers as T\n{text}".replace("padding=True", PADDED))
    assert (report["status"], report["variables"]["states"]["shape"][:2]) == ("ok", [2, 77])


def test_a_vision_config_has_the_sizes_of_its_part_or_else_symbols(saved):
    program = "import transformers\nprint(transformers.SiglipVisionConfig.from_pretrained('maker/tiny').patch_size)"
    assert check(program)["stdout"] == "patch_size\n"
    saved.write_text(json.dumps({"model_type": "siglip", "vision_config": {"patch_size": 14}}))
    assert check(program)["stdout"] == "14\n"
