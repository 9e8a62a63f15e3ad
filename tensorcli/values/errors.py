"""The three ways in which evaluation stops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from tensorcli.diagnostics import Clash, Diagnostic, Figure, Label, Operand
from tensorcli.shapes import Step
from tensorcli.values.context import current

if TYPE_CHECKING:
    from tensorcli.values.unknown import Unknown


def _step_of(value: object) -> Step | None:
    # By the base class, since the program's own may have any __bool__ or __getitem__.
    base: Any = list if isinstance(value, list) else tuple
    first = next(base.__iter__(value), value) if isinstance(value, base) else value
    step = getattr(first, "__dict__", {}).get("step")
    return step if isinstance(step, Step) else None


class Failure(Exception):
    """The user's program raises here.

    `raises` names the Python exception, if known, for the program's own `except`. `at_run` says that a graph
    builder cannot see the fault, because it depends on values, so it is raised when the node runs.
    """

    def __init__(self, diagnostic: Diagnostic, raises: str | None = None, at_run: bool = False) -> None:
        super().__init__(diagnostic.message)
        if diagnostic.span is None:
            diagnostic.span = current().span
            current().locate(diagnostic)
            diagnostic.steps = [step for value in current().operands if (step := _step_of(value))]
            diagnostic.given = [type(value) for value in current().operands]
        self.diagnostic = diagnostic
        self.raises = raises
        self.at_run = at_run


class NotFollowed(Exception):
    """This operation cannot be followed. Its result is unknown, and the program goes on."""

    def __init__(self, message: str, hints: Sequence[str] = (), because: Unknown | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hints = hints
        self.because = because


class LimitPassed(Exception):
    """The input is past a stated limit. The program cannot catch this."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("unsupported" if current().within else "error", "limit", message, current().span)


def fail(
    code: str,
    message: str,
    *operands: Operand,
    figure: Figure | None = None,
    clash: Clash | None = None,
    culprit: str = "",
    hints: Sequence[str] = (),
    labels: Sequence[Label] = (),
    raises: str | None = None,
    at_run: bool = False,
) -> NoReturn:
    """The framework would raise here. Give `clash` whenever two sizes disagree: causes and fixes start from it."""
    diagnostic = Diagnostic(
        "error",
        code,
        message,
        operands=operands,
        figure=figure,
        clash=clash,
        culprit=culprit,
        hints=hints,
        labels=labels,
    )
    raise Failure(diagnostic, raises, at_run)


def unsupported(message: str, *hints: str) -> NoReturn:
    raise NotFollowed(message, hints)
