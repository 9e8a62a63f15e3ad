"""Open tensors: data whose rank or dtype is not known, kept as one ordinary tensor for each rank that it may have.

Which case is the real one is a symbol in the store of constraints. So whatever a branch, an early return or an undo
does to the store, it also does to what has been learnt of the data.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from tensorcli.shapes import Shape, Size, shape_text, size_json
from tensorcli.shapes.algebra import open_size
from tensorcli.shapes.relations import Constraint, Relation
from tensorcli.shapes.shape import OpenShape
from tensorcli.values import disk
from tensorcli.values.assuming import adding, keep, simplify
from tensorcli.values.context import current
from tensorcli.values.dialect import Dialect
from tensorcli.values.dtypes import DType
from tensorcli.values.tensor import Storage, Tensor
from tensorcli.values.unknown import Gap, Unknown, resolved

if TYPE_CHECKING:
    from tensorcli.shapes.constraints import Constraints

RANKS = (2, 3, 4, 1, 5, 0, 6)  # the likeliest first, since its failure is the one shown; the last stands for any more
DTYPES = ("float32", "int64", "bool", "float64", "uint8", "int32", "float16", "complex64", "complex128")
MAY_BE_WORDS = "the table holds text, which may not be numbers"


class Trying:
    """The trials of cases in a run."""

    def __init__(self) -> None:
        self.depth = 0  # how many are in progress
        self.steps = 0  # what they have cost
        self.places: dict[object, int] = {}  # what those of each operation have
        current().at_end.append(lambda: vars(self).update(steps=0, places={}))

    def spend(self, steps: int) -> None:
        self.steps += steps
        current().spend(steps)


class FileDecides(Gap):
    """A file decides the dtype, so the listed ones are only the likely ones. With `text`, not all cells are numbers."""

    def __init__(self, text: bool) -> None:
        super().__init__("the data is not read, so its dtype is not known", False)
        self.text = text


class Choice:
    """Which case is the real one, for all that is computed from one piece of data.

    The case `beyond` also stands for every higher rank, which is not tried.
    """

    def __init__(self, keys: Sequence[int], beyond: int | None = None) -> None:
        self.keys, self.beyond = keys, beyond
        self.which: Size = open_size(min(keys), max(keys)) if keys[1:] else keys[0]
        self._possible: tuple[object, Sequence[int]] = None, keys
        self.stores: dict[int, tuple[object, Constraints | None]] = {}  # a store of the run, and it in each case

    def possible(self) -> Sequence[int]:
        store = current().constraints
        if store is None or isinstance(self.which, int):
            return self.keys
        if self._possible[0] is not store:
            self._possible = store, [key for key in self.keys if store.decide(self.which, "==", key) is not False]
        return self._possible[1]

    def store_in(self, key: int, store: Constraints | None) -> Constraints | None:
        """`store`, given that this case is the real one; None if it cannot be."""
        if key not in self.stores or self.stores[key][0] is not store:
            self.stores[key] = store, adding(store, Constraint((Relation(self.which, "==", key),)))
        return self.stores[key][1]

    def unless(self, key: int, *options: Relation) -> bool:
        """Keeps that this case is not the real one, or else one of `options` holds. False for a contradiction."""
        return keep(Constraint((Relation(self.which, "!=", key), *options)))


class Cases(Unknown):
    """One value for each case of `choice`, such as the shape of an open tensor."""

    def __init__(self, gap: Gap, choice: Choice, cases: Mapping[int, Any]) -> None:
        super().__init__(gap)
        self.choice, self.cases = choice, cases
        self._settled: dict[int, object] = {}

    def possible(self) -> list[int]:
        return [key for key in self.choice.possible() if key in self.cases]

    def learnt(self) -> object:
        if self.node is not None:  # it must stay the output of its node
            return self
        if (known := super().learnt()) is not self:
            return known
        keys = self.possible()
        if len(keys) != 1 or (keys[0] == self.choice.beyond and not current().state(Trying).depth):
            return self
        if keys[0] not in self._settled:
            self._settled[keys[0]] = self._only(keys[0])
        return self._settled[keys[0]]

    def _only(self, key: int) -> object:
        return self.cases[key]


class OpenTensor(Cases):
    """A tensor that is one of `cases`, with one of `dtypes`. `shape` is set if there is one case."""

    extras: dict[str, object] | None = None
    sparse = False
    per_run = False  # each run of a graph may give it another rank
    in_graph: Callable[[OpenTensor, str], object]  # gives the attributes of such a one
    has_words = False  # it is a whole table, of which a column is text

    def __init__(self, gap: Gap, choice: Choice, cases: Mapping[int, Tensor], dtypes: Sequence[DType]) -> None:
        super().__init__(gap, choice, cases)
        first = next(iter(cases.values()))
        self.dialect, self.step, self.dtypes = first.dialect, first.step, dtypes
        self.dtype = None if dtypes[1:] else dtypes[0]
        self.shape = first.shape if len(cases) == 1 and choice.beyond not in cases else None

    def at(self, key: int, dtype: DType) -> Tensor:
        tensor: Tensor = self.cases[key].copy()
        tensor.dtype = dtype
        return tensor

    def resized(self, shape: Shape) -> object:
        """The same kind of data in another shape."""
        return open_tensor(self.gap, self.dialect, self.dtypes, shape)

    def _only(self, key: int) -> object:
        if self.dtype is not None:
            return self.at(key, self.dtype)
        return self if len(self.cases) == 1 else OpenTensor(self.gap, Choice([0]), {0: self.cases[key]}, self.dtypes)

    def holds(self, other: object) -> TypeGuard[OpenTensor]:
        """Whether `other` is an open tensor of this library, with no other dtype."""
        return isinstance(other, OpenTensor) and other.dialect is self.dialect and {*other.dtypes} <= {*self.dtypes}

    def is_like(self, other: object) -> bool:
        """Whether `other` also has this shape in each case."""
        if not self.holds(other):
            return False
        if self.shape is not None and self.shape == other.shape:
            return True
        alike = (key in self.cases and self.cases[key].shape == other.cases[key].shape for key in other.possible())
        return other.choice is self.choice and all(alike)

    def detached(self) -> OpenTensor:
        """With what is known by now in its own sizes, so that it can be shown after the run."""
        if self.per_run:
            return self
        store, cases = current().constraints, {}
        for key in self.possible():
            if (case := self.choice.store_in(key, store)) is not None:
                cases[key] = tensor = self.cases[key].copy()
                tensor.shape = tuple(map(case.simplify, tensor.shape))
        return OpenTensor(self.gap, Choice([*cases], self.choice.beyond), cases, self.dtypes) if cases else self

    def open_shape(self) -> OpenShape:
        """The leading and trailing sizes that all its cases share."""
        if self.per_run:
            return [...]
        shapes = [case.shape for case in self.detached().cases.values()]
        if len(set(map(len, shapes))) == 1 and self.choice.beyond not in self.possible():
            return [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes)]
        last = _shared([shape[::-1] for shape in shapes])[::-1]
        return [*_shared([shape[: len(shape) - len(last)] for shape in shapes]), ..., *last]

    def __repr__(self) -> str:
        return f"{'sparse ' * self.sparse}{self.dtype or '?'}{shape_text(self.open_shape())}"


def is_unranked(value: object) -> TypeGuard[OpenTensor]:
    """Whether it is a graph's tensor whose rank the graph does not know. Its dialect records what is done with it."""
    return isinstance(value, OpenTensor) and value.per_run and value.node is not None


def type_of(value: object) -> tuple[DType | None, OpenShape | None]:
    """The dtype and the shape of any value, as far as they are known."""
    shape = value.open_shape() if isinstance(value, OpenTensor) else getattr(value, "shape", None)
    return getattr(value, "dtype", None), shape


class ShapeOf(Unknown):
    """The `shape` of an unknown, which may be any library's tensor, or a table."""

    def __init__(self, owner: Unknown) -> None:
        super().__init__(owner.gap)
        self.owner = owner

    def unpacked(self, rank: int) -> list[Size]:
        known = self.owner.copy()
        known.lessons, known.measured = (), tuple(open_size() for _ in range(rank))
        teach(self.owner, known)
        return list(known.measured)

    def after(self, sizes: Shape) -> Cases:
        """`sizes + self`, for each rank that it may have."""
        self.report()
        ranks = [rank for rank in RANKS if rank < RANKS[-1] - 1]
        axes = tuple(open_size() for _ in ranks)
        return Cases(self.gap, Choice(ranks, max(ranks)), {rank: sizes + axes[:rank] for rank in ranks})


def _shared(shapes: list[Shape]) -> list[Size | None]:
    """The sizes with which all of `shapes` begin, up to the last that is known."""
    sizes = [column[0] if len(set(column)) == 1 else None for column in zip(*shapes)]
    while sizes and size_json(sizes[-1]) is None:
        sizes.pop()
    return sizes


def blank(shape: Sequence[Size], dtype: DType, dialect: Dialect) -> Tensor:
    tensor = Tensor(tuple(map(simplify, shape)), dtype, Storage(None, "unknown"))
    tensor.dialect = dialect
    return tensor


def open_tensor(
    reason: str | Gap,
    dialect: Dialect,
    dtypes: Sequence[DType] | None = None,
    shape: Shape | None = None,
    choice: Choice | None = None,
) -> Any:
    """A tensor of one of `dtypes` and of `shape`, or of any. Tensors that are given one `choice` have one rank."""
    dtypes = dtypes or (*DTYPES, *["bfloat16"] * (not dialect.traits.plain_arrays))
    choice = (choice or any_rank()) if shape is None else Choice([0])
    axes = [open_size() for _ in range(max(choice.keys))]
    cases = {key: blank(shape or axes[:key], dtypes[0], dialect) for key in choice.keys}
    return OpenTensor(Gap(reason, False) if isinstance(reason, str) else reason, choice, cases, dtypes).learnt()


def rest_on(file: object, data: Tensor | OpenTensor) -> None:
    """The summary will say what `data`, from a file that is not read, has had to be like."""

    def conclude() -> None:
        known = resolved(data)
        text = repr(blank(known.shape, known.dtype, known.dialect) if isinstance(known, Tensor) else known)
        disk.assume(file, "holds " + ("an array that fits" if text == "?[...]" else text.removeprefix("?")))

    if not current().muted:
        current().at_end.append(conclude)


def any_rank() -> Choice:
    return Choice(RANKS, RANKS[-1])


def teach(value: Unknown, known: object) -> None:
    """On this path through the program, every name for `value` now sees `known`."""
    taken = open_size(0, 1)
    keep(Constraint((Relation(taken, "==", 1),)))
    value.lessons = (*value.lessons[-3:], (taken.symbol, known))
