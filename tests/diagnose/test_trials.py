"""A fix is shown only when the edited program has come out clean."""

import tensorcli
from tensorcli.diagnose import trials
from tensorcli.session import Session
from tests.diagnose.casebook import findings_of, fixed_by, with_imports


def test_a_feed_says_what_its_fix_gives():
    text = "x = placeholder([None, 1, k])\ny = reshape(x, [-1, k])\nv = ones([5, 6])\nrun(y, {x: v})"
    (error,) = findings_of(text, python=False)
    assert fixed_by(error).endswith("run(y, {x: expand_dims(v, 1)})")
    assert error.fixes[0].outcome == "gives None = 5, k = 6"


def test_each_error_of_a_run_that_keeps_going_has_its_fix():
    errors = findings_of("a = ones([2, 3])\nb = ones([2])\na + b\nnp.ones(3, 4)", python=False, keep_going=True)
    assert [fixed_by(error).splitlines()[error.span.line - 1] for error in errors] == [
        "a + b[:, None]",
        "np.ones((3, 4))",
    ]


def test_an_edit_that_only_moves_the_error_is_no_fix():
    (error,) = findings_of(with_imports("a = np.ones((2, 3)) + np.ones(2)\nassert a.shape == (7,)"))
    assert error.fixes == []


def test_the_search_is_bounded(monkeypatch):
    runs, again = [], Session.again
    monkeypatch.setattr(Session, "again", lambda *given, **options: runs.append(1) or again(*given, **options))
    monkeypatch.setattr(trials, "MAX_TRIALS", 3)
    (error,) = findings_of(with_imports("a = np.ones((2, 3)) @ np.ones((2, 3))\nassert a.shape == (7,)"))
    assert (len(runs), error.fixes) == (3, [])


def test_turning_attention_weights_is_never_safe(tmp_path):
    path = tmp_path / "cross.py"
    path.write_text(
        "import torch\n"
        "def attend(q, k, v):\n"
        "    return (q @ k.transpose(1, 2)).softmax(-1) @ v\n"
        "x, memory = torch.randn(3, 7, 24), torch.randn(3, 11, 24)\n"
        "out = attend(x, memory, x * 2)\n"
    )
    fixes = tensorcli.check(path).diagnostics[0].fixes
    assert fixes and not any(fix.safe and "transpose" in fix.edits[0].text for fix in fixes)


def test_an_edit_that_only_stops_the_check_sooner_is_no_fix(tmp_path):
    path = tmp_path / "encode.py"
    path.write_text(
        "import pandas as pd\n"
        "from sklearn.preprocessing import OneHotEncoder\n"
        "def widen(coder, rows):\n"
        "    hot = coder.transform(rows)\n"
        "    return pd.DataFrame(hot, columns=coder.get_feature_names_out())\n"
        "table = pd.DataFrame({'kind': ['a', 'b', 'c']})\n"
        "fitted = OneHotEncoder().fit(table)\n"
        "wide = widen(fitted, table)\n"
    )
    (found,) = tensorcli.check(path).diagnostics
    assert (found.line, [fix.title for fix in found.fixes if "swap" in fix.title]) == (5, [])


def test_a_gap_further_on_leaves_a_fix_on_offer_but_not_safe():
    text = "import outside\nx = nn.Linear(8, 16)(torch.ones(2, 8))\ny = nn.Linear(15, 4)(x)\noutside.f(y) + y"
    (error,) = findings_of(with_imports(text))
    assert "nn.Linear(16, 4)" in fixed_by(error) and not error.fixes[0].safe
