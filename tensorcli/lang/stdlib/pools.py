"""Pools of threads and processes. Each task is followed where it is handed over, as a plain call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.lang.calling import call
from tensorcli.lang.joining import merge_into
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import listed
from tensorcli.lang.stdlib.workers import Process, Thread
from tensorcli.values import Object
from tensorcli.values.arguments import harmless
from tensorcli.values.journal import snapshot
from tensorcli.values.rehearsal import journalled


def _elsewhere(tasks: Callable[[], object]) -> Any:
    """A worker may share the program's state or have a copy, so what it changes is known only as far as both agree."""
    with journalled() as journal:
        try:
            result = tasks()
        finally:
            journal.keep()
    for key, (container, before) in list(journal.containers.items()):
        if key not in journal.fresh and key not in journal.born:
            merge_into(container, snapshot(container), before)
    for storage, _, _ in journal.storages.values():
        storage.absence = storage.absence or "unknown"
    return result


def _mapped(function: object, source: object) -> Any:
    return _elsewhere(lambda: call(BUILTINS["list"], call(BUILTINS["map"], function, source)))


class _Pool(Object):
    @harmless("processes * maxtasksperchild")
    def __init__(self) -> None:
        """An initializer is not followed."""

    def __enter__(self) -> _Pool:
        return self

    @harmless("...")
    def __exit__(self) -> None:
        return None

    close = join = terminate = __exit__

    @harmless("chunksize")
    def map(self, func: object, iterable: object) -> Any:
        return _mapped(func, iterable)

    @harmless("chunksize")
    def imap(self, func: object, iterable: object) -> Any:
        return call(BUILTINS["iter"], _mapped(func, iterable))

    @harmless("chunksize")
    def starmap(self, func: object, iterable: object) -> Any:
        return _mapped(Native("starmap", lambda args: call(func, *listed(args))), iterable)


MODULES: dict[str, dict[str, object]] = {
    "multiprocessing": {"Pool": _Pool, "Process": Process},
    "threading": {"Thread": Thread},
    "multiprocessing.pool": {"Pool": _Pool, "ThreadPool": _Pool},
    "multiprocessing.dummy": {"Pool": _Pool},
}
