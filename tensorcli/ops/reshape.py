"""Regrouping a tensor's elements, and adding or dropping axes of size 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes as AxesFigure
from tensorcli.diagnostics.figures import Memory, Reshape
from tensorcli.ops.axes import axes_of, axis_of, counted
from tensorcli.ops.layout import regrouped, view_strides
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, equal, less, made, product, shape_text, size_text, symbols_in
from tensorcli.shapes.relations import Relation
from tensorcli.values import SparseTensor, Tensor, fail, operand, require_equal, requires, show, unsupported, warn
from tensorcli.values.assuming import note_assumption, suppose
from tensorcli.values.data_sizes import doubt_multiple, doubt_sign
from tensorcli.values.traits import traits


def no_negative(sizes: Sequence[Size], what: str, *tensors: Tensor | SparseTensor) -> None:
    for size in sizes:
        if (negative := less(size, 0)) is None:
            note_assumption()
            doubt_sign(size)
        if negative:
            message = f"{what} cannot be negative, and this is {size_text(size)}"
            fail("negative-size", message, *map(operand, tensors), clash=Clash(0, size, "at-most"), raises="ValueError")


def fitted(x: Tensor | SparseTensor, target: Shape, count: Size, around: tuple[Shape, Shape] = ((), ())) -> Shape:
    """`target` with its -1 worked out, so that it holds `count` elements. `around` are the axes that stay."""

    def refuse(code: str, message: str, clash: Clash | None = None) -> NoReturn:
        named = operand(x)
        figure = Reshape(named, (*around[0], *target, *around[1]), None)
        fail(code, message, named, figure=figure, clash=clash, raises=traits().shape_error)

    given = [size for size in target if size != -1]
    no_negative(given, "a size other than -1", x)
    rest = product(given)
    if len(given) == len(target):
        if require_equal(count, rest) is None:
            message = f"{counted(count, 'element')} cannot fill {shape_text(target)}, which holds {size_text(rest)}"
            refuse("reshape-size", message, Clash(count, rest))
        return target
    if len(given) < len(target) - 1:
        refuse("reshape-infer", f"only one size can be -1, and {shape_text(target)} has {len(target) - len(given)}")
    if rest == 0:
        refuse("reshape-infer", f"-1 cannot be worked out beside a size of 0 in {shape_text(target)}")
    if not requires(rest, "divides", count):
        rows = f"{size_text(rest)} equal rows" if target[-1] == -1 else f"whole rows of {size_text(rest)}"
        verb = "does" if count == 1 else "do"
        refuse("reshape-size", f"{counted(count, 'element')} {verb} not fill {rows}", Clash(rest, count, "divides"))
    doubt_multiple(rest, count)
    inferred = made(count // rest, "inferred", count, rest)
    return tuple(inferred if size == -1 else size for size in target)


def reshape(x: Tensor, shape: Shape) -> Tensor:
    """The element count stays the same; one size may be -1, and takes what is left.

    >>> reshape(arange(12), [3, -1])
    """
    result = fitted(x, shape, x.count)
    show(lambda: Reshape(operand(x), shape, result))
    return regrouped(x, result)


def view(x: Tensor, shape: Shape) -> Tensor:
    """As reshape, but without copying, so it cannot merge axes that are apart in memory.

    >>> torch.arange(12).view(3, -1)
    """
    result = fitted(x, shape, x.count)
    gap = view_strides(x, result, past_one=True)
    if isinstance(gap, int):
        _refuse_view(x, gap, always=isinstance(view_strides(x, result), int))
    show(lambda: Reshape(operand(x), shape, result))
    return regrouped(x, result)


def _refuse_view(x: Tensor, gap: int, always: bool) -> None:
    """A named size stands for any size. One that we only cannot see may really be 1, and then nothing fails."""
    named = operand(x)
    message = f"{named.name} is not contiguous, so view cannot merge its axis {gap} with the one before it"
    figure = Memory(named.name, x, {}, gap)
    hints = ["transposing, slicing and expanding leave gaps: use reshape, or call contiguous() first"]
    hints += ["it works only where one of these axes has size 1"] * (not always)
    if always or all(found.name for size in x.shape for found in symbols_in(size)):
        fail("view-strides", message, named, figure=figure, hints=hints, raises="RuntimeError")
    warn("view-strides", message, named, figure=figure, hints=hints)


def _shown(x: Tensor, shape: Shape) -> Tensor:
    show(lambda: Reshape(operand(x), shape, shape))
    return regrouped(x, shape)


def flatten(x: Tensor, start: int = 0, end: int = -1) -> Tensor:
    """The axes from `start` to `end` merge into one.

    >>> torch.ones(2, 3, 4).flatten(1)
    """
    first, last = (axis_of(x, axis, extra=not x.rank) for axis in (start, end))
    if first > last:
        named = operand(x)
        message = f"the first axis to merge, {first}, comes after the last, {last}"
        fail("axis-range", message, named, figure=AxesFigure(named, first, f"after axis {last}"))
    return _shown(x, (*x.shape[:first], product(x.shape[first : last + 1]), *x.shape[last + 1 :]))


def unflatten(x: Tensor, axis: int, sizes: Shape) -> Tensor:
    """One axis splits into `sizes`, whose product must be its size.

    >>> torch.ones(2, 12).unflatten(1, (3, -1))
    """
    axis = axis_of(x, axis)
    if not sizes:
        fail("value", "an axis cannot be split into no axes", operand(x))
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    return _shown(x, (*before, *fitted(x, sizes, x.shape[axis], (before, after)), *after))


def without_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    return regrouped(x, tuple(size for axis, size in enumerate(x.shape) if axis not in axes))


def unit_axes(x: Tensor, among: Sequence[int]) -> list[int]:
    """The axes of size 1. A symbolic size is taken to be more."""
    return [axis for axis in among if not _taken_as_more(x.shape[axis])]


def _taken_as_more(size: Size) -> bool:
    """The program does not need this, so it is only shown: an op may yet find that the size is 1."""
    single = equal(size, 1)
    if single is None and any(found.fixed and not found.name for found in symbols_in(size)):
        unsupported("which axes have size 1 depends on data that is not known")
    if single is None:
        suppose(Relation(size, "!=", 1))
    return not single


def squeeze(x: Tensor, axis: Axes | None = None) -> Tensor:
    """Drops the given axes, which must have size 1, or else every axis of size 1.

    >>> squeeze(ones([1, 3, 1]))
    """
    if axis is None:
        return without_axes(x, unit_axes(x, range(x.rank)))
    axes = axes_of(x, axis)
    for found in axes:
        size = x.shape[found]
        if require_equal(size, 1) is None:
            named = operand(x)
            fail(
                "squeeze-size",
                f"only an axis of size 1 can be dropped, and axis {found} of {named.name} has {size_text(size)}",
                named,
                figure=AxesFigure(named, found, "must be 1"),
                clash=Clash(size, 1),
                hints=["PyTorch would leave such an axis as it is"],
            )
    return without_axes(x, axes)


def expand_dims(x: Tensor, axis: Axes) -> Tensor:
    """Inserts an axis of size 1 at each given place of the result.

    >>> expand_dims([1, 2, 3], 1)
    """
    axes = axes_of(x, axis, extra=len(axis))
    sizes = iter(x.shape)
    return regrouped(x, tuple(made(1, "newaxis") if n in axes else next(sizes) for n in range(x.rank + len(axes))))


def unsqueeze(x: Tensor, axis: int) -> Tensor:
    """Inserts an axis of size 1.

    >>> torch.ones(3).unsqueeze(0)
    """
    return expand_dims(x, (axis,))


def with_rank(x: Tensor, rank: int) -> Tensor:
    """`x` with leading axes of size 1, up to `rank`."""
    return x if x.rank >= rank else expand_dims(x, tuple(range(rank - x.rank)))


def at_least(x: Tensor, rank: int) -> Tensor:
    """As `with_rank`, except that a third axis goes last, where an image has its channels."""
    return unsqueeze(with_rank(x, 2), 2) if rank == 3 and x.rank < 3 else with_rank(x, rank)
