"""Runs a case in tensorcli and compares the outcome with the framework's."""

import ast
import math
import traceback
from pathlib import Path

from tensorcli.render.json_report import to_json
from tensorcli.session import Session
from tensorcli.source import Source

# Best first. "unseen" is a failure that a shapes-only run missed, which is fair if it depends on values.
VERDICTS = ("right", "unseen", "unknown", "wrong", "crash")
TOLERANCES = {"bfloat16": 5e-2, "float16": 1e-2, "float32": 1e-4}
CONTENTS = ("data", "indices", "values")


def report_of(text, shapes_only):
    return to_json(Session(shapes_only=shapes_only).run(Source(text, "<case>"), keep_going=True))


def outcome_of(source, shapes_only=False):
    """Our answer in the oracle's form, from a session of its own; `status` may also be unknown or crash."""
    # A report ties results to lines, so each statement gets its own.
    statements = [source]
    if ";" in source or "\n" in source:
        statements = [ast.get_source_segment(source, node) for node in ast.parse(source).body]
    text = "\n".join(statements)
    try:
        report = report_of(text, shapes_only)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return {"status": "crash", "message": f"{error!r} at {Path(frame.filename).name}:{frame.lineno}"}
    return read_report(report, last_line=text.count("\n") - statements[-1].count("\n") + 1)


def read_report(report, last_line):
    def first(key, wanted):
        return next((f"[{d['code']}] {d['message']}" for d in report["diagnostics"] if d[key] == wanted), None)

    if message := first("code", "internal"):
        return {"status": "crash", "message": message}
    if message := first("code", "limit"):
        return {"status": "unknown", "message": message}
    if message := first("severity", "error"):
        return {"status": "error", "message": message}
    value = next((result["value"] for result in report["results"] if result["line"] == last_line), None)
    declined = first("severity", "unsupported")
    if value is None or value["kind"] == "unknown":
        return {"status": "unknown", "message": declined or "no value"}
    remarks = {"message": declined, "assumption": first("code", "assumption")}
    return {"status": "ok", "value": value, **{key: text for key, text in remarks.items() if text}}


def without_contents(value):
    if value["kind"] == "list":
        return {"kind": "list", "items": [without_contents(item) for item in value["items"]]}
    return {key: fact for key, fact in value.items() if key not in (*CONTENTS, "value")}


def _worst(verdicts):
    return max(verdicts, key=VERDICTS.index, default="right")


def _agree(want, got, tolerance):
    if isinstance(want, list) and isinstance(got, list):
        return len(want) == len(got) and all(_agree(*pair, tolerance) for pair in zip(want, got))
    if isinstance(want, float) and isinstance(got, int | float):
        return math.isclose(want, got, rel_tol=tolerance, abs_tol=tolerance)
    return want == got


def _compare_shapes(want, got):
    if want is None or got is None:
        return "right" if want is None else "unknown"
    if len(want) != len(got):
        return "wrong"
    return _worst(
        "wrong" if isinstance(ours, int) else "unknown" for size, ours in zip(want, got) if size not in (None, ours)
    )


def _compare(want, got, shapes_only):
    if got["kind"] == "unknown":
        return "unknown"
    if (want["kind"], want.get("dtype")) != (got["kind"], got.get("dtype")):
        return "wrong"
    if want["kind"] == "list":
        if len(want["items"]) != len(got["items"]):
            return "wrong"
        return _worst(_compare(*pair, shapes_only) for pair in zip(want["items"], got["items"]))
    verdicts = [_compare_shapes(want.get("shape"), got.get("shape"))]
    for key in want.keys() & {*CONTENTS, "value"}:
        if key in got:
            verdicts.append(
                "right" if _agree(want[key], got[key], TOLERANCES.get(want.get("dtype"), 1e-6)) else "wrong"
            )
        elif not shapes_only:
            verdicts.append("unknown")
    return _worst(verdicts)


def verdict_of(want, got, shapes_only=False):
    if got["status"] in ("crash", "unknown"):
        return got["status"]
    if got["status"] == "error":
        return "right" if want["status"] == "error" else "wrong"
    if want["status"] == "error":
        # A value that comes with an "unsupported" diagnostic does not claim that the program runs.
        return "unknown" if "message" in got else "unseen" if shapes_only else "wrong"
    return _compare(want["value"], got["value"], shapes_only)
