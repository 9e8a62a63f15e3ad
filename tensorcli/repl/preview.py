"""What the toolbar says about the input that is being typed."""

from __future__ import annotations

import ast
import sys
import threading
from collections.abc import Callable

from tensorcli.render.catalog import signature_of
from tensorcli.render.ink import BLANK, Line, dim, ink, join
from tensorcli.render.values import headline
from tensorcli.repl.entry import closed, open_callee, scan
from tensorcli.session import Report, Session
from tensorcli.source import Source
from tensorcli.values import SparseTensor, Tensor

BUDGET_SECONDS = 0.05
MAX_CHARACTERS = 10_000
STACK_BYTES = 64 << 20  # the interpreter nests as deeply here as on the main thread


def previewed(session: Session, text: str) -> Report | None:
    loaded = len(sys.modules)
    report = session.preview(Source(text), BUDGET_SECONDS)
    # The first use of a library spends the budget on importing it.
    return previewed(session, text) if report is None and len(sys.modules) > loaded else report


def value_of(session: Session, expression: str) -> object:
    """What `expression` would give, or None."""
    report = previewed(session, expression) if expression else None
    return report.results[-1].value if report and report.results and report.status == "ok" else None


def assigned_tensors(report: Report) -> dict[str, object]:
    """The tensors that the last statement gave names to."""
    last = report.sources[-1].tree.body[-1:]
    if not last or not isinstance(last[0], ast.Assign | ast.AugAssign | ast.AnnAssign):
        return {}
    targets = last[0].targets if isinstance(last[0], ast.Assign) else [last[0].target]
    names = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    stored = [node.id for node in names if isinstance(node.ctx, ast.Store)]
    return {name: report.variables[name] for name in stored if name in report.variables}


def _signature(name: str, callee: object) -> Line:
    parameters = signature_of(callee)
    return ink(name[-40:], "strong") + parameters if parameters else BLANK


def _outcome(report: Report) -> Line:
    for severity in ("error", "unsupported"):
        for found in report.diagnostics:
            if found.severity == severity and found.code != "syntax":
                # A name that is half typed is no cause for alarm.
                calm = found.code in ("undefined-name", "attribute") or severity == "unsupported"
                return dim(found.message) if calm else ink(f"✗ {found.message}", "error")
    if report.status == "invalid":
        return BLANK
    warnings = [ink(f"! {found.message}", "warning") for found in report.diagnostics if found.severity == "warning"]
    shown = [f"{name}: " + headline(value) for name, value in assigned_tensors(report).items()]
    if not shown and report.results and report.results[-1].value is not None:
        last = report.results[-1]
        shown = [_signature(last.span.text, last.value) or dim("→ ") + headline(last.value)]
    return join("   ", shown + warnings[:1])


def _if_closed(session: Session, text: str) -> Line:
    """The shape that `text` would have if its open brackets were closed now. An error may only mean "not yet"."""
    whole = closed(text)
    report = previewed(session, whole) if whole else None
    if report is None or report.status != "ok" or report.diagnostics:
        return BLANK
    gives_tensor = report.results and isinstance(report.results[-1].value, Tensor | SparseTensor)
    return _outcome(report) if gives_tensor or assigned_tensors(report) else BLANK


def describe(session: Session, text: str, cursor: int) -> Line:
    """The shape of `text`, or its error in a few words, or the signature of the call that is open at `cursor`."""
    if not text.strip() or len(text) > MAX_CHARACTERS:
        return BLANK
    if scan(text).open_brackets:
        so_far = _if_closed(session, text)
    elif (report := previewed(session, text)) and (outcome := _outcome(report)):
        return outcome
    else:
        so_far = BLANK
    callee = open_callee(text[:cursor])
    signature = _signature(callee, value_of(session, callee)) if callee else BLANK
    return join("   ", [part for part in (so_far, signature) if part])


class Previewer:
    """Works out previews on a thread of its own, so that typing never waits. Only the latest request is answered.

    `lock` is held while the session is in use.
    """

    def __init__(self, compute: Callable[[str, int], Line], lock: threading.Lock, changed: Callable[[], None]) -> None:
        self.shown = BLANK
        self._compute = compute
        self._lock = lock
        self._changed = changed
        self._request = "", 0
        self._asked = threading.Event()
        threading.stack_size(STACK_BYTES)
        threading.Thread(target=self._serve, daemon=True).start()

    def ask(self, text: str, cursor: int) -> None:
        self._request = text, cursor
        if text:
            self._asked.set()
        else:
            self.shown = BLANK

    def _serve(self) -> None:
        while self._asked.wait():
            self._asked.clear()
            with self._lock:
                request = self._request
                try:
                    answer = self._compute(*request)
                except Exception:  # half-typed input must not end previews; running it reports the fault
                    answer = BLANK
            if request is self._request:
                self.shown = answer
                self._changed()
