"""How `check` came by a tensor whose values it did not compute.

A recipe serves twice. Values that were left out only for their number are computed from it when a size or a range
depends on them. And two tensors with one recipe are equal, whatever their values are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from types import CellType, FunctionType
from typing import Any

from tensorcli.shapes import Expr, Shape, all_known, less
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import dtypes, limits
from tensorcli.values.context import current
from tensorcli.values.dtypes import DType
from tensorcli.values.errors import Failure, NotFollowed
from tensorcli.values.lazy import Array, np
from tensorcli.values.tensor import Draws, Tensor

MAX_STEPS = 64  # in one recipe, so that a long computation keeps only its recent past


class Given(NamedTuple):
    """An input that has no recipe, and the stamp that its storage had when it was read."""

    tensor: Tensor
    stamp: int

    @property
    def data(self) -> Array | None:
        return self.tensor.data if self.tensor.storage.stamp == self.stamp else None


class Recipe(NamedTuple):
    kernel: Callable[..., Any] | None
    inputs: list[Recipe | Given | None]
    shape: Shape
    dtype: DType
    moves: bool  # the kernel only copies elements
    steps: int
    cost: int | None  # in elements, or None if the values cannot be had
    stamp: int  # of the result's storage: a write makes the recipe void


def recipe_of(x: Tensor) -> Recipe | None:
    recipe = x.recipe
    valid = (
        recipe is not None and recipe.stamp == x.storage.stamp and (recipe.shape, recipe.dtype) == (x.shape, x.dtype)
    )
    return recipe if valid else None


def remember(
    result: Tensor, kernel: Callable[..., Any] | None, inputs: Sequence[Tensor | None], moves: bool, work: object = 0
) -> None:
    """Notes that `kernel` would make `result` of `inputs`. There is no kernel for a part whose place is unknown."""
    context = current()
    if not context.shapes_only or context.guessing:
        return
    parts: list[Recipe | Given | None] = []
    steps, cost = 1, None
    if kernel is not None and result.storage.absence == "shapes-only" and result.dtype != "string":
        cost = prod(map(int, result.shape)) + work // 16 if all_known(result.shape) and isinstance(work, int) else None
    for x in inputs:
        recipe = None if x is None or x.recipe is None else recipe_of(x)
        if recipe is not None:
            steps += recipe.steps
            cost = None if cost is None or recipe.cost is None else cost + recipe.cost
        elif x is not None and not x.has_data:
            cost = None
        parts.append(recipe or (None if x is None else Given(x.copy() if x.has_data else x, x.storage.stamp)))
    if steps <= MAX_STEPS:
        result.recipe = Recipe(kernel, parts, result.shape, result.dtype, moves, steps, cost, result.storage.stamp)


def values_of(x: Tensor) -> Array | None:
    """The values of `x`, computed now if `check` had left them out for their number. They must not be written to."""
    if x.has_data or x.recipe is None:
        return x.data
    recipe = recipe_of(x)
    return None if recipe is None else _afforded(recipe)


def _afforded(recipe: Recipe) -> Array | None:
    context = current()
    if recipe.cost is None or recipe.cost > limits.RECOMPUTED_ELEMENTS:
        return None
    if context.recomputed + recipe.cost > 16 * limits.RECOMPUTED_ELEMENTS:
        return None
    context.recomputed += recipe.cost
    try:
        with np.errstate(all="ignore"):
            return _computed(recipe)
    except (Failure, NotFollowed):  # a failure of an earlier line cannot be raised at this one
        return None


def rewritten(target: Tensor, change: Callable[..., Any], inputs: Sequence[Tensor | None]) -> Recipe | None:
    """The recipe that `target` will have once `change` has been made in place, if its values can then be had."""
    before = recipe_of(target)
    if before is None or before.cost is None:
        return None

    def kernel(old: Array, *arrays: Array) -> Array:
        change(new := old.copy(), *arrays)
        return new

    twin = target.copy()
    remember(twin, kernel, [target, *inputs], False)
    return twin.recipe if twin.recipe is not before and twin.recipe.cost is not None else None


def _is_line(shape: Shape) -> bool:
    """The columns of a table may each have a range of their own."""
    return sum(size != 1 for size in shape) <= 1


def candidates(x: Tensor) -> Array | None:
    """The known values from which those of `x` were taken, at a place that is not known."""
    part: Recipe | Given | None = recipe_of(x)
    while isinstance(part, Recipe) and part.cost is None:
        inner = part.inputs[0] if len(part.inputs) == 1 else None
        if inner is None or not (part.moves or part.kernel is None):
            return None
        part = inner
    if part is None or not _is_line(_form(part).shape):
        return None
    return part.data if isinstance(part, Given) else _afforded(part)


def spread(x: Tensor) -> Draws | None:
    """What a shuffle leaves known of integers: their range, which is taken as even only if it has no gaps."""
    wanted = x.draws is None and current().shapes_only and dtypes.is_integer(x.dtype) and _is_line(x.shape)
    values = values_of(x) if wanted else None
    if values is None or not values.size:
        return x.draws
    low, high = int(values.min()), int(values.max())
    return Draws(low, high, values.size if len(np.unique(values)) == high - low + 1 else 1)


def _computed(part: Recipe | Given) -> Array | None:
    if isinstance(part, Given):
        return part.data
    arrays = [None if inner is None else _computed(inner) for inner in part.inputs]
    if part.kernel is None or any(array is None and inner is not None for array, inner in zip(arrays, part.inputs)):
        return None
    return dtypes.stored(part.kernel(*arrays), part.dtype)


def fingerprints(x: Tensor) -> list[int]:
    """A number for the elements of `x`, in whatever arrangement, and then one for each input that is not a mask.

    Tensors that were made in the same way have the same number. So may others: it is evidence, and no proof.
    """
    part = _unmoved(recipe_of(x) or Given(x, x.storage.stamp))
    inputs = [inner for inner in part.inputs if inner and _form(inner).dtype != "bool"] if type(part) is Recipe else []
    return [_fingerprint(inner) for inner in (part, *inputs)]


def _form(part: Recipe | Given) -> Recipe | Tensor:
    return part if isinstance(part, Recipe) else part.tensor


def _unmoved(part: Recipe | Given) -> Recipe | Given:
    """What `part` is a rearrangement, a stretch or a cast of."""
    while isinstance(part, Recipe) and len(part.inputs) == 1 and (inner := part.inputs[0]) is not None:
        before = _form(inner)
        cast = before.dtype == "bool" != part.dtype and before.shape == part.shape
        fewer = less(prod(part.shape), prod(before.shape))
        if not cast and (not part.moves or fewer):
            break
        part = inner
    return part


def _fingerprint(part: Recipe | Given | None) -> int:
    if part is None:
        return 0
    part = _unmoved(part)
    if isinstance(part, Recipe):
        return hash((_settings(part.kernel, 3), *map(_fingerprint, part.inputs)))
    data = part.data
    return hash(tuple(data.flat)) if data is not None and data.size <= limits.CHECK_ELEMENTS else hash((part.stamp, 0))


def _settings(value: object, depth: int) -> object:
    """What tells one kernel from another: its code, and the plain values that it closes over."""
    if value is None or isinstance(value, int | float | str | Expr):
        return value
    if isinstance(value, slice):
        return _settings((value.start, value.stop, value.step), depth)
    if isinstance(value, list | tuple) and len(value) <= limits.RANK:
        return tuple(_settings(item, depth) for item in value)
    if isinstance(value, partial):
        return _settings((value.func, value.args, tuple(value.keywords.values())), depth)
    if isinstance(value, FunctionType):
        held = [] if not depth else [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
        return id(value.__code__), _settings(held, depth - 1)
    # An op's own description is one lasting object. Anything else may have been made for this call.
    return id(value) if callable(value) and not hasattr(value, "__self__") else type(value)


def _is_filled(cell: CellType) -> bool:
    return cell != CellType()
