"""A data set's elements by position, and what each transformation does to them. Positions may be symbolic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import remember
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.graph.api import tf
from tensorcli.dialects.tf.graph.subgraphs import like
from tensorcli.lang.branches import TurningPoint
from tensorcli.lang.frames import Runtime
from tensorcli.lang.loops import FAR
from tensorcli.lang.operators import Undecided
from tensorcli.shapes import Size, all_known, bounds, equal, larger, less, made, shape_text, smaller, symbol
from tensorcli.values import Indexed, Tensor, current, fail

LISTED = 2_000  # elements that are worked out one by one where nothing else will do
CHECK_BATCH = 64


def is_before(position: Size, limit: Size) -> bool | None:
    """If the answer changes within a stretch of a loop that is being skipped, the skip stops there."""
    answer = less(position, limit)
    if answer is None:
        condition = Undecided("lt", position, limit)
        for counter in reversed(current().state(Runtime).skipping):
            if condition.depends_on(counter):
                raise TurningPoint(condition, counter)
    return answer


def without_values(element: object, shape: Callable[[Any], Sequence[Size]] | None = None) -> Any:
    def blank(leaf: Any) -> object:
        if not isinstance(leaf, Tensor):
            return leaf
        tensor = like(leaf, shape and shape(leaf), "unknown")
        tensor.draws = leaf.draws
        if shape is not None:
            remember("batch", leaf, tensor)
        return tensor

    return mapped(blank, element)


def listing(elements: Sequence[Any], typical: object) -> Indexed:
    return Indexed(len(elements), lambda at: elements[at] if isinstance(at, int) else typical)


def batched(source: Indexed, size: Size, drop: bool, uniform: bool, join: Callable[..., Any] | None = None) -> Indexed:
    """`uniform` says that all elements have one shape. `join` makes a batch of them, if stacking will not do."""
    total = source._count
    count = FAR if total == FAR else total // size if drop else (total + size - 1) // size
    even = drop or total == FAR or equal(total % size, 0)

    def at(position: Size) -> object:
        full = True if even else less(position, count - 1)
        rows = made(size, "batch", size) if full else symbol(None, 1, bounds(size)[1])
        if full is False and isinstance(total, int):
            rows = made(total - (count - 1) * size, "short-batch", total, size)
        first, shapes_only = source._at(position * size), current().shapes_only
        wanted = not uniform or (not shapes_only and all(getattr(leaf, "has_data", False) for leaf in flatten(first)))
        exact = wanted and isinstance(position, int) and isinstance(rows, int) and isinstance(size, int)
        if exact and less(rows, 1 + (CHECK_BATCH if shapes_only else LISTED)):
            elements = [first, *(source._at(position * size + row) for row in range(1, int(rows)))]  # type: ignore[arg-type]
            return (join or stacked)(elements, rows)
        if exact and not uniform:  # too many to stack, but the first few may already differ
            (join or stacked)([source._at(position * size + row) for row in range(CHECK_BATCH)], CHECK_BATCH)
        return join([first], rows) if join else without_values(first, lambda leaf: (rows, *leaf.shape))

    return Indexed(count, at)


def stacked(elements: Sequence[Any], rows: Size) -> Any:
    def stack(*leaves: Any) -> object:
        if not all(isinstance(leaf, Tensor) for leaf in leaves):
            return next(leaf for leaf in leaves if not isinstance(leaf, Tensor))
        first = leaves[0].shape
        other = next((leaf.shape for leaf in leaves if all_known(leaf.shape) and leaf.shape != first), None)
        if other is not None and all_known(first):
            message = f"a batch needs elements of one shape, and these are {shape_text(first)} and {shape_text(other)}"
            clash = next((Clash(a, b) for a, b in zip(first, other) if a != b), None)
            fail("collate", message, clash=clash, hints=["padded_batch pads them"], raises="InvalidArgumentError")
        batch = tf.stack(list(leaves))
        batch.shape = (rows, *batch.shape[1:])
        return batch

    return mapped(stack, *elements)


def padded(shapes: Sequence[Sequence[Size | None] | None] | None) -> Callable[[Sequence[Any], Size], Any]:
    """Joins elements by padding each axis to its given size, or else to the longest."""

    def join(elements: Sequence[Any], rows: Size) -> Any:
        targets = iter(shapes or ())

        def pad(*leaves: Tensor) -> object:
            target, sizes = next(targets, None) or [None] * leaves[0].rank, []
            for axis, wanted in enumerate(target):
                longest = leaves[0].shape[axis]
                for leaf in leaves:
                    longest = larger(longest, leaf.shape[axis])
                if wanted is not None and less(wanted, longest):
                    message = f"an element has {longest} on axis {axis}, more than the padded size {wanted}"
                    fail("collate", message, clash=Clash(longest, wanted, "at-most"), raises="DataLossError")
                sizes.append(wanted if wanted is not None else longest if len(leaves) == rows else symbol())
            if len(leaves) != rows or not all(leaf.has_data for leaf in leaves):
                return without_values(leaves[0], lambda _: (rows, *sizes))
            gaps = ([[0, size - own] for size, own in zip(sizes, leaf.shape)] for leaf in leaves)
            return stacked([tf.pad(leaf, gap) if gap else leaf for leaf, gap in zip(leaves, gaps)], rows)

        return mapped(pad, *elements)

    return join


def repeated(source: Indexed, times: Size) -> Indexed:
    period = source._count
    if times == 0:
        return Indexed(0, source._at)
    if period in (0, FAR):
        return source

    def at(position: Size) -> object:
        if less(bounds_low(position), period - 1):
            is_before(position, period - 1)  # the last element of the first round may be a short batch
        return source._at(position % period)

    return Indexed(FAR if less(times, 0) else period * times, at)


def bounds_low(size: Size) -> int:
    return int(max(bounds(size)[0], 0))


def reordered(source: Indexed) -> Indexed:
    """The same elements, in an order that is not known."""
    return Indexed(source._count, lambda position: without_values(source._at(position)))


def shuffled(source: Indexed) -> Indexed:
    count = source._count
    if current().shapes_only or not isinstance(count, int) or count > 100 * LISTED:
        return reordered(source)
    from random import Random

    order = Random(count).sample(range(count), count)
    return Indexed(count, lambda position: source._at(order[position] if isinstance(position, int) else position))


def sliced(source: Indexed, start: Size, most: Size | None = None, step: Size = 1) -> Indexed:
    count = source._count if source._count == FAR else larger((source._count - start + step - 1) // step, 0)
    return Indexed(
        count if most is None or less(most, 0) else smaller(count, most), lambda at: source._at(start + at * step)
    )


def chained(first: Indexed, second: Indexed, typical: object) -> Indexed:
    def at(position: Size) -> object:
        early = is_before(position, first._count)
        return typical if early is None else first._at(position) if early else second._at(position - first._count)

    return Indexed(FAR if FAR in (first._count, second._count) else first._count + second._count, at)
