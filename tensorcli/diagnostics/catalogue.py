"""What each diagnostic code means. The entries are in catalogue.toml."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tensorcli.diagnostics.diagnostic import Severity


class Entry(NamedTuple):
    severity: Severity  # the usual one
    meaning: str
    remedy: str
    example: str = ""
    given_to: str = "eval"  # the command that reads `example`; for "tensorcli" it is a command line


@cache
def catalogue() -> dict[str, Entry]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {code: Entry(**entries[code]) for code in sorted(entries)}
