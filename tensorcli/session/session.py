"""A session: variables that last from one input to the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorcli.session.report import Event, Report
from tensorcli.source import Source
from tensorcli.values import limits


class Session:
    """`shapes_only` is `check`. `symbols` makes undefined names sizes in Python files too. `argv` follows argv[0].

    `undoable` is for the REPL: failed input then changes nothing, and `undo` works.
    """

    def __init__(
        self,
        *,
        shapes_only: bool = False,
        trace: bool = False,
        symbols: bool = False,
        memory: int = limits.MEMORY_BYTES,
        argv: Sequence[str] = (),
        undoable: bool = False,
    ) -> None:
        self.variables: dict[str, object] = {}

    def run(
        self,
        *sources: Source,
        keep_going: bool = False,
        listener: Callable[[Event], None] | None = None,
        before: Callable[[object], None] | None = None,
    ) -> Report:
        """Runs one input, or a notebook's cells. `listener` gets each event as it happens, and `before` the span
        of each top-level statement. KeyboardInterrupt passes through, after an undoable session has rolled back."""
        raise NotImplementedError

    def preview(self, source: Source, seconds: float = 0.01) -> Report | None:
        """The report that `run` would give, for shapes alone and with no effect; None if it takes too long."""
        raise NotImplementedError

    def undo(self) -> bool:
        """Takes back the last input that succeeded."""
        raise NotImplementedError

    def enter_failure(self) -> None:
        """Adds the variables of the function in which the last run failed, and makes the session undoable."""
        raise NotImplementedError

    def again(self, *sources: Source) -> Report:
        """Checks edited sources from the state in which the last run began, for shapes alone and with no effect."""
        raise NotImplementedError
