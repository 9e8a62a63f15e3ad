"""Finds the exceptions in a log, and the frames that led to each."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tensorcli.diagnose.explain.cleaning import without_margin
from tensorcli.source import Source, Span

MAX_MESSAGE = 60_000  # characters: TensorFlow puts a whole stack before its message
MAX_EXCEPTIONS = 200
MAX_LINE = 1000

# The end of an exception's name, or a status of TensorFlow's C++ runtime.
_HEAD = re.compile(
    r"(?:Error|Exception|Warning)(?: \(see above for traceback\))?:"
    r"|Invalid argument:|INVALID_ARGUMENT:|Not found:|NOT_FOUND:|Failed precondition:|FAILED_PRECONDITION:"
)
_START = re.compile(r"Traceback \(most recent call last\)|Original Traceback")
_FRAME = re.compile(
    r"""File\ "(?P<path>[^"]+)",\ line\ (?P<line>\d{1,6})\b
    | (?:Cell|Input)\ In\ ?\[(?P<cell>\d{1,6})](?:,\ line\ (?P<cell_line>\d{1,6})\b)?
    | ^[\s│]*+(?:File\ )?(?P<bare>\S+\.py|<[\w-]+>)(?::(?P<bare_line>\d{1,6}))?(?:[,:]?\ in\ |\ \w+(?:\s+\*)?$)""",
    re.VERBOSE,
)
_ARROW = re.compile(r"(?:-+>|❱) *(\d{1,6}) (.*)")
_LIBRARY = re.compile(
    r"(?:site|dist)-packages/|/lib/python\d|/python\d*/lib/|^<(?:frozen|__array)|__autograph_generated"
    r"|(?:^|/)(?:tensorflow(?:_core)?/(?:python|contrib)|keras/(?:src|engine|layers|backend|utils)"
    r"|torch/(?:nn|_\w+|autograd|utils)|numpy/(?:_?core|lib|linalg)|einops/einops)\b|\.pyx$",
    re.IGNORECASE,
)


class Frame(NamedTuple):
    path: str
    line: int
    code: str
    cell: int | None = None

    def span(self) -> Span:
        """The frame as a place in a source whose other lines are blank. No file is read."""
        text = "\n" * (self.line - 1) + (self.code or "…")
        source = Source(text, self.path, python=True, path=self.path, cell=self.cell)
        return Span(source, ast.Pass(), (self.line - 1, len(text)))


class Raised(NamedTuple):
    name: str  # "ValueError", or empty for text that names no exception
    message: str
    before: str = ""  # its traceback


def _starts(text: str) -> Iterator[tuple[int, int]]:
    """Where each exception's name and message start, the last first."""
    end = len(text)
    while end > 0:
        begin = max(end - MAX_MESSAGE, 0)
        found = [head for head in _HEAD.finditer(text, begin, end + 50) if head.start() < end]
        for head in reversed(found):
            name = re.match(r"[\w.]*", text[max(head.start() - 120, 0) : head.start()][::-1])
            yield head.start() - len(name[0] if name else ""), head.end()
        end = begin


def exceptions_in(text: str) -> Iterator[Raised]:
    """The last first. A message reaches to the next exception or traceback, so it may end in lines of the log."""
    end, seen = len(text), set()
    for start, message_start in islice(_starts(text), 500 * MAX_EXCEPTIONS):
        message = text[message_start : min(end, message_start + MAX_MESSAGE)]
        end = start
        # A warning that a training loop repeats must not use up the search.
        kind = re.sub(r"\d+", "", message[:2000])
        if kind in seen:
            continue
        seen.add(kind)
        earlier = text[max(start - MAX_MESSAGE, 0) : start]
        margin = earlier.rpartition("\n")[2]
        message = without_margin(_START.split(message, 1)[0], margin)
        before = without_margin(_START.split(earlier)[-1], margin)
        yield Raised(text[start:message_start].rpartition(".")[2].rstrip(":"), message, before)
        if len(seen) > MAX_EXCEPTIONS:
            return
    # A message may be pasted without its exception's name. A traceback's lines of code are not one.
    for start in dict.fromkeys((max(end - MAX_MESSAGE, 0), 0)):
        unnamed = text[start : min(end, start + MAX_MESSAGE)]
        if not (seen and (_START.search(unnamed) or user_frames(unnamed))):
            yield Raised("", unnamed)


def _frame(found: re.Match[str], heading: str, below: list[str]) -> Frame:
    path = found["path"] or found["bare"] or "<cell>"
    number = found["line"] or found["bare_line"] or found["cell_line"] or "0"
    code = ""
    if arrow := next(filter(None, map(_ARROW.search, below)), None):
        number, code = arrow[1], arrow[2].strip("│ ")
    elif below and not _HEAD.search(below[0]) and _indent(below[0]) > _indent(heading):
        code = below[0].strip()
    cell = found["cell"] or "".join(re.findall(r"^<ipython-input-(\d{1,6})-", path))
    return Frame(path, int(number), code, int(cell) if cell else None)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def user_frames(text: str) -> list[Frame]:
    """The frames outside libraries, outermost first."""
    lines = [line[:MAX_LINE] for line in text.split("\n")]
    heads = [(at, found) for at, line in enumerate(lines) if (found := _FRAME.search(line))]
    ends = [*(at for at, _ in heads[1:]), len(lines)]
    # AutoGraph shortens the paths of TensorFlow's own files, and stars the user's.
    shortened = "in converted code:" in text
    frames = [
        _frame(found, lines[at], lines[at + 1 : min(end, at + 30)])
        for (at, found), end in zip(heads, ends)
        if not (shortened and found["bare"] and not lines[at].endswith("*"))
    ]
    return [frame for frame in frames if frame.line and not _LIBRARY.search(frame.path.replace("\\", "/"))]
