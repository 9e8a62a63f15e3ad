"""Finding the Python in which the user's program runs, and its packages."""

from __future__ import annotations

import os
import sys

from tensorcli.source import SourceError


def package_folders(given: str | None, folder: str) -> list[str]:
    """Where that Python would find installed packages."""
    from shutil import which

    from tensorcli.source.installed import pip_targets, site_folders

    python = users_python(given, folder)
    return [*pip_targets(), *site_folders(which(python) or python)]


def require_python(given: str) -> None:
    """Raises SourceError."""
    from shutil import which

    from tensorcli.source.installed import site_folders

    if not site_folders(which(given) or given) or not (which(given) or os.path.isfile(given)):
        raise SourceError(
            "usage", f"{given} is no Python with a site-packages folder: give one such as .venv/bin/python"
        )


def users_python(given: str | None, folder: str) -> str:
    """`given`, or the active environment's, or that of the nearest `.venv` or `venv` from `folder` up, or ours."""
    from pathlib import Path  # slow to import, and most checks never ask

    if given:
        return given
    start = Path(folder).absolute()
    active = [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    nearby = []
    for parent in (start, *start.parents):
        nearby += [parent / ".venv", parent / "venv"]
        if parent == Path.cwd() or (parent / ".git").exists() or (parent / "pyproject.toml").exists():
            break
    else:
        del nearby[2:]  # the script is in no project, and a folder above it may be anyone's
    programs = (
        root / name for root in (*active, *nearby) for name in ("bin/python", "Scripts/python.exe", "python.exe")
    )
    return str(next((program for program in programs if program.is_file()), sys.executable))
