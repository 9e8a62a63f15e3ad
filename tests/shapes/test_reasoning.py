"""What programs with symbolic sizes assume, and what follows from it."""

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import findings, run

IMAGE = "x = torch.zeros(B, C, H, W)\n"
THREE, FIVE = "nn.Conv2d(3, 4, 1)(x)", "nn.Conv2d(5, 4, 1)(x)"


def notes(report):
    return [found["message"] for found in report["diagnostics"] if found["code"] == "assumption"]


def test_a_contradiction_shows_both_lines():
    error = Session().run(Source(f"{IMAGE}{THREE}\n{FIVE}")).diagnostics[-1]
    assert (error.code, error.span.line) == ("channels", 3)
    assert [(label.span.line, label.text) for label in error.labels] == [(2, "needs C = 3")]


@pytest.mark.parametrize(
    ("program", "code"),
    [
        ("nn.Linear(260, 2)(nn.Conv2d(1, 4, 3)(torch.zeros(2, 1, N, N)).flatten(1))", "features"),
        ("x = zeros(N); x + ones(3); x + ones(4); x[1:].reshape(2)", "reshape-size"),
        ("x = zeros(N); x.reshape(2, -1); x.reshape(7)", "reshape-size"),
        ("x = zeros(N); assert len(x) <= 4; x.reshape(5)", "reshape-size"),
        ("x = zeros(N); x.reshape(5); assert len(x) % 2 == 0 and True", "assertion"),
        ("torch.zeros(B, H, T, D).transpose(1, 2).view(B, T, H * D)", "view-strides"),
    ],
)
def test_what_no_size_meets_is_an_error(program, code):
    assert findings(run(program)) == [(code, 1)]


def test_a_reshape_of_symbols_that_mixes_axes():
    assert findings(run("torch.zeros(B, T, H * D).view(B, H, T, D)"), "warning") == [("mixed-axes", 1)]
    assert findings(run("torch.zeros(B, T, H * D).view(B, T, H, D)"), "warning") == []


@pytest.mark.parametrize(
    "program",
    [
        f"if x.sum() > 0:\n    {THREE}\nelse:\n    {FIVE}",
        f"if x.shape[1] == 3:\n    {THREE}\nelse:\n    {FIVE}",
        f"def f():\n    if x.sum() > 0:\n        return 0\n    {THREE}\ny = f()\n{FIVE}",
        f"for _ in range(2):\n    if x.sum() > 0:\n        continue\n    {THREE}\n{FIVE}",
        f"try:\n    {THREE}\nexcept RuntimeError:\n    pass\n{FIVE}",
        "x[0].squeeze()\nnn.Conv2d(1, 4, 1)(x)",
    ],
)
def test_what_only_one_path_needs_is_not_kept(program):
    report = run(IMAGE + program)
    assert (report["status"], findings(report, "warning")) == ("ok", [])


def test_what_both_arms_need_is_kept():
    assert findings(run(f"{IMAGE}y = {THREE} if x.sum() > 0 else {THREE} + 1\n{FIVE}")) == [("channels", 3)]


def test_heads_are_split_and_merged():
    report = run("x = torch.zeros(B, T, C)\ny = x.view(B, T, H, C // H).reshape(B, T, -1) + x")
    assert (report["variables"]["y"]["shape"], notes(report)) == (["B", "T", "C"], ["assuming that H divides C"])


def test_conditions_are_shown_solved():
    assert notes(run("zeros((N - 4) // 2).reshape(10)")) == ["assuming that N is 24 or 25"]


def test_a_name_that_gets_a_value_is_checked_and_substituted():
    start = "x = zeros([B, T, 512])\ny = x[:, 0, 0].reshape(2, -1)\n"
    report = run(start + "B = 4\nB = 8")
    assert [report["variables"][name]["shape"] for name in "xy"] == [[4, "T", 512], [2, 2]]
    assert findings(report, "warning") == []
    assert findings(run(start + "B = 5"), "warning") == [("assumption-broken", 3)]


def test_undoing_an_input_forgets_what_it_assumed():
    session = Session(undoable=True)
    for text in (IMAGE, THREE):
        session.run(Source(text))
    assert session.preview(Source(FIVE), 5).status == "error"
    session.undo()
    assert session.run(Source(FIVE)).status == "ok"
