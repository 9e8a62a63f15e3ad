"""Keeping the host's warnings, such as NumPy's about a mean of nothing, out of a report's output."""

from __future__ import annotations

import warnings
from _thread import allocate_lock


class _Quiet:
    """Python's warning filters belong to the process, so the first run sets them and the last restores them."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._runs = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._runs:
                self._filters = warnings.catch_warnings(action="ignore")
                self._filters.__enter__()
            self._runs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                self._filters.__exit__(None, None, None)


NO_WARNINGS = _Quiet()
