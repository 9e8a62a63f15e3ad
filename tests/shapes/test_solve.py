"""`solve`, on written cases and against brute force."""

import random

import pytest

from tests.support import findings, run, value


def answer(text):
    found = value(text)
    return [item["value"] for item in found["items"]] if found["kind"] == "list" else found["value"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("solve((N - 4) // 2 == 5)", [14, 15]),
        ("solve((N - 3) / 2 + 1 == 5)", [11]),
        ("solve(0.5 * N == 3)", [6]),
        ("solve(4 * (N - 2)**2 == 260)", []),
        ("solve(3 < N < 9 and not N == 5)", [4, 6, 7, 8]),
        ("solve(N * N == 49 or N in [1, 2])", [1, 2, 7]),
        ("solve(N % 2 == 0, N % 3 == 0)", "N is a multiple of 6"),
        ("solve(N >= 1)", "any N"),
        ("solve(C % H == 0)", "H divides C"),
        ("solve(A + B == 10, A - B == 2)", "A = 6; B = 4"),
        ("solve(A + B == 10, A - B == 2, B)", [4]),
        ("solve(H * W == 7, H > 1, W > 1)", []),
        ("solve(F.max_pool2d(torch.zeros(1, 3, H, 8), 2).shape == (1, 3, 4, 4))", [8, 9]),
        ("solve(2**N == 8)", [3]),
        ("solve(2**N == 9)", []),
        ("solve(30 > 3 ** (N - 1))", [1, 2, 3, 4]),
        ("solve(2**N >= 1000)", "N is at least 10"),
        ("solve()", "nothing has been assumed"),
        ("zeros([N // 2]) @ ones([5])\nsolve()", [10, 11]),
        ("zeros([N // 2]) @ ones([5])\nsolve(N > 10)", [11]),
        ("zeros([N // 2]) @ ones([5])\nzeros([C]).reshape(H, -1)\nsolve()", "N is 10 or 11; H divides C"),
        ("solve(N == 3)\nsolve(N == 4)", [4]),
    ],
)
def test_answers(text, wanted):
    assert answer(text) == wanted


def test_what_is_no_condition_on_sizes():
    assert run("solve(2**N == M)")["status"] == "incomplete"
    assert findings(run("solve(eye(2), ones(2))")) == [("argument-type", 1)]


def test_against_brute_force():
    pick = random.Random(0)

    def condition():
        side = f"({pick.randint(1, 3)} * N - {pick.randint(0, 9)}) {pick.choice(['//', '%'])} {pick.randint(1, 5)}"
        return f"{side} {pick.choice(['==', '!=', '<', '>='])} {pick.randint(0, 6)}"

    for _ in range(60):
        text = f"N < 40 and {pick.choice(['', 'not '])}({condition()} {pick.choice(['and', 'or'])} {condition()})"
        assert answer(f"solve({text})") == [n for n in range(1, 40) if eval(text, {"N": n})], text
