"""Ops that write into an argument: `out=`, and what is left of the target when such an op cannot be followed."""

from __future__ import annotations

from tensorcli.binding.operators import ARITHMETIC
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.elementwise import require_writable, store
from tensorcli.ops.layout import become, copied
from tensorcli.values import Tensor, Unknown, current, forget, unsupported
from tensorcli.values.calls import values_in
from tensorcli.values.receivers import spoil_changed

_WRITERS = {
    *("put", "put_along_axis", "putmask", "place", "copyto", "at", "__setitem__"),
    *(f"__i{name}__" for name in ARITHMETIC),
}


def into(out: object, result: object) -> Tensor:
    """Gives `out` the result. NumPy needs it to have that shape already, and PyTorch resizes it."""
    if not isinstance(out, Tensor) or not isinstance(result, Tensor) or out.dtype != result.dtype:
        unsupported("out= is supported here only for one tensor that has the dtype of the result")
    if not out.dialect.traits.resizes_out:
        same_shape(out, result, "out must have the shape of the result", "ValueError")
    elif out.shape != result.shape:
        return become(out, copied(result))
    require_writable(out)
    return store(out, result)


def forget_targets(title: str, args: tuple[object, ...], kwargs: dict[str, object], unknown: Unknown) -> None:
    """The op `title` was not followed, so what it would have written to is no longer known."""
    owner, _, name = title.rpartition(".")
    if owner != owner.lower() or owner.endswith("ndarray"):  # a method, unlike np.resize and np.append
        spoil_changed(name, args, unknown)
    if isinstance(out := kwargs.get("out"), Tensor) and out.dialect.traits.resizes_out:
        current().spoil(out, unknown)
    in_place = name in _WRITERS or (name.endswith("_") and not name.endswith("__")) or kwargs.get("inplace") is True
    for target in values_in([*args[:in_place], kwargs.get("out")]):
        if isinstance(target, Tensor):
            forget(target)
