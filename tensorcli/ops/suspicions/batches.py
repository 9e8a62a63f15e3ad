"""The batch axis taken for something else."""

from __future__ import annotations

import ast

from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.suspicions.history import is_batch, operand_of
from tensorcli.shapes import Step, root_of, shape_text
from tensorcli.values import Tensor, operand, warn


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


def examine_steps(x: Tensor, steps_axis: int, layer: str) -> None:
    """For a layer that reads axis `steps_axis` of a batch of sequences as their steps."""
    steps, batch = x.shape[steps_axis], x.shape[1 - steps_axis]
    if steps != 1 and is_batch(steps) and not is_batch(batch):
        named = operand(x, "its input")
        message = f"{layer} runs along axis {steps_axis}, which is the batch of {named.name}"
        hints = ["samples then leak into one another, and the steps of one sample never meet"]
        warn("along-batch", message, named, figure=Axes(named, steps_axis, "read as the steps"), hints=hints)
