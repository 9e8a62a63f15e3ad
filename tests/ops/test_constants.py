"""A constant that `check` has not yet computed behaves as one that it has."""

import pytest

from tests.support import check


@pytest.mark.parametrize(
    ("lines", "length"),
    [
        ("rows = [[1], [2]]; x = torch.tensor(rows); rows[1][0] = 9", 3),
        ("x = torch.ones(3, dtype=torch.int64); y = x.detach(); y[0] = 5", 7),
        ("x = torch.arange(2, 5); y = copy.deepcopy(x); y[0] = 50", 9),
        ("x = torch.arange(4); y = x.view(2, 2).unsqueeze(0); y[0, 1] = 9", 19),
        ("y = torch.arange(4); x = y.view(2, 2); y[3] = 9; x = x[1]", 11),
        ("x = torch.arange(4).view(2, 2).detach()[1]", 5),
    ],
)
def test_it_has_the_values_that_it_was_made_with_and_shares_its_writes(lines, length):
    report = check(f"import copy, torch\n{lines}\nout = torch.randn(int(x.sum()))")
    assert report["variables"]["out"]["shape"] == [length]


@pytest.mark.parametrize(
    ("lines", "codes"),
    [
        ("ids = torch.arange(4)", []),
        ("ids = torch.arange(5)", ["index-range"]),
        ("ids = torch.tensor([0, -1])", ["index-range"]),
        ("ids = torch.tensor([0, 3]); ids[0] = 4", ["index-range"]),
        ("ids = torch.arange(4); ids += 1", ["index-range"]),
    ],
)
def test_its_range_is_checked(lines, codes):
    report = check(f"import torch\n{lines}\ntorch.nn.Embedding(4, 2)(ids)")
    assert [found["code"] for found in report["diagnostics"]] == codes
