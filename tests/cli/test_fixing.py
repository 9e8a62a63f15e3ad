"""`check --fix` and `--diff`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.test_commands import BAD, write

FIX = ("check", "--fix", "--unsafe-fixes")
MODEL = "from torch import nn\n\ndef make():\n    return nn.Linear(10, 2)\n"
USER = "import torch\nfrom model import make\ny = make()(torch.zeros(4, 3, {}).flatten(1))\n"


def test_diff_prints_only_a_patch_and_changes_nothing(cli):
    write("a.py", BAD)
    done = cli("check", "--diff", "a.py")
    assert done.out.startswith("--- a.py\n+++ a.py\n@@") and "\n+layer = nn.Linear(12, 2)\n" in done.out
    assert (done.code, Path("a.py").read_text()) == (1, BAD)


def test_a_patch_has_the_line_ends_and_the_mark_of_its_file(cli):
    Path("a.py").write_bytes(b"\xef\xbb\xbfimport numpy as np\r\nnp.ones(6).reshape(4, 2)\r\n")
    assert cli("check", "--diff", "a.py").out.endswith(
        " \ufeffimport numpy as np\r\n-np.ones(6).reshape(4, 2)\r\n+np.ones(6).reshape(3, 2)\r\n"
    )


@pytest.mark.skipif(shutil.which("patch") is None, reason="needs patch")
@pytest.mark.parametrize("name", ["my model.py", "é\t.py"])
def test_patch_applies_a_diff_whatever_the_name_and_the_encoding(cli, name):
    data = f"# coding: latin-1\n{BAD}# café\n".encode("latin-1")
    Path(name).write_bytes(data)
    done = subprocess.run(
        [sys.executable, "-m", "tensorcli", "check", "--diff", os.path.abspath(name)], capture_output=True
    )
    subprocess.run(["patch", "-p0", "--batch"], input=done.stdout, check=True, capture_output=True)
    assert Path(name).read_bytes() == data.replace(b"10", b"12")


def test_fix_changes_the_file_and_checks_it_again(cli):
    write("a.py", BAD)
    done = cli(*FIX, "a.py")
    assert (done.code, Path("a.py").read_text()) == (0, BAD.replace("10", "12"))
    assert done.out.index("error[") < done.out.index("fixed a.py") < done.out.index("no error found")


def test_an_unsafe_fix_is_applied_only_when_asked_for(cli):
    text = "import numpy as np\nnp.ones(6).reshape(4, 2)\n"
    write("a.py", text)
    report = json.loads(cli("check", "--fix", "--json", "a.py").out)
    assert (report["status"], report["diagnostics"][0]["fixes"][0]["safe"]) == ("error", False)
    assert "--unsafe-fixes" in report["not_applied"] and Path("a.py").read_text() == text
    assert cli(*FIX, "a.py").code == 0


def test_a_fix_to_a_module_must_not_break_another_importer(cli):
    write("model.py", MODEL)
    write("a.py", USER.format(4))
    write("b.py", "import torch\nfrom model import make\ny = make()(torch.zeros(4, 10))\n")
    assert "b.py would fail" in cli(*FIX, ".").out
    assert cli("check", "--diff", ".").out == ""
    assert Path("model.py").read_text() == MODEL
    write("b.py", USER.format(4))
    cli(*FIX, ".")
    assert Path("model.py").read_text() == MODEL.replace("10", "12")


def test_a_fix_does_not_follow_a_link_out_of_the_checked_paths(cli):
    write("elsewhere/model.py", MODEL)
    write("src/a.py", USER.format(4))
    os.symlink("../elsewhere/model.py", "src/model.py")
    for path in ("src", "src/a.py"):
        assert "outside the checked paths" in " ".join(cli(*FIX, path).out.split())
    assert Path("elsewhere/model.py").read_text() == MODEL


@pytest.mark.parametrize(
    "layout", [{"indent": 1}, {"indent": 4, "ensure_ascii": False}, {}, {"separators": (",", ":")}]
)
@pytest.mark.parametrize("as_lines", [True, False])
def test_a_notebook_keeps_its_layout(cli, layout, as_lines):
    code = BAD + "# é"
    cells = [{"source": ["é"], "cell_type": "markdown"}, {"metadata": {"source": 1}, "cell_type": "code"}]
    cells[1]["source"] = code.splitlines(keepends=True) if as_lines else code
    text = json.dumps({"nbformat": 4, "cells": cells}, **layout)
    Path("a.ipynb").write_text(text, encoding="utf-8")
    assert cli(*FIX, "a.ipynb").code == 0
    assert Path("a.ipynb").read_text(encoding="utf-8") == text.replace("10", "12")
