"""`einops.layers.torch`: the functions as PyTorch layers."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.nn.layer import Layer
from tensorcli.lang.protocols import text_of


class Rearrange(Layer):
    _layer_function = "einops.rearrange"

    def __init__(self, pattern: str, **axes_lengths: object) -> None:
        super().__init__()
        self.pattern, self.axes_lengths = pattern, axes_lengths
        self._layer_arguments: tuple[str, ...] = (pattern,)

    def forward(self, input: object) -> Any:
        return self._layer_run(resolve(self._layer_function), input, *self._layer_arguments, **self.axes_lengths)

    def extra_repr(self) -> str:
        sizes = (f"{name}={text_of(size)}" for name, size in self.axes_lengths.items())
        return ", ".join([*map(repr, self._layer_arguments), *sizes])


class Reduce(Rearrange):
    _layer_function = "einops.reduce"

    def __init__(self, pattern: str, reduction: str, **axes_lengths: object) -> None:
        super().__init__(pattern, **axes_lengths)
        self.reduction, self._layer_arguments = reduction, (pattern, reduction)
        if reduction == "repeat":
            self._layer_function, self._layer_arguments = "einops.repeat", (pattern,)


ROWS = [Member("layers.torch.Rearrange", Rearrange), Member("layers.torch.Reduce", Reduce)]
