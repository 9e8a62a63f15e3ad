"""`check` skips the middle of a stack of equal layers, and only if the program could not tell."""

import pytest

from tests.support import check

STACK = """
import torch
from torch import nn
calls = []
class Block(nn.Module):
    def __init__(self, n):
        super().__init__()
        self.mix = nn.Linear(8, 8)
        {init}
    def forward(self, x):
        {body}
        return x + self.mix(x)
blocks = nn.ModuleList(Block(n) for n in range({depth}))
x = torch.randn(4, 40, 8)
{through}
"""
WAYS = ["for block in blocks: x = block(x)", "x = nn.Sequential(*blocks)(x)"]
ODD = "(2 if n == 5 else 1)"


def stack(through, init="pass", body="pass", depth=10):
    return check(STACK.format(init=init, body=body, depth=depth, through=through))


@pytest.mark.parametrize("through", WAYS)
@pytest.mark.parametrize("init", ["pass", "self.w = nn.Parameter(torch.ones(8)); self.f = lambda: self.w; del n"])
def test_a_deep_stack_costs_no_more_calls(through, init):
    shallow, deep = (stack(through, init, depth=depth) for depth in (10, 20))
    assert deep["status"] == "ok" and deep["variables"]["x"]["shape"] == [4, 40, 8]
    assert deep["operations"] - shallow["operations"] == (0 if init == "pass" else 10)


@pytest.mark.parametrize("through", WAYS)
@pytest.mark.parametrize(
    ("init", "body", "length"),
    [
        ("pass", "x = x[:, 1:]", 30),
        (f"self.step = {ODD}", "x = x[:, :: self.step]", 20),
        (f"self.steps = [{{'a': {ODD}}}]", "x = x[:, :: self.steps[0]['a']]", 20),
        (f"self.step = torch.tensor([{ODD}])", "x = x[:, :: int(self.step[0])]", 20),
        (f"self.step = torch.full([1], {ODD})", "x = x[:, :: int(self.step[0])]", 20),
        (f"self.big = torch.full([100, 100], {ODD})", "x = x[:, :: int(self.big.max())]", 20),
        (f"self.cut = lambda x: x[:, ::{ODD}]", "x = self.cut(x)", 20),
        (f"self.pool = nn.AvgPool2d(({ODD}, 1))", "x = self.pool(x)", 20),
        ("pass", "calls.append(1); x = x[:, ::2] if len(calls) == 6 else x", 20),
        ("pass", "x = x[:, ::2] if self is blocks[5] else x", 20),
        ("pass", "x = x[:, ::2] if self == blocks[5] else x", 20),
        ("pass", "x = x[:, ::2] if self in {blocks[5]} else x", 20),
        ("pass", "x = x if self in [blocks[0], blocks[1], blocks[9]] else x[:, 1:]", 33),
        ("pass", "x = x[:, ::2] if list(blocks).index(self) == 5 else x", 20),
    ],
)
def test_a_layer_that_may_differ_is_called(through, init, body, length):
    assert stack(through, init, body)["variables"]["x"]["shape"] == [4, length, 8]


@pytest.mark.parametrize("through", WAYS)
def test_each_layer_has_its_effects(through):
    report = stack(f"{through}\nkept = blocks[5].kept", body="self.kept = x")
    assert report["variables"]["kept"]["shape"] == [4, 40, 8]
    assert stack(through, body="print('a')")["stdout"].count("a") == 10


@pytest.mark.parametrize("through", WAYS)
def test_a_fault_in_the_middle_is_found(through):
    assert stack(through, f"self.mix = nn.Linear(8 * {ODD}, 8)")["status"] == "error"


@pytest.mark.parametrize("through", WAYS)
def test_a_long_loop_around_a_stack_is_skipped(through):
    report = stack(f"for step in range(10**6):\n    {through}")
    assert report["status"] == "ok" and report["operations"] < 100
