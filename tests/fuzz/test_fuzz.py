"""A slice of the long run. `python -m tests.fuzz --show KIND NUMBER` repeats one input."""

from collections import Counter

import pytest

from tests.fuzz.campaign import KINDS, attempt
from tests.support import run


@pytest.mark.parametrize("kind", KINDS)
def test_every_input_gets_a_report(kind):
    outcomes = Counter(attempt(kind, number) for number in range(50))
    assert outcomes["error"] > 3, "too few inputs get past the parser"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("def echo(): yield\necho().send(5)", "incomplete"),
        ("class A: __getattr__ = dict.__getitem__\nA().b", "error"),
    ],
)
def test_misused_python_objects_get_a_report(text, status):
    assert run(text)["status"] == status
