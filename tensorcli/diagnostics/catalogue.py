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
    given_to: str = "eval"  # the command that reads `example`, with its options

    @property
    def summary(self) -> str:
        return "; ".join(_clauses(self.meaning))

    @property
    def hints(self) -> list[str]:
        return _clauses(self.remedy)


def _clauses(prose: str) -> list[str]:
    """Its sentences in the style of a diagnostic: no capital, unless a name has one, and no full stop."""
    sentences = prose.removesuffix(".").split(". ")
    return [text if text.startswith(("Python", "NumPy")) else text[0].lower() + text[1:] for text in sentences]


@cache
def catalogue() -> dict[str, Entry]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {code: Entry(**entries[code]) for code in sorted(entries)}
