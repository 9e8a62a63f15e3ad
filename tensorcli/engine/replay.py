"""Following a program that has really failed, with the shapes that it had in place of what `check` cannot know."""

from __future__ import annotations

import ast
import os
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from tensorcli.diagnostics import Diagnostic
from tensorcli.engine.running import explain_findings
from tensorcli.lang.frames import Frame
from tensorcli.session import Report, Session
from tensorcli.session.host import DialectHost
from tensorcli.shapes import Shape, Size, Step, shape_text, symbol
from tensorcli.source import Source, Span
from tensorcli.values import NotFollowed, Object, Tensor, Unknown, absent, current, dtypes
from tensorcli.values.disk import Access

MAX_DEPTH = 6  # of the objects that are given to a call which is not followed
_DIALECTS = {"torch": "torch", "numpy": "numpy", "tensorflow": "tf", "jax": "jax", "jaxlib": "jax"}
_OPERATIONS = (ast.Call, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare)

Handler = Callable[[Any, Frame], Any]


class Seen(NamedTuple):
    """A tensor of the real run. An empty field is not known."""

    shape: tuple[int | None, ...]
    dtype: str = ""
    library: str = ""
    device: str = ""

    def sizes(self) -> Shape:
        return tuple(symbol() if size is None else size for size in self.shape)

    def admits(self, shape: Sequence[Size]) -> bool:
        pairs = zip(shape, self.shape)
        return len(shape) == len(self.shape) and all(real in (None, a) or not isinstance(a, int) for a, real in pairs)

    def tensor(self, otherwise: str | None = None) -> Tensor | None:
        """None if it is of a library, or has a dtype, that is not followed."""
        dialect = DialectHost().dialect(_DIALECTS.get(self.library, otherwise) or "")
        if dialect is None or self.dtype not in dtypes.NAMES:
            return None
        tensor = absent(self.sizes(), self.dtype)
        tensor.dialect = dialect
        return tensor

    def __str__(self) -> str:
        return f"{self.dtype}{shape_text(self.sizes())}"


class Observed:
    """The shapes of some expressions, the latest last. They are found by line and text, so that edits may move them."""

    def __init__(self) -> None:
        self.shapes: dict[tuple[str, int, str], list[Seen | None]] = {}

    def add(self, span: Span, values: Sequence[Seen | None]) -> None:
        self.shapes.setdefault((os.path.realpath(span.source.path or ""), span.line, span.text), []).extend(values)

    def steady(self) -> Observed:
        """Only the expressions that always had one shape."""
        steady = Observed()
        steady.shapes = {key: values for key, values in self.shapes.items() if len(set(values)) == 1}
        return steady


def _outline(value: object, depth: int = MAX_DEPTH) -> object:
    """Enough of an argument to tell whether an edit has changed it."""
    if isinstance(value, Tensor | int | float | str):
        return repr(value)
    parts = vars(value) if isinstance(value, Object) and not isinstance(value, list | tuple | dict) else value
    if isinstance(parts, slice):
        parts = parts.start, parts.stop, parts.step
    if depth and isinstance(parts, list | tuple | dict):
        return [_outline(part, depth - 1) for part in (parts.values() if isinstance(parts, dict) else parts)]
    return type(value).__name__


def _is_open(value: object) -> bool:
    if isinstance(value, Tensor):
        return value.node is None and not all(isinstance(size, int) for size in value.shape)
    return isinstance(value, Unknown) and value.kind is None and value.node is None


class _Host(DialectHost):
    def __init__(self, may_read: Callable[[str], bool]) -> None:
        super().__init__()
        self.may_read = may_read

    def read(self, path: str) -> Source:
        if not self.may_read(path):
            raise NotFollowed(f"{path} is not read")
        return super().read(path)


class Replay(Session):
    """A recorded shape holds only for the inputs that gave it. So a trial of an edit is void unless every operation
    that is not followed gets what it got in the `original` run."""

    def __init__(
        self, observed: Observed, argv: Sequence[str] = (), may_read: Callable[[str], bool] = lambda path: True
    ) -> None:
        super().__init__(shapes_only=True, argv=argv)
        self.observed, self.may_read = observed, may_read
        self.host = self.runtime.host = _Host(may_read)
        self.original: Replay | None = None
        self.which = -1  # of the shapes that an expression had
        self.unfollowed: list[object] = []
        self.open: dict[Span, object] = {}  # the expressions whose shapes `check` does not know
        self.uses: Counter[tuple[str, int, str]] = Counter()  # of each recorded shape
        self.error: Diagnostic | None = None
        self.varied = self.void = False
        self._report: Report | None = None
        self._places: dict[Source, tuple[str, dict[int, int]]] = {}
        self._texts: dict[str, list[str]] = {}
        self._last_frame: Frame | None = None
        language = self.runtime.language
        kinds: tuple[type, ...] = (ast.Name, ast.Attribute, *_OPERATIONS)
        wrapped = {kind: self._filling(language.handlers[kind]) for kind in kinds}
        self.runtime.language = language._replace(handlers={**language.handlers, **wrapped})
        with self.context.active():
            self.context.state(Access).may_read = may_read

    def follow(self, sources: Sequence[Source]) -> Diagnostic | None:
        """The error that the program ends in."""
        self._report = self.run(*sources)
        if self._report.status == "error":
            self.error = next(found for found in self._report.diagnostics if found.severity == "error")
        return self.error

    def explained(self) -> Diagnostic:
        """That error, with its causes and fixes."""
        assert self._report is not None and self.error is not None
        explain_findings(self, self._report)
        if self.observed.shapes and self.unfollowed:  # one run's shapes do not show what other data would give
            self.error.fixes = [fix._replace(safe=False) for fix in self.error.fixes]
        return self.error

    def _key(self, span: Span) -> tuple[str, int, str]:
        """Its line is the one that it had before any edit."""
        source = span.source
        if source not in self._places:
            path = os.path.realpath(source.path or "")
            before = self._texts.setdefault(f"{path}:{source.cell}", source.lines)
            blocks = SequenceMatcher(None, before, source.lines).get_opcodes() if before != source.lines else []
            moved = {j + n + 1: min(i + n + 1, end) for _, i, end, j, stop in blocks for n in range(stop - j)}
            self._places[source] = path, moved
        path, moved = self._places[source]
        return path, moved.get(span.line, span.line), span.text

    def _filling(self, handler: Handler) -> Handler:
        def evaluate(node: ast.expr, frame: Frame) -> object:
            self._last_frame = frame
            value = handler(node, frame)
            entered, self._last_frame = self._last_frame is not frame, frame
            if not _is_open(value) or frame.source.path is None:
                return value
            span = frame.place(node)
            self.open[span] = value
            if isinstance(node, _OPERATIONS) and not entered:
                self._note_unfollowed(span, value)
            return self._filled(span, value)

        return evaluate

    def _note_unfollowed(self, span: Span, value: object) -> None:
        given = current().operands
        if isinstance(span.node, ast.Call) and not (given and isinstance(given[0], Tensor)):
            given = given[1:]  # the object that holds what is called
        if self.original is None:
            self.unfollowed.append((span.text, _outline(given)))
        elif len(self.unfollowed) < len(self.original.unfollowed):
            self.unfollowed.append((span.text, _outline(given)))
            self.void |= self.which == -1 and self.unfollowed[-1] != self.original.unfollowed[len(self.unfollowed) - 1]
        elif isinstance(value, Unknown) and self.original.error and (failure := self.original.error.span):
            path, line, text = self._key(span)
            is_new = text.partition("\n")[0] not in self._texts[f"{path}:{span.source.cell}"][line - 1]
            self.void |= is_new or (path, line, text) == self.original._key(failure)

    def _filled(self, span: Span, value: Tensor | Unknown) -> object:
        key = self._key(span)
        values = self.observed.shapes.get(key, [None])
        seen = values[self.which]
        if seen is None or (isinstance(value, Tensor) and not seen.admits(value.shape)):
            return value
        self.uses[key] += 1
        if self.original and seen.shape and self.uses[key] > self.original.uses[key]:
            seen = seen._replace(shape=(None, *seen.shape[1:]))  # a pass after the crash may have the short last batch
        self.varied |= len(set(values)) > 1
        if isinstance(value, Tensor):
            twin: Tensor = value.copy()  # the sizes that are known keep their origins
            twin.shape = tuple(
                a if isinstance(a, int) or real is None else real for a, real in zip(value.shape, seen.shape)
            )
            twin.strides = None
            return twin
        tensor = seen.tensor()
        if tensor is not None:
            tensor.step = Step("the real run", span, tensor.shape, tensor.dtype, ())
        return value if tensor is None else tensor

    def again(self, *sources: Source, seconds: float = 5.0) -> Report | None:
        """Where shapes changed from pass to pass, an edit must suit the first as well as the last."""
        own = {source.path for source in self._sources}
        modules = {
            os.path.realpath(source.path): source for source in sources if source.path and source.path not in own
        }
        report = None
        for which in (0, -1) if self.varied else (-1,):
            twin = Replay(self.observed, self.argv, self.may_read)
            twin.original, twin.which, twin._texts = self, which, self._texts
            twin.host.edited, twin._is_trial, twin._suspects = {**self.host.edited, **modules}, True, self._suspects
            report = twin.within(seconds, *([source for source in sources if source.path in own] or self._sources))
            if report is None or report.status == "error":
                break
            if twin.void and self.observed.shapes:
                report.events.append(Diagnostic("error", "usage", "the recorded shapes do not hold for this edit"))
                break
        return report


def is_at(span: Span, path: str, line: int) -> bool:
    return os.path.realpath(span.source.path or "") == os.path.realpath(path) and span.line <= line <= span.end.line
