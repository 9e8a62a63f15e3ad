"""The size algebra against brute force: random expressions, evaluated at every value of their symbols."""

import contextlib
import itertools
import random

import pytest

from tensorcli.shapes import Expr, at_most, bounds, divides, equal, larger, less, substitute, symbol, up_to
from tensorcli.shapes.algebra import OPERATORS, formula

RANGES = {"a": (1, 4), "b": (0, 3), "c": (-2, 2)}
POINTS = [dict(zip(RANGES, point)) for point in itertools.product(*(range(a, b + 1) for a, b in RANGES.values()))]
BOUNDED = {name: symbol(name, *ends) for name, ends in RANGES.items()}
OPEN = {"a": symbol("a"), "b": symbol("b", low=0), "c": symbol("c", low=float("-inf"))}


def tree(draw, depth):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice([*"aaabbc", -3, -1, 0, 1, 2, 2, 3, 4, 6])
    how = draw.choice(["+", "+", "-", "*", "*", "//", "//", "%", "min", "max"])
    right = draw.choice([2, 2, 3, 4, -2]) if how in ("//", "%") and draw.random() < 0.6 else tree(draw, depth - 1)
    return how, tree(draw, depth - 1), right


def evaluate(node, names):
    if isinstance(node, tuple):
        return OPERATORS[node[0]](evaluate(node[1], names), evaluate(node[2], names))
    return names.get(node, node)


def samples(seed, symbols, count):
    """(tree, its normal form, its value at each point where it has one)."""
    draw = random.Random(seed)
    while count:
        node, values = tree(draw, draw.randint(1, 4)), {}
        for position, point in enumerate(POINTS):
            with contextlib.suppress(ZeroDivisionError):
                values[position] = evaluate(node, point)
        if values:
            count -= 1
            yield node, evaluate(node, symbols), values


each_kind = pytest.mark.parametrize("symbols", [BOUNDED, OPEN], ids=["bounded", "open"])


@each_kind
def test_a_normal_form_has_the_value_and_the_bounds_of_its_expression(symbols):
    for node, size, values in samples(1, symbols, 500):
        low, high = bounds(size)
        assert low <= min(values.values()) and max(values.values()) <= high, node
        text = compile(formula(size), "formula", "eval")
        for position, value in list(values.items())[::7]:
            bindings = {symbols[name].symbol: number for name, number in POINTS[position].items()}
            assert substitute(size, bindings) == value == eval(text, dict(POINTS[position])), node


@each_kind
def test_a_decided_comparison_holds_at_every_point(symbols):
    relations = {
        equal: lambda a, b: a == b,
        less: lambda a, b: a < b,
        at_most: lambda a, b: a <= b,
        divides: lambda a, b: b % a == 0 if a else b == 0,
    }
    decided = 0
    for (left, first, firsts), (right, second, seconds) in itertools.pairwise(samples(2, symbols, 500)):
        for compare, truth in relations.items():
            answer = compare(first, second)
            decided += answer is not None and (isinstance(first, Expr) or isinstance(second, Expr))
            for position in firsts.keys() & seconds.keys() if answer is not None else ():
                assert truth(firsts[position], seconds[position]) == answer, (compare.__name__, left, right)
    assert decided > 100


def test_binding_one_symbol_at_a_time_gives_the_same_value():
    for node, size, values in samples(3, OPEN, 200):
        position, value = next(iter(values.items()))
        for name, number in POINTS[position].items():
            size = substitute(size, {OPEN[name].symbol: number})
        assert size == value, node


@pytest.mark.parametrize(
    ("written", "simplest"),
    [
        ("a * b * 12 // (a * 4)", "3*b"),
        ("(a + 2 - 3) // 1 + 1", "a"),
        ("(2 * a + 1) // 2", "a"),
        ("a // 2 // 2", "a//4"),
        ("(a * b + a) // (b + 1)", "a"),
        ("(4 * a + 6) % 2", "0"),
    ],
)
def test_common_arithmetic_on_sizes_simplifies(written, simplest):
    assert formula(eval(written, dict(OPEN))) == simplest


def test_what_a_positions_limit_decides_holds_at_every_point():
    draw, decided = random.Random(5), 0
    for _ in range(300):
        length, step, spare, width = symbol(low=0), draw.randint(1, 4), draw.randint(0, 6), draw.randint(0, 8)
        count = larger((length - spare) // step, 0)
        position, reach = up_to(count - 1), draw.choice([1, step])
        answer = less(length, position * reach + width)
        decided += answer is not None
        for n in range(30) if answer is not None else ():
            assert all((n < i * reach + width) == answer for i in range(max((n - spare) // step, 0)))
    assert decided > 100
