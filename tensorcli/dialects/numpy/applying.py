"""The methods of ufuncs, functions applied to each element, and assertions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.calling import may_run
from tensorcli.lang.protocols import call, listed
from tensorcli.ops import arithmetic, comparing, creation
from tensorcli.ops.accepts import need_kind
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.elementwise import require_fits, store
from tensorcli.ops.scalars import element
from tensorcli.values import DType, Object, Tensor, Unknown, absent, build, forget, np, unsupported, view

MAX_CALLS = 10_000


def outer(x: Tensor, y: Tensor, rule: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Every element of the first meets every element of the second: their shapes are joined."""
    shape = (*x.shape, *[1] * y.rank)
    return rule(view(x, shape, lambda a: a.reshape(shape)), creation.owned(y))


def at(a: Tensor, indices: object, b: Tensor, name: str) -> None:
    """In place, once for each time that a position is listed. The values broadcast to what the index selects."""
    chosen: Any = POLICY.operate("__getitem__", a, indices)
    require_fits(chosen, broadcast(chosen, b, roles=("the selection", "the values")), b)
    positions: Any = POLICY.operate(
        "__getitem__", build(a.shape, "int64", lambda v: np.arange(v.size).reshape(v.shape), a), indices
    )

    def kernel(values: Any, where: Any, given: Any) -> Any:
        flat = values.flatten()
        getattr(np, name).at(flat, where, given)
        return flat.reshape(values.shape)

    store(a, build(a.shape, a.dtype, kernel, a, positions, b))


def accumulate(x: Tensor, axis: int, name: str) -> Tensor:
    """The shape is kept, and each entry is the extreme of those up to it."""
    along = axis_of(x, axis)
    return build(x.shape, need_kind(x, "biuf", name), lambda a: getattr(np, name).accumulate(a, along), x)


def fromiter(items: object, dtype: DType, count: int = -1) -> object:
    """A vector of an iterable's items."""
    vector = resolve("numpy.array")(listed(items)[: count if count >= 0 else None], dtype)
    return vector if getattr(vector, "rank", 1) == 1 else unsupported("fromiter is supported only for single values")


class Vectorized(Object):
    """`np.vectorize`: the arguments broadcast, and the function's first result decides the dtype."""

    def __init__(self, pyfunc: object = None, otypes: list[object] | None = None) -> None:
        self.pyfunc, self.otypes = pyfunc, otypes

    def __call__(self, *args: object) -> Tensor | Vectorized:
        if self.pyfunc is None:  # as a decorator with arguments
            return Vectorized(args[0], self.otypes)
        operands = [POLICY.to_tensor(given) for given in args]
        frame = POLICY.to_tensor(absent(broadcast(*operands), "bool"))
        arrays = [x.data for x in operands if x.data is not None]
        exact = len(arrays) == len(operands) and isinstance(frame.count, int) and 0 < frame.count <= MAX_CALLS
        if exact:
            rows = list(zip(*(array.reshape(-1).tolist() for array in np.broadcast_arrays(*arrays))))
        else:
            rows = [tuple(element(absent((), x.dtype)) for x in operands)]
        results = [call(self.pyfunc, *row) for row in rows]
        may_run(self.pyfunc, Unknown("how often a vectorized function is called is not followed"))
        first = POLICY.to_tensor(results[0])
        if first.rank:
            unsupported("a vectorized function that gives more than one value is not supported")
        dtype = POLICY.to_dtype(self.otypes[0]) if self.otypes else first.dtype
        result: Tensor = resolve("numpy.zeros")(frame.shape, dtype)
        if exact:
            return store(result, resolve("numpy.reshape")(results, frame.shape))
        forget(result)
        return result


def almost_equal(x: Tensor, y: Tensor, decimal: int) -> None:
    """Both have one shape, or one is a scalar. Their values are compared if they were computed."""
    comparing.assert_close(x, y, atol=1.5 * 10.0 ** -int(decimal))


def _along_first(target: str) -> Callable[..., object]:
    def method(array: object, axis: object = 0, **options: object) -> object:
        """Along the first axis, unless another is given."""
        return resolve(f"numpy.{target}")(array, axis=axis, **options)

    return method


_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
}
_PAIR, _REST = "actual: x, desired: y", "err_msg: _ = '', verbose: _ = True"

ROWS: list[Entry] = [
    *(Routine(f"{name}.reduce", _along_first(target)) for name, target in _REDUCTIONS.items()),
    Routine("add.accumulate", _along_first("cumsum")),
    Routine("multiply.accumulate", _along_first("cumprod")),
    *(
        Row(f"{name}.outer", outer, "A: x, B: y", rule=getattr(arithmetic, name))
        for name in ("add", "subtract", "multiply", "maximum", "minimum", "equal")
    ),
    *(Routine(f"{name}.at", at, "a, indices, b", name=name) for name in ("subtract", "multiply", "maximum", "minimum")),
    *(Row(f"{name}.accumulate", accumulate, "array: x, axis=0", name=name) for name in ("maximum", "minimum")),
    Routine("fromiter", fromiter, "iter: items, dtype, count=-1"),
    Member("vectorize", Vectorized),
    Routine("testing.assert_allclose", comparing.assert_close, f"{_PAIR}, rtol=1e-07, atol=0, equal_nan=True, {_REST}"),
    Routine("testing.assert_array_equal", comparing.assert_close, f"{_PAIR}, {_REST}"),
    Routine("testing.assert_almost_equal", almost_equal, f"{_PAIR}, decimal=7, {_REST}"),
    Routine("testing.assert_array_almost_equal", almost_equal, f"{_PAIR}, decimal=6, {_REST}"),
]
