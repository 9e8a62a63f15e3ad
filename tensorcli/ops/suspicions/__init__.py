"""Silent bugs: calls that succeed and are probably wrong. A doubtful case stays quiet."""

from __future__ import annotations

from tensorcli.shapes import Step
from tensorcli.values import current

SILENT_CODES = (
    "all-pairs",
    "along-batch",
    "batch-changed",
    "crossed-axes",
    "mixed-axes",
    "singleton-axis",
    "squeezed-batch",
)

_RESHAPES = frozenset({"reshape", "view", "flatten", "unflatten", "reshape_as", "view_as", "Reshape"})
_AMONG_CLASSES = frozenset(
    {"cross_entropy", "CrossEntropyLoss", "softmax_cross_entropy", "sparse_softmax_cross_entropy"}
    | {"softmax_cross_entropy_with_logits", "softmax_cross_entropy_with_logits_v2"}
    | {"sparse_softmax_cross_entropy_with_logits"}
)
_NORMALISES = frozenset({"truediv", "div", "divide", "softmax"})
_POOLS = frozenset({"getitem", "mean", "max"})
_WHOLE = frozenset({"mean", "sum", "reduce_mean", "reduce_sum", "average", "count_nonzero"})


def watch(step: Step) -> None:
    """Looks at the step that an op has just made. These tests are cheap, because every op meets them."""
    current().history.note_step(step)
    if not step.parents:
        return
    before, after = step.parents[0].shape, step.shape
    if step.op in _NORMALISES and step.parents[0].op in ("max", "amax"):
        from tensorcli.ops.suspicions import batches

        batches.examine_normalisation(step)
    if step.op in _RESHAPES:
        from tensorcli.ops.suspicions import reshapes

        reshapes.examine(step)
    elif step.op == "squeeze" and len(before) > len(after) and before[0] == 1:
        from tensorcli.ops.suspicions import batches

        batches.examine_squeeze(step)
    elif step.op in _AMONG_CLASSES:
        from tensorcli.ops.suspicions import singletons

        singletons.examine_classes(step)
    elif step.op in _POOLS and len(before) == 3 and len(after) == 2:
        from tensorcli.ops.suspicions import batches

        batches.examine_pooling(step)
    elif len(step.parents) == 2 and len(after) > 1 and (before[1:2] == (1,) or step.parents[1].shape[1:2] == (1,)):
        from tensorcli.ops.suspicions import pairs

        pairs.examine_broadcast(step)
    elif len(step.parents) == 2 == len(before) and len(step.parents[1].shape) == 1 and before[0] == before[1] != 1:
        from tensorcli.ops.suspicions import pairs

        pairs.examine_square(step)
    elif step.op in _WHOLE and not after and len(before) > 1:
        from tensorcli.ops.suspicions import pairs

        pairs.examine_total(step)
