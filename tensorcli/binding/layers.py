"""What the layers of every framework share: the layer table, and recovering from unknown input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.shapes import Size, Step, symbol
from tensorcli.source import Span
from tensorcli.values import DType, Tensor, TraceRow, Unknown, absent, current
from tensorcli.values.calls import values_in


def traced_layer(
    title: str, parameters: Callable[[], Size], call: Callable[[], object], made_at: Span | None = None
) -> Any:
    """`call()`, with a row for the layer in the trace, above the rows of what it does."""
    result = call() if current().trace is None else _with_row(title, parameters, call)
    step = getattr(result[0] if isinstance(result, tuple) and result else result, "step", None)
    if isinstance(step, Step) and step.layer is None and step.span is current().span:
        step.layer = made_at
    return result


def _with_row(title: str, parameters: Callable[[], Size], call: Callable[[], object]) -> Any:
    context = current()
    assert context.trace is not None
    position, row = len(context.trace), TraceRow(title, context.span, (), 0, context.layer_depth)
    context.trace.append(row)
    context.layer_depth += 1
    try:
        result = call()
    finally:
        context.layer_depth -= 1
    outputs = [(getattr(value, "dtype", None), getattr(value, "shape", None)) for value in values_in(result)]
    context.trace[position] = row._replace(outputs=outputs, parameters=parameters())
    return result


def recovered(value: Unknown, dtype: DType, expected: Sequence[Size | None] | None = None) -> Tensor:
    """A tensor to go on with in place of an unknown one: of its shape if that is known, or else of the shape that
    the consumer expects, with None for each size that it leaves open. Only the latter leaves a check incomplete."""
    if value.shape is not None:
        return absent(value.shape, dtype)
    if expected is None:
        raise value.blocks()
    value.report()
    return absent([symbol() if size is None else size for size in expected], dtype)
