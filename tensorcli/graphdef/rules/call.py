"""What a rule sees of a node, and the few forms that most rules take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, TypeAlias

from tensorcli.binding.convert import sizes_in
from tensorcli.binding.registry import library
from tensorcli.graphdef.edges import Contents, Edge, open_sizes, opened, rule_dtype
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.queries import merged
from tensorcli.shapes import Shape, Size, all_known, symbol, symbols_in
from tensorcli.values import Tensor, absent, limits, unsupported

# A tensor, a shape, None for an open rank, an edge that is passed on, or what a new handle holds.
Output: TypeAlias = Tensor | Shape | Edge | Contents | None
Outputs: TypeAlias = Output | list[Any]
Rule: TypeAlias = Callable[["Call"], Outputs]


class Open(Exception):
    """The graph does not decide the rank of this node's outputs: only what is fed does."""


class Call:
    def __init__(self, op: str, attrs: dict[str, Any], inputs: list[Edge], dtypes: list[str], producer: int) -> None:
        self.op = op
        self.attrs = attrs
        self.inputs = inputs
        self.dtypes = dtypes  # of the outputs
        self.producer = producer

    def __getitem__(self, attr: str) -> Any:
        return self.attrs[attr]

    def ranked(self, at: int) -> bool:
        return self.inputs[at].tensor is not None

    def x(self, at: int = 0, rank: int | None = None) -> Tensor:
        """An input. If its rank is open, it is taken to be `rank`."""
        edge = self.inputs[at]
        if edge.tensor is not None:
            return edge.tensor
        if rank is None:
            raise Open
        return absent(open_sizes(rank), rule_dtype(edge.dtype))

    def of_rank(self, at: int, rank: int) -> Tensor:
        """An input that must have this rank."""
        tensor = self.x(at, rank)
        need_rank(tensor, self.op, rank, rank)
        return tensor

    def real(self, at: int, rank: int | None = None) -> Tensor:
        """An input as floats without values, for a rule that would refuse a type which the registry allows."""
        tensor = self.x(at, rank)
        if tensor.dtype == "float32" and not tensor.has_data:
            return tensor
        twin = absent(tensor.shape, "float32")
        twin.step = tensor.step
        return twin

    def alike(self, places: Sequence[int]) -> list[Tensor]:
        """Inputs that must all have one rank."""
        rank = next((self.x(at).rank for at in places if self.ranked(at)), None)
        return [self.x(at, rank) for at in places]

    def shape(self, at: int = 0, rank: int | None = None) -> Shape:
        return self.x(at, rank).shape

    def has_values(self, at: int) -> bool:
        tensor = self.inputs[at].tensor
        return tensor is not None and (tensor.has_data or tensor.symbols is not None)

    def sizes(self, at: int, count: int | None = None) -> Shape:
        """The integers in an input, with a symbol for each that is not known. There are `count`, if it does not say."""
        tensor = self.inputs[at].tensor
        if tensor is None or not isinstance(tensor.count, int):
            if count is None:
                raise Open
            return tuple(symbol(low=0) for _ in range(count))
        if tensor.count > 4 * limits.RANK:
            unsupported(f"{tensor.count} sizes are too many")
        return tuple(symbol(low=0) if _may_be_negative(size) else size for size in sizes_in(tensor))

    def size(self, at: int) -> Size:
        (size,) = self.sizes(at, 1)
        return size

    def known(self, at: int) -> tuple[int, ...] | None:
        """The integers in an input, if all are known."""
        tensor = self.inputs[at].tensor
        if tensor is None or not (self.has_values(at) or tensor.count == 0):
            return None
        sizes = self.sizes(at)
        return sizes if all_known(sizes) else None

    def axis(self, at: int) -> int:
        known = self.known(at)
        if known is None or len(known) != 1:
            raise Open
        return known[0]

    def stated(self, at: int) -> Shape | None:
        """An input that states a shape, with -1 for an open size; a scalar states an open rank."""
        tensor = self.inputs[at].tensor
        return opened(self.sizes(at)) if tensor is not None and tensor.rank and all_known(tensor.shape) else None

    def contents(self, at: int = 0) -> Contents:
        return self.inputs[at].contents or Contents([None])


def any_integer() -> Size:
    """An element of which nothing is known, not even that it is a size."""
    return symbol(low=-inf)


def _may_be_negative(size: Size) -> bool:
    return not isinstance(size, int) and any(found.low == -inf for found in symbols_in(size))


def tf(path: str, *args: object, **kwargs: object) -> Any:
    """Calls the rule of the TensorFlow function at `path`."""
    return library("tensorflow").find(path)(*args, **kwargs)


def shape_of(path: str, *args: object) -> Shape:
    result: Tensor = tf(path, *args)
    return result.shape


def passed_on(c: Call) -> Output:
    return c.inputs[0]


def like(*places: int) -> Rule:
    """Each output has the shape of the input at its place."""
    return lambda c: [c.inputs[at].shape for at in places]


def scalars(c: Call) -> Outputs:
    return [()] * len(c.dtypes)


def with_range(rule: Rule) -> Rule:
    """A quantized op also gives the least and greatest value."""
    return lambda c: [rule(c), (), ()]


def shaped_by(at: int, rank: int | None = None) -> Rule:
    """The input at `at` holds the output's shape."""
    return lambda c: opened(c.sizes(at, rank))


def common_shape(c: Call, places: Sequence[int]) -> Shape:
    """The shape of inputs that must be equal."""
    first, *others = c.alike(places)
    shape = first.shape
    for tensor in others:
        shape = merged(tensor, shape, "shape-mismatch")
    return shape


def data_sized(rank: int = 1) -> Shape:
    """Sizes that the values decide."""
    return tuple(symbol(low=0) for _ in range(rank))
