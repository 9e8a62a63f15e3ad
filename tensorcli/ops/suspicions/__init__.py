"""Silent bugs: calls that succeed and are probably wrong. A doubtful case stays quiet."""

from __future__ import annotations

from tensorcli.shapes import Step

SILENT_CODES = (
    "all-pairs",
    "along-batch",
    "batch-changed",
    "crossed-axes",
    "mixed-axes",
    "singleton-axis",
    "squeezed-batch",
)

_RESHAPES = frozenset({"reshape", "view", "flatten", "unflatten", "reshape_as", "view_as"})
_WHOLE = frozenset({"mean", "sum", "reduce_mean", "reduce_sum", "average", "count_nonzero"})


def watch(step: Step) -> None:
    """Looks at the step that an op has just made. These tests are cheap, because every op meets them."""
    if not step.parents:
        return
    before, after = step.parents[0].shape, step.shape
    if step.op in _RESHAPES:
        from tensorcli.ops.suspicions import reshapes

        reshapes.examine(step)
    elif step.op == "squeeze" and len(before) > len(after) and before[0] == 1:
        from tensorcli.ops.suspicions import batches

        batches.examine_squeeze(step)
    elif len(after) == 2 == len(step.parents) and len(before) + len(step.parents[1].shape) == 3:
        from tensorcli.ops.suspicions import pairs

        pairs.examine_broadcast(step)
    elif step.op in _WHOLE and not after and len(before) == 2:
        from tensorcli.ops.suspicions import pairs

        pairs.examine_total(step)
