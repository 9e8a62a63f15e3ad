"""The scripts in examples/ give what their comments say."""

from pathlib import Path

import pytest

from tests.support import check, findings, run

EXAMPLES = Path(__file__).parents[1] / "examples"


def passing(name):
    report = run((EXAMPLES / f"{name}.tensor").read_text("utf-8"))
    assert report["status"] == "ok" and not findings(report, "warning"), report["diagnostics"]
    return [result["value"] for result in report["results"]], report["stdout"].splitlines()


def test_placeholders():
    values, printed = passing("placeholders")
    assert [value["shape"] for value in values] == [[None, "k"], [1, "k"], [None, 1, "k"], [2, 2]]
    assert printed == ["(5, 6)", "(2, 6)", "(9, 6)", "dynamic: 5", "static: None"]


@pytest.mark.parametrize(("position", "code"), [*enumerate(["feed-shape", "feed-size", "feed-missing", "static-size"])])
def test_each_mistake_with_placeholders_has_its_diagnostic(position, code):
    script, _, mistakes = (EXAMPLES / "placeholders.tensor").read_text("utf-8").partition("to see how.\n")
    [(found, _)] = findings(run(script + "\n" + mistakes.splitlines()[position].removeprefix("# ")))
    assert found == code


def test_perceptron():
    values, printed = passing("perceptron")
    assert [value["shape"] for value in values] == [[None, "narrow"], [7]]
    assert printed == ["[12, 20, 8, 1] [0.5 0.5 0.5]", "[12, 5, 1] [0.5 0.5 0.5]"]


def test_walking_a_batch():
    values, printed = passing("walking-a-batch")
    assert printed == ["sample (3, 4)"] * 2 + ["step (2, 4)"] * 3 + ["image torch.Size([3, 8, 8])"] * 2
    assert [item["value"] for item in values[-1]["items"]] == [32, 32, 32, 4]


def test_sparse_split():
    values, _ = passing("sparse-split")
    assert [(piece["shape"], piece["values"]) for piece in values[0]["items"]] == [
        ([2, 4], [1, 2, 3]),
        ([2, 3], [4, 5]),
    ]
    assert values[-2]["data"] == [[0, 0], [0, 1]]
    assert values[-1]["data"] == [[0, 0, 1, 0, 4, 5, 0], [2, 3, 0, 0, 0, 0, 0]]


def test_transforms():
    values, _ = passing("transforms")
    assert values[0]["data"] == [3, 0]
    assert values[5]["data"] == [2.200000047683716]
    assert values[-1]["data"] == [[1, 1, 1], [2, 2, 2]] * 2


@pytest.mark.parametrize(("name", "line"), [("train.py", 23), ("train_keras.py", 19)])
def test_the_training_scripts_fail_in_their_losses(name, line):
    assert findings(check((EXAMPLES / name).read_text("utf-8"))) == [("loss-shape", line)]
