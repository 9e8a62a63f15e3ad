"""math, random and operator."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from tensorcli.lang.builtins import plain
from tensorcli.lang.containers import Range, as_index, get_item, length
from tensorcli.lang.frames import fresh
from tensorcli.lang.guards import check_bits, check_length
from tensorcli.lang.iterables import collect
from tensorcli.lang.iteration import listed
from tensorcli.lang.joining import join_all, scalar_kind
from tensorcli.lang.natives import HOST_ERRORS, Native, python_error, type_error, type_name
from tensorcli.lang.operators import negate, unary
from tensorcli.lang.protocols import binary, call, get_attribute, set_item
from tensorcli.shapes import Expr, bounds, made, up_to
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, fail, requires, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.data_sizes import data_size
from tensorcli.values.numbers import PlainNumber

Function = Callable[..., Any]

_REAL = (
    "sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh"
    " pow fabs fmod erf erfc gamma lgamma hypot degrees radians copysign"
)
_RANDOM = "it is random"


def _least_bits(name: str, n: int, k: int | None = None) -> int:
    """Of the number of ways to pick `k` of `n`."""
    k = n if k is None else k
    if not 0 < k <= n:
        return 0
    picked = min(k, n - k) if name == "comb" else k
    return picked * max((n // max(picked, 1)).bit_length() - 1, 1) - 4


def _of_numbers(function: Function, kind: type) -> Function:
    def apply(*args: object, **tolerances: object) -> object:
        numbers: list[Any] = [
            value.dialect.operate("__float__", value) if isinstance(value, Tensor) and not value.scalar else value
            for value in args
        ]
        if function.__name__ in ("floor", "ceil", "trunc") and len(args) == 1 and isinstance(args[0], int | Expr):
            return args[0]
        if function.__name__ in ("factorial", "comb", "perm") and numbers and all(isinstance(n, int) for n in numbers):
            check_bits(_least_bits(function.__name__, *numbers[:2]))
        if function.__name__ == "lcm" and len(numbers) > 2:
            return reduce(apply, numbers)
        result = plain(function, kind, **tolerances)(*numbers)
        return made(result, "computed") if type(result) is int else result

    return apply


def _product(items: object, start: object = 1) -> object:
    factors = collect(items)
    if not isinstance(factors, list):
        return Unknown("the number of factors is not known")
    current().spend(len(factors) // 8)
    return reduce(lambda total, item: binary("mul", total, item), factors, start)


class _Stream(Object):
    """Python's own generator, which starts from seed 0 so that a script repeats."""

    def __init__(self) -> None:
        from random import Random

        self.generator = Random(0)


def _drawing(name: str, unknown: Function) -> Function:
    def draw(*args: object, **kwargs: Any) -> object:
        context = current()
        args = tuple(
            as_index(value) if isinstance(value, Tensor) and value.scalar and "int" in value.dtype else value
            for value in args
        )
        if context.shapes_only or any(isinstance(value, Unknown | Expr | OpenList) for value in args):
            return unknown(*args, **kwargs)
        generator = context.state(_Stream).generator
        if context.journal is not None and generator not in context.journal.actions:
            state = generator.getstate()
            context.on_undo(generator, lambda: generator.setstate(state))
        if name == "shuffle" and isinstance(args[0], list):
            touch(args[0])
        elif name in ("choice", "choices", "sample"):
            numbers = args[0]._listed() if isinstance(args[0], Range) else None
            args = (listed(args[0]) if numbers is None else numbers, *args[1:])
            check_length(kwargs.get("k", args[1] if name == "sample" and args[1:] else 0))
        try:
            return getattr(generator, name)(*args, **kwargs)
        except HOST_ERRORS as error:
            python_error(error)

    return draw


def _between(low: object, high: object) -> Any:
    if float in map(scalar_kind, (low, high)):
        unsupported("a range of integers is not supported with a float as its end")
    if not isinstance(low, int | Expr) or not isinstance(high, int | Expr):
        return Unknown(_RANDOM, int)
    return low if low == high else up_to(high, data_size("a draw", bounds(low)[0], bounds(high)[1]))


def _in_range(start: object, stop: object = None, step: object = 1) -> object:
    return _between(0, binary("sub", start, 1)) if stop is None else _between(start, binary("sub", stop, 1))


def _choice(items: object) -> Any:
    if length(items) == 0:
        fail("index-range", "there is nothing to choose from", raises="IndexError")
    chosen = get_item(items, _between(0, binary("sub", length(items), 1)))
    numbers = isinstance(items, list | tuple) and all(isinstance(item, int) for item in items)
    return data_size("a draw", *bounds(chosen)) if numbers and isinstance(chosen, Expr) else chosen


def _sample(population: object, k: object) -> object:
    count = length(population)
    if isinstance(k, int | Expr) and isinstance(count, int | Expr) and not requires(k, "<=", count):
        fail("value", f"a sample of {k} cannot be taken from {count} items", raises="ValueError")
    return _choices(population, k=k)


@harmless("* cum_weights")
def _choices(population: object, weights: object = None, *, k: object = 1) -> object:
    if isinstance(weights, list | tuple | Tensor) and not requires(length(weights), "==", length(population)):
        fail("value", "there must be one weight for each item", raises="ValueError")
    typical = None if k == 0 else _choice(population)  # the items are drawn apart, so they must not share one symbol
    return binary("mul", fresh([Unknown(_RANDOM, int) if isinstance(typical, Expr) else typical]), k)


def _shuffle(items: object) -> None:
    if isinstance(items, Range | tuple | str):
        type_error(f"a {type_name(items).lower()} cannot be shuffled: make a list of it")
    if isinstance(items, list) and items:
        touch(items)
        typical = join_all(items)
        items[:] = [Unknown(_RANDOM, int) if isinstance(typical, Expr) else typical] * len(items)


def _getter(read: Function) -> Function:
    def make(*keys: object) -> Native:
        return Native(
            "getter", lambda item: read(item, keys[0]) if len(keys) == 1 else tuple(read(item, key) for key in keys)
        )

    return make


def _operator(name: str) -> Function:
    return lambda left, right: binary(name, left, right)


MODULES: dict[str, dict[str, object]] = {
    "math": {
        **{name: getattr(math, name) for name in ("pi", "e", "tau", "inf", "nan")},
        **{name: _of_numbers(getattr(math, name), float) for name in _REAL.split()},
        **{name: _of_numbers(getattr(math, name), bool) for name in ("isnan", "isinf", "isfinite", "isclose")},
        **{
            name: _of_numbers(getattr(math, name), int)
            for name in ("floor", "ceil", "trunc", "gcd", "lcm", "isqrt", "factorial", "comb", "perm")
        },
        "prod": _product,
        "fsum": lambda items: plain(lambda *numbers: math.fsum(numbers), float)(*listed(items)),
        "dist": lambda p, q: plain(math.hypot, float)(*(binary("sub", *pair) for pair in zip(listed(p), listed(q)))),
        **{name: plain(getattr(math, name), None) for name in ("modf", "frexp")},
    },
    "random": {
        **{
            name: _drawing(name, harmless("...")(lambda: PlainNumber(_RANDOM, float)))
            for name in ("random", "uniform", "gauss", "normalvariate", "betavariate", "expovariate")
        },
        "seed": _drawing("seed", harmless("...")(lambda: None)),
        "randint": _drawing("randint", _between),
        "randrange": _drawing("randrange", _in_range),
        "choice": _drawing("choice", _choice),
        "choices": _drawing("choices", _choices),
        "sample": _drawing("sample", _sample),
        "shuffle": _drawing("shuffle", _shuffle),
    },
    "operator": {
        **{
            name: _operator(name.rstrip("_"))
            for name in "add sub mul truediv floordiv mod pow matmul and_ or_ xor eq ne lt le gt ge".split()  # noqa: SIM905
        },
        "getitem": get_item,
        "itemgetter": _getter(get_item),
        "setitem": set_item,
        "attrgetter": _getter(lambda item, path: reduce(get_attribute, path.split("."), item)),
        "methodcaller": lambda name, /, *args, **kwargs: Native(
            name, lambda item: call(get_attribute(item, name), *args, **kwargs)
        ),
        "neg": lambda value: unary("neg", value),
        "not_": negate,
        "index": as_index,
    },
}
