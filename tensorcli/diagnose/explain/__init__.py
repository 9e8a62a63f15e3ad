"""Explains a framework's error message, or one of our own diagnostic codes."""

from __future__ import annotations

import re
from typing import BinaryIO

from tensorcli.diagnose.explain.codes import describe_code, similar_codes
from tensorcli.diagnose.explain.messages import Follower, explain_message
from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.catalogue import catalogue
from tensorcli.session import Report

MAX_LOG = 50_000_000  # bytes
# A code by itself, or as a diagnostic begins.
_CODE = re.compile(r"([a-z-]{1,40})\Z|(?:error|warning|note|unsupported)\[([a-z-]{1,40})]")


def explain(text: str, follow: Follower | None = None) -> Report:
    named = _CODE.match(text.strip())
    code = named and (named[1] or named[2])
    if code and code in catalogue():
        return describe_code(code)
    found = explain_message(text, follow)
    if code and (similar := similar_codes(code)):
        found.message, found.hints = f"there is no code {code}", [f"did you mean {' or '.join(similar)}?"]
    return _report(found)


def explain_log(stream: BinaryIO, follow: Follower | None = None) -> Report:
    data = stream.read(MAX_LOG + 1)
    if len(data) > MAX_LOG:
        message = f"this is past the log size limit of {MAX_LOG:,} bytes"
        return _report(Diagnostic("error", "limit", message, hints=["give its end: tail -n 500 | tensorcli explain"]))
    return explain(data.decode("utf-8-sig", "replace"), follow)


def _report(found: Diagnostic) -> Report:
    report = Report("<message>")
    report.events.append(found)
    return report
