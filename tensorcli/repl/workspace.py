"""A session with a screen: it runs one input at a time, and remembers those that succeeded."""

from __future__ import annotations

import ast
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
from tensorcli.repl.preview import assigned_tensors
from tensorcli.session import Report, Session
from tensorcli.source import Edit, Source


class Entry(NamedTuple):
    """An input that succeeded, those of its statements that set `_`, and how much work it was."""

    sources: Sequence[Source]
    shown: Sequence[ast.AST] = ()
    effort: float = inf


def _entry(report: Report) -> Entry:
    return Entry(report.sources, [each.span.node for each in report.results if each.value is not None], report.effort)


def _reads_last_result(source: Source) -> bool:
    names = (node for node in ast.walk(source.tree) if isinstance(node, ast.Name))
    return any(node.id == "_" and isinstance(node.ctx, ast.Load) for node in names)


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

    def source(self, text: str) -> Source:
        return Source(text, f"<input {next(self._numbers)}>")

    def say(self, text: Text) -> None:
        self.screen.show(wrap(dim(text) if isinstance(text, str) else text, self.screen.width, "  "))

    def complain(self, message: str, *hints: str) -> None:
        self.say(ink("error", "error") + ": " + "; ".join([message, *hints]))

    def execute(self, *sources: Source) -> Report:
        """Runs an input and shows what it gave. If it fails, or Ctrl-C stops it, nothing has changed."""
        self.last = None
        self.presenter.start_afresh()
        with Progress("running", (self.screen, self.presenter.err), self.session.context).running():
            report = self.session.run(*sources, listener=self.presenter.listen)
            succeeded = report.status in ("ok", "incomplete")
            earlier = list(self.entries)
            if succeeded:
                self.entries.append(_entry(report))
            explain_findings(self.session, report)
            if sum(entry.effort for entry in earlier) <= replay.MAX_EFFORT:
                replay.widen_fixes(report, [source for entry in earlier for source in entry.sources])
        for name, value in assigned_tensors(report).items() if succeeded else ():
            self.say(dim(f"{name}: ") + headline(value))
        self.presenter.finish(report)
        self.last = report
        return report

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
        """Calculator input that makes the present state. A script has no `_` of its own, so it is assigned."""
        needs_last = any(_reads_last_result(source) for entry in self.entries for source in entry.sources)
        parts = []
        for sources, shown, _ in self.entries:
            for source in sources:
                if source.repairs or source.text.lstrip("\n")[:1].isspace() or (needs_last and shown):
                    parts += ["_ = " * (needs_last and node in shown) + ast.unparse(node) for node in source.tree.body]
                else:
                    parts.append(source.text.strip())
        return "".join(f"{part}\n" for part in parts)
