"""The record of what each assignment bound, which a run keeps only when it is asked to."""

from __future__ import annotations

from tensorcli.shapes import shape_text, size_text
from tensorcli.source import Span
from tensorcli.values import SparseTensor, Tensor, Unknown, current
from tensorcli.values.history import Assigned
from tensorcli.values.open_tensor import OpenTensor, blank, type_of
from tensorcli.values.unknown import resolved


def note_assigned(target: Span, value: object) -> None:
    context, value = current(), resolved(value)
    if isinstance(value, Tensor | SparseTensor):
        key: object = value.shape, value.dtype
        value = _without_values(value)  # nor does a later change in place reach it
    elif isinstance(value, Unknown):
        key = value if isinstance(value, OpenTensor) else value.shape
    else:
        key = value = "None" if value is None else type(value).__name__
    context.history.unsettled.setdefault((target, key), Assigned(target, value, figure=context.figure))


def settle_assigned() -> None:
    """Writes the shapes down under the constraints of the moment, which may have fixed a size since it was bound."""
    history = current().history
    if history.unsettled:
        history.assigned += tuple(map(_settled, history.unsettled.values()))
        history.unsettled = {}


def _without_values(value: Tensor | SparseTensor) -> Tensor:
    tensor = blank(value.shape, value.dtype, value.dialect)
    tensor.step = value.step
    return tensor


def _settled(entry: Assigned) -> Assigned:
    value = resolved(entry.value)
    if isinstance(value, Tensor):
        tensor = _without_values(value)
        return entry._replace(value=tensor, shape=shape_text(tensor.shape), sizes=[*map(size_text, tensor.shape)])
    if (shape := type_of(value)[1]) is not None:
        return entry._replace(value=None, shape=shape_text(shape))
    return entry._replace(value=None, shape=value if isinstance(value, str) else "?")
