"""The batch axis taken for something else."""

from __future__ import annotations

import ast

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.suspicions.history import ancestors, is_batch, is_from_a_model, operand_of, written_axis
from tensorcli.ops.suspicions.identities import role_of
from tensorcli.shapes import Step, root_of, shape_text
from tensorcli.source import Span
from tensorcli.values import Tensor, current, operand, warn


def examine_squeeze(step: Step) -> None:
    source, node = step.parents[0], step.span and step.span.node
    root = root_of(source.shape[0])
    if root is None or root.how != "short-batch" or not isinstance(node, ast.Call):
        return
    if not node.keywords and not any(isinstance(word, ast.Constant | ast.UnaryOp | ast.List) for word in node.args):
        named = operand_of(source)
        message = (
            f"squeeze also drops the batch axis when the last batch has one sample, and gives {shape_text(step.shape)}"
        )
        hints = [f"{root.parents[0]} samples in batches of {root.parents[1]} leave 1"] if root.parents else []
        warn("squeezed-batch", message, named, figure=Axes(named, 0, "the batch"), hints=hints)


class _StepsFirst:
    """The inputs of layers that read axis 0 as the steps, each with the warning that it may yet earn."""

    def __init__(self) -> None:
        self.inputs: dict[Span | None, tuple[Step, Diagnostic]] = {}


def examine_steps(x: Tensor, steps_axis: int, layer: str) -> None:
    """For a layer that reads axis `steps_axis` of a batch of sequences as their steps."""
    steps, batch = x.shape[steps_axis], x.shape[1 - steps_axis]
    if steps == 1 or is_batch(batch):
        return
    named = operand(x, "its input")
    message = f"{layer} runs along axis {steps_axis}, which is the batch of {named.name}"
    warning = Diagnostic("warning", "along-batch", message, current().span, operands=[named])
    warning.figure, warning.stack = Axes(named, steps_axis, "read as the steps"), list(current().stack)
    warning.hints = ["samples then leak into one another, and the steps of one sample never meet"]
    if is_batch(steps):
        current().emit(warning)
    elif steps_axis == 0 and batch not in (1, steps) and x.step is not None:
        current().state(_StepsFirst).inputs[current().span] = x.step, warning


def examine_pooling(step: Step) -> None:
    """Taking the last of axis 1, or its mean, shows that the author holds it for the steps."""
    source, node = step.parents[0], step.span and step.span.node
    for given, warning in current().state(_StepsFirst).inputs.values():
        if source.shape[:2] != given.shape[:2] or source is given or given not in ancestors(source):
            continue
        last = isinstance(node, ast.Subscript) and ast.unparse(node.slice).strip("()") in (":, -1", ":, -1, :")
        if last or (isinstance(node, ast.Call) and written_axis(node) == 1):
            current().emit(warning)


def _on_last_axis(step: Step) -> bool:
    return step.span is not None and isinstance(step.span.node, ast.Call) and written_axis(step.span.node) == -1


def examine_normalisation(step: Step) -> None:
    """`p.max(dim=-1)` drops the axis of the classes, so a later `dim=-1` means the tokens or the samples."""
    best, total = step.parents[0], step.parents[-1]
    if not _on_last_axis(best) or not best.shape or best.shape[-1] == 1:
        return
    scores = best.parents[0]
    if len(scores.shape) == len(best.shape) or not is_from_a_model(scores):
        return
    # On a vector, -1 and a kept axis are of use only to an author who expects another axis after it.
    shares = total.op == "sum" and total.parents == (best,) and total.shape[-1:] == (1,) and _on_last_axis(total)
    if step.op == "softmax" and _on_last_axis(step):
        shares = is_batch(best.shape[-1])
    if shares and (len(best.shape) == 1 or scores.op.lower() == "softmax"):
        named = operand_of(best)
        rows = "samples" if role_of(best.shape[-1]) == "batch" else "tokens or samples"
        message = f"this normalises {named.name} across the {rows}, since {best.op} has dropped its last axis"
        hints = [f"the shares then add up to 1 over all {best.shape[-1]} rows, and not within each"]
        warn("along-batch", message, named, figure=Axes(named, len(best.shape) - 1, f"the {rows}"), hints=hints)


def examine_shares(x: Tensor, axis: int, op: str) -> None:
    """For a softmax over an axis of a model's scores."""
    scores = x.rank == 2 and x.shape[1] != 1 and not is_batch(x.shape[1])
    if scores and axis == 0 and is_batch(x.shape[0]) and x.step is not None and x.step.layer is not None:
        named = operand(x)
        message = f"{op} runs along axis 0, which is the batch of {named.name}"
        hints = ["the shares then add up to 1 over the samples, and not over the classes of one sample"]
        warn("along-batch", message, named, figure=Axes(named, 0, "the batch"), hints=hints)
