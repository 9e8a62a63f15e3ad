"""The shape after each assignment."""

import pytest

from tensorcli.cli import dispatch
from tensorcli.engine.checking import Settings
from tensorcli.render.hints import hint_text, hints_in
from tensorcli.source import Source

IMPORTS = "import numpy as np, torch, mystery\nfrom torch import nn\n"
MODEL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.out = nn.Conv1d(4, 8, 1), nn.Linear(8, 2)
    def forward(self, x):
        given = x
        h = self.conv(x).mean(2)
        return self.out(h)
"""


def hints(text, annotate=True):
    source = Source(IMPORTS + text, "a.py", python=True)
    report = Settings(annotate=annotate).session().run(source)
    return {target.text: hint_text(entries) for target, entries in hints_in(report, source).items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a, (b, n) = np.ones(2), (np.ones((3, 4)), 5)", {"a": "[2]", "b": "[3, 4]"}),
        ("a = torch.ones(3)\na.unsqueeze_(0)", {"a": "[3]"}),
        ("def f(x):\n  y = x\nf(np.ones(2)); f(np.ones(2)); f(np.ones((2, 3)))", {"y": "[2] | [2, 3]"}),
        ("def f(x):\n  y = x\nf(np.ones(2)); f(None); f(mystery.load())", {"y": "[2] | None | ?"}),
        ("for n in range(6):\n  y = np.ones((n, 3))", {"y": "[*, 3]"}),
        ("y = np.ones((0, 3))\nfor n in range(90000):\n  y = np.vstack([y, np.ones(3)])", {"y": "[*, 3]"}),
        ("y = np.ones(3)\nfor n in range(90000):\n  z = y = y * 2", {"y": "[3]", "z": "[3]"}),
        ("y = nn.Linear(4, 8)(mystery.load())", {"y": "[..., 8]"}),
        ("a = np.ones(2)\nb = a + np.ones(3)\nc = a", {"a": "[2]"}),
    ],
)
def test_hints(text, expected):
    assert hints(text) == expected


def test_nothing_is_recorded_unasked():
    assert hints("a = np.ones(2)", annotate=False) == {}


def test_an_uncalled_model_shows_only_the_attempt_that_passed():
    assert hints("a = np.ones(2)" + MODEL) == {"a": "[2]", "given": "[B, 4, C]", "h": "[B, 8]"}
    assert hints("a = np.ones(2)" + MODEL.replace("Linear(8", "Linear(9")) == {"a": "[2]"}


def test_the_command_prints_the_source_and_keeps_its_exit_code(tmp_path, capsys):
    path = tmp_path / "a.py"
    path.write_text("import numpy as np\n\na = np.ones((2, 3))  # \x1b[31m\nb = a @ a\n")
    assert dispatch(["check", "--annotate", str(path)]) == 1
    printed = capsys.readouterr().out
    assert "2 │\n3 │ a = np.ones((2, 3))  # \\x1b[31m  # a: [2, 3]\n4 │ b = a @ a\n" in printed
    assert "error[matmul-size]" in printed
    assert dispatch(["check", "--annotate", "--json", str(path)]) == 2


def test_a_hint_that_does_not_fit_goes_below_its_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    path = tmp_path / "a.py"
    path.write_text("import numpy as np\nweights = np.ones((2, 3)).reshape(3, 2).astype(float)\n")
    dispatch(["check", "--annotate", str(path)])
    assert ".astype(float)\n  │   # weights: [3, 2]\n" in capsys.readouterr().out
