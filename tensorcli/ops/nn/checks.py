"""The demands that neural-network ops share: ranks, matching sizes, dtypes and ids in range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.axes import counted
from tensorcli.ops.slices import assume_within
from tensorcli.shapes import Shape, Size, less, shape_text, size_text
from tensorcli.values import (
    Array,
    DType,
    Tensor,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
    warn,
)
from tensorcli.values.constants import is_within
from tensorcli.values.recipes import values_of
from tensorcli.values.require import stretches
from tensorcli.values.traits import traits

ItemT = TypeVar("ItemT")

# Random ids are an error when the chance that all of them are in range is below this, and otherwise a warning.
NEGLIGIBLE_CHANCE = 1e-3


def wide(array: Array) -> Array:
    """`array` in a dtype that loses nothing while a kernel adds it up."""
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def require_rank(
    x: Tensor, ranks: Sequence[int], role: str, layout: str, code: str = "rank", hints: Sequence[str] = ()
) -> None:
    """`layout` names the axes that are wanted, as "[batch, channels, length]"."""
    if x.rank not in ranks:
        named = operand(x, role)
        message = f"{named.name} has {counted(x.rank, 'axis', 'axes')}, {shape_text(x.shape)}; {role} must be {layout}"
        fail(code, message, named, hints=hints)


def require_shape(x: Tensor, shape: Shape, role: str, why: str, code: str, *others: Operand) -> None:
    """`x` has exactly `shape`. `why` completes "it must be [3], ..."."""
    bad = [axis for axis, sizes in enumerate(zip(x.shape, shape)) if require_equal(*sizes) is None]
    if bad or x.rank != len(shape):
        named = operand(x, role)
        aligned = x.rank == len(shape)
        fail(
            code,
            f"{named.name} is {shape_text(x.shape)}; it must be {shape_text(shape)}, {why}",
            *others,
            named,
            figure=Comparison(Operand("wanted", shape), named, bad if aligned else (), why),
            clash=Clash(shape[bad[0]], x.shape[bad[0]]) if aligned else None,
        )


def require_stretches(x: Tensor, shape: Shape, role: str, whole: str, code: str, layout: str = "") -> None:
    """`x` broadcasts to `shape`, that of `whole`, without enlarging it."""
    pairs = list(zip(reversed(x.shape), reversed(shape)))
    bad = [n for n, (size, wanted) in enumerate(pairs) if not stretches(size, wanted)]
    if bad or x.rank > len(shape):
        named = operand(x, role)
        fail(
            code,
            f"{named.name} is {shape_text(x.shape)}, which does not broadcast to {whole}, {shape_text(shape)}",
            named,
            figure=Comparison(Operand(whole, shape), named, [x.rank - 1 - n for n in bad], layout),
            clash=Clash(*pairs[bad[0]]) if bad else None,
            hints=[f"{whole} are {layout}, and {role} lines up with them from the right"] if layout else [],
        )


def require_positive(sizes: Sequence[Size], name: str, least: int = 1) -> None:
    for size in sizes:
        if less(size, least):
            message = f"{name} must be at least {least}, not {size_text(size)}"
            fail("value", message, clash=Clash(least, size, "at-most"))


def require_choice(value: str, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        fail("value", f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}", raises="ValueError")


def per_axis(values: Sequence[ItemT], count: int, name: str) -> tuple[ItemT, ...]:
    """One value for each of `count` axes, from one for all or one for each."""
    if len(values) not in (1, count):
        fail("value", f"{name} has {counted(len(values), 'value')}; it takes one, or one for each of {count} axes")
    return tuple(values) * (count if len(values) == 1 else 1)


def cast_hint(name: str, dtype: DType) -> str:
    return f"convert it with {traits().cast_spelling(name if name.isidentifier() else '', dtype)}"


def require_dtype(x: Tensor, allowed: Sequence[DType], role: str, why: str = "") -> None:
    if x.dtype not in allowed:
        named = operand(x, role)
        message = f"{named.name} is {x.dtype}; {why or role} must be {' or '.join(allowed)}"
        fail("dtype", message, named, hints=[cast_hint(named.name, allowed[0])])


def floating(x: Tensor, what: str, role: str = "the input") -> DType:
    """The dtype of an op that is defined on real floats. The calculator's own dialect takes integers as floats."""
    if dtypes.kind(x.dtype) == "c":
        unsupported(f"{what} of complex numbers is not supported")
    if not dtypes.is_float(x.dtype) and (x.dtype == "string" or not traits().casts_integers):
        named = operand(x, role)
        message = f"{what} needs floats, and {named.name} is {x.dtype}"
        fail("dtype", message, named, hints=[cast_hint(named.name, "float32")])
    return x.dtype if dtypes.is_float(x.dtype) else "float64"


def common_dtype(x: Tensor, **others: Tensor | None) -> DType:
    """The dtype of an input and its parameters, each given by its role. PyTorch does not promote them."""
    given = {role: tensor for role, tensor in others.items() if tensor is not None}
    if traits().promotes_products:
        return current().dialect.promote(x, *given.values())
    for role, tensor in given.items():
        if tensor.dtype != x.dtype:
            first, second = operand(x, "the input"), operand(tensor, f"the {role}")
            message = f"{first.name} is {x.dtype} and {second.name} is {tensor.dtype}; they must have one dtype"
            odd, usual = (second, x.dtype) if x.dtype == "float32" else (first, tensor.dtype)
            fail("dtype", message, first, second, hints=[cast_hint(odd.name, usual)], raises="RuntimeError")
    return x.dtype


def shared_float(what: str, x: Tensor, **others: Tensor | None) -> DType:
    """`common_dtype`, for an op that is defined on floats."""
    dtype = common_dtype(x, **others)
    return dtype if dtypes.is_float(dtype) else floating(x, what)


def require_ids_below(
    ids: Tensor, limit: Size, code: str, noun: str, room: str, *others: Operand, ignored: int | None = None
) -> None:
    """Each id is from 0 to `limit - 1`, as far as is known. `room` says why, as "there are 10 classes"."""
    if not isinstance(limit, int) or is_within(ids, 0, limit):
        return
    chance_of_none = 0.0
    if (values := values_of(ids)) is not None:
        bad = values[(values < 0) | (values.astype(np.int64) >= int(limit))]
        bad = bad if ignored is None else bad[bad.astype(np.int64) != int(ignored)]
        if not bad.size:
            return
        worst: int = int(bad.max())
        found = f"holds the {noun} {worst}"
    elif ids.draws is not None and ids.count != 0:
        low, high, count = ids.draws
        if not isinstance(low, int) or not isinstance(high, int):
            return
        good = max(min(high, limit - 1) - max(low, 0) + 1, 0)
        good += ignored is not None and low <= ignored <= high and not 0 <= ignored < limit
        if good >= high - low + 1:
            return
        chance_of_none = (good / (high - low + 1)) ** (min(count, 10**9) if isinstance(count, int) else 1)
        worst = high if high >= limit else low
        found = f"holds {noun}s from {low} to {high}"
    else:
        assume_within(ids, 0, limit, ignored)
        return
    named = operand(ids, f"the {noun} tensor")
    message = f"{named.name} {found}, but {room}" + (f": they run from 0 to {limit - 1}" if limit else "")
    clash = Clash(worst + 1, limit, "at-most") if worst >= 0 else None
    hints = [f"{noun}s count from 0, so {worst} needs room for {worst + 1}"] if worst == limit else []
    if chance_of_none < NEGLIGIBLE_CHANCE:
        fail(code, message, *others, named, clash=clash, hints=hints, raises="IndexError", at_run=True)
    odds = [f"it fails on {1 - chance_of_none:.0%} of runs"] * (count == ids.count or count != 1)  # 1 is not uniform
    warn(code, message, *others, named, clash=clash, hints=[*odds, *hints])
