"""Tensors of unknown rank. An op on one is tried at each rank, and what all the answers share is kept."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.deferred import substituted
from tensorcli.binding.operation import Op
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Property
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Size, symbol
from tensorcli.values import Failure, SparseTensor, Tensor, Unknown, Value, absent, current, touch, unsupported
from tensorcli.values.callables import Bound
from tensorcli.values.calls import values_in
from tensorcli.values.unknown import Unranked, give_up

RANKS = range(6)


def static_sizes(shape: object, policy: Any) -> tuple[Size, ...] | None:
    """A shape in which None is a size that is not known. Gives None if the rank is not known either."""
    if isinstance(shape, Unknown):
        raise shape.blocks()
    if shape is None or getattr(shape, "rank", 0) is None:
        return None
    items = items_of(shape)
    if items is None:
        return to_shape(policy, shape, "shape")
    sizes = [getattr(item, "value", item) for item in items]
    return tuple(symbol() if size is None else to_size(policy, size, "shape") for size in sizes)


def sparse_like(shape: tuple[Size, ...], dtype: str, why: str = "unknown") -> SparseTensor:
    entries = symbol(low=0)
    return SparseTensor(absent((entries, len(shape)), "int64", why), absent((entries,), dtype, why), shape)


class UnrankedTensor(Unranked):
    def attribute(self, name: str) -> object:
        if self.extras and name in self.extras:
            return self.extras[name]
        if name == "dtype" and self.dtype is not None:
            return self.dialect.attribute(self.at_rank(0), name)
        if name == "shape":
            return self._get_shape()
        if name in ("get_shape", "set_shape"):
            return Bound(getattr(UnrankedTensor, f"_{name}"), self)
        found = self.dialect.method(self.at_rank(1), name)
        if not isinstance(found, Op) or not (found.pure or name in ("eval", "name", "op", "graph")):
            unsupported(f"{name} is not supported on a tensor of unknown rank")
        return found(self) if isinstance(found.row, Property) else Bound(found, self)

    def _get_shape(self) -> object:
        return resolve("tensorflow.TensorShape")(None)

    def _set_shape(self, shape: object) -> None:
        """With a rank it is an ordinary tensor, under every name that the program has for it."""
        sizes = static_sizes(shape, self.dialect)
        if sizes is not None and self.dtype is not None:
            context, facts = current(), self.__dict__
            touch(facts)
            context.on_undo(self, lambda: setattr(self, "__class__", UnrankedTensor))
            facts.update(absent(sizes, self.dtype, "placeholder").__dict__, dialect=self.dialect)
            setattr(self, "__class__", Tensor)  # noqa: B010

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        """Outside a graph, an op that settles the rank, as a reshape does, lets the program go on."""
        if op.pure and self.node is None and any(value is self for value in values_in((args, kwargs), 6)):
            result = probed(op, args, kwargs)
            if not any(isinstance(value, Unknown) for value in values_in(result)):
                return result
        return give_up(self.blocks())

    def at_rank(self, rank: int) -> Tensor | SparseTensor:
        shape, dtype = tuple(symbol() for _ in range(rank)), self.dtype or "float32"
        tensor = sparse_like(shape, dtype, "placeholder") if self.sparse else absent(shape, dtype, "placeholder")
        tensor.dialect = self.dialect
        return tensor


def _attempt(op: Op, arguments: object, rank: int) -> Any:
    args, kwargs = substituted(
        arguments, lambda value: value.at_rank(rank) if isinstance(value, UnrankedTensor) else value
    )
    try:
        return op.apply(args, kwargs)
    except Failure as failure:
        return failure


def probed(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """What is known of the result of an op, some of whose arguments have no rank."""
    context = current()
    outer = len(context.events), set(context.reported), context.trace
    context.trace = None
    try:
        outcomes = [_attempt(op, (args, kwargs), rank) for rank in RANKS]
    finally:
        del context.events[outer[0] :]
        context.reported, context.trace = outer[1:]
    typed = all(value.dtype for value in values_in((args, kwargs), 6) if isinstance(value, UnrankedTensor))
    if typed and all(isinstance(outcome, Failure) and outcome.diagnostic.code == "dtype" for outcome in outcomes):
        raise outcomes[0]
    answers = [outcome for outcome in outcomes if not isinstance(outcome, Failure | Unknown)]
    columns = [list(values_in(answer)) for answer in answers]
    if not answers or len({len(column) for column in columns}) != 1:
        return _open(op, None, False)
    shared = iter([_shared(op, versions, typed) for versions in zip(*columns)])
    return substituted(answers[0], lambda _: next(shared))


def _open(op: Op, dtype: str | None, sparse: bool) -> UnrankedTensor:
    tensor = UnrankedTensor(dtype, sparse)
    tensor.dialect = op.policy
    return tensor


def _shared(op: Op, versions: tuple[Any, ...], typed: bool) -> Value:
    first = versions[0]
    if any(isinstance(version, Unknown) for version in versions):
        return _open(op, None, False)
    sparse = isinstance(first, SparseTensor)
    if not typed or any(version.rank != first.rank for version in versions):
        return _open(op, first.dtype if typed else None, sparse)
    sizes = zip(*(version.shape for version in versions))
    shape = tuple(column[0] if len(set(column)) == 1 else symbol() for column in sizes)
    tensor = sparse_like(shape, first.dtype, "placeholder") if sparse else absent(shape, first.dtype, "placeholder")
    tensor.dialect, tensor.step = op.policy, first.step
    if tensor.step is not None:
        tensor.step.shape = shape
    return tensor
