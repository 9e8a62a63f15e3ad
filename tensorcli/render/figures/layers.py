"""A model: the shape after each of its layers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tensorcli.diagnostics.figures import Layers
from tensorcli.render.figures.blocks import FULL
from tensorcli.render.figures.wires import name_ink
from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, ink, join
from tensorcli.render.layout import breadth, ends, grid, table
from tensorcli.render.palette import tone
from tensorcli.render.words import number, shape_ink
from tensorcli.shapes import Size
from tensorcli.shapes.shape import OpenShape, is_ranked

MAX_LAYERS = 14
BAR = 16


def _per_sample(shape: OpenShape | None) -> int:
    if not is_ranked(shape) or not shape:
        return 0
    return prod(int(size) if isinstance(size, int) else 0 for size in shape[1:])


def draw_layers(figure: Layers, width: int) -> Picture:
    whole, *inner = figure.rows
    steps: list[tuple[Line, list[OpenShape | None], Size | None]] = []
    if figure.operand is not None:
        steps.append((name_ink(figure.operand, tone(0)), [figure.operand.shape], None))
    for row in inner:
        name = dim("╰ " if row is inner[-1] else "├ ") + ink(row.op, "" if row.parameters is None else "strong")
        steps.append((name.cut(max(width - 44, 20)), [shape for _, shape in row.outputs[:2]] or [None], row.parameters))
    most = max(_per_sample(shapes[0]) for _, shapes, _ in steps)
    rows: list[Sequence[Text]] = [["", dim("shape"), dim("parameters"), dim("elements a sample" * bool(most))]]
    for at in ends(len(steps), MAX_LAYERS):
        if at is None:
            rows.append([dim(f"⋮ {len(steps) - MAX_LAYERS} more"), BLANK, BLANK, BLANK])
            continue
        name, shapes, count = steps[at]
        bar = ink(FULL * -(-_per_sample(shapes[0]) * BAR // (most or 1)), tone(0))
        rows.append([name, join(", ", map(shape_ink, shapes)), number(count) if count else "", bar])
    if whole.parameters:
        rows.append([BLANK, BLANK, ink(f"{number(whole.parameters)} in all", "strong"), BLANK])
    # The bars give way first, and then the parameters.
    attempts = (grid([row[:kept] for row in rows], "<<><") for kept in (4, 3, 2))
    fitting = next((picture for picture in attempts if breadth(picture) <= width), None)
    return [row for row in fitting or table([row[:2] for row in rows], width, wrapped=True) if row]
