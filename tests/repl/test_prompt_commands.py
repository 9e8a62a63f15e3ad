import io
from pathlib import Path

import pytest

from tensorcli.repl.commands import COMMANDS
from tensorcli.session import Session
from tensorcli.source import Source


def test_failed_input_changes_nothing(enter):
    assert "error[broadcast]" in enter("x = arange(3)", "x[0] = 9; y = 1; x + ones(2)")
    assert "[0, 1, 2]" in enter("x") and "y is not defined" in enter("y")


def test_vars(enter):
    rows = [
        row.split() for row in enter("x = zeros([4, 8], 'float32')", "p = placeholder([None])", ":vars").splitlines()
    ]
    assert rows[1:] == [["x", "float32", "[4,", "8]", "128", "B"], ["p", "float32", "[None]", "?", "no", "values"]]


def test_why_tells_a_repeated_story_once(enter):
    shown = enter("x = zeros([8, 8])", "y = x[2:, 2:].flatten()", ":why y")
    assert "36 = 6 × 6" in shown and shown.count("as written") == shown.count("8  as written") + 1


def test_why_leads_back_to_the_text(enter):
    shown = enter("width = 3", "x = zeros([2, width])", "y = x.T", ":why y")
    assert "through width" in shown and "line 1 │ width = 3" in shown


def test_trace(enter):
    assert "48 B  x.T" in enter("x = ones([2, 3])", ":trace (x @ x.T).sum()")
    assert "shape" not in enter("x.T")


def test_undo_and_reset(enter):
    assert enter("x = 1", "x = 2", "nope", ":undo") == "undone: x = 2\n"
    assert enter("x") == "1\n"
    assert "x is not defined" in enter(":reset", "x")
    assert enter(":undo") == "nothing to undo\n"


def test_fix_runs_the_mended_input(enter):
    enter("x = placeholder([None, 1, k])", "y = reshape(x, [-1, k])", "v = ones([5, 6])")
    assert "fix (checked, safe): z = run(y, {x: " in enter("z = run(y, {x: v})")
    assert enter(":fix").endswith("z: float32[5, 6]\n")
    assert "no checked fix" in enter(":fix")


def test_fix_reaches_back_to_an_earlier_input(enter):
    enter("x = torch.randn(8, 30)", "fc = nn.Linear(20, 10)", "n = fc.weight.numel()")
    assert "+ fc = nn.Linear(30, 10)" in enter("y = fc(x)")
    assert enter(":fix").splitlines() == ["› fc = nn.Linear(30, 10)", "› y = fc(x)", "y: float32[8, 10]"]
    assert enter("n") == "300\n"


def test_save_reproduces_the_state(enter):
    enter("arange(3)", "a = _ * 2", "nope", ">>> b = a + 1", "b = 0", ":undo", "  c = b[:2]", ":save s.tensor")
    session = Session()
    assert session.run(Source(Path("s.tensor").read_text())).status == "ok"
    assert session.variables["c"].data.tolist() == [1, 3]
    assert "loaded" in enter(":reset", ":load s.tensor") and "[1, 3]" in enter("c")


@pytest.mark.parametrize(("answer", "kept"), [("n\n", "old"), ("", "old"), ("y\n", "x = 1\n")])
def test_save_asks_before_overwriting(enter, monkeypatch, answer, kept):
    Path("s.tensor").write_text("old")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    enter("x = 1", ":save s.tensor")
    assert Path("s.tensor").read_text() == kept


def test_export_has_the_last_input_and_its_picture(enter):
    enter("1 + 1", "ones([2, 1]) + ones(3)", ":export a.svg")
    drawn = Path("a.svg").read_text(encoding="utf-8")
    assert "› ones([2, 1]) + ones(3)" in drawn and "repeated" in drawn and "1 + 1" not in drawn


def test_help(enter):
    assert all(name in enter(":help") for name in COMMANDS)
    assert enter("tile?") == enter(":help tile") and enter("tile?").startswith("tile(")
    assert enter("t = torch.ones(2)", "t.view?").startswith("torch.Tensor.view(")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (":vras", "did you mean :vars?"),
        (":why", "write :why EXPR"),
        (":why nope", "not a tensor"),
        (":load nope", "cannot be read"),
        (":save no/where", "cannot be written"),
        (":export a.png", ".svg or .html"),
        (":demo nope", "no lesson"),
        ("reshpe?", "did you mean reshape?"),
    ],
)
def test_a_misused_command_says_what_is_wrong(enter, text, said):
    assert said in enter(text)


def test_a_lesson_leaves_the_variables_alone(enter):
    assert "Remember" in enter("x = 7", ":demo reshape")
    assert enter("x") == "7\n"


@pytest.mark.parametrize("text", [":quit", ":q", "exit", "quit()"])
def test_quit(enter, text):
    with pytest.raises(EOFError):
        enter(text)


def test_the_manual_names_every_command():
    page = (Path(__file__).parents[2] / "docs" / "repl.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in page] == []


def test_earlier_results_have_numbers_and_a_semicolon_shows_nothing(enter):
    assert enter("arange(3);") == enter("x = ones(2);") == ""
    assert "[0, 2, 4]" in enter("7", "_1 * 2")
    enter(":save a.tensor")
    assert Session().run(Source(Path("a.tensor").read_text())).results[-1].value.shape == (3,)


def test_a_pasted_error_is_explained(enter):
    assert "error[reshape-size]" in enter("ValueError: cannot reshape array of size 12 into shape (5,2)")
