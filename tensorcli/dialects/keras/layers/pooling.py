"""Pooling layers."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member
from tensorcli.diagnostics.figures import Reduction
from tensorcli.dialects.keras.activations import like
from tensorcli.dialects.keras.arguments import choice, method, sizes_per_axis
from tensorcli.dialects.keras.layers.windows import Spatial, ranked
from tensorcli.shapes import Shape, made
from tensorcli.values import Tensor, operand, show


class Pooling(Spatial):
    """Each spatial size becomes the number of positions of the window, whose stride is its size by default."""

    @method(pool_length="pool_size", stride="strides", border_mode="padding", dim_ordering="data_format")
    def __init__(
        self,
        pool_size: Shape = (2,),
        strides: Shape | None = None,
        padding: object = "valid",
        data_format: object = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._lay_out(data_format)
        self.pool_size = sizes_per_axis(pool_size, self._rank, "pool_size")
        self.strides = self.pool_size if strides is None else sizes_per_axis(strides, self._rank, "strides")
        self.padding = choice(padding, "padding", "valid", "same")

    def call(self, inputs: Tensor) -> Tensor:
        shape = self._shape(inputs, self._slide(inputs, self.pool_size, self.strides, self.padding))
        return like(inputs, shape)


class GlobalPooling(Spatial):
    """Removes the spatial axes, or with `keepdims` leaves them as 1."""

    @method(dim_ordering="data_format")
    def __init__(self, data_format: object = None, keepdims: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self._lay_out(data_format)
        self.keepdims = keepdims

    def call(self, inputs: Tensor) -> Tensor:
        kept = (made(1, "kept"),) * self._rank if self.keepdims else ()
        axes = [axis for axis in range(1, inputs.rank) if axis != self._channel_axis % inputs.rank]
        show(lambda: Reduction(operand(inputs, "input"), self._shape(inputs, kept), axes, "pool"))
        return like(inputs, self._shape(inputs, kept))


ROWS = [
    Member(f"layers.{scope}{long}Pooling{rank}D layers.{scope}{short}Pool{rank}D", ranked(base, name, rank))
    for scope, base in (("", Pooling), ("Global", GlobalPooling))
    for long, short in (("Max", "Max"), ("Average", "Avg"))
    for name in [f"{scope}{long}Pooling{{}}D"]
    for rank in (1, 2, 3)
]
