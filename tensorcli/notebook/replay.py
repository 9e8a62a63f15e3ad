"""Following code in the state that a notebook has reached.

The cells that have run are followed first, which gives models, functions and the origins of sizes. Then each variable
that came out otherwise than it really is takes its live value.
"""

from __future__ import annotations

import ast
import re
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import ModuleType

from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.engine import explain_findings
from tensorcli.engine.drafts import Stale
from tensorcli.lang.frames import ABSENT
from tensorcli.lang.liveness import assigned_names
from tensorcli.notebook.variables import agree, converted
from tensorcli.session import Report, Session
from tensorcli.session.report import Event
from tensorcli.source import Edit, Source, SourceError, Span
from tensorcli.values import Unknown

SECONDS = 3.0  # of CPU, for the earlier cells


def cell(text: str, number: int | None) -> Source:
    return Source(text, "<cell>", python=True, cell=number)


def statements(source: Source) -> list[ast.stmt]:
    try:
        return source.tree.body
    except SourceError:
        return []


class Notebook:
    """`cells` are those that have run, in their order."""

    def __init__(self, cells: Sequence[Source]) -> None:
        self._cells = list(filter(statements, cells))

    @cached_property
    def _replayed(self) -> tuple[list[Source], Mapping[str, object]]:
        """The cells without the statements that we cannot get through, and their variables."""
        session, places, cuts = Session(shapes_only=True, undoable=True), list[Span](), list[Edit]()
        deadline = time.thread_time() + SECONDS

        def listen(event: Event) -> None:
            if isinstance(event, Diagnostic) and event.severity == "error" and places:
                cuts.append(Edit.replace(places[-1], "pass" + "\n" * places[-1].text.count("\n")))

        def interrupt() -> None:
            if time.thread_time() > deadline:
                raise Stale

        session.interrupt = interrupt
        try:
            report = session.run(*self._cells, keep_going=True, listener=listen, before=places.append)
        except Stale:
            return [], {}
        if report.status == "invalid":
            return [], {}
        return [source.edited(set(cuts)) for source in self._cells], session.variables

    def follow(self, source: Source, live: Mapping[str, object]) -> Run:
        session = Session(shapes_only=True, undoable=True)
        words = set(re.findall(r"\w+", source.text))
        with session.context.active():
            needed = (live[name] for name in words & live.keys() if type(live[name]) is not ModuleType)
            # An expression over tensors alone is computed, so that its values can be drawn.
            session.shapes_only = source.python or any(converted(value) is ABSENT for value in needed)
            cells, followed = self._replayed if session.shapes_only and statements(source) else ([], {})
            words.update(*(re.findall(r"\w+", each.text) for each in cells))
            given, lines = {}, []
            for name in sorted(words & live.keys()):
                value, known = converted(live[name]), followed.get(name, ABSENT)
                if type(live[name]) is ModuleType:
                    lines += [f"import {vars(live[name])['__name__']} as {name}"] * (known is ABSENT)
                elif known is ABSENT or not (value is ABSENT or agree(value, known)):
                    given[name] = Unknown(f"{name} is not made by the cells") if value is ABSENT else value
                    lines.append(f"{name} = __live__[{name!r}]")
        session.context.shapes_only, session.runtime.annotating = session.shapes_only, True
        session.variables["__live__"] = given
        return Run(session, cells, Source("\n".join(lines), "<live>", python=True), source)


class Run:
    """Of `source`, after the earlier `cells` and the `prelude` that binds live values."""

    def __init__(self, session: Session, cells: Sequence[Source], prelude: Source, source: Source) -> None:
        self._session, self._cells, self._prelude, self.source = session, cells, prelude, source
        self._earlier: list[Event] = []
        heard: list[Event] = []

        def before(place: Span) -> None:
            if place.source is source and place.node is source.tree.body[0]:
                self._earlier = heard.copy()

        self.report: Report = session.run(*cells, prelude, source, listener=heard.append, before=before)

    def explained(self) -> list[Event]:
        """What `source` itself gave."""
        explain_findings(self._session, self.report)
        earlier = set(map(id, self._earlier))
        for found in self.report.diagnostics:
            found.causes = [cause for cause in found.causes if cause.span.source is not self._prelude]
            found.fixes = list(filter(self._holds, found.fixes))
        return [event for event in self.report.events if id(event) not in earlier]

    def _holds(self, fix: Fix) -> bool:
        """A live value stays as it is in a trial, so an edit of what it was made from has not been checked."""
        places = [Span(source, node) for source in (*self._cells, self._prelude) for node in statements(source)]
        wanted, feeding = assigned_names(self._prelude.tree), list[Span]()
        while more := [place for place in places if place not in feeding and wanted & _bound_by(place.node)]:
            feeding += more
            wanted |= {node.id for place in more for node in ast.walk(place.node) if isinstance(node, ast.Name)}
        return not any(
            edit.source is place.source and place.offsets[0] <= edit.start <= place.offsets[1]
            for edit in fix.edits
            for place in feeding
        )


def _bound_by(node: ast.AST) -> set[str]:
    return {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else assigned_names(node)
