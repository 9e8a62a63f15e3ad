"""A line that says what is going on, once work has lasted a second."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tensorcli.render.ink import ink
from tensorcli.render.screen import Screen
from tensorcli.shapes.origins import Run

DELAY_SECONDS = 1.0
ERASE = "\r\x1b[K"


class Progress:
    """`title` may be changed as the work goes on. Screens enter this around each write, which erases the line."""

    def __init__(self, title: str, screens: tuple[Screen, ...], run: Run | None = None) -> None:
        self.title = title
        self._run = run or Run()  # whose line is shown
        self._screens = screens
        self._status = Screen(sys.stderr, any(screen.ascii_only for screen in screens))
        self._drawn = False

    def __enter__(self) -> None:
        self._lock.acquire()
        if self._drawn:
            self._draw("")

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _draw(self, text: str) -> None:
        sys.stderr.write(ERASE + text)
        sys.stderr.flush()
        self._drawn = bool(text)

    def _spin(self) -> None:
        frames = "|/-\\" if self._status.ascii_only else "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
        start, pause = time.monotonic(), DELAY_SECONDS
        while not self._done.wait(pause):
            pause, seconds, span = 0.1, time.monotonic() - start, self._run.span
            where = f", line {span.node.lineno}" if span is not None and hasattr(span.node, "lineno") else ""
            text = ink(f"{frames[int(seconds * 10) % len(frames)]} {self.title}{where}, {seconds:.0f} s")
            with self._lock:
                if not any(screen.mid_line and screen.terminal for screen in self._screens):
                    self._draw(self._status.plain(str(text.cut(self._status.width - 1))))

    @contextmanager
    def running(self) -> Iterator[Progress]:
        if not self._status.terminal:
            yield self
            return
        import threading

        self._lock, self._done = threading.RLock(), threading.Event()
        guards = [screen.guard for screen in self._screens]
        for screen in self._screens:
            screen.guard = self
        spinner = threading.Thread(target=self._spin, daemon=True)
        spinner.start()
        try:
            yield self
        finally:
            self._done.set()
            spinner.join()
            with self:
                for screen, guard in zip(self._screens, guards):
                    screen.guard = guard
