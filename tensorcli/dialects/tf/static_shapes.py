"""TensorFlow's static shapes: what is known of a tensor while its graph is built."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.deferred import is_open as is_open
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.mode import has_dimensions, in_graph_mode
from tensorcli.dialects.tf.open_sizes import none_as_size, note_open_size
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import binary, get_item, listed
from tensorcli.ops.literals import items_of
from tensorcli.ops.reshape import no_negative
from tensorcli.shapes import Expr, Size, equal, product, shape_text, size_text
from tensorcli.values import Object, SparseTensor, Tensor, Unknown, fail, require_equal


def static_sizes(x: Tensor | SparseTensor) -> list[Size | None]:
    return [None if x.node is not None and is_open(size) else size for size in x.shape]


def static_shape(x: Tensor | SparseTensor) -> TensorShape:
    sizes = static_sizes(x)
    if None in sizes:
        note_open_size()
    return shape_of(sizes)


def static_text(size: Size | None) -> str:
    """None is for a size that TensorFlow leaves open, so one that only we do not know is a question mark."""
    return "?" if size is not None and size_text(size) == "None" else size_text(size)


def _absorb(self: Dimension, other: object) -> Any:
    if isinstance(other, Tensor | float):
        none_as_size("arithmetic")
    return self if isinstance(other, int | Expr | Dimension) else NotImplemented


def _undecided(self: object, other: object) -> Any:
    return None


class Dimension(Object):
    """The open size of TensorFlow 1. A known size is a plain integer, which also has `.value`."""

    value = None

    def __new__(cls, value: object = None) -> Any:
        size = _dimension(value)
        return super().__new__(cls) if size is None else size

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _absorb
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _undecided
    __hash__ = Object.__hash__

    def __index__(self) -> int:
        none_as_size("this")

    def __bool__(self) -> bool:
        return False

    def is_compatible_with(self, other: object) -> bool:
        return True

    def __str__(self) -> str:
        return "?"

    def __repr__(self) -> str:
        return "Dimension(None)"


def _dimension(value: object) -> Size | None:
    if value is None or isinstance(value, Dimension):
        return None
    size = to_size(POLICY, value, "a size")
    no_negative([size], "a size")
    return size


def partial_shape(value: object) -> list[Size | None] | None:
    """Sizes in which None is open, or None itself for an open rank."""
    if isinstance(value, TensorShape):
        return value._sizes
    if isinstance(value, Unknown) and value.kind is None:
        raise value.blocks()
    if value is None:
        return None
    many = items_of(value) is not None or (isinstance(value, Tensor) and value.rank)
    return [_dimension(item) for item in (listed(value) if many else [value])]


def shape_of(sizes: Sequence[Size | None] | None) -> TensorShape:
    shape = object.__new__(TensorShape)
    shape.__dict__["_sizes"] = None if sizes is None else list(sizes)
    return shape


class TensorShape(Object):
    """`tf.TensorShape`."""

    _sizes: list[Size | None] | None

    def __init__(self, dims: object) -> None:
        self._sizes = partial_shape(dims)

    def _listed(self) -> list[Size | None] | None:
        return self._sizes

    def _item(self, size: Size | None) -> object:
        return Dimension() if size is None and has_dimensions() else size

    @property
    def rank(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    ndims = rank

    @property
    def dims(self) -> list[object] | None:
        return None if self._sizes is None else [Dimension(size) for size in self._sizes]

    def as_list(self) -> list[Size | None]:
        if self._sizes is None:
            fail("static-size", "even the rank of this shape is open, so it has no sizes", raises="ValueError")
        return list(self._sizes)

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __iter__(self) -> Iterator[object]:
        return iter([self._item(size) for size in self.as_list()])

    def __getitem__(self, key: object) -> object:
        if self._sizes is None:
            return self if isinstance(key, slice) else self._item(None)
        if isinstance(key, int) and not -len(self._sizes) <= key < len(self._sizes):
            message = f"there is no axis {key}: the shape {shape_text(self._sizes)} has {len(self._sizes)}"
            fail("index-range", message, raises="IndexError")
        found = get_item(tuple(self._sizes), key)
        return shape_of(found) if isinstance(found, tuple) else self._item(found)

    def is_fully_defined(self) -> bool:
        return self._sizes is not None and None not in self._sizes

    def num_elements(self) -> Size | None:
        return product(size for size in self.as_list() if size is not None) if self.is_fully_defined() else None

    def concatenate(self, other: object) -> TensorShape:
        sizes = partial_shape(other)
        return shape_of(None if sizes is None or self._sizes is None else self._sizes + sizes)

    __add__ = concatenate

    def __radd__(self, other: object) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def is_compatible_with(self, other: object) -> bool:
        mine, theirs = self._sizes, partial_shape(other)
        if mine is None or theirs is None:
            return True
        return len(mine) == len(theirs) and all(
            a is None or b is None or equal(a, b) is not False for a, b in zip(mine, theirs)
        )

    def merge_with(self, other: object) -> TensorShape:
        mine, theirs = self._sizes, partial_shape(other)
        if mine is None or theirs is None:
            return shape_of(theirs if mine is None else mine)
        if not self.is_compatible_with(other):
            pairs = [Clash(a, b) for a, b in zip(mine, theirs) if a is not None and b is not None and a != b]
            message = f"the shapes {shape_text(mine)} and {shape_text(theirs)} are not compatible"
            fail(
                "shape-mismatch",
                message,
                clash=pairs[0] if pairs and len(mine) == len(theirs) else None,
                raises="ValueError",
            )
        return shape_of([b if a is None else a if b is None else require_equal(a, b) for a, b in zip(mine, theirs)])

    def assert_is_compatible_with(self, other: object) -> None:
        self.merge_with(other)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            fail("static-size", f"the shape {self} is not fully defined", raises="ValueError")

    def _require_rank(self, rank: int, fits: Callable[[int], bool], words: str) -> TensorShape:
        if self._sizes is not None and not fits(len(self._sizes)):
            fail("rank", f"the shape {shape_text(self._sizes)} must have {words}{rank} axes", raises="ValueError")
        return self

    def with_rank(self, rank: int) -> TensorShape:
        return self._require_rank(rank, lambda own: own == rank, "").merge_with([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        return self._require_rank(rank, lambda own: own >= rank, "at least ")

    def with_rank_at_most(self, rank: int) -> TensorShape:
        return self._require_rank(rank, lambda own: own <= rank, "at most ")

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def __eq__(self, other: object) -> Any:
        if other is None or isinstance(other, str | float):
            return other is None and self._sizes is None
        return binary("eq", self._sizes, partial_shape(other))

    def __ne__(self, other: object) -> Any:
        same = self.__eq__(other)
        return not same if isinstance(same, bool) else same

    def __hash__(self) -> int:
        return hash(tuple(self._sizes or ()))

    def __str__(self) -> str:
        if self._sizes is None:
            return "<unknown>"
        texts = ["?" if size is None and in_graph_mode() else static_text(size) for size in self._sizes]
        return f"({', '.join(texts)}{',' * (len(texts) == 1)})"

    def __repr__(self) -> str:
        return f"TensorShape({'None' if self._sizes is None else shape_text(self._sizes)})"
