"""What one run, check or other command found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from tensorcli.diagnostics import Diagnostic, Figure
from tensorcli.source import Facts, Source, Span
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import TraceRow
from tensorcli.values.history import History

Status = Literal["ok", "error", "invalid", "incomplete"]

EXIT_CODES: dict[Status, int] = {"ok": 0, "error": 1, "invalid": 2, "incomplete": 3}

# Errors about the input itself, not about what the program does.
INVALID_CODES = frozenset({"syntax", "limit", "unreadable", "usage"})


class Result(NamedTuple):
    """The value of a top-level expression statement, and the figure of its outermost op."""

    span: Span
    value: object
    figure: Figure | None = None


class Printed(NamedTuple):
    text: str


class Coverage(NamedTuple):
    """How much of a program `check` followed."""

    operations: int
    never_called: list[str]
    conditions: tuple[str, ...] = ()  # what the files that were not read must hold


class Described(NamedTuple):
    """An input or an output of a model. A size is a number, a formula, a range such as "32..35", or None."""

    kind: Literal["tensor", "list", "python", "unknown"]
    dtype: str = ""
    shape: Sequence[int | str | None] = ()
    items: Sequence[Described] = ()
    text: str = ""


class Model(NamedTuple):
    """A model that no code reached, and what came of calling it. `built` is the call that made it."""

    name: str
    span: Span
    status: Status
    built: str
    inputs: Mapping[str, Described] = {}
    output: Described | None = None
    conditions: Sequence[str] = ()
    reason: str = ""  # why it fails, or was not followed


Event = Result | Printed | Diagnostic | Figure


class Report:
    def __init__(self, file: str) -> None:
        self.file = file
        self.sources: list[Source] = []  # the file itself, or a notebook's cells; not the modules that it imports
        self.imported: set[str] = set()  # the real paths of those modules
        self.facts = Facts()  # about each expression that was run
        self.entered: set[tuple[str, str]] = set()  # the real path and the name of each function that a check ran
        self.events: list[Event] = []  # in the order in which they happened
        self.variables: dict[str, object] = {}  # top-level names that hold a tensor
        self.trace: list[TraceRow] = []
        self.traced = False
        self.history = History()
        self.coverage: Coverage | None = None
        self.models: list[Model] = []
        self.effort = 0  # how far the run got, in statements and ops
        self.figures: list[Figure] = []  # pictures of the whole, such as a graph's nodes
        self.extra: dict[str, object] = {}  # further JSON keys

    @property
    def results(self) -> list[Result]:
        return [event for event in self.events if isinstance(event, Result)]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [event for event in self.events if isinstance(event, Diagnostic)]

    @property
    def stdout(self) -> str:
        return "".join(event.text for event in self.events if isinstance(event, Printed))

    @property
    def status(self) -> Status:
        diagnostics = self.diagnostics
        errors = {found.code for found in diagnostics if found.severity == "error"}
        if errors:
            return "invalid" if errors & INVALID_CODES else "error"
        return "incomplete" if any(found.severity == "unsupported" for found in diagnostics) else "ok"
