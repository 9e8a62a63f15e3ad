"""Working through many files on every core, with the results in a fixed order."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

FILES_PER_PROCESS = 4  # with fewer, starting a process costs more than it saves
MAX_PROCESSES = 8

_work: Callable[[str], Any]  # in a worker: what it was forked to do


def _begin(work: Callable[[str], Any]) -> None:
    import signal

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker with no traceback


def _do(path: str) -> Any:
    return _work(path)


@contextmanager
def in_order(work: Callable[[str], T], files: Sequence[str], alone: bool) -> Iterator[Iterator[T]]:
    """`map(work, files)`. Forking is safe only on Linux, so elsewhere, or if `alone`, this process does it all."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" and not alone else 1
    count = min(cores, len(files) // FILES_PER_PROCESS, MAX_PROCESSES)
    if count < 2:
        yield map(work, files)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(count, get_context("fork"), _begin, (work,))
    try:
        yield pool.map(_do, files)
    finally:
        pool.shutdown(cancel_futures=True)
