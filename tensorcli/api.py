"""The public Python interface. Its records mirror the JSON, so that nothing private shows through."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tensorcli.diagnostics import Severity
from tensorcli.engine import explained_run
from tensorcli.engine.checking import Settings, check_file
from tensorcli.render.ink import Picture
from tensorcli.render.json_report import Json, result_json, to_json
from tensorcli.render.report import Presenter
from tensorcli.render.screen import Screen, segments
from tensorcli.render.summary import draw_summary
from tensorcli.session import Report as RunReport
from tensorcli.session import Session
from tensorcli.session.report import Event, Result, Status
from tensorcli.source import Source

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult


class Cause(NamedTuple):
    """A place that may be the one to change. `file` and `cell` are set for an imported module and a notebook."""

    message: str
    line: int
    column: int
    file: str | None = None
    cell: int | None = None


class Edit(NamedTuple):
    """Replaces a range with `text`. Lines and columns start at 1, and the end column is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    file: str | None = None
    cell: int | None = None


class Fix(NamedTuple):
    """Edits with which the program has been checked again. Only a `safe` one should be applied unasked."""

    title: str
    safe: bool
    edits: list[Edit]


class Diagnostic(NamedTuple):
    """One finding. Its causes and fixes come best first."""

    severity: Severity
    code: str
    message: str
    line: int | None
    column: int | None
    shapes: list[list[int | str | None] | None]
    hints: list[str]
    causes: list[Cause]
    fixes: list[Fix]
    file: str | None = None
    cell: int | None = None


Record = TypeVar("Record", Cause, Edit, Fix, Diagnostic)


def _record(kind: type[Record], facts: Json, **parts: Any) -> Record:
    return kind(**{key: facts[key] for key in kind._fields if key in facts} | parts)


def _diagnostic(facts: Json) -> Diagnostic:
    fixes = [_record(Fix, fix, edits=[_record(Edit, edit) for edit in fix["edits"]]) for fix in facts["fixes"]]
    return _record(Diagnostic, facts, causes=[_record(Cause, cause) for cause in facts["causes"]], fixes=fixes)


def _presenter(record: Picture, quiet: bool, width: int = 0) -> Presenter:
    screen = Screen(io.StringIO(), record=record, silent=True, width=width)
    return Presenter(screen, screen, quiet)


class _Listener:
    """Takes each result as it is made, since a later statement may change it in place."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.results: list[Json] = []
        self.events: list[Event | Picture] = []
        self._draw = _presenter([], quiet).draw

    def __call__(self, event: Event) -> None:
        if isinstance(event, Result):
            self.results.append(result_json(event))
        self.events.append(self._draw(event) if isinstance(event, Result) else event)


class Report:
    """What `check` or `evaluate` found. `str`, rich and Jupyter draw it as the command does."""

    def __init__(self, report: RunReport, heard: _Listener) -> None:
        self._report, self._heard = report, heard
        facts = to_json(report, heard.results)
        self._json = json.dumps(facts, default=str)
        self.status: Status = report.status
        self.diagnostics: list[Diagnostic] = list(map(_diagnostic, facts["diagnostics"]))

    def to_json(self) -> dict[str, Any]:
        """The object that the command prints with --json."""
        facts: Json = json.loads(self._json)
        return facts

    def _picture(self, width: int = 0) -> Picture:
        picture: Picture = []
        presenter = _presenter(picture, self._heard.quiet, width)
        for event in self._heard.events:
            presenter.listen(event)
        presenter.finish(self._report)
        if self._heard.quiet:
            presenter.conclude(draw_summary(self._report, presenter.out.width))
        return picture

    def __str__(self) -> str:
        return "\n".join(map(str, self._picture()))

    def __repr__(self) -> str:
        return f"<Report of {self._report.file}: {self.status}>"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield segments(self._picture(options.max_width))

    def _repr_html_(self) -> str:
        from tensorcli.render.export import html_fragment

        return html_fragment(self._picture())


def check(
    path: str | os.PathLike[str],
    *,
    argv: Sequence[str] = (),
    symbols: bool = False,
    keep_going: bool = False,
    trace: bool = False,
    python: str | os.PathLike[str] | None = None,
) -> Report:
    """Follows one .py, .ipynb or .tensor file for its shapes, as `tensorcli check` does. Nothing in it is executed."""
    heard = _Listener(quiet=True)
    settings = Settings(argv, symbols, keep_going, trace, python=None if python is None else os.fspath(python))
    return Report(check_file(os.fspath(path), settings, heard), heard)


def evaluate(text: str, *, keep_going: bool = False, trace: bool = False) -> Report:
    """Evaluates calculator input, as `tensorcli eval` does."""
    heard = _Listener(quiet=False)
    report = explained_run(Session(trace=trace), [Source(text)], keep_going=keep_going, listener=heard)
    return Report(report, heard)
