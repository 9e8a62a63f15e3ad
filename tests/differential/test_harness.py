"""The tester itself: a judge that passed everything would hide every fault."""

import ast
import sys

import pytest

from tests.differential import oracle
from tests.differential.families import family_names, load_family
from tests.differential.judge import read_report, verdict_of
from tests.differential.kit import Code, Draw, expand

ERROR = {"status": "error"}


def tensor(**changes):
    facts = {"kind": "tensor", "shape": [2], "dtype": "float32", "data": [1.0, "nan"]} | changes
    return {"status": "ok", "value": {key: fact for key, fact in facts.items() if fact is not None}}


@pytest.mark.parametrize(
    ("want", "got", "verdict", "shapes_only_verdict"),
    [
        (tensor(), tensor(data=[1.00001, "nan"]), "right", "right"),
        (tensor(), tensor(data=[1.01, "nan"]), "wrong", "wrong"),
        (tensor(), tensor(data=[1.0, 0.0]), "wrong", "wrong"),
        (tensor(), tensor(dtype="float64"), "wrong", "wrong"),
        (tensor(), tensor(shape=[3], data=None), "wrong", "wrong"),
        (tensor(), tensor(shape=["n"], data=None), "unknown", "unknown"),
        (tensor(), tensor(data=None), "unknown", "right"),
        (tensor(), ERROR, "wrong", "wrong"),
        (ERROR, tensor(), "wrong", "unseen"),
        (ERROR, ERROR, "right", "right"),
    ],
)
def test_verdicts(want, got, verdict, shapes_only_verdict):
    assert (verdict_of(want, got), verdict_of(want, got, shapes_only=True)) == (verdict, shapes_only_verdict)


def test_an_internal_error_is_a_crash_even_where_the_framework_fails():
    report = {"results": [], "diagnostics": [{"severity": "error", "code": "internal", "message": "oops"}]}
    assert verdict_of(ERROR, read_report(report, 1)) == "crash"


@pytest.mark.parametrize(
    ("name", "arguments", "source"),
    [
        ("F.pad", ((1,), "reflect"), "F.pad(t, (1,), 'reflect')"),
        ("torch.Tensor.view", (2, -1), "t.view(2, -1)"),
        ("torch.Tensor.add_", (2,), "x = t; x.add_(2); x"),
        ("tf.Tensor.__rpow__", (-2,), "(-2) ** t"),
        ("np.ndarray.__setitem__", ((..., slice(None, 2)), 0), "x = t; x[..., :2] = 0; x"),
        ("np.ndarray.__len__", (), "len(t)"),
    ],
)
def test_the_name_picks_the_form(name, arguments, source):
    assert Draw(name, 0).call(Code("t"), *arguments) == source


def test_braces_multiply_names():
    assert list(expand("torch{,.Tensor}.{t,mm}")) == ["torch.t", "torch.mm", "torch.Tensor.t", "torch.Tensor.mm"]


@pytest.mark.parametrize("family_name", family_names())
def test_generators_are_repeatable_and_end_in_an_expression(family_name):
    family = load_family(family_name)
    for name in family.names():
        first, again = ([case.source for case in family.cases(name, 1, seed=1)] for _ in range(2))
        assert first == again
        assert all(isinstance(ast.parse(source).body[-1], ast.Expr) for source in first), name


def test_the_oracle_outlives_a_dying_framework_and_caches(tmp_path, monkeypatch):
    sources = ["np.ones(2) + np.ones(3)", "import os; os._exit(1)", "x = np.ones(2, 'float32'); x[1] = np.nan; x"]
    answers = oracle.ask(sys.executable, sources, tmp_path / "cache")
    assert "could not be broadcast" in answers[sources[0]]["message"]
    assert answers[sources[1]]["status"] == "dropped"
    assert answers[sources[2]] == tensor()
    monkeypatch.setattr(oracle, "WORKER", tmp_path / "absent.py")
    assert oracle.ask(sys.executable, sources, tmp_path / "cache") == answers
