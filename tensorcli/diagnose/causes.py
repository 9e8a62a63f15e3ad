"""The lines to blame, each with its reason, and the chain of shapes that leads from it to the finding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from tensorcli.diagnose.arithmetic import factors_of, history_of, history_text, product_text
from tensorcli.diagnose.scene import Candidate, Scene, Site, changes_shape
from tensorcli.diagnose.syntax import brief, call_around, name_of, statement_of
from tensorcli.diagnostics import Cause
from tensorcli.shapes import Step, root_of, shape_text, size_text
from tensorcli.source import Span

MAX_CAUSES = 3
MAX_CHAIN = 7


def size_reason(scene: Scene, site: Site) -> str:
    """How the size at `site` leads to the clash."""
    assert scene.clash is not None
    own, other = scene.clash[site.side], scene.opposite(site)
    assert not isinstance(own, str)
    origin, value = site.origin, size_text(site.size)
    if origin.how == "short-batch":
        return f"{origin.parents[0]} samples in batches of {origin.parents[1]} leave {value}"
    if origin.how == "index":
        return f"this loop counts up to {size_text(origin.parents[0])}"
    if origin.how == "length":
        return f"the {value} is the number of items here"
    if (inferred := _inferred_reason(scene)) and call_around(site.span) == inferred[0]:
        return inferred[1]
    history = history_text(own) or history_text(other)
    if history and site.operations:
        return f"{history}{_parity(scene) or ': the sizes follow from the ' + value + ' here'}"
    call = call_around(site.span)
    where = f"{name_of(call.node)} is given" if call and name_of(call.node) else "this line sets"
    if len(factors_of(own)) > 1 or len(factors_of(other)) > 1:
        return f"{product_text(own)} comes from here, and meets {product_text(other)}"
    if site.operations:
        return f"{where} {value}, which leads to {size_text(own)} where there is {size_text(other)}"
    return f"{where} {value}, and the other side has {size_text(other)}"


def _parity(scene: Scene) -> str | None:
    """For a size that was halved and then doubled."""
    assert scene.clash is not None
    for size, other in (scene.clash[:2], scene.clash[1::-1]):
        if isinstance(size, int) and other == size + 1 and size % 2 == 0 and other in history_of(size):
            return f": {other} is odd, so halving and doubling do not bring it back"
    return None


def _inferred_reason(scene: Scene) -> tuple[Span, str] | None:
    """For a -1 that took up a wrong sample size, and so changed the batch."""
    for step in scene.steps:
        root = root_of(step.shape[0]) if step.shape and step.parents and step.parents[0].shape else None
        if root is None or root.how != "inferred" or step.span is None or root.span != step.span:
            continue
        before, after, (count, rest) = step.parents[0].shape[0], step.shape[0], root.parents or (0, 0)
        if before != after and before != 0 and scene.clash and any(after == side for side in scene.clash[:2]):
            whole = isinstance(after, int) and isinstance(before, int) and after % before == 0
            change = (
                f"multiplied the batch by {after // before}" if whole else f"made the batch {after} instead of {before}"
            )
            return step.span, f"-1 {change}, because each sample has {count // before} elements, not {rest}"
    return None


def step_reason(step: Step) -> str:
    if not step.parents:
        return f"{step.name or 'the tensor'} is made here, as {step.dtype}{shape_text(step.shape)}"
    before = step.parents[0]
    if step.shape == before.shape:
        return f"{step.op} gives {step.dtype}{shape_text(step.shape)} here"
    what = "indexing" if step.op == "getitem" else step.op
    return f"{what} turns {shape_text(before.shape)} into {shape_text(step.shape)}"


def _suspects(scene: Scene) -> Iterator[tuple[float, Span, str]]:
    """Places that may be to blame although no edit of them was proved."""
    for span, operand in scene.definitions:
        name = re.split(r"\W", operand.name)[0]
        yield (
            1.1,
            span,
            f"{name} is made here" + f", as {operand.dtype}{shape_text(operand.shape)}" * (name == operand.name),
        )
    for label in scene.finding.labels:
        yield 1.3, label.span, label.text
    for site in scene.sites:
        how = site.origin.how
        if how in ("literal", "short-batch", "index", "length", "computed", "data"):
            yield 1 + min(site.operations, 12) * 0.3 - (how == "short-batch"), site.span, size_reason(scene, site)
    for step, distance in scene.steps.items():
        if step.span is None or step.op in ("weight", "Parameter"):
            continue
        before = step.parents[0] if step.parents else None
        if scene.code in ("dtype", "cast-value", "index-type", "feed-type"):
            if before is None or before.dtype != step.dtype:
                yield distance * 0.1, step.span, step_reason(step)
        elif changes_shape(step):
            regrouped = (
                before is None
                or len(before.shape) != len(step.shape)
                or sorted(map(str, before.shape)) == sorted(map(str, step.shape))
            )
            yield (1.2 if regrouped else 2.5) + distance * 0.4, step.layer or step.span, step_reason(step)
    for depth, call in enumerate(reversed(scene.finding.stack)):
        yield 4 + depth, call, f"{brief(call, 'this call')} leads here"


def _chain(scene: Scene, span: Span) -> Sequence[Step]:
    """The changes of shape that lead to an operand, by way of the cause if it is among them."""
    chains = []
    for operand in scene.finding.operands:
        chain, step = [], operand.step
        while step is not None:
            chain += [step] * changes_shape(step)
            step = max(step.parents, key=lambda parent: parent.depth, default=None)
        chains.append(chain[:MAX_CHAIN][::-1])
    line = statement_of(span)
    best = max(
        chains, key=lambda chain: (any(s.span and statement_of(s.span) == line for s in chain), len(chain)), default=[]
    )
    return best if len(best) > 1 else ()


def causes_of(
    scene: Scene, warned: Iterable[tuple[Span, str]], fixes: Sequence[Candidate], progress: Iterable[Candidate]
) -> list[Cause]:
    """A warning on the way is the best evidence, then an edit that mends the program, then one that gets further."""
    inferred = _inferred_reason(scene)
    ranked = [(-200.0, span, reason) for span, reason in [*filter(None, [inferred]), *warned]]
    ranked += [(-100 + fix.cost, fix.span, fix.reason) for fix in fixes]
    ranked += [(candidate.cost * 0.5, candidate.span, candidate.reason) for candidate in progress]
    ranked += _suspects(scene)
    assert scene.finding.span is not None
    lines = {(scene.finding.span.source, scene.finding.span.line)}
    causes: list[Cause] = []
    for _, span, reason in sorted(ranked, key=lambda entry: entry[0]):
        if reason and (span.source, span.line) not in lines and len(causes) < MAX_CAUSES:
            lines.add((span.source, span.line))
            causes.append(Cause(span, reason, () if causes else _chain(scene, span)))
    return causes
