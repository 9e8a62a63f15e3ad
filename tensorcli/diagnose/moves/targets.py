"""The written tensors that a move may wrap."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import INPUTS, Candidate, Scene, is_same
from tensorcli.diagnose.spelling import template
from tensorcli.diagnose.weights import Extra
from tensorcli.diagnostics import Operand
from tensorcli.ops.suspicions.history import ancestors, is_weight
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

    def _with_a_one(self, axis: object) -> list[Edit]:
        """The new axis goes among the written sizes, if this is the call that makes the tensor of them."""
        node, rank = self.span.node, len(self.step.shape)
        if self.span != self.step.span or not isinstance(node, ast.Call) or not isinstance(axis, int):
            return []
        sizes = list(map(self.span.of, syntax.spread(node.args)))
        is_row = self.dialect == "torch" or "rand" in self.step.op or sizes[1:]
        if syntax.name_of(node) not in _MADE_OF_SIZES or len(sizes) != rank or not is_row:
            return []
        return syntax.wrap(sizes[axis], "1, {}") if 0 <= axis < rank else syntax.wrap(sizes[-1], "{}, 1")

    def wrapping(
        self, cost: float, title: str, reason: str, action: str, repair: str = "", **arguments: object
    ) -> Iterator[Candidate]:
        """`title` has {} for the tensor's name, and `reason` goes on from its name and shape."""
        text = template(action, self.dialect, self.span, **arguments)
        if text is not None:
            reason = f"{self.name} is {self.step.dtype}{shape_text(self.step.shape)} here, {reason}"
            edits = (action == "expand" and self._with_a_one(arguments["axis"])) or syntax.wrap(self.span, text)
            kind = {"index": text, "cast": "dtype", "transpose": action}.get(action, "")
            # What comes from a weight alone may as well be declared with the wrong shape.
            alone = takewhile(lambda step: len(step.parents) < 2 and step.layer is None, ancestors(self.step))
            repair *= not (is_weight(self.step) or any(is_weight(past) for step in alone for past in step.parents))
            cost, title = cost + self.cost, title.format(self.name)
            yield Candidate(cost, title, edits, self.span, reason, kind=kind, tensor=self.step, repair=repair)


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
    if span and isinstance(span.node, ast.expr) and span.node not in getattr(next(syntax.around(span)), "keys", ()):
        yield span, Extra.AT_THE_USE * early


def _is_read_between(maker: Span, use: Span) -> bool:
    if not isinstance(use.node, ast.Name) or maker.source is not use.source:
        return False
    after, index = syntax.statement_of(maker).end.line, syntax.index_of(use.source)
    reads = (node for node in index.uses.get(use.node.id, ()) if after < node.lineno < use.line)
    return any(syntax.name_of(index.parents[node]) not in _ONLY_LOOKS for node in reads)


def _written(scene: Scene, operand: Operand) -> Span | None:
    """Where an operand stands. In `a @ a` both have the place of the first, and inside a model neither has one."""
    node, first = scene.place.node, scene.finding.operands[0]
    if operand.span is None and operand.step is not None:
        return next(iter(scene.uses(operand.step)), None)
    sides = [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(node, "args", [])
    if operand is not first and operand.span == first.span and len(sides) == 2:
        return scene.place.of(sides[1])
    return operand.span


def of_one_shape(step: Step) -> Iterator[Step]:
    """The steps since the tensor got its shape."""
    return takewhile(lambda past: past.shape in (step.shape, ()), ancestors(step))


def operand_targets(scene: Scene) -> Iterator[Target]:
    operands: Sequence[Operand] = scene.finding.operands
    for operand in operands:
        if operand.step is not None and (operand.span is not None or not is_weight(operand.step)):
            others, step = [other.shape for other in operands if other is not operand], _given(operand.step)
            for span, cost in _places(scene, _written(scene, operand), step):
                yield Target(span, step, cost + Extra.ATYPICAL * (is_weight(step) or step.op in INPUTS), others)
            # A factor that is used several times is lined up once, where it gets its shape.
            alike = [past for past in of_one_shape(step) if past.name]
            if scene.code == "broadcast" and alike and alike[-1] is not step and alike[-1].parents and alike[-1].span:
                yield Target(alike[-1].span, alike[-1], Extra.ORDER, others)


def upstream_targets(scene: Scene) -> Iterator[Target]:
    """The data as it enters a model or a function, and what a dense layer is given."""
    entries: list[tuple[Step, Step | None]] = [(data, None) for step in scene.steps for data in scene.measured(step)]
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


def split_targets(scene: Scene) -> Iterator[Target]:
    """An axis that was just split, as into heads, may have been left in its place."""
    for lineage in scene.lineages if scene.finding.severity == "error" else ():
        for user, step in pairwise(lineage[:MAX_UPSTREAM]):
            splits = step.op in syntax.RESHAPES and step.parents and len(step.shape) > len(step.parents[0].shape)
            if splits and step.span and getattr(step.span.node, "func", None) and step.name and not user.layer:
                yield Target(step.span, step, Extra.SLIGHT, [], user)


def targets(scene: Scene) -> list[Target]:
    return [*operand_targets(scene), *(upstream_targets(scene) if scene.finding.severity == "error" else ())]
