"""How a tensor's elements lie in memory: enough to tell a view from a copy, with or without values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from tensorcli.diagnostics.figures import Memory
from tensorcli.shapes import Expr, Shape, Size, Symbol, all_known, equal, less, substitute, symbols_in, total
from tensorcli.shapes.algebra import exact_quotient
from tensorcli.values import Array, Tensor, absent, build, fail, np, operand, show, touch, unsupported, view
from tensorcli.values.building import Kernel
from tensorcli.values.constants import reshaped
from tensorcli.values.recipes import remember
from tensorcli.values.tensor import Storage, draws_in_part
from tensorcli.values.traits import traits


def times(left: Size, right: Size) -> Size:
    """A product without an origin: strides are never the cause of an error."""
    return int(left) * int(right) if isinstance(left, int) and isinstance(right, int) else left * right


def numbers(sizes: Sequence[Size]) -> tuple[int, ...]:
    """Sizes for a kernel, which runs only when they are all known."""
    return cast("tuple[int, ...]", tuple(sizes))


def packed_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    """The strides of a tensor without gaps. `order` lists its axes from the slowest to the fastest."""
    strides: list[Size] = [1] * len(shape)
    step: Size = 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step = times(step, shape[axis] or 1)
    return tuple(strides)


def strides_of(x: Tensor) -> Shape:
    return packed_strides(x.shape) if x.strides is None else x.strides


def is_packed(x: Tensor, order: Sequence[int] | None = None) -> bool:
    """Whether `x` has no gaps, with its axes in `order`. A symbolic size is taken to be more than 1."""
    if (x.strides is None and order is None) or 0 in x.shape:
        return True
    wanted = packed_strides(x.shape, order)
    return all(size == 1 or given == step for size, given, step in zip(x.shape, strides_of(x), wanted))


def overlaps(x: Tensor) -> bool:
    """Whether several elements of `x` are one place in memory, as after expand."""
    return any(step == 0 and isinstance(size, int) and size > 1 for size, step in zip(x.shape, x.strides or ()))


def overlap_in_part(x: Tensor, y: Tensor) -> bool:
    """Whether two tensors without gaps are known to share some memory, and not to be the same elements."""
    if x.storage is not y.storage or (first := _stretch(x)) is None or (second := _stretch(y)) is None:
        return False
    if first == second:
        return x.shape == y.shape and any(a != b and n != 1 for n, a, b in zip(x.shape, strides_of(x), strides_of(y)))
    return first[0] < second[1] and second[0] < first[1]


def _stretch(x: Tensor) -> tuple[int, int] | None:
    """The addresses that a tensor without gaps lies between, if its array is laid out as its strides say."""
    array = x.data
    if array is None or not array.size:
        return None
    if any(n != 1 and own != step * array.itemsize for n, own, step in zip(array.shape, array.strides, strides_of(x))):
        return None
    low, high = np.lib.array_utils.byte_bounds(array)
    return (low, high) if high - low == array.nbytes and not overlaps(x) else None


def ordered_strides(shape: Shape, operands: Sequence[Shape]) -> Shape | None:
    """The strides that PyTorch gives a new tensor, from its operands' strides over `shape`; None if row by row.

    The first operand that steps along both of two axes decides their order. Where none does, they stay as they are.
    """
    if not all(map(all_known, operands)):  # strides are products of sizes, so any large values give their order
        symbols = set().union(*(symbols_in(step) for steps in operands for step in steps))
        large = dict.fromkeys(symbols, 1 << 20)
        operands = [tuple(substitute(step, large) for step in steps) for steps in operands]

    def slower(first: int, second: int) -> bool | None:
        for steps in map(numbers, operands):
            if steps[first] and steps[second]:
                if steps[first] != steps[second]:
                    return steps[first] > steps[second]
                if less(shape[second], shape[first]):
                    return True
        return None

    order = list(range(len(shape)))[::-1]  # the fastest first
    for moving in range(1, len(order)):
        for earlier in reversed(range(moving)):
            swap = slower(order[earlier], order[moving])
            if swap:
                order[earlier], order[moving], moving = order[moving], order[earlier], earlier
            elif swap is False:
                break
    order.reverse()
    return None if order == sorted(order) else packed_strides(shape, order)


def stretched_strides(x: Tensor, shape: Shape) -> Shape:
    """The strides of `x` once it is broadcast to `shape`."""
    extra = len(shape) - x.rank
    kept = (step if size != 1 or new == 1 else 0 for size, new, step in zip(x.shape, shape[extra:], strides_of(x)))
    return (0,) * extra + tuple(kept)


def strides_like(shape: Shape, *inputs: Tensor) -> Shape | None:
    """The strides of a new tensor that keeps the axis order of its inputs, as PyTorch's and NumPy's do."""
    if all(x.strides is None for x in inputs):
        return None
    if not traits().sorts_strides:
        return _agreed_strides(shape, inputs)
    return ordered_strides(shape, [stretched_strides(x, shape) for x in inputs])


def _agreed_strides(shape: Shape, inputs: Sequence[Tensor]) -> Shape | None:
    """Where its operands disagree on the order of two axes, NumPy goes row by row."""
    deciding = [x for x in inputs if sum(size != 1 for size in x.shape) > 1]
    if any(x.shape != shape or overlaps(x) for x in deciding):
        return None
    forwards = ([-step if less(step, 0) else step for step in strides_of(x)] for x in deciding)
    found = {ordered_strides(shape, [tuple(0 if n == 1 else step for n, step in zip(shape, own))]) for own in forwards}
    return found.pop() if len(found) == 1 else None


def kept_in_order(result: Tensor, x: Tensor) -> Tensor:
    """The new tensor `result`, with its elements moved so that its axes lie in the order of those of `x`."""
    strides = None if result is x else strides_like(result.shape, x)
    if strides is not None:
        if result.data is not None:
            slowest_first = np.argsort([-step for step in numbers(strides)], kind="stable")
            moved = np.ascontiguousarray(result.data.transpose(slowest_first))
            result.array = moved.transpose(np.argsort(slowest_first))
            result.storage = Storage(result.array)
        result.strides = strides
    return result


def laid_out_like(result: Tensor, *inputs: Tensor) -> Tensor:
    """The new tensor `result`, in PyTorch with the axis order of `inputs`."""
    if traits().sorts_strides:
        result.strides = strides_like(result.shape, *inputs)
    return result


def _runs(x: Tensor) -> list[tuple[Size, Size, int]]:
    """(count, stride, first axis) of each run of axes that is evenly spaced in memory, the last run first."""
    runs: list[tuple[Size, Size, int]] = []
    for axis, step in reversed(list(enumerate(strides_of(x)))):
        size = x.shape[axis]
        if size == 1:
            continue
        if runs and step == times(runs[-1][0], runs[-1][1]):
            runs[-1] = times(runs[-1][0], size), runs[-1][1], axis
        else:
            runs.append((size, step, axis))
    return runs


def view_strides(x: Tensor, shape: Shape, past_one: bool = False) -> Shape | int | None:
    """The strides with which `shape` views `x` (None if contiguous), or else the axis of `x` after a gap.

    `past_one` takes each fixed symbol to be more than 1.
    """
    if is_packed(x):
        return None
    strides: list[Size] = [1] * len(shape)
    axis = len(shape) - 1
    for count, step, first in _runs(x):
        covered: Size = 1
        while axis >= 0 and (covered != count or shape[axis] == 1):
            strides[axis] = times(covered, step)
            covered = times(covered, shape[axis])
            axis -= 1
        if covered != count:
            return first if _cannot_cover(shape, x, first, past_one) else None
    return tuple(strides)


def _cannot_cover(shape: Shape, x: Tensor, first: int, past_one: bool) -> bool:
    """Whether no trailing axes of `shape` can hold just the axes of `x` from `first` on."""
    wanted: Size = 1
    for size in x.shape[first:]:
        wanted = times(wanted, size)
    covered: Size = 1
    for size in reversed(shape):
        covered = times(covered, size)
        if equal(covered, wanted) is not False and not (past_one and _differ_past_one(covered, wanted)):
            return False
    return True


def _differ_past_one(left: Size, right: Size) -> bool:
    """Whether one is the other times some fixed symbols."""
    for whole, part in ((left, right), (right, left)):
        ratio = exact_quotient(whole, part) if isinstance(part, Expr) else part and whole // part
        if isinstance(ratio, Expr) and ratio * part == whole and len(ratio.terms) == 1:
            return all(isinstance(atom, Symbol) and atom.fixed for atoms in ratio.terms for atom in atoms)
    return False


def alias(x: Tensor, shape: Sequence[Size], kernel: Kernel, strides: Shape | None = None) -> Tensor:
    """A view of `x`; in TensorFlow, whose tensors never change with their source, a copy."""
    result = view(x, shape, kernel, strides) if traits().has_views else build(shape, x.dtype, kernel, x, moves=True)
    if x.draws is not None:
        result.draws = draws_in_part(x, result.shape)
    return result


def unplaced(x: Tensor, shape: Sequence[Size], strides: Shape) -> Tensor:
    """A view of `x` at a position that is not known, so it has no values."""
    result = absent(shape, x.dtype, x.storage.absence or "symbolic")
    result.strides, result.draws = strides, draws_in_part(x, result.shape)
    result.storage.base = x if x.has_data else x.storage.base or x
    remember(result, None, [x], False)
    return result


def regrouped(x: Tensor, shape: Shape) -> Tensor:
    """The elements of `x` in `shape`, which is known to fit: a view where the layout allows one."""
    strides = view_strides(x, shape)
    if strides is None and traits().has_views and (waiting := reshaped(x, shape)) is not None:
        return waiting
    if isinstance(strides, int):
        return build(shape, x.dtype, lambda a: a.reshape(shape), x, moves=True)
    return alias(x, shape, lambda a: a.reshape(shape), strides)


def become(x: Tensor, other: Tensor) -> Tensor:
    """`x` itself takes the shape and the elements of `other`."""
    touch(x.__dict__)
    x.shape, x.strides, x.symbols, x.step = other.shape, other.strides, other.symbols, None
    x.storage, x.array, x.recipe = other.storage, other.data, other.recipe
    return x


def as_strided(x: Tensor, shape: Shape, strides: Shape, offset: int | None = None) -> Tensor:
    """Any shape, read from the memory of a contiguous tensor in steps of `strides` elements."""
    if len(shape) != len(strides):
        fail("rank", f"a shape of {len(shape)} axes needs as many strides, not {len(strides)}", operand(x))
    if offset is not None and (x.data is None or x.storage.array is None or x.storage.array.size != x.count):
        unsupported("storage_offset is supported only on a tensor that has its memory to itself")
    start = offset or 0
    reach = start + total((size - 1) * step for size, step in zip(shape, strides))
    backwards = any(less(number, 0) for number in (start, *shape, *strides))
    if (
        not is_packed(x)
        or x.dtype == "string"
        or x.symbols is not None
        or backwards
        or (0 not in shape and less(reach, x.count) is False)
    ):
        unsupported("as_strided is supported only within a contiguous tensor, and with steps that are not negative")
    if not all_known((*shape, *strides)):
        return unplaced(x, shape, strides)

    def kernel(a: Array) -> Array:
        # Unlike NumPy's as_strided, the constructor checks that the view stays inside the buffer.
        flat = np.ascontiguousarray(a).reshape(-1)[start:]
        return np.ndarray(numbers(shape), a.dtype, flat.data, 0, [step * a.itemsize for step in numbers(strides)])

    result = view(x, shape, kernel, strides)
    show(lambda: Memory("result", result, {operand(x).name: x}), x)
    return result


def copied(x: Tensor) -> Tensor:
    return build(x.shape, x.dtype, lambda a: a.copy(), x, moves=True)


def contiguous(x: Tensor) -> Tensor:
    """The same shape, with the elements laid out row by row.

    >>> torch.ones(2, 3).t().contiguous().view(6)
    """
    return x if is_packed(x) else copied(x)
