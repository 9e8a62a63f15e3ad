"""IPython's own syntax is followed or declined, and never an error."""

import json
import sys

import pytest

from tensorcli.session import Session
from tensorcli.source import Source, SourceError
from tensorcli.source.files import read_sources
from tests.support import check


def run(*cells):
    texts = ["import numpy as np\nn = 1", *cells, "print((np.zeros(n) + 1).shape)"]
    sources = [Source(text, "n.ipynb", python=True, cell=number) for number, text in enumerate(texts, 1)]
    return Session(shapes_only=True).run(*sources)


@pytest.mark.parametrize(
    "cell",
    [
        "d = {}\nd['a'] = !ls\nn = 3",
        "!echo a \\\n  b\nn = 3",
        "!echo :-(\n%env A=1\nn = 3",
        "if n:\n    !pip install 'a>=1' # it's needed\n    n = 3",
        "?np.ones\nnp.*load*?\nnp.ones??\nn = 3",
        "%%capture --no-stderr out\nn = 3",
        "\n%%time\nn = 3",
        "%time n = 3",
        "n = %time 1 + 2",
        "n = 3\n%timeit -n 2 -r1 n = 5",
        "n = 3\nt = %timeit -o np.ones(n)",
        "n = (7\n     % 4)\n%matplotlib inline",
        "%cd ..\nn = 3",
        "cat = 6\nn = cat // 2\n!ls",
    ],
)
def test_the_python_around_a_command_is_followed(cell):
    report = run(cell)
    assert (report.status, report.stdout) == ("ok", "(3,)\n"), report.diagnostics


@pytest.mark.parametrize(
    "cell",
    [
        *["ls", "pwd", "ls -la", "cd /content/drive", "pip install -r requirements.txt", "print(end=_i1)", "Out[1]"],
        *[
            "%%bash\nn=5 (",
            "%%writefile a.py\nn = 5",
            "%%timeit -n 3\nn = 5\nif n:\n    n = 6",
            "%%timeit k = 2\nn = k",
        ],
    ],
)
def test_a_cell_that_sets_nothing(cell):
    report = run(cell)
    assert (report.status, report.stdout.strip()) == ("ok", "(1,)"), report.diagnostics


@pytest.mark.parametrize(
    "cell", ["%%px\nn = 5", "%%script sh --out text\necho 6", "%lprun -f f f()", "n = _", "n = Out[1]", "n = await f()"]
)
def test_what_is_not_followed_says_so(cell):
    assert run(cell).status == "incomplete"


@pytest.mark.parametrize("command", ["%timeit ", "%%timeit\n", "%%capture\n", "%prun "])
def test_an_error_under_a_command_is_found_at_its_place(command):
    (found,) = run(f"{command}np.ones(2) + np.ones(3)").diagnostics
    assert (found.code, found.span.text) == ("broadcast", "np.ones(2) + np.ones(3)")


def test_the_old_format_is_named(tmp_path):
    path = tmp_path / "old.ipynb"
    path.write_text(json.dumps({"nbformat": 3, "worksheets": [{"cells": []}]}))
    with pytest.raises(SourceError, match="nbformat 3"):
        read_sources(str(path))


@pytest.mark.parametrize(
    ("text", "minor"),
    [
        ("type Shape = tuple[int, ...]", 12),
        ("def first[T](items: list[T]) -> T: ...", 12),
        ("class Box[T]: ...", 12),
        ('d = {"a": 1}\nprint(f"{d["a"]}")', 12),
        ("print(f'{\"\\n\".join([])}')", 12),
        ("class Box[T = int]: ...", 13),
        ('x = t"{1}"', 14),
        ("try: pass\nexcept KeyError, OSError: pass", 14),
    ],
)
def test_newer_syntax_names_its_version(text, minor):
    named = any(f"needs Python 3.{minor}" in found["message"] for found in check(text)["diagnostics"])
    assert named == (sys.version_info < (3, minor))
