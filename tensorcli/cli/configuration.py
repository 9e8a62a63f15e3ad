"""The `[tool.tensorcli]` table of the nearest pyproject.toml that has one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from tensorcli.cli.options import output_format
from tensorcli.source import SourceError

# Each is named after the flag that it stands for.
KEYS = {
    "allow-incomplete": bool,
    "exclude": list,
    "ignore": list,
    "output-format": str,
    "python": str,
    "strict": bool,
    "watch": bool,
}
_KINDS = {bool: "true or false", list: "a list of strings", str: "a string"}


def find(start: str) -> tuple[dict[str, Any], str]:
    """The settings for the file or folder `start`, and the folder that they are relative to. Raises SourceError."""
    folder, below = os.path.abspath(start), ""
    while folder != below:
        path = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(path) and (table := _read(path)) is not None:
            settings = _checked(table, os.path.relpath(path))
            if os.path.dirname(settings.get("python", "")):  # a bare name is a command
                settings["python"] = os.path.join(folder, os.path.expanduser(settings["python"]))
            return settings, folder
        folder, below = os.path.dirname(folder), folder
    return {}, os.getcwd()


def _read(path: str) -> object:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if "tool.tensorcli" not in text:  # so another tool's mistake does not stop us
            return None
        import tomllib

        return tomllib.loads(text).get("tool", {}).get("tensorcli")
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        raise SourceError("unreadable", f"{os.path.relpath(path)} cannot be read: {error}") from None


def _checked(table: object, path: str) -> dict[str, Any]:
    from tensorcli.values.calls import nearest

    where = f"[tool.tensorcli] in {path}"
    if not isinstance(table, dict):
        raise SourceError("usage", f"{where} must be a table")
    for key, value in table.items():
        if key not in KEYS:
            advice = nearest(key, KEYS) or [f"its keys are {', '.join(KEYS)}"]
            raise SourceError("usage", f"{where} has the unknown key {key}; {advice[0]}")
        if not isinstance(value, KEYS[key]) or (isinstance(value, list) and {*map(type, value)} - {str}):
            raise SourceError("usage", f"{key} of {where} must be {_KINDS[KEYS[key]]}")
    try:
        output_format(table.get("output-format", "full"))
    except ValueError as error:
        raise SourceError("usage", f"output-format of {where}: {error}") from None
    return table


def require_ignorable(codes: Sequence[str]) -> None:
    """Raises SourceError."""
    from tensorcli.diagnostics.catalogue import catalogue
    from tensorcli.session.report import INVALID_CODES
    from tensorcli.values.calls import nearest

    for code in codes:
        if code not in catalogue():
            raise SourceError("usage", "; ".join([f"there is no code {code} to ignore", *nearest(code, catalogue())]))
        if code in INVALID_CODES or catalogue()[code].severity == "unsupported":
            advice = "--exclude leaves a file out, and --allow-incomplete lets one pass"
            raise SourceError("usage", f"{code} cannot be ignored, since it means that code was not checked: {advice}")
