"""itertools, and progress bars."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.lang.attributes import Attributed
from tensorcli.lang.containers import as_index, hashable, is_open_key
from tensorcli.lang.generators import Stream, certainly
from tensorcli.lang.guards import check_length
from tensorcli.lang.iterables import collect
from tensorcli.lang.iteration import Walk, least_count
from tensorcli.lang.joining import join_all
from tensorcli.lang.loops import FAR
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import binary, call, indexed, iterate, length, listed, text_of
from tensorcli.shapes import Size, larger, product, smaller, symbol, total
from tensorcli.values import Indexed, LimitPassed, Object, OpenList, Unknown, current, fail, limits
from tensorcli.values.arguments import harmless, require_read

Function = Callable[..., Any]


def _positions(source: object) -> Indexed:
    items = indexed(source) or indexed(listed(source))
    assert items is not None
    return items


def _product(*sources: object, repeat: int = 1) -> Walk:
    if len(sources) * repeat > limits.RANK:
        raise LimitPassed(f"a product of more than {limits.RANK} factors is past the rank limit")
    parts = [_positions(source) for source in sources] * repeat

    def item(position: Size) -> tuple[object, ...]:
        strides = (product(part._count for part in parts[after:]) for after in range(1, len(parts) + 1))
        return tuple(part._at(position // stride % part._count) for part, stride in zip(parts, strides))

    return Walk(Indexed(product(part._count for part in parts), item))


class _Chain(Attributed):
    title = "itertools.chain"

    def __init__(self) -> None:
        self.attributes = {"from_iterable": Native("chain.from_iterable", self._flattened)}

    def _flattened(self, sources: object) -> Any:
        rows = collect(sources)
        if isinstance(rows, OpenList):
            return Walk(Indexed(symbol(low=0), lambda _: _positions(rows.sample)._at(symbol(low=0))))
        return self(*rows) if isinstance(rows, list) else rows

    def __call__(self, /, *sources: Any, **named: object) -> Any:
        require_read(self.title, named)
        parts = [indexed(source) or source for source in sources]
        if any(isinstance(part, Indexed) and not isinstance(part._count, int) for part in parts):
            parts = list(map(_positions, parts))
            sample = join_all(part._at(symbol(low=0)) for part in parts if part._count != 0)
            return Walk(Indexed(total(part._count for part in parts), lambda _: sample))
        return Stream((item for part in parts for item in iterate(part)), least=sum(map(least_count, parts)))


def _islice(source: object, *ends: object) -> object:
    part = slice(*map(as_index, ends))
    start, step = part.start or 0, part.step or 1
    if any(isinstance(end, float) or (isinstance(end, int) and end < 0) for end in (start, part.stop, step)):
        fail("value", "islice takes integers that are not negative", raises="ValueError")
    if any(isinstance(end, Unknown) for end in (start, part.stop, step)):
        start, part, step = symbol(low=0), slice(symbol(low=0)), 1
    items = (
        source._rest()
        if isinstance(source, Walk)
        else None
        if isinstance(source, Stream) and part.stop is not None and isinstance(part.stop, int)
        else indexed(source)
    )
    if items is None:
        least = min(least_count(source), FAR if part.stop is None else part.stop) // step - start
        return Stream(itertools.islice(iterate(source), start, part.stop, step), least=least)
    stop = items._count if part.stop is None else smaller(part.stop, items._count)
    if isinstance(source, Walk):
        source._position += stop
    return Walk(Indexed(larger((stop - start + step - 1) // step, 0), lambda n: items._at(start + n * step)))


def _cycle(source: object) -> Walk:
    items = _positions(source)
    return Walk(Indexed(0 if items._count == 0 else FAR, lambda n: items._at(n % items._count)), shared=True)


def _accumulate(source: object, func: object = None, *, initial: object = None) -> Stream:
    step = func or Native("add", lambda left, right: binary("add", left, right))
    return Stream(
        itertools.accumulate(iterate(source), lambda *pair: call(step, *pair), initial=initial),
        least=least_count(source),
    )


def _arranging(name: str, count: Callable[[int, int], int]) -> Function:
    def arrange(iterable: object, r: Any = None) -> Stream:
        items = listed(iterable)
        r = len(items) if r is None else r
        check_length(r)
        ways = count(min(len(items), 10_000), min(r, 20)) if r <= len(items) or "replacement" in name else 0
        if name == "combinations" and ways:
            ways = count(len(items), min(r, len(items) - r, 20))
        return Stream(getattr(itertools, name)(items, r), least=ways)

    return arrange


def _selecting(name: str) -> Function:
    def select(test: object, source: object) -> object:
        return Stream(
            getattr(itertools, name)(
                lambda item: certainly(item if test is None else call(test, item)), iterate(source)
            )
        )

    return select


def _groupby(iterable: object, key: object = None) -> object:
    items = collect(iterable)
    keys = [hashable(item if key is None else call(key, item)) for item in items] if isinstance(items, list) else None
    if keys is None or any(map(is_open_key, keys)):
        return Unknown("the groups depend on data")
    groups = itertools.groupby(zip(keys, items), lambda pair: pair[0])
    return Stream((found, call(BUILTINS["iter"], [item for _, item in group])) for found, group in groups)


def _tee(source: object, n: int = 2) -> tuple[Walk, ...]:
    check_length(n * 100)  # an iterator weighs as much as that many items
    items = _positions(source)
    return tuple(Walk(items, shared=True) for _ in range(n))


def _zip_longest(*sources: object, fillvalue: object = None) -> Stream:
    least = max(map(least_count, sources), default=0) // len(sources or [1])
    return Stream(itertools.zip_longest(*map(iterate, sources), fillvalue=fillvalue), least=least)


class _Progress(Object):
    @harmless("...")
    def __init__(self, iterable: object = None, desc: object = None, total: object = None) -> None:
        self.iterable = iterable
        self.total = total or Unknown("it belongs to a progress bar", int)
        self.n = Unknown("it belongs to a progress bar", int)

    def _indexed(self) -> Indexed | None:
        return indexed(self.iterable)

    def __iter__(self) -> Iterator[Any]:
        return iterate(self.iterable)

    def __len__(self) -> Any:
        return length(self.iterable)

    def __enter__(self) -> _Progress:
        return self

    @harmless("...")
    def update(self) -> None:
        return None

    __exit__ = close = refresh = reset = clear = update
    set_description = set_description_str = set_postfix = set_postfix_str = update

    @staticmethod
    @harmless("...")
    def write(text: object) -> None:
        current().print(text_of(text) + "\n")


class _Bar(_Progress):
    """progressbar's, which is made first and then called with what it counts."""

    @harmless("...")
    def __init__(self) -> None:
        super().__init__()

    @harmless("...")
    def __call__(self, iterable: object) -> _Progress:
        return _Progress(iterable)

    @harmless("...")
    def start(self) -> _Bar:
        return self

    finish = _Progress.update


_counted = harmless("...")(lambda sequence: _Progress(sequence))
_TQDM: dict[str, object] = {
    **dict.fromkeys(("tqdm", "tqdm_notebook"), _Progress),
    "trange": harmless("...")(lambda *ends: _Progress(call(BUILTINS["range"], *ends))),
}

MODULES: dict[str, dict[str, object]] = {
    "itertools": {
        **{name: _selecting(name) for name in ("takewhile", "dropwhile", "filterfalse")},
        "combinations": _arranging("combinations", math.comb),
        "combinations_with_replacement": _arranging(
            "combinations_with_replacement", lambda n, r: math.comb(max(n + r - 1, 0), r)
        ),
        "permutations": _arranging("permutations", math.perm),
        "zip_longest": _zip_longest,
        "pairwise": lambda source: Stream(itertools.pairwise(iterate(source)), least=least_count(source) - 1),
        "compress": lambda data, selectors: Stream(
            itertools.compress(iterate(data), map(certainly, iterate(selectors)))
        ),
        "groupby": _groupby,
        "tee": _tee,
        "product": _product,
        "chain": _Chain(),
        "islice": _islice,
        "cycle": _cycle,
        "accumulate": _accumulate,
        "count": lambda start=0, step=1: Walk(
            Indexed(FAR, lambda n: binary("add", start, binary("mul", n, step))), True
        ),
        "repeat": lambda item, times=FAR: call(
            BUILTINS["map"], Native("repeat", lambda _: item), call(BUILTINS["range"], times)
        ),
        "starmap": lambda function, source: call(
            BUILTINS["map"], Native("starmap", lambda args: call(function, *listed(args))), source
        ),
    },
    **dict.fromkeys(("tqdm", "tqdm.auto", "tqdm.notebook", "tqdm.autonotebook", "tqdm.rich"), _TQDM),
    "progressbar": {"ProgressBar": _Bar, "progressbar": _counted},
    "rich.progress": {"track": _counted},
}
