"""A session with a screen: it runs one input at a time, and remembers those that succeeded."""

from __future__ import annotations

import ast
import re
import shutil
from collections.abc import Callable, Sequence
from itertools import count
from math import inf
from typing import NamedTuple

from tensorcli.engine import explain_findings
from tensorcli.render.ink import Picture, Text, dim, ink, wrap
from tensorcli.render.progress import Progress
from tensorcli.render.report import Presenter
from tensorcli.render.screen import Screen
from tensorcli.render.values import headline
from tensorcli.repl import replay
from tensorcli.repl.keys import attended
from tensorcli.repl.preview import assigned_tensors
from tensorcli.session import Report, Result, Session
from tensorcli.session.report import Event
from tensorcli.source import Edit, Source, Span


class Entry(NamedTuple):
    """An input that succeeded, those of its statements that set `_`, and how much work it was."""

    sources: Sequence[Source]
    shown: Sequence[ast.AST] = ()
    effort: float = inf


def _entry(report: Report) -> Entry:
    return Entry(report.sources, [each.span.node for each in report.results if each.value is not None], report.effort)


def _is_silenced(statement: Span) -> bool:
    """At the prompt, a line that ends in a semicolon shows nothing."""
    rest = statement.source.text[statement.offsets[1] :]
    return statement.source.number is not None and re.match(r" *; *(#|\n|\Z)", rest) is not None


def _names_read(source: Source) -> set[str]:
    return {node.id for node in ast.walk(source.tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


class Workspace:
    def __init__(
        self,
        session: Session,
        screen: Screen,
        errors: Screen | None = None,
        *,
        vi: bool = False,
        entries: Sequence[Entry] = (),
    ) -> None:
        self.session = session
        self.screen = screen
        self.vi = vi
        self.presenter = Presenter(screen, errors or screen)
        self.entries = list(entries)
        self.last: Report | None = None
        self.last_picture: Picture = []  # the last input and its output
        self.prompt: Callable[[Workspace], None] | None = None  # the loop that reads its inputs, for a lesson to borrow
        self._numbers = count(1)

    @property
    def last_result(self) -> str | None:
        """The numbered name of the latest result."""
        numbers = (source.number for entry in reversed(self.entries) if entry.shown for source in entry.sources)
        return next((f"_{number}" for number in numbers if number), None)

    def source(self, text: str) -> Source:
        return Source(text, f"<input {next(self._numbers)}>")

    def say(self, text: Text) -> None:
        self.screen.show(wrap(dim(text) if isinstance(text, str) else text, self.screen.width, "  "))

    def page(self, picture: Picture) -> None:
        """Shows a picture, through the user's pager if its top would scroll away."""
        if not attended(self.screen) or len(picture) < shutil.get_terminal_size().lines - 1:
            self.screen.show(picture)
        else:
            self.screen.page(picture)

    def complain(self, message: str, *hints: str) -> None:
        self.say(ink("error", "error") + ": " + "; ".join([message, *hints]))

    def execute(self, *sources: Source) -> Report:
        """Runs an input and shows what it gave. If it fails, or Ctrl-C stops it, nothing has changed."""
        self.last = None
        self.presenter.start_afresh()
        with Progress("running", (self.screen, self.presenter.err), self.session.context).running():
            report = self.session.run(*sources, listener=self._listen)
            succeeded = report.status in ("ok", "incomplete")
            earlier = list(self.entries)
            if succeeded:
                self.entries.append(_entry(report))
            explain_findings(self.session, report)
            if sum(entry.effort for entry in earlier) <= replay.MAX_EFFORT:
                replay.widen_fixes(report, [source for entry in earlier for source in entry.sources])
        for name, value in assigned_tensors(report).items() if succeeded else ():
            if not sources[-1].text.endswith(";"):
                self.say(dim(f"{name}: ") + headline(value))
        self.presenter.finish(report)
        self.last = report
        return report

    def _listen(self, event: Event) -> None:
        if not (isinstance(event, Result) and _is_silenced(event.span)):
            self.presenter.listen(event)

    def undo(self) -> Entry | None:
        self.last = None
        return self.entries.pop() if self.session.undo() else None

    def rewrite(self, edits: Sequence[Edit]) -> bool:
        """Makes the state anew from the inputs so far, with `edits`. If one of them fails, nothing has changed."""
        session, entries = Session(memory=self.session.context.memory, undoable=True), []
        with Progress("running", (self.screen, self.presenter.err), self.session.context).running():
            for entry in self.entries:
                report = session.run(*replay.edited(entry.sources, edits))
                if report.status not in ("ok", "incomplete"):
                    return False
                entries.append(_entry(report))
        self.session, self.entries = session, entries
        return True

    def reset(self) -> None:
        self.session = Session(memory=self.session.context.memory, undoable=True)
        self.entries, self.last = [], None

    def script(self) -> str:
        """Calculator input that makes the present state. A script has no `_` or `_1`, so they are assigned."""
        read = {name for entry in self.entries for source in entry.sources for name in _names_read(source)}
        parts = []
        for sources, shown, _ in self.entries:
            for source in sources:
                targets = "".join(f"{name} = " for name in ("_", f"_{source.number}") if name in read)
                if source.repairs or source.text.lstrip("\n")[:1].isspace() or (targets and shown):
                    parts += [targets * (node in shown) + ast.unparse(node) for node in source.tree.body]
                else:
                    parts.append(source.text.strip())
        return "".join(f"{part}\n" for part in parts)
