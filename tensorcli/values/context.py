"""The state of one evaluation: its mode, budgets, place and findings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from tensorcli.diagnostics import Diagnostic, Figure
from tensorcli.shapes import Expr, Size, Symbol, symbols_in
from tensorcli.shapes.origins import ACTIVE, Run
from tensorcli.shapes.shape import OpenShape
from tensorcli.source import Source, Span
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import limits
from tensorcli.values.history import History
from tensorcli.values.journal import Container, Journal

if TYPE_CHECKING:
    from tensorcli.shapes.relations import Constraint
    from tensorcli.values.dialect import Dialect
    from tensorcli.values.unknown import Unknown

StateT = TypeVar("StateT")
Interceptor = Callable[[Any, tuple[object, ...], dict[str, object]], object]

POLL_INTERVAL = 8  # steps


class TraceRow(NamedTuple):
    """One op, or one layer if it has `parameters`. `outputs` are (dtype, shape), with None for what is unknown."""

    op: str
    span: Span | None
    outputs: Sequence[tuple[str | None, OpenShape | None]]
    parameters: Size | None = None
    depth: int = 0  # how many layers enclose it
    mult_adds: Size | None = 0  # without those of the rows inside it
    built: bool = False  # it only added to a graph
    remark: bool = False  # `op` is a sentence about steps that have no rows
    skipped_bytes: Size | None = None  # of their results


class Context(Run):
    dialect: Dialect  # of the op that is running

    def __init__(self, *, shapes_only: bool = False, memory: int = limits.MEMORY_BYTES) -> None:
        self.shapes_only = shapes_only
        self.memory = memory
        self.live_bytes = 0
        self.memory_refusals = 0  # how many tensors of this run would have fitted the budget, but for the others
        self.calculator = True  # the input is calculator input, not a Python file
        self.source = Source("")  # the input that is running
        self.at_end: list[Callable[[], None]] = []  # called when each run ends
        self.explainers: list[Callable[[Diagnostic], Diagnostic]] = []  # may restate the error that ends a run
        self.screen_gap: Callable[[Diagnostic], bool] = lambda _: True  # may hold back what is not followed
        self.folder = "."  # where the program's relative paths start

        self.stack: list[Span] = []  # the calls of the user's functions that are in progress
        self.within: Span | None = None  # the place in an installed package, while `span` stays at the program's call
        self.held_gaps: dict[object, Diagnostic] | None = None  # takes what is not followed there, if it may not matter
        self.calls = 0  # of any kind, in progress
        self.operands: Sequence[object] = ()  # the values of the operands at the cursor, in source order
        self.converted: list[tuple[object, object]] = []  # (tensor, the argument that it was made from)
        self.in_op = False
        self.guessing = False  # the running op got a stand-in for an unknown number, so it gives no values
        self.interceptor: Interceptor | None = None  # records each op in a graph
        self.caster: Interceptor | None = None  # runs each op at once, in another precision

        self.events: list[Any] = []
        self.reported: set[tuple[str, object]] = set()  # codes and places
        self.displayed: Span | None = None  # the expression whose value will be shown
        self.figure: Figure | None = None  # and its picture
        self.pictured: Span | None = None  # an expression at any depth that is displayed instead
        self.trace: list[TraceRow] | None = None
        self.history = History()
        self.layer_depth = 0
        self.mult_adds: Size = 0  # that no row of the trace has taken yet
        self.operations = 0
        self.steps = 0  # statements run, and other work of that order
        self.next_poll = 0
        self.poll: Callable[[], None] = lambda: None  # may raise, to end a run that takes too long
        self.previewing: object = None  # a token of the run in progress, if it must have no effect
        self.muted = False  # this code may not really run, so what it prints is dropped
        self.particulars = 0  # how often it has printed, or asked which of two equal objects it has
        self.steered = False  # data has decided a branch or the length of a loop, so not only skips lose sizes
        self.blurred = 0  # how often a join of two values has lost more than a number
        self.recomputed = 0  # how many elements `check` has computed after all, from recipes
        self.assumptions: list[Constraint] = []  # of named symbols, that the store of constraints cannot keep
        self.solving = False  # whether there is such a store

        self.journal: Journal | None = None
        self.spoiled: dict[int, tuple[object, object]] = {}  # by id: a container, and what is still known of it
        self.undefined: dict[Symbol, Span] = {}  # undefined names that have not been used as a size yet
        self.symbols: dict[str, Expr] = {}  # those that have
        self._new_symbols: tuple[Diagnostic | None, list[str]] = None, []
        self.doubts: dict[int, tuple[object, Diagnostic]] = {}  # by id: a value, and a warning for its use as a shape
        self._states: dict[type, Any] = {}

    def state(self, kind: type[StateT]) -> StateT:
        """This evaluation's one instance of `kind`. Make it an Object, so that its changes can be undone."""
        if kind not in self._states:
            # It is as if it had been there from the start, or each arm of a branch would make its own.
            journal, self.journal = self.journal, None
            try:
                self._states[kind] = kind()
            finally:
                self.journal = journal
        found: StateT = self._states[kind]
        return found

    @property
    def effort(self) -> int:
        return self.steps + limits.STEPS_PER_OP * self.operations

    @property
    def holds_gaps(self) -> bool:
        return self.within is not None and self.held_gaps is not None

    def locate(self, diagnostic: Diagnostic) -> None:
        """Gives it the calls that are in progress."""
        diagnostic.stack = list(self.stack)
        if self.within is not None:
            diagnostic.within = self.within
            diagnostic.hints.append(f"inside {self.within.source.name}:{self.within.line}, at `{_brief(self.within)}`")
            diagnostic.stack = [call for call in dict.fromkeys(self.stack) if call != self.span]

    def spend(self, steps: int = 1) -> None:
        """Whatever may go on for long calls this, so that budgets and deadlines can end it."""
        self.steps += steps
        if self.steps >= self.next_poll:
            self.next_poll = self.steps + POLL_INTERVAL
            self.poll()

    def emit(self, diagnostic: Diagnostic) -> None:
        """Adds a finding, once for each code and place."""
        key = (diagnostic.code, diagnostic.span or diagnostic.message)
        if diagnostic.within is None and not diagnostic.stack:
            self.locate(diagnostic)
        if diagnostic.within is not None and diagnostic.severity in ("warning", "note"):
            return  # a package's habits are not the program's to mend
        if diagnostic.severity == "unsupported" and self.within is not None and self.held_gaps is not None:
            self.held_gaps.setdefault(key, diagnostic)
        elif key not in self.reported and not diagnostic.is_silenced():
            if diagnostic.severity == "unsupported" and not self.screen_gap(diagnostic):
                return
            self.reported.add(key)
            self.events.append(diagnostic)

    def print(self, text: str) -> None:
        if not self.muted:
            self.particulars += 1
            self.events.append(text)

    def on_undo(self, subject: object, action: Callable[[], object]) -> None:
        """For state that is no container, such as a random stream. Only the first action of a subject is kept."""
        if self.journal is not None:
            self.journal.actions.setdefault(subject, action)

    def spoil(self, container: object, known: Unknown | object) -> None:
        """From now on the program sees `known` wherever it reads `container`."""
        touch(self.spoiled)
        self.spoiled[id(container)] = container, known

    def adopt(self, size: Size) -> None:
        """`size` is used as a size, which makes symbols of the undefined names in it."""
        for found in sorted(symbols_in(size)):
            span = self.undefined.pop(found, None)
            if span is not None and found.name is not None:
                touch(self.symbols)
                self.symbols[found.name] = Expr({(found,): 1})
                self._announce(found.name, span)

    def _announce(self, name: str, span: Span) -> None:
        """One note serves all the new symbols until it has been shown."""
        note, names = self._new_symbols
        if note is None or note not in self.events:
            note, names = Diagnostic("note", "symbol", "", span), []
            self.emit(note)
        self._new_symbols = note, [*names, name]
        listed = f"{', '.join(names)} and {name} are not defined, so they are symbolic sizes"
        note.message = listed if names else f"{name} is not defined, so it is a symbolic size"

    @contextmanager
    def active(self) -> Iterator[None]:
        token = ACTIVE.set(self)
        try:
            yield
        finally:
            ACTIVE.reset(token)


def _brief(span: Span) -> str:
    return span.source.lines[span.line - 1].strip()[:100]


def current() -> Context:
    """The run in progress in this thread. Code outside any run, as when a module loads, gets an idle one."""
    try:
        return ACTIVE.get()  # type: ignore[return-value]
    except LookupError:
        ACTIVE.set(idle := Context())
        return idle


def touch(container: Container) -> None:
    """Call before changing a list, dict or set that outlives the current op."""
    journal = current().journal
    if journal is not None:
        journal.touch(container)


def fresh(container: Any) -> Any:
    """Marks a new list, dict or set, so that a merge does not compare it with its empty past."""
    journal = current().journal
    if journal is not None and journal.merging:
        journal.fresh[id(container)] = container
    return container
