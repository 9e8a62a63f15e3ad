"""The root of the project that a file belongs to, and the folders that Python would import from there."""

from __future__ import annotations

import os

_MARKS = ("pyproject.toml", "setup.py", ".git")


def project_root(folder: str) -> str | None:
    """The nearest folder, from `folder` upward, that is a repository or can be installed."""
    folder, below = os.path.abspath(folder), ""
    while folder != below:
        if any(os.path.exists(os.path.join(folder, mark)) for mark in _MARKS):
            return folder
        folder, below = os.path.dirname(folder), folder
    return None


def import_folders(root: str | None) -> list[str]:
    """Those on PYTHONPATH, then the root and its `src`. One that pip has filled holds no code of the project's."""
    from glob import iglob

    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    own = [os.path.abspath(folder) for folder in given if not any(iglob("*.dist-info", root_dir=folder))]
    return own if root is None else [*own, root, os.path.join(root, "src")]
