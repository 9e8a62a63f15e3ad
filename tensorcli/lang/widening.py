"""Skipping passes of a loop, by induction.

From what one pass changed we guess the state after any number of passes: a counter goes up by its step, a list
by its growth, and the rest is widened to a symbol or an unknown. One pass with a symbolic counter must then take
the guess for n to the guess for n + 1. Where it does not, the guess is corrected or weakened, and tried again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from tensorcli.lang.frames import ABSENT, fresh, runtime, seen
from tensorcli.lang.joining import (
    REASON,
    OneOf,
    blurred,
    join,
    join_all,
    may_be_none,
    options_of,
    present,
    scalar_kind,
    without_values,
)
from tensorcli.shapes import Expr, Size, Symbol, bounds, symbol, symbols_in
from tensorcli.shapes.algebra import Applied
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, limits, touch
from tensorcli.values.calls import PLAIN_TYPES, values_in, with_items
from tensorcli.values.data_sizes import lost_count, widened
from tensorcli.values.dtypes import is_integer
from tensorcli.values.journal import Journal
from tensorcli.values.objects import Tail
from tensorcli.values.open_tensor import Cases, FileDecides, OpenTensor
from tensorcli.values.tensor import Storage

CORRECTIONS = 3  # after these, a value is given up

Guess = Callable[[Size], Any]  # the value after so many more passes


def _wraps(size: Expr) -> bool:
    """Whether it is a remainder, as the position in a ring is, so that its bounds hold for any pass."""
    return all(isinstance(atom, Applied) and atom.how == "%" for atoms in size.terms for atom in atoms)


def _size_guess(old: Size, new: Size, start: Size, weak: bool) -> Guess:
    step = new - old
    if isinstance(step, int) and not weak:
        return lambda passes: start + passes * step if step else start
    low = min(bounds(start)[0], bounds(new)[0])
    if isinstance(new, Expr) and isinstance(old, Expr) and low >= 0 and _wraps(new):
        return lambda _: symbol(None, 0, max(bounds(start)[1], bounds(new)[1]))
    # A position that starts again may have gone down once. If it can be negative, the next round shows that.
    first_try = isinstance(old, Expr) and old.symbol is None and bounds(start)[0] >= 0
    least = 0 if first_try or (low >= 0 and bounds(step)[1] > 0) else -inf
    return lambda _: widened(least, inf, new) if current().steered or not isinstance(start, int) else lost_count(least)


def _guess(old: object, new: object, start: object, weak: bool, depth: int = 4) -> Guess:
    """A value that one pass took from `old` to `new`, counted from `start`."""
    old, new, start = seen(old), seen(new), seen(start)
    trio = (old, new, start)
    if old is new:
        return lambda _: start
    if isinstance(new, Tail):
        return lambda _: Tail()
    if all(isinstance(value, int | Expr) and not isinstance(value, bool) for value in trio):
        return _size_guess(old, new, start, weak)
    if all(isinstance(value, Tensor) and value.node is None for value in trio):
        if len({(value.rank, value.dtype) for value in trio}) == 1:
            axes = [_size_guess(a, b, c, weak and a != b) for a, b, c in zip(old.shape, new.shape, start.shape)]
            return lambda passes: without_values(start, (axis(passes) for axis in axes))
    elif depth and all(isinstance(value, list | tuple) for value in trio) and len({*map(len, trio)}) == 1:
        items = [_guess(a, b, c, weak, depth - 1) for a, b, c in zip(old, new, start)]
        return lambda passes: with_items(start, [item(passes) for item in items])
    kinds = {scalar_kind(value) for value in trio}
    if None not in kinds and (isinstance(new, Unknown) or old != new):
        kind = kinds.pop() if len(kinds) == 1 else float if float in kinds else None if str in kinds else int
        return lambda _: Unknown(REASON, kind)
    if _is_learnt_about(start) and (weak or not isinstance(start, OpenTensor) or not start.is_like(new)):
        current().blurred += isinstance(start, Cases)
        return lambda _: start.derived()  # each pass has another value
    if weak:
        joined = join(start, new)
        return lambda _: joined
    if isinstance(start, Tensor) and start.node is None:
        return lambda _: without_values(start)
    return lambda _: start


def _is_learnt_about(value: object) -> bool:
    """What its uses teach holds for this one value, so it cannot stand for others."""
    return isinstance(value, Cases) or (isinstance(value, Unknown) and value.single)


def nothing_known(key: object) -> Guess:
    """The guess that always holds. Our own counters, such as an iterator's, must stay sizes."""
    if key in ("_count", "_position"):
        return lambda _: symbol(low=0)
    return lambda _: Tail() if key == "_appended" else blurred()


def _fits(expected: object, actual: object, own: Callable[[Size], bool]) -> bool:
    """Whether `expected` covers `actual`. `own` tells the sizes that a guess left open."""
    expected, actual = seen(expected), seen(actual)
    if expected is actual or (isinstance(expected, Tail) and not expected):
        return True
    if isinstance(expected, Cases):
        return isinstance(expected, OpenTensor) and expected.is_like(actual)
    if isinstance(expected, OneOf) and may_be_none(expected):
        return actual is None or _fits(present(expected), present(actual), own)
    if isinstance(expected, OneOf):
        return bool(options_of(actual)) and {*map(id, options_of(actual))} <= {*map(id, expected.options)}
    if isinstance(expected, Unknown):
        numeric = scalar_kind(actual) is not None or (isinstance(actual, Tensor) and not actual.shape)
        if expected.letters:
            return isinstance(actual, Unknown) and expected.letters == actual.letters
        if expected.shape is not None:
            return isinstance(actual, Unknown | Tensor) and _fits(expected.shape, actual.shape, own)
        return expected.kind is None or numeric
    if isinstance(expected, int | Expr) and isinstance(actual, int | Expr):
        (least, most), (low, high) = bounds(expected), bounds(actual)
        return expected == actual or (own(expected) and least <= low and high <= most)
    if isinstance(expected, Tensor) and isinstance(actual, Tensor):
        same_kind = expected.dtype == actual.dtype and expected.node is actual.node
        return same_kind and not expected.has_data and _fits(expected.shape, actual.shape, own)
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        return len(expected) == len(actual) and all(_fits(*pair, own) for pair in zip(expected, actual))
    if isinstance(expected, Object | dict | set) or callable(expected):
        return type(expected).__name__ == type(actual).__name__
    return type(expected) is type(actual) and bool(expected == actual)


class Widening:
    """The guess for one loop. `last` journals the pass that has just run; `ignored` are the body's temporaries."""

    def __init__(self, last: Journal, scope: dict[str, Any], ignored: frozenset[str]) -> None:
        self.scope, self.ignored = scope, ignored
        self.slots: dict[tuple[int, Any], tuple[Any, Any, Guess]] = {}
        self.corrected: dict[tuple[int, Any], int] = {}  # how often
        self.growing: dict[int, Any] = {}
        self.lost: dict[int, Any] = {}  # containers whose change has no pattern
        self.storages = [storage for storage, _, _ in last.storages.values()]
        self.arrivals: list[tuple[Any, Any, Any]] = []  # names that only a skipped pass has set
        self.optional: list[tuple[Any, Any]] = []  # those of them that are in a dict or an object
        self.made: set[int] = set()  # the containers that a skipped pass makes anew
        self.views: dict[int, OpenList] = {}
        self.met: list[dict[int, Any]] = []  # by id: the containers that each round has changed
        self.added: dict[int, tuple[Size | None, tuple[object, ...], object]] = {}
        self.begun: list[tuple[Any, Any]] = []  # what the last pass set for the first time
        for container, key, old, new in self._changes(last):
            if old is ABSENT:
                self.begun.append((container, key))
            else:
                self.slots[id(container), key] = container, key, _guess(old, new, new, False)
        self.lost.clear()  # the first pass may fill a table once

    def _changes(self, journal: Journal) -> Iterator[tuple[Any, Any, Any, Any]]:
        context = current()
        views = {id(view.__dict__) for view in self.views.values()}
        for key, (container, before) in list(journal.containers.items()):
            if key in views or key in journal.born or container is context.assumptions or container is context.symbols:
                continue
            if container is context.spoiled:
                for inner, (held, _) in context.spoiled.items():
                    own = id(vars(held)) if isinstance(held, OpenList) else inner
                    is_new = own in journal.fresh or own in journal.born
                    if inner not in before and inner not in self.growing and not is_new:
                        (self.growing if isinstance(seen(held), OpenList) else self.lost)[inner] = held
            elif isinstance(container, dict) and isinstance(before, dict):
                if isinstance(container.get("storage"), Storage) and container["shape"] is before["shape"]:
                    continue  # a tensor's flags, such as requires_grad
                for name, new in list(container.items()):
                    old = before.get(name, ABSENT)
                    if old is not new and not (container is self.scope and name in self.ignored):
                        yield container, name, old, new
                if before and container.keys() != before.keys() and container is not self.scope:
                    # A cache or an object that gains a name now and then stops growing.
                    named = all(type(name) is str for name in container.keys() - before.keys())
                    if not (named and before.keys() < container.keys() and len(self.met) <= CORRECTIONS):
                        self.lost[key] = container
            elif isinstance(container, list) and isinstance(before, list) and len(container) == len(before):
                for position, (old, new) in enumerate(zip(before, container)):
                    if old is not new:
                        yield container, position, old, new
            elif isinstance(container, list) and len(container) > len(before):
                self.growing[key] = container
            elif container != before:
                self.lost[key] = container

    def enter(self, passes: Size) -> None:
        """Sets the state to the guess."""
        context = current()
        for container, key, guess in self.slots.values():
            if isinstance(container, dict) or key < len(container):
                touch(container)
                container[key] = guess(passes)
        for container, key in self.optional:
            runtime().unsure_keys[id(container), key] = container
            context.blurred += 1
        for storage in self.storages:
            if context.journal is not None:
                context.journal.touch_storage(storage)
            storage.absence = storage.absence or "unknown"
        for container in self.lost.values():
            context.spoil(container, blurred())

    def open_symbols(self) -> set[Symbol]:
        """The unnamed symbols that the guess has put in the state."""
        values = (held[key] for held, key, _ in self.slots.values() if isinstance(held, dict) or key < len(held))
        return {found for value in values for size in _sizes_in(value) for found in symbols_in(size) if not found.name}

    def open_lists(self, trying: bool = False) -> None:
        """During a skipped pass, a list that grows has no known length. `trying` learns nothing from that pass."""
        if not trying:
            self.views.clear()
        for key, items in self.growing.items():
            known = seen(items)
            if isinstance(known, list | OpenList):
                sample = known.sample if isinstance(known, OpenList) else join_all(known)
                count = known._count if isinstance(known, OpenList) else len(known)
                view = OpenList(symbol(None, bounds(count)[0]), sample)
                if not trying:
                    self.views[key], self.added[key] = view, (view._count, (), sample)
                current().spoil(items, view)

    def holds(self, journal: Journal, counter: Expr, starts: Callable[[Any, Any], Any]) -> bool:
        """Compares the state after the symbolic pass with the guess for one more, and corrects the guess."""
        known = set(self.growing), set(self.lost)
        fitting, self.made = True, {*journal.fresh, *journal.born}
        own = self._made_by_the_pass(journal)
        for container, key, old, new in self._changes(journal):
            if old is ABSENT:
                self.arrivals.append((container, key, new))
                if container is not self.scope and journal.containers[id(container)][1]:
                    self.slots[id(container), key] = container, key, lambda _, new=new: new  # type: ignore[misc]
                    self.corrected[id(container), key], fitting = 0, False
                    self.optional.append((container, key))
                continue
            if id(container) in own:
                self.lost[id(container)] = container
                continue
            slot = id(container), key
            expected = self.slots[slot][2](counter + 1) if slot in self.slots else old
            again = self.slots[slot][2](counter + 1) if slot in self.slots else old
            # A list that grows gets its exact length in the end, so no other list may take its place.
            replaced = seen(expected) is not seen(new) and any(seen(expected) is view for view in self.views.values())
            if replaced or not _fits(expected, new, _open_in(expected, again)):
                fitting = False
                weak = slot in self.corrected or slot in self.slots
                self.corrected[slot] = self.corrected.get(slot, 0) + 1
                hopeless = self.corrected[slot] > CORRECTIONS
                self.slots[slot] = (
                    container,
                    key,
                    nothing_known(key) if hopeless else _guess(old, new, starts(container, key), weak),
                )
        for slot, (container, key, _) in list(self.slots.items()):
            # What only the earlier pass changed stays as it is.
            untouched = id(container) not in journal.containers or _same(journal, container, key)
            if untouched and slot not in self.corrected:
                fitting &= _fits(container[key], starts(container, key), lambda _: False) or _is_vague(container[key])
                del self.slots[slot]
        self.storages += [storage for storage, _, _ in journal.storages.values() if storage not in self.storages]
        for key, view in self.views.items():
            before = self.added[key][0]
            growth = None if before is None else view._count - before
            exact = isinstance(growth, int) and 0 <= growth == len(view._appended)
            self.added[key] = (growth if exact else None), view._appended, view.sample
        self.lost |= {key: self.growing.pop(key) for key in own & self.growing.keys()}
        return fitting and known == (set(self.growing), self.lost.keys() - own)

    def _made_by_the_pass(self, journal: Journal) -> set[int]:
        """Containers that no earlier round has changed, once the guess has had time to settle.

        A library's result is not known to be new, and each round would find another. They are given up.
        """
        changed: dict[int, Any] = {key: container for key, (container, _) in journal.containers.items()}
        changed |= {key: held for key, (held, _) in current().spoiled.items()}
        self.met.append(changed)
        return set(changed).difference(*self.met[:-1]) if len(self.met) > CORRECTIONS else set()

    def only_appends(self) -> bool:
        """Whether a pass does nothing but add to a list the like of its last item, a tensor whose values are open."""
        from tensorcli.lang.likeness import alike

        if self.slots or self.storages or self.arrivals or len(self.growing) != 1:
            return False
        ((key, items),) = self.growing.items()
        last = items[-1] if type(seen(items)) is list and key in self.added else None
        is_open = isinstance(last, Tensor) and not last.has_data and (last.recipe is None or last.recipe.cost is None)
        return is_open and alike(list(self.added[key][1]), [last])

    def finish(self, passes: Size, apart: bool) -> None:
        """Sets the state to that after `passes` more passes. `apart` gives each its own handle on what it appends."""
        self.enter(passes)
        for container, name, value in reversed(self.arrivals):
            if name not in container:
                touch(container)
                dict.__setitem__(container, name, value)
        for key, (growth, appended, sample) in self.added.items():
            items = self.growing[key]
            known = seen(items)
            if not isinstance(known, list | OpenList):
                continue
            rewritten = self.views[key]._rewritten if key in self.views else False
            if rewritten or any(isinstance(item, Object) or callable(item) for item in appended):
                current().blurred += 1
            count = known._count if isinstance(known, OpenList) else len(known)
            total = lost_count(bounds(count)[0]) if growth is None else count + growth * passes
            if (
                isinstance(known, list)
                and not rewritten
                and isinstance(passes, int)
                and isinstance(total, int)
                and total < (limits.PLAIN_STEPS // 10 if _is_unknown(appended) else limits.SEQUENCE_LENGTH // 10)
            ):
                touch(known)
                typical = [(self._typical(item), self._is_old(item)) for item in appended]
                known += [item if old else _own(item, apart) for item, old in typical and typical * passes]
            else:
                current().spoil(items, OpenList(total, self._typical(sample)))

    def abandon(self) -> None:
        """With no guess proved, what any pass changed is unknown. A cache that one pass filled keeps its objects."""
        untried = [] if self.met else [(held, key) for held, key in self.begun if not options_of(held[key])]
        for container, key, *_ in (*self.slots.values(), *self.arrivals, *untried):
            self.slots[id(container), key] = container, key, nothing_known(key)
        self.lost |= self.growing
        if not self.met:
            self.lost |= {id(item): item for item in self._not_yet_reached()}
        self.enter(0)

    def _not_yet_reached(self) -> Iterator[object]:
        """The objects that share a list with one that the pass has changed. A later pass may be for each of them."""
        changed = {id(held) for held, *_ in (*self.slots.values(), *self.begun)}
        near = [
            *self.scope.values(),
            *(part for x in self.scope.values() if isinstance(x, Object) for part in vars(x).values()),
        ]
        for held in near:
            items = held.values() if type(held) is dict else held if type(held) in (list, tuple) else ()
            objects = [item for item in items if isinstance(item, Object)]
            if any(id(vars(item)) in changed for item in objects):
                yield from (item for item in objects if id(vars(item)) not in changed)

    def _is_old(self, item: object) -> bool:
        """Whether each pass may add the very same container or object."""
        own = vars(item) if isinstance(item, Object) else item
        return isinstance(own, list | dict | set) and id(own) not in self.made

    def _typical(self, item: Any) -> Any:
        """What stands for `item` of each pass. A write to it or to a part of it means only one of them."""
        typical = item if type(item) is list and self._is_old(item) and _is_plain(item) else _settled(item)
        waiting, many = [typical], runtime().many
        while waiting:
            part = waiting.pop()
            if id(part) in many or (isinstance(part, Object) and self._is_old(part)):
                continue
            if isinstance(part, Tensor | Object | list | dict | set):
                many[id(part)] = part
            holder = part if isinstance(part, list | tuple | dict) or not isinstance(part, Object) else vars(part)
            if isinstance(holder, list | tuple | dict):
                waiting += dict.values(holder) if isinstance(holder, dict) else holder
        return typical


def _is_plain(items: list[object]) -> bool:
    return set(map(type, items)) <= PLAIN_TYPES


def _own(item: Any, apart: bool) -> Any:
    """A later write to one appended item must not reach the others."""
    if type(item) in (list, dict, set):
        return fresh(item.copy())
    if isinstance(item, Tensor) and item.has_data and not item.scalar and is_integer(item.dtype):
        return without_values(item)
    return item.copy() if apart else item


def _is_unknown(items: object) -> bool:
    """Walking many copies of an unknown costs steps, and tells no more than one does."""
    values = list(values_in(items))
    return bool(values) and all(isinstance(value, Unknown) for value in values)


def _same(journal: Journal, container: Any, key: Any) -> bool:
    before: Any = journal.containers[id(container)][1]
    return (key in before if isinstance(before, dict) else key < len(before)) and before[key] is container[key]


def _is_vague(value: object) -> bool:
    return isinstance(value, Unknown) or (isinstance(value, Tensor) and all(isinstance(n, int) for n in value.shape))


def _sizes_in(value: object) -> Iterator[Size]:
    if isinstance(value, Expr):
        yield value
    elif isinstance(value, Tensor | list | tuple):
        for item in value.shape if isinstance(value, Tensor) else value:
            yield from _sizes_in(item)


def _open_in(expected: object, again: object) -> Callable[[Size], bool]:
    """A guess makes a fresh symbol each time for what it leaves open."""
    stable = set(_sizes_in(again))
    return lambda size: isinstance(size, Expr) and size not in stable


def _settled(item: Any) -> Any:
    """One item that stands for many must not claim that they are equal."""
    if isinstance(item, Expr) and any(found.name is None for found in symbols_in(item)):
        return Unknown(REASON, int)
    if isinstance(item, Tensor) and any(isinstance(size, Expr) and repr(size) == "None" for size in item.shape):
        current().blurred += 1
        if any(found.fixed and not found.name for size in item.shape for found in symbols_in(size)):
            return without_values(item, (symbol(None, *bounds(n)) if repr(n) == "None" else n for n in item.shape))
    if isinstance(item, OpenTensor) and isinstance(item.gap, FileDecides) and item.shape is not None:
        return item.resized(_settled(item.at(min(item.cases), item.dtypes[0])).shape)
    if isinstance(item, Tensor) and item.has_data and item.rank and item.dtype.startswith("float"):
        return without_values(item)  # or a write to one would show in all
    if _is_learnt_about(item):
        current().blurred += isinstance(item, Cases)
        return item.derived()
    return with_items(item, [_settled(part) for part in item]) if isinstance(item, list | tuple) else item
