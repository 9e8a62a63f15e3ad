"""Whether a fix may be written: it must stay within what was checked, and harm no other file of the check."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from tensorcli.diagnostics import Fix
from tensorcli.engine.checking import Settings
from tensorcli.session import Report
from tensorcli.source import Source, SourceError
from tensorcli.source.files import read_sources, write_edits


class Fixer:
    """For a check of `paths`, as they were given, which hold `files`."""

    def __init__(self, paths: Sequence[str], files: Sequence[str], settings: Settings) -> None:
        self.files = [path for path in files if os.path.isfile(path)]
        self.settings = settings
        # A file stands for its folder, where its own modules are.
        folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths]
        self._roots = [os.path.realpath(path) for path in (*paths, *folders)]
        self._imports: dict[str, set[str]] = {}

    def apply(self, report: Report, fix: Fix) -> str | None:
        """Writes `fix`, which `report` offers, or says why not. Raises SourceError if a file cannot be written."""
        objection = self._outside(fix) or self.harm(report, fix)
        if objection is None:
            write_edits(fix.edits)
        return objection

    def _outside(self, fix: Fix) -> str | None:
        for path in filter(None, (edit.source.path for edit in fix.edits)):
            real = os.path.realpath(path)
            if not any(real == root or real.startswith(os.path.join(root, "")) for root in self._roots):
                return f"it changes {real}, which is outside the checked paths"
        return None

    def harm(self, report: Report, fix: Fix) -> str | None:
        """What `fix` would do to another file of the check that imports what it edits."""
        modules = [edit.source for edit in fix.edits if edit.source.cell is None]
        edited = {os.path.realpath(source.path): source.edited(fix.edits) for source in modules if source.path}
        for path in self.files:
            real = os.path.realpath(path)
            if path == report.file or (real not in edited and edited.keys().isdisjoint(self._imported_by(path))):
                continue
            before, after = self._follow(path, {}), self._follow(path, edited)
            if before is None or after is None or before.status in ("error", "invalid"):
                # A file that already fails may only get as far, or further.
                if before is not None and after is not None and after.effort < before.effort:
                    return f"{path} would fail sooner with it"
            elif _findings(after) - _findings(before):
                return f"{path} would {'fail' if after.status == 'error' else 'no longer be clean'} with it"
            elif _shapes(after) != _shapes(before):
                return f"{path} would get other shapes with it"
        return None

    def _imported_by(self, path: str) -> set[str]:
        if path not in self._imports:
            report = self._follow(path, {})
            self._imports[path] = set() if report is None else report.imported
        return self._imports[path]

    def _follow(self, path: str, edited: dict[str, Source]) -> Report | None:
        own = edited.get(os.path.realpath(path))
        try:
            sources = [Source(own.text, path, python=own.python, path=path)] if own else read_sources(path)
        except SourceError:
            return None
        session = self.settings.session()
        session.host.edited = edited
        return session.run(*sources, keep_going=self.settings.keep_going)


def _findings(report: Report) -> Counter[tuple[str, str]]:
    return Counter((found.severity, found.code) for found in report.diagnostics if found.severity != "note")


def _shapes(report: Report) -> dict[str, str]:
    return {name: repr(value) for name, value in report.variables.items()}
