"""Input that the command cannot use."""

from __future__ import annotations

from typing import Literal

from tensorcli.diagnostics import Diagnostic


class Refusal(Exception):
    def __init__(self, code: Literal["usage", "unreadable", "limit"], message: str, *hints: str) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", code, message, hints=hints)
