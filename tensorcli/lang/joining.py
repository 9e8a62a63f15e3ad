"""Joining: what is known of a value that is one of several."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain
from types import MethodType
from typing import Any

from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.shapes import Expr, Shape, Size, bounds, symbol
from tensorcli.values import Indexed, Object, OpenList, Tensor, Unknown, absent, current, touch
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import with_items
from tensorcli.values.data_sizes import lost_count, widened
from tensorcli.values.journal import restore
from tensorcli.values.modules import Module
from tensorcli.values.objects import Tail
from tensorcli.values.open_tensor import Choice, OpenTensor, blank, open_tensor
from tensorcli.values.tensor import Storage
from tensorcli.values.unknown import Gap

REASON = "it depends on a branch or a loop that data decides"
_MUTABLE = (list, dict, set, Object, Builtin)  # a function may write too
_SEQUENCES = (list, tuple, dict, Indexed)


def scalar_kind(value: object) -> type | None:
    """bool, int, float or str, for a value that is one."""
    if isinstance(value, Unknown):
        return value.kind
    if isinstance(value, Expr):
        return int
    return next((kind for kind in (bool, int, float, str) if isinstance(value, kind)), None)


class Table(Unknown):
    """A dict whose keys are not known, with the values of `parts`. Of those only their one type, `holds`, is kept."""

    def __init__(self, *parts: Table | dict[Any, Any]) -> None:
        super().__init__("the keys of this dict depend on data")
        kinds: set[type | None] = set()
        for part in parts:
            kinds.update([part.holds] if isinstance(part, Table) else map(scalar_kind, dict.values(part)))
        self.holds: type | None = kinds.pop() if len(kinds) == 1 else None

    def admit(self, value: object) -> None:
        if self.holds is not None and scalar_kind(value) is not self.holds:
            touch(self.__dict__)
            self.holds = None


class OneOf(Unknown):
    """One of a few objects or functions, or else None or one value. Each use is followed for each of `options`."""

    MOST = 3

    def __init__(self, options: Sequence[object]) -> None:
        super().__init__(REASON)
        self.options = options

    def can_open(self) -> bool:
        return False


def options_of(value: object) -> Sequence[object]:
    """The objects or functions that `value` may be; none if it may be anything else."""
    if isinstance(value, OneOf):
        return [] if may_be_none(value) else value.options
    return [value] if isinstance(value, Object | Builtin | MethodType) and not isinstance(value, _SEQUENCES) else []


def may_be_none(value: object) -> bool:
    return value is None or (isinstance(value, OneOf) and value.options[0] is None)


def present(value: Any) -> Any:
    """`value`, given that it is not None."""
    return value.options[1] if isinstance(value, OneOf) and may_be_none(value) else value


def open_key(mapping: dict[Any, Any], value: object) -> None:
    """`value` is put in `mapping` under a key that is not known."""
    known = seen(mapping)
    if isinstance(known, Table):
        known.admit(value)
    elif known is mapping:
        current().blurred += 1
        spoil_entries(mapping, Table(mapping, {None: value}))


def spoil_entries(mapping: dict[Any, Any], known: Unknown) -> None:
    """Any entry of `mapping` may have been set. If it is a module's `globals()`, so may any setting there."""
    scope = runtime().scopes.get(id(mapping))
    if scope is None:
        current().spoil(mapping, known)
        return
    scope.wildcard = known.derived()
    for name, value in list(mapping.items()):
        if not name.startswith("__") and (value is None or scalar_kind(value) or type(value) in (list, tuple, dict)):
            scope.store(name, known.derived(scalar_kind(value)))


def join_sizes(left: Size, right: Size) -> Size:
    if left == right:
        return left
    (left_low, left_high), (right_low, right_high) = bounds(left), bounds(right)
    low, high = min(left_low, right_low), max(left_high, right_high)
    return symbol(None, low, high) if runtime().by_machine else widened(low, high, left, right)


def without_values(tensor: Tensor, shape: Iterable[Size] | None = None) -> Tensor:
    """A tensor like this one, whose values are not known."""
    twin: Tensor = tensor.copy()
    twin.shape = tensor.shape if shape is None else tuple(shape)
    twin.storage = absent((), tensor.dtype).storage
    twin.array = twin.symbols = twin.literal = twin.as_size = twin.drawn_below = None
    if twin.shape != tensor.shape:
        twin.strides = None
    return twin


def blurred() -> Unknown:
    current().blurred += 1
    return Unknown(REASON)


def count_of_unknown(value: Unknown) -> Size:
    """An unknown as a size, or its length. What a join has lost is doubted, and what data gives is not."""
    return lost_count() if value.gap.reason == REASON else symbol(low=0)


def vague(value: object) -> Any:
    """A value of the same form, of which only the shapes are known."""
    if isinstance(value, Tensor) and value.node is None:
        return without_values(value)
    if isinstance(value, list | tuple) and len(value) <= 256:
        return with_items(value, list(map(vague, value)))
    if type(value) is dict and len(value) <= 256:
        return {key: vague(item) for key, item in value.items()}
    return value if value is None or isinstance(value, Unknown) else blurred().derived(scalar_kind(value))


def join(left: object, right: object, depth: int = 6) -> Any:
    left, right = seen(left), seen(right)
    if left is right:
        return left
    joined = _join_distinct(left, right, depth)
    if any(isinstance(side, (*_MUTABLE, OneOf)) for side in (left, right)) or isinstance(joined, Table):
        runtime().aliases[id(joined)] = joined, left, right
    return joined


def one_of(items: Iterable[object], unknown: Unknown) -> Unknown:
    """`unknown` may be any of `items`, so a write through it may change any."""
    if mutable := [item for item in items if isinstance(item, _MUTABLE)]:
        runtime().aliases[id(unknown)] = unknown, *mutable
    return unknown


def originals(value: object) -> list[object]:
    """The lists, dicts and objects that a join may really be."""
    aliases = runtime().aliases
    found: dict[int, object] = {}
    waiting = [value]
    while waiting:
        sides = [side for side in aliases.get(id(waiting.pop()), ())[1:] if id(side) not in found]
        found.update((id(side), side) for side in sides)
        waiting += sides
    return [side for side in found.values() if isinstance(side, _MUTABLE) and side is not value]


def spoil_aliases(container: object, by_method: bool = False) -> None:
    """Call before a write. If `container` is a join, any of its containers may change, or `by_method` its objects."""
    if not by_method and id(container) in runtime().many and isinstance(container, list | dict | set | OpenList):
        current().spoil(container, blurred())
    if id(container) in runtime().aliases and not (by_method and isinstance(container, OneOf)):
        for original in originals(container):
            changes = isinstance(original, Object if by_method else (list, dict, set, OpenList))
            if changes and seen(original) is original:
                current().spoil(original, Unknown(REASON))


def _join_distinct(left: Any, right: Any, depth: int) -> Any:
    current().spend()
    if isinstance(left, Tail) and (len(left) != len(right) or not depth):
        return Tail()
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        return _join_tensors(left, right)
    kinds = {scalar_kind(left), scalar_kind(right)}
    if None not in kinds:
        if len(kinds) == 1 and not isinstance(left, Unknown) and left == right:
            return left
        if kinds == {int} and isinstance(left, int | Expr) and isinstance(right, int | Expr):
            return join_sizes(left, right)
        if len(kinds) == 1 or str not in kinds:
            return Unknown(REASON, kinds.pop() if len(kinds) == 1 else float if float in kinds else int)
    if str not in kinds and all(scalar_kind(side) or _is_scalar_tensor(side) for side in (left, right)):
        return _some_number(left, right)
    if depth and isinstance(left, list | tuple) and type(left) is type(right) and len(left) == len(right):
        return with_items(left, fresh(_join_items(left, right, depth - 1)))
    if depth and isinstance(left, list | OpenList) and isinstance(right, list | OpenList):
        return open_list(left, right)
    if depth and isinstance(left, dict) and isinstance(right, dict) and left.keys() == right.keys():
        items: Any = fresh({key: join(item, right[key], depth - 1) for key, item in left.items()})
        if not isinstance(left, Object) or type(left) is not type(right):
            return items
        twin = dict.__new__(type(left))  # its class may give the items as attributes
        twin.__dict__.update({name: join(part, vars(right).get(name, part), 1) for name, part in vars(left).items()})
        dict.update(twin, items)
        return twin
    if isinstance(left, Table | dict) and isinstance(right, Table | dict):
        current().blurred += 1
        return fresh(Table(left, right))
    if may_be_none(left) or may_be_none(right):
        return _optional(join_all(present(side) for side in (left, right) if side is not None))
    if options_of(left) and options_of(right):
        options = list({id(option): option for option in (*options_of(left), *options_of(right))}.values())
        current().blurred += 1
        return OneOf(options) if len(options) <= OneOf.MOST else Unknown(REASON)
    if isinstance(left, OpenTensor) and left.is_like(right):
        return left
    shapes = [side.shape for side in (left, right) if isinstance(side, Unknown) and side.shape is not None]
    shape = tuple(map(join_sizes, *shapes)) if shapes[1:] and len(shapes[0]) == len(shapes[1]) else None
    if shape is not None and isinstance(left, OpenTensor) and left.holds(right):
        return left.resized(shape)
    if isinstance(left, OpenTensor) or isinstance(right, OpenTensor):
        current().blurred += 1
    if shape is not None and type(left) is type(right):
        return left.derived(shape=shape)
    if _has_cases(left) and _has_cases(right) and left.dialect is right.dialect:
        return _one_of_ranks(left, right)
    for side in (left, right):
        if isinstance(side, Unknown) and side.kind is None:
            if any(isinstance(other, Module) and other.framework for other in (left, right)):
                side.report()  # every op through this name would go unchecked
            return side.derived()
    return blurred()


def _optional(value: object) -> Unknown:
    current().blurred += 1
    if isinstance(value, Unknown) and not isinstance(value, OneOf) and value.kind is None:
        return value.derived()
    return OneOf([None, value])


def _join_items(left: Sequence[Any], right: Sequence[Any], depth: int = 6) -> list[Any]:
    current().spend(len(left) // 32)
    return [a if a is b else join(a, b, depth) for a, b in zip(left, right)]


def _is_scalar_tensor(value: object) -> bool:
    return isinstance(value, Tensor) and not value.shape and value.node is None


def _some_number(*sides: object) -> Unknown:
    whole = ("int" in side.dtype if isinstance(side, Tensor) else scalar_kind(side) is int for side in sides)
    return Unknown(REASON, int if all(whole) else float)


def _join_tensors(left: Tensor, right: Tensor) -> object:
    if left.node is not None or right.node is not None or left.dialect is not right.dialect:
        return blurred()
    if left.rank != right.rank or left.dtype != right.dtype:
        return _some_number(left, right) if not left.shape and not right.shape else _one_of_ranks(left, right)
    if left.shape != right.shape:
        current().blurred += 1
    joined = without_values(left, map(join_sizes, left.shape, right.shape))
    if left.draws != right.draws:
        joined.draws = None
    return joined


def _has_cases(value: object) -> bool:
    if isinstance(value, OpenTensor):
        return value.node is None and not value.per_run
    return isinstance(value, Tensor) and value.node is None


def _one_of_ranks(*sides: Tensor | OpenTensor) -> object:
    """An open tensor with the ranks and the dtypes of `sides`."""
    current().blurred += 1
    for side in sides:
        if isinstance(side, OpenTensor) and side.choice.beyond in side.possible():
            kinds = (each.dtypes if isinstance(each, OpenTensor) else [each.dtype] for each in sides)
            side.report()  # what is learnt of the join says nothing of the data
            return open_tensor(side.gap, side.dialect, [*dict.fromkeys(chain(*kinds))])
    shapes: dict[int, Shape] = {}
    dtypes: list[str] = []
    for side in sides:
        dtypes += side.dtypes if isinstance(side, OpenTensor) else [side.dtype]
        for case in [side.cases[key] for key in side.possible()] if isinstance(side, OpenTensor) else [side]:
            shapes[case.rank] = tuple(map(join_sizes, shapes.get(case.rank, case.shape), case.shape))
    gap = Gap(REASON, False)
    gap.all_occur = True
    cases = {rank: blank(shape, dtypes[0], sides[0].dialect) for rank, shape in shapes.items()}
    return OpenTensor(gap, Choice([*cases]), cases, [*dict.fromkeys(dtypes)])


def join_all(items: Iterable[object]) -> Any:
    given = list(items)
    current().spend(len(given) // 32)
    distinct = list(dict(zip(map(id, given), given)).values())
    if distinct and all(isinstance(item, int) and not isinstance(item, bool) for item in distinct):
        numbers: list[Any] = distinct
        return join_sizes(min(numbers), max(numbers))
    return reduce(join, distinct) if distinct else Unknown("the list may be empty")


def open_list(*lists: list[Any] | OpenList) -> OpenList:
    """A list that is one of `lists`."""
    counts = list(map(_count, lists))
    samples = [item for items in lists for item in (items if isinstance(items, list) else [items.sample])]
    count = reduce(join_sizes, counts)
    return OpenList(count if count in counts else lost_count(*bounds(count)), join_all(samples))


def append_to_one(joined: list[Any] | OpenList, item: object, /) -> None:
    """`joined` is one of several lists, as `groups[label]` is, so each of those may now have `item` too."""
    for items in map(seen, (joined, *originals(joined))):
        if not isinstance(items, list | OpenList):
            continue
        current().spend(2)
        grown = open_list(items, OpenList(_count(items) + 1, item))
        if isinstance(items, list):
            current().spoil(items, grown)
        else:
            items._count, items.sample, items._appended, items._rewritten = grown._count, grown.sample, Tail(), True
    current().blurred += 1


def _count(items: list[Any] | OpenList) -> Size:
    return len(items) if isinstance(items, list) else items._count


def may_lack(mapping: dict[Any, Any], key: object) -> bool:
    """Whether only one way through a branch on unknown data has left `key` in `mapping`."""
    return (id(mapping), key) in runtime().unsure_keys


class Lacking(Unknown):
    """Whether `mapping` has `key`, which it may lack. If `negated`, whether it has not."""

    def __init__(self, mapping: dict[Any, Any], key: object, negated: bool = False) -> None:
        super().__init__(REASON, bool)
        self.mapping, self.key, self.negated = mapping, key, negated


def settle_key(mapping: dict[Any, Any], key: object) -> None:
    """From here on, whether `mapping` has `key` is known."""
    unsure, entry = runtime().unsure_keys, (id(mapping), key)
    if unsure.pop(entry, None) is not None:
        current().on_undo(entry, lambda: unsure.update({entry: mapping}))


def _join_spoiled(left: tuple[Any, Any], right: tuple[Any, Any]) -> tuple[Any, Any]:
    return left[0], join(left[1], right[1])


def _join_extras(left: dict[str, object], right: dict[str, object]) -> dict[str, object]:
    """The attributes that were set on a tensor are joined one by one, as an object's are."""
    return left | right | {name: join(left[name], right[name]) for name in left.keys() & right.keys()}


def merge_into(container: Any, left: Any, right: Any) -> None:
    """Makes `container` hold what is known when it holds either `left` or `right`."""
    context = current()
    if context.journal is not None:
        context.journal.touch(container)
    if isinstance(container, dict):
        merged = {**right, **left}
        if not len(merged) == len(left) == len(right):
            runtime().unsure_keys.update(((id(container), key), container) for key in left.keys() ^ right.keys())
        for key in left.keys() & right.keys():
            if key == "extras" and left[key] is not right[key] and isinstance(left.get("storage"), Storage):
                merged[key] = _join_extras(left[key] or {}, right[key] or {})
            elif left[key] is not right[key]:
                merged[key] = (_join_spoiled if container is context.spoiled else join)(left[key], right[key])
        restore(container, merged)
    elif isinstance(container, set):
        container.update(left, right)
        if left != right:
            context.spoil(container, blurred())
    elif len(left) == len(right):
        restore(container, _join_items(left, right))
    else:
        restore(container, max(left, right, key=len))
        context.spoil(container, open_list(left, right))
