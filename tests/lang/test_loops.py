"""`check` skips the middle of a long loop, and must still see what a real run would."""

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings, shapes

START = "import numpy as np, itertools\nh = np.ones((4, 9000))\n"


def program(text):
    return START + text


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("outs = []\nfor t in range(5000): outs.append(h * 2)\ny = np.stack(outs)", [5000, 4, 9000]),
        ("y = h\nfor t in range(5000): y = np.concatenate([y, h])", [20004, 9000]),
        ("n = 0\nfor t in range(10**6): n += 3\ny = np.zeros(n)", [3_000_000]),
        ("n = 0\nwhile n < 10**6: n += 7\ny = np.zeros(n)", [1_000_006]),
        ("x = np.ones((60010, 9))\nfor i in range(0, 60010, 32): y = x[i : i + 32]", [10, 9]),
        ("for t in itertools.count():\n y = h + 1\n if t == 5000: break\ny = np.zeros(t)", [5000]),
        ("y = h\nfor t in range(3000):\n g = h + 1\n if t == 500: y = h.T", [9000, 4]),
        ("for t in range(3000):\n g = h + 1\n if t % 700 == 699: y = h.T", [9000, 4]),
        ("n = 0\nfor a in range(300):\n for b in range(300):\n  g = h + 1; n += 1\ny = np.zeros(n)", [90_000]),
        ("y = np.stack([h[0] for _ in range(10**5)])", [100_000, 9000]),
        ("def rows():\n n = 0\n while n < 10**5:\n  n += 1\n  yield h[0]\ny = np.stack(list(rows()))", [100_000, 9000]),
        ("def rows():\n while True: yield h\nit = rows()\nfor t in range(10**5): y = next(it) + 1", [4, 9000]),
        ("xs = [0] * 9000\nfor t in range(9000): xs[t] = h[0, t] > 0\ny = np.zeros(len(xs))", [9000]),
    ],
)
def test_the_state_after_a_long_loop_is_exact(text, shape):
    assert shapes(program(text))["y"] == shape


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("for t in range(5000):\n g = h + 1\n if t == 500: h @ h", 5),
        ("for t in range(5000):\n g = h + 1\n if t % 1000 == 999: h @ h", 5),
        ("x = np.ones((60010, 9))\nfor i in range(0, 60010, 32):\n x[i : i + 32].reshape(32, 9)", 5),
        ("outs = []\nfor t in range(5000): outs.append(h + 1)\nnp.stack(outs).reshape(4999, 4, 9000)", 5),
        ("for width in [9000] * 200 + [8999] + [9000] * 200:\n h @ np.ones((width, 2))", 4),
        ("while True:\n h = h + 1\n h @ h", 5),
    ],
    ids=["one pass", "now and then", "short batch", "count", "one odd item", "endless"],
)
def test_a_failure_in_a_long_loop_is_found(text, line):
    assert [at for _, at in findings(check(program(text)))] == [line]


def test_a_hundred_epochs_cost_about_what_two_do():
    def effort(epochs):
        loop = f"for epoch in range({epochs}):\n for i in range(0, 60000, 64):\n  y = np.tanh(x[i : i + 64] @ w).sum()"
        text = program(f"x, w = np.ones((60000, 9)), np.ones((9, 2))\n{loop}")
        return Session(shapes_only=True).run(Source(text, python=True)).effort

    assert effort(100) < 3 * effort(2) + 1500


def test_a_training_loop_may_be_endless():
    report = check(program("while True:\n y = h + 1"))
    assert (report["status"], findings(report, "note")) == ("ok", [("assumption", 3)])


@pytest.mark.parametrize(
    "text",
    [
        "ys = []\nwhile len(ys) < 50000:\n if input(): continue\n ys.append(input())",
        "import game\nwhile True:\n if game.over(): break",
        "import game\nwhile True:\n try: game.step()\n except EOFError: break",
        "n = int(input())\nwhile n > 0: n -= 1",
    ],
)
def test_a_loop_that_data_ends_is_left(text):
    assert shapes(program(f"{text}\ny = h.T"))["y"] == [9000, 4]


@pytest.mark.parametrize(
    "text",
    [
        "d = {}\nfor line in open('a'): d[line] = 1\nn = len(d)",
        "xs = []\nfor line in open('a'): xs.append(line)\nn = len(xs)",
        "n = 0\nfor t in range(50):\n if input(): break\n n += 1",
        "n = 1\nfor t in range(10**5): n = n * 3 % 1001",
        "def lines():\n for line in open('a'):\n  if line: yield line\nn = len(list(lines()))",
        "it = (k for k in itertools.count())\nfor t in range(10**6): h = h + next(it)\nn = next(it)",
    ],
)
def test_a_size_that_is_lost_is_not_invented(text):
    assert shapes(program(f"{text}\ny = np.zeros((n, 2))"))["y"] == [None, 2]


def test_a_costly_loop_over_objects_changes_each_of_them():
    text = """
class Layer:
    def forward(self, x):
        self.seen = x
        n = 1
        for _ in range(300): n = n * 3 % 1001
layers = [Layer() for _ in range(130)]
layers[30].seen = h.T
for layer in layers: layer.forward(h + 1)
y = layers[30].seen
"""
    assert shapes(program(text))["y"] == [4, 9000]


def test_skipping_resumes_soon_after_a_warm_up_that_was_skipped():
    report = check(
        "import torch\nfor step in range(500_000):\n    x = torch.ones(2, 3) + 1\n"
        "    if step > 10_000:\n        if step % 10 == 0:\n            x @ x.T"
    )
    assert report["status"] == "ok"
    assert report["operations"] < 1000


def test_a_list_that_an_inner_skip_makes_is_no_change_to_the_outer_loop():
    text = """
import torch
data = torch.randn(900, 700)
for j in range(700):
    log = []
    for i in range(900):
        if data[i, j] > 0:
            log.append(i)
"""
    report = check(text)
    assert report["status"] == "ok" and report["operations"] < 100


@pytest.mark.parametrize(
    ("item", "use", "shape", "skipped"),
    [
        ("torch.randn(3) + 1 + 1 + 1", "rows[5].unsqueeze_(0); y = rows[6]", [3], True),
        ("torch.randn(i + 1) + 1 + 1 + 1", "y = rows[6]", [7], False),
        ("torch.zeros(3).long() + 1 + 1", "rows[5][0] = 9; y = torch.ones(int(rows[6][0]))", [2], False),
    ],
)
def test_a_short_comprehension_that_is_often_run_is_skipped_only_with_no_loss(item, use, shape, skipped):
    report = check(f"import torch\ndef batch(): return [{item} for i in range(16)]\n" + "rows = batch()\n" * 10 + use)
    assert report["variables"]["y"]["shape"] == shape
    assert (report["operations"] < 10 * 16 * 4) == skipped


def test_a_costly_generator_is_left_sooner_once_the_check_is_incomplete():
    text = """
import torch, unheard_of
def batches():
    while True:
        yield torch.ones(4, 9000)
def work(x):
    {}
{}
for x in batches(): work(x)
"""
    body = "; ".join(["x = x + 1"] * 500)
    whole, gapped = (check(text.format(body, line)) for line in ("", "unheard_of.f(torch.ones(2)) + torch.ones(2)"))
    assert gapped["status"] == "incomplete" and gapped["operations"] < whole["operations"] / 2


# AutoGraph needs a file, so these were run by hand: TensorFlow refuses only the first.
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("x = tf.concat([x, x], 0)", "error"),
        ("h = tf.concat([x, x], 0); total += h", "ok"),
        (
            "tf.autograph.experimental.set_loop_options(shape_invariants=[(x, tf.TensorShape([None]))]);"
            " x = tf.concat([x, x], 0)",
            "incomplete",
        ),
    ],
)
def test_a_traced_loop_keeps_the_shapes_that_it_carries(body, status):
    start = "import tensorflow as tf\n@tf.function\ndef f(x):\n    h, total = x, tf.zeros(4)\n"
    loop = f"    for i in tf.range(3):\n        {body}\n    return total, x\n"
    assert check(f"{start}{loop}f(tf.ones(2))\n")["status"] == status


def test_a_traced_while_loop_keeps_them_too():
    loop = "    while tf.reduce_sum(x) < 9:\n        x = tf.concat([x, x], 0)\n    return x\n"
    assert check(f"import tensorflow as tf\n@tf.function\ndef f(x):\n{loop}f(tf.ones(2))\n")["status"] == "error"


NESTED = """
import torch, unheard_of
unheard_of.f(torch.ones(2))
class Run: width = 1
run, x = Run(), torch.ones(4, 9000)
for a in range(50):
    for b in range(50):
        for c in range(50):
            for d in range(50):
                {}
                run.width = run.width * 3 % 7
"""


def test_nested_loops_leave_steps_for_the_code_after_them():
    report = check(NESTED.format("; ".join(["x = x + 1"] * 900)) + "torch.ones(2, 3) @ torch.ones(2, 3)")
    assert findings(report) == [("matmul-size", 11)]


def test_what_a_loop_that_was_left_has_changed_is_unknown():
    report = check(NESTED.format("; ".join(["x = x + 1"] * 900)) + "torch.ones(run.width).view(11)")
    assert report["status"] == "incomplete" and "limit" not in {found["code"] for found in report["diagnostics"]}


def test_a_function_that_returns_early_now_and_then_does_not_end_a_skip():
    text = "def f(t):\n if t % 101 == 1: return h * 2\n return h * 3\nfor t in range(10**7): y = f(t) + 1"
    assert check(program(text))["status"] == "ok"


def test_a_while_loop_over_unread_data_makes_a_pass_as_a_for_loop_does():
    text = "rows, done, made = np.load('no.npy'), 0, {}\nwhile done < len(rows) // 8: made['h'] = h; done += 1\n"
    assert check(program(f"{text}y = np.zeros(len(made))"))["variables"]["y"]["shape"] == [1]


def test_a_loop_that_only_counts_needs_no_last_pass():
    counting, using = (
        check(program(f"losses = np.zeros(5000)\nfor t in range(5000): losses[t] = (h * {n}).sum()\ny = np.zeros(t)"))
        for n in ("2", "t")
    )
    assert counting["operations"] < using["operations"]
    assert counting["variables"]["y"]["shape"] == using["variables"]["y"]["shape"] == [4999]


def test_a_last_pass_that_a_carried_counter_singles_out_is_checked():
    text = "n = 0\nfor _ in range(5000):\n g = h + 1; n += 1\n if n == 5000: h @ h"
    assert findings(check(program(text))) == [("matmul-size", 6)]


def test_a_loop_that_was_left_may_have_changed_each_object_of_a_list(monkeypatch):
    monkeypatch.setattr("tensorcli.lang.loops.SHARE", 0)
    monkeypatch.setattr("tensorcli.lang.loops.EXACT_BUDGET", 0)
    monkeypatch.setattr("tensorcli.lang.loops.PROOF_BUDGET", 0)
    text = """
class Tree:
    def __init__(self): self.root = None
    def fit(self): self.root = h * 2
trees = [Tree(), Tree(), Tree(), Tree(), Tree(), Tree()] + [Tree()] * 900
import other; other.use(h)
for i in range(900):
    tree = trees[i]
    tree.fit()
trees[5].root.sum()
"""
    assert check(program(text))["status"] == "incomplete"


def test_an_object_that_gains_an_attribute_in_a_skipped_pass_keeps_the_others():
    text = """
class Run: pass
run = Run(); run.width, run.count = 3, 0
for row in np.load("no.npy"):
    if run.count % 5 == 4: run.best = h
    run.count += 1
y = np.zeros((run.width, 1 + hasattr(run, "best")))
"""
    assert check(program(text))["variables"]["y"]["shape"] == [3, None]


def test_a_cheap_skip_is_finished_after_the_loop_has_had_its_share(monkeypatch):
    monkeypatch.setattr("tensorcli.lang.loops.SHARE", 0)
    monkeypatch.setattr("tensorcli.lang.loops.EXACT_BUDGET", 0)
    text = "import other; h + other.x\nn = 0\nfor t in range(9000):\n g = h + 1\n if t: n += 1\nnp.ones(n).reshape(7)"
    assert [code for code, _ in findings(check(program(text)))] == ["reshape-size"]
    monkeypatch.setattr("tensorcli.lang.loops.CHEAP_SKIP", 0)
    assert check(program(text))["status"] == "incomplete"
