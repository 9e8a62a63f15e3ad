"""`check` of a folder as one project, its settings, and the formats for CI."""

import json
import pickle
import sys
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest

from tests.cli.test_commands import BAD, GOOD, write

HELPER = "import numpy as np\n\ndef flat(x):\n    return x.reshape({})\n\ndef spare():\n    pass\n"
USER = "import numpy as np\nfrom helper import flat\ny = flat(np.ones((2, 3)))\n"
UNKNOWN = "import numpy as np\nimport mystery\nmystery.f(np.ones(3) + 1)\n"
WARNS = "import numpy as np\nnp.mean((np.ones((8, 3)) @ np.ones((3, 1)) - np.ones(8)) ** 2)\n"


def test_a_module_gets_the_credit_for_what_others_call(cli):
    for name, text in {"helper": HELPER.format(6), "train": USER, "__init__": "", "setup": "NAME = 'x'"}.items():
        write(f"src/{name}.py", text)
    done = cli("check", "src")
    assert done.code == 0 and done.out.endswith("4 files: 2 ok, 2 with no tensor code\n") and "setup" not in done.out
    reports = {
        Path(each["file"]).stem: each for each in map(json.loads, cli("check", "--json", "src").out.splitlines())
    }
    assert (reports["helper"]["status"], reports["helper"]["never_called"]) == ("ok", ["spare"])


def test_a_worker_sends_no_part_of_the_run(cli, monkeypatch):
    sent = []

    @contextmanager
    def in_order(work, files, alone):
        sent.extend(pickle.dumps(work(file)) for file in files)
        yield map(pickle.loads, sent)

    monkeypatch.setattr("tensorcli.cli.checking.in_order", in_order)
    Path("train.py").write_text("import torch\nwidth = 4\nx = torch.zeros(2, width)\n[2, width]\n")
    Path("utils.py").write_text("")
    facts = json.loads(cli("check", "--json", ".").out.splitlines()[0])
    assert facts["results"][0]["value"]["items"][1]["value"] == 4
    assert b"tensorcli.shapes" not in sent[0]


def test_a_folder_with_no_tensor_code_is_not_ok(cli):
    write("src/a.py", "A = 1")
    write("src/b.py", "B = 1")
    assert cli("check", "src").code == 3


def test_findings_come_first_and_once_and_then_the_blockers(cli):
    for name, text in {"a": UNKNOWN, "b": UNKNOWN, "helper": HELPER.format(5), "test": USER, "train": USER}.items():
        write(f"src/{name}.py", text)
    out = cli("check", "src").out
    assert out.startswith("error[reshape-size]") and out.count("error[") == 1
    assert out.index("✗ src/train.py") < out.index("2 files: mystery") < out.index("? src/a.py")
    assert cli("check", "--output-format", "concise", "src").out.count("error[") == 1


def test_concise_and_github(cli):
    write("a,b.py", "import numpy as np\nassert len(np.ones(3)) == 2, '100%\\n::error::x'\n")
    assert cli("check", "--output-format=concise", "a,b.py").out.startswith("a,b.py:2:1: error[assertion]: ")
    done = cli("check", "--output-format=github", "a,b.py")
    (row,) = done.out.splitlines()
    assert done.code == 1 and row.startswith("::error title=tensorcli (assertion),file=a%2Cb.py,line=2,col=1::")
    assert "100%25" in row and "%0A::" not in row


def test_sarif(cli):
    write("my model.py", BAD)
    (run,) = json.loads(cli("check", "--output-format", "sarif", "my model.py").out)["runs"]
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20model.py", 5)
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert result["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"] == {"text": "12"}


def test_flags_and_settings_mean_the_same(cli):
    for name, text in {"src/a.py": UNKNOWN, "src/w.py": WARNS, "src/old/b.py": BAD}.items():
        write(name, text)
    flags = "--exclude", "src/old", "--ignore", "all-pairs", "--allow-incomplete", "--output-format", "concise"
    by_flags = cli("check", "--strict", *flags, "src")
    assert (by_flags.code, len(by_flags.out.splitlines()), cli("check", "src").code) == (0, 1, 1)
    lines = 'exclude = ["src/old"]\nignore = ["all-pairs"]\nallow-incomplete = true\noutput-format = "concise"'
    write("pyproject.toml", f"\ufeff[tool.tensorcli]\nstrict = true\n{lines}")
    assert cli("check", "src") == by_flags
    assert cli("check", "src/old/b.py").code == 1


def test_an_ignored_error_is_not_ok(cli):
    write("a.py", BAD)
    assert cli("check", "--ignore", "features", "a.py").code == 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("excludes = []", "unknown key excludes; did you mean exclude?"),
        ("exclude = 'a'", "a list of strings"),
        ("ignore = ['all-pair']", "did you mean all-pairs?"),
        ("ignore = ['unknown-value']", "cannot be ignored"),
        ("output-format = 'xml'", "xml is not one of"),
        ("exclude = [", "cannot be read"),
    ],
)
def test_a_bad_setting_is_named(cli, line, words):
    write("a.py", GOOD)
    write("pyproject.toml", f"[tool.tensorcli]\n{line}")
    done = cli("check", "a.py")
    assert done.code == 2 and words in " ".join(done.out.split())


def test_watch_checks_again_when_a_module_changes(cli):
    write("helper.py", HELPER.format(6))
    write("train.py", USER)
    with pexpect.spawn(sys.executable, ["-m", "tensorcli", "check", "--watch", "train.py"], timeout=60) as child:
        child.expect("no error found.*watching")
        write("helper.py", HELPER.format(5))
        child.expect("reshape-size")


def test_watch_without_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "watchfiles", None)
    assert "'tensorcli[watch]'" in cli("check", "--watch", ".").out
