"""Assertions about values. One fails where its condition is known to be false, and is assumed otherwise."""

from __future__ import annotations

from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.recording import is_building, operation_node
from tensorcli.values import Tensor, fail

_COMPARISONS = {name: name for name in ("equal", "greater", "greater_equal", "less", "less_equal")} | {
    "none_equal": "not_equal"
}
_SIGNS = {"positive": "greater", "negative": "less", "non_negative": "greater_equal", "non_positive": "less_equal"}


def assert_true(condition: object, title: str = "Assert") -> object:
    """Fails unless every element is true: now, or in a graph when it is run."""

    def verify(verdicts: object) -> None:
        if isinstance(verdicts, Tensor) and verdicts.data is not None and not verdicts.data.all():
            fail("assertion", f"tf.debugging.{title} fails", raises="InvalidArgumentError")

    if is_building():
        return operation_node(verify, as_tensor(condition), name=title)
    verify(as_tensor(condition))
    return None


def assert_compared(x: object, y: object = 0, *, comparison: str, title: str) -> object:
    """The two broadcast, and each pair of elements must compare so."""
    return assert_true(getattr(tf, comparison)(x, y), title)


def _row(name: str, comparison: str, operands: str) -> Routine:
    return Routine(
        f"debugging.assert_{name} assert_{name}",
        assert_compared,
        f"{operands}, data: _ = None, summarize: _ = None, message: _ = None",
        comparison=comparison,
        title=f"assert_{name}",
    )


ROWS: list[Entry] = [
    Routine("Assert debugging.Assert", assert_true, "condition, data: _, summarize: _ = None"),
    *(_row(name, comparison, "x, y") for name, comparison in _COMPARISONS.items()),
    *(_row(name, comparison, "x") for name, comparison in _SIGNS.items()),
]
