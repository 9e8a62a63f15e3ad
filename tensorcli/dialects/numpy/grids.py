"""NumPy's objects that build arrays from an index: `r_`, `c_`, `mgrid`, `ogrid` and `s_`."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Member
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.dialects.numpy.ranges import arange, linspace
from tensorcli.ops import join, ranges, reshape
from tensorcli.values import Object, Tensor, build, current, unsupported


class Builder(Object):
    def __init__(self, make: Callable[[object], object]) -> None:
        self._make = make

    def __getitem__(self, key: object) -> object:
        return self._make(key)


def _tensor(item: object) -> Tensor:
    if isinstance(item, str):
        unsupported("a string of options in an index trick is not supported")
    if not isinstance(item, slice):
        return to_tensor(POLICY, item, "an item")
    start = 0 if item.start is None else item.start
    if isinstance(item.step, complex):
        return linspace(_tensor(start), _tensor(item.stop), int(abs(item.step)))
    return arange(start, item.stop, item.step)


def _tensors(key: object) -> list[Tensor]:
    """The items in one dtype, to which Python's numbers yield."""
    tensors = [_tensor(item) for item in (key if isinstance(key, tuple) else (key,))]
    dtype = current().dialect.promote(*tensors)
    return [x if x.dtype == dtype else build(x.shape, dtype, lambda a: a, x) for x in tensors]


@operation(POLICY, name="np.r_")
def _rows(key: object) -> Tensor:
    return join.concat(join.each(_tensors(key), lambda x: reshape.with_rank(x, 1)))


@operation(POLICY, name="np.c_")
def _columns(key: object) -> Tensor:
    return join.concat(join.each(_tensors(key), join.as_columns), -1)


@operation(POLICY, name="np.mgrid")
def _dense(key: object) -> Tensor:
    return join.stack(list(ranges.meshgrid(_tensors(key), "ij"))) if isinstance(key, tuple) else _tensor(key)


@operation(POLICY, name="np.ogrid")
def _sparse(key: object) -> Tensor | tuple[Tensor, ...]:
    return tuple(ranges.open_grid(_tensors(key))) if isinstance(key, tuple) else _tensor(key)


ROWS = [
    Member("r_", Builder(_rows)),
    Member("c_", Builder(_columns)),
    Member("mgrid", Builder(_dense)),
    Member("ogrid", Builder(_sparse)),
    Member("s_", Builder(lambda key: key)),
    Member("index_exp", Builder(lambda key: key if isinstance(key, tuple) else (key,))),
]
