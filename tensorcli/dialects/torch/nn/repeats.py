"""A training loop calls each layer again with all but the batch unchanged, so its shape rule need not run again."""

from __future__ import annotations

from operator import is_

from tensorcli.binding.operation import Op, remember
from tensorcli.dialects.torch.nn.weights import blank
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.values import Tensor, current

# These hand on the batch of a [batch, channels, height, width], and treat any batch of two or more alike.
_OPS = frozenset({"conv2d", "batch_norm", "max_pool2d", "avg_pool2d", "adaptive_avg_pool2d"})


class _LastCalls:
    def __init__(self) -> None:
        # By the id of a layer: what its last call depended on, and a twin of its result.
        self.by_layer: dict[int, tuple[list[object], Tensor]] = {}


def _depends_on(op: object, args: tuple[object, ...], kwargs: dict[str, object]) -> list[object] | None:
    """These are compared by identity, since equal sizes may have different origins. None if the rule must run."""
    context, x = current(), args[0]
    if not (
        isinstance(op, Op) and op.name in _OPS and context.shapes_only and not (context.interceptor or context.caster)
    ):
        return None
    if context.in_op or context.trace is not None or not isinstance(x, Tensor) or len(x.shape) != 4 or x.has_data:
        return None
    if not all(isinstance(size, int) for size in x.shape) or x.shape[0] < 2:  # type: ignore[operator]
        return None
    facts: list[object] = [op, context.span, x.dtype, *x.shape[1:], *kwargs]
    for value in (*args[1:], *kwargs.values()):
        if isinstance(value, list) or (isinstance(value, Tensor) and value.has_data):
            return None
        facts += (value.shape, value.dtype, value.dialect) if isinstance(value, Tensor) else (value,)
    return facts


def call_again(layer: object, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    """`op(*args, **kwargs)`, for this layer."""
    facts = _depends_on(op, args, kwargs)
    if facts is None:
        return op(*args, **kwargs)
    calls = current().state(_LastCalls).by_layer
    earlier, last = calls.get(id(layer), ([], None))
    if last is not None and len(earlier) == len(facts) and all(map(is_, earlier, facts)):
        result = blank((args[0].shape[0], *last.shape[1:]), last.dtype, last.storage.absence or "unknown")  # type: ignore[attr-defined]
        POLICY.observe(op.name, args, kwargs, result)
        remember(op.name, (args, kwargs), result)
        return result
    result = op(*args, **kwargs)
    if isinstance(result, Tensor):
        calls[id(layer)] = facts, blank(result.shape, result.dtype, result.storage.absence or "unknown")
    return result
