"""Open tensors in a graph, whose builder knows of an op on one only what its answers at each rank share."""

from __future__ import annotations

from typing import Any, cast

from tensorcli.binding.convert import to_shape, to_size
from tensorcli.binding.deferred import substituted
from tensorcli.binding.operation import Op
from tensorcli.binding.policy import Policy
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Property
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Size, symbol
from tensorcli.values import Dialect, Failure, SparseTensor, Tensor, Unknown, Value, absent, current, touch, unsupported
from tensorcli.values.callables import Bound
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor, is_unranked, open_tensor
from tensorcli.values.rehearsal import rehearsal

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


def unranked(dtype: str | None, sparse: bool = False, dialect: Dialect | None = None) -> OpenTensor:
    reason = "the rank of this tensor is not known until the graph runs"
    tensor: OpenTensor = open_tensor(reason, dialect or current().dialect, [dtype] if dtype else None)
    tensor.sparse, tensor.per_run, tensor.in_graph = sparse, True, _attribute
    return tensor


def _attribute(tensor: OpenTensor, name: str) -> object:
    if tensor.extras and name in tensor.extras:
        return tensor.extras[name]
    if name == "dtype" and tensor.dtype is not None:
        return tensor.dialect.attribute(_at_rank(tensor, 0), name)
    if name == "shape":
        return _get_shape(tensor)
    if name in ("get_shape", "set_shape"):
        return Bound(_get_shape if name == "get_shape" else _set_shape, tensor)
    found = cast("Policy", tensor.dialect).method(_at_rank(tensor, 1), name)
    if not isinstance(found, Op) or not (found.pure or name in ("eval", "name", "op", "graph")):
        unsupported(f"{name} is not supported on a tensor of unknown rank")
    return found(tensor) if isinstance(found.row, Property) else Bound(found, tensor)


def _get_shape(_: OpenTensor) -> object:
    return resolve("tensorflow.TensorShape")(None)


def _set_shape(tensor: OpenTensor, shape: object) -> None:
    """With a rank it is an ordinary tensor, under every name that the program has for it."""
    sizes = static_sizes(shape, tensor.dialect)
    if sizes is not None and tensor.dtype is not None:
        touch(facts := tensor.__dict__)
        current().on_undo(tensor, lambda: setattr(tensor, "__class__", OpenTensor))
        facts.update(absent(sizes, tensor.dtype, "placeholder").__dict__, dialect=tensor.dialect)
        setattr(tensor, "__class__", Tensor)  # noqa: B010


def _at_rank(value: OpenTensor, rank: int) -> Tensor | SparseTensor:
    """With sizes of its own, since what an op needs of it in one run of the graph says nothing of the next."""
    shape, dtype = tuple(symbol() for _ in range(rank)), value.dtypes[0]
    tensor = sparse_like(shape, dtype, "placeholder") if value.sparse else absent(shape, dtype, "placeholder")
    tensor.dialect = value.dialect
    return tensor


def _attempt(op: Op, arguments: object, rank: int) -> Any:
    args, kwargs = substituted(arguments, lambda value: _at_rank(value, rank) if is_unranked(value) else value)
    try:
        return op.apply(args, kwargs)
    except Failure as failure:
        return failure


def probed(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """What is known of the result of an op, some of whose arguments have no rank."""
    with rehearsal():
        outcomes = [_attempt(op, (args, kwargs), rank) for rank in RANKS]
    typed = all(value.dtype for value in values_in((args, kwargs), 6) if is_unranked(value))
    if typed and all(isinstance(outcome, Failure) and outcome.diagnostic.code == "dtype" for outcome in outcomes):
        raise outcomes[0]
    answers = [outcome for outcome in outcomes if not isinstance(outcome, Failure | Unknown)]
    columns = [list(values_in(answer)) for answer in answers]
    if not answers or len({len(column) for column in columns}) != 1:
        return unranked(None, False, op.policy)
    shared = iter([_shared(op, versions, typed) for versions in zip(*columns)])
    return substituted(answers[0], lambda _: next(shared))


def _shared(op: Op, versions: tuple[Any, ...], typed: bool) -> Value:
    first = versions[0]
    if any(isinstance(version, Unknown) for version in versions):
        return unranked(None, False, op.policy)
    sparse = isinstance(first, SparseTensor)
    if not typed or any(version.rank != first.rank for version in versions):
        return unranked(first.dtype if typed else None, sparse, op.policy)
    sizes = zip(*(version.shape for version in versions))
    shape = tuple(column[0] if len(set(column)) == 1 else symbol() for column in sizes)
    tensor = sparse_like(shape, first.dtype, "placeholder") if sparse else absent(shape, first.dtype, "placeholder")
    tensor.dialect, tensor.step = op.policy, first.step
    if tensor.step is not None:
        tensor.step.shape = shape
    return tensor
