"""The recorded data fits the corpus, and the tools that make and score it tell right from wrong."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GOOD = "import numpy as np\nx = np.zeros((2, 3))\nw = np.zeros((3, 5))\ny = x @ w\n"
# Stands in for `tensorcli check --json`: answers from a file, by the line that makes w.
MOCK = """
import json, sys
answers = json.load(open(sys.argv[1]))
for name in sys.argv[4:]:
    print(json.dumps({"file": name, **answers[open(name).read().splitlines()[2]]}), flush=True)
"""
SHAPES = {"x": [2, 3], "w": [3, 5], "y": [2, 5]}
VARIABLES = {name: {"shape": shape, "dtype": "float64"} for name, shape in SHAPES.items()}
OK = {"status": "ok", "variables": VARIABLES}


def error(line=4, cause=3, fix="3"):
    edit = {"line": 3, "column": 15, "end_line": 3, "end_column": 16, "text": fix}
    found = {"severity": "error", "line": line, "causes": [{"line": cause}], "fixes": [{"edits": [edit]}]}
    return {"status": "error", "diagnostics": [found]}


def tool(folder, name, *words, **environment):
    command = [sys.executable, folder / name, *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def rows(folder):
    return [json.loads(line) for line in (folder / "mutants.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """A copy of the tools, with one program and one mutant, recorded by NumPy."""
    folder = tmp_path_factory.mktemp("bench")
    for name in ("store.py", "mutate.py", "record.py", "agreement.py"):
        (folder / name).write_bytes((HERE / name).read_bytes())
    (folder / "corpus").mkdir()
    (folder / "corpus/numpy-product.py").write_text(GOOD)
    (folder / "mock.py").write_text(MOCK)
    tool(folder, "mutate.py", "--count", "1")
    mutant = rows(folder)[0] | {"line": 3, "column": 15, "old": "3", "new": "4"}
    (folder / "mutants.jsonl").write_text(json.dumps(mutant) + "\n")
    tool(folder, "record.py")
    return folder


def score(bench, original, mutant, *words):
    answers = {"w = np.zeros((3, 5))": original, "w = np.zeros((4, 5))": mutant, "w = np.zeros((7, 5))": error()}
    (bench / "answers.json").write_text(json.dumps(answers))
    command = shlex.join([sys.executable, str(bench / "mock.py"), str(bench / "answers.json")])
    return tool(bench, "agreement.py", *words, TENSORCLI=command)


def test_records_shapes_and_the_failing_line(bench):
    assert json.loads((bench / "corpus/truth.json").read_text())["numpy-product.py"]["variables"] == VARIABLES
    outcome = rows(bench)[0]["outcome"]
    assert (outcome["status"], outcome["stack"]) == ("error", [4])


def test_right_answers_score_in_full(bench):
    done = score(bench, OK, error(), "--oracle", sys.executable)
    assert done.returncode == 0
    assert "best fix really restores the shapes: 1/1" in done.stdout


@pytest.mark.parametrize(
    ("original", "mutant", "total"),
    [
        (OK, OK, "agrees on fails or runs: 1/2"),
        (OK, error(line=2), "error at its line: 0/1"),
        (OK, error(cause=2), "cause named: 0/1"),
        (OK, error(fix="7"), "best fix restores the shapes: 0/1"),
        (OK, {"status": "incomplete"}, "incomplete: 1/2"),
        (OK, None, "crashed or refused: 1/2"),
        (OK | {"diagnostics": [{"severity": "warning"}]}, error(), "false alarms: 1/1"),
        (OK | {"variables": {"x": {"shape": [3, 2], "dtype": "float64"}}}, error(), "wrong variables: 1/3"),
    ],
)
def test_wrong_answers_are_counted(bench, original, mutant, total):
    done = score(bench, original, mutant)
    assert done.returncode == 1
    assert total in done.stdout


def test_every_program_and_mutant_has_a_current_record(tmp_path):
    tool(HERE, "agreement.py", "--write", tmp_path)
    expected = {path.name for path in HERE.glob("corpus/*.py")} | {f"{row['name']}.py" for row in rows(HERE)}
    assert {path.name for path in tmp_path.iterdir()} == expected
