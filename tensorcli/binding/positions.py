"""Reading what a user wrote as an index, or as the end of a range."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from tensorcli.binding.convert import described, sizes_in, to_size, to_tensor
from tensorcli.ops.literals import items_of, literal
from tensorcli.ops.ranges import Bound
from tensorcli.shapes import Expr, Size, Step, bounds, symbol, up_to
from tensorcli.values import (
    NotFollowed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    current,
    dtypes,
    fail,
    forget,
    operand,
    unsupported,
)

if TYPE_CHECKING:
    from tensorcli.ops.indexing import Part


def running_policy() -> Any:
    return current().dialect


def bad_index(value: object, allowed: str, *hints: str) -> NoReturn:
    named = [operand(value, "the index")] if isinstance(value, Tensor) else []
    if isinstance(value, float):
        hints = (*hints, "/ always gives a float; // gives an integer")
    fail("index-type", f"an index must be {allowed}, not {described(value)}", *named, hints=hints, raises="IndexError")


def is_integer_scalar(x: Tensor) -> bool:
    """Whether Python takes `x` as an index. In PyTorch any tensor of one integer is."""
    return dtypes.is_integer(x.dtype) and (not x.rank or (x.count == 1 and x.dialect.traits.one_element_is_scalar))


def position(value: object) -> Size:
    """An integer of any kind. One whose value is not known is a symbol, and is taken not to be negative."""
    if isinstance(value, Tensor) and not is_integer_scalar(value):
        bad_index(value, "one integer here")
    if isinstance(value, float | str | list | tuple) or (isinstance(value, Unknown) and value.kind is float):
        bad_index(0.5 if isinstance(value, Unknown) else value, "an integer here")
    if isinstance(value, Unknown) and value.kind is bool:
        return symbol(low=0, high=1)
    return to_size(running_policy(), value, "an index")


def _unshifted(x: Tensor) -> Step | None:
    step = x.step
    while step is not None and step.op in ("add", "sub") and len(step.parents) == 1:
        step = step.parents[0]
    return step


def _drawn_window(part: slice) -> slice | None:
    """`i : i + n` for an absent draw `i` has ends that are not known, and are `n` apart."""
    start, stop = part.start, part.stop
    if not (isinstance(start, Tensor) and isinstance(stop, Tensor) and start.draws and stop.draws):
        return None
    if start.has_data or start.count != 1 or _unshifted(start) is None or _unshifted(start) is not _unshifted(stop):
        return None
    first = up_to(start.draws.high, symbol(None, bounds(start.draws.low)[0], bounds(start.draws.high)[1]))
    return slice(first, first + (stop.draws.low - start.draws.low), part.step)


def index_part(part: object) -> Part:
    """One item of an index, as NumPy reads it."""
    if part is None or part is ...:
        return part
    if isinstance(part, slice):
        part = _drawn_window(part) or part
        return slice(*(None if end is None else position(end) for end in (part.start, part.stop, part.step)))
    if isinstance(part, Unknown) and part.kind in (None, bool):
        raise part.blocks()
    if isinstance(part, bool | OpenList) or items_of(part) is not None:
        written, part = part, literal(part)
        if part.count == 0:
            part = literal(written, "int64")
        current().converted.append((part, written))
    if isinstance(part, Tensor):
        if part.dtype != "bool" and not dtypes.is_integer(part.dtype):
            bad_index(part, "made of integers or booleans")
        return part if part.rank or part.dtype == "bool" else sizes_in(part)[0]
    if isinstance(part, int | float | Expr | Unknown | Object):
        return position(part)
    bad_index(part, "an integer, a slice, None, an ellipsis or a tensor")


def bound(value: object) -> tuple[Bound, bool]:
    """The end or step of a range, and whether it is an integer."""
    if isinstance(value, float):
        return value, False
    if isinstance(value, Unknown) and value.kind is float:
        return None, False
    if isinstance(value, Tensor) and value.count == 1 and dtypes.is_float(value.dtype):
        return None if value.data is None else float(value.data.item()), False
    return to_size(running_policy(), value, "the end of a range"), True


def assigned(target: Tensor, value: object) -> Tensor:
    """The right side of an item assignment. If it cannot be read, the target's values are no longer known."""
    try:
        tensor: Tensor = to_tensor(running_policy(), value, "the value", numbers=True)
    except NotFollowed:
        forget(target)
        raise
    if (tensor.dtype == "string") != (target.dtype == "string"):
        forget(target)
        unsupported("assigning between text and numbers is not supported")
    return tensor
