"""Broadcasts that pair the wrong elements: a column against a flat vector, and a square against its row totals."""

from __future__ import annotations

import ast
from itertools import islice

from tensorcli.diagnostics import Diagnostic, Operand
from tensorcli.diagnostics.figures import Broadcast
from tensorcli.ops.suspicions.history import ancestors, is_from_a_model, names_of, operand_of, written_axis
from tensorcli.shapes import Shape, Step, root_of, shape_text, size_text
from tensorcli.values import current

_SUBTRACTS, _DIVIDES = {"sub", "subtract"}, {"truediv", "div", "divide"}
_COMPARES = {*_SUBTRACTS, "eq", "equal", "ne", "not_equal", "squared_difference"}
_COMBINES = {*_DIVIDES, "add", "mul", "multiply"}
_MAKES_COLUMNS = {"reshape", "view", "unsqueeze", "expand_dims", "getitem", "transpose", "T", "t"}
_REARRANGES = {*_MAKES_COLUMNS, "squeeze", "flatten", "ravel"}
_PICKS = {"max", "argmax", "min", "argmin", "topk", "gather"}
_NOISE = {"randn", "normal", "standard_normal", "random_normal", "rand", "uniform"}
_TOTALS = {"sum", "mean", "max", "amax", "std", "norm", "logsumexp", "reduce_sum", "reduce_mean", "reduce_max"}
_SIDES = ("the left side", "the right side")


def _texts(shape: Shape) -> list[str]:
    """Two open batch sizes read alike, and are taken to be one."""
    return [size_text(size) for size in shape]


def _column_and_flat(step: Step) -> tuple[Step, Step] | None:
    """The operand that is [n, 1, ...], and the one that is [n, ...] or [1, n]."""
    if len(step.parents) != 2 or (step.op not in _COMPARES and step.op not in _COMBINES):
        return None
    for column, flat in (step.parents, step.parents[::-1]):
        if column.shape[1:2] == (1,) and column.shape[0] != 1:
            count, _, *rest = _texts(column.shape)
            if _texts(flat.shape) == [count, *rest] or (not rest and _texts(flat.shape) == ["1", count]):
                return column, flat
    return None


def _maker(step: Step) -> Step:
    """The step that first gave a tensor its shape. Picking rows out of a column does not make it one."""
    while True:
        earlier = next((parent for parent in step.parents if parent.shape == step.shape), None)
        if step.op == "getitem" and step.shape[1:] == (1,) == step.parents[0].shape[1:][-1:]:
            earlier = step.parents[0]
        if earlier is None:
            return step
        step = earlier


def _was_asked_for(step: Step) -> bool:
    """Whether the author gave a tensor its axis of size 1."""
    maker, roots = _maker(step), [root_of(size) for size in step.shape[:2] if size == 1]
    by_hand = maker.op in _MAKES_COLUMNS or any(root and root.how in ("newaxis", "kept", "length") for root in roots)
    return bool(roots) and by_hand and maker.op not in _PICKS


def _is_inside(inner: Step, outer: Step) -> bool:
    """Whether `inner` is made in the very expression of `outer`."""
    if inner.span is None or outer.span is None or inner.span.source is not outer.span.source:
        return False
    return outer.span.offsets[0] <= inner.span.offsets[0] < outer.span.offsets[1]


def _count_different_things(column: Step, flat: Step) -> bool:
    """Two lengths that were set apart, each under a name of its own, are equal only by chance."""
    lengths = column.shape[0], flat.shape[-1] if flat.shape[0] == 1 else flat.shape[0]
    first, second = (set(names_of(length)) for length in lengths)
    return bool(first and second) and not first & second and root_of(lengths[0]) is not root_of(lengths[1])


def _is_deliberate(step: Step, column: Step, flat: Step) -> bool:
    """One side is made out of the other, both are counters, or the column is made for this very expression."""
    maker = _maker(column)
    if (flat.op in _REARRANGES and column in flat.parents) or _count_different_things(column, flat):
        return True
    if len(flat.shape) == len(column.shape):
        return _was_asked_for(flat) or _was_asked_for(column) or not any(map(is_from_a_model, (column, flat)))
    if not _was_asked_for(column):
        return False
    if len(column.shape) == 3:
        return True  # the distances between two sets of vectors
    counters = flat.op in ("arange", "range") and any(parent.op == flat.op for parent in maker.parents)
    shared = {*islice(ancestors(flat), 3)} & {*islice(ancestors(maker), 4)}
    return counters or bool(shared) or _is_inside(maker, step)


def _emit(code: str, message: str, hint: str, step: Step, operands: list[Operand]) -> None:
    figure = Broadcast(operands, step.shape)
    current().emit(Diagnostic("warning", code, message, step.span, operands=operands, figure=figure, hints=[hint]))


def _warn(step: Step, operands: list[Operand]) -> None:
    column, flat = sorted(operands, key=lambda operand: (-len(operand.shape), operand.shape[0] == 1))
    count, kind = size_text(column.shape[0]).replace("None", "n"), "flat" if len(flat.shape) == 1 else "a row"
    message = f"{column.name} is a column and {flat.name} is {kind}, so the result is {count} × {count}"
    if len(column.shape) > 2:
        message = f"{column.name} has an axis that {flat.name} lacks, so the result is {shape_text(step.shape)}"
    hint = "each element meets every element of the other side, not only its own, so a loss or a score is wrong"
    _emit("all-pairs", message, hint, step, operands)


def examine_broadcast(step: Step) -> None:
    found = _column_and_flat(step)
    if found is None or _is_deliberate(step, *found):
        return
    column, flat = found
    learned = any(map(is_from_a_model, found))
    noise = step.op == "add" and _maker(flat).op in _NOISE and _is_inside(_maker(flat), step)
    suspect = learned or not current().calculator
    if step.op not in _COMPARES:
        # An outer sum or product is common enough. One that a layer's output meets unprepared is not.
        layered = any(made.layer for side in found for made in ancestors(side))
        suspect = layered and _maker(flat).op not in _REARRANGES
    if (noise and not current().calculator) or (suspect and not _was_asked_for(column)):
        _warn(step, list(map(operand_of, step.parents, _SIDES)))


def examine_total(total: Step) -> None:
    """A table of pairs that is only summed up was meant to be a vector, even if its column was made by hand."""
    step = _maker(total.parents[0])
    found = _column_and_flat(step)
    if found is None or step.span is None or _is_deliberate(step, *found):
        return
    if step.op in _COMPARES or any(map(is_from_a_model, found)):
        nodes = [getattr(step.span.node, side, None) for side in ("left", "right")]
        spans = [node and step.span.of(node) for node in nodes]
        names = [parent.name or role for parent, role in zip(step.parents, _SIDES)]
        _warn(step, [Operand(name, p.shape, p.dtype, span, p) for name, p, span in zip(names, step.parents, spans)])


def examine_square(step: Step) -> None:
    """`p / p.sum(1)` fails unless `p` is square, and then it divides each column by the total of a row."""
    square, totals = step.parents
    if (step.op not in _SUBTRACTS and step.op not in _DIVIDES) or totals.op not in _TOTALS:
        return
    call = totals.span and totals.span.node
    if totals.parents[:1] == (square,) and isinstance(call, ast.Call) and written_axis(call) in (1, -1):
        operands = list(map(operand_of, step.parents, _SIDES))
        message = f"{operands[1].name} has one value for each row, and each meets a column of {operands[0].name}"
        hint = "shapes line up from the right, and this fits only because the matrix is square"
        _emit("crossed-axes", message, hint, step, operands)
