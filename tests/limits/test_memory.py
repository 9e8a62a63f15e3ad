"""Tensors that are too large or too many lose their values, and the program goes on."""

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import value

BUDGET = 1 << 22


@pytest.mark.parametrize(
    "item",
    ["ones([250, 250]) + i", "np.random.rand(250, 250)", "torch.randn(250, 250)", "tf.ones([250, 250])", "x.T.copy()"],
)
def test_a_thousand_arrays_stay_within_the_budget(item):
    session = Session(memory=BUDGET)
    report = session.run(Source(f"x = ones([250, 250])\nkept = [{item} for i in range(1000)]"))
    kept = session.variables["kept"]
    assert report.status == "ok"
    assert {tensor.shape for tensor in kept} == {(250, 250)}
    assert kept[0].has_data
    assert not kept[-1].has_data
    assert sum(tensor.data.nbytes for tensor in kept if tensor.has_data) <= BUDGET


def test_values_come_back_when_there_is_room_again():
    session = Session(memory=BUDGET)
    session.run(Source("kept = [ones([250, 250]) for i in range(50)]\nkept = None\nx = ones([500, 500])"))
    assert session.variables["x"].has_data


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("np.arange(10**11)", [10**11]),
        ("np.eye(10**6)", [10**6, 10**6]),
        ("np.tile([1, 2], 10**11)", [2 * 10**11]),
        ("np.pad([1], 10**11)", [2 * 10**11 + 1]),
        ("np.random.permutation(10**11)", [10**11]),
        ("np.outer(np.ones(10**6), np.ones(10**6))", [10**6, 10**6]),
        ("np.array(range(10**11))", [10**11]),
        ("np.broadcast_to(1, [10**6, 10**6]).sum()", []),
        ("np.nonzero(np.broadcast_to(1, [10**6, 10**6]))[0]", [None]),
        ("torch.ones(1).expand(10**6, 10**6).max()", []),
        ("np.full(10**5, 'a' * 10**6)", [10**5]),
        ("nn.Linear(10**6, 10**6)(torch.ones(10**6))", [10**6]),
        ("a = [1]\nfor _ in range(60): a = [a, a]\nnp.array(a)", [2] * 60 + [1]),
    ],
)
def test_a_huge_result_has_a_shape_and_no_values(text, shape):
    result = value(text)
    assert result["shape"] == shape
    assert "data" not in result
