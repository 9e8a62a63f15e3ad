"""What is left to follow of a layer's result when its input is unknown."""

from __future__ import annotations

import re

from tensorcli.binding.operation import Op
from tensorcli.binding.writes import forget_targets
from tensorcli.shapes import Size
from tensorcli.values import Unknown
from tensorcli.values.unknown import give_up

_KEEPS_SHAPE = re.compile(r"(leaky_)?relu6?|[gs]?elu|silu|mish|(log)?sigmoid|tanh|softplus|(log_)?softmax|dropout")


class Features(Unknown):
    """A tensor of which only the last size is known. Guessing its rank could raise a false alarm later."""

    def __init__(self, source: Unknown, width: Size) -> None:
        super().__init__(source.gap)
        self.width = width

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> Unknown:
        """The result of an op that this has stopped: an activation keeps the width."""
        unknown = give_up(self.blocks())
        forget_targets(op.title, args, kwargs, unknown)
        return (
            Features(unknown, self.width) if args and args[0] is self and _KEEPS_SHAPE.fullmatch(op.name) else unknown
        )
