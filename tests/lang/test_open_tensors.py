"""Unknown data is checked as an open tensor. tests/recorded/open/ has the programs that the real libraries ran."""

import pytest

from tensorcli.session import Session
from tensorcli.shapes import shape_text
from tensorcli.source import Source
from tensorcli.values.costs import without_internals
from tests.recorded import casebook
from tests.support import check, findings

TORCH = "import pickle, torch, numpy as np, torch.nn as nn\nx = pickle.loads(b'')\n"


def working_programs():
    for path in sorted((casebook.FOLDER / "open").glob("*.txt")):
        preamble, cases = casebook.read(path)
        yield from (pytest.param(preamble + case.code, id=case.title) for case in cases if case.outcome == "prints")


@pytest.mark.parametrize("program", list(working_programs()))
def test_no_guess_causes_a_warning(program):
    assert findings(check(program), "warning") == []


def test_a_missing_array_is_checked_and_the_summary_says_what_it_must_hold():
    report = check("import numpy as np\nx = np.load('absent.npy')\nn, d = x.shape\ny = x @ np.ones((64, 3))")
    assert report["status"] == "ok"
    assert report["conditions"] == ["absent.npy holds [None, 64]"]


def test_what_was_not_followed_leaves_the_check_incomplete():
    assert check(f"{TORCH}nn.Linear(3, 4)(x)")["status"] == "incomplete"


def test_an_open_tensor_in_a_call_that_is_not_followed_leaves_the_check_incomplete():
    assert check("import numpy as np, other\nnp.ones(2)\nother.fit(np.load('absent.npy'))")["status"] == "incomplete"


def test_a_failure_for_only_some_ranks_is_no_warning():
    report = check(f"{TORCH}if x.dim() == 2:\n    x.permute(0, 2, 1)")
    assert findings(report) == findings(report, "warning") == []


def test_a_contradiction_names_the_size_that_was_learnt():
    report = check(f"{TORCH}nn.Linear(3, 4)(x)\nnn.Linear(5, 4)(x)")
    (error,) = [found for found in report["diagnostics"] if found["severity"] == "error"]
    assert (error["line"], error["message"]) == (4, "Linear expects 5 features, and x has 3")


def test_variables_list_open_tensors_with_what_was_learnt_of_them():
    report = check(f"{TORCH}h = nn.Linear(8, 64)(x)\na = np.load('absent.npy')\nn, d = a.shape\na @ np.ones((5, 3))")
    assert report["variables"]["h"] == {"kind": "tensor", "shape": None, "dtype": "float32"}
    assert report["variables"]["a"] == {"kind": "tensor", "shape": [None, 5], "dtype": None}


def test_the_trace_shows_the_sizes_of_an_open_rank_and_does_not_guess_its_cost():
    source = Source(f"{TORCH}h = nn.Linear(8, 64)(x)\ntorch.stack([h, h])", "p.py", python=True)
    rows = without_internals(Session(shapes_only=True, trace=True).run(source).trace)
    assert [shape_text(row.outputs[0][1]) for row in rows] == ["[..., 64]", "[2, ..., 64]"]
    assert [row.mult_adds for row in rows] == [None, 0]


def test_a_memmap_and_its_views_can_be_flushed():
    program = "import numpy as np\na = np.memmap('out.bin', 'uint16', 'w+', shape=(8,))\na[:4] = np.ones(4)\na.flush()"
    assert check(program)["status"] == "ok"
    assert findings(check(f"{program}\na[:4].flush()")) == []


SEARCHING = f"{TORCH}x = torch.as_tensor(x)\nh = nn.Linear(784, 784)(x.reshape(len(x), -1)).reshape(-1, 28, 28)"


def test_the_work_of_the_solver_counts_against_the_budget_of_a_run(monkeypatch):
    monkeypatch.setattr("tensorcli.shapes.solving.BOX_STEPS", 1_000_000)
    assert ("limit", 4) in findings(check(SEARCHING), "unsupported")


def test_an_op_whose_trials_cost_too_much_is_not_followed(monkeypatch):
    assert "h" in check(SEARCHING)["variables"]
    monkeypatch.setattr("tensorcli.values.trials.MAX_OWN_STEPS", 0)
    report = check(SEARCHING)
    assert (report["status"], "h" in report["variables"]) == ("incomplete", False)


def test_a_batch_of_one_may_be_all_that_unread_data_has():
    report = check(f"{TORCH}nn.functional.mse_loss(torch.ones(1, 3) + torch.tensor(x).view(-1, 3), torch.ones(1, 3))")
    assert findings(report, "warning") == []


def test_a_kernel_may_be_made_for_the_length_of_unread_data():
    text = "y = torch.ones(1, 1, len(x))\nnn.Conv1d(1, 1, 97)(torch.cat([y, y], 2)) + y"
    assert findings(check(TORCH + text), "warning") == []
