"""TensorFlow: asserting ranks and shapes."""

from __future__ import annotations

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.rows import Routine
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import partial_shape
from tensorcli.lang.protocols import listed
from tensorcli.ops import queries, reshape
from tensorcli.ops.transpose import require_rank
from tensorcli.shapes import Size
from tensorcli.values import Tensor


def assert_rank(x: Tensor, rank: int, exactly: bool) -> None:
    """Fails unless the tensor has this many axes, or at least so many."""
    require_rank(x, "this assertion", rank, rank if exactly else None)


def assert_shapes(shapes: object) -> None:
    """Fails unless each tensor has its shape. A name is one size throughout, None is any, and ... any axes."""
    named: dict[str, Size] = {}
    for pair in shapes.items() if isinstance(shapes, dict) else listed(shapes):
        value, written = listed(pair)
        if written is None:
            continue
        x, items = reshape.with_rank(to_tensor(POLICY, value, "a tensor"), 1), listed(written) or [1]
        if items[0] is ... or (isinstance(items[0], str) and items[0] == "*"):
            items[:1] = [None] * (x.rank + 1 - len(items))
        own = x.shape if len(items) == x.rank else [None] * len(items)
        wanted = [
            item if not isinstance(item, str) else None if item == "." or size is None else named.setdefault(item, size)
            for item, size in zip(items, own)
        ]
        queries.merged(x, partial_shape(wanted) or (), "expect")


_OLD = "data: _ = None, summarize: _ = None, message: _ = None, name: _ = None"

ROWS = [
    Routine("debugging.assert_rank assert_rank", assert_rank, f"x, rank, {_OLD}", exactly=True),
    Routine(
        "debugging.assert_rank_at_least compat.v1.assert_rank_at_least", assert_rank, f"x, rank, {_OLD}", exactly=False
    ),
    Routine("debugging.assert_shapes", assert_shapes, f"shapes, {_OLD}"),
]
