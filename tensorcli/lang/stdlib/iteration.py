"""itertools, functools, contextlib and tqdm."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from tensorcli.lang.attributes import Attributed
from tensorcli.lang.builtins import collect
from tensorcli.lang.containers import Walk, as_index
from tensorcli.lang.frames import ABSENT
from tensorcli.lang.generators import Stream
from tensorcli.lang.joining import join_all
from tensorcli.lang.loops import FAR
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native, type_error
from tensorcli.lang.protocols import binary, call, indexed, iterate, length, listed, text_of
from tensorcli.shapes import Size, larger, product, smaller, symbol, total
from tensorcli.values import Indexed, Object, Unknown, current

Function = Callable[..., Any]


def _positions(source: Any) -> Indexed:
    items = indexed(source) or indexed(listed(source))
    assert items is not None
    return items


def _product(*sources: Any, repeat: int = 1) -> Walk:
    parts = [_positions(source) for source in sources] * min(repeat, 64)

    def item(position: Size) -> tuple[object, ...]:
        strides = (product(part._count for part in parts[after:]) for after in range(1, len(parts) + 1))
        return tuple(part._at(position // stride % part._count) for part, stride in zip(parts, strides))

    return Walk(Indexed(product(part._count for part in parts), item))


class _Chain(Attributed):
    title = "itertools.chain"

    def __init__(self) -> None:
        self.attributes = {"from_iterable": Native("chain.from_iterable", lambda sources: self(*listed(sources)))}

    def __call__(self, /, *sources: Any, **_: object) -> Any:
        parts = [indexed(source) or source for source in sources]
        if any(isinstance(part, Indexed) and not isinstance(part._count, int) for part in parts):
            parts = list(map(_positions, parts))
            sample = join_all(part._at(symbol(low=0)) for part in parts if part._count != 0)
            return Walk(Indexed(total(part._count for part in parts), lambda _: sample))
        return Stream(item for part in parts for item in iterate(part))


def _islice(source: Any, *ends: Any) -> Any:
    part = slice(*map(as_index, ends))
    start, step = part.start or 0, part.step or 1
    items = None if isinstance(source, Walk) and source._shared else indexed(source)
    if items is None:
        return Stream(itertools.islice(iterate(source), start, part.stop, step))
    stop = items._count if part.stop is None else smaller(part.stop, items._count)
    return Walk(Indexed(larger((stop - start + step - 1) // step, 0), lambda n: items._at(start + n * step)))


def _cycle(source: Any) -> Walk:
    items = _positions(source)
    return Walk(Indexed(0 if items._count == 0 else FAR, lambda n: items._at(n % items._count)), shared=True)


def _accumulate(source: Any, func: Any = None, *, initial: Any = None) -> Stream:
    step = func or Native("add", lambda left, right: binary("add", left, right))
    return Stream(itertools.accumulate(iterate(source), lambda *pair: call(step, *pair), initial=initial))


def _over_lists(name: str) -> Function:
    def arrange(*sources: Any, **options: Any) -> Stream:
        arguments = (source if isinstance(source, int) else listed(source) for source in sources)
        return Stream(getattr(itertools, name)(*arguments, **options))

    return arrange


def _reduce(function: Any, source: Any, initial: Any = ABSENT) -> Any:
    items = collect(source)
    if not isinstance(items, list):
        return Unknown("the number of items is not known")
    if not items and initial is ABSENT:
        type_error("reduce needs at least one item, or an initial value")
    return reduce(lambda *pair: call(function, *pair), items if initial is ABSENT else [initial, *items])


class _Partial(Object):
    def __init__(self, func: Any, /, *args: Any, **keywords: Any) -> None:
        self.func, self.args, self.keywords = func, args, keywords

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return call(self.func, *self.args, *args, **(self.keywords | keywords))


def _unchanged(function: Any = None, **_: Any) -> Any:
    """A decorator, with or without options, that changes no result."""
    return Native("decorator", _unchanged) if function is None or isinstance(function, int) else function


class _Manager(Object):
    def __init__(self, enter_result: Any = None) -> None:
        self._value = enter_result

    def __enter__(self) -> Any:
        return self._value

    def __exit__(self, *_: Any) -> None:
        return None


class _GeneratorManager(_Manager):
    def __enter__(self) -> Any:
        return call(BUILTINS["next"], self._value)

    def __exit__(self, *_: Any) -> None:
        call(BUILTINS["next"], self._value, None)


def _contextmanager(function: Any) -> Function:
    return lambda *args, **kwargs: _GeneratorManager(call(function, *args, **kwargs))


class _Progress(Object):
    def __init__(self, iterable: Any = None, *_: Any, **options: Any) -> None:
        self.iterable = iterable
        self.total = options.get("total") or Unknown("it belongs to a progress bar", int)
        self.n = Unknown("it belongs to a progress bar", int)

    def _indexed(self) -> Indexed | None:
        return indexed(self.iterable)

    def __iter__(self) -> Iterator[Any]:
        return iterate(self.iterable)

    def __len__(self) -> Any:
        return length(self.iterable)

    def __enter__(self) -> _Progress:
        return self

    def update(self, *_: Any, **__: Any) -> None:
        return None

    __exit__ = close = refresh = reset = clear = update
    set_description = set_description_str = set_postfix = set_postfix_str = update

    @staticmethod
    def write(text: Any, *_: Any, **__: Any) -> None:
        current().print(text_of(text) + "\n")


_TQDM: dict[str, object] = {
    **dict.fromkeys(("tqdm", "tqdm_notebook"), _Progress),
    "trange": lambda *ends, **_: _Progress(call(BUILTINS["range"], *ends)),
}

MODULES: dict[str, dict[str, object]] = {
    "itertools": {
        **{
            name: _over_lists(name)
            for name in ("combinations", "combinations_with_replacement", "permutations", "zip_longest", "pairwise")
        },
        "product": _product,
        "chain": _Chain(),
        "islice": _islice,
        "cycle": _cycle,
        "accumulate": _accumulate,
        "count": lambda start=0, step=1: Walk(
            Indexed(FAR, lambda n: binary("add", start, binary("mul", n, step))), True
        ),
        "repeat": lambda item, times=FAR: Walk(Indexed(times, lambda _: item)),
        "starmap": lambda function, source: Stream(call(function, *listed(args)) for args in iterate(source)),
    },
    "functools": {
        "reduce": _reduce,
        "partial": _Partial,
        "wraps": lambda *_, **__: Native("decorator", _unchanged),
        "lru_cache": _unchanged,
        "cache": _unchanged,
        "cached_property": BUILTINS["property"],
    },
    "contextlib": {"contextmanager": _contextmanager, "nullcontext": _Manager},
    **dict.fromkeys(("tqdm", "tqdm.auto", "tqdm.notebook", "tqdm.autonotebook"), _TQDM),
}
