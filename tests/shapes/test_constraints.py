"""The constraint store, against trying every number."""

import operator
import random
from itertools import product

import pytest

from tensorcli.shapes import larger, smaller, substitute, symbol
from tensorcli.shapes.algebra import factors, formula, product_of
from tensorcli.shapes.constraints import Constraints, store_of
from tensorcli.shapes.relations import Constraint, Relation

B, C, H, N, T, W = map(symbol, "BCHNTW")
HOLDS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "divides": lambda part, whole: whole % part == 0 if part else whole == 0,
}


def needs(*words):
    return Constraint(tuple(Relation(*words[at : at + 3]) for at in range(0, len(words), 3)))


def random_size(rng, symbols, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice(symbols) if rng.random() < 0.7 else rng.randint(1, 9)
    left = random_size(rng, symbols, depth - 1)
    how = rng.choice(
        [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod] * 2 + [smaller, larger]
    )
    if how in (operator.floordiv, operator.mod):
        return how(left, rng.choice([2, 2, 3, 4, rng.choice(symbols)]))
    return how(left, random_size(rng, symbols, depth - 1))


def random_constraint(rng, symbols):
    def relation():
        kind = rng.choice(["==", "==", "!=", "<", "<=", "divides", "divides"])
        left = rng.choice([2, 3, 4, *symbols]) if kind == "divides" else random_size(rng, symbols, 2)
        return Relation(left, kind, random_size(rng, symbols, rng.choice([0, 1, 2])))

    return Constraint(tuple(relation() for _ in range(rng.choice([1, 1, 1, 2]))))


def meets(constraint, values):
    return any(HOLDS[kind](substitute(a, values), substitute(b, values)) for a, kind, b in constraint.options)


def compare_with_every_number(seed):
    """Gives how many contradictions there were, and how many of them the store found."""
    rng = random.Random(seed)
    count = rng.choice([1, 1, 2, 2, 3])
    most, bounded = {1: 60, 2: 12, 3: 6}[count], rng.random() < 0.5
    symbols = [symbol(name, 1, most) if bounded else symbol(name) for name in "ABC"[:count]]
    unknowns = [each.symbol for each in symbols]
    alive = [dict(zip(unknowns, values)) for values in product(range(1, most + 1), repeat=count)]
    store = Constraints()
    for _ in range(4):
        constraint = random_constraint(rng, symbols)
        alive = [values for values in alive if meets(constraint, values)]
        store = store.adding(constraint)
        if store is None or not alive:
            assert not alive
            return (1, store is None) if bounded else (0, 0)
        some = rng.sample(alive, min(len(alive), 12))
        for _ in range(3):
            size, question = random_size(rng, symbols, 3), random_constraint(rng, symbols).options[0]
            plain, answer = store.simplify(size), store.decide(*question)
            assert all(substitute(plain, values) == substitute(size, values) for values in some)
            assert answer is None or all(meets(Constraint((question,)), values) == answer for values in some)
        assert all(text for text, _ in store.in_words())
    if (example := store.example(symbols)) is not None:
        values = {each.symbol: substitute(store.simplify(each), example) for each in symbols}
        assert all(meets(each, values) for each in store.stated)
    return 0, 0


def test_nothing_false_follows_and_most_contradictions_are_found():
    real, found = map(sum, zip(*map(compare_with_every_number, range(250))))
    assert real > 40 and found >= 0.9 * real


def test_factors_multiply_back():
    rng = random.Random(1)
    for _ in range(300):
        size = random_size(rng, [B, C, H], 2) * random_size(rng, [B, C, H], 2)
        total, parts = factors(size)
        for part in parts:
            total = product_of(total, part)
        assert total == size
        values = {name: rng.randint(1, 9) for name in "BCH"}
        assert eval(formula(size), {}, values) == substitute(size, {symbol(k).symbol: v for k, v in values.items()})


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ([needs((N - 4) // 2, "==", 10)], ["N is 24 or 25"]),
        ([needs((N - 4) // 4, "==", 7)], ["N is 32 to 35"]),
        ([needs(H, "divides", C)], ["H divides C"]),
        ([needs(T, "==", smaller(T, N)), needs(larger(T, smaller(T, N)), "==", T)], ["T is at most N"]),
        ([needs(4, "divides", N), needs(6, "divides", N)], ["N is a multiple of 12"]),
        ([needs(2 * (N // 2), "==", N), needs(N, "<=", 100)], ["N is even, at most 100"]),
        ([needs(C, "==", 1, C, "==", 3)], ["C is 1 or 3"]),
        ([needs(C, "==", 1, C, "==", 3), needs(1, "<", C)], ["C = 3"]),
        ([needs(B * T * C, "==", B * T * 8)], ["C = 8"]),
        ([needs(H, "divides", C), needs(C, "==", 8)], ["C = 8", "H is 1, 2, 4 or 8"]),
        ([needs(1, "<=", N - 4), needs(T, "<", 513)], ["N is at least 5", "T is at most 512"]),
        ([needs(16 * (H - 2) * (W - 2), "==", 400)], ["(H - 2)*(W - 2) = 25"]),
    ],
)
def test_conditions_are_solved_and_put_in_words(constraints, words):
    assert [text for text, _ in store_of(constraints).in_words()] == words


@pytest.mark.parametrize(
    "constraints",
    [
        [needs(4 * (N - 2) * (N - 2), "==", 260)],
        [needs(C, "==", 3), needs(C, "==", 5)],
        [needs(4, "divides", N), needs(N % 2, "==", 1)],
        [needs(N // 2, "==", N)],
        [needs(H, "<", W), needs(W, "<", H)],
        [needs(T + N, "<=", 512), needs(600, "<=", T)],
        [needs(H * W, "==", 7), needs(2, "<=", H), needs(2, "<=", W)],
        [needs(8, "divides", C), needs(4 * (C // 8), "==", C)],
    ],
)
def test_contradictions(constraints):
    assert store_of(constraints) is None


def test_sizes_simplify():
    store = store_of([needs(H, "divides", C), needs(8, "divides", N), needs(W, "==", 4)])
    assert store.simplify(larger(C, H * (C // H))) == C
    assert store.simplify(B * 8 * (N // 8)) == B * N
    assert store.simplify(N // 4) == N // 4
    assert store.simplify(T * W) == 4 * T


def test_only_the_constraints_that_clash_are_reasons():
    stated = [needs(C, "==", T), needs(2, "<=", T), needs(B, "==", 2), needs(T, "==", 3)]
    assert store_of(stated).reasons(needs(C, "==", 5)) == [stated[0], stated[3]]


def test_an_example_image_is_square():
    store = store_of([needs(5, "<=", H), needs(5, "<=", W), needs(((H - 4) // 2) * ((W - 4) // 2), "==", 25)])
    assert list(store.example([H, W]).values()) == [14, 14]
