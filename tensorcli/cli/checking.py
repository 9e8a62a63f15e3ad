"""`check` over files and folders."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from tensorcli.cli.output import Output
from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.render.findings import best_fix, explained_run
from tensorcli.session import Report, Session
from tensorcli.source import SourceError
from tensorcli.source.files import read_sources, write_edits

SUFFIXES = (".py", ".ipynb", ".tensor")
NOT_PROGRAMS = ("__pycache__", "node_modules", "site-packages")


def programs_in(folder: str) -> Iterator[str]:
    """Hidden folders and virtual environments are passed over, and links to folders are not followed."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not (
                name.startswith(".") or name in NOT_PROGRAMS or os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))
            )
        )
        paths = (os.path.join(parent, name) for name in sorted(files) if name.endswith(SUFFIXES) and name[0] != ".")
        yield from (os.path.normpath(path) for path in paths if os.path.isfile(path) or os.path.islink(path))


class Checker:
    def __init__(
        self, new_session: Callable[[], Session], output: Output, *, diff: bool, fix: bool, keep_going: bool
    ) -> None:
        self.new_session = new_session
        self.output = output
        self.diff = diff
        self.fix = fix
        self.keep_going = keep_going

    def check_all(self, paths: Sequence[str]) -> None:
        output, files = self.output, list[str]()
        for path in paths:
            found = list(programs_in(path)) if os.path.isdir(path) else [path]
            if not found:
                output.refuse(path, f"{path} has no .py, .ipynb or .tensor file")
            files += found
        files = list(dict.fromkeys(files))
        with output.progress("checking") as progress:
            for position, path in enumerate(files, 1):
                progress.title = f"checking {path}" if len(files) == 1 else f"{position} of {len(files)}: {path}"
                self._check(path)
        if len(files) > 1 and output.draws:
            from tensorcli.render.summary import draw_totals

            output.screen.show(draw_totals(Counter(output.statuses), output.screen.width))

    def _follow(self, path: str) -> Report:
        try:
            sources = read_sources(path)
            return explained_run(self.new_session(), sources, keep_going=self.keep_going, listener=self.output.listen)
        except SourceError as error:
            found = Diagnostic("error", error.code, error.message)
        except Exception as error:  # a fault of ours in one file must not stop the others
            if os.environ.get("TENSORCLI_DEBUG") or isinstance(error, BrokenPipeError):
                raise
            detail = f"{type(error).__name__}: {error}"[:200]
            found = Diagnostic("unsupported", "internal", f"{path} could not be followed", hints=[detail])
        report = Report(path)
        report.events.append(found)
        return report

    def _check(self, path: str) -> None:
        output, report = self.output, self._follow(path)
        fix = best_fix(report)
        if self.diff and fix is not None:
            self._print_diff(report, fix)
        if self.fix and fix is not None:
            report = self._applied(path, report, fix)
        output.report(report)
        if output.draws:
            from tensorcli.render.summary import draw_summary

            unfixed = (self.fix or self.diff) and fix is None and report.status == "error"
            output.presenter.conclude(
                draw_summary(report, output.screen.width, unfixed), spaced=bool(report.diagnostics)
            )

    def _print_diff(self, report: Report, fix: Fix) -> None:
        from tensorcli.render.diffs import unified_diff
        from tensorcli.render.ink import visible

        text = report.extra["diff"] = unified_diff(fix.edits)
        if not self.output.as_json:
            with self.output.screen.guard:
                print(visible(text.replace("\r\n", "\n"), "\n\t") if sys.stdout.isatty() else text, end="", flush=True)

    def _applied(self, path: str, report: Report, fix: Fix) -> Report:
        """The report of the file as it is after `fix`."""
        output = self.output
        try:
            write_edits(fix.edits)
        except SourceError as error:
            report.events.append(Diagnostic("error", error.code, error.message))
            return report
        output.discard()
        if output.draws:
            from tensorcli.render.summary import draw_applied

            output.presenter.finish(report)
            output.presenter.conclude(draw_applied(fix, output.screen.width))
        after = self._follow(path)
        after.extra |= report.extra | {"applied": fix.title}
        return after
