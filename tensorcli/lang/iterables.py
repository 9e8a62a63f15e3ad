"""Python's builtins that make or walk a collection."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import chain, takewhile
from typing import Any

from tensorcli.lang import methods
from tensorcli.lang.calling import call
from tensorcli.lang.containers import LISTED_IN_CHECK, Range, as_index
from tensorcli.lang.expressions import set_of
from tensorcli.lang.formatting import text_of
from tensorcli.lang.frames import ABSENT, fresh, runtime, seen
from tensorcli.lang.generators import Stream, certainly
from tensorcli.lang.guards import check_length, checked
from tensorcli.lang.iteration import Walk, indexed, iterate, least_count, listed, one_by_one, sizes_of
from tensorcli.lang.joining import blurred, join, join_all, scalar_kind
from tensorcli.lang.natives import Builtins, Function, type_error, type_name
from tensorcli.lang.operators import binary, special_method, truth
from tensorcli.shapes import Expr, Traced, bounds, equal, larger, less, smaller, symbol, up_to
from tensorcli.values import Failure, Indexed, Object, OpenList, Tensor, Unknown, current, fail, limits, unsupported
from tensorcli.values.assuming import note_assumption
from tensorcli.values.data_sizes import lost_count
from tensorcli.values.numbers import specimen

BUILTINS = Builtins()
builtin, builtin_type = BUILTINS.function, BUILTINS.constructor


@builtin_type(range)
def _range(*arguments: object) -> object:
    given = [specimen(end) if getattr(end, "kind", None) is float else as_index(end) for end in arguments]
    ends: list[Any] = [symbol(low=0) if isinstance(end, Unknown) else end for end in given]
    if not 1 <= len(ends) <= 3 or not all(isinstance(end, int | Expr) for end in ends):
        type_error(
            f"range needs one to three integers, not {', '.join(text_of(end, True)[:60] for end in ends[:4]) or 'none'}"
        )
    if ends[2:] == [0]:
        fail("value", "the step of a range cannot be 0", raises="ValueError")
    return Range(0, ends[0], 1) if len(ends) == 1 else Range(ends[0], ends[1], ends[2] if ends[2:] else 1)


def _is_listable(items: Indexed) -> bool:
    if not isinstance(items._count, int):
        return False
    return items._count <= LISTED_IN_CHECK or isinstance(items, Range) or not current().shapes_only


def collect(source: object) -> Any:
    """A list, an OpenList or an unknown."""
    if isinstance(source := specimen(source), Unknown) and source.shape is None:
        return source.derived()
    if not isinstance(source, OpenList):
        check_length(least_count(source))
    items = None if isinstance(source, list | tuple | str) else indexed(source)
    if items is not None and not _is_listable(items):
        return OpenList(items._count, items._at(up_to(items._count - 1)))
    return fresh(listed(items or source))


def _collecting(convert: Function) -> Function:
    def construct(source: object = ()) -> object:
        items = collect(source)
        if isinstance(items, list):
            return convert(items)
        if isinstance(items, OpenList) and convert not in (tuple, fresh):
            return blurred()
        return items

    return construct


builtin_type(list)(_collecting(fresh))
builtin_type(tuple)(_collecting(tuple))
builtin_type(set)(_collecting(set_of))
builtin_type(frozenset)(
    _collecting(lambda items: frozenset(found) if isinstance(found := set_of(items), set) else found)
)


@builtin_type(dict)
def _dict(source: object = (), /, **named: object) -> object:
    mapping = fresh({})
    methods.update(mapping, source, **named)
    return seen(mapping)


@builtin("sorted")
def _sorted(source: object, key: object = None, reverse: object = False) -> object:
    items = collect(source)
    return fresh(methods.ordered(items, key, reverse)) if isinstance(items, list) else items


def _side_by_side(sources: tuple[Any, ...], combine: Function, strict: object = False) -> Object:
    """An iterator over `combine(position, *items)`."""
    repeated = len({id(source) for source in sources}) < len(sources)
    least = min(map(least_count, sources), default=0) // (len(sources) if repeated else 1)

    def positions(source: object) -> Any:
        if repeated and isinstance(source, Walk | Stream):
            return source
        return source._rest() if isinstance(source, Walk) else indexed(source) or source

    parts = list(map(positions, sources))
    if sources and all(isinstance(part, Indexed) for part in parts):
        count = reduce(smaller, (part._count for part in parts))
        if strict and any(equal(part._count, count) is False for part in parts):
            fail("value", f"zip got {', '.join(str(part._count) for part in parts)} items", raises="ValueError")
        ended = False  # each one before the first to run out gives up one item more
        for source, part in zip(sources, parts):
            ended |= not less(count, part._count)
            if isinstance(source, Walk):
                source._position += count + (not ended)
        walk = Walk(Indexed(count, lambda position: combine(position, *(part._at(position) for part in parts))))
        walk._sources = sizes_of(*sources)
        return walk

    def endless(part: object) -> Iterator[Any]:
        """One of unknown length is taken to last as long as the others."""
        if isinstance(part, Indexed) and not isinstance(part._count, int):
            return map(part._at, range(1 << 62))
        return iterate(part)

    streams = [
        endless(source if isinstance(source, Walk) and isinstance(source._items._count, int) else part)
        for source, part in zip(sources, parts)
    ]
    return Stream((combine(position, *items) for position, items in enumerate(zip(*streams))), least=least)


builtin("zip")(lambda *sources, strict=False: _side_by_side(sources, lambda _, *items: items, strict))
builtin("enumerate")(
    lambda iterable, start=0: _side_by_side((iterable,), lambda n, item: (binary("add", n, start), item))
)
builtin("map")(lambda function, *sources: _side_by_side(sources, lambda _, *items: call(function, *items)))


@builtin("filter")
def _filter(test: object, source: object) -> Unknown | Stream:
    def verdict(item: object) -> object:
        return item if test is None else call(test, item)

    def whole() -> Indexed | None:
        items = None if least_count(source) > limits.SEQUENCE_LENGTH else collect(source)
        current().steered = True
        if not isinstance(items, list):
            return OpenList(lost_count(), items.sample) if isinstance(items, OpenList) else None
        answers = [truth(verdict(item)) for item in items]
        kept = [item for item, answer in zip(items, answers) if answer is not False]
        return OpenList(lost_count(0, len(kept)), join_all(kept)) if None in answers else indexed(kept)

    if isinstance(source, Unknown):
        return source.derived()
    return Stream((item for each in [source] for item in one_by_one(each) if certainly(verdict(item))), whole)


@builtin("reversed")
def _reversed(source: object) -> object:
    if isinstance(source, Tensor) and source.dialect.defines(source, "__reversed__"):
        return source.dialect.operate("__reversed__", source)
    if (special := special_method(source, "__reversed__")) is not None:
        return special()
    if isinstance(source, Stream | Walk | set):
        type_error(f"{'a set' if isinstance(source, set) else 'an iterator'} cannot be reversed")
    items = indexed(source) or indexed(listed(source))
    assert items is not None
    return Walk(Indexed(items._count, lambda position: items._at(items._count - 1 - position)))


@builtin("iter")
def _iter(source: object, sentinel: object = ABSENT) -> object:
    if sentinel is not ABSENT:
        if isinstance(source, Unknown):
            return source.derived()
        results = (call(source) for _ in iterate(Range(0, 1 << 62, 1)))
        return Stream(takewhile(lambda item: certainly(binary("ne", item, sentinel)), results))
    if isinstance(source, Unknown) and source.shape is None:
        return source.derived()
    if isinstance(source, Walk):
        source._shared = True
    if isinstance(source, Walk | Stream):
        return source
    own = special_method(source, "__iter__")
    if own is not None:
        walk = own()
        if isinstance(walk, Walk):
            walk._shared = True
        if isinstance(walk, Walk) or hasattr(getattr(own, "function", None), "definition"):
            if not (isinstance(walk, Unknown) or special_method(walk, "__next__")):
                type_error(f"the __iter__ of {type_name(source)} does not give an iterator")
            return walk
    items = indexed(source)
    return Stream(iterate(source)) if items is None else Walk(items, shared=True)


@builtin("next")
def _next(iterator: object, default: object = ABSENT) -> object:
    if isinstance(iterator, Unknown) or (
        isinstance(iterator, Walk) and default is ABSENT and less(iterator._position, iterator._items._count) is None
    ):
        state = runtime()
        if state.draining and default is ABSENT:
            fail("exhausted", "this iterator has no more items", raises="StopIteration")
        state.unfollowed += 1  # so a loop that counts on StopIteration may end
        state.unsure_items += default is ABSENT
        if isinstance(iterator, Unknown):
            return iterator.derived()
        note_assumption()
        return iterator._take()
    advance = special_method(iterator, "__next__")
    if advance is None:
        if isinstance(iterator, Object) and not iterator._complete:
            unsupported(f"next() of a {type_name(iterator)} is not supported")
        type_error(f"{type_name(iterator)} is not an iterator")
    try:
        return advance()
    except (StopIteration, Failure) as ending:
        if isinstance(ending, Failure) and ending.raises != "StopIteration":
            raise
    if default is ABSENT:
        fail("exhausted", "this iterator has no more items", raises="StopIteration")
    return default


@builtin("sum")
def _sum(source: object, start: Any = 0) -> object:
    items = indexed(source) if isinstance(source, Tensor) else collect(source)
    if isinstance(items, Unknown):
        return items
    if isinstance(items, Indexed) and (
        not isinstance(items._count, int) or (items._count > 64 and current().shapes_only)
    ):
        sample = items._at(symbol(None, 0, bounds(items._count)[1] - 1))
        result = binary("add", binary("add", start, sample), sample)
        if isinstance(result, Tensor):
            return join(result, binary("add", result, sample))
        return Unknown("it depends on how many items there are", scalar_kind(result))
    items = listed(items)
    kinds = {type(start), *map(type, items)}
    if len(items) > 64 and kinds <= {int, Traced, bool, float}:
        return checked(sum((+item for item in items) if Traced in kinds else items, +start))
    if kinds in ({list}, {tuple}):
        check_length(len(start) + sum(map(len, items)))
        return fresh(type(start)(chain(start, *items)))
    current().spend(len(items))
    return reduce(lambda total, item: binary("add", total, item), items, start)


def _some(sample: object) -> Any:
    """One of the items that `sample` stands for, which need not be the one that it is elsewhere."""
    return (
        symbol(None, *bounds(sample))
        if isinstance(sample, Expr) and sample.symbol is not None and not sample.symbol.name
        else sample
    )


def _extreme(name: str, beats: str, of_sizes: Function) -> None:
    def pick(*values: object, key: object = None, default: object = ABSENT) -> object:
        if len(values) == 1 and isinstance(values[0], Tensor) and not values[0].has_data and values[0].rank == 1:
            return binary("add", indexed(values[0])._at(symbol(low=0)), 0)  # type: ignore[union-attr]
        items = collect(values[0]) if len(values) == 1 else list(values)
        if not isinstance(items, list):
            return _some(items.sample) if isinstance(items, OpenList) else items
        if not items and default is ABSENT:
            fail("value", f"{name}() of nothing", raises="ValueError")
        kinds = set(map(type, items))
        if key is None and items and (kinds <= {int, Traced, bool, float} or kinds == {str}):
            return (min if name == "min" else max)(items)
        current().spend(len(items))
        if key is None and items and all(isinstance(item, int | Expr) for item in items):
            return reduce(of_sizes, items)
        keys = items if key is None else [call(key, item) for item in items]
        best = 0
        for position in range(1, len(items)):
            better = truth(binary(beats, keys[position], keys[best]))
            if better is None:
                return join_all(items)
            best = position if better else best
        return items[best] if items else default

    builtin(name)(pick)


_extreme("min", "lt", smaller)
_extreme("max", "gt", larger)


def _quantifier(name: str, decisive: bool) -> None:
    def test(source: object) -> object:
        items = None if isinstance(source, list | tuple) or getattr(source, "_short", False) else indexed(source)
        if isinstance(source, Tensor) and not source.has_data and source.rank == 1:
            return Unknown("it depends on data", bool)
        if isinstance(items, OpenList) or (items is not None and not isinstance(items._count, int)):
            return Unknown("the number of items is not known", bool)
        certain = True
        for item in iterate(items or source):
            answer = truth(item)
            if answer is decisive:
                return decisive
            certain &= answer is not None
        return not decisive if certain else Unknown("it depends on data", bool)

    builtin(name)(test)


_quantifier("any", True)
_quantifier("all", False)
