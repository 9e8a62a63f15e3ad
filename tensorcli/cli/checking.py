"""`check` over files and folders."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from tensorcli.cli.output import Output, Transcript
from tensorcli.cli.workers import in_order
from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.engine import best_fix
from tensorcli.engine.checking import Settings, check_file, imports_tensors, programs_in
from tensorcli.session import Report
from tensorcli.source import SourceError
from tensorcli.source.tuples import NamedTuple

if TYPE_CHECKING:
    from tensorcli.engine.fixing import Fixer
    from tensorcli.render.project import Outcome

Done = TypeVar("Done")


class Checker(NamedTuple):
    settings: Settings
    output: Output
    diff: bool = False
    fix: Literal["safe", "any", None] = None
    format: str = "full"
    excluded: Callable[[str], bool] = lambda path: False

    def check_all(self, paths: Sequence[str]) -> None:
        output, files = self.output, list[str]()
        for path in paths:
            found = [each for each in programs_in(path) if not self.excluded(each)] if os.path.isdir(path) else [path]
            if not found:
                output.refuse(path, f"{path} has no .py, .ipynb or .tensor file to check")
            files += found
        files = list(dict.fromkeys(files))
        output.protect(files)
        fixer = None
        if self.diff or self.fix:
            from tensorcli.engine.fixing import Fixer

            fixer = Fixer(paths, files, self.settings)
        is_project = any(map(os.path.isdir, paths)) and len(files) > 1
        if self.format != "full" or (is_project and not (fixer or self.settings.trace or self.settings.annotate)):
            self._conclude(list(self._each(partial(self._outcome, fixer), files)), is_project)
            return
        for transcript in self._each(partial(self._transcript, fixer), files):
            output.replay(transcript)
        if len(files) > 1 and output.draws:
            from tensorcli.render.summary import draw_totals

            output.screen.show(draw_totals(Counter(output.statuses), output.screen.width))

    def _each(self, work: Callable[[str], Done], files: Sequence[str]) -> Iterator[Done]:
        alone = self.fix is not None or "-" in files  # a fix may change what the next file imports
        with in_order(work, files, alone) as done, self.output.progress("checking") as progress:
            for position, path in enumerate(files, 1):
                progress.title = f"checking {path}" if len(files) == 1 else f"{position} of {len(files)}: {path}"
                yield next(done)

    def _check(self, fixer: Fixer | None, path: str, output: Output) -> tuple[Report, str | None]:
        """The report, and why a fix that was asked for is not there."""
        report = check_file(path, self.settings, output.listen)
        fix, remark = best_fix(report), None
        if fixer is not None and fix is None and report.status == "error":
            remark = "there is no checked fix"
        if fixer is not None and fix is not None and self.diff:
            remark = _patch(report, fix, fixer, output)
        if fixer is not None and fix is not None and self.fix:
            report, remark = self._applied(report, fix, fixer, output)
        return report, remark

    def _transcript(self, fixer: Fixer | None, path: str) -> Transcript:
        output = self.output.recorder()
        report, remark = self._check(fixer, path, output)
        if self.settings.annotate:
            from tensorcli.render.hints import draw_annotated_file

            output.presenter.conclude(draw_annotated_file(report, output.screen.width), spaced=True)
        output.report(report)
        if output.draws:
            from tensorcli.render.summary import draw_summary

            output.presenter.conclude(draw_summary(report, output.screen.width, remark))
        return output.transcript(spaced=bool(report.diagnostics))

    def _outcome(self, fixer: Fixer | None, path: str) -> Outcome:
        import json

        from tensorcli.render.diagnostic import draw_diagnostic
        from tensorcli.render.project import Outcome
        from tensorcli.render.summary import draw_summary

        output, width = self.output.recorder(), self.output.screen.width
        output.draws = False
        report, _ = self._check(fixer, path, output)
        # A traced number would take its origins, and so the whole run, to the other process.
        facts = json.loads(json.dumps(output.facts(report), default=str))
        outcome = Outcome(facts, report.entered, imports_tensors(report), [], [])
        if not self.output.draws:
            return outcome
        report.coverage = report.coverage and report.coverage._replace(never_called=[])  # another file may call them
        findings = (found for found in report.diagnostics if found.severity in ("error", "warning"))
        pictures = [draw_diagnostic(found, width) for found in findings]
        return outcome._replace(pictures=pictures, summary=draw_summary(report, width))

    def _conclude(self, outcomes: list[Outcome], is_project: bool) -> None:
        from tensorcli.render.annotations import FORMATS
        from tensorcli.render.project import draw_project, together

        output = self.output
        outcomes = together(outcomes, output.screen.width)
        counted = [outcome for outcome in outcomes if outcome.has_tensor_code or not is_project] or outcomes
        output.statuses += [outcome.facts["status"] for outcome in counted]
        if self.format != "full":
            output.write(FORMATS[self.format]([outcome.facts for outcome in counted]))
        elif output.as_json:
            for outcome in outcomes:
                output.print_json(outcome.facts)
        if output.draws:
            output.screen.show(draw_project(outcomes, output.screen.width))

    def _applied(self, report: Report, fix: Fix, fixer: Fixer, output: Output) -> tuple[Report, str | None]:
        """The report of the file as it is after `fix`; or `report`, and why the fix was not applied."""
        try:
            if fix.safe or self.fix == "any":
                objection = fixer.apply(report, fix)
            else:
                objection = "it may not be what was meant; --unsafe-fixes applies it"
        except SourceError as error:
            report.events.append(Diagnostic("error", error.code, error.message))
            return report, None
        if objection is not None:
            report.extra["not_applied"] = objection
            return report, f"the fix was not applied: {objection}"
        output.discard()
        if output.draws:
            from tensorcli.render.summary import draw_applied

            output.presenter.finish(report)
            output.presenter.conclude(draw_applied(fix, output.screen.width))
        after = check_file(report.file, self.settings, output.listen)
        after.extra |= report.extra | {"applied": fix.title}
        return after, None


def _patch(report: Report, fix: Fix, fixer: Fixer, output: Output) -> str | None:
    """Gives why there is no patch, if there is none."""
    from tensorcli.render.diffs import unified_diff

    if (objection := fixer.harm(report, fix)) is not None:
        report.extra["not_applied"] = objection
        return f"the fix is left out: {objection}"
    parts = list(unified_diff(fix.edits))
    report.extra["diff"] = "".join(text for text, _ in parts)
    if not output.as_json:
        output.print_patch(parts)
    return None


def watch(paths: Sequence[str], check: Callable[[], int]) -> None:
    """Checks again whenever a file changes, until Ctrl-C. Raises SourceError."""
    try:
        import watchfiles
    except ImportError:
        raise SourceError("usage", "--watch needs an extra: pip install 'tensorcli[watch]'") from None
    # A file stands for its folder, where its modules are.
    folders = {path if os.path.isdir(path) else os.path.dirname(path) or "." for path in paths}
    relevant = watchfiles.PythonFilter(extra_extensions=(".ipynb", ".tensor", ".json", ".toml", ".yaml", ".yml"))
    watched = watchfiles.watch(
        *filter(os.path.isdir, folders), watch_filter=relevant, yield_on_timeout=True, rust_timeout=100
    )
    next(watched)  # from here on no change is missed
    while True:
        if sys.stdout.isatty():
            print("\x1b[H\x1b[2J", end="")
        check()
        print("watching for changes; Ctrl-C stops", file=sys.stderr)
        next(filter(None, watched))
