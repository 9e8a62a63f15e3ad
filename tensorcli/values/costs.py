"""What the steps of a trace cost. A rule counts its multiply-adds, and the next row of the trace takes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tensorcli.shapes import Size, product, symbols_in, total
from tensorcli.shapes.shape import OpenShape, is_ranked
from tensorcli.values import dtypes
from tensorcli.values.context import TraceRow, current

# Functions whose models run the program's code a few times, where the library runs it for each batch, row or step.
SAMPLING = frozenset(
    "fit fit_generator evaluate evaluate_generator predict predict_generator predict_classes train while_loop"  # noqa: SIM905
    " map_fn vectorized_map vmap scan foldl foldr cond case rnn dynamic_rnn bidirectional_dynamic_rnn"
    " stack_bidirectional_dynamic_rnn dynamic_decode map".split()
)


def count_mult_adds(*factors: Size) -> None:
    """The running rule makes the product of `factors` of them."""
    context = current()
    if context.trace is not None:
        context.mult_adds += product(factors)


def count_weights(positions: Sequence[Size], weights: Iterable[object]) -> None:
    """Each of `weights` but the biases is applied once at each of `positions`, as in a recurrent layer."""
    if current().trace is not None:
        shapes = (getattr(weight, "shape", None) or () for weight in weights)
        count_mult_adds(*positions, total(product(shape) for shape in shapes if len(shape) > 1))


def take_mult_adds() -> Size:
    context = current()
    count, context.mult_adds = context.mult_adds, 0
    return count


def sum_of(sizes: Iterable[Size | None]) -> Size | None:
    """None if any is."""
    known = list(sizes)
    return None if None in known else total(size for size in known if size is not None)


def bytes_of(row: TraceRow) -> Size | None:
    if row.remark:
        return row.skipped_bytes
    return sum_of(_bytes_in(dtype, shape) for dtype, shape in row.outputs)


def _bytes_in(dtype: str | None, shape: OpenShape | None) -> Size | None:
    if dtype is None or dtype == "string" or not is_ranked(shape) or None in shape:
        return None
    return product(size for size in shape if size is not None) * dtypes.itemsize(dtype)


def without_internals(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """A built-in layer's own ops are at the layer's place in the source. Its row stands for them, and their cost."""
    kept: list[TraceRow] = []
    layers: dict[int, int] = {}  # by depth: where the last layer is
    for row in rows:
        around = layers.get(row.depth - 1)
        if row.parameters is not None:
            layers[row.depth] = len(kept)
        if row.parameters is not None or row.remark or around is None or kept[around].span != row.span:
            kept.append(row)
        else:
            kept[around] = kept[around]._replace(mult_adds=sum_of([kept[around].mult_adds, row.mult_adds]))
    return kept


def cost_of(rows: Sequence[TraceRow]) -> tuple[Size | None, Size | None]:
    """Multiply-adds and bytes, of rows without internals. A layer's result is that of the last row inside it."""
    depths = [row.depth for row in rows[1:]] + [-1]
    innermost = (row for row, following in zip(rows, depths) if following <= row.depth)
    return sum_of(row.mult_adds for row in rows), sum_of(map(bytes_of, innermost))


def leave_uncounted(reason: str) -> None:
    """The trace has other steps than the program takes, so its totals are not known."""
    _remark(reason, None, None)


def count_again(rows: Sequence[TraceRow], times: Size, what: str, alike: bool = False) -> None:
    """What `rows` show happens so many `times`, with no rows of its own.

    Unless each time is `alike`, an unnamed size that is not fixed, such as a loop's counter, may be another number.
    """

    def repeated(cost: Size | None) -> Size | None:
        if cost is None or not (alike or all(found.fixed for found in symbols_in(cost * times))):
            return None
        return cost * times

    if rows:
        _remark(what, *map(repeated, cost_of(without_internals(rows))))


def _remark(text: str, mult_adds: Size | None, size: Size | None) -> None:
    context = current()
    if context.trace is not None:
        context.trace.append(TraceRow(text, context.span, (), None, context.layer_depth, mult_adds, False, True, size))


@contextmanager
def for_each_step(steps: Size) -> Iterator[None]:
    """What runs once in here stands for so many `steps`."""
    trace = current().trace or []
    start = len(trace)
    yield
    count_again(trace[start:], steps - 1, "the same for each further step", alike=True)


def mark_as_built(start: int) -> None:
    """The rows from `start` on have only built a graph."""
    if (trace := current().trace) is not None:
        trace[start:] = [row._replace(built=True) for row in trace[start:]]
