"""einops has no tensors of its own: each op works in the dialect of the tensor that it is given."""

from __future__ import annotations

from tensorcli.binding.policy import Policy
from tensorcli.dialects.bare.policy import POLICY as BARE
from tensorcli.dialects.bare.policy import BarePolicy
from tensorcli.values import Tensor, current
from tensorcli.values.calls import values_in


class EinopsPolicy(BarePolicy):
    def finish(self, result: object) -> None:
        if isinstance(result, Tensor) and isinstance(result.dialect, Policy):
            result.dialect.finish(result)


POLICY = EinopsPolicy()


def enter_backend(tensors: object) -> Policy:
    """Makes the rest of the running op follow the dialect of the first of `tensors`."""
    first = next((value.dialect for value in values_in(tensors) if isinstance(value, Tensor)), BARE)
    assert isinstance(first, Policy)
    current().dialect = first
    return first
