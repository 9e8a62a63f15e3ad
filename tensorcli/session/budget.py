"""The limits that apply to a run as a whole."""

from __future__ import annotations

import os
import sys
import time

from tensorcli.values import Context, LimitPassed, limits
from tensorcli.values.callables import Interruption

WEIGHING_INTERVAL = 4096  # steps


class OutOfTime(Interruption):
    pass


def resident_bytes() -> int:
    """The size of this process. Where only its peak can be had, that; where neither, 0."""
    if sys.platform == "win32":
        return 0
    try:
        with open("/proc/self/statm", "rb") as sizes:
            return int(sizes.read().split()[1]) * os.sysconf("SC_PAGESIZE")
    except OSError:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Budget:
    """For a program of so many `lines`, with `seconds` to finish in if it has a deadline."""

    def __init__(self, context: Context, lines: int, seconds: float | None) -> None:
        self.context = context
        self.allowance = limits.STEPS_PER_LINE * lines
        self._last_operation = 0, 0  # the count of operations, and the step at which it was first seen
        self.deadline = None if seconds is None else time.perf_counter() + seconds
        self._next_weighing = WEIGHING_INTERVAL
        self._lightest: int | None = None
        self._counted = context.steps, context.effort  # at the last check
        self._in_libraries = self._plain_in_libraries = self._plain_in_call = 0

    def check(self) -> None:
        context = self.context
        if self.deadline is not None and time.perf_counter() > self.deadline:
            raise OutOfTime
        if context.shapes_only:
            self._count_steps()
        if context.steps >= self._next_weighing:
            self._next_weighing = context.steps + WEIGHING_INTERVAL
            self._weigh()

    def _count_steps(self) -> None:
        context = self.context
        steps, effort = context.steps - self._counted[0], context.effort - self._counted[1]
        self._counted = context.steps, context.effort
        if context.operations != self._last_operation[0]:
            self._last_operation, self._plain_in_libraries = (context.operations, context.steps), 0
            self._plain_in_call = 0
        if context.within is not None:
            self._count_library_steps(steps, effort)
            return
        self._plain_in_call = 0
        if context.effort - self._in_libraries > limits.CHECK_STEPS + self.allowance:
            raise LimitPassed(f"following this takes more than the limit of {limits.CHECK_STEPS:,} steps")
        if context.steps - self._last_operation[1] - self._plain_in_libraries > limits.PLAIN_STEPS + self.allowance:
            raise LimitPassed(
                f"this takes more than the limit of {limits.PLAIN_STEPS:,} steps with no tensor operation"
            )

    def _count_library_steps(self, steps: int, effort: int) -> None:
        """Installed packages have a budget of their own. Past it, a call of one is unknown and the program goes on."""
        self._in_libraries += effort
        self._plain_in_libraries += steps
        self._plain_in_call += steps
        if self._in_libraries > limits.LIBRARY_STEPS:
            raise LimitPassed(f"installed packages take more than their limit of {limits.LIBRARY_STEPS:,} steps")
        if self._plain_in_call > limits.PLAIN_LIBRARY_STEPS:
            raise LimitPassed(f"it takes more than {limits.PLAIN_LIBRARY_STEPS:,} steps with no tensor operation")

    def _weigh(self) -> None:
        # Objects are too many and too shared to count, so the process is weighed. Tensors have their own budget,
        # which is allowed for twice, because a journal may hold a copy of each.
        weight = resident_bytes()
        self._lightest = self._lightest or weight
        if weight - self._lightest - 2 * self.context.live_bytes > limits.OBJECT_BYTES + _kept_by_tensors(self.context):
            limit = f"{limits.OBJECT_BYTES >> 20} MiB"
            raise LimitPassed(f"lists, strings and other objects are past the live memory limit of {limit}")


def _kept_by_tensors(context: Context) -> int:
    """Each op leaves a little history, and a graph's node more."""
    return 2048 * context.operations
