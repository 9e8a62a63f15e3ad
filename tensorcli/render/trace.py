"""The shape after every op, and the layer table."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.render.ink import Line, Picture, Text, dim, ink, join
from tensorcli.render.layout import ends, table
from tensorcli.render.words import brief, counted, number, type_ink
from tensorcli.shapes import total
from tensorcli.values import TraceRow

MAX_PERIOD = 400
MAX_ROWS = 2000


def _outputs(row: TraceRow) -> Line:
    shown = (dim("…") if at is None else type_ink(*row.outputs[at]) for at in ends(len(row.outputs), 3))
    return join(", ", shown) or (ink("✗", "error") if row.parameters is not None else dim("?"))


def folded(rows: Sequence[TraceRow]) -> list[TraceRow | str]:
    """`rows`, with a remark in place of each run that repeats the one before it exactly, as a loop's turns do."""
    keys = [(row.op, row.span, row.depth, str(row.outputs)) for row in rows]
    shown: list[TraceRow | str] = []
    last_seen: dict[object, int] = {}
    at = 0
    while at < len(rows):
        period = at - last_seen.get(keys[at], at)
        repeats = 0
        while 0 < period <= MAX_PERIOD and keys[at : at + period] == keys[at - period : at]:
            at, repeats = at + period, repeats + 1
        if repeats:
            what = "the row above" if period == 1 else f"the {period} steps above"
            shown.append(f"{what}, {counted(repeats, 'more time')}")
            last_seen.update((keys[seen], seen) for seen in range(at - period, at))
        else:
            last_seen[keys[at]] = at
            shown.append(rows[at])
            at += 1
    return shown


def _without_internals(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """A built-in layer's own ops are at the layer's place in the source, and only repeat its row."""
    kept: list[TraceRow] = []
    layers: dict[int, TraceRow] = {}
    for row in rows:
        around = layers.get(row.depth - 1)
        if row.parameters is not None:
            layers[row.depth] = row
        if row.parameters is not None or around is None or around.span != row.span:
            kept.append(row)
    return kept


def draw_trace(trace: Sequence[TraceRow], width: int) -> Picture:
    rows = folded(_without_internals(trace))
    if not rows:
        return []
    layered = any(row.parameters is not None for row in trace)
    heads = ["line", "layer or op" if layered else "op", "shape", *["parameters"] * layered, "source"]
    cells: list[Sequence[Text]] = [list(map(dim, heads))]
    remarks, above = {}, None
    for at in ends(len(rows), MAX_ROWS):
        row = f"{number(len(rows) - MAX_ROWS)} more rows" if at is None else rows[at]
        if isinstance(row, str):
            remarks[len(cells)] = dim(f"   ⋮  {row}")
            cells.append([])
            continue
        name = dim("│ " * min(row.depth, 6)) + ink(row.op, "" if row.parameters is None else "strong")
        count = [number(row.parameters) if row.parameters else ""] * layered
        line, text = (dim(row.span.line), brief(row.span.text, width)) if row.span else ("", "")
        if row.span is not None and row.span == above:
            line = text = ""
        above = row.span
        cells.append([line, name, _outputs(row), *count, text])
    # The source gives way before the shapes do.
    fixed = table([row[:-1] for row in cells], width, "><<>", wrapped=False)
    used = max(row.width for row in fixed) + 2
    picture = [
        remarks.get(at) or (left.padded(used) + row[-1]).cut(width) if width - used >= 10 else remarks.get(at, left)
        for at, (left, row) in enumerate(zip(fixed, cells))
    ]
    outermost = {(row.op, row.span): row.parameters for row in trace if row.parameters and not row.depth}
    if len(outermost) == 1:
        picture.append(dim(counted(total(filter(None, outermost.values())), "parameter")))
    return [row.stripped() for row in picture]
