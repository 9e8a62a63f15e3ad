"""Moves on the length of one axis of a tensor: repeat it or cut it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.targets import Target
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import size_from
from tensorcli.diagnose.weights import Cost
from tensorcli.diagnostics import Operand
from tensorcli.ops.suspicions.history import is_weight
from tensorcli.shapes import root_of, size_text

_ADD_AN_AXIS = ("unsqueeze", "expand_dims")
_POSITIONS = re.compile(r"^pe$|pos(_|itional|emb|enc|$)", re.IGNORECASE)


def stretch(scene: Scene) -> Iterator[Candidate]:
    """Joining does not broadcast, so what is shared by every sample or step has to be repeated."""
    operands = scene.finding.operands
    if scene.code != "join-shape" or scene.clash is None or 1 not in scene.clash[:2] or len(operands) != 2:
        return
    for one, many in (operands, operands[::-1]):
        if one.span is None or one.step is None or many.span is None or len(one.shape) != len(many.shape):
            continue
        target = Target(one.span, one.step, 0, [])
        for axis, (size, wanted) in enumerate(zip(one.shape, many.shape)):
            if size == 1 != wanted and wanted in scene.clash[:2] and isinstance(many.span.node, ast.Name):
                count = size_from(many.span.text, many.span, target.dialect, axis)
                sizes = ", ".join(count if other == axis else "-1" for other in range(len(one.shape)))
                reason = f"and joining does not stretch its 1 on axis {axis} to {size_text(wanted)}"
                cost = Cost.LIKELY if is_weight(one.step) or one.step.op in _ADD_AN_AXIS else Cost.UNLIKELY
                yield from target.wrapping(cost, "repeat {}", reason, "stretch", count=count, sizes=sizes, axis=axis)


def _cut_end(scene: Scene, long: Operand, short: Operand, axis: int) -> tuple[float, str] | None:
    """The cost of cutting `long` to the size that `short` has on `axis`, counted from the right, and where to cut."""
    size, room = long.shape[axis], short.shape[axis]
    if not (isinstance(size, int) and isinstance(room, int) and size > room > 0) or long.span is None:
        return None
    strided = scene.code == "assign-shape" and any(
        isinstance(node, ast.Slice) and node.step for node in syntax.walk(syntax.statement_of(scene.place).node)
    )
    if size == room + 1 and (strided or (short.step is not None and short.step.op in ("diff", "histogram"))):
        return Cost.POSSIBLE, "-1"
    root = root_of(room)
    last_batch = root is not None and root.how == "short-batch"
    positions = isinstance(long.span.node, ast.Attribute) or _POSITIONS.search(long.name)
    if short.span is None or not (last_batch or (positions and room > 1)):
        return None
    names = [node.id for node in syntax.walk(short.span.node) if isinstance(node, ast.Name)]
    measured = size_from(names[-1], short.span, scene.dialect, axis + len(short.shape)) if names else None
    return (Cost.PLAUSIBLE if last_batch or size >= 2 * room else Cost.FAR_FETCHED, measured) if measured else None


def cut(scene: Scene) -> Iterator[Candidate]:
    """A table of positions is cut to the length in use, fixed targets to the last batch, and a slice to its room."""
    operands = scene.finding.operands
    if scene.clash is None or scene.code not in ("broadcast", "assign-shape", "loss-shape") or len(operands) != 2:
        return
    for long, short in (operands, operands[::-1]):
        for axis in range(-min(len(long.shape), len(short.shape)), 0):
            if long.span is not None and long.step is not None and (found := _cut_end(scene, long, short, axis)):
                reason = f"and only {short.shape[axis]} of its {long.shape[axis]} have a partner"
                parts = ", ".join([":"] * (axis + len(long.shape)) + [f":{found[1]}"])
                target = Target(long.span, long.step, 0, [])
                yield from target.wrapping(found[0], "cut {} to fit", reason, "index", parts=parts)


MOVES = (stretch, cut)
