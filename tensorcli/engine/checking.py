"""Finding the programs in a folder, and checking one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensorcli.diagnostics import Diagnostic
from tensorcli.engine.running import explained_run
from tensorcli.session import Report, Session
from tensorcli.session.session import Listener
from tensorcli.source import SourceError
from tensorcli.source.files import read_sources

SUFFIXES = (".py", ".ipynb", ".tensor")
NOT_PROGRAMS = ("__pycache__", "node_modules", "site-packages")


class Settings(NamedTuple):
    """How each file of a check is followed."""

    argv: Sequence[str] = ()
    symbols: bool = False
    keep_going: bool = False
    trace: bool = False
    memory: int | None = None

    def session(self) -> Session:
        return Session(shapes_only=True, trace=self.trace, symbols=self.symbols, memory=self.memory, argv=self.argv)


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


def check_file(path: str, settings: Settings, listener: Listener | None = None) -> Report:
    """A file that cannot be read gives a report too."""
    try:
        return explained_run(settings.session(), read_sources(path), keep_going=settings.keep_going, listener=listener)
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
