"""Declared shapes where no run of jaxtyping can judge: unknown values, uncalled code and comments."""

import re

import pytest

import tensorcli
from tests.support import check, findings

HEAD = "import torch, numpy as np, mystery\nfrom torch import Tensor, nn\nfrom jaxtyping import Float, Int, Shaped\n"


def checked(text):
    return check(HEAD + text)


def types(report):
    assert report["status"] == "ok", report["diagnostics"]
    return {name: (facts["dtype"], facts["shape"]) for name, facts in report["variables"].items()}


def test_annotations_supply_unknown_values():
    report = checked("""
def f(x: Float[Tensor, "b d"], ids: Int[Tensor, "b t"]):
    return x, ids
def load() -> Float[np.ndarray, "n 3"]:
    return mystery.load()
ids = f(torch.zeros(4, 8), mystery.ids())[1]
rows = load().astype("float32")
y: Float[Tensor, "m 2*m"] = mystery.y()
""")
    found = types(report)
    assert (found["ids"], found["rows"]) == (("int64", [4, "t"]), ("float32", ["n", 3]))
    assert found["y"] == ("float32", ["m", "2*m"])


def test_the_names_of_two_calls_are_not_one():
    text = 'def f(x: Float[Tensor, "n"], w):\n    return x @ w\n'
    text += "f(mystery.a(), torch.zeros(3))\nf(mystery.b(), torch.zeros(4))"
    assert checked(text)["status"] == "ok"


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("return x.sum(-1)", []),
        ("return x.sum(-1, keepdim=True)", [("declared-shape", 5)]),
        ("return x @ torch.zeros(5)", [("matmul-size", 5)]),
        ("return x.sum(-1).long()", [("dtype", 5)]),
        ('y: Float[Tensor, "... 4"] = x @ torch.zeros(4, 5)', [("declared-shape", 5)]),
    ],
)
@pytest.mark.parametrize("axes", ["b t", "b *t"])
def test_a_function_that_nothing_calls(body, wanted, axes):
    report = checked(f'def f(x: Float[Tensor, "{axes} 4"]) -> Float[Tensor, "{axes}"]:\n    {body}')
    assert findings(report) == wanted
    assert report["status"] == ("error" if wanted else "ok")


def test_a_result_cannot_swap_two_names():
    text = 'def f(x: Float[Tensor, "b t d"]) -> Float[Tensor, "b d"]:\n    return x.mean({})'
    assert findings(checked(text.format(2))) == [("declared-shape", 5)]
    assert checked(text.format(1))["status"] == "ok"


def test_a_comment_in_a_function_that_nothing_calls():
    report = checked('def f(x: Float[Tensor, "b t"]):\n    return x.sum(1)  # (B, T)')
    assert findings(report, "note") == [("shape-comment", 5)]


def test_a_stub_is_not_called():
    assert checked('def f(x: Float[Tensor, "b"]):\n    raise NotImplementedError\ntorch.zeros(1)')["diagnostics"] == []


def test_names_that_must_be_equal_are_a_warning():
    head = 'def f(q: Float[Tensor, "b t d"], k: Float[Tensor, "b s d"]) -> Float[Tensor, "b t s"]:\n'
    assert findings(checked(head + "    return q @ k"), "warning") == [("declared-shape", 5)]
    assert not checked(head + "    return q @ k.mT")["diagnostics"]


@pytest.mark.parametrize(("width", "status"), [(10, "ok"), (11, "error")])
def test_a_forward_that_nothing_calls(width, status):
    report = checked(f"""
class Net(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.embed, self.head = nn.Embedding(100, d), nn.Linear(d, {width})
    def forward(self, x: Int[Tensor, "b t"]) -> Float[Tensor, "b t 10"]:
        return self.head(self.embed(x))
""")
    assert report["status"] == status


def test_names_that_only_a_type_checker_imports():
    text = """
        from __future__ import annotations
        from typing import TYPE_CHECKING
        import torch
        if TYPE_CHECKING:
            from jaxtyping import Float
            from torch import Tensor
        def f(x: Float[Tensor, "n n"], y: Later): ...
        f(torch.zeros(2, 3), 1)
    """
    assert findings(check(text)) == [("declared-shape", 8)]


def test_a_mismatch_has_a_cause_and_no_fix_edits_the_annotation():
    text = 'def f(x: Float[Tensor, "b d"], y: Float[Tensor, "b"]): ...\na = torch.zeros(4, 3)\nf(a, torch.zeros(5))'
    (found,) = tensorcli.evaluate(HEAD + text).diagnostics
    assert 'Float[Tensor, "b"]' in found.message
    assert {cause.line for cause in found.causes} == {5, 6}
    assert all(edit.line != 4 for fix in found.fixes for edit in fix.edits)


def test_comments_supply_unknown_values():
    report = checked("""
width = 8
ids = mystery.tokens()["ids"]  # tensorcli: int64[B, T]
y = mystery.f(nn.Embedding(10, width)(ids))  # tensorcli: float32[B, T - 1, width]
a, b = mystery.pair()  # tensorcli: np.float64[N, 3], bool[N]
c = mystery.f(  # tensorcli: float32[]
    1
)
d = mystery.rows()  # tensorcli: float32[M, 2]
e = torch.from_numpy(d).view(-1)
""")
    found = types(report)
    assert (found["ids"], found["y"]) == (("int64", ["B", "T"]), ("float32", ["B", "T - 1", 8]))
    assert (found["a"], found["b"], found["c"]) == (("float64", ["N", 3]), ("bool", ["N"]), ("float32", []))
    assert found["e"] == ("float32", ["2*M"])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("x = torch.zeros(2, 3)  # tensorcli: float32[N, N]", [("declared-shape", 4)]),
        ("x = torch.zeros(2, 3)  # tensorcli: float[..., None, 3]", []),
        ("x = torch.zeros(2, 3)  # tensorcli: int64[2, 3]", [("dtype", 4)]),
        ("n = 4\nx = torch.zeros(2)\nx += 1  # tensorcli: float32[n]", [("declared-shape", 6)]),
        ("x = torch.zeros(2)  # tensorcli: float32[B]\ny = x[1:]  # tensorcli: float32[B]", [("declared-shape", 5)]),
        ("for n in (2, 3):\n    x = torch.zeros(n)  # tensorcli: float32[B]\n    y = x  # tensorcli: float32[B]", []),
        ("x = mystery.x()  # tensorcli: float32[..., 64]\nnn.Linear(32, 2)(x)", [("features", 5)]),
        ("x = torch.zeros(2), '# tensorcli: int64[3]'", []),
    ],
)
def test_comments_are_checked(text, wanted):
    assert findings(checked(text)) == wanted


@pytest.mark.parametrize(
    "comment", ["float32(2)", "flaot32[2]", "[2]", "float32[2", "float32['a']", "", "int8[1], bool[1]"]
)
def test_a_malformed_comment(comment):
    assert findings(checked(f"x = torch.zeros(2)  # tensorcli: {comment}"), "warning") == [("declaration", 4)]


def test_a_comment_on_the_values_of_a_table():
    text = "import pandas as pd\nx = pd.read_csv('absent.csv').values  # tensorcli: float32[N, 8]\n"
    assert findings(checked(text + "nn.Linear(9, 2)(torch.from_numpy(x))")) == [("features", 6)]


def test_an_unknown_size_is_offered_a_comment_of_its_own():
    (found,) = checked("n = mystery.count()\ntable = nn.Embedding(n, 4)")["diagnostics"]
    assert "`# tensorcli: int64[]` at the end of line 4" in found["hints"][-1]
    assert checked("n = mystery.count()  # tensorcli: int64[]\ntorch.zeros(n, 4)")["status"] == "ok"


def test_a_comment_that_ends_no_assignment():
    assert findings(checked("torch.zeros(2)  # tensorcli: float32[2]"), "warning") == [("declaration", 4)]


@pytest.mark.parametrize("first", ["ids = mystery.tokens()", "ids = mystery.f(torch.zeros(2, 3).long())"])
def test_the_offered_comment_completes_the_check(first):
    (found,) = checked(f"{first}\nnn.Embedding(9, 4)(ids)")["diagnostics"]
    comment, line = re.search(r"`(.*)` at the end of line (\d)", found["hints"][-1]).groups()
    assert line == "4"
    assert checked(f"{first}  {comment}\nnn.Embedding(9, 4)(ids)")["status"] == "ok"


def test_a_comment_excuses_its_own_line_alone():
    report = checked("x = mystery.f(torch.zeros(2))  # tensorcli: float32[2]\nmystery.g(x)")
    assert findings(report, "unsupported") == [("unknown-value", 5)]


def test_a_wrong_guess_of_the_library_is_no_error():
    assert checked("x = mystery.x()  # tensorcli: float32[2]\n(x + 1).astype(int)")["status"] == "incomplete"


@pytest.mark.parametrize(
    ("comment", "noted"),
    [
        ("(B, T, C)", True),
        ("shape: [batch size, 5]", True),
        ("(B, C) @ (C, T) -> (B, T, 1)", True),
        ("torch.Size([2, 5])", True),
        ("(B, T)", False),
        ("(B, T, C) -> (B, 4)", False),
        ("(B, ..., 7)", False),
        ("in [0, 1]", False),
        ("(x, y, w, h)", False),
        ("[N, C, H, W]", True),
        ("the mask is (B, T, T)", False),
        ("(B, T, C) if batch_first", False),
        ("(Smith, 2019)", False),
    ],
)
def test_plain_comments(comment, noted):
    report = checked(f"x = torch.zeros(2, 4)  # {comment}")
    assert (report["status"], findings(report, "note")) == ("ok", [("shape-comment", 4)] * noted)
