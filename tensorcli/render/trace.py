"""The shape and the cost of every op and layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.render.ink import Line, Picture, Text, dim, ink, join, line, wrap
from tensorcli.render.layout import breadth, ends, grid
from tensorcli.render.words import brief, byte_text, counted, number, type_ink
from tensorcli.session import Report
from tensorcli.shapes import Size
from tensorcli.shapes.algebra import formula
from tensorcli.values import TraceRow
from tensorcli.values.costs import bytes_of, cost_of, sum_of, without_internals

MAX_PERIOD = 400
MAX_ROWS = 2000
SHORTEST_NAME = 12
SHORTEST_SOURCE = 14


class Totals(NamedTuple):
    """None is not known. Unless `complete`, the run failed or was not followed, so the program does more."""

    parameters: Size | None
    mult_adds: Size | None
    bytes: Size | None
    complete: bool


def totals(report: Report) -> Totals:
    rows = without_internals(report.trace)
    if any(row.mult_adds != 0 and not row.built for row in rows):
        rows = [row for row in rows if not row.built]  # a graph that has run does not count twice
    outermost = {(row.op, row.span): row.parameters for row in rows if row.parameters and not row.depth}
    # Several models may share their weights, or be one model that is called twice.
    parameters = sum_of(outermost.values()) if len(outermost) < 2 else None
    return Totals(parameters, *cost_of(rows), report.status == "ok")


def _outputs(row: TraceRow) -> Line:
    shown = (dim("…") if at is None else type_ink(*row.outputs[at]) for at in ends(len(row.outputs), 3))
    return join(", ", shown) or (ink("✗", "error") if row.parameters is not None else dim("?"))


def folded(rows: Sequence[TraceRow]) -> list[TraceRow | str]:
    """`rows`, with a remark in place of each run that repeats the one before it exactly, as a loop's turns do."""
    keys = [(row.op, row.span, row.depth, str(row.outputs), row.mult_adds) for row in rows]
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


def _inclusive(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """Each layer with the multiply-adds of the rows inside it, as it has their parameters."""
    summed, inside = [], dict[int, Size | None]()
    for row in reversed(rows):
        own = sum_of([row.mult_adds, inside.pop(row.depth + 1, 0)])
        inside[row.depth] = sum_of([inside.get(row.depth, 0), own])
        summed.append(row._replace(mult_adds=own))
    return summed[::-1]


def _count(count: Size | None) -> str:
    return "?" if count is None else number(count) if isinstance(count, int) else formula(count)


def _bytes(count: Size | None) -> str:
    return byte_text(count) if isinstance(count, int) else _count(count)


def _cells(row: TraceRow) -> dict[str, Text]:
    return {
        "line": dim(row.span.line) if row.span else "",
        "op": dim("│ " * min(row.depth, 6)) + ink(row.op, "" if row.parameters is None else "strong"),
        "shape": _outputs(row),
        "params": _count(row.parameters) if row.parameters else "",
        "mult-adds": _count(row.mult_adds) if row.mult_adds != 0 else "",
        "bytes": _bytes(bytes_of(row)) if row.outputs else "",
    }


def _table(rows: Sequence[TraceRow], width: int) -> list[Picture]:
    """The heading, and then the lines of each row. The source gives way first, then names, and shapes never."""
    cells = list(map(_cells, rows))
    heads = [head for head in cells[0] if any(row[head] for row in cells)]
    columns = [[dim(head), *(line(row[head]) for row in cells)] for head in heads]
    at = heads.index("op")
    names, widths = columns[at], [breadth(column) + 2 for column in columns]
    # The columns that do not fit go below each row.
    fitting = len(columns)
    while fitting > at + 2 and sum(widths[:fitting]) - widths[at] + min(widths[at] - 2, SHORTEST_NAME) > width:
        fitting = at + 2
    room = max(width - sum(widths[:fitting]) + widths[at], SHORTEST_NAME)
    columns[at] = [name.cut(room) for name in names]
    drawn = grid(list(zip(*columns[:fitting])), ">" * at + "<<>")
    used, sources, above = breadth(drawn) + 2, [dim("source")], None
    for row in rows:
        if row.span is None or row.span == above:
            sources.append(line(""))
        else:
            sources.append(brief(row.span.text, width))
        above = row.span
    if width - used >= SHORTEST_SOURCE and fitting == len(columns):
        drawn = [(left.padded(used) + source).cut(width).stripped() for left, source in zip(drawn, sources)]
    lead = " " * (sum(widths[:at]) + 2)
    below = [[(row[head], head) for head in heads[fitting:] if row.get(head)] for row in [{}, *cells]]
    facts = [
        ", ".join(f"{n}" if head == "bytes" and f"{n}".endswith("B") else f"{n} {head}" for n, head in each)
        for each in below
    ]
    return [
        ([first] if first.width <= width else wrap(first, width, lead))
        + [lead + part for part in (wrap(dim(more), width - len(lead)) if more else ())]
        for first, more in zip(drawn, facts)
    ]


def _summary(sums: Totals) -> str:
    parts = [counted(sums.parameters, "parameter")] if sums.parameters else []
    if sums.mult_adds != 0:
        parts.append("multiply-adds not known" if sums.mult_adds is None else f"{_count(sums.mult_adds)} multiply-adds")
    unit = "" if isinstance(sums.bytes, int) else " bytes"
    parts.append("bytes not known" if sums.bytes is None else f"{_bytes(sums.bytes)}{unit} of results")
    return f"total{'' if sums.complete else ' of what was followed'}: {', '.join(parts)}"


def draw_trace(report: Report, width: int) -> Picture:
    rows = folded(_inclusive(without_internals(report.trace)))
    shown = [
        f"{number(len(rows) - MAX_ROWS)} more rows" if at is None else rows[at] for at in ends(len(rows), MAX_ROWS)
    ]
    steps = [row for row in shown if not isinstance(row, str) and not row.remark]
    if not steps:
        return []
    drawn = iter(_table(steps, width))
    picture = next(drawn)
    for row in shown:
        if isinstance(row, str):
            picture += wrap(dim(f"   ⋮  {row}"), width, "      ")
        elif row.remark:
            cost = f": {_count(row.mult_adds)} multiply-adds" if row.mult_adds else ""
            picture += wrap(dim(f"   ⋮  {row.op}{cost}"), width, "      ")
        else:
            picture += next(drawn)
    return picture + wrap(dim(_summary(totals(report))), width, "  ")
