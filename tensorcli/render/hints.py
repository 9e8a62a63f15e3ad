"""The shape after each assignment, as a hint for an editor or beside the source."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from tensorcli.diagnostics import Figure
from tensorcli.render.figures import draw_figure
from tensorcli.render.history import draw_history
from tensorcli.render.ink import BLANK, Line, Picture, dim, ink, join, visible, wrap
from tensorcli.render.layout import stacked
from tensorcli.render.report import explains
from tensorcli.render.words import code
from tensorcli.session import Report, Result
from tensorcli.source import Source, Span
from tensorcli.values.history import Assigned

MAX_LISTED = 3
COLUMN = 60  # hints are lined up, unless a line is longer than this


def hints_in(report: Report, source: Source) -> dict[Span, list[Assigned]]:
    """For each target that ever held a tensor, in the order of the text: one entry for each shape."""
    found: dict[Span, dict[str, Assigned]] = {}
    for entry in report.history.assigned:
        if entry.target.source is source:
            found.setdefault(entry.target, {}).setdefault(entry.shape, entry)
    targets = (target for target, shapes in found.items() if any(shape[0] == "[" for shape in shapes))
    return {target: list(found[target].values()) for target in sorted(targets, key=lambda target: target.offsets)}


def hint_text(entries: Sequence[Assigned]) -> str:
    """A few shapes are listed. More, or a skipped loop's, are merged, with * for each axis that varies."""
    if len(entries) == 1 or (len(entries) <= MAX_LISTED and not any("None" in entry.sizes for entry in entries)):
        return " | ".join(entry.shape for entry in entries)
    groups: dict[int | str, list[Sequence[str]]] = {}
    for entry in entries:
        groups.setdefault(len(entry.sizes) or entry.shape, []).append(entry.sizes)
    merged = [key if isinstance(key, str) else _merged(shapes) for key, shapes in groups.items()]
    return " | ".join(merged[:MAX_LISTED] + ["…"] * (len(merged) > MAX_LISTED))


def _merged(shapes: Sequence[Sequence[str]]) -> str:
    return f"[{', '.join(sizes[0] if len(set(sizes)) == 1 else '*' for sizes in zip(*shapes))}]"


def draw_assigned(entries: Sequence[Assigned], figure: Figure | None, width: int) -> Picture:
    """The first tensor that a target held: the `figure` of its operation, and where its sizes came from."""
    target, value = entries[0].target, next((entry.value for entry in entries if entry.value is not None), None)
    every = wrap(code(target.text) + f": {hint_text(entries)}", width, "  ")
    if value is None:
        return every
    drawn = draw_figure(figure, width) if figure and explains(Result(target, value, figure)) else []
    return stacked(every if len(entries) > 1 else [], drawn, draw_history(target.text, value, width))


def draw_annotated(report: Report, source: Source, width: float = inf) -> Picture:
    """Code is never wrapped or cut. A hint that does not fit beside its line goes below it."""
    remarks: dict[int, list[Line]] = {}
    for target, entries in hints_in(report, source).items():
        remark = dim(f"{' '.join(target.text.split())}: ") + ink(hint_text(entries), "size")
        remarks.setdefault(target.end.line, []).append(remark)
    rows = [code(text.expandtabs(4).rstrip()) for text in source.text.rstrip().split("\n")]
    column = max((rows[number - 1].width for number in remarks if rows[number - 1].width <= COLUMN), default=0)
    picture, digits = [], len(str(len(rows)))
    for number, row in enumerate(rows, 1):
        gutter = dim(f"{number:>{digits}} │" + " " * bool(row))
        hint = dim("  # ") + join(dim(", "), remarks.get(number, []))
        fitting = [line for line in (gutter + row.padded(column) + hint, gutter + row + hint) if line.width <= width]
        if number in remarks and fitting:
            picture.append(fitting[0])
            continue
        picture.append(gutter + row)
        margin = " " * (len(str(row)) - len(str(row).lstrip()))
        picture += [dim(f"{'':>{digits}} │ {margin}  # ") + remark for remark in remarks.get(number, [])]
    return picture


def draw_annotated_file(report: Report, width: int) -> Picture:
    picture: Picture = []
    for source in report.sources:
        title = visible(source.name) + (f", cell {source.cell}" if source.cell else "")
        picture += [ink(title, "strong"), *draw_annotated(report, source, width), BLANK]
    return picture[:-1]
