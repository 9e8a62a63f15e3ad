"""The IPython extension, in a real kernel."""

import json
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def kernel():
    manager, client = start_new_kernel(cwd=ROOT, extra_arguments=["--HistoryManager.hist_file=:memory:"])
    yield client
    client.stop_channels()
    manager.shutdown_kernel()


@pytest.fixture(scope="module")
def run(kernel):
    def cells(*texts, form="text/plain"):
        """What the last cell shows, with an exception as its name."""
        for text in texts:
            heard = []
            kernel.execute_interactive(text, output_hook=heard.append, timeout=120)
        shown = (each["content"] for each in heard if each["msg_type"] in ("error", "display_data", "stream"))
        return [each.get("ename") or each.get("text") or each["data"][form] for each in shown]

    assert cells("import numpy as np, pickle", "%load_ext tensorcli", "%reload_ext tensorcli") == []
    cells("def hidden(value):\n    return pickle.loads(pickle.dumps(value))")
    return cells


def test_a_failed_cell_gets_a_cause_and_a_fix_in_an_earlier_cell(run):
    name, shown = run("w = np.ones((5, 2))", "x = hidden(np.ones((8, 4)))", "y = x @ w")
    assert name == "ValueError"
    assert "error[matmul-size]" in shown and "cause" in shown and "w = np.ones((4, 2))" in shown
    assert "__live__" not in shown


def test_a_cell_is_taken_up_where_it_failed_and_never_run_again(run):
    cell = "calls.append(1)\np = p.reshape(2, 6).T\ncalls.append(2) or p + np.ones(5)"
    _, shown = run("calls = []\np = np.ones(12)", cell)
    assert "[6, 2]" in shown
    assert run("print(calls)") == ["[1, 2]\n"]


def test_the_variables_of_a_function_are_live_too(run):
    _, shown = run("def g(a):\n    b = hidden(a)\n    return b @ a", "g(np.ones((2, 3)))")
    assert "error[matmul-size]" in shown and "3 │ b @ a" in shown


def test_no_fix_edits_what_a_live_value_was_made_from(run):
    _, shown = run("n = 5\nu = hidden(np.ones(n + 1))", "u + np.ones(n)")
    assert "error[broadcast]" in shown and "n = 6" not in shown


def test_a_message_alone_is_explained_where_the_code_is_not_followed(run):
    _, shown = run("hidden(np.add)(np.ones(2), np.ones(3))")
    assert "error[broadcast]" in shown


@pytest.mark.parametrize("cell", ["1 / 0", "int('x')", "[1][3]", "a, b = 1, 2, 3", "np.ones(2) + nothing", "def ("])
def test_other_errors_are_left_alone(run, cell):
    assert len(run(cell)) == 1


def test_tensor_draws_live_values_and_evaluates_nothing(run):
    (shown,) = run("m = hidden(np.arange(6).reshape(2, 3))", "%tensor m.sum(axis=0)")
    assert shown.startswith("int64[3]\n  [3, 5, 7]")
    run("log = []", "%tensor {log.append(1)}", "%tensor m.fill(9)")
    assert run("print(log, m.sum())") == ["[] 15\n"]


def test_shapes_annotates_a_cell_without_running_it(run):
    before = "v = hidden(np.ones((7, 3)))\ndef twice(a):\n    return np.hstack([a, a])"
    (shown,) = run(before, "%%shapes\nfresh = twice(v)\nv = fresh.T")
    assert shown == "1 │ fresh = twice(v)  # fresh: [7, 6]\n2 │ v = fresh.T       # v: [6, 7]"
    assert run("print('fresh' in globals(), v.shape)") == ["False (7, 3)\n"]


def test_a_cell_that_does_not_parse_shows_nothing_of_earlier_cells(run):
    (shown,) = run("np.ones(2)", "%%shapes\nq = (")
    assert shown.startswith("1 │ q = (\n\nerror[syntax]")


def test_the_users_text_stays_text(run):
    (shown,) = run("%%shapes\nt = np.ones(2)  # </pre><script>alert(1)</script>", form="text/html")
    assert "<script" not in shown and "&lt;script&gt;" in shown


def test_the_example(run):
    cells = json.loads((ROOT / "examples/shapes.ipynb").read_text())["cells"]
    shown = "\n".join(part for cell in cells if cell["cell_type"] == "code" for part in run("".join(cell["source"])))
    assert "# scores: [32, 10]" in shown and "fix (checked" in shown
