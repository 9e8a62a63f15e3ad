"""What is left of a tensor or a library's object when a method that changes its shape or its parts is not followed."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.values.context import current
from tensorcli.values.objects import Object
from tensorcli.values.tensor import Tensor
from tensorcli.values.unknown import Unknown

RESHAPING = frozenset(
    {
        *("resize", "resize_", "resize_as_", "set_", "as_strided_", "__set_shape__"),
        *("squeeze_", "unsqueeze_", "t_", "transpose_", "swapaxes_", "swapdims_"),
    }
)
_RESTRUCTURING = frozenset(
    {
        *("add", "append", "extend", "insert", "pop", "remove", "update"),
        *("add_module", "register_module", "register_buffer", "register_parameter", "set_submodule"),
    }
)


def spoil_changed(method: str, args: Sequence[object], unknown: Unknown) -> None:
    """`method` of `args[0]` was not followed. If it is one that changes more than values, that is now `unknown`."""
    receiver = args[0] if args else None
    if isinstance(receiver, Tensor):
        changes = method in RESHAPING or (method == "__setattr__" and "data" in args[1:2])
    else:
        changes = isinstance(receiver, Object) and method in _RESTRUCTURING
    if changes:
        current().spoil(receiver, unknown)
