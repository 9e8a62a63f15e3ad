"""A diagnostic and its parts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from tensorcli.diagnostics.figures import Figure, Operand
from tensorcli.shapes import Size, Step
from tensorcli.source import Edit, Span
from tensorcli.source.tuples import NamedTuple

Severity = Literal["error", "warning", "unsupported", "note"]


class Label(NamedTuple):
    """A remark that points at part of the source."""

    span: Span
    text: str


class Clash(NamedTuple):
    """A relation that had to hold between two sizes and does not. Causes and fixes start from their origins."""

    left: Size
    right: Size
    relation: Literal["equal", "divides", "at-most"] = "equal"


class Suggestion(str):
    """A hint that offers another name. A fix reads the name, and never the sentence."""

    name: str

    @classmethod
    def of(cls, name: str, sentence: str) -> Suggestion:
        hint = cls(sentence)
        hint.name = name
        return hint


class Cause(NamedTuple):
    span: Span
    message: str
    chain: Sequence[Step] = ()  # the tensors between the cause and the failure, in order


class Fix(NamedTuple):
    """Edits that have been checked by running the edited program."""

    title: str
    edits: Sequence[Edit]
    outcome: str = ""  # what the edited program gives, as in "gives None = 5, k = 6"
    safe: bool = False  # the one sensible repair, which discards no data and changes no choice of the author's


class Diagnostic:
    """`message` is one line. `hints` are further sentences. `operands` are labelled in the source and give `shapes`.

    The words are for people. Diagnosis reads only the rest, such as `clash`, and `culprit`: the keyword, label or
    placeholder that is at fault.
    """

    def __init__(
        self,
        severity: Severity,
        code: str,
        message: str,
        span: Span | None = None,
        *,
        operands: Sequence[Operand] = (),
        labels: Sequence[Label] = (),
        figure: Figure | None = None,
        hints: Sequence[str] = (),
        clash: Clash | None = None,
        culprit: str = "",
    ) -> None:
        self.severity = severity
        self.code = code
        self.message = message
        self.span = span
        self.operands = list(operands)
        self.labels = list(labels)
        self.figure = figure
        self.hints = list(hints)
        self.clash = clash
        self.culprit = culprit
        self.shapes: list[Sequence[Size | None]] = [operand.shape for operand in operands]
        self.stack: list[Span] = []  # the calls that led to `span`, outermost first
        self.within: Span | None = None  # the place in an installed package that the call at `span` led to
        self.steps: list[Step] = []  # of every tensor that the failing operation got, named or not
        self.given: list[type] = []  # of every value that it got
        self.built_at: Span | None = None  # for a failure while a graph runs: the line that built the node
        self.causes: list[Cause] = []
        self.fixes: list[Fix] = []
        self.question = ""  # asks which was meant, where nothing decides between the first two fixes
        self.extra: dict[str, object] = {}  # further JSON keys

    def is_silenced(self) -> bool:
        """Whether this is a warning on a line that says `# tensorcli: ignore[code]`."""
        if self.severity != "warning" or self.span is None:
            return False
        lines = "\n".join(self.span.source.lines[self.span.start.line - 1 : self.span.end.line])
        lists = re.findall(r"#\s*tensorcli:\s*ignore\[([^]]*)]", lines)
        return any(self.code == code.strip() for codes in lists for code in codes.split(","))

    def __repr__(self) -> str:
        return f"{self.severity}[{self.code}] {self.span}: {self.message}"
