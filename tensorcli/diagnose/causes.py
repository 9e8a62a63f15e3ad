"""The lines to blame, best first, and the chain of shapes that leads from the first to the finding."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.moves import NOT_ABOUT_SHAPES
from tensorcli.diagnose.plausibility import has_it_elsewhere, setting_at
from tensorcli.diagnose.reasons import inferred_reason, origin_reason, size_reason, step_reason, warning_reason
from tensorcli.diagnose.scene import ABOUT_DTYPES, Candidate, Scene, changes_shape, is_same, source_of
from tensorcli.diagnose.trials import Trials
from tensorcli.diagnose.weights import Doubt, Limit
from tensorcli.diagnostics import Cause
from tensorcli.ops.suspicions.history import BATCH_NAME, is_weight
from tensorcli.shapes import Step, shape_text
from tensorcli.source import Span

MAX_CAUSES = 3
MAX_CHAIN = 9

_NOT_ABOUT_TENSORS = ("attribute", "undefined-name", "import", "arguments", "key")


class Suspect(NamedTuple):
    doubt: float  # the lower, the likelier
    span: Span
    reason: str


def _written_sizes(scene: Scene, mended: bool) -> Iterator[Suspect]:
    # Sizes of different axes were never meant to be equal, so where they are written says nothing.
    idle = mended and has_it_elsewhere(scene)
    factors = [factors_of(size) for size in scene.clash[:2]] if scene.clash else []
    for site in scene.sites if scene.clash and scene.clash.left != scene.clash.right else ():  # else the ranks differ
        how = site.origin.how
        if site.operations and all(any(is_same(site.size, factor) for factor in side) for side in factors):
            continue  # a factor of both sides cancels out
        # A number with a name of its own is what people try out, however far from the failure.
        name = setting_at(site.span, uses=1) if how == "literal" and site.operations else None
        setting = name is not None and not BATCH_NAME.search(name)
        # Had any one number been wrong, it would have been solved for.
        if not mended and isinstance(site.span.node, ast.BinOp) and how in ("+", "-", "*", "//"):
            yield Suspect(Doubt.FORMULA + site.operations * Doubt.ORDER, site.span, size_reason(scene, site))
        elif how in ("literal", "short-batch", "index", "length", "computed", "data") and (setting or not idle):
            doubt = Doubt.SETTING if setting else Doubt.WRITTEN_SIZE + min(site.operations, 12) * Doubt.OPERATION
            doubt -= how == "short-batch"
            yield Suspect(doubt, site.span, size_reason(scene, site))


def _handovers(scene: Scene, fix: Candidate) -> Iterator[Suspect]:
    """Where the tensor that a fix mends is passed on, which could be mended as well."""
    if (step := fix.tensor) is not None and scene.place.source.python:
        for span in scene.uses(step)[:1]:
            reason = f"{syntax.brief(span)} is passed on here, as {step.dtype}{shape_text(step.shape)}"
            yield Suspect(Doubt.HANDOVER, span, reason)


def _parts_the_sides(scene: Scene, before: Step, step: Step) -> bool:
    """Whether this step makes one side of the clash out of the other, as a join does to a carry that must not grow."""
    sides = scene.clash[:2] if scene.clash and len(before.shape) == len(step.shape) else None
    return any(pair == sides or pair[::-1] == sides for pair in zip(before.shape, step.shape) if pair[0] != pair[1])


def _steps(scene: Scene) -> Iterator[Suspect]:
    on_the_way = {step for lineage in scene.lineages for step in lineage} or scene.steps
    for step, distance in scene.steps.items():
        if step.span is None or is_weight(step) or step.op == "row":
            continue
        before = source_of(step)
        reason = step_reason(step) if before else origin_reason(scene, step)
        if scene.code in ABOUT_DTYPES and (before is None or before.dtype != step.dtype):
            yield Suspect(Doubt.DTYPE + distance * Doubt.DTYPE_DISTANCE, step.span, reason)
        elif scene.code not in ABOUT_DTYPES and changes_shape(step):
            old, new = (sorted(map(str, each.shape)) for each in (before or step, step))
            doubt = Doubt.REGROUPING if len(old) != len(new) or old == new else Doubt.RESIZING
            emptied = 0 in step.shape and before is not None and 0 not in before.shape
            doubt = Doubt.EMPTIED if emptied else doubt + distance * Doubt.DISTANCE
            doubt = min(doubt, Doubt.PARTED) if before and _parts_the_sides(scene, before, step) else doubt
            yield Suspect(doubt + (step not in on_the_way) + (step.op == "batch"), step.layer or step.span, reason)


def _data_sets(scene: Scene) -> Iterator[Suspect]:
    """The line on which a data set of the program's own hands over an operand, or samples of different shapes."""
    steps = (step for lineage in scene.lineages for step in lineage[::-1])
    made = {node: step for step in steps if step.span for node in syntax.around(step.span)}
    for node in syntax.nodes_in(scene.place.source):
        if isinstance(node, ast.FunctionDef) and node.name == "__getitem__" and isinstance(node.body[-1], ast.Return):
            if scene.code == "collate":
                reason = "each sample is returned at its own size: pad or resize it, or give the loader a collate_fn"
                yield Suspect(0, scene.place.of(node.body[-1]), reason)
            elif step := made.get(node):
                reason = f"the data set hands over {step.name or 'this'} here, as {step.dtype}{shape_text(step.shape)}"
                yield Suspect(Doubt.DATA_SET, scene.place.of(node.body[-1]), reason)


def _definitions(scene: Scene) -> Iterator[Suspect]:
    operands = [operand.step for operand in scene.finding.operands]
    for position, (span, step) in enumerate(scene.definitions):
        doubt = Doubt.DEFINITION + Doubt.ORDER * position + Doubt.INDIRECT * (step not in operands)
        if span == step.span and source_of(step) and changes_shape(step):
            yield Suspect(doubt, span, step_reason(step))
        else:
            yield Suspect(doubt, span, origin_reason(scene, step))


def _suspects(scene: Scene, mended: bool) -> Iterator[Suspect]:
    """Places that may be to blame although no edit of them was proved. Each states a fact, and gives no advice."""
    if not mended or scene.place.source.python:
        yield from _written_sizes(scene, mended)
    if not scene.place.source.python or scene.code == "uninitialized":
        return  # a calculator's operands are labelled with their lines already
    if scene.code not in NOT_ABOUT_SHAPES:
        yield from (*_definitions(scene), *_data_sets(scene), *_steps(scene))
    if mended:
        return
    yield from (Suspect(Doubt.LABEL, label.span, label.text) for label in scene.finding.labels)
    for depth, call in enumerate(reversed(scene.finding.stack)):
        yield Suspect(Doubt.CALLER + depth, call, f"{syntax.brief(call, 'this call')} leads here")


def _chain(scene: Scene, span: Span) -> Sequence[Step]:
    """The changes of shape that lead to an operand, by way of the cause if it is among them."""
    statement = syntax.statement_of(span)

    def fitness(chain: list[Step]) -> tuple[bool, int]:
        places = (place for step in chain for place in (step.span, step.layer) if place is not None)
        return len(chain) > 1 and any(syntax.statement_of(place) == statement for place in places), len(chain)

    chains = [[step for step in lineage if changes_shape(step)][:MAX_CHAIN][::-1] for lineage in scene.lineages]
    best = max(chains, key=fitness, default=[])
    # Of several operands, only the one that came by the cause has a part in it.
    return best if len(best) > 1 and (len(chains) == 1 or fitness(best)[0]) else ()


def causes_of(scene: Scene, warnings: Sequence[Scene], trials: Trials) -> list[Cause]:
    """A warning on the way is the best evidence, then an edit that mends the program, then one that may."""
    here = scene.finding.span
    assert here is not None
    if scene.code in _NOT_ABOUT_TENSORS and not trials.fixes:
        return []
    warned = [(warning.finding.span or warning.place, warning_reason(warning.finding)) for warning in warnings]
    ranked = [Suspect(Doubt.WARNED, *evidence) for evidence in [*filter(None, [inferred_reason(scene)]), *warned]]
    for rank, fix in enumerate(checked.candidate for checked in trials.fixes):
        reason = fix.reason.replace("it must be", "it would fit as") if rank else fix.reason
        ranked += [Suspect(Doubt.PROVED + rank, fix.span, reason), *_handovers(scene, fix)]
        for edit in (edit for edit in fix.edits if edit in fix.shared and rank == 0):
            place = edit.source.between(edit.start, edit.end)
            reason = f"{place.text} is written here too, and must follow"
            ranked.append(Suspect(Doubt.PROVED + Doubt.INDIRECT, place, reason))
    ranked += [
        Suspect(Doubt.PROGRESS + Doubt.PROGRESS_PER_COST * hope.cost, hope.span, hope.reason)
        for hope in trials.progress
        if hope.cost < Limit.TRUSTED and not trials.fixes and not (hope.guessed and hope.edits[1:])
    ]
    # After a -1 has changed the batch, the sizes that matter are those of one sample.
    sized = next((warning for warning in warnings if warning.clash), scene)
    ranked += _suspects(sized, bool(trials.fixes))
    causes: list[Cause] = []
    said: set[object] = set()
    for doubt, span, reason in sorted(ranked, key=lambda suspect: suspect.doubt):
        line = (span.source, span.line)
        # The failing line is on the screen already. It is named again only as the place of the best fix.
        again = line == (here.source, here.line) and doubt > Doubt.PROVED
        if reason and not again and not said & {line, reason} and len(causes) < MAX_CAUSES:
            said |= {line, reason}
            causes.append(Cause(span, reason, () if causes else _chain(scene, span)))
    return causes
