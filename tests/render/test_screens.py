"""Whole screens, from input to text."""

import io

import pytest

from tensorcli.diagnostics import Cause, Diagnostic, Fix, Label
from tensorcli.render.diagnostic import draw_diagnostic
from tensorcli.render.diffs import unified_diff
from tensorcli.render.history import draw_history
from tensorcli.render.ink import cells
from tensorcli.render.report import Presenter
from tensorcli.render.screen import Screen
from tensorcli.session import Session
from tensorcli.source import Edit, Source
from tests.support import value

SCREENS = {
    "values": """
        array(3.5)
        arange(5) / 4
        arange(100)
        array([[1.5, -2], [float("nan"), 100.25]])
        arange(24).reshape(2, 3, 4) + 0
        arange(6000.0).reshape(5, 4, 10, 30) + 0
        array([[1e-9, 2], [3e12, 0]])
        array([["a", "图像"], ["bc", ""]])
        arange(200) > 150
        zeros([0, 3])
        (ones(2), {"w": zeros([2, 2])})
        [1, (2, "three")]
        sparse([[0, 2], [1, 0]], [1.5, 2], [2, 3])
        sparse([[0, 2, 1]], [7], [10**6, 3, 2])
    """,
    "absent": """
        zeros([10**6, 10**6])
        zeros(["batch", 3])
        placeholder([None, 3])
    """,
    "broadcast": """
        a = ones([1, 2, 3]); b = ones([5, 4, 3])
        a + b
        arange(3) + arange(2)[:, None]
        图像 = ones([2, 3]); 偏置 = ones([4, 1, 2])
        图像 + 偏置
    """,
    "reshape": """
        x = arange(12).reshape(2, 2, 3)
        reshape(x, [5, -1])
        reshape(x, [4, 4])
        reshape(x, [4, -1])
        reshape(zeros([32, 3, 28, 28]), [-1, 1000])
        reshape(zeros(["batch", 3, 32, 32]), ["batch", -1])
    """,
    "matmul": """
        a = ones([2, 3], "int8"); w = ones([3, 4], "int8")
        a @ w
        w @ a
    """,
    "pieces": """
        a = ones([2, 2], "int8"); b = zeros([2, 3], "int8")
        concatenate([a, b], 1)
        concatenate([a, b], 0)
        stack([a, b])
        split(arange(6), 3)
        split(arange(7), 2)
    """,
    "sparse-split": """
        s = sparse([[0, 2], [0, 4], [0, 5], [1, 0], [1, 1]], [1, 4, 5, 2, 3], [2, 7])
        sparse_split(s, 2, axis=1)
        sparse_split(s, 2, axis=0)
        sparse_split(sparse([[0, 5]], [1], [10**6, 10**9]), 3, axis=1)
    """,
    "feeds": """
        x = placeholder([None, 1, k])
        y = reshape(x, [-1, 4])
        v = ones([5, 6])
        run(y, {x: v})
        run(y, {x: ones([5, 1, 3])})
    """,
    "axes": """
        x = ones([2, 3])
        sum(x, axis=2)
        F.conv2d(torch.zeros(1, 3, 4, 4), torch.zeros(8, 3, 7, 7), padding=1)
    """,
}


def shown(text, monkeypatch, width=80, ascii_only=False, **options):
    monkeypatch.setenv("COLUMNS", str(width))
    stream = io.StringIO()
    screen = Screen(stream, ascii_only)
    presenter = Presenter(screen, screen)
    source = Source("\n".join(line.removeprefix(" " * 8) for line in text.strip("\n").rstrip().split("\n")))
    report = Session(**options).run(
        source, keep_going=True, listener=presenter.listen, before=lambda span: presenter.announce(span.text)
    )
    presenter.finish(report)
    return stream.getvalue()


@pytest.mark.parametrize("name", SCREENS)
def test_screen(name, monkeypatch, snapshot):
    snapshot(name, shown(SCREENS[name], monkeypatch))


@pytest.mark.parametrize("width", [60, 160])
def test_screens_fit_other_widths(width, monkeypatch):
    for text in SCREENS.values():
        assert max(map(cells, shown(text, monkeypatch, width).split("\n"))) <= width


def test_ascii_screens_keep_only_the_users_own_characters(monkeypatch):
    drawn = "".join(shown(text, monkeypatch, ascii_only=True) for text in SCREENS.values())
    assert {character for character in drawn if not character.isascii()} == set("图像偏置")


def test_trace_lists_layers_and_folds_a_loop(monkeypatch, snapshot):
    program = """
        net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        for step in range(50):
            loss = net(torch.ones(3, 4)).sum()
    """
    snapshot("trace", shown(program, monkeypatch, trace=True))


def test_users_text_stays_text(monkeypatch):
    drawn = shown('print("[red]a[/red]\\x1b[31m")\n"\\x1b]0;title\\x07"\nones(2) + ones(3) # \x1b[2J\x9b', monkeypatch)
    assert "[red]a[/red]\\x1b[31m\n" in drawn
    assert not {"\x1b", "\x07", "\x9b"} & set(drawn)


def test_a_summary_does_not_read_every_element_of_a_huge_view(monkeypatch):
    drawn = shown("broadcast_to(arange(3.0), [10**6, 10**6, 3])", monkeypatch)
    assert "min 0   max 2   mean 1" in drawn or "no values" in drawn


def test_json_leaves_out_the_data_of_a_huge_view():
    assert "data" not in value("broadcast_to(arange(3.0), [10**6, 10**6, 3])")


def test_a_result_is_drawn_as_it_was_before_a_later_change(monkeypatch):
    assert "[0, 1, 2]" in shown("undefined(1)\nx = arange(3)\nx\nx[0] = 9", monkeypatch)


def part(source, text):
    start = source.text.index(text)
    return source.between(start, start + len(text))


def test_causes_and_fixes(snapshot):
    text = "class Net:\n\tdef build(self):\n\t\tfc = Linear(400, 10)\n\t\tx = x.view(-1, 400)\n"
    text += "loss = criterion(net(图), labels)\n"
    source = Source(text, "train.py", python=True, path="train.py")
    session = Session()
    session.run(Source("images = zeros([4, 16, 10, 10])\nflat = reshape(images, [-1, 400])"))
    steps = [session.variables[name].step for name in ("images", "flat")]
    labels = [Label(part(source, "net(图)"), "16 predictions"), Label(part(source, "labels"), "4 labels")]
    found = Diagnostic("error", "loss-shape", "16 for 4", part(source, "criterion(net(图), labels)"), labels=labels)
    found.causes = [Cause(part(source, "-1"), "-1 multiplied the batch by 4", steps)]
    edits = [Edit(source, at, at + 3, "1600") for at in (text.index("400"), text.rindex("400"))]
    found.fixes = [Fix("change 400 to 1600", edits, "gives float32[]")]
    snapshot(
        "fixes",
        "".join(f"{row}\n" for row in draw_diagnostic(found, 80)) + "".join(text for text, _ in unified_diff(edits)),
    )


def test_a_label_far_along_a_line_stays_under_its_text():
    source = Source("x = [" + "1, " * 200 + "culprit, 2]")
    found = Diagnostic("error", "value", "no", part(source, "culprit"), labels=[Label(part(source, "culprit"), "here")])
    _, code, marks, _ = map(str, draw_diagnostic(found, 60))
    assert code.index("culprit") == marks.index("┬")


def test_history_of_each_axis(snapshot):
    session = Session()
    session.run(Source("k = 3\nx = reshape(arange(12), [-1, k])\ny = concatenate([x, x])[:, None]"))
    snapshot("why", "".join(f"{row}\n" for row in draw_history("y", session.variables["y"], 80)))
