"""Raw scores where probabilities are needed. `check` has no values, but knows what made them."""

from __future__ import annotations

from tensorcli.values import Tensor, operand, warn

_KEEP_SIGNS = ("squeeze", "unsqueeze", "view", "reshape", "flatten", "getitem", "truediv", "mul", "to", "float")
_SIGNED = ("linear", "conv1d", "conv2d", "randn", "log_softmax", "logsoftmax")


def warn_of_scores(x: Tensor, taker: str, hint: str) -> None:
    step = x.step
    while step is not None and len(step.parents) == 1 and step.op in _KEEP_SIGNS:
        step = step.parents[0]
    if x.data is None and step is not None and step.op.lower() in _SIGNED:
        message = f"{taker} refuses negative values, and {operand(x, 'this').name} is the raw result of {step.op}"
        warn("value", message, hints=[hint])
