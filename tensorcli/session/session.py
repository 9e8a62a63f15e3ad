"""A session: variables that last from one input to the next."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from tensorcli.binding import registry
from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.assigned import settle_assigned
from tensorcli.lang.frames import ABSENT, Frame, Runtime
from tensorcli.lang.interpreter import PYTHON, run_statement
from tensorcli.lang.liveness import assigned_names
from tensorcli.lang.meddling import doubted
from tensorcli.lang.natives import Exited
from tensorcli.lang.statements import skip
from tensorcli.session.budget import Budget, OutOfTime
from tensorcli.session.host import DialectHost
from tensorcli.session.quiet import NO_WARNINGS
from tensorcli.session.report import Coverage, Event, Printed, Report, Result
from tensorcli.shapes import Expr
from tensorcli.source import Source, SourceError, Span
from tensorcli.values import Context, Failure, LimitPassed, SparseTensor, Tensor, Unknown, assuming, limits
from tensorcli.values.callables import Interruption
from tensorcli.values.calls import values_in
from tensorcli.values.disk import Disk
from tensorcli.values.journal import Journal
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.unknown import resolved

if TYPE_CHECKING:
    from tensorcli.session.models.search import Plan

UNDO_DEPTH = 20
KEPT_RESULTS = 50  # as _1, _2 and so on; more would use up the memory budget unseen
HOST_FRAMES_PER_CALL = 30

Listener = Callable[[Event], None]


def _screen_gap(found: Diagnostic) -> bool:
    from tensorcli.lang.declared.comments import screen_gap

    return screen_gap(found)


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
        memory: int | None = None,
        argv: Sequence[str] = (),
        undoable: bool = False,
    ) -> None:
        self.shapes_only = shapes_only
        self.trace = trace
        self.argv = list(argv)
        self.undoable = undoable
        self.host = DialectHost()
        self.interrupt: Callable[[], None] = lambda: None  # may raise, to end a run or a trial that nobody waits for
        self.context = Context(shapes_only=shapes_only, memory=limits.MEMORY_BYTES if memory is None else memory)
        self.context.solving, self.context.screen_gap = True, _screen_gap
        self.context.dialect = registry.library("bare").package.POLICY
        with self.context.active():
            self.runtime = self.context.state(Runtime)
            self.runtime.host, self.runtime.language, self.runtime.symbols = self.host, PYTHON, symbols
            self._frame = Frame("module", Source(""), None)
        self.variables = self.runtime.main = self._frame.names
        self.variables["__name__"] = "__main__"
        self._history: list[Journal] = []
        self._last_succeeded = False
        self._is_trial = False
        self._suspects: Mapping[str, Plan] = {}  # the models that nothing calls, and that findings are about
        self._sources: Sequence[Source] = ()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.CALL_DEPTH * HOST_FRAMES_PER_CALL))

    def run(
        self,
        *sources: Source,
        keep_going: bool = False,
        listener: Listener | None = None,
        before: Callable[[Span], None] | None = None,
    ) -> Report:
        """Runs one input, or a notebook's cells. `listener` gets each event as it happens, and `before` the span
        of each top-level statement. KeyboardInterrupt passes through, after an undoable session has rolled back."""
        context = self.context
        self._sources, self._last_succeeded = sources, False
        journal = context.journal = Journal(None) if self.undoable else None
        try:
            report = self._run(sources, keep_going, listener, before)
            self._last_succeeded = keep_going or report.status in ("ok", "incomplete")
        finally:
            context.journal = None
            if journal is not None and self._last_succeeded:
                self._history = [*self._history[1 - UNDO_DEPTH :], journal]
            elif journal is not None:
                journal.undo()
        return report

    def preview(self, source: Source, seconds: float = 0.01) -> Report | None:
        """The report that `run` would give, for shapes alone and with no effect; None if it takes too long."""
        with self._without_effect():
            return self.within(seconds, source)

    def undo(self) -> bool:
        """Takes back the last input that succeeded."""
        if not self._history:
            return False
        self._history.pop().undo()
        self._last_succeeded = False
        return True

    def enter_failure(self) -> None:
        """Adds the variables of the function in which the last run failed, and makes the session undoable."""
        if self.runtime.failed_in is not None:
            for scope in reversed(self.runtime.failed_in.outward()):
                self.variables.update(scope.names)
        self.undoable = True

    def again(self, *sources: Source, seconds: float = 5.0) -> Report | None:
        """Checks edited sources from the state in which the last run began, for shapes alone and with no effect.

        A source whose path is not that of the last run's replaces the imported module at that path.
        Gives None if that takes longer than `seconds`.
        """
        own = {source.path for source in self._sources}
        modules = {
            os.path.realpath(source.path): source for source in sources if source.path and source.path not in own
        }
        main = [source for source in sources if source.path in own] or self._sources
        if not self.undoable:
            twin = Session(shapes_only=True, symbols=self.runtime.symbols, argv=self.argv)
            twin.host.edited, twin.interrupt = self.host.edited | modules, self.interrupt
            twin.host.installed = self.host.installed
            twin._is_trial, twin._suspects = True, self._suspects
            return twin.within(seconds, *main)
        with self._without_effect() as journal:
            if self._last_succeeded and self._history:
                self._history[-1].rewind(journal)
            return self.within(seconds, *main)

    @contextmanager
    def _without_effect(self) -> Iterator[Journal]:
        context = self.context
        outer = context.journal, context.shapes_only, self.trace, self.runtime.failed_in
        journal = context.journal = Journal(None)
        context.shapes_only, context.previewing, self.trace = True, object(), False
        try:
            yield journal
        finally:
            journal.undo()
            context.previewing = None
            context.journal, context.shapes_only, self.trace, self.runtime.failed_in = outer

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Showing a value may run its `__repr__`. That is no part of the program, so it must leave no mark on it."""
        context = self.context
        outer = vars(context).copy()
        journal = context.journal = Journal(None)
        context.events, context.reported, context.trace = [], set(), None
        context.steps = context.operations = context.next_poll = 0
        context.poll = Budget(context, 0, None).check
        try:
            yield
        finally:
            journal.undo()
            vars(context).update(outer, live_bytes=context.live_bytes)

    def within(self, seconds: float, *sources: Source, keep_going: bool = False) -> Report | None:
        """The report of a run that cannot be undone, or None if it takes too long."""
        try:
            return self._run(sources, keep_going, seconds=seconds)
        except OutOfTime:
            return None

    def _run(
        self,
        sources: Sequence[Source],
        keep_going: bool = False,
        listener: Listener | None = None,
        before: Callable[[Span], None] | None = None,
        seconds: float | None = None,
    ) -> Report:
        report = Report(sources[0].name if sources else "")
        report.sources, report.facts = list(sources), self.runtime.facts
        context, runtime = self.context, self.runtime
        context.events, context.reported, context.trace = [], set(), report.trace if self.trace else None
        context.steps = context.operations = context.memory_refusals = context.next_poll = context.recomputed = 0
        context.history, context.mult_adds, report.traced = report.history, 0, self.trace
        budget = Budget(context, sum(source.text.count("\n") for source in sources), seconds)
        runtime.failed_in, runtime.upset, runtime.sources, runtime.unset = None, None, [], {}

        def flush() -> None:
            for event in context.events:
                report.events.append(Printed(event) if isinstance(event, str) else event)
                if listener is not None and isinstance(event, Result) and not isinstance(event.value, Tensor):
                    with self._aside():
                        listener(event)
                elif listener is not None:
                    listener(report.events[-1])
            context.events.clear()

        def poll() -> None:
            budget.check()
            self.interrupt()
            if listener is not None and not (context.muted or context.undefined):
                flush()

        context.poll = poll
        with context.active(), NO_WARNINGS:
            try:
                for source in sources:
                    if not self._run_source(source, keep_going, flush, before):
                        break
            except Exited:
                pass
            else:
                if not any(getattr(event, "severity", "") == "error" for event in context.events):
                    flush()  # an error stays among the events, where what runs at the end looks for it
                    self._check_models(report)
            finally:
                context.span, context.operands, context.figure = None, (), None
                context.poll = lambda: None
            self._conclude(report)
            flush()
        if self.shapes_only and any(found.severity == "unsupported" for found in report.diagnostics):
            # Working around what is unknown takes steps of its own, so this is one more gap, not a fault of the input.
            for found in report.diagnostics:
                if found.code == "limit" and " steps" in found.message:
                    found.severity = "unsupported"
        return report

    # CPython maps and unmaps a chunk of 16 KB each time that its stack of frames crosses the end of one, which took a
    # fifth of a check. A frame this large gets a chunk with room for thousands more.
    _run.__code__ = _run.__code__.replace(co_stacksize=1 << 16)

    def _enter(self, source: Source) -> None:
        context, runtime = self.context, self.runtime
        self._frame.source = source
        context.calculator, context.source = not source.python, source
        if source.path is not None:
            context.folder = os.path.dirname(source.path) or "."
            if source.cell is None:  # a notebook has none
                self._frame.store("__file__", os.path.abspath(source.path))
        if context.folder not in runtime.search_path:
            runtime.search_path.append(context.folder)
        runtime.argv = runtime.argv or [source.name, *self.argv]
        runtime.sources.append(source)

    def _run_source(
        self, source: Source, keep_going: bool, flush: Callable[[], None], before: Callable[[Span], None] | None
    ) -> bool:
        context = self.context
        self._enter(source)
        try:
            body = source.tree.body
        except SourceError as error:
            context.events.append(Diagnostic("error", error.code, error.message, error.span))
            return False
        if source.repairs:
            context.events.append(Diagnostic("note", "repaired", f"repaired: {', '.join(source.repairs)}"))
        if "tensorcli:" in source.text:
            from tensorcli.lang.declared.comments import report_strays

            report_strays(source)
        for node in body:
            if before is not None:
                flush()
                before(self._frame.place(node))
            error_found = self._run_statement(node)
            if error_found is not None:
                context.events.append(error_found)
                if not keep_going or (context.shapes_only and error_found.code == "limit"):
                    return False
                self.runtime.unset |= dict.fromkeys(assigned_names(node), self._frame.place(node))
            flush()
        return True

    def _run_statement(self, node: ast.stmt) -> Diagnostic | None:
        context, place = self.context, self._frame.place(node)
        assumed = context.constraints
        try:
            value = run_statement(node, self._frame)
        except Failure as failure:
            found = assuming.show_conflict(failure.diagnostic)
            while context.events and _doubts_setting(context.events[-1], found):
                context.events.pop()
            assuming.restore(assumed)
            if self.shapes_only and not self.argv and _asks_for_words(found, self.runtime.not_given):
                message = f"with no words after --, {found.message}, so the rest was not checked"
                return Diagnostic("unsupported", "exit", message, found.span)
            for explain in context.explainers:
                found = explain(found)
            return doubted(found)
        except LimitPassed as failure:
            return failure.diagnostic
        except SourceError as error:
            return Diagnostic("error", error.code, error.message, error.span or context.span)
        except (RecursionError, MemoryError) as error:
            what = "nesting or call depth" if isinstance(error, RecursionError) else "memory"
            return Diagnostic("error", "limit", f"this statement is past the {what} limit", place)
        except (Interruption, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("TENSORCLI_DEBUG"):
                raise
            message, detail = "this statement could not be followed", f"{type(error).__name__}: {error}"[:200]
            context.emit(Diagnostic("unsupported", "internal", message, context.span or place, hints=[detail]))
            skip(node, Unknown(message, reported=True), self._frame)
            return None
        finally:
            context.stack.clear()
            context.within = None
            context.undefined.clear()
        if context.constraints is not assumed:
            assuming.announce(assumed)
            assuming.refresh(values_in([value, self.variables]))
        if value is not ABSENT:
            self._show(assuming.simplify(value) if isinstance(value, Expr) else value, place)
        return None

    def _show(self, value: object, place: Span) -> None:
        context = self.context
        if not self._frame.source.python or not context.shapes_only:
            context.span = place
            for found in values_in(value):
                if isinstance(found, Unknown) and found.kind is None and found.node is None and not found.harmless:
                    found.report()
        context.events.append(Result(place, value, context.figure))
        if self.undoable and value is not None:
            self._frame.store("_", value)
        if value is not None and (number := place.source.number) is not None:
            self._frame.store(f"_{number}", value)
            self.variables.pop(f"_{number - KEPT_RESULTS}", None)

    def _is_result(self, name: str) -> bool:
        return name == "_" or (self.undoable and name[0] == "_" and name[1:].isdecimal())

    def _check_models(self, report: Report) -> None:
        context, runtime = self.context, self.runtime
        if not self.shapes_only or self.undoable or report.status in ("error", "invalid"):
            return
        methods = (
            node
            for node, (name, source) in runtime.defined.items()
            if source in report.sources and ("." in name or "jaxtyping" in runtime.flags or source.names_jaxtyping)
        )
        if not (self._suspects if self._is_trial else any(node not in runtime.called for node in methods)):
            return
        from tensorcli.session.models.checking import Models

        models = Models(report.sources, self.variables)
        operations, steps = context.operations, context.steps
        if self._is_trial:
            models.check_again(self._suspects)
        else:
            models.check()
        if models.found and not models.is_program and all(model.status == "ok" for model in models.found):
            # Had the models needed what an import left unknown, they would not have been followed.
            report.events = [event for event in report.events if not _is_gap_in_import(event)]
        report.models, self._suspects = models.found, models.suspects
        context.operations, context.steps = operations + models.operations, steps + models.steps

    def _conclude(self, report: Report) -> None:
        context, runtime = self.context, self.runtime
        for conclude in context.at_end:
            conclude()
        settle_assigned()
        report.effort, report.imported = context.effort, self.host.imported
        report.variables = {
            name: value.detached() if isinstance(value, OpenTensor) else value
            for name, value in zip(self.variables, map(resolved, self.variables.values()))
            if isinstance(value, Tensor | SparseTensor | OpenTensor) and not self._is_result(name)
        }
        if not self.shapes_only or context.previewing:
            return
        ran = ((name, source.path) for node, (name, source) in runtime.defined.items() if node in runtime.called)
        real = cache(os.path.realpath)
        report.entered = {(real(path), name) for name, path in ran if path}
        own = [(node, name) for node, (name, source) in runtime.defined.items() if source in report.sources]
        idle = [name for node, name in own if node not in runtime.called and not name.endswith("__")]
        report.coverage = Coverage(context.operations, idle, tuple(context.state(Disk).conditions))
        silent = not any(isinstance(event, Diagnostic) and event.severity != "note" for event in context.events)
        if not context.operations and report.status == "ok" and silent:
            hints = [f"never called: {', '.join(idle[:8])}"] if idle else []
            context.emit(Diagnostic("unsupported", "nothing-checked", "no tensor operation was checked", hints=hints))


def _asks_for_words(found: Diagnostic, not_given: set[str]) -> bool:
    """Whether it is the program's own complaint about its command line."""
    if found.code not in ("raised", "assertion") or found.span is None:
        return False
    stop = found.span.node
    guards = (node for node in ast.walk(found.span.source.tree) if isinstance(node, ast.If))
    tests = [guard.test for guard in guards if stop in guard.body + guard.orelse]
    parts = [part for test in ([stop.test] if isinstance(stop, ast.Assert) else tests) for part in ast.walk(test)]
    return any(isinstance(part, ast.Attribute) and part.attr in not_given for part in parts)


def _doubts_setting(event: Event, error: Diagnostic) -> bool:
    """Such a doubt adds nothing to an error of the same call."""
    return isinstance(event, Diagnostic) and event.code == "setting" and event.span == error.span


def _is_gap_in_import(event: Event) -> bool:
    if not isinstance(event, Diagnostic) or event.severity != "unsupported" or not event.stack:
        return False
    return isinstance(event.stack[0].node, ast.Import | ast.ImportFrom)
