"""A program's text, with every place reported on the characters that its author wrote."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

from tensorcli.source.parsing import Cleaned, Unparsable, parse
from tensorcli.source.tuples import NamedTuple


def is_error_message(text: str) -> bool:
    return re.search(r"(?m)Traceback \(most recent call last\)|\A\s*[\w.]+(?:Error|Exception): ", text) is not None


class Position(NamedTuple):
    """Both count from 1, and the column counts characters."""

    line: int
    column: int


class SourceError(Exception):
    """The text cannot be read as a program."""

    def __init__(self, code: str, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.span = span


@lru_cache(maxsize=256)
def _parse_module(path: str, text: str) -> tuple[ast.Module, Cleaned]:
    """The files of a folder, and the trials of a fix, import the same modules. No two paths may share their nodes."""
    return parse(text, True)


class Source:
    """One file, notebook cell or input. `python` is false for calculator input."""

    library = ""  # the installed package that it belongs to

    def __init__(
        self,
        text: str,
        name: str = "<input>",
        *,
        python: bool = False,
        path: str | None = None,
        cell: int | None = None,
    ) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.name = name
        self.python = python
        self.path = path
        self.cell = cell
        self.repairs: list[str] = []  # what parsing had to mend, in words for a note
        self.comments: dict[ast.AST, list[Span]] = {}  # of the statements that have been asked about
        self.imported = False  # it is a module that the program imports
        self._cleaned: Cleaned | None = None

    @property
    def number(self) -> int | None:
        """Which input of the prompt this is."""
        return int(self.name[7:-1]) if self.path is None and self.name.startswith("<input ") else None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def tree(self) -> ast.Module:
        """The parsed program. Raises SourceError."""
        try:
            tree, cleaned = _parse_module(self.path, self.text) if self.imported else parse(self.text, self.python)
        except Unparsable as error:
            span = None if error.offset is None else self.between(error.offset, error.offset + 1)
            raise SourceError(error.code, error.message, span) from None
        if cleaned.repairs:
            from tensorcli.source.repairs import NOTEBOOK_COMMANDS

            self.repairs = [name for name in cleaned.repairs if self.cell is None or name != NOTEBOOK_COMMANDS]
            self._cleaned = cleaned
        return tree

    @cached_property
    def _parsed(self) -> Source:
        """The text that the positions in `tree` refer to."""
        return self if self._cleaned is None else Source(self._cleaned.text)

    @cached_property
    def names_jaxtyping(self) -> bool:
        return "jaxtyping" in self.text

    @cached_property
    def commented(self) -> frozenset[int]:
        """The lines of `tree` at which a statement may end that has a comment about its shape."""
        parsed = self._parsed
        found = re.finditer(r"#(?:[ \t]*(tensorcli:)|[^\n#(\[]*[(\[][^\n#]*,)", parsed.text)
        lines = {(parsed.position(each.start()).line, bool(each[1])) for each in found}
        declaring = {line for line, declares in lines if declares}
        statements = [node for node in ast.walk(self.tree) if isinstance(node, ast.stmt)] if declaring else []
        spread = {node.end_lineno or 0 for node in statements if node.lineno in declaring}
        return frozenset({line for line, _ in lines} | spread)

    def between(self, start: int, end: int) -> Span:
        """The span of `text[start:end]`."""
        return Span(self, ast.Pass(), (start, end))

    def offsets(self, node: ast.AST) -> tuple[int, int]:
        """Where a node of `tree` starts and ends in `text`."""
        line, column, end_line, end_column = (
            getattr(node, field) for field in ("lineno", "col_offset", "end_lineno", "end_col_offset")
        )
        start, end = self._parsed._offset(line, column), self._parsed._offset(end_line, end_column)
        return (self._cleaned.original(start), self._cleaned.original(end, True)) if self._cleaned else (start, end)

    def _offset(self, line: int, byte_column: int) -> int:
        return self._line_starts[line - 1] + len(self.lines[line - 1].encode()[:byte_column].decode())

    def position(self, offset: int) -> Position:
        line = min(bisect_right(self._line_starts, offset), len(self.lines))
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def edited(self, edits: Iterable[Edit]) -> Source:
        """A copy with those of `edits` that belong to this source applied."""
        text = self.text
        for edit in sorted((edit for edit in edits if edit.source is self), key=lambda edit: -edit.start):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return Source(text, self.name, python=self.python, path=self.path, cell=self.cell)


class Span:
    """The place of one syntax node. Positions are worked out only when something is reported."""

    __slots__ = ("_offsets", "facts", "node", "source")

    def __init__(
        self, source: Source, node: ast.AST, offsets: tuple[int, int] | None = None, facts: Facts | None = None
    ) -> None:
        self.source = source
        self.node = node
        self.facts = facts  # of the run that came here
        self._offsets = offsets

    @property
    def offsets(self) -> tuple[int, int]:
        if self._offsets is None:
            self._offsets = self.source.offsets(self.node)
        return self._offsets

    @property
    def start(self) -> Position:
        return self.source.position(self.offsets[0])

    @property
    def end(self) -> Position:
        return self.source.position(self.offsets[1])

    @property
    def line(self) -> int:
        return self.start.line

    @property
    def text(self) -> str:
        start, end = self.offsets
        return self.source.text[start:end]

    def of(self, node: ast.AST) -> Span:
        """The span of another node of the same source."""
        return Span(self.source, node, None, self.facts)

    @property
    def last_size(self) -> object:
        """The size that this literal, argument or item had when the run last came here, if it had one."""
        return self.facts and self.facts.sizes.get(self.node)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and self.node is other.node

    def __hash__(self) -> int:
        return id(self.node)

    def __repr__(self) -> str:
        return f"<{self.source.name}:{self.line} {self.text[:40]!r}>"


class Facts:
    """What one session has learnt about the expressions that it ran. The trees themselves never change."""

    def __init__(self) -> None:
        self.places: dict[ast.AST, Span] = {}
        self.sizes: dict[ast.AST, object] = {}
        self.skips: dict[ast.AST, int] = {}  # how often each loop's middle has been skipped
        self.runs: dict[ast.AST, int] = {}  # how often each comprehension has been too short for that
        self.temporaries: dict[ast.AST, frozenset[str]] = {}  # the names that a loop does not carry over

    def was_reached(self, node: ast.AST) -> bool:
        """Whether any operation within `node` has been run."""
        return any(inner in self.places for inner in ast.walk(node))


class Edit(NamedTuple):
    """Replaces `source.text[start:end]` with `text`."""

    source: Source
    start: int
    end: int
    text: str

    @classmethod
    def replace(cls, span: Span, text: str) -> Edit:
        return cls(span.source, *span.offsets, text)
