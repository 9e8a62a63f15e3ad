"""Threads and processes. What one runs is checked where it starts, and what it may change is then unknown."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.calling import call
from tensorcli.lang.exits import Endless
from tensorcli.lang.frames import runtime
from tensorcli.lang.handing import may_call_back
from tensorcli.lang.natives import Exited
from tensorcli.lang.protocols import get_attribute, listed
from tensorcli.values import Failure, Object, Unknown, current, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.rehearsal import rehearsal


class Thread(Object):
    _shares_state = True  # so it may wait for what the program has yet to set
    _worker_job: tuple[Any, Any, Any] = None, (), None

    @harmless("* daemon")
    def __init__(
        self, group: None = None, target: object = None, name: object = None, args: object = (), kwargs: object = None
    ) -> None:
        self._worker_job = target, args, kwargs
        self.name = name or Unknown("the name of a worker is not known", str)

    def run(self) -> None:
        target, args, kwargs = self._worker_job
        if target is not None:
            call(target, *listed(args), **(kwargs or {}))

    def start(self) -> None:
        if not current().shapes_only:
            unsupported("no thread or process is started")
        unknown = Unknown(f"when a {'thread' if self._shares_state else 'process'} runs is not known")
        unknown.report()
        run = get_attribute(self, "run")
        code = self._worker_job[0] or run
        if getattr(getattr(code, "function", code), "definition", None) not in runtime().called:  # once for many
            self._rehearse(run)
        may_call_back(self, unknown)
        target, args, kwargs = self._worker_job
        call(unknown, target, *(args if type(args) is tuple else [args]), kwargs)

    def _rehearse(self, run: object) -> None:
        failed = None
        with rehearsal(merging=True) as events:
            try:
                call(run)
            except (Exited, Endless):
                pass
            except Failure as failure:
                failed = failure
        for found in events:
            if isinstance(found, Diagnostic) and found.severity != "note":
                self._tell(found)
        if failed is not None and not self._shares_state:
            raise failed
        if failed is not None:
            self._tell(failed.diagnostic)

    def _tell(self, found: Diagnostic) -> None:
        if self._shares_state and found.severity != "unsupported":
            found.severity = "unsupported"
            found.hints.append("so it goes if the thread runs at once")
        current().emit(found)

    @harmless("...")
    def join(self) -> None:
        return None

    setDaemon = join

    def is_alive(self) -> Unknown:
        return Unknown("when a worker ends is not known", bool)


class Process(Thread):
    _shares_state = False
    terminate = kill = close = Thread.join
