"""`check` over files and folders."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from tensorcli.cli.output import Output, Transcript
from tensorcli.cli.workers import in_order
from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.engine import best_fix
from tensorcli.engine.checking import Settings, check_file, programs_in
from tensorcli.session import Report
from tensorcli.source import SourceError

if TYPE_CHECKING:
    from tensorcli.engine.fixing import Fixer


class Checker(NamedTuple):
    settings: Settings
    output: Output
    diff: bool = False
    fix: Literal["safe", "any", None] = None

    def check_all(self, paths: Sequence[str]) -> None:
        output, files = self.output, list[str]()
        for path in paths:
            found = list(programs_in(path)) if os.path.isdir(path) else [path]
            if not found:
                output.refuse(path, f"{path} has no .py, .ipynb or .tensor file")
            files += found
        files = list(dict.fromkeys(files))
        output.protect(files)
        fixer = None
        if self.diff or self.fix:
            from tensorcli.engine.fixing import Fixer

            fixer = Fixer(paths, files, self.settings)
        alone = self.fix is not None or "-" in files  # a fix may change what the next file imports
        with in_order(partial(self._check, fixer), files, alone) as done, output.progress("checking") as progress:
            for position, path in enumerate(files, 1):
                progress.title = f"checking {path}" if len(files) == 1 else f"{position} of {len(files)}: {path}"
                output.replay(next(done))
        if len(files) > 1 and output.draws:
            from tensorcli.render.summary import draw_totals

            output.screen.show(draw_totals(Counter(output.statuses), output.screen.width))

    def _check(self, fixer: Fixer | None, path: str) -> Transcript:
        output = self.output.recorder()
        report = check_file(path, self.settings, output.listen)
        fix, remark = best_fix(report), None
        if fixer is not None and fix is None and report.status == "error":
            remark = "there is no checked fix"
        if fixer is not None and fix is not None and self.diff:
            remark = _patch(report, fix, fixer, output)
        if fixer is not None and fix is not None and self.fix:
            report, remark = self._applied(report, fix, fixer, output)
        output.report(report)
        if output.draws:
            from tensorcli.render.summary import draw_summary

            output.presenter.conclude(draw_summary(report, output.screen.width, remark))
        return output.transcript(spaced=bool(report.diagnostics))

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
