"""Whole pages, lost indentation and error messages, pasted as calculator input."""

import pytest

import tensorcli
from tests.support import run

CODE = "x = torch.zeros(2, 3)", "x.t().shape"
TRACEBACK = """\
Traceback (most recent call last):
  File "train.py", line 3, in <module>
    y = x.reshape(5, 2)
ValueError: cannot reshape array of size 12 into shape (5,2)
"""


def last(text):
    report = run(text)
    assert report["status"] == "ok", report["diagnostics"]
    value = report["results"][-1]["value"]
    return [item["value"] for item in value["items"]] if "items" in value else value.get("value")


@pytest.mark.parametrize(
    "prose",
    [
        "Here's how the tensor is turned (it doesn't copy):",
        "Output:",
        "Example 2",
        "answered Mar 3, 2019 at 10:12",
        "It prints:\n[[ 1 -2]\n [ 3  4]]\n(3, 2)",
        "and then we can transpose it like this",
        "for example, the following works just as well",
        "1. Make a tensor",
        "- use t() for a matrix",
        "x.t() swaps the two axes of x, as you would expect.",
        "What am I doing wrong?",
        "I tried x = x.t() but it fails",
        "----------",
        "这个函数的作用是转置，不复制数据。",
        "输出结果",
        "PyTorch中torch.t的用法",
        "torch.t(x)函数的作用是转置",
        "Затем транспонируем матрицу:",
        "結果は以下の通りです。",
        "Ensuite, on transpose la matrice.",
        TRACEBACK,
    ],
)
def test_prose_is_passed_over(prose):
    for lines in ([prose, *CODE], [CODE[0], prose, CODE[1]], [*CODE, "", prose]):
        report = run("\n".join(lines))
        assert (report["status"], len(report["results"])) == ("ok", 1)
        assert "prose" in report["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    "line",
    [
        "improt numpy as np",
        "Import numpy as np",
        "form torch import nn",
        "import numpy as",
        "For i in range(3): pass",
        "for i in range 10: pass",
        "y = x x",
        "y = the first row of x",
        "y x.t()",
        "x.reshape(3 2)",
        "x.reshape(3, 2))",
        "x .. t()",
        "retrun x",
        "print x",
        "Else:",
        "x y",
        "x + + ",
        "def f(x) return x",
        "y == = 3",
        "X Y",
        "result x.sum()",
        "epochs 10",
        "logits, loss x.max(1)",
        "scores / / 2",
        "result: = 3",
        "with open(name) file:",
    ],
)
def test_a_mistyped_line_is_a_syntax_error(line):
    report = run(f"First we make a tensor.\n{CODE[0]}\n{line}\n{CODE[1]}")
    assert (report["status"], report["diagnostics"][-1]["line"]) == ("invalid", 3)


@pytest.mark.parametrize(
    "line",
    [
        "python pytorch conv-neural-network",
        "3 Answers",
        "output:",
        "thank you",
        "with the following code:",
        "So x.shape is (2, 3).",
        "dim (int, optional) – the axis",
        "torch.gather(input, dim, index, *, out=None) → Tensor",
        "© Copyright 2024, Contributors.",
        "2024-03-12 10:15",
    ],
)
def test_among_prose_a_stray_line_is_prose(line):
    assert last(f"First we make a tensor.\n{CODE[0]}\n{line}\n{CODE[1]}") == [3, 2]


def test_code_with_no_prompts_is_kept_beside_a_transcript():
    assert last("I have this:\ndef f(n):\n    return n + 1\nIt gives:\n>>> print('n =', 5)\nn = )\n>>> f(1)\n2") == 2


def test_prose_alone_is_no_program():
    assert run("How do I reshape a tensor?")["status"] == "invalid"


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("n = 0\nfor i in range(3):\nn += i", None),
        ("def f(a):\nb = a + 1\nreturn b\nf(1)", 2),
        ("def f(a):\nif a:\nreturn 1\nelse:\nreturn 2\nf(0)", 2),
        ("class A:\ndef __init__(self):\nself.n = 3\ndef f(self):\nreturn self.n\nA().f()", 3),
        ("a = 1\n b = 2\na + b", 3),
        ("def f():\n    a = 1\n     b = 2\n   return a + b\nf()", 3),
    ],
)
def test_indentation_with_one_reading_is_restored(text, result):
    report = run(text)
    assert (report["status"], report["diagnostics"][0]["message"]) == ("ok", "repaired: indentation was restored")
    assert result is None or last(text) == result


def test_prose_ends_a_block():
    assert last("n = 0\nfor i in range(3):\nn += i\nAnd then we look at it:\nn") == 3


def test_two_readings_are_shown():
    (found,) = run("n = 0\nfor i in range(3):\nn += i\nprint(n)")["diagnostics"]
    assert found["line"] == 4 and "`print(n)` may be inside `for i in range(3):`, or come after it" in found["message"]


def test_a_docstring_and_an_ellipsis_show_nothing():
    assert [each["value"]["value"] for each in run('"""About."""\n...\n"text"')["results"]] == ["text"]


@pytest.mark.parametrize(
    "text", [TRACEBACK, TRACEBACK.splitlines()[-1], "cannot reshape array of size 12 into shape (5,2)"]
)
def test_an_error_message_is_explained(text):
    report = tensorcli.evaluate(text)
    assert (report.status, report.diagnostics[-1].code) == ("error", "reshape-size")


def test_an_unknown_error_message_is_declined():
    assert tensorcli.evaluate("OSError: the disk is full today").diagnostics[-1].code == "unknown-message"


@pytest.mark.parametrize(
    ("text", "hint"), [("sess.run(1)", "sess = tf.Session()"), ("vs.get_variable('w', [2])", "as vs")]
)
def test_a_usual_name_gets_the_line_that_defines_it(text, hint):
    (said,) = run(text)["diagnostics"][0]["hints"]
    assert hint in said and run(f"{said.split('`')[1]}\n{text.replace('(1)', '(tf.constant(1))')}")["status"] == "ok"


@pytest.mark.parametrize(
    "text", ["zeros([size, 3])", "torch.zeros(B, F)", "torch.zeros(B, F * 2)", "nn.Linear(3, size)"]
)
def test_a_taken_name_as_a_size(text):
    assert "already means" in run(text)["diagnostics"][-1]["message"]


def test_one_note_for_all_new_symbols():
    (note,) = run("zeros([B, T, C]) + zeros([C])")["diagnostics"]
    assert note["message"] == "B, T and C are not defined, so they are symbolic sizes"
