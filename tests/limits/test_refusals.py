"""Input past a limit is refused by name. tests/conftest.py caps the memory, should a guard be missing."""

import re
from pathlib import Path

import pytest

from tensorcli.values import limits
from tests.support import check, run

ROOT = Path(__file__).parents[2]


def refusals():
    for section in re.split(r"^## ", Path(__file__).with_name("refusals.txt").read_text("utf-8"), flags=re.MULTILINE)[
        1:
    ]:
        limit, *lines = section.strip().splitlines()
        for line in lines:
            only, text = re.fullmatch(r"(?:(run|check): )?(.*)", line).groups()
            for command in [only] if only else ["run", "check"]:
                yield pytest.param(text.replace("\\n", "\n"), command == "check", limit, id=f"{command} {text[-60:]}")


@pytest.mark.parametrize(("text", "shapes_only", "limit"), list(refusals()))
def test_is_refused_by_name(text, shapes_only, limit, monkeypatch):
    if limit in ("steps", "live memory"):  # these take their whole budget to reach
        monkeypatch.setattr(limits, "CHECK_STEPS", 8000)
        monkeypatch.setattr(limits, "PLAIN_STEPS", 4000)
        monkeypatch.setattr(limits, "OBJECT_BYTES", 1 << 27)
    report = run(text, shapes_only=shapes_only)
    assert (report["status"], report["diagnostics"][-1]["code"]) == ("invalid", "limit")
    assert limit in report["diagnostics"][-1]["message"]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("(" * 5000 + ")" * 5000, "nesting"),
        ("[" * 5000 + "]" * 5000, "nesting"),
        ("-" * 50_000 + "1", "nesting"),
        ("1" + "+1" * 50_000, "nesting"),
        ("".join(" " * depth + "if 1:\n" for depth in range(200)) + " " * 200 + "pass", "nesting"),
        ("9" * 5000, "integer size"),
        ("0x" + "f" * 5000, "integer size"),
        ("#" * 20_000_001, "source size"),
    ],
    ids=lambda value: value[:12],
)
def test_source_is_refused_by_name(text, limit):
    report = run(text)
    assert report["status"] == "invalid"
    assert limit in report["diagnostics"][-1]["message"]


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("print((2**13999).bit_length())", "14000"),
        ("import math; print(math.comb(10**6, 2), math.factorial(1000).bit_length())", "499999500000 8530"),
        ("print(len((0,) * 10**7), len('a' * 5 * 10**7))", "10000000 50000000"),
        ("def f(n): return n and 1 + f(n - 1)\nprint(f(990))", "990"),
        ("print(len(range(10**30)) == 10**30, 10**20 in range(10**30), 0.5 in range(10**30))", "True True False"),
        ("import itertools as it; print(next(it.permutations(range(99)))[-1])", "98"),
        ("a = ['a']; a.append(a); print(a)", "['a', [...]]"),
        ("print(zeros([1] * 64).ndim)", "64"),
    ],
)
def test_what_is_within_the_limits_works(text, printed):
    assert run(text)["stdout"] == printed + "\n"


@pytest.mark.parametrize(
    "call",
    [
        "match('(a+)+$', 'a' * 99 + 'b')",
        "match('(a|a)*b', 'a' * 99)",
        "match('a*' * 30 + 'b', 'a' * 99)",
        "match('a?' * 40 + 'a' * 40, 'a' * 40)",
        "match('(a+) +$', 'a' * 99 + 'b', re.VERBOSE)",
        "match('(?x)(a+) +$', 'a' * 99 + 'b')",
        "match('(a+)(?#)+$', 'a' * 99 + 'b')",
        "search('a*b', 'a' * 10**6)",
    ],
)
def test_a_pattern_that_may_backtrack_for_ever_is_not_run(call):
    report = run(f"import re\nre.{call}")
    assert report["status"] == "incomplete"
    assert "limit" in report["diagnostics"][0]["message"]


def test_a_long_straight_script_is_allowed_its_length(monkeypatch):
    monkeypatch.setattr(limits, "CHECK_STEPS", 1000)
    assert check("import numpy as np\nx = np.ones(9999)\n" + "x = x + 1\n" * 500)["status"] == "ok"


def test_the_manual_states_the_limits_that_hold():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    stated = (
        "CALL_DEPTH",
        "INTEGER_BITS",
        "SEQUENCE_LENGTH",
        "STRING_LENGTH",
        "CHECK_STEPS",
        "PLAIN_STEPS",
        "CHECK_ELEMENTS",
    )
    assert [name for name in stated if f"{getattr(limits, name):,}" not in page] == []


@pytest.mark.parametrize(("start", "status"), [("", "invalid"), ("import mystery\nmystery.f(x)\n", "incomplete")])
def test_running_out_of_steps_after_a_gap_is_another_gap(start, status, monkeypatch):
    monkeypatch.setattr("tensorcli.values.limits.CHECK_STEPS", 500)
    program = f"import numpy as np\nx = np.ones(3)\n{start}def f(n):\n    return n and f(n - 1) + f(n - 1) + x\nf(12)"
    report = check(program)
    assert (report["status"], report["diagnostics"][-1]["code"]) == (status, "limit")
