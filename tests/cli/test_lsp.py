"""The language server, in a process of its own."""

import sys

import pytest

from tensorcli.cli import dispatch
from tensorcli.engine.checking import Settings
from tensorcli.engine.drafts import Draft, Stale
from tensorcli.source import Source
from tests.lsp_client import Client

NET = """import torch
from torch import nn
net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(9, 2))
x = torch.ones(5, 4)
y = net(x)
"""
WIDE = "import numpy as np\ns = '😀é'; a = np.ones(2)\n"


@pytest.fixture(scope="module")
def client():
    with Client() as started:
        yield started


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my model.py"


def test_an_error_has_its_cause_and_a_fix_that_clears_it(client, path):
    client.type(path, NET)
    (found,) = client.diagnostics(path)
    assert (found["code"], found["severity"]) == ("features", 1)
    assert found["relatedInformation"][0]["location"]["range"]["start"]["line"] == 2
    (change,) = client.actions(path)[0]["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": path.as_uri(), "version": 1}
    (edit,), lines = change["edits"], NET.split("\n")
    start, end = (edit["range"][side]["character"] for side in ("start", "end"))
    lines[2] = lines[2][:start] + edit["newText"] + lines[2][end:]
    client.type(path, "\n".join(lines))
    assert client.diagnostics(path) == []
    assert client.hints(path) == [(3, 1, ": [5, 4]"), (4, 1, ": [5, 2]")]


def test_columns_are_in_utf16_unless_negotiated(client, path):
    client.type(path, WIDE.replace("\n", "\r\n"))
    assert client.hints(path) == [(1, 12, ": [2]")]
    with Client(general={"positionEncodings": ["utf-8"]}) as other:
        other.type(path, WIDE)
        assert other.hints(path) == [(1, 15, ": [2]")]


def test_hover_draws_the_operation_and_the_history(client, path):
    text = "import numpy as np\ndef f(a):\n    b = a + np.ones((7, 1))  # ```\nf(np.ones(3))\nnp.ones(2) + np.ones(5)"
    client.type(path, text)
    shown = client.ask("hover", path, position={"line": 2, "character": 4})["contents"]["value"]
    assert "1→3" in shown and "axis 1  3  as written" in shown
    assert shown.startswith("`````text\n")
    assert "error[broadcast]" in client.ask("hover", path, position={"line": 4, "character": 11})["contents"]["value"]
    assert client.ask("hover", path, position={"line": 99, "character": 0}) is None


def test_half_typed_code_keeps_the_hints_of_other_lines(client, path):
    client.type(path, "import numpy as np\na = np.ones(2)\nb = a\nc = a\n")
    assert len(client.hints(path)) == 3
    client.type(path, "import numpy as np\na = np.ones(2)\nb = np.stack([a,\n  if\nc = a\n")
    assert client.hints(path) == [(1, 1, ": [2]"), (4, 1, ": [2]")]
    assert [found["code"] for found in client.diagnostics(path)] == ["syntax"]


def test_only_the_last_of_many_edits_is_certain_to_be_answered(client, path):
    for end in range(0, len(NET), 3):
        client.type(path, NET[:end])
    client.type(path, NET.replace("9", "8"))
    assert client.diagnostics(path) == []
    versions = [each["version"] for each in client.published if each["uri"] == path.as_uri()]
    assert versions == sorted(versions) and versions[-1] == client.versions[path]


def test_stale_work_stops_in_the_run_and_in_the_trials_of_fixes():
    source, stale = Source(NET, python=True), []
    draft = Draft(source, {}, Settings(), lambda: bool(stale))
    stale.append(True)
    with pytest.raises(Stale):
        draft.explain()
    with pytest.raises(Stale):
        Draft(source, {}, Settings(), lambda: True)


def test_the_unsaved_text_of_a_module_counts_until_it_is_closed(client, path):
    module = path.with_name("layers.py")
    module.write_text(saved := "import numpy as np\ndef f(x):\n    return x @ np.ones((3, 2))\n")
    client.type(path, "import numpy as np, layers\n\ny = layers.f(np.ones(3))\n")
    assert client.hints(path) == [(2, 1, ": [2]")]
    client.type(module, saved.replace("3", "4"))
    (found,) = client.diagnostics(path)
    assert found["range"]["start"]["line"] == 2
    assert found["relatedInformation"][0]["location"]["uri"] == module.as_uri()
    edited = [change["textDocument"] for each in client.actions(path) for change in each["edit"]["documentChanges"]]
    assert {"uri": module.as_uri(), "version": 1} in edited
    client.send("textDocument/didClose", {"textDocument": {"uri": module.as_uri()}})
    assert client.diagnostics(path) == []


def test_a_file_without_tensors_is_left_alone(client, path):
    client.type(path, "import mystery\nmystery.run(undefined)\n")
    assert client.diagnostics(path) == []


def test_settings_are_read(client, path):
    path.with_name("pyproject.toml").write_text("[tool.tensorcli]\nignore = ['features']")
    client.type(path, NET)
    assert [found["severity"] for found in client.diagnostics(path)] == [4]
    path.with_name("pyproject.toml").write_text("[tool.tensorcli]\nignor = []")
    client.type(path, NET)
    assert "unknown key ignor" in client.diagnostics(path)[0]["message"]


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert dispatch(["lsp"]) == 2
    assert "pip install 'tensorcli[lsp]'" in capsys.readouterr().err
