"""The last lines of `check`."""

from __future__ import annotations

from collections import Counter

from tensorcli.diagnostics import Fix
from tensorcli.render.ink import BLANK, Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import indent
from tensorcli.render.words import counted
from tensorcli.session.report import Described, Model, Report, Status

MAX_NAMES = 8

_TOTALS: dict[Status, tuple[str, str]] = {
    "ok": ("ok", "good"),
    "error": ("with errors", "error"),
    "invalid": ("invalid", "error"),
    "incomplete": ("incomplete", "unsupported"),
}


def draw_summary(report: Report, width: int, remark: str | None = None) -> Picture:
    """What `check` followed in one file, and what it did not."""
    counts = Counter(found.severity for found in report.diagnostics)
    mark = {"ok": ink("✓", "good"), "incomplete": ink("?", "unsupported")}.get(report.status, ink("✗", "error"))
    if report.status == "ok" and counts["warning"]:
        mark = ink("!", "warning")
    facts: list[Line] = [ink(counted(counts[kind], kind), kind) for kind in ("error", "warning") if counts[kind]]
    if report.status in ("ok", "incomplete") and not facts:
        facts.append(ink("no error found"))
    if report.coverage is not None and report.status != "invalid":
        facts.append(ink(f"{counted(report.coverage.operations, 'operation')} checked"))
    gaps = [found for found in report.diagnostics if found.severity == "unsupported" and found.span is not None]
    if gaps:
        lines = list(dict.fromkeys(str(found.span.line) for found in gaps if found.span))
        where = f"{'lines' if len(lines) > 1 else 'line'} {_some(lines)}"
        facts.append(ink(f"{len(gaps)} not followed", "unsupported") + f" ({where})")
    picture = wrap(mark + " " + ink(report.file, "strong") + ": " + join(", ", facts), width, "  ")
    for model in report.models:
        picture += indent(_draw_model(model, width - 2)) if model.output is not None else []
    if report.coverage is not None and report.coverage.conditions and report.status in ("ok", "incomplete"):
        picture += indent(wrap(ink(f"if {_some(list(report.coverage.conditions))}"), width - 2))
    if report.coverage is not None and report.status in ("ok", "incomplete"):
        picture += draw_never_called(report.coverage.never_called, width)
    return picture + indent(wrap(remark, width - 2, "  ")) if remark else picture


def draw_never_called(names: list[str], width: int) -> Picture:
    return indent(wrap(dim(f"never called, so not checked: {_some(names)}"), width - 2)) if names else []


def _draw_model(model: Model, width: int) -> Picture:
    assert model.output is not None
    inputs = ", ".join(map(_value_text, model.inputs.values())) or "nothing"
    picture = wrap(ink(model.built, "strong") + f": {inputs} → {_value_text(model.output)}", width, "  ")
    return (
        picture + indent(wrap(dim(f"if {_some(list(model.conditions))}"), width - 2)) if model.conditions else picture
    )


def _value_text(value: Described) -> str:
    if value.kind == "tensor":
        return f"{value.dtype * (value.dtype != 'float32')}[{', '.join(map(str, value.shape))}]"
    return f"({_some(list(map(_value_text, value.items)))})" if value.kind == "list" else value.text or "?"


def _some(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMES]) + (f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else "")


def draw_applied(fix: Fix, width: int) -> Picture:
    files = ", ".join(dict.fromkeys(edit.source.name for edit in fix.edits))
    return wrap(ink("fixed", "good") + f" {files}: {fix.title}", width, "  ")


def draw_totals(statuses: Counter[Status], width: int, plain: int = 0) -> Picture:
    parts = [ink(f"{statuses[status]} {words}", role) for status, (words, role) in _TOTALS.items() if statuses[status]]
    parts += [dim(f"{plain} with no tensor code")] * bool(plain)
    return [
        BLANK,
        *wrap(ink(counted(statuses.total() + plain, "file"), "strong") + ": " + join(", ", parts), width, "  "),
    ]
