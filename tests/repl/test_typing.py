"""What is worked out while an input is still being typed."""

from pathlib import Path

import pytest

from tensorcli.repl import preview
from tensorcli.repl.completion import offers
from tensorcli.repl.entry import is_complete, next_indent


@pytest.fixture
def session(enter, monkeypatch):
    monkeypatch.setattr(preview, "BUDGET_SECONDS", 30)
    enter("x = arange(6).reshape(2, 3)", "t = torch.ones(4)", "items = [1]", "def scale(v, by=2): return v * by")
    return enter.space.session


@pytest.mark.parametrize(
    "text", ["1", "", "f('(')", "x # (", "f(1,\n  2)", "if x:\n    y\n", "if x: y", ":help", "a\nb", "x = (\n\n", "  x"]
)
def test_complete_input(text):
    assert is_complete(text)


@pytest.mark.parametrize(
    "text", ["f(", "[[1],\n", "if x:", "if x:  # c", "if x:\n    y", "if x:\n    f(1,\n2)", "'''a", "x + \\", "@wrap"]
)
def test_open_input(text):
    assert not is_complete(text)


def test_indent_follows_the_line_above():
    assert [len(next_indent(text)) for text in ("if x:", "if x:\n    y", "def f():\n    return", "f(", "x")] == [
        4,
        4,
        0,
        4,
        0,
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x.T", "→ int64[3, 2]"),
        ("y = x[0]", "y: int64[3]"),
        ("x + ones(2)", "✗ on axis 1, x has 3 and ones(2) has 2"),
        ("zeros([10**6, 10**6])", "→ float64[1000000, 1000000]"),
        ("scale(x, [1, ", "scale(v, by=2)"),
        ("1 + t.view(", "t.view(*size)"),
        ("t.view(2, -1", "→ float32[2, 2]   t.view(*size)"),
        ("t.view(3", "t.view(*size)"),
        ("x +", ""),
    ],
)
def test_preview(session, text, said):
    assert str(preview.describe(session, text, len(text))) == said


def test_preview_has_no_effect(enter, session):
    for text in (
        "x[0] = 9",
        "items.append(2)",
        "new = 1",
        "del t",
        "print(1)",
        "np.random.seed(5)",
        "np.random.rand()",
    ):
        preview.describe(session, text, len(text))
    assert enter("(x.tolist()[0], items, len(t))") == "([0, 1, 2], [1], 4)\n"
    assert "new" not in session.variables
    assert enter("np.random.rand()") == enter(":reset", "np.random.rand()")


def test_preview_gives_up_on_endless_input(enter):
    assert not preview.describe(enter.space.session, "while np.random.rand() < 2: x = [i * i for i in range(10**6)]", 0)


@pytest.mark.parametrize(
    ("before", "text", "detail"),
    [
        ("1 + x", "x", "int64[2, 3]"),
        ("resh", "reshape", "(a, shape"),
        ("sca", "scale", "(v, by=2)"),
        ("torch.nn.Lin", "Linear", "(in_features"),
        ("t.unsq", "unsqueeze", "(dim"),
        ("(t + 1).unsq", "unsqueeze", "(dim"),
        ("x.sum(keep", "keepdims=", "default False"),
        ("whi", "while", "keyword"),
        (":wh", ":why", "where"),
        (":why ite", "items", "[1]"),
        (":demo sp", "sparse-split", "lesson"),
        (":load da", "data/", ""),
        ("load('data/w", "w.npy", ""),
    ],
)
def test_completion(session, before, text, detail):
    Path("data").mkdir()
    Path("data/w.npy").touch()
    assert {offer.text: offer.detail for offer in offers(session, before)}[text].startswith(detail)


def test_methods_follow_the_tensors_dialect(session):
    assert offers(session, "x.unsq") == offers(session, "1 # resh") == []
