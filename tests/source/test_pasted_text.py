import pytest

from tensorcli.session import Session
from tensorcli.source import Source, SourceError
from tests.support import run, value

CLEAN = "def twice(n):\n    return n * 2\nsizes = [twice(3), -1]\nprint('a，b', sizes)  # （note）\n"

PASTED = {
    "a uniform indent": "".join(f"    {line}\n" for line in CLEAN.splitlines()),
    "no-break spaces": CLEAN.replace("    ", "\xa0" * 4).replace(" = ", "\xa0=\xa0"),
    "curly quotes": CLEAN.replace("'a，b'", "‘a，b’"),
    "typographic signs": CLEAN.replace("-1", "−1"),
    "full-width punctuation": CLEAN.replace("[twice(3), -1]", "［twice（3），-1］").replace("(n):", "（n）："),
    "a Markdown fence": f"Here's my code:\n```python\n{CLEAN}```\nIt doesn't work.\n```text\nOops\n```\n",
    "notebook commands": f"%matplotlib inline\n!pip install torch\n{CLEAN}".replace("sizes =", "%time sizes ="),
    "line numbers": "".join(f"{number:2} {line}\n" for number, line in enumerate(CLEAN.splitlines(), 8)),
    "invisible characters": "\ufeff" + CLEAN,
    "prompts and their output": ">>> def twice(n):\n...     return n * 2\n...\n>>> sizes = [twice(3), -1]\n"
    ">>> sizes\n[6, -1]\n>>> print('a，b', sizes)\na，b [6, -1]\n",
}


@pytest.mark.parametrize("repair", PASTED)
def test_pasted_text_runs_like_clean_text(repair):
    report = Session().run(Source(PASTED[repair]))
    assert report.stdout == "a，b [6, -1]\n"
    assert [found.message for found in report.diagnostics] == [f"repaired: {repair}"]


def test_ipython_prompts_although_python_could_parse_them():
    assert run("In [1]: x = 3\nIn [2]: print(x)\nOut[2]: 7")["stdout"] == "3\n"


def test_prompts_in_a_docstring_are_left_alone():
    assert run("def f():\n    '''\n    >>> f()\n    '''\n    return （1）\nprint(f())")["stdout"] == "1\n"


def test_an_operator_that_starts_a_continued_line_is_no_notebook_command():
    assert run("%pwd\nprint(7\n  % 4)")["stdout"] == "3\n"


def test_a_selection_that_left_the_first_indent_behind():
    assert run("x = 1\n    if x:\n        print(x)\n    print(2)\nprint(3)")["status"] == "invalid"
    assert Session().run(Source("x = 1\n    if x:\n        print(x)\n    print(2)")).stdout == "1\n2\n"


def test_a_shell_command_that_is_assigned():
    assert run("names = !ls\nprint(1)")["stdout"] == "1\n"


def test_tabs_beside_spaces():
    assert run("if True:\n    x = 1\n\tprint(x)")["stdout"] == "1\n"


def test_places_are_on_the_original_characters():
    report = run(">>> 数 = （1，\xa02）\n>>> 数［0］ + 数［5］")
    assert [(found["line"], found["column"]) for found in report["diagnostics"][1:]] == [(2, 12)]
    source = Source(">>> f（1，−2）")
    call = source.tree.body[0].value
    assert [source.text[slice(*source.offsets(node))] for node in (call, call.args[1])] == ["f（1，−2）", "−2"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("for i in range(3):\nprint(i)\nprint(2)", "syntax", "indentation was lost"),
        ("print 'x', 3", "syntax", "Python 2"),
        ("if 1:\n    if 2:\n        a\n\tb", "syntax", "width of a tab"),
        ("[1 2 ... 8 9]", "syntax", "leaves out elements"),
        ("try: f()\nexcept OSError, e: pass", "syntax", "Python 2"),
        ("if a &gt; b: pass", "syntax", "HTML"),
        ("<<<<<<< HEAD\nx = 1", "syntax", "merge conflict"),
        ("x\0 = 1", "unreadable", "null"),
        ("(" * 5000 + ")" * 5000, "limit", "nesting"),
        ("1" + "+1" * 100_000, "limit", "nesting"),
        ("9" * 5000, "limit", "integer size"),
    ],
    ids=lambda case: case[:16],
)
def test_what_cannot_be_repaired_names_its_cause(text, code, words):
    with pytest.raises(SourceError, match=words) as caught:
        Source(text).tree  # noqa: B018
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("printout", "dtype", "data"),
    [
        ("[[1 2]\n [3 4]] * 1.0", "float64", [[1, 2], [3, 4]]),
        ("[[1 2]\n [3 4]]", "int64", [[1, 2], [3, 4]]),
        ("x = [ 1 -2]\nx.T", "int64", [1, -2]),
        ("Parameter containing:\ntensor([1., 2.], requires_grad=True)", "float32", [1, 2]),
        ("array([1., 2.], dtype=float32)", "float32", [1, 2]),
        ("tensor([1., 2.])", "float32", [1, 2]),
        ("tensor([1., 2.], device='cuda:0', grad_fn=<AddBackward0>)", "float32", [1, 2]),
        ("tf.Tensor(\n[[1. 2.]], shape=(1, 2), dtype=float32)", "float32", [[1, 2]]),
        ("<tf.Tensor: shape=(2,), dtype=int32, numpy=array([1, 2], dtype=int32)>", "int32", [1, 2]),
    ],
)
def test_a_printout_is_read_as_its_tensor(printout, dtype, data):
    found = value(printout)
    assert (found["dtype"], found["data"]) == (dtype, data)
