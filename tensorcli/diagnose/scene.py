"""Everything that led to one finding: the origins of its sizes, and the steps that made its tensors."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tensorcli.diagnose.syntax import call_around
from tensorcli.diagnostics import Diagnostic
from tensorcli.shapes import Origin, Size, Step, origin_of
from tensorcli.source import Edit, Span

MAX_ORIGINS = 400
MAX_STEPS = 150


class Candidate(NamedTuple):
    """An edit that may be a fix. Those of less `cost` keep more of the author's meaning, and are tried first."""

    cost: float
    title: str
    edits: Sequence[Edit]
    span: Span  # the place that is to blame if it works
    reason: str
    shared: Sequence[Edit] = ()  # the same edit in other places, which is made only if it is needed there


class Site(NamedTuple):
    """One size among those that a clashing size was computed from."""

    size: Size
    origin: Origin
    span: Span
    side: int  # 0 or 1: which size of the clash it leads to
    operations: int  # how much arithmetic lies between them


class Scene:
    def __init__(self, finding: Diagnostic, variables: Mapping[str, object]) -> None:
        assert finding.span is not None
        self.finding = finding
        self.code = finding.code
        self.clash = finding.clash
        self.place: Span = finding.built_at or finding.span
        self.variables = variables

    @cached_property
    def sites(self) -> list[Site]:
        """Nearest first."""
        found: list[Site] = []
        seen: set[tuple[int, int]] = set()
        pending = deque((size, side, 0) for side, size in enumerate(self.clash[:2] if self.clash else ()))
        while pending and len(seen) < MAX_ORIGINS:
            size, side, operations = pending.popleft()
            origin = origin_of(size)
            if origin is None or (id(origin), side) in seen:
                continue
            seen.add((id(origin), side))
            if origin.span is not None:
                found.append(Site(size, origin, origin.span, side, operations))
            if origin.how in ("name", "use", "batch"):
                pending.extendleft((parent, side, operations) for parent in origin.parents)
            elif origin.how != "kept":
                pending.extend((parent, side, operations + 1) for parent in origin.parents)
        return found

    @cached_property
    def steps(self) -> dict[Step, int]:
        """The steps behind the operands, nearest first, with how many changes of shape lie in between."""
        found: dict[Step, int] = {}
        pending = deque((operand.step, 0) for operand in self.finding.operands if operand.step is not None)
        while pending and len(found) < MAX_STEPS:
            step, distance = pending.popleft()
            if step not in found:
                found[step] = distance
                if changes_shape(step):
                    pending.extend((parent, distance + 1) for parent in step.parents)
                else:
                    pending.extendleft((parent, distance) for parent in step.parents)
        return found

    @cached_property
    def calls(self) -> dict[Span, tuple[Step | None, int]]:
        """Each place that had a say in the shapes: the failing one, the steps, and the constructors of layers."""
        found: dict[Span, tuple[Step | None, int]] = {self.place: (None, 0)}
        for step, distance in self.steps.items():
            if step.span is not None and (changes_shape(step) or self.code == "dtype"):
                found.setdefault(step.span, (step, distance + 1))
        for site in self.sites:
            if (call := call_around(site.span)) is not None:
                found.setdefault(call, (None, 1 + site.operations // 4))
        for step, distance in self.steps.items():
            for size in step.shape:
                origin = origin_of(size)
                if origin and origin.span and (call := call_around(origin.span)) and _is_constructor(call):
                    found.setdefault(call, (step, distance + 1))
        for span, (step, distance) in list(found.items()):
            if isinstance(span.node, ast.Call) and isinstance(span.node.func, ast.Call):
                found.setdefault(span.of(span.node.func), (step, distance))
        return found

    def opposite(self, site: Site) -> Size:
        assert self.clash is not None
        return self.clash.right if site.side == 0 else self.clash.left


def changes_shape(step: Step) -> bool:
    return not step.parents or step.shape != step.parents[0].shape


def _is_constructor(call: Span) -> bool:
    function = getattr(call.node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))[:1].isupper()
