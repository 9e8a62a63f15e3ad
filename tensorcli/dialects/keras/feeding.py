"""The batches that `fit`, `evaluate` and `predict` draw: one of each shape, the short last one too."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from tensorcli.binding.convert import described
from tensorcli.binding.nests import flatten, mapped
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.companions.scipy.sparse import dense
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import settings
from tensorcli.dialects.keras.calling import is_plain_data
from tensorcli.dialects.keras.labels import extent
from tensorcli.dialects.tf.static_shapes import is_open
from tensorcli.lang.frames import seen
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import indexed, iterate
from tensorcli.shapes import Size, Step, less, made, size_text, smaller, symbol, total
from tensorcli.values import Object, OpenList, Tensor, Unknown, absent, current, dtypes, fail, operand, require_equal

# A generator is walked for at most this many batches, and this many statements.
_MOST_BATCHES, _MOST_STEPS = 200, 4000


class Batches(NamedTuple):
    """Each of `items` is x, (x,), (x, y) or (x, y, weights). `samples` is how many all the batches hold."""

    items: list[Any]
    samples: Size
    open: bool = False  # Keras traces its step with None for the size of a batch


def unpacked(data: object) -> tuple[Any, Any, Any]:
    """x, y and sample weights, with None for what is missing."""
    if not isinstance(data, tuple | list):
        return data, None, None
    if not 1 <= len(data) <= 3:
        message = f"a batch must be x, (x, y) or (x, y, sample_weight), and this one has {len(data)} parts"
        fail("unpack", message, raises="ValueError")
    x, y, weights = (*data, None, None)[:3]
    return x, y, weights


def is_stream(x: object) -> bool:
    return isinstance(x, Object) and not isinstance(x, OpenList | tuple | list | dict) and not hasattr(x, "shape")


def first_input(data: object) -> object:
    """The inputs of the first batch of arrays or of a stream."""
    return unpacked(from_stream(data, 1).items[0])[0] if is_stream(data) else as_arrays(data)


def _is_text(part: object) -> bool:
    """A dict of inputs may carry notes along, which no input is named for."""
    return isinstance(part, list | str) and any(isinstance(leaf, str) for leaf in flatten(part))


def as_arrays(nest: object, parts: int = 1) -> Any:
    """`nest` with a TensorFlow tensor in place of each array and each list of numbers.

    For a model with several inputs, a list of that many `parts` has one for each.
    """
    nest = values_of(dense(seen(nest)))
    if isinstance(nest, list | tuple) and 1 < parts == len(nest) and all(isinstance(x, list | tuple) for x in nest):
        return list(map(as_arrays, nest))
    if isinstance(nest, dict):
        return {key: part if _is_text(part) else as_arrays(part) for key, part in nest.items()}
    if isinstance(nest, list | tuple) and nest and not is_plain_data(nest):
        return type(nest)(map(as_arrays, nest)) if type(nest) in (list, tuple) else mapped(as_arrays, nest)
    if isinstance(nest, Unknown) and nest.shape is not None:
        return absent(nest.shape, settings().floatx)
    if nest is None or isinstance(nest, Unknown):
        return nest
    if isinstance(nest, OpenList) and isinstance(nest.sample, Unknown) and nest.sample.kind is None:
        return nest.sample.derived()
    if isinstance(nest, int | float | str):
        fail("argument-type", f"a model takes arrays, not {described(nest)}", raises="ValueError")
    tensor = POLICY.to_tensor(nest)
    current().converted.append((tensor, nest))
    return tensor


def batch_of(x: object, size: Size | None = None) -> object:
    """`size` samples of `x`, or all of them. Any of its labels may be among them."""
    if not isinstance(x, Tensor):
        return x
    shape = x.shape if size is None else (size, *x.shape[1:])
    batch = absent(shape, settings().floatx if dtypes.is_float(x.dtype) else x.dtype)
    batch.draws = extent(x)
    batch.step = (
        x.step if size is None else Step("batch", current().span, shape, batch.dtype, (x.step,) if x.step else ())
    )
    if x.step is not None and batch.step is not None:
        batch.step.name = x.step.name
    current().converted.insert(0, (batch, x))
    return batch


def sample_count(data: tuple[Any, Any, Any]) -> Size:
    """The first size of every array, which they must share."""
    roles = ("the inputs", "the targets", "the weights")
    arrays = [(leaf, role) for part, role in zip(data, roles) for leaf in flatten(part) if isinstance(leaf, Tensor)]
    count: Size = symbol()
    for position, (x, role) in enumerate(arrays):
        if not x.rank:
            fail("rank", f"{operand(x, role).name} is a scalar, so it has no samples", raises="ValueError")
        agreed = require_equal(count, x.shape[0]) if position else x.shape[0]
        if agreed is None:
            holder = next(pair for pair in arrays if pair[0].shape[0] == count)
            first, other = operand(*holder), operand(x, role)
            hints = ["a list is read as one array for each input or output"] * (len(arrays) > 8)
            fail(
                "sample-count",
                f"{first.name} has {size_text(count)} samples, and {other.name} has {size_text(x.shape[0])}",
                first,
                other,
                figure=Comparison(first, other, [0], "axis 0 counts the samples"),
                clash=Clash(count, x.shape[0]),
                hints=hints,
                raises="ValueError",
            )
        count = agreed
    return count


def packed(x: object, y: object, weights: object) -> object:
    if y is None:
        return (x,) if isinstance(x, list | tuple) else x
    return (x, y) if weights is None else (x, y, weights)


def from_arrays(data: tuple[Any, Any, Any], count: Size, batch_size: Size | None, steps: Size | None) -> Batches:
    batch_size = None if batch_size == 0 else batch_size
    full: Size = made(32, "batch") if batch_size is None else made(batch_size, "batch", batch_size)
    if steps is not None and batch_size is not None:
        count = smaller(count, steps * batch_size)
    if less(count, 1):
        fail("sample-count", "there are no samples", raises="ValueError")
    sizes = [count] if less(count, full) else [full]
    if isinstance(count, int) and isinstance(full, int) and count > full and count % full:
        sizes.append(made(count % full, "short-batch", count, full))
    return Batches([packed(*mapped(partial(batch_of, size=size), data)) for size in sizes], count, len(sizes) > 1)


def size_of(item: object) -> Size:
    leaves = [leaf for leaf in flatten(item) if isinstance(leaf, Tensor) and leaf.rank]
    return leaves[0].shape[0] if leaves else symbol()


def _walked(stream: Iterator[Any], steps: Size | None) -> tuple[list[Any], bool]:
    """The first batches, and whether they are all."""
    items: list[Any] = []
    context = current()
    start = context.steps + context.operations
    while len(items) != steps:
        if len(items) > 1 and (len(items) == _MOST_BATCHES or context.steps + context.operations - start > _MOST_STEPS):
            return items, False
        item = next(stream, items)
        if item is items:
            break
        items.append(as_arrays(item))
    return items, True


def from_stream(source: object, steps: Size | None) -> Batches:
    """The batches of a Dataset, a Sequence or a generator."""
    here = current().span, current().operands
    positions = source._epoch() if hasattr(source, "_epoch") else indexed(source)
    if positions is None:
        items, whole = _walked(iterate(source), steps)
        samples = total(map(size_of, items)) if whole else symbol()
    else:
        count = positions._count if steps is None else smaller(positions._count, steps)
        count = steps if steps is not None and not isinstance(count, int) else count
        known = isinstance(count, int) and count < FAR // 2
        items = [as_arrays(positions._at(n)) for n in ((0, count - 1) if known and less(1, count) else (0,)) if count]
        samples = (count - 1) * size_of(items[0]) + size_of(items[-1]) if known and items else symbol()
    current().span, current().operands = here  # the program's generator has moved them
    if not items:
        fail("sample-count", "there are no batches", raises="ValueError")
    distinct = {repr(flatten(item)): item for item in items}
    declared = [leaf for leaf in flatten(getattr(source, "_element", None)) if isinstance(leaf, Tensor) and leaf.rank]
    varying = is_open(declared[0].shape[0]) if declared else True
    return Batches([mapped(batch_of, item) for item in distinct.values()], samples, varying)


def batch_size_at(position: Size, count: Size, batch_size: Size) -> Size:
    """The size of one batch of `count` samples. Only the last may be short."""
    if isinstance(count, int) and isinstance(batch_size, int) and count % batch_size:
        if position in (-1, count // batch_size):
            return made(count % batch_size, "short-batch", count, batch_size)
        if less(position, count // batch_size) is None:
            return smaller(batch_size, count - position * batch_size)
    return made(batch_size, "batch", batch_size)
