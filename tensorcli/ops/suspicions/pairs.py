"""A column against a flat vector of the same length, which gives every pair instead of matching ones."""

from __future__ import annotations

from tensorcli.diagnostics import Diagnostic, Operand
from tensorcli.diagnostics.figures import Broadcast
from tensorcli.ops.suspicions.history import ancestors, is_from_a_model, operand_of
from tensorcli.shapes import Step, root_of, size_text
from tensorcli.values import current

_COMPARES = frozenset({"sub", "subtract", "eq", "equal", "ne", "not_equal", "squared_difference"})
_COMBINES = frozenset({"add", "mul", "multiply", "truediv", "div", "divide"})
_MAKES_COLUMNS = frozenset({"reshape", "view", "unsqueeze", "expand_dims", "getitem", "transpose", "T", "t"})
_PICKS = frozenset({"max", "argmax", "min", "argmin", "topk", "gather"})


def _column_and_flat(step: Step) -> tuple[Step, Step] | None:
    if len(step.parents) != 2 or step.op not in _COMPARES | _COMBINES:
        return None
    flat, column = sorted(step.parents, key=lambda parent: len(parent.shape))
    if len(flat.shape) != 1 or column.shape[1:] != (1,) or flat.shape[0] == 1:
        return None
    open_batch = repr(flat.shape[0]) == repr(column.shape[0]) == "None"
    return (column, flat) if open_batch or flat.shape[0] == column.shape[0] else None


def _maker(column: Step) -> Step:
    """The step that first gave the column its shape."""
    while earlier := next((parent for parent in column.parents if parent.shape == column.shape), None):
        column = earlier
    return column


def _was_asked_for(column: Step) -> bool:
    maker, root = _maker(column), root_of(column.shape[1])
    by_hand = maker.op in _MAKES_COLUMNS or (root is not None and root.how in ("newaxis", "kept", "length"))
    return by_hand and maker.op not in _PICKS


def _is_deliberate(step: Step, column: Step, flat: Step) -> bool:
    """The column is made in the same expression, or out of the flat vector itself."""
    maker = _maker(column)
    if not _was_asked_for(column) or step.span is None or maker.span is None:
        return False
    inside = (
        maker.span.source is step.span.source and step.span.offsets[0] <= maker.span.offsets[0] < step.span.offsets[1]
    )
    sources = {*list(ancestors(flat))[:3]}
    return inside or any(ancestor in sources for ancestor in list(ancestors(maker))[:4])


def _warn(step: Step, operands: list[Operand]) -> None:
    column, flat = sorted(operands, key=lambda operand: -len(operand.shape))
    count = size_text(column.shape[0])
    message = f"{column.name} is a column and {flat.name} is flat, so the result is {count} × {count}"
    hints = ["each element meets every element of the other side, not only its own, so a loss or a score is wrong"]
    figure = Broadcast(operands, step.shape)
    current().emit(
        Diagnostic("warning", "all-pairs", message, step.span, operands=operands, figure=figure, hints=hints)
    )


def examine_broadcast(step: Step) -> None:
    found = _column_and_flat(step)
    if found is None or _was_asked_for(found[0]):
        return
    if step.op in _COMPARES and (not current().calculator or is_from_a_model(found[0]) or is_from_a_model(found[1])):
        _warn(
            step, [operand_of(parent, role) for parent, role in zip(step.parents, ("the left side", "the right side"))]
        )


def examine_total(total: Step) -> None:
    """A table of pairs that is only summed up was meant to be a vector, even if its column was made by hand."""
    step = _maker(total.parents[0])
    found = _column_and_flat(step)
    if found is None or step.span is None or _is_deliberate(step, *found):
        return
    if step.op in _COMPARES or any(map(is_from_a_model, found)):
        nodes = [getattr(step.span.node, side, None) for side in ("left", "right")]
        spans = [node and step.span.of(node) for node in nodes]
        names = [parent.name or role for parent, role in zip(step.parents, ("the left side", "the right side"))]
        _warn(step, [Operand(name, p.shape, p.dtype, span, p) for name, p, span in zip(names, step.parents, spans)])
