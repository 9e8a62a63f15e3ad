"""Configs and data that lie on disk."""

import random
import struct

import pytest

from tensorcli import api
from tests.support import check_files, findings

MODEL = """
import json, tomllib, yaml, torch
from pathlib import Path
from omegaconf import OmegaConf
cfg = {}
x = torch.nn.Linear(cfg["net"]["width"], cfg["classes"])(torch.zeros(2, 48))
"""
YAML = "name: é 7\nclasses: 10\nnet:\n  width: 40  # 40 or so\n"
READERS = {
    "json.load(open('c.json'))": ("c.json", '{"name": "é 7", "classes": 10, "net": {"width": 40}}'),
    "json.loads(Path('c.json').read_text())": ("c.json", '{"classes":10,\n"net":{"width":40}}'),
    "tomllib.load(open('c.toml', 'rb'))": ("c.toml", "day = 2020-01-02\nclasses = 10\n[net]\nwidth = 40\n"),
    "yaml.safe_load(open('c.yaml'))": ("c.yaml", YAML),
    "yaml.load(open('c.yml').read(), yaml.FullLoader)": ("c.yml", "a: &a {width: 40}\nclasses: 10\nnet: {<<: *a}"),
    "OmegaConf.load('c.yaml')": ("c.yaml", "d: 40\nclasses: 10\nnet:\n  width: ${d}\n"),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_fix_may_edit_the_config(tmp_path, reader, mark, line_end):
    name, text = READERS[reader]
    files = {"train.py": MODEL.format(reader), name: mark + text.replace("\n", line_end)}
    assert [line for _, line in findings(check_files(tmp_path, files))] == [5]
    (finding,) = api.check(tmp_path / "train.py").diagnostics
    (edit,) = finding.fixes[0].edits
    before = text[: text.index("40")].split("\n")
    assert edit[:6] == (len(before), len(before[-1]) + 1, len(before), len(before[-1]) + 3, "48", str(tmp_path / name))


@pytest.mark.parametrize("reader", READERS)
def test_a_malformed_config_is_named_with_its_line(tmp_path, reader):
    name, _ = READERS[reader]
    (found,) = check_files(tmp_path, {"train.py": MODEL.format(reader), name: "{\n]\n"})["diagnostics"]
    assert found["severity"] == "error" and f"{name} is not valid" in found["message"] and "line " in found["message"]


ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
UNREAD = {
    "aliases": ALIASES,
    "circular": "a: &a [*a]",
    "deep": "[" * 5000,
    "long": "a: 1\n" * 60_000,
    "tagged": "a: !!python/object/apply:builtins.print [1]",
}


@pytest.mark.parametrize("kind", UNREAD)
def test_a_config_that_is_not_read_is_unknown(tmp_path, kind):
    files = {"train.py": MODEL.format("yaml.safe_load(open('c.yaml'))"), "c.yaml": UNREAD[kind]}
    assert check_files(tmp_path, files)["status"] == "incomplete"


@pytest.mark.parametrize("before", ["open('c.yaml', 'w')", "f.readline()", "f.read()"])
def test_a_file_that_was_rewritten_or_read_in_part_is_unknown(tmp_path, before):
    program = f"import yaml\nf = open('c.yaml')\n{before}\nprint(yaml.safe_load(f))"
    assert check_files(tmp_path, {"train.py": program, "c.yaml": YAML})["stdout"] == "?\n"


@pytest.mark.parametrize("reader", READERS)
def test_damaged_configs_are_never_our_fault(tmp_path, reader):
    (name, text), chance = READERS[reader], random.Random(0)
    for _ in range(25):
        at = chance.randrange(len(text))
        damaged = text[:at] + chance.choice([*"{}[]:,&*!'\"\n\t\0-=", "${", "???", "9" * 30]) + text[at + 1 :]
        report = check_files(tmp_path, {"train.py": MODEL.format(reader), name: damaged})
        assert "internal" not in {found["code"] for found in report["diagnostics"]}


def test_a_list_of_names_gives_its_length(tmp_path):
    program = """
        with open("names.txt") as f:
            next(f)
            print([line.strip() for line in f], f.read() == "")
        print(len(open("names.txt").readlines()), len(open("names.txt").read().split()), open("long.txt").read())
    """
    files = {"train.py": program, "names.txt": "title\ncat\r\nsea lion", "long.txt": "x" * 40_000}
    assert check_files(tmp_path, files)["stdout"] == "['cat', 'sea lion'] True\n3 4 ?\n"


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("memmap('d.bin', 'uint16', 'r')", [11]),
        ("memmap('d.bin', 'float32', 'r', offset=2)", [5]),
        ("memmap('d.bin', 'uint16', 'r+', shape=(3, 4))", [3, 4]),
        ("memmap('d.bin', 'uint16', 'r', shape=(3, 4))", None),
        ("memmap('d.bin', 'float32', 'r')", None),
        ("fromfile('d.bin', 'float32')", [5]),
        ("fromfile('d.bin', 'uint8', count=30, offset=2)", [20]),
    ],
)
def test_a_binary_file_gives_its_length(tmp_path, call, shape):
    report = check_files(tmp_path, {"train.py": f"import numpy as np\nx = np.{call}", "d.bin": "x" * 22})
    assert report["variables"]["x"]["shape"] == shape if shape else findings(report) == [("value", 2)]


def test_an_image_gives_its_size_and_mode(tmp_path):
    frame = b"\xff\xc0" + struct.pack(">HBHHB", 11, 8, 5, 7, 1)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">IIBB", 7, 5, 8, 6))
    (tmp_path / "b.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\x04ab" + frame)
    (tmp_path / "turned.jpg").write_bytes(b"\xff\xd8\xff\xe1\0\x07Exif\0" + frame)
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    program = """
        import cv2, numpy as np
        from PIL import Image
        print(np.array(Image.open("a.png")).shape, np.array(Image.open("b.jpg")).shape)
        print(cv2.imread("b.jpg").shape, cv2.imread("turned.jpg").shape, cv2.imread("cut.jpg").shape)
    """
    printed = check_files(tmp_path, {"train.py": program})["stdout"]
    assert printed == "(5, 7, 4) (5, 7)\n(5, 7, 3) (?, ?, 3) (?, ?, 3)\n"


def test_a_base_that_is_not_followed_may_make_a_setting_from_its_name(tmp_path):
    program = """
        from elsewhere import Base, Net
        class Settings(Base):
            model: Net = "small"
            title: str = "run"
        print(Settings().model, Settings().title)
    """
    assert check_files(tmp_path, {"train.py": program})["stdout"] == "? run\n"


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        ("assert len(sys.argv) > 1", "incomplete"),
        ("if args.mode is None: raise ValueError('give a mode')", "incomplete"),
        ("if args.mode == 'a': pass\nelif args.mode == 'b': pass\nelse: raise ValueError(args.mode)", "incomplete"),
        ("assert args.width % 2 == 0", "error"),
    ],
)
def test_a_program_that_asks_for_its_words(tmp_path, stop, status):
    program = "import argparse, sys\nparser = argparse.ArgumentParser()\nparser.add_argument('--mode')\n"
    program += "parser.add_argument('--width', type=int, default=3)\nargs = parser.parse_args()\n"
    assert check_files(tmp_path, {"train.py": program + stop})["status"] == status


def test_a_limit_of_steps_after_a_gap_is_one_more_gap(tmp_path):
    program = "import elsewhere, torch\nelsewhere.start(torch.ones(2))\nwhile True: pass"
    assert check_files(tmp_path, {"train.py": program})["status"] == "incomplete"
