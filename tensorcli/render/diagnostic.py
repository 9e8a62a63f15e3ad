"""A diagnostic: what is wrong and where, its picture, its causes and its fixes."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Cause, Diagnostic, Fix, Operand
from tensorcli.diagnostics.figures import Reshape
from tensorcli.render.diffs import changed_lines, small_diff
from tensorcli.render.excerpt import Mark, excerpt
from tensorcli.render.figures import draw_figure
from tensorcli.render.ink import BLANK, Line, Picture, dim, ink, wrap
from tensorcli.render.layout import ends, flow, indent
from tensorcli.render.palette import tone
from tensorcli.render.words import brief, code, counted, is_file, place, shape_ink, type_ink
from tensorcli.shapes import Step, product
from tensorcli.source import Source, Span

MAX_LABELS = 4
MAX_CHAIN = 10
MAX_CALLS = 4


def _inside(inner: Span, outer: Span | None) -> bool:
    if outer is None or inner.source is not outer.source:
        return False
    return outer.offsets[0] <= inner.offsets[0] and inner.offsets[1] <= outer.offsets[1]


def _description(operand: Operand, found: Diagnostic) -> Line:
    text = type_ink(operand.dtype, operand.shape)
    if isinstance(found.figure, Reshape) and isinstance(count := product(operand.shape), int):
        text += f", {counted(count, 'element')}"
    made_at, here = operand.step.span if operand.step else None, operand.span
    if made_at and here and (made_at.source is not here.source or made_at.line != here.line):
        text += dim(f", from {place(made_at, here.source)}")
    return text


def _marks(found: Diagnostic) -> list[Mark]:
    main = found.built_at or found.span
    marks = [Mark(main, found.severity, always=found.code == "syntax")] if main else []
    labelled = {label.span.offsets for label in found.labels}
    for position, operand in enumerate(found.operands):
        if operand.span is not None and len(marks) <= MAX_LABELS and operand.span.offsets not in labelled:
            labelled.add(operand.span.offsets)
            marks.append(Mark(operand.span, tone(position), _description(operand, found)))
    return marks + [Mark(label.span, found.severity, label.text) for label in found.labels]


def _source(found: Diagnostic, width: int) -> Picture:
    marks = _marks(found)
    if found.built_at is None or found.span is None or found.built_at == found.span:
        return indent(excerpt(marks, width - 2))
    at_run = [mark for mark in marks[1:] if _inside(mark.span, found.span)]
    at_build = [mark for mark in marks if mark not in at_run]
    running = excerpt([Mark(found.span, found.severity), *at_run], width - 2)
    return indent([*running, dim("in the node that was built here:"), *excerpt(at_build, width - 2, found.span.source)])


def _calls(found: Diagnostic, width: int) -> Picture:
    home = found.span.source if found.span else None
    calls = [span for span in dict.fromkeys(reversed(found.stack)) if span != found.span]
    rows = (
        dim("…") if at is None else dim(f"called from {place(calls[at], home)}: ") + brief(calls[at].text, width)
        for at in ends(len(calls), MAX_CALLS)
    )
    return indent(row.cut(width - 2) for row in rows)


def chain(steps: Sequence[Step], width: int) -> Picture:
    """Tensors one after another, with the shape of each."""
    links: list[Picture] = []
    for at in ends(len(steps), MAX_CHAIN):
        arrow = dim("→ " if links else "")
        if at is None:
            links.append([arrow + dim("…")])
        else:
            name = (steps[at].name if at == 0 else None) or steps[at].label or steps[at].op
            links.append(wrap(arrow + f"{name} " + shape_ink(steps[at].shape), width, "  "))
    return flow(links, width, 1, spaced=False)


def _causes(causes: Sequence[Cause], home: Source | None, width: int) -> Picture:
    """The likeliest in full, and a sentence for each of the others."""
    picture: Picture = []
    for best in causes[:1]:
        picture += wrap(ink("cause", "warning") + f": {best.message}", width, "  ")
        picture += indent(excerpt([Mark(best.span, "warning")], width - 2, home))
        picture += indent(chain(best.chain, width - 4), 4)
    for other in causes[1:]:
        picture += wrap(ink("or", "warning") + dim(f" {place(other.span, home)}") + f": {other.message}", width, "  ")
    return picture


def draw_fix(fix: Fix, home: Source | None, width: int, label: str = "fix") -> Picture:
    lead = ink(f"{label} (checked, {'safe' if fix.safe else 'unsafe'})", "good") + ": "
    outcome = wrap(dim(fix.outcome), width - 2) if fix.outcome else []
    if home is not None and not is_file(home) and len(home.lines) == 1 and all(e.source is home for e in fix.edits):
        rows = [row for _, _, new in changed_lines(home, fix.edits) for row in new]
        # Code is never wrapped, so that it can be copied.
        if len(rows) == 1 and (whole := lead + code(str(rows[0]))).width <= width:
            beside = whole + "    " + dim(fix.outcome)
            return [beside] if fix.outcome and beside.width <= width else [whole, *indent(outcome)]
    return wrap(lead + fix.title, width, "  ") + indent(small_diff(fix.edits, home, width - 2) + outcome)


def draw_diagnostic(found: Diagnostic, width: int) -> Picture:
    title = ink(f"{found.severity}[{found.code}]", found.severity) + ": "
    hints = [
        row
        for hint in dict.fromkeys(found.hints)
        for row in indent(wrap(ink("hint", "note") + f": {hint}", width - 2, "  "))
    ]
    if found.severity == "note" and found.figure is None:
        several = found.span is not None and (is_file(found.span.source) or len(found.span.source.lines) > 1)
        where = dim(f" ({place(found.span)})") if found.span and several else ""
        return wrap(title + found.message + where, width, "  ") + hints
    picture = wrap(title + ink(found.message, "strong"), width, "  ") + _source(found, width) + _calls(found, width)
    home = found.span.source if found.span else None
    rest = hints + _causes(found.causes, home, width)
    if found.question:
        rest += wrap(ink("two readings", "note") + f": {found.question}", width, "  ")
    for position, fix in enumerate(found.fixes):
        rest += draw_fix(fix, home, width, "or" if position else "fix")
    figure = indent(draw_figure(found.figure, width - 4), 4) if found.figure else []
    return [*picture, BLANK, *figure, *[BLANK] * bool(rest), *rest] if figure else picture + rest
