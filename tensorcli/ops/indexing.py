"""Indexing and item assignment: first the integers and slices, which give a view, then the index tensors."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Axes, Comparison
from tensorcli.ops.axes import counted
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.layout import alias, is_packed, ordered_strides, regrouped, strides_of, times, unplaced
from tensorcli.ops.slices import check_indices, check_position, show_picking, slice_length
from tensorcli.shapes import Expr, Shape, Size, all_known, bounds, less, made, size_text
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import (
    Array,
    Tensor,
    build,
    current,
    dtypes,
    fail,
    forget,
    np,
    operand,
    require_equal,
    view,
    write,
)
from tensorcli.values.building import overwrite
from tensorcli.values.data_sizes import MATCH, data_size
from tensorcli.values.operands import MAX_NAME_LENGTH
from tensorcli.values.recipes import fingerprints, recipe_of, spread, values_of
from tensorcli.values.require import is_displayed
from tensorcli.values.tensor import Draws, draws_in_part

# A slice holds sizes or None. A tensor holds integers, or booleans and is then a mask.
Part: TypeAlias = "Size | slice | Tensor | EllipsisType | None"


_REARRANGING = ("getitem", "to", "long", "astype", "cast", "shuffle", "split", "array_split", "chunk")


class Selection(NamedTuple):
    """What an index picks. `basic` is a view; `indices` then pick along its `axes`, giving `picked` at `place`."""

    basic: Tensor
    indices: list[Tensor]
    axes: list[int]
    picked: Shape
    place: int
    cut: tuple[Any, ...] | None  # the key that gives `basic`, if it is known

    @property
    def shape(self) -> Shape:
        others = [size for axis, size in enumerate(self.basic.shape) if axis not in self.axes]
        return (*others[: self.place], *self.picked, *others[self.place :])

    @property
    def strides(self) -> Shape:
        """Those of the axes that are kept, and 0 for those that the indices give."""
        others = [step for axis, step in enumerate(strides_of(self.basic)) if axis not in self.axes]
        return (*others[: self.place], *[0] * len(self.picked), *others[self.place :])

    def leading(self, array: Array) -> Array:
        """A view of `array` with the indexed axes first."""
        return np.moveaxis(array, self.axes, range(len(self.axes)))

    def key(self, arrays: Sequence[Array]) -> tuple[Array, ...]:
        pairs = zip(self.indices, arrays)
        return tuple(np.atleast_1d(a) if index.dtype == "bool" else a.astype(np.intp) for index, a in pairs)

    def read(self, basic: Array, *arrays: Array) -> Array:
        taken = np.asarray(self.leading(basic)[self.key(arrays)], basic.dtype)
        return np.moveaxis(taken, range(len(self.picked)), self.placed)

    def show(self, x: Tensor, parts: Sequence[Part], values: Tensor | None = None, sign: str = "") -> None:
        if is_displayed():
            kernel = None if self.cut is None else lambda a, *arrays: self.read(a[self.cut], *arrays)
            show_picking(x, self.shape, parts, self.place, kernel, values, sign)

    @property
    def placed(self) -> range:
        return range(self.place, self.place + len(self.picked))


def true_count(mask: Tensor) -> Size:
    """How many elements are not zero. Without values it is a symbol, the same one for the same tensor."""
    if (values := values_of(mask)) is not None:
        return int(np.count_nonzero(values))
    if mask.count == 0:
        return 0
    if mask.true_count is None:
        what = MATCH if mask.step is not None and mask.step.op in ("eq", "equal", "__eq__") else "a mask"
        mask.true_count = data_size(what, 0, bounds(mask.count)[1], fingerprints(mask), mask.count)
    return mask.true_count


def check_mask(x: Tensor, axis: int, mask: Tensor) -> None:
    """`mask` must have the sizes of the axes of `x` from `axis` on."""
    for offset, given in enumerate(mask.shape):
        size = x.shape[axis + offset]
        if require_equal(size, given) is None:
            named, masking = operand(x), operand(mask, "the mask")
            rule = "a mask must match the axes that it covers"
            fail(
                "mask-shape",
                f"axis {axis + offset} of {named.name} has {size_text(size)},"
                f" and {masking.name} has {size_text(given)}",
                named,
                masking,
                figure=Comparison(named, masking, [offset], rule)
                if mask.rank == x.rank
                else Axes(named, axis + offset, rule),
                clash=Clash(size, given),
                raises="IndexError",
            )


def width_of(part: Part) -> int:
    """How many axes it takes."""
    if isinstance(part, Tensor):
        return part.rank if part.dtype == "bool" else 1
    return int(part is not None and part is not ...)


def _spare_axes(x: Tensor, parts: Sequence[Part]) -> int:
    used = sum(map(width_of, parts))
    if used > x.rank:
        named = operand(x)
        fail(
            "index-count",
            f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and this index takes {used}",
            named,
            figure=Axes(named, x.rank, "there is no such axis"),
            raises="IndexError",
        )
    if sum(part is ... for part in parts) > 1:
        fail("index-count", "an index can hold only one ellipsis", operand(x), raises="IndexError")
    return x.rank - used


def select(x: Tensor, parts: Sequence[Part], integers_first: bool = False) -> Selection:
    """Reads an index. NumPy counts integers among the index tensors; PyTorch applies `integers_first`."""
    spare = _spare_axes(x, parts)
    if not any(part is ... for part in parts):
        parts = [*parts, ...]
    old_strides = strides_of(x)
    shape: list[Size] = []
    strides: list[Size] = []
    key: list[Any] = []
    indices: list[tuple[Tensor, int]] = []
    axes: list[int] = []
    pattern = ""  # "i" for each part that counts as an index tensor, and "-" for each that separates them
    axis, known = 0, True
    for part in parts:
        width = spare if part is ... else width_of(part)
        if isinstance(part, int | Expr):
            check_position(x, axis, part)
            known &= isinstance(part, int)
            key.append(part)
            pattern += "" if integers_first else "i"
        elif isinstance(part, slice):
            step = 1 if part.step is None else part.step
            if step == 0:
                fail("value", "the step of a slice cannot be 0", operand(x), raises="ValueError")
            known &= not any(isinstance(end, Expr) for end in (part.start, part.stop, step))
            shape.append(slice_length(x.shape[axis], part.start, part.stop, step))
            strides.append(times(old_strides[axis], step))
            key.append(part)
            pattern += "-"
        else:
            new = part is None or (part is not ... and not width)
            if isinstance(part, Tensor):
                indices.append((part, axis))
                axes += range(len(shape), len(shape) + (width or 1))
            pattern += "i" if isinstance(part, Tensor) else "-" * (new or bool(width) or not integers_first)
            shape += [made(1, "newaxis")] if new else x.shape[axis : axis + width]
            strides += [1] if new else old_strides[axis : axis + width]
            key += [None] if new else [slice(None)] * width
        axis += width
    if known:
        basic = (view if indices else alias)(x, shape, lambda a: a[(*key, ...)], tuple(strides))
    else:
        basic = unplaced(x, shape, tuple(strides))
    place = axes[0] if axes and "-" not in pattern.strip("-") else 0
    return Selection(
        basic, [index for index, _ in indices], axes, _picked(x, indices), place, (*key, ...) if known else None
    )


def _picked(x: Tensor, indices: list[tuple[Tensor, int]]) -> Shape:
    shapes: list[Shape] = []
    for index, axis in indices:
        if index.dtype == "bool":
            check_mask(x, axis, index)
        shapes.append((true_count(index),) if index.dtype == "bool" else index.shape)

    def named() -> list[Operand]:
        return [operand(index, f"index {axis}")._replace(shape=shape) for (index, axis), shape in zip(indices, shapes)]

    picked = broadcast_shapes(shapes, named)
    for index, axis in indices:
        if index.dtype != "bool" and 0 not in picked:
            check_indices(x, axis, index)
    return picked


def get_item(x: Tensor, parts: Sequence[Part], integers_first: bool = False) -> Tensor:
    chosen = select(x, parts, integers_first)
    chosen.show(x, parts)
    if not chosen.indices:
        return chosen.basic

    def kernel(a: Array, *arrays: Array) -> Array:
        return chosen.read(a, *arrays)

    result = build(chosen.shape, x.dtype, kernel, chosen.basic, *chosen.indices, moves=True)
    if chosen.place:  # NumPy gives a view of a temporary array here, so the result is no owner
        result.viewed = chosen.basic
    if integers_first and not is_packed(x):
        result.strides = ordered_strides(chosen.shape, [chosen.strides])
    shuffled = result.shape == x.shape and all(index.draws is not None for index in chosen.indices)
    draws = spread(x) if shuffled else draws_in_part(x, result.shape)
    result.draws = draws if all(map(picks_blindly, chosen.indices)) else None
    return result


def picks_blindly(index: Tensor) -> bool:
    """Whether `index` cannot depend on the values that it picks, as the mask in `y[y < 5]` does."""
    if index.has_data or index.draws is not None:
        return True
    step = index.step
    while step is not None and len(step.parents) == 1 and step.op in _REARRANGING:
        step = step.parents[0]
    return step is not None and step.op in ("arange", "range", "randperm", "permutation")


def trimmed(value: Tensor, rank: int) -> Tensor:
    """A value that is assigned may have spare leading axes of size 1."""
    extra = value.rank - rank
    if extra <= 0 or any(require_equal(size, 1) is None for size in value.shape[:extra]):
        return value
    result = regrouped(value, value.shape[extra:])
    current().converted.append((result, value))
    return result


def place_name() -> str:
    """The left side of the running assignment, as its user wrote it."""
    site = current().span
    if site is not None and isinstance(site.node, ast.Assign) and isinstance(site.node.targets[0], ast.Subscript):
        text = site.of(site.node.targets[0]).text
        if len(text) <= MAX_NAME_LENGTH and "\n" not in text:
            return text
    return "the place"


def set_item(
    x: Tensor, parts: Sequence[Part], value: Tensor, integers_first: bool = False, accumulate: bool = False
) -> None:
    chosen = select(x, parts, integers_first)
    shape = chosen.shape
    value = trimmed(value, len(shape))
    require_stretch(value, shape, "assign-shape", place_name())
    chosen.show(x, parts, value, "+" * accumulate)
    wider = None
    if x.draws and isinstance(value.literal, int) and less(x.draws.high, value.literal) and not accumulate:
        wider = Draws(x.draws.low, value.literal, 1)  # bounded, but not uniform
    part = recipe_of(chosen.basic)
    place = None if part is None else part.kernel
    if not all_known(shape) or not (chosen.basic.has_data or (place is not None and not x.has_data)):
        forget(x, chosen.basic.storage.absence or "unknown")
        x.draws = wider
        return

    def kernel(a: Array, new: Array, *arrays: Array) -> None:
        new = dtypes.stored(new, x.dtype)
        if not arrays:
            a[...] = a + new if accumulate else new
            return
        new = np.moveaxis(np.broadcast_to(new, shape), chosen.placed, range(len(chosen.picked)))
        if accumulate:
            np.add.at(chosen.leading(a), chosen.key(arrays), new)
        else:
            chosen.leading(a)[chosen.key(arrays)] = new

    x.symbols = x.draws = None
    if place is None:
        write(chosen.basic, kernel, value, *chosen.indices)
    else:
        overwrite(x, lambda a, *arrays: kernel(place(a), *arrays), [value, *chosen.indices], "unknown")
    x.draws = wider
