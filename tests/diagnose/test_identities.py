"""Sizes that are equal by construction, and sizes that only happen to be."""

import pytest

from tensorcli.ops.suspicions.identities import Axes
from tensorcli.session import Session
from tensorcli.source import Source
from tests.diagnose.casebook import findings_of, fixed_by, with_imports


def coincidences(text):
    report = Session(shapes_only=True).run(Source(with_imports(text), "program.py", python=True))
    assert report.status == "ok"
    axes = Axes(report.history.steps, report.history.agreements)
    return [
        (left, bool(axes.settings_between(left, right)), axes.are_two_axes(left, right))
        for left, right, _ in axes.coincidences()
    ]


@pytest.mark.parametrize(
    "text",
    [
        "d, h = 24, 4\nx = torch.ones(2, 5, d)\nnn.Linear(d, 3)(x.view(*x.shape[:2], h, d // h).flatten(2))",
        "k, c = 5, 3\nx = torch.ones(2, c, 9, 9)\nx + nn.Conv2d(c, c, k, padding=k // 2)(x)",
        "dim = 6\nx = torch.ones(dim)\nnn.Linear(2 * dim, 3)(torch.cat([x, x]))",
    ],
    ids=["split and merged", "a padded window", "a sum and a product"],
)
def test_sizes_that_agree_for_any_value_are_no_coincidence(text):
    assert coincidences(text) == []


def test_two_settings_that_happen_to_be_equal():
    assert coincidences("inner, outer = 8, 8\nnn.Linear(outer, 3)(torch.ones(2, inner))") == [(8, True, False)]


def test_heads_are_not_channels():
    assert coincidences("heads, dim = 4, 4\ntorch.ones(heads) * torch.ones(dim)") == [(4, True, True)]


def test_the_batch_is_not_the_features():
    assert (4, False, True) in coincidences("nn.Linear(4, 3)(nn.ReLU()(torch.ones(4, 7)).T)")


def test_a_name_is_corrected_before_two_settings_are_made_equal():
    (error,) = findings_of(
        with_imports("""
        def mlp(dim, hidden):
            return nn.Sequential(nn.Linear(dim, hidden), nn.ReLU(), nn.Linear(dim, dim))
        mlp(16, 40)(torch.ones(2, 16))
    """)
    )
    assert "nn.Linear(hidden, dim)" in fixed_by(error)
    assert "change 40 to 16" not in [fix.title for fix in error.fixes]


@pytest.mark.parametrize(
    "text",
    [
        "x = torch.ones(12, 3)\nfor start in range(0, 12, 7):\n    x[start : start + 7] + torch.ones(7, 3)",
        "def head(classes):\n    return nn.Linear(6, classes)\nhead(4).load_state_dict(head(20).state_dict())",
    ],
    ids=["a loop that skips the short chunk", "the classes of a trained model"],
)
def test_an_edit_that_dodges_the_failure_is_not_offered(text):
    (error,) = findings_of(with_imports(text))
    assert not [fix for fix in error.fixes if fix.title.startswith(("change 20", "change 4", "change 0"))]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("a, b = torch.ones(8, 3), torch.ones(8, 3)\na[1:] - b", "change 1 to 0"),
        ("torch.zeros(50, 4, 4).mean((1, 2)) - torch.zeros(50)[:10]", "add keepdim=True"),
        ("x, h = torch.ones(2, 32), 8\nb, c = x.shape\nx.view(b, h, c // 2)", "change h to b"),
    ],
    ids=["a slice that stops slicing", "totals that meet every label", "the batch for the heads"],
)
def test_an_edit_that_only_happens_to_run_is_not_offered(text, title):
    (error,) = findings_of(with_imports(text))
    assert title not in [fix.title for fix in error.fixes]


def test_two_readings_are_a_question():
    (error,) = findings_of(with_imports("a, b = np.ones((2, 3)), np.ones((2, 3))\na @ b"))
    assert error.question == f"did you mean to {error.fixes[0].title}, or to {error.fixes[1].title}?"
    assert not error.fixes[0].safe


def test_one_reading_is_no_question():
    (error,) = findings_of(with_imports("nn.Linear(5, 2)(torch.ones(3, 5).double())"))
    assert error.fixes
    assert not error.question
