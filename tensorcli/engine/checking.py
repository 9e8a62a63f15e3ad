"""Finding the programs in a folder, and checking one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from tensorcli.diagnostics import Diagnostic
from tensorcli.engine.environment import package_folders, require_python
from tensorcli.engine.running import explained_run
from tensorcli.session import Report, Session
from tensorcli.session.report import Event
from tensorcli.session.session import Listener
from tensorcli.source import SourceError
from tensorcli.source.files import read_sources
from tensorcli.source.tuples import NamedTuple

SUFFIXES = (".py", ".ipynb", ".tensor")
NOT_PROGRAMS = ("__pycache__", "node_modules", "site-packages")


class Settings(NamedTuple):
    """How each file of a check is followed."""

    argv: Sequence[str] = ()
    symbols: bool = False
    keep_going: bool = False
    trace: bool = False
    memory: int | None = None
    ignore: Sequence[str] = ()  # codes
    annotate: bool = False
    python: str | None = None  # whose installed packages are followed

    def session(self) -> Session:
        session = Session(shapes_only=True, trace=self.trace, symbols=self.symbols, memory=self.memory, argv=self.argv)
        session.runtime.annotating = self.annotate
        session.host.installed = lambda folder: package_folders(self.python, folder)
        return session


def is_excluded(path: str, patterns: Sequence[str], root: str) -> bool:
    """A pattern matches the name of a file or of a folder above it, or its path from `root`."""
    from fnmatch import fnmatch

    parts = os.path.relpath(path, root).split(os.sep)
    names = [*parts, *("/".join(parts[:count]) for count in range(2, len(parts) + 1))]
    return any(fnmatch(name, pattern.removeprefix("./").rstrip("/")) for name in names for pattern in patterns)


def imports_tensors(report: Report) -> bool:
    """Whether the file itself imports a library of tensors."""
    pattern = r"(?m)^\W*(?:from|import)\b.*\b(?:numpy|torch\w*|tensorflow|keras|jax|flax|einops|scipy|pandas|sklearn)\b"
    return any(not source.python or re.search(pattern, source.text) for source in report.sources)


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
        # Opening a pipe would wait for ever. A broken link is kept, to be reported.
        yield from (os.path.normpath(path) for path in paths if os.path.isfile(path) or not os.path.exists(path))


def _is_dropped(event: Event, ignored: Sequence[str]) -> bool:
    return isinstance(event, Diagnostic) and event.code in ignored and event.severity in ("warning", "note")


def leave_out(report: Report, ignored: Sequence[str]) -> None:
    report.events = [event for event in report.events if not _is_dropped(event, ignored)]
    for found in report.diagnostics:
        if found.code in ignored and found.severity == "error":
            found.severity, found.causes, found.fixes = "unsupported", [], []
            found.hints = ["this error is ignored, but what follows it was not checked"]


def check_file(path: str, settings: Settings, listener: Listener | None = None) -> Report:
    """A file that cannot be read gives a report too."""

    def listen(event: Event) -> None:
        if listener is not None and not _is_dropped(event, settings.ignore):
            listener(event)

    try:
        if settings.python is not None:
            require_python(settings.python)
        report = explained_run(settings.session(), read_sources(path), keep_going=settings.keep_going, listener=listen)
        leave_out(report, settings.ignore)
        return report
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
