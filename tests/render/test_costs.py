"""Multiply-adds and bytes in a trace, and values in JSON."""

import pytest

from tensorcli.render.json_report import result_json
from tensorcli.render.trace import draw_trace
from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, run, value

CNN = "nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 32, 3, 2, groups=4), nn.ConvTranspose2d(32, 8, 2, 2)"


# Half of what PyTorch 2.13's FlopCounterMode counts.
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"nn.Sequential({CNN})(torch.zeros(2, 3, 32, 32))", 1_630_592),
        ("nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))(torch.zeros(4, 784))", 406_528),
        ("nn.LSTM(10, 20, 2, bidirectional=True)(torch.zeros(7, 3, 10))", 302_400),
        (
            "nn.TransformerEncoder(nn.TransformerEncoderLayer(64, 4, 128), 2)(torch.zeros(10, 2, 64))",
            1_361_920,
        ),
    ],
)
def test_models_cost_what_pytorch_counts(text, wanted):
    report = check(f"import torch\nfrom torch import nn\n{text}", trace=True)
    assert report["totals"]["mult_adds"] == sum(row["mult_adds"] for row in report["trace"]) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("zeros([B, 3]) @ ones([3, 5])", "15*B"),
        ("einsum('ij,jk,kl->il', ones([2, 3]), ones([3, 4]), ones([4, 5]))", 24 + 40),
        ("keras.layers.Conv2D(8, 3)(np.zeros((2, 6, 6, 5)))", 2 * 16 * 8 * 45),
        ("keras.layers.SeparableConv2D(8, 3)(np.zeros((2, 6, 6, 5)))", 2 * 16 * (45 + 40)),
        ("keras.layers.TimeDistributed(keras.layers.Dense(4))(np.zeros((2, 7, 5)))", 2 * 7 * 20),
        ("keras.layers.RNN(keras.layers.LSTMCell(4))(np.zeros((2, 7, 5)))", 2 * 7 * 9 * 16),
        ("keras.layers.LSTM(4)(np.zeros((2, 7, 5)))", 2 * 7 * 9 * 16),
        ("x = np.zeros((2, 7, 6))\nkeras.layers.MultiHeadAttention(3, 4)(x, x)", 4 * 14 * 72 + 2 * 3 * 49 * 8),
        ("keras.Sequential([keras.Input((5,)), keras.layers.Dense(4)])(np.zeros((2, 5)))", 40),
        ("keras.Sequential([keras.Input((5,)), keras.layers.Dense(4)]).predict(np.zeros((99, 5)))", None),
    ],
)
def test_totals(text, wanted):
    assert run(text, trace=True)["totals"]["mult_adds"] == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("for t in range(1000): h = h @ w", 256_000),
        ("for e in range(50):\n  for t in range(1000): h = h @ w", 12_800_000),
        ("c = torch.nn.Conv2d(1, 2, 1)\nx = torch.zeros(64, 1, 32, 32)\nfor t in range(3): c(x)", 3 * 2 * 65536),
        ("for t in range(1000): torch.zeros(t + 1, 8) @ w", None),
        ("while h.sum() > 0: h = h @ w", None),
        ("while True: h = h @ w", None),
        ("if h.sum() > 0: h = h @ w", None),
    ],
)
def test_what_is_skipped_is_counted_or_not_known(text, wanted):
    report = check(f"import torch\nh, w = torch.randn(4, 8), torch.randn(8, 8)\n{text}", trace=True)
    assert report["totals"]["mult_adds"] == wanted


def test_rows_in_json():
    row = run("nn.Conv2d(3, 16, 3)(torch.zeros(B, 3, 32, 32))", trace=True)["trace"][-1]
    facts = {"line": 1, "name": "Conv2d", "shape": ["B", 16, 30, 30], "dtype": "float32", "parameters": 448}
    assert row.items() >= (facts | {"mult_adds": "388800*B", "bytes": "57600*B"}).items()
    assert run("1", trace=True)["trace"] == []
    assert "trace" not in run("ones(2)")


@pytest.mark.parametrize("width", [50, 80])
def test_shapes_and_costs_are_never_cut(width):
    report = Session(trace=True).run(Source(f"nn.Sequential({CNN})(torch.zeros(B, 3, 32, 32))"))
    picture = draw_trace(report, width)
    assert max(row.width for row in picture) <= width
    text = "\n".join(map(str, picture))
    assert all(part in text for part in ("float32[B, 16, 30, 30]", "388800*B", "57600*B", "815296*B"))


def test_a_dict_has_its_items():
    found = value("{'a': ones(2), 1: 2, '1': None}")
    assert found["value"].startswith("{'a': ")
    assert list(found["items"]) == ["a", "1 (int)", "1"]
    assert found["items"]["a"]["data"] == [1, 1]


def test_no_data_leaves_values_out():
    (result,) = Session().run(Source("[full(2, 777), {'a': full(2, 777)}]")).results
    assert "777" in str(result_json(result))
    assert "777" not in str(result_json(result, data=False))
