"""What a tensor's past says about its meaning."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnostics import Operand
from tensorcli.shapes import Size, Step, origin_of
from tensorcli.values import current
from tensorcli.values.operands import MAX_NAME_LENGTH, operand_nodes

MAX_ANCESTORS = 60

BATCH_NAME = re.compile(r"^((\w+_|mini)?batch(_?size|_sz)?|bsz?|n_batch|(?-i:B))$", re.IGNORECASE)
_LEARNS = r"(?i)matmul|dot|b?mm|linear|dense|conv(?!ert)\w*|\w*pool\w*|xw_plus_b|predict|embedding"
_RECURRENT = r"(?i)LSTM|GRU|(Simple|dynamic_)?RNN|Bidirectional"
_WEIGHTS = frozenset({"weight", "Parameter", "variable", "Variable", "get_variable"})


def ancestors(step: Step) -> Iterator[Step]:
    """`step` and those behind it, nearest first."""
    found = [step]
    for ancestor in found:
        yield ancestor
        found += [parent for parent in ancestor.parents if parent not in found][: MAX_ANCESTORS - len(found)]


def is_weight(step: Step) -> bool:
    return step.op in _WEIGHTS


def is_recurrent(step: Step) -> bool:
    return bool(re.fullmatch(_RECURRENT, step.op))


def is_from_a_model(step: Step) -> bool:
    return any(made.layer or is_weight(made) or re.fullmatch(_LEARNS, made.op) for made in ancestors(step))


def is_batch(size: Size) -> bool:
    """Whether a loader made this size, or the program calls it the batch size."""
    origin = origin_of(size)
    if origin is not None and origin.how == "symbol":
        return bool(BATCH_NAME.fullmatch(origin.name or ""))
    while origin is not None and origin.how in ("name", "use") and origin.parents:
        inner = origin_of(origin.parents[0])
        # A name that was only unpacked from a shape is the author's belief, which may be the very mistake.
        if inner is not None and inner.how == "literal" and BATCH_NAME.fullmatch(origin.name or ""):
            return True
        origin = inner
    return origin is not None and origin.how in ("batch", "short-batch")


def names_of(size: Size) -> Iterator[str]:
    """The variables that a size has passed through unchanged."""
    origin = origin_of(size)
    while origin is not None and origin.how in ("name", "use") and origin.parents:
        yield from filter(None, [origin.name])
        origin = origin_of(origin.parents[0])


def written_axis(call: ast.Call) -> int | None:
    """The axis of a reduction, if it is written as a number."""
    nodes = [keyword.value for keyword in call.keywords if keyword.arg in ("axis", "dim")] or call.args[-1:]
    text = ast.unparse(nodes[0]) if nodes else ""
    return int(text) if re.fullmatch(r"-?\d", text) else None


def operand_of(step: Step, role: str = "the tensor") -> Operand:
    """The tensor that `step` made, by the name that it has at the cursor."""
    site = current().span
    for node, value in zip(operand_nodes(site.node), current().operands) if site else ():
        if site and getattr(value, "step", None) is step:
            span = site.of(node)
            name = span.text if len(span.text) <= MAX_NAME_LENGTH and "\n" not in span.text else step.name
            return Operand(name or role, step.shape, step.dtype, span, step)
    return Operand(step.name or role, step.shape, step.dtype, None, step)
