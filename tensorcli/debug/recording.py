"""What the recorder saved, with its places as spans."""

from __future__ import annotations

import ast
import os
import re
from functools import cached_property
from typing import Any, NamedTuple

from tensorcli.engine.replay import Seen
from tensorcli.source import Source, Span


class Items(NamedTuple):
    """A list, tuple or dict of tensors. Of a long one, `shown` has the first few and the last."""

    length: int
    shown: list[Seen | None]

    def __str__(self) -> str:
        words = [str(item or "?") for item in self.shown]
        words[-1:-1] = ["…"] * (self.length > len(words))
        return f"{self.length} item{'s' * (self.length != 1)}: {', '.join(words)}"


def _tensor(saved: Any) -> Seen | None:
    if saved is None:
        return None
    library, shape, dtype, device = saved
    return Seen(tuple(shape), re.sub(r"^torch\.|^<dtype: '|'>$", "", str(dtype)), library, str(device or ""))


def _value(saved: Any) -> Seen | Items | None:
    return Items(saved[1], list(map(_tensor, saved[2]))) if saved and saved[0] == "items" else _tensor(saved)


def _within(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.offsets[0] <= inner.offsets[0] <= inner.offsets[1] <= outer.offsets[1]


class Recording:
    def __init__(self, saved: dict[str, Any]) -> None:
        self._saved = saved
        self.error: str | None = saved.get("error")  # as a traceback ends
        self.function: str = saved.get("function", "<module>")
        self.variables = {name: _value(value) for name, value in saved.get("variables", {}).items() if value}
        # The innermost function of a library that had tensors as arguments, and those.
        self.callee, given = saved.get("inside", ("", {}))
        self.arguments = {name: value for name, each in given.items() if (value := _value(each))}
        self.sources: dict[str, Source] = {}
        for path, text in saved["texts"].items():
            name = os.path.relpath(path) if path.startswith(os.path.join(os.getcwd(), "")) else path
            self.sources[path] = Source(text, name, python=True, path=name)

    def _span(self, path: str, line: int, column: int, end_line: int, end: int) -> Span:
        node = ast.Pass(lineno=line, col_offset=column, end_lineno=end_line, end_col_offset=end)
        return Span(self.sources[path], node)

    def _whole_line(self, path: str, line: int) -> Span:
        text = self.sources[path].lines[line - 1].encode()
        return self._span(path, line, len(text) - len(text.lstrip()), line, len(text.rstrip()))

    @cached_property
    def shapes(self) -> dict[Span, list[Seen | Items | None]]:
        """What each expression gave, the latest last, in the order in which they first ran."""
        sites, shapes = self._saved["sites"], self._saved["shapes"]
        return {self._span(*sites[int(site)]): list(map(_value, saved)) for site, saved in shapes.items()}

    @cached_property
    def calls(self) -> list[Span]:
        """The traceback's places in the user's files, outermost first."""
        calls = self._saved.get("calls", ())
        return [self._span(path, *exact) if exact else self._whole_line(path, line) for path, line, exact in calls]

    @cached_property
    def operands(self) -> dict[Span, Seen | Items]:
        """What the failing operation got, from left to right."""
        if not self.calls:
            return {}
        place, exact = self.calls[-1], self._saved["calls"][-1][2]
        noted = [(site, self._span(*self._saved["sites"][site]), saved) for site, saved in self._saved["noted"]]
        failed = self._node_at(place) if exact else None
        if isinstance(failed, ast.expr) and not isinstance(getattr(failed, "ctx", None), ast.Store):
            noted = [each for each in noted if _within(each[1], place) and each[1].offsets != place.offsets]
        else:
            # What the statement has evaluated in this pass. Sites are numbered in the order of evaluation.
            statement = self._statement_at(place)
            start = len(noted)
            while start and _within(noted[start - 1][1], statement):
                if not exact and start < len(noted) and noted[start - 1][0] > noted[start][0]:
                    break
                start -= 1
            noted = noted[start:]
            if isinstance(failed, ast.AugAssign) and isinstance(failed.target, ast.Name):
                noted.append((0, place.of(failed.target), self._saved["variables"].get(failed.target.id)))
        values = {span: value for _, span, saved in noted if (value := _value(saved))}
        outermost = [span for span in values if not any(other is not span and _within(span, other) for other in values)]
        return {span: values[span] for span in sorted(outermost, key=lambda span: span.offsets)}

    def _node_at(self, place: Span) -> ast.AST | None:
        """For a method in a chain of several lines, Python gives only the end of the call."""
        nodes = (node for node in ast.walk(place.source.tree) if isinstance(node, ast.expr | ast.stmt))
        return next((node for node in reversed(list(nodes)) if place.of(node).offsets == place.offsets), None)

    def _statement_at(self, place: Span) -> Span:
        nodes = (node for node in ast.walk(place.source.tree) if isinstance(node, ast.stmt))
        around = [node for node in nodes if node.lineno <= place.line <= (node.end_lineno or 0)]
        return place.of(around[-1]) if around else place


def in_json(value: Seen | Items | None) -> dict[str, object] | None:
    if isinstance(value, Items):
        return {"length": value.length, "items": list(map(in_json, value.shown))}
    return value and {"shape": list(value.shape), "dtype": value.dtype or None, "device": value.device or None}
