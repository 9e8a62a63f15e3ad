"""Backward passes and mixed precision. Each verdict is PyTorch's."""

import pytest

from tests.support import check, findings

IMPORTS = "import torch, torch.nn as nn, torch.nn.functional as F\n"
RECURRENT = """cell, h = nn.GRUCell(2, 4), torch.zeros(1, 4)
for step in range(3):
    h = cell(torch.rand(1, 2), {state})
    h.sum().backward({options})
"""
ADVERSARIAL = """G, D = nn.Linear(2, 3), nn.Linear(3, 1)
fake = G(torch.randn(4, 2))
D({first}).mean().backward()
D(fake).mean().backward()
"""


@pytest.mark.parametrize("program", [RECURRENT.format(state="h", options=""), ADVERSARIAL.format(first="fake")])
def test_a_second_backward_pass_through_a_layer_fails(program):
    assert findings(check(IMPORTS + program)) == [("no-gradient", 5)]


@pytest.mark.parametrize(
    "program",
    [
        RECURRENT.format(state="h.detach()", options=""),
        RECURRENT.format(state="h.data", options=""),
        RECURRENT.format(state="torch.zeros(1, 4).to(h)", options=""),
        RECURRENT.format(state="h", options="retain_graph=True"),
        ADVERSARIAL.format(first="fake.detach()"),
        "y = nn.Linear(2, 1)(torch.rand(2))\nif y.item() > 0:\n    y.backward()\nelse:\n    (-y).backward()",
    ],
)
def test_a_cut_or_retained_graph_passes(program):
    assert check(IMPORTS + program)["status"] == "ok"


def dtypes_under(arguments):
    program = f"""with torch.autocast({arguments}):
    y = nn.LayerNorm(4)(nn.Linear(3, 4)(torch.rand(2, 3)))
    product = y.half() @ torch.rand(4, 3)
    loss = F.mse_loss(product, torch.rand(2, 3))
after = torch.rand(2, 2) @ torch.rand(2, 2)
"""
    report = check(IMPORTS + program)
    assert report["status"] == "ok", report["diagnostics"]
    return [facts["dtype"] for facts in report["variables"].values()]


def test_autocast_narrows_products_on_the_cpu():
    assert dtypes_under("'cpu'") == ["bfloat16", "bfloat16", "float32", "float32"]


def test_autocast_for_a_gpu_lets_dtypes_mix():
    assert dtypes_under("'cuda'") == ["float32"] * 4
