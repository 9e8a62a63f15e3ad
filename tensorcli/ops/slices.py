"""Positions and slices along one axis, which may be symbolic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, NoReturn

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Index, Picking, Position
from tensorcli.shapes import Shape, Size, bounds, larger, less, size_text, smaller, symbol
from tensorcli.values import Tensor, fail, operand, show, warn
from tensorcli.values.assuming import note_assumption
from tensorcli.values.data_sizes import doubt_position, doubt_reach, doubt_room, is_skipped
from tensorcli.values.recipes import candidates, values_of

# Absent draws are out of range for certain once the chance that all are in range is below this.
CERTAINTY = 1e-3


def show_picking(
    x: Tensor,
    shape: Shape,
    parts: Sequence[object],
    place: int,
    kernel: Callable[..., Any] | None,
    values: Tensor | None = None,
    sign: str = "",
    width: int = 1,
    role: str = "",
) -> None:
    """The picture of `x[parts]`, or of writing `values` there. `kernel` gets an array and those of the index tensors,
    each of which covers `width` axes unless it is a mask. A layer's own tensor has a `role` for a name."""

    def index(part: Tensor) -> Index:
        return Index(operand(part, "index"), part.data, part.rank if part.dtype == "bool" else width)

    def figure() -> Picking:
        described = [index(part) if isinstance(part, Tensor) else part for part in parts]
        arrays = [part.values for part in described if isinstance(part, Index)]
        read = None if kernel is None or any(each is None for each in arrays) else lambda a: kernel(a, *arrays)
        written = None if values is None else operand(values, "values")
        return Picking(operand(x, role or "input"), shape, described, place, read, written, sign)

    show(figure, None if role else x if values is None else values)


def out_of_range(x: Tensor, axis: int, position: Size, at_run: bool = False, drawn: bool = False) -> NoReturn:
    named, size = operand(x), x.shape[axis]
    negative = less(position, 0)
    subject = f"indices that reach {size_text(position)} are" if drawn else f"index {size_text(position)} is"
    wraps = negative and not less(position, -size)
    fail(
        "index-range",
        f"{subject} out of range: axis {axis} of {named.name} has size {size_text(size)}",
        named,
        figure=Position(named, axis, position),
        clash=Clash(-position if negative else position + 1, size, "at-most"),
        hints=["this op does not count negative indices from the end, as plain indexing does"] if wraps else (),
        raises="IndexError",
        at_run=at_run,
    )


def check_position(x: Tensor, axis: int, position: Size) -> None:
    size = x.shape[axis]
    if less(position, size) is False or less(position, -size):
        out_of_range(x, axis, position)
    if isinstance(size, int) and size <= (most := bounds(position)[1]) and (most < inf or is_skipped(position)):
        note_assumption()
        doubt_position(position, size)
    elif isinstance(position, int):
        doubt_reach(position, size)


def stray_index(indices: Tensor, size: Size, negative: bool = True) -> Size | None:
    """An index that is known to be outside an axis of `size`. `negative` ones count from the end."""
    if indices.count == 0:
        return None
    lowest = -size if negative else 0
    low: Size
    high: Size
    if (values := values_of(indices)) is not None:
        low, high = int(values.min()), int(values.max())
        doubt_room(high + 1, size)
    elif size == 0 and less(0, indices.count):
        return 0
    elif indices.draws is not None and _surely_strays(indices, size, lowest):
        low, high = indices.draws.low, indices.draws.high
    else:
        assume_within(indices, lowest, size)
        doubt_range(indices, lowest, size)
        return None
    return high if less(high, size) is False else low if less(low, lowest) else None


def assume_within(indices: Tensor, lowest: Size, end: Size, ignored: Size | None = None) -> None:
    """Notes an assumption if absent `indices` are made of sizes, or cut from values, that may be out of range."""
    if indices.symbols is not None:
        for index in indices.symbols.flat:
            if None in (less(index, lowest), less(index, end)):
                note_assumption()
                doubt_position(index, end)
    elif (pool := candidates(indices)) is not None and isinstance(lowest, int) and isinstance(end, int):
        strays = pool[(pool < int(lowest)) | (pool.astype("int64") >= int(end))]
        if (strays != ignored).any():
            note_assumption()


def doubt_range(indices: Tensor, lowest: Size, end: Size) -> None:
    """Warns of absent `indices` that are within their axis only by luck."""
    if indices.draws is not None and isinstance(end, int):
        low, high, _ = indices.draws
        if less(low, lowest) or less(high, end) is False:
            warn(
                "data-size",
                f"{operand(indices).name} may hold {low} to {high}, and only {lowest} to {end - 1} fit here",
            )


def _surely_strays(indices: Tensor, size: Size, lowest: Size) -> bool:
    assert indices.draws is not None
    low, high, drawn = indices.draws
    if not (isinstance(low, int) and isinstance(high, int) and isinstance(size, int) and isinstance(lowest, int)):
        return False
    inside = max(min(high + 1, size) - max(low, lowest), 0) / (high + 1 - low)
    return bool(inside ** min(max(bounds(drawn)[0], 1), 10**9) < CERTAINTY)


def check_indices(x: Tensor, axis: int, indices: Tensor, negative: bool = True) -> None:
    stray = stray_index(indices, x.shape[axis], negative)
    if stray is not None:
        out_of_range(x, axis, stray, at_run=True, drawn=indices.draws is not None and not indices.has_data)


def _from_start(position: Size, size: Size) -> Size | None:
    negative = less(position, 0)
    return None if negative is None else size + position if negative else position


def slice_length(size: Size, start: Size | None, stop: Size | None, step: Size = 1) -> Size:
    """How many of `size` positions `start:stop:step` takes."""
    backwards = less(step, 0)
    first, last = (None if end is None else _from_start(end, size) for end in (start, stop))
    if backwards is None or (first is None) != (start is None) or (last is None) != (stop is None):
        return symbol(low=0, high=bounds(size)[1])
    if backwards:  # the same stretch of the axis, seen from its other end
        first, last, step = None if last is None else last + 1, None if first is None else first + 1, -step
    if first is not None and bounds(first)[0] < 0:
        first = larger(first, 0)
    if first is None or first == 0:
        length = size if last is None else larger(smaller(last, size), 0)
    elif last is None:
        length = larger(size - first, 0)
    else:
        length = larger(smaller(last - first, size - first), 0)
    return length if step == 1 else (length + step - 1) // step
