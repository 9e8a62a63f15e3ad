"""Everything that led to one finding: the origins of its sizes, and the steps that made its tensors."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tensorcli.diagnose.syntax import around, call_around, definition_of, name_of
from tensorcli.diagnostics import Clash, Diagnostic, Operand
from tensorcli.diagnostics.figures import Reshape
from tensorcli.shapes import Origin, Size, Step, origin_of, product, root_of
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor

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
        self.clash = _per_sample(finding) or finding.clash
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
        first = [operand.step for operand in self.finding.operands if operand.step is not None] + self.finding.steps
        pending = deque((step, 0) for step in first)
        while pending and len(found) < MAX_STEPS:
            step, distance = pending.popleft()
            if step not in found:
                found[step] = distance
                if changes_shape(step):
                    pending.extend((parent, distance + 1) for parent in step.parents or self.measured(step))
                else:
                    pending.extendleft((parent, distance) for parent in step.parents)
        return found

    def measured(self, step: Step) -> list[Step]:
        """The data from whose shape a model's input took its own."""
        sizes = [root_of(size) for size in step.shape[1:]]
        read = any(getattr(origin_of(size), "how", "") != "literal" for size in step.shape[1:])
        if step.op not in ("Input", "placeholder") or not sizes or not read:
            return []
        data = [held.step for held in self.variables.values() if isinstance(held, Tensor) and held.node is None]
        return [other for other in data if other and [root_of(size) for size in other.shape[1:]] == sizes][:1]

    @cached_property
    def definitions(self) -> list[tuple[Span, Operand]]:
        """Where each operand that is a variable got its value."""
        named = (operand for operand in self.finding.operands if operand.span is not None)
        return [(found, operand) for operand in named if operand.span and (found := definition_of(operand.span))]

    @cached_property
    def calls(self) -> dict[Span, tuple[Step | None, int]]:
        """Each place that had a say in the shapes: the failing one, the steps, and the constructors of layers."""
        found: dict[Span, tuple[Step | None, int]] = {self.place: (None, 0)}
        for label in self.finding.labels:
            found.setdefault(label.span, (None, 0))
        for step, distance in self.steps.items():
            if (
                changes_shape(step)
                or self.code == "dtype"
                or (step.span and isinstance(step.span.node, ast.Call) and distance == 0)
            ):
                for span in filter(None, (step.layer, step.span)):
                    found.setdefault(span, (step, distance + 1))
        for site in self.sites:
            holder = next(around(site.span), None)
            stored = holder.value if isinstance(holder, ast.Assign) and site.origin.how == "name" else site.span.node
            for span in filter(None, (site.span.of(stored), call_around(site.span))):
                if isinstance(span.node, ast.Call | ast.Subscript):
                    found.setdefault(span, (None, 1 + site.operations // 4))
        for node in ast.walk(self.place.node) if isinstance(self.place.node, ast.stmt) else ():
            if isinstance(node, ast.Call):
                found.setdefault(self.place.of(node), (None, 1))
        for span, (made, distance) in list(found.items()):
            inner = [span.node.func, *span.node.args] if isinstance(span.node, ast.Call) else []
            for call in (span.of(node) for node in inner if isinstance(node, ast.Call) and name_of(node)[:1].isupper()):
                found.setdefault(call, (made, distance))
        return found

    def opposite(self, site: Site) -> Size:
        assert self.clash is not None
        return self.clash.right if site.side == 0 else self.clash.left


def changes_shape(step: Step) -> bool:
    return not step.parents or step.shape != step.parents[0].shape


def _per_sample(finding: Diagnostic) -> Clash | None:
    """A leading -1 is meant to be the batch, so the other sizes are meant to hold one sample."""
    figure = finding.figure
    if finding.code != "reshape-size" or not isinstance(figure, Reshape) or figure.target[:1] != (-1,):
        return None
    sample = figure.operand.shape[1:]
    return (
        Clash(product(figure.target[1:]), product(sample))
        if len(sample) > 2 or len(figure.target) > len(sample) > 0
        else None
    )
