"""A value as the text that the program would print."""

from __future__ import annotations

from tensorcli.lang.protocols import text_of
from tensorcli.values import Failure, LimitPassed, NotFollowed


def plain_text(value: object, quoted: bool = True) -> str:
    """Showing a value must not fail, though its own `__repr__` may."""
    try:
        return text_of(value, quoted)
    except (Failure, LimitPassed, NotFollowed, RecursionError, ValueError):
        return f"<{type(value).__name__}>"
