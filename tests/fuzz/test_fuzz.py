"""A slice of the long run. `python -m tests.fuzz --show KIND NUMBER` repeats one input."""

from collections import Counter

import pytest

from tests.fuzz.campaign import KINDS, attempt
from tests.support import check, run


@pytest.mark.parametrize("kind", KINDS)
def test_every_input_gets_a_report(kind):
    outcomes = Counter(attempt(kind, number) for number in range(50))
    assert outcomes["error"] > 3, "too few inputs get past the parser"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("def echo(): yield\necho().send(5)", "incomplete"),
        ("class A: __getattr__ = dict.__getitem__\nA().b", "error"),
        ("type('A', ())", "error"),
        ("class A(list):\n    def __bool__(self): pass\nA() + 1", "error"),
        ("import collections\ncollections.Counter('ab').most_common(1.5)", "incomplete"),
        ("import collections\ncollections.deque([1]).rotate(1.5)", "incomplete"),
        ("[1].index(1, {})", "incomplete"),
    ],
)
def test_misused_python_objects_get_a_report(text, status):
    assert run(text)["status"] == status


@pytest.mark.parametrize(
    "loop",
    ["for i in range(10**400):\n    v = xs", "for i in range(2**70):\n    xs.extend(a for a in (1,) if i == 500)"],
)
def test_a_loop_may_be_longer_than_any_machine_counts(loop):
    assert check(f"import torch\nxs = [1]\n{loop}\ntorch.ones(len(xs))")["status"] == "ok"


@pytest.mark.parametrize(
    "text", ["np.zeros(2) + 10**400", "import outside\nclass L(list):\n def __iter__(self): pass\noutside.f(L([1]))"]
)
def test_what_the_host_cannot_hold_or_walk_is_no_fault_of_ours(text):
    assert check(f"import numpy as np\n{text}")["status"] == "incomplete"
