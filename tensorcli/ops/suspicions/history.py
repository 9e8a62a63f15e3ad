"""What a tensor's past says about its meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tensorcli.diagnostics import Operand
from tensorcli.shapes import Size, Step, cursor, origin_of
from tensorcli.values import current
from tensorcli.values.operands import MAX_NAME_LENGTH, operand_nodes

MAX_ANCESTORS = 60

_LEARNS = re.compile(r"matmul|dot|b?mm|linear|conv\w*|\w*pool\w*|xw_plus_b|Parameter|weight|predict")
_BATCH_NAME = re.compile(r"(\w+_)?batch(_?size|_sz)?|bsz?|n_batch", re.IGNORECASE)


def ancestors(step: Step) -> Iterator[Step]:
    """`step` and those behind it, nearest first."""
    found = [step]
    for ancestor in found:
        yield ancestor
        found += [parent for parent in ancestor.parents if parent not in found][: MAX_ANCESTORS - len(found)]


def is_from_a_model(step: Step) -> bool:
    return any(_LEARNS.fullmatch(ancestor.op) for ancestor in ancestors(step))


def is_batch(size: Size) -> bool:
    """Whether a loader made this size, or the program calls it the batch size."""
    origin = origin_of(size)
    if origin is not None and origin.how == "symbol":
        return bool(_BATCH_NAME.fullmatch(origin.name or ""))
    while origin is not None and origin.how in ("name", "use") and origin.parents:
        inner = origin_of(origin.parents[0])
        # A name that was only unpacked from a shape is the author's belief, which may be the very mistake.
        if inner is not None and inner.how == "literal" and _BATCH_NAME.fullmatch(origin.name or ""):
            return True
        origin = inner
    return origin is not None and origin.how in ("batch", "short-batch")


def operand_of(step: Step, role: str = "the tensor") -> Operand:
    """The tensor that `step` made, by the name that it has at the cursor."""
    site = cursor.span
    for node, value in zip(operand_nodes(site.node), current().operands) if site else ():
        if site and getattr(value, "step", None) is step:
            span = site.of(node)
            name = span.text if len(span.text) <= MAX_NAME_LENGTH and "\n" not in span.text else step.name
            return Operand(name or role, step.shape, step.dtype, span, step)
    return Operand(step.name or role, step.shape, step.dtype, None, step)
