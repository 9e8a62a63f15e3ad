"""Making tensors: a rule gives the shape and dtype, and the kernel runs only if there are values and room."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from tensorcli.shapes import Shape, Size, all_known
from tensorcli.values import dtypes, limits
from tensorcli.values.assuming import simplify
from tensorcli.values.context import current
from tensorcli.values.dtypes import DType
from tensorcli.values.errors import LimitPassed, unsupported
from tensorcli.values.lazy import Array, np
from tensorcli.values.recipes import remember, rewritten, values_of
from tensorcli.values.tensor import Storage, Tensor

Kernel = Callable[..., Any]

MAX_SYMBOLS = 64


def absent(shape: Sequence[Size], dtype: DType, why: str = "unknown") -> Tensor:
    """A tensor without values. `Storage` lists the reasons."""
    context = current()
    if len(shape) > limits.RANK:
        raise LimitPassed(f"a tensor of {len(shape)} axes is past the rank limit of {limits.RANK}")
    for size in shape:
        if isinstance(size, int) and size.bit_length() > limits.AXIS_BITS:
            raise LimitPassed(f"an axis is past the axis size limit of 2**{limits.AXIS_BITS}")
    if context.undefined:
        for size in shape:
            context.adopt(size)
    if context.constraints is not None:
        shape = [size if isinstance(size, int) else simplify(size) for size in shape]
    return Tensor(tuple(shape), dtype, Storage(None, why))


def from_array(values: Any, dtype: DType | None = None) -> Tensor:
    """A tensor that owns `values`. For ops whose shape the data decides."""
    array = np.asarray(values)
    dtype = dtype or dtypes.of_array(array)
    array = dtypes.stored(array, dtype)
    return Tensor(array.shape, dtype, Storage(array), array)


def why_absent(shape: Sequence[Size], dtype: DType, inputs: Sequence[Tensor | None] = (), work: Size = 0) -> str | None:
    """Why a result cannot be computed, or None if it can."""
    for tensor in inputs:
        if tensor is not None and tensor.storage.absence is not None:
            return tensor.storage.absence
    context = current()
    if context.guessing:
        return "unknown"
    if not all_known(shape) or not isinstance(work, int):
        return "symbolic"
    count = prod(int(size) or 1 for size in shape)  # NumPy cannot make an empty array whose other axes are huge
    if context.shapes_only and (count > limits.CHECK_ELEMENTS or work > 64 * limits.CHECK_ELEMENTS):
        return "shapes-only"
    if count > 256 and not _has_room(count * dtypes.itemsize(dtype)):
        return "memory"
    return "work" if work > limits.WORK_PER_BYTE * context.memory else None


def _has_room(size: int) -> bool:
    context = current()
    # Once the budget has filled up, a large tensor needs room to spare. Otherwise each pass of a loop would compute
    # its temporaries, only to lose the result.
    spare = min(context.memory_refusals, 8) * size if size > context.memory >> 8 else 0
    if context.live_bytes + size + min(spare, context.live_bytes) <= context.memory:
        return True
    if size > context.memory:
        return False
    context.memory_refusals += 1
    return context.memory_refusals == 1 and gc.collect() > 0 and context.live_bytes + size <= context.memory


def _longest(array: Array | None) -> int:
    """The length of the longest string in `array`."""
    if array is None or array.dtype != object:
        return 0
    return max((len(item) for item in array.flat if isinstance(item, str | bytes)), default=0)


def build(
    shape: Sequence[Size],
    dtype: DType,
    kernel: Kernel,
    *inputs: Tensor | None,
    work: Size = 0,
    moves: bool = False,
    on_symbols: bool = False,
) -> Tensor:
    """The result of an op. `kernel` gets the arrays of `inputs`, and what it returns is cast to `dtype`.

    `work` is the number of multiply-adds, where that far exceeds the result's size. `moves` says that the kernel
    only copies elements, so symbols and draws pass through it. `on_symbols` says that it also works on object
    arrays of sizes, as + - * // do.
    """
    absence = why_absent(shape, dtype, inputs, work)
    result = absent(shape, dtype, absence or "unknown")
    if absence is None:
        arrays = [None if tensor is None else tensor.data for tensor in inputs]
        characters = dtype == "string" and current().memory // prod(n or 1 for n in shape if isinstance(n, int)) // 8
        try:
            if dtype == "string" and max(map(_longest, arrays), default=0) > characters:
                raise MemoryError
            with np.errstate(all="ignore"):
                array = dtypes.stored(kernel(*arrays), dtype)
        except MemoryError:
            return absent(shape, dtype, "memory")
        except OverflowError:
            unsupported(f"an integer that {dtype} cannot hold is not supported")
        if dtype == "string" and _longest(array) > characters:
            return absent(shape, dtype, "memory")
        if array.shape != result.shape:
            raise RuntimeError(f"the kernel gave {array.shape} where the rule gave {result.shape}")
        if not array.flags.writeable or any(a is not None and np.may_share_memory(a, array) for a in arrays):
            array = array.copy()
        result.storage, result.array = Storage(array), array
    else:
        remember(result, kernel, inputs, moves, work)
        _compute_if_size(result)
    if moves or on_symbols:
        _carry_symbols(result, kernel, inputs)
    if moves and len(inputs) == 1 and inputs[0] is not None:
        result.draws = inputs[0].draws
    return result


def _compute_if_size(result: Tensor) -> None:
    """A few integers, such as the largest label or the count of a mask, may become sizes."""
    recipe = result.recipe
    if recipe is None or recipe.cost is None or not (dtypes.is_integer(result.dtype) or result.dtype == "bool"):
        return
    if all_known(result.shape) and prod(result.shape) <= MAX_SYMBOLS and (array := values_of(result)) is not None:
        result.array, result.recipe = array.copy(), None
        result.storage = Storage(result.array)


def view(base: Tensor, shape: Sequence[Size], kernel: Kernel, strides: Shape | None = None) -> Tensor:
    """A tensor that shares the storage of `base`. `kernel` must return a NumPy view of the array that it gets."""
    result = absent(shape, base.dtype, "symbolic")
    if not base.has_data:
        result.storage = base.storage
    elif all_known(shape) and prod(shape) > max(0 if base.array is None else base.array.size, _largest_view()):
        # A stretched view costs nothing, but whatever reads it would walk every element.
        result.storage.absence, result.storage.base = "shapes-only" if current().shapes_only else "memory", base
    elif all_known(shape) and prod(int(size) or 1 for size in shape) < 1 << 59:
        result.storage, result.array = base.storage, np.asarray(kernel(base.data), _array_dtype(base))
        if result.array.shape != result.shape:
            raise RuntimeError(f"the kernel gave {result.array.shape} where the rule gave {result.shape}")
    else:
        result.storage.base = base
    result.strides = strides
    result.viewed = base if base.viewed is None else base.viewed
    result.draws = base.draws
    if not result.has_data:
        remember(result, kernel, (base,), True)
    _carry_symbols(result, kernel, (base,))
    return result


def _largest_view() -> int:
    context = current()
    return 64 * limits.CHECK_ELEMENTS if context.shapes_only else context.memory // 4


def _array_dtype(tensor: Tensor) -> Any:
    return None if tensor.data is None else tensor.data.dtype


def _carry_symbols(result: Tensor, kernel: Kernel, inputs: Sequence[Tensor | None]) -> None:
    tensors = [tensor for tensor in inputs if tensor is not None]
    if all(tensor.symbols is None for tensor in tensors) or not dtypes.is_integer(result.dtype):
        return
    if not all_known(result.shape) or prod(result.shape) > MAX_SYMBOLS:
        return
    arrays: list[Array | None] = []
    for tensor in inputs:
        if tensor is None or tensor.symbols is not None:
            arrays.append(None if tensor is None else tensor.symbols)
        elif tensor.data is not None and dtypes.is_integer(tensor.dtype):
            arrays.append(tensor.data.astype(object))
        else:
            return
    try:
        sizes = np.asarray(kernel(*arrays), object)
    except (TypeError, IndexError, ZeroDivisionError):  # an index array, say, cannot hold objects
        return
    if result.data is None and all(isinstance(size, int) for size in sizes.flat):
        result.array = dtypes.stored(sizes, result.dtype)
        result.storage = Storage(result.array)
    if result.data is None or (sizes == result.data).all():  # a narrow dtype may have wrapped around
        result.symbols = sizes


def from_sizes(sizes: Sequence[Size], shape: Shape, dtype: DType) -> Tensor:
    """A small integer tensor of `sizes`, as `tf.shape` gives. It keeps their symbols and origins."""
    symbols = np.empty(len(sizes), object)
    symbols[:] = sizes
    symbols = symbols.reshape([int(size) for size in shape if isinstance(size, int)])
    result = from_array(symbols, dtype) if all_known(sizes) else absent(shape, dtype, "symbolic")
    result.symbols = symbols
    return result


def write(target: Tensor, kernel: Kernel, *inputs: Tensor | None) -> None:
    """Changes `target` in place: `kernel` gets its array and those of `inputs`. An absent input spoils it."""
    context = current()
    missing = [tensor.storage.absence for tensor in inputs if tensor is not None and not tensor.has_data]
    if missing or context.guessing or not target.has_data:
        overwrite(target, kernel, inputs, next(iter(missing), None) or "unknown")
        return
    if context.journal is not None:
        context.journal.touch_storage(target.storage)
    if target.storage.base is not None:
        forget(target.storage.base)
    target.symbols = None
    target.storage.changed()
    with np.errstate(all="ignore"):
        kernel(target.data, *(None if tensor is None else tensor.data for tensor in inputs))


def overwrite(target: Tensor, kernel: Kernel, inputs: Sequence[Tensor | None], why: str) -> None:
    """As `forget`, but a tensor whose values could be computed keeps a recipe, which ends with `kernel` in place."""
    recipe, journal = rewritten(target, kernel, inputs), current().journal
    forget(target, why)
    if recipe is not None:
        if journal is not None:
            journal.touch_storage(target.storage)  # an undo then makes the recipe void
        target.recipe = recipe._replace(stamp=target.storage.stamp)


def forget(target: Tensor, why: str = "unknown") -> None:
    """The values of `target` and of its aliases have changed, and are not known."""
    target.symbols = target.draws = target.true_count = target.as_size = target.drawn_below = None
    target.storage.changed()
    if target.storage.base is not None:
        forget(target.storage.base, why)
    if target.has_data:
        journal = current().journal
        if journal is not None:
            journal.touch_storage(target.storage)
        target.storage.absence = why
