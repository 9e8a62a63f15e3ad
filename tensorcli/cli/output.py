"""Where a command's reports go, and the exit code that they add up to."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

from tensorcli.diagnostics import Diagnostic
from tensorcli.render.progress import Progress
from tensorcli.render.screen import Screen
from tensorcli.session import EXIT_CODES, Report, Result
from tensorcli.session.report import Event, Status
from tensorcli.shapes.origins import Run
from tensorcli.source import Span
from tensorcli.source.tuples import NamedTuple

if TYPE_CHECKING:
    from tensorcli.render.ink import Picture
    from tensorcli.render.json_report import Json
    from tensorcli.render.report import Presenter

_WORST_FIRST: tuple[Status, ...] = ("invalid", "error", "incomplete", "ok")


class Transcript(NamedTuple):
    """What the check of one file has to show. It is plain data, so another process can make it."""

    statuses: list[Status]
    picture: Picture
    printed: list[str | bytes]  # JSON or a patch, for standard output
    spaced: bool  # what follows stands apart from it


class Output:
    def __init__(
        self,
        as_json: bool,
        ascii_only: bool,
        export: str | None = None,
        strict: bool = False,
        *,
        pictures_to: TextIO | None = None,
        diagnostics_to: TextIO | None = None,
        quiet: bool = False,
        data: bool = True,
    ) -> None:
        self.as_json = as_json
        self.export = export
        self.page: Callable[[], str] | None = None  # makes an HTML export that is more than the screen
        self.strict = strict
        self.statuses: list[Status] = []
        self._quiet = quiet
        self._data = data
        self._record: Picture | None = [] if export else None
        self._results: list[Json] | None = None
        self._inputs: set[str] = set()
        self._printed: list[str | bytes] | None = None  # in a recorder
        self.draws = not as_json or export is not None
        self.screen = Screen(pictures_to or sys.stdout, ascii_only, self._record, silent=as_json)
        self.errors = (
            Screen(diagnostics_to, ascii_only, self._record, silent=as_json) if diagnostics_to else self.screen
        )

    @cached_property
    def presenter(self) -> Presenter:
        from tensorcli.render.report import Presenter

        return Presenter(self.screen, self.errors, self._quiet, self._data)

    def recorder(self) -> Output:
        """An output like this one that shows nothing, and gives a transcript."""
        twin = Output(
            self.as_json, self.screen.ascii_only, self.export, self.strict, quiet=self._quiet, data=self._data
        )
        twin._record, twin._printed = [], []
        twin.screen = twin.errors = Screen(self.screen.stream, self.screen.ascii_only, twin._record, silent=True)
        return twin

    def transcript(self, spaced: bool) -> Transcript:
        return Transcript(self.statuses, self._record or [], self._printed or [], spaced)

    def replay(self, transcript: Transcript) -> None:
        self.statuses += transcript.statuses
        for data in transcript.printed:
            self.write(data)
        if transcript.picture:
            self.presenter.conclude(transcript.picture, transcript.spaced)

    def protect(self, paths: Iterable[str]) -> None:
        """These are inputs, which an export never replaces."""
        if self.export is not None:
            self._inputs.update(map(os.path.realpath, paths))

    def progress(self, title: str, run: Run | None = None) -> AbstractContextManager[Progress]:
        return Progress(title, (self.screen, self.errors), run).running()

    def record_input(self, text: str) -> None:
        """An exported picture starts with what was typed."""
        if self._record is not None:
            from tensorcli.render.report import draw_input

            Screen(sys.stdout, self.screen.ascii_only, self._record, silent=True).show(
                draw_input(text, self.screen.width)
            )

    def listen(self, event: Event) -> None:
        """A result is taken as it is now, since a later statement may change it in place."""
        if self.as_json and isinstance(event, Result):
            from tensorcli.render.json_report import result_json

            self._results = self._results or []
            self._results.append(result_json(event, self._data))
        if self.draws:
            self.presenter.listen(event)

    def print_json(self, facts: Json) -> None:
        import json

        self.write(f"{json.dumps(facts, default=str)}\n")

    def print_patch(self, parts: Sequence[tuple[str, str]]) -> None:
        """Each part in the encoding that goes with it, unless a person is reading."""
        from tensorcli.render.ink import visible

        for text, encoding in parts:
            is_read = sys.stdout.isatty()
            self.write(visible(text.replace("\r\n", "\n"), "\n\t") if is_read else text.encode(encoding))

    def write(self, data: str | bytes) -> None:
        if self._printed is not None:
            self._printed.append(data)
            return
        with self.screen.guard:
            if isinstance(data, str):
                sys.stdout.write(data)
            else:
                sys.stdout.buffer.write(data)
            sys.stdout.flush()

    def status_of(self, report: Report) -> Status:
        warned = self.strict and any(found.severity == "warning" for found in report.diagnostics)
        return "error" if warned and report.status != "invalid" else report.status

    def discard(self) -> None:
        """Forgets the results of a run that will not be reported."""
        self._results = None

    def report(self, report: Report) -> None:
        self.statuses.append(self.status_of(report))
        if self.draws:
            self.presenter.finish(report)
        if self.as_json:
            self.print_json(self.facts(report))
        self.discard()

    def facts(self, report: Report) -> Json:
        from tensorcli.render.json_report import to_json

        return to_json(report, self._results) | {"status": self.status_of(report)}

    def refuse(self, file: str, message: str, *hints: str, code: str = "usage", span: Span | None = None) -> int:
        """Reports input that cannot be used, and gives the exit code for that."""
        report = Report(file)
        report.events.append(Diagnostic("error", code, message, span, hints=hints))
        self.report(report)
        return EXIT_CODES["invalid"]

    def close(self) -> int:
        """Writes the export, and gives the exit code."""
        if self.export is not None and self._record is not None:
            from tensorcli.render.export import export

            try:
                if os.path.realpath(self.export) in self._inputs:
                    raise FileExistsError(0, "it is an input, which is never replaced")
                export(self._record, self.export, self.page)
            except OSError as error:
                message = f"error[usage]: {self.export} cannot be written: {error.strerror}\n"
                Screen(sys.stderr).write(message)
                self.statuses.append("invalid")
        return EXIT_CODES[next(status for status in _WORST_FIRST if status in [*self.statuses, "ok"])]
