"""The written tensors that a move may wrap."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import INPUTS, Candidate, Scene, is_same
from tensorcli.diagnose.spelling import template
from tensorcli.diagnose.weights import Extra
from tensorcli.diagnostics import Operand
from tensorcli.ops.suspicions.history import is_weight
from tensorcli.shapes import Shape, Step, shape_text
from tensorcli.source import Edit, Span

MAX_UPSTREAM = 4

_MADE_OF_SIZES = ("zeros", "ones", "empty", "rand", "randn")
_ONLY_LOOKS = ("shape", "size", "len", "print")
DENSE = re.compile(r"Dense|dense|(Lazy)?Linear|linear|fully_connected|matmul")


class Target(NamedTuple):
    span: Span
    step: Step
    cost: float
    others: list[Shape]  # the shapes that it meets at the finding, if it is an operand there
    user: Step | None = None  # the step that takes it, if it is not

    @property
    def name(self) -> str:
        named = self.step.name if self.span == self.step.span or not isinstance(self.span.node, ast.Name) else None
        return named or syntax.brief(self.span, "this tensor")

    @property
    def dialect(self) -> str:
        """A loader's batches and a layer's weights are made by no op, so they have none of their own."""
        return self.step.dialect or ("torch" if self.step.op in ("batch", "Parameter") else "numpy")

    def _made_so(self, action: str, axis: object) -> list[Edit]:
        """An axis of size 1 comes or goes in the written sizes, if this is the call that makes the tensor of them."""
        node, rank = self.span.node, len(self.step.shape)
        if action not in ("expand", "squeeze") or not isinstance(node, ast.Call) or not isinstance(axis, int):
            return []
        if self.span != self.step.span or syntax.name_of(node) not in _MADE_OF_SIZES or not node.args:
            return []
        listed = isinstance(node.args[0], ast.Tuple | ast.List)
        sizes = [self.span.of(size) for size in (syntax.spread(node.args[:1]) if listed else node.args)]
        if len(sizes) != rank or not all(isinstance(size.last_size, int) for size in sizes):
            return []
        texts = [size.text for size in sizes]
        axis %= rank + 1
        texts[axis : axis + (action == "squeeze")] = ["1"] * (action == "expand")
        text = ", ".join(texts)
        if not listed and self.dialect != "torch" and syntax.name_of(node) not in ("rand", "randn"):
            text = f"({text})"
        comma = "," * (len(texts) == 1 and isinstance(node.args[0], ast.Tuple))
        return [Edit(self.span.source, sizes[0].offsets[0], sizes[-1].offsets[1], text + comma)] if texts else []

    def wrapping(
        self, cost: float, title: str, reason: str, action: str, repair: str = "", **arguments: object
    ) -> Iterator[Candidate]:
        """`title` has {} for the tensor's name, and `reason` goes on from its name and shape."""
        text = template(action, self.dialect, self.span, **arguments)
        if text is not None:
            reason = f"{self.name} is {self.step.dtype}{shape_text(self.step.shape)} here, {reason}"
            edits = self._made_so(action, arguments.get("axis")) or syntax.wrap(self.span, text)
            kind = {"index": text, "cast": "dtype", "transpose": action}.get(action, "")
            yield Candidate(
                cost + self.cost,
                title.format(self.name),
                edits,
                self.span,
                reason,
                kind=kind,
                tensor=self.step,
                repair=repair,
            )


def _given(step: Step) -> Step:
    """A batch that a framework cut for itself stands for the data that the program gave it."""
    cut = step.op == "batch" and step.parents and len(step.parents[0].shape) == len(step.shape)
    return step.parents[0] if cut else step


def _maker(span: Span | None, step: Step) -> Span | None:
    """The expression that gave a variable its tensor."""
    defined = syntax.definition_of(span) if span is not None and isinstance(span.node, ast.Name) else None
    if step.op in (*INPUTS, "batch") or is_weight(step):
        return None
    if defined is not None and isinstance(getattr(next(syntax.around(defined)), "targets", [0])[0], ast.Name):
        return defined
    written = step.span is not None and isinstance(step.span.node, ast.Call | ast.BinOp | ast.Subscript)
    return step.span if written else None


def _places(scene: Scene, span: Span | None, step: Step) -> Iterator[tuple[Span, float]]:
    maker = _maker(span, step)
    if maker in (scene.place, scene.finding.span, *scene.finding.stack):
        maker = None
    # In a program a variable is mended where it is made, since its other uses will want the same.
    early = maker is not None and maker != span and maker.source.python
    # A product is mended where it is done, and so is arithmetic on data whose shape its author wrote down.
    early &= span is None or (scene.code != "matmul-size" and (bool(step.parents) or scene.code != "broadcast"))
    # Lines that have used the variable as it is would change their meaning.
    early &= maker is None or span is None or not _is_read_between(maker, span)
    if maker is not None and maker != span:
        yield maker, Extra.ORDER * syntax.is_in_function(maker) if early else Extra.OTHER_USES
    if span is not None and isinstance(span.node, ast.expr) and not _is_feed_key(span):
        yield span, Extra.AT_THE_USE * early


def _is_read_between(maker: Span, use: Span) -> bool:
    if not isinstance(use.node, ast.Name) or maker.source is not use.source:
        return False
    after, nodes = syntax.statement_of(maker).end.line, syntax.parents_in(use.source)
    reads = (node for node in syntax.nodes_in(use.source) if isinstance(node, ast.Name) and node.id == use.node.id)
    return any(after < node.lineno < use.line and syntax.name_of(nodes[node]) not in _ONLY_LOOKS for node in reads)


def _is_feed_key(span: Span) -> bool:
    return span.node in getattr(next(syntax.around(span), None), "keys", ())


def _written(scene: Scene, operand: Operand) -> Span | None:
    """Where an operand stands. In `a @ a` both have the place of the first, and inside a model neither has one."""
    node, first = scene.place.node, scene.finding.operands[0]
    if operand.span is None and operand.step is not None:
        return next(iter(scene.uses(operand.step)), None)
    sides = [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(node, "args", [])
    if operand is not first and operand.span == first.span and len(sides) == 2:
        return scene.place.of(sides[1])
    return operand.span


def operand_targets(scene: Scene) -> Iterator[Target]:
    operands: Sequence[Operand] = scene.finding.operands
    for operand in operands:
        if operand.step is not None and (operand.span is not None or not is_weight(operand.step)):
            others, step = [other.shape for other in operands if other is not operand], _given(operand.step)
            for span, cost in _places(scene, _written(scene, operand), step):
                yield Target(span, step, cost + Extra.ATYPICAL * (is_weight(step) or step.op in INPUTS), others)


def upstream_targets(scene: Scene) -> Iterator[Target]:
    """The data as it enters a model or a function, and what a dense layer is given."""
    found = [(data, None) for step in scene.steps for data in scene.measured(step)]
    entries: list[tuple[Step, Step | None]] = list(found)
    for lineage in scene.lineages:
        for user, step in pairwise(lineage):
            outside = step.span is not None and not syntax.is_in_function(step.span)
            enters = outside and user.span is not None and (user.layer or syntax.is_in_function(user.span))
            if step.shape and ((enters and step.layer is None) or (DENSE.fullmatch(user.op) and len(step.shape) > 2)):
                entries.append((step, user))
    for step, taker in entries[:MAX_UPSTREAM] + entries[MAX_UPSTREAM:][-1:]:
        sizes = (is_same(site.size, size) for site in scene.sites for size in step.shape)
        if scene.code in ("channels", "norm-shape", "matmul-size") and scene.clash and not any(sizes):
            continue  # the sizes that clash were set after it
        uses = scene.uses(step)
        if not uses and taker is not None and taker.span is not None and isinstance(taker.span.node, ast.Call):
            direct = step.span != taker.span and len(taker.span.node.args) == 1
            uses = [taker.span.of(node) for node in taker.span.node.args if direct]
        for span, cost in _places(scene, uses[0] if uses else None, step):
            yield Target(span, step, cost + Extra.UPSTREAM + Extra.TIE * min(scene.steps.get(step, 0), 6), [], taker)


def targets(scene: Scene) -> list[Target]:
    return [*operand_targets(scene), *(upstream_targets(scene) if scene.finding.severity == "error" else ())]
