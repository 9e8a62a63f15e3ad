"""A report as the JSON that docs/commands.md describes."""

from __future__ import annotations

import math
from typing import Any

from tensorcli.diagnostics import Cause, Diagnostic, Fix
from tensorcli.lang.natives import type_name
from tensorcli.render.outline import outline, shows_data
from tensorcli.render.plain import plain_text
from tensorcli.session import Report, Result
from tensorcli.session.report import Described, Model
from tensorcli.shapes import Expr, size_json
from tensorcli.shapes.shape import OpenShape, is_ranked
from tensorcli.source import Edit, Source, Span
from tensorcli.values import Object, OpenList, SparseTensor, Tensor, TraceRow, Unknown
from tensorcli.values.costs import bytes_of, without_internals
from tensorcli.values.fetched import unwrapped
from tensorcli.values.open_tensor import OpenTensor, type_of

SCHEMA = 1
MAX_NESTING = 50
MAX_ELEMENTS = 10_000_000  # a broadcast view may have far more than fit in memory

Json = dict[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, complex):
        return str(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _shape(shape: OpenShape | None) -> list[int | str | None] | None:
    return [size_json(size) for size in shape] if is_ranked(shape) else None


def _data(key: str, tensor: Tensor) -> Json:
    if tensor.data is None or math.prod(size or 1 for size in tensor.data.shape) > MAX_ELEMENTS:
        return {}
    return {key: _plain(tensor.data.tolist())}


def value_json(value: object, data: bool = True, depth: int = 0) -> Json:
    value = unwrapped(value)
    if isinstance(value, Tensor):
        facts = {"kind": "tensor", "shape": _shape(value.shape), "dtype": value.dtype}
        return facts | _data("data", value) if data else facts
    if isinstance(value, SparseTensor):
        facts = {"kind": "sparse", "shape": _shape(value.shape), "dtype": value.dtype}
        return facts | _data("indices", value.indices) | _data("values", value.values) if data else facts
    if isinstance(value, OpenTensor) or (isinstance(value, Unknown) and value.node is not None):
        dtype, shape = type_of(value)
        return {"kind": "tensor", "shape": _shape(shape), "dtype": dtype}
    if isinstance(value, Unknown | OpenList) or depth > MAX_NESTING:
        return {"kind": "unknown"}
    items = value if isinstance(value, list | tuple) else value._listed() if isinstance(value, Object) else None
    if items is not None and not isinstance(items, range):
        return {"kind": "list", "items": [value_json(item, data, depth + 1) for item in items]}
    if isinstance(value, Expr):
        return {"kind": "python", "value": size_json(value)}
    if value is None or isinstance(value, int | float | complex | str | bytes):
        return {"kind": "python", "value": _plain(value)}
    text = str(outline(value)) if not data and shows_data(value) else plain_text(value, quoted=False)
    facts = {"kind": "python", "value": text}
    if isinstance(value, dict):
        entries = {_key(key, value): value_json(item, data, depth + 1) for key, item in dict.items(value)}
        return {**facts, "items": entries}
    return facts


def _key(key: object, among: dict[Any, Any]) -> str:
    """JSON's keys are strings, and 1 and "1" must stay apart."""
    text = plain_text(key, quoted=False)
    return text if isinstance(key, str) or not dict.__contains__(among, text) else f"{text} ({type_name(key)})"


def _file(source: Source, report: Report) -> Json:
    if source.cell is not None:
        return {"cell": source.cell}
    return {} if source in report.sources or source.path is None else {"file": source.name}


def _place(span: Span | None, report: Report) -> Json:
    if span is None:
        return {"line": None, "column": None}
    return {"line": span.start.line, "column": span.start.column, **_file(span.source, report)}


def _edit(edit: Edit, report: Report) -> Json:
    start, end = edit.source.position(edit.start), edit.source.position(edit.end)
    place = {"line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column}
    return {**place, "text": edit.text, **_file(edit.source, report)}


def _cause(cause: Cause, report: Report) -> Json:
    return {**_place(cause.span, report), "message": cause.message}


def _fix(fix: Fix, report: Report) -> Json:
    return {"title": fix.title, "safe": fix.safe, "edits": [_edit(edit, report) for edit in fix.edits]}


def _diagnostic(found: Diagnostic, report: Report) -> Json:
    return {
        "severity": found.severity,
        "code": found.code,
        "message": found.message,
        **_place(found.span, report),
        "shapes": [_shape(shape) for shape in found.shapes],
        "hints": found.hints,
        "causes": [_cause(cause, report) for cause in found.causes],
        "fixes": [_fix(fix, report) for fix in found.fixes],
        **({"question": found.question} if found.question else {}),
        **({"built_at": _place(found.built_at, report)} if found.built_at else {}),
        **found.extra,
    }


def _diagnostics(found: Diagnostic, report: Report) -> list[Json]:
    """One that sums up many on the screen lists their own facts under "each"."""
    facts = _diagnostic(found, report)
    each = facts.pop("each", [{}])
    return [facts | own for own in each]


def _trace_row(row: TraceRow, report: Report) -> Json:
    outputs = [{"shape": _shape(shape), "dtype": dtype} for dtype, shape in row.outputs]
    return {
        **_place(row.span, report),
        "name": row.op,
        **(outputs[0] if outputs else {"shape": None, "dtype": None}),
        "parameters": size_json(row.parameters or 0),
        "mult_adds": size_json(row.mult_adds),
        "bytes": size_json(bytes_of(row)),
        "depth": row.depth,
        **({"outputs": outputs} if len(outputs) > 1 else {}),
    }


def _trace(report: Report) -> Json:
    from tensorcli.render.trace import totals

    rows, sums = without_internals(report.trace), totals(report)
    counts = {name: size_json(getattr(sums, name)) for name in ("parameters", "mult_adds", "bytes")}
    return {"trace": [_trace_row(row, report) for row in rows], "totals": counts | {"complete": sums.complete}}


def _described(value: Described) -> Json:
    if value.kind == "tensor":
        return {"kind": "tensor", "shape": list(value.shape), "dtype": value.dtype}
    if value.kind == "list":
        return {"kind": "list", "items": list(map(_described, value.items))}
    return {"kind": value.kind, **({"value": value.text} if value.text else {})}


def _model(model: Model, report: Report) -> Json:
    facts = {"name": model.name, **_place(model.span, report), "status": model.status, "built": model.built}
    if model.output is None:
        return facts | {"reason": model.reason}
    inputs = {name: _described(value) for name, value in model.inputs.items()}
    return facts | {"inputs": inputs, "output": _described(model.output), "conditions": list(model.conditions)}


def result_json(result: Result, data: bool = True) -> Json:
    cell = result.span.source.cell
    return {
        "line": result.span.line,
        **({} if cell is None else {"cell": cell}),
        "value": value_json(result.value, data),
    }


def to_json(report: Report, results: list[Json] | None = None) -> Json:
    """`results` are those of the report as they were when each was made."""
    coverage = report.coverage
    return {
        "schema": SCHEMA,
        "file": report.file,
        "status": report.status,
        "results": list(map(result_json, report.results)) if results is None else results,
        "variables": {name: value_json(value, data=False) for name, value in report.variables.items()},
        "stdout": report.stdout,
        "diagnostics": [facts for found in report.diagnostics for facts in _diagnostics(found, report)],
        **({"operations": coverage.operations, "never_called": coverage.never_called} if coverage else {}),
        **({"conditions": list(coverage.conditions)} if coverage and coverage.conditions else {}),
        **(_trace(report) if report.traced else {}),
        **({"models": [_model(model, report) for model in report.models]} if report.models else {}),
        **report.extra,
    }
