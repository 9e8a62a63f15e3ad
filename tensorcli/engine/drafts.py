"""Checking text that is being edited. Shapes and findings come first, since causes and fixes take longer."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping

from tensorcli.diagnostics import Figure
from tensorcli.engine.checking import Settings, leave_out
from tensorcli.engine.running import explain_findings
from tensorcli.session import Session
from tensorcli.source import Source, Span
from tensorcli.values.callables import Interruption


class Stale(Interruption):
    pass


class Draft:
    """`unsaved` holds modules by real path. Once `is_stale` says so, whatever is running raises Stale."""

    def __init__(
        self, source: Source, unsaved: Mapping[str, Source], settings: Settings, is_stale: Callable[[], bool]
    ) -> None:
        self.source, self._unsaved, self._settings, self._is_stale = source, unsaved, settings, is_stale
        self._first = self._session()
        self.report = self._first.run(source)
        leave_out(self.report, settings.ignore)

    def explain(self) -> None:
        explain_findings(self._first, self.report)

    def figure(self, target: Span) -> Figure | None:
        """Of the operation whose result is assigned to `target`. A run draws only one, so this takes another."""
        for node in ast.walk(self.source.tree):
            if isinstance(node, ast.Assign) and target.node in node.targets:
                session = self._session()
                session.context.pictured = session.runtime.facts.places[node.value] = Span(
                    self.source, node.value, None, session.runtime.facts
                )
                entries = session.run(self.source).history.assigned
                return next((entry.figure for entry in entries if entry.target == target), None)
        return None

    def _session(self) -> Session:
        session = self._settings._replace(annotate=True).session()
        session.host.edited, session.interrupt = dict(self._unsaved), self._interrupt
        return session

    def _interrupt(self) -> None:
        if self._is_stale():
            raise Stale
