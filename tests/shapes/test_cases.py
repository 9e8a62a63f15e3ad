"""`witnesses` names the first value of a counter for each way that conditions come out, as trying them all does."""

import random

import pytest

from tensorcli.shapes import cases, smaller, symbol
from tensorcli.shapes.conditions import Condition

FORMS = [
    lambda n, a, b: n * a % b,
    lambda n, a, b: n // a % b,
    lambda n, a, b: (n * n + a) % b,
    lambda n, a, b: smaller(a, b - n * a % b),
    lambda n, a, b: smaller(n, a * b),
    lambda n, a, b: n // (a * b),
]


@pytest.mark.parametrize("limit", [cases.MAX_TRIED, 256], ids=["all tried", "by their period"])
def test_witnesses_are_those_of_brute_force(limit, monkeypatch):
    monkeypatch.setattr(cases, "MAX_TRIED", limit)
    rng, count, answered = random.Random(0), 900, 0
    for _ in range(60):
        counter = symbol(None, 0, count - 1)
        drawn = [(rng.choice(FORMS), rng.randint(2, 9), rng.randint(10, 40), rng.randint(1, 12)) for _ in range(2)]
        sides = [(form(counter, a, b), c) for form, a, b, c in drawn]
        conditions = [Condition("equal", *sides[0], None), Condition("less", *sides[1], None)]
        first = {}
        for n in range(count):
            one, other = (form(n, a, b) - c for form, a, b, c in drawn)
            first.setdefault((one == 0, other < 0), n)
        found = cases.witnesses(conditions, counter.symbol, count)
        answered += found is not None
        assert found in (None, sorted(first.values()))
    assert answered == 60 if limit > count else answered > 10
