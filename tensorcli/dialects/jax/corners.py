"""Where JAX departs from NumPy's rules in ways that are not modelled, so that the answer is not known."""

from __future__ import annotations

from tensorcli.binding.operation import Op
from tensorcli.diagnostics import Diagnostic
from tensorcli.values import Tensor, dtypes, unsupported
from tensorcli.values.calls import values_in

_MOVE_KEYS = "__getitem__ reshape ravel flatten stack concatenate squeeze expand_dims array asarray split broadcast_to"
# NumPy refuses some values for which JAX gives NaN, or wraps around.
_ABOUT_VALUES = ("value", "cast-value", "singular", "index-range")


def decline_corners(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    arrays = [x for x in values_in((args, kwargs), 3) if isinstance(x, Tensor)]
    moves_keys = op.name in _MOVE_KEYS.split() or op.title.startswith(("jax.random.", "jax.nn.initializer"))
    for x in arrays:
        if x.dtype == "string" or (x.dtype == dtypes.KEY and not moves_keys):
            unsupported(f"{op.title} is not supported on {x.dtype}")


def is_shared_failure(op: Op, found: Diagnostic) -> bool:
    return not op.title.startswith("jnp.") or found.code not in _ABOUT_VALUES
