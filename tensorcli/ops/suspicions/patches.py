"""Patterns that cut an image into patches, or put it together again, with the factors in the wrong order."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from tensorcli.ops.suspicions.history import names_of
from tensorcli.shapes import Origin, Shape, Size, root_of
from tensorcli.values import Tensor, current, operand, warn

Groups = Sequence[Sequence[str]]

_PATCH = re.compile(r"p[12hw]?|patch\w*")


def _is_patch(name: str, size: Size) -> bool:
    """By its name in the pattern, or that of the variable which gave its size."""
    return bool(_PATCH.fullmatch(name)) or any(re.match("patch(?!es)", word.lower()) for word in names_of(size))


class _Merges:
    """The names that the latest pattern merged into each size, in their order."""

    def __init__(self) -> None:
        self.names: dict[Origin, tuple[str, ...]] = {}


def _were_one_axis(parts: Sequence[Size]) -> bool:
    """Such blocks may well be cut another way next time, as for a channel shuffle or a dilated grid."""
    roots = list(map(root_of, parts))
    return any(root and root.how == "inferred" and root.parents and root_of(root.parents[1]) in roots for root in roots)


def _examine_order(x: Tensor, left: Groups, merges: _Merges) -> None:
    """Sizes cannot tell `(h w)` from `(w h)` in a square image, but the names can."""
    for group, size in zip(left, x.shape):
        root = root_of(size)
        merged = merges.names.get(root, ()) if root else ()
        if sorted(merged) == sorted(group) and merged != tuple(group):
            message = f"this axis was merged as ({' '.join(merged)}), and is split as ({' '.join(group)})"
            hints = ["a pattern keeps the elements in their order, so the names must come in the same order too"]
            warn("mixed-axes", message, operand(x), hints=hints)


def examine_patches(x: Tensor, left: Groups, right: Groups, sizes: Mapping[str, Size], result: Shape) -> None:
    """The pixels of a patch are neighbours only if the patch is the inner factor, as in `(h p1)`.

    The other order is a dilated grid, which attention uses on purpose, but never as the features of one token.
    """
    merges = current().state(_Merges)
    _examine_order(x, left, merges)
    for group, root in zip(right, map(root_of, result)):
        parts = [sizes[name] for name in group]
        if root is not None and len(parts) > 1 and 1 not in parts and not _were_one_axis(parts):
            merges.names[root] = tuple(group)
    for image, tokens in ((left, right), (right, left)):
        features = tokens[-1] if tokens else ()
        sides = [group for group in image if len(group) == 2 and (group[0] in features) != (group[1] in features)]
        if len(sides) < 2 or len(features) < 3:
            continue
        for outer, inner in sides:
            if outer in features and _is_patch(outer, sizes[outer]) and 1 not in (sizes[outer], sizes[inner]):
                message = f"in ({outer} {inner}) the patch comes first, so its pixels lie {sizes[inner]} apart"
                hints = [f"the last name in a bracket counts neighbours: write ({inner} {outer})"]
                warn("mixed-axes", message, operand(x), hints=hints)
                return
