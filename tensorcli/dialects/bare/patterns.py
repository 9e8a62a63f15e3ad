"""The patterns of einops, under bare names."""

from __future__ import annotations

from tensorcli.binding.operation import Op
from tensorcli.binding.registry import library
from tensorcli.binding.rows import Row
from tensorcli.dialects.bare.policy import POLICY

_EINOPS = library("einops")


def repeat(a: object, repeats: object, axis: object = None, **sizes: object) -> object:
    """With a count, each element is repeated along the axis, as in NumPy. With a pattern, it is the repeat of einops.

    >>> repeat([1, 2, 3], "w -> h w", h=2)
    """
    if isinstance(repeats, str):
        return _EINOPS.find("repeat").row.function(a, repeats, **sizes)
    return Op("repeat", library("numpy").find("repeat").row, POLICY)(a, repeats, axis, **sizes)


ROWS = [
    Row("rearrange", _EINOPS.find("rearrange").row.function),
    Row("reduce", _EINOPS.find("reduce").row.function),
    Row("repeat", repeat),
]
