"""Arguments of products that every framework spells alike."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.binding.convert import to_axes, to_int, to_list
from tensorcli.binding.policy import Policy
from tensorcli.ops.literals import items_of
from tensorcli.values import Tensor, fail


def paired_axes(policy: Policy, axes: object) -> int | tuple[Sequence[int], Sequence[int]]:
    """The `axes` of tensordot: a count, or the axes of each side."""
    if items_of(axes) is None and not (isinstance(axes, Tensor) and axes.rank):
        return to_int(policy, axes, "axes")
    both = to_list(to_axes, "a pair")(policy, axes, "axes")
    if len(both) != 2:
        fail("arguments", f"axes must be a number or a pair, not {len(both)} items", raises="ValueError")
    return both[0], both[1]
