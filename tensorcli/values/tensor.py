"""Dense and sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from tensorcli.shapes import Shape, Size, Step, less, product, shape_text
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import dtypes
from tensorcli.values.context import current
from tensorcli.values.dtypes import DType
from tensorcli.values.lazy import Array
from tensorcli.values.unknown import Value

if TYPE_CHECKING:
    from tensorcli.values.dialect import Dialect
    from tensorcli.values.recipes import Recipe

_stamps = count()


class Storage:
    """The memory that a tensor and its views share.

    `absence` says why there are no values: "memory" or "work" (over that budget), "symbolic", "placeholder",
    "random", "shapes-only" or "unknown".
    """

    __slots__ = ("_owner", "absence", "array", "base", "read_only", "stamp", "writes")

    def __init__(self, array: Array | None, absence: str | None = None) -> None:
        self.array = array
        self.absence = absence
        self.base: Tensor | None = None  # what a write also changes, though no array is shared with it
        self.stamp = next(_stamps)  # stands for the contents, known or not
        self.writes = 0
        self.read_only = False  # an array with values says so itself
        self._owner = current()
        if array is not None:
            self._owner.live_bytes += array.nbytes

    def changed(self) -> None:
        self.stamp = next(_stamps)
        self.writes += 1

    def __del__(self) -> None:
        if self.array is not None:
            self._owner.live_bytes -= self.array.nbytes


class Draws(NamedTuple):
    """Absent integers that are `count` uniform draws from `low` to `high`, both included, as labels often are."""

    low: Size
    high: Size
    count_drawn: Size


class TableDraws(Draws):
    """The range of a whole table, which need not be that of one of its columns."""


def draws_in_part(x: Tensor, shape: Shape) -> Draws | None:
    """What is known of the values in a part of `x` that has `shape`."""
    if isinstance(x.draws, TableDraws) and less(product(shape), x.count) is not False:
        # A sequence of tokens less its first or last one is still much like the whole.
        shifted = len(shape) == x.rank and shape[:-1] == x.shape[:-1] and shape[-1] == x.shape[-1] - 1
        return x.draws if shifted and less(8, shape[-1]) else None
    return x.draws


class Tensor(Value):
    """Make one with `build`, `view`, `absent` or `from_array`."""

    strides: Shape | None = None  # in elements; None is row-major and contiguous
    viewed: Tensor | None = None  # for a view: the tensor that first had its storage
    step: Step | None = None
    literal: Any = None  # the Python number or list that this stands for, whose dtype may yield to another's
    symbols: Array | None = None  # for a small integer tensor made from sizes: an object array of them
    _drawn: tuple[Draws | None, int] = None, 0
    recipe: Recipe | None = None
    true_count: Size | None = None  # for a mask without values: the symbol for how many it picks
    as_size: Size | None = None  # for the sum of such a mask: that symbol
    drawn_below: float | None = None  # for absent floats that are drawn evenly from 0 up to this
    make_view: Callable[[], Array]  # for a view of a constant that has not been computed
    scalar = False  # a NumPy scalar, not a 0-d array
    extras: dict[str, object] | None = None  # attributes that were set on it, such as requires_grad

    def __init__(self, shape: Shape, dtype: DType, storage: Storage, array: Array | None = None) -> None:
        self.dialect: Dialect = current().dialect
        self.shape = shape
        self.dtype = dtype
        self.storage = storage
        self.array = array

    @property
    def draws(self) -> Draws | None:
        """They hold until it or an alias is written to."""
        draws, writes = self._drawn
        return draws if draws is not None and self.storage.writes <= writes else None

    @draws.setter
    def draws(self, draws: Draws | None) -> None:
        self._drawn = draws, self.storage.writes

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> Size:
        return product(self.shape)

    @property
    def has_data(self) -> bool:
        return self.storage.absence is None

    @property
    def data(self) -> Array | None:
        if self.storage.absence is not None:
            return None
        if self.array is None:  # numbers and constants wait, so that `x * 2` on absent values never loads NumPy
            held = self.storage.array
            self.array = dtypes.stored(self.literal, self.dtype) if held is None else held
        return self.array

    @cached_property
    def array(self) -> Array | None:
        """Only a view that waits lacks one of its own."""
        return self.make_view()

    def __repr__(self) -> str:
        return f"{self.dtype}{shape_text(self.shape)}"


class SparseTensor(Value):
    """`indices` is int64[entries, rank] and `values` is [entries]; either may lack data."""

    step: Step | None = None
    extras: dict[str, object] | None = None

    def __init__(self, indices: Tensor, values: Tensor, shape: Shape) -> None:
        self.dialect: Dialect = current().dialect
        self.indices = indices
        self.values = values
        self.shape = shape

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __repr__(self) -> str:
        return f"sparse {self.dtype}{shape_text(self.shape)}"
